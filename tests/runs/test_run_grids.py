"""`halocline run` on the grids of models, through grid.like."""

from dataclasses import replace

import h5py
import numpy as np
import pytest
from harness import (
    CPU,
    EXCHANGING_MODES,
    TRUSTING,
    Target,
    assert_same_bits,
    emulated,
    read_state,
)
from model_grids import GRIDS, RADIUS, distance, harmonic, model_grid, vector
from scipy.interpolate import interp1d
from scipy.io import netcdf_file
from smoothing import Output, assert_within, damping, filtered, smoothed

CASE = {
    "data.start": "in.nc:v",
    "grid.like": "start",
    "model.initial": "start",
    "model.diffusivity": 1e6,
    "time.end": "10 steps",
}
SILENT = {"output.every": "never", "checkpoint.every": "never"}
MEANS = {
    "time.scheme": "implicit",
    "time.step": "1 d",
    "output.every": "5 d",
    "output.average": "on",
}
FOLDS = ("nemo-t", "nemo-f")
DAY = 86400
PHYSICS = {
    "plain": {},
    "varying": {
        "model.diffusivity": "1e6 * (1.2 + sin(lon / 9) * cos(lat / 7))",
        "model.capacity": "other",
        "model.source": "1e-6 * cos(lon * pi / 60) + 1e5 * point(160, 80)",
        "model.damping": "1e-6 * other",
    },
    # Nothing that changes is inside a sine, which a GPU would round differently.
    "changing": {
        "data.maps": "in.nc:maps timed",
        "model.diffusivity": "4e5 * (1.2 + sin(lon * pi / 60) * (1 - t / 1e5)) * sqrt(abs(u))",
        "model.source": "1e-6 * (maps + cos(lat / 5) * t / 9e4 - u * other)",
        "model.damping": "1e-7 * other * (2 + t / 3e4)",
        "time.step": "1 h",
        "time.update_every": "4 steps",
    },
}


def write_start(halocline, grid, values=None, **more):
    grid.write(halocline.folder / "in.nc", v=grid.noise() if values is None else values, **more)


def write_data(halocline, grid):
    """The start, another map, and three maps that are ten days apart."""
    time = grid.style.axes[0]

    def as_dates(name, *parts):
        dates = (time,), np.array([0.0, 10, 20]), {"units": "days since 2000-01-01"}
        return dates if name == time else parts

    maps = grid.noise(3, islands=0, seed=2)
    more = {"other": grid.noise(islands=0, seed=1), "maps": maps, time: grid.lon}
    write_start(halocline, grid, edit=as_dates, **more)
    return maps


def like_smoothing(scale):
    """For a scale in km."""
    return CASE | {"model.diffusivity": (1e3 * scale) ** 2 / 24 / DAY, "time.end": "1 d"}


@pytest.mark.parametrize("name", ["mom", "nemo-t", "mpiom", "pop", "wrf", "rotated"])
def test_a_harmonic_is_damped_as_by_smooth(halocline, name):
    size = (40, 32) if name in ("wrf", "rotated") else (96, 72)
    grid, scale = model_grid(name, *size, corners=name != "rotated"), 1500
    values = grid.at_sea(harmonic(5, 2, grid))
    expected = smoothed(halocline, grid, values, "--scale", f"{scale}km")
    for scheme, step, tolerance in (("explicit", "15 min", 5e-4), ("exponential", None, 1e-7)):
        run = halocline.run(like_smoothing(scale) | {"time.scheme": scheme, "time.step": step})
        assert run.reply.messages == []
        assert_within(
            run.final, values * damping(5, scale), 0.002, grid.edge_distance > 1e3 * scale
        )
        # smooth has a rotated grid's rows as parallels, and run has only their points.
        assert_within(run.final, expected, tolerance + 2e-5 * (name == "rotated"))


@pytest.mark.parametrize("name", [name for name in GRIDS if name != "stereographic"])
def test_the_total_is_kept_and_the_snapshot_has_the_grid(halocline, name):
    grid = model_grid(name)
    values = grid.noise()
    write_start(halocline, grid, values)
    run = halocline.run(CASE | {"parallel.layout": "2x2"}, ranks=4)
    first, last = run.diagnostics
    assert first["total"] == pytest.approx(np.nansum(values * grid.weight), rel=1e-6)
    assert first["mean"] == pytest.approx(grid.mean(values), rel=1e-6)
    assert last["total"] == pytest.approx(first["total"], rel=1e-13)
    assert_same_bits(read_state(run.snapshot(0)), values)
    assert np.array_equal(np.isnan(run.final), np.isnan(values))
    assert np.nanstd(run.final) < 0.8 * np.nanstd(values)
    assert_same_bits(run.final, grid.repeated(run.final))

    given, style = grid.coordinates(), grid.style
    with h5py.File(run.folder / "final.nc") as file:
        state = file["temperature"]
        assert [axis[0].name[1:] for axis in state.dims][-2:] == list(style.axes[2:])
        assert text(state, "coordinates").split() == list(style.names)
        for coordinate in style.names:
            assert np.array_equal(file[coordinate], np.squeeze(given[coordinate][1]))
            bounds = text(file[coordinate], "bounds")
            assert np.array_equal(file[bounds], given[bounds][1])
        for axis in given.keys() & style.axes:
            assert np.array_equal(file[axis], given[axis][1])
        total = np.nansum(file["cell_area"][...] * run.final)
        assert total == pytest.approx(last["total"], rel=1e-6)


def text(variable, attribute):
    value = variable.attrs[attribute]
    return value if isinstance(value, str) else value.decode()


@pytest.mark.parametrize(("name", "corners"), [("rotated", False), ("stereographic", True)])
def test_a_snapshot_has_the_grid_mapping_and_the_places(halocline, name, corners):
    grid = model_grid(name, corners=corners)
    write_start(halocline, grid, grid.lat)
    run = halocline.run(CASE, ranks=2)
    with h5py.File(run.snapshot(0)) as file:
        state = file["temperature"]
        mapping = file[text(state, "grid_mapping")]
        for key, value in grid.style.extras[grid.style.mapping][2].items():
            assert (text(mapping, key) if isinstance(value, str) else mapping.attrs[key]) == value
        lon, lat = (file[name][...] for name in text(state, "coordinates").split())
        assert_within(state[0], lat, 1e-9)
    rows = slice(None, None, -1 if name == "stereographic" else 1)  # A plane's y ascends.
    assert distance(vector(lon, lat), grid.points[rows]).max() < 1e-3


def test_a_snapshot_has_the_projection_of_wrf(halocline):
    attributes = {"MAP_PROJ": np.int32(1), "TRUELAT1": np.float32(40), "DX": np.float32(185325)}
    write_start(halocline, model_grid("wrf", corners=False))
    with netcdf_file(halocline.folder / "in.nc", "a") as file:
        for key, value in attributes.items():
            setattr(file, key, value)
    with h5py.File(halocline.run(CASE).folder / "final.nc") as file:
        assert {key: file.attrs[key] for key in attributes} == attributes
        assert "bounds" not in file["XLONG"].attrs


@pytest.mark.parametrize(
    ("name", "corners"),
    [
        ("mom", True),
        ("nemo-t", False),
        ("mpiom", True),
        ("wrf", False),
        ("rotated", False),
        ("stereographic", False),
    ],
)
def test_a_snapshot_serves_as_data_and_for_smooth(halocline, name, corners):
    grid = model_grid(name, corners=corners)
    values = grid.noise()
    expected = smoothed(halocline, grid, values, "--scale", "4000km")
    case = CASE | {"time.step": "30 min"}
    whole, half = halocline.run(case | {"time.end": "20 steps"}), halocline.run(case)
    again = {"data.start": f"{half.folder.name}/final.nc:temperature"}
    assert_same_bits(halocline.run(case | again, ranks=2).final, whole.final)
    mixed = {"data.half": again["data.start"], "model.initial": "half"}
    assert_same_bits(halocline.run(case | mixed).final, whole.final)

    (halocline.folder / "in.nc").write_bytes(half.snapshot(0).read_bytes())
    output = Output(halocline, "smooth", "--scale", "4000km")
    assert output.reply.messages == []
    assert_within(output["temperature"][0, :: -1 if name == "stereographic" else 1], expected, 1e-7)


@pytest.fixture(scope="module")
def checksums():
    """Of one rank of the CPU, by grid and physics."""
    return {}


def assert_same_checksum(halocline, checksums, name, physics, layout, on=CPU, **parallel):
    write_data(halocline, model_grid(name))
    case = CASE | SILENT | {"data.other": "in.nc:other", "time.end": "23 steps"} | PHYSICS[physics]
    if (name, physics) not in checksums:
        checksums[name, physics] = halocline.run(case | {"parallel.depth": 1}).checksum
    case |= TRUSTING | {f"parallel.{key}": value for key, value in parallel.items()}
    across, up = map(int, layout.split("x"))
    run = halocline.run(case | {"parallel.layout": layout}, ranks=across * up, on=on)
    assert run.checksum == checksums[name, physics], (layout, parallel)


@pytest.mark.parametrize("name", FOLDS)
@pytest.mark.parametrize("physics", PHYSICS)
@pytest.mark.parametrize("on", [CPU.param(), Target("cuda", "pinned").param()])
def test_the_same_bits_in_any_layout(halocline, checksums, on, name, physics):
    for layout, parallel in (
        ("1x1", {"depth": 8}),
        ("3x1", {"depth": 3}),
        ("2x2", {"depth": 5, "kernel": "reference"}),
        ("2x2", {"depth": 1, "overlap": "off"}),
    ):
        assert_same_checksum(halocline, checksums, name, physics, layout, on, **parallel)


@pytest.mark.parametrize(
    ("on", "name", "physics"),
    [
        on.param(name, list(PHYSICS)[(k + turn) % 3], name=name)
        for k, halo in enumerate((*EXCHANGING_MODES, "direct"))
        for on in (emulated(halo, "random", k), Target("cuda", halo))
        for turn, name in enumerate(FOLDS)
        if on.device == "emulated" or halo not in ("cuda-aware", "nccl")
    ],
)
def test_the_same_bits_in_any_mode(halocline, checksums, on, name, physics):
    layout = "1x1" if on.halo == "direct" else "3x1" if name == "nemo-t" else "2x1"
    assert_same_checksum(halocline, checksums, name, physics, layout, on, depth=4)


@pytest.mark.parametrize("name", ["nemo-t", "mpiom"])
def test_formulas_and_timed_data_are_taken_at_each_cell(halocline, name):
    grid = model_grid(name)
    maps = write_data(halocline, grid)
    case = CASE | {"data.maps": "in.nc:maps timed", "model.diffusivity": 0, "time.step": "2 d"}
    case |= {"model.source": f"(maps + lat + sin(lon * pi / 180) * t / {DAY}) / {DAY}"}
    days = np.arange(1, 20, 2) * 366 / 365.2425  # The file's year is a leap year.
    gain = 2 * interp1d([0, 10, 20], maps, axis=0)(days).sum(axis=0)
    gain += 20 * grid.lat + 200 * np.sin(np.radians(grid.lon))
    run = halocline.run(case | {"parallel.layout": "2x2"}, ranks=4)
    assert_within(run.final, grid.noise() + gain, 2e-4)  # The coordinates may be float32.


@pytest.mark.parametrize("name", FOLDS)
def test_a_restart_gives_the_same_bits(halocline, name):
    write_data(halocline, model_grid(name))
    case = CASE | PHYSICS["changing"] | {"data.other": "in.nc:other", "time.end": "22 steps"}
    whole = halocline.run(case)
    halocline.run(case | {"time.end": "12 steps", "parallel.layout": "2x2"}, ranks=4, out="out")
    run = halocline.run(case | {"parallel.layout": "3x1"}, "--restart", ranks=3, out="out")
    assert run.checksum == whole.checksum
    assert_same_bits(run.final, whole.final)


@pytest.mark.parametrize(
    ("variable", "row"),
    [("lat_rho", slice(None)), ("lat_rho", 2), ("lat_bnds", slice(None))],
    ids=["centres", "one-row", "corners"],
)
def test_a_restart_on_other_coordinates_is_refused(halocline, variable, row):
    def move(name, axes, values, attributes):
        values = values.copy()
        values[row] += 0.1 * (name == variable)
        return axes, values, attributes

    grid = model_grid("roms", 12, 100)
    write_start(halocline, grid)
    case = CASE | {"time.step": 10}
    halocline.run(case, out="out")
    write_start(halocline, grid, edit=move)
    message = halocline.refusal(case | {"time.end": "20 steps"}, "--restart", ranks=2)
    assert "data.start has changed" in message


@pytest.mark.parametrize("name", ["mom", "nemo-t", "mpiom", "roms"])
def test_points_lie_in_the_nearest_cell(halocline, name):
    """Among them are cells on the fold, and cells that the file repeats."""
    grid = model_grid(name)
    cells = [(5, 0), (9, 35), (12, 17), (23, 9), (22, 27), (0, 9)]
    values = grid.noise(islands=0)
    write_start(halocline, grid, values)
    places = [(grid.lon[cell] + 0.1 - 360, grid.lat[cell] - 0.1) for cell in cells]
    case = CASE | {f"points.p{k}": f"{lon} {lat}" for k, (lon, lat) in enumerate(places)}
    sources = " + ".join(f"point({lon}, {lat})" for lon, lat in places)
    case |= {"model.diffusivity": 0, "model.source": f"1e10 * ({sources})", "time.step": 1}
    run = halocline.run(case | {"series.every": "10 steps", "parallel.layout": "2x2"}, ranks=4)
    for k, cell in enumerate(cells):
        assert list(run.series[f"p{k}"]) == [values[cell], run.final[cell]]
    added = np.zeros(values.size)
    np.add.at(
        added, [grid.source[cell] for cell in cells], [1e11 / grid.area[cell] for cell in cells]
    )
    assert_within(run.final, values + added[grid.source], 1e-4)
    assert np.diff(run.series["total"]) == pytest.approx(1e11 * len(cells), rel=1e-9)


def test_a_flux_wall_brings_in_its_length(halocline):
    grid = model_grid("roms")
    write_start(halocline, grid, grid.noise(islands=0))
    fluxes = {"south": 1, "east": -2, "north": 4, "west": 8}
    lengths = [distance(a, b)[other < 0].sum() for other, a, b in grid.sides()]
    case = CASE | {f"boundary.{side}": f"flux {flux}" for side, flux in fluxes.items()}
    first, last = halocline.run(case | {"parallel.layout": "2x2"}, ranks=4).diagnostics
    gain = last["time"] * np.dot(lengths, list(fluxes.values()))
    assert last["total"] - first["total"] == pytest.approx(gain, rel=1e-6)


@pytest.mark.parametrize("name", ["roms", "wrf"])
@pytest.mark.parametrize("scheme", ["steady", "exponential"])
def test_fixed_walls_hold_a_solution_of_laplaces_equation(halocline, name, scheme):
    """Mercator's ordinate is one."""
    grid = model_grid(name, corners=name == "roms")
    write_start(halocline, grid, grid.noise(islands=0))
    wall = "fixed asinh(tan(lat * pi / 180))"
    case = CASE | {f"boundary.{side}": wall for side in ("west", "east", "south", "north")}
    case |= {"time.scheme": scheme, "time.end": None if scheme == "steady" else "2 y"}
    run = halocline.run(case, ranks=2)
    assert_within(run.final, np.arcsinh(np.tan(np.radians(grid.lat))), 0.002)


@pytest.mark.parametrize("name", ["pop", "roms"])
def test_implicit_steps_where_there_is_no_fold(halocline, name):
    grid, scale = model_grid(name, 16, 34), 4000 if name == "pop" else 1000
    values = grid.noise()
    write_start(halocline, grid, values)
    case = like_smoothing(scale) | {"time.scheme": "implicit", "time.step": "30 min"}
    run = halocline.run(case)
    assert_within(run.final, filtered(grid, values, scale), 1e-4)
    assert halocline.run(case, ranks=3).checksum == run.checksum


def test_nominal_axes_are_warned_of(halocline):
    grid = model_grid("mom", corners=False)
    write_start(halocline, grid, (grid.noise(), {"coordinates": None}))
    messages = halocline("check", halocline.write(CASE), ranks=2).expect(0).messages
    assert sum("'geolon_t' and 'geolat_t' put its cells elsewhere" in m for m in messages) == 1


def test_a_projections_distortion_is_warned_of(halocline):
    grid = model_grid("stereographic")
    write_start(halocline, grid)
    (warning,) = halocline("check", halocline.write(CASE), ranks=2).expect(0).messages
    assert "remove the coordinates 'x' and 'y'" in warning
    without_axes = {"crs": grid.style.extras["crs"]}
    write_start(halocline, replace(grid, style=replace(grid.style, extras=without_axes)))
    reply = halocline("check", "case.ini").expect(0)
    assert reply.messages == []
    assert "curvilinear" in reply.stdout


def test_the_radius_scales_the_grid(halocline):
    write_start(halocline, model_grid("nemo-t"))
    case = CASE | {"time.step": "2 h"}
    run = halocline.run(case)
    half = halocline.run(case | {"grid.radius": RADIUS / 2, "model.diffusivity": 1e6 / 4})
    assert_within(half.final, run.final, 1e-12)
    assert half.diagnostics[0]["total"] == pytest.approx(run.diagnostics[0]["total"] / 4)


ELSEWHERE = {"data.k": "other.nc:v", "model.capacity": "k"}
CLIMATE = {"model.kind": "energy-balance", "model.capacity": 1e7}


@pytest.mark.parametrize(
    ("other", "change", "cause"),
    [
        (("nemo-t", 40), ELSEWHERE, "it has 40 x 24 cells, not 36 x 24"),
        (("pop",), ELSEWHERE, "its cells lie elsewhere"),
        (("lon-lat",), ELSEWHERE, "its cells lie elsewhere"),
        (
            ("pop",),
            ELSEWHERE | {"grid.like": "k", "model.initial": "k", "boundary.north": "fold"},
            "only for the north of a tripolar",
        ),
        (
            None,
            {"grid.like": None, "grid.geometry": "sphere", "grid.nx": 8, "grid.ny": 8},
            "grid.like",
        ),
        (None, {"grid.nx": 72}, "grid.nx: cannot change a curvilinear grid"),
        (None, {"grid.lat": "-60 60"}, "grid.lat: cannot cut"),
        (None, {"grid.geometry": "plane"}, "lie on a sphere"),
        (None, {"boundary.north": "insulated"}, "boundary.north: the grid of grid.like folds"),
        (None, {"boundary.west": "fixed 0"}, "is periodic there"),
        (None, {"time.scheme": "implicit", "time.step": "1 d"}, "cannot cross the fold"),
        (None, MEANS, "average its snapshots"),
        (None, {"time.scheme": "steady", "time.end": None}, "cannot cross the fold"),
        (None, CLIMATE, "model.kind: needs rows of latitude"),
        (None, {"output.fields": "flux_x"}, "output.fields: needs rows of latitude"),
        (None, {"series.every": "1 steps", "points.a": "0 -89"}, "outside the grid"),
    ],
)
def test_refusals(halocline, other, change, cause):
    write_start(halocline, model_grid("nemo-t"))
    if other:
        grid = model_grid(*other)
        grid.write(halocline.folder / "other.nc", v=np.ones(grid.lon.shape))
    assert cause in halocline.refusal(CASE | change, ranks=2)
