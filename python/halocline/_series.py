"""A run's series, from its folder or from the library, as variables of a Dataset."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray

from ._errors import Error
from ._types import Row

TITLES = ["step", "time", "year", "mean", "total"]


class Series:
    def __init__(self) -> None:
        self.columns: dict[str, array[float]] = {}

    def add(self, names: Iterable[str], values: Iterable[float]) -> None:
        for name, value in zip(names, values):
            self.columns.setdefault(name, array("d")).append(value)

    def take(self, _user: object, pointer: Any) -> None:
        row: Row = pointer.contents
        names = [name.decode() for name in row.names[: row.count]]
        self.add(["step", *names], [row.step, *row.values[: row.count]])


def series_in(folder: Path) -> Mapping[str, Sequence[float]]:
    """Empty without a series.csv of halocline's. A last line that is cut short is left out."""
    path, series = folder / "series.csv", Series()
    if not path.is_file():
        return {}
    with path.open(errors="replace") as file:
        names = file.readline().strip().split(",")
        if names[: len(TITLES)] != TITLES:
            return {}
        for number, line in enumerate(file, start=2):
            if not line.endswith("\n") or not line.strip():
                continue
            try:
                values = [float(cell) for cell in line.split(",")]
            except ValueError:
                values = []
            if len(values) != len(names):
                raise Error(f"{path}:{number}: expected {len(names)} numbers")
            series.add(names, values)
    return series.columns


def with_series(dataset: xarray.Dataset, columns: Mapping[str, Sequence[float]]) -> xarray.Dataset:
    """Each column becomes `series_NAME`. The step, time and year are coordinates."""
    if not columns:
        return dataset
    units = dataset[dataset.attrs["variable"]].attrs.get("units") if dataset.attrs else None
    variables = {}
    for name, column in columns.items():
        own = "s" if name == "time" else None if name in ("step", "year", "total") else units
        values = np.array(column, np.int64 if name == "step" else np.float64)
        variables[f"series_{name}"] = ("series_step", values, {"units": own} if own else {})
    return dataset.assign(variables).set_coords(["series_time", "series_year"])
