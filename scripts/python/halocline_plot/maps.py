"""Draws a snapshot as a map."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import FuncFormatter

from .colour_scales import Scale
from .snapshots import Snapshot
from .units import with_units

LAND = "0.65"


def longitude_label(degrees: float, _position: int) -> str:
    east = (degrees + 180) % 360 - 180
    return f"{abs(east):g}°" + ("" if east in (0, -180) else "E" if east > 0 else "W")


def latitude_label(degrees: float, _position: int) -> str:
    return f"{abs(degrees):g}°" + ("" if degrees == 0 else "N" if degrees > 0 else "S")


def map_ratio(snapshot: Snapshot) -> float:
    """Height over width: the true shape, unless the domain is a thin strip."""
    return min(max(snapshot.shape_ratio, 0.25), 1.5)


def draw_map(axes: Axes, snapshot: Snapshot, scale: Scale, quantity: str) -> None:
    values = snapshot.values
    if isinstance(scale.norm, LogNorm):
        # Zero has no logarithm, and would be drawn as land.
        values = np.maximum(values, scale.norm.vmin)
    image = axes.imshow(
        values,
        origin="lower",
        extent=snapshot.extent,
        aspect=map_ratio(snapshot) / snapshot.shape_ratio,
        interpolation="nearest",
        norm=scale.norm,
        cmap=scale.colours,
    )
    nx, ny = snapshot.cells
    note = f"\nsampled from {nx} x {ny} cells" if snapshot.sampled else ""
    axes.set(facecolor=LAND, title=snapshot.title + note)
    axes.set(xlabel=snapshot.axis_labels[0], ylabel=snapshot.axis_labels[1])
    if snapshot.sphere:
        axes.locator_params(steps=[1, 1.5, 3, 6, 10], nbins=6)
        axes.xaxis.set_major_formatter(FuncFormatter(longitude_label))
        axes.yaxis.set_major_formatter(FuncFormatter(latitude_label))
    bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.03, 1)), extend=scale.extend)
    bar.set_label(with_units(quantity, snapshot.units))
    if isinstance(scale.norm, LogNorm):
        # The default labels are mathtext, which is turned off.
        bar.ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.0e}"))
        bar.minorticks_off()
