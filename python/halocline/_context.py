"""A context of the library, and what makes a call on it safe in Python.

    with together(comm):
        ...  # check the arguments, and compute what is lazy
    with Context(comm, device) as context:
        context.call("halocline_something", context.handle, context.callback(KIND, function))

Within the block this thread alone uses netCDF, so xarray must not read a file there.
"""

from __future__ import annotations

import ctypes
import functools
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ._errors import FATAL, Error, Warn, warn
from ._library import check, load
from ._ranks import check_comm, raise_on_all
from ._stack import NETCDF_LOCK

LOGGER = logging.getLogger("halocline")
LOG = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p)
LOG_LEVELS = (logging.DEBUG, logging.INFO)  # of reports, and of notices
WARNING_PREFIX = "warning: "
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGALRM, signal.SIGUSR1)

_thread = threading.local()
_most_threads: int | None = None  # None for the library's own choice


def _end_threads() -> None:
    """GCC's OpenMP hangs in the child of a fork, where it waits for the parent's threads."""
    if load.cache_info().currsize and hasattr(load(), "omp_pause_resource_all"):
        load().omp_pause_resource_all(1)


def _go_on_without_threads() -> None:
    """Before GCC 9 they could not be ended."""
    global _most_threads
    if load.cache_info().currsize and not hasattr(load(), "omp_pause_resource_all"):
        _most_threads = 1


os.register_at_fork(before=_end_threads, after_in_child=_go_on_without_threads)


def netcdf_is_in_use() -> bool:
    return any(lock.locked() for lock in NETCDF_LOCK.locks)


@contextmanager
def _using_netcdf() -> Iterator[None]:
    """The library may share netCDF and HDF5 with xarray, and neither is safe for threads."""
    if getattr(_thread, "inside", False):
        raise Error("halocline cannot be called from a handler while it is at work")
    with ExitStack() as held:
        for lock in NETCDF_LOCK.locks:  # one by one, so that Ctrl-C leaves none locked
            held.enter_context(lock)
        held.callback(setattr, _thread, "inside", False)
        _thread.inside = True
        yield


def encoded(text: str | os.PathLike[str], what: str) -> bytes:
    """For a C string, which a null character would silently cut short."""
    try:
        result = os.fsencode(text)
    except (TypeError, UnicodeError):
        raise Error(f"{what} must be a string or a path, not {text!r}") from None
    if b"\0" in result:
        raise Error(f"{what} holds a null character")
    return result


def encoded_path(path: str | os.PathLike[str], what: str) -> bytes:
    return os.path.expanduser(encoded(path, what))


def _write_line(warn: Warn, _user: object, kind: int, text: bytes) -> None:
    line = text.decode(errors="replace")
    if line.startswith(WARNING_PREFIX):
        warn(line.removeprefix(WARNING_PREFIX))
    else:
        LOGGER.log(LOG_LEVELS[kind], "%s", line)


class Context:
    """Collective over `comm`. Without one it never touches MPI. `device` is as in C.

    `with` opens it, keeps it busy, and closes it. One that lasts longer uses those three itself.
    """

    def __init__(self, comm: Any = None, device: str | None = None, warn: Warn = warn) -> None:
        check_comm(comm)
        self.library = load()
        self.comm = comm
        self.rank: int = 0 if comm is None else comm.Get_rank()
        self.size: int = 1 if comm is None else comm.Get_size()
        self.handle = ctypes.c_void_p()
        self._device = None if device is None else encoded(device, "device")
        self._warn = warn
        self._pending: BaseException | None = None
        self._log: Any = None
        self._exit = ExitStack()

    def open(self) -> None:
        place = ctypes.byref(self.handle)
        if self.comm is None:
            self.call("halocline_context_create_alone", self._device, place)
        else:
            self.call("halocline_context_create_f", self.comm.py2f(), self._device, place)
        self._log = self.callback(LOG, functools.partial(_write_line, self._warn))
        self.library.halocline_context_set_log(self.handle, self._log, None)
        if _most_threads:
            self.library.halocline_context_set_threads(self.handle, _most_threads)

    def close(self) -> None:
        handle, self.handle = self.handle, ctypes.c_void_p()
        self.library.halocline_context_set_log(handle, None, None)
        self._log = None
        check(self.library.halocline_context_destroy(handle))

    @contextmanager
    def busy(self) -> Iterator[None]:
        """Around all calls. Keeps other threads out, and holds back what a signal would raise.

        ctypes prints an exception that leaves a callback, and goes on; and Python may run a
        signal's handler before the callback has entered its own `try`.
        """
        with _using_netcdf(), ExitStack() as handlers:
            for number in SIGNALS if threading.current_thread() is threading.main_thread() else ():
                handler = signal.getsignal(number)
                if callable(handler):
                    handlers.callback(signal.signal, number, handler)
                    signal.signal(number, self._holding_back(handler))
            try:
                yield
            finally:
                handlers.close()
                pending, self._pending = self._pending, None
        if pending:
            raise pending

    def __enter__(self) -> Context:
        with ExitStack() as stack:
            stack.enter_context(self.busy())
            stack.callback(self.close)
            self.open()
            self._exit = stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._exit.__exit__(*exception)

    def _holding_back(self, function: Callable[..., Any]) -> Callable[..., int]:
        def guarded(*arguments: object) -> int:
            try:
                function(*arguments)
            except BaseException as problem:
                self._pending = self._pending or problem
            return self._pending is not None

        return guarded

    def callback(self, kind: Any, function: Callable[..., Any]) -> Any:
        """A C function of that CFUNCTYPE, which the caller keeps for as long as C may call it.

        It returns 1, to ask for a stop, once a callback has raised or Ctrl-C was pressed, else 0.
        """
        return kind(self._holding_back(function))

    def call(self, name: str, *arguments: object) -> None:
        """Collective. Raises what a callback or a signal raised, or else the call's own Error.

        A Python int is passed as a C int, so give any other number as a ctypes value.
        """
        status = getattr(self.library, name)(*arguments)
        if status == FATAL and self.size > 1:
            # The other ranks would wait for this one for ever.
            cause = os.fsdecode(self.library.halocline_error())
            print(f"halocline: rank {self.rank}: {cause}", file=sys.stderr, flush=True)
            self.comm.Abort(1)
        pending, self._pending = self._pending, None
        raise_on_all(self.comm, pending)
        check(status)
