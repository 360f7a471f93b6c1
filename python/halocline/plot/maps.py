"""Draws a snapshot as a map."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.image import AxesImage
from matplotlib.ticker import FuncFormatter, MaxNLocator

from .colour_scales import Scale
from .graticule import label_degrees, mark_axes
from .land import land_of
from .pulses import power_of_ten
from .rasters import Raster
from .snapshots import Snapshot, Values
from .units import with_units

LAND = "0.65"


def map_ratio(view: Snapshot | Raster) -> float:
    """Height over width: the true shape, unless the domain is a thin strip."""
    return min(max(view.shape_ratio, 0.25), 1.5)


def row_height(snapshot: Snapshot, width: float) -> float:
    """For a map of about that width, with its title and ticks. Both are in inches."""
    if snapshot.is_line:
        return 3.2
    return min(max(width * map_ratio(snapshot), 2.0), 4.5) + 0.65


def shown_values(snapshot: Snapshot, norm: Normalize) -> Values:
    # Zero has no logarithm, and would be drawn as land.
    return np.maximum(snapshot.image, norm.vmin) if isinstance(norm, LogNorm) else snapshot.image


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


def draw_image(axes: Axes, view: Snapshot | Raster, pixels: Values, scale: Scale) -> AxesImage:
    axes.set_facecolor(LAND)
    return axes.imshow(
        pixels,
        origin="lower",
        extent=view.extent,
        aspect=map_ratio(view) / view.shape_ratio,
        interpolation="nearest",
        norm=scale.norm,
        cmap=scale.colours,
    )


def draw_map(axes: Axes, snapshot: Snapshot, scale: Scale, quantity: str) -> None:
    image = draw_image(axes, snapshot, shown_values(snapshot, scale.norm), scale)
    draw_coasts(axes, snapshot)
    axes.set_title(map_title(snapshot))
    axes.set(xlabel=snapshot.axis_labels[0], ylabel=snapshot.axis_labels[1])
    if snapshot.grid:
        mark_axes(axes, snapshot.grid.raster)
    elif snapshot.sphere:
        label_degrees(axes)
    add_colour_bar(axes, image, scale, with_units(quantity, snapshot.units))


def point_out(axes: Axes, snapshot: Snapshot, scale: Scale) -> None:
    """What a logarithmic map would hide: a pulse of a pixel or so, and values well below 0."""
    values, floor, (west, east, south, north) = snapshot.image, scale.norm.vmin, snapshot.extent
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
        lines = axes.contour(snapshot.image, levels, origin="lower", extent=snapshot.extent, **look)
        axes.clabel(lines, fmt="%g", fontsize=7.5)


def update_map(axes: Axes, snapshot: Snapshot) -> None:
    (image,) = axes.images
    image.set_data(shown_values(snapshot, image.norm))
    axes.set_title(map_title(snapshot))
