"""Data as archives publish them, in every format."""

import os
import select
import shutil
import socket
from pathlib import Path

import h5py
import numpy as np
import pytest
from archives import FORMATS, FORMS, Form, even, single, wrapped, write
from harness import assert_same_bits

NX, NY = 47, 23  # so that hardly an edge is one of the data's
CASE = {
    "data.v": "data.nc:v",
    "grid.geometry": "sphere",
    "grid.nx": NX,
    "grid.ny": NY,
    "model.initial": "v",
    "time.end": "0 steps",
    "checkpoint.every": "never",
}
GAP = -99999
FERRET = "/usr/share/ferret-vis/data"


def differing(halocline, pairs, ranks=1):
    """Of data sets, each with the map it should give, the names of those that give another.

    One run takes them all, and each sets a bit of its own in the cells where it differs.
    """
    first, expected = next(iter(pairs.values()))
    pairs = {**pairs, "control": (first, expected * (1 + 1e-8))}
    case = {**CASE, "data.v": None}
    terms = []
    with h5py.File(halocline.folder / "expected.h5", "w") as file:
        for k, (source, values) in enumerate(pairs.values()):
            file[f"e{k}"] = values
            case[f"data.d{k}"] = f"{source} fill {GAP}"
            case[f"data.e{k}"] = f"expected.h5:e{k} fill {GAP}"
            terms.append(f"{2**k} * (abs(d{k} - e{k}) > {1e-11 * np.nanmax(np.abs(values)):g})")
    final = halocline.run({**case, "model.initial": " + ".join(terms)}, ranks=ranks).final
    assert not np.isnan(final).any()
    bits = int(np.bitwise_or.reduce(final.astype(int), axis=None))
    *names, control = (name if bits >> k & 1 else None for k, name in enumerate(pairs))
    assert control, "a map that is wrong on purpose went unnoticed"
    return list(filter(None, names))


@pytest.mark.parametrize("file_format", FORMATS)
def test_every_form_is_read_as_it_is_meant(halocline, file_format):
    pairs = {}
    for name, form in FORMS.items():
        write(halocline.folder / name, form, file_format)
        pairs[name] = (f"{name}:v{'[2][1]' if form.layers else ''}", form.remapped(NX, NY))
    assert differing(halocline, pairs, ranks=2 if file_format == "HDF5" else 1) == []


@pytest.mark.parametrize(
    ("file_format", "west", "start"), [("NETCDF3_CLASSIC", 177.3, -180), ("HDF5", -2.7, 0)]
)
def test_a_region_with_float32_axes_comes_through_untouched(halocline, file_format, west, start):
    lon, lat = even("lon", west, west + 6, 60), even("lat", 50.1, 54.1, 40)
    form = Form(single(wrapped(lon, start)), single(lat))
    write(halocline.folder / "data.nc", form, file_format)
    like = {"grid.like": "v", "grid.geometry": None, "grid.nx": None, "grid.ny": None}
    run = halocline.run({**CASE, **like})
    assert not any("nearest" in message for message in run.reply.messages)
    assert_same_bits(run.final, form.meaning())
    with h5py.File(run.snapshot(0)) as file:
        np.testing.assert_allclose(file["lon"][:] % 360, lon.points % 360, rtol=0, atol=1e-11)
        np.testing.assert_allclose(file["lat"], lat.points, rtol=0, atol=1e-11)


def remapcon(halocline, path, variable):
    """The variable's first map. Like halocline, cdo is to leave out cells that are mostly gaps."""
    cdo = shutil.which("cdo") or pytest.skip("cdo is not installed")
    (halocline.folder / "grid.txt").write_text(
        f"gridtype = lonlat\nxsize = {NX}\nxfirst = {180 / NX}\nxinc = {360 / NX}\n"
        f"ysize = {NY}\nyfirst = {90 / NY - 90}\nyinc = {180 / NY}\n"
    )
    operators = ["remapcon,grid.txt", "-sellevidx,1", "-seltimestep,1", f"-selname,{variable}"]
    command = [cdo, "-s", "-b", "F64", "-f", "nc", *operators, path, "cdo.nc"]
    halocline.launch(command, {"REMAP_AREA_MIN": "0.4999999"}).expect(0)
    with pytest.importorskip("netCDF4").Dataset(halocline.folder / "cdo.nc") as file:
        return file[variable][:].filled(np.nan).reshape(NY, NX)


def test_remapping_agrees_with_cdo(halocline):
    pairs = {}
    for name in ("packed", "gaussian", "date_line"):
        write(halocline.folder / name, FORMS[name], "NETCDF3_CLASSIC")
        values = remapcon(halocline, name, "v")
        if name == "date_line":  # cdo keeps a cell that lies mostly outside a region
            values[np.isnan(FORMS[name].remapped(NX, NY))] = np.nan
        pairs[name] = (f"{name}:v", values)
    assert differing(halocline, pairs) == []


@pytest.mark.parametrize(
    ("folder", "sources"),
    [
        pytest.param(
            FERRET,
            [
                "esku_heat_budget.cdf:FSR[0]",
                "monthly_navy_winds.cdf:UWND[0]",
                "ocean_atlas_subset.nc:TEMP[0][0]",
            ],
            id="ferret-datasets",
        ),
        pytest.param(
            os.environ.get("HALOCLINE_TEST_DATA"),
            ["reduced.nc:sst", "landsea.nc:LSMASK", "etopo60.cdf:ROSE"],
            id="HALOCLINE_TEST_DATA",
        ),
    ],
)
def test_published_files_agree_with_cdo(halocline, folder, sources):
    pairs = {}
    for source in sources:
        name, variable = source.split("[")[0].split(":")
        if not folder or not Path(folder, name).is_file():
            pytest.skip(f"{name} is not at hand")
        path = Path(folder).resolve()
        pairs[source] = (path / source, remapcon(halocline, path / name, variable))
    assert differing(halocline, pairs) == []


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_download_that_lacks_its_last_byte_is_refused(halocline, file_format):
    """The map that is asked for is whole."""
    path = halocline.folder / "data.nc"
    write(path, FORMS["layers"], file_format)
    os.truncate(path, path.stat().st_size - 1)
    message = halocline.refusal({**CASE, "data.v": "data.nc:v[0][0]"})
    assert "data.v: data.nc: the file is truncated" in message


@pytest.mark.parametrize(
    ("file_format", "variable", "words"),
    [
        ("NETCDF3_64BIT_DATA", "sst", "no variable 'sst'; the file has v"),
        ("NETCDF4", "v", "'time' (length 3) and one for the axis 'depth' (length 2)"),
        ("HDF5", "v[0]", "the axis at position 2 of 4 (length 2), as in v[0][0], but has 1"),
    ],
)
def test_a_wrong_selection_is_told_what_the_file_has(halocline, file_format, variable, words):
    write(halocline.folder / "data.nc", FORMS["layers"], file_format)
    assert words in halocline.refusal({**CASE, "data.v": f"data.nc:{variable}"})


@pytest.fixture
def address(halocline):
    """Of a listener on loopback, which must not have been contacted when the test ends."""
    halocline.env["no_proxy"] = "*"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        assert not select.select([listener], [], [], 0)[0], "the listener was contacted"
        with socket.create_connection(listener.getsockname()):
            assert select.select([listener], [], [], 5)[0], "a contact would have gone unnoticed"


def test_a_url_is_never_fetched(halocline, address):
    url = f"http://{address}/data.nc"
    assert "not a URL" in halocline.refusal({**CASE, "data.v": f"{url}#mode=bytes:v"})
    smooth = ["smooth", url, "out.nc", "--variable", "v", "--scale", "3000km"]
    assert "not a URL" in halocline(*smooth).expect(2).stderr

    (halocline.folder / "data.nc").symlink_to(url)
    assert "No such file" in halocline.refusal(CASE)

    # With a folder "http:", the same words are the path of a local file.
    (halocline.folder / url).parent.mkdir(parents=True)
    write(halocline.folder / url, Form(), "HDF5")
    halocline(*smooth).expect(0)


def link(file, target):
    """The soft link comes first, and leads through the other."""
    file["a"] = h5py.SoftLink("/other/v")
    file["other"] = h5py.ExternalLink(target, "/")


def external(file, target):
    file.create_dataset("other", (2, 2), "f8", external=[(target, 0, 32)])


def virtual(file, target):
    """It grows with its source, so HDF5 would open that just to tell its shape."""
    shapes = {"shape": (2, 2), "maxshape": (None, 2), "dtype": "f8"}
    rows = slice(0, h5py.h5s.UNLIMITED)
    layout = h5py.VirtualLayout(**shapes)
    layout[rows] = h5py.VirtualSource(target, "v", **shapes)[rows]
    file.create_virtual_dataset("other", layout)


@pytest.mark.parametrize("add", [link, external, virtual])
def test_a_file_that_leads_elsewhere_is_refused_without_going_there(halocline, address, add):
    """Whoever opened the pipe would wait for ever."""
    with h5py.File(halocline.folder / "data.nc", "w") as file:
        file["v"] = np.ones((2, 2))
        add(file.create_group("web"), f"http://{address}/data.nc")
        add(file, "pipe")
    os.mkfifo(halocline.folder / "pipe")
    message = halocline.refusal(CASE)
    assert "other' " in message
    assert "data must lie in the file that is named" in message
