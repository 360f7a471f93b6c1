"""Finds the map of land and sea among the data that a run used, and reads it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import netCDF4
import numpy as np

from .._errors import Error
from .._places import INPUTS
from .._stamps import opened
from .cell_pixels import centres_of
from .coordinates import cells_of, read_along
from .model_grids import ModelGrid
from .settings import Settings, mentions, section
from .snapshots import Snapshot, Values

Extent = tuple[float, float, float, float]

DATA = re.compile(r'(?P<file>.+):(?P<variable>"[^"]+"|[^\s\[]+)(?P<indices>(\[\d+\])*)')
LAND_WORDS = re.compile(r"sea|ocean|water|land|continent|lsm|mask|sftlf|sftof", re.IGNORECASE)
ICE_WORDS = re.compile(r"(\b|_|sea|land)ice|snow", re.IGNORECASE)
FIELDS = ("model.initial", "model.diffusivity", "model.capacity", "model.source", "model.damping")
MOST_READ = 5000  # values along an axis
COLUMNS, SAMPLES = 360, 3  # of the result, and along the side of each of its cells


def data_in_use(snapshot: Snapshot) -> dict[str, str]:
    """Without those of the mask, whose land is grey already.

    In the energy balance, capacity is what makes land: with one capacity it is an aqua planet.
    """
    settings, keys = snapshot.settings, ("model.capacity",) if snapshot.stamp.climate else FIELDS
    return {
        name: source
        for name, source in section(settings, "data").items()
        if mentions(settings, name, *keys) and not mentions(settings, name, "model.mask")
    }


def places_for(file: Path, folder: Path, settings: Settings) -> Iterator[Path]:
    """A relative path starts where the run was launched, as the name of its folder did."""
    depth = len(Path(settings.get("output.directory", "")).parts)
    yield folder.joinpath(*[".."] * depth, file)
    yield file
    yield folder / file.name
    yield INPUTS / "data" / file.name


def is_latitude(group: netCDF4.Dataset, axis: str) -> bool:
    units = str(getattr(group.variables.get(axis), "units", ""))
    return "north" in units or axis.lower().startswith("lat")


def nearest(centres: Values, wanted: Values, period: float = math.inf) -> Values:
    """The index of the cell that holds each, or -1."""
    distances = np.abs(wanted[:, None] - centres) % period
    distances = np.minimum(distances, period - distances)
    reach = np.quantile(np.abs(np.diff(centres)), 0.9)
    return np.where(distances.min(axis=1) <= reach, distances.argmin(axis=1), -1)


def read_map(
    variable: netCDF4.Variable, indices: list[int], extent: Extent
) -> tuple[Values, Values, Values]:
    """Its longitudes, latitudes and values. An axis without coordinates spans the run's grid."""
    group, (*others, y, x) = variable.group(), variable.dimensions
    if len(indices) < len(others):
        indices = [indices.pop(0) if size > 1 else 0 for size in variable.shape[:-2]]
    cuts = [slice(None, None, math.ceil(size / MOST_READ)) for size in variable.shape[-2:]]
    values = variable[(*indices, *cuts)].astype(np.float32).filled(np.nan)
    if is_latitude(group, x):
        x, y, values, cuts = y, x, values.T, cuts[::-1]
    lat, lon = (
        np.asarray(group[axis][cut], np.float64)
        if axis in group.variables
        else centres_of(*edges, size)
        for axis, cut, edges, size in zip((y, x), cuts, (extent[2:], extent[:2]), values.shape)
    )
    return lon, lat, values


def as_shares(values: Values) -> Values | None:
    """From shares, percentages, or a few classes of which 0 is the sea. A gap counts as 0."""
    values = np.nan_to_num(values)
    low, high = values.min(), values.max()
    if low < -0.01 or high > 100.01:
        return None
    if high > 99:
        return values / 100
    is_mask = high < 1.01 or (high < 10 and np.array_equal(values, values.round()))
    return np.minimum(values, 1) if is_mask else None


def is_named_as_land(name: str, variable: netCDF4.Variable, path: str) -> bool:
    words = f"{name} {path} {getattr(variable, 'standard_name', '')}"
    return bool(LAND_WORDS.search(words)) and not ICE_WORDS.search(words)


@lru_cache(maxsize=4)
def read_land(path: Path, name: str, variable: str, indices: str, extent: Extent) -> Values | None:
    """None unless both its names and its values are those of land and sea."""
    with opened(path) as file:
        if not is_named_as_land(name, file[variable], variable):
            return None
        lon, lat, values = read_map(
            file[variable], [*map(int, re.findall(r"\d+", indices))], extent
        )
        west, east, south, north = extent
        rows = min(max(round(COLUMNS * (north - south) / (east - west)), 2), COLUMNS)
        across = nearest(lon, centres_of(west, east, COLUMNS * SAMPLES), 360)
        up = nearest(lat, centres_of(south, north, rows * SAMPLES))
    shares = as_shares(values[np.ix_(up, across)])
    if shares is None:
        return None
    shares[up < 0] = shares[:, across < 0] = np.nan
    return np.asarray(shares.reshape(rows, SAMPLES, COLUMNS, SAMPLES).mean(axis=(1, 3)))


@lru_cache(maxsize=4)
def read_land_for(
    path: Path, name: str, variable: str, indices: str, grid: ModelGrid
) -> Values | None:
    """Data for a model grid lie on the same cells, or on axes of longitude and latitude."""
    with opened(path) as file:
        field = file[variable]
        if not is_named_as_land(name, field, variable):
            return None
        cells = cells_of(field)
        if cells.matches(grid.cells):
            sizes = zip(field.dimensions, field.shape)
            others = [axis for axis, size in sizes if size > 1 and axis not in cells.dimensions]
            at = dict(zip(others[::-1], map(int, re.findall(r"\d+", indices)[::-1])))
            shares = as_shares(read_along(field, cells.dimensions, at))
            return None if shares is None else grid.raster.image(shares)
    if not cells.angles or cells.angles[0].ndim > 1:
        return None
    if not grid.raster.graticule:
        return read_land(path, name, variable, indices, grid.raster.extent)
    globe = read_land(path, name, variable, indices, (0, 360, -90, 90))
    if globe is None:
        return None
    lon, lat = grid.raster.graticule
    rows = ((lat + 90) / 180 * len(globe)).astype(int).clip(0, len(globe) - 1)
    return np.asarray(globe[rows, np.floor(lon / 360 * COLUMNS).astype(int) % COLUMNS])


def land_of(snapshot: Snapshot) -> Values | None:
    """A map over the snapshot's extent that passes 0.5 at the coast, if one can be found."""
    if not snapshot.sphere:
        return None
    for name, source in data_in_use(snapshot).items():
        # A picture is still of use without its coasts.
        with suppress(Error, OSError):
            if not (parts := DATA.match(source)):
                continue
            file, variable = Path(parts["file"].strip('"')), parts["variable"].strip('"')
            places = places_for(file, snapshot.stamp.path.parent, snapshot.settings)
            if not (path := next(filter(Path.is_file, places), None)):
                continue
            which = path.resolve(), name, variable, parts["indices"]
            grid = snapshot.grid
            land = read_land_for(*which, grid) if grid else read_land(*which, snapshot.extent)
            if land is not None:
                return land
    return None
