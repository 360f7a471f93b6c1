"""All that a report says, whatever its form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .comparison import Comparison
from .efficiency import Series, make_series
from .messages import counted
from .outcomes import Outcome
from .study import Study

# Settings that no job of a study may have to itself.
SHARED_SETTINGS = ("data.", "boundary.", "model.", "parallel.kernel", "parallel.overlap")


@dataclass(frozen=True)
class Findings:
    study: Study
    outcomes: list[Outcome]
    series: list[Series]
    title: str
    disclaimer: str | None  # why this is not GPU scaling
    checksums_agree: bool | None  # None if no two timings were of the same grid and steps
    notes: list[str]


def _listed(values: Iterable[object]) -> str:
    return ", ".join(str(value) for value in dict.fromkeys(values))


def _title(study: Study, results: list[Comparison]) -> str:
    title = f"{study.scaling.capitalize()} scaling of {study.case}"
    timing = next((timing for job in results for timing in job.timings), None)
    if timing is None:
        return title
    if study.scaling == "weak":
        title += f": {timing.tile[0]} x {timing.tile[1]} cells a rank"
    else:
        title += f": {timing.nx} x {timing.ny} cells"
    cards = _listed(card for job in results if job.device == "cuda" for card in job.cards)
    return f"{title}, on {cards}" if cards else title


def _checksum_groups(results: list[Comparison]) -> list[dict[str, list[str]]]:
    """For each grid and number of steps, which timings gave which checksum."""
    groups: dict[tuple[int, int, int], dict[str, list[str]]] = {}
    for job in results:
        for timing in job.timings:
            group = groups.setdefault((timing.nx, timing.ny, timing.steps), {})
            group.setdefault(timing.checksum, []).append(f"{timing.mode} on {job.ranks}")
    return [group for group in groups.values() if sum(map(len, group.values())) > 1]


def _baseline_notes(study: Study, series: list[Series]) -> Iterator[str]:
    baseline = min((line.points[0].gpus for line in series), default=None)
    if baseline is None:
        return
    smallest = study.jobs[0].gpus
    why = "" if baseline == smallest else f", since there are no results for {smallest}"
    yield f"The baseline is each mode's own speed on {counted(baseline, 'GPU')}{why}."
    for line in series:
        if line.points[0].gpus != baseline:
            yield f"For {line.label}, the baseline is {counted(line.points[0].gpus, 'GPU')}."


def _unavailable_notes(results: list[Comparison]) -> Iterator[str]:
    counts: dict[tuple[str, str], list[int]] = {}
    for job in results:
        for mode_and_reason in job.unavailable.items():
            counts.setdefault(mode_and_reason, []).append(job.ranks)
    for (mode, reason), gpus in counts.items():
        unit = "GPU" if gpus == [1] else "GPUs"
        yield f"{mode} was unavailable on {_listed(gpus)} {unit}: {reason}"


def _implicit_notes(results: list[Comparison]) -> Iterator[str]:
    if any(timing.parts is None for job in results for timing in job.timings):
        yield "The solver is implicit, so the share of the exchange that is hidden is not known."


def _conditions(study: Study, job: Comparison) -> dict[str, str]:
    found = {key: value for key, value in job.settings.items() if key.startswith(SHARED_SETTINGS)}
    found |= {"version": job.version, "device": job.device, "cards": _listed(sorted(job.cards))}
    if study.scaling == "strong":
        found["grid"] = _listed(f"{timing.nx} x {timing.ny}" for timing in job.timings)
        found["steps"] = _listed(timing.steps for timing in job.timings)
    return found


def _difference_notes(study: Study, results: list[Comparison]) -> Iterator[str]:
    """Jobs may wait for days, while the case is edited or the program rebuilt."""
    conditions = [_conditions(study, job) for job in results]
    for key in dict.fromkeys(key for job in conditions for key in job):
        values = list(dict.fromkeys(job.get(key, "unset") for job in conditions))
        if len(values) > 1:
            yield f"Warning: the jobs differ in {key}: {' and '.join(values)}."


def make_findings(study: Study, outcomes: list[Outcome]) -> Findings:
    results = [outcome.results for outcome in outcomes if outcome.results]
    series = make_series(results, study.depths)
    reasons = _listed(reason for job in results for reason in job.disclaimers)
    groups = _checksum_groups(results)
    mismatches = [
        "CHECKSUMS DIFFER: "
        + "; ".join(f"{value} for {_listed(who)}" for value, who in group.items())
        for group in groups
        if len(group) > 1
    ]
    agreement = ["Timings of the same grid and steps have the same checksum."] if groups else []
    return Findings(
        study=study,
        outcomes=outcomes,
        series=series,
        title=_title(study, results),
        disclaimer=f"Not GPU scaling: {reasons}" if reasons else None,
        checksums_agree=not mismatches if groups else None,
        notes=[
            *_baseline_notes(study, series),
            *_unavailable_notes(results),
            *_implicit_notes(results),
            *_difference_notes(study, results),
            *(mismatches or agreement),
        ],
    )
