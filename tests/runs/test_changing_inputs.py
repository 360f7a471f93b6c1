"""The shipped cases that follow time or the state, against solutions that are found otherwise."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pytest
from harness import SOURCE, Array, Halocline, read_state
from scheme import Mesh, Scheme
from scipy.integrate import solve_bvp
from scipy.linalg import expm

netCDF4 = pytest.importorskip("netCDF4")

INPUTS = SOURCE / "inputs"
DATA = INPUTS / "data"
FERRET = Path("/usr/share/ferret-vis/data")
DAY = 86400
YEAR = 365.2425 * DAY
RADIUS = 6371e3


def shipped(halocline: Halocline, name: str, changes=None):
    options = [f"--set={key}={value}" for key, value in (changes or {}).items()]
    return halocline.run(INPUTS / name, *options)


def assert_within(actual, expected, most: float) -> None:
    np.testing.assert_allclose(actual, expected, rtol=0, atol=most)


def linear_response(matrix: Array, first: Array, times: Array, forcing: Array) -> Array:
    """Solves du/dt = matrix u + forcing at even times, between which the forcing is linear."""
    span = times[1] - times[0]
    carry, inverse = expm(matrix * span), np.linalg.inv(matrix)
    states = [first]
    for before, after in zip(forcing, forcing[1:]):
        lag = inverse @ (after - before) / span
        states.append(carry @ (states[-1] + inverse @ (before + lag)) - inverse @ (after + lag))
    return np.array(states)


def test_the_ground_follows_the_damped_wave(halocline: Halocline):
    series = shipped(halocline, "ground.ini").series
    scale = np.sqrt(1.5 / 2e6 * YEAR / np.pi)
    phase = 2 * np.pi * series["time"] / YEAR
    assert phase[-1] > 6 * np.pi
    for name, depth in {"topsoil": 0.15, "pipe": 1.05, "cellar": 3.05, "well": 8.65}.items():
        exact = 10 - 12 * np.exp(-depth / scale) * np.cos(phase - depth / scale)
        assert_within(series[name], exact, 0.0045)  # the wall errs by dy^2 u_yy / 8 = 0.004


def test_the_mound_spreads_as_barenblatts(halocline: Halocline):
    run = shipped(halocline, "groundwater.ini", {"grid.nx": 125, "grid.ny": 125})
    x = np.arange(-248, 250, 4)
    r = np.hypot(x, x[:, None])
    s = np.sqrt(1 + 8 * 1e-4 * 5 * 150 * DAY / (0.25 * 100**2))
    edge = 100 * np.sqrt(s)
    exact = 5 / s * np.maximum(0, 1 - (r / edge) ** 2)
    head = run.field("head")
    assert_within(head, exact, 0.008)
    assert_within(head[r < 0.9 * edge], exact[r < 0.9 * edge], 6e-4)
    assert head.min() == 0
    assert head[r > edge + 12].max() < 1e-9
    assert run.summary["total"] == pytest.approx(run.diagnostics[0]["total"], rel=1e-12)
    assert run.summary["total"] == pytest.approx(0.25 * np.pi * 100**2 * 5 / 2, rel=2e-4)


def remapped(path: Path, name: str, mesh: Mesh) -> Array:
    """The area means of an even global grid's maps; NaN where over half a cell has no data."""
    with netCDF4.Dataset(path) as file:
        lat, lon = (np.asarray(file[axis][:]) for axis in file[name].dimensions[-2:])
        values = np.ma.filled(file[name][:].astype(float), np.nan)

    def overlaps(edges, centres, measure):
        half = (centres[1] - centres[0]) / 2
        cells = edges[:-1, None], edges[1:, None]
        shared = measure(np.clip(centres + half, *cells)) - measure(np.clip(centres - half, *cells))
        return shared / np.diff(measure(edges))[:, None]

    rows = overlaps(mesh.y_edges, lat, lambda y: np.sin(np.radians(y)))
    columns = sum(overlaps(mesh.x_edges, lon + turn, np.asarray) for turn in (-360, 0, 360))
    known = rows @ np.isfinite(values) @ columns.T
    return rows @ np.nan_to_num(values) @ columns.T / np.where(known > 0.5 - 1e-9, known, np.nan)


@pytest.mark.parametrize(
    ("flux", "sst"),
    [
        ((DATA / "esbensen-kushnir-flux.nc", "flux"), (DATA / "coads-sst.nc", "sst")),
        ((FERRET / "esku_heat_budget.cdf", "FDH"), (FERRET / "coads_climatology.cdf", "SST")),
    ],
    ids=["shipped", "original"],
)
def test_the_slab_follows_the_matrix_exponential(halocline: Halocline, flux, sst):
    if not flux[0].exists():
        pytest.skip("ferret-datasets is not installed")
    grid = {"grid.geometry": "sphere", "grid.nx": 36, "grid.ny": 12, "grid.lat": "-60 60"}
    changes = grid | {"time.end": "15 mo"}
    if flux[0].parent == FERRET:
        for name, (path, variable), fill in (("flux", flux, 0), ("sst0", sst, 0), ("sst1", sst, 1)):
            changes[f"data.{name}"] = f"{path}:{variable} cyclic fill {fill}"
    run = shipped(halocline, "slab-ocean.ini", changes)

    mesh = Mesh(grid)
    observed = remapped(*sst, mesh)
    target = np.where(np.isnan(observed), remapped(DATA / "levitus-sst.nc", "sst", mesh), observed)
    heating = np.nan_to_num(remapped(*flux, mesh)) + 40 * target
    slab = Scheme(
        grid | {"model.initial": 0, "model.mask": "sea", "model.diffusivity": 2000},
        {"sea": remapped(DATA / "etopo5-sea.nc", "sea", mesh)},
    )
    sea = slab.used
    links = slab._links().toarray()[sea.ravel()][:, sea.ravel()]
    matrix = (links - np.diag(links.sum(1))) / mesh.area[sea, None] - 40 / 2e8 * np.eye(sea.sum())

    # Each map lies in the middle of its month, so there is one at every other half month.
    halves = np.arange(31)
    forcing = (heating[(halves - 1) // 2 % 12] + heating[halves // 2 % 12])[:, sea] / 2 / 2e8
    first = (target[-1] + target[0])[sea] / 2
    exact = linear_response(matrix, first, halves * YEAR / 24, forcing)

    np.testing.assert_array_equal(np.isfinite(run.final), sea)
    for month in range(16):
        assert_within(read_state(run.snapshot(8 * month))[sea], exact[2 * month], 0.01)


SMALL_GLOBE = {"grid.geometry": "sphere", "grid.nx": 24, "grid.ny": 12}


def two_boxes(years: Array) -> Array:
    """The mean warming of the surface and of the deep sea, if each had one temperature."""
    mesh = Mesh(SMALL_GLOBE)
    sea = np.average(remapped(DATA / "etopo5-sea.nc", "sea", mesh) > 0.5, weights=mesh.area)
    dates, co2, volcanoes = np.loadtxt(DATA / "forcing.csv", delimiter=",", comments=("#", "y")).T
    forcing = 5.35 * np.log(np.interp(years, dates, co2) / co2[0])
    forcing += np.interp(years, dates, volcanoes)
    capacity = np.array([7e6 + 2e8 * sea, 4e9 * sea])
    matrix = np.array([[-1.25 - sea, sea], [sea, -sea]]) / capacity[:, None]
    return linear_response(matrix, np.zeros(2), years * YEAR, np.outer(forcing, [1, 0]) / capacity)


def test_a_well_mixed_warming_is_that_of_two_boxes(halocline: Halocline):
    run = shipped(halocline, "warming.ini", SMALL_GLOBE | {"model.diffusivity": 1e4})
    surface, deep = two_boxes(1850 + np.arange(175 * 12 + 1) / 12).T
    assert_within(run.series["mean"], surface, 1e-4)
    assert run.field("deep").max() == pytest.approx(deep[-1], abs=1e-4)


def test_the_warming_is_near_that_of_two_boxes_and_land_leads(halocline: Halocline):
    """Land and sea differ a little in temperature, which two boxes cannot show."""
    series = shipped(halocline, "warming.ini", SMALL_GLOBE).series
    assert_within(series["mean"], two_boxes(series["year"])[:, 0], 0.06)
    assert series["irkutsk"][-1] > series["valentia"][-1] > series["tahiti"][-1] > 1
    assert 1884 < series["year"][series["mean"].argmin()] < 1887  # Krakatoa


def test_the_warming_starts_in_balance(halocline: Halocline):
    (halocline.folder / "still.csv").write_text("1850,285.58,0\n1860,285.58,0\n")
    still = {"radiation.co2": "still.csv:1,2", "data.volcanoes": "table still.csv:1,3"}
    run = shipped(halocline, "warming.ini", SMALL_GLOBE | still | {"time.end": "10 y"})
    assert_within([run.field("warming"), run.field("deep")], 0, 1e-12)


def annual_sunlight(lat: Array) -> Array:
    """By Kepler's second law, every degree of the orbit brings the same energy."""
    longitude = np.radians(np.arange(0.25, 360, 0.5))[:, None]
    declination = np.arcsin(np.sin(np.radians(23.446)) * np.sin(longitude))
    sunset = np.arccos(np.clip(-np.tan(lat) * np.tan(declination), -1, 1))
    height = sunset * np.sin(lat) * np.sin(declination)
    height += np.cos(lat) * np.cos(declination) * np.sin(sunset)
    return 1365.2 / np.pi / np.sqrt(1 - 0.017236**2) * height.mean(0)


def moist_climate(co2: float, lat: Array) -> tuple[Array, Array]:
    """The temperature, and the northward transport in PW, by collocation in the moist static
    energy itself, so that no derivative of the humidity is taken."""
    degrees = np.linspace(-80, 80, 16001)
    energies = degrees + 2490 * 0.8 * 0.0038 * np.exp(5420 * (1 / 273.15 - 1 / (degrees + 273.15)))

    def slopes(lat, both):
        energy, transport = both
        emitted = 212 - 5.35 * np.log(co2 / 315) + 2 * np.interp(energy, energies, degrees)
        absorbed = (0.74 - 0.12 * np.sin(lat) ** 2) * annual_sunlight(lat)
        return np.array([-transport / (0.25 * np.cos(lat)), np.cos(lat) * (absorbed - emitted)])

    nodes = np.linspace(0, np.pi / 2 - 1e-4, 60)
    guess = np.array([80 * np.cos(nodes) ** 2, 0 * nodes])
    found = solve_bvp(slopes, lambda equator, pole: [equator[1], pole[1]], nodes, guess, tol=1e-4)
    assert found.success
    energy, transport = found.sol(np.abs(lat))
    petawatts = np.sign(lat) * transport * 2 * np.pi * RADIUS**2 / 1e15
    return np.interp(energy, energies, degrees), petawatts


@pytest.mark.parametrize("co2", [315, 630])
def test_the_moist_climate_solves_the_zonal_equation(halocline: Halocline, co2: int):
    run = shipped(halocline, "moist.ini", {"radiation.co2": co2})
    lat = np.radians(np.arange(-89.5, 90))
    temperature, transport = moist_climate(co2, lat)
    assert_within(run.final[:, 0], temperature, 0.005)
    parallel = 2 * np.pi * RADIUS * np.cos(lat)
    assert_within(run.field("flux_y")[:, 0] * parallel / 1e15, transport, 0.001)


def test_moisture_warms_the_poles_most(halocline: Halocline):
    def warming(changes):
        doubled = shipped(halocline, "moist.ini", changes | {"radiation.co2": 630})
        return (doubled.final - shipped(halocline, "moist.ini", changes).final)[:, 0]

    assert_within(warming({"model.diffusivity": 0.6}), 5.35 * np.log(2) / 2, 1e-5)
    assert_within(warming({})[[0, 90, -1]], [2.80, 1.43, 2.80], 0.006)
