"""What the command says on standard error."""

from __future__ import annotations

import sys
from typing import NoReturn


def notify(message: str) -> None:
    print("halocline-plot:", " ".join(message.splitlines()), file=sys.stderr, flush=True)


def refuse(message: str) -> NoReturn:
    notify(message)
    sys.exit(2)
