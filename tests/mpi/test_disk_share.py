"""A whole job stays within its share of the free space, and gives space back."""

import time

import pytest

import harness
from jobs import call_counts, own_lines
from small_disk import peak_use, trace_on_small_disk, warnings

MIB = 1 << 20
SHARE = 0.2


def assert_says_so_and_has_its_start(result, folder, ranks):
    assert sum("free disk space" in line for line in warnings(result)) == 1, result.stderr
    start = harness.summary(folder, "--begin", 0)
    assert any("free disk space" in line.lower() for line in start["warnings"])
    assert call_counts(start)["MPI_Init_thread"] == ranks
    assert call_counts(start)["MPI_Send"] > 100 * ranks


def test_the_jobs_own_output_has_room_and_the_counts_are_whole(mpi, folder, tmp_path):
    # With MALLOC_PERTURB_, no block from malloc is all zeros by chance.
    words = "disks calls_then_result 600000 1024"
    result = trace_on_small_disk(mpi, tmp_path, "size=20m", words, MALLOC_PERTURB_=85)
    assert peak_use(tmp_path)[0] <= MIB + SHARE * 20 * MIB
    assert_says_so_and_has_its_start(result, folder, 2)
    assert (folder / "traces.otf2").exists()
    summary = harness.summary(folder)
    assert summary["run"]["ended"] == "finalized" and call_counts(summary)["MPI_Send"] == 600_000


@pytest.mark.parametrize("mebibytes", [3, 48])
def test_the_share_is_for_all_ranks_together(open_mpi, folder, tmp_path, mebibytes):
    words = "disks calls_then_result 150000 0"
    result = trace_on_small_disk(open_mpi, tmp_path, f"size={mebibytes}m", words, ranks=8)
    assert peak_use(tmp_path)[0] <= SHARE * mebibytes * MIB
    assert_says_so_and_has_its_start(result, folder, 8)


def test_files_are_counted_too(open_mpi, folder, tmp_path):
    words = "disks calls_then_result 600000 0"
    options = "size=200m,nr_inodes=250"
    result = trace_on_small_disk(open_mpi, tmp_path, options, words, LANDFALL_MAX_SIZE="8M")
    assert peak_use(tmp_path)[1] <= SHARE * 250
    assert_says_so_and_has_its_start(result, folder, 2)


def test_a_node_local_disk_is_shared_in_the_same_way(mpi, folder, tmp_path):
    local = {"LANDFALL_JOURNAL_DIR": tmp_path / "disk" / "journals"}
    words = "disks calls_then_result 600000 1024"
    result = trace_on_small_disk(mpi, tmp_path, "size=20m", words, output=folder, **local)
    assert peak_use(tmp_path)[0] <= MIB + SHARE * 20 * MIB
    assert_says_so_and_has_its_start(result, folder, 2)


def test_journals_on_a_large_disk_leave_room_for_their_archive(open_mpi, folder, tmp_path):
    local = {"LANDFALL_JOURNAL_DIR": tmp_path / "journals"}
    words = "disks calls_then_result 600000 0"
    trace_on_small_disk(open_mpi, tmp_path, "size=20m", words, **local)
    assert peak_use(tmp_path)[0] <= SHARE * 20 * MIB and (folder / "traces.otf2").exists()


@pytest.mark.parametrize("mebibytes, calls", [(10, 4000), (200, 20_000)])
def test_an_archive_that_would_pass_the_share_is_not_written(
    open_mpi, folder, tmp_path, mebibytes, calls
):
    words = f"disks many_neighbours {calls}"
    result = trace_on_small_disk(open_mpi, tmp_path, f"size={mebibytes}m", words, ranks=1)
    assert peak_use(tmp_path)[0] <= SHARE * mebibytes * MIB
    assert "could not be converted" in result.stderr and "share of the free" in result.stderr
    assert call_counts(harness.summary(folder))["MPI_Neighbor_alltoall"] == calls


def test_space_is_given_back_as_the_job_needs_it(open_mpi, folder, tmp_path):
    """The journals reach 4% of the disk. Rank 1 then stays in one call while rank 0 writes 97.5%."""
    words = f"disks calls_then_slow_result 400000 {128 * 1024 * 975 // 1000}"
    result = trace_on_small_disk(open_mpi, tmp_path, "size=128m", words)
    assert "free disk space" in result.stderr
    assert call_counts(harness.summary(folder))["MPI_Send"] == 400_000


@pytest.mark.parametrize(
    "system, owner", [("linux", 0), ("linux", 2), ("old_linux", 1), ("lustre", 0), ("lustre", 2)]
)
def test_a_quota_counts_as_the_disk_does(open_mpi, folder, tmp_path, system, owner):
    quota = {"QUOTA_SYSTEM": system, "QUOTA_TYPE": owner, "QUOTA_KB": 20 * 1024}
    words = "disks calls_then_result 200000 0"
    result = trace_on_small_disk(open_mpi, tmp_path, "size=200m", words, shims=["quotas"], **quota)
    assert peak_use(tmp_path)[0] <= SHARE * 20 * MIB
    assert_says_so_and_has_its_start(result, folder, 2)


def test_space_is_given_back_under_a_quota_that_cannot_be_asked(open_mpi, folder, tmp_path):
    words = "disks calls_then_result 2000000 24576"
    result = trace_on_small_disk(
        open_mpi, tmp_path, "size=40m", words, ranks=1, shims=["quotas"], QUOTA_SYSTEM="nfs"
    )
    assert_says_so_and_has_its_start(result, folder, 1)
    assert call_counts(harness.summary(folder))["MPI_Send"] == 1_000_000


def test_one_rank_asks_a_network_file_system_for_all(open_mpi, tmp_path):
    log = tmp_path / "questions"
    quota = {"QUOTA_SYSTEM": "lustre", "QUOTA_KB": 1 << 30, "QUOTA_LOG": log}
    words = "disks calls_then_slow_result 1000 0"
    began = time.monotonic()
    trace_on_small_disk(open_mpi, tmp_path, "size=200m", words, 12, ["quotas"], **quota)
    # Before MPI_Init and in MPI_Finalize; between them, at most four ranks in any second.
    assert 2 <= log.stat().st_size <= 2 + 4 * (time.monotonic() - began + 1)


def test_without_conversion_the_journals_stay_for_recover(mpi, folder):
    program = mpi.program("endings rounds 10")
    (line,) = own_lines(harness.trace(folder, mpi.launcher(2), "--no-convert", *program))
    assert f"landfall recover {folder}" in line and "warning" not in line
    assert not (folder / "traces.otf2").exists()
    harness.landfall("recover", folder)
    assert {path.name for path in folder.iterdir()} == {"traces", "traces.def", "traces.otf2"}
    summary = harness.summary(folder)
    assert summary["run"]["ended"] == "finalized" and summary["messages"]["matched"] == 20


def test_a_share_that_is_no_percentage_is_refused():
    assert "--disk-share" in harness.landfall("run", "--disk-share", "0", "true", status=2).stderr
