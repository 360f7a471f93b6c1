"""The finite-volume scheme in NumPy, from its definition, sharing no code with the solver.

    C a du/dt = sum over faces of g (u_neighbour - u) + a (Q - B u)

It reads the same cases as the program, as far as their formulas are also Python.
"""

from __future__ import annotations

import numpy as np
from harness import Array, Case
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

# For each side: the cells beside it, and the shift and axis that bring the neighbour there.
SIDES = {
    "west": (np.s_[:, :1], 1, 1),
    "east": (np.s_[:, -1:], -1, 1),
    "south": (np.s_[:1, :], 1, 0),
    "north": (np.s_[-1:, :], -1, 0),
}
FUNCTIONS = {"sin": np.sin, "cos": np.cos, "exp": np.exp, "tanh": np.tanh, "pi": np.pi}


def _edges(extent: object, cells: object) -> Array:
    first, last = map(float, str(extent).split())
    return np.linspace(first, last, int(str(cells)) + 1)


class Mesh:
    """Places, areas and faces. Arrays broadcast to (ny, nx)."""

    def __init__(self, case: Case, variables=None) -> None:
        self.variables = variables or {}
        self.sphere = case.get("grid.geometry") == "sphere"
        self.names = ("lon", "lat") if self.sphere else ("x", "y")
        extents = ("0 360", "-90 90") if self.sphere else ("0 1", "0 1")
        self.x_edges = _edges(case.get(f"grid.{self.names[0]}", extents[0]), case["grid.nx"])
        self.y_edges = _edges(case.get(f"grid.{self.names[1]}", extents[1]), case["grid.ny"])
        self.x = 0.5 * (self.x_edges[1:] + self.x_edges[:-1])[None, :]
        self.y = 0.5 * (self.y_edges[1:] + self.y_edges[:-1])[:, None]
        self.radius = float(str(case.get("grid.radius", 6371e3))) if self.sphere else 1.0
        self.scale = self.radius * np.pi / 180 if self.sphere else 1.0
        self.dx = self.scale * np.ptp(self.x_edges) / self.x.size
        self.dy = self.scale * np.ptp(self.y_edges) / self.y.size

    def _shrink(self, y: Array) -> Array:
        if not self.sphere:
            return np.ones_like(y)
        return np.where(np.abs(y) == 90, 0.0, np.cos(np.radians(y)))

    @property
    def area(self) -> Array:
        height = self.radius * np.diff(np.sin(np.radians(self.y_edges)))[:, None]
        return self.dx * (height if self.sphere else self.dy) * np.ones((self.y.size, self.x.size))

    def face(self, side: str) -> tuple[Array, Array]:
        """The length of every cell's face on one side, and the distance between centres there."""
        ones = np.ones((self.y.size, self.x.size))
        if side in ("west", "east"):
            return self.dy * ones, self.dx * self._shrink(self.y) * ones
        edges = self.y_edges[:-1] if side == "south" else self.y_edges[1:]
        return self.dx * self._shrink(edges[:, None]) * ones, self.dy * ones

    def evaluate(self, formula: object, side: str = "", **variables) -> Array:
        """At the cells' centres, or on the outer faces of one side."""
        x = {"west": self.x_edges[None, :1], "east": self.x_edges[None, -1:]}.get(side, self.x)
        y = {"south": self.y_edges[:1, None], "north": self.y_edges[-1:, None]}.get(side, self.y)
        names = {**FUNCTIONS, self.names[0]: x, self.names[1]: y, **self.variables, **variables}
        return eval(str(formula).replace("^", "**"), names) * np.ones((y.size, x.size))


class Scheme:
    def __init__(self, case: Case, variables=None) -> None:
        self.mesh = mesh = Mesh(case, variables)
        self.used = mesh.evaluate(case.get("model.mask", 1)) >= 0.5
        self.initial = mesh.evaluate(case["model.initial"])
        self.diffusivity = {
            axis: mesh.evaluate(
                case.get(f"model.diffusivity_{name}", case.get("model.diffusivity", 1))
            )
            for axis, name in enumerate("yx")
        }
        self.face_mean = case.get("model.face_mean", "harmonic")
        self.storage = mesh.area * mesh.evaluate(case.get("model.capacity", 1))

        # A cell gains inflow - loss * u, besides what its neighbours give it.
        self.inflow = mesh.area * mesh.evaluate(case.get("model.source", 0))
        self.loss = mesh.area * mesh.evaluate(case.get("model.damping", 0))
        self.conductance = {side: self._between_cells(side) for side in SIDES}
        for side in SIDES:
            wraps = mesh.sphere and np.ptp(mesh.x_edges) == 360 and side in ("west", "east")
            default = "periodic" if wraps else "insulated"
            self._apply_boundary(side, str(case.get(f"boundary.{side}", default)))

    def _between_cells(self, side: str) -> Array:
        _, shift, axis = SIDES[side]
        own, other = self.diffusivity[axis], np.roll(self.diffusivity[axis], shift, axis)
        is_open = self.used & np.roll(self.used, shift, axis) & (own + other > 0)
        if self.face_mean == "arithmetic":
            mean = is_open * (own + other) / 2
        else:
            mean = np.divide(2 * own * other, own + other, out=np.zeros_like(own), where=is_open)
        length, distance = self.mesh.face(side)
        return mean * length / distance

    def _apply_boundary(self, side: str, rule: str) -> None:
        kind, _, formula = rule.partition(" ")
        if kind == "periodic":
            return
        beside = SIDES[side][0]
        length, distance = self.mesh.face(side)
        self.conductance[side][beside] = 0.0
        if kind == "insulated":
            return
        per_length = (self.diffusivity[SIDES[side][2]] / (distance / 2))[beside]
        value = self._wall_value(formula, side, kind, per_length)
        if kind == "fixed":
            self.loss[beside] += per_length * length[beside]
        self.inflow[beside] += length[beside] * (per_length if kind == "fixed" else 1) * value

    def _wall_value(self, formula, side, kind, per_length) -> Array:
        return self.mesh.evaluate(formula, side)

    @property
    def stability_limit(self) -> float:
        rate = (sum(self.conductance.values()) + self.loss) / self.storage
        return float(1 / rate[self.used].max())

    def state_after(self, steps: int, dt: float) -> Array:
        """Forward Euler. Cells that are left out are NaN."""
        u = np.where(self.used, self.initial, 0.0)
        for _ in range(steps):
            u = np.where(self.used, u + dt * self._gain(u) / self.storage, 0.0)
        return self._shown(u)

    def _gain(self, u: Array) -> Array:
        gain = self.inflow - self.loss * u
        for side, (_, shift, axis) in SIDES.items():
            gain = gain + self.conductance[side] * (np.roll(u, shift, axis) - u)
        return gain

    def _links(self):
        """The conductances between all cells, as a matrix."""
        index = np.arange(self.used.size).reshape(self.used.shape)
        return sum(
            sparse.csr_matrix(
                (
                    self.conductance[side].ravel(),
                    (index.ravel(), np.roll(index, shift, axis).ravel()),
                ),
                (index.size, index.size),
            )
            for side, (_, shift, axis) in SIDES.items()
        )

    def regions(self) -> list[Array]:
        """A mask for each set of cells that open faces join."""
        labels = connected_components(self._links() > 0)[1].reshape(self.used.shape)
        return [labels == label for label in np.unique(labels[self.used])]

    def _backward_euler(self, span: float):
        """The function from a state to that after the span, which may be infinite.

        Sparse LU alone loses as many digits as the coefficients span, so its answer is refined
        from residuals in long double.
        """
        shift = self.storage / span
        diagonal = sparse.diags((sum(self.conductance.values()) + self.loss + shift).ravel())
        kept = np.flatnonzero(self.used)
        solve = splu((diagonal - self._links()).tocsr()[kept][:, kept].tocsc()).solve

        def advance(before: Array) -> Array:
            u = before.astype(np.longdouble)
            for _ in range(10):
                residual = self._gain(u) - shift * (u - before)
                u[self.used] += solve(residual[self.used].astype(float))
            return u

        return advance

    def _shown(self, u: Array) -> Array:
        return np.where(self.used, u.astype(float), np.nan)

    def steady_state(self) -> Array:
        return self._shown(self._backward_euler(np.inf)(np.zeros(self.used.shape)))

    def exact_state_after(self, seconds: float) -> Array:
        """By the matrix exponential, from the eigenvectors of the operator's symmetric form."""
        kept = np.flatnonzero(self.used)
        scale = self.storage[self.used] ** -0.5
        diagonal = sparse.diags((sum(self.conductance.values()) + self.loss).ravel())
        matrix = (diagonal - self._links()).toarray()[kept][:, kept]
        rates, modes = eigh(scale[:, None] * matrix * scale)
        decay = np.maximum(rates * seconds, 1e-300)
        u = np.where(self.used, self.initial, 0.0)
        start = modes.T @ (u[self.used] / scale)
        forcing = seconds * modes.T @ (scale * self.inflow[self.used])
        u[self.used] = scale * (
            modes @ (np.exp(-decay) * start - np.expm1(-decay) / decay * forcing)
        )
        return self._shown(u)

    def backward_euler_state_after(self, steps: int, dt: float) -> Array:
        advance = self._backward_euler(dt)
        u = np.where(self.used, self.initial, 0.0)
        for _ in range(steps):
            u = advance(u)
        return self._shown(u)

    def implicit_state_after(self, steps: int, dt: float) -> Array:
        """A step in six parts by backward Euler, then TR-BDF2."""
        gamma = 2 - np.sqrt(np.longdouble(2))
        part, stage = (self._backward_euler(float(span)) for span in (dt / 6, gamma * dt / 2))
        u = np.where(self.used, self.initial, 0.0)
        for _ in range(6):
            u = part(u)
        for _ in range(steps - 1):
            middle = 2 * stage(u) - u
            u = stage(u + (middle - u) / (gamma * (2 - gamma)))
        return self._shown(u)
