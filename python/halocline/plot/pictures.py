"""Decides what a path holds, and so which picture it gets."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from .._folders import holds_snapshots, last_stamp
from .climate_figure import climate_figure
from .comparison import read_comparison
from .difference_figure import difference_figure
from .map_figures import run_figure, snapshot_figure
from .messages import notify, refuse
from .provenance import in_order, is_snapshot, provenance_of
from .records import read_record
from .result_figure import result_figure
from .results import Choice
from .series import NAME, titles_of
from .series_charts import series_figure
from .size_figure import size_figure
from .sweep_figure import sweep_figure
from .transfers import read_transfers
from .transfers_figure import transfers_figure

KINDS = ("compare", "transfers")  # each is also the name of its files


def holds_timings(file: Path) -> bool:
    if file.suffix.lower() == ".csv":
        return file.stem.startswith(KINDS) or file.with_suffix(".json").is_file()
    return file.suffix.lower() == ".json"


def is_series(file: Path) -> bool:
    return file.name == NAME or (file.suffix.lower() == ".csv" and bool(titles_of(file)))


def record_beside(table: Path) -> Path:
    record = table.with_suffix(".json")
    if not table.is_file():
        refuse(f"{table}: no such file or folder")
    if not record.is_file():
        refuse(f"{table}: needs {record.name} beside it, which has the machine and the warnings")
    notify(f"drawing {record}, which has the same timings with the machine and the warnings")
    return record


def timings_figure(file: Path, variable: str | None) -> Figure:
    if variable is not None:
        refuse(f"{file}: --variable is for snapshots and runs' folders, not timings")
    record = read_record(
        record_beside(file) if file.suffix.lower() == ".csv" else file, (*KINDS, "exchange")
    )
    if record["kind"].text() == "transfers":
        return transfers_figure(read_transfers(record))
    comparison = read_comparison(record)
    return size_figure(comparison) if len(comparison.sizes) == 1 else sweep_figure(comparison)


def timings_in(folder: Path) -> list[Path]:
    choices = ([folder / f"{kind}{suffix}" for suffix in (".json", ".csv")] for kind in KINDS)
    found = (next(filter(Path.is_file, files), None) for files in choices)
    return [file for file in found if file]


def folder_figure(folder: Path, variable: str | None) -> Figure:
    """A run comes first, because only its folder can name it."""
    files = timings_in(folder)
    only_series = not holds_snapshots(folder) and bool(titles_of(folder / NAME))
    is_run = not files or only_series or holds_snapshots(folder)
    if others := files if is_run else files[1:]:
        drawn, names = "the run" if is_run else files[0].name, " or ".join(map(str, others))
        notify(f"drawing {drawn} in {folder}; for its other results, give {names}")
    if not is_run:
        return timings_figure(files[0], variable)
    if only_series:
        return series_figure(folder / NAME, variable)
    return (climate_figure if last_stamp(folder).climate else run_figure)(folder, variable)


def pair_figure(first: Path, second: Path, choice: Choice) -> Figure:
    for each in (first, second):
        if each.is_dir():
            refuse(f"{each}: two paths are an input and its result; for runs, see --minus")
    source, result = in_order(first, second)
    return result_figure(result, source, choice)


def figure_of(
    path: Path,
    minus: Path | None = None,
    variable: str | None = None,
    at: Mapping[str, int] | None = None,
) -> Figure:
    """`at` chooses among the maps of a result of smooth or fill."""
    if provenance_of(path) and not (minus and is_snapshot(path)):
        return result_figure(path, minus, Choice(variable, at or {}))
    if at:
        refuse(f"{path}: --time, --level and --index are for the results of smooth and fill")
    if minus:
        for each in (path, minus):
            if not each.is_dir() and is_series(each):
                refuse(f"{each}: --minus takes snapshots or runs' folders, not a series")
            if not each.is_dir() and holds_timings(each):
                refuse(f"{each}: --minus takes snapshots or runs' folders, not timings")
        return difference_figure(path, minus, variable)
    if path.is_dir():
        return folder_figure(path, variable)
    if is_series(path):
        return series_figure(path, variable)
    return (timings_figure if holds_timings(path) else snapshot_figure)(path, variable)
