"""FaceLandmarker beside the current MediaPipe's Tasks FaceLandmarker, with the same bundle."""

import argparse
import itertools
import json
import math
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from bench import tasks_peer
from bench.face_api import Face, FaceLandmarker, Mode, Pixels, Points, Region, Search
from bench.faces import EYE_CORNERS, landmark_errors, read_rgb, video_frames
from bench.paths import BUNDLE, CORPUS, PORTRAIT, ROOT
from bench.process import separate_cores
from bench.report import Report, beside, number
from bench.tasks_peer import Peer, PeerFace
from bench.timing import interleave

# A row's name, then its columns' names and values.
Figures = dict[str, dict[str, float]]

FACES = CORPUS / "faces"
VIDEOS = {"video_talking.mp4": (640, 360), "video_hand_occlusion.mp4": (1280, 720)}
FRAME_MS = 33
LIMITS = {"landmarks": 0.02, "blendshapes": 0.05, "pose": 2.0, "unmatched": 0}


def degrees_between(first: Points, second: Points) -> float:
    """The angle of the turn from one transform's rotation to the other's."""
    a, b = (matrix[:3, :3] / np.cbrt(np.linalg.det(matrix[:3, :3])) for matrix in (first, second))
    return math.degrees(math.acos(min((float(np.trace(a.T @ b)) - 1) / 2, 1)))


def _differences(face: Face, expected: PeerFace, frame: Pixels) -> tuple[float, float, float]:
    assert face.blendshapes is not None and face.transform is not None
    return (
        landmark_errors(face.landmarks, expected.landmarks, frame.shape[1], frame.shape[0])[0],
        float(np.abs(face.blendshapes - expected.blendshapes).mean()),
        degrees_between(face.transform, expected.transform),
    )


def _compare(frames: Iterable[Pixels], mode: Mode, max_faces: int) -> Figures:
    """The worst face's differences, at each precision."""
    ours = {
        name: FaceLandmarker(bundle=BUNDLE, mode=mode, max_faces=max_faces, precision=precision)
        for precision, name in enumerate(("full", "fast"))
    }
    figures = {name: dict.fromkeys(("faces", *LIMITS), 0.0) for name in ours}
    with Peer(BUNDLE, mode == Mode.VIDEO, max_faces) as peer:
        for index, frame in enumerate(frames):
            theirs = peer.process(frame, index * FRAME_MS)
            for name, row in figures.items():
                faces = ours[name].process(frame, timestamp_us=index * FRAME_MS * 1000)
                row["unmatched"] += abs(len(faces) - len(theirs))
                for expected in theirs if faces else ():
                    row["faces"] += 1
                    nearest = min(_differences(face, expected, frame) for face in faces)
                    for column, value in zip(LIMITS, nearest, strict=False):
                        row[column] = max(row[column], value)
    return figures


def measure_agreement(frames: int | None) -> Figures:
    photos = (path for path in sorted(FACES.iterdir()) if path.suffix in (".jpg", ".png", ".bmp"))
    inputs = {"Photos": _compare(map(read_rgb, photos), Mode.IMAGE, 4)}
    for name, size in VIDEOS.items():
        video = itertools.islice(video_frames(FACES / name, *size), frames)
        inputs[name] = _compare(video, Mode.VIDEO, 1)
    return {f"{name}, {kind}": row for name, rows in inputs.items() for kind, row in rows.items()}


def _filmed(shifts: Iterable[int], noise: float, seed: int) -> Iterator[Pixels]:
    """The portrait's head, moved to the right by whole pixels, through a noisy sensor."""
    portrait, random = read_rgb(PORTRAIT), np.random.default_rng(seed)
    for shift in shifts:
        frame = portrait[40:440, 56 - shift : 456 - shift]
        grain = noise * random.standard_normal(frame.shape, np.float32)
        yield np.clip(np.rint(frame + grain), 0, 255).astype(np.uint8)


def _trails(frames: Iterable[Pixels]) -> dict[str, Points]:
    """Each side's points by frame, in eye distances, once its filter has settled."""
    settling = 15
    landmarker = FaceLandmarker(bundle=BUNDLE, blendshapes=False)
    found: dict[str, list[Points]] = {"Lissom": [], "MediaPipe": []}
    with Peer(BUNDLE, video=True) as peer:
        for index, frame in enumerate(frames, start=1):
            (face,) = landmarker.process(frame, timestamp_us=index * FRAME_MS * 1000)
            found["Lissom"].append(face.landmarks)
            found["MediaPipe"].append(peer.process(frame, index * FRAME_MS)[0].landmarks)
    eyes = np.linalg.norm(np.subtract(*found["MediaPipe"][0][EYE_CORNERS, :2]))
    return {name: np.array(points)[settling:, :, :2] / eyes for name, points in found.items()}


def _jitter_percent(trail: Points) -> float:
    """How far a point moves between frames, as a root mean square."""
    return 100 * math.sqrt(np.square(np.diff(trail, axis=0)).sum(axis=2).mean())


def _lag_ms(trail: Points, shifts: Points) -> float:
    """The delay that best explains where the face is reported: x(t) = a + b * shift(t - lag)."""
    speeds = np.gradient(shifts, FRAME_MS)
    terms = np.stack([np.ones_like(shifts), shifts, speeds], axis=1)[-len(trail) :]
    (_, gain, slope), *_ = np.linalg.lstsq(terms, trail[:, :, 0].mean(axis=1), rcond=None)
    return float(-slope / gain)


def measure_steadiness(frames: int | None) -> Figures:
    frames = frames or 300
    figures = {}
    for noise in (2, 8):
        trails = _trails(_filmed([0] * frames, noise, seed=noise))
        label = f"Jitter when still, noise {noise}, % of eye distance"
        figures[label] = {name: _jitter_percent(trail) for name, trail in trails.items()}
    for pixels, period in ((6, 60), (40, 30)):
        shifts = np.rint(pixels * np.sin(2 * np.pi * np.arange(frames) / period))
        trails = _trails(_filmed(shifts.astype(int), 4, seed=period))
        label = f"Lag when swaying {pixels} pixels every {period} frames, ms"
        figures[label] = {name: _lag_ms(trail, shifts) for name, trail in trails.items()}
    return figures


def _crowd(faces: int) -> tuple[Pixels, list[Region]]:
    """A 720p frame with this many heads, and where they are."""
    head = read_rgb(PORTRAIT)[60:380, 110:430]
    frame = np.zeros((720, 1280, 3), np.uint8)
    regions = []
    for row, column in itertools.islice(itertools.product(range(2), range(4)), faces):
        frame[360 * row :, 320 * column :][:320, :320] = head
        regions.append(Region((column + 0.47) / 4, row / 2 + 0.24, 300 / 1280, 300 / 720))
    return frame, regions


def _tracking(frame: Pixels, regions: list[Region], precision: int) -> Callable[[], object]:
    landmarker = FaceLandmarker(bundle=BUNDLE, max_faces=len(regions), precision=precision)
    landmarker.process(frame, face_regions=regions)
    if len(landmarker.process(frame)) != len(regions):
        raise RuntimeError("Lissom lost a face")
    return partial(landmarker.process, frame)


def measure_speed(seconds: float) -> Figures:
    frame = np.zeros((720, 1280, 3), np.uint8)
    frame[60:660, 384:896] = read_rgb(PORTRAIT)
    (face,) = FaceLandmarker(bundle=BUNDLE).process(frame)
    with Peer(BUNDLE, video=True) as peer:
        image, clock = peer.wrap(frame), itertools.count(0, FRAME_MS)
        if len(peer.detect(image, next(clock)).face_blendshapes) != 1:
            raise RuntimeError("MediaPipe found no face")
        calls: dict[str, Callable[[], object]] = {
            "full": _tracking(frame, [face.region], 0),
            "fast": _tracking(frame, [face.region], 1),
            "MediaPipe": lambda: peer.detect(image, next(clock)),
        }
        with peer.without_python_results():
            times = interleave(calls, seconds)
    return {
        f"Tracked 720p frame, {name} precision, ms": {
            "Lissom": times[name],
            "MediaPipe": times["MediaPipe"],
        }
        for name in ("full", "fast")
    }


def measure_crowds(seconds: float) -> Figures:
    counts = {f"{faces} tracked": faces for faces in (1, 2, 4, 8)}
    calls = {name: _tracking(*_crowd(faces), 0) for name, faces in counts.items()}
    group = FaceLandmarker(bundle=BUNDLE, mode=Mode.IMAGE, max_faces=256, search=Search.GROUP)
    for name in ("group_lovin.jpg", "group_nasa.jpg") if FACES.is_dir() else ():
        calls[name] = partial(group.process, read_rgb(FACES / name))
        counts[name] = len(group.process(read_rgb(FACES / name)))
    return {
        name: {"faces": counts[name], "ms": time, "ms a face": time / counts[name]}
        for name, time in interleave(calls, seconds).items()
    }


def measure(part: str, frames: int | None = None, seconds: float = 2) -> Figures:
    """Runs one part in MediaPipe's environment, on one core."""
    command = [*tasks_peer.PYTHON, "-m", "bench.face_task", part, "--raw", f"--seconds={seconds}"]
    command += [f"--frames={frames}"] if frames else []
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"measuring {part} failed:\n{result.stderr}")
    figures: Figures = json.loads(result.stdout)
    return figures


def _show(report: Report, part: str, figures: Figures) -> None:
    if part == "agreement":
        title = "The worst face's difference from MediaPipe"
        header = ["Input", "Faces", "Landmarks", "Blendshapes", "Pose, degrees", "Unmatched"]
        rows = [
            [name, f"{row['faces']:.0f}"]
            + [report.check(f"{name}: {key}", row[key], limit) for key, limit in LIMITS.items()]
            for name, row in figures.items()
        ]
    elif part == "crowds":
        title, header = "Several faces on one core", ["Input", "Faces", "ms", "ms a face"]
        rows = [
            [name, str(row["faces"]), number(row["ms"]), number(row["ms a face"])]
            for name, row in figures.items()
        ]
    else:
        title = "Smoothing" if part == "steadiness" else "With blendshapes and pose, on one core"
        header = ["Measure", "Lissom", "MediaPipe"]
        rows = [
            [name, number(row["Lissom"]), beside(row["MediaPipe"], row["Lissom"])]
            for name, row in figures.items()
        ]
    report.table(title, header, rows)


PARTS = ("agreement", "steadiness", "speed", "crowds")


def show_face_task(
    report: Report, seconds: float, parts: Iterable[str] = PARTS, frames: int | None = None
) -> None:
    missing = None if BUNDLE.is_file() else "set LISSOM_BUNDLE to Google's face_landmarker.task"
    if reason := missing or tasks_peer.obstacle():
        report.write(f"\nThe face task was not measured: {reason}.")
        return
    for part in parts:
        if part != "agreement" or FACES.is_dir():
            _show(report, part, measure(part, frames, seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="by default, all of them")
    parser.add_argument("--seconds", type=float, default=2, help="for each timing")
    parser.add_argument("--frames", type=int, help="the most frames of each video")
    parser.add_argument("--raw", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.raw:
        os.sched_setaffinity(0, separate_cores()[-1:])
        parts = {
            "agreement": partial(measure_agreement, arguments.frames),
            "steadiness": partial(measure_steadiness, arguments.frames),
            "speed": partial(measure_speed, arguments.seconds),
            "crowds": partial(measure_crowds, arguments.seconds),
        }
        json.dump(parts[arguments.part](), sys.stdout)
        return
    report = Report()
    chosen = [arguments.part] if arguments.part else PARTS
    show_face_task(report, arguments.seconds, chosen, arguments.frames)
    sys.exit("\n".join(report.failures) or None)


if __name__ == "__main__":
    main()
