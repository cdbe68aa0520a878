"""A program may close the tracer's descriptors, and get their numbers for files of its own."""

import pytest

import harness
from jobs import call_counts, contents, own_lines


@pytest.mark.parametrize("successors", ["other_files", "same_files", "nothing", "standard"])
def test_the_programs_files_and_the_trace_both_stay_whole(mpi, folder, tmp_path, successors):
    files = tmp_path / "files"
    files.mkdir()
    program = mpi.program(f"descriptors {files} {successors}")
    # At this size it also makes and drops segments.
    result = harness.trace(folder, mpi.launcher(2), "--max-size", "3M", *program)
    assert set(contents(files).values()) == ({b"mine\n"} if successors == "other_files" else set())
    assert not any("warning" in line for line in own_lines(result))
    assert {path.name for path in folder.iterdir()} == {"traces", "traces.def", "traces.otf2"}
    summary = harness.summary(folder)
    assert summary["run"]["ended"] == "finalized" and summary["gap"]
    assert call_counts(summary)["MPI_Barrier"] == 400_000
