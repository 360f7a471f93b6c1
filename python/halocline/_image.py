"""An xarray object as the bytes of a netCDF file, whose axes the library finds as in any other.

The format is CDF-5, which is a header and then the arrays. Writing it here takes no file, lock or
handle, and packs nothing again: the library sees the values that the user sees.
"""

from __future__ import annotations

import struct
import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cftime
import numpy as np
import xarray
from numpy.typing import NDArray

from ._errors import Error, warn

TYPES = {"i1": 1, "S1": 2, "i2": 3, "i4": 4, "f4": 5, "f8": 6}
TYPES |= {"u1": 7, "u2": 8, "u4": 9, "i8": 10, "u8": 11}
DIMENSIONS, VARIABLES, ATTRIBUTES = 10, 11, 12  # the tags of the header's lists
LONGEST_NAME = 255  # bytes
EPOCH = "seconds since 1970-01-01"

LINKS = ("bounds", "edges", "grid_mapping")  # attributes that name another variable
# xarray removes these when it decodes, and leaves the limits, which may be of the stored numbers.
PACKING = ("scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned")
LIMITS = ("valid_range", "valid_min", "valid_max")


@dataclass(frozen=True)
class Image:
    data: NDArray[np.uint8]
    variable: str  # its name in the file


@dataclass(frozen=True)
class _Stored:
    dimensions: tuple[Hashable, ...]
    values: NDArray[Any]
    attributes: dict[Any, Any]


def _plain(name: Hashable) -> str:
    """As netCDF looks it up. A slash would lead into a group, and a space would split a list."""
    text = unicodedata.normalize("NFC", str(name)) or "_"
    text = "".join(each if each.isalnum() or each in "_-." else "_" for each in text)
    return text.encode()[:LONGEST_NAME].decode(errors="ignore")


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def _counted(name: Hashable) -> bytes:
    data = _plain(name).encode()
    return struct.pack(">q", len(data)) + _padded(data)


def _listed(tag: int, items: Sequence[bytes]) -> bytes:
    return struct.pack(">iq", tag if items else 0, len(items)) + b"".join(items)


def _numbers(values: NDArray[Any]) -> NDArray[Any] | None:
    """In a type that netCDF has. None for what are not real numbers."""
    if values.dtype.kind in "iuf" and values.dtype.str[1:] in TYPES:
        return values
    try:
        return values.astype(np.float64) if values.dtype.kind in "bfO" else None
    except (TypeError, ValueError):
        return None


def _attribute(name: Hashable, value: object) -> bytes:
    """Empty for a value that netCDF cannot hold, such as None or a dict."""
    if isinstance(value, str):
        value = value.encode(errors="replace")
    try:
        array = np.frombuffer(value, "S1") if isinstance(value, bytes) else np.asarray(value)
    except (TypeError, ValueError):
        return b""
    if array.dtype.kind == "U":
        return _attribute(name, " ".join(array.flat))
    if not isinstance(value, bytes):
        numbers = None if array.dtype.kind == "O" else _numbers(array)
        if numbers is None:
            return b""
        array = numbers
    data = array.astype(array.dtype.newbyteorder(">")).tobytes()
    return (
        _counted(name) + struct.pack(">iq", TYPES[array.dtype.str[1:]], array.size) + _padded(data)
    )


def _attributes(attributes: Mapping[Any, Any]) -> bytes:
    items = {_plain(name): _attribute(name, value) for name, value in attributes.items()}
    return _listed(ATTRIBUTES, [each for each in items.values() if each])


def _write(
    variables: Mapping[Hashable, _Stored], attributes: Mapping[Any, Any]
) -> NDArray[np.uint8]:
    lengths = {
        name: length
        for each in variables.values()
        for name, length in zip(each.dimensions, each.values.shape)
    }
    dimensions = [_counted(name) + struct.pack(">q", length) for name, length in lengths.items()]
    header = b"CDF\5" + bytes(8) + _listed(DIMENSIONS, dimensions) + _attributes(attributes)
    sizes = [each.values.nbytes + -each.values.nbytes % 4 for each in variables.values()]
    entries = [
        _counted(name)
        + struct.pack(">q", len(each.dimensions))
        + b"".join(struct.pack(">q", list(lengths).index(axis)) for axis in each.dimensions)
        + _attributes(each.attributes)
        + struct.pack(">iq", TYPES[each.values.dtype.str[1:]], size)
        for (name, each), size in zip(variables.items(), sizes)
    ]
    # Each entry ends with the 8 bytes of its array's offset.
    starts = np.cumsum([len(header + _listed(VARIABLES, entries)) + 8 * len(entries), *sizes])
    header += _listed(
        VARIABLES, [each + struct.pack(">q", at) for each, at in zip(entries, starts)]
    )
    image = np.zeros(starts[-1], np.uint8)
    image[: len(header)] = np.frombuffer(header, np.uint8)
    for each, start in zip(variables.values(), starts):
        place = image[start : start + each.values.nbytes].view(each.values.dtype.newbyteorder(">"))
        place.reshape(each.values.shape)[...] = each.values
    return image


def _links(variable: xarray.Variable) -> dict[str, str]:
    """xarray moves them into the encoding when it is asked to decode all coordinates."""
    found = {**variable.encoding, **variable.attrs}
    return {key: found[key] for key in LINKS if isinstance(found.get(key), str)}


def _linked(variable: xarray.Variable) -> list[str]:
    """A grid_mapping may also be "crs: x y"."""
    return [word.rstrip(":") for link in _links(variable).values() for word in link.split()]


def _in_seconds(times: NDArray[Any]) -> tuple[NDArray[Any], dict[str, str]]:
    """With the attributes that decoding took away."""
    second = np.timedelta64(1, "s")
    if times.dtype.kind == "m":
        return np.asarray(times / second), {"units": "seconds"}
    calendar = getattr(times.flat[0], "calendar", "")
    if calendar:
        seconds = cftime.date2num(times, EPOCH, calendar)
    else:
        seconds = (times.astype("M8[us]") - np.datetime64(0, "s")) / second
    return np.asarray(seconds), {"units": EPOCH, "calendar": calendar or "proleptic_gregorian"}


def _valid_range(variable: xarray.Variable, values: NDArray[Any], what: str) -> dict[str, Any]:
    """The limits of decoded values, which xarray does not apply. Arithmetic drops the encoding, and
    may keep limits that no longer fit."""
    given = {key: np.ravel(variable.attrs[key]) for key in LIMITS if key in variable.attrs}
    given = {key: each for key, each in given.items() if each.size and each.dtype.kind in "iuf"}
    if not given:
        return {}
    least = float(given.get("valid_range", given.get("valid_min", [-np.inf]))[0])
    most = float(given.get("valid_range", given.get("valid_max", [np.inf]))[-1])
    encoding = variable.encoding
    if encoding.keys() & {"scale_factor", "add_offset", "_Unsigned"}:
        if "_Unsigned" in encoding and most < least:
            most += 256 ** np.dtype(encoding["dtype"]).itemsize
        if all(each.dtype.kind != "f" for each in given.values()):
            scale, offset = encoding.get("scale_factor", 1), encoding.get("add_offset", 0)
            least, most = sorted(scale * each + offset for each in (least - 0.5, most + 0.5))
    elif "dtype" not in encoding:
        outside = np.count_nonzero((values < least) | (values > most))
        if outside == np.count_nonzero(~np.isnan(values)):
            return {}
        if outside:
            warn(
                f"{what}: {outside} values lie outside its valid range, {least:g} to {most:g}, and "
                f"count as missing; if that is stale, delete {' and '.join(given)} from its attrs"
            )
    return {"valid_range": np.array([least, most]).astype(values.dtype)}


def _store(variable: xarray.Variable, what: str | None = None) -> _Stored | None:
    """None unless it holds numbers or times. Only the main variable has a `what`."""
    values = np.asarray(variable.values)
    attributes = {**variable.attrs, **_links(variable)}
    attributes.pop("coordinates", None)
    if values.dtype.kind in "Mm" or (values.size and hasattr(values.flat[0], "timetuple")):
        values, units = _in_seconds(values)
        attributes |= units
    numbers = _numbers(values)
    if numbers is None:
        return None
    if not any(key in attributes for key in PACKING):
        attributes = {key: value for key, value in attributes.items() if key not in LIMITS}
        if numbers.dtype.kind != "f":
            numbers = numbers.astype(np.float64)  # else netCDF's default fill would mark a gap
        if what:
            attributes |= _valid_range(variable, numbers, what)
    return _Stored(variable.dims, numbers, attributes)


def sole_variable(dataset: xarray.Dataset, what: str) -> Hashable:
    """The data variable that is no bounds, grid mapping or measure of cells, and no series beside
    a map."""
    linked = {key for each in dataset.variables.values() for key in _linked(each)}
    for each in dataset.variables.values():
        linked.update(str(each.attrs.get("cell_measures", "")).split())
    names = [key for key, each in dataset.data_vars.items() if key not in linked and each.ndim]
    names = [key for key in names if dataset[key].ndim > 1] or names
    if len(names) != 1:
        listed = ", ".join(map(str, names)) or "none"
        raise Error(f"{what}: a Dataset must have one data variable, but this has {listed}")
    name: Hashable = names[0]
    return name


def image_of(
    data: xarray.DataArray | xarray.Dataset,
    what: str,
    name: Hashable | None = None,
    unnamed: str = "values",
) -> Image:
    """One variable with its coordinates, in its own order of dimensions. This computes it.

    A Dataset gives the variable `name`, or its only one, and also its bounds and grid mapping.
    `what` goes before a message, and `unnamed` names an array that has no name.
    """
    known: dict[Hashable, xarray.Variable]
    if isinstance(data, xarray.Dataset):
        array = data[sole_variable(data, what) if name is None else name]
        known, attributes = dict(data.variables), data.attrs
    else:
        array, attributes = data, {}
        known = {key: each.variable for key, each in data.coords.items()}
    if array.size == 0:
        raise Error(f"{what}: it is empty, with the sizes {dict(array.sizes)}")
    main = _store(array.variable, what) if array.dtype.kind not in "Mm" else None
    if main is None:
        raise Error(f"{what}: it holds {array.dtype}, not real numbers")

    wanted = [*array.coords, *_linked(array.variable)]
    wanted += [link for key in array.coords for link in _linked(known[key])]
    stored = {key: _store(known[key]) for key in wanted if key in known and known[key].size}
    variables = {key: each for key, each in stored.items() if each}
    for each in (main, *variables.values()):
        for key in LINKS:
            words = str(each.attributes.pop(key, "")).split()
            if words and words[0].rstrip(":") in variables:
                each.attributes[key] = " ".join(words)
    others = [key for key in array.coords if key in variables and key not in array.dims]
    if others:
        main.attributes["coordinates"] = " ".join(map(_plain, others))

    label = _plain(unnamed if array.name is None else array.name)
    while label in map(_plain, (*variables, *array.dims)):
        label = f"_{label}"[:LONGEST_NAME]
    return Image(_write({**variables, label: main}, attributes), label)
