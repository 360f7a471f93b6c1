"""Gathers a study into a table and a chart of efficiency by mode.

It uses the jobs that have finished, and says what has become of the others. It writes
scaling.csv, scaling.json and scaling.png, replacing earlier ones. The exit code is 1 if checksums
differ or no job has results.

Example:
  halocline-scaling report weak-study
"""

from __future__ import annotations

import argparse
from pathlib import Path

from . import tables
from .findings import Findings, make_findings
from .interpreter import prefer_python_with_matplotlib
from .messages import notify
from .outcomes import gather
from .study import read_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", type=Path, help="the folder that submit made")
    parser.add_argument("--out", metavar="DIR", type=Path, help="for the files; default STUDY")


def write_files(folder: Path, findings: Findings) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    table, summary, picture = (folder / f"scaling.{suffix}" for suffix in ("csv", "json", "png"))
    tables.write_csv(table, findings)
    tables.write_summary(summary, findings)
    try:
        from .chart import write_chart
    except ImportError as error:
        notify(f"{picture} was not drawn, for that needs matplotlib: {error}")
        return [table, summary]
    write_chart(picture, findings)
    return [table, summary, picture]


def perform(options: argparse.Namespace) -> int:
    study = read_study(options.study)
    prefer_python_with_matplotlib()
    findings = make_findings(study, gather(options.study, study))
    print(tables.as_text(findings))
    if not findings.series:
        notify("no job has results, so nothing was written")
        return 1
    written = write_files(options.out or options.study, findings)
    print("\nWrote", ", ".join(map(str, written)))
    return 1 if findings.checksums_agree is False else 0
