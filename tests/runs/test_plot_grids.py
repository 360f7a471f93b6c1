"""halocline-plot on model grids: which cell each pixel shows, and the pictures of runs."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pytest
from harness import Halocline
from model_grids import GRIDS, distance, harmonic, vector
from scipy.spatial import KDTree
from test_plot import module, netCDF4, plot

NX, NY = 40, 30
CASE = """
[data]
v = grid.nc:v
sea = grid.nc:sea
[grid]
like = v
[model]
initial = v
diffusivity = 1e5 * (1 + sea)
[time]
scheme = exponential
end = 10 d
step = 10 d
[series]
every = 1 steps
"""


def raster_of(lon, lat, used):
    cells = module("coordinates").Cells(("y", "x"), (lon, lat))
    return module("rasters").raster_of(cells, used)


def pixel_places(raster):
    return vector(*(raster.graticule or np.meshgrid(*raster.pixel_centres)))


def check_pixels(raster, grid, land):
    """Each sea pixel is near its cell, and only land and what is off the grid are missing."""
    places, points = pixel_places(raster), grid.points.reshape(-1, 3)
    sizes = np.max([distance(grid.points, corner) for corner in grid.vertices], axis=0).ravel()
    sea = np.isfinite(raster.image(np.where(land, np.nan, 1.0)))
    cells = raster.index[sea]
    assert (distance(places[sea], points[cells]) < 1.6 * sizes[cells]).all()
    # A hole is a missing pixel whose nearest cells are all open sea.
    open_sea = (
        ~land.ravel()[grid.source] & (grid.edge_distance > sizes.reshape(land.shape))
    ).ravel()
    nearest = KDTree(points).query(places[~sea][::3], 6)[1]
    assert not open_sea[nearest].all(axis=1).any()
    assert np.isin(np.flatnonzero(~land & (grid.weight > 0)), cells).mean() > 0.95


@pytest.mark.parametrize("name", GRIDS)
def test_each_pixel_shows_the_cell_that_is_there(name: str):
    grid = GRIDS[name](NX, NY)
    land = grid.land | ~grid.distinct
    raster = raster_of(grid.lon, grid.lat, ~land)
    check_pixels(raster, grid, land)
    assert raster.is_polar == (name == "stereographic")
    if name == "roms":  # It lies across the date line, in one piece.
        assert 120 < raster.extent[0] < 180 < raster.extent[1] < 240


@pytest.mark.parametrize("placeholder", [np.nan, 0, -1, 1e30])
def test_land_without_coordinates_leaves_no_streak(placeholder: float):
    grid = GRIDS["wrf"](NX, NY)
    lost = np.zeros((NY, NX), bool)
    lost[10:18, 12:20] = True
    lon, lat = (np.where(lost, placeholder, each) for each in (grid.lon, grid.lat))
    raster = raster_of(lon, lat, np.ones_like(lost))
    check_pixels(raster, grid, lost)
    assert not np.isin(raster.index, np.flatnonzero(lost)).any()
    assert raster.extent[1] < grid.lon.max() + 3


def test_a_rotated_pole_is_undone(tmp_path: Path):
    grid = GRIDS["rotated"](NX, NY, corners=False)
    grid.write(tmp_path / "grid.nc", v=grid.lat)
    with netCDF4.Dataset(tmp_path / "grid.nc") as file:
        angles = module("coordinates").cells_of(file["v"]).angles
    assert distance(vector(*angles), grid.points).max() < 1


def run_on(halocline: Halocline, folder: Path, name: str, point: str):
    grid = GRIDS[name](NX, NY)
    values = np.where(grid.land, np.nan, 2 + harmonic(2, 1, grid))
    grid.write(folder / "grid.nc", v=values, sea=1.0 * (grid.lat > 70))
    (folder / "case.ini").write_text(CASE.replace("grid.nc", str(folder / "grid.nc")))
    arguments = folder / "case.ini", "--out", folder / "out", "--set", f"points.buoy={point}"
    halocline("run", *arguments).expect(0)
    return grid, values


def test_a_run_on_a_tripolar_grid(halocline: Halocline, tmp_path: Path):
    grid, values = run_on(halocline, tmp_path, "nemo-t", "200 10")
    first = module("pictures").figure_of(tmp_path / "out").findobj(lambda a: hasattr(a, "images"))
    first = next(axes for axes in first if axes.images)
    west, east, south, north = first.images[0].get_extent()
    assert (west, east, north) == (-180, 180, 90)
    drawn = first.images[0].get_array().filled(np.nan)
    rows = ((grid.lat - south) / (north - south) * drawn.shape[0]).astype(int)
    columns = ((grid.lon - west) / 360 * drawn.shape[1]).astype(int) % drawn.shape[1]
    large = (grid.lat < 40) | (grid.to_land < -4e5)
    np.testing.assert_allclose(drawn[rows[large], columns[large]], values[large])
    assert np.isfinite(drawn[2 : len(drawn) // 2]).all()
    (mark,) = (each for each in first.collections if each.get_label() == "buoy")
    assert mark.get_offsets().tolist() == [[-160, 10]]
    coast = np.concatenate([line.vertices for line in first.collections[0].get_paths()])
    assert np.abs(coast[:, 1] - 70).max() < 7

    snapshot = module("snapshots").read_snapshot(tmp_path / "out" / "final.nc")
    mean = np.average(values[~grid.land], weights=grid.weight[~grid.land])
    assert snapshot.mean == pytest.approx(mean, rel=1e-3)


def test_a_run_on_a_polar_projection(halocline: Halocline, tmp_path: Path):
    run_on(halocline, tmp_path, "stereographic", "1e6 -2e6")
    (axes,) = module("pictures").figure_of(tmp_path / "out" / "final.nc").axes
    assert axes.get_xlabel() == "x (km)"
    names = {text.get_text(): text.get_position() for text in axes.texts}
    assert np.hypot(*names["70°N"]) == pytest.approx(2180, abs=200)
    assert np.degrees(np.arctan2(*names["0°"][::-1])) == pytest.approx(-45, abs=5)
    plot(tmp_path, "out", "-o", "out.gif").expect(0)
