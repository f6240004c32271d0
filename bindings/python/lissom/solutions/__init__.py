"""The face mesh parts of MediaPipe's former `mp.solutions`."""

from lissom.solutions import drawing_styles, drawing_utils, face_mesh, face_mesh_connections

__all__ = ["drawing_styles", "drawing_utils", "face_mesh", "face_mesh_connections"]
