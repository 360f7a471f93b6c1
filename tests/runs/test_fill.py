"""`halocline fill`: Laplace's equation in the gaps of maps."""

import h5py
import numpy as np
import pytest
from harness import CPU, CUDA, card, emulated
from model_grids import GRIDS, harmonic, model_grid
from scipy.sparse.linalg import spsolve
from smoothing import Output, assert_same_maps, assert_within, noise, refusal, write

GLOBE, TRIPOLAR = model_grid("lon-lat"), model_grid("nemo-t")
MASK = ("--mask", "mask.nc:sea")
TOLERANCE = 1e-7  # of values that span about 1


def with_gaps(grid, *leading):
    """Besides small gaps, one lies across the seam, and one along each end of the rows."""
    values = grid.noise(*leading, islands=0.2)
    values[..., 8:14, :5] = values[..., 8:14, -4:] = np.nan
    values[..., :3, 4:30] = values[..., -4:, 4:30] = np.nan
    return grid.repeated(values)


def solved(grid, values, land):
    """One map, by a direct solve. Each gap must touch data."""
    matrix, flat = grid.laplacian(land), values.ravel().astype(float)
    gaps = np.flatnonzero(np.isnan(values) & ~land & (grid.weight > 0))
    flat[gaps] = spsolve(matrix[gaps][:, gaps].tocsc(), -matrix[gaps] @ np.nan_to_num(flat))
    return flat[grid.source]


def filled(halocline, grid, values, land=None, **where):
    """Of a command that has nothing to warn of."""
    grid.write(halocline.folder / "in.nc", "f8", v=values)
    if land is not None:
        grid.write(halocline.folder / "mask.nc", "f8", sea=(~land).astype("i1"))
    output = Output(halocline, "fill", *(() if land is None else MASK), **where)
    assert not [line for line in output.reply.messages if "in.nc" in line or "'v'" in line]
    return output["v"]


@pytest.mark.parametrize("name", ["lon-lat", *GRIDS])
def test_gaps_take_the_solution_of_a_direct_solve(halocline, name):
    grid = model_grid(name)
    values = with_gaps(grid, 2)
    result = filled(halocline, grid, values, grid.land, ranks=2)
    assert np.array_equal(np.isnan(result[0]), grid.land)
    assert_same_maps(result, grid.repeated(result))
    # The rows of a rotated grid are parallels, where the matrix has great circles.
    tolerance = 1e-4 if name == "rotated" else TOLERANCE
    assert_within(result, [solved(grid, each, grid.land) for each in values], tolerance)


@pytest.mark.parametrize("name", ["lon-lat", "mom", "nemo-t", "nemo-f", "pop"])
@pytest.mark.parametrize("corners", [True, False], ids=["corners", "centres"])
def test_without_a_mask_all_is_filled_within_the_range(halocline, name, corners):
    grid = model_grid(name, corners=corners)
    values = with_gaps(grid)
    result = filled(halocline, grid, values)
    assert result.min() == np.nanmin(values)
    assert result.max() == np.nanmax(values)


@pytest.mark.parametrize("name", ["mom", "nemo-t", "nemo-f"])
def test_gaps_near_the_fold_see_the_data_on_it(halocline, name):
    """One map for each row, so that only some of the gaps reach the fold."""
    grid = model_grid(name)
    values = np.array([grid.noise(islands=0)] * 4)
    for k, each in enumerate(values):
        each[-1 - k, 5:14] = np.nan
    values = grid.repeated(values)
    result = filled(halocline, grid, values, grid.land, ranks=3)
    assert_within(result, [solved(grid, each, grid.land) for each in values], TOLERANCE)


def test_valid_values_keep_their_bits(halocline):
    values = with_gaps(TRIPOLAR)
    gaps, whole = np.isnan(values), np.nan_to_num(values - 1)
    packing = {"scale_factor": 0.01, "add_offset": 273.15, "_FillValue": np.int16(-999)}
    given = {
        "single": ((values / 3).astype("f4"), {}),
        "double": (np.where(values < 1.1, -0.0, 1e-9 + 1e7 * (values - 1.5) ** 9), {}),
        "marked": (np.where(gaps, 1e20, values).astype("f4"), {"_FillValue": np.float32(1e20)}),
        "packed": (np.where(gaps, -999, 3e4 * whole).astype("i2"), packing),
        "counts": (np.where(gaps, -1, 2e9 * whole).astype("i4"), {"_FillValue": np.int32(-1)}),
    }
    TRIPOLAR.write(halocline.folder / "in.nc", **given)
    output = Output(halocline, "fill", ranks=2)
    for name in ("single", "double", "marked"):
        assert output[name][~gaps].tobytes() == given[name][0][~gaps].tobytes()
    assert np.array_equal(output["counts"][~gaps], given["counts"][0][~gaps])
    with h5py.File(halocline.folder / "out.nc") as file:
        attributes = file["packed"].attrs
        unpacked = output["packed"] * attributes.get("scale_factor", 1)
        unpacked += attributes.get("add_offset", 0)
    assert np.array_equal(unpacked[~gaps], given["packed"][0][~gaps] * 0.01 + 273.15)
    assert_within(output["marked"], 3 * output["single"], 1e-6)
    assert_within((unpacked - 273.15) / 300, output["marked"] - 1, 1e-4)
    assert_within(output["counts"] / 2e9, output["marked"] - 1, 1e-6)


@pytest.mark.parametrize(("offset", "factor"), [(1e6, 1), (0, 1e-300), (0, 1e300)])
def test_the_size_of_the_values_does_not_matter(halocline, offset, factor):
    values = with_gaps(GLOBE)
    result = (filled(halocline, GLOBE, offset + factor * values) - offset) / factor
    assert_within(result, solved(GLOBE, values, GLOBE.land), TOLERANCE)


def test_whole_and_constant_maps(halocline):
    values = np.array([harmonic(3, 1, GLOBE), 273.15 + 0 * with_gaps(GLOBE), GLOBE.lon * np.nan])
    values[2, 4, 7] = -2
    result = filled(halocline, GLOBE, values, ranks=2)
    assert_same_maps(result[0], values[0])
    assert (result[1] == 273.15).all()
    assert (result[2] == -2).all()


def test_a_pole_has_one_value(halocline):
    values = noise(19, 36)
    values[0] = np.nan
    values[-1, :20], values[-1, 20:] = np.nan, 1.5
    write(halocline.folder / "in.nc", values, lat=np.linspace(-90, 90, 19))
    result = Output(halocline, "fill", ranks=2)["v"]
    assert np.ptp(result[0]) < TOLERANCE
    assert_within(result[-1], 1.5, TOLERANCE)


def test_masked_cells_stay_as_they_are_and_pass_nothing(halocline):
    values, sea = with_gaps(GLOBE), np.full(GLOBE.lon.shape, 0.5)
    sea[:, 10], sea[5, 20:25], sea[15, 20:25] = 0.49, np.nan, -1
    land = ~(sea >= 0.5)
    values[::2, 10] = 1e6
    GLOBE.write(halocline.folder / "in.nc", v=values, sea=sea)
    output = Output(halocline, "fill", "--mask", "in.nc:sea", ranks=3)
    assert_same_maps(output["v"][land], values[land])
    assert_within(output["v"], solved(GLOBE, values, land), TOLERANCE)
    assert_same_maps(output["sea"], sea)


@pytest.mark.parametrize("grid", [GLOBE, TRIPOLAR], ids=["lon-lat", "tripolar"])
def test_the_mask_may_have_depth(halocline, grid):
    land = np.array([grid.land] * 3)
    land[1:, 9:12] = land[2, -6:] = True
    values = np.broadcast_to(with_gaps(grid), (2, *land.shape))
    result = filled(halocline, grid, values, land[None], ranks=2)
    assert_within(result, [solved(grid, values[0, 0], level) for level in land], TOLERANCE)


@pytest.mark.parametrize("name", ["lon-lat", "nemo-t", "nemo-f"])
def test_maps_with_the_same_gaps_are_each_filled_as_alone(halocline, name):
    grid = model_grid(name)
    first = with_gaps(grid)
    values = np.array([first, -5 * first**3, 0 * first + 4, first * harmonic(2, 1, grid)])
    grid.write(halocline.folder / "in.nc", "f8", v=values, w=values[::-1])
    grid.write(halocline.folder / "mask.nc", "f8", sea=1.0 * ~grid.land)
    output = Output(halocline, "fill", *MASK, ranks=2)
    assert_same_maps(output["w"], output["v"][::-1])
    assert_same_maps(output["v"][3], filled(halocline, grid, values[3], grid.land))
    assert_within(output["v"][3], solved(grid, values[3], grid.land), TOLERANCE)


@pytest.mark.parametrize("name", ["lon-lat", "nemo-t", "nemo-f"])
def test_a_gap_that_touches_no_data_stays_missing(halocline, name):
    """On the tripolar grids, it lies across the fold. In the last map it has one value."""
    grid = model_grid(name)
    lake, land = grid.lat > 78, grid.land | ((grid.lat > 62) & (grid.lat <= 78))
    values = np.where(lake, np.nan, with_gaps(grid, 3))
    values[2].flat[np.flatnonzero(lake & grid.distinct)[0]] = 7
    values = grid.repeated(values)
    grid.write(halocline.folder / "in.nc", "f8", v=values)
    grid.write(halocline.folder / "mask.nc", "f8", sea=1.0 * ~land)
    output = Output(halocline, "fill", *MASK, ranks=3)
    (warning,) = output.reply.messages
    cells = 2 * (lake if name == "lon-lat" else lake[:-1, 1:-1]).sum()
    assert f"in 2 maps of 'v', a gap touches no data, so {cells} cells stay missing" in warning
    expected = [solved(grid, each, land | (lake & (k < 2))) for k, each in enumerate(values)]
    assert_within(output["v"], expected, 6 * TOLERANCE)


def test_an_empty_map_stays_empty(halocline):
    values = with_gaps(TRIPOLAR, 2)
    values[0] = np.nan
    TRIPOLAR.write(halocline.folder / "in.nc", v=values)
    output = Output(halocline, "fill", ranks=2)
    (warning,) = output.reply.messages
    assert "in 1 map of 'v', a gap touches no data" in warning
    assert np.isnan(output["v"][0]).all()
    assert np.isfinite(output["v"][1]).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--mask", "mask.nc"), "needs FILE:VARIABLE"),
        (("--mask", "absent.nc:sea"), "absent.nc"),
        (("--mask", "mask.nc:lake"), "lake"),
        (MASK, "not on the grid of 'v'"),
        (("--scale", "500km"), "--scale"),
        (("--variable", "w"), "'w' is infinite at"),
    ],
)
def test_refusals(halocline, options, cause):
    values = with_gaps(TRIPOLAR)
    TRIPOLAR.write(halocline.folder / "in.nc", v=values, w=np.where(values > 1.9, np.inf, values))
    GLOBE.write(halocline.folder / "mask.nc", sea=1.0 * ~GLOBE.land)
    assert cause in refusal(halocline, "fill", "in.nc", "out.nc", *options, ranks=2)


@pytest.mark.parametrize(
    ("on", "name", "ranks"),
    [
        *(CPU.param(name, (2, 5), name=name) for name in ("lon-lat", "nemo-t", "nemo-f", "mpiom")),
        card("direct").param("nemo-f", (1,)),
        emulated("managed", "random", 1).param("nemo-t", (3,)),
        *(on.param(name, (2, 3), name=name) for on in CUDA for name in ("nemo-t", "nemo-f")),
    ],
)
def test_the_same_bits_on_any_ranks_and_in_any_mode(halocline, on, name, ranks):
    grid = model_grid(name)
    values = with_gaps(grid)
    # A GPU sums its rows in another order than a CPU, so it is held to its own single rank.
    expected = filled(halocline, grid, values, grid.land, on=CUDA[0] if on in CUDA else CPU)
    assert_within(expected, solved(grid, values, grid.land), TOLERANCE)
    for count in ranks:
        assert_same_maps(filled(halocline, grid, values, grid.land, ranks=count, on=on), expected)


def test_gaps_without_coordinates_are_warned_of(halocline):
    grid = model_grid("roms", corners=False)
    absent = np.zeros(grid.land.shape, bool)
    absent[8:12, 8:12] = True

    def spoil(name, axes, array, attributes):
        return axes, np.where(absent, np.nan if name == "v" else -1, array), attributes

    grid.write(halocline.folder / "in.nc", edit=spoil, v=grid.noise())
    output = Output(halocline, "fill", ranks=2)
    (warning,) = output.reply.messages
    assert "without coordinates; they cannot be filled" in warning
    assert np.array_equal(np.isnan(output["v"]), absent)
