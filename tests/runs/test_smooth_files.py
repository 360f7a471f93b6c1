"""What `halocline smooth` keeps of a file, what it refuses, and how it fails."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import BINARY, MPIRUN, card
from smoothing import (
    ARGUMENTS,
    LAT,
    LON,
    area_mean,
    centres,
    noise,
    refusal,
    smooth,
    smooth_file,
    write,
)

netCDF4 = pytest.importorskip("netCDF4")

SCALE = ("--scale", "6000km")
USUAL = (*ARGUMENTS, *SCALE, "--device", "cpu")


def add(group, name, kind, axes=(), values=None, fill=None, **attributes):
    variable = group.createVariable(name, kind, axes, fill_value=fill)
    variable.setncatts(attributes)
    variable.set_auto_maskandscale(False)
    if values is not None:
        variable[...] = values


def new_file(halocline, form="NETCDF4"):
    file = netCDF4.Dataset(halocline.folder / "in.nc", "w", format=form)
    for name, points, units in (("lat", LAT, "degrees_north"), ("lon", LON, "degrees_east")):
        file.createDimension(name, points.size)
        add(file, name, "f4", (name,), points, units=units)
    return file


def opened(halocline, name="out.nc"):
    return netCDF4.Dataset(halocline.folder / name)


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_axes_attributes_and_companions_come_along(halocline, form):
    with new_file(halocline, form) as file:
        file.setncatts({"title": "A trial", "history": "made"})
        for name, length in (("time", None), ("level", 1), ("nv", 2), ("unused", 3)):
            file.createDimension(name, length)
        add(file, "time", "i4", ("time",), [15, 45], units="days since 1-1-1", calendar="360_day")
        file["time"].bounds = "time_bounds"
        add(file, "time_bounds", "f8", ("time", "nv"), [[0, 30], [30, 60]])
        add(file, "height", "f8", values=2, units="m")
        add(file, "crs", "i4", values=0, grid_mapping_name="latitude_longitude")
        add(file, "cell_area", "f4", ("lat", "lon"), noise(18, 36, land=0))
        add(file, "other", "f4", ("unused",), [1, 2, 3])
        values = np.nan_to_num(noise(2, 1, 18, 36), nan=-999)
        links = {"coordinates": "height", "grid_mapping": "crs", "cell_measures": "area: cell_area"}
        add(file, "v", "f4", ("time", "level", "lat", "lon"), values, -999, units="K", **links)
    result = smooth_file(halocline, *SCALE, ranks=2)
    assert result.dtype == np.float32
    assert np.array_equal(result == -999, values == -999)

    with opened(halocline, "in.nc") as before, opened(halocline) as after:
        assert set(after.variables) == set(before.variables) - {"other"}
        assert after.dimensions["time"].isunlimited()
        for name, variable in after.variables.items():
            for what in ("dimensions", "shape", "dtype", "__dict__"):
                assert getattr(variable, what) == getattr(before[name], what), name
            assert name == "v" or np.array_equal(variable[...], before[name][...])
        line, old = after.history.split("\n")
        assert "halocline smooth in.nc out.nc --variable v --scale 6000km" in line
        assert (after.title, old) == ("A trial", "made")


def test_packed_values_are_unpacked(halocline):
    values = noise(18, 36)
    stored = np.nan_to_num(1000 * values, nan=-32767).astype("i2")
    packing = {"scale_factor": 0.5, "add_offset": 9000.0, "valid_range": np.int16([0, 3000])}
    result = smooth(halocline, stored, _FillValue=np.int16(-32767), units="Pa", **packing)
    with opened(halocline) as file:
        assert file["v"].ncattrs() == ["_FillValue", "units"]
    assert result.dtype == np.float32
    unpacked = np.where(np.isnan(values), np.nan, 9000 + 0.5 * stored)
    np.testing.assert_allclose(result, smooth(halocline, unpacked), rtol=1e-7)


def test_a_value_never_becomes_the_mark_for_missing(halocline):
    """Two cells alone in the sea meet at their mean, 0."""
    values = np.zeros((18, 36), "i2")
    values[9, 4:6] = -1, 1
    values[3, 3] = 30000
    limits = np.int16([-5, 30000])
    smooth(halocline, values, scale=1e5, missing_value=np.int16(0), valid_range=limits)
    with opened(halocline) as file:
        assert np.array_equal(file["v"][...].mask, values == 0)
        assert file["v"].valid_range.dtype == np.float32


def test_a_variable_in_a_group_stays_there(halocline):
    with new_file(halocline) as file:
        group = file.createGroup("ocean")
        group.model = "slab"
        group.createDimension("member", 2)
        add(group, "member", str, ("member",), np.array(["one", "two"], object))
        add(group, "v", "f8", ("member", "lat", "lon"), noise(2, 18, 36))
    halocline(*USUAL[:4], "ocean/v", *USUAL[5:]).expect(0)
    with opened(halocline) as file:
        assert (file["ocean"].model, list(file["ocean/member"][:])) == ("slab", ["one", "two"])
        assert np.array_equal(file["lat"][:], LAT)
        result = file["ocean/v"][...].filled(np.nan)
    np.testing.assert_array_equal(result, smooth(halocline, noise(2, 18, 36)))


def test_plain_hdf5(halocline):
    with h5py.File(halocline.folder / "in.nc", "w") as file:
        file["v"], file["lat"], file["lon"] = noise(18, 36), LAT, LON
    result = smooth_file(halocline, *SCALE)
    np.testing.assert_array_equal(result, smooth(halocline, noise(18, 36)))


def test_observed_temperatures(halocline):
    if "HALOCLINE_TEST_DATA" not in os.environ:
        pytest.skip("HALOCLINE_TEST_DATA is not set")
    path = Path(os.environ["HALOCLINE_TEST_DATA"], "reduced.nc")
    halocline("smooth", path, "out.nc", "--variable", "sst", "--scale", "2000km").expect(0)
    with netCDF4.Dataset(path) as before, opened(halocline) as after:
        result = after["sst"][...]
        assert np.array_equal(result.mask, before["sst"][...].mask)
    assert area_mean(result.filled(np.nan), centres(90, -90, 90)) == pytest.approx(17.62197)


def test_help_and_quiet(halocline):
    text = halocline("smooth", "--help").expect(0).stdout
    assert all(word in text for word in ("IN OUT", "--sigma", "Example"))
    write(halocline.folder / "in.nc", noise(18, 36))
    assert halocline(*USUAL, "--quiet").expect(0).stdout == ""
    reply = halocline(*USUAL, "--overwrite", "--scale", "500m", ranks=2).expect(0)
    assert reply.stdout.count("wrote out.nc") == 1
    assert "finer than this grid" in reply.messages[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("smooth", "in.nc", "--variable", "v", *SCALE), "an input and an output"),
        (ARGUMENTS, "--scale or --sigma"),
        ((*USUAL, "--sigma", "1km"), "only one"),
        ((*ARGUMENTS, "--scale", "500"), "--scale needs a unit"),
        ((*ARGUMENTS, "--sigma", "5deg"), "--sigma: unknown unit"),
        ((*ARGUMENTS, "--scale", "-5km"), "negative"),
        ((*ARGUMENTS, "--scale", "1e30km"), "must be from"),
        ((*USUAL, "--variable", "w"), "no variable 'w'"),
        ((*USUAL, "--variable", "lat"), "'lat' is"),
        ((*USUAL, "--halo", "auto"), "--halo: auto"),
        ((*USUAL, "--halo", "pinned"), "needs a GPU"),
        (("smooth", "none.nc", *USUAL[2:]), "none.nc: cannot open"),
        (("smooth", "in.nc", "old.nc", *USUAL[3:]), "--overwrite"),
        (("smooth", "in.nc", "link.nc", *USUAL[3:], "--overwrite"), "is the input"),
        (("smooth", "new.nc.partial", "new.nc", *USUAL[3:]), "temporary name"),
        (("smooth", "in.nc", ".", *USUAL[3:], "--overwrite"), "a folder"),
        (("smooth", "in.nc", "none/out.nc", *USUAL[3:]), "cannot create none/out.nc"),
        (("smooth", "in.nc", "a\\b.nc", *USUAL[3:]), "backslash"),
    ],
)
def test_bad_usage(halocline, arguments, cause):
    write(halocline.folder / "in.nc", noise(18, 36))
    shutil.copy(halocline.folder / "in.nc", halocline.folder / "new.nc.partial")
    (halocline.folder / "old.nc").write_text("precious")
    (halocline.folder / "link.nc").symlink_to("in.nc")
    assert cause in refusal(halocline, *arguments)


def test_variables_that_are_not_maps(halocline):
    with new_file(halocline) as file:
        for name in ("cell", "plev"):
            file.createDimension(name, 4)
        add(file, "plev", "f8", ("plev",), range(4), units="Pa")
        add(file, "clon", "f8", ("cell",), range(4), units="degrees_east")
        add(file, "clat", "f8", ("cell",), range(4), units="degrees_north")
        add(file, "scattered", "f4", ("plev", "cell"), coordinates="clon clat")
        add(file, "section", "f4", ("plev", "lat"))
    for name, cause in (("scattered", "unstructured"), ("section", "longitudes")):
        assert cause in refusal(halocline, *USUAL[:4], name, *USUAL[5:])
    assert "no variable that is a map" in refusal(halocline, *USUAL[:3], *SCALE)


def test_an_infinite_value_in_a_late_map_leaves_the_old_output(halocline):
    values = noise(3, 18, 36)
    values[2, 17, 1] = np.inf
    write(halocline.folder / "in.nc", values)
    (halocline.folder / "out.nc").write_text("precious")
    message = refusal(halocline, *USUAL, "--overwrite", ranks=2)
    assert "infinite at lon = 15, lat = 85, index: depth 2" in message


def test_more_ranks_than_rows(halocline):
    write(halocline.folder / "in.nc", noise(2, 36), lat=LAT[:2])
    assert "too few for 3 ranks" in refusal(halocline, *USUAL, ranks=3)


def test_a_grid_that_does_not_fit(halocline):
    write(halocline.folder / "in.nc", noise(18, 36))
    small = card("managed", memory=20000)
    options = ("--device", small.device, "--halo", small.halo)
    assert "on one GPU" in refusal(halocline, *USUAL, *options, ranks=2, env=small.env)
    with h5py.File(halocline.folder / "in.nc", "w") as file:
        file["lat"], file["lon"] = centres(300000, -90, 90), centres(600000, 0, 360)
        file.create_dataset("v", (300000, 600000), "f4", chunks=(100, 100))
    assert "on one node" in refusal(halocline, *USUAL)


@pytest.mark.parametrize(("size", "ranks"), [("4k", 1), ("64k", 2)])
def test_a_full_disk_leaves_nothing(halocline, size, ranks):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size={size} none disk"
    (halocline.folder / "disk").mkdir()
    if not shutil.which("unshare") or halocline.launch([*private, mount]).code != 0:
        pytest.skip("this user may not mount a file system")
    write(halocline.folder / "in.nc", np.ones((40, 18, 36)))
    script = f'{mount} && "$@"; code=$?; ls -A disk > left; exit $code'
    words = [*MPIRUN, "-n", ranks, BINARY, "smooth", "in.nc", "disk/out.nc", *USUAL[3:]]
    reply = halocline.launch([*private, script, "sh", *words], timeout=30).expect(1)
    assert len(reply.messages) == 1
    assert "cannot write disk/out.nc: No space left" in reply.messages[0]
    assert (halocline.folder / "left").read_text() == ""
