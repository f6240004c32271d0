"""What a graph's scheduler costs per node and packet, beside MediaPipe's.

Each figure is the slope of the time per packet over the length of a pass-through chain, so the cost
of feeding the graph from Python cancels.
"""

import json
import subprocess
import time
from collections.abc import Callable

from bench.paths import LIBRARIES
from bench.process import in_new_process, separate_cores
from bench.report import Report, beside, number

PROGRAM = LIBRARIES.parent / "bin" / "graph_overhead"
ROUNDS = 5


def run_lissom(nodes: int, packets: int, threads: int, *flags: str) -> dict[str, float]:
    command = [str(PROGRAM), str(nodes), str(packets), str(threads), *flags]
    result: dict[str, float] = json.loads(subprocess.check_output(command))
    return result


def _lissom_seconds(nodes: int, threads: int, lockstep: bool) -> float:
    packets = 2_000_000 // (nodes + (200 if lockstep else 5))
    flags = ["lockstep"] if lockstep else []
    return run_lissom(nodes, packets, threads, *flags)["wall_s"] / packets


def _mediapipe_seconds(nodes: int, threads: int, lockstep: bool) -> float:
    import mediapipe as mp

    config = f"input_stream: 's0' num_threads: {threads}" + "".join(
        f" node {{ calculator: 'PassThroughCalculator' input_stream: 's{i}' "
        f"output_stream: 's{i + 1}' }}"
        for i in range(nodes)
    )
    graph = mp.CalculatorGraph(graph_config=config)
    graph.start_run()
    graph.wait_until_idle()
    packet = mp.packet_creator.create_int(1)
    packets = [packet.at(i) for i in range(60_000 // (nodes + 10))]
    start = time.perf_counter()
    for each in packets:
        graph.add_packet_to_input_stream("s0", each)
        if lockstep:
            graph.wait_until_idle()
    graph.wait_until_idle()
    elapsed = time.perf_counter() - start
    graph.close()
    return elapsed / len(packets)


def _slopes(nodes: int, threads: int, lockstep: bool) -> list[float]:
    """Lissom's and MediaPipe's nanoseconds per node and packet, from the best of several rounds."""
    runtimes: list[Callable[[int, int, bool], float]] = [_lissom_seconds, _mediapipe_seconds]
    times: dict[tuple[int, int], list[float]] = {}
    for _ in range(ROUNDS):
        for index, seconds in enumerate(runtimes):
            for length in (1, nodes):
                times.setdefault((index, length), []).append(seconds(length, threads, lockstep))
    return [(min(times[i, nodes]) - min(times[i, 1])) / (nodes - 1) * 1e9 for i in (0, 1)]


def show_graph_overhead(report: Report) -> None:
    cores = min(2, len(separate_cores()))
    # Fed one at a time, a packet also waits for two threads to wake, which takes either 5 or 35
    # microseconds as the kernel places them. Only a long chain's slope stands out from that.
    cases = [(20, 1, False), (20, 2, False), (100, 2, False), (1000, 2, False)]
    cases += [(200, 1, True), (200, 2, True)]
    rows = []
    for nodes, threads, lockstep in cases:
        ours, peer = in_new_process(_slopes, nodes, threads, lockstep, cores=cores)
        feeding = "one at a time" if lockstep else "queued"
        rows.append([feeding, str(nodes), str(threads), number(ours), beside(peer, ours)])
    header = ["Packets", "Nodes", "Threads", "Lissom", "MediaPipe"]
    report.table("Graph overhead, ns per node and packet", header, rows)

    run = run_lissom(20, 1_000_000, 2)
    row = ["20 nodes", str(run["allocations"]), str(run["growth_kib"])]
    report.table("A million packets", ["Chain", "Allocations", "Growth, KiB"], [row])


if __name__ == "__main__":
    show_graph_overhead(Report())
