"""The package in a process of its own: Ctrl-C, progress, leaks, threads, forks and mpi4py."""

from __future__ import annotations

import importlib.util
import sys

import pytest
from cases import GLOBE, SMALL, WORLD
from harness import MPIRUN, SOURCE, Halocline, Reply, is_open_mpi

pytestmark = pytest.mark.usefixtures("loadable")

PROLOGUE = f"""
import gc, json, os, signal, sys, threading
import numpy as np, pytest, xarray, halocline
from halocline import Error, Solver, run, smooth
SMALL, GLOBE, WORLD = {SMALL!r}, {GLOBE!r}, {WORLD!r}
"""


def python(program: Halocline, code: str, ranks: int = 1, **env: str) -> Reply:
    """Under mpi4py's runner, an exception on one rank ends them all."""
    words = (
        [sys.executable] if ranks == 1 else [*MPIRUN, "-n", ranks, sys.executable, "-m", "mpi4py"]
    )
    variables = {"PYTHONPATH": str(SOURCE / "python"), **env}
    return program.launch([*words, "-c", PROLOGUE + code], variables).expect(0)


def test_ctrl_c_interrupts_endless_work_that_shows_progress(halocline: Halocline):
    code = """
from halocline import _progress
_progress.QUIET_SECONDS = 0
show = _progress.Progress.show
def show_and_interrupt(self, done, total):
    show(self, done, total)
    if self.shown and not hasattr(self, "sent"):
        self.sent = threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT))
        self.sent.start()
_progress.Progress.show = show_and_interrupt
signal.signal(signal.SIGINT, signal.default_int_handler)

endless = {**SMALL, "time.end": "1e15 steps"}
for out in (None, "out"):
    with pytest.raises(KeyboardInterrupt):
        run(endless, out=out)
summary = json.load(open("out/summary.json"))
assert (summary["status"], summary["stopped_by"]) == ("stopped", "the caller")
end = {"time.end": f"{summary['steps'] + 3} steps"}
restarted = run(SMALL, set=end, out="out", restart=True, quiet=True)
assert restarted.equals(run(SMALL, set=end, quiet=True))

with Solver(SMALL) as solver:
    with pytest.raises(KeyboardInterrupt):
        solver.advance(10**15)
    whole = run(SMALL, set={"time.end": f"{solver.step} steps"}, quiet=True)
    assert (solver.state == whole.temperature[-1]).all()
with pytest.raises(KeyboardInterrupt):
    smooth(run(GLOBE, quiet=True).temperature[[0] * 9000], "4000km")
assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
"""
    reply = python(halocline, code)
    assert reply.stdout == ""
    assert [line.split()[2] for line in reply.messages if "100%" not in line] == [
        *["step"] * 3,
        "map",
    ]


def test_ctrl_c_does_not_wait_for_a_long_step(halocline: Halocline):
    """The step would take hours."""
    code = """
signal.signal(signal.SIGINT, signal.default_int_handler)
long = {"grid.nx": 1500, "grid.ny": 1500, "time.scheme": "exponential", "time.end": 5000}
threading.Timer(2, os.kill, (os.getpid(), signal.SIGINT)).start()
with pytest.raises(KeyboardInterrupt):
    run(SMALL, set=long, device="cpu")
"""
    python(halocline, code)


def test_a_thousand_runs_leak_nothing(halocline: Halocline):
    code = """
import ctypes
class Heap(ctypes.Structure):
    _fields_ = [(f"f{k}", ctypes.c_size_t) for k in range(10)]
mallinfo = ctypes.CDLL(None).mallinfo2
mallinfo.restype = Heap

def held():
    gc.collect()
    sys._clear_type_cache()
    heap = mallinfo()
    return np.array([heap.f4 + heap.f7, sys.getallocatedblocks(),
                     len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))])

sea = run(GLOBE).temperature[0].drop_vars(["time", "step"])
sea.to_netcdf("sea.nc", format="NETCDF3_CLASSIC")  # libnetcdf 4.9.0 leaks for netCDF-4
ocean = {"grid.like": "u", "model.initial": "u", "time.end": 2}
def ten_runs():
    for case in (SMALL, GLOBE, {**WORLD, "time.end": "1 steps"}):
        run(case)
    run(SMALL, device="emulated")
    run(ocean, data={"u": sea})
    run(ocean, data={"u": "sea.nc:temperature"})
    run(SMALL, set={"output.every": "never"}, out="out", overwrite=True)
    try:
        run(ocean, data={"u": sea}, set={"model.capacity": "-u"})
    except Error:
        pass
    Solver(ocean, data={"u": sea}).advance()
    smooth(sea, "4000km")

for _ in range(20):
    ten_runs()
before = held()
for _ in range(100):
    ten_runs()
print(*held() - before)
"""
    heap, objects, files, threads = map(int, python(halocline, code).stdout.split())
    assert heap < 1000 * 32  # malloc's smallest block for each run; its caches move by some 10 kB
    assert objects < 100
    assert files == threads == 0


def test_threads_and_forks_get_the_same_bits(halocline: Halocline):
    code = """
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
def last(k):
    keys = {"grid": {"nx": 300, "ny": 300}, "model.source": k}
    return run(SMALL, set=keys, device="cpu").temperature.values[-1]
expected = [last(k) for k in (1, 2, 3)]
for pool in (ThreadPoolExecutor(3), ProcessPoolExecutor(2, get_context("fork"))):
    with pool:
        assert np.array_equal(list(pool.map(last, (1, 2, 3))), expected)
"""
    python(halocline, code, OMP_NUM_THREADS="2")


@pytest.mark.skipif(not importlib.util.find_spec("mpi4py"), reason="mpi4py is not installed")
def test_ranks_from_mpi4py(halocline: Halocline):
    if not is_open_mpi():
        pytest.skip("mpi4py may belong to another MPI")
    code = """
from mpi4py import MPI
world = MPI.COMM_WORLD
def same(a, b):
    xarray.testing.assert_equal(a, b)

means = {**WORLD, "output.every": "1 y", "output.average": True, "output.fields": "albedo"}
same(run(means, comm=world), run(means))
same(run(means, comm=world, out="out"), run(means))
sea = run(GLOBE).temperature
same(smooth(run(GLOBE), "4000km", comm=world).temperature, smooth(sea, "4000km"))

half = world.Split(world.rank % 2)
case = {**GLOBE, "model.initial": "u", "model.source": 1e-6 * (world.rank % 2)}
with Solver(case, data={"u": sea[0]}, comm=half) as ours, Solver(case, data={"u": sea[0]}) as own:
    for solver in (ours, own):
        solver.state = solver.state + 1
        solver.advance(7)
    assert half.allreduce(ours.state.size) == own.state.size
    if half.rank == 0:
        np.testing.assert_array_equal(ours.state, own.state[ours.tile])
    with pytest.raises(Error, match="shape"):
        ours.state = ours.state if half.rank else np.ones(3)

for keywords, cause in (
    ({"set": {"grid.nx": 8 + world.rank}}, "different keys or values"),
    ({"set": {"grid.nx": 8} if world.rank else {}}, "different keys or data"),
    ({"set": {"grid.nx": 8 if world.rank else None}}, "expected a string"),
    ({"data": {"u": sea[0] + world.rank}}, "different data"),
):
    with pytest.raises(Error, match=cause):
        run(GLOBE, comm=world, **keywords)
"""
    python(halocline, code, ranks=3)
