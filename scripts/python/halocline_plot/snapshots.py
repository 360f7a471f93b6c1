"""Reads snapshots, and subtracts them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import xarray
from numpy.typing import NDArray

from .messages import refuse
from .units import time_unit, with_units

Values = NDArray[np.float64]

SNAPSHOT_NAMES = "snapshot-" + "[0-9]" * 12 + ".nc"
MAX_SAMPLES = 1500  # along each axis: more than a map has pixels


@dataclass(frozen=True)
class Snapshot:
    variable: str
    units: str
    title: str
    sphere: bool
    cells: tuple[int, int]  # nx, ny
    extent: tuple[float, float, float, float]  # west, east, south, north
    axis_labels: tuple[str, str]
    values: Values  # at most MAX_SAMPLES each way; NaN where a cell is left out

    @property
    def in_use(self) -> Values:
        return np.asarray(self.values[np.isfinite(self.values)])

    @property
    def sampled(self) -> bool:
        return max(self.cells) > MAX_SAMPLES

    @property
    def shape_ratio(self) -> float:
        west, east, south, north = self.extent
        return (north - south) / (east - west)


def sample_indices(count: int) -> slice:
    stride = math.ceil(count / MAX_SAMPLES)
    return slice(stride // 2, None, stride)


def read_samples(field: xarray.DataArray) -> Values:
    rows, columns = (sample_indices(count) for count in field.shape)
    if rows.step == columns.step == 1:
        return np.asarray(field.values, dtype=np.float64)
    # Row by row, because netCDF reads strided selections slowly. The copy lets each row go.
    chosen = range(field.shape[0])[rows]
    return np.array([field.variable[row].values[columns].copy() for row in chosen], np.float64)


def outer_edges(file: xarray.Dataset, axis: str) -> tuple[float, float]:
    bounds = file[file[axis].attrs["bounds"]]
    return float(bounds[0, 0]), float(bounds[-1, 1])


def interpret(file: xarray.Dataset) -> Snapshot:
    variable = str(file.attrs["variable"])
    field = file[variable].isel(time=0)
    y, x = (str(axis) for axis in field.dims)
    seconds = float(file.attrs["seconds"])
    unit, length = time_unit(seconds)
    x_label, y_label = (with_units(axis, file[axis].attrs.get("units", "")) for axis in (x, y))
    return Snapshot(
        variable=variable,
        units=str(field.attrs.get("units", "")),
        title=f"{seconds / length:.4g} {unit} (step {int(file.attrs['step'])})",
        sphere=x == "lon",
        cells=(field.shape[1], field.shape[0]),
        extent=(*outer_edges(file, x), *outer_edges(file, y)),
        axis_labels=("", "") if x == "lon" else (x_label, y_label),
        values=read_samples(field),
    )


def read_snapshot(path: Path) -> Snapshot:
    if not path.is_file():
        refuse(f"{path}: no such file or folder")
    try:
        with xarray.open_dataset(
            path.resolve(), engine="netcdf4", decode_times=False, decode_timedelta=False
        ) as file:
            snapshot = interpret(file)
    except (OSError, RuntimeError) as error:
        refuse(f"{path}: cannot read it as a snapshot: {getattr(error, 'strerror', error)}")
    except (KeyError, IndexError, TypeError, ValueError):
        refuse(f"{path}: not a halocline snapshot; give a snapshot-*.nc or a run's folder")
    if snapshot.in_use.size == 0:
        refuse(f"{path}: no finite value to draw")
    return snapshot


def snapshots_in(folder: Path) -> list[Path]:
    paths = sorted(folder.glob(SNAPSHOT_NAMES))
    if not paths:
        refuse(f"{folder}: no snapshots here; is it a run's folder, and output.every not 'never'?")
    return paths


def read_last(path: Path) -> Snapshot:
    return read_snapshot(snapshots_in(path)[-1] if path.is_dir() else path)


def subtract(first: Snapshot, second: Snapshot, title: str) -> Snapshot:
    grids = [(each.sphere, each.cells, each.extent) for each in (first, second)]
    if grids[0] != grids[1]:
        refuse(f"the grids differ: {describe_grid(first)} and {describe_grid(second)}")
    if first.units and second.units and first.units != second.units:
        refuse(f"the units differ: '{first.units}' and '{second.units}'")
    difference = replace(first, title=title, values=first.values - second.values)
    if difference.in_use.size == 0:
        refuse("the two results have no cell in use in common")
    return difference


def describe_grid(snapshot: Snapshot) -> str:
    x, y = ("lon", "lat") if snapshot.sphere else ("x", "y")
    west, east, south, north = snapshot.extent
    nx, ny = snapshot.cells
    return f"{nx} x {ny} ({x} {west:g} to {east:g}, {y} {south:g} to {north:g})"
