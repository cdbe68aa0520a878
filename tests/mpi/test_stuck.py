"""Jobs whose ranks all wait in MPI: only those that cannot go on are said to hang."""

import json
import sys
from contextlib import contextmanager

import pytest

import harness
from jobs import deadlocks, namespaces, wait_for_calls, wait_for_death, wait_until

WATCH = ["--hang-after", "400ms"]


def elsewhere():
    """The start of a command line that cannot see the job's processes, as on another host."""
    return namespaces("--pid", "--fork", "--kill-child", "--mount-proc")


def summary_from_elsewhere(folder):
    command = [*elsewhere(), harness.LANDFALL, "summary", folder, "--json"]
    return json.loads(harness.run(command).stdout)


@contextmanager
def running(mpi, folder, words, calls, ranks=2, before=()):
    job = mpi.start(folder, ranks, f"stuck {words}", *before)
    try:
        wait_for_calls(folder, calls)
        yield
        assert job.poll() is None, job.communicate()
    finally:
        harness.stop(job)
    wait_for_death(folder)


def watch_without_a_hang(folder, *starts):
    """What each watch has printed by its second line on the job, after a second and a half."""
    watchers = [
        harness.start([*start, harness.LANDFALL, "watch", folder, *WATCH])
        for start in starts or [[]]
    ]
    outputs = []
    try:
        for watcher in watchers:
            output = ""
            while output.count("calls/s") < 2:
                output += harness.read_line(watcher)
                assert "hangs" not in output
            outputs.append(output)
        assert all(watcher.poll() is None for watcher in watchers)
    finally:
        for watcher in watchers:
            watcher.kill()
            watcher.communicate()
    return outputs


def watch_a_hang(folder, *start):
    command = [*start, harness.LANDFALL, "watch", folder, *WATCH]
    return harness.run(command, status=3, timeout=20).stdout


@pytest.mark.parametrize("case", ["new_thread_computes", "woken_thread_sleeps"])
def test_a_thread_that_has_not_called_mpi_may_still_send(mpi, folder, case):
    with running(mpi, folder, case, {"MPI_Recv": 2}):
        watch_without_a_hang(folder, [], elsewhere())
        summaries = [harness.summary(folder), summary_from_elsewhere(folder)]
    for summary in [*summaries, harness.summary(folder)]:
        assert summary["findings"] == []
        assert "unless another thread of ranks 0-1 calls MPI" in " ".join(summary["unanswered"])


def assert_proved(summary):
    (finding,) = deadlocks(summary)
    assert finding["ranks"] == [0, 1] and "unless" not in finding["summary"]


@pytest.mark.parametrize("case", ["threads_have_ended", "first_thread_idles serialized"])
def test_a_deadlock_is_proved_from_anywhere_if_no_other_thread_can_call_mpi(mpi, folder, case):
    with running(mpi, folder, case, {"MPI_Recv": 2}):
        assert "(deadlock)" in watch_a_hang(folder, *elsewhere())
    assert_proved(harness.summary(folder))
    harness.landfall("recover", folder)
    assert_proved(harness.summary(folder))


@pytest.mark.parametrize("case", ["thread_is_parked", "first_thread_idles"])
def test_a_thread_that_only_a_blocked_one_can_wake_hides_no_deadlock(mpi, folder, case):
    # Only Open MPI lets the tracer look at the threads while it waits.
    with running(mpi, folder, case, {"MPI_Recv": 2}):
        assert "(deadlock)" in watch_a_hang(folder, *(elsewhere() if mpi.is_open_mpi else []))
    if mpi.is_open_mpi:
        assert_proved(harness.summary(folder))


def test_a_deadlock_under_mpi4py_is_proved(folder):
    script = "from mpi4py import MPI; world = MPI.COMM_WORLD; world.recv(source=1 - world.rank)"
    run = [harness.LANDFALL, "run", "-o", folder, sys.executable, "-c", script]
    job = harness.start([*harness.mpirun(2, "--mca", "odls_base_sigkill_timeout", "0"), *run])
    try:
        assert "(deadlock)" in watch_a_hang(folder)
    finally:
        harness.stop(job)
    wait_for_death(folder)
    assert_proved(harness.summary(folder))


def test_a_thread_that_polls_ten_times_a_second_hides_no_hang(mpi, folder):
    with running(mpi, folder, "thread_polls", {"MPI_Recv": 2}):
        assert "The job hangs" in watch_a_hang(folder, *elsewhere())


@pytest.mark.parametrize(
    "case, call, words",
    [
        ("short_slices", "MPI_Iprobe", "the others wait for rank 1"),
        ("slow_write", "MPI_File_write", "rank 1 in a file call"),
        ("slow_collective_write", "MPI_File_write_at_all", "waits for a file"),
        ("slow_reduction", "MPI_Allreduce", "work inside a call"),
    ],
)
def test_work_that_no_rank_holds_up_is_no_hang(open_mpi, folder, tmp_path, case, call, words):
    with running(open_mpi, folder, f"{case} {tmp_path / 'file'}", {call: 1}):
        (output,) = watch_without_a_hang(folder)
    assert words in output


def test_a_wait_for_spawned_children_is_no_hang_and_no_deadlock(open_mpi, folder):
    with running(open_mpi, folder, "child_computes", {"MPI_Recv": 1}, ranks=1):
        (output,) = watch_without_a_hang(folder)
    assert "a process outside the job" in output
    assert deadlocks(harness.summary(folder)) == []


def test_a_rank_that_crashed_has_ended_and_is_not_late(open_mpi, folder):
    open_mpi.trace(folder, 2, "stuck receiver_crashes", status=None)
    wait_for_death(folder)
    summary = harness.summary(folder)
    assert summary["findings"] == [] and summary["efficiency"] is None
    assert summary["split"]["late_peer_s"] < summary["run"]["working_s"] / 4
    assert "Rank 1 ended without MPI_Finalize" in " ".join(summary["unanswered"])


@pytest.mark.parametrize("rate", [0, 97])
def test_a_job_killed_in_a_hang_is_not_called_efficient(mpi, folder, rate):
    setting = ["env", f"LANDFALL_SAMPLE_RATE={rate}"]
    with running(mpi, folder, "work_then_deadlock", {"MPI_Recv": 2}, before=setting):
        wait_until(lambda: harness.summary(folder)["efficiency"]["parallel"] < 0.1)
        # The sampler's signs of life are up to 150 ms apart, which must be under 5% of the run.
        wait_until(lambda: rate == 0 or harness.summary(folder)["run"]["working_s"] > 5)
    summary = harness.summary(folder)
    assert_proved(summary)
    if mpi.is_open_mpi or rate > 0:
        assert summary["efficiency"]["parallel"] < 0.1
        return
    assert summary["efficiency"] is None
    assert "% parallel" not in harness.landfall("summary", folder).stdout
    (sentence,) = [text for text in summary["unanswered"] if "--end" in text]
    end = sentence.split("--end ")[1].split()[0]
    assert harness.summary(folder, "--end", end)["efficiency"]["parallel"] > 0.9
