"""Draws landmarks as `mp.solutions.drawing_utils` does. Drawing needs OpenCV."""

import importlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from numpy.typing import NDArray

# Blue, green and red, as OpenCV's images are.
WHITE_COLOR = (224, 224, 224)
BLACK_COLOR = (0, 0, 0)
RED_COLOR = (0, 0, 255)
GREEN_COLOR = (0, 128, 0)
BLUE_COLOR = (255, 0, 0)

_Key = TypeVar("_Key")


@dataclass
class DrawingSpec:
    color: tuple[int, int, int] = WHITE_COLOR
    thickness: int = 2  # In pixels. -1 fills a circle.
    circle_radius: int = 2


_DOT = DrawingSpec(RED_COLOR)
_LINE = DrawingSpec()


def _normalized_to_pixel_coordinates(
    normalized_x: float, normalized_y: float, image_width: int, image_height: int
) -> tuple[int, int] | None:
    """None for a point outside the image. Private in MediaPipe too, but programs use it."""
    if not (0 <= normalized_x <= 1 and 0 <= normalized_y <= 1):
        return None
    x, y = int(normalized_x * image_width), int(normalized_y * image_height)
    return x - (x == image_width), y - (y == image_height)


def _is_shown(point: Any) -> bool:
    scores = (getattr(point, name) for name in ("visibility", "presence") if point.HasField(name))
    return min(scores, default=1) >= 0.5


def _spec_for(specs: DrawingSpec | Mapping[_Key, DrawingSpec], key: _Key) -> DrawingSpec:
    return specs[key] if isinstance(specs, Mapping) else specs


def draw_landmarks(
    image: NDArray[Any],
    landmark_list: Any,
    connections: Iterable[tuple[int, int]] | None = None,
    landmark_drawing_spec: DrawingSpec | Mapping[int, DrawingSpec] | None = _DOT,
    connection_drawing_spec: DrawingSpec | Mapping[tuple[int, int], DrawingSpec] | None = _LINE,
    is_drawing_landmarks: bool = True,
) -> None:
    """Draws lines between connected landmarks, then a ringed dot on each, into a BGR image.

    A spec is one for all, a mapping from each index or pair, or None to leave that part out.
    Landmarks outside the image are skipped, and so are their lines.
    """
    if not landmark_list:
        return
    if image.shape[2:] != (3,):
        raise ValueError("Input image must contain three channel bgr data.")
    cv2 = importlib.import_module("cv2")
    height, width = image.shape[:2]
    places = [
        _normalized_to_pixel_coordinates(p.x, p.y, width, height) if _is_shown(p) else None
        for p in landmark_list.landmark
    ]

    for edge in connections or ():
        if min(edge) < 0 or max(edge) >= len(places):
            raise ValueError(f"the connection {edge} is out of range for {len(places)} landmarks")
        ends = places[edge[0]], places[edge[1]]
        if connection_drawing_spec is not None and None not in ends:
            line = _spec_for(connection_drawing_spec, edge)
            cv2.line(image, *ends, line.color, line.thickness)

    if not (is_drawing_landmarks and landmark_drawing_spec):
        return
    for index, place in enumerate(places):
        if place is not None:
            dot = _spec_for(landmark_drawing_spec, index)
            ring = dot.circle_radius + max(1, dot.circle_radius // 5)
            for radius, color in (ring, WHITE_COLOR), (dot.circle_radius, dot.color):
                cv2.circle(image, place, radius, color, dot.thickness)
