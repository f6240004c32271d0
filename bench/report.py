"""Markdown tables, and the checks that decide the exit status."""

from collections.abc import Sequence
from dataclasses import dataclass, field


def number(value: float | None) -> str:
    """About three significant digits."""
    if value is None:
        return "-"
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def beside(peer: float | None, ours: float) -> str:
    """A peer's figure, and how many times Lissom's it is."""
    if peer is None or ours <= 0:
        return number(peer)
    return f"{number(peer)} ({peer / ours:.2f}x)"


@dataclass
class Report:
    failures: list[str] = field(default_factory=list)
    markdown: str = ""

    def write(self, line: str) -> None:
        print(line, flush=True)
        self.markdown += line + "\n"

    def check(self, subject: str, difference: float, limit: float) -> str:
        """The table cell for a difference between outputs. NaN fails."""
        if difference <= limit:
            return f"{difference:.1e}"
        self.failures.append(f"{subject}: the outputs differ by {difference:.1e}, over {limit:.0e}")
        return f"{difference:.1e} FAILED"

    def table(self, title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        if not rows:
            return
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
        self.write(f"\n### {title}\n")
        for row in (header, rule, *rows):
            cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
            self.write(f"| {' | '.join(cells)} |")
