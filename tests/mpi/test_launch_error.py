"""Under another MPI's launcher, each process is a job of one rank."""

import pytest

import harness
from jobs import Mpi, call_counts, is_written_line, own_lines


def other_than(mpi):
    return Mpi("mpich" if mpi.is_open_mpi else "openmpi")


def kinds(summary):
    return [finding["kind"] for finding in summary["findings"]]


@pytest.mark.parametrize("in_front", [False, True], ids=["after the launcher", "in front"])
def test_the_job_and_the_summary_say_so_and_every_trace_is_kept(mpi, folder, in_front):
    parts = [other_than(mpi).launcher(3), [harness.LANDFALL, "run", "-o", folder]]
    first, second = reversed(parts) if in_front else parts
    result = harness.run([*first, *second, *mpi.program("endings rounds 2")])
    warning, written = own_lines(result)
    assert "3 processes were started, but each is an MPI job of one rank" in warning
    assert "Open MPI" in warning and "MPICH" in warning
    assert is_written_line(written, folder), written
    for trace in (folder, folder / "process-1", folder / "process-2"):
        summary = harness.summary(trace)
        assert (summary["run"]["ranks"], call_counts(summary)["MPI_Isend"]) == (1, 2)
        assert kinds(summary)[0] == "launch_error"
        assert summary["findings"][0]["evidence"]["processes"] == 3


def test_srun_without_the_librarys_plug_in_is_named(mpich, folder):
    step = {"SLURM_STEP_ID": "0", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4"}
    harness.trace(folder, [], *mpich.program("endings rounds 1"), env=step)
    (finding,) = harness.summary(folder)["findings"]
    assert finding["evidence"]["launcher"] == "srun" and "srun --mpi=" in finding["advice"]


def test_one_rank_that_is_meant_to_be_alone_is_no_error(mpi, tmp_path):
    step = {"SLURM_STEP_ID": "0", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4"}
    for name, launcher, env in (
        ("own launcher inside a step", mpi.launcher(1), step),
        ("one process of another launcher", other_than(mpi).launcher(1), {}),
        ("no launcher", [], {}),
    ):
        result = harness.trace(tmp_path / name, launcher, *mpi.program("endings rounds 1"), env=env)
        assert len(own_lines(result)) == 1, name
        assert kinds(harness.summary(tmp_path / name)) == [], name
