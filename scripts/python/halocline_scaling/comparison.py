"""Reads the compare.json that `halocline compare` writes. All times are in seconds."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .files import json_document

FILE_NAME = "compare.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Spread:
    min: float
    median: float
    max: float


@dataclass(frozen=True)
class Link:
    """What leaves one rank. The default delays nothing."""

    latency: float = 0.0
    bandwidth: float = math.inf  # bytes a second

    def __str__(self) -> str:
        rate = "unlimited" if self.bandwidth == math.inf else f"{self.bandwidth / 1e9:g}"
        return "none" if self == Link() else f"{self.latency * 1e6:g} us, {rate} GB/s"


@dataclass(frozen=True)
class Parts:
    kernels: float  # a step without the exchange
    exchange: float  # a step without the kernels


@dataclass(frozen=True)
class Timing:
    """One mode, at one depth and size."""

    mode: str
    chosen: str  # the mode that ran, which differs only for auto
    depth: int
    nx: int
    ny: int
    tile: tuple[int, int]
    layout: tuple[int, int]
    steps: int
    checksum: str
    seconds_per_step: Spread
    parts: Parts | None  # None for the implicit solver, which cannot run them apart
    hidden: float | None  # the share of the exchange that the kernels hide
    bytes_per_step: float  # sent by all ranks
    rim: float  # a step's kernels that wait for the exchange
    form: str
    steps_per_pass: int
    overlap: bool

    @property
    def alone(self) -> Parts:
        """For a forecast, which has refused the timings that have no parts."""
        assert self.parts
        return self.parts

    @property
    def cells_per_second(self) -> float:
        return self.nx * self.ny / self.seconds_per_step.median


@dataclass(frozen=True)
class Comparison:
    version: str
    device: str
    cards: tuple[str, ...]
    ranks: int
    nodes: int
    ranks_per_card: int
    link: Link | None  # injected
    repeat: int
    settings: dict[str, str]
    timings: tuple[Timing, ...]
    unavailable: dict[str, str]  # the reason, by mode

    @property
    def disclaimers(self) -> list[str]:
        """Why these are not the times of ranks that each have a GPU; empty if they are."""
        reasons = {
            "the device is emulated": self.device == "emulated",
            "the device is the CPU": self.device == "cpu",
            "ranks share a card": self.device == "cuda" and self.ranks_per_card > 1,
            "the link's delay is injected": self.link is not None,
        }
        return [reason for reason, holds in reasons.items() if holds]


def _positive(value: Any) -> float:
    if not 0 < value < math.inf:
        raise ValueError(f"{value} is not a positive number")
    return float(value)


def _not_negative(value: Any) -> float:
    return 0.0 if value == 0 else _positive(value)


def _count(value: Any) -> int:
    return math.ceil(_positive(value))


def _link(link: Any) -> Link:
    bandwidth = math.inf if link["bandwidth"] is None else _positive(link["bandwidth"])
    return Link(_not_negative(link["latency"]), bandwidth)


def _pair(values: Any) -> tuple[int, int]:
    first, second = values
    return _count(first), _count(second)


def _parts(run: Any) -> Parts | None:
    if run["form"] == "bands":
        return None
    return Parts(_positive(run["kernels_alone"]), _not_negative(run["exchange_alone"]))


def _timing(run: Any) -> Timing:
    seconds = [_positive(run["seconds_per_step"][key]) for key in ("min", "median", "max")]
    if seconds != sorted(seconds):
        raise ValueError(f"the min, median and max are {seconds}")
    return Timing(
        mode=str(run["mode"]),
        chosen=str(run.get("chosen", run["mode"])),
        depth=_count(run["depth"]),
        nx=_count(run["nx"]),
        ny=_count(run["ny"]),
        tile=_pair(run["tile"]),
        layout=_pair(run["layout"]),
        steps=_count(run["steps"]),
        checksum=str(run["checksum"]),
        seconds_per_step=Spread(*seconds),
        parts=_parts(run),
        hidden=None if run["hidden"] is None else float(run["hidden"]),
        bytes_per_step=float(run["bytes_per_step"]),
        rim=_not_negative(run["phases"]["rim"]["mean"]),
        form=str(run["form"]),
        steps_per_pass=_count(run["steps_per_pass"]),
        overlap=bool(run["overlap"]),
    )


def read_comparison(path: Path) -> Comparison:
    with json_document(path, "compare", FORMAT_VERSION) as document:
        machine, runs = document["machine"], document["runs"]
        return Comparison(
            version=str(document["version"]),
            device=str(machine["device"]),
            cards=tuple(str(card) for card in machine["cards"]),
            ranks=int(machine["ranks"]),
            nodes=_count(machine["nodes"]),
            ranks_per_card=int(machine["ranks_per_card"] or 0),
            link=None if document["link"] is None else _link(document["link"]),
            repeat=_count(document["repeat"]),
            settings={str(key): str(value) for key, value in document["settings"].items()},
            timings=tuple(_timing(run) for run in runs if run["status"] == "ok"),
            unavailable={
                str(run["mode"]): str(run["reason"]) for run in runs if run["status"] != "ok"
            },
        )
