"""The int8 kernels against the portable ones, on seeded random layers, on emulated Cortex-M."""

import struct

import numpy as np
import pytest
from support.paths import FULL, ROOT

from bench import board

pytestmark = pytest.mark.skipif(not board.AVAILABLE, reason="no Arm toolchain or QEMU")

KERNELS = ["dense", "conv", "depthwise", "average pool", "max pool", "add"]
SOURCES = [ROOT / "tests/firmware/kernel_cases.cc", ROOT / "tests/int8/cases.cc"]
SOURCES += [
    ROOT / f"src/ops/int8/{name}.cc"
    for name in [
        "add",
        "conv",
        "dense",
        "depthwise",
        "depthwise_3x3",
        "dots",
        "loops",
        "output_stage",
        "patch",
        "pool",
        "tile",
    ]
]
BUILDS = [(board.M33, "-Os"), (board.M0PLUS, "-Os")]
if FULL:
    BUILDS += [(board.M33, "-O0"), (board.M33, "-flto"), (board.M4, "-O2"), (board.M7, "-O3")]


@pytest.mark.parametrize(("part", "level"), BUILDS, ids=lambda item: getattr(item, "cpu", item))
def test_kernels_match_the_portable_ones(tmp_path, part, level):
    flags = [level, "-Wall", "-Wextra", "-Wno-missing-field-initializers", "-Werror"]
    includes = [ROOT / "include", ROOT / "src"]
    program = board.build(SOURCES, tmp_path, includes=includes, flags=flags, board=part)
    seeds = 3000 if FULL else 400
    output = program.run(struct.pack("<I", seeds)).output
    outcomes = np.frombuffer(output, np.int32).reshape(len(KERNELS), seeds, 3)
    for kernel, (outputs, unsaturated, wrong) in zip(KERNELS, outcomes.swapaxes(1, 2), strict=True):
        assert not wrong.any(), f"{kernel}: seeds {np.flatnonzero(wrong)}"
        assert unsaturated.sum() > outputs.sum() / 3, kernel
