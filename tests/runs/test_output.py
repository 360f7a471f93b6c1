"""What a run writes, and when."""

import importlib.util
import math
import re
import shutil

import h5py
import numpy as np
import pytest
from cases import GLOBE, SMALL
from harness import assert_same_bits, read_state
from scheme import Mesh, Scheme

OCEAN = {
    **GLOBE,
    "model.capacity": "2 + cos(lon * pi / 180)",
    "model.units": "degC",
    "time.step": "1 h",
    "time.start_year": 1990,
    "output.every": "4 d",
}


@pytest.fixture(scope="module")
def ocean(module_halocline):
    return module_halocline.run(OCEAN, ranks=4)


def text_of(item, attribute):
    value = item.attrs[attribute]
    return value.decode() if isinstance(value, bytes) else value


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.mark.smoke
def test_the_folder_holds_the_results_and_nothing_else(ocean):
    snapshots = [f"snapshot-{step:012d}.nc" for step in (0, 96, 192, 240)]
    others = ["diagnostics.csv", "summary.json", "halocline-case.txt", "final.nc", "final.h5"]
    names = {path.name for path in ocean.folder.iterdir()}
    assert names == {*snapshots, "checkpoint-000000000240.h5", *others}
    assert str((ocean.folder / "final.nc").readlink()) == snapshots[-1]
    assert str((ocean.folder / "final.h5").readlink()) == "checkpoint-000000000240.h5"


@pytest.mark.smoke
def test_snapshot_follows_cf(ocean, info):
    scheme = Scheme(OCEAN)
    mesh = scheme.mesh
    with h5py.File(ocean.snapshot(96)) as file:
        state = file["temperature"]
        assert (state.shape, state.dtype) == ((1, 18, 36), np.float64)
        assert [axis[0].name for axis in state.dims] == ["/time", "/lat", "/lon"]
        assert np.isnan(state.attrs["_FillValue"])
        assert text_of(state, "units") == "degC"
        np.testing.assert_array_equal(np.isnan(state[0]), ~scheme.used)

        for name, units, centres, edges in (
            ("lon", "degrees_east", mesh.x, mesh.x_edges),
            ("lat", "degrees_north", mesh.y, mesh.y_edges),
        ):
            assert text_of(file[name], "units") == units
            np.testing.assert_allclose(file[name], centres.ravel(), atol=1e-12)
            bounds = file[text_of(file[name], "bounds")]
            np.testing.assert_allclose(bounds, np.c_[edges[:-1], edges[1:]], atol=1e-12)
        np.testing.assert_allclose(file["cell_area"], mesh.area, rtol=1e-13)

        assert file["time"][...].tolist() == [4.0]
        assert text_of(file["time"], "units").startswith("days since 1990-01-01")
        assert text_of(file["time"], "calendar") == "proleptic_gregorian"
        assert text_of(file, "Conventions").startswith("CF-")
        attributes = " ".join(str(text_of(file, name)) for name in file.attrs)
        assert info["version"] in attributes
        assert OCEAN["model.capacity"] in attributes


def test_snapshots_open_in_xarray(ocean):
    xarray = pytest.importorskip("xarray")
    if not any(importlib.util.find_spec(engine) for engine in ("netCDF4", "h5netcdf")):
        pytest.skip("xarray has neither netCDF4 nor h5netcdf to read with")
    with xarray.open_dataset(ocean.folder / "final.nc") as dataset:
        state = dataset["temperature"]
        assert state.dims == ("time", "lat", "lon")
        assert dataset["time"].values[0] == np.datetime64("1990-01-11")
        assert_same_bits(state.values[0], ocean.final)
        mean = float(state.weighted(dataset["cell_area"]).mean())
    assert mean == pytest.approx(ocean.summary["mean"], rel=1e-13)


def test_snapshots_open_in_ncdump(halocline, ocean):
    reply = halocline.launch([tool("ncdump"), ocean.folder / "final.nc"]).expect(0)
    assert "double temperature(time, lat, lon)" in reply.stdout
    assert "phony_dim" not in reply.stdout


def test_snapshots_open_in_cdo(halocline, ocean):
    def cdo(*operators):
        command = [tool("cdo"), "-s", *operators, ocean.folder / "final.nc"]
        return halocline.launch(command).expect(0).stdout

    assert re.search(r"gridtype\s*= lonlat", cdo("griddes"))
    assert cdo("showdate").split() == ["1990-01-11"]
    mean = cdo("outputf,%.17g", "-fldmean", "-selname,temperature")
    assert float(mean) == pytest.approx(ocean.summary["mean"], rel=1e-12)


def test_a_plane_has_its_own_axes_and_the_variable_its_own_name(halocline):
    units = 'mol "dry" \\ m-3'
    case = {**SMALL, "grid.y": "-3 6", "model.variable": "dye", "model.units": units}
    run = halocline.run(case)
    with h5py.File(run.snapshot(0)) as file:
        assert [axis[0].name for axis in file["dye"].dims] == ["/time", "/y", "/x"]
        assert text_of(file["dye"], "units") == units
        np.testing.assert_allclose(file["y"], Mesh(case).y.ravel(), atol=1e-14)
        np.testing.assert_allclose(file["dye"][0], Scheme(case).initial, atol=1e-13)
    assert_same_bits(read_state(run.checkpoint(10), "dye"), read_state(run.snapshot(10), "dye"))


@pytest.mark.smoke
def test_diagnostics_describe_each_snapshot(ocean):
    header = (ocean.folder / "diagnostics.csv").read_text().splitlines()[0]
    assert header.split(",")[:6] == ["step", "time", "min", "max", "mean", "total"]
    assert [row["step"] for row in ocean.diagnostics] == ocean.steps_of("snapshot")
    scheme = Scheme(OCEAN)
    area, storage = scheme.mesh.area[scheme.used], scheme.storage[scheme.used]
    for row in ocean.diagnostics:
        state = read_state(ocean.snapshot(int(row["step"])))[scheme.used]
        assert row["time"] == row["step"] * 3600
        assert (row["min"], row["max"]) == (state.min(), state.max())
        assert row["mean"] == pytest.approx(math.fsum(area * state) / math.fsum(area), rel=1e-14)
        assert row["total"] == pytest.approx(math.fsum(storage * state), rel=1e-14)


@pytest.mark.smoke
def test_summary(ocean, info):
    summary = ocean.summary
    expected = {
        "status": "finished",
        "version": info["version"],
        "device": "cpu",
        "halo": "host",
        "memory": "device",
        "ranks": 4,
        "nx": 36,
        "ny": 18,
        "steps": 240,
        "dt": 3600,
        **{key: ocean.diagnostics[-1][key] for key in ("time", "min", "max", "mean", "total")},
    }
    assert {key: summary[key] for key in expected} == expected
    assert isinstance(summary["format_version"], int)
    assert isinstance(summary["checksum"], str)
    assert math.prod(summary["layout"]) == 4
    assert summary["depth"] >= 1
    assert OCEAN["model.capacity"] in str(summary["settings"])
    seconds = summary["seconds"]
    assert all(0 < seconds[part] <= seconds["total"] for part in ("setup", "stepping", "output"))
    rate = 36 * 18 * 240 / seconds["stepping"]
    assert summary["cell_updates_per_second"] == pytest.approx(rate, rel=1e-3)


def test_checksum_depends_on_bits_and_places_only(halocline):
    def checksum(initial, **keys):
        case = {**SMALL, "time.end": "0 steps", "model.initial": initial}
        return halocline.run({**case, **{f"model.{k}": v for k, v in keys.items()}}).checksum

    left = checksum("x < 0.5")
    assert checksum("x < 0.5 ? 1 : -0.0", diffusivity="1 + x", units="K") == left
    assert checksum("x > 0.5") != left
    assert checksum("(x < 0.5) * (1 + 2^(-52) * (x < 0.03) * (y < 0.03))") != left


@pytest.mark.parametrize(
    ("every", "steps"),
    [
        (None, [0, 10]),
        ("4 steps", [0, 4, 8, 10]),
        ("50 steps", [0, 10]),
        ("0.25 s", [0, 3, 5, 8, 10]),
        ("0.3 s", [0, 3, 6, 9, 10]),
        ("0.01 s", list(range(11))),
    ],
)
def test_a_span_is_met_by_the_first_step_that_reaches_it(halocline, every, steps):
    case = {**SMALL, "model.diffusivity": 1e-3, "time.step": 0.1, "time.end": 1}
    run = halocline.run({**case, "output.every": every})
    assert run.steps_of("snapshot") == steps
    assert [row["step"] for row in run.diagnostics] == steps


def test_never_writes_no_states_and_the_answer_is_the_same(halocline, ocean):
    run = halocline.run({**OCEAN, "output.every": "never", "checkpoint.every": "never"})
    names = {path.name for path in run.folder.iterdir()}
    assert names == {"diagnostics.csv", "summary.json", "halocline-case.txt"}
    assert run.diagnostics == []
    assert run.checksum == ocean.checksum


@pytest.mark.parametrize(
    ("every", "keep", "steps"),
    [("50 steps", None, [200, 240]), ("3 d", 3, [144, 216, 240]), ("1 h wall", 5, [240])],
)
def test_the_newest_checkpoints_are_kept(halocline, ocean, every, keep, steps):
    run = halocline.run({**OCEAN, "checkpoint.every": every, "checkpoint.keep": keep})
    assert run.steps_of("checkpoint") == steps
    assert run.checksum == ocean.checksum


def test_ranks_agree_on_checkpoints_by_the_clock(halocline):
    case = {**SMALL, "time.end": "20000 steps", "checkpoint.keep": 3}
    run = halocline.run({**case, "checkpoint.every": "0.002 s wall"}, ranks=2)
    assert len(run.steps_of("checkpoint")) > 1
    assert run.checksum == halocline.run(case).checksum


def test_overwrite_replaces_the_results_and_nothing_else(halocline, ocean):
    folder = shutil.copytree(ocean.folder, halocline.folder / "out", symlinks=True)
    bystanders = [folder / name for name in ("notes.txt", "snapshot-best.nc", "checkpoint.h5")]
    for path in bystanders:
        path.write_text("mine")
    run = halocline.run(SMALL, "--overwrite", ranks=2, out="out")
    for path in bystanders:
        assert path.read_text() == "mine"
        path.unlink()
    assert run.steps_of("snapshot") == [row["step"] for row in run.diagnostics] == [0, 10]
    assert run.steps_of("checkpoint") == [10]
    assert run.final.shape == (18, 24)


def test_a_folder_without_results_may_be_used(halocline):
    notes = halocline.folder / "my runs" / "notes.txt"
    notes.parent.mkdir()
    notes.write_text("mine")
    assert halocline.run(SMALL, out="my runs").steps_of("snapshot") == [0, 10]
    assert notes.read_text() == "mine"


def test_a_log_gets_plain_lines_and_quiet_gets_fewer(halocline):
    log, quiet = (halocline.run(SMALL, *options).reply for options in ((), ("--quiet",)))
    assert "\x1b" not in log.stdout + log.stderr
    assert len(quiet.stdout + quiet.stderr) < len(log.stdout + log.stderr)
