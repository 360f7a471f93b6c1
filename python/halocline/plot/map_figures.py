"""Lays out the picture of a snapshot, or of a run of diffusion."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.gridspec import SubplotSpec

from .._folders import snapshots_in
from .colour_scales import Scale, centred_scale, common_scale, scale_of, scales_for
from .diagnostics import draw_diagnostics, read_diagnostics
from .maps import draw_map, map_ratio, point_out
from .messages import printable
from .profiles import draw_profile, follow_scale, read_times
from .series import NAME, read_series
from .series_charts import HEIGHT, draw_time_series, mark_points
from .snapshots import Snapshot, Values, read_snapshot, subtract

PANEL_WIDTH = 7.0  # inches

Map = tuple[Snapshot, Scale, str]  # with the name of its quantity


def panel_height(snapshot: Snapshot) -> float:
    if snapshot.is_line:
        return 4.2
    return min(max(0.75 * PANEL_WIDTH * map_ratio(snapshot), 2.5), 4.0) + 1.1


def new_figure(columns: int, height: float, title: str) -> Figure:
    figure = Figure(figsize=(PANEL_WIDTH * columns, height + 0.3), constrained_layout=True)
    figure.suptitle(printable(title), fontweight="bold")
    return figure


def draw_profiles(axes: Axes, snapshots: Sequence[Snapshot]) -> None:
    *earlier, last = snapshots
    draw_profile(axes, last, last.label, earlier)
    follow_scale(axes, common_scale(snapshots))


def draw_still_map(axes: Axes, snapshot: Snapshot, scale: Scale, quantity: str) -> None:
    draw_map(axes, snapshot, scale, quantity)
    if scale.is_log:
        point_out(axes, snapshot, scale)


def snapshot_figure(path: Path, variable: str | None) -> Figure:
    snapshot = read_snapshot(path, variable)
    figure = new_figure(1, panel_height(snapshot), str(path))
    if snapshot.is_line:
        draw_profiles(figure.add_subplot(), [snapshot])
    else:
        draw_still_map(figure.add_subplot(), snapshot, scale_of(snapshot), snapshot.variable)
    return figure


def maps_of_run(paths: Sequence[Path], last: Snapshot) -> list[Map]:
    if len(paths) == 1:
        return [(last, scale_of(last), last.variable)]
    first = read_snapshot(paths[0], last.variable)
    first_scale, last_scale = scales_for(first, last)
    maps = [(first, first_scale, first.variable), (last, last_scale, last.variable)]
    # From a uniform start, the change would only repeat the last map; after a pulse, the first.
    if np.ptp(first.in_use) > 0 and not (first_scale.is_log or last_scale.is_log):
        title = f"last minus step {first.stamp.step}" if first.stamp.step else "last minus first"
        change = subtract(last, first, title)
        maps.append((change, centred_scale(change.in_use), f"change in {last.variable}"))
    return maps


def add_diagnostics(
    area: Figure | SubFigure, place: SubplotSpec, table: dict[str, Values], state: Snapshot
) -> None:
    halves = place.subgridspec(2, 1)
    upper = area.add_subplot(halves[0])
    lower = area.add_subplot(halves[1], sharex=upper)
    draw_diagnostics(upper, lower, table, state)


def run_figure(folder: Path, variable: str | None) -> Figure:
    paths = snapshots_in(folder)
    last = read_snapshot(paths[-1], variable)
    steady = last.stamp.steady
    # A steady state owes nothing to its first guess.
    paths = paths[-1:] if steady else paths
    table = {} if steady else read_diagnostics(folder)
    series = None if steady else read_series(folder / NAME)
    maps = [] if last.is_line else maps_of_run(paths, last)

    fields = len(maps) or 1
    panels = fields + bool(table)
    rows, columns = 1 if panels <= 2 else 2, min(panels, 2)
    heights = [rows * panel_height(last)] + [HEIGHT] * bool(series)
    figure = new_figure(columns, sum(heights), f"{folder}: {last.variable}")
    area = figure
    if series:
        area, below = figure.subfigures(2, height_ratios=heights)
        draw_time_series(below, series)
    grid = area.add_gridspec(rows, columns, width_ratios=(1.3, 1)[:columns] if not maps else None)
    if last.is_line:
        draw_profiles(area.add_subplot(grid[0]), read_times(paths, variable))
    for place, (snapshot, scale, quantity) in enumerate(maps):
        axes = area.add_subplot(grid[place])
        draw_still_map(axes, snapshot, scale, quantity)
        mark_points(axes, snapshot, series)
    if table:
        state = read_snapshot(paths[-1]) if variable else last
        add_diagnostics(area, grid[1, :] if fields == 2 else grid[fields], table, state)
    return figure
