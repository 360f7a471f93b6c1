"""Draws the direction and size of a vector as arrows over a map."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from .cell_shapes import on_plane, placed, row_bearings
from .coordinates import Cells, Values
from .maps import map_ratio
from .rasters import Raster

ARROWS = 280  # on a map that has no gaps
ALONG_GRID = re.compile(r"(^|_)(x|grid_eastward)(_|$)")


def turns_of(cells: Cells, raster: Raster, standard_name: str) -> Values | float:
    """Where a vector's first part points on the map, in radians anticlockwise from the right.

    As in smooth, that is east, unless its standard name says x or the file has no longitudes.
    """
    if not cells.angles or cells.angles[0].ndim == 1:
        return 0.0
    along_grid = bool(ALONG_GRID.search(standard_name))
    if raster.in_degrees:
        return row_bearings(cells.angles) if along_grid else 0.0
    if cells.plane and along_grid:
        return 0.0
    x, y = np.meshgrid(*cells.plane) if cells.plane else raster.place(*placed(cells.angles))
    along = on_plane(x, y).along
    rows = np.arctan2(along[..., 1], along[..., 0])
    return np.asarray(rows if along_grid else rows - row_bearings(cells.angles))


def spread(count: int, wanted: float) -> list[int]:
    arrows = min(max(round(wanted), 1), count)
    return [int((k + 0.5) * count / arrows) for k in range(arrows)]


def draw_arrows(
    axes: Axes, raster: Raster, parts: Sequence[Values], turns: Values | float, speeds: Values
) -> None:
    """Those as fast as the fastest tenth of the `speeds` reach the next, and none is longer."""
    ratio, (x, y) = map_ratio(raster), raster.pixel_centres
    across = math.sqrt(ARROWS / ratio)
    rows, columns = spread(len(y), across * ratio), spread(len(x), across)
    cells = raster.index[np.ix_(rows, columns)]
    vectors = np.append((parts[0] + 1j * parts[1]) * np.exp(1j * turns), np.nan)[cells]
    shown = np.isfinite(vectors) & (vectors != 0)
    if shown.any():
        longest = np.quantile(speeds[speeds > 0], 0.9)
        vectors = vectors[shown] / np.maximum(np.abs(vectors[shown]), longest)
        x, y = (each[shown] for each in np.meshgrid(x[columns], y[rows]))
        look = {"pivot": "middle", "width": 0.075 / across, "minlength": 0.5}
        look["path_effects"] = [withStroke(linewidth=1, foreground="white")]
        axes.quiver(x, y, vectors.real, vectors.imag, scale=across, scale_units="width", **look)
