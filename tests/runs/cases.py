"""Cases that several test files use. Their formulas are also valid for scheme.py."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness import Case

SMALL: Case = {
    "grid.nx": 24,
    "grid.ny": 18,
    "model.initial": "2 + sin(9 * x + 4 * y * y)",
    "time.end": "10 steps",
}

GLOBE: Case = {
    "grid.geometry": "sphere",
    "grid.nx": 36,
    "grid.ny": 18,
    "model.initial": "15 + 10 * cos(lat * pi / 180) * sin(lon * pi / 180) + lat / 20",
    "model.diffusivity": 1e5,
    "model.mask": "1 - (lon > 100) * (lon < 160) * (lat > -20) * (lat < 50)",
    "time.end": "10 d",
}

# An energy balance with seasons and ice, on 8 steps a year.
WORLD: Case = {
    "grid.geometry": "sphere",
    "grid.nx": 20,
    "grid.ny": 13,
    "model.kind": "energy-balance",
    "model.initial": "25 - 50 * sin(lat * pi / 180)^2",
    "model.capacity": "3e7 + 2e7 * sin(lon * pi / 90)",
    "radiation.ice_albedo": 0.6,
    "time.step": "1.5 mo",
    "time.end": "2 y",
}

# In these formulas X and Y stand for the coordinates, in radians on the sphere.
ROUGH = "1 + sin(37 * X + 11 * Y * Y) + cos(53 * X * Y)"
ISLANDS = "sin(23 * X) * cos(17 * Y) + 0.3 * sin(131 * X * Y) < 0.5"
VALUES = {"fixed": "fixed 2 + sin(5 * X + 3 * Y)", "flux": "flux 3 * cos(4 * X - 7 * Y)"}

COEFFICIENTS: dict[str, Case] = {
    "constant": {"model.diffusivity": 0.7, "model.capacity": 1.9},
    "by-row": {"model.diffusivity": "1 + 0.6 * sin(9 * Y)", "model.capacity": "2 + cos(4 * Y)"},
    "by-cell": {
        "model.diffusivity": "1 + 0.6 * sin(9 * X + 5 * Y)",
        "model.capacity": "2 + cos(3 * X * Y)",
    },
    "diffusivity": {"model.diffusivity": "1 + 0.6 * sin(9 * X + 5 * Y)"},
    "capacity": {"model.capacity": "2 + cos(3 * X * Y)"},
}

FORCINGS: dict[str, Case] = {
    "unforced": {},
    "constant": {"model.source": 40, "model.damping": 25},
    "by-row": {"model.source": "60 * sin(7 * Y)", "model.damping": "30 + 20 * cos(3 * Y)"},
    "by-cell": {"model.source": "60 * sin(7 * X - Y)", "model.damping": "30 + 20 * cos(X * Y)"},
    "source": {"model.source": "60 * sin(7 * X - Y)"},
    "damping": {"model.damping": "30 + 20 * cos(5 * X + Y)"},
}

# West, east, south and north: between them, every kind on every side.
WALLS = (
    ("fixed", "flux", "insulated", "fixed"),
    ("flux", "insulated", "periodic", "periodic"),
    ("periodic", "periodic", "fixed", "flux"),
    ("insulated", "fixed", "flux", "insulated"),
)
PERIODIC = ("periodic",) * 4
INSULATED = ("insulated",) * 4


@dataclass(frozen=True)
class Physics:
    """A case but for its size and length."""

    geometry: str = "plane"
    coefficients: str = "constant"
    masked: bool = False
    forcing: str = "unforced"
    walls: Sequence[str] = PERIODIC

    @property
    def name(self) -> str:
        mask = ["masked"] if self.masked else []
        walls = ".".join(wall[:3] for wall in self.walls)
        return "-".join([self.geometry, self.coefficients, *mask, self.forcing, walls])

    def case(self, nx: int, ny: int, steps: int) -> Case:
        case = {
            **self._extent(),
            "grid.nx": nx,
            "grid.ny": ny,
            "model.initial": ROUGH,
            "model.mask": ISLANDS if self.masked else 1,
            **COEFFICIENTS[self.coefficients],
            **FORCINGS[self.forcing],
            "time.end": f"{steps} steps",
        }
        for side, wall in zip(("west", "east", "south", "north"), self.walls):
            case[f"boundary.{side}"] = VALUES.get(wall, wall)
        return {key: self._with_coordinates(str(value)) for key, value in case.items()}

    def _extent(self) -> Case:
        if self.geometry == "plane":
            return {"grid.x": "0.1 1.4", "grid.y": "-0.2 0.8"}
        lon = "-180 180" if self.walls[0] == "periodic" else "-30 70"
        return {"grid.geometry": "sphere", "grid.lon": lon, "grid.lat": "-55 65", "grid.radius": 2}

    def _with_coordinates(self, text: str) -> str:
        x, y = ("x", "y") if self.geometry == "plane" else ("(lon * pi / 180)", "(lat * pi / 180)")
        return re.sub(r"\bY\b", y, re.sub(r"\bX\b", x, text))


# For each form of the kernel, a geometry, coefficients and mask to go with each row of WALLS.
_SETTINGS = {
    "uniform": [("plane", "constant", False)] * 4,
    "rows": [
        ("sphere", "constant", True),
        ("plane", "constant", True),
        ("sphere", "by-row", False),
        ("sphere", "by-row", True),
    ],
    "cells": [
        ("plane", "by-cell", False),
        ("plane", "diffusivity", True),
        ("sphere", "by-cell", True),
        ("sphere", "capacity", False),
    ],
}

# Every form, with and without forcing, with every kind of wall on every side.
EVERY_FORM = [
    (form, Physics(*setting, forcing if forced else "unforced", walls))
    for form, settings in _SETTINGS.items()
    for forced in (False, True)
    for setting, walls, forcing in zip(settings, WALLS, ("by-cell", "constant", "by-row", "source"))
]
