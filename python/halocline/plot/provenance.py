"""What the history of a result of `halocline smooth` or `fill` says of how it was made."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .._errors import Error
from .._stamps import opened, read_stamp

COMMAND = re.compile(r"(?:\S+: )?halocline (smooth|fill) (.+ .+) \(version [^)]*\)")
OPTION = re.compile(r" --(variable|vector|shape|scale|sigma|mask) ")


@dataclass(frozen=True)
class Provenance:
    result: Path
    verb: str
    paths: str  # IN and OUT as they were typed, without quotes: either may hold spaces
    options: list[tuple[str, str]]

    def values_of(self, option: str) -> list[str]:
        return [value for name, value in self.options if name == option]

    @property
    def outcome(self) -> str:
        return "filled" if self.verb == "fill" else "smoothed"

    @property
    def summary(self) -> str:
        """Such as "smoothed, scale 500 km, taper"."""
        parts = [self.outcome]
        for name in ("scale", "sigma", "mask"):
            for value in self.values_of(name):
                with suppress(ValueError):
                    value = f"{float(value.removesuffix('km')):.5g} km"
                parts.append(f"{name} {value}")
        return ", ".join(parts + self.values_of("shape"))

    @property
    def readings(self) -> list[tuple[Path, Path]]:
        """Each way to part IN from OUT. Those that give the result its present name come first."""
        spaces = [space.start() for space in re.finditer(" ", self.paths)]
        ways = [(Path(self.paths[:at]), Path(self.paths[at + 1 :])) for at in spaces]
        return sorted(ways, key=lambda way: way[1].name != self.result.name)

    def places_for_input(self) -> Iterator[Path]:
        """A relative path starts where the command was given, as that of the result did."""
        for source, result in self.readings:
            if not result.is_absolute() and ".." not in result.parts:
                yield self.result.parent.joinpath(*[".."] * (len(result.parts) - 1), source)
            yield source
            yield self.result.parent / source.name

    def find_input(self) -> Path | None:
        found = filter(os.path.isfile, self.places_for_input())
        return next((path for path in found if not path.samefile(self.result)), None)


def provenance_of(path: Path) -> Provenance | None:
    """None for anything else, whose own reader will say what is wrong with it."""
    try:
        with opened(path) as file:
            first_line = str(getattr(file, "history", "")).partition("\n")[0]
    except Error:
        return None
    if not (command := COMMAND.fullmatch(first_line)):
        return None
    paths, *words = OPTION.split(command[2])
    options = list(zip(words[::2], words[1::2]))
    return Provenance(path, command[1], paths, options) if " " in paths else None


def is_snapshot(path: Path) -> bool:
    with suppress(Error):
        return bool(read_stamp(path))
    return False


def in_order(first: Path, second: Path) -> tuple[Path, Path]:
    """The input and the result. They are taken as given, unless their histories say otherwise."""
    ours, theirs = provenance_of(first), provenance_of(second)
    source = ours and ours.find_input()
    made_of_second = source and second.is_file() and source.samefile(second)
    return (second, first) if ours and (made_of_second or not theirs) else (first, second)
