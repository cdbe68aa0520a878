"""Disks that are full or unwritable, and node-local journals."""

import pytest

import harness
from jobs import call_counts, clean_summary, own_lines, wait_for_death
from small_disk import trace_on_small_disk, warnings


def run_on_small_disk(mpi, tmp_path, size, words):
    """With no regard for the free space, as where a quota cannot be asked."""
    return trace_on_small_disk(mpi, tmp_path, f"size={size}", words, LANDFALL_DISK_SHARE=100)


def test_a_disk_that_fills_during_the_run_gives_one_warning_and_a_trace(mpi, folder, tmp_path):
    result = run_on_small_disk(mpi, tmp_path, "2m", "endings rounds 60000")
    assert result.stdout == "done\n"
    (warning,) = warnings(result)
    assert "No space left on device" in warning
    summary = harness.summary(folder)
    assert summary["run"]["ended"] == "incomplete"
    assert summary["messages"]["matched"] > 2000
    assert summary["messages"]["unmatched_sends"] == summary["messages"]["unmatched_receives"] == 0


@pytest.mark.parametrize("size, rounds", [("2m", 9000), ("12m", 50000)])
def test_a_disk_that_fills_in_finalize_keeps_every_message(
    open_mpi, folder, tmp_path, size, rounds
):
    result = run_on_small_disk(open_mpi, tmp_path, size, f"endings rounds {rounds}")
    (warning,) = own_lines(result)
    assert "could not be converted" in warning and "No space left on device" in warning
    assert harness.summary(folder)["messages"]["matched"] == 2 * rounds


@pytest.mark.parametrize("size", ["4k", "300k"])
@pytest.mark.parametrize("share", [20, 100])
def test_a_disk_too_small_to_begin_on_does_not_stop_the_job(open_mpi, tmp_path, size, share):
    words = "endings rounds 10"
    result = trace_on_small_disk(
        open_mpi, tmp_path, f"size={size}", words, LANDFALL_DISK_SHARE=share
    )
    assert result.stdout == "done\n"
    assert len(warnings(result)) == 1


def test_an_unwritable_output_gives_one_warning(mpi, tmp_path):
    (tmp_path / "file").touch()
    result = mpi.trace(tmp_path / "file" / "trace", 2, "endings rounds 10")
    assert result.stdout == "done\n"
    (warning,) = own_lines(result)
    assert f"{tmp_path}/file" in warning and "Not a directory" in warning


def test_one_rank_that_cannot_write_leaves_the_others_trace(open_mpi, folder):
    run = [harness.LANDFALL, "run", "-o", folder]
    program = open_mpi.program("endings rounds 10")
    second = ["-n", 1, *run, "--journal-dir", "/proc/none", *program]
    result = harness.run([*open_mpi.launcher(1), *run, *program, ":", *second])
    (warning,) = warnings(result)
    assert "rank 1" in warning and "/proc/none" in warning
    assert call_counts(harness.summary(folder))["MPI_Waitall"] == 10


def test_a_limit_on_file_size_raises_no_signal(open_mpi, folder):
    limited = ["sh", "-c", 'ulimit -f 2000; exec "$@"', "sh"]
    program = open_mpi.program("endings rounds 60000")
    result = harness.trace(folder, open_mpi.launcher(1, *harness.TCP), *limited, *program)
    (warning,) = warnings(result)
    assert "File too large" in warning
    assert harness.summary(folder)["messages"]["matched"] > 2000


def test_a_disk_that_fills_between_two_polls_does_not_end_the_job(open_mpi, folder):
    result = open_mpi.trace(folder, 1, "long_runs polls_on_a_full_disk")
    assert result.stdout == "done\n"
    assert call_counts(harness.summary(folder))["MPI_Iprobe"] >= 1


def test_journals_can_lie_in_a_node_local_folder(open_mpi, folder, tmp_path):
    local = tmp_path / "local"
    launcher = open_mpi.launcher(2)
    harness.trace(folder, launcher, "--journal-dir", local, *open_mpi.program("endings rounds 3"))
    assert clean_summary(folder)["messages"]["matched"] == 6
    assert list(local.iterdir()) == []

    killed = open_mpi.program("endings sudden 9")
    harness.trace(folder, launcher, "--journal-dir", local, *killed, status=None)
    wait_for_death(folder)
    harness.landfall("recover", folder)
    assert harness.summary(folder)["messages"]["matched"] == 7
    assert list(local.iterdir()) == []

    harness.trace(folder, launcher, "--journal-dir", local, *killed, status=None)
    # As on a login node: the files are out of sight, until the user copies them in.
    (journals,) = folder.glob("journal-*")
    elsewhere = local.rename(tmp_path / "elsewhere")
    assert "copy those files into" in harness.landfall("recover", folder).stderr
    for path in elsewhere.glob("*/*"):
        path.rename(journals / path.name)
    assert harness.summary(folder)["messages"]["matched"] == 7
