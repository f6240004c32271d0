"""The current MediaPipe's Tasks FaceLandmarker, and the separate environment that it runs in."""

import functools
import os
import subprocess
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from bench.face_api import Pixels, Points
from bench.paths import ROOT

ENVIRONMENT = Path(os.environ.get("LISSOM_MEDIAPIPE_VENV", ROOT / "build" / "venv-mediapipe"))
# The package posts usage metrics to Google, so it runs only in a namespace that has no network.
OFFLINE = ["unshare", "--map-root-user", "--net"]
OFFLINE_MARK = "LISSOM_OFFLINE"
PYTHON = [*OFFLINE, "env", f"{OFFLINE_MARK}=1", str(ENVIRONMENT / "bin" / "python")]
SETUP = f"scripts/make_venv.sh {ENVIRONMENT} bench/requirements-mediapipe.txt"


@functools.cache
def obstacle() -> str | None:
    """Why PYTHON cannot be run here, if it cannot."""
    if not (ENVIRONMENT / "bin" / "python").exists():
        return f"the current MediaPipe is not installed; run `{SETUP}`"
    if subprocess.run(" ".join([*OFFLINE, "true"]), shell=True, capture_output=True).returncode:
        return f"`{' '.join(OFFLINE)}` fails here, and without it MediaPipe reports to Google"
    return None


class PeerFace(NamedTuple):
    landmarks: Points
    blendshapes: Points
    transform: Points


class Peer:
    """Computes blendshapes and transforms. Use it in a `with` block, in a process run by PYTHON."""

    def __init__(self, bundle: Path, video: bool, max_faces: int = 1) -> None:
        if os.environ.get(OFFLINE_MARK) != "1":
            raise RuntimeError("MediaPipe reports to Google; run it through tasks_peer.PYTHON")
        import mediapipe

        vision = mediapipe.tasks.vision
        self._mediapipe = mediapipe
        self._video = video
        self._task = vision.FaceLandmarker.create_from_options(
            vision.FaceLandmarkerOptions(
                mediapipe.tasks.BaseOptions(model_asset_path=str(bundle)),
                running_mode=vision.RunningMode.VIDEO if video else vision.RunningMode.IMAGE,
                num_faces=max_faces,
                output_face_blendshapes=True,
                output_facial_transformation_matrixes=True,
            )
        )

    def __enter__(self) -> "Peer":
        return self

    def __exit__(self, *_: object) -> None:
        self._task.close()

    def wrap(self, pixels: Pixels) -> Any:
        return self._mediapipe.Image(self._mediapipe.ImageFormat.SRGB, np.ascontiguousarray(pixels))

    def detect(self, image: Any, timestamp_ms: int) -> Any:
        if self._video:
            return self._task.detect_for_video(image, timestamp_ms)
        return self._task.detect(image)

    def without_python_results(self) -> AbstractContextManager[object]:
        """While it is entered, `detect` does the native work and makes no objects of the points."""
        result = self._mediapipe.tasks.vision.FaceLandmarkerResult
        return mock.patch.object(result, "from_ctypes", lambda _: None)

    def process(self, pixels: Pixels, timestamp_ms: int = 0) -> list[PeerFace]:
        result = self.detect(self.wrap(pixels), timestamp_ms)
        return [
            PeerFace(
                np.array([(point.x, point.y, point.z) for point in points], np.float32),
                np.array([category.score for category in scores], np.float32),
                np.array(matrix, np.float32),
            )
            for points, scores, matrix in zip(
                result.face_landmarks,
                result.face_blendshapes,
                result.facial_transformation_matrixes,
                strict=True,
            )
        ]
