"""Predicts the time of a step. docs/scaling.md explains the model. All times are in seconds.

A cycle is one exchange and the steps that it allows. It lasts as long as the slower of two paths:
all the kernels, or the exchange and then the rim.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from .comparison import Link, Timing
from .curves import Curve, Point, mean_nearby
from .measurements import Measurements
from .tiles import CELL_BYTES, Pair, Tile, ceil_div, distinct_tiles, largest_batch

TOLERANCE = 0.15  # the error that the model is meant to stay within
IN_PIECES = {"pinned", "registered", "pageable"}
NODE_MODES = ("ipc", "pinned-shared")  # they leave MPI out within a node
BETWEEN_NODES = "pinned"  # and are this one beyond it
PART_SHARE = 4  # as in src/compare/trials.c
# One thread drives the staging and the link, so they hold each other up when their paces are
# close. A norm of this order, unlike the maximum, allows for that.
PIPELINE_NORM = 4

NO_LINK = Link()

KERNELS, EXCHANGE = "kernels", "exchange"


class Prediction(NamedTuple):
    seconds: float
    limit: str  # the slower path


@dataclass(frozen=True)
class Run:
    mode: str
    depth: int
    steps: int  # if not whole cycles, the last one is short, but has a whole exchange
    network: Link = NO_LINK  # carries the faces between nodes
    injected: Link = NO_LINK  # delays all that goes through MPI

    @property
    def cycles(self) -> list[Pair]:
        """How many there are, and of how many steps."""
        whole, rest = divmod(self.steps, self.depth)
        return [cycle for cycle in ((whole, self.depth), (1, rest)) if all(cycle)]


def _place(tile: Tile, depth: int) -> Point:
    """In doublings of the side and of the depth."""
    return math.log2(tile.cells) / 2, math.log2(depth)


def _timed_alone(timing: Timing) -> Run:
    """`compare` times the parts over fewer steps than the whole."""
    cycles = ceil_div(ceil_div(timing.steps, PART_SHARE), timing.depth)
    return Run(timing.chosen, timing.depth, min(timing.steps, cycles * timing.depth))


class Model:
    def __init__(self, measurements: Measurements) -> None:
        self.samples = [
            (timing, tile)
            for timing in measurements.timings
            for tile in distinct_tiles(timing.tile, (1, 1), measurements.periodic, [0])
        ]
        # The emulated device's kernels run on the thread that calls MPI, and so hide nothing.
        hides = measurements.sources[0].comparison.device != "emulated"
        self.overlaps = {
            timing.chosen: hides and timing.overlap and timing.chosen != "direct"
            for timing, _ in self.samples
        }
        self.modes = list(self.overlaps)
        self.kernels = {split: self._fit_kernels(split) for split in set(self.overlaps.values())}
        self.rim = self._fit_rim()
        self.exchange = {mode: self._fit_exchange(mode) for mode in self.modes}
        self.ratios = self._fit_ratios()

    def _steps_per_pass(self, tile: Tile) -> int:
        """That of the nearest size, since a GPU has another kernel for small tiles."""
        nearest = min(self.samples, key=lambda pair: abs(math.log(pair[1].cells / tile.cells)))
        return nearest[0].steps_per_pass

    def _fit_kernels(self, split: bool) -> dict[int, Curve]:
        """A pass against its cells, for each length of a pass.

        Modes share their kernels, if they split off the rim alike.
        """
        points: dict[int, list[Point]] = {}
        for timing, tile in self.samples:
            if self.overlaps[timing.chosen] == split:
                run = _timed_alone(timing)
                most = timing.steps_per_pass
                cells = tile.cells_per_pass(timing.depth, most)
                passes = sum(count * ceil_div(steps, most) for count, steps in run.cycles)
                seconds = timing.alone.kernels * run.steps / passes
                length = min(timing.depth, most)
                points.setdefault(length, []).append((cells, seconds))
        return {length: Curve(found) for length, found in points.items()}

    def _pass(self, split: bool, tile: Tile, steps: int) -> float:
        """The mean pass of a cycle. One shorter than any that was measured costs as much."""
        most = self._steps_per_pass(tile)
        cells = tile.cells_per_pass(steps, most)
        curves = self.kernels[split]
        by_length = Curve((length, curve(cells)) for length, curve in curves.items())
        return by_length(max(min(curves), min(steps, most)))

    def _fit_rim(self) -> Curve:
        """A pass against the tile's sides. The least is that of a rim with the card to itself."""
        least: dict[float, float] = {}
        for timing, tile in self.samples:
            if self.overlaps[timing.chosen]:
                seconds = timing.rim * timing.depth / ceil_div(timing.depth, timing.steps_per_pass)
                sides = tile.width + tile.height
                least[sides] = min(seconds, least.get(sides, math.inf))
        return Curve(least.items())

    def _fit_exchange(self, mode: str) -> Curve:
        """An exchange against its bytes."""
        points = []
        for timing, tile in self.samples:
            if timing.chosen == mode:
                steps = _timed_alone(timing).steps
                seconds = timing.alone.exchange * steps / ceil_div(steps, timing.depth)
                points.append((tile.halo_bytes(timing.depth), seconds))
        return Curve(points)

    def _fit_ratios(self) -> dict[tuple[str, str], list[tuple[Point, float]]]:
        """Whole runs over their slower path, by mode and path: parts disturb each other."""
        ratios: dict[tuple[str, str], list[tuple[Point, float]]] = {}
        for timing, tile in self.samples:
            run = Run(timing.chosen, timing.depth, timing.steps)
            exchange = self.exchange[run.mode](tile.halo_bytes(run.depth))
            expected = {EXCHANGE: 0.0, KERNELS: 0.0}
            for count, steps in run.cycles:
                kernels, rim = self._compute(run, tile, steps)
                expected[KERNELS] += count * kernels
                expected[EXCHANGE] += count * (exchange + rim)
            path = max(expected, key=expected.__getitem__)
            ratio = timing.seconds_per_step.median * run.steps / expected[path]
            ratios.setdefault((run.mode, path), []).append((_place(tile, run.depth), ratio))
        return ratios

    def _ratio(self, mode: str, path: str, place: Point) -> float:
        if (mode, path) in self.ratios:
            return mean_nearby(self.ratios[mode, path], place)
        # A mode that was never seen to hide its exchange must not beat those that were.
        others = [samples for (_, own), samples in self.ratios.items() if own == path == KERNELS]
        return max([1.0, *(mean_nearby(samples, place) for samples in others)])

    def _compute(self, run: Run, tile: Tile, steps: int) -> tuple[float, float]:
        """All the kernels of a cycle, and those that must wait for the exchange."""
        passes = ceil_div(steps, self._steps_per_pass(tile))
        split = self.overlaps[run.mode]
        kernels = passes * self._pass(split, tile, steps)
        if not split:
            return kernels, kernels
        return kernels, min(kernels, passes * self.rim(tile.width + tile.height))

    def _with_link(
        self, mode: str, faces: list[int], carried: list[int], link: Link, ratio: float
    ) -> float:
        """An exchange of which the link carries some faces.

        One batch of those passes through every stage, and the rest follow in a pipeline.
        """
        whole = ratio * self.exchange[mode](CELL_BYTES * sum(faces))
        if not carried:
            return whole
        first = largest_batch(carried) if mode in IN_PIECES else sum(carried)
        ahead = self.exchange[mode](CELL_BYTES * (first if mode in IN_PIECES else sum(faces)))
        staging = max(0.0, whole - ratio * ahead)
        carrying = CELL_BYTES * (sum(carried) - first) / link.bandwidth
        rest = math.pow(staging**PIPELINE_NORM + carrying**PIPELINE_NORM, 1 / PIPELINE_NORM)
        return whole - staging + link.latency + CELL_BYTES * first / link.bandwidth + rest

    def _exchange(
        self, run: Run, tile: Tile, mode: str, directions: tuple[Pair, ...], ratio: float
    ) -> float:
        """Of the faces in those directions, which travel in that mode."""
        faces = tile.faces(directions, run.depth)
        if mode in (*NODE_MODES, "direct"):
            return self._with_link(mode, faces, [], NO_LINK, ratio)
        far = tile.faces(tile.far, run.depth)
        share = sum(far) / sum(tile.faces(tile.leaving, run.depth)) if far else 1.0
        bandwidth = min(run.network.bandwidth, share * run.network.node_bandwidth)
        return max(
            self._with_link(mode, faces, far, Link(run.network.latency, bandwidth), ratio),
            self._with_link(mode, faces, faces, run.injected, ratio),
        )

    def _cycle(self, run: Run, tile: Tile, steps: int) -> Prediction:
        routes = [(run.mode, tile.neighbours)]
        if run.mode in NODE_MODES:
            routes = [(run.mode, tile.near), (BETWEEN_NODES, tile.far)]
        kernels, rim = self._compute(run, tile, steps)
        place = _place(tile, run.depth)
        paths = []
        for mode, directions in routes:
            if directions:
                ratio = self._ratio(mode, EXCHANGE, place)
                exchange = self._exchange(run, tile, mode, directions, ratio)
                paths.append(Prediction(exchange + ratio * rim, EXCHANGE))
                if self.overlaps[mode]:  # else that path already has all the kernels
                    paths.append(Prediction(kernels * self._ratio(mode, KERNELS, place), KERNELS))
        return max(paths, default=Prediction(kernels, KERNELS))

    def obstacle(self, mode: str, ranks: int, nodes: int) -> str:
        """Why a mode cannot be predicted; empty if it can."""
        if mode not in self.modes:
            return f"{mode} is not among the measurements"
        if mode == "direct" and ranks > 1:
            return "direct is only for one GPU"
        if mode in NODE_MODES and nodes > 1 and BETWEEN_NODES not in self.modes:
            return f"{mode} between nodes is {BETWEEN_NODES}, which is not among the measurements"
        return ""

    def step(self, run: Run, tiles: Collection[Tile]) -> Prediction:
        """All ranks keep the pace of the slowest."""
        cycles = [
            (count, max(self._cycle(run, tile, steps) for tile in tiles))
            for count, steps in run.cycles
        ]
        seconds = sum(count * cycle.seconds for count, cycle in cycles)
        return Prediction(seconds / run.steps, cycles[0][1].limit)

    def beyond(self, run: Run, tiles: Collection[Tile]) -> tuple[str, ...]:
        """In what a run lies outside the measurements of the modes that it uses."""
        modes = {run.mode}
        if run.mode in NODE_MODES and any(tile.far for tile in tiles):
            modes.add(BETWEEN_NODES)
        outside = set()
        for mode in modes:
            own = [(timing.depth, tile) for timing, tile in self.samples if timing.chosen == mode]
            cells, depths = [tile.cells for _, tile in own], [depth for depth, _ in own]
            if not all(min(cells) <= tile.cells <= max(cells) for tile in tiles):
                outside.add("size")
            if not min(depths) <= run.depth <= max(depths):
                outside.add("depth")
            most_bytes = max(tile.halo_bytes(depth) for depth, tile in own)
            if not outside and any(tile.halo_bytes(run.depth) > most_bytes for tile in tiles):
                outside.add("bytes")
        return tuple(sorted(outside))
