"""Cycles that need no host are ordered by streams and replayed as graphs, with the same bits."""

import json
import os
import re
import signal
import time

import pytest
from cases import WALLS, Physics
from harness import BINARY, MPIRUN, NODE_MODES, SCHEDULES, TIMEOUT, Target, card

SILENT = {"output.every": "never", "checkpoint.every": "never"}
PLAIN = {"parallel.kernel": "reference", "parallel.depth": 1}
# Stops for output cut cycles short, so graphs start from either state and after every turn.
LONG = Physics(forcing="source").case(61, 47, steps=1500) | SILENT | {"output.every": "401 steps"}


def counts(reply):
    """Of what ordered the first rank's work on the emulated device."""
    (line,) = re.findall(r"ordering: rank=0 (.*)", reply.stderr)
    return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", line)}


@pytest.fixture(scope="module")
def expected(module_halocline):
    return module_halocline.run(LONG | PLAIN).checksum


def rows():
    for k, halo in enumerate(("direct", *NODE_MODES, "nccl")):
        for turn, (ranks, depth) in enumerate(((1, 1), (1, 20), (2, 7), (4, 3))):
            name = f"{ranks}-ranks-depth-{depth}"
            if halo != "direct" or ranks == 1:
                on = card(halo, census=1, schedule=SCHEDULES[(k + turn) % 3])
                yield on.param(ranks, depth, name=name)
            if halo in NODE_MODES or ranks == 1:
                yield Target("cuda", halo).param(ranks, depth, name=name)


def compared(halocline, case, on, ranks=1):
    """A run cuts its steps into strides by the clock, but a comparison takes them all at once.

    Returns the checksum, and the counts of the emulated device.
    """
    options = ["--device", on.device, "--modes", on.halo, "--repeat", 1, "--out", "compared"]
    options += ["--steps", case["time.end"].split()[0]]
    reply = halocline("compare", halocline.write(case), *options, ranks=ranks, env=on.env).expect(0)
    (run,) = json.loads((halocline.folder / "compared" / "compare.json").read_text())["runs"]
    return run["checksum"], counts(reply) if on.device == "emulated" else None


@pytest.mark.parametrize(("on", "ranks", "depth"), list(rows()))
def test_replayed_cycles_keep_the_bits(halocline, expected, on, ranks, depth):
    run = halocline.run({**LONG, "parallel.depth": depth}, on=on, ranks=ranks)
    assert run.checksum == expected
    if on.device == "emulated":
        assert (counts(run.reply)["flag_waits"] > 0) == (on.halo in NODE_MODES)


@pytest.mark.parametrize(("walls", "ranks"), [(WALLS[2], 1), (WALLS[1], 1), (WALLS[2], 2)])
def test_a_solve_is_replayed_where_it_has_no_exchange(halocline, walls, ranks):
    """The first step has a matrix of its own, so the graph is made twice."""
    case = Physics("plane", "by-cell", walls=walls).case(31, 23, steps=3)
    case |= {"time.scheme": "implicit", "time.step": 0.01}
    run = halocline.run(case, on=card("pinned", census=1), ranks=ranks)
    assert run.checksum == halocline.run(case).checksum
    assert (counts(run.reply)["graph_launches"] > 0) == (ranks == 1 and walls[2] != "periodic")


@pytest.mark.parametrize("halo", ["direct", *NODE_MODES, "nccl", "pinned", "managed"])
def test_only_a_mode_that_calls_no_mpi_is_replayed(halocline, halo):
    """The kernels are also timed alone, for a quarter of the steps: too few for a graph."""
    case = Physics().case(61, 47, steps=200) | {"parallel.depth": 4}
    checksum, found = compared(halocline, case, card(halo, census=1))
    assert checksum == halocline.run(case | PLAIN).checksum
    assert found["graph_launches"] == (0 if halo in ("pinned", "managed") else 2)


@pytest.mark.parametrize(
    "on", [card("ipc", census=1, schedule="random").param(), Target("cuda", "ipc").param()]
)
def test_ranks_that_replay_work_beside_ranks_that_cannot(halocline, on):
    """In a row of four, the first two have all their neighbours on their own node."""
    case = Physics(walls=WALLS[1]).case(61, 47, steps=200) | {"parallel.depth": 2}
    nodes = Target(on.device, on.halo, {**on.env, "HALOCLINE_RANKS_PER_NODE": "3"})
    checksum, found = compared(halocline, case | {"parallel.layout": "4x1"}, nodes, ranks=4)
    assert checksum == halocline.run(case | PLAIN).checksum
    assert on.device == "cuda" or found["graph_launches"] > 0


@pytest.mark.parametrize(
    ("on", "layout"),
    [
        on.param(layout, name=f"{layout}")
        for k, layout in enumerate(("1x1", "2x1", "2x2"))
        for on in (
            card("pinned-shared", census=1, schedule=SCHEDULES[k]),
            Target("cuda", "pinned-shared"),
        )
    ],
)
def test_large_faces_are_staged_in_batches(halocline, on, layout):
    across, up = map(int, layout.split("x"))
    case = Physics().case(5600 * across, 25 * up, steps=210)
    division = {"parallel.depth": 24, "parallel.layout": layout}
    checksum, found = compared(halocline, case | division, on, ranks=across * up)
    assert checksum == halocline.run(case | SILENT).checksum
    assert on.device == "cuda" or found["graph_launches"] > 0


@pytest.mark.parametrize(("nx", "wraps"), [(61, True), (151, False)])
def test_only_a_small_tile_wraps_within_its_sweeps(halocline, nx, wraps):
    case = Physics().case(nx, 47, steps=250) | SILENT
    run = halocline.run(case, on=card("direct", census=1))
    assert run.checksum == halocline.run(case | PLAIN).checksum
    assert (counts(run.reply)["wrapping_sweeps"] > 0) == wraps


@pytest.mark.parametrize(
    "on", [Target(device, halo).param() for device in ("emulated", "cuda") for halo in NODE_MODES]
)
@pytest.mark.parametrize("subject", ["case", "exchange"])
def test_a_peer_that_dies_ends_the_others(halocline, on, subject):
    """A shell outlives the second rank, so the launcher learns nothing of its death."""
    timed = [halocline.write(LONG)] if subject == "case" else ["--exchange", "--tile", "20x20"]
    rank = [BINARY, "compare", *timed, "--device", on.device, "--modes", on.halo, "--steps", 10**9]
    shielded = ["sh", "-c", '"$@" & echo $! >pid; wait; exec sleep 600', "sh", *rank]
    with halocline.started([*MPIRUN, "-n", 1, *rank, ":", "-n", 1, *shielded]) as process:
        assert any("warming up" in line for line in process.stdout)
        time.sleep(1)
        os.kill(int((halocline.folder / "pid").read_text()), signal.SIGKILL)
        _, stderr = process.communicate(timeout=TIMEOUT)
    assert process.returncode != 0
    assert "rank 1 has died" in stderr
