"""However the work is divided, every cell has the bits that one rank's plain kernel gives it."""

import random
import shutil

import pytest
from cases import COEFFICIENTS, EVERY_FORM, FORCINGS, GLOBE, INSULATED, WALLS, Physics
from harness import CPU, CUDA, DEVICES, EMULATED, Target, assert_same_bits, case_text, emulated

DEPTHS = (1, 2, 5, 8, 13, 24, 32)
SHARED_RESULTS = ("checksum", "form", "steps", "dt", "min", "max", "mean", "total")


def outcome(halocline, case, **launch):
    run = halocline.run({**case, "checkpoint.every": "never"}, **launch)
    final = run.final
    shutil.rmtree(run.folder)
    return run, final


@pytest.fixture(scope="module")
def plain(module_halocline):
    """The outcome of a case by the simplest path. Each is run once."""
    known = {}

    def lookup(case):
        text = case_text(case)
        if text not in known:
            simplest = {**case, "parallel.kernel": "reference", "parallel.depth": 1}
            known[text] = outcome(module_halocline, simplest)
        return known[text]

    return lookup


@pytest.fixture
def run_alike(halocline, plain):
    """Runs a case on a layout, with other [parallel] keys, and checks it against the plain run."""

    def check(case, on, layout, **parallel):
        across, up = map(int, layout.split("x"))
        keys = {f"parallel.{key}": value for key, value in {**parallel, "layout": layout}.items()}
        run, final = outcome(halocline, {**case, **keys}, on=on, ranks=across * up)
        expected, expected_final = plain(case)
        assert_same_bits(final, expected_final)
        for key in SHARED_RESULTS:
            assert run.summary[key] == expected.summary[key], key
        assert (run.summary["device"], run.summary["halo"]) == (on.device, on.halo)
        assert run.summary["layout"] == [across, up]
        return run

    return check


def form_rows():
    """The lists have lengths without a common factor, so that each form meets a different mix."""
    sizes = ((701, 503), (459, 131), (690, 277), (353, 499), (575, 97))
    layouts = ("1x1", "2x1", "2x2", "1x1", "1x2", "4x1", "1x1", "2x2", "1x4")
    for k, (form, physics) in enumerate(EVERY_FORM):
        case = physics.case(*sizes[k % 5], steps=(37, 51, 71)[k % 3])
        for turn, on in enumerate((CPU, EMULATED[(k + k // 6) % 6], *CUDA)):
            layout, depth = layouts[(k + 2 * turn) % 9], DEPTHS[(k + 3 * turn) % 7]
            name = f"{form}-{physics.name}-{layout}-depth{depth}"
            yield on.param(form, case, layout, depth, name=name)


@pytest.mark.parametrize(("on", "form", "case", "layout", "depth"), list(form_rows()))
def test_every_form_and_wall(run_alike, on, form, case, layout, depth):
    assert run_alike(case, on, layout, depth=depth).summary["form"] == form


def kernel_rows():
    """A card takes large tiles in strips, and small ones in patches of a size that suits them."""
    for k, (_, physics) in enumerate(EVERY_FORM):
        large = physics.case(1733, 1601, steps=27)
        yield CUDA[0].param(large, (24, 13)[k % 2], name=f"large-{physics.name}")
        small = physics.case(*((1027, 990), (255, 258), (530, 511))[k % 3], steps=53)
        yield Target("cuda", "direct").param(small, 48, name=f"small-{physics.name}")
    for _, physics in EVERY_FORM[2::4]:  # periodic, and so large that the rim is in strips too
        yield CUDA[0].param(physics.case(3620, 3411, steps=17), 13, name=f"huge-{physics.name}")
    for k, (nx, ny) in enumerate(
        ((2048, 1500), (1101, 1090), (1024, 1024), (810, 777), (512, 500))
    ):
        square = {"grid.x": f"0 {nx / 1024}", "grid.y": f"0 {ny / 1024}"}
        for walls in (Physics().walls, WALLS[k % 4]):
            case = Physics(walls=walls).case(nx, ny, steps=53) | square
            yield Target("cuda", "direct").param(case, 48, name=f"square-{nx}-{walls[0]}")


@pytest.mark.parametrize(("on", "case", "depth"), list(kernel_rows()))
def test_every_kernel_of_a_card(run_alike, on, case, depth):
    run_alike(case, on, "1x1", depth=depth)


TORUS = Physics().case(46, 38, steps=23)
VARIED_TORUS = Physics("plane", "by-cell", masked=True, forcing="by-cell").case(46, 38, steps=23)
HALO_TRAPS = {
    "one-rank-east-and-west": (TORUS, "2x1", 3),
    "one-rank-south-and-north": (TORUS, "1x2", 3),
    "own-neighbour-all-round": (TORUS, "1x1", 5),
    "own-neighbour-east-and-west": (TORUS, "1x3", 5),
    "corners": (VARIED_TORUS, "2x2", 2),
    "tile-thinner-than-halo": (Physics().case(5, 40, steps=23), "4x1", 8),
    "sizes-that-divide-by-nothing": (Physics().case(513, 511, steps=23), "3x1", "auto"),
    "poles": ({**GLOBE, "time.end": "23 steps"}, "2x2", 5),
}


@pytest.mark.parametrize(
    ("on", "trap"),
    [
        on.param(trap, name=trap)
        for k, trap in enumerate(HALO_TRAPS)
        for on in (CPU, EMULATED[2 * k % 6], EMULATED[(2 * k + 3) % 6], *CUDA)
    ],
)
def test_halo_trap(run_alike, on, trap):
    case, layout, depth = HALO_TRAPS[trap]
    run_alike(case, on, layout, depth=depth)


@pytest.mark.parametrize(
    "on",
    [
        on.param()
        for on in (*EMULATED, emulated("pinned", "random", 7), emulated("managed", "random", 8))
    ],
)
@pytest.mark.parametrize("depth", [4, 6, 8])
def test_no_wait_is_missing(run_alike, on, depth):
    """Many exchanges, on tiles that have an interior to overlap them with; in cycles of one pass,
    a pass and a short one, and two passes."""
    run_alike(Physics(forcing="source").case(151, 113, steps=67), on, "2x2", depth=depth)


@pytest.mark.parametrize("on", [on.param() for on in (CPU, *EMULATED[:2], *CUDA)])
def test_long_faces(run_alike, on):
    """Faces of a megabyte, which MPI does not buffer."""
    run_alike(Physics().case(4099, 150, steps=70), on, "1x2", depth=32)


@pytest.mark.parametrize("on", [on.param() for on in (CPU, CUDA[0])])
@pytest.mark.parametrize("kernel", ["reference", "tuned"])
def test_more_rows_than_one_launch_holds(run_alike, on, kernel):
    run_alike(Physics().case(3, 140001, steps=7), on, "1x1", kernel=kernel)


SQUARE_ROWS = zip(
    (*WALLS, Physics().walls), ("1x1", "2x2", "1x2", "2x1", "2x2"), (24, 36, 13, 12, 29)
)


@pytest.mark.parametrize(
    ("on", "walls", "layout", "depth"),
    [on.param(*row, name=f"walls{k}") for k, row in enumerate(SQUARE_ROWS) for on in DEVICES],
)
def test_square_cells(run_alike, on, walls, layout, depth):
    """Their update shares sums between cells."""
    case = {
        **Physics(walls=walls).case(703, 301, steps=77),
        "grid.x": "0 1.373046875",
        "grid.y": "0 0.587890625",
        **FORCINGS["constant" if depth % 2 else "unforced"],
    }
    run_alike(case, on, layout, depth=depth)


DIRECT = (
    *(emulated("direct", schedule) for schedule in ("late", "random")),
    Target("cuda", "direct"),
)


@pytest.mark.parametrize(
    ("on", "walls", "depth"),
    [
        on.param(walls, depth, name=f"depth{depth}")
        for walls, depth in ((Physics().walls, 29), (WALLS[0], 5), (WALLS[1], 1), (WALLS[2], 16))
        for on in DIRECT
    ],
)
def test_direct_wraps_on_the_device(run_alike, on, walls, depth):
    run_alike(
        Physics("plane", "by-cell", walls=walls).case(251, 29, steps=71), on, "1x1", depth=depth
    )


def test_direct_is_refused_with_several_ranks(halocline):
    assert "one rank" in halocline.refusal(TORUS, on=DIRECT[0], ranks=2)


OPTIONS = {
    "reference": {"kernel": "reference", "depth": 5},
    "no-overlap": {"overlap": "off", "depth": 13},
}


@pytest.mark.parametrize(
    ("on", "option"),
    [on.param(option, name=option) for on in (CPU, *EMULATED[:2], *CUDA) for option in OPTIONS],
)
def test_parallel_option(run_alike, on, option):
    case = Physics("sphere", "by-cell", True, "by-cell", WALLS[2]).case(351, 103, steps=31)
    assert (
        run_alike(case, on, "2x1", **OPTIONS[option]).summary["depth"] == OPTIONS[option]["depth"]
    )


@pytest.mark.parametrize("on", [emulated("pinned").param(), CUDA[0].param()])
def test_managed_fields_with_pinned_buffers(run_alike, on):
    assert run_alike(VARIED_TORUS, on, "2x1", memory="managed").summary["memory"] == "managed"


@pytest.mark.smoke
def test_threads(run_alike):
    case = Physics("sphere", "by-cell", True, "by-cell", WALLS[2]).case(1100, 203, steps=35)
    run_alike(case, Target("cpu", "host", {"OMP_NUM_THREADS": "3"}), "1x1")


@pytest.mark.smoke
def test_depth_is_lowered_with_a_notice(run_alike):
    run = run_alike(Physics().case(13, 40, steps=23), CPU, "4x1", depth=8)
    assert run.summary["depth"] == 3
    assert sum("depth" in message for message in run.reply.messages) == 1


@pytest.mark.parametrize("on", [on.param() for on in DEVICES])
def test_form_is_chosen_from_the_whole_grid(run_alike, on):
    """Three of the four tiles look uniform."""
    case = {
        **Physics(walls=INSULATED).case(60, 44, steps=19),
        "model.diffusivity": "1 + (x > 1.2) * (y > 0.7)",
        "model.source": "9 * (x > 1.2) * (y > 0.7)",
    }
    assert run_alike(case, on, "2x2", depth=2).summary["form"] == "cells"


@pytest.mark.parametrize("on", [on.param() for on in DEVICES])
def test_denormals_are_kept(run_alike, on):
    case = {**TORUS, "model.initial": "1e-300 * (x < 0.5) * 1e-10"}
    assert 0 < run_alike(case, on, "2x1").summary["max"] <= 1.1e-310


def test_a_rank_may_hold_only_land(run_alike):
    run_alike({**TORUS, "model.mask": "x < 0.6"}, CPU, "2x2", depth=4)


def random_physics(choose):
    geometry = choose.choice(("plane", "sphere"))
    walls = []
    for may_wrap in (True, geometry == "plane"):
        if may_wrap and choose.random() < 0.4:
            walls += ["periodic"] * 2
        else:
            walls += choose.choices(("insulated", "fixed", "flux"), k=2)
    coefficients = choose.choice(("constant", *COEFFICIENTS))
    forcing = choose.choice(("unforced", *FORCINGS))
    return Physics(geometry, coefficients, choose.random() < 0.4, forcing, walls)


@pytest.mark.parametrize(
    ("on", "seed"),
    [
        on.param(seed, name=f"seed{seed}")
        for seed in range(12)
        for on in (
            CPU if seed % 3 == 0 else emulated(CUDA[seed % 2].halo, "random", seed),
            CUDA[seed % 2],
        )
    ],
)
def test_random_case(run_alike, on, seed):
    choose = random.Random(seed)
    nx, ny = (choose.randint(5, choose.choice((30, 130, 400))) for _ in range(2))
    case = random_physics(choose).case(nx, ny, steps=choose.randint(1, 70))
    layout = choose.choice(("1x1", "2x1", "1x2", "3x1", "1x3", "2x2", "4x1", "3x2"))
    overlap = choose.choice(("on", "on", "off"))
    run_alike(case, on, layout, depth=choose.randint(1, 34), overlap=overlap)
