"""Chooses how to view a grid, and lays its cells out as an image."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .._errors import Error
from .cell_pixels import REACH, Indices, Mask, along_axis, centres_of, nearest_cells, spans_of
from .cell_shapes import Shapes, on_plane, on_sphere, placed
from .coordinates import MAX_SAMPLES, Cells, Pair, Values
from .sphere import angles_of, compass, dot, length, vector

Extent = tuple[float, float, float, float]  # west, east, south, north

PIXELS_PER_CELL, FEWEST_PIXELS, MOST_PIXELS = 10, 400, 1100  # along the longer side
POLAR = 80  # degrees. Longitude and latitude would smear a region that reaches beyond it.
RADIUS = 6371.0  # km


@dataclass(frozen=True, eq=False)
class Raster:
    index: Indices  # of the cell in each pixel, from the lower left; -1 for none
    extent: Extent
    place: Callable[[Values, Values], Pair]  # from the grid's own coordinates to the map's
    labels: tuple[str, str] = ("", "")
    in_degrees: bool = False  # the map's axes are longitude and latitude
    graticule: Pair | None = None  # otherwise the angles of its pixels, if they are known
    is_polar: bool = False

    def image(self, values: Values) -> Values:
        return np.asarray(np.append(values.ravel(), np.nan)[self.index])

    @property
    def shape_ratio(self) -> float:
        west, east, south, north = self.extent
        return (north - south) / (east - west)

    @property
    def pixel_centres(self) -> Pair:
        rows, columns = self.index.shape
        return centres_of(*self.extent[:2], columns), centres_of(*self.extent[2:], rows)


def blank(extent: Extent, cells: int) -> Raster:
    width, height = extent[1] - extent[0], extent[3] - extent[2]
    longer = min(max(PIXELS_PER_CELL * cells, FEWEST_PIXELS), MOST_PIXELS)
    rows, columns = (
        max(round(longer * side / max(width, height)), 100) for side in (height, width)
    )
    return Raster(np.full((rows, columns), -1), extent, lambda x, y: (x, y))


def of_axes(x: Values, y: Values) -> Raster:
    columns, west, east = along_axis(x, MAX_SAMPLES)
    rows, south, north = along_axis(y, MAX_SAMPLES)
    return Raster(rows[:, None] * len(x) + columns, (west, east, south, north), lambda x, y: (x, y))


def of_plane(x: Values, y: Values, used: Mask) -> Raster:
    shapes = on_plane(x, y)
    half = (np.abs(shapes.along) + np.abs(shapes.across)) / 2
    low, high = np.nanmin(shapes.centres - half, (0, 1)), np.nanmax(shapes.centres + half, (0, 1))
    raster = blank((low[0], high[0], low[1], high[1]), max(used.shape))
    across, up = raster.pixel_centres
    pixels = np.stack(np.broadcast_arrays(across, up[:, None], 0.0), axis=-1)
    columns, rows = (
        spans_of(shapes.centres[..., k], 2 * REACH * half[..., k], low[k], high[k], count)
        for k, count in enumerate(raster.index.shape[::-1])
    )
    return replace(raster, index=nearest_cells(shapes, used, pixels, rows, columns))


def in_degrees(raster: Raster) -> Raster:
    west = raster.extent[0]
    return replace(raster, in_degrees=True, place=lambda x, y: (west + (x - west) % 360, y))


def longitude_range(lon: Values, half: Values, starts_at_zero: bool) -> tuple[float, float]:
    """All but the widest gap between the cells, whose half widths are given."""
    order = np.argsort(lon % 360)
    east, half = lon[order] % 360, half[order]
    gaps = np.diff(east, append=east[0] + 360)
    widest = int(gaps.argmax())
    start = east[(widest + 1) % len(east)]
    onward = (east - start) % 360
    low, high = start + (onward - half).min(), start + (onward + half).max()
    if high - low > 355:
        return (0, 360) if starts_at_zero else (-180, 180)
    return (low - 360, high - 360) if low > 180 else (low, high)


def of_sphere(angles: Pair, shapes: Shapes, used: Mask) -> Raster:
    """Against longitude and latitude."""
    lon, lat = angles_of(shapes.centres)
    wide, tall = (
        np.degrees(np.abs(dot(shapes.along, way)) + np.abs(dot(shapes.across, way))) / 2
        for way in compass(lon, lat)
    )
    known, cosine = np.isfinite(lon), np.maximum(np.cos(np.radians(lat)), 1e-9)
    starts_at_zero = bool(np.nanmin(placed(angles)[0]) >= 0)
    west, east = longitude_range(lon[known], (wide / cosine)[known], starts_at_zero)
    south, north = (
        math.copysign(90, edge) if abs(edge) > 89.5 else edge
        for edge in (np.nanmin(lat - tall), np.nanmax(lat + tall))
    )
    raster = blank((west, east, south, north), max(used.shape))

    wide, tall = 2 * REACH * wide, 2 * REACH * tall
    # Near a pole, parallels curve away from a cell's sides and meridians crowd together.
    tall += np.minimum(wide, np.radians(wide) * wide / cosine)
    wide = np.minimum(wide / np.cos(np.radians(np.minimum(np.abs(lat) + tall, 90))), 181)
    middle = (west + east) / 2
    lon = np.asarray(middle + (lon - middle + 180) % 360 - 180, np.float64)
    across, up = raster.pixel_centres
    rows = spans_of(lat, tall, south, north, len(up))
    columns = spans_of(lon, wide, west, east, len(across))
    index = nearest_cells(shapes, used, vector(across, up[:, None]), rows, columns)
    return in_degrees(replace(raster, index=index))


def polar_frame(shapes: Shapes) -> Values | None:
    """The ways right, up and out of the page for a region at a pole, so that its rows lie level."""
    known = np.isfinite(shapes.centres[..., 0])
    centres, along = shapes.centres[known], shapes.along[known]
    out = length(np.cross(along, shapes.across[known])) @ centres
    # The cells of a whole globe cancel.
    out /= np.linalg.norm(out) or 1
    nearness, (lon, lat) = centres @ out, angles_of(centres)
    rings_a_pole = np.histogram(lon, 8, (-180, 180))[0].all() and lat.min() * lat.max() > 0
    if nearness.min() <= 0.01 or not (rings_a_pole or np.abs(lat).max() > POLAR):
        return None
    up = np.cross(out, along[nearness.argmax()])
    up /= np.linalg.norm(up)
    return np.array([np.cross(up, out), up, out])


def of_polar_region(angles: Pair, frame: Values, used: Mask) -> Raster:
    """In the stereographic projection about its middle, which keeps the angles of arrows."""

    def place(lon: Values, lat: Values) -> Pair:
        x, y, z = np.moveaxis(vector(lon, lat) @ frame.T, -1, 0)
        return 2 * RADIUS * x / (1 + z), 2 * RADIUS * y / (1 + z)

    raster = of_plane(*place(*placed(angles)), used)
    x, y = np.meshgrid(*(axis / (2 * RADIUS) for axis in raster.pixel_centres))
    graticule = angles_of(np.stack([2 * x, 2 * y, 1 - x * x - y * y], axis=-1) @ frame)
    return replace(raster, place=place, graticule=graticule, is_polar=True)


def of_projection(cells: Cells, plane: Pair, used: Mask) -> Raster:
    is_long = cells.labels is None and np.nanmax(plane[0]) - np.nanmin(plane[0]) >= 1e4
    unit, size = ("km", 1e3) if is_long else ("m", 1)
    x, y = plane[0] / size, plane[1] / size
    raster = of_axes(x, y) if x.ndim == 1 else of_plane(x, y, used)
    if cells.angles:
        lon, lat = placed(cells.angles)
        raster = replace(raster, graticule=(raster.image(lon), raster.image(lat)))
    return replace(
        raster,
        place=lambda x, y: (x / size, y / size),
        labels=cells.labels or (f"x ({unit})", f"y ({unit})"),
    )


def unwrapped(lon: Values) -> Values:
    """An axis may cross the date line, or end where it began."""
    return np.degrees(np.unwrap(np.radians(lon))) if np.isfinite(lon).all() else lon


def raster_of(cells: Cells, used: Mask, polar: bool = True) -> Raster:
    """`used` are the cells that have values. Without `polar`, a sphere is always in degrees."""
    if cells.plane:
        require_places(*cells.plane)
        return of_projection(cells, cells.plane, used)
    assert cells.angles
    lon, lat = cells.angles
    if lon.ndim == 1:
        require_places(lon, lat)
        return in_degrees(of_axes(unwrapped(lon), lat))
    shapes = on_sphere(cells.angles)
    require_places(shapes.centres)
    frame = polar_frame(shapes) if polar else None
    if frame is None:
        return of_sphere(cells.angles, shapes, used)
    return of_polar_region(cells.angles, frame, used)


def require_places(*coordinates: Values) -> None:
    if not all(np.isfinite(each).any() for each in coordinates):
        raise Error("the coordinates give no cell a place on a map")
