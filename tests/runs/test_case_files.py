"""Case files and tables as people type them, through the whole program.

The unit tests of src/config hold the forms one by one.
"""

import json
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from cases import SMALL, WORLD
from harness import BINARY, case_text, contents
from slurm_site import SLURM, write_program, write_site

CLEAN = """\
[data]
u = plain.h5:u
[grid]
nx = 20
ny = 10
[boundary]
west = fixed y^2
[model]
initial = u + sin(3 * x)^2
diffusivity = 0.9
[time]
scheme = explicit
end = 12 steps
"""

TYPED = f"""\
# Température, 20 °C
; {"a long line " * 600}
  [DATA]
\tU: "mes données/été 1.h5":u   ; it's the same file

[ Grid ]  # cells
    NX = 2e1;across
    Ny : '10'
[Boundary]
West = FIXED Y**2
[model]
initial = "U + SIN(3 * x)**2{" + 0" * 1900}" # long too
Diffusivity=9.0d-1
[TIME]
scheme = Explicit
end = 1.2E1 Steps"""

# Each would end a string, a cell or a command somewhere.
AWKWARD = '=1,\\n"a" $(touch x) `touch x` %s%n <b> $\\frac$ °C'


def test_a_typed_case_gives_the_bits_of_a_clean_one(halocline):
    folder = halocline.folder / "mes cas à moi"
    (folder / "mes données").mkdir(parents=True)
    for name in ("plain.h5", "mes données/été 1.h5"):
        with h5py.File(folder / name, "w") as file:
            file["u"] = np.arange(200.0).reshape(10, 20)
    path = folder / "café.ini"
    path.write_text(CLEAN)
    clean = halocline.run(path).checksum
    for encoding, end, ranks in [
        ("utf-8-sig", "\r\n", 1),
        ("utf-16", "\r\n", 2),
        ("latin-1", "\n", 1),
    ]:
        path.write_bytes(TYPED.replace("\n", end).encode(encoding))
        assert halocline.run(path, ranks=ranks).checksum == clean, encoding


def test_a_saved_table_gives_the_bits_of_a_clean_one(halocline):
    def checksum(name, text, encoding="utf-8", columns=""):
        (halocline.folder / name).write_bytes(text.encode(encoding))
        return halocline.run({**WORLD, "radiation.co2": name + columns}).checksum

    clean = checksum("co2.txt", "2000 300\n2002 450.5\n")
    assert checksum("co2.txt", "2000 300\n2002 450.6\n") != clean
    sheet = "Lieu\tAnnée\tppm\r\n\t\t\r\nMauna Loa\t2000\t300\r\n# gap\r\nAlert\t2002\t4.505d2"
    assert checksum("mes années.txt", sheet, "utf-16", ":2,3") == clean


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("[model]\ndiffusivity = 0,5", "decimal mark"),
        ("[model]\ndiffusivity = max(x, 0,5)", "decimal mark"),
        ("[GRID]\nNX: 24", "grid.nx is given twice, first on line 2"),
        ("[model]\nmask = x = 0.5", "'=='"),
        ("[radiation]\nco2 = 400", "applies only to model.kind = energy-balance"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_place(halocline, lines, cause):
    text = case_text(SMALL) + lines
    (halocline.folder / "typed.ini").write_text(text)
    message = halocline.refusal(Path("typed.ini"))
    assert message.startswith(f"halocline: typed.ini:{len(text.splitlines())}: ")
    assert cause in message


def changed(change):
    return case_text({**SMALL, **change})


PAST_LIMITS = {
    "file": (changed({}).ljust(2**20 + 1, "\n"), "1 MiB"),
    "endless-file": (None, "1 MiB"),
    "endless-table": (case_text({**WORLD, "radiation.co2": "/dev/zero"}), "16 MiB"),
    "line": (changed({}) + "#" * 8193, "8192"),
    "brackets": (changed({"model.initial": "(" * 4000 + "1" + ")" * 4000}), "100 deep"),
    "side": (changed({"grid.nx": 2**31}), "2147483647"),
    "largest-grid": (changed({"grid.nx": 2**31 - 1, "grid.ny": 2**31 - 1}), "memory"),
    "longest-climate": (case_text({**WORLD, "grid.ny": 2**31 - 1}), "memory"),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_limits_are_refused_at_once(halocline, name):
    text, cause = PAST_LIMITS[name]
    path = halocline.folder / "case.ini"
    if text is None:
        path.symlink_to("/dev/zero")
    else:
        path.write_text(text)
    # Seconds of processor time, which a busy machine does not stretch, and KiB of address space.
    caps = ["ulimit -t 5"]
    if b"__asan_init" not in BINARY.read_bytes():  # ASan reserves terabytes
        caps.append("ulimit -v 2000000")
    script = " && ".join([*caps, 'exec "$0" run case.ini --device cpu'])
    before = contents(halocline.folder)
    (message,) = halocline.launch(["bash", "-c", script, BINARY]).expect(2).messages
    assert cause in message
    assert contents(halocline.folder) == before


def test_text_stays_text_in_what_a_run_writes(halocline):
    run = halocline.run({**SMALL, "model.units": f"'{AWKWARD}'"}, out=AWKWARD)
    assert run.folder.name == AWKWARD
    assert run.summary["settings"]["model.units"] == AWKWARD
    assert run.summary["settings"]["output.directory"] == AWKWARD
    with h5py.File(run.folder / "final.nc") as file:
        assert file["temperature"].attrs["units"].decode() == AWKWARD
        assert f"model.units = {AWKWARD}" in file.attrs["settings"].decode().splitlines()
    assert [row["step"] for row in run.diagnostics] == [0, 10]
    halocline.run(Path("case.ini"), "--restart", "--set", "time.end=11 steps", out=AWKWARD)
    assert {path.name for path in halocline.folder.iterdir()} == {"case.ini", AWKWARD}


def test_text_stays_text_on_its_way_through_a_batch_script(halocline):
    """sbatch and srun are stand-ins, which drop their options and start the rest."""
    drop_options = 'while [ "${1#--}" != "$1" ]; do shift; done'
    write_program(halocline.folder / "bin" / "sbatch", f'{drop_options}; exec bash "$@"')
    write_program(
        halocline.folder / "bin" / "srun", f'{drop_options}; unset SLURM_JOB_ID; exec "$@"'
    )
    env = {
        "PATH": f"{halocline.folder / 'bin'}:{os.environ['PATH']}",
        "SLURM_JOB_ID": "1",
        "HALOCLINE_SLURM_DIR": str(SLURM),
    }
    site = write_site(halocline.folder, "launcher=srun", "device=cpu")
    case = halocline.write(SMALL, "$(touch x) a.ini")
    options = ["--set", f"model.units={AWKWARD}", "--out", AWKWARD]
    halocline.launch([SLURM / "submit", "--site", site, "run.sbatch", case, *options], env).expect(
        0
    )
    summary = json.loads((halocline.folder / AWKWARD / "summary.json").read_text())
    assert summary["settings"]["model.units"] == AWKWARD
    assert not list(halocline.folder.rglob("x"))
