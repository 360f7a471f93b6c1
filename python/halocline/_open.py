"""halocline.open: a run's folder as one Dataset."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray
from xarray.backends import BackendEntrypoint

from ._dataset import Moment, join_snapshots
from ._errors import Error, warn
from ._folders import holds_snapshots, note_on_later_snapshots, snapshots_in
from ._series import series_in, with_series
from ._stack import NETCDF_LOCK, Source, lazy_stack
from ._stamps import Stamp, opened, stamp_of, without_overlaps


@dataclass(frozen=True)
class Entry:
    """What is read of every snapshot when its folder is opened."""

    stamp: Stamp
    source: Source
    moment: Moment
    time_units: str
    fields: tuple[str, ...]
    frame: tuple[object, ...]  # what all snapshots of a run have in common


def read_entry(path: Path) -> Entry:
    with NETCDF_LOCK, opened(path) as file:
        stamp, state, time = stamp_of(file, path), file[file.variable], file["time"]
        bounds = file["time_bnds"][0] if "time_bnds" in file.variables else None
        return Entry(
            stamp=stamp,
            source=Source.of(path),
            moment=Moment(
                stamp.step,
                float(time[0]),
                None if bounds is None else (float(bounds[0]), float(bounds[1])),
            ),
            time_units=time.units,
            fields=tuple(
                name for name, each in file.variables.items() if each.dimensions == state.dimensions
            ),
            frame=(state.name, state.dimensions, state.shape, time.units.lower()),
        )


def entries_in(folder: Path) -> list[Entry]:
    """Without an instant that only starts a run of means, or a mean that the next one holds."""
    entries = [read_entry(path) for path in snapshots_in(folder)]
    for entry in entries:
        if entry.frame != entries[-1].frame:
            raise Error(
                f"{entry.stamp.path} and {entries[-1].stamp.path} are not of one run: "
                "their variables, grids or first years differ"
            )
    if len(entries) > 1 and entries[0].stamp.step == 0 and entries[1].moment.bounds:
        del entries[0]
    kept = set(without_overlaps([entry.stamp for entry in entries]))
    return [entry for entry in entries if entry.stamp in kept]


def read_layout(source: Source) -> xarray.Dataset:
    """Not decoded. Only the coordinates and their bounds are read."""
    variables = {}
    with NETCDF_LOCK, opened(source.path) as file:
        file.set_auto_maskandscale(False)
        axes = file[file.variable].dimensions
        for name, each in file.variables.items():
            is_map = each.dimensions == axes or name == "cell_area"
            values = lazy_stack(name, [source], each.shape) if is_map else np.asarray(each[...])
            variables[name] = (each.dimensions, values, each.__dict__)
        return xarray.Dataset(variables, attrs=file.__dict__)


def join_entries(entries: Sequence[Entry]) -> xarray.Dataset:
    layout = read_layout(entries[-1].source)
    # If one snapshot is too old for dates, its "Since" keeps the whole axis in numbers.
    layout["time"].attrs["units"] = min(entry.time_units for entry in entries)
    fields = {}
    for name, newest in {name: entry for entry in entries for name in entry.fields}.items():
        if name not in layout.variables:
            layout[name] = read_layout(newest.source).variables[name]
        sources = [entry.source if name in entry.fields else None for entry in entries]
        fields[name] = lazy_stack(name, sources, (len(entries), *layout[name].shape[1:]))
    return join_snapshots(layout, [entry.moment for entry in entries], fields)


class Backend(BackendEntrypoint):
    """Through this xarray lets the lazy arrays be cached and assigned to, as those of a file."""

    def open_dataset(self, filename_or_obj: Any, *, drop_variables: Any = None) -> xarray.Dataset:  # type: ignore[override,unused-ignore]
        return join_entries(filename_or_obj)


def open(folder: str | os.PathLike[str]) -> xarray.Dataset:
    """The snapshots in a run's folder, along `time`. Their values are read when they are used.

    `step` is a coordinate along time, and the attributes are the last snapshot's. Where the
    snapshots are means, the first, which is an instant, is left out. A field that a restart added
    or dropped is NaN where it was not written. A steady run has its first guess and then its
    solution, both at one time. The columns of series.csv are `series_mean` and so on, along
    `series_step`. Raises Error if there are neither snapshots nor rows, or if one cannot be read.
    """
    path = Path(folder).expanduser()
    try:
        if not path.is_dir():
            problem = "not a folder; xarray.open_dataset opens one snapshot"
            raise Error(f"{path}: {problem if path.exists() else 'no such folder'}")
        os.listdir(path)  # A search for snapshots would take an unreadable folder for an empty one.
    except OSError as error:
        raise Error(f"{path}: {error.strerror}") from None
    series = series_in(path)
    if series and not holds_snapshots(path):
        return with_series(xarray.Dataset(), series)
    entries = entries_in(path)
    note = note_on_later_snapshots(path)
    if note:
        warn(note)
    if len({entry.moment.bounds is None for entry in entries}) > 1:
        warn(f"{path}: some snapshots are means and some instants, whose time_bnds have no width")
    source: Any = entries
    return with_series(xarray.open_dataset(source, engine=Backend), series)
