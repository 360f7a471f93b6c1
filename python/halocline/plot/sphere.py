"""Places on the unit sphere. Angles are in degrees, and the last axis is x, y and z."""

from __future__ import annotations

from typing import Union

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Angles = Union[Values, float]


def vector(lon: Angles, lat: Angles) -> Values:
    east, north = np.radians(lon), np.radians(lat)
    parts = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def angles_of(points: Values) -> tuple[Values, Values]:
    x, y, z = np.moveaxis(points, -1, 0)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def compass(lon: Angles, lat: Angles) -> tuple[Values, Values]:
    """The unit vectors east and north."""
    return vector(lon + 90, 0 * lat), vector(lon, lat + 90)


def dot(first: Values, second: Values) -> Values:
    return np.asarray(np.einsum("...k,...k", first, second))


def length(vectors: Values) -> Values:
    return np.asarray(np.sqrt(dot(vectors, vectors)))


def unrotated(
    lon: Values, lat: Values, pole_lon: float, pole_lat: float, turn: float
) -> tuple[Values, Values]:
    """The true angles of places on CF's rotated_latitude_longitude."""
    origin = pole_lon + 180, 90 - pole_lat
    return angles_of(vector(lon - turn, lat) @ np.array([vector(*origin), *compass(*origin)]))
