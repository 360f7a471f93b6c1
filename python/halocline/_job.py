"""Calls halocline_smooth or halocline_fill on an image."""

from __future__ import annotations

import ctypes
import re
import threading
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._case import as_file
from ._cdf import Stored
from ._context import Context, encoded
from ._errors import STOPPED, Error, Warn, warn
from ._image import Frame
from ._progress import Progress
from ._ranks import together
from ._types import PROGRESS

IMAGE_NAME = "the array"
INDICES = re.compile(r"index: ([\w.-]+ \d+(?:, [\w.-]+ \d+)*)")  # of a map, in a message

# The labels of a variable, or of a vector's two parts. Vectors come first in a list of them.
Subject = Sequence[str]

_warned: set[tuple[str, ...]] = set()
_warned_lock = threading.Lock()


@dataclass(frozen=True)
class Job:
    """What one call of smooth or fill asks for. It may be pickled, and done a block at a time."""

    verb: str
    options: Mapping[str, str]
    device: str | None
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def warn(self, message: str) -> None:
        """Once in each process, though another block may give other counts, places and plurals."""
        wording = re.sub(r"\d(e[-+])?|s\b|\W", "", INDICES.sub("", message))
        key = (self.token, wording, *re.findall(r"'.*?'", message))
        with _warned_lock:
            is_new = key not in _warned
            _warned.add(key)
        if is_new:
            warn(message)

    def do(
        self,
        frame: Frame,
        fields: Mapping[str, Stored],
        subjects: Sequence[Subject],
        comm: Any = None,
        quiet: bool = True,
        warn: Warn | None = None,
    ) -> list[NDArray[np.float64]]:
        """Collective. Returns an array for each of the subjects' parts."""
        parts = [fields[label].values for subject in subjects for label in subject]
        with together(comm):
            image = frame.around(fields)
            values = np.empty(sum(each.size for each in parts))
        with (
            Context(comm, self.device, warn or self.warn) as context,
            Progress("map", silent=quiet or context.rank > 0) as progress,
        ):
            show = context.callback(PROGRESS, lambda _, *maps: progress.show(*maps))
            self._call(context, image, subjects, values, show)
        pieces = np.split(values, np.cumsum([each.size for each in parts[:-1]], dtype=np.intp))
        return [piece.reshape(each.shape) for piece, each in zip(pieces, parts)]

    def check(
        self, frame: Frame, fields: Mapping[str, Stored], subjects: Sequence[Subject]
    ) -> None:
        """Raises what `do` would before its first map. The fields' values are not read."""
        values = np.empty(sum(fields[label].values.size for each in subjects for label in each))
        with Context(None, self.device, self.warn) as context:
            try:
                self._call(context, frame.around(fields), subjects, values, PROGRESS(lambda *_: 1))
            except Error as error:
                if error.status != STOPPED:
                    raise

    def explain(
        self, frame: Frame, fields: Mapping[str, Stored], subjects: Sequence[Subject]
    ) -> None:
        """Raises what the library has against the fields, whatever the options may be."""
        replace(self, options={"scale": "1km"} if self.verb == "smooth" else {}).check(
            frame, fields, subjects
        )

    def _call(
        self,
        context: Context,
        image: NDArray[np.uint8],
        subjects: Sequence[Subject],
        values: NDArray[np.float64],
        show: Any,
    ) -> None:
        named = [("vector" if len(each) > 1 else "variable", ",".join(each)) for each in subjects]
        # Unless a variable is named, the library also takes all other maps, such as one of scales.
        named += [("variable", each[0]) for each in subjects[:1] if len(each) > 1]
        words = [
            encoded(word, pair[0]) for pair in (*named, *self.options.items()) for word in pair
        ]
        context.call(
            f"halocline_{self.verb}",
            context.handle,
            ctypes.byref(as_file(image, IMAGE_NAME)),
            (ctypes.c_char_p * (len(words) + 1))(*words),
            values.ctypes,
            ctypes.c_size_t(values.size),
            show,
            None,
        )
