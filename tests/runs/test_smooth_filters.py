"""What `halocline smooth` takes and how: lists, vectors, maps of scales, and the taper."""

import numpy as np
import pytest
from harness import CPU, CUDA, emulated
from model_grids import globe, harmonic, model_grid, solid_rotation, with_slivers, write_plain
from scipy import sparse
from scipy.sparse.linalg import expm_multiply
from scipy.special import eval_legendre
from smoothing import (
    ARGUMENTS,
    ERRORS,
    RADIUS,
    Output,
    assert_same_maps,
    assert_within,
    centres,
    damping,
    filtered,
    refusal,
    smoothed,
    taper,
)

SCALE = ("--scale", "5000km")
TAPER = ("--shape", "taper")
GLOBE, TRIPOLAR = model_grid("lon-lat"), model_grid("nemo-t")
EAST, NORTH = {"standard_name": "eastward_wind"}, {"standard_name": "northward_wind"}
ALONG_X = {"standard_name": "sea_water_x_velocity"}
ALONG_Y = {"standard_name": "sea_water_y_velocity"}


@pytest.fixture(scope="module")
def several(module_halocline):
    """Variables with land of their own, and what each becomes alone."""
    shapes = {"a": (), "b": (2,), "a,b": (2,), "c": (2, 3)}
    given = {name: TRIPOLAR.noise(*shapes[name], seed=k) for k, name in enumerate(shapes)}
    return given, {k: smoothed(module_halocline, TRIPOLAR, v, *SCALE) for k, v in given.items()}


@pytest.mark.parametrize(
    ("lists", "names"),
    [
        (["c,a"], {"a", "c"}),
        (["b", "c"], {"b", "c"}),
        (["a, c", "a"], {"a", "c"}),
        (["a,b"], {"a,b"}),
        ([], {"a", "b", "a,b", "c"}),
    ],
    ids=["list", "repeated", "twice", "comma", "all"],
)
def test_variables_come_out_as_they_do_alone(halocline, several, lists, names):
    given, alone = several
    TRIPOLAR.write(halocline.folder / "in.nc", **given)
    options = [word for text in lists for word in ("--variable", text)]
    output = Output(halocline, "smooth", *SCALE, *options, ranks=2)
    assert output.keys() & given.keys() == names
    for name in names:
        assert_same_maps(output[name], alone[name])


def test_what_is_no_map_is_copied(halocline):
    grid = model_grid("pop")
    kept = {
        "basin": ((9 * grid.noise(islands=0) > 13).astype("i4"), {"flag_values": np.int32([0, 1])}),
        "TAREA": (grid.area, {}),
        "ANGLE": (grid.noise(islands=0), {}),
    }
    profile = (("z_t",), np.array([5.0, 1.0, 9.0]), {})
    values = grid.noise(2, 3)

    def edit(name, *parts):
        return profile if name == "dz" else parts

    measured = (values, {"cell_measures": "area: TAREA"})
    grid.write(halocline.folder / "in.nc", edit=edit, dz=grid.area, **kept, v=measured)
    output = Output(halocline, "smooth", *SCALE, ranks=2)
    assert output.reply.messages == ["halocline: 'basin' holds flags; it is copied as it is"]
    for name, (*_, stored, _) in (grid.coordinates() | kept | {"dz": profile}).items():
        assert output[name].dtype == stored.dtype
        assert np.array_equal(output[name], stored, equal_nan=True), name
    assert_same_maps(output["v"], smoothed(halocline, grid, values, *SCALE))


def test_variables_may_lie_on_different_grids(halocline):
    """As on a staggered grid, where they even share their axes."""
    grids = {"t": model_grid("nemo-t", corners=False), "f": model_grid("nemo-f", corners=False)}
    variables = {}
    for name, grid in grids.items():
        variables[name] = (grid.noise(), {"coordinates": f"lon_{name} lat_{name}"})
        variables[f"lon_{name}"] = (grid.lon, {"units": "degrees_east", "coordinates": None})
        variables[f"lat_{name}"] = (grid.lat, {"units": "degrees_north", "coordinates": None})
    grids["t"].write(halocline.folder / "in.nc", **variables)
    output = Output(halocline, "smooth", *SCALE, ranks=2)
    for name, grid in grids.items():
        assert_same_maps(output[name], smoothed(halocline, grid, grid.noise(), *SCALE, dtype="f8"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--variable", "u,nothing"), "nothing"),
        (("--vector", "u"), "needs two variables"),
        (("--vector", "u,u"), "named twice"),
        (("--vector", "v,u"), "wrong way round"),
        (("--vector", "u,deep"), "same axes"),
        (("--vector", "u,vo"), "only one of 'u' and 'vo' is along the grid"),
        (("--shape", "boxcar"), "taper"),
    ],
)
def test_wrong_choices_are_refused(halocline, options, cause):
    values = GLOBE.noise()
    parts = {"u": (values, EAST), "v": (values, NORTH), "vo": (values, ALONG_Y)}
    GLOBE.write(halocline.folder / "in.nc", **parts, deep=values[None])
    assert cause in refusal(halocline, *ARGUMENTS[:3], *SCALE, *options, ranks=2)


@pytest.mark.parametrize(
    ("name", "corners"),
    [
        *((name, True) for name in ("mom", "nemo-t", "mpiom", "rotated", "stereographic")),
        *((name, False) for name in ("lon-lat", "nemo-f", "rotated", "wrf")),
    ],
)
def test_a_rotation_over_the_pole_is_damped_as_degree_1(halocline, name, corners):
    regional = name in ("rotated", "stereographic", "wrf")
    grid, scale = model_grid(name, *((40, 32) if regional else (96, 72)), corners), 1500
    parts = grid.at_sea([*solid_rotation(grid), *solid_rotation(grid, along_grid=True)])
    names = {"u": EAST, "v": NORTH, "uo": ALONG_X, "vo": ALONG_Y}
    grid.write(halocline.folder / "in.nc", **dict(zip(names, zip(parts, names.values()))))
    output = Output(
        halocline, "smooth", "--scale", f"{scale}km", "--vector", "u,v", "--vector", "uo,vo"
    )
    assert output.reply.messages == []
    assert "uo, vo: 1 map" in output.reply.stdout
    assert output.reply.stdout.count("as a vector along the grid") == 1
    result, inside = np.array([output[name] for name in names]), grid.edge_distance > 1e3 * scale
    # The damping itself is 0.005.
    assert_within(result[:2], parts[:2] * damping(1, scale), 2e-4, inside)
    assert_within(result[2:], parts[2:] * damping(1, scale), 2e-4, inside)


@pytest.mark.parametrize(
    "marks",
    [
        [{"description": f"{k} at 10 M"} for k in "UV"],
        [{"description": f"{k}-wind component"} for k in "xy"],
        [{"long_name": f"{k}-momentum component"} for k in "uv"],
        [each | {"GRIB_uvRelativeToGrid": np.int32(1)} for each in (EAST, NORTH)],
    ],
    ids=["wrf-10m", "wrf", "roms", "grib"],
)
def test_models_mark_parts_along_the_grid_in_their_own_ways(halocline, marks):
    grid = model_grid("wrf", corners=False)
    u, v = solid_rotation(grid, along_grid=True)
    parts = {"u": (u, marks[0]), "v": (v, marks[1]), "a": (u, ALONG_X), "b": (v, ALONG_Y)}
    grid.write(halocline.folder / "in.nc", **parts)
    output = Output(halocline, "smooth", *SCALE, "--vector", "u,v", "--vector", "a,b")
    assert_same_maps(output["u"], output["a"])


def test_a_vector_on_a_plane_is_two_maps(halocline):
    def without_places(name, axes, values, attributes):
        dropped = dict.fromkeys(
            ("coordinates", "standard_name", "grid_mapping", "grid_mapping_name")
        )
        return axes, values, attributes | dropped | {"units": "m"}

    grid = model_grid("stereographic", corners=False)
    u, v = grid.noise(2, islands=0)
    grid.write(halocline.folder / "in.nc", edit=without_places, u=u, v=v)
    apart = Output(halocline, "smooth", *SCALE, "--variable", "u,v")
    assert "a plane" in apart.reply.stdout
    together = Output(halocline, "smooth", *SCALE, "--variable", "u", "--vector", "u,v")
    assert_within([together["u"], together["v"]], [apart["u"], apart["v"]], 1e-12)


def write_projected(halocline, x, y, mapping, u, v):
    in_km = {"units": "km"}
    write_plain(
        halocline.folder / "in.nc",
        x=(("x",), x, in_km),
        y=(("y",), y, in_km),
        crs=((), np.int32(0), mapping),
        u=(("y", "x"), u, EAST | {"grid_mapping": "crs"}),
        v=(("y", "x"), v, NORTH | {"grid_mapping": "crs"}),
    )


@pytest.mark.parametrize("pole", [90.0, -90.0])
def test_a_polar_projection_says_where_east_is(halocline, pole):
    """A wind along x crosses the pole."""
    x, y = centres(30, -1500, 1500), centres(20, 1000, -1000)
    angle = np.arctan2(y[:, None], x)
    u, v = -np.sign(pole) * np.array([np.sin(angle), np.cos(angle)])
    mapping = {
        "grid_mapping_name": "polar_stereographic",
        "latitude_of_projection_origin": pole,
        "false_easting": 2000.0,
    }
    write_projected(halocline, x + 2000, y, mapping, u, v)
    output = Output(halocline, "smooth", *SCALE, "--vector", "u,v", ranks=2)
    assert output.reply.messages == []
    assert_within([output["u"], output["v"]], [u, v], 1e-6)
    assert len(Output(halocline, "smooth", *SCALE).reply.messages) == 2

    write_projected(halocline, x, y, {"grid_mapping_name": "lambert_conformal_conic"}, u, v)
    (warning,) = Output(halocline, "smooth", *SCALE, "--vector", "u,v", ranks=2).reply.messages
    assert "east and north are taken to be the projection's x and y" in warning


def test_a_uniform_flow_along_a_bent_plane_grid_stays(halocline):
    angle = np.radians(centres(60, 360, 0))
    z, axes = np.outer(centres(12, 20, 100), np.exp(1j * angle)), ("eta", "xi")
    u, v = np.broadcast_to([[np.sin(angle)], [np.cos(angle)]], (2, *z.shape))
    listed = {"coordinates": "x_rho y_rho"}
    write_plain(
        halocline.folder / "in.nc",
        x_rho=(axes, z.real, {"units": "km"}),
        y_rho=(axes, z.imag, {"units": "km"}),
        u=(axes, u, ALONG_X | listed),
        v=(axes, v, ALONG_Y | listed),
    )
    output = Output(halocline, "smooth", "--scale", "70km", "--vector", "u,v", ranks=2)
    assert_within([output["u"], output["v"]], [u, v], 1e-6)


def test_a_vector_has_the_same_bits_on_any_ranks_and_equal_repeats(halocline):
    u, v = TRIPOLAR.noise(2, 2)
    v = np.where(np.isnan(u), np.nan, np.nan_to_num(v, nan=1.5))
    TRIPOLAR.write(halocline.folder / "in.nc", u=u, v=v)
    one, three = (Output(halocline, "smooth", *SCALE, "--vector", "u,v", ranks=n) for n in (1, 3))
    for name in "uv":
        assert np.array_equal(np.isnan(one[name]), np.isnan(u))
        assert_same_maps(three[name], one[name])
        assert_same_maps(one[name], TRIPOLAR.repeated(one[name]))


def test_a_cell_with_one_part_stays_as_it_is(halocline):
    u, v = TRIPOLAR.noise(2)
    TRIPOLAR.write(halocline.folder / "in.nc", u=u, v=v)
    output = Output(halocline, "smooth", *SCALE, "--vector", "u,v", ranks=2)
    (warning,) = output.reply.messages
    assert "only one of u, v has a value" in warning
    assert np.array_equal(output["u"] == u, np.isnan(v) & ~np.isnan(u))


@pytest.mark.parametrize("attributes", [EAST, ALONG_Y, {"long_name": "Zonal wind at 10 m"}])
def test_a_lone_part_is_warned_of(halocline, attributes):
    values = GLOBE.noise()
    GLOBE.write(halocline.folder / "in.nc", u=(values, attributes), t=values)
    output = Output(halocline, "smooth", *SCALE, ranks=2)
    (warning,) = output.reply.messages
    assert "'u' is marked as a part of a vector" in warning
    assert_same_maps(output["u"], output["t"])


def scales_on(grid):
    """In km, with a patch of 0."""
    return np.maximum(0, 3000 + 4000 * harmonic(2, 1, grid))


def diffused(grid, values, scales):
    land = np.isnan(values)
    outflow = grid.laplacian(land, np.nan_to_num(1e3 * scales) ** 2 / 12 / 2)
    rates = sparse.diags(1 / np.where(grid.weight > 0, grid.weight, 1).ravel()) @ outflow
    return np.where(land, np.nan, expm_multiply(-rates, np.nan_to_num(values).ravel())[grid.source])


@pytest.mark.parametrize("name", ["lon-lat", "mom", "nemo-t", "nemo-f", "stereographic"])
def test_a_map_of_scales_is_diffusion_with_half_sigma_squared(halocline, name):
    grid = model_grid(name)
    values, scales = grid.noise(2), grid.at_sea(scales_on(grid))
    grid.write(halocline.folder / "scales.nc", "f8", L=(scales, {"units": "km"}))
    result = smoothed(halocline, grid, values, "--scale", "scales.nc:L", dtype="f8", ranks=3)
    assert_within(result, [diffused(grid, each, scales) for each in values], 1e-6)


@pytest.mark.parametrize("name", ["lon-lat", "nemo-t", "nemo-f"])
def test_a_map_of_scales_by_solves(halocline, name):
    """A lake of two narrow cells with a vast scale would take the sweeps too long."""
    grid = GLOBE if name == "lon-lat" else with_slivers(model_grid(name))
    values, scales = grid.noise(), scales_on(grid)
    values[:3] = np.nan
    expected = diffused(grid, values, scales)
    values[:2, 9], scales[:2, 9], expected[:2, 9] = 1.5, 1e6, 1.5
    grid.write(halocline.folder / "scales.nc", "f8", L=(scales, {"units": "km"}))
    result = smoothed(halocline, grid, values, "--scale", "scales.nc:L", dtype="f8", ranks=2)
    assert_within(result, expected, ERRORS["solves"])


@pytest.mark.parametrize("scale", ["5000km", "in.nc:L"])
def test_a_mask_makes_land_of_numbers(halocline, scale):
    """As where a model writes 0 on land."""
    values, scales = TRIPOLAR.noise(2, 3), scales_on(TRIPOLAR)
    values[1] = values[0] + 1
    land = np.isnan(values)
    sea = (~land).astype("f4")
    lengths = {"L": (scales, {"units": "km"})} if ":" in scale else {}
    TRIPOLAR.write(
        halocline.folder / "in.nc", "f8", v=np.where(land, 0, values), sea=sea, **lengths
    )
    output = Output(halocline, "smooth", "--scale", scale, "--mask", "in.nc:sea", ranks=2)
    assert np.array_equal(output["sea"], sea)
    assert not output["v"][land].any()
    scales = scales if lengths else np.full_like(scales, 5000)
    expected = [[diffused(TRIPOLAR, each, scales) for each in time] for time in values]
    assert_within(np.where(land, np.nan, output["v"]), expected, 1e-6)


def test_a_masks_levels_are_not_times(halocline):
    values, sea = TRIPOLAR.noise(3, islands=0), np.isfinite(TRIPOLAR.noise(3)).astype("f4")

    def by_depth(name, axes, array, attributes):
        if name != "sea":
            return axes, array, attributes
        return ("z", *axes[1:]), array, attributes | {"units": "km"}

    TRIPOLAR.write(halocline.folder / "mask.nc", edit=by_depth, sea=sea)
    TRIPOLAR.write(halocline.folder / "in.nc", v=values)
    assert "matches none of 'v'" in refusal(halocline, *ARGUMENTS, "--scale", "mask.nc:sea")
    output = Output(halocline, "smooth", *SCALE, "--mask", "mask.nc:sea", ranks=2)
    assert output.reply.messages == ["halocline: 'v' has no levels, and takes the mask's first"]
    expected = smoothed(halocline, TRIPOLAR, np.where(sea[0], values, np.nan), *SCALE)
    assert_same_maps(output["v"], np.where(sea[0], expected, values))


@pytest.mark.parametrize("half", [np.s_[:18], np.s_[19:]], ids=["west", "east"])
def test_a_mask_may_close_either_half_of_the_row_on_the_fold(halocline, half):
    values, sea = TRIPOLAR.noise(), np.ones((24, 36))
    sea[-2, half] = sea[-1] = 0
    sea[-2, 1] = 1
    TRIPOLAR.write(halocline.folder / "mask.nc", sea=sea)
    masked = smoothed(halocline, TRIPOLAR, values, *SCALE, "--mask", "mask.nc:sea")
    assert_same_maps(masked, smoothed(halocline, TRIPOLAR, values, *SCALE))


def test_scales_may_be_stored_in_other_ways(halocline):
    values, scales, turned = GLOBE.noise(), scales_on(GLOBE), globe(36, 24, west=-180)
    expected = diffused(GLOBE, values, scales)

    def southward(axes):
        return tuple(slice(None, None, -1 if axis == "lat" else 1) for axis in axes)

    edits = {
        "turned": None,
        "southward": lambda _, axes, array, more: (axes, array[southward(axes)], more),
        "transposed": lambda _, axes, array, more: (axes[::-1], array.T, more),
    }
    for name, edit in edits.items():
        sigmas = (scales_on(turned)[None] * 1e3 / 12**0.5, {"units": "metres"})
        turned.write(halocline.folder / f"{name}.nc", edit=edit, s=sigmas)
        result = smoothed(halocline, GLOBE, values, "--sigma", f"{name}.nc:s", ranks=2)
        assert_within(result, expected, 1e-6)


def test_scales_in_the_same_file_follow_depth_and_are_copied(halocline):
    values = np.broadcast_to(TRIPOLAR.noise(), (2, 3, 24, 36))
    scales = scales_on(TRIPOLAR) * np.array([1, 0.5, 0])[:, None, None]
    TRIPOLAR.write(
        halocline.folder / "in.nc", "f8", v=values, L=(scales[None].repeat(2, 0), {"units": "km"})
    )
    output = Output(halocline, "smooth", "--scale", "in.nc:L", ranks=2)
    assert_within(output["v"], [diffused(TRIPOLAR, values[0, 0], each) for each in scales], 1e-6)
    assert_same_maps(output["L"][0], scales)


def test_scales_may_have_depth_without_time(halocline):
    values = np.broadcast_to(GLOBE.noise(), (2, 2, 24, 36))
    scales = np.array([scales_on(GLOBE), np.full((24, 36), 2000.0)])

    def by_depth(_, axes, array, attributes):
        return ["depth" if axis == "time" else axis for axis in axes], array, attributes

    GLOBE.write(halocline.folder / "scales.nc", edit=by_depth, L=(scales, {"units": "km"}))
    result = smoothed(halocline, GLOBE, values, "--scale", "scales.nc:L")
    assert_within(result, [diffused(GLOBE, values[0, 0], each) for each in scales], 1e-6)


@pytest.mark.parametrize(
    ("grid", "shape", "units", "odd", "cause"),
    [
        (TRIPOLAR, (), None, 500, "needs the attribute units"),
        (TRIPOLAR, (), "degrees", 500, "but has 'degrees'"),
        (TRIPOLAR, (), "km", -1, "is negative at lon"),
        (TRIPOLAR, (), "km", np.nan, "is missing at lon"),
        (TRIPOLAR, (), "km", np.inf, "longer than a million km"),
        (TRIPOLAR, (5,), "km", 500, "matches none"),
        (model_grid("nemo-t", 40, 24), (), "km", 500, "it has 40 x 24 cells"),
        (model_grid("pop"), (), "km", 500, "lie elsewhere"),
        (GLOBE, (), "km", 500, "lie elsewhere"),
    ],
)
def test_wrong_scales_are_refused(halocline, grid, shape, units, odd, cause):
    scales = np.full((*shape, grid.ny, grid.nx), 500.0)
    scales[..., 15, 9] = odd
    grid.write(halocline.folder / "scales.nc", L=(scales, {"units": units}))
    TRIPOLAR.write(halocline.folder / "in.nc", v=TRIPOLAR.noise(2, islands=0))
    message = refusal(halocline, *ARGUMENTS, "--scale", "scales.nc:L", ranks=2)
    assert "--scale: scales.nc: " in message
    assert cause in message


@pytest.mark.parametrize("name", ["nemo-t", "nemo-f", "wrf"])
@pytest.mark.parametrize("method", ["sweeps", "solves"])
def test_the_taper_is_that_of_the_matrix(halocline, name, method):
    grid, scale = model_grid(name, 16, 34), 2000 if name == "wrf" else 9000
    grid = with_slivers(grid) if method == "solves" else grid
    values = grid.noise()
    result = smoothed(halocline, grid, values, "--scale", f"{scale}km", *TAPER, dtype="f8")
    assert_within(result, filtered(grid, values, scale, taper), 6e-4)
    assert_within(grid.mean(result), grid.mean(values), 1e-7)


@pytest.mark.parametrize("columns", [6, 60], ids=["sweeps", "solves"])
def test_the_taper_keeps_long_waves_and_removes_short_ones(halocline, columns):
    """The waves run along the meridians. The width of the cells by the poles decides the method."""
    grid, degrees = globe(columns, 180), np.array([2, 4, 6, 8])
    values = eval_legendre(degrees[:, None, None], np.sin(np.radians(grid.lat)))
    gains = taper(np.sqrt(degrees * (degrees + 1)) * 5000 / RADIUS)
    assert (gains[0], gains[-1]) == (1, 0)
    result = smoothed(halocline, grid, values, *SCALE, *TAPER)
    assert_within(result, values * gains[:, None, None], 0.002)


@pytest.mark.parametrize("on", [CPU.param(), emulated("pinned").param(), CUDA[0].param()])
def test_the_taper_with_a_map_of_scales_has_the_same_bits_anywhere(halocline, on):
    TRIPOLAR.write(halocline.folder / "scales.nc", L=(scales_on(TRIPOLAR), {"units": "km"}))
    values, options = TRIPOLAR.noise(), ("--scale", "scales.nc:L", *TAPER)
    expected = smoothed(halocline, TRIPOLAR, values, *options)
    assert_within(TRIPOLAR.mean(expected), TRIPOLAR.mean(values), 1e-7)
    assert_same_maps(smoothed(halocline, TRIPOLAR, values, *options, ranks=3, on=on), expected)


def test_land_may_change_by_level(halocline):
    """With the deepest level, the narrow cells go, and the method changes."""
    grid = with_slivers(model_grid("nemo-t", 16, 34))
    values = np.repeat(grid.noise(1, 1), 4, axis=1)
    values[:, 1, -4:] = values[:, 2, :3] = values[:, 3] = np.nan
    expected = [*(filtered(grid, level, 5000) for level in values[0, :3]), values[0, 3]]
    result = smoothed(halocline, grid, np.repeat(values, 2, axis=0), *SCALE, ranks=3)
    assert_within(result, expected, ERRORS["solves"])
    assert_same_maps(result[0], result[1])


@pytest.mark.parametrize("command", [("smooth", *SCALE), ("fill",)], ids=["smooth", "fill"])
def test_compression_is_kept(halocline, command):
    netcdf = pytest.importorskip("netCDF4")
    forms = {
        "plain": {},
        "deflated": {"zlib": True, "complevel": 3, "shuffle": False},
        "shuffled": {"zlib": True, "complevel": 6, "shuffle": True, "chunksizes": (2, 7, 10)},
        "summed": {"fletcher32": True},
        "all": {"zlib": True, "complevel": 1, "shuffle": True, "fletcher32": True},
    }
    with netcdf.Dataset(halocline.folder / "in.nc", "w") as file:
        file.createDimension("time", None)
        for name, (axes, values, attributes) in GLOBE.coordinates().items():
            file.createDimension(name, values.size)
            file.createVariable(name, "f8", axes).setncatts(attributes)
            file[name][:] = values
        for name, form in forms.items():
            file.createVariable(name, "f4", ("time", "lat", "lon"), **form)[:] = GLOBE.noise(3)
        filters = {name: file[name].filters() for name in forms}
    output = Output(halocline, *command, ranks=3)
    assert not np.array_equal(output["plain"], GLOBE.noise(3).astype("f4"), equal_nan=True)
    with netcdf.Dataset(halocline.folder / "out.nc") as file:
        assert {name: file[name].filters() for name in forms} == filters
    for name in forms:
        assert np.array_equal(output[name], output["plain"], equal_nan=True)
