"""A case from Python's values: a path or a dict, keys to set, and arrays as its data."""

from __future__ import annotations

import ctypes
import datetime
import numbers
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Union

import numpy as np
import xarray
from numpy.typing import NDArray

from ._companions import sole_variable
from ._context import Context, encoded, encoded_path
from ._errors import Error
from ._image import Image, image_of
from ._library import check
from ._ranks import check_same, together
from ._timing import following_time
from ._types import File

Path = Union[str, "os.PathLike[str]"]
Keys = Mapping[str, Any]

GRID_NAME = "grid_like"  # in [data], of an array that is given as grid.like itself


def as_typed(key: str, value: object) -> str:
    """As a case file would have it. A float keeps all its digits."""
    if isinstance(value, (np.ndarray, xarray.DataArray)) and value.ndim == 0:
        value = np.asarray(value)[()]
    if isinstance(value, (datetime.timedelta, np.timedelta64)):
        span: Any = value
        try:
            return f"{float(np.timedelta64(span) / np.timedelta64(1, 's'))!r} s"
        except TypeError:
            raise Error(f'{key}: write months and years as in "6 mo" or "1 y"') from None
    if isinstance(value, (bool, np.bool_)):
        return "on" if value else "off"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.shape == (2,)):
        between = "x" if key.lower() in ("grid.tile", "parallel.layout") else " "
        return between.join(as_typed(key, each) for each in value)
    if isinstance(value, (np.ndarray, xarray.DataArray, xarray.Dataset)):
        raise Error(f"{key}: give an array a name in data={{...}}, and use that name here")
    raise Error(f"{key}: expected a string, a number, a bool or a list, not {value!r}")


def flattened(keys: Keys | None, what: str) -> Iterator[tuple[str, object]]:
    """Takes {"grid.nx": 8} and {"grid": {"nx": 8}} alike."""
    if keys is not None and not isinstance(keys, Mapping):
        raise Error(f'{what} must be a dict such as {{"grid.nx": 8}}, not {type(keys).__name__}')
    for name, value in (keys or {}).items():
        if isinstance(value, Mapping) and not isinstance(value, xarray.Dataset):
            yield from ((f"{name}.{key}", each) for key, each in value.items())
        else:
            yield str(name), value


def as_file(image: NDArray[np.uint8], name: str) -> File:
    """It borrows the image."""
    return File(encoded(name, "a name"), image.ctypes.data, image.size)


class Case:
    """Collective. All that Python checks or computes is done here, before the library is busy."""

    def __init__(
        self, case: Path | Keys, keys: Keys | None, data: Keys | None, comm: Any, more: Keys
    ) -> None:
        """`more` has the keys of keyword arguments, with None for those not given."""
        self.values: list[tuple[bytes, bytes]] = []
        self.images: dict[str, Image] = {}
        with together(comm):
            self.path = None if isinstance(case, Mapping) else encoded_path(case, "the case")
            for key, value in flattened(case if isinstance(case, Mapping) else None, "the case"):
                self._set(key, value)
            for key, value in flattened(keys, "set"):
                self._set(key, value)
            if data is not None and not isinstance(data, Mapping):
                raise Error(
                    f'data must be a dict such as {{"sst": array}}, not {type(data).__name__}'
                )
            for name, value in (data or {}).items():
                self._set(f"data.{name}", value)
            for key, value in more.items():
                if value is not None:
                    self._set(key, value)
        check_same(comm, "keys or data", ([key for key, _ in self.values], list(self.images)))

    def _set(self, key: str, value: object) -> None:
        if key.lower() == "grid.like" and isinstance(value, (xarray.DataArray, xarray.Dataset)):
            array = value[sole_variable(value, key)] if isinstance(value, xarray.Dataset) else value
            first_map = "[0]" * (sum(length > 1 for length in array.shape) - 2)
            self._set(f"data.{GRID_NAME}", (value, first_map))
            value = GRID_NAME
        if key.lower().startswith("data.") and not isinstance(value, (str, os.PathLike)):
            value = self._add_image(key, value)
        if "=" in key:
            raise Error(f"{key!r} is not a key")
        self.values.append((encoded(key, "a key"), encoded(as_typed(key, value), key)))

    def _add_image(self, key: str, value: object) -> str:
        """Returns its line of [data]. A pair is an array and the words that may end such a line."""
        words = ""
        if isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], str):
            value, words = value
        if isinstance(value, np.ndarray):
            if value.ndim != 2:
                raise Error(f"{key}: a NumPy array must have two axes, (y, x), not {value.ndim}")
            value = xarray.DataArray(value, dims=("y", "x"))
        if not isinstance(value, (xarray.DataArray, xarray.Dataset)):
            raise Error(f"{key}: expected an array or 'FILE:VARIABLE', not {type(value).__name__}")
        name = key.partition(".")[2]
        value, words = following_time(value, words, key)
        path = f"<{name.lower()}>"
        self.images[path] = image_of(value, key, unnamed=name)
        return f"{path}:{self.images[path].variable} {words}"

    @contextmanager
    def made_in(self, context: Context) -> Iterator[ctypes.c_void_p]:
        """The library's case. This object must outlive whatever is made from that."""
        handle = ctypes.c_void_p()
        try:
            context.call("halocline_case_create", context.handle, self.path, ctypes.byref(handle))
            for key, value in self.values:
                context.call("halocline_case_set", handle, key, value)
            for name, image in self.images.items():
                context.call(
                    "halocline_case_add_image", handle, ctypes.byref(as_file(image.data, name))
                )
            yield handle
        finally:
            check(context.library.halocline_case_destroy(handle))
