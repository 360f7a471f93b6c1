"""The package's exception and warning, and the statuses of halocline_context.h."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable

OK, FAILED, REFUSED, FATAL, STOPPED = 0, 1, 2, 3, 75

Warn = Callable[[str], None]


class Error(Exception):
    """Bad input, or work that went wrong, with the message that the command would give.

    `status` is the library's: 2 for bad input, 1 for a failure, 75 for a run that was asked to
    stop, and 3 for a failure that this rank could not tell the others of.
    """

    __module__ = "halocline"

    def __init__(self, message: str, status: int = REFUSED) -> None:
        super().__init__(message)
        self.status = status


class Warning(UserWarning):
    """What the command would print as a warning."""

    __module__ = "halocline"


def warn(message: str) -> None:
    """Blames the line that called the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, Warning, stacklevel=level)
