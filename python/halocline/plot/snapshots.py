"""Reads snapshots, and subtracts them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import xarray
from numpy.typing import NDArray

from .._dates import date_of, period_of
from .._stamps import Stamp, read_stamp, reading
from .messages import refuse
from .settings import Settings, parse_settings
from .units import shown_units, time_unit, with_units

Values = NDArray[np.float64]

MAX_SAMPLES = 1500  # along each axis: more than a map has pixels
FLUXES = ("flux_x", "flux_y")


@dataclass(frozen=True)
class Snapshot:
    stamp: Stamp
    settings: Settings
    variable: str
    units: str
    title: str
    sphere: bool
    cells: tuple[int, int]  # nx, ny
    extent: tuple[float, float, float, float]  # west, east, south, north
    axis_labels: tuple[str, str]
    rows: Values  # the y or latitude of each row of values
    values: Values  # NaN where a cell is left out

    @property
    def in_use(self) -> Values:
        return np.asarray(self.values[np.isfinite(self.values)])

    @property
    def sampled(self) -> bool:
        return self.values.shape[::-1] != self.cells

    @property
    def is_line(self) -> bool:
        return min(self.cells) == 1 < max(self.cells)

    @property
    def is_flux(self) -> bool:
        return self.variable in FLUXES

    @property
    def label(self) -> str:
        return with_units(self.variable, self.units)

    @property
    def zonal_mean(self) -> Values:
        """NaN for a row with no cell in use."""
        counts = np.isfinite(self.values).sum(axis=1)
        return np.asarray(np.nansum(self.values, axis=1) / np.where(counts, counts, np.nan))

    @property
    def mean(self) -> float:
        """By area. Rows are even in latitude, so their areas go exactly as its cosine."""
        areas = np.cos(np.radians(self.rows)) if self.sphere else np.ones_like(self.rows)
        in_use = np.isfinite(self.values).sum(axis=1)
        return float(areas @ np.nansum(self.values, axis=1) / (areas @ in_use))

    @property
    def mean_name(self) -> str:
        west, east, south, north = self.extent
        is_globe = self.sphere and east - west > 359.999 and north - south > 179.999
        return "global mean" if is_globe else "area mean"

    def amount(self, value: float) -> str:
        return f"{value:.4g} {shown_units(self.units)}".strip()

    @property
    def shape_ratio(self) -> float:
        west, east, south, north = self.extent
        return (north - south) / (east - west)


def title_of(stamp: Stamp) -> str:
    if stamp.steady:
        return "steady state" if stamp.step else "first guess at the steady state"
    if stamp.climate and stamp.averaged:
        return f"mean of {period_of(stamp.start, stamp.end)}"
    if stamp.climate:
        return f"{date_of(stamp.end)} (step {stamp.step})"
    unit, length = time_unit(stamp.seconds)
    end = f"{stamp.seconds / length:.4g} {unit} (step {stamp.step})"
    start = (stamp.seconds - stamp.averaged) / length
    return f"mean from {start:.4g} to {end}" if stamp.averaged else end


def sample_indices(count: int) -> slice:
    stride = math.ceil(count / MAX_SAMPLES)
    return slice(stride // 2, None, stride)


def restore_peaks(samples: Values, field: xarray.DataArray, down: int, across: int) -> None:
    """A release in one cell is likely to fall between the samples."""
    for row, start in enumerate(range(0, field.shape[0], down)):
        peaks = np.fmax.reduce(field.variable[start : start + down].values)
        for column in np.flatnonzero(peaks > 0):
            place = min(row, len(samples) - 1), min(column // across, samples.shape[1] - 1)
            samples[place] = np.fmax(samples[place], peaks[column])


def read_samples(field: xarray.DataArray) -> Values:
    rows, columns = (sample_indices(count) for count in field.shape)
    if rows.step == columns.step == 1:
        return np.asarray(field.values, dtype=np.float64)
    # Row by row, because netCDF reads strided selections slowly. The copy lets each row go.
    chosen = range(field.shape[0])[rows]
    samples = np.array([field.variable[row].values[columns].copy() for row in chosen], np.float64)
    if not np.nan_to_num(samples).any():
        restore_peaks(samples, field, rows.step, columns.step)
    return samples


def outer_edges(file: xarray.Dataset, axis: str) -> tuple[float, float]:
    bounds = file[file[axis].attrs["bounds"]]
    return float(bounds[0, 0]), float(bounds[-1, 1])


def choose_variable(file: xarray.Dataset, path: Path, wanted: str | None) -> str:
    own = str(file.attrs["variable"])
    held = [str(name) for name, field in file.data_vars.items() if field.dims == file[own].dims]
    if wanted is not None and wanted not in held:
        refuse(
            f"{path}: it has no variable '{wanted}', only {', '.join(held)}; "
            "output.fields writes more"
        )
    return wanted or own


def interpret(file: xarray.Dataset, stamp: Stamp, wanted: str | None) -> Snapshot:
    variable = choose_variable(file, stamp.path, wanted)
    field = file[variable].isel(time=0)
    y, x = (str(axis) for axis in field.dims)
    rows = np.asarray(file[y].values, dtype=np.float64)
    x_label, y_label = (with_units(axis, file[axis].attrs.get("units", "")) for axis in (x, y))
    # A climate's means are of every cell. Its solver held far more than these few arrays.
    whole = stamp.climate or min(field.shape) == 1
    return Snapshot(
        stamp=stamp,
        settings=parse_settings(file.attrs.get("settings", "")),
        variable=variable,
        units=str(field.attrs.get("units", "")),
        title=title_of(stamp),
        sphere=x == "lon",
        cells=(field.shape[1], field.shape[0]),
        extent=(*outer_edges(file, x), *outer_edges(file, y)),
        axis_labels=("", "") if x == "lon" else (x_label, y_label),
        rows=rows if whole else rows[sample_indices(len(rows))],
        values=np.asarray(field.values, np.float64) if whole else read_samples(field),
    )


def open_raw(path: Path) -> xarray.Dataset:
    return xarray.open_dataset(path, engine="netcdf4", decode_times=False, decode_timedelta=False)


def read_snapshot(path: Path, variable: str | None = None) -> Snapshot:
    """Of the model's own variable, unless another is named."""
    stamp = read_stamp(path)
    with reading(path) as name, open_raw(name) as file:
        snapshot = interpret(file, stamp, variable)
    if snapshot.in_use.size == 0:
        refuse(f"{path}: no finite value to draw")
    return snapshot


def require_alike(first: Snapshot, second: Snapshot) -> None:
    grids = [(each.sphere, each.cells, each.extent) for each in (first, second)]
    if grids[0] != grids[1]:
        refuse(f"the grids differ: {describe_grid(first)} and {describe_grid(second)}")
    if first.units and second.units and first.units != second.units:
        refuse(f"the units differ: '{first.units}' and '{second.units}'")


def as_samples(snapshot: Snapshot) -> Snapshot:
    if snapshot.sampled:
        return snapshot
    rows, columns = (sample_indices(count) for count in snapshot.values.shape)
    return replace(snapshot, rows=snapshot.rows[rows], values=snapshot.values[rows, columns])


def subtract(first: Snapshot, second: Snapshot, title: str) -> Snapshot:
    require_alike(first, second)
    if first.sampled or second.sampled:
        first, second = as_samples(first), as_samples(second)
    difference = replace(first, title=title, values=first.values - second.values)
    if difference.in_use.size == 0:
        refuse("the two results have no cell in use in common")
    return difference


def describe_grid(snapshot: Snapshot) -> str:
    x, y = ("lon", "lat") if snapshot.sphere else ("x", "y")
    west, east, south, north = snapshot.extent
    nx, ny = snapshot.cells
    return f"{nx} x {ny} ({x} {west:g} to {east:g}, {y} {south:g} to {north:g})"
