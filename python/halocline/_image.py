"""Arrays of xarray as a netCDF file in memory, whose grid the library finds as in any other."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import cftime
import numpy as np
import xarray
from numpy.typing import NDArray

from ._cdf import LONGEST_NAME, Stored, numbers, plain, write
from ._companions import LINKS, companions_of, is_mapping, links, listed_coordinates, sole_variable
from ._errors import Error, Warn, warn

EPOCH = "seconds since 1970-01-01"

# xarray removes these when it decodes, and leaves the limits, which may be of the stored numbers.
PACKING = ("scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned")
LIMITS = ("valid_range", "valid_min", "valid_max")


@dataclass(frozen=True)
class Image:
    data: NDArray[np.uint8]
    variable: str  # its name in the file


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


def _valid_range(
    variable: xarray.Variable, values: NDArray[Any], what: str, warn: Warn
) -> dict[str, Any]:
    """The limits of decoded values, which xarray does not apply. Arithmetic drops the encoding, and
    may keep limits that no longer fit."""
    given = {key: np.ravel(variable.attrs[key]) for key in LIMITS if key in variable.attrs}
    given = {key: each for key, each in given.items() if each.size and each.dtype.kind in "iuf"}
    if not given:
        return {}
    least = float(given.get("valid_range", given.get("valid_min", [-np.inf]))[0])
    most = float(given.get("valid_range", given.get("valid_max", [np.inf]))[-1])
    encoding = variable.encoding
    if most < least and "_Unsigned" not in encoding:
        return given  # The library knows which of such limits are mere placeholders.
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


def _as_numbers(variable: xarray.Variable) -> Stored | None:
    """None unless it holds numbers or times. This computes it."""
    values = np.asarray(variable.values)
    attributes = {**variable.attrs, **links(variable)}
    if values.dtype.kind in "Mm" or (values.size and hasattr(values.flat[0], "timetuple")):
        values, units = _in_seconds(values)
        attributes |= units
    converted = numbers(values)
    if converted is None:
        return None
    if not any(key in attributes for key in PACKING):
        attributes = {key: value for key, value in attributes.items() if key not in LIMITS}
        if converted.dtype.kind != "f":
            converted = converted.astype(np.float64)  # else netCDF's default fill would mark a gap
    return Stored(variable.dims, converted, attributes)


def _companion(variable: xarray.Variable) -> Stored | None:
    """A grid mapping has only attributes, and is often of a type that is no number."""
    stored = (
        Stored((), np.zeros(()), dict(variable.attrs))
        if is_mapping(variable)
        else _as_numbers(variable)
    )
    if stored:
        stored.attributes.pop("coordinates", None)
    return stored


@dataclass(frozen=True)
class Header:
    """All of an array but its values."""

    label: str  # its name in the image
    what: str  # goes before a message
    dims: tuple[Hashable, ...]
    attrs: dict[Any, Any]
    encoding: dict[Any, Any]

    def holding(self, values: Any, warn: Warn = warn) -> Stored:
        variable = xarray.DataArray(values, dims=self.dims, attrs=self.attrs).variable
        variable.encoding = self.encoding
        stored = _as_numbers(variable)
        if stored is None:
            raise Error(f"{self.what}: it holds {variable.dtype}, not real numbers")
        if not any(key in stored.attributes for key in PACKING):
            stored.attributes.update(_valid_range(variable, stored.values, self.what, warn))
        return stored

    def blank(self, sizes: Mapping[Hashable, int]) -> Stored:
        """For a call that reads no values."""
        shape = [sizes[axis] for axis in self.dims]
        return Stored(self.dims, np.broadcast_to(np.int8(0), shape), self.attrs)


@dataclass(frozen=True, eq=False)
class Field:
    header: Header
    variable: xarray.Variable
    companions: tuple[Hashable, ...]  # the variables that may describe its grid

    @property
    def grid(self) -> Hashable:
        """Fields that agree in this have their maps along the same axes."""
        named = (self.header.attrs.get(key) for key in ("coordinates", "grid_mapping"))
        return (self.header.dims, self.companions, *map(str, named))


@dataclass(frozen=True)
class Frame:
    """What an image holds besides its fields."""

    companions: Mapping[Hashable, Stored]
    attributes: Mapping[Any, Any]

    def around(self, fields: Mapping[str, Stored]) -> NDArray[np.uint8]:
        variables = [*self.companions.items(), *fields.items()]
        return write({key: self._relinked(each) for key, each in variables}, self.attributes)

    def _relinked(self, stored: Stored) -> Stored:
        """Without links to what is not here."""
        attributes = dict(stored.attributes)
        for key in LINKS:
            words = str(attributes.pop(key, "")).split()
            if words and words[0].rstrip(":") in self.companions:
                attributes[key] = " ".join(words)
        return replace(stored, attributes=attributes)


class Source:
    """A DataArray or a Dataset, from which images are made. Only `frame` computes anything."""

    def __init__(self, data: xarray.DataArray | xarray.Dataset) -> None:
        self.known: dict[Hashable, xarray.Variable]
        if isinstance(data, xarray.Dataset):
            self.known, self.attributes = dict(data.variables), data.attrs
        else:
            self.known = {key: each.variable for key, each in data.coords.items()}
            self.attributes = {}
        self._labels = {plain(axis) for axis in data.dims} | {plain(key) for key in data.coords}

    def label_for(self, name: Hashable, taken: Iterable[Hashable] = ()) -> str:
        """A name in the image that nothing else has."""
        label, others = plain(name), self._labels | set(map(plain, taken))
        while label in others:
            label = f"_{label[: LONGEST_NAME // 4]}"
        self._labels.add(label)
        return label

    def field(self, array: xarray.DataArray, what: str, unnamed: str = "values") -> Field:
        """`what` goes before a message, and `unnamed` names an array that has no name."""
        if array.size == 0:
            raise Error(f"{what}: it is empty, with the sizes {dict(array.sizes)}")
        if array.dtype.kind not in "biufO":
            raise Error(f"{what}: it holds {array.dtype}, not real numbers")
        companions = companions_of(array, self.known)
        attrs = {**array.attrs, **links(array.variable)}
        attrs["coordinates"] = " ".join(
            map(plain, listed_coordinates(array, self.known, companions))
        )
        label = self.label_for(unnamed if array.name is None else array.name, companions)
        header = Header(label, what, array.dims, attrs, dict(array.encoding))
        return Field(header, array.variable, companions)

    def frame(self, fields: Iterable[Field], cut: Mapping[Hashable, Any] | None = None) -> Frame:
        """`cut` has the indices to keep along some dimensions."""
        names = dict.fromkeys(name for each in fields for name in each.companions)
        stored = {
            name: _companion(self.known[name].isel(cut or {}, missing_dims="ignore"))
            for name in names
        }
        return Frame({name: each for name, each in stored.items() if each}, self.attributes)


def image_of(data: xarray.DataArray | xarray.Dataset, what: str, unnamed: str) -> Image:
    """An array, or a Dataset's only one, in its own order of dimensions. This computes it."""
    source = Source(data)
    array = data[sole_variable(data, what)] if isinstance(data, xarray.Dataset) else data
    field = source.field(array, what, unnamed)
    stored = field.header.holding(field.variable.values)
    return Image(source.frame([field]).around({field.header.label: stored}), field.header.label)
