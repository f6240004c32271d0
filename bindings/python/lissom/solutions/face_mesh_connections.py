"""The mesh's edges, as sets of landmark index pairs. Left and right are the subject's own."""

from itertools import pairwise

from lissom.face import FacePart, face_connections, face_triangles

Connections = frozenset[tuple[int, int]]


def _part(name: FacePart) -> Connections:
    return frozenset(map(tuple, face_connections(name).tolist()))


def _along(*paths: list[int]) -> Connections:
    return frozenset(edge for path in paths for edge in pairwise(path))


FACEMESH_FACE_OVAL = _part("oval")
FACEMESH_LIPS = _part("lips")
FACEMESH_LEFT_EYE = _part("left_eye")
FACEMESH_LEFT_EYEBROW = _part("left_eyebrow")
FACEMESH_LEFT_IRIS = _part("left_iris")
FACEMESH_RIGHT_EYE = _part("right_eye")
FACEMESH_RIGHT_EYEBROW = _part("right_eyebrow")
FACEMESH_RIGHT_IRIS = _part("right_iris")
FACEMESH_NOSE = _along(
    [168, 6, 197, 195, 5, 4, 1, 19, 94, 2],
    [98, 97, 2, 326, 327, 294, 278, 344, 440, 275, 4, 45, 220, 115, 48, 64, 98],
)
FACEMESH_IRISES = FACEMESH_LEFT_IRIS | FACEMESH_RIGHT_IRIS
FACEMESH_CONTOURS = (
    FACEMESH_FACE_OVAL
    | FACEMESH_LIPS
    | FACEMESH_LEFT_EYE
    | FACEMESH_LEFT_EYEBROW
    | FACEMESH_RIGHT_EYE
    | FACEMESH_RIGHT_EYEBROW
)
# Each triangle's three edges, so one that two triangles share is here in both directions.
FACEMESH_TESSELATION = _along(*([a, b, c, a] for a, b, c in face_triangles().tolist()))
