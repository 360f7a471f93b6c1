"""Reads snapshots, and subtracts them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import xarray
from numpy.typing import NDArray

from .._dates import date_of, period_of
from .._stamps import Stamp, opened, read_stamp, reading
from .cell_pixels import centres_of
from .coordinates import read_along, sample_indices, text_of
from .messages import refuse
from .model_grids import ModelGrid, model_grid_of
from .settings import Settings, parse_settings
from .units import shown_units, time_unit, with_units

Values = NDArray[np.float64]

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
    rows: Values  # the y or latitude of each zonal mean
    values: Values  # NaN where a cell is left out, or repeats another
    grid: ModelGrid | None = None  # unless the cells are even, and so an image already

    @property
    def image(self) -> Values:
        """Even pixels that span the extent."""
        return self.grid.raster.image(self.values) if self.grid else self.values

    @property
    def row_span(self) -> tuple[float, float]:
        return (self.grid.zonal.extent if self.grid else self.extent)[2:]

    @property
    def in_use(self) -> Values:
        return np.asarray(self.values[np.isfinite(self.values)])

    @property
    def sampled(self) -> bool:
        return self.values.shape[::-1] != self.cells

    @property
    def is_line(self) -> bool:
        return not self.grid and min(self.cells) == 1 < max(self.cells)

    @property
    def is_flux(self) -> bool:
        return self.variable in FLUXES

    @property
    def label(self) -> str:
        return with_units(self.variable, self.units)

    @property
    def zonal_mean(self) -> Values:
        """NaN for a row with no cell in use."""
        values = self.grid.zonal.image(self.values) if self.grid else self.values
        counts = np.isfinite(values).sum(axis=1)
        return np.asarray(np.nansum(values, axis=1) / np.where(counts, counts, np.nan))

    @property
    def mean(self) -> float:
        """By area. Rows that are even in latitude have areas that go exactly as its cosine."""
        if self.grid:
            return float(np.average(self.in_use, weights=self.grid.areas[np.isfinite(self.values)]))
        areas = np.cos(np.radians(self.rows)) if self.sphere else np.ones_like(self.rows)
        in_use = np.isfinite(self.values).sum(axis=1)
        return float(areas @ np.nansum(self.values, axis=1) / (areas @ in_use))

    @property
    def mean_name(self) -> str:
        west, east, south, north = self.grid.zonal.extent if self.grid else self.extent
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


def has_even_cells(file: xarray.Dataset, variable: str) -> bool:
    """Whether the axes are the model's own, and not kept from the file of grid.like."""
    axes = file[variable].dims[1:]
    if axes not in (("lat", "lon"), ("y", "x")):
        return False
    if not all("bounds" in file[axis].attrs for axis in axes):
        return False
    if "coordinates" in file[variable].encoding and min(file[variable].shape[1:]) > 1:
        return False
    for axis in map(str, axes):
        (low, high), centres = outer_edges(file, axis), file[axis].values
        strays = np.abs(centres - centres_of(low, high, len(centres)))
        if not strays.max() < 0.01 * (high - low) / len(centres):
            return False
    return True


def read_on_model_grid(stamp: Stamp, variable: str) -> Snapshot:
    with opened(stamp.path) as file:
        field = file[variable]
        grid = model_grid_of(field, file["cell_area"])
        rows, columns = grid.cells.dimensions
        return Snapshot(
            stamp=stamp,
            settings=parse_settings(getattr(file, "settings", "")),
            variable=variable,
            units=text_of(field, "units"),
            title=title_of(stamp),
            sphere=grid.zonal.in_degrees,
            cells=(len(file.dimensions[columns]), len(file.dimensions[rows])),
            extent=grid.raster.extent,
            axis_labels=grid.raster.labels,
            rows=grid.zonal.pixel_centres[1],
            values=np.where(grid.areas > 0, read_along(field, (rows, columns)), np.nan),
            grid=grid,
        )


def interpret(file: xarray.Dataset, stamp: Stamp, variable: str) -> Snapshot:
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
        variable = choose_variable(file, path, variable)
        even = interpret(file, stamp, variable) if has_even_cells(file, variable) else None
    snapshot = even or read_on_model_grid(stamp, variable)
    if snapshot.in_use.size == 0:
        refuse(f"{path}: no finite value to draw")
    return snapshot


def require_alike(first: Snapshot, second: Snapshot) -> None:
    grids = [(each.sphere, each.cells, each.extent) for each in (first, second)]
    if grids[0] != grids[1]:
        refuse(f"the grids differ: {describe_grid(first)} and {describe_grid(second)}")
    if first.grid and second.grid and not first.grid.cells.matches(second.grid.cells):
        refuse(f"the grids differ: both are {describe_grid(first)}, but their cells lie apart")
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
    west, east, south, north = snapshot.grid.zonal.extent if snapshot.grid else snapshot.extent
    nx, ny = snapshot.cells
    return f"{nx} x {ny} ({x} {west:g} to {east:g}, {y} {south:g} to {north:g})"
