"""halocline.smooth and halocline.fill on arrays of dask."""

from __future__ import annotations

import pickle

import numpy as np
import pytest
import xarray
from model_grids import GRIDS, harmonic, solid_rotation

import halocline as package
from halocline import Error, _lazy, fill, smooth

dask = pytest.importorskip("dask")
pytestmark = pytest.mark.usefixtures("loadable")


def model_output(name, path) -> xarray.Dataset:
    """Three times and three depths, with more land at each depth. `sst` has a gap in the sea."""
    grid = GRIDS[name](24, 16, name != "wrf")
    sea = np.stack([~grid.land & (harmonic(2, 1, grid) < most) for most in (2, 0.9, 0.8)])
    growth = np.arange(1.0, 10).reshape(3, 3, 1, 1)
    sst, u, v = (
        np.where(sea, growth * each, np.nan)
        for each in (harmonic(3, 2, grid), *solid_rotation(grid))
    )
    sst[..., 5:7, 4:6] = np.nan
    grid.write(path, sst=sst.astype("f4"), u=u, v=v)
    return xarray.load_dataset(path)


def poisoned(array: xarray.DataArray) -> xarray.DataArray:
    def refuse(block):
        raise AssertionError("computed")

    return array.copy(data=array.chunk().data.map_blocks(refuse, meta=array.values[:0, :0]))


@pytest.mark.parametrize("name", ["nemo-t", "wrf"])
def test_it_has_the_eager_bits(tmp_path, name):
    data = model_output(name, tmp_path / "in.nc")
    time, depth, y, x = data.u.dims
    sea = data.u.isel({time: 0}).notnull()
    scales = (5000 - 1000 * sea.cumsum(depth)).assign_attrs(units="km")
    data.assign(sea=sea.astype("f4")).to_netcdf(tmp_path / "mask.nc")
    calls = (
        lambda given: smooth(given, scales, vector="u,v"),
        lambda given: smooth(given, scales, mask=sea.cumsum(x) > 5, variable="sst"),
        lambda given: fill(given, sea.chunk({y: 3}), variable="sst"),
        lambda given: fill(given, f"{tmp_path}/mask.nc:sea", variable="sst"),
        lambda given: smooth(given.sst.transpose(x, depth, y, time), "5000km").to_dataset(),
    )
    with xarray.open_dataset(tmp_path / "in.nc", chunks={time: 2, depth: 2, x: 7}) as lazy:
        for call in calls:
            result = call(lazy)
            assert result.sst.chunksizes[x] == (24,)
            assert result.sst.dtype == "f4"
            copy = pickle.loads(pickle.dumps(result))
            xarray.testing.assert_identical(copy.compute(scheduler="threads"), call(data))


def test_blocks_stay_small_and_only_those_asked_for_are_computed(tmp_path, monkeypatch):
    sst = model_output("roms", tmp_path / "in.nc").sst
    monkeypatch.setattr(_lazy, "BLOCK_VALUES", 2 * 24 * 16)
    given = xarray.concat([sst.chunk(), poisoned(sst)], "ocean_time")
    result = smooth(given, "2000km")
    assert result.chunks == ((1,) * 6, (2, 1), (16,), (24,))
    xarray.testing.assert_equal(result[:3], smooth(sst, "2000km"))


def test_mistakes_show_at_the_call(tmp_path):
    data = model_output("wrf", tmp_path / "in.nc")
    data = data.assign({name: poisoned(each) for name, each in data.data_vars.items()})
    smooth(data, "2000km", vector="u,v")
    moving = data.assign_coords(XLAT=data.XLAT + xarray.DataArray([0, 0, 1], dims="Time"))
    for given, options, cause in (
        (data, {"scale": 500}, "needs a unit"),
        (data, {"shape": "tapper"}, "did you mean 'taper'"),
        (data, {"scale": f"{tmp_path}/none.nc:scale"}, "none.nc"),
        (data, {"scale": data.u}, "needs the attribute units"),
        (data.assign(v=data.v[0].variable), {"vector": "u,v"}, "same axes"),
        (data.sst.reset_coords(drop=True), {}, "no longitudes"),
        (moving, {}, "changes along the axis 'Time'"),
    ):
        with pytest.raises(Error, match=cause):
            smooth(given, **{"scale": "2000km", **options})


def test_warnings_come_once_and_errors_name_their_map(tmp_path):
    sst = model_output("roms", tmp_path / "in.nc").sst.chunk({"ocean_time": 1, "s_rho": 2})
    with pytest.warns(package.Warning, match="is smoothed alone") as caught:
        smooth(sst.assign_attrs(standard_name="eastward_wind"), "2000km").compute()
    assert len(caught) == 1
    with pytest.warns(package.Warning, match="a gap touches no data") as caught:
        fill(sst, sst.isnull()).compute()
    assert len(caught) == 1
    with pytest.raises(Error, match=r"is infinite at .*index: ocean_time 2, s_rho 0"):
        smooth(sst.fillna(np.inf), "2000km")[2, 0].compute()
