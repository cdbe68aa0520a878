"""Advice on binding, followed on the launcher that it is for. scripts/test-newer-mpis runs this."""

import os
import re
from pathlib import Path

import pytest

import harness

LIBRARIES = Path(os.environ["LANDFALL_NEWER_MPIS"])
# Hashing lets go of the interpreter's lock, so both threads want a CPU.
TWO_THREADS = """
import hashlib, threading
from mpi4py import MPI
def work():
    hashlib.pbkdf2_hmac("sha256", b"", b"", 50_000)
for step in range(20):
    thread = threading.Thread(target=work)
    thread.start(), work(), thread.join(), MPI.COMM_WORLD.Barrier()
"""
ON_ONE_CPU = {
    "openmpi": "--bind-to hwthread",
    "mpich": "-bind-to hwthread",
    "intel": "I_MPI_PIN_DOMAIN=1",
}


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two CPUs")
@pytest.mark.parametrize("stack", ON_ONE_CPU)
def test_each_option_that_is_advised_widens_the_binding(tmp_path, stack):
    prefix = LIBRARIES / stack

    def summary_with(option):
        is_variable = not option.startswith("-")
        launcher = ["env", *[option] * is_variable, prefix / "bin" / "mpiexec", "-n", 1]
        launcher += [] if is_variable else option.split()
        environment = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "I_MPI_FABRICS": "shm"}
        environment["OMPI_MCA_btl"] = "self,sm"
        program = [prefix / "bin" / "python", "-c", TWO_THREADS]
        harness.trace(tmp_path / "trace", launcher, *program, env=environment)
        return harness.summary(tmp_path / "trace")

    findings = summary_with(ON_ONE_CPU[stack])["findings"]
    (advice,) = [one["advice"] for one in findings if one["kind"] == "oversubscription"]
    for option in re.search(r"with (.+) or with (.+)\.$", advice).groups():
        assert len(summary_with(option)["placement"][0]["allowed_cpus"]) >= 2, option
