"""Finds the cell that each pixel of a map shows. Cells are flat indices, and -1 is none."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .cell_shapes import Shapes
from .coordinates import Values
from .sphere import dot

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Spans = tuple[Indices, Indices]  # each cell's first pixel along an axis, and its number of pixels

REACH = 0.7  # in steps from a cell's centre: past its edge, since parallelograms leave chinks
HANDICAP = 0.04  # in steps, for a cell out of use: its twin in use may differ a little in shape
BATCH = 200_000  # pairs of a cell and a pixel
GRADES = 1000  # of distance, in a step


def centres_of(low: float, high: float, count: int) -> Values:
    return low + (np.arange(count) + 0.5) * (high - low) / count


def along_axis(centres: Values, most: int) -> tuple[Indices, float, float]:
    """For cells on an axis of their own, in any order and spacing. Also the axis's two ends."""
    order = np.argsort(centres)[: np.isfinite(centres).sum()]
    rising, steps = centres[order], np.diff(centres[order])
    if not steps.any():
        return order[:1], rising[0] - 0.5, rising[0] + 0.5
    low, high = rising[0] - steps[0] / 2, rising[-1] + steps[-1] / 2
    if np.abs(rising - centres_of(low, high, len(rising))).max() < 0.01 * steps.mean():
        return order, low, high
    return order[np.searchsorted(rising[:-1] + steps / 2, centres_of(low, high, most))], low, high


def spans_of(centres: Values, reach: Values, low: float, high: float, count: int) -> Spans:
    """The pixels within reach of each cell. They may lie beyond the map's ends."""
    size = (high - low) / count
    first = np.nan_to_num(np.ceil((centres - reach - low) / size - 0.5), nan=0)
    last = np.nan_to_num(np.floor((centres + reach - low) / size - 0.5), nan=-1)
    return first.astype(np.int64).ravel(), np.minimum(last - first + 1, count).astype(int).ravel()


def pairs_of(rows: Spans, columns: Spans) -> Iterator[tuple[Indices, Indices, Indices]]:
    """Batches of cells, each repeated for the row and column of every pixel near it."""
    counts = rows[1] * columns[1]
    ends = np.flatnonzero(np.diff(np.cumsum(counts) // BATCH)) + 1
    for batch in np.split(np.arange(counts.size), ends):
        cells = np.repeat(batch, counts[batch])
        starts = np.repeat(np.cumsum(counts[batch]) - counts[batch], counts[batch])
        down, across = np.divmod(np.arange(cells.size) - starts, columns[1][cells])
        yield cells, rows[0][cells] + down, columns[0][cells] + across


def dual_steps(shapes: Shapes) -> Values:
    """For each cell, the matrix that turns an offset in space into steps along and across."""
    along, across = shapes.along.reshape(-1, 3), shapes.across.reshape(-1, 3)
    normal = np.cross(along, across)
    square = dot(normal, normal)
    duals = np.stack([np.cross(across, normal), np.cross(normal, along)], axis=1)
    return np.asarray(duals / np.where(square > 0, square, np.nan)[:, None, None])


def nearest_cells(
    shapes: Shapes, used: Mask, pixels: Values, rows: Spans, columns: Spans
) -> Indices:
    """`pixels` are places in space. Columns wrap round, and the distance rules out false pairs.

    A cell in use hides one that is not: models repeat cells, and put land anywhere.
    """
    height, width = pixels.shape[:2]
    centres, duals, count = shapes.centres.reshape(-1, 3), dual_steps(shapes), used.size
    # A key is a graded distance and then a cell, so the lowest names the nearest.
    keys = np.full(height * width, GRADES * count)
    for cells, row, column in pairs_of(rows, columns):
        pixel = row.clip(0, height - 1) * width + column % width
        offsets = pixels.reshape(-1, 3).take(pixel, 0) - centres.take(cells, 0)
        steps = np.abs(np.einsum("nak,nk->an", duals.take(cells, 0), offsets))
        distance = np.maximum(*steps)
        near = distance < REACH
        distance = np.where(used.take(cells), distance, np.maximum(distance, 0.5) + HANDICAP)
        graded = (GRADES * distance[near]).astype(np.int64)
        np.minimum.at(keys, pixel[near], graded * count + cells[near])
    return np.where(keys < GRADES * count, keys % count, -1).reshape(height, width)
