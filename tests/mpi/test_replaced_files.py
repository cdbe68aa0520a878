"""Programs and libraries that a new build replaces while the job runs."""

import os
import platform
import re

import pytest

import harness
from contexts import STACKS, named_paths
from jobs import wait_for_death

TRUE_PATH = "main > old_outer > enter_library > old_inner"
NOT_FOUND = "is shown without names, because the file that ran was not found"


@pytest.fixture(params=["sha1", "none"])
def files(request, open_mpi, tmp_path):
    """The program and its library, each beside a newer build of the same size and second."""
    program, library = tmp_path / "program", tmp_path / "libpart.so"
    start = [open_mpi.mpicc, "-g", STACKS / "replaced.c", f"-Wl,--build-id={request.param}"]
    for nanoseconds, (age, suffix) in enumerate((("old", ""), ("new", ".new"))):
        shared = ["-shared", "-fPIC", "-DLIBRARY", f"-DNAME={age}_inner"]
        harness.run([*start, *shared, "-o", f"{library}{suffix}"])
        harness.run([*start, f"-DNAME={age}_outer", library, "-o", f"{program}{suffix}"])
        for file in (program, library):
            os.utime(f"{file}{suffix}", ns=(0, 10**18 + nanoseconds * 10**8))
    return program, library


def without_privileges():
    """The start of a command line. Root may open any file that it has mapped, and users may not."""
    drop = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    return drop if os.geteuid() == 0 else []


def can_map_a_removed_file_again():
    return tuple(map(int, re.findall(r"\d+", platform.release())[:2])) >= (5, 13)


@pytest.mark.parametrize("when", ["early", "late"])
def test_a_job_that_finalizes_keeps_the_true_names(open_mpi, folder, files, when):
    command = [*without_privileges(), files[0], when, "finalize", *files]
    harness.trace(folder, open_mpi.launcher(1), *command)
    warnings = harness.summary(folder)["warnings"]
    if can_map_a_removed_file_again():
        assert (named_paths(folder), warnings) == ({TRUE_PATH: 1}, [])
    else:
        assert named_paths(folder) == {"main > old_outer > ? > ?": 1}
        assert [NOT_FOUND in warning for warning in warnings] == [True]


@pytest.mark.parametrize("when", ["early", "late"])
def test_a_killed_job_never_gets_the_new_names_and_says_why(open_mpi, folder, files, when):
    run = [harness.LANDFALL, "run", "-o", folder, *without_privileges()]
    job = harness.start(
        [*open_mpi.launcher(1), *run, files[0], when, "hang", *files],
        env={"OMPI_MCA_odls_base_sigkill_timeout": "0"},
    )
    try:
        assert harness.read_line(job) == "replaced\n"
        running = harness.summary(folder)
    finally:
        harness.stop(job)
    # The process still holds its program.
    (barrier,) = [row for row in running["call_paths"] if row["call"] == "MPI_Barrier"]
    assert [frame["function"] for frame in barrier["frames"]] == ["main", "old_outer", None, None]

    wait_for_death(folder)
    harness.landfall("recover", folder)
    assert named_paths(folder) == {"? > ? > ? > ?": 1}
    (warning,) = harness.summary(folder)["warnings"]
    assert NOT_FOUND in warning and all(str(file) in warning for file in files)
