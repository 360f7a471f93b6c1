"""halocline-plot, on real runs of the energy balance. Most tests read its figures' numbers."""

from __future__ import annotations

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import Array, Halocline, Run, contents, read_state
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image, ImageSequence
from test_plot import module, plot, words_drawn
from test_plot_compare import chart, prose

# A step is a month. Land, with its small capacity, is in one half; a few cells are left out.
CASE = {
    "grid.geometry": "sphere",
    "grid.nx": 12,
    "grid.ny": 8,
    "model.kind": "energy-balance",
    "model.initial": "28 - 50 * sin(lat * pi / 180)^2",
    "model.capacity": "lon < 180 ? 2e7 : 2e8",
    "model.mask": "lon > 60 || lat < 30",
    "radiation.ice_albedo": 0.6,
    "time.step": "1 mo",
    "time.end": "2 y",
    "output.every": "1 mo",
    "output.average": "on",
    "output.fields": "albedo net_radiation",
}
QUARTERS = {**CASE, "output.every": "3 mo"}
INSTANTS = {**CASE, "output.average": "off", "time.end": "1 y"}
ENDS = {**INSTANTS, "output.every": None}
STEADY = {**ENDS, "time.scheme": "steady", "radiation.ice_albedo": None}
SECOND_YEAR = range(13, 25)


@pytest.fixture(scope="module")
def control(module_halocline: Halocline) -> Run:
    return module_halocline.run(CASE, out="control")


@pytest.fixture(scope="module")
def steady(module_halocline: Halocline) -> Run:
    return module_halocline.run(STEADY, out="steady")


@pytest.fixture(scope="module")
def extended(module_halocline: Halocline) -> Run:
    """It stopped between two snapshots, at step 14, and ends between two."""
    module_halocline.run({**QUARTERS, "time.end": "14 mo"}, out="extended")
    return module_halocline.run({**QUARTERS, "time.end": "28 mo"}, "--restart", out="extended")


def draw(path: Path, minus: Path | None = None, variable: str | None = None) -> Figure:
    return module("pictures").figure_of(path, minus, variable)


def states(run: Run, steps: range, variable: str = "temperature") -> Array:
    return np.array([read_state(run.snapshot(step), variable) for step in steps])


def area_mean(run: Run, values: Array) -> float:
    areas = read_state(run.folder / "final.nc", "cell_area")
    return np.nansum(areas * values) / areas[np.isfinite(values)].sum()


def image(figure: Figure, title: str) -> Array:
    return chart(figure, title).images[0].get_array().filled(np.nan)


def line(figure: Figure, title: str, label: str) -> Array:
    """Its x and its y."""
    (found,) = (each for each in chart(figure, title).lines if each.get_label() == label)
    return found.get_xydata().T


def titles(figure: Figure) -> list[str]:
    return [axes.get_title("left") for axes in figure.axes]


def assert_close(actual: Array, expected: Array) -> None:
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)


def test_the_last_year_and_its_seasons(control: Run):
    figure, months = draw(control.folder), states(control, SECOND_YEAR)
    zonal = np.nanmean(months, axis=2)
    assert_close(image(figure, "mean of 2001"), months.mean(axis=0))
    assert_close(image(figure, "seasonal range"), np.ptp(months, axis=0))
    assert_close(image(figure, "seasonal cycle"), zonal.T)
    with h5py.File(control.snapshot(0)) as file:
        assert_close(line(figure, "zonal mean", "year"), [zonal.mean(axis=0), file["lat"][:]])
    assert_close(line(figure, "zonal mean", "Dec to Feb")[0], zonal[[11, 0, 1]].mean(axis=0))
    assert_close(line(figure, "zonal mean", "Jun to Aug")[0], zonal[5:8].mean(axis=0))
    assert f"Global mean {area_mean(control, months.mean(axis=0)):.4g} °C" in prose(figure)
    assert "Note" not in prose(figure)

    middles = 2000 + (np.arange(24) + 0.5) / 12
    for title, name, unit in (
        ("global mean", "mean", 1),
        ("imbalance", "imbalance", 1),
        ("ice area", "ice_area", 1e12),
    ):
        rows = np.array([row[name] / unit for row in control.diagnostics[1:]])
        annual = rows.reshape(2, 12).mean(axis=1)
        assert_close(line(figure, title, "each snapshot"), [middles, rows])
        assert_close(line(figure, title, "annual mean"), [[2000.5, 2001.5], annual])
    assert f"ice {annual[1]:.1f} million km²" in prose(figure)


@pytest.mark.smoke
def test_the_command_draws_another_variable(control: Run, tmp_path: Path):
    words = words_drawn(tmp_path, control.folder, "--variable", "net_radiation")
    assert {"net_radiation (W/m²)", "global mean temperature (°C)", "Jul"} <= set(words)
    imbalance = np.mean([row["imbalance"] for row in control.diagnostics[13:]])
    assert f"Global mean {imbalance:.4g} W/m², imbalance {imbalance:.3f} W/m²" in " ".join(words)


def test_a_mean_that_the_next_holds_is_not_counted_twice(control: Run, extended: Run):
    assert extended.steps_of("snapshot")[4:] == [12, 14, 15, 18, 21, 24, 27, 28]
    figure, months = draw(extended.folder), states(control, SECOND_YEAR)
    assert_close(image(figure, "mean of 2001"), months.mean(axis=0))
    quarters = np.nanmean(months, axis=2).reshape(4, 3, -1).mean(axis=1)
    assert_close(image(figure, "seasonal cycle"), quarters.repeat(3, axis=0).T)
    assert len(line(figure, "global mean", "each snapshot")[0]) == 10
    annual = line(figure, "global mean", "annual mean")[1]
    assert_close(annual[1], area_mean(control, months.mean(axis=0)))
    assert "up to 3 months apart" in prose(figure)


def test_means_of_unequal_length_are_weighted_by_time(control: Run, halocline: Halocline):
    run = halocline.run({**CASE, "output.every": "5 mo", "time.end": "1 y"})
    assert run.steps_of("snapshot") == [0, 5, 10, 12]
    expected = states(control, range(1, 13)).mean(axis=0)
    assert_close(image(draw(run.folder), "mean of 2000"), expected)


def test_means_that_fit_no_year_give_an_estimate(halocline: Halocline):
    run = halocline.run({**CASE, "output.every": "5 mo", "time.end": "15 mo"})
    figure = draw(run.folder)
    expected = np.average(states(run, range(5, 16, 5)), axis=0, weights=(5, 5, 2))
    assert_close(image(figure, "mean of 2000"), expected)
    assert "the annual mean is an estimate" in prose(figure)


def test_a_branch_keeps_the_date_and_the_months(extended: Run, halocline: Halocline):
    branch = halocline.run({**CASE, "time.end": "1 y"}, "--branch-from", extended.folder)
    figure, months = draw(branch.folder), states(branch, range(1, 13))
    assert_close(image(figure, "mean of May 2002 to Apr 2003"), months.mean(axis=0))
    assert_close(image(figure, "seasonal cycle"), np.roll(np.nanmean(months, axis=2), 4, axis=0).T)
    assert_close(line(figure, "global mean", "annual mean")[0], [2002 + 10 / 12])


def test_instants_are_averaged_by_trapezoids(halocline: Halocline):
    run = halocline.run(INSTANTS)
    figure, instants = draw(run.folder), states(run, range(13))
    assert_close(image(figure, "mean of 2000"), (instants[1:] + instants[:-1]).mean(axis=0) / 2)
    assert "estimated from instants" in prose(figure)


@pytest.mark.parametrize(
    ("case", "title", "note"),
    [
        ({**CASE, "output.every": "1 y"}, "mean of 2001", "they show no seasons"),
        ({**CASE, "output.every": "2 y"}, "mean of 2000 to 2001", "the last long mean"),
        ({**CASE, "time.end": "5 mo"}, "mean of May 2000", "152.2 days, which is less than a year"),
        (ENDS, "1 Jan 2001 (step 12)", "instants, too far apart"),
    ],
)
def test_without_seasons_it_says_why(halocline: Halocline, case: dict, title: str, note: str):
    run = halocline.run(case)
    figure = draw(run.folder)
    assert_close(image(figure, title), run.final)
    assert not any(each.startswith("seasonal") for each in titles(figure))
    assert note in prose(figure)
    assert f"imbalance {run.diagnostics[-1]['imbalance']:.3f}" in prose(figure)


def test_a_long_run_shows_only_annual_means(halocline: Halocline):
    run = halocline.run({**CASE, "time.step": "6 mo", "output.every": "6 mo", "time.end": "31 y"})
    (drawn,) = chart(draw(run.folder), "global mean").lines
    halves = np.array([row["mean"] for row in run.diagnostics[1:]])
    assert_close(drawn.get_ydata(), halves.reshape(31, 2).mean(axis=1))


def test_an_even_warming_gets_contours(steady: Run, halocline: Halocline):
    heated = halocline.run({**STEADY, "model.source": "4 + sin(lat * pi / 180)"})
    warming = heated.final - steady.final
    levels = [float(text.get_text()) for text in draw(heated.folder, steady.folder).axes[0].texts]
    assert np.nanmin(warming) < min(levels) < max(levels) < np.nanmax(warming)


def test_a_steady_state_has_no_time(steady: Run, halocline: Halocline):
    figure = draw(steady.folder)
    assert titles(figure) == ["steady state", "zonal mean"]
    assert_close(image(figure, "steady state"), steady.final)
    assert f"Global mean {steady.summary['mean']:.4g} °C, imbalance 0.000" in prose(figure)

    plate = {"grid.nx": 8, "grid.ny": 8, "model.initial": 0, "boundary.west": "fixed y"}
    run = halocline.run({**plate, "time.scheme": "steady"})
    (axes,) = draw(run.folder).axes
    assert axes.get_title() == "steady state"
    assert_close(axes.images[0].get_array(), run.final)


def test_a_difference_is_of_the_last_whole_years(control: Run, halocline: Halocline):
    case = {**CASE, "radiation.co2": 630, "time.end": "17 mo"}
    doubled = halocline.run(case, "--branch-from", control.folder)
    months = states(doubled, range(1, 13)) - states(control, SECOND_YEAR)
    figure, warming = draw(doubled.folder, control.folder), months.mean(axis=0)
    assert_close(image(figure, "mean of 2002 minus mean of 2001"), warming)
    assert_close(line(figure, "zonal mean", "year")[0], np.nanmean(warming, axis=1))
    assert_close(image(figure, "seasonal cycle"), np.nanmean(months, axis=2).T)
    assert_close(figure.axes[0].images[0].get_clim(), np.nanmax(abs(warming)) * np.array([-1, 1]))
    assert f"global mean difference {area_mean(control, warming):.4g} °C" in prose(figure)
    assert prose(figure).count("the last whole year") == 2


def test_a_difference_says_what_stands_for_each_side(control: Run, steady: Run):
    figure = draw(control.folder, steady.folder, "albedo")
    annual = states(control, SECOND_YEAR, "albedo").mean(axis=0)
    expected = annual - read_state(steady.snapshot(1), "albedo")
    assert_close(image(figure, "mean of 2001 minus steady state"), expected)
    assert "Note" not in prose(figure)

    figure = draw(control.snapshot(19), control.snapshot(13))
    july, january = states(control, range(19, 12, -6))
    assert_close(image(figure, "mean of Jul 2001 minus mean of Jan 2001"), july - january)
    assert prose(figure).count("one snapshot") == 2
    assert "the difference includes seasons" in prose(figure)
    assert "Note" not in prose(draw(control.snapshot(13), control.snapshot(1)))


def test_an_animation_has_each_snapshot_once_on_one_scale(extended: Run, tmp_path: Path):
    plot(tmp_path, extended.folder, "--animate").expect(0)
    assert [path.name for path in tmp_path.iterdir()] == ["halocline.gif"]
    steps = [step for step in extended.steps_of("snapshot") if step != 14]
    fields = np.array([read_state(extended.snapshot(step)) for step in steps])
    levels = (fields - np.nanmin(fields)) / (np.nanmax(fields) - np.nanmin(fields))
    expected = 255 * colormaps["RdYlBu_r"].with_extremes(bad="0.65")(levels)[..., :3]
    with Image.open(tmp_path / "halocline.gif") as gif:
        frames = np.array([np.array(each.convert("RGB")) for each in ImageSequence.Iterator(gif)])

    # The map's frame is the longest black line each way.
    black = frames[0].max(axis=2) < 60
    top, bottom = np.flatnonzero(black.mean(axis=1) > 0.6)[[0, -1]]
    left, right = np.flatnonzero(black[top + 1 : bottom].mean(axis=0) > 0.95)[:2]
    rows = np.linspace(bottom, top, 17)[1::2].astype(int)
    columns = np.linspace(left, right, 25)[1::2].astype(int)
    np.testing.assert_allclose(frames[:, rows][:, :, columns], expected, atol=8)


def test_an_mp4_is_written_by_ffmpeg(extended: Run, halocline: Halocline):
    if not (shutil.which("ffmpeg") and shutil.which("ffprobe")):
        pytest.skip("ffmpeg is not installed")
    plot(halocline.folder, extended.folder, "-o", "a:b.mp4").expect(0)
    query = ("-v", "error", "-show_entries", "stream=nb_frames", "-of", "csv=p=0")
    assert halocline.launch(["ffprobe", *query, "./a:b.mp4"]).expect(0).stdout.strip() == "11"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("control --variable insolation", "only temperature, albedo, net_radiation"),
        ("control -o old.mp4", "needs ffmpeg"),
        ("control -o absent/movie.gif", "absent/movie.gif: No such file"),
        ("steady -o old.gif", "a steady state has no time"),
        ("cut -o old.gif", "000020.nc: cannot read it"),
        ("cut", "000020.nc: cannot read it"),
    ],
)
def test_a_refusal_loses_nothing(
    control: Run,
    steady: Run,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    arguments: str,
    cause: str,
):
    for run in (control, steady):
        (tmp_path / run.folder.name).symlink_to(run.folder)
    shutil.copytree(control.folder, tmp_path / "cut")
    (tmp_path / "cut" / control.snapshot(20).name).write_bytes(b"\x89HDF")
    for name in ("old.gif", "old.mp4"):
        (tmp_path / name).write_text("an earlier animation")
    monkeypatch.setenv("PATH", str(tmp_path))
    before = contents(tmp_path)
    (message,) = plot(tmp_path, *arguments.split()).expect(2).stderr.splitlines()
    assert cause in message
    assert contents(tmp_path) == before


def test_climates_on_different_grids_are_refused(control: Run, halocline: Halocline):
    other = halocline.run({**CASE, "grid.nx": 6, "time.end": "1 mo"})
    reply = plot(halocline.folder, control.folder, "--minus", other.folder).expect(2)
    (message,) = reply.stderr.splitlines()
    assert "the grids differ: 12 x 8" in message
