"""Bad input gets exit code 2 and one message that names the cause; no file is written or lost.

Halocline.refusal checks all of that but the cause.
"""

import re

import h5py
import numpy as np
import pytest
from cases import GLOBE, SMALL
from harness import Target, contents
from scheme import Scheme

# What to change in a good case, and what the message must hold.
BAD = {
    "unknown-section": ({"modle.source": 1}, "modle"),
    "no-initial": ({"model.initial": None}, "initial"),
    "no-end": ({"time.end": None}, "end"),
    "no-cells": ({"grid.nx": 0}, "nx"),
    "too-long-a-side": ({"grid.nx": 2**31}, "nx"),
    "too-large-for-memory": ({"grid.nx": 2_000_000, "grid.ny": 2_000_000}, "memory"),
    "unknown-unit": ({"time.end": "3 fortnights"}, "fortnights"),
    "unknown-name": ({"model.initial": "2 * depth"}, "depth"),
    "unfinished-formula": ({"model.source": "sin(x"}, "source"),
    "negative-diffusivity": ({"model.diffusivity": -1}, "diffusivity"),
    "no-capacity": ({"model.capacity": 0}, "capacity"),
    "infinite-initial": ({"model.initial": "1 / (x - x)"}, "initial"),
    "undefined-boundary": ({"boundary.east": "fixed sqrt(-x)"}, "east"),
    "all-masked": ({"model.mask": 0}, "mask"),
    "half-periodic": ({"boundary.west": "periodic", "boundary.east": "insulated"}, "periodic"),
    "point-outside": ({"model.source": "point(2, 0.5)"}, "point"),
    "point-on-land": ({"model.source": "point(0.9, 0.5)", "model.mask": "x < 0.5"}, "point"),
    "missing-data-file": ({"data.u": "absent.nc:u", "model.initial": "u"}, "absent.nc"),
    "layout-for-more-ranks": ({"parallel.layout": "2x3"}, "layout"),
    "line-too-long": ({"model.initial": "1" + " + 1" * 2100}, "line"),
    "brackets-too-deep": ({"model.initial": "(" * 101 + "1" + ")" * 101}, "100"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_case(halocline, name):
    change, cause = BAD[name]
    assert cause in halocline.refusal({**SMALL, **change})


@pytest.mark.smoke
@pytest.mark.parametrize("ranks", [1, 3])
def test_misspelt_key(halocline, ranks):
    path = halocline.folder / "ocean.ini"
    path.write_text("[grid]\nnx = 8\nny = 8\n\n[model]\ninitial = 1\ndifusivity = 2\n")
    assert halocline.refusal(path.relative_to(halocline.folder), ranks=ranks) == (
        "halocline: ocean.ini:7: unknown key 'difusivity' in [model]; did you mean 'diffusivity'?"
    )


def test_misspelt_override(halocline):
    assert "diffusivity" in halocline.refusal(SMALL, "--set", "model.difusivity=2")


def test_unstable_step_names_the_limit(halocline):
    limit = Scheme(SMALL).stability_limit
    message = halocline.refusal({**SMALL, "time.step": 1.03 * limit}, ranks=2)
    assert "step" in message
    numbers = map(float, re.findall(r"\d+\.?\d*(?:e-?\d+)?", message))
    assert pytest.approx(limit, rel=5e-3) in numbers


def test_a_fault_that_only_the_last_rank_sees(halocline):
    case = {**SMALL, "model.diffusivity": "1 - 2 * (x > 0.96) * (y > 0.96)"}
    assert "diffusivity" in halocline.refusal(case, ranks=4)


def test_bad_values_on_land_do_not_matter(halocline):
    case = {**SMALL, "model.mask": "x < 0.5", "model.diffusivity": "0.5 - x"}
    run = halocline.run({**case, "model.source": "sqrt(0.5 - x)"})
    assert np.isfinite(run.final[:, :12]).all()


def test_more_ranks_than_cells(halocline):
    assert "rank" in halocline.refusal({**SMALL, "grid.nx": 2, "grid.ny": 1}, ranks=3)


def test_a_sphere_does_not_wrap_over_its_poles(halocline):
    case = {**GLOBE, "boundary.south": "periodic", "boundary.north": "periodic"}
    assert "periodic" in halocline.refusal(case)


def test_missing_case_file(halocline):
    assert "absent.ini" in halocline.refusal(halocline.folder / "absent.ini", ranks=2)


def test_missing_variable(halocline):
    with h5py.File(halocline.folder / "data.h5", "w") as file:
        file["salinity"] = np.ones((18, 24))
    case = {**SMALL, "data.u": "data.h5:salt", "model.initial": "u"}
    message = halocline.refusal(case, ranks=2)
    assert all(word in message for word in ("data.h5", "salt", "salinity"))


def test_data_file_of_another_kind(halocline):
    (halocline.folder / "page.nc").write_text("<html>Not found</html>\n")
    assert "page.nc" in halocline.refusal({**SMALL, "data.u": "page.nc:u", "model.initial": "u"})


@pytest.mark.smoke
def test_folder_with_results(halocline):
    halocline.run(SMALL, out="earlier")
    message = halocline.refusal(SMALL, ranks=2, out="earlier")
    assert all(word in message for word in ("earlier", "--restart", "--overwrite"))


def test_overwrite_loses_nothing_to_a_bad_case_or_its_own_input(halocline):
    halocline.run(SMALL, out="out")
    assert "diffusivity" in halocline.refusal({**SMALL, "model.diffusivity": -1}, "--overwrite")
    case = {**SMALL, "data.u": "out/final.nc:temperature", "model.initial": "u"}
    assert "final.nc" in halocline.refusal(case, "--overwrite")


def test_output_folder_that_is_a_file(halocline):
    (halocline.folder / "taken").write_text("mine")
    assert "taken" in halocline.refusal(SMALL, ranks=2, out="taken")


@pytest.mark.parametrize(("device", "halo"), [("cpu", "pinned"), ("emulated", "host")])
def test_a_mode_is_never_replaced(halocline, device, halo):
    assert halo in halocline.refusal(SMALL, on=Target(device, halo))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rnu", "case.ini"], "rnu"),
        (["run"], "case"),
        (["run", "case.ini", "--fast"], "--fast"),
        (["run", "case.ini", "--out"], "--out"),
        (["run", "case.ini", "--set", "grid.nx"], "grid.nx"),
        (["run", "case.ini", "--restart", "--overwrite"], "--overwrite"),
        (["check", "case.ini", "--ranks", "0"], "--ranks"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_usage(halocline, arguments, cause):
    halocline.write(SMALL)
    before = contents(halocline.folder)
    (message,) = halocline(*arguments).expect(2).messages
    assert cause in message.lower()
    assert contents(halocline.folder) == before
