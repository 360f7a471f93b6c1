"""The Python package with what changes in time: dated arrays, series, and a Solver's fields."""

from __future__ import annotations

import ctypes
import shutil
import subprocess

import numpy as np
import pytest
import xarray
from cases import SMALL
from harness import SOURCE, Halocline, assert_same_bits, read_state
from lines import YEAR

import halocline as package
from halocline import Error, Solver, _types, run

pytestmark = pytest.mark.usefixtures("loadable")

ON_CPU = {"device": "cpu", "halo": "host"}
FACTORS = np.cos(np.arange(12.0) ** 2)
PATTERN = 1 + np.arange(30).reshape(5, 6) / 10
DATES = np.datetime64("2001-01-01", "ns") + np.arange(12) * np.timedelta64(40, "D")
MIDDLES = (np.arange(40) + 0.5) / 40  # of the steps, in years

# Each step adds the data at its middle.
ADDING = {"grid.nx": 6, "grid.ny": 5, "model.initial": 0, "model.diffusivity": 0}
ADDING |= {"model.source": f"q / {YEAR / 40!r}", "time.step": YEAR / 40, "time.start_year": 2001}
ADDING |= {"time.end": "1 y", "series.every": "1 steps", "points.a": "0.99 0.99"}

CHANGING = SMALL | {
    "model.diffusivity_x": "0.1 * (1 + u * u / 9)",
    "model.diffusivity_y": "0.2 + t * x",
    "model.source": "y * sin(900 * t) - u",
    "boundary.west": "fixed 2 + 50 * t",
    "deep.capacity": 3,
    "deep.exchange": "40 + 900 * t",
    "deep.initial": "x",
    "time.step": 2e-4,
    "time.update_every": "2 steps",
    "time.end": "11 steps",
}


@pytest.fixture(autouse=True)
def _in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def maps(axis: str, labels: object) -> xarray.DataArray:
    values = FACTORS[:, None, None] * PATTERN
    return xarray.DataArray(values, {axis: labels}, (axis, "y", "x"), name="q")


def assert_met(data: object, factors: np.ndarray) -> None:
    added = np.diff(run(ADDING, data={"q": data}, **ON_CPU).series_a)
    np.testing.assert_allclose(added, factors * PATTERN[-1, -1], atol=1e-9)


@pytest.mark.parametrize(("calendar", "days"), [(None, 365), ("noleap", 365), ("360_day", 360)])
def test_an_array_follows_its_dates(calendar, days):
    dates = calendar and xarray.cftime_range("2001", periods=12, freq="40D", calendar=calendar)
    array = maps("time", dates if calendar else DATES)
    expected = np.interp(MIDDLES, np.arange(12) * 40 / days, FACTORS)
    levels = xarray.concat([0 * array, array], "level")
    for data in (array, array.transpose("y", "time", "x"), (levels, "[1]"), array[:, -1, -1]):
        assert_met(data, expected)
    assert_met((array, "[3]"), FACTORS[3])


def test_a_dated_array_has_its_files_bits(halocline: Halocline):
    array = maps("time", DATES)
    array.to_netcdf("q.nc")
    case = ADDING | {"grid.nx": 9, "model.diffusivity": "1e-10 * (5 + q)"}
    expected = halocline.run(case | {"data.q": "q.nc:q timed"}).final
    for data in (array, xarray.load_dataset("q.nc", decode_times=False), (array, "fill 0")):
        assert_same_bits(run(case, data={"q": data}, **ON_CPU).temperature.values[-1], expected)


def test_a_map_whose_rows_have_dates_is_one_map():
    assert_met(xarray.DataArray(PATTERN, {"scanned": ("y", DATES[:5])}, ("y", "x")), np.ones(40))


def test_twelve_months_repeat_in_the_order_of_their_numbers():
    array = maps("month", np.arange(1, 13))
    expected = np.interp(MIDDLES, (np.arange(12) + 0.5) / 12, FACTORS, period=1)
    from_october = array.roll(month=3, roll_coords=True)
    for data in (array, array.drop_vars("month"), from_october, from_october[:, -1, -1]):
        assert_met(data, expected)


@pytest.mark.filterwarnings("ignore:.*sampled, not averaged")
def test_the_days_of_a_year_repeat():
    days = np.arange(365)
    array = xarray.DataArray(np.sin(days) * PATTERN[-1, -1], {"dayofyear": days + 1})
    assert_met(array, np.interp(MIDDLES, (days + 0.5) / 365, np.sin(days)))


def test_a_result_with_a_series_is_data():
    last = run(ADDING, data={"q": PATTERN}).isel(time=-1)
    assert_met(last, np.full(40, 40.0))


def test_data_must_cover_the_run():
    data = {"q": maps("time", DATES)[:6]}
    covered = r"data.q: <q> covers the years 2001 to 2001.5479\d*, and the run needs 2001 to 2002;"
    with pytest.raises(Error, match=covered) as caught:
        run(ADDING, data=data)
    assert caught.value.status == 2
    with pytest.raises(Error, match=r"change time\.start_year"):
        Solver(ADDING, set={"time.start_year": 1990}, data=data)
    endless = {key: value for key, value in ADDING.items() if key != "time.end"}
    with Solver(endless, data=data) as solver, Solver(endless, data=data) as other:
        with pytest.raises(Error, match=covered):
            solver.advance(40)
        assert solver.step == 21  # the last within 200 days
        other.advance(21)
        assert_same_bits(solver.state, other.state)


def test_series_deep_and_fluxes_are_the_commands(halocline: Halocline):
    case = CHANGING | {"output.every": "4 steps", "output.fields": "flux_x flux_y"}
    case |= {"model.units": "K", "series.every": "2 steps", "points.a": "0.1 0.5"}
    expected = halocline.run(case)
    for result in (run(case, **ON_CPU), package.open(expected.folder)):
        for name in expected.series.dtype.names:
            np.testing.assert_array_equal(result[f"series_{name}"], expected.series[name])
        assert result.series_a.sel(series_step=8) == result.temperature[2, 9, 2]
        assert result.series_a.units == result.deep.units == "K"
        for name in ("temperature", "deep", "flux_x", "flux_y"):
            assert_same_bits(result[name].values[-1], expected.field(name))
    alone = run(case, set={"output.every": "never"}, out="alone", **ON_CPU)
    for result in (
        alone,
        package.open("alone"),
        run(case, set={"output.every": "never"}, **ON_CPU),
    ):
        assert set(result.data_vars) == {"series_mean", "series_total", "series_a"}
        np.testing.assert_array_equal(result.series_a, expected.series["a"])


@pytest.mark.parametrize(("keep", "steps"), [(1, [11]), (3, [6, 9, 11]), (9, [0, 3, 6, 9, 11])])
def test_keep_needs_no_folder(keep, steps):
    case = CHANGING | {"output.every": "3 steps", "output.keep": keep}
    result = run(case, **ON_CPU)
    assert list(result.step) == steps
    xarray.testing.assert_equal(result, run(case, out="out", **ON_CPU))


@pytest.mark.parametrize("scheme", ["explicit", "exponential", "implicit"])
def test_a_solver_has_the_commands_bits_in_any_pieces(halocline: Halocline, scheme):
    """Most pieces end between two updates of the fields."""
    case = CHANGING | {"time.scheme": scheme}
    expected = halocline.run(case)
    with Solver(case, **ON_CPU) as solver:
        for steps in (1, 2, 0, 2):
            solver.advance(steps)
        solver.checkpoint("five.h5")
        with Solver(case, restart="five.h5", **ON_CPU) as other:
            for each in (solver, other):
                each.advance(1)
                each.state = each.state
                each.advance(5)
                assert_same_bits(each.state, expected.final)
                each.checkpoint("end.h5")
                paths = (halocline.folder / "end.h5", expected.folder / "final.h5")
                assert_same_bits(*(read_state(path, "deep.state") for path in paths))


@pytest.mark.parametrize("scheme", ["explicit", "exponential", "implicit"])
def test_fields_follow_a_state_that_is_set(halocline: Halocline, scheme):
    case = CHANGING | {"time.scheme": scheme}
    expected = halocline.run(case)
    with Solver(case, set={"model.initial": 1}, **ON_CPU) as solver:
        solver.state = read_state(expected.snapshot(0))
        solver.advance(11)
        # An exponential step's rounding depends on the stability limit of model.initial.
        np.testing.assert_allclose(solver.state, expected.final, rtol=1e-14)


@pytest.mark.parametrize("scheme", ["explicit", "exponential", "implicit"])
def test_a_state_that_is_set_between_updates_goes_into_a_checkpoint(scheme):
    case = CHANGING | {"time.scheme": scheme}
    with Solver(case, **ON_CPU) as solver:
        solver.advance(3)
        solver.state = solver.state[::-1]
        solver.checkpoint("three.h5")
        with Solver(case, restart="three.h5", **ON_CPU) as other:
            for each in (solver, other):
                each.advance(4)
            assert_same_bits(solver.state, other.state)


def test_a_field_that_turns_negative_names_its_key_place_and_time():
    case = ADDING | {"model.source": 0, "time.step": 0.1, "time.end": 3}
    case |= {"model.diffusivity": "0.01 * (1 - t * (x > 0.9) * (y < 0.2))"}
    cause = r"model.diffusivity: is negative at x = 0.9166\d*, y = 0.1 at t = 1.05 s"
    with pytest.raises(Error, match=cause) as caught:
        run(case)
    assert caught.value.status == 1
    with Solver(case) as solver, pytest.raises(Error, match=cause):
        solver.advance(30)


def test_after_a_failure_the_step_is_the_deep_layers():
    case = SMALL | {"time.step": 1e-4, "model.diffusivity": "t > 5e-4 && u > 0 ? -1 : 1"}
    case |= {"deep.capacity": 1, "deep.exchange": 1, "deep.initial": 0}
    with Solver(case) as failed, Solver(case) as sound:
        with pytest.raises(Error, match="is negative"):
            failed.advance(9)
        assert failed.step == 5
        sound.advance(5)
        for solver in (failed, sound):
            solver.state = -5
            solver.advance(4)
        assert_same_bits(failed.state, sound.state)


def test_the_structs_are_the_headers(tmp_path):
    compiler = shutil.which("cc") or pytest.skip("cc is not installed")
    structs = {"box": _types.Box, "image": _types.File, "statistics": _types.Statistics}
    structs |= {"snapshot": _types.Snapshot, "row": _types.Row, "run_options": _types.RunOptions}
    claims = []
    for name, mirror in structs.items():
        claims.append(f"sizeof(halocline_{name}) == {ctypes.sizeof(mirror)}")
        for member, kind in mirror._fields_:
            claims.append(
                f"offsetof(halocline_{name}, {member}) == {getattr(mirror, member).offset}"
            )
            claims.append(f"sizeof ((halocline_{name} *)0)->{member} == {ctypes.sizeof(kind)}")
    text = "#include <halocline.h>\n" + "".join(f'_Static_assert({each}, "");\n' for each in claims)
    (tmp_path / "mpi.h").write_text("typedef int MPI_Comm, MPI_Fint;\n")
    command = [compiler, "-fsyntax-only", "-I.", f"-I{SOURCE / 'include'}", "-xc", "-"]
    subprocess.run(command, input=text, text=True, check=True)
