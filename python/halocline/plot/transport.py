"""The heat that an energy balance carries northward across each latitude."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from .._stamps import opened
from .climate import Climate, reduce_year
from .graticule import latitude_label
from .page import MUTED
from .snapshots import Snapshot, Values, read_snapshot
from .zonal_charts import draw_by_latitude

FLUX = "flux_y"  # in W/m
PETAWATT = 1e15


@dataclass(frozen=True)
class Transport:
    flux: Snapshot
    mean: Values  # PW, by row
    cycle: Values | None  # the same, by calendar month

    def __sub__(self, other: Transport) -> Transport:
        return Transport(self.flux, self.mean - other.mean, None)

    @property
    def peaks(self) -> str:
        """Each way in which it flows at all."""
        peaks = []
        for flow, way in ((self.mean, "northward"), (-self.mean, "southward")):
            if flow.max() > np.abs(flow).max() / 100:
                latitude = latitude_label(round(self.flux.rows[flow.argmax()]), 0)
                peaks.append(f"{flow.max():.3g} PW {way} at {latitude}")
        return " and ".join(peaks)


def lengths_in_use(flux: Snapshot) -> Values:
    """Of each row, in metres. The planet's radius follows from the area of a cell."""
    west, east, south, north = np.radians(flux.extent)
    width, height = (east - west) / flux.cells[0], (north - south) / flux.cells[1]
    with opened(flux.stamp.path) as file:
        area = float(file["cell_area"][0, 0])
    radius = math.sqrt(area / (width * (math.sin(south + height) - math.sin(south))))
    cells = np.isfinite(flux.values).sum(axis=1)
    return np.asarray(cells * radius * width * np.cos(np.radians(flux.rows)))


def transport_of(climate: Climate) -> Transport | None:
    """Of the same time as the climate's map. A restart may have added the flux only later."""
    last, year = climate.mean, climate.year
    if not last.stamp.climate or last.grid or last.cells[1] == 1:
        return None
    for stamp in year.stamps if year else [last.stamp]:
        with opened(stamp.path) as file:
            if FLUX not in file.variables:
                return None
    flux, seasons = (
        reduce_year(year, FLUX) if year else (read_snapshot(last.stamp.path, FLUX), None)
    )
    lengths = lengths_in_use(flux) / PETAWATT
    is_monthly = year and year.is_monthly and climate.seasons
    cycle = np.nan_to_num(seasons.cycle) * lengths if seasons and is_monthly else None
    return Transport(flux, np.nan_to_num(flux.zonal_mean) * lengths, cycle)


def draw_transport(axes: Axes, transport: Transport, label: str = "transport (PW)") -> None:
    title = "northward heat transport"
    draw_by_latitude(axes, transport.flux, transport.mean, transport.cycle, title, label)
    axes.axvline(0, color=MUTED, linewidth=0.7, zorder=1)
