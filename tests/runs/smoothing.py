"""Files to smooth, and what should become of them. Needs only NumPy, SciPy and h5py."""

import h5py
import numpy as np
from harness import CPU, contents
from scipy.io import netcdf_file
from scipy.special import lpmv

RADIUS = 6371.0  # km
ARGUMENTS = ("smooth", "in.nc", "out.nc", "--variable", "v")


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
