"""MPI-IO has files, bytes and offsets, and its waits are apart from its I/O."""

from collections import Counter

import pytest

import harness
from jobs import all_events, clean_summary, contents
from waits import accesses, assert_rank_0_waits_for_rank_1, deadlock_of, of_kind, stuck_calls


@pytest.fixture
def file(tmp_path):
    (tmp_path / "secret-folder").mkdir()
    return tmp_path / "secret-folder" / "out.dat"


def test_each_form_has_its_bytes_its_offset_and_the_call_that_completed_it(mpi, folder, file):
    mpi.trace(folder, 2, f"files forms {file}")
    keys = ("bytes_out", "bytes_in", "offset", "ended_in")
    assert [tuple(row[key] for key in keys) for row in accesses(folder, 1)] == [
        ("10", "0", "200", "MPI_File_write_at"),
        ("20", "0", "210", "MPI_File_write_at_all"),
        ("30", "0", "230", "MPI_Wait"),
        ("40", "0", "260", "MPI_Wait"),
        ("44", "0", "300", "MPI_File_write_at_all_end"),
        ("48", "0", "344", "MPI_File_write_at"),
        ("8", "0", "", "MPI_File_write"),
        ("0", "100", "300", "MPI_File_read_at"),
    ]
    summary = clean_summary(folder)
    assert summary["traffic"]["file_written_bytes"] == file.stat().st_size == 400
    assert [(row["name"], row["writes"], row["reads"]) for row in summary["files"]] == [
        ("out.dat", 14, 2)
    ]
    assert summary["unknown_s"] == 0
    assert not any(b"secret-folder" in data for data in contents(folder).values())
    records = Counter(event.kind for event in all_events(folder))
    assert records["IO_OPERATION_BEGIN"] == records["IO_OPERATION_COMPLETE"] == 16
    assert records["IO_CREATE_HANDLE"] == records["IO_DESTROY_HANDLE"] == 4


def test_a_read_has_the_bytes_that_the_file_had_or_is_marked(mpi, folder, file):
    file.write_bytes(bytes(130))
    # Open MPI's own MPI-IO never completes a nonblocking read past the end of a file.
    romio = ["--mca", "io", "^ompio"] if mpi.is_open_mpi else []
    mpi.trace(folder, 2, f"files short_reads {file}", *romio, timeout=20)
    assert [(int(row["bytes_in"]), row.get("note")) for row in accesses(folder, 1)] == [
        *((size, "") for size in (100, 30, 0, 30, 30, 30)),
        (100, "bytes_asked_for"),
    ]
    summary = clean_summary(folder)
    assert summary["traffic"]["file_asked_bytes"] == summary["files"][0]["asked_bytes"] == 200
    text = " ".join(harness.landfall("summary", folder, "--all").stdout.split())
    assert "200 B of that as asked for" in text and "up to 640 B" in text
    results = [event.text for event in all_events(folder, "IO_OPERATION_COMPLETE")]
    assert sum("Bytes Result: 30," in text for text in results) == 8
    assert sum("Bytes Result: 100," in text for text in results) == 2


def test_a_late_arrival_is_no_io(mpi, folder, file):
    output = mpi.trace(folder, 2, f"files late_writer {file}")
    summary = assert_rank_0_waits_for_rank_1(folder, output, "MPI_File_(write_at_all|close)")
    assert summary["findings"][0]["culprit_ranks"] == [1]
    assert of_kind(summary, "collective_imbalance")["title"].startswith("Rank 1 enters MPI_File_")
    assert summary["io_s"] < 0.5 * summary["split"]["late_peer_s"]


def test_io_is_a_part_of_its_own_on_the_screen_and_of_own_work_in_json(open_mpi, folder, file):
    open_mpi.trace(folder, 2, f"files many_writes {file}")
    (writes,) = [
        row for row in clean_summary(folder)["calls"] if row["name"] == "MPI_File_write_at"
    ]
    assert writes["io_s"] == writes["split"]["own_work_s"] == writes["total_s"]
    assert writes["bytes"] == file.stat().st_size
    text = " ".join(harness.landfall("summary", folder, "--all").stdout.split())
    assert "file I/O" in text and "out.dat 100,000 800 kB 8 B" in text
    assert "MPI's own work" not in text


def test_unequal_sequences_of_collective_calls_are_a_deadlock(mpi, folder, file):
    calls = stuck_calls(deadlock_of(mpi, folder, 2, f"files one_write_more {file}"))
    assert calls[0] in ("MPI_File_set_view", "MPI_File_write_all")
    assert calls.get(1, "MPI_File_close") == "MPI_File_close"
