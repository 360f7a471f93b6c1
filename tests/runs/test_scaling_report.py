"""halocline-scaling report, on results of the real program in which the tests set the times."""

from __future__ import annotations

import copy
import csv
import json
import sys
from pathlib import Path
from typing import Any

import pytest
from harness import SOURCE, Halocline, Reply
from slurm_site import CASE, SCALING, write_program

COUNTS = (1, 2, 4)


@pytest.fixture(scope="module")
def measured(module_halocline: Halocline) -> Any:
    options = ("--device", "emulated", "--modes", "pinned,managed,direct", "--steps", 8)
    case = module_halocline.write(CASE)
    module_halocline("compare", case, *options, "--repeat", 2, "--out", "out", ranks=2).expect(0)
    return json.loads((module_halocline.folder / "out" / "compare.json").read_text())


class Study:
    """A strong study of three jobs on cards of their own. Pinned takes 8, 5 and 4 us a step."""

    def __init__(self, halocline: Halocline, measured: Any) -> None:
        self.halocline = halocline
        self.folder = halocline.folder / "study"
        self.results = {gpus: copy.deepcopy(measured) for gpus in COUNTS}
        for gpus, step in zip(COUNTS, (8e-6, 5e-6, 4e-6)):
            (self.folder / f"gpus-{gpus}").mkdir(parents=True)
            machine = {"device": "cuda", "cards": ["H100"], "ranks": gpus, "ranks_per_card": 1}
            self.results[gpus]["machine"].update(machine)
            for run, slowness in zip(self.runs(gpus), (1, gpus)):
                median = step * slowness
                run["seconds_per_step"] = {"min": median / 2, "median": median, "max": median * 2}
        jobs = [
            {"gpus": gpus, "name": f"job{gpus}", "command": "", "id": "7", "refusal": None}
            for gpus in COUNTS
        ]
        self.manifest = {"format_version": 1, "kind": "study", "scaling": "strong", "jobs": jobs}
        self.manifest |= {"case": r"$\cost$.ini", "site": "", "directory": "", "depths": []}

    def runs(self, gpus: int) -> list[Any]:
        return [run for run in self.results[gpus]["runs"] if run["status"] == "ok"]

    def report(self, squeue: str = "true", draw: bool = False) -> Reply:
        """Drawing is slow, so most tests hide matplotlib behind a package that will not load."""
        (self.folder / "study.json").write_text(json.dumps(self.manifest))
        for gpus, results in self.results.items():
            (self.folder / f"gpus-{gpus}" / "compare.json").write_text(json.dumps(results))
        own = write_program(self.halocline.folder / "bin" / "squeue", squeue).parent
        env = {"PATH": f"{own}:{self.halocline.env['PATH']}"}
        if not draw:
            (own / "matplotlib.py").write_text("raise ImportError('hidden')")
            env["PYTHONPATH"] = str(own)
        return self.halocline.launch([*SCALING, "report", "study"], env)

    @property
    def summary(self) -> Any:
        return json.loads((self.folder / "scaling.json").read_text())

    def column(self, name: str, mode: str = "pinned") -> list[Any]:
        return [row[name] for row in self.summary["rows"] if row["mode"] == mode]


@pytest.fixture
def study(halocline: Halocline, measured: Any) -> Study:
    return Study(halocline, measured)


def test_strong_scaling(study: Study) -> None:
    text = study.report(draw=True).expect(0).stdout
    assert study.column("speed_up") == pytest.approx([1, 1.6, 2])
    assert study.column("efficiency") == pytest.approx([1, 0.8, 0.5])
    assert study.column("efficiency", "managed") == pytest.approx([1, 0.4, 0.125])
    assert (study.summary["format_version"], study.summary["checksums_agree"]) == (1, True)

    depth = study.runs(2)[0]["depth"]
    assert f"2 1 pinned {depth} 5.00 2.50 10.00 1.60 80.0%" in " ".join(text.split())
    assert "direct was unavailable on 1, 2, 4 GPUs" in text
    assert "Not GPU scaling" not in text
    assert "differ" not in text.lower()
    with (study.folder / "scaling.csv").open() as file:
        efficiencies = [float(row["efficiency"]) for row in csv.DictReader(file)]
    assert efficiencies == [row["efficiency"] for row in study.summary["rows"]]
    assert (study.folder / "scaling.png").read_bytes().startswith(b"\x89PNG")


def test_weak_scaling_without_matplotlib(study: Study) -> None:
    study.manifest["scaling"] = "weak"
    for gpus in COUNTS:
        for run in study.runs(gpus):
            run.update(nx=48 * gpus, checksum=f"of {gpus}")
    assert "needs matplotlib" in study.report().expect(0).stderr
    assert study.column("efficiency") == pytest.approx([1, 1.6, 2])
    assert study.column("speed_up") == pytest.approx([1, 3.2, 8])


def test_the_chart_shows_what_the_table_says(study: Study, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.syspath_prepend(SOURCE / "scripts" / "python")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    from halocline_scaling import chart, findings, outcomes
    from halocline_scaling.study import read_study

    study.results[2]["machine"]["ranks_per_card"] = 2
    study.results[4]["machine"]["ranks"] = 1
    study.report().expect(0)
    manifest = read_study(study.folder)
    found = findings.make_findings(manifest, outcomes.gather(study.folder, manifest))
    figure = chart.make_figure(found)

    axes = figure.axes[0]
    lines = {line.get_label(): list(line.get_ydata()) for line in axes.lines}
    assert lines["pinned"] == pytest.approx([1, 0.8])
    assert lines["managed"] == pytest.approx([1, 0.4])
    assert [label.get_text() for label in axes.get_xticklabels()] == ["1", "2", "4\nfailed"]
    assert "Not GPU scaling: ranks share a card" in [text.get_text() for text in figure.texts]


def test_a_lowered_depth_stays_in_its_line(study: Study) -> None:
    study.manifest["depths"] = [1, 16]
    for gpus, deep in zip(COUNTS, (16, 16, 12)):
        shallow_run, deep_run = study.runs(gpus)
        shallow_run["depth"] = 1
        deep_run.update(mode="pinned", depth=deep)
    study.report().expect(0)
    assert study.column("depth") == [1, 1, 1, 16, 16, 12]
    assert study.column("efficiency") == pytest.approx([1, 0.8, 0.5, 1, 0.4, 0.125])


def test_differences_between_jobs_are_flagged(study: Study) -> None:
    for run in study.runs(4):
        run["checksum"] = "other"
    study.results[4]["settings"]["model.diffusivity"] = "2"
    text = study.report().expect(1).stdout
    assert "CHECKSUMS DIFFER" in text
    assert "other for pinned on 4, managed on 4" in text
    assert "the jobs differ in model.diffusivity: 1 and 2" in text
    assert study.summary["checksums_agree"] is False


STARTED = "Job 7 started on n1\nsrun --kill-on-bad-exit=1 halocline compare failure.ini\n"
TIME_LIMIT = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 12:00 DUE TO TIME LIMIT ***\n"
CRASH = "halocline: a notice\nsrun: error: n1: task 0: Bus error\nJob 7 ended with exit code 135\n"
NO_PMI = "*** An error occurred in MPI_Init_thread\nJob 7 ended with exit code 1\n"
REFUSED = "halocline: a notice\nhalocline: no memory\nJob 7 ended with exit code 2\n"


@pytest.mark.parametrize(
    ("log", "squeue", "state", "cause"),
    [
        (None, "echo 'job1|PENDING|Priority'", "pending", "Priority"),
        (STARTED + CRASH, "echo 'job1|FAILED|x'; echo 'job1|PENDING|Held'", "pending", "Held"),
        (STARTED, "echo 'job1|RUNNING|None'", "running", "job.log"),
        (STARTED, "echo 'job1|NODE_FAIL|NodeDown'", "failed", "NODE_FAIL"),
        (STARTED + TIME_LIMIT, "true", "failed", "DUE TO TIME LIMIT"),
        (STARTED + CRASH, "true", "failed", "Bus error (exit code 135)"),
        (STARTED + REFUSED, "false", "failed", "no memory (exit code 2)"),
        (STARTED + NO_PMI, "true", "failed", "--mpi=pmix"),
        (STARTED, "true", "failed", "stops short"),
        (None, "true", "missing", "without writing a log"),
        (None, "echo 'no controller' >&2; false", "unknown", "no controller"),
    ],
    ids=lambda value: value if len(str(value)) < 10 else "",
)
def test_the_smallest_job_has_no_results(
    study: Study, log: str | None, squeue: str, state: str, cause: str
) -> None:
    del study.results[1]
    if log:
        (study.folder / "gpus-1" / "job.log").write_text(log)
    text = study.report(squeue).expect(0).stdout

    job = study.summary["jobs"][0]
    assert job["state"] == state
    assert cause in job["cause"]
    assert f"1 GPU: {state}: {job['cause']}" in text
    assert "speed on 2 GPUs, since there are no results for 1" in text
    assert study.column("baseline_gpus") == [2, 2]
    assert study.column("efficiency") == pytest.approx([1, 0.625])


def test_damaged_results_fail_only_their_job(study: Study) -> None:
    del study.results[1]
    (study.folder / "gpus-1" / "compare.json").write_text('{"format_version": 1, "ki')
    study.runs(4)[0]["seconds_per_step"]["median"] = 0
    text = study.report().expect(0).stdout
    assert "1 GPU: failed: study/gpus-1/compare.json is not JSON" in text
    assert "4 GPUs: failed: study/gpus-4/compare.json has a wrong value" in text
    assert study.column("gpus") == [2]


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (None, "not a study's folder"),
        ("[]", "not of the kind 'study'"),
        ('{"kind": "study", "format_version": 2}', "format_version 2"),
        ('{"kind": "study", "format_version": 1}', "lacks the key"),
    ],
)
def test_a_bad_manifest_is_refused(
    halocline: Halocline, tmp_path: Path, manifest: str | None, cause: str
) -> None:
    if manifest:
        (tmp_path / "study.json").write_text(manifest)
    (line,) = halocline.launch([*SCALING, "report", "."]).expect(2).stderr.splitlines()
    assert cause in line


def test_an_implicit_solver_is_reported_without_a_hidden_share(halocline: Halocline) -> None:
    options = ("--device", "emulated", "--modes", "pinned,managed", "--steps", 2, "--repeat", 1)
    implicit = ("--set", "time.scheme=implicit", "--set", "time.step=1e-3", "--out", "out")
    halocline("compare", halocline.write(CASE), *options, *implicit).expect(0)
    study = Study(halocline, json.loads((halocline.folder / "out/compare.json").read_text()))
    assert "The solver is implicit" in study.report().expect(0).stdout
    assert study.column("efficiency") == pytest.approx([1, 0.8, 0.5])
    assert study.column("hidden") == [None] * 3
