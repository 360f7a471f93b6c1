"""The answer is right: beside another implementation, exact solutions, and the heat budget."""

import math

import numpy as np
import pytest
from cases import EVERY_FORM, GLOBE, INSULATED, SMALL, WALLS, Physics
from harness import CPU, CUDA, DEVICES, emulated
from scheme import Mesh, Scheme


def assert_follows_scheme(run, case):
    scheme = Scheme(case)
    assert run.summary["dt"] == pytest.approx(0.9 * scheme.stability_limit, rel=1e-11, abs=0)
    expected = scheme.state_after(run.summary["steps"], run.summary["dt"])
    np.testing.assert_allclose(run.final, expected, rtol=0, atol=1e-12, equal_nan=True)


@pytest.mark.parametrize(
    ("on", "physics"),
    [CPU.param(physics, name=physics.name) for _, physics in EVERY_FORM]
    + [
        on.param(physics, name=physics.name)
        for on in (emulated("managed"), CUDA[1])
        for _, physics in EVERY_FORM[4::8]
    ],
)
def test_matches_numpy(halocline, on, physics):
    case = physics.case(37, 29, steps=21)
    assert_follows_scheme(halocline.run(case, on=on), case)


SPECIAL = {
    "poles": {**GLOBE, "time.end": "50 steps"},
    "damping-alone": Physics(forcing="damping").case(5, 4, steps=9),
    "one-column": Physics(walls=WALLS[0]).case(1, 17, steps=9),
    "one-row": Physics("sphere", "by-cell", walls=WALLS[3]).case(17, 1, steps=9),
    "barrier": {**SMALL, "model.diffusivity": "1 - (x > 0.4) * (x < 0.6)"},
    "flux-without-diffusion": {
        **SMALL,
        "model.diffusivity": 0,
        "model.damping": 3,
        "boundary.west": "flux 0.1 * y",
    },
    "mask-of-one-half": {**SMALL, "model.mask": "0.5 - 0.001 * (x > 0.7)"},
}


@pytest.mark.parametrize("name", SPECIAL)
def test_special_case_matches_numpy(halocline, name):
    assert_follows_scheme(halocline.run(SPECIAL[name]), SPECIAL[name])


# A case, its rows of cells on the coarsest grid, and its exact solution at time.end.
EXACT = {
    "plane": (
        {
            "grid.x": "0 2",
            "boundary.west": "periodic",
            "boundary.east": "periodic",
            "boundary.south": "fixed 0",
            "model.initial": "sin(pi * x) * sin(pi * y / 2)",
            "time.end": 0.05,
        },
        16,
        "sin(pi * x) * sin(pi * y / 2) * exp(-1.25 * pi^2 * 0.05)",
    ),
    "sphere": (
        {
            "grid.geometry": "sphere",
            "grid.radius": 2,
            "model.initial": "cos(lat * pi / 180)^2 * cos(lon * pi / 90) + sin(lat * pi / 180)",
            "time.end": 0.02,
        },
        12,
        "cos(lat * pi / 180)^2 * cos(lon * pi / 90) * exp(-6 * 0.02 / 4)"
        " + sin(lat * pi / 180) * exp(-2 * 0.02 / 4)",
    ),
    # The source makes exp(x) cos(y) steady, so the run moves only by the scheme's error.
    "varying": (
        {
            "boundary.west": "fixed exp(x) * cos(y)",
            "boundary.east": "flux (1 + x * y) * exp(x) * cos(y)",
            "boundary.north": "fixed exp(x) * cos(y)",
            "model.initial": "exp(x) * cos(y)",
            "model.diffusivity": "1 + x * y",
            "model.capacity": "2 - x",
            "model.damping": 3,
            "model.source": "exp(x) * ((3 - y) * cos(y) + x * sin(y))",
            "time.end": 0.1,
        },
        12,
        "exp(x) * cos(y)",
    ),
}


@pytest.mark.parametrize(
    ("on", "name"),
    [on.param(name, name=name) for on in DEVICES for name in ("plane", "sphere")]
    + [CPU.param("varying", name="varying")],
)
def test_converges_at_second_order(halocline, on, name):
    base, coarsest, solution = EXACT[name]
    errors = []
    for rows in (coarsest, 2 * coarsest, 4 * coarsest):
        case = {**base, "grid.nx": 2 * rows, "grid.ny": rows}
        mesh = Mesh(case)
        error = halocline.run(case, on=on).final - mesh.evaluate(solution)
        errors.append(math.sqrt(np.average(error**2, weights=mesh.area)))
    assert -np.diff(np.log2(errors)) == pytest.approx([2, 2], abs=0.1)


CLOSED = {
    "uniform": Physics(walls=INSULATED).case(45, 31, steps=3000),
    "rows": {**GLOBE, "time.end": "3000 steps"},
    "cells": Physics("plane", "by-cell", masked=True).case(45, 31, steps=3000),
}


@pytest.mark.parametrize(
    ("on", "name"), [on.param(name, name=name) for on in DEVICES for name in CLOSED]
)
def test_heat_is_conserved(halocline, on, name):
    run = halocline.run({**CLOSED[name], "output.every": "1000 steps"}, on=on, ranks=2)
    scheme = Scheme(CLOSED[name])
    heat = math.fsum((scheme.storage * scheme.initial)[scheme.used])
    conserved = pytest.approx(heat, rel=2e-14, abs=0)
    assert math.fsum((scheme.storage * run.final)[scheme.used]) == conserved
    assert [row["total"] for row in run.diagnostics] == [conserved] * 4
    assert np.nanstd(run.final) < 0.9 * np.std(scheme.initial[scheme.used])


@pytest.mark.smoke
def test_uniform_weights_do_not_drift(halocline):
    run = halocline.run(Physics().case(67, 53, steps=100_000))
    first, last = run.diagnostics
    assert last["total"] == pytest.approx(first["total"], rel=2e-13, abs=0)


@pytest.mark.smoke
def test_auto_step_is_the_largest_that_divides_the_run(halocline):
    case = {**GLOBE, "time.end": "1.5 mo"}
    seconds = 1.5 * 365.2425 * 86400 / 12
    steps = math.ceil(seconds / (0.9 * Scheme(case).stability_limit))
    summary = halocline.run(case).summary
    assert summary["steps"] == steps
    assert summary["dt"] == pytest.approx(seconds / steps, rel=1e-14, abs=0)
    assert summary["time"] == steps * summary["dt"]


def test_a_step_just_within_the_limit_is_taken(halocline):
    scheme = Scheme(SMALL)
    dt = 0.999 * scheme.stability_limit
    run = halocline.run({**SMALL, "time.step": repr(dt), "time.end": repr(7.5 * dt)})
    assert (run.summary["steps"], run.summary["dt"]) == (8, dt)
    np.testing.assert_allclose(run.final, scheme.state_after(8, dt), rtol=0, atol=1e-13)
