"""Units for labels."""

from __future__ import annotations

from matplotlib.ticker import EngFormatter

from .._dates import DAY, YEAR

TIME_UNITS = (("years", YEAR), ("days", DAY), ("hours", 3600), ("minutes", 60))
BYTE_UNITS = (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10))
TIMES = "\N{MULTIPLICATION SIGN}"


def shown_units(units: str) -> str:
    return {"degC": "°C", "W m-2": "W/m²", "W m-1": "W/m", "1": ""}.get(units, units)


def with_units(name: str, units: str) -> str:
    shown = shown_units(units)
    return f"{name} ({shown})" if shown else name


def time_unit(seconds: float) -> tuple[str, float]:
    return next((unit for unit in TIME_UNITS if seconds >= 2 * unit[1]), ("s", 1))


def with_prefix(value: float, unit: str) -> str:
    """Three figures, as in 41.0 µs."""
    rounded = f"{value:.2e}"
    places = 2 - int(rounded.split("e")[1]) % 3
    return str(EngFormatter(unit, places)(float(rounded))) if value else "0"


def byte_size(count: float) -> str:
    name, size = next((unit for unit in BYTE_UNITS if count >= unit[1]), ("B", 1))
    return f"{count / size:.4g} {name}"


def multiple(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}{TIMES}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def dimensions(sides: tuple[int, int]) -> str:
    return f"{sides[0]} {TIMES} {sides[1]}"
