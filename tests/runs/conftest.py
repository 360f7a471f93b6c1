"""Fixtures for tests of whole runs."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from harness import BINARY, SOURCE, Halocline, Variables


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "smoke: a quick test of a main path")
    config.addinivalue_line("markers", "cuda: needs a GPU, and is skipped without one")


@pytest.fixture(scope="session")
def launch_env() -> Iterator[Variables]:
    """Launches that share Open MPI's temporary folder race to create and remove it."""
    if not BINARY.is_file():
        pytest.fail(f"{BINARY} does not exist; build it, or set HALOCLINE", pytrace=False)
    with tempfile.TemporaryDirectory(prefix="mpi") as folder:
        yield {"OMPI_MCA_orte_tmpdir_base": folder, "PRTE_MCA_prte_tmpdir_base": folder}


@pytest.fixture
def halocline(tmp_path: Path, launch_env: Variables) -> Halocline:
    """The program, working in the test's tmp_path."""
    return Halocline(tmp_path, launch_env)


@pytest.fixture(scope="module")
def module_halocline(tmp_path_factory: pytest.TempPathFactory, launch_env: Variables) -> Halocline:
    """For runs that several tests of a module read."""
    return Halocline(tmp_path_factory.mktemp("module"), launch_env)


@pytest.fixture(scope="session")
def source() -> Path:
    """The top of the source tree."""
    return SOURCE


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
