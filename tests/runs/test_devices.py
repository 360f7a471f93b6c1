"""Choosing and sharing cards, and what happens when one is missing, too small or fails."""

import json
import re

import pytest
from cases import SMALL, Physics
from harness import BINARY, GPU_MODES, MANAGED_MODES, MPIRUN, Target, card, contents


def launch_unlike(halocline, arguments, second_env=(), second_options=()):
    """Two ranks, of which the second has other variables or options."""
    first = ["-n", 1, BINARY, *arguments]
    second = ["-n", 1, "env", *second_env, BINARY, *arguments, *second_options]
    return halocline.launch([*MPIRUN, *first, ":", *second])


def cards_taken(reply):
    taken = dict(re.findall(r"census: rank=(\d+) card=emulated-(\d+)", reply.expect(0).stderr))
    return [int(taken[str(rank)]) for rank in range(len(taken))]


@pytest.mark.parametrize(
    ("cards", "per_node", "taken", "gpus"),
    [
        (1, 3, [0, 0, 0], 1),
        (4, 6, [0, 1, 2, 3, 0, 1], 4),
        (4, 2, [0, 1, 0, 1], 4),
        (8, 8, [0, 1, 2, 3, 4, 5, 6, 7], 8),
    ],
)
def test_ranks_spread_over_their_nodes_cards(halocline, cards, per_node, taken, gpus):
    on = card("ipc", cards=cards, census=1)
    on = Target(on.device, on.halo, {**on.env, "HALOCLINE_RANKS_PER_NODE": str(per_node)})
    run = halocline.run(SMALL, ranks=len(taken), on=on)
    assert cards_taken(run.reply) == taken
    assert run.summary["gpus"] == gpus


def test_one_visible_card_for_each_rank(halocline):
    """Each rank calls its card number 0, as under Slurm's --gpus-per-task."""
    each = [card("pinned", cards=4, visible=own, census=1).env for own in (2, 3, 1)]
    arguments = ["run", halocline.write(SMALL), "--device", "emulated"]
    (message,) = halocline.unlike(*arguments, "--halo", "ipc", each=each).expect(2).messages
    assert "--gpu-bind=none" in message
    assert not (halocline.folder / "out").exists()

    assert cards_taken(halocline.unlike(*arguments, each=each)) == [2, 3, 1]
    assert json.loads((halocline.folder / "out" / "summary.json").read_text())["gpus"] == 3
    modes = halocline.unlike("info", "--json", each=each).expect(0).json["halo_modes"]
    (ipc,) = (mode for mode in modes if (mode["name"], mode["device"]) == ("ipc", "emulated"))
    assert not ipc["available"]
    assert "--gpu-bind=none" in ipc["reason"]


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


@pytest.mark.parametrize("halo", MANAGED_MODES)
def test_managed_needs_concurrent_access(halocline, halo):
    assert "concurrent managed" in halocline.refusal(SMALL, on=card(halo, concurrent=0))


def test_a_card_without_concurrent_access_has_the_other_modes(halocline):
    on = card("auto", concurrent=0)
    assert halocline.run(SMALL, on=on, ranks=2).summary["halo"] not in MANAGED_MODES
    assert "parallel.memory" in halocline.refusal({**SMALL, "parallel.memory": "managed"}, on=on)


@pytest.mark.parametrize(
    ("halo", "call"),
    [
        ("pinned", 1),
        ("pinned", 150),
        *((halo, 151) for halo in ("pinned", "ipc", "pinned-shared", "nccl")),
        ("managed", 150),
    ],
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
