"""Reduces a run of the energy balance to its last whole year, a snapshot at a time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._dates import DAY, SLACK, YEAR, is_whole, period_of
from .._stamps import Stamp
from .snapshots import Snapshot, Values, read_snapshot, require_alike
from .years import Span, Year, last_whole_year

ADVICE = "set output.every = 1 mo and output.average = on"


@dataclass(frozen=True)
class Seasons:
    range: Snapshot  # each cell's highest value less its lowest
    cycle: Values  # zonal means, by calendar month and row


@dataclass(frozen=True)
class Climate:
    mean: Snapshot  # without a year, the last snapshot
    year: Year | None = None
    seasons: Seasons | None = None
    caveats: Sequence[str] = ()  # what it lacks or only estimates, and why

    @property
    def basis(self) -> str:
        if self.year is None:
            is_solved = self.mean.stamp.steady and self.mean.stamp.step > 0
            return "the steady state" if is_solved else f"the last state, {self.mean.title}"
        period = period_of(self.year.start, self.year.end)
        if self.year.end - self.year.start > 1 + SLACK:
            return f"the last long mean, {period}"
        return f"the last whole year, {period}, from {self.year.source}"


def shares_of_months(span: Span) -> Values:
    """How much of each calendar month a span of up to a year covers."""
    january = math.floor(span.start)
    shares = [12 * span.within(january + m / 12, january + (m + 1) / 12) for m in range(24)]
    return np.asarray(np.add(shares[:12], shares[12:]))


def reduce_year(year: Year, variable: str | None) -> tuple[Snapshot, Seasons]:
    last = read_snapshot(year.stamps[-1].path, variable)
    mean, low, high = np.zeros_like(last.values), last.values.copy(), last.values.copy()
    cycle = np.zeros((12, len(last.rows)))
    for stamp in year.stamps:
        snapshot = last if stamp == last.stamp else read_snapshot(stamp.path, variable)
        require_alike(snapshot, last)
        np.minimum(low, snapshot.values, out=low)
        np.maximum(high, snapshot.values, out=high)
        for span in (span for span in year.spans if span.stamp is stamp):
            mean += (span.end - span.start) / (year.end - year.start) * snapshot.values
            cycle += np.outer(shares_of_months(span), snapshot.zonal_mean)
    title = f"seasonal range: highest less lowest of {year.source}"
    seasons = Seasons(replace(last, title=title, values=high - low), cycle)
    return replace(last, title=year.title, values=mean), seasons


def why_no_year(stamps: Sequence[Stamp]) -> str:
    years = stamps[-1].end - stamps[0].start
    if years < 1 - 1e-6:
        return f"its snapshots span {years * YEAR / DAY:.4g} days, which is less than a year"
    if not stamps[-1].averaged:
        return f"its snapshots are instants, too far apart for an annual mean; {ADVICE}"
    return "its snapshots leave gaps in the last year"


def caveats_of(year: Year, seasonal: bool) -> list[str]:
    caveats = []
    if year.has_instants:
        caveats.append("the annual mean is estimated from instants; set output.average = on")
    if year.is_ragged:
        caveats.append("the annual mean is an estimate, since means reach across the year's ends")
    if seasonal and not is_whole(year.end - year.start):
        caveats.append("the mean is not of whole years, so some seasons count more than others")
    if seasonal and len(year.stamps) == 1:
        caveats.append(f"the means are of a year or more, so they show no seasons; {ADVICE}")
    elif seasonal and not year.is_monthly:
        caveats.append(
            f"snapshots are up to {12 * year.resolution:.2g} months apart, "
            "so the seasonal cycle is coarse and its range too small"
        )
    return caveats


def climate_of(stamps: Sequence[Stamp], variable: str | None) -> Climate:
    last = stamps[-1]
    if last.steady:
        return Climate(read_snapshot(last.path, variable))
    year = last_whole_year(stamps)
    if year is None:
        state = read_snapshot(last.path, variable)
        caveat = f"the last state stands in for the last whole year: {why_no_year(stamps)}"
        if state.settings.get("output.keep") == str(len(stamps)) and stamps[0].step:
            caveat += f"; output.keep leaves only {len(stamps)}"
        return Climate(state, caveats=[caveat] * last.seasonal)
    mean, seasons = reduce_year(year, variable)
    has_seasons = last.seasonal and len(year.stamps) > 1
    return Climate(mean, year, seasons if has_seasons else None, caveats_of(year, last.seasonal))
