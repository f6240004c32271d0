"""A bar chart of Lissom's speed over the fastest peer's."""

from collections.abc import Sequence
from pathlib import Path

from bench.model_tables import fastest_peer
from bench.models import ModelResult
from bench.runtimes import FAST, FULL

COLORS = {FULL: "#1f6fb2", FAST: "#e69f00"}
BAR = 0.4  # Of a row's height.


def draw_chart(models: Sequence[ModelResult], machine: str, path: Path) -> None:
    """Shows the first thread count, for the models that a peer runs."""
    import matplotlib
    from matplotlib.figure import Figure

    rows = [
        (peer / timing.milliseconds[FULL], model.name, peer, timing)
        for model in models
        if (peer := fastest_peer(timing := model.timings[0]))
    ]
    rows.sort(key=lambda row: row[:2])
    figure = Figure((8, 1.6 + 0.3 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for name, color in COLORS.items():
        positions, ratios = [], []
        for index, (_, _, peer, timing) in enumerate(rows):
            if name in timing.milliseconds:
                shift = BAR / 2 if FAST in timing.milliseconds else 0
                positions.append(index + (shift if name == FULL else -shift))
                ratios.append(peer / timing.milliseconds[name])
        if ratios:
            bars = axes.barh(positions, ratios, BAR, color=color, label=name)
            axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=7)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [row[1] for row in rows], fontsize=8, parse_math=False)
    axes.margins(x=0.07, y=0.02)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(machine, fontsize=7)
    threads = rows[0][3].threads if rows else 1
    figure.suptitle(f"Speed over the fastest peer, {threads} thread{'s' * (threads > 1)}")
    figure.legend(loc="outside lower center", ncols=len(COLORS), frameon=False)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "lissom"}):
        figure.savefig(path, metadata={"Date": None})
