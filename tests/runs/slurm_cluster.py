"""A real Slurm of one node, which lives and dies with its own namespaces.

Its network has only loopback, and its key, configuration and state are in one folder. When the
first process of a PID namespace ends, the kernel ends all the others, so nothing is left behind.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
PROGRAMS = ("unshare", "nsenter", "ip", "munged", "slurmctld", "slurmd", "sbatch", "srun")
UNSHARE = ("unshare", "--net", "--uts", "--pid", "--mount-proc", "--fork", "--kill-child")
PATIENCE = 60.0  # seconds
CARDS = 4

# Slurm hands out the cards, which are links to /dev/null, and CUDA finds nothing behind them.
CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
TmpFS={folder}
ProctrackType=proctrack/linuxproc
TaskPlugin={task_plugin}
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
MpiDefault=none
ReturnToService=2
MailProg=/bin/true
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 Gres=gpu:{cards}
PartitionName=main Nodes=localhost Default=YES
PartitionName=other Nodes=localhost
"""

# It ends when its input closes, which also happens if the tests are killed.
FIRST_PROCESS = """\
set -e
hostname localhost
# Open MPI names its shared memory by host and job, which are the same in every such cluster.
mount -t tmpfs tmpfs /dev/shm
ip link set lo up
ip address add 127.0.0.2/8 dev lo
munged --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \
    --pid-file="$PWD/munge.pid" --seed-file="$PWD/munge.seed" --log-file="$PWD/munge.log"
{ slurmctld -D || touch failed; } &
{ slurmd -D || touch failed; } &
touch started
read -r _
"""


class UnavailableError(Exception):
    """This machine cannot have such a cluster."""


@dataclass(frozen=True)
class Cluster:
    folder: Path
    pid: int  # of unshare
    binds: bool  # whether srun binds tasks to CPUs

    def inside(self, folder: Path) -> list[str]:
        """The words that make a command run on the cluster, in the folder."""
        spaces = Path(f"/proc/{self.pid}/ns")
        return [
            *("nsenter", f"--net={spaces}/net", f"--uts={spaces}/uts", f"--mount={spaces}/mnt"),
            *(f"--pid={spaces}/pid_for_children", "env", f"--chdir={folder}"),
            *(f"SLURM_CONF={self.folder}/slurm.conf", "OMPI_MCA_oob_tcp_if_include=lo"),
            f"OMPI_MCA_orte_tmpdir_base={self.folder}",
        ]

    def ask(self, *command: str) -> str:
        """What the command says, errors included."""
        words = [*self.inside(self.folder), *command]
        reply = subprocess.run(
            words, env={"PATH": PATH}, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
        return (reply.stdout + reply.stderr).strip()

    def wait_for_jobs(self, but: int = 0) -> None:
        """Waits until no more than `but` are left in the queue."""
        deadline = time.monotonic() + PATIENCE
        while len(queue := self.ask("squeue", "--noheader").splitlines()) > but:
            assert time.monotonic() < deadline, f"jobs are stuck: {queue}\n{self.log}"
            time.sleep(0.2)

    @property
    def log(self) -> str:
        return (self.folder / "daemons.log").read_text(errors="replace").strip()


def _check_machine() -> None:
    absent = [name for name in PROGRAMS if not shutil.which(name, path=PATH)]
    if absent:
        raise UnavailableError(f"{', '.join(absent)} not installed")
    if os.geteuid() != 0:
        raise UnavailableError("its daemons need root")
    trial = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True, check=False)
    if trial.returncode != 0:
        raise UnavailableError(trial.stderr.strip())


def _configure(folder: Path, binds: bool) -> None:
    task_plugin = "task/affinity" if binds else "task/none"
    text = CONFIGURATION.format(folder=folder, task_plugin=task_plugin, cards=CARDS)
    (folder / "slurm.conf").write_text(text)
    (folder / "gres.conf").write_text(f"Name=gpu File={folder}/card[0-{CARDS - 1}]\n")
    for card in range(CARDS):
        (folder / f"card{card}").symlink_to(os.devnull)
    (folder / "munge.key").touch(mode=0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "state").mkdir()
    (folder / "spool").mkdir()


def _start(folder: Path) -> subprocess.Popen[bytes]:
    with (folder / "daemons.log").open("w") as log:
        return subprocess.Popen(
            [*UNSHARE, "bash", "-c", FIRST_PROCESS],
            cwd=folder,
            env={"PATH": PATH, "SLURM_CONF": str(folder / "slurm.conf")},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
        )


def _is_up(cluster: Cluster) -> bool:
    state = ("sinfo", "--noheader", "--partition=main", "--format=%t")
    return (cluster.folder / "started").exists() and cluster.ask(*state) == "idle"


def _await_start(process: subprocess.Popen[bytes], cluster: Cluster) -> None:
    deadline = time.monotonic() + PATIENCE
    while not _is_up(cluster):
        failed = process.poll() is not None or (cluster.folder / "failed").exists()
        if failed or time.monotonic() > deadline:
            raise UnavailableError(" ".join(cluster.log.splitlines()[-3:]))
        time.sleep(0.05)
    if "pmix" not in cluster.ask("srun", "--mpi=list"):
        raise UnavailableError("srun has no pmix plugin to start MPI with")


@contextmanager
def running_cluster() -> Iterator[Cluster]:
    _check_machine()
    # Slurm would bind tasks to CPUs that a container may not use.
    binds = len(os.sched_getaffinity(0)) == os.cpu_count()
    # Not under pytest's folder, whose path may be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="slurm") as name:
        folder = Path(name)
        _configure(folder, binds)
        # Leaving the block closes the process's input and waits for it.
        with _start(folder) as process:
            cluster = Cluster(folder, process.pid, binds)
            _await_start(process, cluster)
            yield cluster
