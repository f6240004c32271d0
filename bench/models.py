"""Measures one model on Lissom and its peers: latency, load time, memory and outputs."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bench.arithmetic import Workload, workload
from bench.paths import MODELS
from bench.process import PeakMemory, in_new_process
from bench.report import Report
from bench.runtimes import FAST, FULL, PEERS, Array, Fast, Lissom, Portable, Runtime
from bench.timing import interleave

ATTENTION = MODELS / "face_landmark_with_attention.tflite"
PLAIN_MESH = MODELS / "face_landmark.tflite"
STARTS = 3
TINY = 1e-30


@dataclass
class Start:
    """From a file's name to its first result."""

    milliseconds: float
    added_megabytes: float
    outputs: list[Array]


@dataclass
class Timing:
    threads: int
    # By runtime. The attention model also has Lissom's time for the plain mesh, under its name.
    milliseconds: dict[str, float]
    # Of FULL from the reference, and of FAST from FULL.
    differences: dict[str, float]


@dataclass
class ModelResult:
    name: str
    workload: Workload
    starts: dict[str, Start]
    timings: list[Timing] = field(default_factory=list)


def _random_inputs(model: Path) -> list[Array]:
    return Lissom(model, 1).random_inputs()


def _ready(runtime: type[Runtime], model: Path, threads: int, inputs: Sequence[Array]) -> Runtime:
    loaded = runtime(model, threads)
    loaded.set_inputs(inputs)
    loaded.invoke()
    return loaded


def _start(runtime: type[Runtime], model: Path, inputs: Sequence[Array]) -> Start:
    runtime.library()
    memory = PeakMemory()
    begin = time.perf_counter()
    loaded = _ready(runtime, model, 1, inputs)
    return Start(1e3 * (time.perf_counter() - begin), memory.added_megabytes(), loaded.outputs())


def _difference(actual: Sequence[Array], expected: Sequence[Array]) -> float:
    """The largest difference in any output, over that output's largest value."""
    if [array.shape for array in actual] != [array.shape for array in expected]:
        return float("inf")
    errors = [
        np.abs(ours.astype(float) - theirs).max(initial=0) / np.abs(theirs * 1.0).max(initial=TINY)
        for ours, theirs in zip(actual, expected, strict=True)
    ]
    return float(np.max(errors, initial=0))


def _time(
    entrants: Mapping[str, tuple[type[Runtime], Path]],
    threads: int,
    inputs: Sequence[Array],
    reference: Sequence[Array],
    seconds: float,
) -> Timing:
    loaded = {name: _ready(*entrant, threads, inputs) for name, entrant in entrants.items()}
    differences = {FULL: _difference(loaded[FULL].outputs(), reference)}
    if FAST in loaded:
        differences[FAST] = _difference(loaded[FAST].outputs(), loaded[FULL].outputs())
    times = interleave({name: runtime.invoke for name, runtime in loaded.items()}, seconds)
    return Timing(threads, times, differences)


def _best_starts(model: Path, inputs: Sequence[Array]) -> dict[str, Start]:
    """For each runtime that can run the model."""
    starts = {FULL: in_new_process(_start, Lissom, model, inputs)}
    for name, peer in PEERS.items():
        with suppress(RuntimeError, ValueError):
            starts[name] = in_new_process(_start, peer, model, inputs)
    for _ in range(STARTS - 1):
        for name, start in starts.items():
            again = in_new_process(_start, PEERS.get(name, Lissom), model, inputs)
            start.milliseconds = min(start.milliseconds, again.milliseconds)
    return starts


def measure(
    model: Path, thread_counts: Sequence[int], seconds: float, report: Report
) -> ModelResult | None:
    """Tells `report` why, if there is no result."""
    try:
        inputs = in_new_process(_random_inputs, model)
        result = ModelResult(model.stem, workload(model), _best_starts(model, inputs))
        # XNNPACK rounds integers by another rule than ours, which can even reorder detections.
        reference = None if result.workload.quantised else result.starts.get("LiteRT")
        reference = reference or in_new_process(_start, Portable, model, inputs)
        entrants = {name: (PEERS.get(name, Lissom), model) for name in result.starts}
        if not result.workload.quantised:
            entrants[FAST] = Fast, model
        if model == ATTENTION:
            entrants[PLAIN_MESH.stem] = Lissom, PLAIN_MESH
        for threads in thread_counts:
            arguments = entrants, threads, inputs, reference.outputs, seconds
            result.timings.append(in_new_process(_time, *arguments, cores=threads))
        return result
    except BrokenProcessPool:
        report.failures.append(f"{model.stem}: a measuring process crashed")
    except RuntimeError as error:
        report.write(f"\nNot measured: {model.stem}: {error}")
    return None
