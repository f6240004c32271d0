"""The pipeline rows: pixels to landmarks beside MediaPipe's FaceMesh, both held to one core."""

import importlib
import importlib.util
import itertools
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from bench.face_api import FaceLandmarker, Format, Pixels, library, view
from bench.faces import landmark_errors, mediapipe_points, to_yuv
from bench.paths import PORTRAIT
from bench.process import PeakMemory, in_new_process
from bench.report import Report, beside, number
from bench.timing import interleave

WIDTH, HEIGHT = 1280, 720
FRAMES = 12
STARTS = 3
# Of the eye distance. MediaPipe's CPU crop is offset by half a pixel.
LANDMARK_LIMIT = 0.02


@dataclass
class Creation:
    milliseconds: float
    with_first_frame_milliseconds: float
    added_megabytes: float


def make_frames(count: int) -> list[Pixels]:
    """A loop of 720p frames, in which the sample portrait sways and tilts."""
    with Image.open(PORTRAIT) as photo:
        still = Image.new("RGB", (WIDTH, HEIGHT), "gray")
        still.paste(photo.resize((768, 900)), (256, 0))
    sways = np.sin(np.arange(count) * 2 * np.pi / count)
    return [
        np.asarray(still.rotate(8 * s, Image.Resampling.BILINEAR, translate=(20 * s, 0)))
        for s in sways
    ]


def _face_mesh() -> Any:
    return importlib.import_module("mediapipe.python.solutions.face_mesh").FaceMesh


def measure_creation(name: str) -> Creation:
    """For "Lissom" or "MediaPipe", in a process that has not made one yet."""
    (frame,) = make_frames(1)
    code: Any = library() if name == "Lissom" else _face_mesh()
    memory = PeakMemory()
    begin = time.perf_counter()
    landmarker = FaceLandmarker() if name == "Lissom" else code(refine_landmarks=True)
    created = time.perf_counter()
    landmarker.process(frame)
    end = time.perf_counter()
    return Creation(1e3 * (created - begin), 1e3 * (end - begin), memory.added_megabytes())


def _looping(process: Callable[[Any], object], frames: Sequence[object]) -> Callable[[], object]:
    loop = itertools.cycle(frames)
    return lambda: process(next(loop))


def _frame_times(
    tracking: bool, layout: Format, fast: bool, seconds: float
) -> tuple[dict[str, float], float]:
    """Milliseconds per frame, and the median landmark difference. MediaPipe takes only RGB."""
    frames = make_frames(FRAMES)
    images = [
        view(layout, frame)
        if layout == Format.RGB
        else view(layout, *to_yuv(frame), yuv_full_range=1)
        for frame in frames
    ]
    ours = FaceLandmarker(mode=tracking, smoothing=False, precision=fast)
    with _face_mesh()(static_image_mode=not tracking, refine_landmarks=True) as peer:
        errors = []
        for image, frame in zip(images, frames, strict=True):
            (face,), (expected,) = ours.process(image), mediapipe_points(peer.process(frame))
            errors.append(max(landmark_errors(face.landmarks, expected, WIDTH, HEIGHT)))
        calls = {
            "Lissom": _looping(ours.process, images),
            "MediaPipe": _looping(peer.process, frames),
        }
        return interleave(calls, seconds), statistics.median(errors)


def show_pipeline(report: Report, seconds: float) -> None:
    if not importlib.util.find_spec("mediapipe"):
        report.write("\nThe pipeline was not measured: mediapipe is not installed.")
        return
    print("measuring the face pipeline", file=sys.stderr)
    rows = []
    for label, *settings in (
        ("Tracked 720p RGB frame, ms", True, Format.RGB, False),
        ("The same, with fast precision, ms", True, Format.RGB, True),
        ("Tracked 720p NV12 frame, ms", True, Format.NV12, False),
        ("720p RGB photo, with detection, ms", False, Format.RGB, False),
    ):
        times, error = in_new_process(_frame_times, *settings, seconds)
        ours, checked = times["Lissom"], report.check(label, error, LANDMARK_LIMIT)
        rows.append([label, number(ours), beside(times["MediaPipe"], ours), checked])

    names = ("Lissom", "MediaPipe")
    starts = [[in_new_process(measure_creation, name) for name in names] for _ in range(STARTS)]
    for label, field in (
        ("Creation, ms", "milliseconds"),
        ("Creation and first frame, ms", "with_first_frame_milliseconds"),
        ("Peak memory added, MB", "added_megabytes"),
    ):
        ours, theirs = np.min([[getattr(one, field) for one in pair] for pair in starts], axis=0)
        rows.append([label, number(ours), beside(theirs, ours), ""])
    report.table("478 face landmarks on one core", ["Measure", *names, "Difference"], rows)
