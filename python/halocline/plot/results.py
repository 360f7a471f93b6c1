"""Chooses a map in a result of smooth or fill, and reads it there and in the input."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np

from .._stamps import reading
from .coordinates import (
    Cells,
    Values,
    cells_of,
    in_scope,
    read_along,
    read_numbers,
    role_of,
    text_of,
)
from .messages import refuse
from .provenance import Provenance

TIME, LEVEL = "--time", "--level"  # which stand for whatever a file calls those dimensions
NAMING = (
    "coordinates",
    "bounds",
    "edges",
    "climatology",
    "formula_terms",
    "cell_measures",
    "ancillary_variables",
)
TIME_NAME = re.compile(r"time|month|year|day|date|^m?t$", re.IGNORECASE)
LEVEL_NAME = re.compile(r"lev|depth|height|pres|layer|bottom|^s_|^st_|^[zk]", re.IGNORECASE)


@dataclass(frozen=True)
class Choice:
    variable: str | None  # or U,V
    at: Mapping[str, int]  # by dimension, TIME or LEVEL


@dataclass(frozen=True)
class Field:
    names: list[str]  # of a variable, or of a vector's two parts
    others: list[str]  # that the file has
    long_name: str
    standard_name: str
    units: str
    cells: Cells
    size: tuple[int, int]  # nx, ny, before sampling
    shape: tuple[int, ...]
    indices: list[int | None]  # along each dimension; None for the map's own
    places: list[str]  # those indices in words
    parts: list[Values]


@contextmanager
def open_maps(path: Path) -> Iterator[netCDF4.Dataset]:
    with reading(path) as name:
        try:
            with netCDF4.Dataset(name) as file:
                yield file
        except (OSError, RuntimeError) as error:
            refuse(f"{path}: cannot read it as netCDF: {getattr(error, 'strerror', error)}")


def variables_in(group: netCDF4.Dataset) -> dict[str, netCDF4.Variable]:
    found = {f"{group.path}/{name}".lstrip("/"): each for name, each in group.variables.items()}
    for child in group.groups.values():
        found |= variables_in(child)
    return found


def maps_among(variables: Mapping[str, netCDF4.Variable]) -> list[str]:
    """Without coordinates, and whatever else only describes another variable."""
    texts = (text_of(each, attribute) for each in variables.values() for attribute in NAMING)
    named = set(re.split(r"[\s,:/]+", " ".join(texts)))
    return [
        name
        for name, each in variables.items()
        if each.ndim >= 2 and np.dtype(each.dtype).kind in "fiu"
        if each.name not in named and not role_of(each)
    ]


def subjects_of(variables: Mapping[str, netCDF4.Variable], made: Provenance | None) -> list[str]:
    """What can be drawn, in the order of the command: names, and U,V for vectors."""
    typed = []
    for option, value in made.options if made else ():
        typed += {"variable": value.split(","), "vector": [value]}.get(option, [])
    typed = [each for each in typed if all(n.lstrip("/") in variables for n in each.split(","))]
    return typed or maps_among(variables)


def axis_of(variable: netCDF4.Variable, dimension: str) -> netCDF4.Variable | None:
    axes = (each for each in in_scope(variable) if each.dimensions == (dimension,))
    return next((each for each in axes if each.name == dimension), None)


def kind_of(variable: netCDF4.Variable, dimension: str) -> str:
    """TIME, LEVEL or nothing."""
    axis = axis_of(variable, dimension)
    letter, units, positive = (
        "" if axis is None else text_of(axis, name).lower()
        for name in ("axis", "units", "positive")
    )
    if letter == "t" or " since " in units or TIME_NAME.search(dimension):
        return TIME
    return LEVEL if letter == "z" or positive or LEVEL_NAME.search(dimension) else ""


def indices_for(
    variable: netCDF4.Variable, others: Sequence[str], wanted: Mapping[str, int], path: Path
) -> dict[str, int]:
    """Along the `others`, which are its dimensions besides the map's."""
    sizes, at = dict(zip(variable.dimensions, variable.shape)), dict.fromkeys(others, 0)
    kinds = {name: kind_of(variable, name) for name in others}
    for key, index in wanted.items():
        matches = [name for name in others if key in (name, kinds[name])]
        matches = matches or [name for name in others if key == LEVEL and not kinds[name]]
        if not matches:
            lack = f"dimension for {key}" if key in (TIME, LEVEL) else f"dimension '{key}'"
            held = f"only {', '.join(others)}; see --index" if others else "it is a single map"
            refuse(f"{path}: '{variable.name}' has no {lack} to choose along: {held}")
        size = sizes[matches[0]]
        if not -size <= index < size:
            refuse(f"{path}: '{matches[0]}' has the indices 0 to {size - 1}, and not {index}")
        at[matches[0]] = index % size
    return at


def describe_place(variable: netCDF4.Variable, dimension: str, index: int) -> str:
    """Such as "depth 105 m (index 10 of 0 to 39)"."""
    size, axis = variable.shape[variable.dimensions.index(dimension)], axis_of(variable, dimension)
    name = "time" if dimension.lower().startswith("time") else dimension
    count = f"index {index} of 0 to {size - 1}"
    has_numbers = axis is not None and np.dtype(axis.dtype).kind in "fiu"
    if axis is None or not has_numbers or np.isnan(value := float(read_numbers(axis, [index]))):
        return f"{name}: {count}" if size > 1 else ""
    units = text_of(axis, "units")
    text = f"{value:g} {units}".strip()
    with suppress(ValueError, OverflowError, TypeError):
        date = netCDF4.num2date(value, units, text_of(axis, "calendar") or "standard")
        text = date.strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")
    return f"{name} {text}" + (f" ({count})" if size > 1 else "")


def find_parts(
    variables: Mapping[str, netCDF4.Variable], names: Sequence[str], path: Path
) -> list[netCDF4.Variable]:
    for name in names:
        if name not in variables or variables[name].ndim < 2:
            held = ", ".join(maps_among(variables))
            refuse(f"{path}: it has no map '{name}'" + (f", only {held}" if held else ""))
        if not variables[name].size:
            refuse(f"{path}: '{name}' is empty")
    parts = [variables[name] for name in names]
    if len(parts) > 2 or parts[0].dimensions != parts[-1].dimensions:
        refuse(f"{path}: --variable takes one map, or a vector's two parts on the same cells")
    return parts


def read_result(path: Path, made: Provenance | None, choice: Choice) -> Field:
    with open_maps(path) as file:
        variables = variables_in(file)
        subjects = subjects_of(variables, made)
        if not (subject := choice.variable or next(iter(subjects), None)):
            refuse(f"{path}: it has no map to draw")
        names = [name.strip().lstrip("/") for name in subject.split(",")]
        parts = find_parts(variables, names, path)
        first, cells = parts[0], cells_of(parts[0])
        others = [name for name in first.dimensions if name not in cells.dimensions]
        at = indices_for(first, others, choice.at, path)
        ny, nx = (first.shape[first.dimensions.index(name)] for name in cells.dimensions)
        return Field(
            names=names,
            others=[each for each in subjects if each != subject],
            long_name=text_of(first, "long_name"),
            standard_name=text_of(first, "standard_name"),
            units=text_of(first, "units"),
            cells=cells,
            size=(nx, ny),
            shape=first.shape,
            indices=[at.get(name) for name in first.dimensions],
            places=[text for each in at.items() if (text := describe_place(first, *each))],
            parts=[read_along(part, cells.dimensions, at) for part in parts],
        )


def read_input(path: Path, result: Field) -> list[Values]:
    """The same map as the result's."""
    with open_maps(path) as file:
        parts = find_parts(variables_in(file), result.names, path)
        first, units = parts[0], text_of(parts[0], "units")
        if first.shape != result.shape:
            ours, theirs = (" x ".join(map(str, each)) for each in (first.shape, result.shape))
            refuse(f"{path}: '{first.name}' is {ours} here, but {theirs} in the result")
        cells = cells_of(first)
        if not cells.matches(result.cells):
            refuse(f"{path}: the cells of '{first.name}' are not where the result has them")
        if units and result.units and units != result.units:
            refuse(f"the units differ: '{units}' and '{result.units}'")
        at = {name: index or 0 for name, index in zip(first.dimensions, result.indices)}
        return [read_along(part, cells.dimensions, at) for part in parts]
