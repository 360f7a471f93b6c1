"""How an array that is given as data follows time."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Union

import numpy as np
import xarray

from ._companions import sole_variable

Data = Union[xarray.DataArray, xarray.Dataset]

# The axes of one year that groupby makes, and their lengths.
CYCLES: dict[Hashable, tuple[int, ...]] = {"month": (12,), "dayofyear": (360, 365, 366)}


def _holds_dates(coordinate: xarray.DataArray) -> bool:
    """Decoded or not."""
    values = np.asarray(coordinate.values)
    decoded = values.dtype.kind == "M" or hasattr(values.flat[0], "timetuple")
    return decoded or " since " in str(coordinate.attrs.get("units", ""))


def _time_axis(array: xarray.DataArray) -> tuple[Hashable, str] | None:
    """The axis, and the word of [data] that follows it."""
    for each in array.coords.values():
        if each.ndim == 1 and each.size > 1 and _holds_dates(each):
            return each.dims[0], "timed"
    for axis, length in array.sizes.items():
        if length in CYCLES.get(axis, ()):
            return axis, "cyclic"
    return None


def following_time(data: Data, words: str, what: str) -> tuple[Data, str]:
    """The data as the library needs them, and the words of their line with `timed` or `cyclic`."""
    name = sole_variable(data, what) if isinstance(data, xarray.Dataset) else None
    array = data[name] if isinstance(data, xarray.Dataset) else data
    found = _time_axis(array)
    indices = words.count("[")
    long_axes = sum(length > 1 for length in array.shape)
    is_one_map = array.ndim == 2 or (indices > 0 and indices >= long_axes - 2)
    if found is None or is_one_map:
        return data, words
    axis, timing = found
    if array.ndim == 1:
        # One cell without coordinates spans the grid.
        array = array.reset_coords(drop=True).expand_dims(("y", "x"), (1, 2))
        data = data.assign({name: array}) if isinstance(data, xarray.Dataset) else array
    if timing == "cyclic" and axis in array.coords and array[axis].dtype.kind in "iuf":
        # The library takes maps without dates in their order, from January on.
        data = data.sortby(axis)
    given = {"timed", "cyclic"} & set(words.lower().replace("]", " ").split())
    return data, words if given else f"{words} {timing}"
