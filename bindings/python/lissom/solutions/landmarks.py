"""Plain classes with the fields and the common methods of MediaPipe's landmark messages."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar


@dataclass(slots=True)
class NormalizedLandmark:
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    # The face mesh sets neither.
    visibility: ClassVar[float] = 0.0
    presence: ClassVar[float] = 0.0

    def HasField(self, name: str) -> bool:
        if name not in ("x", "y", "z", "visibility", "presence"):
            raise ValueError(f"a landmark has no field {name!r}")
        return name in ("x", "y", "z")

    def SerializeToString(self) -> bytes:
        """Protobuf's wire format: fields 1 to 3, each a tag and a float."""
        return struct.pack("<BfBfBf", 0x0D, self.x, 0x15, self.y, 0x1D, self.z)

    def __str__(self) -> str:
        return "".join(f"{name}: {getattr(self, name):.9g}\n" for name in "xyz")


@dataclass
class NormalizedLandmarkList:
    landmark: list[NormalizedLandmark]

    def __init__(self, landmark: Iterable[NormalizedLandmark] = ()) -> None:
        self.landmark = list(landmark)

    def SerializeToString(self) -> bytes:
        """What landmark_pb2.NormalizedLandmarkList.FromString reads."""
        points = (point.SerializeToString() for point in self.landmark)
        return b"".join(bytes([0x0A, len(point)]) + point for point in points)

    def __str__(self) -> str:
        blocks = (str(point).replace("\n", "\n  ").rstrip() for point in self.landmark)
        return "".join(f"landmark {{\n  {block}\n}}\n" for block in blocks)
