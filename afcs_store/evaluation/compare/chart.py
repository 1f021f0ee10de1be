"""Draws a comparison: coverage as the budget grows, and by group at the matched budget."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from afcs_store.evaluation.compare.figures import Comparison

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#000000", "#999999")
MARKERS = "osD^vP<X>*h"
REACH = 4
"""How many times the matched budget the curves are followed for."""


def draw(comparison: Comparison, path: Path) -> None:
    """In the format that the path's suffix names."""
    style = {"svg.fonttype": "none", "svg.hashsalt": "afcs", "text.parse_math": False}
    with mpl.rc_context(style):  # type: ignore[arg-type]
        figure = Figure(figsize=(11, 5), layout="constrained")
        curves, groups = figure.subplots(1, 2)
        _curves(curves, comparison)
        _groups(groups, comparison)
        for axes in (curves, groups):
            axes.spines[["top", "right"]].set_visible(False)
        figure.suptitle(f"Coverage of {comparison.subject}")
        figure.legend(loc="outside lower center", ncols=6, frameon=False)
        figure.savefig(path, metadata={"Date": None} if path.suffix.lower() == ".svg" else None)


def _look(position: int) -> dict[str, Any]:
    return {"color": COLOURS[position % len(COLOURS)], "marker": MARKERS[position % len(MARKERS)]}


def _curves(axes: Axes, comparison: Comparison) -> None:
    findings, budget = comparison.findings, comparison.budget
    for position, score in enumerate(comparison.scores):
        steps = sorted(f.found[score.recipe].tokens for f in findings if score.recipe in f.found)
        shares = [count / len(findings) for count in (*range(len(steps) + 1), len(steps))]
        look: dict[str, Any] = _look(position) | {"label": score.recipe, "drawstyle": "steps-post"}
        axes.plot([0, *steps, score.all_tokens], shares, markevery=[-1], **look)
    axes.axvline(budget, color="grey", linestyle=":")
    longest = max(budget, *(score.all_tokens for score in comparison.scores), 1)
    axes.set(title="As the budget grows", xlabel="Tokens", ylabel="Covered", ylim=(0, 1.02))
    axes.set_xlim(0, 1.03 * min(longest, REACH * budget or 1))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", alpha=0.3)


def _groups(axes: Axes, comparison: Comparison) -> None:
    scores = comparison.scores
    for position, score in enumerate(scores):
        found = [each.estimate for each in (*score.coverage.values(), score.own_words)]
        offset = 0.7 * ((position + 0.5) / len(scores) - 0.5)
        axes.errorbar(
            [each.share for each in found],
            [row + offset for row in range(len(found))],
            xerr=[[e.share - e.low for e in found], [e.high - e.share for e in found]],
            linestyle="none",
            markersize=4,
            elinewidth=1,
            **_look(position),
        )
    names = [f"{name} ({each.facts:,})" for name, each in scores[0].coverage.items()]
    axes.set_yticks(range(len(names) + 1), [*names, "all, without copying"])
    for row in range(0, len(names) + 1, 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f2f2f2", zorder=0)
    axes.set(xlim=(-0.02, 1.02), ylim=(len(names) + 0.5, -0.5), xlabel="Covered, with 95% interval")
    axes.set_title(f"At {comparison.budget:,} tokens")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
