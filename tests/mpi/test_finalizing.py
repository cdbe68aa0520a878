"""What the tracer does in MPI_Finalize changes nothing, even for a job that is wrong."""

import random
import shutil
import time

import pytest

import harness
from jobs import (
    call_counts,
    clean_summary,
    deadlocks,
    envelopes,
    own_lines,
    says_only_written,
    summaries_of_hang,
    wait_for_calls,
    wait_until,
    with_descriptors,
)


@pytest.mark.parametrize("case", ["lone_bcast", "lone_reduce", "lone_ibcast", "open_wildcards"])
def test_what_a_job_leaves_undone_meets_no_message_of_the_tracers(mpi, folder, case):
    ranks = 4 if case == "open_wildcards" else 2
    mpi.run(ranks, f"finalizing {case}", timeout=30)
    result = mpi.trace(folder, ranks, f"finalizing {case}", timeout=30)
    assert says_only_written(result, folder), result.stderr
    assert harness.summary(folder)["run"]["ended"] == "finalized"


def test_a_communicator_that_is_still_in_the_making_keeps_the_tracer_from_making_one(mpi, folder):
    untraced = mpi.run(2, "finalizing lone_idup", status=None, timeout=30)
    result = mpi.trace(folder, 2, "finalizing lone_idup", status=untraced.returncode, timeout=30)
    (warning,) = own_lines(result)
    assert "rank 0 left an MPI_Comm_idup unfinished" in warning
    assert call_counts(harness.summary(folder))["MPI_Comm_idup"] == 1


@pytest.mark.parametrize(
    "case, call",
    [("missed_ibarrier", "MPI_Wait"), ("missed_ibcast", "MPI_Wait"), ("missed_send", "MPI_Recv")],
)
def test_a_job_that_hangs_untraced_hangs_traced_and_is_named(mpi, folder, case, call):
    calls = {call: 1, "MPI_Finalize": 1}
    for summary in summaries_of_hang(mpi, folder, 2, f"finalizing {case}", calls):
        (finding,) = deadlocks(summary)
        assert "rank 0" in finding["summary"].lower()


def test_a_rank_that_waits_in_finalize_still_moves_its_messages(mpi, folder):
    mpi.trace(folder, 2, "finalizing buffered_to_the_end", *harness.TCP * mpi.is_open_mpi)
    assert envelopes(folder) == [(0, 1, 0, 2**20)]


def test_no_rank_needs_a_connection_to_every_other(open_mpi, folder):
    options = [*harness.TCP, "--mca", "mpi_yield_when_idle", "1"]
    launcher = [*open_mpi.launcher(40, *options), *with_descriptors(48)]
    harness.trace(folder, launcher, *open_mpi.program("endings rounds 1"))
    clean_summary(folder)
    assert envelopes(folder) == [(rank, (rank + 1) % 40, 0, 8) for rank in range(40)]


def test_a_rank_without_descriptors_to_spare_opens_no_connection(open_mpi, folder):
    launcher = [*open_mpi.launcher(8, *harness.TCP), *with_descriptors(100)]
    program = open_mpi.program("finalizing few_descriptors")
    (warning,) = own_lines(harness.trace(folder, launcher, *program, timeout=60))
    assert "rank 0 has too few file descriptors" in warning
    assert call_counts(harness.summary(folder))["MPI_Finalize"] == 8


def run_with_a_late_rank(mpi, folder, meanwhile):
    """Calls `meanwhile` with the file that lets the last rank go on, once the others wait."""
    signal = folder.with_suffix(".go")
    job = mpi.start(folder, 3, f"finalizing one_is_late {signal}")
    try:
        wait_for_calls(folder, {"MPI_Finalize": 2})
        meanwhile(signal)
        signal.touch()
        _, errors = job.communicate(timeout=30)
    finally:
        harness.stop(job)
    assert job.returncode == 0, errors
    return errors


@pytest.mark.parametrize("pattern", ["", "journal-*", "journal-*/*", "journal-*/*/*"])
def test_removing_the_trace_while_ranks_wait_does_not_hang_the_job(mpi, folder, pattern):
    def remove(_):
        # A rank that has arrived removes its file there.
        wait_until(lambda: len(list(folder.glob("journal-*/awaited/*"))) == 1)
        for path in list(folder.glob(pattern)) if pattern else [folder]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    (warning,) = [
        line
        for line in run_with_a_late_rank(mpi, folder, remove).splitlines()
        if "landfall:" in line
    ]
    assert ("could not meet" if pattern == "journal-*/*/*" else "was removed") in warning


def test_removing_the_trace_just_as_the_last_rank_arrives_does_not_hang_the_job(open_mpi, tmp_path):
    for seed in range(8):
        folder = tmp_path / str(seed)

        def release_and_remove(signal):
            signal.touch()
            time.sleep(random.Random(seed).uniform(0, 0.03))
            shutil.rmtree(folder, ignore_errors=True)

        run_with_a_late_rank(open_mpi, folder, release_and_remove)


@pytest.mark.parametrize(
    "case, outer", [("in_finalize", "MPI_Finalize"), ("in_comm_free", "MPI_Comm_free")]
)
def test_the_messages_of_a_delete_callback_are_recorded(mpi, folder, case, outer):
    mpi.trace(folder, 2, f"callbacks {case}", timeout=30)
    counts = call_counts(clean_summary(folder))
    assert envelopes(folder) == [(0, 1, 2, 4), (1, 0, 1, 4)]
    assert (counts[outer], counts["MPI_Wait"], counts["MPI_Send"]) == (2, 1, 2)


def test_a_message_from_an_error_handler_is_explained(mpi, folder):
    mpi.trace(folder, 2, "callbacks in_error_handler")
    (warning,) = harness.summary(folder)["warnings"]
    assert "rank 0" in warning and "MPI_Ssend was called from a callback" in warning


def test_the_last_line_gives_the_size_of_the_archive(open_mpi, folder):
    (line,) = own_lines(open_mpi.trace(folder, 2, "endings rounds 2000"))
    kilobytes = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1000
    assert 100 < kilobytes < 999 and f" ({kilobytes:.0f} kB in " in line
