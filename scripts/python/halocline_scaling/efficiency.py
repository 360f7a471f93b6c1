"""Speed-up and efficiency, each mode and depth against itself on the fewest GPUs."""

from __future__ import annotations

from dataclasses import dataclass

from .comparison import Comparison, Timing


@dataclass(frozen=True)
class Point:
    gpus: int
    nodes: int
    timing: Timing
    baseline: int  # GPUs
    speed_up: float  # in cell updates a second, so it serves for weak and strong scaling alike

    @property
    def efficiency(self) -> float:
        return self.speed_up * self.baseline / self.gpus


@dataclass(frozen=True)
class Series:
    mode: str
    depth: int | None  # as asked for, if several were
    points: list[Point]  # by rising count

    @property
    def label(self) -> str:
        return self.mode if self.depth is None else f"{self.mode}, depth {self.depth}"


def _by_depth(timings: list[Timing], depths: list[int]) -> dict[int | None, Timing]:
    """A small tile lowers a depth, and the timing then stands for the depth that was asked for."""
    if len(depths) < 2 or (timings[0].mode == "auto" and len(timings) == 1):
        return {None: timings[0]}
    found: dict[int | None, Timing] = {}
    for depth in depths:
        if fitting := [timing for timing in timings if timing.depth <= depth]:
            found[depth] = max(fitting, key=lambda timing: timing.depth)
    return found


def make_series(results: list[Comparison], depths: list[int]) -> list[Series]:
    """The results are by rising count."""
    lines: dict[tuple[str, int | None], list[Point]] = {}
    for job in results:
        for mode in dict.fromkeys(timing.mode for timing in job.timings):
            timings = [timing for timing in job.timings if timing.mode == mode]
            for depth, timing in _by_depth(timings, depths).items():
                points = lines.setdefault((mode, depth), [])
                baseline, first = (
                    (points[0].gpus, points[0].timing) if points else (job.ranks, timing)
                )
                speed_up = timing.cells_per_second / first.cells_per_second
                points.append(Point(job.ranks, job.nodes, timing, baseline, speed_up))
    return [Series(mode, depth, points) for (mode, depth), points in lines.items()]
