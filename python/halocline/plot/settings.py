"""The settings that a run has recorded."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from .._folders import holds_snapshots, last_stamp
from .._stamps import opened

Settings = Mapping[str, str]


def parse_settings(text: str) -> Settings:
    return {key: value for key, _, value in (line.partition(" = ") for line in text.splitlines())}


def settings_in(folder: Path) -> Settings:
    """A run without snapshots has its summary, and until it ends only the record of its case."""
    with suppress(OSError, KeyError, TypeError, ValueError):
        summary = json.loads((folder / "summary.json").read_bytes().decode(errors="replace"))
        return {key: str(value) for key, value in dict(summary["settings"]).items()}
    with suppress(OSError):
        return parse_settings((folder / "halocline-case.txt").read_text("utf-8", "replace"))
    if not holds_snapshots(folder):
        return {}
    with opened(last_stamp(folder).path) as file:
        return parse_settings(getattr(file, "settings", ""))


def section(settings: Settings, name: str) -> dict[str, str]:
    parts = ((*key.partition("."), value) for key, value in settings.items())
    return {key: value for owner, _, key, value in parts if owner == name}


def mentions(settings: Settings, name: str, *keys: str) -> bool:
    """Whether a formula of those keys has that name in it."""
    word = re.compile(rf"\b{re.escape(name)}\b", re.IGNORECASE)
    return any(word.search(settings.get(key, "")) for key in keys)
