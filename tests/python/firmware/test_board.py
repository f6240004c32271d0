"""The emulated board's own meters, on programs whose costs are known."""

import struct

import pytest

from bench import board

pytestmark = pytest.mark.skipif(not board.AVAILABLE, reason="no Arm toolchain or QEMU")

METERED = """
#include "board.h"
static uint8_t bytes[1000] = {1};
static __attribute__((noinline)) void UseStack(void) {
  volatile uint8_t local[2000];
  local[0] = 0;
}
int main(void) {
  for (uint32_t turns; BoardRead(&turns, 4) == 4;) {
    if (turns == 0) __builtin_trap();
    uint32_t left = turns;
    BOARD_COUNT(__asm volatile(".syntax unified; 1: subs %0, #1; bne 1b" : "+l"(left) :: "cc"));
  }
  UseStack();
  BoardWrite(bytes, 2);
  BoardPrint("done");
  return 0;
}
"""


def build(folder, text, name="main.c", **options):
    (folder / name).write_text(text)
    return board.build([folder / name], folder, **options)


@pytest.mark.parametrize("part", [board.M33, board.M4, board.M7, board.M0PLUS], ids=lambda b: b.cpu)
def test_meters(tmp_path, part):
    program = build(tmp_path, METERED, board=part)
    run = program.run(struct.pack("<3I", 1, 1000, 1_000_000))
    assert run.instructions == [2, 2000, 2_000_000]
    assert (run.output, run.log) == (b"\1\0", "done")
    assert 2000 <= run.stack < 2100
    assert 1000 <= run.ram - run.stack < 1010
    assert 1000 < program.flash < 1500
    assert program.symbols()[0] == board.Symbol("bytes", 1000, in_ram=True)
    assert 1000 < program.flash_by_source()[tmp_path / "main.c"] < 1150
    assert program.allocators() == []
    with pytest.raises(board.BoardError, match="hard fault"):
        program.run(bytes(4))


def test_failures_are_reported(tmp_path):
    with pytest.raises(board.BoardError, match="returned 3"):
        build(tmp_path, "int main(void) { return 3; }").run()
    with pytest.raises(board.BoardError, match="_sbrk"):
        build(tmp_path, "#include <stdlib.h>\nint main(void) { return (int)malloc(1); }")
    with pytest.raises(board.BoardError, match="static constructors"):
        build(tmp_path, "volatile int a; int b = a; int main() { return b; }", "main.cc")
