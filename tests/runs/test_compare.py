"""What `halocline compare` reports, and refuses. How fast a mode is, is not tested."""

import csv
import ctypes.util
import json
import os
from pathlib import Path

import pytest
from cases import Physics
from harness import EXCHANGING_MODES, MANAGED_MODES, NODE_MODES, TRUSTING, card, contents

CASE = Physics(forcing="source").case(96, 64, steps=24)
POCL = ctypes.util.find_library("pocl")
BRIEF = ("--steps", 24, "--repeat", 3)
PHASES = ("pack", "to_host", "mpi_wait", "to_device", "unpack", "rim", "interior")


def compare(halocline, *options, case=CASE, device="emulated", code=0, **launch):
    path = halocline.write(case)
    reply = halocline("compare", path, "--device", device, *options, **launch).expect(code)
    return reply, json.loads((halocline.folder / "out" / "compare.json").read_text())


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def everything(module_halocline):
    case = {**CASE, **TRUSTING}
    return compare(module_halocline, *BRIEF, "--depths", "8,3", case=case, ranks=2)


@pytest.mark.smoke
def test_every_mode_gives_the_checksum_of_a_run(halocline, everything):
    runs = everything[1]["runs"]
    assert [(run["mode"], run["depth"], run["status"]) for run in runs] == [
        (mode, depth, "unavailable" if mode == "direct" else "ok")
        for mode in (*EXCHANGING_MODES, "direct")
        for depth in (3, 8)
    ]
    assert {run["checksum"] for run in runs[:-2]} == {halocline.run(CASE).checksum}
    assert "one rank" in runs[-1]["reason"]


def test_each_run_is_described(everything):
    for run in everything[1]["runs"][:-2]:
        described = [run[key] for key in ("ranks", "nodes", "gpus", "layout", "nx", "ny", "steps")]
        assert described == [2, 1, 1, [2, 1], 96, 64, 24]
        assert run["memory"] == ("managed" if run["mode"] in MANAGED_MODES else "device")
        time = run["seconds_per_step"]
        assert 0 < time["min"] <= time["median"] <= time["max"]
        assert sorted(run["rounds"]) == [time["min"], time["median"], time["max"]]
        assert time["median"] <= run["upper_quartile"] <= time["max"]
        assert run["slowest_rank"] in (0, 1)
        assert run["slowest_share"] >= 1
        exposed = (time["median"] - run["kernels_alone"]) / run["exchange_alone"]
        assert run["hidden"] == pytest.approx(min(1, max(0, 1 - exposed)))
        depth = run["depth"]
        ghosts = (48 + 2 * depth) * (64 + 2 * depth) - 48 * 64
        assert run["bytes_per_step"] == pytest.approx(2 * 8 * ghosts / depth)


def test_a_mode_has_the_phases_of_its_way(everything):
    staged = ("pinned", "pinned-shared", "pageable", "registered", "managed")
    moves = dict.fromkeys(("ipc", "nccl"), frozenset({"to_device"})) | {
        mode: {"to_host", "to_device"} for mode in staged
    }
    for run in everything[1]["runs"][:-2]:
        assert tuple(run["phases"]) == PHASES
        taken = {name for name, phase in run["phases"].items() if phase["min"] > 0}
        without = {"to_host", "to_device", *["mpi_wait"] * (run["mode"] == "nccl")}
        assert taken == set(PHASES) - without | moves.get(run["mode"], set())
        assert all(
            phase["min"] <= phase["mean"] <= phase["max"] for phase in run["phases"].values()
        )


def test_the_machine_the_warnings_and_the_verdict(everything, info):
    reply, found = everything
    machine = found["machine"]
    assert [machine[key] for key in ("device", "ranks_per_card", "mpi")] == [
        "emulated",
        2,
        info["mpi"],
    ]
    assert len(found["warnings"]) == 2
    for word in ("emulated", "share a card"):
        (warning,) = (warning for warning in found["warnings"] if word in warning)
        assert f"warning: {warning}" in reply.stdout
    best = min(found["runs"][:-2], key=lambda run: run["seconds_per_step"]["median"])
    assert (found["fastest"], found["depth"]) == (best["mode"], best["depth"])
    assert reply.stdout.splitlines()[-len(found["verdict"]) :] == found["verdict"]
    assert {"pinned", "managed"} <= set(found["verdict"][1].split())


def test_the_table_says_what_the_json_says(module_halocline, everything):
    rows = table(module_halocline.folder / "out" / "compare.csv")
    assert len(rows) == len(everything[1]["runs"])
    for row, run in zip(rows, everything[1]["runs"]):
        assert (row["mode"], int(row["depth"])) == (run["mode"], run["depth"])
        assert (row["reason"], row["checksum"]) == (run.get("reason", ""), run.get("checksum", ""))
        if run["status"] == "ok":
            assert float(row["seconds_per_step_median"]) == run["seconds_per_step"]["median"]
            assert float(row["interior_max"]) == run["phases"]["interior"]["max"]


@pytest.mark.cuda
@pytest.mark.parametrize("ranks", [1, 2])
def test_on_a_gpu(halocline, ranks):
    _, found = compare(halocline, *BRIEF, device="cuda", ranks=ranks)
    ran = [run for run in found["runs"] if run["status"] == "ok"]
    assert {run["mode"] for run in ran} >= set(EXCHANGING_MODES) - {"cuda-aware", "nccl"}
    assert {run["checksum"] for run in ran} == {halocline.run(CASE).checksum}
    assert all(run["phases"]["rim"]["min"] > 0 for run in ran)
    assert found["machine"]["cards"]
    assert found["machine"]["cuda"]


def test_a_mode_that_gives_wrong_values_fails_it(halocline):
    env = card("", faulty="registered").env
    reply, found = compare(halocline, *BRIEF, "--modes", "pinned,registered", env=env, code=1)
    assert "checksums differ" in reply.messages[0]
    assert not found["sizes"][0]["checksums_agree"]
    assert "no verdict" in found["verdict"][0]


def crash(halocline, memory, *options, **launch):
    """A comparison whose MPI dies on that kind of memory."""
    arguments = ("compare", halocline.write({**CASE, **TRUSTING}), "--device", "emulated", *BRIEF)
    reply = halocline(*arguments, *options, env=card("", fatal=memory).env, **launch)
    assert reply.code not in (0, 2), str(reply)
    return reply, json.loads((halocline.folder / "out" / "compare.json").read_text())


@pytest.mark.parametrize(
    ("memory", "culprit", "survivors"),
    [
        ("managed", "managed", {"pinned", "ipc", "auto"}),
        ("device", "cuda-aware", {"pinned", "ipc", "auto", "managed"}),
    ],
)
def test_a_mode_that_crashes_mpi_costs_no_other_results(halocline, memory, culprit, survivors):
    options = ("--modes=managed,cuda-aware,pinned,ipc,auto", "--sizes=16,24", "--depths=2,4")
    reply, found = crash(halocline, memory, *options, "--quiet", ranks=2)
    assert len(found["runs"]) == 5 * 2 * 2
    for run in found["runs"]:
        assert (run["status"] == "ok") == (run["mode"] in survivors)
        running = (run["mode"], run["tile"]) == (culprit, [16, 16])
        assert ("was running" in run.get("reason", "")) == running
    assert (found["complete"], found["running"]) == (False, [culprit])
    assert "incomplete" in found["warnings"][0]
    assert f"running {culprit} on tiles of 16 x 16" in found["warnings"][0]
    assert f"running {culprit} on tiles of 16 x 16" in reply.stdout
    assert [size["checksums_agree"] for size in found["sizes"]] == [True, True]
    rows = table(halocline.folder / "out" / "compare.csv")
    assert [row["status"] for row in rows] == [run["status"] for run in found["runs"]]


def test_unfinished_results_are_kept_and_do_not_block_another_try(halocline):
    for number, modes in enumerate(("managed", "managed-fault,pinned"), 1):
        _, found = crash(halocline, "managed", "--modes", modes)
        assert found["running"] == modes.split(",")[:1]
        before = contents(halocline.folder / "out")
        assert len(before) == 2 * number
    reply, found = compare(halocline, *BRIEF, "--modes", "ipc,managed")
    assert (found["complete"], found["running"]) == (True, [])
    assert not any("incomplete" in warning for warning in found["warnings"])
    assert "compare-incomplete-2.json" in reply.messages[0]
    after = contents(halocline.folder / "out")
    assert after["compare-incomplete-2.json"] == before["compare.json"]
    assert after["compare-incomplete-2.csv"] == before["compare.csv"]


def test_a_case_that_is_edited_meanwhile_is_not_blamed_on_a_mode(halocline):
    """The case is a pipe, which gives another diffusivity when the second size has its turn."""
    halocline.write(CASE, "first.ini")
    halocline.write({**CASE, "model.diffusivity": 0.123}, "edited.ini")
    os.mkfifo(halocline.folder / "case.ini")
    # Each text gets a new pipe, so that it cannot reach a reader that has yet to close the last.
    give = "exec 3>case.ini; rm case.ini; mkfifo case.ini; cat $name.ini >&3; exec 3>&-"
    script = f"for name in first first first edited; do {give}; done"
    with halocline.started(["sh", "-c", script]):
        _, found = compare(halocline, *BRIEF, "--halo=ipc", "--sizes=16,24", case=Path("case.ini"))
    assert "the case was changed" in found["runs"][1]["reason"]
    assert found["runs"][0]["status"] == "ok"


def test_unusable_modes_are_listed_and_the_others_go_on(halocline):
    modes = 'manged, MAPPED,host,managed,=a"b,auto'
    _, found = compare(halocline, *BRIEF, "--modes", modes, env=card("", concurrent=0).env)
    reasons = {run["mode"]: run.get("reason") for run in found["runs"]}
    assert [mode for mode, reason in reasons.items() if not reason] == ["mapped", "auto"]
    assert "'managed'" in reasons["manged"]
    assert "concurrent" in reasons["managed"]
    assert found["runs"][-1]["chosen"] in {*EXCHANGING_MODES, "direct"}
    assert table(halocline.folder / "out" / "compare.csv")[4]["mode"] == "'=a\"b"


def test_sizes_are_tiles_and_one_that_does_not_fit_is_left_out(halocline):
    options = ("--sizes", "40,16,900", "--depths", "4,20,30", "--modes", "pinned")
    reply, found = compare(halocline, *BRIEF, *options, ranks=2, env=card("", memory=2e7).env)
    assert [(run["tile"][0], run["depth"], run["status"]) for run in found["runs"]] == [
        *((16, depth, "ok") for depth in (4, 16)),
        *((40, depth, "ok") for depth in (4, 20, 30)),
        (900, 0, "unavailable"),
    ]
    assert found["runs"][2]["nx"] * found["runs"][2]["ny"] == 2 * 40 * 40
    assert "memory" in found["runs"][-1]["reason"]
    assert [size["tile"] for size in found["sizes"]] == [[16, 16], [40, 40]]
    assert sum("--depths: lowered" in message for message in reply.messages) == 2


def test_it_chooses_the_steps_and_ignores_the_end_and_output(halocline):
    case = {**CASE, "time.end": None, "output.every": "1 steps", "parallel.halo": "managed"}
    _, found = compare(halocline, "--repeat", 1, "--depths", "4,6", case=case, device="cpu")
    (steps,) = {run["steps"] for run in found["runs"]}
    assert steps % 12 == 0
    assert [run["mode"] for run in found["runs"]] == ["host", "host"]
    assert set(contents(halocline.folder / "out")) == {"compare.json", "compare.csv"}


def test_an_injected_link_holds_messages_back(halocline):
    """A bound that no machine can beat, however fast: not a test of speed."""
    link = ("--latency", 2000, "--bandwidth", 0.01)
    _, found = compare(halocline, *BRIEF, *link, "--modes", "pinned", "--depths", 8, ranks=2)
    (run,) = found["runs"]
    least = 2e-3 / 8 + run["bytes_per_step"] / 2 / 1e7
    assert run["seconds_per_step"]["min"] >= least
    assert run["exchange_alone"] >= least
    assert found["link"] == pytest.approx({"latency": 2e-3, "bandwidth": 1e7})
    assert any("injected" in warning for warning in found["warnings"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--modes", "host,ipcc"), "no mode that was asked for is usable"),
        (("--modes", "pinned,"), "empty entry"),
        (("--modes", "pinned", "--halo", "ipc"), "only one"),
        (("--depths", "4,0"), "--depths"),
        (("--sizes", "64x64"), "--sizes"),
        (("--sizes", "2000000"), "does not fit"),
        (("--repeat", "0"), "--repeat"),
        (("--bandwidth", "12GB"), "--bandwidth"),
        (("--set", "model.diffusivity=-1"), "model.diffusivity"),
        (("--transfers",), "no case"),
    ],
)
def test_refusal(halocline, options, cause):
    reply = halocline("compare", halocline.write(CASE), "--device", "emulated", *options)
    (message,) = reply.expect(2).messages
    assert cause in message
    assert not (halocline.folder / "out").exists()


def test_results_are_replaced_only_when_asked(halocline):
    halocline.run(CASE, out="out")
    compare(halocline, *BRIEF, "--halo", "pinned")
    before = contents(halocline.folder / "out")
    reply, _ = compare(halocline, *BRIEF, "--halo", "ipc", code=2)
    assert "--overwrite" in reply.messages[0]
    assert contents(halocline.folder / "out") == before
    assert compare(halocline, *BRIEF, "--halo", "ipc", "--overwrite")[1]["fastest"] == "ipc"
    after = contents(halocline.folder / "out")
    assert {name for name in before if before[name] != after[name]} == {
        "compare.json",
        "compare.csv",
    }


@pytest.mark.parametrize("device", ["emulated", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_transfers(halocline, device):
    halocline("compare", "--transfers", "--device", device, "--repeat", 1).expect(0)
    found = json.loads((halocline.folder / "out" / "transfers.json").read_text())["transfers"]
    found = [row for row in found if not row["memory"].startswith("opencl")]
    timed = {row["memory"]: row["sizes"] for row in found if row["status"] == "ok"}
    thrust = {"thrust", "thrust-pinned"}
    assert set(timed) == set(EXCHANGING_MODES) - {*NODE_MODES, "nccl", "cuda-aware"} | (
        thrust if device == "cuda" else set()
    )
    assert thrust <= {row["memory"] for row in found}
    for sizes in timed.values():
        assert [size["bytes"] for size in sizes] == [1024 * 4**k for k in range(9)]
        assert all(size[way]["min"] > 0 for size in sizes for way in ("to_device", "to_host"))
    rows = table(halocline.folder / "out" / "transfers.csv")
    assert float(rows[8]["to_host_median"]) == timed["pageable"][8]["to_host"]["median"]


def opencl_transfers(halocline, driver):
    vendors = halocline.folder / "vendors"
    vendors.mkdir()
    (vendors / "only.icd").write_text(f"{driver}\n")
    arguments = ("compare", "--transfers", "--device", "emulated", "--repeat", 1)
    env = {"OCL_ICD_VENDORS": str(vendors), "POCL_CACHE_DIR": str(halocline.folder / "cache")}
    reply = halocline(*arguments, env=env).expect(0)
    found = json.loads((halocline.folder / "out" / "transfers.json").read_text())
    rows = found["transfers"][-3:]
    assert [row["memory"] for row in rows] == [
        f"opencl-{kind}" for kind in ("pageable", "alloc-host", "use-host")
    ]
    assert found["complete"]
    return reply, found["opencl"], rows


@pytest.mark.skipif(not POCL, reason="needs PoCL")
def test_transfers_through_opencl_name_their_platform(halocline):
    reply, opencl, rows = opencl_transfers(halocline, POCL)
    assert opencl["platform"] == "Portable Computing Language"
    assert f"{opencl['platform']}, and its device {opencl['device']}" in reply.stdout
    for row in rows:
        assert [size["bytes"] for size in row["sizes"]] == [1024 * 4**k for k in range(9)]
        assert all(size["to_host"]["min"] > 0 for size in row["sizes"])


def test_transfers_go_on_without_opencl(halocline):
    _, opencl, rows = opencl_transfers(halocline, "absent.so")
    assert opencl is None
    assert all(row["status"] == "unavailable" and "OpenCL" in row["reason"] for row in rows)


def test_transfers_check_what_comes_back(halocline):
    arguments = ("compare", "--transfers", "--device", "emulated")
    reply = halocline(*arguments, env=card("", faulty="pageable").env).expect(1)
    assert "did not come back" in reply.messages[0]


def test_a_transfer_that_fails_costs_no_earlier_results(halocline):
    arguments = ("compare", "--transfers", "--device", "emulated", "--repeat", 1)
    halocline(*arguments, env=card("", faulty="pinned").env).expect(1)
    found = json.loads((halocline.folder / "out" / "transfers.json").read_text())
    assert [row["memory"] for row in found["transfers"] if row["status"] == "ok"] == ["pageable"]
    assert not found["complete"]
    assert "running pinned" in found["warnings"][0]


def test_transfers_need_a_gpu(halocline):
    assert "GPU" in halocline("compare", "--transfers", "--device", "cpu").expect(2).messages[0]
    assert not contents(halocline.folder)
