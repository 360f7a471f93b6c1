"""Charts against latitude: zonal means, and the seasonal cycle."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from .._dates import MONTHS
from .charts import tidy
from .colour_scales import Scale
from .graticule import latitude_label
from .maps import LAND, add_colour_bar
from .snapshots import Snapshot, Values

SEASONS = (("Dec to Feb", [11, 0, 1], "#0072b2"), ("Jun to Aug", [5, 6, 7], "#d55e00"))


def latitudes_upward(axes: Axes, snapshot: Snapshot) -> None:
    axes.set(ylim=snapshot.row_span, ylabel=snapshot.axis_labels[1])
    if snapshot.sphere:
        axes.locator_params("y", steps=[1, 1.5, 3, 6, 10], nbins=6)
        axes.yaxis.set_major_formatter(FuncFormatter(latitude_label))


def draw_by_latitude(
    axes: Axes, grid: Snapshot, mean: Values, cycle: Values | None, title: str, label: str
) -> None:
    """With a `cycle` of months, two seasons join the mean."""
    tidy(axes, title)
    axes.plot(mean, grid.rows, color="black", label="year", zorder=3)
    if cycle is not None:
        for name, months, colour in SEASONS:
            axes.plot(cycle[months].mean(axis=0), grid.rows, color=colour, label=name)
        axes.legend(frameon=False, fontsize=8.5, handlelength=1, handletextpad=0.5)
    axes.set_xlabel(label, fontsize=9)
    axes.locator_params("x", nbins=6)
    latitudes_upward(axes, grid)


def draw_zonal(axes: Axes, snapshot: Snapshot, label: str, cycle: Values | None = None) -> None:
    title = "zonal mean" if snapshot.sphere else "mean along x"
    draw_by_latitude(axes, snapshot, snapshot.zonal_mean, cycle, title, label)


def draw_cycle(axes: Axes, snapshot: Snapshot, cycle: Values, scale: Scale, label: str) -> None:
    image = axes.imshow(
        cycle.T,
        origin="lower",
        extent=(0, 12, *snapshot.row_span),
        aspect="auto",
        interpolation="nearest",
        norm=scale.norm,
        cmap=scale.colours,
    )
    axes.set_facecolor(LAND)
    axes.set_title("seasonal cycle of the zonal mean", loc="left", fontsize=10)
    axes.set_xticks(np.arange(12) + 0.5, MONTHS)
    axes.tick_params(labelsize=8.5)
    axes.tick_params("x", length=0)
    latitudes_upward(axes, snapshot)
    add_colour_bar(axes, image, scale, label)
