"""series.csv and its points, the fluxes, and output.keep."""

import numpy as np
import pytest
from cases import SMALL, WORLD
from harness import CPU, CUDA, DEVICES, emulated, read_state
from lines import YEAR, Instant
from scheme import Scheme

STATIONS = SMALL | {
    "model.mask": "x + y > 0.2",
    "model.capacity": "1 + x",
    "time.step": 1e-4,
    "time.end": "20 steps",
    "series.every": "3 steps",
    "points.west": "0.1 0.5",
    "points.corner": "1 1",
}


def table(run):
    return (run.folder / "series.csv").read_text()


@pytest.mark.parametrize("on", [on.param() for on in DEVICES])
@pytest.mark.parametrize("scheme", ["explicit", "exponential", "implicit"])
def test_rows_are_those_of_snapshots(halocline, on, scheme):
    case = STATIONS | {"time.scheme": scheme}
    run = halocline.run(case | {"output.every": "3 steps"}, on=on)
    series = run.series
    assert series.dtype.names == ("step", "time", "year", "mean", "total", "west", "corner")
    assert list(series["step"]) == list(range(0, 20, 3))
    np.testing.assert_allclose(series["year"], 2000 + series["time"] / YEAR, rtol=1e-15)
    for row, other in zip(series, run.diagnostics):
        state = read_state(run.snapshot(int(row["step"])))
        assert (row["west"], row["corner"]) == (state[9, 2], state[-1, -1])
        assert [row[key] for key in ("time", "mean", "total")] == [
            other[key] for key in ("time", "mean", "total")
        ]
    assert table(halocline.run(case | {"output.every": "never"}, on=on, ranks=4)) == table(run)


def test_rows_are_instants_beside_means(halocline):
    case = WORLD | {"series.every": "3 mo", "points.pole": "-10 89"}
    assert table(halocline.run(case | {"output.every": "1 y", "output.average": "on"})) == table(
        halocline.run(case)
    )


@pytest.mark.parametrize("stop", [9, 10])
def test_a_restart_has_the_same_table(halocline, stop):
    halocline.run(STATIONS | {"time.end": f"{stop} steps"}, out="parts")
    assert table(halocline.run(STATIONS, "--restart", out="parts", ranks=2)) == table(
        halocline.run(STATIONS)
    )


def test_rows_after_the_checkpoint_are_computed_again(halocline):
    """As after a kill, which may also cut the last row short."""
    case = STATIONS | {"checkpoint.every": "8 steps", "checkpoint.keep": 9}
    run = halocline.run(case, out="out")
    whole = table(run)
    for name in (run.checkpoint(16), run.checkpoint(20), run.folder / "final.h5"):
        name.unlink()
    (run.folder / "series.csv").write_text(whole[:-7])
    again = halocline.run(case, "--restart", out="out")
    assert table(again) == whole
    assert not again.reply.messages


@pytest.mark.parametrize(
    ("change", "damage"), [({"points.east": "0.9 0.5"}, ""), ({}, "garbage\n")]
)
def test_a_table_that_cannot_go_on_is_kept(halocline, change, damage):
    first = halocline.run(STATIONS | {"time.end": "9 steps"}, out="out")
    before = table(first) + damage
    (first.folder / "series.csv").write_text(before)
    run = halocline.run(STATIONS | change, "--restart", out="out")
    assert "kept-series.csv" in run.reply.messages[0]
    assert (run.folder / "kept-series.csv").read_text() == before
    assert list(run.series["step"]) == list(range(9 if change else 0, 20, 3))


def test_a_users_own_table_is_no_result(halocline):
    own = halocline.folder / "out" / "series.csv"
    own.parent.mkdir()
    own.write_text("mine\n")
    halocline.run(SMALL, out="out")
    halocline.run(SMALL, "--overwrite", out="out")
    assert own.read_text() == "mine\n"
    halocline.run(STATIONS, "--overwrite", out="out")
    assert (own.parent / "kept-series.csv").read_text() == "mine\n"
    halocline.run(SMALL, "--overwrite", out="out")
    assert not own.exists()


def test_exponential_steps_meet_the_rows(halocline):
    case = STATIONS | {
        "time.scheme": "exponential",
        "time.step": None,
        "time.end": 1,
        "series.every": 0.25,
    }
    assert list(halocline.run(case).series["time"]) == [0, 0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"points.west": "2 0.5"}, "points.west: 2 0.5 lies outside the grid"),
        ({"points.west": "0 0"}, "points.west: lies in a cell that is left out"),
        ({"points.west": "0.5"}, "points.west: "),
        ({"points.mean": "0.5 0.5"}, "has a column of that name"),
        ({"points.new york": "0.5 0.5"}, "is not a plain name"),
        ({"series.every": None}, "series.every is required for [points]"),
        ({"output.keep": 0}, "output.keep: "),
        ({"output.fields": "albedo"}, "applies only to model.kind = energy-balance"),
        ({"output.fields": "flux_x", "model.variable": "flux_x"}, "output.fields uses the name"),
    ],
)
def test_refusals(halocline, change, words):
    assert words in halocline.refusal(STATIONS | change)


@pytest.mark.parametrize("on", [CPU.param(), emulated("pinned").param()])
def test_only_the_newest_snapshots_stay(halocline, on):
    case = SMALL | {"output.every": "2 steps", "output.keep": 3, "checkpoint.every": "1 steps"}
    run = halocline.run(case | {"checkpoint.keep": 9}, on=on, ranks=2, out="out")
    assert run.steps_of("snapshot") == [6, 8, 10]
    assert len(run.diagnostics) == 6
    for step in range(5, 11):
        run.checkpoint(step).unlink()
    (run.folder / "final.h5").unlink()
    again = halocline.run(case | {"time.end": "13 steps"}, "--restart", on=on, out="out")
    assert again.steps_of("snapshot") == [10, 12, 13]


WALLED = {
    "grid.nx": 13,
    "grid.ny": 10,
    "model.initial": "1 + x * y",
    "model.mask": "(x - 0.5)^2 + (y - 0.5)^2 > 0.03",
    "model.diffusivity_x": "0.1 * u + t",
    "model.diffusivity_y": "0.2 + 0.1 * x",
    "boundary.west": "fixed 2 + t",
    "boundary.north": "flux 1 - u",
    "boundary.south": "flux x",
    "time.step": 0.002,
    "time.end": "9 steps",
    "output.fields": "flux_x, flux_y",
}


def fluxes_of(now, case, u):
    """The mean of a cell's two faces."""

    def inflow(side, shift, axis):
        through = now.conductance[side] * (np.roll(u, shift, axis) - u)
        bare = {key: value for key, value in case.items() if not key.startswith("boundary.")}
        wall = Instant(
            bare | {f"boundary.{side}": case.get(f"boundary.{side}", "insulated")},
            now.mesh.variables["t"],
            u,
        )
        return (through + wall.inflow - wall.loss * u) / now.mesh.face(side)[0]

    both = [
        inflow("west", 1, 1) - inflow("east", -1, 1),
        inflow("south", 1, 0) - inflow("north", -1, 0),
    ]
    return np.where(now.used, both, np.nan) / 2


@pytest.mark.parametrize(
    ("on", "ranks"), [CPU.param(1), emulated("pinned").param(4), CUDA[0].param(1)]
)
@pytest.mark.parametrize("scheme", ["explicit", "exponential", "implicit", "steady"])
def test_fluxes_are_those_of_the_instant(halocline, scheme, on, ranks):
    run = halocline.run(WALLED | {"time.scheme": scheme}, on=on, ranks=ranks)
    u = np.nan_to_num(run.final)
    held = 0.002 / 2 if scheme in ("explicit", "exponential") else 0
    case = WALLED | {"boundary.west": f"fixed 2 + t - {held}"}
    expected = fluxes_of(Instant(case, run.summary["time"], u), case, u)
    np.testing.assert_allclose([run.field("flux_x"), run.field("flux_y")], expected, atol=1e-11)


@pytest.mark.parametrize("scheme", ["backward-euler", "implicit"])
def test_the_flux_beside_a_rising_wall(halocline, scheme):
    """A rod that warms at a rate of 1 takes in 1 - x."""
    case = {"grid.nx": 50, "grid.ny": 1, "model.initial": 0, "boundary.west": "fixed t"}
    case |= {"time.scheme": scheme, "time.end": 10}
    run = halocline.run(case | {"output.fields": "flux_x"})
    np.testing.assert_allclose(run.field("flux_x")[0], 1 - (np.arange(50) + 0.5) / 50, atol=1e-4)


def test_a_point_that_has_moved_begins_a_new_series(halocline):
    case = SMALL | {"time.step": 1e-4, "time.end": "4 steps", "series.every": "1 steps"}
    first = table(halocline.run(case | {"points.p": "0.1 0.5"}, out="out"))
    case |= {"time.end": "6 steps", "points.p": "0.9 0.5"}
    moved = halocline.run(case, "--restart", out="out")
    assert "points at other places" in moved.reply.messages[0]
    assert (moved.folder / "kept-series.csv").read_text() == first
    assert "\n3," not in table(moved)


def test_fluxes_of_a_case_that_does_not_change(halocline):
    case = SMALL | {"model.diffusivity": 3, "boundary.west": "fixed 1", "boundary.east": "fixed 0"}
    run = halocline.run(case | {"time.scheme": "steady", "output.fields": "flux_y flux_x"})
    np.testing.assert_allclose(run.field("flux_x"), 3, atol=1e-6)
    np.testing.assert_allclose(run.field("flux_y"), 0, atol=1e-6)


def test_heat_transport_balances_the_radiation(halocline):
    case = WORLD | {"grid.ny": 90, "radiation.ice_albedo": None, "time.scheme": "steady"}
    case |= {"radiation.a": "5.67e-8 * 0.6 * (u + 273.15)^4", "radiation.b": 0}
    case |= {
        "radiation.albedo": "0.3 - 0.02 * tanh(u / 20)",
        "output.fields": "flux_y, net_radiation",
    }
    run, mesh = halocline.run(case), Scheme(case | {"model.initial": 0, "model.capacity": 1}).mesh
    gained = (run.field("net_radiation") * mesh.area).sum(axis=1)
    transport = (run.field("flux_y") * mesh.dx * np.cos(np.radians(mesh.y))).sum(axis=1)
    assert 1e15 < transport.max() < 1e16
    np.testing.assert_allclose(
        transport, np.cumsum(gained) - gained / 2, atol=3e-3 * transport.max()
    )


@pytest.mark.parametrize("scheme", ["implicit", "backward-euler"])
def test_means_of_the_new_fields(halocline, scheme):
    case = WALLED | {
        "deep.capacity": 1,
        "deep.exchange": 9,
        "deep.initial": 0,
        "time.scheme": scheme,
    }
    case |= {"boundary.west": None, "time.end": "20 steps"}
    instants = halocline.run(case | {"output.every": "1 steps"})
    case |= {"output.every": "10 steps", "output.average": "on"}
    halocline.run(case | {"time.end": "13 steps"}, out="means")
    means = halocline.run(case, "--restart", out="means", ranks=2)
    for name in ("deep", "flux_x", "flux_y"):
        each = np.array([read_state(instants.snapshot(step), name) for step in range(10, 21)])
        expected = (each[1:] + each[:-1]).mean(axis=0) / 2
        np.testing.assert_allclose(
            means.field(name), expected, atol=1e-4 if scheme == "implicit" else 1e-2
        )


@pytest.mark.parametrize(
    ("source", "is_steady"), [("9 * sin(2 * pi * year)", True), ("year > 2030", False)]
)
def test_a_year_is_only_steady_if_the_forcing_repeats(halocline, source, is_steady):
    case = WORLD | {"model.source": source, "time.end": "32 y", "time.steady_within": 0.01}
    run = halocline.run(case | {"radiation.ice_albedo": None})
    assert (run.summary["time"] < 30 * YEAR) == is_steady
