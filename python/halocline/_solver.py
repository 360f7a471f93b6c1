"""halocline.Solver: a case that the caller steps."""

from __future__ import annotations

import ctypes
import operator
import os
import time
import weakref
from typing import Any

import numpy as np
import xarray
from numpy.typing import ArrayLike, NDArray

from ._case import Case, Keys, Path
from ._context import Context, encoded, encoded_path, netcdf_is_in_use
from ._errors import REFUSED, Error
from ._library import check
from ._progress import Progress
from ._ranks import check_same, together
from ._types import HOST, Box, Statistics

STRIDE_SECONDS = 0.25  # between two looks at Ctrl-C
QUERIES = {
    "grid": Box,
    "tile": Box,
    "step": ctypes.c_int64,
    "time": ctypes.c_double,
    "dt": ctypes.c_double,
    "setting": ctypes.c_char_p,
}


class _Handle:
    """What the library holds for a Solver. It keeps the case's data, which the library borrows."""

    def __init__(self, context: Context, case: Case) -> None:
        self.context = context
        self.case: Case | None = case
        self.solver = ctypes.c_void_p()

    def close(self) -> None:
        with self.context.busy():
            solver, self.solver = self.solver, ctypes.c_void_p()
            try:
                check(self.context.library.halocline_solver_destroy(solver))
            finally:
                self.context.close()
                self.case = None


_dropped: list[_Handle] = []


def _close_dropped(*handles: _Handle) -> None:
    """The garbage collector may come here while netCDF is in use; then they wait for the next."""
    _dropped.extend(handles)
    while _dropped and not netcdf_is_in_use():
        _dropped.pop().close()


def _check_orientation(values: object) -> None:
    """The state is not remapped, so labels that show another order must not be ignored."""
    if not isinstance(values, xarray.DataArray) or values.ndim != 2:
        return
    descends = any(not index.is_monotonic_increasing for index in values.indexes.values())
    if descends or str(values.dims[0]).lower() in ("x", "lon", "longitude"):
        raise Error(
            "the state runs by (y, x) from the south-west, and this array does not; use its "
            "transpose and sortby, or give it in data= to have it remapped"
        )


class Solver:
    """Steps a case under your control. It needs no time.end, and writes no output.

    The arguments are those of `run`, but `restart` names a checkpoint to go on from. With `comm`,
    all ranks make, advance, set and close it together, and any may read its properties alone.
    """

    def __init__(
        self,
        case: Path | Keys,
        *,
        set: Keys | None = None,
        data: Keys | None = None,
        comm: Any = None,
        device: str | None = None,
        halo: str | None = None,
        restart: Path | None = None,
        quiet: bool = False,
    ) -> None:
        _close_dropped()
        described = Case(case, set, data, comm, {"parallel.device": device, "parallel.halo": halo})
        with together(comm):
            start = () if restart is None else (encoded_path(restart, "restart"),)
        check_same(comm, "checkpoints", start)
        self._context = context = Context(comm)
        self._handle = _Handle(context, described)
        self._silent = quiet or context.rank > 0
        self._stride = 1  # steps
        for name, result in QUERIES.items():
            getattr(context.library, f"halocline_solver_{name}").restype = result
        try:
            with context.busy():
                context.open()
                with described.made_in(context) as handle:
                    name = "halocline_solver_restart" if start else "halocline_solver_create"
                    context.call(name, handle, *start, ctypes.byref(self._handle.solver))
        except BaseException:
            self._handle.close()
            raise
        # Closing is collective, so with a communicator it cannot be left to the garbage collector.
        self._finalizer = weakref.finalize(self, _close_dropped, *[self._handle][: comm is None])
        self._finalizer.atexit = False

    def close(self) -> None:
        if self._finalizer.detach():
            self._handle.close()

    def __enter__(self) -> Solver:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("a Solver cannot be copied or pickled; use checkpoint() and restart=")

    def _open(self) -> ctypes.c_void_p:
        if not self._handle.solver:
            raise Error("the solver is closed")
        return self._handle.solver

    def _ask(self, name: str, *arguments: object) -> Any:
        return getattr(self._context.library, f"halocline_solver_{name}")(self._open(), *arguments)

    def _call(self, name: str, *arguments: object) -> None:
        with self._context.busy():
            self._context.call(f"halocline_solver_{name}", self._open(), *arguments)

    def advance(self, steps: int = 1) -> None:
        """Ctrl-C leaves the solver whole, at the step that it has reached. So does the Error for
        data that end too soon, at the last step that they cover."""
        comm = self._context.comm
        with together(comm):
            try:
                steps = operator.index(steps)
            except TypeError:
                raise Error(f"steps must be a whole number, not {steps!r}") from None
            if not 0 <= steps < 2**63 - self.step:
                raise Error(f"cannot advance by {steps} steps")
        check_same(comm, "numbers of steps", steps)
        done = 0
        with self._context.busy(), Progress("step", silent=self._silent) as progress:
            while done < steps:
                progress.show(done, steps)
                stride, began = min(self._stride, steps - done), time.monotonic()
                stride = self._take_up_to(stride, steps - done)
                done += stride
                seconds = time.monotonic() - began
                slowest = seconds if comm is None else max(comm.allgather(seconds))
                self._stride = max(1, int(stride * min(16, STRIDE_SECONDS / max(slowest, 1e-9))))
            progress.show(done, steps)

    def _take(self, steps: int) -> int:
        self._context.call("halocline_solver_advance", self._open(), ctypes.c_int64(steps))
        return steps

    def _take_up_to(self, stride: int, remaining: int) -> int:
        """Returns the steps taken. Strides follow the clock, and where data end must not."""
        while stride > 0:
            try:
                return self._take(stride)
            except Error as error:
                if error.status != REFUSED:
                    raise
            stride //= 2
        return self._take(remaining)  # This is refused too, and names all the years asked for.

    @property
    def state(self) -> NDArray[np.float64]:
        """A copy of this rank's cells, by (y, x) from the south-west; NaN where one is left out.

        Assign an array of that shape, or a number, to change it. Cells left out are then ignored.
        """
        values = np.empty(self._ask("tile").shape)
        with self._context.busy():
            check(self._ask("peek_state", HOST, values.ctypes, ctypes.c_int64(0)))
        return values

    @state.setter
    def state(self, values: ArrayLike) -> None:
        with together(self._context.comm):
            _check_orientation(values)
            shape = self._ask("tile").shape
            try:
                given = np.asarray(values).astype(np.float64, casting="same_kind", copy=False)
            except (TypeError, ValueError):
                raise Error("the state must be an array of real numbers") from None
            if given.shape not in ((), shape):
                raise Error(f"the state has the shape {shape}, not {given.shape}")
            if isinstance(values, np.ma.MaskedArray):
                given = np.where(values.mask, np.nan, given)
            whole = np.ascontiguousarray(np.broadcast_to(given, shape))
        self._call("set_state", HOST, whole.ctypes, ctypes.c_int64(0))

    @property
    def step(self) -> int:
        return int(self._ask("step"))

    @property
    def time(self) -> float:
        """Seconds since step 0."""
        return float(self._ask("time"))

    @property
    def dt(self) -> float:
        """Seconds."""
        return float(self._ask("dt"))

    @property
    def shape(self) -> tuple[int, int]:
        """Of the whole grid."""
        grid: Box = self._ask("grid")
        return grid.shape

    @property
    def tile(self) -> tuple[slice, slice]:
        """Where `state` lies in the whole grid."""
        tile: Box = self._ask("tile")
        return tile.slices

    def setting(self, key: str) -> str:
        """What a key came to, such as "cuda" for "parallel.device"."""
        value = self._ask("setting", encoded(key, "the key"))
        if value is None:
            raise Error(f"this case has no key {key!r}")
        return os.fsdecode(value)

    def statistics(self) -> dict[str, float | str]:
        """min, max, mean, total and checksum over all ranks, as in summary.json."""
        found = Statistics()
        self._call("statistics", ctypes.byref(found))
        numbers = {name: getattr(found, name) for name in ("min", "max", "mean", "total")}
        return {**numbers, "checksum": f"{found.checksum:016x}"}

    def checkpoint(self, path: Path) -> None:
        with together(self._context.comm):
            name = encoded_path(path, "the checkpoint")
        self._call("checkpoint", name)
