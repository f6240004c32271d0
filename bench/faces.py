"""Pictures of faces, MediaPipe's answers for them, and the distance between two answers."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from bench.face_api import Pixels, Points

EYE_CORNERS = (33, 263)


def read_rgb(path: Path) -> Pixels:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


def video_frames(path: Path, width: int, height: int) -> Iterator[Pixels]:
    command = ["ffmpeg", "-v", "error", "-i", str(path), "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as decoder:
        while decoder.stdout and (frame := decoder.stdout.read(width * height * 3)):
            yield np.frombuffer(frame, np.uint8).reshape(height, width, 3)
    if decoder.returncode:
        raise subprocess.CalledProcessError(decoder.returncode, command)


def to_yuv(rgb: Pixels) -> tuple[Pixels, Pixels]:
    """Full-range BT.601 luma, and interleaved U and V at half the size."""
    image = Image.fromarray(rgb).convert("YCbCr")
    return np.asarray(image)[..., 0].copy(), np.asarray(image.reduce(2))[..., 1:].copy()


def landmark_errors(
    actual: Points, expected: Points, width: int, height: int
) -> tuple[float, float]:
    """The mean distance in the picture's plane, and in depth, as fractions of the eye distance."""
    to_pixels = np.array([width, height, width])
    difference = (actual - expected) * to_pixels
    right, left = expected[EYE_CORNERS, :2] * to_pixels[:2]
    eyes = np.linalg.norm(right - left)
    plane = np.linalg.norm(difference[:, :2], axis=1).mean()
    return float(plane / eyes), float(np.abs(difference[:, 2]).mean() / eyes)


def mediapipe_points(result: Any) -> list[Points]:
    """The faces in what MediaPipe's FaceMesh.process returned."""
    return [
        np.array([(point.x, point.y, point.z) for point in face.landmark], np.float32)
        for face in result.multi_face_landmarks or []
    ]
