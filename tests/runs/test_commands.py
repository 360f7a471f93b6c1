"""The command line: help, the man page, info, check and the options of run."""

import json
import math
import re
import shutil
import subprocess

import pytest
from cases import GLOBE, SMALL
from harness import CPU, CUDA, SOURCE, contents

COMMANDS = ("run", "check", "compare", "smooth", "fill", "verify", "info", "bench")
MAN_PAGE = SOURCE / "docs" / "halocline.1"


def man_section(title):
    """What follows that heading of the man page, up to the next."""
    page = MAN_PAGE.read_text().replace("\\-", "-")
    parts = re.split(r"^\.S[HS] (.*)\n", page, flags=re.M)
    return parts[parts.index(title) + 1]


def man_options(section):
    """The options that have an entry of their own."""
    return set(re.findall(r"--[a-z-]+", " ".join(re.findall(r"^\.TP\n(.*)", section, re.M))))


@pytest.mark.smoke
def test_help_lists_the_commands_once(halocline):
    alone = halocline("--help").expect(0).stdout
    assert tuple(re.findall(r"^  (\w+)  +[A-Z]", alone, re.M)) == COMMANDS
    assert halocline("--help", ranks=3).expect(0).stdout == alone


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_an_example(halocline, command):
    text = halocline(command, "--help").expect(0).stdout
    assert "example" in text.lower()
    assert text.count(f"halocline {command}") >= 2


@pytest.mark.parametrize("command", COMMANDS)
def test_the_man_page_has_the_options_of_each_command(halocline, command):
    helped = re.findall(r"^  (--[a-z-]+)", halocline(command, "--help").expect(0).stdout, re.M)
    section = man_section(command)
    if "It takes the case options" in section:
        section += man_section("Case options")
    assert man_options(section) | {"--help"} == set(helped)
    assert f"halocline {command}" in man_section("SYNOPSIS")


def test_the_man_page_has_the_general_options_and_the_halo_modes(halocline, info):
    unindented = re.findall(r"^\S.*", halocline("--help").expect(0).stdout, re.M)
    helped = re.findall(r"--[a-z-]+", " ".join(unindented))
    assert man_options(man_section("OPTIONS")) == set(helped)
    bold = re.findall(r"^\.BR? (\S+)", man_section("Case options"), re.M)
    assert {entry["name"] for entry in info["devices"] + info["halo_modes"]} <= set(bold)


@pytest.mark.skipif(not shutil.which("groff"), reason="needs groff")
def test_the_man_page_formats_without_a_warning():
    command = ["groff", "-man", "-Tutf8", "-ww", "-z", MAN_PAGE]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stderr == ""


def test_version(halocline, info):
    assert halocline("--version").expect(0).stdout.split()[:2] == ["halocline", info["version"]]


def test_info_says_what_works_here(halocline, info, gpu):
    assert isinstance(info["format_version"], int)
    devices = {device["name"]: device["available"] for device in info["devices"]}
    assert devices == {"cpu": True, "emulated": True, "cuda": gpu["available"]}
    assert gpu["available"] or gpu["reason"]
    working = {(mode["device"], mode["name"]) for mode in info["halo_modes"] if mode["available"]}
    assert working >= {("cpu", "host"), ("emulated", "pinned"), ("emulated", "managed")}
    assert (("cuda", "pinned") in working) == gpu["available"]

    text = halocline("info", ranks=2).expect(0).stdout
    assert all(word in text for word in ("MPI", "cpu", "cuda", "pinned", "managed"))


@pytest.mark.smoke
def test_check_foretells_the_run_and_writes_nothing(halocline):
    path = halocline.write(GLOBE)
    before = contents(halocline.folder)
    alone = halocline("check", path, "--device", "cpu", "--json", "--ranks", 4).expect(0).json
    together = halocline("check", path, "--device", "cpu", "--json", ranks=4).expect(0).json
    assert contents(halocline.folder) == before

    summary = halocline.run(path, ranks=4).summary
    keys = ("version", "device", "halo", "ranks", "layout", "depth", "nx", "ny", "steps", "dt")
    for plan in (alone, together):
        assert isinstance(plan["format_version"], int)
        assert {key: plan[key] for key in keys} == {key: summary[key] for key in keys}


def test_check_names_the_limiting_cell(halocline):
    thin = "1 - 0.9 * (abs(x - 0.35) < 0.01) * (abs(y - 0.65) < 0.01)"
    path = halocline.write({**SMALL, "grid.nx": 10, "grid.ny": 10, "model.capacity": thin})
    text = halocline("check", path, "--device", "cpu", ranks=2).expect(0).stdout
    assert text.count("x = 0.35, y = 0.65") == 1
    assert all(word in text.lower() for word in ("step", "layout", "memory", "disk"))


def test_check_refuses_what_run_would(halocline):
    path = halocline.write({**SMALL, "time.step": 1})
    reply = halocline("check", path, "--device", "cpu").expect(2)
    assert reply.messages == [halocline.refusal(path)]


def test_check_plans_for_a_larger_machine(halocline):
    """The tiles have more than 2^31 cells each."""
    path = halocline.write({"grid.tile": "50000x50000", "model.initial": 1, "time.end": "10 steps"})
    reply = halocline("check", path, "--json", "--ranks", 64, "--device", "cuda").expect(0)
    plan = reply.json
    assert (plan["device"], plan["halo"], plan["ranks"]) == ("cuda", "pinned", 64)
    assert [plan["nx"], plan["ny"]] == [50000 * ranks for ranks in plan["layout"]]
    assert math.prod(plan["layout"]) == 64


def test_a_very_long_run_gets_a_warning(halocline):
    path = halocline.write({**SMALL, "time.end": "1 d"})
    reply = halocline("check", path, "--device", "cpu", "--json").expect(0)
    assert reply.json["steps"] > 1e7
    assert any("steps" in message and "x = " in message for message in reply.messages)


def test_overrides_win_over_the_file_and_the_last_wins(halocline):
    sets = ("grid.nx=9", "model.initial=x >= 0 ? 4 : 0", "grid.nx=11")
    summary = halocline.run(SMALL, *(word for text in sets for word in ("--set", text))).summary
    assert (summary["nx"], summary["min"], summary["max"]) == (11, 4, 4)


def test_defaults_pick_a_device_and_say_which(halocline, gpu):
    (halocline.folder / "cases").mkdir()
    reply = halocline("run", halocline.write(SMALL, "cases/small.ini")).expect(0)
    summary = json.loads((halocline.folder / "out" / "summary.json").read_text())
    expected = CUDA[0] if gpu["available"] else CPU
    assert (summary["device"], summary["halo"]) == (expected.device, expected.halo)
    assert expected.device in reply.stdout + reply.stderr


def test_tile_sets_the_cells_per_rank(halocline):
    run = halocline.run({**SMALL, "grid.tile": "12x7", "parallel.layout": "1x3"}, ranks=3)
    assert run.final.shape == (21, 12)
    assert run.checksum == halocline.run({**SMALL, "grid.nx": 12, "grid.ny": 21}).checksum
