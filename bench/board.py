"""Builds programs for Cortex-M and runs them under QEMU, which counts their instructions.

    program = build([Path("main.cc")], folder)
    run = program.run(input_bytes)

The program's side is tests/firmware/board/board.h.
"""

import os
import re
import shutil
import struct
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SUPPORT = Path(__file__).resolve().parents[1] / "tests" / "firmware" / "board"
AVAILABLE = all(map(shutil.which, ["arm-none-eabi-g++", "qemu-system-arm"]))

_ICOUNT_SHIFT = 7  # An instruction takes 2^7 ns of emulated time.
_FAULT_STATUS = 99
_CXX_FLAGS = ["-std=c++20", "-fno-exceptions", "-fno-rtti", "-Wno-psabi"]
_FLASH_SECTION = re.compile(r"^ \.(?:text|rodata|data|vectors)\S*\s+0x\w+ +(0x\w+) (.+)$", re.M)
_ALLOCATOR = re.compile(r"_*(malloc|calloc|realloc|free|sbrk)(_r)?|operator (new|delete).*")


class BoardError(Exception):
    """A program did not build, or failed on the board."""


@dataclass(frozen=True)
class Board:
    cpu: str
    float_abi: str
    machine: str
    flash_origin: int = 0
    ram_origin: int = 0x2000_0000
    timer: int = 0x4000_0000
    timer_hz: int = 25_000_000

    @property
    def flags(self) -> list[str]:
        return [f"-mcpu={self.cpu}", "-mthumb", f"-mfloat-abi={self.float_abi}"]


M33 = Board("cortex-m33", "hard", "mps2-an505", 0x1000_0000, 0x3800_0000, 0x5000_0000, 20_000_000)
M4 = Board("cortex-m4", "hard", "mps2-an386")
M7 = Board("cortex-m7", "hard", "mps2-an500")
# QEMU's one Armv6-M board has 16 KB of RAM, so this is a Cortex-M3 that traps unaligned access.
M0PLUS = Board("cortex-m0plus", "soft", "mps2-an385")


@dataclass(frozen=True)
class Symbol:
    name: str
    size: int
    in_ram: bool


@dataclass(frozen=True)
class Run:
    output: bytes  # From BoardWrite.
    log: str  # From BoardPrint.
    instructions: list[int]  # One for each BOARD_COUNT.
    stack: int  # The deepest that the whole program went, in bytes.
    ram: int  # Statics and stack.


@dataclass(frozen=True)
class Program:
    board: Board
    elf: Path
    flash: int  # Code, constants and the first values of variables.
    statics: int
    sources: dict[str, Path]  # By the names of their object files.

    @property
    def link_map(self) -> str:
        return self.elf.with_suffix(".map").read_text()

    def symbols(self) -> list[Symbol]:
        """Every function and object that was linked, the largest first."""
        listing = call(["arm-none-eabi-nm", "-SCr", "--size-sort", self.elf])
        rows = (line.split(maxsplit=3) for line in listing.splitlines())
        return [
            Symbol(name, int(size, 16), int(address, 16) >= self.board.ram_origin)
            for address, size, _, name in rows
        ]

    def flash_by_source(self) -> dict[Path | None, int]:
        """Bytes from each source file. Libraries and padding come under None."""
        linked = self.link_map.partition("Linker script and memory map")[2]
        sizes: Counter[Path | None] = Counter()
        for size, path in _FLASH_SECTION.findall(linked):
            if source := self.sources.get(Path(path).name):
                sizes[source] += int(size, 16)
        sizes[None] = self.flash - sizes.total()
        return dict(sizes)

    def allocators(self) -> list[str]:
        """The heap functions that were linked."""
        return [symbol.name for symbol in self.symbols() if _ALLOCATOR.fullmatch(symbol.name)]

    def run(self, data: bytes = b"", *, timeout: float = 120) -> Run:
        """Runs main with `data` as its input. Raises BoardError unless it returns 0."""
        command = ["qemu-system-arm", "-M", self.board.machine, "-display", "none", "-nic", "none"]
        command += ["-semihosting-config", "enable=on,target=native", "-kernel", str(self.elf)]
        command += ["-icount", f"shift={_ICOUNT_SHIFT},sleep=off"]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "0").write_bytes(data)
            done = subprocess.run(
                command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout
            )
            log = re.sub(r"qemu-system-arm: warning: nic .*\n", "", done.stderr.decode("latin-1"))
            if done.returncode == _FAULT_STATUS:
                raise BoardError(f"{self.elf.name} caused a hard fault\n{log}")
            if done.returncode != 0:
                raise BoardError(f"{self.elf.name} returned {done.returncode}\n{log}")
            output, meters = (Path(folder, name).read_bytes() for name in "12")
        *ticks, stack = struct.unpack(f"<{len(meters) // 4}I", meters)
        ticks_each = self.board.timer_hz * 2**_ICOUNT_SHIFT / 1e9
        # The second reading of the timer is not part of the statement.
        counts = [round(count / ticks_each) - 1 for count in ticks]
        return Run(output, log, counts, stack, self.statics + stack)


def call(command: Sequence[str | Path]) -> str:
    """Returns what a tool prints, or raises BoardError with its complaints."""
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise BoardError(f"{' '.join(map(str, command))}\n{done.stderr}")
    return done.stdout


def build(
    sources: Sequence[Path],
    folder: Path,
    *,
    includes: Sequence[Path] = (),
    libraries: Sequence[Path] = (),
    flags: Sequence[str] = (),
    board: Board = M33,
) -> Program:
    """Compiles C and C++ `sources` with -Os and then `flags`, and links folder/program.elf.

    Fails if the program needs a heap, system calls or static constructors.
    """
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    target = [*board.flags, "--specs=nano.specs"]
    common = [*target, "-Os", "-DNDEBUG", "-ffunction-sections", "-fdata-sections"]
    common += [f"-DBOARD_TIMER={board.timer:#x}", f"-I{SUPPORT}"]
    own = [*(f"-I{path}" for path in includes), *flags]
    compiler = [*filter(shutil.which, ["ccache"]), "arm-none-eabi-gcc"]

    def compile_one(index: int, source: Path) -> Path:
        result = folder / f"{index}_{source.stem}.o"
        language = [] if source.suffix == ".c" else _CXX_FLAGS
        extra = [] if source.parent == SUPPORT else own
        call([*compiler, *common, *language, *extra, "-c", source, "-o", result])
        return result

    everything = [SUPPORT / "startup.c", *sources]
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", 1))) as pool:
        objects = list(pool.map(compile_one, range(len(everything)), everything))

    elf = folder / "program.elf"
    link = ["arm-none-eabi-g++", *target, "-nostartfiles", "-Wl,--gc-sections"]
    link += [f"-Wl,--defsym=flash_origin={board.flash_origin}"]
    link += [f"-Wl,--defsym=ram_origin={board.ram_origin}", f"-T{SUPPORT / 'board.ld'}"]
    link += [f"-Wl,--cref,-Map={elf.with_suffix('.map')}"]
    call([*link, *objects, "-Wl,--start-group", *libraries, "-Wl,--end-group", "-o", elf])
    origins = {made.name: source for made, source in zip(objects, everything, strict=True)}
    text, data, bss = map(int, call(["arm-none-eabi-size", elf]).splitlines()[1].split()[:3])
    return Program(board, elf, flash=text + data, statics=data + bss, sources=origins)
