"""Asks the library which variables are maps, and along which axes, without computing them."""

from __future__ import annotations

import ctypes
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray

from ._case import as_file
from ._cdf import Stored, plain
from ._context import Context
from ._errors import Error
from ._image import Field, Frame, Source
from ._job import IMAGE_NAME, Job

# Along each dimension. They span it, since a tripolar grid looks plain in any southern corner, and
# are more than the corners of a cell.
SAMPLES = 7
# These would keep a variable from being taken unless it is named.
EXCUSES = ("flag_values", "flag_masks", "standard_name", "units", "axis")

Plane = tuple[Hashable, Hashable]  # the dimensions of a map


def _sample(source: Source, fields: Sequence[Field]) -> tuple[Frame, dict[str, Stored]]:
    variables = [each.variable for each in fields]
    variables += [source.known[name] for each in fields for name in each.companions]
    sizes = {axis: size for each in variables for axis, size in each.sizes.items()}
    cut = {
        axis: np.linspace(0, size - 1, SAMPLES).astype(np.intp)
        for axis, size in sizes.items()
        if size > SAMPLES
    }
    sizes |= dict.fromkeys(cut, SAMPLES)
    return source.frame(fields, cut), {
        each.header.label: each.header.blank(sizes) for each in fields
    }


def _axes(image: NDArray[np.uint8], labels: Sequence[str]) -> list[Any]:
    """For each variable the positions of its map's two axes, or None."""
    found = []
    file, axes = as_file(image, IMAGE_NAME), (ctypes.c_int * 2)()
    with Context() as context:
        for label in labels:
            context.call(
                "halocline_map_axes", context.handle, ctypes.byref(file), label.encode(), axes
            )
            found.append(tuple(axes) if axes[0] >= 0 else None)
    return found


def maps_in(dataset: xarray.Dataset, job: Job) -> list[Hashable]:
    """The data variables that the command would take. Raises its Error if there are none."""
    source = Source(dataset)
    fields = {
        name: source.field(each, str(name))
        for name, each in dataset.data_vars.items()
        if each.ndim > 1 and each.size and each.dtype.kind in "biuf"
    }
    # One that may describe the grid is in the image already, by the name that others know it by.
    companions = {name for each in fields.values() for name in each.companions}
    labels = [
        plain(key) if key in companions else each.header.label for key, each in fields.items()
    ]
    frame, blanks = _sample(source, list(fields.values()))
    blanks = {label: each for label, each in blanks.items() if label in labels}
    found = _axes(frame.around(blanks), labels) if fields else []
    maps = [name for name, axes in zip(fields, found) if axes]
    if fields and not maps:
        job.explain(frame, blanks, [])
    if not maps:
        raise Error("the Dataset has no variable that is a map")
    return maps


def plane_of(source: Source, field: Field, job: Job) -> Plane:
    """Raises the command's Error if it has none."""
    frame, blanks = _sample(source, [field])
    ((label, blank),) = blanks.items()
    attributes = {key: each for key, each in blank.attributes.items() if key not in EXCUSES}
    other = source.label_for("map", field.companions)
    (axes,) = _axes(frame.around({other: replace(blank, attributes=attributes)}), [other])
    if axes is None:
        job.explain(frame, blanks, [[label]])
        raise Error(f"{field.header.what}: '{label}' is not a map")
    return field.header.dims[axes[0]], field.header.dims[axes[1]]
