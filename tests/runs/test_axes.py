"""However a file writes its axes, the map comes out in its place, or is refused by cause."""

import functools

import h5py
import numpy as np
import pytest
from archives import Form, even, write
from harness import assert_same_bits
from smoothing import ARGUMENTS, refusal, smooth_file
from spellings import Spelling, write_variables

LIKE = {
    "data.v": "in.nc:v",
    "grid.like": "v",
    "model.initial": "v",
    "time.end": "0 steps",
    "checkpoint.every": "never",
}
SCALE = ("--scale", "9000km")
FORMS = [
    Form(even("lon", -15, 345, 12), even("lat", -90, 90, 6), gaps=(np.nan,)),
    Form(even("lon", 0, 360, 50), even("lat", -63, 72, 9), gaps=(np.nan,)),
    Form(even("lon", -35, 5, 4), even("lat", -5, 25, 3)),
    Form(even("lon", 171.3, 243.3, 10), even("lat", 10.1, 60.1, 5), gaps=(np.nan,)),
]
EAST, NORTH = {"units": "degrees_east"}, {"units": "degrees_north"}
LON, LAT = np.array([10.0, 20, 30, 40]), np.array([0.0, 10, 20])
MAP = np.arange(12.0).reshape(3, 4)


@pytest.fixture(scope="module")
def smoothed(module_halocline):
    """Each form, written plainly and smoothed."""

    @functools.cache
    def of(index):
        write(module_halocline.folder / "in.nc", FORMS[index], "HDF5")
        return smooth_file(module_halocline, *SCALE)

    return of


def centres_of(run, names=("lon", "lat")):
    with h5py.File(run.folder / "final.nc") as file:
        return [file[name][:] for name in names]


@pytest.mark.parametrize("seed", range(20))
def test_one_map_reads_the_same_however_it_is_written(halocline, smoothed, seed):
    form = FORMS[seed % len(FORMS)]
    spelling = Spelling(form, seed)
    spelling.write(halocline.folder / "in.nc")
    print(spelling.ways)
    case = {**LIKE, "data.v": "in.nc:v[1]"}

    run = halocline.run(case)
    lon, lat = centres_of(run)
    apart = abs((lon[:, None] - form.x.points + 180) % 360 - 180)
    assert lon.size == form.x.points.size
    assert apart.min(axis=1).max() < 1e-4
    np.testing.assert_allclose(lat, form.y.points, atol=1e-4)
    assert_same_bits(run.final, form.meaning()[:, apart.argmin(axis=1)].copy())
    for axis in "xy":
        stale = spelling.ways[f"{axis} bounds"] in ("gaps", "overlap", "stale")
        assert any(f"the axis '{axis}" in line for line in run.reply.messages) == stale

    globe = {"grid.like": None, "grid.geometry": "sphere", "grid.nx": 47, "grid.ny": 23}
    remapped = halocline.run({**case, **globe}).final
    np.testing.assert_allclose(remapped, form.remapped(47, 23), atol=1e-3)

    expected = spelling.stored(smoothed(seed % len(FORMS)))
    np.testing.assert_allclose(smooth_file(halocline, *SCALE), [expected] * 2, atol=1e-4)


def write_map(halocline, values=MAP, attributes=None, **variables):
    """By default the map is on LON and LAT. None leaves a variable out."""
    variables = {"x": (("x",), LON, EAST), "y": (("y",), LAT, NORTH), **variables}
    variables["v"] = (("y", "x"), values, attributes or {})
    write_variables(halocline.folder / "in.nc", {k: v for k, v in variables.items() if v})


def assert_in_place(halocline, names=("lon", "lat")):
    run = halocline.run(LIKE)
    assert_same_bits(run.final, MAP)
    assert [list(points) for points in centres_of(run, names)] == [list(LON), list(LAT)]
    return " ".join(run.reply.messages)


def test_the_parts_of_a_split_cell_give_their_mean(halocline):
    bounds = np.array([[0.0, 60], [60, 180], [180, 340], [340, 360]])
    x = (("x",), np.array([0.0, 120, 240, 360]), {**EAST, "bounds": "b"})
    values = np.array([[1.0, 2, 2, 5], [np.nan, 5, 5, 5], [2, 2, 2, 2]])
    write_map(halocline, values, x=x, b=(("x", "nv"), bounds, {}))
    part = {"grid.like": None, "grid.geometry": "sphere", "grid.lon": "-20 60", "grid.lat": "-5 25"}
    case = {**LIKE, **part, "grid.nx": 1, "grid.ny": 3}
    assert halocline.run(case).final.ravel().tolist() == [2, 5, 2]
    assert halocline.run({**case, "data.v": "in.nc:v majority"}).final[0, 0] == 1
    result = smooth_file(halocline, "--scale", "1m")
    np.testing.assert_allclose(result, [[2, 2, 2, 2], [np.nan, 5, 5, 5], [2, 2, 2, 2]], atol=1e-6)


def test_a_repeated_column_that_is_no_copy_gets_a_warning(halocline):
    write_map(halocline, x=(("x",), np.array([0.0, 120, 240, 360]), EAST))
    run = halocline.run(LIKE, ranks=2)
    assert_same_bits(run.final, MAP[:, :3].copy())
    for reply in (run.reply, halocline(*ARGUMENTS, *SCALE).expect(0)):
        assert "have the same longitude, but differ by up to 3" in reply.stderr


def test_nothing_is_smoothed_across_a_hole_in_the_bounds(halocline):
    bounds = np.array([[0.0, 10], [10, 20], [50, 60], [60, 70]])
    x = (("x",), bounds.mean(axis=1), {**EAST, "bounds": "b"})
    values = np.tile([1.0, 1, 2, 2], (3, 1))
    write_map(halocline, values, x=x, b=(("x", "nv"), bounds, {}))
    np.testing.assert_allclose(smooth_file(halocline, *SCALE), values, atol=1e-6)


def test_bounds_with_more_axes_are_used_only_if_they_agree(halocline):
    """xarray's `where` gives them the mask's axes, and its gaps."""
    bounds = np.repeat((LON[:, None] + [-1, 9])[:, :, None], 3, axis=2)
    bounds[1, :, :2] = np.nan
    x = (("x",), LON, {**EAST, "bounds": "b"})
    write_map(halocline, x=x, b=(("x", "nv", "y"), bounds, {}))
    assert centres_of(halocline.run(LIKE))[0].tolist() == list(LON + 4)
    bounds[:, :, 1] += 0.5
    write_map(halocline, x=x, b=(("x", "nv", "y"), bounds, {}))
    assert "change along another axis" in assert_in_place(halocline)


def test_a_mesh_may_have_four_corners_to_a_cell(halocline):
    lon, lat = np.meshgrid(LON - 3, LAT + 2)
    write_map(
        halocline,
        x=(("x",), np.arange(4), {}),
        y=(("y",), np.arange(3), {}),
        lon=(("y", "x"), lon, {"bounds": "lon_b"}),
        lat=(("y", "x"), lat, {"bounds": "lat_b"}),
        lon_b=(("y", "x", "nv"), lon[..., None] + [-2, 8, 8, -2], {}),
        lat_b=(("y", "x", "nv"), lat[..., None] + [-7, -7, 3, 3], {}),
    )
    assert assert_in_place(halocline) == ""


@pytest.mark.parametrize("names", [("lon", "lat"), ("x", "y")])
def test_a_mesh_in_plain_hdf5(halocline, names):
    with h5py.File(halocline.folder / "in.nc", "w") as file:
        file[names[0]], file[names[1]] = np.meshgrid(LON, LAT, indexing="ij")
        file["v"] = MAP.T
    assert_in_place(halocline, names)


def mapped(attributes, **mapping):
    axes = {"x": (("x",), LON, attributes), "y": (("y",), LAT, attributes)}
    return {**axes, "crs": ((), np.array(0), mapping), "attributes": {"grid_mapping": "crs"}}


@pytest.mark.parametrize(
    "variables",
    [
        mapped({}, epsg=4326),
        mapped({}, proj4="+init=EPSG:4326 +no_defs"),
        {**mapped({}, crs_wkt='GEOGCS["WGS 84"]'), "attributes": {}},
    ],
    ids=["number", "init", "unlisted"],
)
def test_a_geographic_crs_puts_a_map_and_its_smoothed_copy_on_the_sphere(halocline, variables):
    write_map(halocline, **variables)
    assert assert_in_place(halocline) == ""
    smooth_file(halocline, *SCALE)
    assert centres_of(halocline.run({**LIKE, "data.v": "out.nc:v"}))[0].tolist() == list(LON)


def test_a_crs_that_is_not_listed_leaves_lengths_alone(halocline):
    variables = mapped({"units": "m"}, grid_mapping_name="latitude_longitude")
    write_map(halocline, **{**variables, "attributes": {}})
    assert assert_in_place(halocline, "xy") == ""


SKEWED = (("y", "x"), LON + LAT[:, None] / 100, EAST)
WKT = 'PROJCS["UTM 31N",GEOGCS["WGS 84"]]'


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"lon": SKEWED, "attributes": {"coordinates": "lon"}}, "'lon' changes along two axes"),
        (mapped({}, grid_mapping_name="rotated_latitude_longitude"), "rotated pole"),
        (mapped({"units": "rad"}, grid_mapping_name="geostationary"), "a projection's angles"),
        (mapped({}, crs_wkt=WKT), "projection, in metres"),
        ({"x": (("x",), np.array([10.0, 20, 20, 30]), EAST)}, "repeats the longitude 20"),
    ],
)
def test_axes_that_are_refused_on_the_sphere(halocline, variables, cause):
    write_map(halocline, **variables)
    globe = {"grid.like": None, "grid.geometry": "sphere", "grid.nx": 36, "grid.ny": 18}
    assert cause in halocline.refusal({**LIKE, **globe})
    if cause in ("rotated pole", "projection, in metres"):
        halocline(*ARGUMENTS, *SCALE).expect(0)  # which needs no remapping
    else:
        assert cause in refusal(halocline, *ARGUMENTS, *SCALE)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ({"units": "degreesW"}, {"units": "degsouth"}),
        ({"units": "°W"}, {"units": "° S"}),
        ({"units": "Degrees West of Greenwich"}, {"units": "degree_S"}),
        ({"units": "degrees", "positive": "west"}, {"units": "degrees", "positive": "south"}),
    ],
)
def test_angles_that_count_westwards_and_southwards(halocline, x, y):
    write_map(halocline, x=(("x",), -LON, x), y=(("y",), -LAT, y))
    assert assert_in_place(halocline) == ""


def test_a_direction_that_is_not_understood_gets_a_warning(halocline):
    write_map(halocline, x=(("x",), LON, {"units": "degrees, west negative"}))
    assert "which is not converted" in assert_in_place(halocline)


def test_a_section_is_no_map(halocline):
    axes = {"plev": (("plev",), LON, {"units": "hPa"}), "lat": (("lat",), LAT, NORTH)}
    write_variables(halocline.folder / "in.nc", {**axes, "v": (("plev", "lat"), MAP.T, {})})
    assert "no longitudes: its axis 'plev' is in 'hPa'" in halocline.refusal(LIKE)


def test_lengths_that_are_not_converted_get_a_warning(halocline):
    write_map(halocline, **mapped({"units": "ft"}))
    assert "'ft', which is not converted" in assert_in_place(halocline, "xy")
