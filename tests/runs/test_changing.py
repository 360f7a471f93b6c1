"""Fields and walls that follow time and the state, and the deep layer: their order in time, their
bits, and how a run ends when they go wrong."""

import functools

import numpy as np
import pytest
from harness import CPU, CUDA, DEVICES, EXCHANGING_MODES, TRUSTING, assert_same_bits, emulated
from lines import Instant, solution
from scheme import Scheme
from scipy.linalg import expm

END = 0.4
PLATE = {
    "grid.nx": 11,
    "grid.ny": 9,
    "model.initial": "1 + 0.5 * cos(pi * x) * cos(pi * y)",
    "model.diffusivity": 0.05,
    "time.end": END,
    "time.tolerance": 1e-12,
}
HOLE = {"model.mask": "(x - 0.5)^2 + (y - 0.5)^2 > 0.03"}
RING = {"boundary.west": "periodic", "boundary.east": "periodic"}
DEEP = {"deep.capacity": "2 + x", "deep.exchange": "3 * y", "deep.initial": "x"}
# Between them they have every form of the update, and every term by cell, by row and for all.
CHANGES = {
    "source-for-all": {"model.source": "sin(9 * t)"},
    "all-for-all": {
        "model.source": "t",
        "model.damping": "1 + t",
        "model.diffusivity_x": "0.05 + t / 9",
        "boundary.north": "fixed 1",
    },
    "by-row": {
        "model.diffusivity": "0.05 + 0.1 * t * y",
        "model.source": "y * t",
        "model.damping": "y + t",
        "boundary.west": "flux 0.1",
    },
    "by-row-masked": HOLE | {"model.diffusivity_y": "0.05 + t / 9", "model.damping": "y * t"},
    "moving-source": RING | {"model.source": "exp(-9 * (x - t)^2)", "model.capacity": "1 + x"},
    "flux-in-time": {"boundary.south": "flux x * sin(9 * t)", "boundary.east": "flux t"},
    "k-of-u": HOLE | RING | {"model.diffusivity": "0.04 * u^2"},
    "k-of-u-walls": {
        "model.diffusivity_x": "0.03 * u * (1 + t)",
        "model.face_mean": "arithmetic",
        "model.capacity": "1 + y",
        "boundary.west": "fixed 1 + 0.5 * cos(pi * y)",
    },
    "reaction": {"model.source": "3 * u * (1.2 - u)"},
    "damping-of-u": HOLE | {"model.damping": "u^2"},
    "robin": {"boundary.west": "flux 0.3 * (1.5 - u)", "boundary.north": "flux -0.1 * u^4 * x"},
    "robin-in-time": HOLE | {"boundary.east": "flux (1 + t) * (1 - 0.5 * cos(pi * y) - u) + t"},
    "deep": DEEP,
    "deep-and-all": HOLE
    | DEEP
    | {"deep.exchange": "1 + t + u", "model.capacity": "1 + x", "model.damping": 2},
}
EVERYTHING = (
    PLATE
    | CHANGES["deep-and-all"]
    | RING
    | {
        "grid.nx": 37,
        "grid.ny": 29,
        "model.diffusivity": "0.01 * u^2 * (1 + t)",
        "model.source": "x * t - u^3",
        "boundary.south": "flux 0.3 * (t - u)",
        "boundary.north": "fixed 1 + t * x",
        "time.step": 0.002,
        "time.end": "23 steps",
        "time.update_every": "5 steps",
        "time.tolerance": 1e-9,
        "output.fields": "flux_x, flux_y",
    }
)
ORDERS = {"explicit": 1, "backward-euler": 1, "exponential": 2, "implicit": 2}
SCHEMES = ("explicit", "exponential", "implicit")


@functools.cache
def exact(name):
    return solution(PLATE | CHANGES[name], END)


def error_of(halocline, case, steps, expected, on=CPU):
    run = halocline.run(case | {"time.step": END / steps}, on=on)
    found = [run.final, run.field("deep")] if "deep.capacity" in case else [run.final]
    return np.nanmax(np.abs(found - expected[: len(found)]))


def assert_order(errors, order, most):
    assert 0.85 * order < np.log2(errors[0] / errors[1]), errors
    assert errors[1] < most, errors


@pytest.mark.parametrize("on", [CPU.param(), CUDA[0].param()])
@pytest.mark.parametrize("scheme", ORDERS)
@pytest.mark.parametrize("name", CHANGES)
def test_order_in_time(halocline, name, scheme, on):
    case = PLATE | CHANGES[name] | {"time.scheme": scheme}
    errors = [error_of(halocline, case, steps, exact(name), on) for steps in (40, 80)]
    assert_order(errors, ORDERS[scheme], 1e-2 if ORDERS[scheme] == 1 else 2e-4)


@pytest.mark.parametrize("scheme", ["exponential", "implicit"])
def test_longer_spans_keep_the_order(halocline, scheme):
    case = PLATE | CHANGES["deep-and-all"] | {"time.scheme": scheme, "time.update_every": "4 steps"}
    errors = [error_of(halocline, case, steps, exact("deep-and-all")) for steps in (80, 160)]
    assert_order(errors, 2, 1e-3)


def test_implicit_takes_a_fixed_wall_at_its_stages(halocline):
    """On a fine grid, a wall that is held at the middle of each step gives only first order."""
    case = {"grid.nx": 1, "grid.ny": 200, "model.initial": 0, "time.end": END}
    case |= {"boundary.north": "fixed sin(9 * t)^2", "time.scheme": "implicit"}
    # The cells, then 1, cos(18 t) and sin(18 t). The wall is (1 - cos(18 t)) / 2.
    rates = np.zeros((203, 203))
    rates[:200, :200] = 200**2 * (
        np.eye(200, k=1) + np.eye(200, k=-1) - np.diag([1, *[2] * 198, 3])
    )
    rates[199, 200:202] = 200**2, -(200**2)
    rates[201, 202], rates[202, 201] = -18, 18
    expected = expm(END * rates)[None, :200, 200:202].sum(axis=2, keepdims=True)
    assert_order([error_of(halocline, case, steps, expected) for steps in (40, 80)], 2, 2e-4)


def test_fields_are_held_at_the_middle_of_each_span(halocline):
    """0.25 s are three steps of 0.1 s, and then two."""
    case = {"grid.nx": 1, "grid.ny": 1, "model.initial": 0, "model.source": "t^2"}
    case |= {"time.step": 0.1, "time.end": "6 steps", "time.update_every": 0.25}
    expected = 0.3 * 0.15**2 + 0.2 * 0.4**2 + 0.1 * 0.65**2
    assert halocline.run(case).final[0, 0] == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("scheme", ["exponential", "implicit", "backward-euler"])
@pytest.mark.parametrize(
    "stiff",
    [
        {"model.source": "1e4 * (2 - u)"},
        {"boundary.west": "flux 1e4 * (2 - u)", "model.diffusivity": 100},
    ],
)
def test_what_damps_is_stable_in_long_steps(halocline, scheme, stiff):
    run = halocline.run(PLATE | stiff | {"time.scheme": scheme, "time.step": END / 8})
    np.testing.assert_allclose(run.final, 2, atol=1e-5)


@pytest.mark.parametrize("scheme", ORDERS)
@pytest.mark.parametrize("steps", [20, 23])
def test_the_layers_keep_their_heat(halocline, scheme, steps):
    case = PLATE | DEEP | HOLE | {"model.capacity": "1 + y", "time.scheme": scheme}
    case |= {"time.step": 0.01, "time.end": f"{steps} steps", "time.update_every": "5 steps"}
    run, plain = halocline.run(case), Scheme(case)
    below = plain.mesh.area * plain.mesh.evaluate(case["deep.capacity"])
    before = (plain.storage * plain.initial + below * plain.mesh.evaluate("x"))[plain.used].sum()
    assert np.nansum(plain.storage * run.final + below * run.field("deep")) == pytest.approx(
        before, rel=1e-12
    )
    assert abs(run.summary["total"] - run.diagnostics[0]["total"]) > 0.01


def outcome(run):
    return np.array([run.final, *map(run.field, ("deep", "flux_x", "flux_y"))]).reshape(-1, 37)


def layouts():
    yield CPU.param(4, {"parallel.depth": 3}, name="4")
    yield CPU.param(1, {"parallel.kernel": "reference"}, name="reference")
    yield emulated("auto").param(2, {})
    yield emulated("direct", "random").param(1, {})
    yield emulated("pinned", "early").param(6, {"parallel.depth": 7})
    for halo in EXCHANGING_MODES:
        yield emulated(halo).param(2, TRUSTING)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(("on", "ranks", "more"), list(layouts()))
def test_same_bits_on_any_ranks(halocline, scheme, on, ranks, more):
    case = EVERYTHING | {"time.scheme": scheme}
    if scheme == "implicit" and on.device == "emulated":  # whose solves are slow
        case |= {"time.end": "3 steps", "time.update_every": "2 steps"}
    assert_same_bits(
        outcome(halocline.run(case | more, on=on, ranks=ranks)), outcome(halocline.run(case))
    )


@pytest.mark.cuda
@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("size", [(37, 29), (1300, 1250)])
def test_the_gpu_has_the_bits_of_the_cpu(halocline, scheme, size):
    """The formulas have only + - * and /. A solve agrees to its tolerance."""
    case = EVERYTHING | {"time.scheme": scheme, "grid.nx": size[0], "grid.ny": size[1]}
    case |= {"time.step": 2.0 / size[0] ** 2}
    gpu, cpu = halocline.run(case, on=CUDA[0]), halocline.run(case)
    assert halocline.run(case, on=CUDA[0], ranks=2).checksum == gpu.checksum
    for name in ("temperature", "deep", "flux_x", "flux_y"):
        np.testing.assert_allclose(
            gpu.field(name), cpu.field(name), rtol=0, atol=1e-7 * (scheme == "implicit")
        )


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_same_bits_in_every_form(halocline, name, scheme):
    case = PLATE | CHANGES[name] | {"time.scheme": scheme, "time.step": 0.01, "time.end": "7 steps"}
    case |= {"time.update_every": "3 steps"}
    on = CPU if scheme == "implicit" else emulated("pinned")  # whose solves are slow
    assert halocline.run(case, on=on, ranks=4).checksum == halocline.run(case).checksum


@pytest.mark.parametrize("on", [on.param() for on in DEVICES])
@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("stop", [10, 12], ids=["at-an-update", "between-updates"])
def test_same_bits_across_restarts_and_snapshots(halocline, on, scheme, stop):
    case = EVERYTHING | {"time.scheme": scheme}
    halocline.run(case | {"time.end": f"{stop} steps"}, on=on, out="parts", ranks=2)
    rest = halocline.run(case | {"output.every": "3 steps"}, "--restart", on=on, out="parts")
    assert_same_bits(outcome(rest), outcome(halocline.run(case, on=on)))


@pytest.mark.parametrize("scheme", ["explicit", "implicit"])
def test_a_field_that_only_seems_to_change_is_the_still_one(halocline, scheme):
    """The device assembles the equation as the host does."""
    still = PLATE | HOLE | {"time.scheme": scheme, "time.step": 0.01, "model.capacity": "1 + x"}
    fields = {"model.diffusivity": "0.05 + 0.01 * x", "model.source": "x * y", "model.damping": "y"}
    fields |= {"boundary.west": "fixed y", "boundary.north": "flux x"}
    seeming = {key: f"{value} + 0 * t" for key, value in fields.items()}
    assert halocline.run(still | seeming).checksum == halocline.run(still | fields).checksum


FUNCTIONS = {
    **{
        name: getattr(np, name)
        for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log", "log2", "log10")
    },
    **{name: getattr(np, name) for name in ("sqrt", "abs", "sign", "floor", "ceil", "rint")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "tanh")},
}
FORMULAS = [
    *(f"{name}(U)" for name in (*FUNCTIONS, "ln", "round", "erf", "erfc")),
    *(f"{name}(U, 0.4 + y)" for name in ("atan2", "hypot", "pow", "mod", "min", "max", "distance")),
    *(f"(U {sign} 0.5)" for sign in ("<", "<=", ">", ">=", "==", "!=", "&&", "||", "^", "/")),
    "acosh(1 + U) + 2^U + U^3 + (U + 1)^4 + min(U) + max(0.3, U, y)",
    "(U > 0.5 ? -U : y > 0.5 ? 7 : U * U) + (U + U + U - U) * point(0.5, 0.5)",
    "(" + " + ".join(["U * (1 - U)"] * 30) + ")",
]


@pytest.mark.parametrize("on", [on.param() for on in DEVICES])
def test_the_device_evaluates_as_the_host_does(halocline, on):
    case = {"grid.nx": 70, "grid.ny": 3, "model.initial": "x", "model.diffusivity": 0}
    case |= {"time.step": 1e-3, "time.end": "1 steps"}
    for first in range(0, len(FORMULAS), 12):
        source = " + ".join(f"{k + 1} * {each}" for k, each in enumerate(FORMULAS[first:][:12]))
        host = halocline.run(case | {"model.source": source.replace("U", "x")})
        device = halocline.run(case | {"model.source": source.replace("U", "u")}, on=on)
        np.testing.assert_allclose(device.final, host.final, rtol=1e-13)


@pytest.mark.parametrize("on", [CPU.param(), CUDA[0].param()])
def test_slopes_are_the_derivatives(halocline, on):
    """A backward Euler step of du/dt = f(u) is f / (1 - f') if f falls, as -3 u makes it."""
    case = {"grid.nx": 1, "grid.ny": 7, "model.initial": "y", "model.diffusivity": 0}
    case |= {
        "time.scheme": "backward-euler",
        "time.step": 1,
        "time.end": 1,
        "time.tolerance": 1e-12,
    }
    smooth = [
        each
        for each in FORMULAS
        if "distance" not in each and "point" not in each and "0.5" not in each
    ]
    smooth = [each.replace("0.4 + y", "0.45").replace(", y)", ")") for each in smooth]
    source = " + ".join(f"{0.01 * (1 + k % 5)} * ({each})" for k, each in enumerate(smooth))
    source = f"{source} - 30 * U".replace("round(U)", "1").replace("rint(U)", "1")

    def f(shift):
        held = case | {"model.initial": source.replace("U", f"(y + {shift})"), "time.end": 0}
        return halocline.run(held).final

    u = (np.arange(7)[:, None] + 0.5) / 7
    expected = u + f(0) / (1 - (f(1e-6) - f(-1e-6)) / 2e-6)
    run = halocline.run(case | {"model.source": source.replace("U", "u")}, on=on)
    np.testing.assert_allclose(run.final, expected, rtol=0, atol=1e-8)


STEADY = {
    "k-of-u": {
        "model.diffusivity": "exp(2 * u)",
        "boundary.west": "fixed 0",
        "boundary.east": "fixed 2",
    },
    "robin": HOLE | {"model.source": "x", "boundary.north": "flux 5 * (1 - u)"},
    "radiating-wall": {"model.source": 30, "boundary.west": "flux -u^4"},
    "bratu": {
        "model.diffusivity": 1,
        "model.initial": 0,
        "model.source": "3 * exp(u)",
        "boundary.west": "fixed 0",
        "boundary.east": "fixed 0",
    },
    "cubic": {"model.damping": "u^2", "model.source": "100 * x"},
    "fixed-point": {"boundary.west": "fixed 0.5 * u + y"},
}


@pytest.mark.parametrize(
    ("on", "name"),
    [emulated("pinned").param("robin")]
    + [on.param(name, name=name) for on in (CPU, CUDA[0]) for name in STEADY],
)
def test_a_steady_state_follows_itself(halocline, name, on):
    case = PLATE | STEADY[name] | {"time.scheme": "steady", "time.tolerance": 1e-10}
    run = halocline.run(case, on=on)
    there = Instant(case, 0.0, np.nan_to_num(run.final))
    scale = (sum(there.conductance.values()) + there.loss) * np.nanmax(np.abs(run.final))
    assert np.abs(there.gain()[there.used] / scale[there.used]).max() < 1e-9
    assert halocline.run(case, on=on, ranks=3).checksum == run.checksum


def test_a_steady_deep_layer_is_the_state(halocline):
    run = halocline.run(PLATE | DEEP | STEADY["robin"] | {"time.scheme": "steady"})
    assert_same_bits(run.field("deep"), run.final)


def test_a_steady_state_that_does_not_exist(halocline):
    """Bratu's equation has none beyond 3.51."""
    case = PLATE | STEADY["bratu"] | {"model.source": "5 * exp(u)", "time.scheme": "steady"}
    (message,) = halocline("run", halocline.write(case), "--device", "cpu").expect(1).messages
    assert "the steady state is not found" in message


FLAWS = [
    (
        "model.diffusivity",
        "0.05 - t * (x > 0.9) * (y > 0.8)",
        "is negative at x = 0.954545, y = 0.833333",
    ),
    ("model.damping", "0.05 - t", "is negative at x = 0.0454545, y = 0.0555556"),
    (
        "model.source",
        "1 / (t < 0.05 || y < 0.5)",
        "is not a finite number at x = 0.0454545, y = 0.5",
    ),
    ("model.source", "sqrt(0.05 - t + 0 * u)", "is not a finite number at x = 0.0454545"),
    ("boundary.east", "fixed ln(0.051 - t)", "is not a finite number at x = 0.954545"),
]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(("key", "formula", "words"), FLAWS)
@pytest.mark.parametrize(("on", "ranks"), [emulated("pinned").param(3), CUDA[0].param(1)])
def test_a_flaw_ends_the_run(halocline, scheme, key, formula, words, on, ranks):
    case = PLATE | {
        key: formula,
        "time.scheme": scheme,
        "time.step": 0.01,
        "checkpoint.every": "2 steps",
    }
    reply = halocline("run", halocline.write(case), "--device", on.device, ranks=ranks).expect(1)
    (message,) = reply.messages
    assert f"{key}: {words}" in message
    assert "at t = 0.05" in message
    good = halocline.run(case | {"time.end": "4 steps"}, on=on)
    kept = halocline.run(case | {"time.end": "4 steps"}, "--restart", on=on, out="out")
    assert kept.checksum == good.checksum
    assert "checkpoint-000000000004" in kept.reply.stdout


def test_a_flaw_in_a_cell_that_is_left_out_is_none(halocline):
    case = PLATE | {"model.mask": "y < 0.5", "time.step": 0.01}
    flawed = halocline.run(case | {"model.diffusivity": "y < 0.5 ? 0.05 : sqrt(0.01 - t)"})
    assert flawed.checksum == halocline.run(case).checksum


@pytest.mark.parametrize(
    ("key", "formula"),
    [
        ("model.diffusivity", "0.05 + t"),
        ("model.damping", "900 * t"),
        ("model.source", "-900 * t * u"),
    ],
)
def test_an_explicit_step_that_becomes_unstable_ends_the_run(halocline, key, formula):
    case = PLATE | {key: formula, "time.step": 0.01, "checkpoint.every": "2 steps"}
    (message,) = halocline("run", halocline.write(case), "--device", "cpu").expect(1).messages
    assert f"{key}: at t = " in message
    assert "a step of 0.01 s is unstable" in message
    assert list((halocline.folder / "out").glob("checkpoint-*.h5"))


@pytest.mark.cuda
@pytest.mark.parametrize("peak", ["0.61, 0.5", "0, 0.5", "1, 0.5", "0.3, 0", "0.3, 1"])
def test_the_gpu_finds_the_limit_of_the_cpu(halocline, peak):
    case = PLATE | {"grid.nx": 700, "model.diffusivity": 1e-5, "boundary.east": "fixed 1"}
    case |= {"model.damping": f"900 * t / (1 + distance({peak}))", "time.step": 0.01}
    gpu, cpu = (
        halocline("run", halocline.write(case), "--device", device, "--out", device).expect(1)
        for device in ("cuda", "cpu")
    )
    assert "the stability limit" in cpu.messages[0]
    assert gpu.messages == cpu.messages


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"model.capacity": "1 + t"}, "model.capacity: cannot follow 't'"),
        ({"model.mask": "u > 0"}, "model.mask: cannot follow 'u'"),
        ({"model.initial": "year"}, "model.initial: cannot follow 'year'"),
        ({"model.source": "point(t, 0.5)"}, "the place of a point()"),
        ({"model.source": "t * " + "(u + " * 30 + "1" + ")" * 30}, "nested at most"),
        ({"model.diffusivity": "1 - u"}, "model.diffusivity: is negative"),
        ({"deep.capacity": 1}, "deep.exchange is required"),
        (DEEP | {"deep.capacity": 0}, "deep.capacity: is zero or negative"),
        (DEEP | {"deep.exchange": -1}, "deep.exchange: is negative"),
        (DEEP | {"model.variable": "deep"}, "the deep layer has the name"),
        ({"time.update_every": "0 steps"}, "time.update_every: must be more than 0"),
        ({"boundary.west": "fixed u + 1"}, "boundary.west: fits no value of u on the face"),
    ],
)
def test_refusals(halocline, change, words):
    assert words in halocline.refusal(PLATE | change)


MOUND = {
    "grid.nx": 100,
    "grid.ny": 1,
    "model.initial": "max(0, 1 - (x / 0.3)^2)",
    "model.diffusivity": "u",
    "model.face_mean": "arithmetic",
    "time.step": 0.0004,
    "time.end": 0.012,
}


@pytest.mark.parametrize("scheme", ["implicit", "exponential"])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, None),
        ({"time.step": 0.004}, "falls behind"),
        ({"model.face_mean": "harmonic"}, "a front needs model.face_mean = arithmetic"),
        ({"boundary.east": "fixed 1"}, "A fixed wall passes nothing"),
    ],
)
def test_a_front_that_is_held_back_is_warned_of(halocline, scheme, change, words):
    messages = halocline.run(MOUND | change | {"time.scheme": scheme}).reply.messages
    assert [words in message for message in messages] == ([True] if words else [])


@pytest.mark.parametrize(
    ("source", "end", "warns"),
    [
        ("sin(2 * pi * t)", 20, True),
        ("sin(2 * pi * t)", 4, True),
        ("x * sin(2 * t)", 20, True),
        ("sin(t / 2)", 20, False),
        ("t < 9", 20, False),
        ("t < 2", 4, False),
    ],
)
def test_a_formula_that_outruns_the_span_is_warned_of(halocline, source, end, warns):
    case = PLATE | {"model.source": source, "time.scheme": "exponential", "time.step": 1}
    messages = halocline.run(case | {"time.end": end}).reply.messages
    assert ["model.source: it swings" in message for message in messages] == [True] * warns


@pytest.mark.parametrize("on", [CPU.param(), CUDA[0].param()])
@pytest.mark.parametrize("scheme", ["implicit", "exponential"])
@pytest.mark.parametrize(
    ("key", "formula", "warns"),
    [
        ("model.source", "300 - u^4", True),
        ("model.source", "-100 * tanh(3 * u)", True),
        ("model.damping", "u > 1 ? 0 : 900", False),
        ("model.damping", "u > 1 ? 5 : 900", True),
        ("model.source", "900 * (9 - u)", False),
    ],
)
def test_a_formula_that_bends_within_a_span_is_warned_of(
    halocline, key, formula, warns, scheme, on
):
    case = PLATE | {key: formula, "model.initial": 1.2, "time.scheme": scheme, "time.step": 0.1}
    messages = halocline.run(case | {"time.tolerance": 1e-6}, on=on).reply.messages
    assert [key in each and "u had moved too far" in each for each in messages] == [True] * warns


@pytest.mark.parametrize(("span", "warns"), [(16, True), (20, False), (60, False)])
def test_a_span_whose_middle_is_after_the_end_is_warned_of(halocline, span, warns):
    case = PLATE | {
        "model.source": "t",
        "time.step": END / 100,
        "time.update_every": f"{span} steps",
    }
    messages = halocline("check", halocline.write(case)).expect(0).messages
    assert ["0.016 s after time.end" in message for message in messages] == [True] * warns


@pytest.mark.parametrize("scheme", SCHEMES)
def test_compare_holds_the_fields_still(halocline, scheme):
    case = PLATE | DEEP | RING | {"model.diffusivity": "0.05 * (1 - t / 0.003)", "time.step": 0.002}
    case = halocline.write(case | {"time.scheme": scheme, "time.end": "1 steps"})
    halocline("compare", case, "--device", "cpu", "--repeat", 1, "--steps", 4).expect(0)


def test_a_restart_keeps_the_span(halocline):
    case = PLATE | CHANGES["reaction"] | {"time.step": 0.01}
    halocline.run(case | {"time.end": "3 steps"}, out="out")
    message = halocline.refusal(case | {"time.update_every": "2 steps"}, "--restart")
    assert "time.update_every has changed from '1 steps' to '2 steps'" in message


@pytest.mark.parametrize("scheme", ["exponential", "implicit"])
@pytest.mark.parametrize(
    "source", ["cos(200 * t)", "cos(200 * t - 0 * x)", "cos(200 * t) * point(0.3, 0.3) / 99"]
)
def test_auto_follows_a_formula(halocline, scheme, source):
    case = PLATE | {
        "model.initial": 0,
        "model.source": source,
        "time.scheme": scheme,
        "time.end": 4,
    }
    run = halocline.run(case | {"time.tolerance": 1e-6})
    assert run.summary["total"] == pytest.approx(
        np.sin(800) / 200 / (99 if "point" in source else 1), rel=3e-3
    )
    assert run.summary["steps"] < 10000


@pytest.mark.parametrize("scheme", ["explicit", "exponential", "implicit", "steady"])
@pytest.mark.parametrize(
    "change",
    [
        {"model.diffusivity_x": 0.08},
        {"model.diffusivity_x": 0, "boundary.west": "flux 0.1"},
        {"model.diffusivity_y": "0.02 + 0.05 * y"},
        HOLE | {"model.diffusivity_x": "0.02 + 0.05 * x", "model.diffusivity_y": 0.03},
    ],
)
def test_k_by_direction(halocline, scheme, change):
    case = PLATE | {"boundary.north": "fixed x", "boundary.west": "fixed 2"} | change
    run = halocline.run(case | {"time.scheme": scheme, "time.step": 0.02})
    plain = Scheme(case)
    expected = {
        "explicit": lambda: plain.state_after(20, 0.02),
        "exponential": lambda: solution(case, END)[0],
        "implicit": lambda: plain.implicit_state_after(20, 0.02),
        "steady": plain.steady_state,
    }[scheme]()
    np.testing.assert_allclose(run.final, expected, rtol=0, atol=1e-9)


def test_a_branch_takes_its_parents_deep_layer(halocline):
    case = PLATE | DEEP | {"time.scheme": "exponential", "time.step": 0.01}
    half = halocline.run(case | {"time.end": END / 2})
    branch = halocline.run(case | {"time.end": END / 2}, "--branch-from", half.folder, ranks=2)
    assert_same_bits(branch.field("deep"), halocline.run(case).field("deep"))


def test_a_branch_starts_a_new_deep_layer_as_its_state(halocline):
    parent = halocline.run(PLATE)
    case = PLATE | DEEP | {"deep.initial": None, "time.end": 0}
    branch = halocline.run(case, "--branch-from", parent.folder)
    assert_same_bits(branch.field("deep"), parent.final)
