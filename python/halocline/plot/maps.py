"""Draws a snapshot as a map."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.image import AxesImage
from matplotlib.ticker import FuncFormatter, MaxNLocator

from .colour_scales import Scale
from .land import land_of
from .pulses import power_of_ten
from .snapshots import Snapshot, Values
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


def row_height(snapshot: Snapshot, width: float) -> float:
    """For a map of about that width, with its title and ticks. Both are in inches."""
    if snapshot.is_line:
        return 3.2
    return min(max(width * map_ratio(snapshot), 2.0), 4.5) + 0.65


def shown_values(snapshot: Snapshot, norm: Normalize) -> Values:
    # Zero has no logarithm, and would be drawn as land.
    return np.maximum(snapshot.values, norm.vmin) if isinstance(norm, LogNorm) else snapshot.values


def map_title(snapshot: Snapshot) -> str:
    nx, ny = snapshot.cells
    return snapshot.title + (f"\nsampled from {nx} x {ny} cells" if snapshot.sampled else "")


def add_colour_bar(axes: Axes, image: AxesImage, scale: Scale, label: str) -> None:
    bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.03, 1)), extend=scale.extend)
    bar.set_label(label)
    if scale.is_log:
        bar.ax.yaxis.set_major_formatter(FuncFormatter(power_of_ten))
        bar.minorticks_off()


def draw_coasts(axes: Axes, snapshot: Snapshot) -> None:
    """Dark on a pale edge, so that they show on any colour."""
    land = land_of(snapshot)
    if land is not None and (land < 0.5).any() and (land > 0.5).any():
        for colour, width, alpha in (("white", 1.3, 0.3), ("black", 0.55, 1)):
            look = {"colors": colour, "linewidths": width, "alpha": alpha}
            axes.contour(land, [0.5], origin="lower", extent=snapshot.extent, **look)
        axes.set(xlim=snapshot.extent[:2], ylim=snapshot.extent[2:])


def draw_map(axes: Axes, snapshot: Snapshot, scale: Scale, quantity: str) -> None:
    image = axes.imshow(
        shown_values(snapshot, scale.norm),
        origin="lower",
        extent=snapshot.extent,
        aspect=map_ratio(snapshot) / snapshot.shape_ratio,
        interpolation="nearest",
        norm=scale.norm,
        cmap=scale.colours,
    )
    draw_coasts(axes, snapshot)
    axes.set(facecolor=LAND, title=map_title(snapshot))
    axes.set(xlabel=snapshot.axis_labels[0], ylabel=snapshot.axis_labels[1])
    if snapshot.sphere:
        axes.locator_params(steps=[1, 1.5, 3, 6, 10], nbins=6)
        axes.xaxis.set_major_formatter(FuncFormatter(longitude_label))
        axes.yaxis.set_major_formatter(FuncFormatter(latitude_label))
    add_colour_bar(axes, image, scale, with_units(quantity, snapshot.units))


def point_out(axes: Axes, snapshot: Snapshot, scale: Scale) -> None:
    """What a logarithmic map would hide: a pulse of a pixel or so, and values well below 0."""
    values, floor, (west, east, south, north) = snapshot.values, scale.norm.vmin, snapshot.extent
    if 0 < np.mean(values > floor) < 2e-4:
        row, column = np.unravel_index(np.nanargmax(values), values.shape)
        x = west + (column + 0.5) / values.shape[1] * (east - west)
        y = south + (row + 0.5) / values.shape[0] * (north - south)
        axes.scatter(x, y, s=150, facecolors="none", edgecolors="white", label="peak")
        axes.set(xlim=(west, east), ylim=(south, north))
    if (lowest := snapshot.in_use.min()) < -floor:
        axes.set_title(f"{axes.get_title()}\nvalues down to {lowest:.2g} are black")


def draw_small_map(axes: Axes, snapshot: Snapshot, scale: Scale, quantity: str) -> None:
    """With the lettering of the charts beside it."""
    draw_map(axes, snapshot, scale, quantity)
    axes.set_title("")
    axes.set_title(map_title(snapshot), loc="left", fontsize=10)
    axes.tick_params(labelsize=8.5)


def draw_contours(axes: Axes, snapshot: Snapshot) -> None:
    """White, for a map that is dark throughout."""
    if min(snapshot.values.shape) > 1:
        low, high = snapshot.in_use.min(), snapshot.in_use.max()
        levels = [level for level in MaxNLocator(6).tick_values(low, high) if low < level < high]
        look = {"colors": "white", "linewidths": 0.6, "linestyles": "solid"}
        lines = axes.contour(
            snapshot.values, levels, origin="lower", extent=snapshot.extent, **look
        )
        axes.clabel(lines, fmt="%g", fontsize=7.5)


def update_map(axes: Axes, snapshot: Snapshot) -> None:
    (image,) = axes.images
    image.set_data(shown_values(snapshot, image.norm))
    axes.set_title(map_title(snapshot))
