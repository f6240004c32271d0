"""The Kotlin library beside C++ and LiteRT's Python API, on one core.

Build with -DLISSOM_BUILD_JNI=ON, then run `python -m bench kotlin`. Kotlin's times include asking
its process for each batch of calls, through a pipe.
"""

import functools
import itertools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from bench import jvm
from bench.pipeline import FRAMES, HEIGHT, WIDTH, make_frames
from bench.process import in_new_process
from bench.python import Call, Times, cpp_frame_loop, tiny_network
from bench.report import Report, beside, number
from bench.timing import interleave

REPEATS = 5000
# Batches before the timing, for the JIT compiler.
WARM_UP = 30
# Each job of Benchmark.kt, with whether LiteRT's counterpart moves the input and output too.
JOBS = {
    "invoke": ("invoke", False),
    "copy": ("write, invoke, toFloatArray", True),
    "run": ("run on direct buffers", True),
}


def _warm(ask: Callable[[str], str], job: str) -> Call:
    for _ in range(WARM_UP):
        ask(job)
    return functools.partial(ask, job)


def _tiny_model(ask: Callable[[str], str], seconds: float) -> tuple[dict[str, Times], float]:
    peer = Interpreter(model_content=tiny_network())
    peer.allocate_tensors()
    (source,), (result,) = peer.get_input_details(), peer.get_output_details()
    first, last, value = source["index"], result["index"], np.ones(source["shape"], np.float32)

    def whole() -> object:
        peer.set_tensor(first, value)
        peer.invoke()
        return peer.get_tensor(last)

    def batch(call: Call) -> None:
        for _ in itertools.repeat(None, REPEATS):
            call()

    gap = abs(float(ask("result")) - np.array(whole()).item())
    times = {}
    for job, (label, moves_data) in JOBS.items():
        theirs = functools.partial(batch, whole if moves_data else peer.invoke)
        batches = interleave({"Kotlin": _warm(ask, job), "LiteRT": theirs}, seconds / 4)
        times[label] = {who: 1e3 * ms / REPEATS for who, ms in batches.items()}
    return times, gap


def measure(command: list[str], seconds: float) -> tuple[Times, dict[str, Times], float]:
    """Milliseconds for a frame, microseconds for the tiny model's calls, and its outputs' gap."""
    frames = np.stack(make_frames(FRAMES))
    with tempfile.TemporaryDirectory() as folder:
        pixels, model = Path(folder) / "frames", Path(folder) / "tiny.tflite"
        frames.tofile(pixels)
        model.write_bytes(tiny_network())
        command += map(str, (pixels, WIDTH, HEIGHT, model, REPEATS))
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as kotlin:

            def ask(job: str) -> str:
                assert kotlin.stdin and kotlin.stdout
                print(job, file=kotlin.stdin, flush=True)
                return str(kotlin.stdout.readline())

            loops = {"Kotlin": _warm(ask, "frames"), "C++": cpp_frame_loop(frames)}
            if [str(loop()).strip() for loop in loops.values()] != [str(FRAMES)] * 2:
                raise RuntimeError("a frame had no face")
            frame = {name: ms / FRAMES for name, ms in interleave(loops, seconds).items()}
            return frame, *_tiny_model(ask, seconds)


def show_kotlin(report: Report, seconds: float) -> None:
    frame, calls, gap = in_new_process(measure, jvm.java("lissom.BenchmarkKt"), seconds)
    added = f"{100 * (frame['Kotlin'] / frame['C++'] - 1):+.1f}%"
    report.table(
        "FaceLandmarker through Kotlin",
        ["Measure", "C++", "Kotlin", "Added"],
        [["Tracked 720p frame, ms", f"{frame['C++']:.3f}", f"{frame['Kotlin']:.3f}", added]],
    )
    report.check("the tiny model through Kotlin", gap, 1e-5)
    report.table(
        "Kotlin's Interpreter on a tiny model, microseconds",
        ["Call", "Kotlin", "LiteRT in Python"],
        [
            [name, number(t["Kotlin"]), beside(t["LiteRT"], t["Kotlin"])]
            for name, t in calls.items()
        ],
    )
