"""Choosing and sharing cards, and what happens when one is missing, too small or fails."""

import pytest
from cases import SMALL, Physics
from harness import BINARY, CUDA, GPU_MODES, MPIRUN, Target, contents


def card(halo, **variables):
    env = {f"HALOCLINE_EMULATED_{name.upper()}": str(value) for name, value in variables.items()}
    return Target("emulated", halo, env)


def launch_unlike(halocline, arguments, second_env=(), second_options=()):
    """Two ranks, of which the second has other variables or options."""
    first = ["-n", 1, BINARY, *arguments]
    second = ["-n", 1, "env", *second_env, BINARY, *arguments, *second_options]
    return halocline.launch([*MPIRUN, *first, ":", *second])


@pytest.mark.parametrize(("cards", "used"), [(1, 1), (2, 2), (8, 3)])
def test_ranks_spread_over_the_cards(halocline, cards, used):
    assert halocline.run(SMALL, ranks=3, on=card("pinned", cards=cards)).summary["gpus"] == used


@pytest.mark.parametrize("on", [on.param() for on in (*map(card, GPU_MODES), *CUDA)])
def test_the_mode_decides_where_fields_live(halocline, on):
    summary = halocline.run(SMALL, on=on).summary
    assert summary["memory"] == {"pinned": "device", "managed": "managed"}[on.halo]
    assert summary["gpus"] == 1


def test_a_missing_gpu_is_refused_not_replaced(halocline):
    hidden = Target("cuda", "pinned", {"CUDA_VISIBLE_DEVICES": ""})
    assert "cuda" in halocline.refusal(SMALL, ranks=2, on=hidden).lower()


@pytest.mark.parametrize("halo", GPU_MODES)
def test_memory_is_counted_for_all_ranks_on_a_card(halocline, halo):
    """A rank's two states take 16 MB. Only ever try this on the emulated device: asking a real card
    for more managed memory than it has can hang it."""
    case = {**SMALL, "grid.tile": "1000x1000", "parallel.depth": 2, "time.end": "2 steps"}
    case |= {"output.every": "never", "checkpoint.every": "never"}
    assert "memory" in halocline.refusal(case, ranks=2, on=card(halo, memory=28e6))
    assert halocline.run(case, ranks=2, on=card(halo, memory=28e6, cards=2)).summary["gpus"] == 2


def test_managed_needs_concurrent_access(halocline):
    assert "managed" in halocline.refusal(SMALL, on=card("managed", concurrent=0))
    assert halocline.run(SMALL, on=card("pinned", concurrent=0)).summary["halo"] == "pinned"


@pytest.mark.parametrize(
    ("halo", "call"), [("pinned", 1), ("pinned", 150), ("pinned", 151), ("managed", 150)]
)
def test_a_failure_on_one_rank_ends_all(halocline, halo, call):
    path = halocline.write({**Physics().case(60, 40, steps=500), "parallel.depth": 2})
    arguments = ["run", path, "--device", "emulated", "--halo", halo]
    reply = launch_unlike(halocline, arguments, [f"HALOCLINE_EMULATED_FAIL={call}"]).expect(1)
    assert sum("injected failure" in message for message in reply.messages) == 1
    assert not (halocline.folder / "out" / "final.nc").exists()


def test_a_failed_run_restarts_to_the_same_bits(halocline):
    case = {**Physics().case(60, 40, steps=500), "parallel.depth": 2, "checkpoint.every": "7 steps"}
    arguments = ["run", halocline.write(case), "--device", "emulated"]
    launch_unlike(halocline, arguments, ["HALOCLINE_EMULATED_FAIL=200"]).expect(1)
    assert any((halocline.folder / "out").glob("checkpoint-*.h5"))
    case["checkpoint.every"] = None
    assert halocline.run(case, "--restart", out="out").checksum == halocline.run(case).checksum


def test_ranks_that_disagree_on_the_device_are_refused(halocline):
    arguments = ["run", halocline.write(SMALL), "--set", "parallel.device=cpu"]
    before = contents(halocline.folder)
    reply = launch_unlike(halocline, arguments, (), ["--set", "parallel.device=emulated"])
    (message,) = reply.expect(2).messages
    assert "device" in message
    assert contents(halocline.folder) == before
