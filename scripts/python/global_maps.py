"""Writes the maps in inputs/data, for make-ocean-data and make-earth-data."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Flags = NDArray[np.bool_]

PROJECT_FOLDER = Path(__file__).resolve().parents[2] / "inputs" / "data"


def add_axis(file: netCDF4.Dataset, name: str, edges: Values, attributes: dict[str, str]) -> None:
    file.createDimension(name, edges.size - 1)
    centres = file.createVariable(name, "f8", (name,), zlib=True)
    centres.setncatts({**attributes, "bounds": f"{name}_bounds"})
    centres[:] = (edges[:-1] + edges[1:]) / 2
    bounds = file.createVariable(f"{name}_bounds", "f8", (name, "bounds"), zlib=True)
    bounds[:] = np.column_stack((edges[:-1], edges[1:]))


def write_global_fields(
    path: Path, title: str, history: str, fields: dict[str, tuple[NDArray[Any], dict[str, str]]]
) -> None:
    rows, columns = next(iter(fields.values()))[0].shape
    with netCDF4.Dataset(path, "w", format="NETCDF4_CLASSIC") as file:
        file.Conventions = "CF-1.8"
        file.title = title
        file.history = history
        file.createDimension("bounds", 2)
        north = {"standard_name": "latitude", "units": "degrees_north", "axis": "Y"}
        east = {"standard_name": "longitude", "units": "degrees_east", "axis": "X"}
        add_axis(file, "lat", 180 * np.arange(rows + 1) / rows - 90, north)
        add_axis(file, "lon", 360 * np.arange(columns + 1) / columns, east)
        for name, (values, attributes) in fields.items():
            # Bands of rows, so that a rank inflates only the latitudes that it needs.
            variable = file.createVariable(
                name,
                values.dtype,
                ("lat", "lon"),
                zlib=True,
                complevel=9,
                chunksizes=(180, columns),
            )
            variable.setncatts(attributes)
            variable[:] = values
    print(f"{path}: {path.stat().st_size} bytes")
