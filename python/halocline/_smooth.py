"""halocline.smooth and halocline.fill: the commands of those names, on xarray objects."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar, Union

import numpy as np
import xarray

from ._case import as_typed
from ._choice import variables_named, vectors_named
from ._errors import Error
from ._image import LIMITS, PACKING, Field, Source
from ._job import IMAGE_NAME, Job
from ._lazy import Maps, defer, is_lazy, with_matching_coordinates
from ._ranks import together
from ._side_map import check_aligned, layered_in_file, side_field
from ._survey import maps_in, plane_of

Data = TypeVar("Data", xarray.DataArray, xarray.Dataset, tuple[xarray.DataArray, xarray.DataArray])
Map = Union[str, xarray.DataArray]
Pair = Union[str, Sequence[Hashable]]

SIDE_OPTIONS = ("scale", "sigma", "mask")  # those that may be a map


def _with_values(array: xarray.DataArray, values: Any) -> xarray.DataArray:
    """The values are unpacked, and must not be rounded to the old numbers if they are written."""
    result = array.copy(data=values.astype(np.float32) if array.dtype == np.float32 else values)
    packed = any(key in array.attrs for key in ("scale_factor", "add_offset"))
    for key in (*PACKING, *(LIMITS if packed else ())):
        result.attrs.pop(key, None)
    if np.dtype(result.encoding.get("dtype", result.dtype)) != result.dtype:
        for key in (*PACKING, "dtype"):
            result.encoding.pop(key, None)
    return result


def _job_of(verb: str, options: dict[str, Any], device: str | None) -> Job:
    """Without any option that is a map in memory."""
    words = {}
    for name, value in options.items():
        if isinstance(value, xarray.DataArray) and value.ndim == 0 and name != "mask":
            words[name] = f"{as_typed(name, value)}{value.attrs.get('units', '')}"
        elif name in SIDE_OPTIONS and isinstance(value, xarray.DataArray):
            continue
        elif isinstance(value, xarray.Dataset) or (isinstance(value, np.ndarray) and value.ndim):
            raise Error(f"{name}: a map must be a DataArray, not {type(value).__name__}")
        elif value is not None:
            word = as_typed(name, value)
            if name in SIDE_OPTIONS and ":" in word:
                # A lazy result may be computed in another folder.
                path, _, variable = word.rpartition(":")
                word = f"{os.path.abspath(os.path.expanduser(path)) if path else ''}:{variable}"
            words[name] = word
    return Job(verb, words, device)


def _chosen(job: Job, data: Any, variable: Any, vector: Any) -> list[Sequence[xarray.DataArray]]:
    """The vectors, and then the variables."""
    if isinstance(data, xarray.Dataset):
        pairs = vectors_named(vector, data)
        names = maps_in(data, job) if variable is None else variables_named(variable, data)
        lone = [(name,) for name in dict.fromkeys(names) if not any(name in each for each in pairs)]
        if not (pairs or lone):
            raise Error("variable names nothing; leave it out to take all that are maps")
        return [[data[name] for name in each] for each in (*pairs, *lone)]
    if vector is not None:
        raise Error(
            "vector names variables of a Dataset; give two DataArrays as smooth((u, v), ...)"
        )
    if isinstance(data, xarray.DataArray):
        if variable not in (None, data.name, [data.name], (data.name,)):
            raise Error(f"the array is named {data.name!r}, not {variable!r}")
        return [[data]]
    if variable is not None:
        raise Error("variable names variables of a Dataset, not of a pair of DataArrays")
    return [[data[0], data[1]]]


def _source_of(verb: str, data: Any) -> Source:
    if isinstance(data, (xarray.DataArray, xarray.Dataset)):
        return Source(data)
    is_pair = verb == "smooth" and isinstance(data, (tuple, list)) and len(data) == 2
    if is_pair and all(isinstance(each, xarray.DataArray) for each in data):
        return Source(data[0])
    raise Error(f"{verb} needs a DataArray or a Dataset, not {type(data).__name__}")


def _with_side_maps(
    job: Job, options: dict[str, Any], source: Source, fields: Sequence[Field], lazy: bool
) -> tuple[Job, list[Field]]:
    sides = []
    for name in SIDE_OPTIONS:
        array = options.get(name)
        if lazy and ":" in job.options.get(name, ""):
            array = layered_in_file(job.options[name], fields[0])
        elif name in job.options:
            continue
        if array is not None:
            side = side_field(array, name, source, fields, plane_of(source, fields[0], job))
            job = replace(job, options={**job.options, name: f"{IMAGE_NAME}:{side.header.label}"})
            sides.append(side)
    return job, sides


def _perform(
    verb: str,
    data: Any,
    options: dict[str, Any],
    *,
    variable: Any,
    vector: Any = None,
    device: str | None,
    comm: Any,
    quiet: bool,
) -> Any:
    with together(comm):
        source, job = _source_of(verb, data), _job_of(verb, options, device)
        chosen = _chosen(job, data, variable, vector)
        subjects = [[source.field(array, IMAGE_NAME) for array in each] for each in chosen]
        fields = [part for each in subjects for part in each]
        if isinstance(data, (tuple, list)):
            check_aligned(data[1], fields[0], source.known, "the northward part")
        # Ranks work together, so they cannot leave it to dask when to compute what.
        lazy = [each for each in subjects if comm is None and is_lazy(each)]
        job, sides = _with_side_maps(job, options, source, fields, bool(lazy))
        results = defer(job, source, lazy, sides)
        subjects = [each for each in subjects if each not in lazy]
        now = [part for each in subjects for part in each]
        read = [*now, *sides] if now else []
        frame = source.frame(read)
        stored = {each.header.label: each.header.holding(each.variable.values) for each in read}
    if now:
        labels = [[part.header.label for part in each] for each in subjects]
        results.update(zip(now, job.do(frame, stored, labels, comm, quiet)))
    arrays = [array for each in chosen for array in each]
    arrays = [_with_values(array, results[field]) for array, field in zip(arrays, fields)]
    if isinstance(data, xarray.Dataset):
        return with_matching_coordinates(
            data.assign({each.name: each.variable for each in arrays}), arrays
        )
    arrays = [with_matching_coordinates(each, [each]) for each in arrays]
    return arrays[0] if isinstance(data, xarray.DataArray) else tuple(arrays)


def smooth(
    data: Data,
    scale: Map | None = None,
    *,
    sigma: Map | None = None,
    shape: str | None = None,
    mask: Map | None = None,
    variable: Hashable | Iterable[Hashable] | None = None,
    vector: Pair | Sequence[Pair] | None = None,
    device: str | None = None,
    halo: str | None = None,
    comm: Any = None,
    quiet: bool = False,
) -> Data:
    """Smooths each map with a filter that respects coasts, as `halocline smooth` does.

    `scale` or `sigma` is a length such as "500km", or a map of lengths: a DataArray with `units`,
    or "FILE:VARIABLE". `shape` is "gaussian" or "taper". Cells where the map `mask` is false,
    missing or below 0.5 stay as they are, and pass nothing. Of a Dataset, which can bring its
    cells' bounds, the pairs in `vector` are smoothed as vectors, and then `variable`, or else all
    other maps; the rest is kept. A pair of DataArrays is a vector too. The result has the same
    dimensions, coordinates and attributes, and an array of dask stays lazy. With `comm`, every
    rank gives the whole of the data and gets the whole result.
    """
    options = {"scale": scale, "sigma": sigma, "shape": shape, "mask": mask, "halo": halo}
    result: Data = _perform(
        "smooth",
        data,
        options,
        variable=variable,
        vector=vector,
        device=device,
        comm=comm,
        quiet=quiet,
    )
    return result


def fill(
    data: Maps,
    mask: Map | None = None,
    *,
    variable: Hashable | Iterable[Hashable] | None = None,
    device: str | None = None,
    halo: str | None = None,
    comm: Any = None,
    quiet: bool = False,
) -> Maps:
    """Fills missing cells with the solution of Laplace's equation, as `halocline fill` does.

    The arguments are as in `smooth`.
    """
    options = {"mask": mask, "halo": halo}
    result: Maps = _perform(
        "fill", data, options, variable=variable, device=device, comm=comm, quiet=quiet
    )
    return result
