"""A case whose fields change, by the method of lines: scheme.py in space, and SciPy in time.

Nothing is held, predicted or linearised here, so the solver's results must converge to these.
"""

import numpy as np
from scheme import SIDES, Mesh, Scheme
from scipy.integrate import solve_ivp
from scipy.optimize import newton

YEAR = 31556952.0


class Instant(Scheme):
    """The equation at one time and state."""

    def __init__(self, case, t, u, data=None):
        names = {"t": t, "year": case.get("time.start_year", 2000) + t / YEAR, "u": u}
        self.u = u
        super().__init__(case, names | (data(t) if data else {}))

    def _wall_value(self, formula, side, kind, per_length):
        """`u` is the state on the face, which passes on what the wall brings in."""
        if "u" not in formula.replace("flux", ""):
            return self.mesh.evaluate(formula, side)
        inner = self.u[SIDES[side][0]]

        def value(face):
            return self.mesh.evaluate(formula, side, u=face.reshape(inner.shape)).ravel()

        def excess(face):
            passed = face if kind == "fixed" else per_length.ravel() * (face - inner.ravel())
            return value(face) - passed

        return value(np.atleast_1d(newton(excess, inner.ravel(), tol=1e-13))).reshape(inner.shape)

    def gain(self):
        return np.where(self.used, self._gain(np.where(self.used, self.u, 0.0)), 0.0)


def solution(case, end, data=None):
    """The state and the deep layer at `end`, with NaN where a cell is left out."""
    mesh = Mesh(case, data(0.0) if data else {})
    first = mesh.evaluate(case["model.initial"])
    deep = mesh.evaluate(case.get("deep.initial", case["model.initial"]))

    def change(t, both):
        u, deep = both.reshape(2, *first.shape)
        now = Instant(case, t, u, data)
        down = now.used * now.mesh.evaluate(case.get("deep.exchange", 0)) * (u - deep)
        top = (now.gain() - now.mesh.area * down) / now.storage
        return np.ravel([top, down / mesh.evaluate(case.get("deep.capacity", 1))])

    found = solve_ivp(change, (0, end), np.ravel([first, deep]), "DOP853", rtol=1e-10, atol=1e-12)
    used = mesh.evaluate(case.get("model.mask", 1)) >= 0.5
    return np.where(used, found.y[:, -1].reshape(2, *first.shape), np.nan)
