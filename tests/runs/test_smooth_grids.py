"""`halocline smooth` on the grids of models: curvilinear, tripolar, rotated and projected."""

from dataclasses import replace

import numpy as np
import pytest
from harness import CPU, CUDA, card, emulated
from model_grids import (
    GRIDS,
    axis_variable,
    frame,
    harmonic,
    lon_lat,
    model_grid,
    vector,
    with_slivers,
    write_plain,
)
from smoothing import (
    ARGUMENTS,
    ERRORS,
    Output,
    assert_same_maps,
    assert_within,
    centres,
    damping,
    filtered,
    refusal,
    smoothed,
)

T_FOLD = "tripolar fold through the centres (T pivot)"
F_FOLD = "tripolar fold along the edges (F pivot)"
JOINS = {
    "mom": ["periodic", F_FOLD],
    "nemo-t": ["periodic, with 2 repeated columns", f"{T_FOLD}, with 1 repeated row"],
    "nemo-f": ["periodic, with 2 repeated columns", f"{F_FOLD}, with 1 repeated row"],
    "nemo-t-bare": ["periodic", T_FOLD],
    "mpiom": ["periodic, with 2 repeated columns", f"{F_FOLD}, with 2 repeated rows"],
    "pop": ["periodic"],
}
KINDS = {"rotated": "about a rotated pole", "stereographic": "projected"}
SCALE = ("--scale", "5000km")

every_grid = pytest.mark.parametrize("name", GRIDS)
either_way = pytest.mark.parametrize("corners", [True, False], ids=["corners", "centres"])


def joins(output):
    """What the command says of the seam and the fold."""
    (line,) = (line for line in output.reply.stdout.splitlines() if line.startswith("grid: "))
    return line.split("; ")[1:]


@every_grid
@either_way
def test_harmonics_are_damped_as_on_the_sphere(halocline, name, corners):
    grid = model_grid(name, *((144, 108) if name in JOINS else (48, 40)), corners)
    waves, scale = [(1, 1), (3, 0), (5, 2), (6, 6)], 1500
    values = grid.at_sea([harmonic(*wave, grid) for wave in waves])
    grid.write(halocline.folder / "in.nc", v=values)
    output = Output(halocline, "smooth", "--scale", f"{scale}km")
    assert output.reply.messages == []
    assert joins(output) == JOINS.get(name, [])
    kind = KINDS.get(name, "curvilinear")
    assert kind in output.reply.stdout
    assert (
        name == "rotated" or f"' {'with' if corners else 'without'} corners" in output.reply.stdout
    )

    inside = grid.edge_distance > 1e3 * scale
    assert inside[:, 0].any() == (name in JOINS)
    assert inside[[0, -1]].any() == (len(JOINS.get(name, [])) == 2)
    exact = values * np.array([damping(degree, scale) for degree, _ in waves])[:, None, None]
    assert_within(output["v"], exact, 0.002, inside)


@every_grid
@either_way
def test_each_map_keeps_its_land_mean_and_repeats(halocline, name, corners):
    grid = model_grid(name, corners=corners)
    values = grid.noise(2, 2)
    result = smoothed(halocline, grid, values, *SCALE)
    assert np.array_equal(np.isnan(result), np.isnan(values))
    assert_same_maps(result, grid.repeated(result))
    assert np.nanstd(result) < 0.5 * np.nanstd(values)
    # Without corners, the areas are only estimates of the model's.
    assert_within(grid.mean(result), grid.mean(values), 1e-6 if corners else 1e-3)


@pytest.mark.parametrize("name", ["mom", "nemo-t", "nemo-f", "pop"])
@pytest.mark.parametrize("method", ["sweeps", "solves"])
def test_coasts_seam_and_fold_are_those_of_the_matrix(halocline, name, method):
    grid = model_grid(name, 16, 34)
    grid = with_slivers(grid) if method == "solves" else grid
    values = grid.noise()
    result = smoothed(halocline, grid, values, *SCALE, dtype="f8")
    assert_within(result, filtered(grid, values, 5000), ERRORS[method])
    assert_within(grid.mean(result), grid.mean(values), 1e-8)


@pytest.mark.parametrize("name", ["mom", "nemo-t", "nemo-f"])
def test_the_fold_of_a_coarse_grid_is_found(halocline, name):
    grid = model_grid(name, 24, 18)
    grid.write(halocline.folder / "in.nc", v=grid.noise())
    assert joins(Output(halocline, "smooth", *SCALE)) == JOINS[name]


@pytest.mark.parametrize("name", ["mom", "nemo-t", "mpiom", "pop", "wrf"])
@pytest.mark.parametrize("scale", ["5000km", "1000000km"], ids=["sweeps", "solves"])
def test_nothing_crosses_land(halocline, name, scale):
    """On the tripolar grids, the basin lies on both sides of the fold."""
    grid = model_grid(name)
    basin = grid.points @ grid.points[grid.ny // 2, grid.nx // 2] > 0.97
    basin = grid.lat > 72 if name in JOINS else basin
    first, second, _ = grid.faces()
    coast = np.zeros(basin.size, bool)
    for inner, outer in ((first, second), (second, first)):
        coast[outer[basin.ravel()[inner] & ~basin.ravel()[outer]]] = True
    values = np.where(coast[grid.source], np.nan, grid.noise(islands=0))
    values = grid.at_sea(np.where(basin, 1.25, values))
    result = smoothed(halocline, grid, values, "--scale", scale)
    assert_within(result, values, 1e-7, basin)
    assert np.nanstd(result[~basin]) < 0.5 * np.nanstd(values[~basin])


@pytest.mark.parametrize("name", ["nemo-t-bare", "pop"])
@either_way
def test_the_first_column_may_be_any(halocline, name, corners):
    grid = model_grid(name, corners=corners)
    values = grid.noise()
    expected = smoothed(halocline, grid, values, *SCALE)
    for shift in (1, 7):

        def roll(_, axes, array, attributes, shift=shift):
            return axes, np.roll(array, shift, axis=1), attributes

        result = smoothed(halocline, grid, values, *SCALE, edit=roll, ranks=2)
        assert_within(result, np.roll(expected, shift, axis=1), 1e-7)


@pytest.mark.parametrize("name", ["mom", "nemo-t", "mpiom", "roms", "rotated", "stereographic"])
@pytest.mark.parametrize("change", ["transposed", "data-transposed", "westward", "upside-down"])
def test_the_order_of_the_axes_changes_nothing(halocline, name, change):
    grid = model_grid(name)
    rows, columns = grid.style.axes[2:]

    def reorder(variable, axes, array, attributes):
        backward = {"westward": columns, "upside-down": rows}.get(change)
        if backward in axes:
            array = np.flip(array, axes.index(backward))
        if not backward and {rows, columns} <= {*axes} and (variable == "v" or change[0] == "t"):
            array = np.swapaxes(array, axes.index(rows), axes.index(columns))
            axes = tuple({rows: columns, columns: rows}.get(axis, axis) for axis in axes)
        return axes, array, attributes

    values = grid.noise(2)
    expected = smoothed(halocline, grid, values, *SCALE)
    result = smoothed(halocline, grid, values, *SCALE, edit=reorder, ranks=3)
    assert_within(result, reorder("v", ("time", rows, columns), expected, {})[1], 1e-7)


@pytest.mark.parametrize("name", ["nemo-t", "nemo-f", "mpiom"])
def test_halo_cells_may_be_masked(halocline, name):
    grid = model_grid(name)
    values = grid.noise()
    expected = np.where(grid.distinct, smoothed(halocline, grid, values, *SCALE), np.nan)
    masked = np.where(grid.distinct, values, np.nan)
    assert_same_maps(smoothed(halocline, grid, masked, *SCALE, ranks=2), expected)


def test_either_half_of_the_row_on_the_fold_may_be_masked(halocline):
    grid = model_grid("nemo-t-bare")
    values = grid.noise()
    expected = smoothed(halocline, grid, values, *SCALE)
    for half in (slice(18), slice(18, None)):
        kept = np.ones(values.shape)
        kept[-1, half] = np.nan
        assert_same_maps(smoothed(halocline, grid, kept * values, *SCALE), kept * expected)


def test_repeats_that_differ_are_warned_of(halocline):
    grid = model_grid("nemo-t")
    values = grid.noise(islands=0)
    expected = smoothed(halocline, grid, values, *SCALE)
    values[5, 0] += 3
    grid.write(halocline.folder / "in.nc", v=values)
    output = Output(halocline, "smooth", *SCALE)
    (warning,) = output.reply.messages
    assert "have the same place, but differ by up to 3" in warning
    assert_same_maps(output["v"], expected)


@pytest.mark.parametrize("name", ["mom", "nemo-t", "nemo-f", "roms"])
@either_way
@pytest.mark.parametrize("mark", [0, -1, 45, 1e20])
def test_land_may_have_any_coordinates(halocline, name, corners, mark):
    """As where a model has left out the ranks that would hold only land."""
    grid = model_grid(name, 48, 36, corners)
    absent = np.zeros(grid.land.shape, bool)
    absent[:6, :12] = absent[12:20, 20:32] = absent[22:26, 42:] = absent[30:, 9:12] = True
    absent = grid.repeated(absent)

    def spoil(variable, axes, array, attributes):
        if variable in (*grid.style.names, *grid.style.bounds):
            array = array.copy()
            array[absent] = mark
        return axes, array, attributes

    values = np.where(absent, np.nan, grid.noise(islands=0))
    expected = smoothed(halocline, grid, values, *SCALE)
    grid.write(halocline.folder / "in.nc", edit=spoil, v=values)
    output = Output(halocline, "smooth", *SCALE, ranks=2)
    assert joins(output) == JOINS.get(name, [])
    assert output.reply.messages == []
    # Without corners, the cells on the coast must do without a neighbour's centre.
    assert_within(output["v"], expected, 1e-7 if corners else 0.002)


@pytest.mark.parametrize(("units", "per_km"), [("m", 1e3), ("km", 1.0)])
@pytest.mark.parametrize("turn", [None, 30], ids=["axes", "turned"])
def test_cosines_on_a_plane(halocline, units, per_km, turn):
    x, y = centres(60, 0, 300), centres(50, 200, 0)
    waves = [(1, 0), (0, 1), (2, 1)]
    values = np.array(
        [np.outer(np.cos(n * np.pi * y / 200), np.cos(m * np.pi * x / 300)) for m, n in waves]
    )
    gains = [
        np.exp(-((np.pi * 200) ** 2) * ((m / 300) ** 2 + (n / 200) ** 2) / 24) for m, n in waves
    ]
    variables = {"v": (("time", "y", "x"), values, {})}
    if turn:
        z = per_km * (x + 1j * y[:, None]) * np.exp(1j * np.radians(turn))
        variables["v"][2]["coordinates"] = "x_rho y_rho"
        variables["x_rho"] = (("y", "x"), z.real, {"units": units})
        variables["y_rho"] = (("y", "x"), z.imag, {"units": units})
    else:
        variables["x"] = (("x",), per_km * (x + 5000), {"units": units})
        variables["y"] = (("y",), per_km * y, {"units": units})
    write_plain(halocline.folder / "in.nc", **variables)
    output = Output(halocline, "smooth", "--scale", "200km", ranks=2)
    assert output.reply.messages == []
    assert_within(output["v"], values * np.array(gains)[:, None, None], 0.002)


@pytest.mark.parametrize(
    "claims",
    [
        [{"units": "1", "standard_name": f"projection_{k}_coordinate"} for k in "xy"],
        [{"units": "degrees", "standard_name": f"grid_{k}"} for k in ("longitude", "latitude")],
    ],
    ids=["projected", "rotated"],
)
def test_axes_may_claim_what_the_cells_belie(halocline, claims):
    grid = model_grid("nemo-f")
    extras = axis_variable("x", np.arange(36.0) * 10 + 5, **claims[0])
    extras |= axis_variable("y", np.arange(24.0) * 7 - 80, **claims[1])
    with_axes = replace(grid, style=replace(grid.style, extras=extras))
    with_axes.write(halocline.folder / "in.nc", v=grid.noise())
    output = Output(halocline, "smooth", *SCALE, ranks=2)
    assert joins(output) == JOINS["nemo-f"]
    assert_same_maps(output["v"], smoothed(halocline, grid, grid.noise(), *SCALE))


def test_a_row_on_a_pole_is_no_fold(halocline):
    lon, lat = np.meshgrid(np.arange(0, 360, 4.0), np.linspace(-90, 90, 81))
    lon, lat = lon_lat(vector(lon, lat) @ np.array(frame(20, 50)))
    axes, values = ("y", "x"), np.sin(np.radians(lat))
    write_plain(
        halocline.folder / "in.nc",
        lon=(axes, lon, {"units": "degrees_east"}),
        lat=(axes, lat, {"units": "degrees_north"}),
        v=(axes, values, {"coordinates": "lon lat"}),
    )
    output = Output(halocline, "smooth", *SCALE, ranks=2)
    assert joins(output) == ["periodic"]
    assert_within(output["v"], values * damping(1, 5000), 0.002)


def test_limits_that_leave_no_value_mean_nothing(halocline):
    """As in NEMO's older files."""
    grid = model_grid("nemo-t")
    limited = (grid.noise(), {"valid_min": 1e20, "valid_max": -1e20})
    assert_same_maps(*(smoothed(halocline, grid, v, *SCALE) for v in (limited, grid.noise())))


def test_four_times_are_not_corners(halocline):
    grid = model_grid("wrf", corners=False)
    four, three = (smoothed(halocline, grid, grid.noise(4)[:n], *SCALE) for n in (4, 3))
    assert_same_maps(four[:3], three)


@pytest.mark.parametrize("named", [True, False], ids=["named", "all-maps"])
@pytest.mark.parametrize("listed", [{"coordinates": "lon lat"}, {}], ids=["listed", "unlisted"])
def test_an_unstructured_grid_is_refused(halocline, named, listed):
    grid = model_grid("pop")
    write_plain(
        halocline.folder / "in.nc",
        lon=(("cell",), grid.lon.ravel(), {"units": "degrees_east"}),
        lat=(("cell",), grid.lat.ravel(), {"units": "degrees_north"}),
        v=(("time", "cell"), grid.noise(3).reshape(3, -1), listed),
    )
    assert "unstructured" in refusal(halocline, *ARGUMENTS[: 5 if named else 3], *SCALE, ranks=2)


@pytest.mark.parametrize("path", [(0, 1, 2), (0, 1, 0)], ids=["away", "and-back"])
def test_coordinates_that_move_are_refused(halocline, path):
    def move(variable, axes, array, attributes):
        return axes, array + (variable == "XLONG") * np.reshape(path, (3, 1, 1)), attributes

    grid = model_grid("wrf", corners=False)
    grid.write(halocline.folder / "in.nc", edit=move, v=grid.noise(3))
    message = refusal(halocline, *ARGUMENTS, *SCALE, ranks=2)
    assert "'XLONG' changes along the axis 'Time'" in message


@either_way
def test_skewed_cells_are_warned_of_once(halocline, corners):
    straight = model_grid("roms", 30, 30, corners)
    for degrees, warnings in ((5, 0), (25, 1)):
        shear = np.tan(np.radians(degrees))
        grid = replace(straight, place=lambda i, j, s=shear: straight.place(i + s * j, j))
        grid.write(halocline.folder / "in.nc", v=grid.noise(3), w=grid.noise())
        messages = Output(halocline, "smooth", *SCALE, ranks=2).reply.messages
        assert len(messages) == warnings
        assert all("100% of the cells are far from orthogonal" in line for line in messages)


@pytest.mark.parametrize(
    ("on", "name", "method", "ranks"),
    [
        *(
            on.param(name, method, ranks, name=f"{name}-{method}")
            for method in ("sweeps", "solves")
            for on, name, ranks in (
                *((CPU, name, (2, 5)) for name in ("nemo-t", "nemo-f", "pop")),
                (card("direct"), "nemo-t", (1,)),
                (emulated("managed", "random", 1), "nemo-f", (2,)),
                *((on, name, (1, 2)) for on in CUDA for name in ("nemo-t", "nemo-f")),
            )
        ),
        emulated("pinned").param("nemo-t", "sweeps", (3,)),
        emulated("ipc", "early").param("mom", "sweeps", (2,)),
    ],
)
def test_the_same_bits_on_any_ranks_and_in_any_mode(halocline, on, name, ranks, method):
    grid = model_grid(name, 16, 34)
    grid = with_slivers(grid) if method == "solves" else grid
    values = grid.noise()
    # A GPU sums a solve's rows in another order than a CPU, so it is held to its own single rank.
    alone = CUDA[0] if (on.device, method) == ("cuda", "solves") else CPU
    expected = smoothed(halocline, grid, values, *SCALE, on=alone)
    assert np.nanstd(expected) < 0.5 * np.nanstd(values)
    for count in ranks:
        assert_same_maps(smoothed(halocline, grid, values, *SCALE, ranks=count, on=on), expected)
