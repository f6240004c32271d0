"""Images that need more said about them than an array's shape tells."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Image:
    """Describes pixels of type uint8, without copying them.

    A bare array serves wherever an Image does: it is grey, RGB or RGBA, and upright.

    Attributes:
        pixels: An array of (height, width) or (height, width, channels). YUV is one array of
            (height * 3 / 2, width), or a tuple of planes: (y, uv) or (y, u, v).
        format: By default "gray", "rgb" or "rgba", by the number of channels.
        rotation: The clockwise turn, in degrees, that makes the image upright.
        mirrored: Flip left to right, after the rotation.
    """

    pixels: ArrayLike | tuple[ArrayLike, ...]
    format: Literal["rgb", "rgba", "bgr", "bgra", "gray", "nv12", "nv21", "i420"] | None = None
    _: KW_ONLY
    rotation: int = 0
    mirrored: bool = False
    yuv_matrix: Literal["bt601", "bt709", "bt2020"] = "bt601"
    yuv_range: Literal["limited", "full"] = "limited"


ImageLike = Image | ArrayLike
