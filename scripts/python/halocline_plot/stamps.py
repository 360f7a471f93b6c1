"""What a snapshot says of its run, and of the time that it stands for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import netCDF4

from .dates import DAY, YEAR, date_of, period_of
from .messages import refuse
from .units import time_unit

SNAPSHOT_NAMES = "snapshot-" + "[0-9]" * 12 + ".nc"


@dataclass(frozen=True)
class Stamp:
    path: Path
    step: int
    seconds: float  # from step 0
    averaged: float  # the seconds before that of which it is the mean; 0 for an instant
    origin: float  # the calendar year of step 0, with its fraction
    climate: bool  # of the energy balance
    seasonal: bool  # under a sun with seasons
    steady: bool

    @property
    def start(self) -> float:
        return self.origin + (self.seconds - self.averaged) / YEAR

    @property
    def end(self) -> float:
        return self.origin + self.seconds / YEAR

    @property
    def first_step(self) -> int:
        return round(self.step * (1 - self.averaged / self.seconds)) if self.averaged else self.step

    @property
    def title(self) -> str:
        if self.steady:
            return "steady state" if self.step else "first guess at the steady state"
        if self.climate and self.averaged:
            return f"mean of {period_of(self.start, self.end)}"
        if self.climate:
            return f"{date_of(self.end)} (step {self.step})"
        unit, length = time_unit(self.seconds)
        end = f"{self.seconds / length:.4g} {unit} (step {self.step})"
        start = (self.seconds - self.averaged) / length
        return f"mean from {start:.4g} to {end}" if self.averaged else end


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong with a snapshot into a refusal."""
    if not path.is_file():
        refuse(f"{path}: no such file or folder")
    try:
        yield
    except (OSError, RuntimeError) as error:
        refuse(f"{path}: cannot read it as a snapshot: {getattr(error, 'strerror', error)}")
    except (AttributeError, KeyError, IndexError, TypeError, ValueError):
        refuse(f"{path}: not a halocline snapshot; give a snapshot-*.nc or a run's folder")


def time_bounds(file: netCDF4.Dataset) -> tuple[float, float]:
    """In seconds on the time axis, which in a branch goes on from the parent's."""
    if "time" not in file.variables:
        return float(file.seconds), float(file.seconds)
    unit = DAY if file["time"].units.startswith("days") else 1
    bounds = file["time_bnds"][0] if "time_bnds" in file.variables else file["time"][:]
    return unit * float(bounds[0]), unit * float(bounds[-1])


def read_stamp(path: Path) -> Stamp:
    # A run may have thousands, and xarray takes several times as long to open one.
    with reading(path), netCDF4.Dataset(path.resolve()) as file:
        lines = getattr(file, "settings", "").splitlines()
        settings = {key: value for key, _, value in (line.partition(" = ") for line in lines)}
        climate = settings.get("model.kind") == "energy-balance"
        start, end = time_bounds(file)
        return Stamp(
            path=path,
            step=int(file.step),
            seconds=float(file.seconds),
            averaged=end - start,
            origin=float(settings.get("time.start_year", 0)) + (end - float(file.seconds)) / YEAR,
            climate=climate,
            seasonal=climate and settings.get("sun.insolation") == "seasonal",
            steady=settings.get("time.scheme") == "steady",
        )


def snapshots_in(folder: Path) -> list[Path]:
    paths = sorted(folder.glob(SNAPSHOT_NAMES))
    if not paths:
        refuse(f"{folder}: no snapshots here; is it a run's folder, and output.every not 'never'?")
    return paths


def last_stamp(path: Path) -> Stamp:
    """Of a snapshot, or of a run's folder."""
    return read_stamp(snapshots_in(path)[-1] if path.is_dir() else path)


def stamps_in(folder: Path) -> list[Stamp]:
    return [read_stamp(path) for path in snapshots_in(folder)]


def without_overlaps(stamps: Sequence[Stamp]) -> list[Stamp]:
    """A run that ended between two snapshots, and then went on, left a mean that the next holds."""
    kept: list[Stamp] = []
    for stamp in reversed(stamps):
        if not kept or stamp.step <= kept[-1].first_step:
            kept.append(stamp)
    return kept[::-1]
