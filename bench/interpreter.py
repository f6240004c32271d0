"""The firmware interpreter on the emulated Cortex-M33, beside TFLite Micro's figures.

    cmake --preset cortex-m33 && python -m bench.interpreter

Exits with 1 if it needs as much flash, or more arena or instructions.
"""

import functools
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from bench import board
from bench.paths import CORPUS, LIBRARIES, ROOT
from bench.report import Report

FIRMWARE = ROOT / "build" / "cortex-m33"
PROGRAMS = ROOT / "tests" / "firmware" / "interpreter"
_LISSOM = LIBRARIES.parent / "bin" / "lissom"
_TERSE = FIRMWARE.with_name("cortex-m33-terse")
_LAYERS = ["micro", "runtime", "ops", "format", "base"]


@dataclass(frozen=True)
class Cost:
    flash: int
    arena: int
    instructions: int


# With CMSIS-NN for flash and instructions, and with its reference kernels, which need the least
# arena. Flash is its code, the model, and an empty program of 356 bytes.
TFLITE_MICRO = {
    "tflm_hello_world_int8": Cost(27_388 + 2_704 + 356, 1_072, 3_519),
    "tflm_micro_speech": Cost(43_580 + 18_800 + 356, 6_800, 1_481_473),
    "tflm_person_detect": Cost(42_520 + 300_568 + 356, 82_304, 22_840_367),
}


def _call(*command: str | Path) -> str:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode != 0:
        raise board.BoardError(done.stdout + done.stderr)
    return done.stdout


@dataclass(frozen=True)
class Listing:
    code: str  # Declares `arena` and `resolver`.
    arena: int


def inspect(model: Path, *, tflite_names: bool = False) -> Listing:
    """What `lissom inspect` prints for firmware."""
    listings = re.findall(
        r"^(.* arena\[(\d+)\];\n(?:  .*\n)*)", _call(_LISSOM, "inspect", model), re.M
    )
    code, arena = listings[tflite_names]
    return Listing(code, int(arena))


@functools.cache
def _libraries() -> list[Path]:
    _call("cmake", "--build", FIRMWARE, "--target", "lissom_micro")
    return [FIRMWARE / "lib" / f"liblissom_{layer}.a" for layer in _LAYERS]


def _compile_commands(tree: Path) -> list[str]:
    entries = json.loads((tree / "compile_commands.json").read_text())
    return [entry["command"] for entry in entries]


@functools.cache
def _configure_terse() -> None:
    _call("cmake", "--preset", "cortex-m33", "-B", _TERSE, "-DLISSOM_STATUS_CAPACITY=0")


def _terse_objects(program: board.Program) -> list[Path]:
    """The objects that `program` took from the libraries, and only those, without messages."""
    _configure_terse()
    members = set(re.findall(r"^\S*lib(lissom_\w+)\.a\((\S+)\)$", program.link_map, re.M))
    outputs = re.findall(
        r"-o (\S*/(\w+)\.dir/(?:\S*/)?(\S+))", "\n".join(_compile_commands(_TERSE))
    )
    objects = [path for path, layer, name in outputs if (layer, name) in members]
    _call("cmake", "--build", _TERSE, "--target", *objects)
    return [_TERSE / path for path in objects]


def build(
    source: Path, folder: Path, *, flags: Sequence[str] = (), messages: bool = True
) -> board.Program:
    """Links a program with the firmware libraries. It may include files from `folder`."""

    def link(tree: Path, libraries: list[Path]) -> board.Program:
        defines = set(re.findall(r"-DLISSOM\S*", _compile_commands(tree)[0]))
        includes = [folder, ROOT / "include", tree / "include"]
        options = [*sorted(defines), *flags]
        return board.build([source], folder, includes=includes, libraries=libraries, flags=options)

    program = link(FIRMWARE, _libraries())
    return program if messages else link(_TERSE, _terse_objects(program))


def write_array(path: Path, data: bytes) -> None:
    """For a C++ array's initialiser to include."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(",".join(map(str, data)))


def build_interpreter(
    model: Path, folder: Path, *, tflite_names: bool = False, messages: bool = True
) -> board.Program:
    """Firmware for one model, with the arena and resolver that `lissom inspect` prints.

    It invokes the model on each set of inputs that it is sent, and writes the outputs.
    """
    write_array(folder / "model.inc", model.read_bytes())
    (folder / "inspected.inc").write_text(inspect(model, tflite_names=tflite_names).code)
    flags = ["-DTFLITE_NAMES"] * tflite_names
    return build(PROGRAMS / "one_model.cc", folder, flags=flags, messages=messages)


def _random_input(model: Path) -> bytes:
    graph = schema.Model.GetRootAs(model.read_bytes()).Subgraphs(0)
    return np.random.default_rng(0).bytes(int(graph.Tensors(graph.Inputs(0)).ShapeAsNumpy().prod()))


def measure(report: Report, folder: Path) -> None:
    """Adds the table to the report, and a failure for each of TFLite Micro's figures not met."""
    rows = []
    for name, peer in TFLITE_MICRO.items():
        model = CORPUS / "models" / f"{name}.tflite"
        rows.append([f"{name}: TFLite Micro", *(f"{x:,}" for x in vars(peer).values()), "", ""])
        for label, tflite_names in (("Lissom", False), ("Lissom, by tflite_micro.h", True)):
            program = build_interpreter(model, folder, tflite_names=tflite_names, messages=False)
            run = program.run(_random_input(model))
            arena = inspect(model, tflite_names=tflite_names).arena
            cost = Cost(program.flash, arena, run.instructions[0])
            if (
                cost.flash >= peer.flash
                or arena > peer.arena
                or cost.instructions > peer.instructions
            ):
                report.failures.append(f"{name}, {label}: {cost} is not within {peer}")
            report.failures += [f"{name} links {symbol}" for symbol in program.allocators()]
            wordy = build_interpreter(model, folder, tflite_names=tflite_names)
            figures = [*vars(cost).values(), run.ram - arena, wordy.flash]
            rows.append([label, *(f"{x:,}" for x in figures)])
    header = ["Model", "Flash", "Arena", "Instructions", "Other RAM", "Flash with messages"]
    report.table("The interpreter on Cortex-M33", header, rows)


def main() -> int:
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        measure(report, Path(folder))
    for failure in report.failures:
        print(failure, file=sys.stderr)
    return 1 if report.failures else 0


if __name__ == "__main__":
    sys.exit(main())
