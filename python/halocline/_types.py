"""The structs and function types of halocline.h."""

from __future__ import annotations

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)

HOST = 0


class Box(Structure):
    _fields_ = tuple((name, c_int64) for name in ("x0", "y0", "nx", "ny"))

    @property
    def shape(self) -> tuple[int, int]:
        return self.ny, self.nx

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y0, self.y0 + self.ny), slice(self.x0, self.x0 + self.nx)


class File(Structure):
    _fields_ = (("name", c_char_p), ("data", c_void_p), ("bytes", c_size_t))


class Statistics(Structure):
    _fields_ = (
        *((name, c_double) for name in ("min", "max", "mean", "total")),
        ("checksum", c_uint64),
    )


class Snapshot(Structure):
    _fields_ = (
        ("step", c_int64),
        ("time", c_double),
        ("time_bounds", c_double * 2),
        ("is_mean", c_int),
        ("field_count", c_int),
        ("grid", Box),
        ("tile", Box),
        ("names", POINTER(c_char_p)),
        ("values", POINTER(c_void_p)),
        ("description", c_char_p),
    )


class Row(Structure):
    _fields_ = (
        ("step", c_int64),
        ("count", c_int),
        ("names", POINTER(c_char_p)),
        ("values", POINTER(c_double)),
    )


TAKE_ROW = CFUNCTYPE(c_int, c_void_p, POINTER(Row))
PROGRESS = CFUNCTYPE(c_int, c_void_p, c_int64, c_int64)
TAKE_SNAPSHOT = CFUNCTYPE(c_int, c_void_p, POINTER(Snapshot))


class RunOptions(Structure):
    _fields_ = (
        ("restart", c_int),
        ("overwrite", c_int),
        ("branch_from", c_char_p),
        ("progress", PROGRESS),
        ("snapshot", TAKE_SNAPSHOT),
        ("user", c_void_p),
        ("row", TAKE_ROW),
        ("reserved", c_void_p * 7),
    )
