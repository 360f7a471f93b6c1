"""Takes each cell of a curvilinear grid for a parallelogram, from its neighbours' centres.

No cell is joined to another, so seams, folds and repeated cells need no care.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .coordinates import Pair, Values
from .sphere import compass, dot, length, vector

JUMP = 20  # A step of so many usual steps leads to a cell that is somewhere else.
UNEVEN = 3  # Of two steps that differ by this factor, the shorter is the cell's own.
PLACEHOLDERS = (0, -1)  # what models write for both coordinates of land that no rank computed


@dataclass(frozen=True)
class Shapes:
    """Vectors in space for each cell, which are NaN if it has no place. A plane is z = 0."""

    centres: Values
    along: Values  # the step to the next column
    across: Values  # the step to the next row


def placed(angles: Pair) -> Pair:
    """With NaN for fill values and placeholders, declared or not."""
    lon, lat = angles
    lost = ~((np.abs(lat) <= 90.001) & (np.abs(lon) <= 1000))
    for value in PLACEHOLDERS:
        there = (lon == value) & (lat == value)
        # A true cell may lie there, and a seam may repeat it.
        if there.sum() > 2:
            lost |= there
    return np.where(lost, np.nan, lon), np.where(lost, np.nan, lat)


def steps_along(centres: Values, axis: int) -> Values:
    gaps = np.diff(centres, axis=axis, prepend=np.nan, append=np.nan).swapaxes(0, axis)
    sizes = length(gaps)
    usual = np.quantile(sizes[sizes > 0], 0.75) if (sizes > 0).any() else np.nan
    sizes[~((sizes > 1e-6 * usual) & (sizes < JUMP * usual))] = np.inf
    gaps[np.isinf(sizes)] = np.nan
    back, on = gaps[:-1], gaps[1:]
    steps = np.where((sizes[:-1] < sizes[1:])[..., None], back, on)
    # At the end of a fold both neighbours are the same cell, and the steps cancel.
    even = (np.maximum(sizes[:-1], sizes[1:]) < UNEVEN * length(steps)) & (dot(back, on) > 0)
    return np.asarray(np.where(even[..., None], (back + on) / 2, steps).swapaxes(0, axis))


def shapes_of(centres: Values, up: Values) -> Shapes:
    """A cell that has a step only one way is a square."""
    along, across = steps_along(centres, 1), steps_along(centres, 0)
    along = np.where(np.isnan(along), np.cross(across, up), along)
    across = np.where(np.isnan(across), np.cross(up, along), across)
    return Shapes(np.where(np.isnan(along), np.nan, centres), along, across)


def on_sphere(angles: Pair) -> Shapes:
    centres = vector(*placed(angles))
    return shapes_of(centres, centres)


def on_plane(x: Values, y: Values) -> Shapes:
    return shapes_of(np.stack(np.broadcast_arrays(x, y, 0.0), axis=-1), np.array([0.0, 0.0, 1.0]))


def row_bearings(angles: Pair) -> Values:
    """The way to the next column, in radians anticlockwise from east."""
    along, (east, north) = on_sphere(angles).along, compass(*placed(angles))
    return np.asarray(np.arctan2(dot(along, north), dot(along, east)))
