"""One-sided communication has targets, bytes, completions, waits and deadlocks."""

import json
import re
from collections import Counter

import pytest

import harness
from jobs import all_events, attribute, clean_summary
from waits import (
    accesses,
    assert_rank_0_waits_for_rank_1,
    deadlock_of,
    of_kind,
    own_timer,
    stuck_calls,
)

# With these settings, a one-sided transfer advances only while its target is inside MPI.
IN_SOFTWARE = [*harness.TCP, "--mca", "osc", "pt2pt"]


def test_each_transfer_has_its_target_its_bytes_and_the_call_that_completed_it(mpi, folder):
    mpi.trace(folder, 3, "windows transfers")
    keys = ("kind", "peer", "bytes_out", "bytes_in", "begun_in", "ended_in")
    assert [
        tuple(row[key].removeprefix("MPI_") for key in keys) for row in accesses(folder, 1)
    ] == [
        ("put", "2", "4", "0", "Put", "Win_fence"),
        ("shared_lock", "2", "0", "0", "Win_lock", "Win_unlock"),
        ("get", "2", "0", "8", "Get", "Win_flush_local"),
        ("atomic", "2", "12", "0", "Accumulate", "Win_flush"),
        ("atomic", "2", "16", "16", "Get_accumulate", "Win_flush"),
        ("get", "2", "0", "20", "Rget", "Wait"),
        ("atomic", "2", "4", "4", "Fetch_and_op", "Win_unlock"),
        ("shared_lock", "", "0", "0", "Win_lock_all", "Win_unlock_all"),
        ("atomic", "2", "4", "4", "Compare_and_swap", "Win_unlock_all"),
        ("exposure_epoch", "0", "0", "0", "Win_post", "Win_test"),
        ("access_epoch", "2", "0", "0", "Win_start", "Win_complete"),
        ("put", "2", "24", "0", "Put", "Win_complete"),
    ]
    at_origin = [row for row in accesses(folder, 1) if row.get("note") == "complete_at_origin"]
    assert [row["ended_in"] for row in at_origin] == ["MPI_Win_fence", "MPI_Win_complete"]
    completions = all_events(folder, "RMA_OP_COMPLETE_NON_BLOCKING")
    assert Counter(attribute(event, "local") for event in completions) == {None: 15, 1: 3, 2: 6}
    summary = clean_summary(folder)
    assert summary["traffic"]["one_sided_bytes"] == 3 * 116
    assert [(row["name"], row["members"]) for row in summary["windows"]] == [("grid", 3)]
    assert sum(row["bytes"] for row in summary["call_paths"]) == 3 * 116

    records = Counter(event.kind for event in all_events(folder))
    assert (records["RMA_PUT"], records["RMA_GET"], records["RMA_ATOMIC"]) == (6, 6, 12)
    assert (records["RMA_OP_COMPLETE_NON_BLOCKING"], records["RMA_OP_COMPLETE_REMOTE"]) == (24, 3)
    assert records["RMA_WIN_CREATE"] == records["RMA_WIN_DESTROY"] == 3
    trace = json.loads(harness.landfall("export", folder, "--to", "perfetto").stdout)
    begun = Counter(event["cat"] for event in trace["traceEvents"] if event["ph"] == "b")
    assert (begun["transfer"], begun["epoch"]) == (24, 12)


def test_an_unchecked_lock_stays_exclusive_and_only_its_unlock_reaches_the_target(mpi, folder):
    mpi.trace(folder, 2, "windows unchecked_updates")
    assert [(row["kind"], row["ended_in"], row.get("note")) for row in accesses(folder, 1)] == [
        ("exclusive_lock", "MPI_Win_unlock", "no_check"),
        ("atomic", "MPI_Win_unlock", ""),
        ("atomic", "MPI_Win_unlock", ""),
    ]
    (lock,) = all_events(folder, "RMA_REQUEST_LOCK")
    assert "EXCLUSIVE" in lock.text and len(all_events(folder, "RMA_OP_COMPLETE_REMOTE")) == 2


def test_a_part_of_the_trace_has_the_transfers_that_reach_into_it(open_mpi, folder):
    open_mpi.trace(folder, 3, "windows transfers")
    rows = accesses(folder, 1)
    moment = next(row["begun_s"] for row in rows if row["begun_in"] == "MPI_Get_accumulate")
    part = harness.landfall("export", folder, "--to", "accesses", "--ranks", 1, "--begin", moment)
    assert [line.split(",")[1] for line in part.stdout.splitlines()[1:]] == [
        row["kind"] for row in rows if float(row["ended_s"]) >= float(moment)
    ]


def test_the_bytes_are_those_that_open_mpi_itself_counts(open_mpi, folder, tmp_path):
    monitoring = ["--mca", "pml_monitoring_enable", 2, "--mca", "pml_monitoring_enable_output", 3]
    monitoring += ["--mca", "pml_monitoring_filename", tmp_path / "counts"]
    open_mpi.run(3, "windows transfers", *monitoring)
    counted = Counter()
    for path in tmp_path.glob("counts.*.prof"):
        for origin, target, size in re.findall(r"(?m)^[SR]\t(\d+)\t(\d+)\t(\d+)", path.read_text()):
            counted[int(origin), int(target)] += int(size)
    open_mpi.trace(folder, 3, "windows transfers")
    matrix = harness.summary(folder)["one_sided_matrix"]
    assert {(row["origin"], row["target"]): row["bytes"] for row in matrix} == counted


def test_arguments_that_mpi_ignores_or_refuses_do_no_harm(mpi, folder):
    mpi.trace(folder, 2, "windows fetch_only")
    transfers = [row for row in accesses(folder, 1) if row["kind"] != "shared_lock"]
    assert [(row["bytes_out"], row["bytes_in"]) for row in transfers] == [("0", "8")]


@pytest.mark.parametrize(
    "case, kind, words",
    [
        ("late_fence", "collective_imbalance", "Rank 1 enters MPI_Win_fence last"),
        ("late_create", "collective_imbalance", "Rank 1 enters MPI_Win_"),
        ("late_post", "late_receiver", "Rank 1 exposes its window late"),
        ("late_complete", "late_sender", "Rank 1 closes its epoch late"),
    ],
)
def test_a_wait_for_a_late_rank_has_the_time_of_the_programs_timer(mpi, folder, case, kind, words):
    output = mpi.trace(folder, 2, f"windows {case}")
    summary = assert_rank_0_waits_for_rank_1(folder, output, "MPI_(Put|Win_(?!allocate).*)")
    assert summary["findings"][0]["culprit_ranks"] == [1]
    assert words in of_kind(summary, kind)["title"]


def test_a_wait_for_a_lock_names_its_holder(mpi, folder):
    output = mpi.trace(folder, 2, "windows held_lock")
    summary = assert_rank_0_waits_for_rank_1(folder, output, "MPI_(Put|Win_lock|Win_unlock)")
    finding = of_kind(summary, "serialisation")
    assert (finding["ranks"], finding["evidence"]["late_ranks"]) == ([0], [1])


def test_a_target_outside_mpi_stalls_its_origin_and_polling_helps(open_mpi, tmp_path):
    if open_mpi.version > 4:
        pytest.skip("Open MPI 5 has no osc/pt2pt")
    away = open_mpi.trace(tmp_path / "away", 2, "windows busy_target", *IN_SOFTWARE)
    finding = clean_summary(tmp_path / "away")["findings"][0]
    assert (finding["kind"], finding["ranks"]) == ("stalled_progress", [0])
    assert finding["evidence"]["absent_ranks"] == [1]
    assert finding["seconds"] == pytest.approx(own_timer(away, 0), rel=0.15)

    polling = open_mpi.trace(tmp_path / "polling", 2, "windows busy_target polls", *IN_SOFTWARE)
    assert own_timer(polling, 0) < own_timer(away, 0) / 4
    assert clean_summary(tmp_path / "polling")["split"]["stalled_s"] < finding["seconds"] / 10


@pytest.mark.parametrize(
    "case, other_call, words",
    [
        ("one_fence_more", "MPI_Barrier", "which rank 1 never reached"),
        ("lock_across_a_receive", "MPI_Recv", "waiting for rank 1 to release its lock"),
        ("never_posted", "MPI_Barrier", "waiting for rank 1 to call MPI_Win_post"),
        ("never_started", "MPI_Barrier", "waiting for rank 1 to call MPI_Win_complete"),
    ],
)
def test_a_deadlock_through_a_window_is_named(mpi, folder, case, other_call, words):
    deadlock = deadlock_of(mpi, folder, 2, f"windows {case}")
    assert stuck_calls(deadlock)[1] == other_call
    assert sorted(deadlock["evidence"]["cycle"]) == [0, 1]
    assert words in deadlock["summary"]
