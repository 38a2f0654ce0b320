"""Shows results: as lines, and as a Markdown page's tables and chart."""

import html
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Figure, Run
from bench.workloads import Row

UNITS_WHERE_LESS_IS_BETTER = {"KiB", "us", "ms", "%core", "%peak", "%whole", "%frames"}
BEGIN, END = "<!-- figures: written by tools/bench/run -->", "<!-- end of figures -->"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


@dataclass(frozen=True)
class Result:
    row: Row
    figure: Figure
    baseline: float | None  # None where the baseline is the peer, and none was given

    @property
    def against_peer(self) -> bool:
        return isinstance(self.row.baseline, Run) and self.row.baseline.on_peer

    @property
    def ratio(self) -> float | None:
        if self.baseline is None:
            return None
        if self.figure.unit in UNITS_WHERE_LESS_IS_BETTER:
            return self.baseline / self.figure.value if self.figure.value else math.inf
        return self.figure.value / self.baseline

    @property
    def missed(self) -> bool:
        return self.ratio is not None and self.ratio < (self.row.target or 0)

    def cells(self) -> list[str]:
        """The title, the unit, the figure, the baseline, the ratio and the target."""
        cells = [self.row.title, self.figure.unit, number(self.figure.value)]
        missed = " (missed)" if self.missed else ""
        if self.baseline is None:
            return [*cells, "", "", ""]
        if not isinstance(self.row.baseline, Run):
            return [*cells, "", "", f"under {self.baseline:g}{missed}"]
        target = f"{self.row.target:g}x{missed}" if self.row.target else ""
        return [*cells, number(self.baseline), f"{self.ratio:.2f}x", target]

    def line(self) -> str:
        return "{:54}{:11}{:>12}{:>12}{:>9}  {}".format(*self.cells())


def table(results: list[Result], baseline: str) -> str:
    head = [["Workload", "Unit", "Skyloom", baseline, "Ratio", "Target"], ["---", "---", *["--:"] * 4]]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in head + [result.cells() for result in results])


def chart(ratios: dict[str, float]) -> str:
    """A bar for each ratio, with a line at 1x."""
    width, left, right, top, step = 760, 230, 60, 56, 26
    height = top + step * len(ratios) + 16
    scale = (width - left - right) / max(1, *ratios.values())
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif"'
        ' font-size="13" fill="#1f2430">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        '<text x="16" y="26" font-size="15" font-weight="bold">Skyloom as a multiple of Skynet; more is better</text>',
    ]
    for index, (title, ratio) in enumerate(ratios.items()):
        y, end = top + index * step, left + max(ratio, 1) * scale
        parts += [
            f'<text x="{left - 10}" y="{y + 14}" text-anchor="end">{html.escape(title)}</text>',
            f'<rect x="{left}" y="{y}" width="{ratio * scale:.1f}" height="19" rx="2" fill="#4f86e8"/>',
            f'<text x="{end + 6:.1f}" y="{y + 14}">{ratio:.1f}x</text>',
        ]
    parts += [
        f'<path d="M{left + scale:.1f} {top - 6}V{height - 16}" stroke="#1f2430" stroke-dasharray="3"/>',
        f'<text x="{left + scale:.1f}" y="{top - 10}" text-anchor="middle" font-size="11">Skynet</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.M)
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"


def write_page(page: Path, results: list[Result], runs: int) -> None:
    """Replaces the figures in `page`, or adds them at its end, and draws the chart beside it."""
    sections = [f"Medians of {runs} runs on {machine()}. A ratio above 1 is better than its baseline."]
    compared, others = [each for each in results if each.against_peer], [r for r in results if not r.against_peer]
    if ratios := {each.row.title: each.ratio for each in compared if each.ratio}:
        picture = page.with_suffix(".svg")
        picture.write_text(chart(ratios))
        sections.append(f"![The ratios of the next table]({picture.name})")
    sections += [table(rows, baseline) for rows, baseline in [(compared, "Skynet"), (others, "Baseline")] if rows]

    before, _, rest = (page.read_text() if page.exists() else "").partition(BEGIN)
    page.write_text(before + "\n\n".join([BEGIN, *sections, END]) + (rest.partition(END)[2] or "\n"))
