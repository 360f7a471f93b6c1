"""Decides what a path holds, and so which picture it gets."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure

from .comparison import read_comparison
from .map_figures import difference_figure, run_figure, snapshot_figure
from .messages import notify, refuse
from .records import read_record
from .size_figure import size_figure
from .snapshots import SNAPSHOT_NAMES
from .sweep_figure import sweep_figure
from .transfers import read_transfers
from .transfers_figure import transfers_figure

KINDS = ("compare", "transfers")  # each is also the name of its files


def holds_timings(file: Path) -> bool:
    if file.suffix.lower() == ".csv":
        return file.stem.startswith(KINDS) or file.with_suffix(".json").is_file()
    return file.suffix.lower() == ".json"


def record_beside(table: Path) -> Path:
    record = table.with_suffix(".json")
    if not table.is_file():
        refuse(f"{table}: no such file or folder")
    if not record.is_file():
        refuse(f"{table}: needs {record.name} beside it, which has the machine and the warnings")
    notify(f"drawing {record}, which has the same timings with the machine and the warnings")
    return record


def timings_figure(file: Path) -> Figure:
    record = read_record(record_beside(file) if file.suffix.lower() == ".csv" else file, KINDS)
    if record["kind"].text() == "transfers":
        return transfers_figure(read_transfers(record))
    comparison = read_comparison(record)
    return size_figure(comparison) if len(comparison.sizes) == 1 else sweep_figure(comparison)


def timings_in(folder: Path) -> list[Path]:
    choices = ([folder / f"{kind}{suffix}" for suffix in (".json", ".csv")] for kind in KINDS)
    found = (next(filter(Path.is_file, files), None) for files in choices)
    return [file for file in found if file]


def folder_figure(folder: Path) -> Figure:
    """A run comes first, because only its folder can name it."""
    files = timings_in(folder)
    is_run = not files or any(folder.glob(SNAPSHOT_NAMES))
    if others := files if is_run else files[1:]:
        drawn, names = "the run" if is_run else files[0].name, " or ".join(map(str, others))
        notify(f"drawing {drawn} in {folder}; for its other results, give {names}")
    return run_figure(folder) if is_run else timings_figure(files[0])


def figure_of(path: Path, minus: Path | None = None) -> Figure:
    if minus:
        for each in (path, minus):
            if not each.is_dir() and holds_timings(each):
                refuse(f"{each}: --minus takes snapshots or runs' folders, not timings")
        return difference_figure(path, minus)
    if path.is_dir():
        return folder_figure(path)
    return timings_figure(path) if holds_timings(path) else snapshot_figure(path)
