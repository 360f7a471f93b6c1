"""A mask or a map of scales, as one more field of the data's image."""

from __future__ import annotations

import os
from collections.abc import Hashable, Sequence

import numpy as np
import xarray

from ._companions import Variables, may_place_cells
from ._errors import Error
from ._image import Field, Header, Source
from ._survey import Plane

SAME_NUMBER = 1e-6  # of a coordinate's largest, so that float32 agrees with float64


def _are_same(one: xarray.Variable, other: xarray.Variable) -> bool:
    """Of longitudes that have a time axis, which either may have lost, the first map decides."""
    if one.ndim > 1:
        shared = set(one.dims) & set(other.dims)
        cut = {axis: 0 for axis in (*one.dims, *other.dims) if axis not in shared}
        cut |= {one.dims[0]: 0} if len(shared) > 2 else {}
        one, other = (each.isel(cut, missing_dims="ignore") for each in (one, other))
    if dict(one.sizes) != dict(other.sizes):
        return False
    a, b = np.asarray(one.values), np.asarray(other.transpose(*one.dims).values)
    if a.dtype.kind != "f" or b.dtype.kind not in "iuf":
        return bool(np.array_equal(a, b))
    within = SAME_NUMBER * np.abs(a[np.isfinite(a)]).max(initial=0)
    return bool(np.allclose(a, b, rtol=0, atol=within, equal_nan=True))


def check_aligned(array: xarray.DataArray, field: Field, known: Variables, what: str) -> None:
    """Its cells are taken by their indices, so any coordinates that it has must be the field's."""
    label, sizes = field.header.label, field.variable.sizes
    for axis, size in array.sizes.items():
        if sizes.get(axis) != size:
            raise Error(
                f"{what}: it has the dimension {axis!r} of {size}, but '{label}' has {dict(sizes)}"
            )
    for name, own in array.coords.items():
        matters = own.ndim > 0 and (name in array.dims or may_place_cells(name, own.variable))
        if matters and name in field.companions and not _are_same(own.variable, known[name]):
            raise Error(
                f"{what}: its coordinate {name!r} is not that of '{label}'; put it on that grid "
                "first, as with reindex_like or interp_like"
            )


def side_field(
    array: xarray.DataArray, option: str, source: Source, fields: Sequence[Field], plane: Plane
) -> Field:
    """It takes the grid of the first of the fields, and is repeated along an axis of the `plane`
    that it lacks."""
    first = fields[0]
    single = {axis: 0 for axis, size in array.sizes.items() if size == 1 and axis not in plane}
    array = array.isel(single)
    checked = {each.grid: each for each in fields}
    for each in checked.values():
        check_aligned(array, each, source.known, option)
    if array.dtype.kind not in "biuf":
        raise Error(f"{option}: it holds {array.dtype}, not real numbers")
    sizes = {
        axis: size for axis, size in first.variable.sizes.items() if axis in (*plane, *array.dims)
    }
    attrs = {key: each for key, each in array.attrs.items() if key != "grid_mapping"}
    attrs |= {
        key: each
        for key, each in first.header.attrs.items()
        if key in ("coordinates", "grid_mapping")
    }
    label = source.label_for(option, source.known)
    header = Header(label, option, tuple(sizes), attrs, dict(array.encoding))
    missing = {axis: sizes[axis] for axis in plane if axis not in array.dims}
    whole = array.reset_coords(drop=True).expand_dims(missing).transpose(*sizes)
    return Field(header, whole.variable, first.companions)


def _is_time(axis: Hashable) -> bool:
    name = str(axis)
    return "time" in name.lower() or name in ("t", "month", "day", "year", "season")


def layered_in_file(name: str, like: Field) -> xarray.DataArray | None:
    """FILE:VARIABLE if it has several maps, which must then be cut into blocks as the data are.

    What cannot be opened is left to the library, to say why.
    """
    path, _, variable = name.rpartition(":")
    group, _, variable = variable.rpartition("/")
    try:
        array = xarray.open_dataset(
            os.path.abspath(path),
            engine="netcdf4",
            group=group or None,
            mask_and_scale=False,
            decode_times=False,
        )[variable]
    except (OSError, KeyError, ValueError):
        return None
    if sum(size > 1 for size in array.shape) <= 2:
        return None
    # As in the command, an axis of another name goes by its length, and only maps by coordinates.
    free = {axis: size for axis, size in like.variable.sizes.items() if axis not in array.dims}
    names: dict[Hashable, Hashable] = {}
    for axis, size in array.sizes.items():
        fitting = [
            other for other in free if (free[other], _is_time(other)) == (size, _is_time(axis))
        ]
        if axis not in like.variable.dims and len(fitting) == 1:
            names[axis] = fitting[0]
    others = [key for key, each in array.coords.items() if not may_place_cells(key, each.variable)]
    return array.drop_vars(others).rename(names)
