"""What the tests of halocline-scaling and the Slurm scripts share."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path

from harness import BINARY, SOURCE, Case

SCALING = (sys.executable, SOURCE / "scripts" / "halocline-scaling")
SLURM = SOURCE / "scripts" / "slurm"

CASE: Case = {
    "grid.nx": 48,
    "grid.ny": 32,
    "boundary.west": "periodic",
    "boundary.east": "periodic",
    "model.initial": "sin(2 * pi * x) + y",
    "time.end": "8 steps",
}


def write_site(folder: Path, *lines: str, name: str = "site.sh") -> Path:
    """The shipped site file, with the program under test and then the lines."""
    own = [f"halocline={shlex.quote(str(BINARY))}", "cores_per_gpu=1", *lines]
    path = folder / name
    path.write_text((SLURM / "site.sh").read_text() + "\n".join(own) + "\n")
    return path


def write_program(path: Path, code: str) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{code}\n")
    path.chmod(0o755)
    return path
