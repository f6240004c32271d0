"""What a graph adds to the cost of a tracked frame. By itself: `python -m bench.face_graph`."""

import os
import subprocess
import sys

from bench.paths import CORPUS, LIBRARIES
from bench.pipeline import FRAMES, HEIGHT, WIDTH, make_frames
from bench.process import separate_cores
from bench.report import Report

# Of the image's size.
LANDMARK_LIMIT = 1e-4


def show_face_graph(report: Report, seconds: float) -> None:
    """Differences of a percent are sought, so each row gets five times `seconds`."""
    program = LIBRARIES.parent / "bin" / "face_graph_bench"
    configs = CORPUS / "graphs"
    print("measuring the face graph", file=sys.stderr)
    lines = subprocess.run(
        [
            program,
            str(WIDTH),
            str(HEIGHT),
            str(5 * seconds),
            *([configs] if configs.is_dir() else []),
        ],
        input=b"".join(frame.tobytes() for frame in make_frames(FRAMES)),
        stdout=subprocess.PIPE,
        check=True,
        preexec_fn=lambda: os.sched_setaffinity(0, separate_cores()[-1:]),
    ).stdout.decode()
    results = [line.split(maxsplit=2) for line in lines.splitlines()]
    direct = float(results[0][0])
    rows = [
        [
            label,
            f"{float(milliseconds):.3f}",
            f"{float(milliseconds) / direct - 1:+.1%}",
            report.check(label, float(difference), LANDMARK_LIMIT),
        ]
        for milliseconds, difference, label in results
    ]
    header = ["Way to run", "ms", "Added", "Difference"]
    report.table("A tracked 720p frame through a graph, on one core", header, rows)


if __name__ == "__main__":
    standalone = Report()
    show_face_graph(standalone, 1)
    sys.exit("\n".join(standalone.failures) or 0)
