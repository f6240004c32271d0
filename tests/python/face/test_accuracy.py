"""FaceLandmarker beside MediaPipe: its web build on photos, and its Python package on videos."""

import json

import numpy as np
import pytest
from support.paths import CORPUS, needs_corpus

from bench.face_api import FaceLandmarker, Mode
from bench.faces import landmark_errors, mediapipe_points, read_rgb, video_frames

pytestmark = needs_corpus
FACES = CORPUS / "faces"


@pytest.mark.parametrize("precision", [0, 1], ids=["full", "fast"])
def test_photos_match_the_web_build(precision):
    photos = json.loads((FACES / "expected_landmarks.json").read_text())
    assert sum(len(photo["faces"]) for photo in photos.values()) > 0
    landmarker = FaceLandmarker(max_faces=4, mode=Mode.IMAGE, precision=precision)
    for name, photo in photos.items():
        faces = landmarker.process(read_rgb(FACES / name))
        assert len(faces) == len(photo["faces"]), name
        for expected in map(np.array, photo["faces"]):
            size = photo["width"], photo["height"]
            errors = min(landmark_errors(face.landmarks, expected, *size) for face in faces)
            print(name, "error in x and y, and in z:", errors)
            assert max(errors) <= 0.003, name


@pytest.mark.parametrize(
    ("name", "size", "attention"),
    [
        ("video_talking.mp4", (640, 360), True),
        ("video_talking.mp4", (640, 360), False),
        ("video_hand_occlusion.mp4", (1280, 720), True),
    ],
)
def test_videos_match_the_python_package(name, size, attention):
    mediapipe = pytest.importorskip("mediapipe.python.solutions.face_mesh")
    landmarker = FaceLandmarker(attention=attention, smoothing=0)
    errors, disagreements = [], []
    with mediapipe.FaceMesh(refine_landmarks=attention) as peer:
        for frame in video_frames(FACES / name, *size):
            ours, theirs = landmarker.process(frame), mediapipe_points(peer.process(frame))
            disagreements.append(len(ours) != len(theirs))
            if ours and theirs:
                errors.append(landmark_errors(ours[0].landmarks, theirs[0], *size))
    print("median error in x and y, and in z:", np.median(errors, axis=0))
    assert len(errors) > 100
    assert np.mean(disagreements) <= 0.01
    assert np.median(errors, axis=0).max() <= 0.02
