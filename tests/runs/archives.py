"""Maps in the forms that archives publish, what each means, and a writer for every format."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest
from harness import Array
from numpy.typing import NDArray

FORMATS = ("NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4", "HDF5")
Variable = tuple[tuple[str, ...], NDArray[Any], Mapping[str, Any]]  # dimensions, values, attributes


@dataclass(frozen=True)
class Axis:
    name: str
    points: NDArray[Any]
    attributes: Mapping[str, Any]
    cells: Array  # the two edges that each point is meant to have
    dimension: str = ""
    bounded: bool = False

    def pick(self, index: Any) -> Axis:
        return replace(self, points=self.points[index], cells=self.cells[index])

    def stored(self, points: NDArray[Any]) -> Axis:
        return replace(self, points=points)

    def variables(self) -> dict[str, Variable]:
        dimension = self.dimension or self.name
        if not self.bounded:
            return {self.name: ((dimension,), self.points, self.attributes)}
        return {
            self.name: ((dimension,), self.points, {**self.attributes, "bounds": f"{self.name}_b"}),
            f"{self.name}_b": ((dimension, "nv"), self.cells, {}),
        }


def between(name: str, edges: Array, points: Array | None = None) -> Axis:
    cells = np.c_[edges[:-1], edges[1:]]
    units = "degrees_east" if name == "lon" else "degrees_north"
    return Axis(name, cells.mean(axis=1) if points is None else points, {"units": units}, cells)


def even(name: str, start: float, end: float, count: int) -> Axis:
    return between(name, np.linspace(start, end, count + 1))


def pole_to_pole(points: Array) -> Axis:
    return between("lat", np.r_[-90, (points[1:] + points[:-1]) / 2, 90], points)


def single(axis: Axis) -> Axis:
    return axis.stored(axis.points.astype("f4"))


def wrapped(axis: Axis, start: float) -> Axis:
    return axis.stored((axis.points - start) % 360 + start)


LON = even("lon", 0, 360, 36)
LAT = even("lat", -90, 90, 18)
GAUSSIAN = pole_to_pole(np.degrees(np.arcsin(np.polynomial.legendre.leggauss(16)[0])))


@dataclass(frozen=True)
class Form:
    """A variable `v`. Its stored numbers are random, from -100 to 99."""

    x: Axis = LON
    y: Axis = LAT
    dtype: str = "f8"
    attributes: Mapping[str, Any] = field(default_factory=dict)
    gaps: tuple[float, ...] = ()  # stored here and there, and meant as missing
    transposed: bool = False
    repeats: bool = False  # the last column is the first again
    bare: bool = False
    layers: bool = False  # the map is v[2][1] of three times and two depths

    def numbers(self) -> NDArray[Any]:
        random = np.random.default_rng(4)
        shape = (self.y.points.size, self.x.points.size)
        numbers = random.integers(-100, 100, shape).astype(self.dtype)
        for gap in self.gaps:
            numbers[random.random(shape) < 0.2] = gap
        return numbers

    def meaning(self) -> Array:
        numbers = self.numbers()
        gaps = np.isin(numbers, np.array(self.gaps, self.dtype))
        if "_Unsigned" in self.attributes:
            numbers = numbers.view(self.dtype.replace("i", "u"))
        scale = float(self.attributes.get("scale_factor", 1))
        offset = float(self.attributes.get("add_offset", 0))
        return np.where(gaps, np.nan, numbers.astype("f8") * scale + offset)

    def variables(self) -> dict[str, Variable]:
        x, numbers = self.x, self.numbers()
        if self.repeats:
            x = x.stored(np.r_[x.points, x.points[0] + 360])
            numbers = np.c_[numbers, numbers[:, 0]]
        names: tuple[str, ...] = (self.y.dimension or self.y.name, x.dimension or x.name)
        if self.transposed:
            names, numbers = names[::-1], numbers.T
        if self.layers:
            stack = np.zeros((3, 2, *numbers.shape), self.dtype)
            stack[2, 1] = numbers
            names, numbers = ("time", "depth", *names), stack
        axes = {} if self.bare else {**x.variables(), **self.y.variables()}
        return {**axes, "v": (names, numbers, self.attributes)}

    def remapped(self, nx: int, ny: int) -> Array:
        """On a global grid, by the areas of overlap."""
        lon, lat = even("lon", 0, 360, nx).cells, even("lat", -90, 90, ny).cells
        across = sum(_shares(lon, self.x.cells + turn) for turn in (-360, 0, 360))
        up = _shares(np.sin(np.radians(lat)), np.sin(np.radians(self.y.cells)))
        values = self.meaning()
        covered = up @ ~np.isnan(values) @ np.transpose(across)
        total = up @ np.nan_to_num(values) @ np.transpose(across)
        return total / np.where(covered > 0.5 - 1e-9, covered, np.nan)


def _shares(targets: Array, sources: Array) -> Array:
    """The part of each target cell that each source cell covers."""
    lower, upper = targets[:, :1], targets[:, 1:]
    overlap = np.minimum(upper, sources[:, 1]) - np.maximum(lower, sources[:, 0])
    return np.maximum(overlap, 0) / (upper - lower)


def write(path: Path, form: Form, file_format: str) -> None:
    if file_format == "HDF5":
        with h5py.File(path, "w") as file:
            for name, (_, values, attributes) in form.variables().items():
                file.create_dataset(name, data=values).attrs.update(attributes)
        return
    with pytest.importorskip("netCDF4").Dataset(path, "w", format=file_format) as file:
        for name, (dimensions, values, attributes) in form.variables().items():
            for dimension, length in zip(dimensions, values.shape):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, None if dimension == "time" else length)
            others = dict(attributes)
            fill = others.pop("_FillValue", None)
            variable = file.createVariable(
                name, values.dtype, dimensions, fill_value=fill, zlib=file_format == "NETCDF4"
            )
            variable[:] = values
            variable.setncatts(others)


def known_by(attribute: str, east: str, north: str) -> Form:
    """Only the attribute tells the axes apart, and neither is named after its dimension."""
    x = replace(LON, name="p", dimension="i", attributes={attribute: east})
    y = replace(LAT, name="q", dimension="j", attributes={attribute: north})
    return Form(x, y, transposed=True)


BACKWARDS = slice(None, None, -1)
UNEVEN = between("lat", np.array([-90.0, -50, -45, 0, 7, 30, 90]), np.r_[-60.0, -49, -9, 1, 28, 40])
GREENWICH = wrapped(even("lon", -40, 60, 20), 0)
FORMS = {
    "units": known_by("units", "degree_E", "degreesN"),
    "axis": known_by("axis", "X", "Y"),
    "standard_name": known_by("standard_name", "longitude", "latitude"),
    "names": Form(
        replace(LON, name="Longitude", attributes={}),
        replace(LAT, name="Latitude", attributes={}),
        transposed=True,
    ),
    "backwards": Form(LON.pick(BACKWARDS), LAT.pick(BACKWARDS)),
    "square": Form(even("lon", 0, 360, 18), LAT.pick(BACKWARDS)),
    "layers": Form(dtype="f4", layers=True),
    "packed": Form(
        dtype="i2",
        attributes={
            "scale_factor": np.float32(0.01),
            "add_offset": np.float32(273.15),
            "_FillValue": np.int16(-32768),
        },
        gaps=(-32768,),
    ),
    "marks": Form(
        dtype="f4",
        attributes={"_FillValue": np.float32(1e20), "missing_value": np.float32(-999.9)},
        gaps=(1e20, -999.9, np.nan),
    ),
    "valid_range": Form(
        dtype="i4", attributes={"valid_range": np.array([-100, 99], "i4")}, gaps=(-101, 100)
    ),
    "unsigned": Form(
        dtype="i1", attributes={"_Unsigned": "true", "_FillValue": np.int8(-1)}, gaps=(-1,)
    ),
    "from_20_east": Form(even("lon", 20, 380, 36)),
    "from_the_date_line": Form(even("lon", -185, 175, 36)),
    "repeated_column": Form(even("lon", -5, 355, 36), repeats=True),
    "gaussian": Form(y=GAUSSIAN.pick(BACKWARDS)),
    "poles": Form(y=pole_to_pole(np.linspace(-90, 90, 19))),
    "bounds": Form(
        replace(LON.stored(LON.points - 4), bounded=True), replace(UNEVEN, bounded=True)
    ),
    "float32_axes": Form(single(even("lon", 0, 360, 350)), single(even("lat", -90, 90, 175))),
    "date_line": Form(wrapped(even("lon", 140, 230, 30), -180), even("lat", -30, 45, 25)),
    "greenwich": Form(GREENWICH, even("lat", 20, 80, 12)),
    "greenwich_sorted": Form(GREENWICH.pick(np.argsort(GREENWICH.points)), even("lat", 20, 80, 12)),
    "band": Form(y=even("lat", -60, 60, 12)),
    "bare": Form(replace(LON, name="i"), replace(LAT, name="j"), bare=True),
}
