"""The energy balance's means, fields, diagnostics and equilibrium, also across restarts."""

import shutil

import h5py
import numpy as np
import pytest
from cases import WORLD
from harness import CPU, DEVICES, assert_same_bits, emulated, read_state

YEAR = 365.2425 * 86400
FIELDS = ("temperature", "albedo", "insolation", "net_radiation")
ALL = {**WORLD, "output.fields": "albedo, insolation, net_radiation"}
MEANS = {**ALL, "output.every": "1 y", "output.average": "on"}
NO_ICE = {"radiation.ice_albedo": None}


def cell_area(run):
    return read_state(run.folder / "final.nc", "cell_area")


@pytest.fixture(scope="module")
def instants(module_halocline):
    return module_halocline.run({**ALL, "output.every": "1 steps", "model.mask": "lon > 20"})


def test_the_fields_follow_from_the_temperature(instants):
    path = instants.snapshot(5)
    temperature, albedo, sun, net = (read_state(path, name) for name in FIELDS)
    icy = temperature < -10
    assert 0 < icy.sum() < icy.size / 2
    assert_same_bits(albedo, np.where(icy, 0.6, 0.3) + 0 * temperature)
    np.testing.assert_allclose(net, (1 - albedo) * sun - 210 - 2 * temperature, atol=1e-10)

    area = cell_area(instants) + 0 * temperature
    row = instants.diagnostics[5]
    for column, field in (("albedo", albedo), ("insolation", sun), ("imbalance", net)):
        assert row[column] == pytest.approx(np.nansum(area * field) / np.nansum(area))
    assert row["ice_area"] == pytest.approx(area[icy].sum())
    assert row["co2"] == 315


@pytest.mark.parametrize("on", [on.param() for on in DEVICES])
def test_a_mean_is_over_the_steps_since_the_snapshot_before(halocline, instants, on):
    run = halocline.run({**MEANS, "model.mask": "lon > 20"}, on=on)
    assert run.steps_of("snapshot") == [0, 8, 16]
    each = {
        name: np.array([read_state(instants.snapshot(step), name) for step in range(8, 17)])
        for name in FIELDS
    }
    expected = {name: (each[name][1:] + each[name][:-1]).mean(0) / 2 for name in FIELDS}
    expected["albedo"] = each["albedo"][:-1].mean(0)
    by_step = halocline.run({**MEANS, "model.mask": "lon > 20", "output.every": "1 steps"})
    sun = np.array([read_state(by_step.snapshot(step), "insolation") for step in range(9, 17)])
    expected["insolation"] = sun.mean(0)
    absorbed = ((1 - each["albedo"][:-1]) * sun).mean(0)
    expected["net_radiation"] = absorbed - 210 - 2 * expected["temperature"]
    for name in FIELDS:
        np.testing.assert_allclose(read_state(run.snapshot(16), name), expected[name], atol=1e-5)
    assert run.diagnostics[2]["max"] == np.nanmax(run.final)
    assert run.summary["max"] == pytest.approx(instants.summary["max"], abs=1e-5)

    with h5py.File(run.snapshot(16)) as file:
        assert file["time_bnds"][0] == pytest.approx([365.2425, 730.485])
        assert file["time"][0] == pytest.approx(1.5 * 365.2425)
        assert file["albedo"].attrs["cell_methods"] == b"time: mean"


def test_means_open_in_cdo_and_xarray(halocline):
    xarray = pytest.importorskip("xarray")
    run = halocline.run(MEANS)
    with xarray.open_dataset(run.folder / "final.nc") as dataset:
        assert str(dataset.time.values[0]).startswith("2001-07-01")
        assert dataset.net_radiation.units == "W m-2"
    if not shutil.which("cdo"):
        pytest.skip("cdo is not installed")
    command = ["cdo", "-s", "outputf,%.12g", "-fldmean", "-selname,temperature", run.snapshot(16)]
    mean = float(halocline.launch(command).expect(0).stdout)
    assert mean == pytest.approx(run.diagnostics[2]["mean"], abs=1e-6)


def test_the_imbalance_and_the_heating_account_for_the_energy(halocline):
    """To second order in the step: the means are trapezoidal, and the scheme is not."""
    case = MEANS | NO_ICE | {"time.step": None, "model.source": 3, "radiation.co2": 630}
    run = halocline.run(case)
    before = halocline.run(case | {"time.end": "1 y"}).summary["total"]
    warming = (run.summary["total"] - before) / YEAR / cell_area(run).sum()
    assert warming > 0.5
    assert run.diagnostics[2]["imbalance"] + 3 == pytest.approx(warming, abs=2e-3)


@pytest.mark.parametrize("on", [on.param() for on in DEVICES])
def test_a_restart_in_mid_average_loses_nothing(halocline, on):
    case = {**MEANS, "time.steady_within": 1e-9, "time.end": "3 y"}
    whole = halocline.run(case, on=on)
    for steps, ranks in ((8, 1), (11, 3), (24, 2), (24, 1)):
        change = {"time.end": f"{steps} steps"}
        run = halocline.run(case | change, "--restart", on=on, ranks=ranks, out="parts")
    assert run.checksum == whole.checksum
    assert run.summary["drift"] == whole.summary["drift"]
    assert [row for row in run.diagnostics if row["step"] != 11] == whole.diagnostics
    for step in (8, 16, 24):
        for name in FIELDS:
            assert_same_bits(*(read_state(r.snapshot(step), name) for r in (run, whole)))


def test_a_damaged_sum_sends_a_restart_to_the_checkpoint_before(halocline):
    case = {**MEANS, "checkpoint.every": "5 steps"}
    first = halocline.run(case | {"time.end": "10 steps"}, out="out")
    with h5py.File(first.checkpoint(10), "r+") as file:
        file["sum.albedo"][3, 4] += 1
    run = halocline.run(case, "--restart", out="out")
    assert "sum.albedo does not match" in run.reply.messages[0]
    assert run.diagnostics[-1] == halocline.run(case).diagnostics[-1]


def test_an_average_that_is_switched_on_begins_at_the_restart(halocline):
    halocline.run({**WORLD, "time.end": "10 steps"}, out="out")
    run = halocline.run(MEANS, "--restart", out="out")
    assert "next average begins there" in run.reply.messages[0]
    with h5py.File(run.snapshot(16)) as file:
        assert file["time_bnds"][0] == pytest.approx([10 / 8 * 365.2425, 730.485])
    assert run.checksum == halocline.run(WORLD).checksum


def test_a_restart_replaces_only_later_means_of_another_span(halocline):
    case = {**MEANS, "output.every": "6 mo", "checkpoint.every": "1 y"}
    first = halocline.run(case, out="out")
    kept = first.snapshot(8).read_bytes(), first.diagnostics[2]
    first.checkpoint(16).unlink()
    run = halocline.run(MEANS, "--restart", out="out")
    assert "replacing" in run.reply.messages[0]
    assert (run.snapshot(8).read_bytes(), run.diagnostics[2]) == kept
    assert_same_bits(run.final, halocline.run(MEANS).final)
    assert_same_bits(halocline.run(ALL, "--restart", out="out").final, halocline.run(MEANS).final)


def test_a_slow_deep_layer_is_not_taken_for_steady(halocline):
    case = MEANS | NO_ICE | {"time.end": "40 y", "time.steady_within": 0.1, "output.every": "40 y"}
    run = halocline.run(case | {"deep.capacity": 3e10, "deep.exchange": 0.7, "deep.initial": 0})
    assert run.summary["drift"] < 0.1
    assert not run.summary["steady"]
    assert "the deep layer keeps that up for 1.36e+03 years" in run.reply.messages[-1]


def test_a_run_finishes_in_the_first_steady_year(halocline):
    case = MEANS | NO_ICE | {"time.end": "50 y", "time.steady_within": 0.01}
    run = halocline.run(case, ranks=2)
    years = np.array([read_state(run.snapshot(step)) for step in run.steps_of("snapshot")[1:]])
    drifts = np.abs(np.diff(years, axis=0)).max((1, 2))
    assert drifts[-1] <= 0.01 < drifts[-2]
    assert (run.summary["steady"], run.summary["steps"]) == (True, 8 * len(years))
    assert run.summary["drift"] == pytest.approx(drifts[-1])
    assert halocline.run(case, "--restart", out=run.folder.name).checksum == run.checksum

    case["time.steady_within"] = 0.001
    closer = halocline.run(case, "--restart", out=run.folder.name)
    assert closer.summary["steps"] > run.summary["steps"]
    assert closer.checksum == halocline.run(case).checksum


def test_a_run_that_is_not_yet_steady_says_so(halocline):
    run = halocline.run({**WORLD, "time.steady_within": 1e-6})
    assert run.summary["steady"] is False
    assert "not yet steady" in run.reply.messages[0]


@pytest.mark.parametrize("on", [CPU.param(), emulated("mapped", "random").param()])
def test_the_three_schemes_agree(halocline, on):
    case = WORLD | NO_ICE | {"grid.nx": 6, "grid.ny": 8, "time.end": "1 y"}
    implicit = halocline.run(case | {"time.step": "2 d", "time.end": "100 d"}, on=on)
    forward = case | {"time.scheme": "explicit", "time.end": "100 d"}
    coarse = halocline.run(forward | {"time.step": "8 h"}, on=on, ranks=2)
    fine = halocline.run(forward | {"time.step": "4 h"}, on=on)
    # Forward Euler is of first order, so this takes its error out.
    np.testing.assert_allclose(2 * fine.final - coarse.final, implicit.final, atol=0.02)
    annual = case | {"sun.insolation": "annual"}
    settled = halocline.run(annual | {"time.step": "1 y", "time.end": "30 y"}, on=on)
    steady = halocline.run(annual | {"time.scheme": "steady"}, on=on)
    np.testing.assert_allclose(settled.final, steady.final, atol=1e-6)


def test_a_branch_goes_on_in_its_parents_season(halocline):
    parent = halocline.run({**ALL, "time.end": "3 steps"})
    branch = halocline.run({**ALL, "time.end": "2 steps"}, "--branch-from", parent.folder)
    whole = halocline.run({**ALL, "time.end": "5 steps"})
    suns = (read_state(run.folder / "final.nc", "insolation") for run in (branch, whole))
    np.testing.assert_allclose(*suns, atol=1e-9)


def test_a_table_of_co2_is_followed_and_guarded(halocline):
    table = halocline.folder / "co2.csv"
    table.write_text("year,ppm\n2000,300\n2003,600\n")
    case = {**WORLD, "radiation.co2": "co2.csv"}
    run = halocline.run(case, out="out")
    assert [row["co2"] for row in run.diagnostics] == pytest.approx([300, 500])
    assert "from 300 to 500 ppm" in run.reply.stdout
    assert "2003" in halocline.refusal(case | {"time.end": "4 y"}, "--restart")
    assert "2003" in halocline.refusal(case, "--branch-from", "out", out="branch")
    table.write_text("year,ppm\n2000,300\n2003,601\n")
    assert "co2.csv" in halocline.refusal(case, "--restart")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"output.every": "1 mo"}, "whole number of steps"),
        ({"time.step": "7 d", "output.average": None, "time.steady_within": 1}, "a year"),
        ({"radiation.albedo": "0.3 + lat / 100"}, "radiation.albedo"),
        ({"model.initial": 288}, "kelvin"),
        ({"grid.geometry": "plane", "model.initial": 1, "model.capacity": 1}, "sphere"),
    ],
)
def test_refusal(halocline, change, cause):
    assert cause in halocline.refusal(MEANS | change)
