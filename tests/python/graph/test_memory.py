"""A running graph allocates nothing per packet, and does not grow."""

import pytest
from support.paths import BUILD, FULL

from bench.graph_overhead import run_lissom

pytestmark = pytest.mark.skipif(
    not (BUILD / "bin" / "graph_overhead").exists(), reason="the graph is not built"
)


@pytest.mark.parametrize("threads", [0, 2])
def test_memory_is_flat_while_profiling(threads):
    run = run_lissom(3, 1_000_000 if FULL else 200_000, threads, "profile")
    # A queue may still double a few times on its way to its limit.
    assert run["allocations"] < 50
    assert run["growth_kib"] < 1024
