"""Units for labels."""

from __future__ import annotations

TIME_UNITS = (("years", 365.2425 * 86400), ("days", 86400), ("hours", 3600), ("minutes", 60))


def with_units(name: str, units: str) -> str:
    shown = {"degC": "°C", "1": ""}.get(units, units)
    return f"{name} ({shown})" if shown else name


def time_unit(seconds: float) -> tuple[str, float]:
    return next((unit for unit in TIME_UNITS if seconds >= 2 * unit[1]), ("s", 1))
