"""What earlier releases wrote still opens whole. The fixtures are traces of programs/*.c."""

import tarfile

from pytest import approx

import harness
from jobs import call_counts, clean_summary, envelopes
from marking import own_files, range_counts
from waits import accesses, stuck_calls


def unpacked(name, folder):
    with tarfile.open(harness.FIXTURES / f"{name}.tar.gz") as archive:
        archive.extractall(folder)
    return folder / name


def test_an_archive_of_version_1_opens_whole(tmp_path):
    trace = unpacked("archive-v1", tmp_path)
    summary = clean_summary(trace)
    assert envelopes(trace) == [(0, 1, tag, 2**20) for tag in range(4)]
    assert [(row["call"], row["receives"]) for row in summary["completions"]] == [
        ("MPI_Barrier", 4)
    ]
    assert summary["run"]["library"] == "Open MPI 4.1.4"
    assert "messages.c:61" in {site["place"] for site in summary["call_sites"]}
    assert summary["job"]["peak_memory_bytes"] is None
    assert summary["placement"][0]["thread_variables"] is None


def test_journals_of_version_1_open_whole(tmp_path):
    trace = unpacked("journal-v1", tmp_path)
    summary = harness.summary(trace)
    once = {f"MPI_{name}": 1 for name in ("Waitall", "Ssend", "Probe", "Finalize")}
    assert call_counts(summary) == {"MPI_Init_thread": 3, "MPI_Irecv": 2, **once}
    assert summary["completions"][0]["call"] == "MPI_Waitall"
    assert (summary["findings"][0]["kind"], summary["findings"][0]["ranks"]) == ("deadlock", [0, 2])
    harness.landfall("recover", trace)
    assert harness.summary(trace) == summary


def test_archives_of_version_2_open_whole(tmp_path):
    traces = unpacked("archive-v2", tmp_path)
    windows = clean_summary(traces / "windows")
    assert (windows["traffic"]["one_sided_bytes"], windows["windows"][0]["name"]) == (348, "grid")
    assert len(accesses(traces / "windows", 1)) == 12
    fetch = next(row for row in windows["call_paths"] if row["call"] == "MPI_Get")
    assert [frame["function"] for frame in fetch["frames"]][::2] == ["main", "transfers"]

    assert clean_summary(traces / "files")["traffic"]["file_written_bytes"] == 400
    assert [row["offset"] for row in accesses(traces / "files", 1)][:2] == ["200", "210"]
    sampled = clean_summary(traces / "sampled")
    assert [row["function"] for row in sampled["functions"]][:2] == ["heavy", "light"]


def test_journals_of_version_2_open_whole(tmp_path):
    trace = unpacked("journal-v2", tmp_path)
    summary = harness.summary(trace)
    assert stuck_calls(summary["findings"][0]) == {0: "MPI_Win_lock", 1: "MPI_Recv"}
    assert [row["kind"] for row in accesses(trace, 1)] == ["exclusive_lock", "put"]
    harness.landfall("recover", trace)
    assert harness.summary(trace) == summary


def test_a_run_of_version_2_whose_middle_was_dropped_opens_whole(tmp_path):
    trace = unpacked("dropped-v2", tmp_path)
    summary = harness.summary(trace)
    assert summary["gap"]["calls_cover_whole_run"] and call_counts(summary)["MPI_Isend"] == 40_000
    assert stuck_calls(summary["findings"][0]) == {0: "MPI_Wait", 1: "MPI_Recv"}
    harness.landfall("recover", trace)
    assert harness.summary(trace) == summary


def test_archives_of_version_3_open_whole(tmp_path):
    traces = unpacked("archive-v3", tmp_path)
    lock = accesses(traces / "lock", 1)[0]
    assert (lock["kind"], lock["note"]) == ("exclusive_lock", "no_check")
    assert clean_summary(traces / "reads")["traffic"]["file_asked_bytes"] == 200
    assert clean_summary(traces / "reuse")["messages"]["matched"] == 800


def test_journals_of_version_3_open_whole(tmp_path):
    trace = unpacked("journal-v3", tmp_path)
    summary = harness.summary(trace)
    deadlock = summary["findings"][0]
    assert stuck_calls(deadlock) == {0: "MPI_Recv", 1: "MPI_Recv"}
    assert "unless" not in deadlock["summary"], "the census of threads completes the proof"
    harness.landfall("recover", trace)
    assert harness.summary(trace) == summary


def test_the_stacks_and_workers_of_version_3_open_whole(tmp_path):
    traces = unpacked("stacks-v3", tmp_path)
    archived = clean_summary(traces / "archive")
    assert archived["findings"][0]["title"] == "One thread works alone in edge"
    # The journals have no names, since their program is gone.
    recorded = harness.summary(traces / "journal")
    for summary in (archived, recorded):
        assert summary["sampling"]["workers"]["program_s"] == approx(0.4, rel=0.25)
        assert summary["efficiency"]["hybrid"]["parallel"] == approx(0.67, abs=0.05)


def test_the_files_and_ranges_of_version_3_open_whole(tmp_path):
    traces = unpacked("events-v3", tmp_path)
    for trace in (traces / "archive", traces / "journal"):
        counts = range_counts(trace)
        assert [counts[f"r{name}"] for name in range(5)] == [198, 207, 198, 222, 189]
        assert own_files(trace)["random.data"]["written_bytes"] == 5119
        assert call_counts(harness.summary(trace))["MPI_Iprobe"] == 833
