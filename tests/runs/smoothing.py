"""Files to smooth, and what should become of them. Needs only NumPy, SciPy and h5py."""

import h5py
import numpy as np
from harness import CPU, assert_same_bits, contents
from scipy.io import netcdf_file
from scipy.special import lpmv

RADIUS = 6371.0  # km
ARGUMENTS = ("smooth", "in.nc", "out.nc", "--variable", "v")
# The error of the Gaussian by each method, for values that span 1.
ERRORS = {"sweeps": 1e-6, "solves": 3e-5}


def centres(count, start, end):
    return start + (end - start) * (np.arange(count) + 0.5) / count


LAT, LON = centres(18, -90, 90), centres(36, 0, 360)


def noise(*shape, land=0.25):
    """Values from 1 to 2, and a share of missing ones."""
    random = np.random.default_rng(7)
    return np.where(random.random(shape) < land, np.nan, 1 + random.random(shape))


def write(path, values, lat=LAT, lon=LON, axes=None, **attributes):
    """A classic file with the variable v."""
    axes = axes or ("time", "depth", "lat", "lon")[-values.ndim :]
    with netcdf_file(path, "w") as file:
        for name, length in zip(axes, values.shape, strict=True):
            file.createDimension(name, length)
        for name, points, units in (("lat", lat, "degrees_north"), ("lon", lon, "degrees_east")):
            axis = file.createVariable(name, points.dtype, (name,))
            axis[:] = points
            axis.units = units
        variable = file.createVariable("v", values.dtype, axes)
        variable[:] = values
        for name, value in attributes.items():
            setattr(variable, name, value)


def smooth_file(halocline, *options, ranks=1, on=CPU):
    """The stored values of v, after smoothing in.nc into out.nc."""
    where = ("--device", on.device, "--halo", on.halo)
    halocline(*ARGUMENTS, "--overwrite", *where, *options, ranks=ranks, env=on.env).expect(0)
    with h5py.File(halocline.folder / "out.nc") as file:
        return file["v"][...]


class Output(dict):
    """The stored values of out.nc by variable, and the `reply` of the command that wrote it."""

    def __init__(self, halocline, command, *options, ranks=1, on=CPU):
        words = ("in.nc", "out.nc", "--overwrite", "--device", on.device, "--halo", on.halo)
        self.reply = halocline(command, *words, *options, ranks=ranks, env=on.env).expect(0)
        with h5py.File(halocline.folder / "out.nc") as file:
            super().__init__({name: variable[...] for name, variable in file.items()})


def smoothed(halocline, grid, values, *options, dtype=None, edit=None, **where):
    """Values on a grid of model_grids.py, after a command that has nothing to warn of."""
    grid.write(halocline.folder / "in.nc", dtype, edit, v=values)
    output = Output(halocline, "smooth", *options, **where)
    assert not [line for line in output.reply.messages if "in.nc" in line or "'v'" in line]
    return output["v"]


def assert_same_maps(actual, expected):
    assert actual.shape == expected.shape
    assert_same_bits(*(maps.reshape(-1, maps.shape[-1]).copy() for maps in (actual, expected)))


def assert_within(actual, expected, tolerance, where=True):
    """Both must miss the same cells, and have some."""
    actual, expected, where = np.broadcast_arrays(actual, expected, where)
    assert np.array_equal(np.isnan(actual[where]), np.isnan(expected[where]))
    error = np.nanmax(abs(actual - expected)[where])
    assert error <= tolerance, f"off by {error:.3g}"


def smooth(halocline, values, *, scale=6000, ranks=1, on=CPU, **form):
    write(halocline.folder / "in.nc", values, **form)
    return smooth_file(halocline, "--scale", f"{scale}km", ranks=ranks, on=on)


def refusal(halocline, *arguments, ranks=1, env=None):
    """The one message of a command that must be refused without touching any file."""
    before = contents(halocline.folder)
    reply = halocline(*arguments, ranks=ranks, env=env).expect(2)
    assert contents(halocline.folder) == before, str(reply)
    assert len(reply.messages) == 1, str(reply)
    return reply.messages[0]


def area_mean(values, lat=LAT):
    """Of each global map, whose rows ascend."""
    edges = np.radians([-90, *(lat[1:] + lat[:-1]) / 2, 90])
    weights = np.diff(np.sin(edges))[:, None] * ~np.isnan(values)
    return np.nansum(values * weights, axis=(-2, -1)) / weights.sum(axis=(-2, -1))


def harmonic(degree, order, lat, lon):
    """A spherical harmonic of amplitude 1."""
    rows = lpmv(order, degree, np.sin(np.radians(lat)))
    return np.outer(rows / abs(rows).max(), np.cos(order * np.radians(lon)))


def damping(degree, scale):
    return np.exp(-degree * (degree + 1) * scale**2 / (24 * RADIUS**2))


def gaussian(k_scale):
    """The gain of a wave, by its wavenumber times the scale."""
    return np.exp(-(k_scale**2) / 24)


def taper(k_scale):
    way = np.clip((k_scale - 2) / (2 * np.pi - 2), 0, 1)
    return 1 - 3 * way**2 + 2 * way**3


def filtered(grid, values, scale, gain=gaussian):
    """One map on a small model grid, by the eigenvectors of its Laplacian. The scale is in km."""
    land = np.isnan(values)
    cells = np.flatnonzero((grid.weight > 0) & ~land)
    root = np.sqrt(grid.weight.ravel()[cells])
    matrix = grid.laplacian(land, (1e3 * scale) ** 2)[cells][:, cells].toarray()
    squares, waves = np.linalg.eigh(matrix / np.outer(root, root))
    amplitudes = gain(np.sqrt(abs(squares))) * ((root * values.ravel()[cells]) @ waves)
    result = np.full(values.size, np.nan)
    result[cells] = waves @ amplitudes / root
    return result[grid.source]
