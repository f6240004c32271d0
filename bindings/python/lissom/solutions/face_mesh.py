"""FaceMesh, with the interface of `mp.solutions.face_mesh`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lissom._common import Closing
from lissom.face import FaceLandmarker
from lissom.solutions.face_mesh_connections import (
    FACEMESH_CONTOURS,
    FACEMESH_FACE_OVAL,
    FACEMESH_IRISES,
    FACEMESH_LEFT_EYE,
    FACEMESH_LEFT_EYEBROW,
    FACEMESH_LEFT_IRIS,
    FACEMESH_LIPS,
    FACEMESH_NOSE,
    FACEMESH_RIGHT_EYE,
    FACEMESH_RIGHT_EYEBROW,
    FACEMESH_RIGHT_IRIS,
    FACEMESH_TESSELATION,
)
from lissom.solutions.landmarks import NormalizedLandmark, NormalizedLandmarkList

__all__ = [
    "FACEMESH_CONTOURS",
    "FACEMESH_FACE_OVAL",
    "FACEMESH_IRISES",
    "FACEMESH_LEFT_EYE",
    "FACEMESH_LEFT_EYEBROW",
    "FACEMESH_LEFT_IRIS",
    "FACEMESH_LIPS",
    "FACEMESH_NOSE",
    "FACEMESH_NUM_LANDMARKS",
    "FACEMESH_NUM_LANDMARKS_WITH_IRISES",
    "FACEMESH_RIGHT_EYE",
    "FACEMESH_RIGHT_EYEBROW",
    "FACEMESH_RIGHT_IRIS",
    "FACEMESH_TESSELATION",
    "FaceMesh",
    "SolutionOutputs",
]

FACEMESH_NUM_LANDMARKS = 468
FACEMESH_NUM_LANDMARKS_WITH_IRISES = 478


class SolutionOutputs(NamedTuple):
    multi_face_landmarks: list[NormalizedLandmarkList] | None  # None when there is no face.


class FaceMesh(Closing):
    """Finds the landmarks of the faces in RGB images.

    Args:
        static_image_mode: Images are unrelated photos, rather than the frames of a video.
        max_num_faces: The most faces returned.
        refine_landmarks: 478 points, with refined lips, eyes and irises, rather than 468.
        min_detection_confidence: The least score of a detection.
        min_tracking_confidence: The landmark model's score must exceed this.
    """

    def __init__(
        self,
        static_image_mode: bool = False,
        max_num_faces: int = 1,
        refine_landmarks: bool = False,
        min_detection_confidence: float = 0.5,
        min_tracking_confidence: float = 0.5,
    ) -> None:
        self._landmarker = FaceLandmarker(
            mode="image" if static_image_mode else "video",
            max_faces=max_num_faces,
            attention=refine_landmarks,
            smoothing=False,
            min_detection_score=min_detection_confidence,
            min_presence_score=min_tracking_confidence,
        )

    def process(self, image: NDArray[Any]) -> SolutionOutputs:
        """`image` is an array of uint8, of the shape (height, width, 3)."""
        if np.shape(image)[2:] != (3,):
            raise ValueError("Input image must contain three channel rgb data.")
        faces = [
            NormalizedLandmarkList(map(NormalizedLandmark, *face.landmarks.T.tolist()))
            for face in self._landmarker.process(image)
        ]
        return SolutionOutputs(faces or None)

    def reset(self) -> None:
        """Forgets the tracked faces, as before a new video."""
        self._landmarker.reset()

    def close(self) -> None:
        self._landmarker.close()
