"""halocline.run: a whole run, in this process."""

from __future__ import annotations

import ctypes
import os
import pathlib
from typing import Any

import xarray

from ._case import Case, Keys, Path
from ._context import Context, encoded_path
from ._folders import holds_snapshots
from ._open import open
from ._progress import Progress
from ._ranks import together
from ._series import Series, series_in, with_series
from ._snapshots import Snapshots
from ._types import PROGRESS, TAKE_ROW, TAKE_SNAPSHOT, RunOptions


def run(
    case: Path | Keys,
    *,
    set: Keys | None = None,
    data: Keys | None = None,
    out: Path | None = None,
    comm: Any = None,
    device: str | None = None,
    halo: str | None = None,
    restart: bool = False,
    overwrite: bool = False,
    branch_from: Path | None = None,
    quiet: bool = False,
) -> xarray.Dataset:
    """Runs a case as the command does, and returns its snapshots along `time`.

    `case` is a case file, or a dict of its sections. `set` overrides keys, as in
    {"radiation.co2": 630}, and `data` gives arrays the names of [data]; one with an axis of dates
    follows it, and one with 12 along `month` repeats each year. With `out` the run writes that
    folder, and the result is open(out); without, it writes nothing. `comm` is from mpi4py, and
    every rank gets the whole result; without it, this process works alone. The other keywords are
    the command's options. Raises Error for bad input or a run that fails.
    """
    with together(comm):
        folder = None if out is None else os.fsdecode(encoded_path(out, "out"))
        parent = None if branch_from is None else encoded_path(branch_from, "branch_from")
    keywords = {"output.directory": folder, "parallel.device": device, "parallel.halo": halo}
    described = Case(case, set, data, comm, keywords)
    snapshots, series = Snapshots(), Series()
    with (
        Context(comm) as context,
        described.made_in(context) as handle,
        Progress("step", silent=quiet or context.rank > 0) as progress,
    ):
        options = RunOptions(bool(restart), bool(overwrite), parent)
        options.progress = context.callback(PROGRESS, lambda _, *steps: progress.show(*steps))
        if folder is None:
            options.snapshot = context.callback(TAKE_SNAPSHOT, snapshots.take)
            options.row = context.callback(TAKE_ROW, series.take)
        context.call("halocline_run", handle, ctypes.byref(options))
    if folder is None:
        return with_series(snapshots.joined(comm), series.columns)
    with together(comm):
        if holds_snapshots(pathlib.Path(folder)):
            return open(folder)
        return with_series(xarray.Dataset(), series_in(pathlib.Path(folder)))
