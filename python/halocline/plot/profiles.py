"""Draws a grid that is one cell wide or high as lines against its other coordinate."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import FuncFormatter

from .charts import tidy
from .colour_scales import Scale
from .graticule import latitude_label, longitude_label
from .pulses import use_log_axis
from .snapshots import Snapshot, read_snapshot, require_alike

MOST_TIMES = 7


def read_times(
    paths: Sequence[Path], variable: str | None, most: int = MOST_TIMES
) -> list[Snapshot]:
    """The first, the last, and others evenly between them."""
    chosen = np.unique(np.linspace(0, len(paths) - 1, most).round().astype(int))
    snapshots = [read_snapshot(paths[index], variable) for index in chosen]
    for snapshot in snapshots:
        require_alike(snapshot, snapshots[-1])
    return snapshots


def draw_line(axes: Axes, snapshot: Snapshot, **look: Any) -> None:
    values, along = snapshot.values.ravel(), int(snapshot.cells[0] == 1)
    low, high = snapshot.extent[2 * along : 2 * along + 2]
    centres = low + (np.arange(values.size) + 0.5) * (high - low) / values.size
    axes.plot(centres, values, marker="." if values.size <= 30 else "", **look)
    axes.set_xlim(low, high)
    axes.set_xlabel(snapshot.axis_labels[along], fontsize=9)
    if snapshot.sphere:
        axes.locator_params("x", steps=[1, 1.5, 3, 6, 10], nbins=6)
        axes.xaxis.set_major_formatter(FuncFormatter((longitude_label, latitude_label)[along]))


def draw_profile(
    axes: Axes, snapshot: Snapshot, label: str, others: Sequence[Snapshot] = ()
) -> None:
    """In black, over the others, which are coloured by their order."""
    tidy(axes, "profiles" if others else snapshot.title)
    for other, shade in zip(others, np.linspace(0.88, 0.2, len(others))):
        draw_line(axes, other, color=colormaps["viridis"](shade), linewidth=1.2, label=other.title)
    draw_line(axes, snapshot, color="black", label=snapshot.title)
    axes.set_ylabel(label, fontsize=9)
    if others:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8.5)


def follow_scale(axes: Axes, scale: Scale) -> None:
    """The axis takes the range and the kind that a map's colours would have."""
    low, high = scale.norm.vmin, scale.norm.vmax
    if isinstance(scale.norm, LogNorm):
        use_log_axis(axes, low, high)
    else:
        axes.set_ylim(low - (high - low) / 20, high + (high - low) / 20)


def update_profile(axes: Axes, snapshot: Snapshot) -> None:
    (line,) = axes.lines
    line.set_ydata(snapshot.values.ravel())
    axes.set_title(snapshot.title, loc="left", fontsize=10)
