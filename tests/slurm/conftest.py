"""A Slurm of one node whose TaskProlog is Landfall's. scripts/test-slurm makes its namespaces."""

import os
import pwd
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

import harness
from jobs import wait_until
from site_folder import Site

USER = pwd.getpwnam("nobody")
OTHER_USER = pwd.getpwnam("daemon")

# Nothing outside the namespaces can reach the daemons, so they need no keys.
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd.pid
SlurmctldLogFile={root}/slurmctld.log
SlurmdLogFile={root}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=2
MailProg=/bin/true
TaskProlog={root}/scripts/task-prolog
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=traced Nodes=localhost Default=YES MaxTime=2
PartitionName=untraced Nodes=localhost MaxTime=2
"""


class Cluster:
    def __init__(self, root):
        """Other users may be unable to reach the build, so what they run is copied."""
        self.root, self.prefix, self.home = root, root / "prefix", root / "home"
        for name in ("bin", "lib"):
            shutil.copytree(harness.BUILD / name, self.prefix / name, symlinks=True)
        for name in ("state", "spool", "home"):
            (root / name).mkdir()
        for mpi in ("openmpi", "mpich"):
            shutil.copy(harness.TEST_PROGRAMS / mpi / "endings", self.home / mpi)
        os.chown(self.home, USER.pw_uid, USER.pw_gid)
        (root / "slurm.conf").write_text(CONFIGURATION.format(root=root))
        self.env = {
            "SLURM_CONF": str(root / "slurm.conf"),
            "PATH": f"{self.prefix}/bin:/usr/sbin:/usr/bin:/bin",
            "HOME": str(self.home),
            "OMPI_MCA_oob_tcp_if_include": "lo",
            **harness.QUICK_START,
        }
        self.site = Site(root, self.prefix)

    def run(self, *command, user=USER, **options):
        identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        return harness.run(command, env=self.env, cwd=self.home, **identity, **options)

    def submit(self, script, *options):
        words = ["sbatch", "--parsable", "-n", 2, "-o", "%j.out", *options, "--wrap", script]
        return self.run(*words).stdout.strip()

    def wait(self):
        wait_until(lambda: self.run("squeue", "--noheader").stdout == "")

    def output_of(self, job):
        return (self.home / f"{job}.out").read_text()

    def batch(self, script, *options):
        """Returns the job's id, once it has ended."""
        job = self.submit(script, *options)
        self.wait()
        return job

    def keep_summaries(self, **options):
        return self.site.keep_summaries(env=self.env, **options)


@pytest.fixture(scope="session")
def cluster():
    if [name for _, name in socket.if_nameindex() if name != "lo"] or os.getppid() != 1:
        pytest.skip("scripts/test-slurm runs these, in namespaces of their own")
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        cluster = Cluster(Path(folder))
        daemons = [harness.start([name, "-D"], env=cluster.env) for name in ("slurmctld", "slurmd")]
        try:
            wait_until(lambda: "idle" in cluster.run("sinfo", status=None).stdout, 20)
            yield cluster
        finally:
            for daemon in reversed(daemons):
                print(*harness.stop(daemon))
