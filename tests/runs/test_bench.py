"""What `halocline bench` reports. How fast anything is, is not tested."""

import pytest
from harness import DEVICES


@pytest.mark.parametrize("on", [on.param() for on in DEVICES if on.device != "emulated"])
def test_bench_sets_each_kernel_beside_its_roofline(halocline, on):
    found = halocline("bench", "--device", on.device, "--size", "200", "--json").expect(0).json
    assert (found["device"], found["size"]) == (on.device, 200)
    moved = {"uniform": 16, "rows": 17, "cells": 40}
    assert [(row["form"], row["kernel"]) for row in found["kernels"]] == [
        (form, kernel) for form in moved for kernel in ("reference", "tuned")
    ]
    for row in found["kernels"]:
        assert row["cell_updates_per_second"] > 0
        assert row["roofline"] == pytest.approx(found["copy_bytes_per_second"] / moved[row["form"]])


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [("--size", "2000000000", "memory"), ("--size", "0", "--size"), ("--device", "gpu", "cuda")],
)
def test_bench_refuses(halocline, option, value, cause):
    (message,) = halocline("bench", option, value).expect(2).messages
    assert cause in message


@pytest.mark.parametrize("on", [on.param() for on in DEVICES if on.device != "emulated"])
def test_bench_has_every_combination(halocline, on):
    options = ("--device", on.device, "--size", "64", "--all", "--json")
    cases = halocline("bench", *options).expect(0).json["cases"]
    keys = ("diffusivity", "capacity", "source", "damping", "mask", "geometry")
    kernels = {
        tuple(case[key] for key in keys): (case["form"], case["bytes_per_cell"]) for case in cases
    }
    assert len(kernels) == 3 * 3 * 4 * 4 * 2 * 2
    assert all(case["cell_updates_per_second"] > 0 for case in cases)
    assert kernels["constant", "constant", "constant", "constant", False, "plane"] == (
        "uniform",
        16,
    )
    assert kernels["by row", "constant", "absent", "constant", True, "sphere"] == ("rows", 17)
    assert kernels["by cell", "constant", "by cell", "absent", False, "plane"] == ("cells", 40)
