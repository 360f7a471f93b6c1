"""Data that follow their file's time axis, and tables of any number."""

import os
import shutil

import h5py
import numpy as np
import pytest
from harness import CPU, CUDA, assert_same_bits, emulated
from lines import YEAR, solution

netCDF4 = pytest.importorskip("netCDF4")
cftime = pytest.importorskip("cftime")

COADS = "/usr/share/ferret-vis/data/coads_climatology.cdf"
NX, NY = 6, 5
PATTERN = 1 + np.arange(NX * NY).reshape(NY, NX) / 10
STILL = {"grid.nx": NX, "grid.ny": NY, "model.initial": 0, "model.diffusivity": 0}


def write_maps(path, times, maps, units="days since 2000-01-01", calendar=None, **more):
    """With an axis `level` if the maps have one. `units` of None leave out the coordinate."""
    maps = np.asarray(maps, float)
    axes = (more.get("axis", "time"), *["level"][: maps.ndim - 3], "y", "x")
    with netCDF4.Dataset(path, "w") as file:
        for name, length in zip(axes, maps.shape):
            file.createDimension(name, length)
        for name, length in zip("yx", maps.shape[-2:]):
            file.createVariable(name, "f8", (name,))[:] = (np.arange(length) + 0.5) / length
        file.createVariable("q", "f8", axes)[:] = maps
        if units:
            time = file.createVariable(axes[0], "f8", axes[:1])
            time[:], time.units = times, units
        if calendar:
            time.calendar = calendar
        if "bounds" in more:
            file.createDimension("two", 2)
            file.createVariable("edges", "f8", (axes[0], "two"))[:] = more["bounds"]
            time.bounds = "edges"


def scaled(factors):
    return np.asarray(factors, float)[:, None, None] * PATTERN


def values_met(halocline, data, year, steps, dt, **more):
    """The data at the middle of each step, from what they add to a cell."""
    case = STILL | {"data.q": data, "model.source": f"q / {dt!r}", "time.start_year": year}
    case |= {"time.step": dt, "time.end": f"{steps} steps", "series.every": "1 steps"}
    return np.diff(halocline.run(case | {"points.a": "0.01 0.01"}, **more).series["a"])


def year_of(date):
    start = date.replace(month=1, day=1, hour=0, minute=0, second=0, microsecond=0)
    return date.year + (date - start) / (start.replace(year=date.year + 1) - start)


@pytest.mark.parametrize(
    ("calendar", "units", "year"),
    [
        (None, "days since 1999-12-01", 2000),
        ("standard", "hours since 1-1-1 00:00:0.0", 1948),
        ("gregorian", "days since 1582-01-01", 1582),
        ("proleptic_gregorian", "seconds since 1970-01-01T00:00:00Z", 1900),
        ("julian", "days since 1850-1-1", 1900),
        ("noleap", "days since 0000-01-01", 3),
        ("365_day", "minutes since 2000-03-01 12:30", 2000),
        ("all_leap", "days since 2001-02-29", 2001),
        ("366_day", "d since 1850-01-01 00:00:00 -06:00", 1999),
        ("360_day", "days since 1960-02-30", 1961),
    ],
)
def test_dates_become_years_through_their_calendar(halocline, calendar, units, year):
    name = calendar or "standard"
    dates = [
        cftime.datetime(year + m // 12, 1 + m % 12, 16 + m % 7, 6, calendar=name)
        for m in range(-1, 26, 2)
    ]
    factors = np.cos(np.arange(len(dates)) ** 2.0)
    write_maps(
        halocline.folder / "q.nc",
        cftime.date2num(dates, units, name),
        scaled(factors),
        units,
        calendar,
    )
    expected = np.interp(year + (np.arange(50) + 0.5) / 25, list(map(year_of, dates)), factors)
    np.testing.assert_allclose(
        values_met(halocline, "q.nc:q timed", year, 50, YEAR / 25), expected, atol=1e-9
    )


MONTHS = np.arange(12) + 0.5


@pytest.mark.parametrize(
    ("times", "units", "more"),
    [
        (MONTHS * 730.485, "hour since 0000-01-01 00:00:00", {}),
        (MONTHS * 30, "days since 1995-01-01", {"calendar": "360_day"}),
        (MONTHS, "months since 1960-01-01", {"calendar": "360"}),
        (MONTHS - 6, "months since 1960-07-01", {"calendar": "360_day"}),
        (np.arange(13) * 30 + 15, "days since 1-1-1", {"calendar": "360_day"}),
        (MONTHS, None, {"axis": "month"}),
        (MONTHS, None, {"axis": "record"}),
    ],
)
def test_a_year_repeats(halocline, times, units, more):
    factors = np.cos((np.arange(len(times)) % 12) ** 2.0)
    write_maps(halocline.folder / "q.nc", times, scaled(factors), units, **more)
    expected = np.interp((np.arange(70) + 0.5) / 31, MONTHS / 12, factors[:12], period=1)
    np.testing.assert_allclose(
        values_met(halocline, "q.nc:q cyclic", 1850, 70, YEAR / 31), expected, atol=1e-9
    )


def test_a_year_that_begins_in_july(halocline):
    factors = np.arange(12.0)
    write_maps(halocline.folder / "q.nc", (MONTHS + 6) * 30, scaled(factors), calendar="360_day")
    np.testing.assert_allclose(
        values_met(halocline, "q.nc:q cyclic", 7, 12, YEAR / 12), np.roll(factors, 6), atol=1e-9
    )


@pytest.mark.skipif(not os.path.exists(COADS), reason="ferret-datasets is not installed")
def test_coads_and_its_year_0(halocline):
    case = {"data.sst": f"{COADS}:SST cyclic fill 0", "grid.like": "sst", "model.initial": "sst"}
    start = halocline.run(case | {"time.scheme": "implicit", "time.step": 1, "time.end": 0}).final
    with netCDF4.Dataset(COADS) as file:
        january, december = file["SST"][0].filled(0), file["SST"][11].filled(0)
    share = 366 / 730.485
    np.testing.assert_allclose(start, share * december + (1 - share) * january, atol=1e-5)


def test_an_index_picks_along_the_other_axes(halocline):
    maps = np.stack([scaled([9, 9]), scaled([1, 3])], axis=1)
    write_maps(halocline.folder / "q.nc", [0, 366], maps)
    np.testing.assert_allclose(
        values_met(halocline, "q.nc:q[1] timed", 2000, 2, YEAR / 2), [1.5, 2.5]
    )


def weather(folder):
    """Maps on another grid, in a field, a wall and the diffusivity."""
    times = np.arange(13.0)
    write_maps(folder / "q.nc", times, 1 + np.random.default_rng(1).random((13, 14, 9)))
    return {
        "data.q": "q.nc:q timed",
        "grid.nx": 21,
        "grid.ny": 16,
        "model.initial": "q",
        "model.diffusivity": "1e-8 * q",
        "model.source": "1e-6 * (q - u)",
        "boundary.west": "fixed q",
        "boundary.north": "flux 1e-8 * q",
        "time.step": "4 h",
        "time.end": "12 d",
    }


@pytest.mark.parametrize("scheme", ["explicit", "exponential", "implicit"])
@pytest.mark.parametrize("on", [emulated("pinned").param(), CUDA[0].param()])
def test_same_bits_across_ranks_and_restarts(halocline, scheme, on):
    case = weather(halocline.folder) | {"time.scheme": scheme, "time.update_every": "2 steps"}
    halocline.run(case | {"time.end": "31 steps"}, on=on, ranks=4, out="parts")
    rest = halocline.run(case, "--restart", on=on, ranks=2, out="parts")
    assert_same_bits(rest.final, halocline.run(case, on=on if scheme == "implicit" else CPU).final)


@pytest.mark.parametrize("scheme", ["exponential", "implicit"])
def test_second_order_between_maps(halocline, scheme):
    factors = [1, 3, 0, 2, 1]
    write_maps(halocline.folder / "q.nc", np.arange(5) / 4, scaled(factors), "years since 2000-1-1")
    case = STILL | {"data.q": "q.nc:q timed", "model.diffusivity": "2e-9 * (1 + q)"}
    case |= {"model.source": "1e-7 * (q - u)", "time.end": "1 y", "time.scheme": scheme}
    exact = solution(
        case, YEAR, lambda t: {"q": PATTERN * np.interp(4 * t / YEAR, range(5), factors)}
    )
    coarse, fine = (
        np.abs(halocline.run(case | {"time.step": YEAR / n}).final - exact[0]).max()
        for n in (40, 80)
    )
    assert 3.5 < coarse / fine < 4.5


def test_auto_takes_steps_between_maps_and_longer_ones_get_a_warning(halocline):
    write_maps(halocline.folder / "q.nc", np.arange(400), scaled(np.arange(400) % 2))
    case = STILL | {"data.q": "q.nc:q timed", "model.source": "q", "time.end": "1 y"}
    case |= {"time.scheme": "exponential"}
    run = halocline.run(case)
    assert run.summary["dt"] <= 86400 / 3
    assert not run.reply.messages
    (message,) = halocline.run(case | {"time.step": "1 mo"}).reply.messages
    assert "the data 'q' change within" in message


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"time.end": "12.5 d"}, "covers the years 2000 to 2000.03279, and the run needs 2000 to"),
        ({"time.start_year": 1999}, "change time.start_year"),
        ({"data.q": "q.nc:q"}, "add 'timed' or 'cyclic'"),
        ({"data.q": "q.nc:q timed cyclic"}, "only one of"),
        ({"data.q": "q.nc:q[0] timed"}, "takes no index"),
        ({"model.capacity": "q"}, "model.capacity: cannot follow 'q'"),
    ],
)
def test_refusals(halocline, change, words):
    assert words in halocline.refusal(weather(halocline.folder) | change)


@pytest.mark.parametrize(
    ("times", "more", "timing", "words"),
    [
        ([0, 2, 1], {}, "timed", "must rise, and do not at index 2"),
        ([0, np.nan, 1], {}, "timed", "lacks a date at index 1"),
        ([0, 1, 2], {"calendar": "none"}, "timed", "has the calendar 'none'"),
        ([0, 1, 2], {"units": "days since 2001-02-29"}, "timed", "a date of its calendar"),
        ([0, 1, 2], {"units": "fortnights since 2001-01-01"}, "timed", "has the units"),
        ([0, 1, 2], {"units": None}, "timed", "has no time axis"),
        (range(1, 12), {"axis": "month", "units": "1"}, "cyclic", "not a whole year"),
        ([*range(4, 13), 1, 2, 3], {"axis": "month", "units": "1"}, "cyclic", "fall at index 9"),
        ([0], {}, "timed", "at least two maps"),
        ([0, 300, 600], {}, "cyclic", "span 1.641 years"),
    ],
)
def test_axes_that_are_refused(halocline, times, more, timing, words):
    write_maps(halocline.folder / "q.nc", times, scaled(np.ones(len(times))), **more)
    case = STILL | {
        "data.q": f"q.nc:q {timing}",
        "model.source": "q",
        "time.step": 1,
        "time.end": 1,
    }
    assert words in halocline.refusal(case)


@pytest.mark.parametrize(("days", "warns"), [(10, False), (25, True)])
def test_hours_that_drift_are_warned_of(halocline, days, warns):
    write_maps(halocline.folder / "q.nc", np.arange(120) / 4, scaled(np.ones(120)))
    case = STILL | {"data.q": "q.nc:q timed", "model.source": "q", "time.step": "2 h"}
    reply = halocline("check", halocline.write(case | {"time.end": f"{days} d"})).expect(0)
    assert ["their hours drift" in message for message in reply.messages] == [True] * warns


def test_dates_may_be_a_matrix_of_one_row(halocline):
    """As MATLAB stores them."""
    with h5py.File(halocline.folder / "q.h5", "w") as file:
        file["q"], file["time"] = scaled([1, 3, 2, 0, 0, 0, 0]), [np.arange(7.0)]
        file["time"].attrs["units"] = "years since 2000-01-01"
    found = values_met(halocline, "q.h5:q timed", 2000, 2, YEAR)
    np.testing.assert_allclose(found, [2, 2.5])


def test_the_first_and_last_maps_hold_out_to_their_bounds(halocline):
    bounds = [[0, 180], [180, 360]]
    write_maps(
        halocline.folder / "q.nc", [90, 270], scaled([1, 3]), calendar="360_day", bounds=bounds
    )
    np.testing.assert_allclose(
        values_met(halocline, "q.nc:q timed", 2000, 4, YEAR / 4), [1, 1.5, 2.5, 3]
    )


def test_a_gap_in_a_later_map_ends_the_run_unless_it_is_filled(halocline):
    maps = scaled([1, 1, 1, 1])
    maps[2, 3, 4] = np.nan
    write_maps(halocline.folder / "q.nc", [0, 90, 180, 360], maps, calendar="360_day")
    case = STILL | {
        "data.q": "q.nc:q timed",
        "model.source": "q > 0",
        "time.step": "1 mo",
        "time.end": "1 y",
    }
    (message,) = (
        halocline("run", halocline.write(case), "--device", "cpu", ranks=2).expect(1).messages
    )
    assert "model.source: is missing at x = 0.75, y = 0.7 at t = " in message
    assert "in the year 2000.29" in message
    halocline.run(case | {"data.q": "q.nc:q timed fill 1"})
    halocline.run(case | {"model.mask": "x < 0.6"})


def test_a_restart_notices_a_changed_map(halocline):
    case = weather(halocline.folder)
    halocline.run(case | {"time.end": "1 d"}, out="out")
    with netCDF4.Dataset(halocline.folder / "q.nc", "a") as file:
        file["q"][7, 3, 3] = 1.5
    assert "data.q has changed" in halocline.refusal(case, "--restart")


def test_a_branch_goes_on_counting_years(halocline):
    """Its first year has no data, and would give a negative damping."""
    write_maps(halocline.folder / "q.nc", [3, 4], scaled([1, 3]), "years since 2000-01-01")
    parent = halocline.run(STILL | {"time.step": "1 y", "time.end": "3 y"})
    case = STILL | {"data.q": "q.nc:q timed", "model.source": f"(q + year + t) / {YEAR}"}
    case |= {"model.damping": "year < 2003 ? -1 : 0", "time.step": "1 y", "time.end": "1 y"}
    branch = halocline.run(case, "--branch-from", parent.folder)
    np.testing.assert_allclose(branch.final, 2 * PATTERN + 2003.5 + YEAR / 2, rtol=1e-14)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("year,W/m2\n2000,0\n2001,-4\n2003,2\n", "f.txt"),
        ("9 0 2000\n9 -4 2001\n9 2 2003\n", "f.txt:3,2"),
    ],
)
def test_a_table_follows_the_year(halocline, text, name):
    (halocline.folder / "f.txt").write_text(text)
    found = values_met(halocline, f"table {name}", 2000, 6, YEAR / 2)
    np.testing.assert_allclose(found, [-1, -3, -3.25, -1.75, -0.25, 1.25], atol=1e-11)


def test_tables_that_are_refused(halocline):
    (halocline.folder / "f.txt").write_text("2000 0\n2001 -4\n")
    case = STILL | {
        "data.f": "table f.txt",
        "model.source": "f",
        "time.step": "1 mo",
        "time.end": "1 y",
    }
    assert "data.f: f.txt covers the years 2000 to 2001" in halocline.refusal(
        case | {"time.end": "13 mo"}
    )
    assert "is a table, which has no grid" in halocline.refusal(case | {"grid.like": "f"})
    assert "write 'table' before" in halocline.refusal(case | {"data.f": "f.txt:1,2"})
    assert "data.f: " in halocline.refusal(case | {"data.f": "table absent.txt"})
    halocline.run(case, out="out")
    (halocline.folder / "f.txt").write_text("2000 0\n2001 -5\n")
    assert "data.f has changed" in halocline.refusal(case, "--restart")


def test_released_spellings_keep_their_meaning(halocline):
    """A file whose name begins with `table`, a variable called `timed`, and data called t and u."""
    write_maps(halocline.folder / "q.nc", [0], scaled([1]))
    shutil.copy(halocline.folder / "q.nc", halocline.folder / "table one.nc")
    with netCDF4.Dataset(halocline.folder / "q.nc", "a") as file:
        file.renameVariable("q", "timed")
    case = STILL | {"data.t": "table one.nc:q", "data.u": "q.nc: timed", "model.initial": "t + u"}
    np.testing.assert_allclose(
        halocline.run(case | {"time.step": 1, "time.end": 0}).final, 2 * PATTERN
    )
