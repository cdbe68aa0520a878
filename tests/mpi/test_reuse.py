"""Communicators, windows and files that a program makes and frees in a loop."""

import re

import harness
from jobs import call_counts, clean_summary


def definitions(folder, kind):
    text = harness.run(["otf2-print", "-Werror", "-G", folder / "traces.otf2"]).stdout
    return re.findall(rf'(?m)^{kind} +\d+ +Name: "(.*?)"', text)


def assert_in_order(rows):
    """The n-th of these sends must have been paired with the n-th of these receives."""
    rows = sorted(rows, key=lambda row: float(row["send_posted_s"]))
    received = [float(row["receive_posted_s"]) for row in rows]
    assert received == sorted(received)


def test_freed_communicators_hold_no_memory_and_leave_a_small_journal_recording(open_mpi, tmp_path):
    rounds = 100_000
    untraced_kb = int(open_mpi.run(1, "reuse everything 1000").stdout)
    for limit in ("2G", "1M"):
        folder = tmp_path / limit
        words = f"reuse everything {rounds}"
        result = open_mpi.trace(folder, 1, words, env={"LANDFALL_MAX_SIZE": limit})
        assert int(result.stdout) - untraced_kb < 32 * 1024
        summary = harness.summary(folder)
        assert summary["run"]["ended"] == "finalized"
        assert (summary["gap"] is not None) == (limit == "1M")
        assert call_counts(summary)["MPI_Comm_free"] == 2 * rounds
        names = definitions(folder, "COMM")
        assert len(names) < 1000
        # A name stands only on a definition that had no other.
        assert {name for name in names if "round" in name} == {f"round {n}" for n in range(64)}


def test_a_communicator_that_is_kept_never_shares_its_messages_with_later_ones(mpi, folder):
    rounds = 1500
    mpi.trace(folder, 2, f"reuse one_is_kept {rounds}")
    clean_summary(folder)
    rows = harness.messages(folder)
    for calls in (("MPI_Isend", "MPI_Irecv"), ("MPI_Send", "MPI_Recv")):
        own = [row for row in rows if (row["send_call"], row["receive_call"]) == calls]
        assert len(own) == rounds
        assert_in_order(own)
    assert len(definitions(folder, "COMM")) < 400


def test_messages_pair_when_ranks_free_their_communicators_at_different_times(open_mpi, folder):
    rounds = 1300
    open_mpi.trace(folder, 2, f"reuse uneven_frees {rounds}")
    clean_summary(folder)
    rows = harness.messages(folder)
    assert len(rows) == rounds
    assert_in_order(rows)
    assert len(definitions(folder, "COMM")) < 400


def test_windows_share_definitions_and_keep_their_transfers(open_mpi, folder):
    open_mpi.trace(folder, 2, "reuse windows 600")
    assert clean_summary(folder)["traffic"]["one_sided_bytes"] == 600 * 2 * 8
    assert len(definitions(folder, "RMA_WIN")) < 400


def test_files_that_are_opened_again_keep_their_names_until_there_are_too_many(open_mpi, tmp_path):
    rounds = 7 * 300
    open_mpi.trace(tmp_path / "trace", 1, f"reuse files {rounds} {tmp_path}")
    written = {
        row["name"]: row["written_bytes"] for row in clean_summary(tmp_path / "trace")["files"]
    }
    assert written == {f"part{number}": 300 * (number + 1) for number in range(7)}
    assert len(definitions(tmp_path / "trace", "IO_HANDLE")) <= 64 + 256 * 8
