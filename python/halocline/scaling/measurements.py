"""Reads the comparisons that a forecast rests on, and judges whether they can bear one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .comparison import FILE_NAME, Comparison, Timing, read_comparison
from .messages import InputError, counted

ENOUGH_SIZES = 3
ENOUGH_REPEATS = 3


@dataclass(frozen=True)
class Source:
    path: Path
    comparison: Comparison

    @property
    def periodic(self) -> tuple[bool, bool]:
        settings = self.comparison.settings
        return (
            settings.get("boundary.west") == "periodic",
            settings.get("boundary.south") == "periodic",
        )

    @property
    def traits(self) -> dict[str, str]:
        """What must agree for two files to time the same kernels."""
        first = self.comparison.timings[0]
        return {
            "device": self.comparison.device,
            "card": ", ".join(sorted(set(self.comparison.cards))),
            "kernel": f"{first.form}, {'reference' if first.steps_per_pass == 1 else 'tuned'}",
            "setting parallel.overlap": self.comparison.settings.get("parallel.overlap", "on"),
        }


@dataclass(frozen=True)
class Measurements:
    """Of one rank, without a link, with the same kernels."""

    sources: list[Source]

    @property
    def timings(self) -> list[Timing]:
        return [timing for source in self.sources for timing in source.comparison.timings]

    @property
    def periodic(self) -> tuple[bool, bool]:
        return self.sources[0].periodic

    @property
    def disclaimer(self) -> str:
        reasons = self.sources[0].comparison.disclaimers
        return f"Not a forecast for GPUs: {', '.join(reasons)}" if reasons else ""

    @property
    def description(self) -> str:
        traits = self.sources[0].traits
        card = traits["card"] if traits["device"] == "cuda" else ""
        device = card or f"{traits['device']} device"
        return f"{counted(len(self.timings), 'run')} on one {device}"

    @property
    def warnings(self) -> list[str]:
        sizes: dict[str, set[tuple[int, int]]] = {}
        for timing in self.timings:
            sizes.setdefault(timing.chosen, set()).add(timing.tile)
        sparse = ", ".join(mode for mode, tiles in sizes.items() if len(tiles) < ENOUGH_SIZES)
        lines = [f"Too few measurements: under {ENOUGH_SIZES} sizes of {sparse}."] if sparse else []
        for source in self.sources:
            if not source.comparison.complete:
                lines.append(f"{source.path} is {source.comparison.incompleteness}.")
            if source.comparison.repeat < ENOUGH_REPEATS:
                repeats = counted(source.comparison.repeat, "repeat")
                lines.append(f"Too few measurements: {source.path} has only {repeats} of a run.")
        if len({source.comparison.version for source in self.sources}) > 1:
            lines.append("The measurements come from different versions of halocline.")
        return lines


def read_sources(paths: Sequence[Path]) -> list[Source]:
    """From files or their folders, each once."""
    files = [path / FILE_NAME if path.is_dir() else path for path in paths]
    sources = {file.resolve(): Source(file, read_comparison(file)) for file in files}
    for source in sources.values():
        if not source.comparison.timings:
            raise InputError(f"{source.path} has no mode that ran")
        if source.comparison.is_exchange:
            raise InputError(
                f"{source.path} times an exchange by itself; a forecast needs a case's kernels too"
            )
        if any(timing.parts is None for timing in source.comparison.timings):
            raise InputError(
                f"{source.path} times the implicit solver, whose kernels and exchange cannot be "
                "timed apart, as a forecast needs; measure its scaling with `submit`"
            )
    return list(sources.values())


def require_same_kernels(first: Source, second: Source) -> None:
    for name, value in first.traits.items():
        if second.traits[name] != value:
            raise InputError(
                f"{first.path} and {second.path} differ in the {name}: "
                f"{value}, and {second.traits[name]}"
            )


def _require_plain(source: Source) -> None:
    comparison = source.comparison
    if comparison.ranks != 1:
        shared = " that share a card" if comparison.ranks_per_card > 1 else ""
        raise InputError(
            f"{source.path} was measured on {comparison.ranks} ranks{shared}; "
            "a forecast is fitted on one rank, and other runs are for --check"
        )
    if comparison.link is not None:
        raise InputError(
            f"{source.path} was measured with an injected link; "
            "a forecast is fitted without one, and other runs are for --check"
        )
    if not any(source.periodic):
        raise InputError(
            f"{source.path} has no periodic side, so its one rank exchanged nothing; "
            "measure a periodic case, such as inputs/bench-uniform.ini"
        )


def read_measurements(paths: Sequence[Path]) -> Measurements:
    first, *_ = sources = read_sources(paths)
    for source in sources:
        _require_plain(source)
        require_same_kernels(first, source)
        if source.periodic != first.periodic:
            raise InputError(f"{first.path} and {source.path} differ in the periodic sides")
    measurements = Measurements(sources)
    if len({timing.tile for timing in measurements.timings}) < 2:
        raise InputError(
            "one size of tile cannot tell fixed costs from those of a cell; "
            "measure more, with `halocline compare --sizes`"
        )
    return measurements
