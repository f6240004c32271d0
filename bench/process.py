"""Fresh, pinned processes, and what they use."""

import multiprocessing
import os
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


def _silence() -> None:
    """The peers log from native code. Errors still arrive, as exceptions."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)


def in_new_process(function: Callable[..., T], *arguments: Any, cores: int = 1) -> T:
    """Calls `function` in a process whose every thread is held to the same `cores` cores.

    A crash there is a BrokenProcessPool here, which is a RuntimeError.
    """
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, separate_cores()[-cores:])
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _silence) as pool:
            return pool.submit(function, *arguments).result()
    finally:
        os.sched_setaffinity(0, allowed)


def separate_cores() -> list[int]:
    """The processors that this process may use, without second threads of one core."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return list(cores.values())


class PeakMemory:
    """How far resident memory has risen, at its highest, since this was made."""

    def __init__(self) -> None:
        Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
        self._start = self._high_water_bytes()

    def added_megabytes(self) -> float:
        return (self._high_water_bytes() - self._start) / 1e6

    @staticmethod
    def _high_water_bytes() -> int:
        (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        return int(kibibytes) * 1024
