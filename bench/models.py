"""The model rows: latency, load time and memory beside LiteRT and OpenVINO."""

import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.paths import MODELS
from bench.process import PeakMemory, in_new_process
from bench.report import Report, beside, number
from bench.runtimes import Array, Lissom, LiteRt, Portable, Runtime, installed_peers
from bench.timing import interleave

ATTENTION = MODELS / "face_landmark_with_attention.tflite"
PLAIN_MESH = MODELS / "face_landmark.tflite"
STARTS = 3
# As fractions of each output's largest value. XNNPACK rounds integers by another rule than ours,
# and the differences grow from layer to layer.
FLOAT_LIMIT, QUANTISED_LIMIT = 1e-3, 1e-1


@dataclass
class Start:
    """From a file's name to its first result."""

    milliseconds: float
    added_megabytes: float
    outputs: list[Array]


def _random_inputs(model: Path) -> list[Array]:
    return Lissom(model, 1).random_inputs()


def _is_quantised(model: Path) -> bool:
    tensors = LiteRt.library().Interpreter(str(model)).get_tensor_details()
    return any(tensor["quantization_parameters"]["scales"].size for tensor in tensors)


def _ready(runtime: type[Runtime], model: Path, threads: int, inputs: Sequence[Array]) -> Runtime:
    loaded = runtime(model, threads)
    loaded.set_inputs(inputs)
    loaded.invoke()
    return loaded


def _start(runtime: type[Runtime], model: Path, threads: int, inputs: Sequence[Array]) -> Start:
    runtime.library()
    memory = PeakMemory()
    begin = time.perf_counter()
    loaded = _ready(runtime, model, threads, inputs)
    return Start(1e3 * (time.perf_counter() - begin), memory.added_megabytes(), loaded.outputs())


def _latencies(
    entrants: Mapping[str, tuple[type[Runtime], Path]],
    threads: int,
    inputs: Sequence[Array],
    seconds: float,
) -> dict[str, float]:
    calls = {name: _ready(*entrant, threads, inputs).invoke for name, entrant in entrants.items()}
    return interleave(calls, seconds)


def difference(actual: Sequence[Array], expected: Sequence[Array]) -> float:
    """The largest difference in any output, over that output's largest value if above 1."""
    if [array.shape for array in actual] != [array.shape for array in expected]:
        return float("inf")
    errors = [
        np.abs(ours.astype(float) - theirs).max(initial=0) / np.abs(theirs * 1.0).max(initial=1)
        for ours, theirs in zip(actual, expected, strict=True)
    ]
    return float(np.max(errors, initial=0))


class ModelTables:
    def __init__(self, report: Report, thread_counts: Sequence[int], seconds: float) -> None:
        self._report, self._thread_counts, self._seconds = report, thread_counts, seconds
        self._peers = installed_peers()
        self._latency: list[list[str]] = []
        self._load: list[list[str]] = []
        self._memory: list[list[str]] = []
        self._attention: list[list[str]] = []
        self._left_out: list[str] = []

    def add(self, model: Path) -> None:
        print(f"measuring {model.stem}", file=sys.stderr)
        try:
            inputs = in_new_process(_random_inputs, model)
            starts = self._add_starts(model, inputs)
            self._add_latencies(model, inputs, starts)
        except BrokenProcessPool:
            self._report.failures.append(f"{model.stem}: a measuring process crashed")
        except RuntimeError as error:
            self._left_out.append(f"{model.stem}: {error}")

    def _add_starts(self, model: Path, inputs: Sequence[Array]) -> dict[str, Start]:
        """Returns the best start of each runtime that can run the model."""
        starts = {"Lissom": in_new_process(_start, Lissom, model, 1, inputs)}
        for name, peer in self._peers.items():
            with suppress(RuntimeError, ValueError):  # It cannot run this model.
                starts[name] = in_new_process(_start, peer, model, 1, inputs)
        for _ in range(STARTS - 1):
            for name, start in starts.items():
                again = in_new_process(_start, self._peers.get(name, Lissom), model, 1, inputs)
                start.milliseconds = min(start.milliseconds, again.milliseconds)
        self._load.append(self._row(model, {n: s.milliseconds for n, s in starts.items()}))
        self._memory.append(self._row(model, {n: s.added_megabytes for n, s in starts.items()}))
        return starts

    def _add_latencies(
        self, model: Path, inputs: Sequence[Array], starts: Mapping[str, Start]
    ) -> None:
        reference = starts.get("LiteRT") or in_new_process(_start, Portable, model, 1, inputs)
        quantised = "LiteRT" in starts and in_new_process(_is_quantised, model)
        entrants = {name: (self._peers.get(name, Lissom), model) for name in starts}
        if model == ATTENTION:
            entrants["plain"] = Lissom, PLAIN_MESH
        for threads in self._thread_counts:
            outputs = in_new_process(_start, Lissom, model, threads, inputs, cores=threads).outputs
            checked = self._report.check(
                model.stem,
                difference(outputs, reference.outputs),
                QUANTISED_LIMIT if quantised else FLOAT_LIMIT,
            )
            times = in_new_process(
                _latencies, entrants, threads, inputs, self._seconds, cores=threads
            )
            name, *figures = self._row(model, times)
            self._latency.append([name, str(threads), *figures, checked])
            if plain := times.get("plain"):
                self._attention.append(
                    [str(threads), number(plain), beside(times["Lissom"], plain)]
                )

    def _row(self, model: Path, figures: Mapping[str, float]) -> list[str]:
        ours = figures["Lissom"]
        return [
            model.stem,
            number(ours),
            *(beside(figures.get(name), ours) for name in self._peers),
        ]

    def show(self) -> None:
        table, names = self._report.table, ["Lissom", *self._peers]
        table("Latency, ms", ["Model", "Threads", *names, "Difference"], self._latency)
        table(
            "The cost of attention in Lissom, ms",
            ["Threads", PLAIN_MESH.stem, ATTENTION.stem],
            self._attention,
        )
        table("Load to first result, ms", ["Model", *names], self._load)
        table("Peak memory added, MB", ["Model", *names], self._memory)
        if self._left_out:
            print("\nNot measured:\n", *(f"- {line}" for line in self._left_out), sep="\n")
