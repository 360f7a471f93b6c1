"""Every halo mode takes the way that it is named for, and gives the same bits."""

import re

import pytest
from cases import SMALL, WALLS, Physics
from harness import (
    CPU,
    EXCHANGING_MODES,
    MANAGED_MODES,
    NODE_MODES,
    SCHEDULES,
    TRUSTING,
    Target,
    card,
    emulated,
)

SILENT = {"output.every": "never", "checkpoint.every": "never"}
TORUS = Physics(forcing="source").case(151, 113, steps=67) | SILENT
COAST = Physics("sphere", "by-cell", True, "by-cell", WALLS[2]).case(151, 113, steps=67) | SILENT


@pytest.fixture(scope="module")
def expected(module_halocline):
    plain = {"parallel.kernel": "reference", "parallel.depth": 1}
    return {
        name: module_halocline.run({**case, **plain}).checksum
        for name, case in (("torus", TORUS), ("coast", COAST))
    }


def on_nodes_of(ranks, on):
    return Target(on.device, on.halo, {**on.env, "HALOCLINE_RANKS_PER_NODE": str(ranks)})


def rows():
    for k, halo in enumerate(EXCHANGING_MODES):
        for turn, (ranks, depth) in enumerate(((1, 6), (2, 4), (4, 8))):
            name = f"{ranks}-ranks"
            yield emulated(halo, SCHEDULES[(k + turn) % 3]).param(ranks, depth, name=name)
            if halo != "nccl" or ranks == 1:  # it needs a card for each rank
                yield Target("cuda", halo).param(ranks, 3 * depth, name=name)


@pytest.mark.parametrize(("on", "ranks", "depth"), list(rows()))
def test_same_bits(halocline, info, expected, on, ranks, depth):
    if (on.device, on.halo) == ("cuda", "cuda-aware") and not info["mpi_cuda_aware"]:
        pytest.skip(f"{info['mpi']} is not CUDA-aware")
    run = halocline.run({**TORUS, **TRUSTING, "parallel.depth": depth}, on=on, ranks=ranks)
    assert run.checksum == expected["torus"]
    assert run.summary["halo"] == on.halo
    assert run.summary["memory"] == ("managed" if on.halo in MANAGED_MODES else "device")


@pytest.mark.parametrize(
    ("on", "memory"),
    [
        Target(device, halo).param(memory, name=memory)
        for device in ("emulated", "cuda")
        for halo, memory in (("ipc", "managed"), ("mapped", "managed"), ("managed-fault", "device"))
    ],
)
def test_fields_live_apart_from_the_buffers(halocline, expected, on, memory):
    run = halocline.run({**COAST, "parallel.memory": memory}, on=on, ranks=2)
    assert (run.checksum, run.summary["memory"]) == (expected["coast"], memory)


def census(run):
    """What the first rank's emulated device was asked to do, without the counts."""
    (line,) = re.findall(r"census: rank=0 card=\S+ (.*)", run.reply.stderr)
    return {name for name, count in re.findall(r"(\w+)=(\d+)", line) if int(count)}


def staged(kind):
    return {f"{what}_{kind}" for what in ("allocated", "copied_from", "sent_from")} | {
        "packed_into_device"
    }


def unstaged(kind):
    return {f"{what}_{kind}" for what in ("allocated", "packed_into", "sent_from")}


WAYS = {
    "pinned": staged("pinned"),
    "pageable": staged("pageable"),
    "registered": staged("registered"),
    "mapped": unstaged("mapped"),
    "managed": unstaged("managed") | {"prefetches"},
    "managed-fault": unstaged("managed"),
    "managed-advised": unstaged("advised"),
    "cuda-aware": unstaged("device"),
    "ipc": {"allocated_shared", "packed_into_shared", "copied_from_shared", "opened"},
    "pinned-shared": {"locked", "packed_into_registered"},
    "nccl": {"packed_into_device", "nccl_groups"},
}
FIELDS = {"allocated_device", "copied_from_device"}


@pytest.mark.parametrize("halo", EXCHANGING_MODES)
def test_a_mode_takes_its_own_way(halocline, halo):
    case = {**TORUS, **TRUSTING, "parallel.memory": "device"}
    assert census(halocline.run(case, on=card(halo, census=1), ranks=2)) == WAYS[halo] | FIELDS


@pytest.mark.parametrize(
    ("on", "layout", "per_node"),
    [
        on.param(layout, per_node, name=f"{layout}-nodes-of-{per_node}")
        for halo in NODE_MODES
        for on in (card(halo, census=1, schedule="random"), Target("cuda", halo))
        for layout, per_node in (("2x2", 2), ("3x1", 1), ("2x2", 3))
    ],
)
def test_a_mode_for_a_node_is_pinned_between_nodes(halocline, expected, on, layout, per_node):
    ranks = int(layout[0]) * int(layout[2])
    run = halocline.run(
        {**TORUS, "parallel.layout": layout}, on=on_nodes_of(per_node, on), ranks=ranks
    )
    assert run.checksum == expected["torus"]
    assert sum("between nodes" in message for message in run.reply.messages) == 1
    if on.device == "emulated":
        assert census(run) >= WAYS[on.halo] - {"opened"} | {"sent_from_pinned"}


@pytest.mark.parametrize("halo", [*NODE_MODES, "nccl"])
def test_a_rank_waits_for_a_slow_neighbour(halocline, expected, halo):
    """One rank packs as early as it may, while the other copies as late as it may."""
    path = halocline.write({**TORUS, "parallel.depth": 1})
    each = [emulated(halo, schedule).env for schedule in ("early", "late")]
    halocline.unlike("run", path, "--device", "emulated", "--halo", halo, each=each).expect(0)
    assert expected["torus"] in (halocline.folder / "out" / "summary.json").read_text()


def test_cuda_aware_needs_the_word_of_mpi(halocline, info):
    if info["mpi_cuda_aware"]:
        assert halocline.run(SMALL, on=emulated("cuda-aware")).summary["halo"] == "cuda-aware"
    else:
        assert "trust_cuda_aware" in halocline.refusal(SMALL, on=emulated("cuda-aware"), ranks=2)


@pytest.mark.parametrize(
    ("on", "ranks"),
    [
        Target(device, "auto").param(ranks, name=f"{ranks}-ranks")
        for device in ("cpu", "emulated", "cuda")
        for ranks in (1, 2)
    ],
)
def test_auto_settles_on_a_mode_and_keeps_the_state(halocline, expected, on, ranks):
    run = halocline.run(COAST, on=on, ranks=ranks)
    summary = run.summary
    assert run.checksum == expected["coast"]
    usable = ("host",) if on.device == "cpu" else (*EXCHANGING_MODES, *["direct"] * (ranks == 1))
    assert summary["halo"] in usable
    assert (summary["tuned"], summary["memory"]) == (True, "device")
    assert summary["settings"]["parallel.halo"] == summary["halo"]
    assert summary["settings"]["parallel.depth"] == str(summary["depth"])


@pytest.mark.parametrize("scheme", ["explicit", "implicit"])
def test_auto_gives_mpi_neither_managed_nor_device_memory(halocline, scheme):
    case = {**TORUS, **TRUSTING, "parallel.memory": "managed", "time.scheme": scheme}
    case |= {"time.end": "4 steps", "time.step": 1e-5}
    done = census(halocline.run(case, on=card("auto", census=1), ranks=2))
    sent = {name.removeprefix("sent_from_") for name in done if name.startswith("sent_from_")}
    assert sent == {"pinned", "pageable", "registered", "mapped"}


def test_auto_keeps_what_was_given_and_restarts(halocline, expected):
    case = {**COAST, "parallel.depth": 5, "parallel.memory": "managed", "checkpoint.every": None}
    halocline.run({**case, "time.end": "30 steps"}, on=emulated("pinned"), out="out")
    run = halocline.run(case, "--restart", on=emulated("auto"), ranks=2, out="out")
    assert run.checksum == expected["coast"]
    assert (run.summary["depth"], run.summary["memory"]) == (5, "managed")


@pytest.mark.parametrize(
    ("on", "cause"),
    [
        (Target("emulated", "maped"), "'mapped'"),
        (Target("emulated", "host"), "only for the cpu"),
        (Target(CPU.device, "ipc"), "needs a GPU"),
    ],
)
def test_an_unknown_or_unusable_mode_is_refused(halocline, on, cause):
    assert cause in halocline.refusal(SMALL, on=on)


def test_info_lists_every_mode(info):
    listed = {mode["name"]: mode for mode in info["halo_modes"] if mode["device"] == "emulated"}
    assert set(listed) == {*EXCHANGING_MODES, "direct", "auto"}
    for name, mode in listed.items():
        assert mode["available"] == (name != "cuda-aware" or info["mpi_cuda_aware"])
        assert mode["available"] == (mode["reason"] is None)
