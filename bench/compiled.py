"""Compiles a model with the command, builds it for a board, and says where the bytes go."""

import json
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import board
from bench.paths import LIBRARIES, ROOT

# The ops that each source of an int8 kernel serves; it counts for the first that a model has.
_KERNEL_OPS = {
    "add": ["ADD"],
    "conv": ["CONV_2D", "DEPTHWISE_CONV_2D"],
    "tile": ["CONV_2D", "DEPTHWISE_CONV_2D"],
    "dense": ["FULLY_CONNECTED"],
    "depthwise": ["DEPTHWISE_CONV_2D"],
    "depthwise_3x3": ["DEPTHWISE_CONV_2D"],
    "softmax": ["SOFTMAX"],
    "fixed_point": ["SOFTMAX"],
    "pool": ["AVERAGE_POOL_2D", "MAX_POOL_2D"],
}
_STEPS = "Steps and their parameters"


@dataclass(frozen=True)
class CompiledModel:
    program: board.Program
    report: dict[str, Any]  # The compiler's.
    sources: Path

    def breakdown(self, run: board.Run) -> list[list[str]]:
        """Rows of a name, a count of nodes, and bytes of constants, code and RAM.

        The constants and the code add up to the program's flash. An op's RAM is the most arena in
        use while it runs; the other rows' RAM adds up to the program's.
        """
        nodes = self.report["nodes"]
        ops = sorted({node["op"] for node in nodes})
        code: Counter[str] = Counter()
        for source, size in self.program.flash_by_source().items():
            code[self._owner(source, ops)] += size
        rows: list[tuple[str, int, int, int, int]] = []
        for op in ops:
            own = [node for node in nodes if node["op"] == op]
            constants = sum(node["constant_bytes"] for node in own)
            peak = max(node["ram_bytes"] for node in own)
            rows.append((op, len(own), constants, code.pop(op, 0), peak))
        rows.sort(key=lambda row: row[2] + row[3], reverse=True)
        constants = sum(row[2] for row in rows)
        code[_STEPS] -= constants
        rows += [(name, 0, 0, size, 0) for name, size in code.most_common()]
        arena, state = self.report["arena_bytes"], self.report["state_bytes"]
        others = self.program.statics - arena - state
        ram = {"Arena": arena, "State": state, "Other statics": others, "Stack": run.stack}
        rows += [(name, 0, 0, 0, size) for name, size in ram.items() if size]
        rows.append(("Total", len(nodes), constants, self.program.flash - constants, run.ram))
        return [[name, *(f"{n:,}" if n else "" for n in numbers)] for name, *numbers in rows]

    def _owner(self, source: Path | None, ops: list[str]) -> str:
        if source is None:
            return "C library and padding"
        if not source.is_relative_to(self.sources):
            return "Start-up and main"
        if source.parent == self.sources:
            return _STEPS
        if source.parent == self.sources / "nodes":
            return f"Ops in nodes/{source.name}"
        served = (op for op in _KERNEL_OPS.get(source.stem, []) if op in ops)
        return next(served, "Shared kernel code")


def build_compiled(model: Path, folder: Path, part: board.Board = board.M33) -> CompiledModel:
    """The program reads inputs and writes outputs until its input ends. Replaces folder/model."""
    sources = folder.resolve() / "model"
    shutil.rmtree(sources, ignore_errors=True)
    lissom = LIBRARIES.parent / "bin" / "lissom"
    board.call([lissom, "compile", model, "-o", sources, "--name", "model"])
    flags = (sources / "compile_flags.txt").read_text().split()
    program = board.build(
        [ROOT / "tests" / "firmware" / "compiled_main.c", *sorted(sources.rglob("*.cc"))],
        folder,
        includes=[sources / flag[2:] for flag in flags if flag.startswith("-I")],
        flags=[flag for flag in flags if not flag.startswith("-I")],
        board=part,
    )
    return CompiledModel(program, json.loads((sources / "model_report.json").read_text()), sources)
