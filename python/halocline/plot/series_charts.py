"""Draws a series against time, and its points on a map."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patheffects import withStroke

from .._dates import YEAR, date_of
from .charts import tidy
from .climate_history import MOST_CYCLES
from .diagnostics import CONSERVED
from .messages import printable, refuse
from .page import MUTED, block, new_page, titled
from .pulses import LOG_DECADES, is_release, use_log_axis
from .series import TimeSeries, read_series, thinned, titles_of, yearly_means
from .settings import section
from .snapshots import Snapshot, Values
from .units import counted, time_unit, with_units
from .years import LONGEST_GAP

HEIGHT = 2.6  # inches
MOST_NAMES = 20  # more would hide the map
LEGEND_ROWS = 10


def look_of(index: int) -> dict[str, Any]:
    return {"color": f"C{index % 10}", "linestyle": ("-", "--", ":", "-.")[index // 10 % 4]}


def time_axis(series: TimeSeries) -> tuple[Values, str]:
    unit, length = time_unit(series.seconds[-1])
    if not series.climate:
        return series.seconds / length, f"time ({unit})"
    if length == YEAR:
        return series.years, "year"
    return series.seconds / length, f"{unit} since {date_of(series.origin)}"


def hides_its_trend(series: TimeSeries) -> bool:
    """So many seasonal cycles merge into a band."""
    return bool(
        series.settings.get("sun.insolation") == "seasonal"
        and np.ptp(series.seconds) > MOST_CYCLES * YEAR
        and np.diff(series.seconds).max() <= LONGEST_GAP * YEAR
    )


def draw_column(axes: Axes, series: TimeSeries, values: Values, **look: Any) -> None:
    times, label = time_axis(series)
    line = thinned(times, values)
    if hides_its_trend(series):
        axes.plot(*line, color=look["color"], linewidth=0.6, alpha=0.25, zorder=1.8)
        line = yearly_means(times, values)
    axes.plot(*line, linewidth=1.2, marker="." if times.size <= 30 else "", **look)
    axes.set_xlabel(label, fontsize=9)


def finish(axes: Axes, title: str, values: list[Values]) -> None:
    tidy(axes, title)
    axes.locator_params("x", nbins=6, steps=[1, 2, 5, 10])
    axes.ticklabel_format(useOffset=False)
    low, high = min(map(np.min, values)), max(map(np.max, values))
    if high - low < CONSERVED * abs(high):
        # Left to itself, the axis would magnify rounding into a trend.
        axes.set_ylim(low - abs(high) / 100, high + abs(high) / 100)


def draw_points(axes: Axes, series: TimeSeries, label: str) -> None:
    for index, (name, values) in enumerate(series.points.items()):
        draw_column(axes, series, values, label=printable(name), **look_of(index))
    columns = list(series.points.values())
    finish(axes, f"series: {label} at {counted(len(columns), 'point')}", columns)
    peaks, low = [values.max() for values in columns], min(map(np.min, columns))
    high = max(peaks)
    # On a linear axis, a point far from a release would lie flat on 0.
    if is_release(series.settings) and abs(low) < high / 100 and min(peaks) < high / 10:
        use_log_axis(axes, max(float(low), high / 10**LOG_DECADES), high, gaps=True)
    shown = axes.get_legend_handles_labels()[0][:MOST_NAMES]
    axes.legend(
        handles=shown,
        title=f"the first {MOST_NAMES}" if len(shown) < len(columns) else None,
        title_fontsize=8.5,
        ncol=math.ceil(len(shown) / LEGEND_ROWS),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=8.5,
        labelspacing=0.3,
    )


def draw_time_series(area: SubFigure, series: TimeSeries) -> None:
    """The mean has its own chart, since it moves far less than a point does."""
    label = printable(with_units(series.variable, series.settings.get("model.units", "")))
    widths = (1, 1.7) if series.points else (1,)
    mean, *points = area.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    draw_column(mean, series, series.mean, color="black", label="mean")
    finish(mean, f"series: mean {label}", [series.mean])
    if points:
        draw_points(points[0], series, label)


def series_key(series: TimeSeries) -> str:
    if hides_its_trend(series):
        return "The series is of instants, which are pale behind their annual means."
    return "The series is of instants."


def series_figure(path: Path, variable: str | None) -> Figure:
    series = read_series(path)
    if series is None:
        if not path.is_file():
            refuse(f"{path}: no such file or folder")
        refuse(f"{path}: " + ("no rows yet" if titles_of(path) else "not a series of halocline's"))
    if variable not in (None, series.variable):
        refuse(f"{path}: a series has only {series.variable}; --variable needs snapshots")
    places = section(series.settings, "points")
    named = [
        f"{name} at {', '.join(places[name].split())}" for name in series.points if name in places
    ]
    lines = [f"Points: {'; '.join(named)}."] if 0 < len(named) <= MOST_NAMES else []
    key = f"{series_key(series)} It has {counted(len(series.seconds), 'row')}."
    figure, (area,) = new_page(
        titled(f"{path}: {series.variable}", lines, []), [1.5 * HEIGHT], block([key], MUTED, 8.5)
    )
    draw_time_series(area, series)
    return figure


def places_of(snapshot: Snapshot) -> dict[str, tuple[float, float]]:
    """In the map's own coordinates."""
    places, west = {}, snapshot.extent[0]
    for name, text in section(snapshot.settings, "points").items():
        x, y = map(float, text.split())
        if snapshot.grid:
            across, up = snapshot.grid.raster.place(np.array(x), np.array(y))
            places[name] = (float(across), float(up))
        else:
            places[name] = (west + (x - west) % 360 if snapshot.sphere else x, y)
    return places


def mark_points(axes: Axes, snapshot: Snapshot, series: TimeSeries | None) -> None:
    """In the colours of their lines, and named on the side that has room."""
    if series is None:
        return
    places, (west, east, south, north) = places_of(snapshot), snapshot.extent
    for index, name in enumerate(series.points):
        if name not in places:
            continue
        x, y = places[name]
        look = {"color": look_of(index)["color"], "edgecolors": "white", "linewidths": 0.8}
        axes.scatter(x, y, s=26, zorder=4, clip_on=False, label=name, **look)
        if len(places) <= MOST_NAMES:
            leftward, downward = x > east - (east - west) / 5, y > north - (north - south) / 8
            axes.annotate(
                printable(name),
                (x, y),
                (-3 if leftward else 3, -3 if downward else 3),
                textcoords="offset points",
                ha="right" if leftward else "left",
                va="top" if downward else "bottom",
                fontsize=8,
                path_effects=[withStroke(linewidth=2, foreground="white")],
            )
    axes.set(xlim=(west, east), ylim=(south, north))
