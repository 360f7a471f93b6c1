"""halocline-plot: series and points, heat transport, profiles, coasts and pulses."""

import shutil

import netCDF4
import numpy as np
import pytest
from harness import SOURCE, read_state
from matplotlib.colors import LogNorm
from test_plot import NORTHWARD, PLANE, module, plot, write_snapshot
from test_plot_climate import CASE, SECOND_YEAR, assert_close, draw, line, states, titles
from test_plot_compare import chart, prose

HEADER = "step,time,year,mean,total"
YEAR = 365.2425 * 86400
PLANET = {
    **CASE,
    "grid.radius": "3000 km",
    "deep.capacity": 3e9,
    "deep.exchange": 0.7,
    "output.fields": "flux_x flux_y",
    "output.keep": 12,
    "series.every": "1 steps",
    "points.west": "-100 40",
    "points.east": "100 -20",
}
PULSE = {
    "grid.nx": 41,
    "grid.ny": 41,
    "model.initial": "point(0.5, 0.5)",
    "time.end": 0.004,
    "output.every": 0.002,
}
ROD = {**PULSE, "grid.ny": 1, "model.initial": "20 + sin(9 * x)", "output.fields": "flux_x"}


@pytest.fixture(scope="module")
def planet(module_halocline):
    return module_halocline.run(PLANET, out="planet")


@pytest.fixture(scope="module")
def rod(module_halocline):
    return module_halocline.run(ROD, out="rod")


def series_of(run):
    return np.genfromtxt(run.folder / "series.csv", delimiter=",", names=True)


def norms(figure):
    return [axes.images[0].norm for axes in figure.axes if axes.images]


def frames_of(folder):
    animation = module("animation")
    stamps = animation.stamps_to_animate(folder)
    scale = module("colour_scales").common_scale(animation.snapshots_of(stamps, None))
    return animation.figures_of(stamps, None, scale)


def test_a_climate_has_its_series_and_marks_its_points(planet):
    figure, series = draw(planet.folder), series_of(planet)
    assert_close(line(figure, "series: mean", "mean"), [series["year"], series["mean"]])
    for name in ("west", "east"):
        assert_close(line(figure, "series: temperature", name), [series["year"], series[name]])
    marks = chart(figure, "mean of 2001").collections
    places = {each.get_label(): each.get_offsets().tolist() for each in marks}
    assert places == {"west": [[260, 40]], "east": [[100, -20]]}


def test_a_run_without_snapshots_is_its_series(halocline):
    case = {**PULSE, "series.every": "1 steps", "output.every": "never", "model.units": "ppm"}
    run = halocline.run({**case, "points.near": "0.5 0.5", "points.far": "0.8 0.5"})
    series = series_of(run)
    with (run.folder / "series.csv").open("a") as file:
        file.write("9999,1,2000,1,1,1,1\n10000,2,20")
    for path in (run.folder, run.folder / "series.csv"):
        figure, title = draw(path), "series: temperature (ppm) at 2 points"
        assert_close(line(figure, title, "far"), [series["time"], series["far"]])
        assert chart(figure, title).get_yscale() == "log"


def test_a_long_series_keeps_its_peaks_and_shows_annual_means(tmp_path):
    years = np.arange(40_001) / 1000
    mean = years + 10 * np.sin(2 * np.pi * years)
    mean[12_345] = 99
    rows = np.column_stack((np.arange(years.size), years * YEAR, 1850 + years, mean, mean))
    np.savetxt(tmp_path / "series.csv", rows, "%.12g", ",", header=HEADER, comments="")
    case = "model.kind = energy-balance\nsun.insolation = seasonal\n"
    (tmp_path / "halocline-case.txt").write_text(case)
    instants, annual = chart(draw(tmp_path), "series: mean").lines
    assert len(instants.get_ydata()) < 5000
    assert instants.get_ydata().max() == 99
    middles = np.arange(40) + 0.5
    np.testing.assert_allclose(annual.get_xydata().T, [1850 + middles, middles], atol=0.1)


def test_a_users_own_series_is_ignored(tmp_path):
    write_snapshot(tmp_path, 0, NORTHWARD)
    (tmp_path / "series.csv").write_text("step,price\n1,2\n")
    assert len(draw(tmp_path).axes) == 1


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("step,price\n1,2\n", "", "not a series of halocline's"),
        (f"{HEADER}\n0,0,20", "", "no rows yet"),
        (f"{HEADER}\n0,0,2000,1\n", "", "expected 5 numbers"),
        (f"{HEADER}\n0,0,2000,1,1\n", "--variable deep", "--variable needs snapshots"),
        (f"{HEADER}\n0,0,2000,1,1\n", "--minus series.csv", "not a series"),
    ],
)
def test_a_bad_series_gets_one_line(tmp_path, text, options, cause):
    (tmp_path / "series.csv").write_text(text)
    (message,) = plot(tmp_path, "series.csv", *options.split()).expect(2).stderr.splitlines()
    assert cause in message


def petawatts(run):
    latitudes = np.linspace(-90, 90, 17)[1::2]
    widths = 2 * np.pi * 3e6 * np.cos(np.radians(latitudes)) / 12
    flux = states(run, SECOND_YEAR, "flux_y").mean(axis=0)
    return np.array([np.nansum(flux, axis=1) * widths / 1e15, latitudes])


def test_heat_transport_and_its_difference(planet, halocline):
    expected = petawatts(planet)
    assert_close(line(draw(planet.folder), "northward heat", "year"), expected)
    other = halocline.run({**PLANET, "model.diffusivity": 1})
    drawn = line(draw(other.folder, planet.folder), "northward heat", "year")
    assert_close(drawn[0], petawatts(other)[0] - expected[0])


def test_a_flux_that_a_restart_added_is_not_a_years_transport(halocline):
    halocline.run({**CASE, "time.end": "10 mo"}, out="out")
    case = {**CASE, "time.end": "1 y", "output.fields": "flux_y"}
    run = halocline.run(case, "--restart", out="out")
    assert "northward heat transport" not in titles(draw(run.folder))


@pytest.mark.parametrize("variable", ["deep", "flux_x"])
def test_another_variable_of_a_run_that_keeps_a_year(planet, variable):
    figure = draw(planet.folder, variable=variable)
    (image,) = chart(figure, "mean of 2001").images
    assert_close(image.get_array().filled(np.nan), states(planet, SECOND_YEAR, variable).mean(0))
    assert (image.norm.vmin == -image.norm.vmax) == (variable == "flux_x")


def test_annual_means_outlast_their_snapshots(halocline):
    run = halocline.run({**CASE, "output.keep": 2})
    figure, rows = draw(run.folder), [row["mean"] for row in run.diagnostics[1:]]
    assert_close(line(figure, "global mean", "annual mean")[1], np.reshape(rows, (2, 12)).mean(1))
    assert "output.keep leaves only 2" in prose(figure)


def test_a_snapshot_that_goes_while_it_is_drawn(tmp_path, monkeypatch):
    oldest, *_ = (write_snapshot(tmp_path, step, step * NORTHWARD) for step in (1, 2, 3))
    read = module("snapshots").read_snapshot

    def remove_and_read(*arguments):
        oldest.unlink(missing_ok=True)
        return read(*arguments)

    monkeypatch.setattr(module("map_figures"), "read_snapshot", remove_and_read)
    plot(tmp_path, ".", "-o", "out.svg").expect(0)
    assert "last minus step 2" in (tmp_path / "out.svg").read_text()


def test_a_rod_has_profiles(rod):
    paths, x = sorted(rod.folder.glob("snapshot-*")), (np.arange(41) + 0.5) / 41
    for variable in ("temperature", "flux_x"):
        figure = draw(rod.folder, variable=variable)
        drawn = [each.get_xydata().T for each in chart(figure, "profiles").lines]
        assert_close(drawn, [[x, read_state(path, variable)[0]] for path in paths])
        assert not norms(figure)
        assert figure.axes[1].get_ylabel() == "temperature"
    values = [read_state(path)[0] for path in paths]
    assert_close(draw(paths[-1], paths[0]).axes[0].lines[0].get_ydata(), values[-1] - values[0])
    assert_close([each.axes[0].lines[0].get_ydata() for each in frames_of(rod.folder)], values)


def test_a_zonal_climate_has_profiles(halocline):
    run = halocline.run({**CASE, "grid.nx": 1, "model.mask": None})
    annual = states(run, SECOND_YEAR).mean(axis=0)[:, 0]
    drawn = line(draw(run.folder), "profiles", "mean of 2001")
    assert_close(drawn, [np.linspace(-90, 90, 17)[1::2], annual])


def coast_of(path):
    """Its vertices, as longitudes and latitudes."""
    axes = draw(path).axes[0]
    paths = [path for each in axes.collections for path in each.get_paths()]
    return np.concatenate([np.empty((0, 2)), *(path.vertices for path in paths)])


def world(folder, source, capacity="1 + land", more=""):
    path = write_snapshot(folder, 0, NORTHWARD)
    with netCDF4.Dataset(path, "a") as file:
        file.settings = (
            f"data.land = {source}\nmodel.kind = energy-balance\n"
            f"model.capacity = {capacity}\n{more}"
        )
    return path


def test_coasts_are_those_of_the_runs_own_land(halocline):
    with netCDF4.Dataset(halocline.folder / "my isle.nc", "w") as file:
        lat, lon = np.arange(89.5, -90, -1), np.arange(-179.5, 180)
        for name, values in (("lat", lat), ("lon", lon)):
            file.createDimension(name, values.size)
            file.createVariable(name, "f8", (name,))[:] = values
        isle = np.hypot(lon + 100, lat[:, None] - 30) < 20
        file.createVariable("isle", "i1", ("lat", "lon"))[:] = isle
    case = {**CASE, "model.mask": None, "model.capacity": "2e8 - 1e8 * land", "time.end": "1 mo"}
    run = halocline.run(case, "--set", "data.land=my isle.nc:isle majority", out="out")
    coast = coast_of(run.folder)
    assert len(coast) > 100
    np.testing.assert_allclose(np.hypot(*(coast - (260, 30)).T), 20, atol=1)
    moved = shutil.copytree(run.folder, halocline.folder / "far/away")
    assert not coast_of(moved).size
    shutil.copy(halocline.folder / "my isle.nc", moved)
    assert_close(coast_of(moved), coast)


def test_the_shipped_coasts_are_found_from_another_machine(tmp_path):
    coast = coast_of(world(tmp_path, "/elsewhere/etopo5-sea.nc:sea"))
    cape_agulhas, mid_pacific = (np.hypot(*(coast - at).T).min() for at in ((20, -35), (220, 35)))
    assert cape_agulhas < 1
    assert mid_pacific > 10


@pytest.mark.parametrize(
    ("source", "capacity", "more"),
    [
        ("etopo5-sea.nc:sea", "2e8", "radiation.albedo = land"),
        ("etopo5-sea.nc:sea", "1 + land", "model.mask = land"),
        ("etopo5-sea.nc:absent", "1 + land", ""),
        ("levitus-sst.nc:sst", "1 + land", ""),
        ("natural-earth-ice.nc:ice", "1 + land", ""),
    ],
)
def test_no_coasts_without_land(tmp_path, source, capacity, more):
    assert not coast_of(world(tmp_path, SOURCE / "inputs/data" / source, capacity, more)).size


@pytest.mark.parametrize("scheme", ["explicit", "exponential", "implicit"])
def test_a_pulse_stays_logarithmic_as_it_spreads(halocline, scheme):
    run = halocline.run({**PULSE, "time.scheme": scheme})
    assert np.mean(run.final > run.final.max() / 10) > 0.05
    figure = draw(run.folder)
    everywhere = norms(figure) + norms(draw(run.folder / "final.nc"))
    everywhere += norms(next(frames_of(run.folder)))
    assert [type(norm) for norm in everywhere] == [LogNorm] * 4
    assert figure.axes[2].get_yscale() == "log"


def test_a_pulse_in_a_rod_is_logarithmic(halocline, rod):
    run = halocline.run({**PULSE, "grid.ny": 1, "time.end": 0.002, "output.every": 0.001})
    assert chart(draw(run.folder), "profiles").get_yscale() == "log"
    assert chart(draw(rod.folder), "profiles").get_yscale() == "linear"


@pytest.mark.parametrize(
    ("background", "is_log", "is_noted"),
    [(-1e-17, True, False), (-1e-3, True, True), (-0.5, False, False), (20, False, False)],
)
def test_a_pulse_may_dip_a_little_below_zero(tmp_path, background, is_log, is_noted):
    distance = np.hypot(*(np.indices((60, 60)) - 30))
    figure = draw(write_snapshot(tmp_path, 0, background + np.exp(-(distance**2) / 4), PLANE))
    assert isinstance(norms(figure)[0], LogNorm) == is_log
    assert ("values down to" in prose(figure)) == is_noted


def test_a_release_between_the_samples_is_ringed_and_stays_in_sight(tmp_path):
    spike = np.zeros((20, 4000))
    spike[5, 3000] = 1e7
    path = write_snapshot(tmp_path, 0, spike, PLANE)
    (ring,) = draw(path).axes[0].collections
    np.testing.assert_allclose(ring.get_offsets(), [[1.5, 0.275]], atol=0.002)
    write_snapshot(tmp_path, 1, np.exp(-np.abs(np.indices(spike.shape)[1] - 3000) / 100), PLANE)
    (norm,) = norms(next(frames_of(tmp_path)))
    assert (norm.vmin, norm.vmax) == pytest.approx((1e-3, 1e7), rel=0.02)
