"""Peak memory, the variables for threads, and the batch system's id."""

import json
import sys
import time
from datetime import datetime

import pytest

import harness
from contexts import STACKS
from jobs import contents, wait_for_death, wait_until

MB = 10**6
# The kernel's counts lag by some pages on each CPU, and MPI_Finalize touches a few more.
SLACK = 4 * MB


def build_hungry(mpi, folder):
    harness.run([mpi.mpicc, STACKS / "hungry.c", "-o", folder / "hungry"])
    return folder / "hungry"


@pytest.fixture(scope="module")
def hungry(open_mpi, tmp_path_factory):
    return build_hungry(open_mpi, tmp_path_factory.mktemp("hungry"))


def trace(mpi, folder, *command, **variables):
    """Returns each rank's peak, as it printed that itself."""
    env = {**harness.QUICK_START, **variables}
    lines = harness.trace(folder, mpi.launcher(2), *command, env=env).stdout.splitlines()
    return [int(line.split()[1]) * 1024 for line in sorted(lines)]


def peaks(summary):
    return [rank["peak_memory_bytes"] for rank in summary["ranks"]]


def differences(a, b):
    changes = json.loads(harness.landfall("compare", a, b, "--json").stdout)["circumstances"]
    return {row["name"]: (row["a"], row["b"]) for row in changes}


def test_each_ranks_peak_is_the_kernels(mpi, folder, tmp_path):
    expected = trace(mpi, folder, build_hungry(mpi, tmp_path), 100)
    summary = harness.summary(folder)
    assert peaks(summary) == pytest.approx(expected, abs=SLACK)
    assert summary["job"]["peak_memory_bytes"] == peaks(summary)[1] > 100 * MB
    assert not summary["job"]["peak_memory_is_lower_bound"]


def test_what_ran_in_the_process_before_the_program_does_not_count(open_mpi, hungry, folder):
    script = "import os, sys; held = b'x' * 200_000_000; os.execv(sys.argv[1], sys.argv[1:])"
    expected = trace(open_mpi, folder, sys.executable, "-c", script, hungry, 50)
    assert peaks(harness.summary(folder)) == pytest.approx(expected, abs=SLACK)


def test_a_killed_job_has_a_lower_bound(open_mpi, hungry, folder):
    job = harness.start(
        [*open_mpi.launcher(2), harness.LANDFALL, "run", "-o", folder, hungry, 100, "for ever"],
        env={"OMPI_MCA_odls_base_sigkill_timeout": "0", **harness.QUICK_START},
    )
    try:
        printed = max(int(harness.read_line(job).split()[1]) * 1024 for _ in range(2))
        wait_until(lambda: harness.summary(folder)["job"]["peak_memory_bytes"] > 100 * MB)
    finally:
        harness.stop(job)
    wait_for_death(folder)
    facts = harness.summary(folder)["job"]
    assert 100 * MB < facts["peak_memory_bytes"] < printed + SLACK
    assert facts["peak_memory_is_lower_bound"]
    assert "at least 1" in harness.landfall("summary", folder, "--all").stdout.partition("peak")[2]


def test_compare_shows_the_threads_and_the_memory_that_differ(open_mpi, hungry, tmp_path):
    a, again, b = (tmp_path / name for name in ("a", "again", "b"))
    for folder, job in ((a, "1"), (again, "2")):
        trace(open_mpi, folder, hungry, 30, OMP_PROC_BIND="close", SLURM_JOB_ID=job)
    changed = {"OMP_NUM_THREADS": "4", "OPENBLAS_NUM_THREADS": "2", "OMP_PROC_BIND": "close"}
    trace(open_mpi, b, hungry, 100, **changed)

    assert differences(a, again) == {}
    found = differences(a, b)
    assert all(side.endswith("MB on rank 1") for side in found.pop("peak memory"))
    assert found == {"OMP_NUM_THREADS": ("1", "4"), "OPENBLAS_NUM_THREADS": ("not set", "2")}
    assert "OPENBLAS_NUM_THREADS not set 2" in " ".join(
        harness.landfall("compare", a, b).stdout.split()
    )


def test_each_rank_has_its_own_count_of_threads(open_mpi, hungry, folder):
    command = []
    for settings in (
        ["OMP_NUM_THREADS= 4,2"],
        ["OMP_NUM_THREADS=8", "OMP_THREAD_LIMIT=3"],
        ["OMP_NUM_THREADS=many"],
        ["-u", "OMP_NUM_THREADS"],
    ):
        command += [
            ":",
            "-n",
            1,
            "env",
            *settings,
            harness.LANDFALL,
            "run",
            "-o",
            folder,
            hungry,
            1,
        ]
    harness.run([*open_mpi.launcher(1), *command[3:]], env=harness.QUICK_START)
    placement = harness.summary(folder)["placement"]
    assert [rank["openmp_threads"] for rank in placement] == [4, 3, None, None]
    assert placement[1]["thread_variables"] == {"OMP_NUM_THREADS": "8", "OMP_THREAD_LIMIT": "3"}
    assert placement[3]["thread_variables"] == {}
    assert "rank 2: many; rank 3: not set" in harness.landfall("summary", folder, "--all").stdout


@pytest.mark.parametrize(
    "variables, job",
    [
        ({"SLURM_JOB_ID": "4711"}, "4711"),
        ({"LSB_JOBID": "12"}, "12"),
        ({"LSB_JOBID": "12", "LSB_JOBINDEX": "0"}, "12"),
        ({"LSB_JOBID": "12", "LSB_JOBINDEX": "3"}, "12[3]"),
        ({"PBS_JOBID": "88[2].server"}, "88[2].server"),
        ({"FLUX_JOB_ID": "ƒDCB6RV"}, "ƒDCB6RV"),
        ({"FLUX_JOB_ID": "ƒDCB6RV", "FLUX_ENCLOSING_ID": "ƒD2e73NP"}, "ƒD2e73NP"),
        ({"JOB_ID": "7", "SGE_ROOT": "/sge", "SGE_TASK_ID": "undefined"}, "7"),
        ({"JOB_ID": "7", "SGE_ROOT": "/sge", "SGE_TASK_ID": "4"}, "7.4"),
        ({"JOB_ID": "hunter2"}, None),
    ],
)
def test_the_job_has_its_id_and_no_other_variable(open_mpi, hungry, folder, variables, job):
    others = ("OMP_TOOL_LIBRARIES", "OMP_NUM_THREADS_X", "MKL_ROOT", "SLURM_JOB_USER")
    # Open MPI would take Flux's variable as a sign that Flux has started it.
    variables = {"OMPI_MCA_pmix": "^flux", "OMPI_MCA_schizo": "^flux", **variables}
    trace(open_mpi, folder, hungry, 1, **variables, **dict.fromkeys(others, "hunter2"))
    assert harness.summary(folder)["job"]["id"] == job
    assert not any(b"hunter2" in data for data in contents(folder).values())


def test_journals_their_archive_and_its_index_tell_the_same_of_the_job(mpi, folder):
    before = int(time.time())
    settings = {"LSB_JOBID": "12", "LANDFALL_CONVERT": "0", "TZ": "Asia/Tokyo"}
    mpi.trace(folder, 2, "endings rounds 1", env={**settings, **harness.QUICK_START})
    job = harness.summary(folder)["job"]
    assert (job["id"], job["hosts"]) == ("12", 1) and job["peak_memory_bytes"] > MB
    assert before <= datetime.fromisoformat(job["started"]).timestamp() <= time.time()
    for command in ("recover", "index"):
        harness.landfall(command, folder)
        assert harness.summary(folder)["job"] == job
