"""Finds the best depth of each mode, and the best mode, for each count of GPUs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from .comparison import Link
from .measurements import Measurements
from .messages import InputError, counted
from .model import TOLERANCE, Model, Prediction, Run
from .tiles import Pair, ceil_div, choose_layout, distinct_tiles, fill_nodes

LEFT_OUT = (
    "Left out: contention in the network, noise over many ranks, and the link between cards. "
    "MPI's copy to its own rank stands in for its overhead on a network."
)
UNSHARED = "Each GPU is taken to have that bandwidth to itself; --link knows what a node shares."


@dataclass(frozen=True)
class Question:
    scaling: str  # weak or strong
    size: Pair  # of the tile if weak, of the grid if strong
    gpus: list[int]
    gpus_per_node: int
    link: Link
    modes: list[str]
    depths: list[int]


@dataclass(frozen=True)
class Choice:
    gpus: int
    nodes: int
    layout: Pair
    tile: Pair  # the largest
    mode: str
    depth: int
    step: Prediction
    beyond: tuple[str, ...]  # in what it is extrapolated


@dataclass(frozen=True)
class Projection:
    question: Question
    measurements: Measurements
    baseline: Choice
    choices: list[Choice]  # for each count and mode
    best: list[Choice]  # for each count
    obstacles: list[str]  # why modes are missing at some counts

    def efficiency(self, choice: Choice) -> float:
        shares = choice.gpus if self.question.scaling == "strong" else 1
        return self.baseline.step.seconds / (shares * choice.step.seconds)

    @property
    def title(self) -> str:
        question = self.question
        return (
            f"Predicted, not measured: {question.scaling} scaling of "
            f"{question.size[0]}x{question.size[1]} cells"
            f"{' per GPU' if question.scaling == 'weak' else ''}, "
            f"{counted(question.gpus_per_node, 'GPU')} a node, link {question.link}"
        )

    @property
    def notes(self) -> list[str]:
        base = self.baseline
        lines = [
            f"Fitted on {self.measurements.description}.",
            f"Baseline: one GPU with {base.tile[0]}x{base.tile[1]} cells and no network, at its "
            f"best: {base.mode}, depth {base.depth}, {base.step.seconds * 1e6:.2f} us a step, "
            f"predicted{' by extrapolation' if base.beyond else ''}.",
            *self.measurements.warnings,
            *(f"Not predicted: {obstacle}." for obstacle in self.obstacles),
        ]
        if any(choice.beyond for choice in self.best):
            lines.append("Extrapolated rows lie beyond what was measured, and are less sure.")
        if self.question.link.node_bandwidth == math.inf:
            lines.append(UNSHARED)
        return [*lines, LEFT_OUT]


def usual_depths(model: Model) -> list[int]:
    """Those measured, and whole passes between them."""
    measured = {timing.depth for timing, _ in model.samples}
    lengths = {timing.steps_per_pass for timing, _ in model.samples}
    passes = {depth for length in lengths for depth in range(length, max(measured), length)}
    return sorted(measured | {depth for depth in passes if depth > min(measured)})


def _fastest(choices: Iterable[Choice]) -> Choice:
    """An extrapolated time must win by more than the model's error."""
    return min(choices, key=lambda one: one.step.seconds * (1 + TOLERANCE * bool(one.beyond)))


def _choices(
    model: Model, periodic: tuple[bool, bool], question: Question, gpus: int
) -> list[Choice]:
    """Each mode that can be predicted, at its best depth."""
    layout = choose_layout(question.size if question.scaling == "strong" else None, gpus)
    if layout is None:
        raise InputError(f"the grid cannot give each of {gpus} GPUs a tile")
    parts = layout if question.scaling == "strong" else (1, 1)
    size = ceil_div(question.size[0], parts[0]), ceil_div(question.size[1], parts[1])
    deepest = min(question.size[k] // parts[k] for k in (0, 1) if periodic[k] or layout[k] > 1)
    depths = sorted({min(depth, deepest) for depth in question.depths})
    nodes = ceil_div(gpus, question.gpus_per_node)
    tiles = distinct_tiles(size, layout, periodic, fill_nodes(gpus, nodes))

    def choice(mode: str, depth: int) -> Choice:
        run = Run(mode, depth, steps=depth, network=question.link)
        step, beyond = model.step(run, tiles), model.beyond(run, tiles)
        return Choice(gpus, nodes, layout, size, mode, depth, step, beyond)

    obstacles = {mode: model.obstacle(mode, gpus, nodes) for mode in question.modes}
    if all(obstacles.values()):
        raise InputError(
            f"no mode can be predicted on {gpus} GPUs: {'; '.join(obstacles.values())}"
        )
    return [
        _fastest(choice(mode, depth) for depth in depths)
        for mode in question.modes
        if not obstacles[mode]
    ]


def project(measurements: Measurements, model: Model, question: Question) -> Projection:
    by_count = [_choices(model, measurements.periodic, question, gpus) for gpus in question.gpus]
    # Asking for a slow mode or depth must not lower the standard.
    depths = [*question.depths, *usual_depths(model)]
    anything = replace(question, modes=model.modes, depths=depths)
    most = by_count[-1][0]
    obstacles = (model.obstacle(mode, most.gpus, most.nodes) for mode in question.modes)
    return Projection(
        question,
        measurements,
        baseline=_fastest(_choices(model, measurements.periodic, anything, 1)),
        choices=[choice for choices in by_count for choice in choices],
        best=[_fastest(choices) for choices in by_count],
        obstacles=list(filter(None, obstacles)),
    )
