"""Which variables may describe an array's grid. The library chooses among them."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence

import xarray

from ._errors import Error

Variables = Mapping[Hashable, xarray.Variable]

LINKS = ("bounds", "edges", "grid_mapping")  # attributes that name another variable
MAPPING_ATTRIBUTES = frozenset(
    ("grid_mapping_name", "crs_wkt", "spatial_ref", "esri_pe_string", "crs")
) | {"proj4", "proj4_params", "epsg_code", "epsg"}

# These take all that src/input/dataset_roles.c and dataset_cells.c do.
ANGLE_NAME = re.compile(r"(^.{0,3}|_)(longitudes?|latitudes?|long?|lat|glam|gphi)[a-z]?(?![a-z])")
ANGLE_UNITS = re.compile(r"(deg|°|rad).*|1|-|none|")
COMPASS_UNITS = re.compile(
    r"(deg(rees?|s)?|°)[_ -]*([enws]|(east|north|west|south).*|.*(lon|lat).*)"
)
STANDARD_NAME = re.compile(r"(grid_)?(longitude|latitude)|projection_[xy]_coordinate")
AXIS_NAMES = ("x", "y", "nx", "ny", "easting", "northing")


def links(variable: xarray.Variable) -> dict[str, str]:
    """xarray moves them into the encoding when it is asked to decode all coordinates."""
    found = {**variable.encoding, **variable.attrs}
    return {key: found[key] for key in LINKS if isinstance(found.get(key), str)}


def _linked(variable: xarray.Variable) -> list[str]:
    """A grid_mapping may also be "crs: x y"."""
    return [word.rstrip(":") for link in links(variable).values() for word in link.split()]


def _originals(variable: xarray.Variable) -> list[str]:
    """The coordinates that its file listed."""
    listed = variable.attrs.get("coordinates") or variable.encoding.get("coordinates")
    return listed.replace(",", " ").split() if isinstance(listed, str) else []


def is_mapping(variable: xarray.Variable) -> bool:
    return variable.ndim == 0 and not MAPPING_ATTRIBUTES.isdisjoint(variable.attrs)


def _text(variable: xarray.Variable, attribute: str) -> str:
    return str(variable.attrs.get(attribute, "")).strip().lower()


def _is_angle(name: Hashable, variable: xarray.Variable) -> bool:
    units = _text(variable, "units")
    return bool(
        COMPASS_UNITS.fullmatch(units)
        or STANDARD_NAME.fullmatch(_text(variable, "standard_name"))
        or (ANGLE_NAME.search(str(name).lower()) and ANGLE_UNITS.fullmatch(units))
    )


def may_place_cells(name: Hashable, variable: xarray.Variable) -> bool:
    """Whether it may be a longitude, a latitude, an x or a y."""
    names = (str(name).lower(), _text(variable, "axis"))
    return _is_angle(name, variable) or (
        variable.ndim < 3 and any(each in AXIS_NAMES for each in names)
    )


def companions_of(array: xarray.DataArray, known: Variables) -> tuple[Hashable, ...]:
    """In the order of `known`. Models often leave their longitudes among the data variables.

    A coordinate such as the height of each cell is as large as the array, and of no use.
    """
    axes, named = set(array.dims), {*_originals(array.variable), *_linked(array.variable)}
    chosen = set()
    for name, each in known.items():
        is_coordinate = name in array.coords or name in named
        fits = name != array.name and len(axes & set(each.dims)) >= (2 if each.ndim > 1 else 1)
        is_place = fits and may_place_cells(name, each)
        if is_place or is_mapping(each) or (is_coordinate and each.ndim < 3):
            chosen.add(name)
    chosen |= {link for name in chosen for link in _linked(known[name])}
    return tuple(name for name, each in known.items() if name in chosen and each.size)


def listed_coordinates(
    array: xarray.DataArray, known: Variables, companions: Sequence[Hashable]
) -> list[Hashable]:
    """For its attribute `coordinates`. xarray attaches all that fit, such as both POP's TLONG and
    its ULONG, so those that the file listed decide."""
    originals: list[Hashable] = [name for name in _originals(array.variable) if name in companions]
    decide = any(known[name].ndim > 1 for name in originals)
    others = [name for name in array.coords if name in companions and name not in array.dims]
    others = [name for name in others if not decide or is_mapping(known[name])]
    return list(dict.fromkeys(originals + others))


def sole_variable(dataset: xarray.Dataset, what: str) -> Hashable:
    """The data variable that does not describe the grid, and is no series beside a map."""
    linked = {
        key for each in dataset.variables.values() for key in _linked(each) + _originals(each)
    }
    for each in dataset.variables.values():
        linked.update(str(each.attrs.get("cell_measures", "")).split())
    names = [key for key, each in dataset.data_vars.items() if key not in linked and each.ndim]
    names = [key for key in names if not _is_angle(key, dataset.variables[key])] or names
    names = [key for key in names if dataset[key].ndim > 1] or names
    if len(names) != 1:
        listed = ", ".join(map(str, names)) or "none"
        raise Error(f"{what}: a Dataset must have one data variable, but this has {listed}")
    name: Hashable = names[0]
    return name
