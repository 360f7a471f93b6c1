"""Chooses the colour scale of a map."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from matplotlib.colors import LogNorm, Normalize

from .pulses import LOG_DECADES, UNDERSHOOT, is_pulse
from .snapshots import FLUXES, Snapshot, Values

FADED_DECADES = 3  # that are left below the last peak, on a scale for a whole run


@dataclass(frozen=True)
class Scale:
    norm: Normalize
    colours: str
    extend: str = "neither"

    @property
    def is_log(self) -> bool:
        return isinstance(self.norm, LogNorm)


def centred_scale(values: Values) -> Scale:
    """A few extreme cells, as on a coast, go off the scale rather than bleach all the others."""
    largest = float(np.abs(values).max())
    usual = float(np.quantile(np.abs(values), 0.998))
    if largest / 100 < usual < largest / 1.5:
        return Scale(Normalize(-usual, usual), "RdBu_r", "both")
    return Scale(Normalize(-(largest or 1), largest or 1), "RdBu_r")


def log_scale(low: float, high: float, last_peak: float) -> Scale:
    floor = min(high / 10**LOG_DECADES, last_peak / 10**FADED_DECADES)
    floor = max(low, floor, high / 10 ** (2 * LOG_DECADES))
    return Scale(LogNorm(floor, high, clip=True), "magma", "min" if low < floor else "neither")


def linear_scale(variable: str, values: Values) -> Scale:
    low, high = float(values.min()), float(values.max())
    if min(-low, high) > (0 if variable in FLUXES else 0.7 * max(-low, high)):
        return Scale(Normalize(-max(-low, high), max(-low, high)), "RdBu_r")
    if high - low <= 1e-12 * abs(high):
        margin = abs(high) / 10 or 1
        return Scale(Normalize(low - margin, high + margin), "viridis")
    return Scale(Normalize(low, high), "viridis")


def climate_scale(variable: str, values: Values) -> Scale:
    """A quantity has the same colours in every picture of the energy balance."""
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-9 * abs(high):
        return linear_scale(variable, np.array([high]))
    if variable in ("net_radiation", *FLUXES):
        return Scale(Normalize(-max(-low, high), max(-low, high)), "RdBu_r")
    colours = {"albedo": "cividis", "insolation": "inferno"}.get(variable, "RdYlBu_r")
    return Scale(Normalize(low, high), colours)


def scale_of(snapshot: Snapshot, began_as_pulse: bool = False) -> Scale:
    values = snapshot.in_use
    if is_pulse(snapshot, began_as_pulse):
        return log_scale(values.min(), values.max(), values.max())
    return (climate_scale if snapshot.stamp.climate else linear_scale)(snapshot.variable, values)


def common_scale(snapshots: Iterable[Snapshot]) -> Scale:
    """It spans them all, and holds one at a time. They are in order."""
    lows, highs, pulses = [], [], [False]
    for last in snapshots:
        lows.append(float(np.nanmin(last.values)))
        highs.append(float(np.nanmax(last.values)))
        pulses.append(is_pulse(last, pulses[-1]))
    low, high = min(lows), max(highs)
    has_faded = any(pulses) and highs[-1] < high / 10
    if (pulses[-1] or has_faded) and low >= -UNDERSHOOT * high:
        return log_scale(low, high, highs[-1])
    choose = climate_scale if last.stamp.climate else linear_scale
    return choose(last.variable, np.array([low, high]))


def scales_for(first: Snapshot, last: Snapshot) -> tuple[Scale, Scale]:
    """One scale for both maps, unless it would flatten the pattern of either."""
    own = scale_of(first), scale_of(last, is_pulse(first))
    before, after = first.in_use, last.in_use
    spread = max(before.max(), after.max()) - min(before.min(), after.min())
    if own[1].is_log:
        apart = before.max() > 100 * after.max()
    else:
        apart = own[0].is_log or any(0 < np.ptp(each) < spread / 5 for each in (before, after))
    shared = common_scale((first, last))
    return own if apart or shared.is_log != own[1].is_log else (shared, shared)
