"""Draws landmarks as `mp.solutions.drawing_utils` does. Drawing needs OpenCV."""

import importlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Blue, green and red, as OpenCV's images are.
WHITE_COLOR = (224, 224, 224)
BLACK_COLOR = (0, 0, 0)
RED_COLOR = (0, 0, 255)
GREEN_COLOR = (0, 128, 0)
BLUE_COLOR = (255, 0, 0)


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
    return not (
        (point.HasField("visibility") and point.visibility < 0.5)
        or (point.HasField("presence") and point.presence < 0.5)
    )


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

    edges = list(connections or ())
    ends = np.fromiter(chain.from_iterable(edges), np.intp).reshape(len(edges), 2)
    if (is_wrong := (ends < 0) | (ends >= len(places))).any():
        edge = edges[is_wrong.any(axis=1).argmax()]
        raise ValueError(f"the connection {edge} is out of range for {len(places)} landmarks")
    if edges and connection_drawing_spec is not None:
        lines = np.array([place or (-1, -1) for place in places], np.int32)[ends]
        shown = np.flatnonzero(lines.min(axis=(1, 2)) >= 0)
        runs: Iterable[tuple[DrawingSpec, Any]]
        if isinstance(specs := connection_drawing_spec, Mapping):
            runs = ((spec, [*run]) for spec, run in groupby(shown, lambda at: specs[edges[at]]))
        else:
            runs = [(specs, shown)]
        # One call for each run of a style, since a call costs more than a short line.
        for spec, run in runs:
            cv2.polylines(image, lines[run], False, spec.color, spec.thickness)

    if not (is_drawing_landmarks and landmark_drawing_spec):
        return
    dots = landmark_drawing_spec
    for index, place in enumerate(places):
        if place is not None:
            dot = dots[index] if isinstance(dots, Mapping) else dots
            ring = dot.circle_radius + max(1, dot.circle_radius // 5)
            for radius, color in (ring, WHITE_COLOR), (dot.circle_radius, dot.color):
                cv2.circle(image, place, radius, color, dot.thickness)
