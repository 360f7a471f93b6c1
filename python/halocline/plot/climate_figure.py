"""Lays out the picture of a run of the energy balance."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure, SubFigure

from .._folders import stamps_in
from .._stamps import Stamp, without_overlaps
from .climate import Climate, Seasons, climate_of
from .climate_history import COLUMNS, History, draw_history, read_history
from .colour_scales import Scale, climate_scale
from .maps import draw_small_map, row_height
from .messages import notify
from .page import MUTED, Paragraph, block, new_page, titled
from .profiles import MOST_TIMES, draw_profile, read_times
from .series import NAME, TimeSeries, read_series
from .series_charts import HEIGHT, draw_time_series, mark_points, series_key
from .snapshots import Snapshot, read_snapshot
from .transport import Transport, draw_transport, transport_of
from .units import with_units
from .zonal_charts import draw_cycle, draw_zonal

ZONAL, HISTORY = 2.9, 2.2  # inches
APART = {"wspace": 0.06}


def row_of(area: SubFigure, widths: Sequence[float], transport: Transport | None) -> list[Axes]:
    """The transport, if there is one, takes a place of its own at the end."""
    ratios = [*widths] + [1] * bool(transport)
    row = list(area.subplots(1, len(ratios), width_ratios=ratios, squeeze=False)[0])
    if transport:
        draw_transport(row.pop(), transport)
    return row


def draw_mean(
    axes: Axes, climate: Climate, stamps: Sequence[Stamp], series: TimeSeries | None
) -> None:
    """A profile has some of its year's months behind it, or else earlier states of the run."""
    mean = climate.mean
    if not mean.is_line:
        draw_small_map(axes, mean, climate_scale(mean.variable, mean.in_use), mean.variable)
        mark_points(axes, mean, series)
        return
    if climate.year and climate.seasons:
        times = climate.year.stamps[:: math.ceil(len(climate.year.stamps) / 4)]
    else:
        times = [] if mean.stamp.steady else without_overlaps(stamps)[:-1]
    paths = [stamp.path for stamp in times]
    others = read_times(paths, mean.variable, MOST_TIMES - 1) if paths else []
    draw_profile(axes, mean, mean.label, others)


def draw_range(axes: Axes, spread: Snapshot) -> None:
    quantity = f"range of {spread.variable}"
    if spread.is_line:
        draw_profile(axes, spread, with_units(quantity, spread.units))
    else:
        scale = Scale(Normalize(0, spread.in_use.max() or 1), "magma_r")
        draw_small_map(axes, spread, scale, quantity)


def draw_seasons(
    area: SubFigure, climate: Climate, seasons: Seasons, transport: Transport | None
) -> None:
    mean = climate.mean
    if mean.is_line:  # its zonal mean is the profile
        (months,) = row_of(area, [1.6], transport)
    else:
        zonal, months = row_of(area, [1, 1.6] if transport else [1, 1], transport)
        is_monthly = climate.year and climate.year.is_monthly
        draw_zonal(zonal, mean, mean.label, seasons.cycle if is_monthly else None)
    scale = climate_scale(mean.variable, seasons.cycle[np.isfinite(seasons.cycle)])
    draw_cycle(months, mean, seasons.cycle, scale, mean.label)


def heights_of(climate: Climate, transport: Transport | None) -> list[float]:
    """Of the rows that show the year or the state."""
    mean = climate.mean
    if not climate.seasons:
        return [row_height(mean, 5.0 if transport else 6.6)]
    is_ring = mean.is_line and mean.cells[1] == 1
    return [row_height(mean, 4.2)] + [ZONAL] * (not is_ring)


def draw_climate(areas: Sequence[SubFigure], climate: Climate, transport: Transport | None) -> Axes:
    """Returns the place that it has left for the mean."""
    mean, seasons = climate.mean, climate.seasons
    if seasons:
        left, right = areas[0].subplots(1, 2, gridspec_kw=APART)
        draw_range(right, seasons.range)
        if len(areas) > 1:
            draw_seasons(areas[1], climate, seasons, transport)
    elif mean.is_line:
        (left,) = row_of(areas[0], [2], transport)
    else:
        left, right = row_of(areas[0], [2.6, 1], transport)
        draw_zonal(right, mean, mean.label)
    return left


def summary(climate: Climate, history: History | None) -> str:
    """The diagnostics join it only if they are of the same time as the map."""
    mean = climate.mean
    parts = [f"{mean.mean_name.capitalize()} {mean.amount(mean.mean)}"]
    if history:
        year = climate.year
        middle = (year.start + year.end if year else mean.stamp.start + mean.stamp.end) / 2
        series = history.years if year and history.years.times.size else history.rows
        same = np.flatnonzero(np.abs(series.times - middle) < 1e-6)
        if same.size:
            imbalance, ice = (series.values[name][same[0]] for name in COLUMNS[1:])
            parts += [f"imbalance {round(imbalance, 3) + 0:.3f} W/m²", f"ice {ice:.1f} million km²"]
    return ", ".join(parts) + "."


def key_of(climate: Climate, history: History | None, series: TimeSeries | None) -> list[Paragraph]:
    sentences = ["Means are weighted by area" + (" and by time." if climate.year else ".")]
    if not climate.mean.stamp.seasonal:
        sentences.append("The sunlight of this run has no seasons.")
    if history and history.years.times.size:
        rows = " and blue each snapshot" if history.shows_rows else ""
        sentences.append(f"Through the run, black is the annual mean{rows}.")
    if series:
        sentences.append(series_key(series))
    return block([" ".join(sentences)], MUTED, 8.5)


def climate_figure(folder: Path, variable: str | None) -> Figure:
    stamps = stamps_in(folder)
    climate = climate_of(stamps, variable)
    mean, transport = climate.mean, transport_of(climate)
    series = None if mean.stamp.steady else read_series(folder / NAME)
    history = read_history(folder, stamps, climate.year)
    state = read_snapshot(stamps[-1].path) if variable else mean
    for caveat in climate.caveats:
        notify(f"{folder}: {caveat}")

    lines = [f"This is {climate.basis}. {summary(climate, history)}"]
    if transport and transport.peaks:
        lines.append(f"Heat transport peaks at {transport.peaks}.")
    heights = heights_of(climate, transport)
    evolves = history if history and np.ptp(history.rows.times) > 0 else None
    figure, areas = new_page(
        titled(f"{folder}: {mean.variable}", lines, climate.caveats),
        heights + [HISTORY] * bool(evolves) + [HEIGHT] * bool(series),
        key_of(climate, history, series),
    )
    draw_mean(draw_climate(areas[: len(heights)], climate, transport), climate, stamps, series)
    if evolves:
        first = with_units(f"{state.mean_name} {state.variable}", state.units)
        titles = (first, "imbalance: net radiation (W/m²)", "ice area (million km²)")
        draw_history(areas[len(heights)].subplots(1, 3), evolves, titles)
    if series:
        draw_time_series(areas[-1], series)
    return figure
