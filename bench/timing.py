"""Times several functions in turns, so that all meet the same conditions."""

import statistics
import time
from collections.abc import Callable, Mapping

TURN_SECONDS = 0.02
MIN_TURNS = 5
# Lets one runtime's spinning workers go to sleep before the next one's turn.
SETTLE_SECONDS = 0.005


def _turn(call: Callable[[], object]) -> float:
    time.sleep(SETTLE_SECONDS)
    call()  # Warms the caches and wakes the workers.
    times: list[float] = []
    end = time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < end or not times:
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def interleave(calls: Mapping[str, Callable[[], object]], seconds: float) -> dict[str, float]:
    """Milliseconds per call: the median within each one's best turn. Takes `seconds` for each."""
    turns: list[dict[str, float]] = []
    end = time.perf_counter() + seconds * len(calls)
    while len(turns) < MIN_TURNS or time.perf_counter() < end:
        turns.append({name: _turn(call) for name, call in calls.items()})
    return {name: 1e3 * min(turn[name] for turn in turns) for name in calls}
