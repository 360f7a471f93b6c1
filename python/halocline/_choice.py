"""Which of a Dataset's variables the keywords `variable` and `vector` name."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import xarray

from ._errors import Error

Names = tuple[Hashable, ...]


def _is_among(name: object, names: Iterable[Hashable]) -> bool:
    return isinstance(name, (str, int, tuple)) and any(name == each for each in names)


def _checked(name: Any, dataset: xarray.Dataset) -> Hashable:
    if not _is_among(name, dataset.data_vars):
        listed = ", ".join(map(str, dataset.data_vars)) or "none"
        raise Error(f"the Dataset has no variable {name!r}; it has {listed}")
    found: Hashable = name
    return found


def variables_named(given: Any, dataset: xarray.Dataset) -> list[Hashable]:
    """A name with a comma in it wins over a list."""
    if _is_among(given, dataset.data_vars):
        return [given]
    if isinstance(given, str):
        return [_checked(each.strip(), dataset) for each in given.split(",")]
    if isinstance(given, Iterable) and not isinstance(given, xarray.DataArray):
        return [name for each in given for name in variables_named(each, dataset)]
    return [_checked(given, dataset)]


def _pair(given: Any, dataset: xarray.Dataset) -> Names:
    parts = given
    if isinstance(given, str):
        # Either name may have a comma of its own, so each is tried as the one between them.
        commas = [k for k, each in enumerate(given) if each == ","]
        splits = [(given[:k].strip(), given[k + 1 :].strip()) for k in commas]
        fitting = [each for each in splits if all(name in dataset.data_vars for name in each)]
        parts = fitting[0] if fitting else [each.strip() for each in given.split(",")]
    if not isinstance(parts, (tuple, list)) or len(parts) != 2:
        raise Error(
            "vector needs the names of two variables, the eastward and the northward part, as in "
            f'("u", "v"); not {given!r}'
        )
    return tuple(_checked(each, dataset) for each in parts)


def vectors_named(given: Any, dataset: xarray.Dataset) -> list[Names]:
    """Takes ("u", "v") or "u,v", or a list of such."""
    if given is None:
        return []
    is_several = isinstance(given, (tuple, list)) and all(
        not _is_among(each, dataset.data_vars) and (not isinstance(each, str) or "," in each)
        for each in given
    )
    pairs = [_pair(each, dataset) for each in (given if is_several else [given])]
    names = [name for each in pairs for name in each]
    for name in names:
        if names.count(name) > 1:
            raise Error(f"vector: {name!r} is named twice")
    return pairs
