"""model.face_mean: its values in every scheme, and what a restart makes of it."""

import shutil

import h5py
import numpy as np
import pytest
from cases import EVERY_FORM, SMALL, WALLS, Physics
from harness import CPU, CUDA
from scheme import Scheme

ARITHMETIC = {"model.face_mean": "arithmetic"}
LAYERS = SMALL | {"model.diffusivity": "1 + 9 * (x > 0.5)"}
LONGER = {"time.end": "20 steps"}


@pytest.mark.parametrize(
    ("on", "physics"),
    [CPU.param(physics, name=physics.name) for _, physics in EVERY_FORM[::3]]
    + [CUDA[0].param(Physics("sphere", "by-cell", True, walls=WALLS[2]))],
)
def test_explicit_steps_and_their_limit_match_numpy(halocline, on, physics):
    case = physics.case(37, 29, steps=21) | ARITHMETIC
    run, scheme = halocline.run(case, on=on, ranks=2), Scheme(case)
    assert run.summary["dt"] == pytest.approx(0.9 * scheme.stability_limit, rel=1e-11, abs=0)
    expected = scheme.state_after(21, run.summary["dt"])
    np.testing.assert_allclose(run.final, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("barrier", ["(x > 0.4) * (x < 0.6)", "(y > 0.4) * (y < 0.6)"])
def test_a_cell_without_diffusivity_takes_half_its_neighbours(halocline, barrier):
    case = SMALL | ARITHMETIC | {"model.diffusivity": f"1 - {barrier}"}
    run, scheme = halocline.run(case), Scheme(case)
    expected = scheme.state_after(10, run.summary["dt"])
    np.testing.assert_allclose(run.final, expected, rtol=0, atol=1e-12)
    assert np.abs(run.final - scheme.initial)[scheme.diffusivity[0] == 0].max() > 0.01


def test_a_steady_state_matches_sparse_lu(halocline):
    case = Physics("sphere", "by-cell", True, "by-cell", WALLS[2]).case(47, 38, 1) | ARITHMETIC
    run = halocline.run(case | {"time.scheme": "steady", "time.tolerance": 1e-12}, ranks=2)
    np.testing.assert_allclose(run.final, Scheme(case).steady_state(), rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ({}, ARITHMETIC, "'harmonic' to 'arithmetic'"),
        (ARITHMETIC, {}, "'arithmetic' to 'harmonic'"),
    ],
)
def test_a_restart_refuses_the_other_mean(halocline, before, after, words):
    halocline.run(LAYERS | before, out="out")
    message = halocline.refusal(LAYERS | LONGER | after, "--restart", out="out")
    assert f"model.face_mean has changed from {words}" in message


def test_a_restart_may_spell_the_default_out(halocline):
    halocline.run(LAYERS, out="out")
    run = halocline.run(LAYERS | LONGER | {"model.face_mean": "Harmonic"}, "--restart", out="out")
    assert run.checksum == halocline.run(LAYERS | LONGER).checksum


@pytest.mark.parametrize(("mean", "is_foreign"), [({}, False), (ARITHMETIC, True)])
def test_a_snapshot_without_the_key_is_harmonic(halocline, mean, is_foreign):
    run = halocline.run(LAYERS | mean, out="out")
    final = run.folder / "final.nc"
    final.unlink()
    shutil.move(run.snapshot(10), final)
    with h5py.File(final, "r+") as file:
        lines = file.attrs["settings"].splitlines(keepends=True)
        kept = [line for line in lines if b"face_mean" not in line]
        assert len(kept) == len(lines) - 1
        file.attrs["settings"] = np.bytes_(b"".join(kept))
    reply = halocline.run(LAYERS | mean | LONGER, "--restart", out="out").reply
    assert ("not known to be of this run" in reply.stderr) == is_foreign
