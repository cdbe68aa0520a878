"""Jobs that outgrow their size limit: the middle goes, and counts, pairs and hangs stay right."""

import csv
import json
import random
import re
import time

import pytest

import harness
from jobs import (
    call_counts,
    deadlocks,
    kill_counting_job,
    line_of,
    wait_for_calls,
    wait_for_death,
)
from waits import stuck_calls

LIMIT = 1 << 20
LIMITED = ["env", f"LANDFALL_MAX_SIZE={LIMIT}"]
# A round takes 75 bytes or more on each rank.
ROUNDS_FOR_100_LIMITS = 1_500_000


def trace_limited(mpi, folder, words, limit=LIMIT):
    return harness.trace(folder, mpi.launcher(2), "--max-size", limit, *mpi.program(words))


def counts_and_bytes(summary):
    return {
        (row["call"], *(frame["line"] for frame in row["frames"])): (row["count"], row["bytes"])
        for row in summary["call_paths"]
    }


def on_disk(folder, rank):
    paths = [*folder.glob(f"journal-*/{rank}.*"), *folder.glob(f"journal-*/{rank}.*.later/*")]
    return sum(path.stat().st_blocks * 512 for path in paths)


def assert_pairs_are_right(folder):
    """A receive has the size that was really sent, so it must agree with its send's row."""
    posted = {}
    text = harness.landfall("export", folder, "--to", "calls").stdout
    for row in csv.DictReader(text.splitlines()):
        if row["call"] in ("MPI_Isend", "MPI_Send"):
            posted[row["rank"], row["begin_s"]] = row["bytes"]
    messages = harness.messages(folder)
    assert all(posted[row["sender"], row["send_posted_s"]] == row["bytes"] for row in messages)
    return messages


@pytest.fixture(scope="module")
def ended(mpi, tmp_path_factory):
    """The same run with a limit and without."""
    folder = tmp_path_factory.mktemp("ended")
    result = trace_limited(mpi, folder / "limited", "long_runs ends 100000", limit=2 * LIMIT)
    assert "warning" not in result.stderr
    mpi.trace(folder / "whole", 2, "long_runs ends 100000")
    return folder / "limited", folder / "whole"


def test_counts_and_bytes_by_path_are_those_of_a_run_without_a_limit(ended):
    limited, whole = map(harness.summary, ended)
    assert whole["gap"] is None and limited["gap"]["calls_cover_whole_run"]
    assert counts_and_bytes(limited) == counts_and_bytes(whole)
    assert call_counts(limited)["MPI_Isend"] == 200_000
    in_calls = sum(row["total_s"] for row in limited["calls"] if "MPI_Init" not in row["name"])
    assert limited["run"]["working_s"] < in_calls < 2 * limited["run"]["duration_s"]
    harness.run(["otf2-print", "-Werror", "--silent", ended[0] / "traces.otf2"])


def test_messages_pair_rightly_before_and_after_the_gap(ended):
    summary = harness.summary(ended[0])
    gap = summary["gap"]
    messages = assert_pairs_are_right(ended[0])
    times = [float(row["reported_s"]) for row in messages]
    assert sum(time < gap["begin_s"] for time in times) > 1000
    assert sum(time > gap["end_s"] for time in times) > 1000
    assert [row["bytes"] for row in messages if row["tag"] == "100"].count("201") == 2
    assert summary["selection"]["begin_s"] == gap["end_s"]
    assert summary["messages"]["unmatched_sends"] == summary["messages"]["unmatched_receives"] == 0
    assert summary["messages"]["received_before_sent"] == summary["messages"]["unpaired"] == 0


def test_wildcards_that_are_open_at_the_end_of_the_gap_pair_rightly(mpi, folder):
    trace_limited(mpi, folder, "long_runs pool 50000")
    assert harness.summary(folder)["gap"] and len(assert_pairs_are_right(folder)) > 2000


def test_every_output_shows_the_gap(ended, tmp_path):
    limited, whole = ended
    text = " ".join(harness.landfall("summary", limited, "--all").stdout.split())
    assert "The trace has a gap" in text and "Calls in the whole run" in text
    start = harness.summary(limited, "--end", re.search(r"--end (\S+) shows", text)[1])
    assert call_counts(start)["MPI_Init_thread"] == 2 and start["messages"]["matched"] > 1000

    assert "has a gap" in harness.landfall("predict", limited).stdout
    assert "has a gap" in harness.landfall("export", limited, "--to", "html").stdout
    assert '"dropped"' in harness.landfall("export", limited, "--to", "perfetto").stdout
    assert "was dropped" in harness.landfall("export", limited, "--to", "csv").stderr
    harness.landfall("render", limited, "--begin", 0, "-o", tmp_path / "all.svg")
    assert ">dropped at the size limit<" in (tmp_path / "all.svg").read_text()

    comparison = json.loads(harness.landfall("compare", limited, whole, "--json").stdout)
    assert "A has a gap" in " ".join(comparison["caveats"])
    assert all(row["a_count"] == row["b_count"] for row in comparison["calls"])


def test_requests_that_pass_between_threads_are_counted_once(mpi, folder):
    trace_limited(mpi, folder, "long_runs across_threads 70000", limit=2 * LIMIT)
    summary = harness.summary(folder)
    assert summary["gap"] and call_counts(summary)["MPI_Waitall"] == 20_000
    sent = sum(own % 101 for own in range(70_000))
    assert sum(row["bytes"] for row in summary["calls"]) == 4 * sent
    end = summary["gap"]["end_s"]
    text = harness.landfall("export", folder, "--to", "calls", "--begin", end).stdout
    sizes = {
        (row["rank"], row["begin_s"]): row["bytes"] for row in csv.DictReader(text.splitlines())
    }
    text = harness.landfall("export", folder, "--to", "csv", "--begin", end).stdout
    rows = [row for row in csv.DictReader(text.splitlines()) if float(row["send_posted_s"]) > end]
    assert len(rows) > 1000
    assert all(sizes[row["sender"], row["send_posted_s"]] == row["bytes"] for row in rows)


def test_a_deadlock_after_a_hundred_times_the_limit_is_named(mpi, folder):
    rounds = ROUNDS_FOR_100_LIMITS
    job = mpi.start(folder, 2, f"long_runs deadlocks {rounds}", *LIMITED)
    try:
        watched = harness.landfall("watch", folder, "--hang-after", "1s", status=3)
        running = harness.summary(folder)
        assert job.poll() is None, job.communicate()
    finally:
        harness.stop(job)
    wait_for_death(folder)
    killed = harness.summary(folder)
    assert max(on_disk(folder, rank) for rank in (0, 1)) <= LIMIT
    harness.landfall("recover", folder)
    assert harness.summary(folder) == killed and not list(folder.glob("journal-*"))

    line = line_of("long_runs.c", "MPI_Recv(buffer, 1, MPI_BYTE, 0, 0")
    assert "(deadlock)" in watched.stdout and f"long_runs.c:{line}" in watched.stdout
    for summary in (running, killed):
        assert stuck_calls(summary["findings"][0]) == {0: "MPI_Wait", 1: "MPI_Recv"}
        assert "tag 101" in summary["findings"][0]["summary"]
        assert call_counts(summary) == {
            "MPI_Init_thread": 2,
            "MPI_Irecv": 2 * rounds + 1,
            "MPI_Isend": 2 * rounds,
            "MPI_Wait": rounds + 1,
            "MPI_Waitall": 2 * rounds,
            "MPI_Allreduce": rounds // 5,
            "MPI_Recv": 1,
        }


def test_epochs_pair_rightly_after_the_gap(mpi, folder):
    job = mpi.start(folder, 2, "long_runs epochs 60000", *LIMITED)
    try:
        wait_for_calls(folder, {"MPI_Win_wait": 60_001, "MPI_Barrier": 1})
        time.sleep(0.3)
        summary = harness.summary(folder)
    finally:
        harness.stop(job)
    assert summary["gap"] and summary["unknown_s"] == 0
    assert stuck_calls(deadlocks(summary)[0]) == {0: "MPI_Win_wait", 1: "MPI_Barrier"}


def test_a_job_killed_at_any_moment_agrees_with_its_own_counts(mpi, tmp_path):
    """At this limit a rank drops a segment every 3,000 rounds, for a tenth of its time."""
    with_gaps = 0
    for seed in range(100):
        folder = tmp_path / str(seed)
        least = random.Random(seed).randrange(40_000)
        counted = kill_counting_job(mpi, folder, 10**9, lambda done: done() >= least, *LIMITED)
        summary = harness.summary(folder)
        with_gaps += summary["gap"] is not None
        assert max(on_disk(folder, rank) for rank in (0, 1)) <= LIMIT
        assert not any("damaged" in warning for warning in summary["warnings"])
        for call in ("MPI_Irecv", "MPI_Isend", "MPI_Waitall"):
            assert counted <= call_counts(summary).get(call, 0) <= counted + 2, (seed, call)
        assert (
            summary["messages"]["received_before_sent"] == summary["messages"]["unpaired"] == 0
            and deadlocks(summary) == []
        )
    assert with_gaps > 50


def test_a_running_job_can_be_read_while_it_drops(open_mpi, folder):
    job = open_mpi.start(folder, 2, f"long_runs ends {10**9}", *LIMITED)
    try:
        wait_for_calls(folder, {"MPI_Allreduce": 3})
        for _ in range(10):
            summary = harness.summary(folder)
            assert not any("damaged" in warning for warning in summary["warnings"])
            assert (
                summary["messages"]["received_before_sent"] == summary["messages"]["unpaired"] == 0
                and deadlocks(summary) == []
            )
    finally:
        harness.stop(job)


def test_a_limit_that_leaves_nothing_to_drop_stops_recording_cleanly(mpi, folder):
    result = trace_limited(mpi, folder, "endings rounds 60000", limit="600K")
    assert result.stderr.count("size limit") == 1
    summary = harness.summary(folder)
    assert summary["gap"] is None and summary["messages"]["matched"] > 4000
    assert summary["messages"]["unmatched_sends"] == summary["messages"]["unmatched_receives"] == 0
    assert any("size limit" in warning for warning in summary["warnings"])


def test_the_newest_part_is_not_dropped_where_that_would_not_make_room(open_mpi, folder):
    result = trace_limited(open_mpi, folder, "long_runs late_threads 100000", limit=4 * LIMIT)
    assert "size limit" in result.stderr
    # The start holds some 7,000 rounds, and the newest part over twice that.
    assert len(harness.messages(folder)) > 2 * 15_000


def test_a_segment_with_a_damaged_head_loses_only_what_follows(open_mpi, folder):
    job = open_mpi.start(folder, 2, "long_runs deadlocks 100000", "env", "LANDFALL_MAX_SIZE=4M")
    try:
        wait_for_calls(folder, {"MPI_Recv": 1})
    finally:
        harness.stop(job)
    wait_for_death(folder)
    segments = sorted(folder.glob("journal-*/1.0.later/*"), key=lambda path: int(path.name))

    def sends():
        text = harness.landfall("export", folder, "--to", "calls", "--ranks", 1).stdout
        return text.count(",MPI_Isend,")

    counts = [sends()]
    for segment in reversed(segments[1:]):
        segment.write_bytes(b"")
        warnings = harness.summary(folder, "--begin", 0)["warnings"]
        assert any(f"{segment}: its head is damaged" in line for line in warnings)
        counts.append(sends())
    assert len(segments) > 2 and counts[1:] == sorted(set(counts[1:]), reverse=True)
    assert counts[0] >= counts[1] and counts[-1] > 0
    harness.landfall("recover", folder, status=None)
    assert all(path.exists() for path in segments)


def test_tight_polls_keep_their_counts_their_gaps_and_their_results(mpi, folder):
    counts = list(map(int, mpi.trace(folder, 2, "long_runs tight_polls").stdout.split()))
    summary = harness.summary(folder)
    kinds = ["Test", "Testany", "Testall", "Testsome", "Iprobe", "Improbe"]
    assert [call_counts(summary)[f"MPI_{kind}"] for kind in kinds] == counts
    assert (summary["polls_per_timed_one"] > 1) == (mpi.timing != "bounded")
    results = [row for row in harness.messages(folder) if row["sender"] == "0"]
    assert [int(row["bytes"]) for row in results] == list(range(10, 16))
    assert all(float(row["reported_s"]) > float(row["send_posted_s"]) for row in results)

    text = harness.landfall("export", folder, "--to", "calls", "--ranks", 1).stdout
    rows = list(csv.DictReader(text.splitlines()))
    for kind in kinds:
        polls = [row for row in rows if row["call"] == f"MPI_{kind}"]
        pause = next(
            at for at in range(len(polls)) if sum(int(row["count"]) for row in polls[:at]) >= 1000
        )
        assert float(polls[pause]["begin_s"]) - float(polls[pause - 1]["end_s"]) >= 0.02


def test_the_journals_of_many_ranks_are_spread_over_folders(open_mpi, tmp_path):
    folder = tmp_path / "hung"
    job = open_mpi.start(folder, 66, "endings receive_cycle")
    try:
        wait_for_calls(folder, {"MPI_Recv": 66})
    finally:
        harness.stop(job)
    wait_for_death(folder)
    (journals,) = folder.glob("journal-*")
    assert len(list(journals.glob("*.defs"))) == 64
    assert {path.name for path in journals.glob("ranks-64/65.*")} == {
        "65.defs",
        "65.samples",
        "65.state",
        "65.0.calls",
    }
    summary = harness.summary(folder)
    assert len(deadlocks(summary)[0]["evidence"]["cycle"]) == 66

    # Format version 1 keeps all ranks' files in one folder, and that layout must open too.
    for path in journals.glob("ranks-64/65.*"):
        path.rename(journals / path.name)
    assert harness.summary(folder) == summary
    harness.landfall("recover", folder)
    assert harness.summary(folder) == summary and not journals.exists()

    open_mpi.trace(tmp_path / "ended", 66, "endings rounds 2")
    assert {path.name for path in (tmp_path / "ended").iterdir()} == {
        "traces",
        "traces.def",
        "traces.otf2",
    }
