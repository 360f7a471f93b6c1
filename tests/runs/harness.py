"""Launches the program, and reads what it wrote.

HALOCLINE names the binary, MPIRUN the launcher, and HALOCLINE_SOURCE the source tree. A command
goes to the pool of pool.py if there is one that can stand in for a launch.
"""

from __future__ import annotations

import csv
import functools
import itertools
import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest
from numpy.typing import NDArray
from pool import Pool, end

SOURCE = Path(os.environ.get("HALOCLINE_SOURCE", Path(__file__).parents[2])).resolve()
BINARY = Path(os.environ.get("HALOCLINE", SOURCE / "build" / "halocline")).resolve()
MPIRUN = shlex.split(os.environ.get("MPIRUN") or "mpirun")
TIMEOUT = 120.0  # seconds

# Defaults, which the caller's environment overrides. Tests start more ranks than there are cores.
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMP_NUM_THREADS": "1",
    "OMP_WAIT_POLICY": "passive",
}
# Open MPI's daemon would take half the time of a short run on one rank. All runs without it share
# a temporary folder, so this is not for those that are left running while others come and go.
ALONE = {"OMPI_MCA_ess_singleton_isolated": "1"}

Array = NDArray[np.float64]
Case = Mapping[str, object]  # values by "section.key"; None leaves the key out
Variables = Mapping[str, str]


@functools.cache
def is_open_mpi() -> bool:
    """Whether MPIRUN is Open MPI's. The tests treat any other as MPICH's."""
    if not shutil.which(MPIRUN[0]):
        return False
    version = subprocess.run([MPIRUN[0], "--version"], capture_output=True, text=True).stdout
    return "open-mpi" in version


@dataclass(frozen=True)
class Target:
    """A device and a halo mode."""

    device: str
    halo: str
    env: Variables = field(default_factory=dict)

    def param(self, *values: object, name: str = "") -> Any:
        """A row for parametrize, which is skipped if it needs a GPU and there is none."""
        words = [self.device, self.halo, *self.env.values(), name]
        marks = [pytest.mark.cuda] if self.device == "cuda" else []
        return pytest.param(self, *values, id="-".join(filter(None, words)), marks=marks)


def emulated(halo: str, schedule: str = "late", seed: int | None = None) -> Target:
    env = {"HALOCLINE_EMULATED_SCHEDULE": schedule}
    if seed is not None:
        env["HALOCLINE_EMULATED_SEED"] = str(seed)
    return Target("emulated", halo, env)


CPU = Target("cpu", "host")
GPU_MODES = ("pinned", "managed")
MANAGED_MODES = ("managed", "managed-fault", "managed-advised")
EXCHANGING_MODES = (
    "pinned",
    *MANAGED_MODES,
    "pageable",
    "registered",
    "mapped",
    "ipc",
    "pinned-shared",
    "nccl",
    "cuda-aware",
)
NODE_MODES = ("ipc", "pinned-shared")
# Lets cuda-aware run on the emulated device, whose memory any MPI can take.
TRUSTING = {"parallel.trust_cuda_aware": "on"}
SCHEDULES = ("late", "early", "random")
CUDA = tuple(Target("cuda", halo) for halo in GPU_MODES)
DEVICES = (CPU, emulated("pinned"), CUDA[0])
EMULATED = tuple(emulated(halo, schedule) for schedule in SCHEDULES for halo in GPU_MODES)


def card(halo: str, **variables: object) -> Target:
    """The emulated device, with HALOCLINE_EMULATED_ variables by their last word."""
    env = {f"HALOCLINE_EMULATED_{name.upper()}": str(value) for name, value in variables.items()}
    return Target("emulated", halo, env)


def case_text(case: Case) -> str:
    sections: dict[str, list[str]] = {}
    for name, value in case.items():
        if value is not None:
            section, key = name.split(".")
            sections.setdefault(section, []).append(f"{key} = {value}\n")
    return "".join(f"[{section}]\n{''.join(lines)}" for section, lines in sections.items())


def read_state(path: Path, variable: str = "temperature") -> Array:
    """The (ny, nx) array of a snapshot or checkpoint."""
    with h5py.File(path, "r") as file:
        values: Array = file[variable][...]
    return values.reshape(values.shape[-2:])


def contents(folder: Path) -> dict[str, bytes | str]:
    """Everything under a folder, to show that a command left it alone."""
    found: dict[str, bytes | str] = {}
    for path in folder.rglob("*"):
        name = str(path.relative_to(folder))
        if path.is_symlink():
            found[name] = os.readlink(path)
        else:
            found[name] = path.read_bytes() if path.is_file() else "folder"
    return found


def assert_same_bits(actual: Array, expected: Array) -> None:
    assert actual.shape == expected.shape, f"{actual.shape} is not {expected.shape}"
    differ = (actual.view(np.uint64) != expected.view(np.uint64)) & ~(
        np.isnan(actual) & np.isnan(expected)
    )
    if differ.any():
        rows, columns = np.nonzero(differ)
        j, i = rows[0], columns[0]
        pytest.fail(
            f"{rows.size} of {differ.size} cells differ, in columns {columns.min()} to "
            f"{columns.max()} of rows {rows.min()} to {rows.max()}; "
            f"({i}, {j}) is {actual[j, i]!r}, not {expected[j, i]!r}"
        )


@dataclass(frozen=True)
class Reply:
    """How a command ended."""

    command: Sequence[str]
    code: int
    stdout: str
    stderr: str

    def __str__(self) -> str:
        return f"{shlex.join(self.command)}\nexit code {self.code}\n{self.stdout}{self.stderr}"

    def expect(self, code: int) -> Reply:
        if self.code != code:
            pytest.fail(f"expected exit code {code} from\n{self}")
        return self

    @property
    def messages(self) -> list[str]:
        """The program's own errors and notices, without the launcher's."""
        return [line for line in self.stderr.splitlines() if line.startswith("halocline: ")]

    @property
    def json(self) -> Any:
        return json.loads(self.stdout)


@dataclass(frozen=True)
class Run:
    """A finished run. All but the summary is read from the folder when asked for."""

    reply: Reply
    folder: Path
    summary: Any

    @property
    def checksum(self) -> str:
        return str(self.summary["checksum"])

    @property
    def final(self) -> Array:
        return read_state(self.folder / "final.nc")

    @property
    def diagnostics(self) -> list[dict[str, float]]:
        with (self.folder / "diagnostics.csv").open(newline="") as file:
            return [{key: float(text) for key, text in row.items()} for row in csv.DictReader(file)]

    @property
    def series(self) -> Any:
        return np.atleast_1d(np.genfromtxt(self.folder / "series.csv", delimiter=",", names=True))

    def field(self, name: str) -> Array:
        return read_state(self.folder / "final.nc", name)

    def snapshot(self, step: int) -> Path:
        return self.folder / f"snapshot-{step:012d}.nc"

    def checkpoint(self, step: int) -> Path:
        return self.folder / f"checkpoint-{step:012d}.h5"

    def steps_of(self, kind: str) -> list[int]:
        """The steps that have a "snapshot" or a "checkpoint"."""
        return sorted(int(path.stem.split("-")[1]) for path in self.folder.glob(f"{kind}-*"))


class Halocline:
    """The program, in a working directory of its own."""

    def __init__(self, folder: Path, env: Variables, pool: Pool | None = None) -> None:
        self.folder = folder
        self.env = {**ENVIRONMENT, **os.environ, **env}
        self.pool = pool
        self._numbers = itertools.count()

    @contextmanager
    def started(
        self, command: Sequence[object], env: Variables | None = None
    ) -> Iterator[subprocess.Popen[str]]:
        """Starts any command, and ends it if it outlives the block."""
        with subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                end(process)

    def launch(
        self, command: Sequence[object], env: Variables | None = None, timeout: float = TIMEOUT
    ) -> Reply:
        """Runs any command, and fails the test if it does not end in time."""
        with self.started(command, env) as process:
            stdout, stderr = process.communicate(timeout=timeout)
        return Reply([str(word) for word in command], process.returncode, stdout, stderr)

    def _pooled(self, arguments: Sequence[object], each: Sequence[Variables]) -> Reply | None:
        """The pool's reply, or None if the command needs a launch."""
        wanted = [{**self.env, **variables} for variables in each]
        for env in wanted:
            for name in ALONE:
                env.pop(name, None)
        if not self.pool or not self.pool.can_run(wanted):
            return None
        command = [str(word) for word in (BINARY, *arguments)]
        shown = [f"pool-of-{len(each)}", *command]
        return Reply(shown, *self.pool.run(command, self.folder, wanted, TIMEOUT))

    def __call__(self, *arguments: object, ranks: int = 1, env: Variables | None = None) -> Reply:
        """`halocline ARGUMENTS`, alone or under mpirun."""
        if reply := self._pooled(arguments, [env or {}] * ranks):
            return reply
        if ranks > 1:
            return self.launch([*MPIRUN, "-n", ranks, BINARY, *arguments], env)
        return self.launch([BINARY, *arguments], {**ALONE, **(env or {})})

    def unlike(self, *arguments: object, each: Sequence[Variables]) -> Reply:
        """`halocline ARGUMENTS` on one rank for each set of variables."""
        if reply := self._pooled(arguments, each):
            return reply
        words: list[object] = []
        for variables in each:
            assignments = [f"{name}={value}" for name, value in variables.items()]
            words += [":", "-n", 1, "env", *assignments, BINARY, *arguments]
        return self.launch([*MPIRUN, *words[1:]])

    def write(self, case: Case | Path, name: str = "case.ini") -> Path:
        if isinstance(case, Path):
            return case
        (self.folder / name).write_text(case_text(case))
        return Path(name)

    def run(
        self,
        case: Case | Path,
        *options: object,
        ranks: int = 1,
        on: Target = CPU,
        out: str | None = None,
    ) -> Run:
        """Runs a case, which must finish; into a new folder unless `out` names one."""
        out = out or f"run{next(self._numbers)}"
        words = _run_arguments(self.write(case), out, on)
        reply = self(*words, *options, ranks=ranks, env=on.env).expect(0)
        folder = self.folder / out
        return Run(reply, folder, json.loads((folder / "summary.json").read_text()))

    def refusal(
        self,
        case: Case | Path,
        *options: object,
        ranks: int = 1,
        on: Target = CPU,
        out: str = "out",
    ) -> str:
        """The one message of a run that must be refused without touching any file."""
        words = _run_arguments(self.write(case), out, on)
        before = contents(self.folder)
        reply = self(*words, *options, ranks=ranks, env=on.env).expect(2)
        assert contents(self.folder) == before, f"a refused run changed files:\n{reply}"
        assert len(reply.messages) == 1, str(reply)
        return reply.messages[0]


def _run_arguments(case: Path, out: str, on: Target) -> list[object]:
    return ["run", case, "--out", out, "--device", on.device, "--halo", on.halo]
