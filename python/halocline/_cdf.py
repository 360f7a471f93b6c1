"""Arrays as the bytes of a netCDF file.

The format is CDF-5, which is a header and then the arrays. Writing it here takes no file, lock or
handle, and packs nothing again: the library sees the values that the user sees.
"""

from __future__ import annotations

import struct
import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

TYPES = {"i1": 1, "S1": 2, "i2": 3, "i4": 4, "f4": 5, "f8": 6}
TYPES |= {"u1": 7, "u2": 8, "u4": 9, "i8": 10, "u8": 11}
DIMENSIONS, VARIABLES, ATTRIBUTES = 10, 11, 12  # the tags of the header's lists
LONGEST_NAME = 255  # bytes


@dataclass(frozen=True)
class Stored:
    dimensions: tuple[Hashable, ...]
    values: NDArray[Any]
    attributes: dict[Any, Any]


def plain(name: Hashable) -> str:
    """As netCDF looks it up. A slash would lead into a group, and a space would split a list."""
    text = unicodedata.normalize("NFC", str(name)) or "_"
    text = "".join(each if each.isalnum() or each in "_-." else "_" for each in text)
    return text.encode()[:LONGEST_NAME].decode(errors="ignore")


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def _counted(name: Hashable) -> bytes:
    data = plain(name).encode()
    return struct.pack(">q", len(data)) + _padded(data)


def _listed(tag: int, items: Sequence[bytes]) -> bytes:
    return struct.pack(">iq", tag if items else 0, len(items)) + b"".join(items)


def numbers(values: NDArray[Any]) -> NDArray[Any] | None:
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
        converted = None if array.dtype.kind == "O" else numbers(array)
        if converted is None:
            return b""
        array = converted
    data = array.astype(array.dtype.newbyteorder(">")).tobytes()
    return (
        _counted(name) + struct.pack(">iq", TYPES[array.dtype.str[1:]], array.size) + _padded(data)
    )


def _attributes(attributes: Mapping[Any, Any]) -> bytes:
    items = {plain(name): _attribute(name, value) for name, value in attributes.items()}
    return _listed(ATTRIBUTES, [each for each in items.values() if each])


def write(variables: Mapping[Hashable, Stored], attributes: Mapping[Any, Any]) -> NDArray[np.uint8]:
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
