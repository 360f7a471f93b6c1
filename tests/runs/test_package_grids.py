"""The package on model grids, with several variables, vectors and masks, against the command."""

from __future__ import annotations

import numpy as np
import pytest
import xarray
from harness import Halocline
from model_grids import GRIDS, harmonic, solid_rotation

import halocline as package
from halocline import Error, Solver, fill, run, smooth

pytestmark = [
    pytest.mark.usefixtures("loadable"),
    pytest.mark.filterwarnings("ignore:Unable to decode time axis"),
]


@pytest.fixture(autouse=True)
def _in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def model_output(name, corners=True, **defaults) -> xarray.Dataset:
    """Also as in.nc. `sst` has a gap in the sea, which moves."""
    grid = GRIDS[name](36, 24, corners)
    sst = np.stack([harmonic(3, 2, grid), harmonic(4, 1, grid)])
    sst[0, 8:11, 5:9] = sst[1, 9:13, 20:23] = np.nan
    u, v = solid_rotation(grid)
    at_sea = {"sst": sst.astype("f4"), "u": u, "v": v}
    variables = {key: (np.where(grid.land, np.nan, each), defaults) for key, each in at_sea.items()}
    grid.write("in.nc", **variables)
    return xarray.load_dataset("in.nc")


def by_command(halocline: Halocline, verb, *options) -> xarray.Dataset:
    halocline(verb, "in.nc", "out.nc", "--overwrite", "--device", "cpu", *options).expect(0)
    return xarray.load_dataset("out.nc")


def assert_same_maps(actual, expected, names=("sst", "u", "v")):
    for name in names:
        assert actual[name].dtype == expected[name].dtype
        xarray.testing.assert_equal(actual[name].variable, expected[name].variable)


@pytest.mark.parametrize(
    ("name", "corners", "defaults"),
    [
        ("mom", True, {}),
        ("mpiom", True, {}),
        ("nemo-t", False, {"coordinates": None}),
        ("pop", False, {"coordinates": "ULONG ULAT"}),
        ("wrf", False, {"coordinates": None}),
        ("rotated", False, {}),
        ("stereographic", True, {}),
    ],
)
def test_a_dataset_is_smoothed_as_its_file_is(halocline: Halocline, name, corners, defaults):
    data = model_output(name, corners, **defaults)
    if name == "pop":
        data = data.set_coords(["TLONG", "TLAT"])
    result = smooth(data, "3000km", vector=("u", "v"), device="cpu")
    assert_same_maps(
        result, by_command(halocline, "smooth", "--scale", "3000km", "--vector", "u,v")
    )
    xarray.testing.assert_identical(*(one.drop_vars(["sst", "u", "v"]) for one in (result, data)))


def test_a_grid_mapping_need_not_be_a_number():
    data = model_output("rotated", False)
    expected = smooth(data, "2000km", vector="u,v")
    data["rotated_pole"] = ((), b"", data.rotated_pole.attrs)
    assert_same_maps(smooth(data, "2000km", vector="u,v"), expected)


def test_ways_to_name_variables():
    data = model_output("roms", False)
    data = data.assign({"u,v": data.u, "u_v": data.v, "kind": data.u.assign_attrs(flag_values=1)})

    def changed(**options):
        result = smooth(data, "2000km", **options)
        return [name for name in data.data_vars if not result[name].equals(data[name])]

    assert set(changed()) == {"sst", "u", "v", "u,v", "u_v"}
    assert not smooth(data.rename(u="x"), "2000km").x.equals(data.u)
    assert changed(variable="u,v") == ["u,v"]
    assert set(changed(variable="sst, kind")) == {"sst", "kind"}
    assert set(changed(variable=["u,v", "u_v", "u_v"])) == {"u,v", "u_v"}
    assert len(changed(variable="u", vector=[("u", "v"), "u,v,u_v"])) == 4
    u, v = smooth((data.u, data.v), "2000km")
    assert_same_maps({"u": u, "v": v}, smooth(data, "2000km", vector="u,v"), "uv")


def test_a_map_of_scales_and_the_taper(halocline: Halocline):
    data = model_output("nemo-f")
    scales = (4000 + 10 * data.nav_lat.astype("f8")).assign_attrs(units="km")
    data.assign(scales=scales).to_netcdf("scales.nc")
    expected = by_command(halocline, "smooth", "--scale", "scales.nc:scales")
    for scale in (scales, scales.T, "scales.nc:scales"):
        assert_same_maps(smooth(data, scale, device="cpu"), expected)
    expected = by_command(halocline, "smooth", "--scale", "5000km", "--shape", "taper")
    assert_same_maps(smooth(data, "5000km", shape="taper", device="cpu"), expected)


def test_fill_keeps_what_is_valid(halocline: Halocline):
    data = model_output("nemo-t")
    sea = data.u.notnull()
    expected = by_command(halocline, "fill", "--variable", "sst", "--mask", mask_file(data, sea))
    for mask in (sea, sea.astype(int), "mask.nc:sea"):
        result = fill(data, mask, variable="sst", device="cpu")
        assert_same_maps(result, expected, ["sst"])
    valid = data.sst.notnull().values
    assert result.sst.values[valid].tobytes() == data.sst.values[valid].tobytes()
    assert result.sst.count() > valid.sum()
    assert (result.sst.notnull() <= sea).all()


def mask_file(data, sea) -> str:
    data.assign(sea=sea.astype("f4")).to_netcdf("mask.nc")
    return "mask.nc:sea"


def test_warnings_come_once():
    data = model_output("roms")
    with pytest.warns(package.Warning, match="is smoothed alone") as caught:
        smooth(data.sst.assign_attrs(standard_name="eastward_wind"), "2000km")
    assert [each.filename for each in caught] == [__file__]
    with pytest.warns(package.Warning, match="in 2 maps of 'sst', a gap touches no") as caught:
        fill(data.sst, data.sst.isnull())
    assert len(caught) == 1


def test_refusals():
    data = model_output("roms", False)
    scales = xarray.full_like(data.u, 2000).assign_attrs(units="km")
    for given, options, cause in (
        (data, {"vector": "u"}, "names of two variables"),
        (data, {"vector": ("u", "w")}, "no variable 'w'"),
        (data, {"vector": ["u,v", "v,sst"]}, "'v' is named twice"),
        (data, {"vector": "u,sst"}, "same axes"),
        (data, {"variable": []}, "names nothing"),
        (data.u, {"vector": "u,v"}, "variables of a Dataset"),
        ((data.u, data.v[::-1]), {}, "northward part: its coordinate"),
        (data.reset_coords(drop=True), {}, "no variable that is a map: .* no longitudes"),
        (data, {"scale": scales[1:]}, "dimension 'eta_rho' of 23"),
        (data, {"scale": scales[::-1]}, "its coordinate 'l.._rho' is not"),
        (data, {"scale": scales.values}, "must be a DataArray"),
        (data, {"scale": scales.assign_attrs(units="")}, "needs the attribute units"),
    ):
        with pytest.raises(Error, match=cause):
            smooth(given, **{"scale": "2000km", **options})


@pytest.mark.filterwarnings("ignore:.*on the plane of the projection")
@pytest.mark.parametrize("name", ["nemo-t", "mpiom", "wrf", "rotated", "stereographic"])
def test_a_run_in_memory_is_its_folder(name):
    data = model_output(name)
    case = {"grid.like": "u", "model.initial": "u", "model.diffusivity": 1e5}
    case |= {"time.end": "4 steps", "output.every": "2 steps"}
    given = {"u": data.drop_vars(["sst", "v"])}
    expected = run(case, data={"u": "in.nc:u"}, out="folder")
    like = {"grid.like": data.drop_vars(["u", "v"])}
    for result in (run(case, data=given), run(case | like, data=given)):
        xarray.testing.assert_identical(
            *(one.assign_attrs(settings="") for one in (result, expected))
        )
        assert {key: each.dtype for key, each in result.variables.items()} == {
            key: each.dtype for key, each in expected.variables.items()
        }
    last = xarray.load_dataset("folder/final.nc")
    xarray.testing.assert_equal(expected.drop_vars("step").isel(time=[-1])[list(last)], last)
    assert result.temperature.shape == (3, *data.u.shape)
    with Solver(case, data=given) as solver:
        solver.advance(4)
        assert np.nanmax(solver.state) == result.temperature[-1].max()
