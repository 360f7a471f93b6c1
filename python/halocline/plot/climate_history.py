"""The global mean, imbalance and ice area of an energy balance, through the whole run."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from .._dates import SLACK
from .._stamps import Stamp, without_overlaps
from .charts import tidy
from .diagnostics import read_diagnostics
from .page import MUTED
from .snapshots import Values
from .years import Year, last_whole_year, spans_of

COLUMNS = ("mean", "imbalance", "ice_area")
MOST_CYCLES = 30  # years; the seasons of more would be a band that hides the trend
MILLION_KM2 = 1e12  # square metres


@dataclass(frozen=True)
class Series:
    times: Values  # calendar years; for a mean, its middle
    values: dict[str, Values]  # by column


@dataclass(frozen=True)
class History:
    rows: Series
    years: Series

    @property
    def shows_rows(self) -> bool:
        return self.years.times.size <= MOST_CYCLES


def stamps_of_rows(table: dict[str, Values], stamps: Sequence[Stamp]) -> list[Stamp]:
    """Its snapshot says what a row is the mean of. If that is gone, the last one's settings do."""
    by_step, last = {stamp.step: stamp for stamp in stamps}, stamps[-1]
    lengths = np.diff(table["time"], prepend=table["time"][0]) * last.among_means
    return [
        by_step.get(int(step)) or replace(last, step=int(step), seconds=time, averaged=length)
        for step, time, length in zip(table["step"], table["time"], lengths)
    ]


def annual_means(rows: Sequence[Stamp], columns: dict[str, Values], year: Year | None) -> Series:
    """Of that year, and of each before it that the rows cover."""
    spans = spans_of(rows)
    if year is None or not spans or len(year.stamps) == 1:
        return Series(np.empty(0), {name: np.empty(0) for name in columns})
    place = {stamp.step: index for index, stamp in enumerate(rows)}
    chosen = [place[span.stamp.step] for span in spans]
    starts, ends = np.array([(span.start, span.end) for span in spans]).T
    firsts = year.start - np.arange(math.floor(year.start - starts[0] + SLACK), -1, -1)
    times, means = [], []
    values = np.array([column[chosen] for column in columns.values()])
    for first in firsts:
        weights = np.maximum(np.minimum(ends, first + 1) - np.maximum(starts, first), 0)
        if weights.sum() > 1 - 3 * SLACK:
            times.append(first + 0.5)
            means.append(values @ weights)
    by_column = np.reshape(means, (len(times), len(columns))).T
    return Series(np.array(times), dict(zip(columns, by_column)))


def read_history(folder: Path, stamps: Sequence[Stamp], year: Year | None) -> History | None:
    table = read_diagnostics(folder, ("step", "time", *COLUMNS))
    if not table:
        return None
    table["ice_area"] /= MILLION_KM2
    rows = without_overlaps(stamps_of_rows(table, stamps))
    # Among means, the instant at the start would look like a jump; a first guess is no result.
    if len(rows) > 1 and rows[0].step == 0 and (rows[1].averaged or rows[1].steady):
        rows = rows[1:]
    chosen = np.isin(table["step"], [stamp.step for stamp in rows])
    columns = {name: table[name][chosen] for name in COLUMNS}
    times = np.array([(stamp.start + stamp.end) / 2 for stamp in rows])
    # With output.keep, the rows may cover years where the snapshots do not.
    years = annual_means(rows, columns, year or last_whole_year(rows))
    return History(Series(times, columns), years)


def draw_history(panels: Sequence[Axes], history: History, titles: Sequence[str]) -> None:
    rows, years = history.rows, history.years
    for axes, name, title in zip(panels, COLUMNS, titles):
        tidy(axes, title)
        if history.shows_rows:
            marker = "." if rows.times.size <= 30 else ""
            colour = "#8fb8d8" if years.times.size else "black"
            look = {"color": colour, "marker": marker, "label": "each snapshot"}
            axes.plot(rows.times, rows.values[name], linewidth=1, **look)
        if years.times.size:
            marker = "." if years.times.size <= 50 else ""
            look = {"color": "black", "marker": marker, "label": "annual mean"}
            axes.plot(years.times, years.values[name], **look)
        if name == "imbalance":
            axes.axhline(0, color=MUTED, linewidth=0.7, zorder=1)
        axes.set_xlabel("year", fontsize=9)
        axes.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
        axes.ticklabel_format(useOffset=False)
