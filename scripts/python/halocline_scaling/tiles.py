"""A rank's work and messages, as src/grid/tile.c and src/halo/route.c lay them out."""

from __future__ import annotations

import math
from dataclasses import dataclass

Pair = tuple[int, int]

CELL_BYTES = 8
PIECE_CELLS = 65536  # of the staged modes
DIRECTIONS = ((0, -1), (0, 1), (-1, 0), (1, 0), (-1, -1), (1, -1), (-1, 1), (1, 1))


def ceil_div(number: int, divisor: int) -> int:
    return -(-number // divisor)


@dataclass(frozen=True)
class Tile:
    width: int
    height: int
    near: tuple[Pair, ...]  # the directions of the neighbours on its node
    far: tuple[Pair, ...]  # and of those on others

    @property
    def cells(self) -> int:
        return self.width * self.height

    @property
    def neighbours(self) -> tuple[Pair, ...]:
        return tuple(way for way in DIRECTIONS if way in self.near or way in self.far)

    def faces(self, directions: tuple[Pair, ...], depth: int) -> list[int]:
        """The cells that go each way."""
        return [
            (depth if dx else self.width) * (depth if dy else self.height) for dx, dy in directions
        ]

    def halo_bytes(self, depth: int) -> int:
        return CELL_BYTES * sum(self.faces(self.neighbours, depth))

    def cells_per_pass(self, steps: int, steps_per_pass: int) -> float:
        """The mean over a cycle: a pass also covers the ghost cells that later ones need."""
        neighbours = self.neighbours
        depths = range(steps - steps_per_pass, 0, -steps_per_pass)
        ghosts = sum(sum(self.faces(neighbours, depth)) for depth in depths)
        return self.cells + ghosts / ceil_div(steps, steps_per_pass)


def largest_batch(faces: list[int]) -> int:
    """In cells. A staged mode cuts each face into equal pieces, and moves small ones together."""
    largest = batch = 0
    for cells in faces:
        pieces = ceil_div(cells, PIECE_CELLS)
        piece = ceil_div(cells, pieces)
        for _ in range(min(pieces, 2)):  # any more repeat the second
            batch = batch + piece if batch + piece <= PIECE_CELLS else piece
            largest = max(largest, batch)
    return largest


def choose_layout(grid: Pair | None, ranks: int) -> Pair | None:
    """The one with the shortest sides, or without a grid the squarest. None if none fits."""
    nx, ny = grid or (1 << 40, 1 << 40)
    layouts = [
        (across, ranks // across)
        for small in range(1, math.isqrt(ranks) + 1)
        if ranks % small == 0
        for across in (small, ranks // small)
        if across <= nx and ranks // across <= ny
    ]
    return min(layouts, key=lambda one: ceil_div(nx, one[0]) + ceil_div(ny, one[1]), default=None)


def distinct_tiles(size: Pair, layout: Pair, periodic: tuple[bool, bool], nodes: int) -> set[Tile]:
    """One for each way in which ranks are surrounded, when they fill the nodes in order."""
    across, up = layout
    per_node = ceil_div(across * up, nodes)
    tiles = set()
    for rank in range(across * up):
        near: list[Pair] = []
        far: list[Pair] = []
        for dx, dy in DIRECTIONS:
            column, row = rank % across + dx, rank // across + dy
            if (periodic[0] or 0 <= column < across) and (periodic[1] or 0 <= row < up):
                other = row % up * across + column % across
                (near if other // per_node == rank // per_node else far).append((dx, dy))
        tiles.add(Tile(*size, tuple(near), tuple(far)))
    return tiles
