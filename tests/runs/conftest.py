"""Fixtures for tests of whole runs."""

from __future__ import annotations

import itertools
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from harness import BINARY, ENVIRONMENT, MPIRUN, SOURCE, Halocline, Variables
from pool import Pool

LONG_SWEEP = 15  # cases of one test
# Only make names it, and builds it first. One that was merely found might be older than BINARY.
POOL = os.environ.get("HALOCLINE_POOL")
LAUNCHING_MARKERS = ("launched", "smoke")

# The Python package is the source's, with the library of the program under test.
sys.path.insert(0, str(SOURCE / "python"))
os.environ["HALOCLINE_LIBRARY"] = str(BINARY.with_name("libhalocline.so.1"))
for name in ("OMP_NUM_THREADS", "OMP_WAIT_POLICY"):
    os.environ.setdefault(name, ENVIRONMENT[name])


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--thin", type=int, default=1, metavar="N", help="run every Nth case of a long sweep"
    )
    parser.addoption("--launch-all", action="store_true", help="run no command in a pool of ranks")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    kept: list[pytest.Item] = []
    for _, group in itertools.groupby(items, lambda item: item.nodeid.partition("[")[0]):
        cases = list(group)
        kept += cases[:: config.getoption("thin")] if len(cases) >= LONG_SWEEP else cases
    items[:] = kept


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "smoke: a quick test of a main path")
    config.addinivalue_line("markers", "cuda: needs a GPU, and is skipped without one")
    config.addinivalue_line("markers", "launched: each command needs a process of its own")


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if not POOL and not config.getoption("launch_all"):
        terminalreporter.write_line(
            "NOTE: HALOCLINE_POOL is not set, so every command was launched, which is slow. "
            "`make check-runs` sets it.",
            yellow=True,
        )


@pytest.fixture(scope="session")
def launch_env() -> Iterator[Variables]:
    """Launches that share Open MPI's temporary folder race to create and remove it."""
    if not BINARY.is_file():
        pytest.fail(f"{BINARY} does not exist; build it, or set HALOCLINE", pytrace=False)
    with tempfile.TemporaryDirectory(prefix="mpi") as folder:
        yield {"OMPI_MCA_orte_tmpdir_base": folder, "PRTE_MCA_prte_tmpdir_base": folder}


@pytest.fixture(scope="session")
def pool(pytestconfig: pytest.Config, launch_env: Variables) -> Iterator[Pool | None]:
    if not POOL or pytestconfig.getoption("launch_all"):
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="pool") as folder:
        ranks = Pool(MPIRUN, Path(POOL), Path(folder), {**ENVIRONMENT, **os.environ, **launch_env})
        yield ranks
        ranks.close()


def pool_for(request: pytest.FixtureRequest) -> Pool | None:
    launched = any(request.node.get_closest_marker(name) for name in LAUNCHING_MARKERS)
    return None if launched else request.getfixturevalue("pool")


@pytest.fixture
def halocline(request: pytest.FixtureRequest, tmp_path: Path, launch_env: Variables) -> Halocline:
    """The program, working in the test's tmp_path."""
    return Halocline(tmp_path, launch_env, pool_for(request))


@pytest.fixture(scope="module")
def module_halocline(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory, launch_env: Variables
) -> Halocline:
    """For runs that several tests of a module read."""
    return Halocline(tmp_path_factory.mktemp("module"), launch_env, pool_for(request))


@pytest.fixture(scope="session")
def source() -> Path:
    """The top of the source tree."""
    return SOURCE


@pytest.fixture(scope="session")
def loadable() -> None:
    """For a test that loads the library into Python."""
    if b"__asan_init" in Path(os.environ["HALOCLINE_LIBRARY"]).read_bytes():
        pytest.skip("a library with ASan needs a program with ASan")


@pytest.fixture(scope="session")
def info(tmp_path_factory: pytest.TempPathFactory, launch_env: Variables) -> Any:
    program = Halocline(tmp_path_factory.mktemp("info"), launch_env)
    return program("info", "--json").expect(0).json


@pytest.fixture(scope="session")
def gpu(info: Any) -> Any:
    """What `halocline info` says of the cuda device."""
    return next(device for device in info["devices"] if device["name"] == "cuda")


@pytest.fixture(autouse=True)
def _skip_without_gpu(request: pytest.FixtureRequest) -> None:
    if request.node.get_closest_marker("cuda"):
        gpu = request.getfixturevalue("gpu")
        if not gpu["available"]:
            pytest.skip(f"no GPU: {gpu['reason']}")
