"""Finds where the cells of a netCDF variable are, and reads its maps."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import netCDF4
import numpy as np
from numpy.typing import NDArray

from .sphere import unrotated

Values = NDArray[np.float64]
Pair = tuple[Values, Values]
Variables = Sequence[netCDF4.Variable]

MAX_SAMPLES = 1500  # along each axis: more than a map has pixels
METRES = {"m": 1.0, "km": 1e3} | {
    f"{prefix}{word}": size
    for prefix, size in (("", 1.0), ("kilo", 1e3))
    for word in ("meter", "meters", "metre", "metres")
}
STANDARD_ROLES = {
    "longitude": "lon",
    "latitude": "lat",
    "grid_longitude": "rlon",
    "grid_latitude": "rlat",
    "projection_x_coordinate": "x",
    "projection_y_coordinate": "y",
}


@dataclass(frozen=True, eq=False)
class Cells:
    """The centres of a map's sampled cells. A pair is two axes, or two arrays like the map."""

    dimensions: tuple[str, str]  # of its rows and its columns
    angles: Pair | None = None  # true longitudes and latitudes, in degrees
    plane: Pair | None = None  # x and y
    labels: tuple[str, str] | None = None  # of x and y, unless they are in metres

    @property
    def arrays(self) -> list[Values]:
        return [*(self.angles or ()), *(self.plane or ())]

    def matches(self, other: Cells) -> bool:
        return len(self.arrays) == len(other.arrays) and all(
            ours.shape == theirs.shape and np.allclose(ours, theirs, atol=1e-4, equal_nan=True)
            for ours, theirs in zip(self.arrays, other.arrays)
        )


def sample_indices(count: int) -> slice:
    stride = math.ceil(count / MAX_SAMPLES)
    return slice(stride // 2, None, stride)


def text_of(variable: netCDF4.Variable, attribute: str) -> str:
    return str(variable.getncattr(attribute)).strip() if attribute in variable.ncattrs() else ""


def read_numbers(variable: netCDF4.Variable, index: Sequence[int | slice]) -> Values:
    """Unpacked, with NaN where they are missing."""
    # netCDF4 warns of a missing value that the variable's type cannot hold, and so no cell has.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        values = variable[tuple(index)]
    return np.where(getattr(values, "mask", False), np.nan, np.asarray(values, np.float64))


def read_along(
    variable: netCDF4.Variable, dimensions: Sequence[str], at: Mapping[str, int] | None = None
) -> Values:
    """Samples along one or two dimensions, in their order. Others are `at` an index, or at 0."""
    index: list[int | slice] = [
        slice(None) if name in dimensions else (at or {}).get(name, 0)
        for name in variable.dimensions
    ]
    places = sorted(variable.dimensions.index(name) for name in dimensions)
    cuts = [sample_indices(variable.shape[place]) for place in places]
    if len(places) == 1 or cuts[0].step == 1:
        values = read_numbers(variable, index)[tuple(cuts)]
    else:  # Row by row, because netCDF reads strided selections slowly.
        rows = []
        for row in range(variable.shape[places[0]])[cuts[0]]:
            index[places[0]] = row
            rows.append(read_numbers(variable, index)[cuts[1]].copy())
        values = np.array(rows)
    return values if variable.dimensions[places[0]] == dimensions[0] else values.T


def role_of(variable: netCDF4.Variable) -> str:
    """One of the values of STANDARD_ROLES, or nothing."""
    name, units = variable.name.lower(), text_of(variable, "units").lower()
    axis = text_of(variable, "axis").lower()
    if name in ("rlon", "rlat"):
        return str(name)
    if role := STANDARD_ROLES.get(text_of(variable, "standard_name")):
        return role
    if way := re.fullmatch(r"(?:degrees?|degs?|°)[ _]?([ewns])(?:ast|est|orth|outh)?", units):
        return "lon" if way[1] in "ew" else "lat"
    # Some ROMS files give lon_rho and lat_rho the units of x_rho.
    if units in METRES and not name.startswith(("lon_", "lat_")):
        return axis if axis in ("x", "y") else name[0] if re.match(r"[xy](c?$|_)", name) else ""
    if not re.match(r"deg|rad|°|meters|(1|-|none)?$", units):
        return ""
    if word := re.search(r"(?:^|_|^geo|^[a-z])(lon|lat)", name):
        return word[1]
    return {"x": "lon", "y": "lat"}.get(axis, "") if units.startswith("deg") else ""


def in_scope(variable: netCDF4.Variable) -> Iterator[netCDF4.Variable]:
    """The variables of its group, and then of those above."""
    group = variable.group()
    while group is not None:
        yield from group.variables.values()
        group = group.parent


def candidates_for(variable: netCDF4.Variable) -> list[netCDF4.Variable]:
    """Those that it lists come first, and then the coordinates of its dimensions."""
    listed = [word.split("/")[-1] for word in re.split(r"[\s,]+", text_of(variable, "coordinates"))]
    order = [*listed, *variable.dimensions]
    found = [
        other
        for other in in_scope(variable)
        if other.ndim and set(other.dimensions) <= set(variable.dimensions)
    ]
    return sorted(found, key=lambda other: [*order, other.name].index(other.name))


def find_pair(candidates: Variables, roles: tuple[str, str], rank: int) -> Variables:
    """Two axes, or with a rank of 2 two arrays, which may have a time axis too. Else nothing."""
    firsts, seconds = (
        [each for each in candidates if min(each.ndim, 2) == rank and role_of(each) == role]
        for role in roles
    )
    pairs = (
        (first, second)
        for first in firsts
        for second in seconds
        if (set(first.dimensions[-2:]) == set(second.dimensions[-2:])) == (rank == 2)
    )
    return next(pairs, ())


def dimensions_of(pair: Variables, variable: netCDF4.Variable) -> tuple[str, str]:
    if pair[0].ndim == 1:
        return pair[1].dimensions[0], pair[0].dimensions[0]
    rows, columns = sorted(pair[0].dimensions[-2:], key=variable.dimensions.index)
    return rows, columns


def read_coordinate(variable: netCDF4.Variable, dimensions: tuple[str, str]) -> Values:
    """In metres, or in degrees east or north."""
    units = text_of(variable, "units").lower()
    factor = math.degrees(1) if units.startswith("rad") else METRES.get(units, 1)
    sign = -1 if re.search(r"[ _](w|s)(est|outh)?$", units) else 1
    along = variable.dimensions if variable.ndim == 1 else dimensions
    return np.asarray(sign * factor * read_along(variable, along))


def read_pair(pair: Variables, dimensions: tuple[str, str]) -> Pair:
    return read_coordinate(pair[0], dimensions), read_coordinate(pair[1], dimensions)


def rotated_pole(variable: netCDF4.Variable) -> tuple[float, float, float] | None:
    """The pole's longitude and latitude, and the true pole's longitude on the grid."""
    for other in in_scope(variable):
        if text_of(other, "grid_north_pole_latitude"):
            return (
                float(text_of(other, "grid_north_pole_longitude") or 0),
                float(text_of(other, "grid_north_pole_latitude")),
                float(text_of(other, "north_pole_grid_longitude") or 0),
            )
    return None


def cells_by_index(variable: netCDF4.Variable) -> Cells:
    rows, columns = variable.dimensions[-2:]
    y, x = (np.arange(count, dtype=float)[sample_indices(count)] for count in variable.shape[-2:])
    return Cells((rows, columns), plane=(x, y), labels=(columns, rows))


def cells_of(variable: netCDF4.Variable) -> Cells:
    """A projection is drawn in its own plane. True angles count for more than nominal ones."""
    candidates = candidates_for(variable)
    arrays = find_pair(candidates, ("lon", "lat"), 2)
    axes = find_pair(candidates, ("x", "y"), 1)
    if axes and text_of(axes[0], "units").lower() in METRES:
        along = dimensions_of(axes, variable)
        has_angles = arrays and set(arrays[0].dimensions[-2:]) == set(along)
        return Cells(
            along, read_pair(arrays, along) if has_angles else None, read_pair(axes, along)
        )
    rotated = find_pair(candidates, ("rlon", "rlat"), 1)
    for pair in filter(None, (arrays, () if rotated else find_pair(candidates, ("lon", "lat"), 1))):
        along = dimensions_of(pair, variable)
        angles = read_pair(pair, along)
        if all(np.isfinite(each).any() for each in angles):
            return Cells(along, angles)
    if pair := rotated or axes or find_pair(candidates, ("x", "y"), 2):
        along = dimensions_of(pair, variable)
        x, y = read_pair(pair, along)
        if rotated and (pole := rotated_pole(variable)):
            return Cells(along, unrotated(x[None, :], y[:, None], *pole))
        in_metres = text_of(pair[0], "units").lower() in METRES
        return Cells(
            along, plane=(x, y), labels=None if in_metres else (pair[0].name, pair[1].name)
        )
    return cells_by_index(variable)
