"""Says where a map is: by the labels of its axes, or by meridians and parallels drawn on it."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, MaxNLocator

from .coordinates import Pair, Values
from .rasters import Raster

STEPS = [1, 1.5, 3, 6, 10]
LINES = {"colors": "0.15", "linewidths": 0.4, "alpha": 0.6, "linestyles": "solid"}
MOST_POINTS = 150  # along an axis, of those that the lines are traced through


def longitude_label(degrees: float, _position: int) -> str:
    east = (degrees + 180) % 360 - 180
    return f"{abs(east):g}°" + ("" if east in (0, -180) else "E" if east > 0 else "W")


def latitude_label(degrees: float, _position: int) -> str:
    return f"{abs(degrees):g}°" + ("" if degrees == 0 else "N" if degrees > 0 else "S")


def label_degrees(axes: Axes) -> None:
    axes.locator_params(steps=STEPS, nbins=6)
    axes.xaxis.set_major_formatter(FuncFormatter(longitude_label))
    axes.yaxis.set_major_formatter(FuncFormatter(latitude_label))


def round_values(values: Values) -> list[float]:
    low, high = np.nanmin(values), np.nanmax(values)
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [tick for tick in ticks if low < tick < high]


def meridians_of(lon: Values) -> list[float]:
    some = lon[np.isfinite(lon)][0]
    near = some + (lon - some + 180) % 360 - 180
    return [*range(0, 360, 60)] if np.nanmax(near) - np.nanmin(near) > 180 else round_values(near)


def draw_line(axes: Axes, at: Pair, offsets: Values, label: str, liking: Values) -> None:
    """Where the offsets pass 0. It is named at the place on it that is most to the liking."""
    crossed = np.zeros(offsets.shape, bool)
    crossed[1:] |= offsets[1:] * offsets[:-1] <= 0
    crossed[:, 1:] |= offsets[:, 1:] * offsets[:, :-1] <= 0
    if not crossed.any():
        return
    axes.contour(*at, offsets, [0], **LINES)
    # A name at the very edge would be cut.
    down, across = (max(count // 14, 1) for count in offsets.shape)
    crossed[:down] = crossed[-down:] = crossed[:, :across] = crossed[:, -across:] = False
    if crossed.any():
        row, column = np.argwhere(crossed)[liking[crossed].argmax()]
        look = {"fontsize": 7, "path_effects": [withStroke(linewidth=1.5, foreground="white")]}
        axes.text(at[0][column], at[1][row], label, ha="center", va="center", **look)


def draw_graticule(axes: Axes, raster: Raster, angles: Pair) -> None:
    cut = slice(None, None, math.ceil(max(raster.index.shape) / MOST_POINTS))
    lon, lat = (each[cut, cut] for each in angles)
    x, y = (each[cut] for each in raster.pixel_centres)
    if min(lat.shape) < 2 or not np.isfinite(lat).any():
        return
    meridians = meridians_of(lon)
    for meridian in meridians:
        offsets = np.asarray((lon - meridian + 180) % 360 - 180, np.float64)
        offsets[np.abs(offsets) > 80] = np.nan
        draw_line(axes, (x, y), offsets, longitude_label(meridian, 0), -np.abs(lat))
    between = np.mean(meridians[:2]) if meridians else 0
    for parallel in round_values(lat):
        liking = np.cos(np.radians(lon - between))
        draw_line(axes, (x, y), lat - parallel, latitude_label(parallel, 0), liking)


def mark_axes(axes: Axes, raster: Raster) -> None:
    axes.set(xlabel=raster.labels[0], ylabel=raster.labels[1])
    if raster.in_degrees:
        label_degrees(axes)
    elif raster.is_polar:
        axes.set(xticks=[], yticks=[])
    else:
        axes.locator_params(nbins=5)
    if raster.graticule:
        draw_graticule(axes, raster, raster.graticule)
    west, east, south, north = raster.extent
    # An axis of longitude may end by repeating its start.
    axes.set(xlim=(west, min(east, west + 360) if raster.in_degrees else east), ylim=(south, north))
