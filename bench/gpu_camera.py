"""A tracked frame on each path from a camera to landmarks: `python -m bench.gpu_camera`."""

import argparse
import json
import subprocess
import sys

import numpy as np
from PIL import Image, ImageOps

from bench.faces import landmark_errors, to_yuv
from bench.paths import LIBRARIES
from bench.pipeline import FRAMES, make_frames
from bench.report import Report, number

CAMERAS = [("nv12", 640, 480), ("rgba", 1920, 1080)]
# Of the eye distance, from the CPU path's landmarks.
LANDMARK_LIMIT = 0.003
HEADER = ["Path", "Median ms", "99th ms", "Dispatches", "Bytes up", "Bytes down", "Difference"]


def _encode(pixel_format: str, width: int, height: int) -> bytes:
    pictures = [ImageOps.fit(Image.fromarray(rgb), (width, height)) for rgb in make_frames(FRAMES)]
    if pixel_format == "rgba":
        return b"".join(picture.convert("RGBA").tobytes() for picture in pictures)
    return b"".join(plane.tobytes() for each in pictures for plane in to_yuv(np.asarray(each)))


def show_camera(
    report: Report, camera: tuple[str, int, int], frames: int, precision: str = "full"
) -> None:
    pixel_format, width, height = camera
    title = f"{width}x{height} {pixel_format.upper()}"
    print(f"measuring {title}", file=sys.stderr)
    program = LIBRARIES.parent / "bin" / "gpu_camera_bench"
    result = subprocess.run(
        [program, *map(str, camera), str(frames), precision],
        input=_encode(*camera),
        capture_output=True,
    )
    if result.returncode != 0:
        report.failures.append(f"{title}: {result.stderr.decode().strip()}")
        return
    driver, *lines = result.stdout.decode().splitlines()
    is_software = driver.startswith("1")
    paths = [json.loads(line) for line in lines]
    points = [np.pad(np.reshape(path["points"], (-1, 2)), [(0, 0), (0, 1)]) for path in paths]
    rows = []
    for path, found in zip(paths, points, strict=True):
        mark = " (software)" if is_software and path["uses_gl"] else ""
        error, _ = landmark_errors(found, points[0], width, height)
        rows.append(
            [
                path["path"],
                *(number(time) + mark for time in np.percentile(path["milliseconds"], [50, 99])),
                *(f"{path[key] / frames:,.0f}" for key in ("dispatches", "uploaded", "downloaded")),
                report.check(f"{title}, {path['path']}", error, LANDMARK_LIMIT),
            ]
        )
    report.table(
        f"A tracked {title} frame, over {frames} frames at {precision} precision", HEADER, rows
    )
    report.write(f"\nDriver: {driver[2:]}.")
    if is_software:
        report.write("It runs shaders on the CPU: times marked (software) are not GPU times.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=500)
    parser.add_argument("--precision", choices=["full", "fast"], default="full")
    arguments = parser.parse_args()
    report = Report()
    for camera in CAMERAS:
        show_camera(report, camera, arguments.frames, arguments.precision)
    sys.exit("\n".join(report.failures) or 0)


if __name__ == "__main__":
    main()
