"""The face mesh's default styles, for drawing_utils.draw_landmarks."""

from lissom.solutions import face_mesh_connections as mesh
from lissom.solutions.drawing_utils import WHITE_COLOR, DrawingSpec

__all__ = [
    "DrawingSpec",
    "get_default_face_mesh_contours_style",
    "get_default_face_mesh_iris_connections_style",
    "get_default_face_mesh_tesselation_style",
]

Style = dict[tuple[int, int], DrawingSpec]

_LEFT = (48, 255, 48)
_RIGHT = (48, 48, 255)


def _style(colors: dict[mesh.Connections, tuple[int, int, int]]) -> Style:
    return {edge: DrawingSpec(color) for part, color in colors.items() for edge in part}


def get_default_face_mesh_tesselation_style() -> DrawingSpec:
    return DrawingSpec((128, 128, 128), thickness=1)


def get_default_face_mesh_contours_style(i: int = 0) -> Style:
    """Style 1 has more colours, and covers the nose too."""
    colors = {
        mesh.FACEMESH_FACE_OVAL | mesh.FACEMESH_LIPS: WHITE_COLOR,
        mesh.FACEMESH_LEFT_EYE | mesh.FACEMESH_LEFT_EYEBROW: _LEFT,
        mesh.FACEMESH_RIGHT_EYE | mesh.FACEMESH_RIGHT_EYEBROW: _RIGHT,
    }
    if i == 1:
        colors[mesh.FACEMESH_LIPS] = (192, 101, 21)
        colors[mesh.FACEMESH_LEFT_EYE] = (192, 255, 48)
        colors[mesh.FACEMESH_RIGHT_EYE] = (192, 48, 255)
        colors[mesh.FACEMESH_NOSE] = (0, 204, 255)
    return _style(colors)


def get_default_face_mesh_iris_connections_style() -> Style:
    return _style({mesh.FACEMESH_LEFT_IRIS: _LEFT, mesh.FACEMESH_RIGHT_IRIS: _RIGHT})
