"""halocline-plot on the results of smooth and fill."""

from __future__ import annotations

import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import Halocline
from matplotlib.quiver import Quiver
from model_grids import GRIDS, dot, frame, solid_rotation, vector
from test_plot import module, netCDF4, plot, words_drawn

LON, LAT = np.r_[150:180:5, -180:-150:5], np.arange(20, -21, -5)


def write_input(path: Path) -> np.ndarray:
    """Across the date line, with latitude descending and last. Returns its maps as drawn."""
    values = np.random.default_rng(1).random((2, 3, LAT.size, LON.size))
    values[..., 1:3, 2:4] = np.nan
    axes = {
        "time": ([0, 31], "days since 2001-01-01"),
        "depth": ([5, 50, 500], "m"),
        "lon": (LON, "degrees_east"),
        "lat": (LAT, "degrees_north"),
    }
    with netCDF4.Dataset(path, "w") as file:
        for name, (centres, units) in axes.items():
            file.createDimension(name, len(centres))
            file.createVariable(name, "f8", (name,))[:] = centres
            file[name].units = units
        for name, factor in (("heat", 1), ("salt", 30)):
            file.createVariable(name, "f8", tuple(axes), fill_value=-9.0)
            file[name][:] = np.ma.masked_invalid(factor * values.swapaxes(2, 3))
    return values[:, :, ::-1]


def pretend(folder: Path, command: str = "smooth in.nc out.nc --scale 900km") -> None:
    """An input, and a copy of it with the history of a result."""
    write_input(folder / "in.nc")
    shutil.copy(folder / "in.nc", folder / "out.nc")
    with netCDF4.Dataset(folder / "out.nc", "a") as file:
        file.history = f"2026-01-01T00:00:00Z: halocline {command} (version 1)\nolder"


def maps_of(figure) -> dict:
    found = figure.findobj(lambda each: hasattr(each, "get_title") and each.images)
    return {axes.get_title("left"): axes for axes in found}


def pixels(axes) -> np.ndarray:
    return axes.images[0].get_array().filled(np.nan)


def test_a_smoothed_map_is_drawn_beside_its_input(halocline: Halocline, tmp_path: Path):
    source, result = tmp_path / "the input.nc", tmp_path / "the result.nc"
    before = 30 * write_input(source)[1, 2]
    halocline("smooth", source, result, "--scale", "2000km").expect(0)
    with netCDF4.Dataset(result) as file:
        after = file["salt"][1, 2].filled(np.nan).T[::-1]
    at = {"--time": -1, "--level": 2}
    maps = maps_of(module("pictures").figure_of(result, None, "salt", at))
    assert list(maps) == ["input", "smoothed", "smoothed minus input"]
    for axes, values in zip(maps.values(), (before, after, after - before)):
        np.testing.assert_array_equal(pixels(axes), values)
        assert axes.images[0].get_extent() == pytest.approx((147.5, 207.5, -22.5, 22.5))
    first, second, change = (axes.images[0].get_clim() for axes in maps.values())
    assert first == second == (np.nanmin(before), np.nanmax(before))
    assert change[0] == -change[1]

    source.rename(tmp_path / "moved.nc")
    words = words_drawn(tmp_path, "moved.nc", "--time", 1, result.name, "--index", "depth=1")
    assert "the result.nc: heat smoothed, scale 2000 km" in words
    assert "time 2001-02-01 (index 1 of 0 to 1), depth 50 m (index 1 of 0 to 2)" in words
    assert "smoothed minus input" in words


def test_filled_cells_are_shown(halocline: Halocline, tmp_path: Path):
    before = write_input(tmp_path / "in.nc")[0, 0]
    halocline("fill", tmp_path / "in.nc", tmp_path / "out.nc", "--variable", "heat").expect(0)
    maps = maps_of(module("pictures").figure_of(tmp_path / "out.nc"))
    assert np.isfinite(pixels(maps["filled"])).all()
    np.testing.assert_array_equal(np.isfinite(pixels(maps["the filled cells"])), np.isnan(before))


def test_the_input_is_sought(tmp_path: Path, capsys: pytest.CaptureFixture):
    pretend(tmp_path, "smooth in.nc new/out.nc --shape taper --scale w.nc:width")
    (tmp_path / "new").mkdir()
    source, result = tmp_path / "in.nc", (tmp_path / "out.nc").rename(tmp_path / "new" / "out.nc")
    made = module("provenance").provenance_of(result)
    assert made.summary == "smoothed, scale w.nc:width, taper"
    assert made.find_input().samefile(source)
    assert module("provenance").in_order(result, source) == (source, result)
    source = source.rename(tmp_path / "new" / "in.nc")
    assert made.find_input().samefile(source)
    source.unlink()
    assert list(maps_of(module("pictures").figure_of(result))) == ["smoothed"]
    assert "the input, in.nc, was not found" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "standard_name"),
    [("stereographic", "wind"), ("polar", "eastward_wind"), ("wrf", "x_wind")],
)
def test_arrows_point_with_the_flow(tmp_path: Path, name: str, standard_name: str):
    grid = GRIDS["stereographic" if name == "polar" else name](30, 30)
    u, v = solid_rotation(grid)
    if name == "polar":  # Only its longitudes and latitudes are known.
        grid.style.extras, grid.style.mapping = {}, None
    if name == "wrf":
        along = np.gradient(grid.points, axis=1)
        east, north, _ = frame(grid.lon, grid.lat)
        turned = (u + 1j * v) * np.exp(-1j * np.arctan2(dot(along, north), dot(along, east)))
        u, v = turned.real, turned.imag
    path = tmp_path / "wind.nc"
    grid.write(path, u=(u[None], {"standard_name": standard_name}), v=v[None])
    figure = module("pictures").pair_figure(path, path, module("results").Choice("u,v", {}))
    axes = maps_of(figure)["first"]
    assert np.nanmax(pixels(axes)) == pytest.approx(np.hypot(u, v).max())
    (arrows,) = axes.findobj(Quiver)
    if name == "wrf":
        east, north, up = frame(arrows.X, arrows.Y)
        flow = np.cross(vector(25, 0), up)
        expected = dot(flow, east) + 1j * dot(flow, north)
    else:  # Over the pole it flows towards 65 W, and 45 W is down.
        expected = np.exp(np.radians(-110) * 1j)
    assert arrows.N > 80
    assert np.abs(np.angle((arrows.U + 1j * arrows.V) / expected, deg=True)).max() < 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("out.nc --variable ice", "no map 'ice', only heat, salt"),
        ("out.nc --time 2", "'time' has the indices 0 to 1, and not 2"),
        ("out.nc --index member=1", "no dimension 'member' to choose along: only time, depth"),
        ("out.nc --index 1", "expected DIMENSION=N"),
        ("in.nc --level 1", "are for the results of smooth and fill"),
        ("absent.nc out.nc", "absent.nc: no such file"),
        ("other.nc out.nc", "'heat' is 6 x 8 here, but 2 x 3 x 12 x 9 in the result"),
        (". out.nc", "for runs, see --minus"),
        ("in.nc out.nc --animate", "neither --minus nor an animation"),
    ],
)
def test_bad_choices_are_refused(tmp_path: Path, arguments: str, message: str):
    pretend(tmp_path)
    GRIDS["roms"](8, 6).write(tmp_path / "other.nc", heat=np.ones((6, 8)))
    reply = plot(tmp_path, *arguments.split()).expect(2)
    assert message in reply.stderr
    assert not list(tmp_path.glob("halocline.*"))
