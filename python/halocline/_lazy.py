"""A job on arrays of dask: checked now, and done a block of whole maps at a time."""

from __future__ import annotations

import importlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import xarray
from numpy.typing import NDArray

from ._cdf import Stored, plain
from ._errors import Error
from ._image import Field, Frame, Header, Source
from ._job import INDICES, Job
from ._survey import Plane, plane_of

Maps = TypeVar("Maps", xarray.DataArray, xarray.Dataset)

BLOCK_VALUES = 1 << 20  # at most, unless one map has more
CHECKED_TOGETHER = 16  # subjects, which share the reading of their grid


def is_lazy(subject: Sequence[Field]) -> bool:
    return any(each.variable.chunks is not None for each in subject)


def _cut(stored: Stored, cut: dict[Hashable, Any]) -> Stored:
    indices = [cut.get(axis, slice(None)) for axis in stored.dimensions]
    kept = tuple(axis for axis, at in zip(stored.dimensions, indices) if isinstance(at, slice))
    return replace(stored, dimensions=kept, values=stored.values[(*indices, ...)])


def _in_whole_array(message: str, starts: dict[str, int]) -> str:
    """The library counts a block's maps from 0, and names no axis along which it has only one."""
    found = INDICES.search(message)
    own = dict(each.split() for each in found[1].split(", ")) if found else {}
    indices = ", ".join(f"{axis} {at + int(own.get(axis, 0))}" for axis, at in starts.items())
    if found:
        return message.replace(found[0], f"index: {indices}")
    return f"{message} (index: {indices})" if any(starts.values()) else message


@dataclass(frozen=True)
class _Work:
    """All that a block needs besides its values."""

    job: Job
    frame: Frame
    plane: Plane
    parts: Sequence[Header]
    sides: Sequence[Header]

    def on(self, blocks: Sequence[NDArray[Any]], spans: Sequence[tuple[int, int]]) -> NDArray[Any]:
        """The parts along a new first axis. Side maps' blocks come last, with all their axes."""
        dims = self.parts[0].dims
        if blocks[0].size == 0:
            return np.empty((len(self.parts), *blocks[0].shape))
        fields = {
            each.label: each.holding(block, self.job.warn)
            for each, block in zip(self.parts, blocks)
        }
        subject = list(fields)
        for side, block in zip(self.sides, blocks[len(self.parts) :]):
            own = tuple(slice(None) if axis in side.dims else 0 for axis in dims)
            in_order = replace(side, dims=tuple(axis for axis in dims if axis in side.dims))
            fields[side.label] = in_order.holding(block[own], self.job.warn)
        cut = {axis: slice(*span) for axis, span in zip(dims, spans) if axis not in self.plane}
        companions = {name: _cut(each, cut) for name, each in self.frame.companions.items()}
        frame = replace(self.frame, companions=companions)
        starts = {plain(axis): each.start for axis, each in cut.items()}

        def warn(message: str) -> None:
            self.job.warn(_in_whole_array(message, starts))

        try:
            return np.stack(self.job.do(frame, fields, [subject], warn=warn))
        except Error as error:
            raise Error(_in_whole_array(str(error), starts), error.status) from None


def _work_on_block(work: _Work, *blocks: NDArray[Any], block_info: Any = None) -> NDArray[Any]:
    return work.on(blocks, block_info[None]["array-location"][1:])


def _chunks(subject: Sequence[Field], plane: Plane) -> dict[Hashable, tuple[int, ...]]:
    """The caller's own, but whole along the plane, and split where they would be large."""
    variable = next(each.variable for each in subject if each.variable.chunks is not None)
    chunks: dict[Hashable, tuple[int, ...]] = {axis: (variable.sizes[axis],) for axis in plane}
    room = max(1, BLOCK_VALUES // (variable.sizes[plane[0]] * variable.sizes[plane[1]]))
    for axis, lengths in reversed(list(variable.chunksizes.items())):
        if axis not in plane:
            chunks[axis] = tuple(min(room, n - at) for n in lengths for at in range(0, n, room))
            room //= max(chunks[axis])
    return chunks


class _Grid:
    """What the fields on one grid share."""

    def __init__(self, source: Source, field: Field, job: Job) -> None:
        self.plane = plane = plane_of(source, field, job)
        known = {name: source.known[name] for name in field.companions}
        # WRF repeats its longitudes for each time. Their first and last show whether they move.
        placing = [each for each in known.values() if set(plane) & set(each.dims)]
        sizes = {each.dims[0]: each.shape[0] for each in placing if each.ndim > 2}
        sizes |= field.variable.sizes
        others = {axis: size for axis, size in sizes.items() if axis not in plane}
        moving = {axis for each in placing for axis in each.dims}
        ends = {
            axis: sorted({0, size - 1 if axis in moving else 0})
            for axis, size in others.items()
            if axis in field.variable.dims or size > 4  # else it may count a cell's corners
        }
        self.sizes = sizes | {axis: len(each) for axis, each in ends.items()}
        self.ends = source.frame([field], ends)
        still = {
            name: _cut(each, dict.fromkeys(ends, 0))
            for name, each in self.ends.companions.items()
            if not each.dimensions or set(plane) & set(each.dimensions)
        }
        # The other axes keep their coordinates, which say that they are not the map's.
        axes = source.frame([replace(field, companions=tuple(set(others) & set(known)))])
        self.frame = replace(self.ends, companions={**still, **axes.companions})


def _check(
    job: Job, grid: _Grid, subjects: Sequence[Sequence[Field]], sides: Sequence[Field]
) -> None:
    for at in range(0, len(subjects), CHECKED_TOGETHER):
        some = subjects[at : at + CHECKED_TOGETHER]
        fields = [*(part for each in some for part in each), *sides]
        blanks = {each.header.label: each.header.blank(grid.sizes) for each in fields}
        job.check(grid.ends, blanks, [[part.header.label for part in each] for each in some])


def _deferred(job: Job, grid: _Grid, subject: Sequence[Field], sides: Sequence[Field]) -> list[Any]:
    dask = importlib.import_module("dask")
    dims, chunks = subject[0].header.dims, _chunks(subject, grid.plane)
    arrays = [each.variable.chunk(chunks).data for each in subject]
    for side in sides:
        own = side.variable.chunk({axis: chunks[axis] for axis in side.header.dims})
        own = own.transpose(*(axis for axis in dims if axis in own.dims))
        arrays.append(own.data[tuple(slice(None) if axis in own.dims else None for axis in dims)])
    parts = [each.header for each in subject]
    work = _Work(job, grid.frame, grid.plane, parts, [each.header for each in sides])
    name = f"halocline-{job.verb}-{parts[0].label}-{job.token}"
    stack = importlib.import_module("dask.array").map_blocks(
        _work_on_block,
        # As one task, so that the graph holds the grid once.
        dask.delayed(work, name=f"grid-{name}", traverse=False),
        *arrays,
        name=name,
        new_axis=0,
        chunks=((len(subject),), *arrays[0].chunks),
        meta=np.empty((0,) * (len(dims) + 1)),
    )
    return [stack[k] for k in range(len(subject))]


def with_matching_coordinates(data: Maps, results: Sequence[xarray.DataArray]) -> Maps:
    """xarray refuses some work on an array whose coordinates have other chunks than it has."""
    chunks = {axis: n for each in results for axis, n in each.variable.chunksizes.items()}
    matching = {
        name: each.variable.chunk({axis: chunks[axis] for axis in each.dims if axis in chunks})
        for name, each in data.coords.items()
        if each.chunks is not None
    }
    return data.assign_coords(matching) if chunks and matching else data


def defer(
    job: Job, source: Source, subjects: Sequence[Sequence[Field]], sides: Sequence[Field]
) -> dict[Field, Any]:
    """An array of dask for each of the subjects' parts. Only their coordinates are computed."""
    by_grid: dict[Hashable, list[Sequence[Field]]] = {}
    for subject in subjects:
        if len({each.header.dims for each in subject}) > 1:
            u, v = (each.header.label for each in subject)
            raise Error(
                f"vector: '{u}' and '{v}' do not have the same axes and coordinates; on a "
                "staggered grid, average them to the cells' centres first"
            )
        by_grid.setdefault(subject[0].grid, []).append(subject)
    results: dict[Field, Any] = {}
    for alike in by_grid.values():
        grid = _Grid(source, alike[0][0], job)
        _check(job, grid, alike, sides)
        for subject in alike:
            results.update(zip(subject, _deferred(job, grid, subject, sides)))
    return results
