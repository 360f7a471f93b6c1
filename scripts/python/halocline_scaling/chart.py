"""Draws a study: efficiency by mode, beside the times, since a slow mode may well scale best."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Callable
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from halocline_plot.mode_styles import legend_order, style_of

from .efficiency import Series
from .files import replace_file
from .findings import Findings

SIZE = (11.0, 4.8)  # inches
LINE_LENGTH = 110  # characters of a title
DEPTH_DASHES = ("-", "--", ":", "-.")
WARNING_COLOUR = "#b00020"


def _draw_series(efficiency: Axes, times: Axes, line: Series, depths: list[int]) -> None:
    style = style_of(line.mode)
    dash = style.dash
    if line.depth is not None:
        dash = DEPTH_DASHES[depths[::-1].index(line.depth) % len(DEPTH_DASHES)]
    look = {"color": style.colour, "marker": style.marker, "linestyle": dash}
    gpus = [point.gpus for point in line.points]
    spreads = [point.timing.seconds_per_step for point in line.points]

    label = line.label if gpus[0] == 1 else f"{line.label} (baseline {gpus[0]})"
    efficiency.plot(gpus, [point.efficiency for point in line.points], label=label, **look)
    times.plot(gpus, [1e6 * spread.median for spread in spreads], **look)
    lows, highs = [1e6 * one.min for one in spreads], [1e6 * one.max for one in spreads]
    times.vlines(gpus, lows, highs, color=style.colour, linewidth=1)


def _mark_counts(axes: Axes, findings: Findings) -> None:
    """Every count has its place, so that a job without results shows as a gap."""
    counts = [outcome.job.gpus for outcome in findings.outcomes]
    labels = [
        f"{outcome.job.gpus}" + ("" if outcome.state == "done" else f"\n{outcome.state}")
        for outcome in findings.outcomes
    ]
    axes.set_xscale("log", base=2)
    axes.set_xticks(counts, labels)
    axes.set_xticks([], minor=True)
    axes.set_xlim(counts[0] / 1.25, counts[-1] * 1.25)
    axes.set_xlabel("Ranks" if findings.disclaimer else "GPUs")
    axes.grid(color="0.9")


def label_values(efficiency: Axes, times: Axes) -> None:
    efficiency.axhline(1, color="0.5", linewidth=0.8, zorder=1)
    efficiency.set_ylim(0, max(1.1, efficiency.get_ylim()[1]))
    efficiency.yaxis.set_major_formatter(PercentFormatter(1))
    efficiency.set_ylabel("Parallel efficiency")

    times.set_yscale("log")
    low, high = times.get_ylim()
    times.set_ylim(low / 1.5, high * 1.5)
    times.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    times.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    times.yaxis.set_minor_formatter(NullFormatter())


def make_figure(findings: Findings) -> Figure:
    figure = Figure(figsize=SIZE, layout="constrained")
    efficiency, times = figure.subplots(1, 2)
    for line in sorted(findings.series, key=lambda line: legend_order(line.mode)):
        _draw_series(efficiency, times, line, findings.study.depths)
    label_values(efficiency, times)
    times.set_ylabel("Time per step (µs): median and range")
    for axes in (efficiency, times):
        _mark_counts(axes, findings)
    times.legend(
        *efficiency.get_legend_handles_labels(),
        loc="upper left",
        bbox_to_anchor=(1.02, 1),
        ncol=1 + len(findings.series) // 21,
        fontsize="small",
        handlelength=3,
        frameon=False,
    )

    figure.suptitle(textwrap.fill(findings.title.encode(errors="replace").decode(), LINE_LENGTH))
    warnings = [
        findings.disclaimer,
        "Checksums differ" if findings.checksums_agree is False else "",
    ]
    if any(warnings):
        figure.supxlabel(". ".join(filter(None, warnings)), color=WARNING_COLOUR, weight="bold")
    return figure


def save_figure(path: Path, make: Callable[[], Figure]) -> None:
    picture = io.BytesIO()
    # A $ in a file's name is not mathematics.
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}):
        make().savefig(picture, format="png", dpi=130)
    replace_file(path, picture.getvalue())


def write_chart(path: Path, findings: Findings) -> None:
    save_figure(path, lambda: make_figure(findings))
