"""Jobs that are killed or hang: every call is there, and the verdict on a hang is right."""

import glob
import json
import random
import re
import time

import pytest

import harness
from jobs import (
    attribute,
    call_counts,
    contents,
    deadlocks,
    events,
    kill_counting_job,
    line_of,
    summaries_of_hang,
    wait_for_calls,
    wait_for_death,
    wait_until,
)


@pytest.mark.parametrize("how", ["abort", "exit", "11", "15", "9"])
def test_a_sudden_end_leaves_every_call_and_the_same_status(mpi, folder, how):
    traced = mpi.trace(folder, 2, f"endings sudden {how}", status=None)
    if mpi.is_open_mpi:
        # Hydra's status depends on which of the ranks it kills first.
        assert traced.returncode == mpi.run(2, f"endings sudden {how}", status=None).returncode
    assert traced.returncode != 0

    wait_for_death(folder)
    before = contents(folder)
    summary = harness.summary(folder)
    assert contents(folder) == before
    assert summary["run"]["ended"] == "incomplete"
    assert summary["messages"]["matched"] == 7
    assert call_counts(summary)["MPI_Sendrecv"] == 1
    assert deadlocks(summary) == []

    for _ in range(2):
        harness.landfall("recover", folder)
        assert harness.summary(folder) == summary
    assert not list(folder.glob("journal-*"))
    last = [event for event in events(folder) if event.location == 0][-1]
    assert "MPI_Sendrecv" in last.text and attribute(last, "unfinished") == 1


def kill_at(mpi, folder, rounds, moment):
    """Kills both ranks of a counting job once `moment` returns, and checks its trace."""
    counted = kill_counting_job(mpi, folder, rounds, lambda _: moment() or True)
    harness.landfall("recover", folder)
    summary = harness.summary(folder)
    assert counted <= summary["messages"]["matched"] <= counted + 2
    assert summary["messages"]["received_before_sent"] == summary["messages"]["unpaired"] == 0
    assert deadlocks(summary) == []
    harness.run(["otf2-print", "-Werror", "--silent", folder / "traces.otf2"])
    return summary


def test_a_job_killed_at_any_moment_recovers_every_message_it_counted(mpi, tmp_path):
    for seed in range(50):
        delay = random.Random(seed).uniform(0, 0.03)
        summary = kill_at(mpi, tmp_path / str(seed), 10**9, lambda: time.sleep(delay))
        assert summary["run"]["ended"] == "incomplete"


def test_a_job_killed_during_its_conversion_loses_nothing(open_mpi, tmp_path):
    for attempt in range(5):
        folder = tmp_path / str(attempt)
        anchor = folder / "traces.otf2"
        too_late = []

        def converting():
            wait_until(lambda: anchor.exists() or glob.glob(f"{folder}/journal-*/archive/*/*.evt"))
            too_late.append(anchor.exists())

        rounds = 300_000 * (attempt + 1)
        assert kill_at(open_mpi, folder, rounds, converting)["messages"]["matched"] == 2 * rounds
        if too_late == [False]:
            return
    pytest.fail("the conversion always ended before it could be caught")


def test_a_record_that_ends_among_the_results_of_a_call_has_all_its_sends(open_mpi, folder):
    # The size limit ends the record where a kill could too: after MPI_Startall's Return, but before
    # the last of its sends has been written.
    program = open_mpi.program("endings many_starts")
    harness.trace(folder, open_mpi.launcher(1), "--max-size", "900K", *program)
    recorded = events(folder)
    assert "MPI_Startall" in [event for event in recorded if event.kind == "LEAVE"][-1].text
    sends = [event.text for event in recorded if event.kind == "MPI_ISEND"]
    assert [int(re.search(r"Tag: (\d+)", send)[1]) for send in sends] == list(range(10000))


@pytest.mark.parametrize("case, call", [("receive_cycle", "MPI_Recv"), ("send_cycle", "MPI_Ssend")])
def test_a_cycle_is_named_with_its_calls_lines_and_tag(mpi, folder, case, call):
    running, killed = summaries_of_hang(mpi, folder, 3, f"endings {case}", {call: 3})
    line = line_of("endings.c", f"void {case}") + 1
    for summary in (running, killed):
        finding = summary["findings"][0]
        assert (finding["kind"], finding["ranks"]) == ("deadlock", [0, 1, 2])
        for fact in (call, f"endings.c:{line}", "42", "MPI_COMM_WORLD"):
            assert fact in json.dumps(finding)
    for summary in (running, killed) if mpi.is_open_mpi else (running,):
        assert summary["findings"][0]["seconds"] >= 0.3


def test_the_rank_that_never_reached_a_collective_is_named(mpi, folder):
    calls = {"MPI_Barrier": 2, "MPI_Finalize": 1}
    for summary in summaries_of_hang(mpi, folder, 3, "endings missed_collective", calls):
        (finding,) = deadlocks(summary)
        assert "rank 2" in finding["summary"].lower()


def test_a_hung_waitall_blames_only_the_message_that_is_missing(open_mpi, folder):
    calls = {"MPI_Waitall": 1, "MPI_Probe": 1, "MPI_Finalize": 1}
    for summary in summaries_of_hang(open_mpi, folder, 3, "endings half_done_waitall", calls):
        (finding,) = deadlocks(summary)
        assert "tag 42" in json.dumps(finding) and "tag 41" not in json.dumps(finding)


@pytest.mark.parametrize(
    "case, calls", [("merely_slow", {"MPI_Barrier": 1}), ("endless_polling", {"MPI_Iprobe": 1000})]
)
def test_a_job_that_may_yet_go_on_is_not_called_deadlocked(mpi, folder, case, calls):
    for summary in summaries_of_hang(mpi, folder, 2, f"endings {case}", calls):
        assert deadlocks(summary) == []


def test_recovering_a_running_job_leaves_its_journals(open_mpi, folder):
    job = open_mpi.start(folder, 2, "endings receive_cycle")
    try:
        wait_for_calls(folder, {"MPI_Recv": 2})
        assert "kept" in harness.landfall("recover", folder).stderr
        assert list(folder.glob("journal-*/0.0.calls"))
        assert events(folder)
    finally:
        harness.stop(job)
