"""Fields from formulas and from data files, as they reach a run's first snapshot."""

import h5py
import numpy as np
import pytest
from cases import GLOBE, SMALL
from harness import assert_same_bits, read_state
from scheme import Mesh

LON = np.arange(5.0, 360, 10)
LAT = np.arange(-85.0, 90, 10)
VALUES = np.random.default_rng(1).uniform(5, 25, (LAT.size, LON.size))
FROM_DATA = {
    **GLOBE,
    "data.sst": "data.nc:sst",
    "model.initial": "sst",
    "model.mask": None,
    "time.end": "0 steps",
}
LIKE_DATA = {
    **FROM_DATA,
    "grid.like": "sst",
    "grid.geometry": None,
    "grid.nx": None,
    "grid.ny": None,
}


def write_data(halocline, values, lon=LON, lat=LAT, **attributes):
    """A netCDF-4 file, by way of h5py."""
    with h5py.File(halocline.folder / "data.nc", "w") as file:
        variable = file.create_dataset("sst", data=values)
        variable.attrs.update({"units": np.bytes_("degC"), **attributes})
        for axis, (name, units, points) in enumerate(
            (("lat", "degrees_north", lat), ("lon", "degrees_east", lon))
        ):
            file[name] = points
            file[name].attrs["units"] = np.bytes_(units)
            file[name].make_scale(name)
            variable.dims[axis].attach_scale(file[name])


def test_formula_operators_and_functions(halocline):
    formula = "X > 0.5 && y <= 0.5 || x < 0.1 ? ln(2 + x) * PI : -y^2 + sqrt(abs(x - y))"
    run = halocline.run({**SMALL, "model.initial": formula}, ranks=2)
    with h5py.File(run.snapshot(0)) as file:
        x, y = np.meshgrid(file["x"], file["y"])
    chosen = (x > 0.5) & (y <= 0.5) | (x < 0.1)
    expected = np.where(chosen, np.log(2 + x) * np.pi, -(y**2) + np.sqrt(np.abs(x - y)))
    np.testing.assert_allclose(read_state(run.snapshot(0)), expected, rtol=1e-13)


def test_distance_is_along_great_circles_in_any_convention(halocline):
    case = {**GLOBE, "model.mask": None, "time.end": "0 steps"}
    lon, lat = np.radians(Mesh(case).x + 20), np.radians(Mesh(case).y)
    north = np.radians(40)
    angle = np.arccos(np.sin(lat) * np.sin(north) + np.cos(lat) * np.cos(north) * np.cos(lon))
    for name in (-20, 340):
        run = halocline.run({**case, "model.initial": f"distance({name}, 40)"})
        np.testing.assert_allclose(run.final, 6371e3 * angle, rtol=1e-12)


def test_a_point_holds_one_unit_in_one_cell(halocline):
    """It lies on the corner that four ranks share."""
    case = {**GLOBE, "model.initial": "point(-180, 0)", "parallel.layout": "2x2"}
    run = halocline.run(case, ranks=4)
    assert np.argwhere(read_state(run.snapshot(0)) > 0).tolist() == [[9, 18]]
    assert [row["total"] for row in run.diagnostics] == pytest.approx([1, 1], rel=1e-13)


def test_a_point_source_adds_at_its_rate(halocline):
    run = halocline.run({**GLOBE, "model.initial": 0, "model.source": "3 * point(-33, 12)"})
    assert run.summary["total"] == pytest.approx(3 * 10 * 86400, rel=1e-13)
    assert np.unravel_index(np.nanargmax(run.final), (18, 36)) == (10, 32)


@pytest.mark.smoke
def test_like_takes_the_grid_values_and_units_untouched(halocline):
    write_data(halocline, VALUES)
    run = halocline.run(LIKE_DATA, ranks=3)
    assert_same_bits(run.final, VALUES)
    with h5py.File(run.snapshot(0)) as file:
        np.testing.assert_allclose(file["lon"], LON)
        np.testing.assert_allclose(file["lat"], LAT)
        assert file["temperature"].attrs["units"] in (b"degC", "degC")


def test_like_is_cropped_across_greenwich(halocline):
    write_data(halocline, VALUES)
    run = halocline.run({**LIKE_DATA, "grid.lon": "-40 30", "grid.lat": "-20 60"})
    assert_same_bits(run.final, np.roll(VALUES, 4, axis=1)[7:15, :7])


LAYOUTS = {
    "from-the-date-line": (np.roll(VALUES, 18, axis=1), LON - 180, LAT),
    "north-first": (VALUES[::-1], LON, LAT[::-1]),
    "repeated-longitude": (np.c_[VALUES, VALUES[:, 0]], np.r_[LON, 365], LAT),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_order_in_the_file_does_not_matter(halocline, name):
    write_data(halocline, *LAYOUTS[name])
    assert_same_bits(halocline.run(FROM_DATA, ranks=2).final, VALUES)


def test_no_seam_at_the_date_line(halocline):
    write_data(halocline, VALUES)
    case = {**FROM_DATA, "grid.nx": 50, "grid.lat": "-70 70", "time.end": "40 steps"}
    from_zero = halocline.run({**case, "grid.lon": "0 360"}).final
    from_date_line = halocline.run({**case, "grid.lon": "-180 180"}, ranks=2).final
    np.testing.assert_allclose(np.roll(from_date_line, 25, axis=1), from_zero, rtol=1e-12)


def test_remapping_keeps_the_mean_and_the_same_bits_on_any_ranks(halocline):
    write_data(halocline, VALUES)
    case = {**FROM_DATA, "grid.nx": 53, "grid.ny": 13}
    run = halocline.run(case)
    mean = np.average(VALUES, weights=Mesh(GLOBE).area)
    assert run.summary["mean"] == pytest.approx(mean, rel=1e-13)
    assert_same_bits(halocline.run({**case, "parallel.layout": "2x2"}, ranks=4).final, run.final)


@pytest.mark.parametrize("gap", [np.nan, -999.0])
def test_land_does_not_leak_into_the_sea(halocline, gap):
    land = np.random.default_rng(2).random(VALUES.shape) < 0.3
    write_data(halocline, np.where(land, gap, VALUES), _FillValue=[gap])
    case = {**FROM_DATA, "model.diffusivity": "1e4 * sst", "time.end": "200 steps"}
    run = halocline.run(case, ranks=4)
    np.testing.assert_array_equal(np.isnan(run.final), land)
    first, last = run.diagnostics
    assert first["min"] <= last["min"] < last["max"] <= first["max"]
    assert last["total"] == pytest.approx(first["total"], rel=1e-14)


def test_a_coarse_cell_is_missing_if_most_of_it_is(halocline):
    values = np.full(VALUES.shape, 7.0)
    values[:, 3] = values[:, 6:8] = np.nan
    write_data(halocline, values)
    expected = np.full((18, 12), 7.0)
    expected[:, 2] = np.nan
    final = halocline.run({**FROM_DATA, "grid.nx": 12}).final
    np.testing.assert_allclose(final, expected, rtol=1e-14, equal_nan=True)


def test_a_gap_in_a_cell_in_use_is_refused_unless_filled(halocline):
    values = VALUES.copy()
    values[12, 3:26] = np.nan
    write_data(halocline, values)
    message = halocline.refusal({**FROM_DATA, "model.initial": 1, "model.source": "sst"}, ranks=2)
    assert all(word in message for word in ("source", "23", "lat = 35"))
    filled = halocline.run({**FROM_DATA, "data.sst": "data.nc:sst fill -2"})
    assert_same_bits(filled.final, np.nan_to_num(values, nan=-2))


def test_majority_keeps_categories(halocline):
    write_data(halocline, np.tile([1.0, 8.0, 8.0, 3.0, 5.0, 3.0], (18, 6)))
    run = halocline.run({**FROM_DATA, "data.sst": "data.nc:sst majority", "grid.nx": 12})
    assert_same_bits(run.final, np.tile([8.0, 3.0], (18, 6)))


def test_packed_classic_file_with_a_time_axis(halocline):
    netcdf = pytest.importorskip("netCDF4")
    packed = np.random.default_rng(3).integers(-3000, 3000, (3, 18, 36), dtype=np.int16)
    packed[1, 4, 5] = -32767
    with netcdf.Dataset(halocline.folder / "data.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("month", 3)
        for name, units, points in (("lat", "degrees_north", LAT), ("lon", "degrees_east", LON)):
            file.createDimension(name, points.size)
            file.createVariable(name, "f4", (name,))[:] = points
            file[name].units = units
        variable = file.createVariable("sst", "i2", ("month", "lat", "lon"), fill_value=-32767)
        variable[:] = packed
        variable.setncatts({"scale_factor": 0.125, "add_offset": 20.0})

    assert "month" in halocline.refusal(FROM_DATA)
    run = halocline.run({**FROM_DATA, "data.sst": "data.nc:sst[1]"})
    assert_same_bits(run.final, np.where(packed[1] == -32767, np.nan, packed[1] * 0.125 + 20))


def test_a_bare_array_spans_the_grid_and_its_path_follows_the_case(halocline):
    (halocline.folder / "cases").mkdir()
    values = np.arange(6.0).reshape(2, 3)
    with h5py.File(halocline.folder / "cases" / "bare.h5", "w") as file:
        file["u"] = values
    case = {**SMALL, "data.u": "bare.h5:u", "model.initial": "u", "time.end": "0 steps"}
    run = halocline.run(halocline.write(case, "cases/bare.ini"))
    np.testing.assert_allclose(run.final, np.kron(values, np.ones((9, 8))), rtol=0, atol=1e-13)


def test_a_snapshot_serves_as_data(halocline):
    first = halocline.run(GLOBE)
    second = halocline.run(LIKE_DATA, "--set", f"data.sst={first.folder.name}/final.nc:temperature")
    assert_same_bits(second.final, first.final)


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"model.capacity": 1e-320}, "capacity"),
        ({"model.diffusivity": 1e-309, "time.end": "10000 steps"}, "time.end"),
    ],
)
def test_times_beyond_float64_are_refused(halocline, change, key):
    message = halocline.refusal({**SMALL, **change})
    assert key in message
    assert "float64" in message


@pytest.mark.parametrize("column", [0, 1, 255, 256, 4095, 4096, 4199])
def test_one_cell_anywhere_in_a_long_row_sets_the_step(halocline, column):
    case = {
        **SMALL,
        "grid.nx": 4200,
        "grid.ny": 3,
        "grid.x": "0 4200",
        "grid.y": "0 3",
        "model.capacity": f"floor(x) == {column} && floor(y) == 1 ? 0.5 : 1",
    }
    faces = 3 if column in (0, 4199) else 4
    assert halocline.run(case).summary["dt"] == pytest.approx(0.9 * 0.5 / faces, rel=1e-14)
