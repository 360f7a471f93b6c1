"""A run that is told to stop leaves a checkpoint, and goes on from it as if it never had."""

import json
import os
import signal
import time

import pytest
from cases import SMALL, WORLD
from harness import BINARY, MPIRUN, TIMEOUT, assert_same_bits, read_state

ENDLESS = {**SMALL, "time.end": "1e15 steps", "checkpoint.every": "never"}


def summary_of(halocline):
    return json.loads((halocline.folder / "out" / "summary.json").read_text())


def assert_stopped(halocline, cause):
    summary = summary_of(halocline)
    assert (summary["status"], summary["stopped_by"]) == ("stopped", cause)
    assert summary["time"] == summary["steps"] * summary["dt"]
    checkpoint = halocline.folder / "out" / f"checkpoint-{summary['steps']:012d}.h5"
    assert summary["checksum"] in halocline("verify", checkpoint).expect(0).stdout
    assert not {"final.nc", "final.h5", "STOP"} & set(os.listdir(halocline.folder / "out"))
    return summary


@pytest.mark.parametrize(
    ("cause", "ranks"),
    [
        ("SIGUSR1", 1),
        ("SIGUSR1", 2),
        ("SIGTERM", 1),
        ("SIGINT", 1),
        ("the file STOP", 3),
        ("the file STOP", 1),
    ],
)
def test_a_request_stops_all_ranks_at_one_step(halocline, cause, ranks):
    launcher = [*MPIRUN, "-n", ranks] if ranks > 1 else []
    folder = halocline.folder / "out"
    with halocline.started([*launcher, BINARY, "run", halocline.write(ENDLESS)]) as process:
        deadline = time.monotonic() + TIMEOUT
        while not (folder / "snapshot-000000000000.nc").exists():
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.01)
        if cause.startswith("SIG"):
            process.send_signal(getattr(signal, cause))
        elif ranks > 1:
            (folder / "STOP").touch()
        else:  # together with a batch system's warning
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
            (folder / "STOP").touch()
            process.send_signal(signal.SIGUSR1)
            process.send_signal(signal.SIGCONT)
        _, stderr = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 75, stderr
    assert stderr.count(f"stopped by {cause}") == 1
    steps = assert_stopped(halocline, cause)["steps"]
    assert steps > 0
    case = {**ENDLESS, "time.end": f"{steps + 7} steps"}
    assert halocline.run(case, "--restart", out="out").checksum == halocline.run(case).checksum


def test_a_run_that_keeps_stopping_ends_like_one_that_never_did(halocline):
    """With no time at all, each launch takes only its first stride."""
    case = {**WORLD, "time.end": "7 steps", "output.every": "3 steps", "output.average": "on"}
    path = halocline.write(case | {"time.wall_limit": "0.001 s"})
    for step in range(1, 7):
        halocline("run", path, "--restart", ranks=1 + (step == 4)).expect(75)
        assert summary_of(halocline)["steps"] == step
    run = halocline.run(case, "--restart", out="out")
    whole = halocline.run(case)
    assert (run.checksum, run.diagnostics) == (whole.checksum, whole.diagnostics)
    assert run.steps_of("snapshot") == whole.steps_of("snapshot") == [0, 3, 6, 7]
    for step in (3, 6, 7):
        assert_same_bits(read_state(run.snapshot(step)), read_state(whole.snapshot(step)))


def test_a_file_that_is_there_at_the_start_is_obeyed(halocline):
    (halocline.folder / "out").mkdir()
    (halocline.folder / "out" / "STOP").touch()
    halocline("run", halocline.write(SMALL)).expect(75)
    assert assert_stopped(halocline, "the file STOP")["steps"] == 0
    assert halocline.run(SMALL, "--restart", out="out").checksum == halocline.run(SMALL).checksum


@pytest.mark.parametrize("limit", ["1 s", "0-00:00:01"])
def test_the_wall_limit(halocline, limit):
    halocline("run", halocline.write(ENDLESS | {"time.wall_limit": limit})).expect(75)
    assert_stopped(halocline, "the wall limit")


def fake_squeue(halocline, answer):
    script = halocline.folder / "squeue"
    script.write_text(f'#!/bin/sh\n[ "$*" = "-h -j 77 -o %L" ] && echo "{answer}"\n')
    script.chmod(0o755)
    return {"PATH": f"{halocline.folder}:{os.environ['PATH']}", "SLURM_JOB_ID": "77"}


def test_the_limit_defaults_to_the_end_of_the_job(halocline):
    path = halocline.write(ENDLESS)
    halocline("run", path, env={"SLURM_JOB_END_TIME": str(int(time.time()) + 2)}).expect(75)
    halocline("run", path, "--restart", env=fake_squeue(halocline, "0:02")).expect(75)
    assert_stopped(halocline, "the wall limit")


@pytest.mark.parametrize(
    ("answer", "limit", "warns"),
    [("1-02:03:04", None, 0), ("UNLIMITED", None, 0), ("0:01", "none", 0), ("soon", None, 1)],
)
def test_a_job_with_time_enough_finishes(halocline, answer, limit, warns):
    case = {**SMALL, "time.end": "500 steps", "time.wall_limit": limit}
    reply = halocline("run", halocline.write(case), env=fake_squeue(halocline, answer)).expect(0)
    assert sum("time.wall_limit" in message for message in reply.messages) == warns


@pytest.mark.parametrize("limit", ["90", "1:30", "1:60:00", "0 s", "-1 h", "1-2-3:0:0"])
def test_a_limit_that_is_unclear_is_refused(halocline, limit):
    assert "time.wall_limit" in halocline.refusal({**SMALL, "time.wall_limit": limit})
