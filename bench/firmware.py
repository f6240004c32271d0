"""Flash, RAM and instructions on an emulated Cortex-M, beside TFLite Micro's.

Without a model, measures the corpus's models, compiled and interpreted, and fails if one misses a
bar or differs from the host or from TFLite Micro. That needs the cortex-m33 preset configured.
With models, says what each takes when compiled.
"""

import argparse
import importlib
import importlib.util
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench import board, interpreter
from bench.compiled import build_compiled
from bench.paths import CORPUS, ROOT
from bench.report import Report
from bench.runtimes import Array, Lissom

FOLDER = ROOT / "build" / "firmware"
BOARDS = {part.cpu: part for part in (board.M33, board.M4, board.M7, board.M0PLUS)}
BREAKDOWN_HEADER = ["Part", "Nodes", "Constants", "Code", "RAM"]


@dataclass(frozen=True)
class Cost:
    flash: int
    ram: int
    instructions: int


# TFLite Micro's best in each column, by the method in docs/firmware.md.
TFLITE_MICRO = {
    "tflm_hello_world_int8": Cost(22_100, 1_840, 3_519),
    "tflm_micro_speech": Cost(51_388, 8_000, 1_481_473),
    "tflm_person_detect": Cost(336_868, 83_592, 22_840_367),
}
BARS = {
    "tflm_hello_world_int8": Cost(5_000, 500, 1_750),
    "tflm_micro_speech": Cost(25_600, 4_000, 740_000),
    "tflm_person_detect": Cost(260_000, 41_700, 11_400_000),
}
# With the number of inferences; the last four have state.
MODELS = {
    "tflm_hello_world_int8": 64,
    "tflm_micro_speech": 4,
    "tflm_person_detect": 3,
    "mlperf_ad_int8": 4,
    "mlperf_kws_int8": 4,
    "mlperf_vww_int8": 3,
    "mlperf_ad_float": 2,
    "mlperf_kws_float_io": 2,
    "mlperf_resnet_float": 1,
    "mww_v2_okay_nabu": 200,
    "mww_v2_vad": 200,
    "tflm_keyword_scrambled": 40,
    "tflm_dtln_int8": 10,
}
# TFLite Micro does not run a convolution of float values with int8 weights.
WITHOUT_PEER = {"mlperf_kws_float_io"}
# Of an output's largest magnitude. The order in which floats are added differs between runtimes.
FLOAT_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Trial:
    """Inputs for several inferences in a row, and what others make of them."""

    steps: list[list[Array]]
    expected: dict[str, list[Array]]  # Every output of every step, by who computed it.

    @property
    def data(self) -> bytes:
        return b"".join(array.tobytes() for step in self.steps for array in step)

    def disagreements(self, output: bytes) -> list[str]:
        return [name for name, arrays in self.expected.items() if not same(output, arrays)]


def same(output: bytes, arrays: Sequence[Array]) -> bool:
    if len(output) != sum(array.nbytes for array in arrays):
        return False
    offset = 0
    for array in arrays:
        actual = np.frombuffer(output, array.dtype, array.size, offset).reshape(array.shape)
        offset += array.nbytes
        slack = FLOAT_TOLERANCE * abs(array).max(initial=0) if array.dtype.kind == "f" else 0
        if not np.allclose(actual, array, rtol=0, atol=slack):
            return False
    return True


def make_trial(model: Path, count: int, *, with_peer: bool) -> Trial:
    host = Lissom(model, threads=1)
    first = host.random_inputs()
    rng = np.random.default_rng(0)
    # Noise of full strength saturates many networks, so later steps are quieter or louder.
    steps = [first] + [[vary(rng, array) for array in first] for _ in range(count - 1)]
    expected: dict[str, list[Array]] = {"host": []}
    for step in steps:
        host.set_inputs(step)
        host.invoke()
        expected["host"] += host.outputs()
    if with_peer:
        runtime = importlib.import_module("tflite_micro.python.tflite_micro.runtime")
        peer = runtime.Interpreter.from_bytes(model.read_bytes(), arena_size=1 << 20)
        expected["TFLite Micro"] = []
        for (array,) in steps:
            peer.set_input(array, 0)
            peer.invoke()
            expected["TFLite Micro"].append(peer.get_output(0))
    return Trial(steps, expected)


def vary(rng: np.random.Generator, array: Array) -> Array:
    """New values between two random bounds."""
    if array.dtype.kind == "f":
        return (rng.random(array.shape) * rng.random()).astype(array.dtype)
    if array.dtype.kind not in "iu" or array.itemsize > 2:
        return array
    limits = np.iinfo(array.dtype)
    low, high = sorted(rng.integers(limits.min, limits.max, 2, endpoint=True))
    return rng.integers(low, high, array.shape, endpoint=True).astype(array.dtype)


def cost_of(program: board.Program, run: board.Run) -> Cost:
    """The instructions are those of the slowest inference."""
    return Cost(program.flash, run.ram, max(run.instructions))


def verdict(
    report: Report, subject: str, trial: Trial, program: board.Program, run: board.Run
) -> str:
    faults = [f"differs from {name}" for name in trial.disagreements(run.output)]
    faults += [f"links {name}" for name in program.allocators()]
    report.failures += [f"{subject}: {fault}" for fault in faults]
    return "FAILED" if faults else ", ".join(trial.expected)


def against(report: Report, subject: str, value: int, bar: int, peer: int) -> str:
    if value > bar:
        report.failures.append(f"{subject}: {value:,} is over the bar of {bar:,}")
    return f"{value:,} {'<=' if value <= bar else 'OVER'} {bar:,} ({peer:,})"


def check_compiled(report: Report, trials: dict[str, Trial], part: board.Board) -> None:
    bar_rows, rows, breakdowns = [], [], {}
    for name, trial in trials.items():
        compiled = build_compiled(CORPUS / "models" / f"{name}.tflite", FOLDER / "compiled", part)
        run = compiled.program.run(trial.data)
        cost = vars(cost_of(compiled.program, run))
        outputs = verdict(report, f"compiled {name}", trial, compiled.program, run)
        rows.append([name, *(f"{value:,}" for value in cost.values()), outputs])
        if name in BARS and part is board.M33:
            bars, peer = vars(BARS[name]), vars(TFLITE_MICRO[name])
            cells = [
                against(report, f"compiled {name}, {key}", cost[key], bars[key], peer[key])
                for key in cost
            ]
            bar_rows.append([name, *cells])
            breakdowns[name] = compiled.breakdown(run)
    columns = ["Total flash", "RAM", "Instructions"]
    report.table("Compiled: Lissom <= its bar (TFLite Micro)", ["Model", *columns], bar_rows)
    report.table("Compiled: every model", ["Model", *columns, "Outputs equal"], rows)
    for name, breakdown in breakdowns.items():
        report.table(f"Bytes of compiled {name}", BREAKDOWN_HEADER, breakdown)


def describe(report: Report, model: Path, part: board.Board) -> None:
    compiled = build_compiled(model, FOLDER / "compiled", part)
    trial = make_trial(model, 2, with_peer=False)
    run = compiled.program.run(trial.data)
    cells = [f"{value:,}" for value in vars(cost_of(compiled.program, run)).values()]
    cells.append(verdict(report, model.name, trial, compiled.program, run))
    header = ["Model", "Total flash", "RAM", "Instructions", "Outputs equal"]
    report.table(f"Compiled for {part.cpu}", header, [[model.stem, *cells]])
    report.table(f"Bytes of compiled {model.stem}", BREAKDOWN_HEADER, compiled.breakdown(run))


def check_corpus(report: Report, part: board.Board) -> None:
    with_peer = importlib.util.find_spec("tflite_micro") is not None
    trials = {}
    for name, count in MODELS.items():
        model = CORPUS / "models" / f"{name}.tflite"
        trials[name] = make_trial(model, count, with_peer=with_peer and name not in WITHOUT_PEER)
    if not with_peer:
        report.write("tflite-micro is not installed, so outputs are compared with the host's only.")
    check_compiled(report, trials, part)
    if part is board.M33:
        interpreter.measure(report, FOLDER / "interpreted")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.firmware", description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, metavar="MODEL", help="a .tflite file")
    parser.add_argument(
        "--cpu",
        choices=BOARDS,
        default=board.M33.cpu,
        help="bars apply to the default, %(default)s",
    )
    arguments = parser.parse_args()
    if not board.AVAILABLE:
        sys.exit("error: there is no Arm GCC or no QEMU; run `scripts/install_packages.sh checks`")
    if not arguments.models and not (CORPUS / "models").is_dir():
        sys.exit(f"error: there is no corpus in {CORPUS}; set LISSOM_CORPUS, or name a model")
    report = Report()
    try:
        for model in arguments.models:
            describe(report, model, BOARDS[arguments.cpu])
        if not arguments.models:
            check_corpus(report, BOARDS[arguments.cpu])
    except (board.BoardError, OSError, RuntimeError) as error:
        report.failures.append(str(error))
    if report.failures:
        sys.exit("\n".join(f"error: {failure}" for failure in report.failures))


if __name__ == "__main__":
    main()
