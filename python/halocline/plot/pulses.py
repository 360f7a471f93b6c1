"""Tells a pulse or a plume, which only a logarithmic scale can show, from other fields."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from .settings import Settings, mentions
from .snapshots import Snapshot

LOG_DECADES = 6
UNDERSHOOT = 0.01  # of the peak: what rounding, a tolerance or a long step may leave below 0


def is_release(settings: Settings) -> bool:
    is_climate = settings.get("model.kind") == "energy-balance"
    return not is_climate and mentions(settings, "point", "model.initial", "model.source")


def is_pulse(snapshot: Snapshot, began_as_one: bool = False) -> bool:
    """A peak over a background of 0, and so narrow that a linear map is blank.

    One that is known to have spread from a point counts until it has filled half of the cells.
    """
    values = snapshot.in_use
    peak = values.max()
    if snapshot.stamp.climate or not -UNDERSHOOT * peak <= values.min() < peak / 100:
        return False
    has_spread = began_as_one or (is_release(snapshot.settings) and not snapshot.is_flux)
    return bool(np.mean(values > peak / 10) < (0.5 if has_spread else 0.02))


def power_of_ten(value: float, _position: int) -> str:
    """The default labels are mathtext, which is turned off."""
    return f"{value:.0e}"


def use_log_axis(axes: Axes, floor: float, peak: float, gaps: bool = False) -> None:
    """At a value of 0 a line drops off the chart, or with `gaps` it breaks."""
    axes.set_ylim(floor, 2 * peak)
    axes.set_yscale("log", nonpositive="mask" if gaps else "clip")
    axes.yaxis.set_major_formatter(FuncFormatter(power_of_ten))
    axes.minorticks_off()
