"""Measures Lissom beside LiteRT, OpenVINO and MediaPipe, and checks that their outputs agree.

A peer's figure is followed by its ratio to Lissom's, so above 1x Lissom is ahead.
"""

import argparse
import importlib.metadata
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.arithmetic import fma_peak
from bench.chart import draw_chart
from bench.face_graph import show_face_graph
from bench.face_task import show_face_task
from bench.graph_overhead import show_graph_overhead
from bench.kotlin import show_kotlin
from bench.model_tables import show_models
from bench.models import measure
from bench.paths import CORPUS, LIBRARIES, MODELS
from bench.pipeline import show_pipeline
from bench.process import in_new_process, separate_cores
from bench.python import show_python
from bench.report import Report

QUICK = ["face_landmark", "face_detection_short_range", "pipeline"]


def show_graph(report: Report, seconds: float) -> None:
    show_graph_overhead(report)
    show_face_graph(report, seconds)


SUITES: dict[str, Callable[[Report, float], None]] = {
    "pipeline": show_pipeline,
    "task": partial(show_face_task, parts=["speed", "crowds"]),
    "graph": show_graph,
    "python": show_python,
    "kotlin": show_kotlin,
}


def describe_machine(peak: float) -> str:
    processors = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    parts = [*processors[:1], f"FMA peak {peak / 1e6:.1f} GMAC/s a core"]
    for package in ("ai-edge-litert", "openvino", "mediapipe"):
        try:
            parts.append(f"{package} {importlib.metadata.version(package)}")
        except importlib.metadata.PackageNotFoundError:
            parts.append(f"{package} is not installed")
    return ", ".join(parts)


def main() -> int:
    cores = len(separate_cores())
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        default=QUICK,
        help=f"parts of models' names, .tflite files, or the suites {', '.join(SUITES)} "
        f"(default: {' '.join(QUICK)})",
    )
    parser.add_argument("--all", action="store_true", help="every model and suite")
    parser.add_argument(
        "--threads",
        type=int,
        action="append",
        choices=range(1, cores + 1),
        metavar="N",
        help="a thread count for the models; may be repeated (default: 1 and 2)",
    )
    parser.add_argument(
        "--seconds", type=float, default=1, help="timing per runtime and row (default: 1)"
    )
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="also write the tables here")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the models' ratios")
    options = parser.parse_args()
    for output in filter(None, (options.markdown, options.chart)):
        if not output.parent.is_dir():
            parser.error(f"there is no folder for {output}")
    if not (LIBRARIES / "libbench_fma_peak.so").exists():
        parser.error(f"there is no build in {LIBRARIES.parent}; run `make bench`")

    known = [path for folder in (MODELS, CORPUS / "models") for path in folder.glob("*.tflite")]
    models = set(known if options.all else [])
    for name in set(options.names) - SUITES.keys():
        matches = [Path(name)] if Path(name).is_file() else [m for m in known if name in m.name]
        if not matches:
            parser.error(f"no model's name contains {name!r}")
        models.update(matches)

    report = Report()
    peak = in_new_process(fma_peak, options.seconds)
    report.write(machine := describe_machine(peak))
    results = []
    for model in sorted(models, key=lambda path: path.name):
        print(f"measuring {model.stem}", file=sys.stderr)
        if result := measure(model, options.threads or [1, 2][:cores], options.seconds, report):
            results.append(result)
    show_models(report, results, peak)
    for name, show in SUITES.items():
        if options.all or name in options.names:
            show(report, options.seconds)
    if options.markdown:
        options.markdown.write_text(report.markdown)
    if options.chart:
        draw_chart(results, machine, options.chart)
    for failure in report.failures:
        print(failure, file=sys.stderr)
    return 1 if report.failures else 0


if __name__ == "__main__":
    sys.exit(main())
