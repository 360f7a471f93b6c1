"""The grid of a snapshot that keeps the cells of another model's file."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import netCDF4
import numpy as np

from .coordinates import Cells, Values, cells_of, read_along
from .rasters import Raster, raster_of


@dataclass(frozen=True, eq=False)
class ModelGrid:
    cells: Cells
    areas: Values  # 0 for a cell that repeats another
    raster: Raster  # for maps
    zonal: Raster  # whose rows are latitudes, on a sphere


# A run's snapshots all have one grid, which takes far longer to lay out than to read.
latest: dict[bytes, ModelGrid] = {}


def model_grid_of(field: netCDF4.Variable, cell_area: netCDF4.Variable) -> ModelGrid:
    cells = cells_of(field)
    areas = np.nan_to_num(read_along(cell_area, cells.dimensions))
    used = np.isfinite(read_along(field, cells.dimensions)) & (areas > 0)
    digest = hashlib.blake2b(repr((cells.dimensions, cells.labels, used.shape)).encode())
    for array in (*cells.arrays, areas, used):
        digest.update(np.ascontiguousarray(array).data)
    if (key := digest.digest()) not in latest:
        raster = raster_of(cells, used)
        zonal = raster_of(cells, used, polar=False) if raster.is_polar else raster
        latest.clear()
        latest[key] = ModelGrid(cells, areas, raster, zonal)
    return latest[key]
