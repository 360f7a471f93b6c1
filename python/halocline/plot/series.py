"""Reads a run's series.csv, which may have millions of rows."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from .._dates import SLACK, YEAR
from .._folders import final_step
from .._series import TITLES
from .messages import refuse
from .settings import Settings, settings_in
from .snapshots import Values

NAME = "series.csv"
BLOCK = 1 << 22  # characters
STRETCHES = 2000  # more than a chart has pixels


@dataclass(frozen=True)
class TimeSeries:
    settings: Settings  # empty if the file is away from its run
    origin: float  # the calendar year of step 0
    seconds: Values
    mean: Values
    points: dict[str, Values]

    @property
    def variable(self) -> str:
        return self.settings.get("model.variable", "value")

    @property
    def climate(self) -> bool:
        return self.settings.get("model.kind") == "energy-balance"

    @property
    def years(self) -> Values:
        return self.origin + self.seconds / YEAR


def titles_of(path: Path) -> list[str]:
    """Empty unless it is a series of halocline's."""
    if not path.is_file():
        return []
    with path.open(encoding="utf-8", errors="replace") as file:
        titles = file.readline(BLOCK).strip().split(",")
    return titles if titles[: len(TITLES)] == TITLES else []


def blocks_of(file: TextIO, columns: int) -> Iterator[Values]:
    while lines := file.readlines(BLOCK):
        # A kill, or a run that is under way, leaves a part of the last line.
        if whole := [line for line in lines if line.endswith("\n") and line.strip()]:
            yield np.loadtxt(whole, delimiter=",", ndmin=2).reshape(len(whole), columns)


def read_series(path: Path) -> TimeSeries | None:
    """Up to the run's end. None for another kind of file, or one without a row yet."""
    titles = titles_of(path)
    if not titles:
        return None
    in_run = path.name == NAME
    end = final_step(path.parent) if in_run else None
    with path.open(encoding="utf-8", errors="replace") as file:
        file.readline()
        try:
            blocks = list(blocks_of(file, len(titles)))
        except ValueError:
            refuse(f"{path}: expected {len(titles)} numbers on each line")
    table = np.concatenate([np.empty((0, len(titles))), *blocks])
    if end is not None:
        table = table[: np.searchsorted(table[:, 0], end, side="right")]
    if not len(table):
        return None
    _, seconds, years, mean, _, *points = table.T
    settings = settings_in(path.parent) if in_run else {}
    origin = years[0] - seconds[0] / YEAR
    return TimeSeries(settings, origin, seconds, mean, dict(zip(titles[len(TITLES) :], points)))


def thinned(times: Values, values: Values) -> tuple[Values, Values]:
    """The ends, and the lowest and highest of each stretch, so that no peak is lost."""
    length = len(values) // STRETCHES
    if length <= 2:
        return times, values
    kept = [0, len(values) - 1]
    for start in range(0, len(values), length):
        stretch = values[start : start + length]
        kept += [start + int(stretch.argmin()), start + int(stretch.argmax())]
    rows = np.unique(kept)
    return times[rows], values[rows]


def yearly_means(years: Values, values: Values) -> tuple[Values, Values]:
    """The middle and the mean of each whole calendar year, by the trapezoidal rule."""
    edges = np.arange(math.ceil(years[0] - SLACK), math.floor(years[-1] + SLACK) + 1.0)
    integral = np.append(0, np.cumsum(np.diff(years) * (values[1:] + values[:-1]) / 2))
    return edges[:-1] + 0.5, np.diff(np.interp(edges, years, integral))
