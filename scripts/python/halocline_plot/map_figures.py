"""Lays out the picture of a snapshot, a difference or a run."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from .colour_scales import Scale, centred_scale, fitting_scale, scales_for
from .diagnostics import draw_diagnostics, read_diagnostics
from .maps import draw_map, map_ratio
from .snapshots import Snapshot, read_last, read_snapshot, snapshots_in, subtract
from .units import with_units

PANEL_WIDTH = 7.0  # inches


def new_figure(snapshot: Snapshot, rows: int, columns: int, title: str) -> Figure:
    height = min(max(0.75 * PANEL_WIDTH * map_ratio(snapshot), 2.5), 4.0) + 1.1
    figure = Figure(figsize=(PANEL_WIDTH * columns, height * rows + 0.3), constrained_layout=True)
    figure.suptitle(title, fontweight="bold")
    return figure


def snapshot_figure(path: Path) -> Figure:
    snapshot = read_snapshot(path)
    figure = new_figure(snapshot, 1, 1, str(path))
    draw_map(figure.add_subplot(), snapshot, fitting_scale(snapshot.in_use), snapshot.variable)
    return figure


def difference_figure(path: Path, other: Path) -> Figure:
    first, second = read_last(path), read_last(other)
    times = first.title if first.title == second.title else f"{first.title} minus {second.title}"
    difference = subtract(first, second, times)
    largest = "largest sampled difference" if difference.sampled else "largest difference"
    title = f"{times}\n{largest} {np.abs(difference.in_use).max():.3g}"
    difference = replace(difference, title=title)
    figure = new_figure(difference, 1, 1, f"{path}\nminus {other}")
    scale = centred_scale(difference.in_use)
    draw_map(figure.add_subplot(), difference, scale, f"difference in {first.variable}")
    return figure


def maps_of_run(folder: Path) -> list[tuple[Snapshot, Scale, str]]:
    paths = snapshots_in(folder)
    last = read_snapshot(paths[-1])
    if len(paths) == 1:
        return [(last, fitting_scale(last.in_use), last.variable)]
    first = read_snapshot(paths[0])
    first_scale, last_scale = scales_for(first.in_use, last.in_use)
    maps = [(first, first_scale, first.variable), (last, last_scale, last.variable)]
    # From a uniform start, the change would only repeat the last map.
    if np.ptp(first.in_use) > 0 and not isinstance(last_scale.norm, LogNorm):
        change = subtract(last, first, "last minus first")
        maps.append((change, centred_scale(change.in_use), f"change in {last.variable}"))
    return maps


def run_figure(folder: Path) -> Figure:
    maps = maps_of_run(folder)
    table = read_diagnostics(folder / "diagnostics.csv")
    first = maps[0][0]
    rows = 1 if len(maps) + bool(table) <= 2 else 2
    columns = 1 if len(maps) + bool(table) == 1 else 2
    figure = new_figure(first, rows, columns, f"{folder}: {first.variable}")
    grid = figure.add_gridspec(rows, columns)
    for place, (snapshot, scale, quantity) in enumerate(maps):
        draw_map(figure.add_subplot(grid[place]), snapshot, scale, quantity)
    if table:
        halves = (grid[1, :] if len(maps) == 2 else grid[len(maps)]).subgridspec(2, 1)
        upper = figure.add_subplot(halves[0])
        lower = figure.add_subplot(halves[1], sharex=upper)
        draw_diagnostics(upper, lower, table, with_units(first.variable, first.units))
    return figure
