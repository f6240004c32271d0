"""The commands of docs/firmware.md print what it shows, and its listing is the example's."""

import math
import os
import re
import shutil
import subprocess

import pytest
from support.paths import CORPUS, LISSOM, ROOT, needs_corpus

from bench import board

GUIDE = (ROOT / "docs/firmware.md").read_text().partition("\n## Measuring")[0]
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", GUIDE, re.S)


def blocks(language):
    return [text for kind, text in BLOCKS if kind == language]


def test_listing_is_taken_from_the_example():
    (listing,) = blocks("c")
    assert listing in (ROOT / "examples/firmware/main.c").read_text()


def test_the_plot_shown_is_a_sine():
    columns = [line.index("*") for line in blocks("text")[0].splitlines()]
    assert columns == pytest.approx([12 * (math.sin(0.78 * i) + 1) for i in range(9)], abs=2)


@needs_corpus
@pytest.mark.skipif(not board.AVAILABLE, reason="no Arm toolchain or QEMU")
def test_commands_print_what_the_guide_shows(tmp_path):
    for folder in ("cmake", "examples", "tests"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    shutil.copy(
        CORPUS / "models/tflm_hello_world_int8.tflite", tmp_path / "hello_world_int8.tflite"
    )
    run = subprocess.run(
        ["sh", "-ec", "".join(blocks("sh"))],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{LISSOM.parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert run.returncode == 0, run.stdout
    assert run.stdout.endswith(blocks("text")[0])
