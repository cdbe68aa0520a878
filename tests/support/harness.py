"""Runs `landfall` and real MPI jobs for the end-to-end tests.

`run` has a time-out. `start` has none, so its caller must wait with one or call `stop`.
"""

import csv
import json
import os
import select
import signal
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LANDFALL_BUILD", SOURCE / "build"))
FIXTURES = SOURCE / "tests" / "fixtures"
LANDFALL = BUILD / "bin" / "landfall"
SAMPLES = BUILD / "samples"
TEST_PROGRAMS = BUILD / "tests" / "bin"
# The Python that is traced. It has mpi4py.
PYTHON = os.environ.get("LANDFALL_TRACED_PYTHON", "/usr/bin/python3")

SHM = ["--mca", "btl", "self,vader"]
TCP = ["--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"]

ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMP_NUM_THREADS": "1",
}
# For tests that start many jobs. Open MPI loads the libraries of these networks only to find none,
# which takes two thirds of a small job's time.
QUICK_START = {"OMPI_MCA_mtl": "^ofi,psm,psm2"}


def start(command, env=None, **options):
    """Starts `command` in a session of its own, with its output captured as text."""
    return subprocess.Popen(
        [str(word) for word in command],
        env={**ENVIRONMENT, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,
        **options,
    )


def read_line(process, stream="stdout", timeout=60):
    """The next line of a process from `start`. It reads no further, so `communicate` can follow."""
    descriptor = getattr(process, stream).fileno()
    deadline = time.monotonic() + timeout
    line = b""
    while not line.endswith(b"\n"):
        left = max(0, deadline - time.monotonic())
        assert select.select([descriptor], [], [], left)[0], f"no line from {process.args}"
        byte = os.read(descriptor, 1)
        assert byte, f"{process.args} has ended"
        line += byte
    return line.decode()


def stop(process):
    """Ends a process from `start`. A launcher gets time to take its ranks with it."""
    for ending in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            os.killpg(process.pid, ending)
        try:
            return process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            pass
    raise AssertionError(f"{process.args} outlived SIGKILL")


def run(command, status=0, timeout=120, **options):
    """Runs `command` to its end, and checks its exit status unless `status` is None."""
    process = start(command, **options)
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        raise AssertionError(f"{process.args} timed out: {stop(process)}") from None
    assert status in (None, process.returncode), (process.args, process.returncode, stdout, stderr)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def landfall(*arguments, **options):
    return run([LANDFALL, *arguments], **options)


def mpirun(ranks, *settings):
    """The start of an Open MPI command line."""
    return ["mpirun.openmpi", "--oversubscribe", "-n", ranks, *settings]


def trace(folder, launcher, *program, **options):
    """Traces `program` into `folder`."""
    return run([*launcher, LANDFALL, "run", "-o", folder, *program], **options)


def summary(folder, *arguments):
    return json.loads(landfall("summary", folder, "--json", *arguments).stdout)


def messages(folder):
    """The rows of the CSV export."""
    path = Path(f"{folder}.csv")
    landfall("export", folder, "--to", "csv", "-o", path)
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
