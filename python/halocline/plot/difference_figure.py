"""Draws one result minus another: each one's last whole year if it has one, else its last state."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure, SubFigure

from .._folders import last_stamp, stamps_in
from .climate import Climate, climate_of
from .colour_scales import centred_scale
from .maps import draw_contours, draw_small_map, row_height
from .messages import notify
from .page import MUTED, block, new_page, titled
from .profiles import draw_profile
from .snapshots import Snapshot, Values, read_snapshot, subtract
from .transport import Transport, draw_transport, transport_of
from .units import with_units
from .zonal_charts import draw_cycle, draw_zonal

CYCLE = 2.7  # inches


def read_side(path: Path, variable: str | None) -> Climate:
    last = last_stamp(path)
    if not (path.is_dir() and last.climate):
        return Climate(read_snapshot(last.path, variable))
    return climate_of(stamps_in(path), variable)


def describe_side(path: Path, side: Climate) -> str:
    return f"{path}: " + (side.basis if path.is_dir() else f"one snapshot, {side.mean.title}")


def season_caveats(first: Climate, second: Climate) -> list[str]:
    """A part of a seasonal year can be set only against the same part of another."""
    parts = [
        (round(stamp.end % 1, 6) % 1, round(stamp.end - stamp.start, 6))
        for stamp in (side.mean.stamp for side in (first, second) if not side.year)
        if stamp.seasonal and not (stamp.averaged and round(stamp.end - stamp.start, 6) % 1 == 0)
    ]
    if len(parts) == 1 or len(set(parts)) == 2:
        return ["the two are of different parts of the year, so the difference includes seasons"]
    return []


def cycle_difference(first: Climate, second: Climate) -> Values | None:
    """Only if both have their months alike, since the sampling would otherwise show."""
    if not (first.year and second.year and first.seasons and second.seasons):
        return None
    alike = first.year.has_instants == second.year.has_instants and np.array_equal(
        np.isnan(first.mean.values), np.isnan(second.mean.values)
    )
    monthly = first.year.is_monthly and second.year.is_monthly
    return first.seasons.cycle - second.seasons.cycle if alike and monthly else None


def is_washed_out(values: Values) -> bool:
    """Far from 0 everywhere, as a warming is, so that a centred scale shows little pattern."""
    largest = np.abs(values).max()
    return bool(1e-4 * largest < np.ptp(values) < 0.5 * largest)


def summary(difference: Snapshot) -> list[str]:
    name = "sampled difference" if difference.sampled else "difference"
    return [
        f"{difference.mean_name} {name} {difference.amount(difference.mean)}",
        f"largest {name} {np.abs(difference.in_use).max():.3g}",
    ]


def transport_difference(first: Climate, second: Climate) -> Transport | None:
    ours, theirs = transport_of(first), transport_of(second)
    return ours - theirs if ours and theirs else None


def draw_difference(area: SubFigure, difference: Snapshot, cycle: Values | None) -> None:
    label = with_units("difference", difference.units)
    if difference.is_line:
        axes = area.subplots()
        draw_profile(axes, difference, label)
        axes.axhline(0, color=MUTED, linewidth=0.7, zorder=1)
        return
    left, right = area.subplots(1, 2, width_ratios=(2.6, 1))
    quantity = f"difference in {difference.variable}"
    draw_small_map(left, difference, centred_scale(difference.in_use), quantity)
    if is_washed_out(difference.in_use):
        draw_contours(left, difference)
    draw_zonal(right, difference, label, cycle)
    right.axvline(0, color=MUTED, linewidth=0.7, zorder=1)


def draw_lower_row(
    area: SubFigure, difference: Snapshot, cycle: Values | None, transport: Transport | None
) -> None:
    widths = [2.6] * (cycle is not None) + [1] * bool(transport)
    row = area.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    if cycle is not None:
        scale = centred_scale(cycle[np.isfinite(cycle)])
        draw_cycle(row[0], difference, cycle, scale, with_units("difference", difference.units))
    if transport:
        draw_transport(row[-1], transport, "difference (PW)")


def difference_figure(path: Path, other: Path, variable: str | None) -> Figure:
    first, second = read_side(path, variable), read_side(other, variable)
    times = " minus ".join(dict.fromkeys((first.mean.title, second.mean.title)))
    difference = subtract(first.mean, second.mean, times)
    sides = ((path, first), (other, second))
    lines = [describe_side(*side) for side in sides]
    caveats = [f"for {name}, {caveat}" for name, side in sides for caveat in side.caveats]
    caveats += season_caveats(first, second)
    for line in (" minus ".join(lines), *caveats):
        notify(line)

    cycle = cycle_difference(first, second)
    transport = transport_difference(first, second)
    has_lower_row = cycle is not None or transport is not None
    key = "Means are weighted by area, over the cells of both."
    if not difference.is_line or cycle is not None:
        key = f"Red is where the first is higher. {key}"
    figure, areas = new_page(
        titled(f"{path} minus {other}", lines + summary(difference), caveats),
        [row_height(difference, 6.6)] + [CYCLE] * has_lower_row,
        block([key], MUTED, 8.5),
    )
    draw_difference(areas[0], difference, cycle)
    if has_lower_row:
        draw_lower_row(areas[1], difference, cycle, transport)
    return figure
