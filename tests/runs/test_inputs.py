"""The shipped cases and their data do what their comments say."""

from __future__ import annotations

import math
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import SOURCE, Array, Halocline, Run, read_state

netCDF4 = pytest.importorskip("netCDF4")

INPUTS = SOURCE / "inputs"
CASES = sorted(path.name for path in INPUTS.glob("*.ini"))
OCEAN_DATA = {"etopo5-sea.nc": ["sea"], "levitus-sst.nc": ["sst", "observed"]}
EARTH_DATA = {"natural-earth-ice.nc": ["ice"]}
SLAB_DATA = {"esbensen-kushnir-flux.nc": ["flux", "time"], "coads-sst.nc": ["sst", "time"]}
YEAR = 365.2425 * 86400
RADIUS = 6371e3
COARSE = ("--set", "grid.nx=360", "--set", "grid.ny=150")


def read_variable(path: Path, name: str) -> Array:
    with netCDF4.Dataset(path) as file:
        return np.asarray(file[name][:], dtype=np.float64)


def value_at(field: Array, lon: float, lat: float, edge: float = 90) -> float:
    """The field spans all longitudes from 0, and the latitudes from -edge to edge."""
    rows, columns = field.shape
    return float(field[int((lat + edge) / (2 * edge) * rows), int(lon % 360 / 360 * columns)])


def centres(run: Run, *axes: str) -> list[Array]:
    return np.meshgrid(*(read_variable(run.folder / "final.nc", axis) for axis in axes))


def test_the_readme_lists_every_case():
    listed = re.findall(r"^\| `(\S+\.ini)`", (INPUTS / "README.md").read_text(), re.MULTILINE)
    assert "ocean.ini" in CASES
    assert sorted(listed) == CASES


def test_the_data_are_small():
    assert sum(path.stat().st_size for path in (INPUTS / "data").iterdir()) < 2e6


@pytest.mark.parametrize(
    ("lon", "lat", "expected"),
    [
        pytest.param(-150, 0, 1, id="Pacific"),
        pytest.param(18, 35, 1, id="Mediterranean"),
        pytest.param(19, 56, 1, id="Baltic"),
        pytest.param(38, 21, 1, id="Red Sea"),
        pytest.param(-85, 60, 1, id="Hudson Bay"),
        pytest.param(10, 23, 0, id="Sahara"),
        pytest.param(51, 39, 0, id="Caspian"),
        pytest.param(27.2, 29.7, 0, id="Qattara Depression"),
        pytest.param(137.3, -28.6, 0, id="Lake Eyre"),
    ],
)
def test_the_mask_is_the_world_ocean(lon: float, lat: float, expected: int):
    assert value_at(read_variable(INPUTS / "data/etopo5-sea.nc", "sea"), lon, lat) == expected


def test_the_mask_has_exact_longitudes():
    lon = read_variable(INPUTS / "data/etopo5-sea.nc", "lon")
    np.testing.assert_allclose(lon, (np.arange(4320) + 0.5) / 12, rtol=0, atol=1e-12)


def test_the_temperature_is_everywhere_and_within_the_observed_range():
    sst, observed = (
        read_variable(INPUTS / "data/levitus-sst.nc", name) for name in ("sst", "observed")
    )
    assert sst.min() == sst[observed == 1].min() > -2.1
    assert sst.max() == sst[observed == 1].max() < 30


@pytest.mark.parametrize(
    ("lon", "lat", "expected"),
    [
        pytest.param(-40, 72, 1, id="Greenland"),
        pytest.param(-16.8, 64.4, 1, id="Vatnajokull"),
        pytest.param(0, -89.99, 1, id="South Pole"),
        pytest.param(179.99, -81, 1, id="Ross Ice Shelf"),
        pytest.param(100, 65, 0, id="Siberia"),
        pytest.param(0, 89, 0, id="Arctic Ocean"),
        pytest.param(-40, -70, 0, id="Weddell Sea"),
    ],
)
def test_the_ice_is_land_ice(lon: float, lat: float, expected: int):
    ice = read_variable(INPUTS / "data/natural-earth-ice.nc", "ice")
    assert value_at(ice, lon, lat) == expected


@pytest.mark.parametrize(
    ("script", "source", "files"),
    [
        ("make-ocean-data", "/usr/share/ferret-vis/data/etopo5.cdf", OCEAN_DATA),
        ("make-earth-data", "/usr/share/marble/data/naturalearth", EARTH_DATA),
        ("make-slab-data", "/usr/share/ferret-vis/data/esku_heat_budget.cdf", SLAB_DATA),
    ],
    ids=["ocean", "earth", "slab"],
)
def test_the_script_makes_the_shipped_data(
    halocline: Halocline, script: str, source: str, files: dict[str, list[str]]
):
    pytest.importorskip("scipy")
    if not Path(source).exists():
        pytest.skip(f"{source} is not installed")
    halocline.launch([sys.executable, "-B", SOURCE / "scripts" / script, "--out", "."]).expect(0)
    for name, variables in files.items():
        for variable in (*variables, "lon", "lat"):
            made = read_variable(halocline.folder / name, variable)
            np.testing.assert_array_equal(made, read_variable(INPUTS / "data" / name, variable))


@pytest.mark.parametrize("name", CASES)
def test_every_case_passes_check(halocline: Halocline, name: str):
    """The benchmarks are checked at the size that their comments give for a CPU."""
    options = options_in_comments(name) if name.startswith("bench-") else []
    plan = halocline("check", INPUTS / name, "--json", *options).expect(0).json
    assert 0 < plan["steps"] < 50_000


def options_in_comments(name: str) -> list[str]:
    (options,) = re.findall(r"^#.*?(--set .*)$", (INPUTS / name).read_text(), re.MULTILINE)
    return shlex.split(options)


def test_the_ocean_refines_as_its_comments_say(halocline: Halocline):
    options = options_in_comments("ocean.ini")
    plan = halocline("check", INPUTS / "ocean.ini", "--json", *options).expect(0).json
    assert (plan["nx"], plan["ny"]) == (360 * 12, 150 * 12)
    assert plan["steps"] < 10_000


def test_the_earth_refines_as_its_comments_say(halocline: Halocline):
    options = options_in_comments("earth.ini")
    plan = halocline("check", INPUTS / "earth.ini", "--json", *options).expect(0).json
    assert (plan["nx"], plan["ny"]) == (360 * 4, 180 * 4)
    assert plan["dt"] == pytest.approx(YEAR / 48)


def keys_of(name: str) -> dict[str, str]:
    lines = re.findall(r"^(\w+) = ([^#\n]*)", (INPUTS / name).read_text(), re.MULTILINE)
    return {key: value.strip() for key, value in lines}


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        ("doubled-co2.ini", {"co2"}),
        ("snowball.ini", {"constant", "every"}),
        ("orbit.ini", {"eccentricity", "obliquity", "perihelion"}),
    ],
)
def test_another_climate_is_the_earth_but_for_a_few_keys(name: str, changed: set[str]):
    assert {key for key, _ in keys_of(name).items() ^ keys_of("earth.ini").items()} == changed


def test_the_hot_spot_stays_gaussian(halocline: Halocline):
    run = halocline.run(INPUTS / "hot-spot.ini")
    x, y = centres(run, "x", "y")
    exact = 20 + 20 * np.exp(-((x - 0.5) ** 2 + (y - 0.5) ** 2) / (2 * 0.12**2))
    np.testing.assert_allclose(run.final, exact, rtol=0, atol=0.01)
    assert run.summary["total"] == pytest.approx(run.diagnostics[0]["total"], rel=1e-12)


def test_the_wall_becomes_linear_in_each_layer(halocline: Halocline):
    run = halocline.run(INPUTS / "layered-wall.ini")
    x, _ = centres(run, "x", "y")
    flux = 30 / (0.2 / 0.8 + 0.1 / 0.04)
    exact = np.interp(x, [0, 0.2, 0.3], [20, 20 - flux * 0.2 / 0.8, -10])
    np.testing.assert_allclose(run.final, exact, rtol=0, atol=0.005)


def test_the_plate_gains_the_heat_that_flows_in(halocline: Halocline):
    run = halocline.run(INPUTS / "heated-plate.ini")
    x, y = centres(run, "x", "y")
    np.testing.assert_array_equal(np.isnan(run.final), np.hypot(x - 0.06, y - 0.05) <= 0.025)
    assert run.summary["total"] - run.diagnostics[0]["total"] == pytest.approx(2000 * 600, rel=1e-9)


def test_the_pipe_gives_tealeafs_published_sum(halocline: Halocline):
    run = halocline.run(INPUTS / "tealeaf.ini")
    x, y = centres(run, "x", "y")
    diffusivity = np.full_like(x, 0.01)
    for west, east, south, north in ((0, 6, 1, 2), (5, 6, 1, 8), (5, 10, 7, 8)):
        diffusivity[(west < x) & (x < east) & (south < y) & (y < north)] = 10
    assert (run.final / diffusivity).mean() * 100 == pytest.approx(106.27221178646569, rel=1e-8)


def test_the_harmonic_fades_at_its_rate(halocline: Halocline):
    run = halocline.run(INPUTS / "sphere-harmonic.ini")
    lon, lat = np.radians(centres(run, "lon", "lat"))
    exact = math.exp(-6 * 1e5 * YEAR / RADIUS**2) * np.cos(lat) ** 2 * np.cos(2 * lon)
    final = read_state(run.folder / "final.nc", "anomaly")
    np.testing.assert_allclose(final, exact, rtol=0, atol=0.002)


@pytest.mark.smoke
def test_the_ocean_mixes_and_keeps_its_heat(halocline: Halocline):
    run = halocline.run(INPUTS / "ocean.ini", *COARSE, ranks=2)
    first, last = run.diagnostics[0], run.diagnostics[-1]
    assert last["time"] == pytest.approx(YEAR)
    assert 18.2 < first["mean"] < 18.7
    assert first["total"] / first["mean"] == pytest.approx(3.55e14, rel=0.01)  # the sea's area
    assert last["total"] == pytest.approx(first["total"], rel=1e-12)
    assert -2.1 < first["min"] <= last["min"] < last["max"] < first["max"] < 30

    final = run.final
    assert value_at(final, 160, 0, edge=75) > 28  # the warm pool
    assert value_at(final, 0, -65, edge=75) < 0  # the Weddell Sea
    assert math.isnan(value_at(final, 10, 23, edge=75))  # the Sahara


def test_the_tracer_stays_near_its_source_and_has_the_right_mass(halocline: Halocline):
    run = halocline.run(INPUTS / "tracer.ini", *COARSE)
    decay = math.log(2) / (30 * YEAR)
    mass = -math.expm1(-decay * 5 * YEAR) / decay
    # Forward Euler's relative error is decay * dt / 2.
    assert run.summary["total"] == pytest.approx(mass, rel=decay * run.summary["dt"])

    tracer = read_state(run.folder / "final.nc", "tracer")
    assert np.nanmin(tracer) >= 0
    assert value_at(tracer, 142.6, 37.4, edge=75) == np.nanmax(tracer)
    assert value_at(tracer, -40, 30, edge=75) < 1e-12 * np.nanmax(tracer)
