"""The tables of the models' results."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import geometric_mean

from bench.models import ATTENTION, PLAIN_MESH, ModelResult, Timing
from bench.report import Report, beside, number
from bench.runtimes import FAST, FULL, PEERS

# As a fraction of each output's largest value.
DIFFERENCE_LIMIT = 1e-3


def fastest_peer(timing: Timing) -> float | None:
    return min((time for name, time in timing.milliseconds.items() if name in PEERS), default=None)


def _beside_peers(figures: Mapping[str, float]) -> list[str]:
    return [number(figures[FULL]), *(beside(figures.get(name), figures[FULL]) for name in PEERS)]


def _latency_row(report: Report, model: ModelResult, timing: Timing, peak: float) -> list[str]:
    multiply_adds = model.workload.multiply_adds
    share = multiply_adds / (timing.milliseconds[FULL] * peak * timing.threads)
    return [
        model.name,
        str(timing.threads),
        *_beside_peers(timing.milliseconds),
        f"{share:.0%}" if multiply_adds else "-",
        report.check(model.name, timing.differences[FULL], DIFFERENCE_LIMIT),
    ]


def _fast_row(model: ModelResult, timing: Timing) -> list[str]:
    fast = timing.milliseconds[FAST]
    return [
        model.name,
        str(timing.threads),
        number(fast),
        beside(timing.milliseconds[FULL], fast),
        beside(fastest_peer(timing), fast),
        f"{timing.differences[FAST]:.1e}",
    ]


def _mean_rows(rows: Sequence[tuple[ModelResult, Timing]]) -> list[list[str]]:
    ratios: dict[tuple[str, int], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for model, timing in rows:
        times = timing.milliseconds
        peers = {**{name: times.get(name) for name in PEERS}, "fastest": fastest_peer(timing)}
        kind = "Quantised" if model.workload.quantised else "Float"
        for label, ours in ((kind, times[FULL]), (f"{kind}, fast precision", times.get(FAST))):
            for name, theirs in peers.items():
                if ours and theirs:
                    ratios[label, timing.threads][name].append(theirs / ours)

    def mean(values: Sequence[float]) -> str:
        return f"{geometric_mean(values):.2f}x over {len(values)}" if values else "-"

    return [
        [label, str(threads), *(mean(by_peer[name]) for name in [*PEERS, "fastest"])]
        for (label, threads), by_peer in sorted(ratios.items())
    ]


def show_models(report: Report, models: Sequence[ModelResult], peak: float) -> None:
    """`peak` is in multiply-adds per millisecond and core."""
    rows = [(model, timing) for model in models for timing in model.timings]
    report.table(
        "Latency, ms",
        ["Model", "Threads", FULL, *PEERS, "Of FMA peak", "Difference"],
        [_latency_row(report, *row, peak) for row in rows],
    )
    report.table(
        "Latency with fast precision, ms",
        ["Model", "Threads", FAST, "Full precision", "Fastest peer", "Difference from full"],
        [_fast_row(model, timing) for model, timing in rows if FAST in timing.milliseconds],
    )
    report.table(
        "Geometric means of the ratios, over the models that each peer runs",
        ["Models", "Threads", *PEERS, "Fastest peer"],
        _mean_rows(rows),
    )
    report.table(
        "The cost of attention in Lissom, ms",
        ["Threads", PLAIN_MESH.stem, ATTENTION.stem],
        [
            [str(timing.threads), number(plain), beside(timing.milliseconds[FULL], plain)]
            for _, timing in rows
            if (plain := timing.milliseconds.get(PLAIN_MESH.stem))
        ],
    )
    for title, figure in (
        ("Load to first result, ms", "milliseconds"),
        ("Peak memory added, MB", "added_megabytes"),
    ):
        cells = [
            [model.name, *_beside_peers({n: getattr(s, figure) for n, s in model.starts.items()})]
            for model in models
        ]
        report.table(title, ["Model", FULL, *PEERS], cells)
