"""The implicit and steady schemes: against sparse LU, exact solutions, and each other's bits."""

import json
import re

import numpy as np
import pytest
from cases import EVERY_FORM, GLOBE, INSULATED, SMALL, WALLS, WORLD, Physics
from harness import (
    CPU,
    CUDA,
    DEVICES,
    EXCHANGING_MODES,
    SCHEDULES,
    TRUSTING,
    Target,
    assert_same_bits,
    emulated,
)
from scheme import Scheme

IMPLICIT = {"time.scheme": "implicit", "time.step": 0.004, "time.tolerance": 1e-12}
STEADY = {"time.scheme": "steady", "time.tolerance": 1e-12}
BEYOND_FLOAT32 = {"model.capacity": "1 + 1e30 * (y < 0.2)"}
COAST = Physics("sphere", "by-cell", True, "by-cell", WALLS[2]).case(53, 37, steps=3) | IMPLICIT


def assert_close(actual, expected, within=1e-9):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=within * np.nanmax(np.abs(expected)))


@pytest.mark.parametrize(
    ("on", "case", "ranks"),
    [
        on.param(
            physics.case(*((41, 30), (33, 45), (18, 7))[k % 3], steps=4),
            (1, 1, 3)[k % 3],
            name=physics.name,
        )
        for k, (_, physics) in enumerate(EVERY_FORM)
        for on in ((CPU, CUDA[0]) if k % 4 == 0 or k == 22 else (CPU,) * (k % 2))
    ],
)
def test_steps_match_sparse_lu(halocline, on, case, ranks):
    run = halocline.run(case | IMPLICIT, on=on, ranks=ranks)
    assert_close(run.final, Scheme(case).implicit_state_after(4, 0.004))
    assert run.summary["layout"] == [1, ranks]
    assert 0 < run.summary["iterations"]["mean"] <= run.summary["iterations"]["max"] <= 25


@pytest.mark.parametrize(
    ("on", "nx", "ny"),
    [
        on.param(nx, ny, name=f"{nx}x{ny}")
        for on in (CPU, CUDA[0])
        for nx, ny in ((1, 9), (9, 1), (2, 2), (3601, 6), (15000, 3))
    ],
)
def test_any_size(halocline, on, nx, ny):
    """The last two have several cells to a GPU's thread, and are too long for its shared memory."""
    case = Physics("plane", "by-cell", forcing="by-cell").case(nx, ny, steps=2)
    run = halocline.run(case | IMPLICIT, on=on)
    assert_close(run.final, Scheme(case).implicit_state_after(2, 0.004))


@pytest.mark.parametrize(
    ("on", "physics"),
    [
        on.param(physics, name=physics.name)
        for on in DEVICES
        for physics in (
            Physics("plane", "by-cell", False, "unforced", WALLS[0]),
            Physics("sphere", "by-cell", True, "by-cell", WALLS[2]),
        )
    ],
)
def test_steady_state_matches_sparse_lu(halocline, on, physics):
    case = physics.case(47, 38, steps=1)
    run = halocline.run(case | STEADY | {"time.end": None}, on=on, ranks=2)
    assert_close(run.final, Scheme(case).steady_state())
    assert (run.summary["steps"], run.summary["time"]) == (1, 0)
    assert halocline.run(case | STEADY, "--restart", out=run.folder.name).checksum == run.checksum


def test_second_order_in_time(halocline):
    """A mode of the grid decays at a known rate, so the error is all the time scheme's."""
    case = Physics().case(16, 16, steps=1) | IMPLICIT
    case |= {"grid.x": "0 1", "model.initial": "sin(2 * pi * x)", "time.end": 0.05}
    rate = 0.7 / 1.9 * (32 * np.sin(np.pi / 16)) ** 2
    exact = np.sin(2 * np.pi * (np.arange(16) + 0.5) / 16) * np.exp(-rate * 0.05)
    errors = [
        np.abs(halocline.run(case | {"time.step": 0.05 / steps}).final - exact).max()
        for steps in (16, 32, 64)
    ]
    assert np.log2(errors[:-1]) - np.log2(errors[1:]) == pytest.approx([2, 2], abs=0.1)


@pytest.mark.parametrize("steps", [2, 3, 10])
def test_a_spike_does_not_ring(halocline, steps):
    """Steps of 400 times the explicit limit. It must stay positive, and fall away from its peak."""
    case = {"grid.nx": 101, "grid.ny": 101, "model.initial": "point(0.5, 0.5)"}
    run = halocline.run(case | IMPLICIT | {"time.step": 0.01, "time.end": f"{steps} steps"})
    assert run.summary["min"] > 0
    assert run.summary["total"] == pytest.approx(1, rel=1e-11)
    assert (np.diff(run.final[50, 50:]) < 0).all()


@pytest.mark.parametrize("tolerance", [1e-6, 1e-12])
def test_each_enclosed_sea_keeps_its_heat(halocline, tolerance):
    case = Physics("sphere", "by-cell", walls=INSULATED).case(60, 45, steps=6) | IMPLICIT
    case |= {
        "model.mask": "(lat < 10) + (lat > 16)",
        "time.step": 0.05,
        "time.tolerance": tolerance,
    }
    scheme = Scheme(case)
    gained = scheme.storage * (halocline.run(case, ranks=2).final - scheme.initial)
    for sea in (gained[:24], gained[27:]):
        assert abs(np.nansum(sea)) < 10 * tolerance * np.nansum(np.abs(sea))


@pytest.mark.parametrize("north", ["insulated", "fixed 2"])
def test_seas_stay_apart_in_very_long_steps(halocline, north):
    """Each ends at its own mean, which the residual's norm can hardly see."""
    case = Physics("plane", "by-cell", walls=INSULATED).case(40, 33, steps=2)
    case["boundary.north"] = north
    case["model.mask"] = "sin(23 * x) * cos(17 * y) + 0.9 * sin(131 * x * y) < 0.2"
    run = halocline.run(case | {"time.scheme": "implicit", "time.step": 1e6})
    assert_close(run.final, Scheme(case).implicit_state_after(2, 1e6), 1e-5)


def test_the_auto_step_is_a_hundredth_of_the_run(halocline):
    case = {**GLOBE, "time.scheme": "implicit"}
    summary = halocline("check", halocline.write(case), "--json").expect(0).json
    assert (summary["steps"], summary["dt"], summary["depth"]) == (100, 8640, 1)


def test_a_state_may_decay_to_nothing(halocline):
    case = {**SMALL, **IMPLICIT, "model.initial": "1e-295 * (1 + x)", "model.damping": 250}
    assert_close(halocline.run(case).final, Scheme(case).implicit_state_after(10, 0.004))


@pytest.fixture(scope="module")
def alone(module_halocline):
    known = {}

    def lookup(device):
        on = CUDA[0] if device == "cuda" else CPU
        if on.device not in known:
            known[on.device] = module_halocline.run(COAST, on=on).final
        return known[on.device]

    return lookup


def mode_rows():
    yield CPU.param(5)
    yield Target("cpu", "host", {"OMP_NUM_THREADS": "3"}).param(1)
    for k, halo in enumerate(EXCHANGING_MODES):
        yield emulated(halo, SCHEDULES[k % 3]).param(2 + k % 2)
        if halo not in ("cuda-aware", "nccl"):
            yield Target("cuda", halo).param(2 + 2 * (halo == "ipc"))


@pytest.mark.parametrize(("on", "ranks"), list(mode_rows()))
def test_same_bits_on_any_ranks_in_any_mode(halocline, alone, on, ranks):
    assert_same_bits(halocline.run(COAST | TRUSTING, on=on, ranks=ranks).final, alone(on.device))


@pytest.mark.parametrize("scheme", [IMPLICIT, STEADY], ids=["implicit", "steady"])
def test_auto_keeps_the_bits_of_a_solve(halocline, scheme):
    case = COAST | scheme | {"time.end": "2 steps", "time.tolerance": 1e-6}
    run = halocline.run(case, on=emulated("auto"), ranks=2)
    assert run.summary["tuned"]
    assert np.isnan(run.final).any()
    assert run.checksum == halocline.run(case).checksum


@pytest.mark.parametrize("ny", [5, 6, 7])
def test_a_torus_with_about_a_row_for_each_rank(halocline, ny):
    """Ranks drop out of the coarser levels, and with an odd count two even rows are neighbours."""
    case = Physics("plane", "by-cell").case(20, ny, steps=2) | IMPLICIT | {"time.step": 5}
    one = halocline.run(case, on=emulated("direct"))
    assert halocline.run(case, on=emulated("ipc", "random"), ranks=5).checksum == one.checksum
    assert_close(one.final, Scheme(case).implicit_state_after(2, 5))


def test_threads_share_a_large_band(halocline):
    case = COAST | {"grid.nx": 300, "grid.ny": 130, "time.end": "2 steps"}
    threads = Target("cpu", "host", {"OMP_NUM_THREADS": "3"})
    assert halocline.run(case, on=threads).checksum == halocline.run(case).checksum


@pytest.mark.cuda
def test_the_gpu_agrees_with_the_cpu(halocline):
    case = {**WORLD, "grid.nx": 360, "grid.ny": 180, "radiation.ice_albedo": None}
    case |= {"time.tolerance": 1e-12, "time.end": "1 y"}
    np.testing.assert_allclose(
        halocline.run(case, on=CUDA[0]).final, halocline.run(case).final, rtol=0, atol=1e-8
    )


@pytest.mark.cuda
@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("nx", [1, 2, 3, 5, 127, 129, 514, 4095, 4096, 4097, 8192, 8193, 30001])
@pytest.mark.parametrize("walls", [WALLS[0], WALLS[2]], ids=["walls", "ring"])
def test_the_gpu_solves_rows_of_any_length(halocline, nx, walls, precision):
    """They lie in registers, in shared memory or in neither. A wrong row solve costs iterations."""
    case = Physics("plane", "by-cell", walls=walls).case(nx, 5, steps=1) | IMPLICIT
    case |= {"time.scheme": "backward-euler", "time.tolerance": 1e-9}
    case |= BEYOND_FLOAT32 if precision == "float64" else {}
    gpu, cpu = halocline.run(case, on=CUDA[0]), halocline.run(case)
    assert_close(gpu.final, cpu.final, 1e-8)
    assert gpu.summary["iterations"]["preconditioner"] == precision
    assert gpu.summary["iterations"]["max"] <= cpu.summary["iterations"]["max"] + 1


@pytest.mark.parametrize("on", [on.param() for on in DEVICES])
@pytest.mark.parametrize(("matrix", "state"), [(1e-60, 1), (1e60, 1), (1, 1e-90), (1e45, 1e45)])
def test_float32_holds_a_problem_in_any_units(halocline, on, matrix, state):
    def run(matrix, state):
        case = {"grid.nx": 40, "grid.ny": 33, "time.end": "3 steps"} | IMPLICIT
        case |= {"model.initial": f"{state} * (x + y^2)", "model.capacity": matrix}
        return halocline.run(case | {"model.diffusivity": f"{matrix} * (1 + x)"}, on=on)

    plain, scaled = run(1, 1), run(matrix, state)
    assert_close(scaled.final / state, plain.final, 1e-11)
    assert scaled.summary["iterations"]["preconditioner"] == "float32"
    assert scaled.summary["iterations"]["max"] <= plain.summary["iterations"]["max"] + 1


def test_what_float32_cannot_hold_stays_in_float64(halocline):
    case = {"grid.nx": 20, "grid.ny": 17, "model.initial": "x + y^2", "time.end": "2 steps"}
    case |= IMPLICIT | BEYOND_FLOAT32
    run = halocline.run(case, ranks=2)
    assert run.summary["iterations"]["preconditioner"] == "float64"
    assert_close(run.final, Scheme(case).implicit_state_after(2, case["time.step"]))


@pytest.mark.parametrize("on", [on.param() for on in DEVICES])
def test_one_rank_adds_up_rows_as_several_do(halocline, on):
    """It does so on the device. Far from the spike, the rows' sums fall through 300 decades."""
    case = {"grid.nx": 7, "grid.ny": 90, "model.initial": "point(0.5, 0.3)", "time.end": "2 steps"}
    case |= IMPLICIT | {"time.step": 1e-7}
    assert halocline.run(case, on=on).checksum == halocline.run(case, on=on, ranks=2).checksum


@pytest.mark.parametrize("ny", [45, 90, 181])
def test_iterations_do_not_grow(halocline, ny):
    case = {**WORLD, "grid.nx": 2 * ny, "grid.ny": ny, "time.step": None, "time.end": "3 steps"}
    assert halocline.run(case).summary["iterations"]["max"] <= 8


@pytest.mark.parametrize("contrast", [1e4, 1e6, 1e9])
def test_stiff_cells_do_not_hide_the_others(halocline, contrast):
    case = {"grid.nx": 64, "grid.ny": 64, "time.scheme": "steady", "model.initial": 0}
    case |= {"boundary.south": "fixed 0", "boundary.north": "fixed 300"}
    case["model.diffusivity"] = (
        f"1 + {contrast} * (y > 0.8) + 50 * (x > 0.3) * (x < 0.7) * (y < 0.5)"
    )
    assert_close(halocline.run(case).final, Scheme(case).steady_state(), 1e-5)


@pytest.mark.parametrize(
    "change", [{**IMPLICIT, "time.step": 1e14}, {**STEADY, "model.damping": 1e-14}]
)
def test_a_solve_that_rounding_would_spoil_fails(halocline, change):
    (message,) = halocline("run", halocline.write(SMALL | change)).expect(1).messages
    assert "float64" in message


LAKE = {**SMALL, **STEADY, "boundary.south": "fixed 1", "model.mask": "(y < 0.7) + (y > 0.8)"}


@pytest.mark.parametrize(
    ("change", "ranks", "cells"),
    [
        ({}, 3, 4 * 24),
        ({"boundary.south": None}, 1, 17 * 24),
        ({"model.mask": 1, "model.diffusivity": "y < 0.9"}, 2, 2 * 24),
    ],
)
def test_a_steady_state_that_is_not_unique_is_refused(halocline, change, ranks, cells):
    message = halocline.refusal(LAKE | change, ranks=ranks)
    assert re.search(rf"no unique steady state: {cells} cells", message)
    assert "unique" in halocline("check", "case.ini").expect(2).stderr


def test_a_winding_channel_anchors_all_of_it(halocline):
    """It crosses the ranks' edges again and again."""
    walls = "1 - (abs(x - 0.3) < 0.03) * (y < 0.9) - (abs(x - 0.65) < 0.03) * (y > 0.1)"
    case = {**SMALL, **STEADY, "boundary.west": "fixed 3", "model.mask": walls}
    summary = halocline.run(case, ranks=3).summary
    assert (summary["min"], summary["max"]) == pytest.approx((3, 3), abs=1e-9)


def test_a_solve_that_fails_ends_the_run_with_the_cause(halocline):
    case = {**SMALL, **IMPLICIT, "model.source": "1e308 * (1 + x / 2)", "time.step": 1}
    reply = halocline("run", halocline.write(case), ranks=2).expect(1)
    (message,) = reply.messages
    assert "does not converge" in message
    assert not (halocline.folder / "out" / "final.nc").exists()


@pytest.mark.parametrize(
    ("change", "ranks", "cause"),
    [
        ({"parallel.layout": "2x1"}, 2, "parallel.layout"),
        ({"time.step": None}, 1, "time.step"),
        ({"grid.ny": 2}, 3, "ranks"),
        ({"grid.nx": 10**6, "grid.ny": 10**6}, 1, "does not fit"),
    ],
)
def test_refusal(halocline, change, ranks, cause):
    assert cause in halocline.refusal({**SMALL, **IMPLICIT, **change}, ranks=ranks)


def test_compare_times_the_modes_of_a_solve(halocline):
    options = ("--device", "emulated", "--modes", "pinned,ipc", "--steps", 3, "--repeat", 1)
    case = COAST | {"grid.nx": 12, "grid.ny": 9, "time.step": None, "time.end": 0.4}
    halocline("compare", halocline.write(case), *options, ranks=2).expect(0)
    runs = json.loads((halocline.folder / "out" / "compare.json").read_text())["runs"]
    assert {run["checksum"] for run in runs} == {
        halocline.run(case | {"time.step": 0.4 / 100, "time.end": "3 steps"}).checksum
    }
    assert all(run["bytes_per_step"] > 0 and run["phases"]["pack"]["min"] > 0 for run in runs)
    assert [run["hidden"] for run in runs] == [None, None]
