"""The snapshots of a run without a folder, on their way into a Dataset."""

from __future__ import annotations

import ctypes
import json
import re
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray

from ._dataset import Moment, join_snapshots
from ._types import Snapshot


def _attributes(described: dict[str, Any]) -> dict[str, Any]:
    """NumPy reads a null as NaN."""
    return {
        name: each["value"] if each["type"] == "text" else np.array(each["value"], each["type"])[()]
        for name, each in described["attributes"].items()
    }


def layout_of(described: dict[str, Any]) -> xarray.Dataset:
    """The snapshot as its file would be, not decoded, and with NaN for its fields."""
    variables = {}
    for name, each in described["variables"].items():
        shape = [described["dimensions"][axis] for axis in each["dimensions"]]
        if "values" in each:
            values = np.array(each["values"], each["type"]).reshape(shape)
        elif "row_values" in each:
            values = np.array(each["row_values"], np.float64).repeat(shape[1]).reshape(shape)
        else:
            values = np.broadcast_to(np.nan, shape)
        variables[name] = (each["dimensions"], values, _attributes(each))
    return xarray.Dataset(variables, attrs=_attributes(described))


class Snapshots:
    def __init__(self) -> None:
        self.moments: list[Moment] = []
        self.tiles: dict[str, list[NDArray[np.float64]]] = {}  # this rank's, of each field
        self.place = (slice(0), slice(0))
        self.shape = (0, 0)  # of the grid
        self.description: bytes | None = None

    def take(self, _user: object, pointer: Any) -> None:
        snapshot: Snapshot = pointer.contents
        if snapshot.is_mean and [each.step for each in self.moments] == [0]:
            self.moments, self.tiles = [], {}  # that instant only starts the means
        start, end = snapshot.time_bounds
        bounds = (start, end) if snapshot.is_mean else None
        self.moments.append(Moment(snapshot.step, snapshot.time, bounds))
        for k in range(snapshot.field_count):
            tile = np.empty(snapshot.tile.shape)
            ctypes.memmove(tile.ctypes.data, snapshot.values[k], tile.nbytes)
            self.tiles.setdefault(snapshot.names[k].decode(), []).append(tile)
        self.place, self.shape = snapshot.tile.slices, snapshot.grid.shape
        self.description = snapshot.description

    def joined(self, comm: Any) -> xarray.Dataset:
        """Collective. Frees each tile as it goes, so the values are never held twice."""
        if self.description is None:
            return xarray.Dataset()
        described = json.loads(self.description.decode(errors="replace"))
        layout = layout_of(described)
        # A model grid's file has its own order of cells, and may repeat some.
        cells = np.array(described["cells"]) if "cells" in described else None
        kept = re.search(r"^output\.keep = (\d+)$", layout.attrs["settings"], re.MULTILINE)
        if kept:
            del self.moments[: -int(kept[1])]
            for tiles in self.tiles.values():
                del tiles[: -int(kept[1])]
        fields = {}
        for name, tiles in self.tiles.items():
            fields[name] = np.empty((len(tiles), *layout[name].shape[1:]))
            while tiles:
                own = (self.place, tiles.pop())
                stored = fields[name][len(tiles)]
                whole = stored if cells is None else np.empty(self.shape)
                for place, tile in [own] if comm is None else comm.allgather(own):
                    whole[place] = tile
                if cells is not None:
                    stored[...] = whole.take(cells).reshape(stored.shape)
        return join_snapshots(layout, self.moments, fields)
