"""time.scheme = exponential: exact in time, with the same bits however the work is divided."""

import json
import signal
import time

import numpy as np
import pytest
from cases import EVERY_FORM, INSULATED, SMALL, WALLS, WORLD, Physics
from harness import (
    BINARY,
    CPU,
    CUDA,
    EXCHANGING_MODES,
    SCHEDULES,
    TIMEOUT,
    TRUSTING,
    Target,
    assert_same_bits,
    emulated,
)
from scheme import Scheme

EXPONENTIAL = {"time.scheme": "exponential"}
PLAIN = {"parallel.kernel": "reference", "parallel.depth": 1}


def lasting(case, limits, steps=1):
    """With steps of so many stability limits."""
    step = float(limits * Scheme(case).stability_limit)
    return case | EXPONENTIAL | {"time.step": step, "time.end": f"{steps} steps"}


def error_of(run, case):
    """As a share of the state's size."""
    scheme = Scheme(case)
    exact = scheme.exact_state_after(run.summary["time"])
    assert np.array_equal(np.isnan(run.final), np.isnan(exact))
    size = max(np.nanmax(np.abs(exact)), np.abs(scheme.initial[scheme.used]).max())
    return np.nanmax(np.abs(run.final - exact)) / size


@pytest.mark.parametrize(
    ("physics", "limits", "tolerance"),
    [
        pytest.param(
            physics,
            (0.001, 3, 40, 700, 2e4)[k % 5],
            (1e-3, 1e-6, 1e-10)[k % 3],
            id=f"{form}-{physics.name}",
        )
        for k, (form, physics) in enumerate(EVERY_FORM)
    ],
)
def test_a_step_is_the_matrix_exponential(halocline, physics, limits, tolerance):
    case = lasting(physics.case(23, 19, steps=1), limits) | {"time.tolerance": tolerance}
    assert error_of(halocline.run(case), case) < tolerance


def test_a_source_alone_is_followed_to_the_tolerance(halocline):
    """From rest, the state's size is only what the source has added."""
    cold = Physics("plane", "by-cell", False, "source", INSULATED).case(31, 29, steps=1)
    case = lasting(cold | {"model.initial": 0, "model.source": "exp(-900 * (x - 0.5)^2)"}, 300)
    errors = [error_of(halocline.run(case | {"time.tolerance": one}), case) for one in (1e-3, 1e-9)]
    assert 1e-9 < errors[0] < 1e-3
    assert errors[1] < 1e-9


@pytest.mark.parametrize("limits", [0.5, 1e3, 1e6])
@pytest.mark.parametrize("coefficients", ["constant", "by-row", "by-cell"])
def test_heat_is_kept_at_any_tolerance(halocline, coefficients, limits):
    physics = Physics("plane", coefficients, walls=("flux", "insulated", "periodic", "periodic"))
    case = lasting(physics.case(48, 40, steps=1) | {"model.source": "2 + x"}, limits, steps=3)
    run = halocline.run(case | {"time.tolerance": 1e-2})
    scheme = Scheme(case)
    start = (scheme.storage * scheme.initial).sum()
    added = scheme.inflow.sum() * run.summary["time"]
    assert (scheme.storage * run.final).sum() == pytest.approx(start + added, rel=1e-11)
    assert run.summary["total"] == pytest.approx(start + added, rel=1e-11)


def test_sweeps_grow_with_the_root_of_the_step(halocline):
    short, long = (
        halocline.run(lasting(SMALL, limits)).summary["sweeps_per_step"] for limits in (1e3, 1e5)
    )
    assert long == pytest.approx(10 * short, rel=0.02)
    assert long < 2100


def test_nothing_has_to_diffuse(halocline):
    case = {**SMALL, **EXPONENTIAL, "model.diffusivity": 0, "model.source": 3, "time.end": 2}
    assert halocline.run(case).final == pytest.approx(Scheme(case).initial + 6, rel=1e-14)


def division_rows():
    layouts = ("1x1", "2x2", "1x2", "3x1", "2x1")
    depths = (1, 3, 8, 13, 16, 24, 40)
    for k, (form, physics) in enumerate(EVERY_FORM):
        halo = EXCHANGING_MODES[k % len(EXCHANGING_MODES)]
        on_card = "pinned" if halo in ("nccl", "cuda-aware") else halo
        for turn, on in enumerate((CPU, emulated(halo, SCHEDULES[k % 3]), Target("cuda", on_card))):
            layout, depth = layouts[(k + turn) % 5], depths[(k + 2 * turn) % 7]
            size = ((151, 113), (563, 91))[k % 2]
            yield on.param(physics, size, layout, depth, name=f"{form}-{physics.name}-{layout}")
        if k % 2:  # large enough for a card's strips
            yield CUDA[0].param(physics, (1033, 901), "1x1", 24, name=f"large-{physics.name}")
    for on in (emulated("direct"), Target("cuda", "direct")):
        yield on.param(Physics(walls=WALLS[1]), (61, 47), "1x1", 9)


@pytest.mark.parametrize(("on", "physics", "size", "layout", "depth"), list(division_rows()))
def test_same_bits(halocline, on, physics, size, layout, depth):
    case = lasting(physics.case(*size, steps=1), 45, steps=3)
    division = {**TRUSTING, "parallel.layout": layout, "parallel.depth": depth}
    run = halocline.run(case | division, on=on, ranks=int(layout[0]) * int(layout[2]))
    assert_same_bits(run.final, halocline.run(case | PLAIN).final)


@pytest.mark.parametrize(
    ("on", "side"),
    [on.param(side, name=str(side)) for on in (CPU, CUDA[0]) for side in (96, 920)]
    + [emulated("auto").param(96)],
)
def test_square_cells_and_a_restart(halocline, on, side):
    square = {"grid.x": "0 1", "grid.y": "0 1"}
    case = lasting(Physics(walls=WALLS[2]).case(side, side, steps=1) | square, 9, steps=4)
    halocline.run(case | {"time.end": "1 steps"}, out="out", ranks=2)
    run = halocline.run(case, "--restart", on=on, out="out")
    assert run.checksum == halocline.run(case | PLAIN).checksum


@pytest.mark.parametrize(
    ("end", "every", "steps"),
    [
        ("12 s", None, 1),
        ("12 s", "4 s", 3),
        ("12 s", "5 s", 3),
        ("0.3 s", "0.1 s", 3),
        ("12 s", "1 min", 1),
        ("12 s", "2 steps", 1),
    ],
)
def test_auto_takes_the_longest_step_between_snapshots(halocline, end, every, steps):
    summary = halocline.run(
        {**SMALL, **EXPONENTIAL, "time.end": end, "output.every": every}
    ).summary
    assert summary["steps"] == steps
    assert summary["time"] == pytest.approx(float(end.split()[0]), rel=1e-15)


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (SMALL, "auto has no scale"),
        (SMALL | {"time.end": "1e9 s"}, "millions of sweeps"),
        (SMALL | {"time.end": 1, "output.every": 1, "output.average": "on"}, "keeps no means"),
        (WORLD, "only for model.kind = diffusion"),
    ],
)
def test_refusals(halocline, case, cause):
    assert cause in halocline.refusal(case | EXPONENTIAL)


@pytest.mark.parametrize(("limits", "warnings"), [(9e7, 0), (2e8, 1)])
def test_a_step_that_loses_digits_is_warned_of(halocline, limits, warnings):
    messages = halocline("check", halocline.write(lasting(SMALL, limits))).expect(0).messages
    assert sum("rounding" in message for message in messages) == warnings


@pytest.mark.parametrize(
    ("changes", "warned"),
    [
        ({"output.every": 0.025, "checkpoint.every": 0.05}, []),
        ({"output.every": 7}, []),
        ({"output.every": 0.03}, [("output.every", 0.05)]),
        ({"checkpoint.every": 0.01}, [("checkpoint.every", 0.1)]),
        ({"time.step": 0.04}, [("time.end", 0.12)]),
    ],
)
def test_a_time_that_falls_between_steps_is_warned_of(halocline, changes, warned):
    case = {**SMALL, **EXPONENTIAL, "time.end": 0.1} | changes
    messages = halocline("check", halocline.write(case)).expect(0).messages
    assert len(messages) == len(warned)
    for message, (key, seconds) in zip(messages, warned):
        assert f"{key} is no whole number" in message
        assert f" at {seconds} s, " in message


def test_a_restart_that_would_pass_its_end_says_so(halocline):
    case = {**SMALL, **EXPONENTIAL, "time.end": 0.1}
    halocline.run(case, out="out")
    (message,) = halocline.run(case | {"time.end": 0.15}, "--restart", out="out").reply.messages
    assert "the run ends at 0.2 s" in message
    assert "--branch-from" in message


def test_a_restart_keeps_the_tolerance(halocline):
    case = lasting(SMALL, 10)
    halocline.run(case, out="out")
    other = halocline.write(case | {"time.tolerance": 1e-4, "time.end": "2 steps"})
    assert "time.tolerance" in halocline("run", other, "--restart", "--out", "out").expect(2).stderr


@pytest.mark.parametrize("cause", ["SIGINT", "the file STOP"])
def test_a_stop_does_not_wait_for_a_long_step(halocline, cause):
    """The step would take hours."""
    case = lasting(Physics().case(1500, 1500, steps=1), 5e10)
    folder = halocline.folder / "out"
    with halocline.started([BINARY, "run", halocline.write(case), "--device", "cpu"]) as process:
        deadline = time.monotonic() + TIMEOUT
        while not (folder / "snapshot-000000000000.nc").exists():
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.01)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT) if cause == "SIGINT" else (folder / "STOP").touch()
        _, stderr = process.communicate(timeout=TIMEOUT)
    assert "no step was finished" in stderr
    summary = json.loads((folder / "summary.json").read_text())
    assert (process.returncode, summary["stopped_by"], summary["steps"]) == (75, cause, 0)
    assert summary["seconds"]["stepping"] > 0
    at_start = case | {"time.end": "0 steps"}
    restarted = halocline.run(at_start, "--restart", out="out")
    assert restarted.checksum == summary["checksum"] == halocline.run(at_start).checksum


def test_compare_times_sweeps_and_checks_whole_steps(halocline):
    case = lasting(Physics().case(40, 30, steps=1), 20, steps=2)
    run = halocline.run(case)
    options = (
        "--modes",
        "pinned,ipc",
        "--steps",
        run.summary["sweeps_per_step"] + 1,
        "--repeat",
        1,
    )
    halocline("compare", halocline.write(case), "--device", "emulated", *options).expect(0)
    runs = json.loads((halocline.folder / "out" / "compare.json").read_text())["runs"]
    assert [one["checksum"] for one in runs] == [run.checksum] * 2


FINE = {"grid.nx": 1000, "grid.ny": 1000, "model.initial": "x", "time.end": "0.01 s"}


@pytest.mark.parametrize(
    ("changes", "advised"),
    [
        ({}, "exponential"),
        ({"time.scheme": "implicit"}, "exponential"),
        (EXPONENTIAL, None),
        (EXPONENTIAL | {"time.step": 1e-6}, "exponential"),
        (EXPONENTIAL | {"time.end": "1 h", "time.step": 20}, "implicit"),
        ({"output.every": "20 steps"}, None),
        ({"grid.nx": 100, "grid.ny": 100}, None),
    ],
)
def test_check_names_a_far_faster_scheme(halocline, changes, advised):
    messages = halocline("check", halocline.write(FINE | changes)).expect(0).messages
    assert [f"time.scheme = {advised} " in one for one in messages] == [True] * bool(advised)
