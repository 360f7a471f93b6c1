"""2D diffusion on planes and spheres. Importing the package needs only the standard library."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from ._errors import Error, Warning
from ._places import INPUTS, VERSION

__all__ = ["INPUTS", "Error", "Solver", "Warning", "fill", "open", "run", "smooth"]
__version__ = VERSION

# The modules of the names that need NumPy and xarray, which are imported on first use.
_LAZY = {
    "Solver": "_solver",
    "fill": "_smooth",
    "open": "_open",
    "run": "_run",
    "smooth": "_smooth",
}

if TYPE_CHECKING:
    from ._open import open
    from ._run import run
    from ._smooth import fill, smooth
    from ._solver import Solver
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_LAZY[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
