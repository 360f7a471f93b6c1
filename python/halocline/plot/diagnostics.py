"""Reads and draws a run's diagnostics.csv."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from .._folders import final_step
from .messages import refuse
from .pulses import LOG_DECADES, UNDERSHOOT, is_pulse, is_release, use_log_axis
from .snapshots import Snapshot, Values
from .units import time_unit

COLUMNS = ("time", "min", "max", "mean", "total")
CONSERVED = 1e-7  # a relative change that rounding or the tolerance of a solve explains


def read_diagnostics(folder: Path, names: Sequence[str] = COLUMNS) -> dict[str, Values]:
    """Each column by name, up to the run's end; nothing if it has written no row yet."""
    path, end = folder / "diagnostics.csv", final_step(folder)
    if not path.exists():
        return {}
    # A run that is under way may have written only a part of its last line.
    lines = path.read_text(encoding="utf-8", errors="replace").split("\n")[:-1]
    try:
        rows = [
            [float(row[name]) for name in names]
            for row in csv.DictReader(lines)
            if end is None or int(row["step"]) <= end
        ]
    except (KeyError, TypeError, ValueError, csv.Error):
        refuse(f"{path}: expected columns of numbers named {', '.join(names)}")
    return {name: np.array([row[i] for row in rows]) for i, name in enumerate(names) if rows}


def fit_to_pulse(axes: Axes, table: dict[str, Values], state: Snapshot) -> None:
    """On a linear axis, its mean and all but its first peak would lie flat on 0."""
    high, means = table["max"].max(), table["mean"][table["mean"] > 0]
    is_narrow = means.size and means.max() < high / 10 and table["min"].min() >= -UNDERSHOOT * high
    if is_narrow and (is_release(state.settings) or is_pulse(state)):
        use_log_axis(axes, max(means.min() / 10, high / 10 ** (2 * LOG_DECADES)), high, gaps=True)


def draw_diagnostics(upper: Axes, lower: Axes, table: dict[str, Values], state: Snapshot) -> None:
    unit, length = time_unit(table["time"].max())
    time, total = table["time"] / length, table["total"]
    marker = "." if time.size <= 50 else ""
    for name, colour in (("max", "tab:red"), ("mean", "black"), ("min", "tab:blue")):
        upper.plot(time, table[name], marker=marker, color=colour, label=name)
    upper.set(ylabel=state.label)
    fit_to_pulse(upper, table, state)
    upper.tick_params(labelbottom=False)
    upper.legend(ncol=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)

    lower.plot(time, total, marker=marker, color="black")
    lower.set(xlabel=f"time ({unit})", ylabel="total")
    lower.set_title("sum of capacity x area x value", fontsize="medium", loc="right")
    size = np.abs(total).max()
    if np.abs(table["mean"]).max() < 1e-12 * table["max"].max():
        lower.set_ylim(-100 * size or -1, 100 * size or 1)
        lower.text(0.5, 0.65, "the mean is 0, to rounding", ha="center", transform=lower.transAxes)
    elif total.size > 1 and np.ptp(total) < CONSERVED * size:
        # Left to itself, the axis would magnify rounding into a trend.
        lower.set_ylim(total[0] - size / 100, total[0] + size / 100)
        note = f"conserved: relative change {np.ptp(total) / size:.1e}"
        lower.text(0.5, 0.65, note, ha="center", transform=lower.transAxes)
