"""Orthogonal grids on a sphere, stored as models store them. Needs only NumPy and SciPy.

Each maker in GRIDS takes the stored size, (nx, ny, corners=True); a tripolar grid needs an even nx.
It defines place(i, j), the unit vector at a column and row, where whole numbers are cell centres.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import numpy as np
from scipy import sparse
from scipy.io import netcdf_file
from scipy.spatial import KDTree
from scipy.special import lpmv

RADIUS = 6371e3  # m
SOUTH, CAP = -78, 60  # The latitudes of a global grid's wall, and of a tripolar grid's poles.
SPAN = 60  # The degrees that a regional grid spans, each way.
SIDES = ((0, -1), (1, 0), (0, 1), (-1, 0))  # Steps in (i, j). Side k joins corners k and k + 1.


def vector(lon, lat):
    lon, lat = np.broadcast_arrays(np.radians(lon), np.radians(lat))
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def lon_lat(points, west=-180):
    x, y, z = np.moveaxis(points, -1, 0)
    lon = (np.degrees(np.arctan2(y, x)) - west) % 360 + west
    return lon, np.degrees(np.arctan2(z, np.hypot(x, y)))


def frame(lon, lat):
    """The unit vectors east, north and up."""
    return vector(lon + 90, 0), vector(lon, lat + 90), vector(lon, lat)


def dot(a, b):
    return np.einsum("...k,...k", a, b)


def distance(a, b):
    """In metres, along the great circle."""
    return RADIUS * np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), dot(a, b))


def triangle(a, b, c):
    """The area in m2, positive if the corners run anticlockwise."""
    volume = dot(a, np.cross(b - a, c - a))
    return 2 * RADIUS**2 * np.arctan2(volume, 1 + dot(a, b) + dot(b, c) + dot(c, a))


def polar_radius(lat):
    """In the stereographic plane about the North Pole, where the equator is the unit circle."""
    return np.tan(np.radians(90 - lat) / 2)


def from_plane(z, lon=0):
    """The unit vectors of points in that plane, whose real axis points to the longitude."""
    return vector(lon + np.angle(z, deg=True), 90 - 2 * np.degrees(np.arctan(abs(z))))


def across(index, count):
    """From -1/2 at the first wall to 1/2 at the last."""
    return (index + 0.5) / count - 0.5


@dataclass
class Style:
    """How a model names and writes its grid."""

    axes: tuple  # Time, depth, rows, columns.
    names: tuple = ("lon", "lat")
    bounds: tuple = ("lon_bnds", "lat_bnds", "nv")  # The last is the dimension of the corners.
    dtype: str = "f8"
    west: float = -180  # The least longitude.
    units: tuple = ("degrees_east", "degrees_north")
    standard_names: bool = True
    listed: bool = True  # Whether the file has longitudes and latitudes in 2D.
    timed: bool = False  # Whether they have a time axis.
    mapping: str | None = None  # The name of the grid mapping, among the extras.
    extras: dict = field(default_factory=dict)  # name: (dimensions, values, attributes)


@dataclass
class ModelGrid:
    """Arrays are (ny, nx), as stored: with any repeated rows and columns.

    The two cells centred on the pivots of a T-point fold have no area and no faces. They are land.
    """

    nx: int
    ny: int
    corners: bool
    place: Callable
    style: Style
    wrap: Callable = lambda i, j: (i, j)  # The distinct cell at (i, j), across a seam or a fold.
    poles: tuple = ()  # The singular points, as unit vectors.

    def __post_init__(self):
        j, i = np.indices((self.ny, self.nx))
        self.source = self.index(i, j)
        self.distinct = self.source == j * self.nx + i
        self.points = self.place(i, j).reshape(-1, 3)[self.source]
        self.lon, self.lat = lon_lat(self.points, self.style.west)

        j, i = np.indices((self.ny + 1, self.nx + 1))
        nodes = self.place(i - 0.5, j - 0.5)
        a, b, c, d = self.vertices = nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]
        area = triangle(a, b, c) + triangle(a, c, d)
        self.area = np.where(abs(area) < 1, 0, abs(area)).ravel()[self.source]
        self.weight = self.area * self.distinct
        self.corner_lon = self.corner_lat = None
        if self.corners:  # (ny, nx, 4), anticlockwise
            ring = np.stack((a, b, c, d) if area.sum() > 0 else (d, c, b, a), axis=2)
            self.corner_lon, self.corner_lat = lon_lat(ring, self.style.west)

        self.to_land = np.full(self.lon.shape, np.inf)
        disc = RADIUS * np.radians(max(8, 180 / min(self.nx, self.ny)))
        for pole in self.poles:
            self.to_land = np.minimum(self.to_land, distance(self.points, pole) - disc)
        self.land = self.to_land < 0

    def index(self, i, j):
        """The flat index of the distinct cell at (i, j), or -1 beyond a wall."""
        i, j = self.wrap(i, j)
        return np.where((i >= 0) & (i < self.nx) & (j >= 0) & (j < self.ny), j * self.nx + i, -1)

    def sides(self):
        """For each side of the cells: the neighbours' flat indices, and the side's two ends."""
        j, i = np.indices((self.ny, self.nx))
        for k, (di, dj) in enumerate(SIDES):
            yield self.index(i + di, j + dj), self.vertices[k], self.vertices[(k + 1) % 4]

    @cached_property
    def edge_distance(self):
        """Metres to the nearest wall or default land; 0 on that land."""
        walls = np.concatenate([(a + b)[other < 0] for other, a, b in self.sides()])
        walls /= np.linalg.norm(walls, axis=-1, keepdims=True)
        nearest = walls[KDTree(walls).query(self.points, workers=-1)[1]]
        return np.clip(self.to_land, 0, distance(self.points, nearest))

    def faces(self, land=None):
        """(first, second, conductance) of each face between distinct cells, but for any land given.

        Cells are flat indices. Two cells that meet at a pole of the grid may share two faces.
        """
        used = self.weight > 0 if land is None else (self.weight > 0) & ~land
        points, found = self.points.reshape(-1, 3), []
        for other, a, b in self.sides():
            keep = used & (other > self.source) & used.ravel()[other]
            first, second = self.source[keep], other[keep]
            conductance = distance(a[keep], b[keep]) / distance(points[first], points[second])
            found.append((first, second, conductance))
        return tuple(np.concatenate(part) for part in zip(*found))

    def laplacian(self, land, diffusivity=1.0):
        """The matrix of outflows between flat cells. K at a face is the harmonic mean."""
        first, second, conductance = self.faces(land)
        k = np.broadcast_to(diffusivity, land.shape).ravel()
        conductance = conductance * 2 * k[first] * k[second] / (k[first] + k[second] + 1e-300)
        links = sparse.csr_matrix((conductance, (first, second)), (land.size, land.size))
        return sparse.csgraph.laplacian(links + links.T).tocsr()

    def repeated(self, values):
        """The values, with those of the distinct cells in the cells that repeat them."""
        return values.reshape(*values.shape[:-2], -1)[..., self.source]

    def mean(self, values):
        weight = self.weight * ~np.isnan(values)
        return np.nansum(values * weight, axis=(-2, -1)) / weight.sum(axis=(-2, -1))

    def at_sea(self, values):
        return np.where(self.land, np.nan, values)

    def noise(self, *leading, islands=0.1, seed=7):
        """Values from 1 to 2, missing on land and on a share of islands that differ by map."""
        values, chance = np.random.default_rng(seed).random((2, *leading, self.ny, self.nx))
        return self.at_sea(self.repeated(np.where(chance < islands, np.nan, 1 + values)))

    def coordinates(self, dtype=None, times=1):
        """The grid's own variables, as name: (dimensions, values, attributes)."""
        style, found = self.style, {}
        plane = style.axes[2:]
        for k, standard_name in enumerate(("longitude", "latitude") if style.listed else ()):
            axes, values, attributes = plane, (self.lon, self.lat)[k], {"units": style.units[k]}
            if style.standard_names:
                attributes["standard_name"] = standard_name
            if style.timed:
                axes, values = (style.axes[0], *plane), np.stack([values] * times)
            if self.corners:
                attributes["bounds"] = style.bounds[k]
                corners = (self.corner_lon, self.corner_lat)[k]
                found[style.bounds[k]] = ((*plane, style.bounds[2]), corners, {})
            found[style.names[k]] = (axes, values, attributes)
        return {
            name: (axes, np.asarray(values, (dtype or style.dtype) if axes else "i4"), attributes)
            for name, (axes, values, attributes) in (found | style.extras).items()
        }

    def write(self, path, dtype=None, edit=None, **variables):
        """A classic file, with coordinates of this dtype or the model's own.

        `edit` takes a variable's name, dimensions, values and attributes, and gives the last three.

        A variable is values or (values, attributes), where None drops a default attribute. Values
        keep their dtype, and are (ny, nx), (time, ny, nx) or (time, depth, ny, nx).
        """
        style, found, times = self.style, {}, 1
        defaults = {
            "coordinates": " ".join(style.names) if style.listed else None,
            "grid_mapping": style.mapping,
        }
        for name, given in variables.items():
            values, attributes = given if isinstance(given, tuple) else (given, {})
            axes = style.axes[: values.ndim - 2] + style.axes[2:]
            found[name] = (axes, values, defaults | attributes)
            times = len(values) if values.ndim > 2 else times
        with netcdf_file(path, "w", version=2) as file:
            for name, parts in (self.coordinates(dtype, times) | found).items():
                add_variable(file, name, *(edit(name, *parts) if edit else parts))


class LonLatGrid(ModelGrid):
    """The whole globe, whose cells are bounded by parallels and not by great circles."""

    def __post_init__(self):
        super().__post_init__()
        self.steps = 2 * np.pi / self.nx, np.pi / self.ny
        self.area = RADIUS**2 * self.steps[0] * 2 * np.sin(self.steps[1] / 2)
        self.weight = self.area = self.area * np.cos(np.radians(self.lat))
        self.edge_distance = self.to_land

    def faces(self, land):
        (dx, dy), lat, cell = self.steps, np.radians(self.lat), self.source
        east = cell, np.roll(cell, -1, axis=1), dy / (dx * np.cos(lat))
        north = cell[:-1], cell[1:], dx * np.cos(lat[:-1] + dy / 2) / dy
        faces = [np.append(*pair) for pair in zip(east, north)]
        return tuple(part[~land.ravel()[faces[0]] & ~land.ravel()[faces[1]]] for part in faces)


def add_variable(file, name, axes, values, attributes):
    for axis, length in zip(axes, values.shape):
        if axis not in file.dimensions:
            file.createDimension(axis, length)
    variable = file.createVariable(name, values.dtype, axes)
    variable.data[...] = values
    for key, value in attributes.items():
        if value is not None:  # SciPy would write a Python float in single precision.
            setattr(variable, key, np.float64(value) if isinstance(value, float) else value)


def write_plain(path, **variables):
    with netcdf_file(path, "w") as file:
        for name, parts in variables.items():
            add_variable(file, name, *parts)


def axis_variable(name, values, units, **attributes):
    return {name: ((name,), values, {"units": units, **attributes})}


def folded(period, halo, mirror, fold, north=1):
    """The wrap of a tripolar grid, where (i, j) is also (mirror - i, 2 fold - j).

    Distinct columns start at `halo`. Rows run southward if `north` is -1.
    """

    def wrap(i, j):
        i, image = (i - halo) % period + halo, (mirror - i - halo) % period + halo
        beyond = (north * (j - fold) > 0) | ((j == fold) & (image < i))
        return np.where(beyond, image, i), np.where(beyond, round(2 * fold) - j, j)

    return wrap


def mom(nx, ny, corners=True):
    """Murray's bipolar cap on plain rows. The fold is the last row's top edge."""
    plain_rows = round(ny * (CAP - SOUTH) / (90 - SOUTH))

    def nominal(i, j):
        return -280 + 360 * (i + 0.5) / nx, np.interp(
            j + 0.5, (0, plain_rows, ny), (SOUTH, CAP, 90)
        )

    def place(i, j):
        lon, lat = nominal(i, j)
        cos, sin = np.cos(np.radians(lon + 280)), np.sin(np.radians(lon + 280))
        # The bipolar angle falls from a right angle on the cap's rim to 0 on the fold.
        angle = 2 * np.arctan(polar_radius(np.maximum(lat, CAP)) / polar_radius(CAP))
        z = (cos + 1j * sin * np.sin(angle)) / (1 + abs(sin) * np.cos(angle))
        return from_plane(z * polar_radius(np.minimum(lat, CAP)), -280)

    x, y = nominal(np.arange(nx), np.arange(ny))
    style = Style(
        ("time", "st_ocean", "yt_ocean", "xt_ocean"),
        ("geolon_t", "geolat_t"),
        ("geolon_bnds", "geolat_bnds", "nv"),
        dtype="f4",
        west=-280,
        units=("degrees_E", "degrees_N"),
        standard_names=False,
        extras=axis_variable("xt_ocean", x, "degrees_E", cartesian_axis="X")
        | axis_variable("yt_ocean", y, "degrees_N", cartesian_axis="Y"),
    )
    poles = vector(-280, CAP), vector(-100, CAP)
    return ModelGrid(nx, ny, corners, place, style, folded(nx, 0, nx - 1, ny - 0.5), poles)


def elliptic(nx, ny, corners, style, halo, mirror, fold, north=1):
    """A tripolar grid whose rows are confocal ellipses in the stereographic plane."""
    period, focus, lon = nx - 2 * halo, polar_radius(CAP), 73
    wall = -0.5 if north > 0 else ny - 0.5

    def place(i, j):
        lat = 90 + (SOUTH - 90) * (j - fold) / (wall - fold)
        angle = 2 * np.pi * (i - mirror / 2) / period
        z = -focus * np.cosh(np.arcsinh(polar_radius(lat) / focus) + 1j * angle)
        return from_plane(z, lon)

    wrap = folded(period, halo, mirror, fold, north)
    return ModelGrid(
        nx, ny, corners, place, style, wrap, (vector(lon, CAP), vector(lon + 180, CAP))
    )


def nemo(nx, ny, corners=True, *, pivot, halo=1):
    style = Style(
        ("time_counter", "deptht", "y", "x"),
        ("nav_lon", "nav_lat"),
        ("bounds_lon", "bounds_lat", "nvertex"),
        dtype="f4",
    )
    mirror, fold = (nx, ny - 1 - halo) if pivot == "T" else (nx - 1, ny - 0.5 - halo)
    return elliptic(nx, ny, corners, style, halo, mirror, fold)


def mpiom(nx, ny, corners=True):
    """Rows run southward, and the first two repeat the fourth and third."""
    style = Style(
        ("time", "lev", "j", "i"),
        ("longitude", "latitude"),
        ("vertices_longitude", "vertices_latitude", "vertices"),
        west=0,
    )
    return elliptic(nx, ny, corners, style, halo=1, mirror=nx - 1, fold=1.5, north=-1)


def pop(nx, ny, corners=True):
    """A shift of the stereographic plane puts the pole in Greenland. A wall rings it."""
    lon, lat = 320, 75

    def place(i, j):
        radius = polar_radius(SOUTH + (87 - SOUTH) * (j + 0.5) / ny)
        return from_plane(polar_radius(lat) + radius * np.exp(2j * np.pi * (i + 0.5) / nx), lon)

    j, i = np.indices((ny, nx))
    u_lon, u_lat = lon_lat(place(i + 0.5, j + 0.5), west=0)
    axes = ("time", "z_t", "nlat", "nlon")
    extras = {
        "ULONG": (axes[2:], u_lon, {"units": "degrees_east"}),
        "ULAT": (axes[2:], u_lat, {"units": "degrees_north"}),
    }
    style = Style(axes, ("TLONG", "TLAT"), west=0, standard_names=False, extras=extras)
    return ModelGrid(nx, ny, corners, place, style, lambda i, j: (i % nx, j), (vector(lon, lat),))


def roms(nx, ny, corners=True):
    """A sector of a ring in Mercator's plane, across the date line."""
    bend = 0.6 * np.exp(0.3j)

    def place(i, j):
        w = np.radians(SPAN) * (across(i, nx) + 1j * across(j, ny))
        z = 0.25j + (np.exp(1j * abs(bend) * w) - 1) / (1j * bend)
        return vector(180 + np.degrees(z.real), np.degrees(np.arctan(np.sinh(z.imag))))

    style = Style(
        ("ocean_time", "s_rho", "eta_rho", "xi_rho"),
        ("lon_rho", "lat_rho"),
        units=("degree_east", "degree_north"),
    )
    return ModelGrid(nx, ny, corners, place, style)


def wrf(nx, ny, corners=True):
    """Lambert's conformal cone, tangent at 40 N, about 98 W."""
    lon, lat = -98, 40
    cone, apex = np.sin(np.radians(lat)), 1 / np.tan(np.radians(lat))

    def place(i, j):
        w = 1 + np.radians(SPAN) * (1j * across(i, nx) - across(j, ny)) / apex
        return from_plane(polar_radius(lat) * w ** (1 / cone), lon)

    style = Style(
        ("Time", "bottom_top", "south_north", "west_east"),
        ("XLONG", "XLAT"),
        dtype="f4",
        units=("degree_east", "degree_north"),
        standard_names=False,
        timed=True,
    )
    return ModelGrid(nx, ny, corners, place, style)


def rotated(nx, ny, corners=True):
    """CORDEX's pole for Europe. Without corners, the file has no true longitudes or latitudes."""
    lon, lat = -162.0, 39.25
    east, north, up = frame(lon + 180, 90 - lat)

    def place(i, j):
        return vector(SPAN * across(i, nx), SPAN * across(j, ny)) @ np.array([up, east, north])

    mapping = {
        "grid_mapping_name": "rotated_latitude_longitude",
        "grid_north_pole_longitude": lon,
        "grid_north_pole_latitude": lat,
    }
    extras = {"rotated_pole": ((), 0, mapping)}
    for name, count, axis, what in (("rlon", nx, "X", "longitude"), ("rlat", ny, "Y", "latitude")):
        values = SPAN * across(np.arange(count), count)
        extras |= axis_variable(name, values, "degrees", standard_name=f"grid_{what}", axis=axis)
    style = Style(
        ("time", "lev", "rlat", "rlon"),
        bounds=("lon_vertices", "lat_vertices", "vertices"),
        listed=corners,
        mapping="rotated_pole",
        extras=extras,
    )
    return ModelGrid(nx, ny, corners, place, style)


def stereographic(nx, ny, corners=True):
    """Centred on the North Pole and true at 70 N, with y descending."""
    lon, lat, width = -45.0, 70.0, RADIUS * np.radians(SPAN)

    def place(i, j):
        z = width * (across(j, ny) + 1j * across(i, nx))
        return from_plane(z / (RADIUS * (1 + np.sin(np.radians(lat)))), lon)

    mapping = {
        "grid_mapping_name": "polar_stereographic",
        "straight_vertical_longitude_from_pole": lon,
        "latitude_of_projection_origin": 90.0,
        "standard_parallel": lat,
        "false_easting": 0.0,
        "false_northing": 0.0,
        "earth_radius": RADIUS,
    }
    extras = {"crs": ((), 0, mapping)}
    for name, count, sign in (("x", nx, 1), ("y", ny, -1)):
        values = sign * width * across(np.arange(count), count)
        extras |= axis_variable(name, values, "m", standard_name=f"projection_{name}_coordinate")
    style = Style(("time", "depth", "y", "x"), mapping="crs", extras=extras)
    return ModelGrid(nx, ny, corners, place, style)


def globe(nx, ny, corners=False, west=0):
    """Plain axes of longitude and latitude."""

    def angles(i, j):
        return west + 180 + 360 * across(i, nx), 180 * across(j, ny)

    lon, lat = angles(np.arange(nx), np.arange(ny))
    extras = axis_variable("lon", lon, "degrees_east") | axis_variable("lat", lat, "degrees_north")
    style = Style(("time", "depth", "lat", "lon"), west=west, listed=False, extras=extras)
    return LonLatGrid(
        nx, ny, False, lambda i, j: vector(*angles(i, j)), style, lambda i, j: (i % nx, j)
    )


GRIDS = {
    "mom": mom,
    "nemo-t": partial(nemo, pivot="T"),
    "nemo-f": partial(nemo, pivot="F"),
    "nemo-t-bare": partial(nemo, pivot="T", halo=0),
    "mpiom": mpiom,
    "pop": pop,
    "roms": roms,
    "wrf": wrf,
    "rotated": rotated,
    "stereographic": stereographic,
}


@cache
def model_grid(name, nx=36, ny=24, corners=True):
    """One of GRIDS, or "lon-lat". Callers share it, and must not change it."""
    return (globe if name == "lon-lat" else GRIDS[name])(nx, ny, corners)


def with_slivers(grid):
    """The first two rows are 5000 times as narrow, and the next two take up their room."""

    def place(i, j):
        moved = np.interp(j, (-0.5, 1.5, 3.5), (-0.5, -0.4996, 3.5))
        return grid.place(i, np.where(j < 3.5, moved, j))

    return replace(grid, place=place, style=replace(grid.style, dtype="f8"))


def harmonic(degree, order, grid):
    """A spherical harmonic of amplitude 1, about an axis that no grid is symmetric about."""
    lon, lat = np.radians(lon_lat(grid.points @ np.transpose(frame(31, 52))))
    peak = abs(lpmv(order, degree, np.cos(np.linspace(0, np.pi, 10001)))).max()
    return lpmv(order, degree, np.sin(lat)) / peak * np.cos(order * lon + 0.4)


def solid_rotation(grid, along_grid=False):
    """The parts of a rotation that flows over the North Pole at speed 1.

    They are east and north, or else towards the next column and to the left of that.
    """
    velocity = np.cross(vector(25, 0), grid.points)
    east, north, up = frame(grid.lon, grid.lat)
    if along_grid:
        j, i = np.indices((grid.ny, grid.nx))
        north = np.cross(up, grid.place(i + 0.01, j) - grid.place(i - 0.01, j))
        north /= np.linalg.norm(north, axis=-1, keepdims=True) + 1e-300
        east = np.cross(north, up)
    return dot(velocity, east), dot(velocity, north)
