"""Journals that are damaged, incomplete, copied or still growing: nothing false, nothing lost."""

import json
import random
import shutil
import time

import pytest

import harness
from jobs import (
    contents,
    deadlocks,
    namespaces,
    portable_summary,
    shim,
    wait_for_calls,
    wait_for_death,
)


@pytest.fixture(scope="module")
def killed_job(open_mpi, tmp_path_factory):
    folder = tmp_path_factory.mktemp("killed") / "trace"
    open_mpi.trace(folder, 2, "endings sudden 9", status=None)
    wait_for_death(folder)
    return folder


@pytest.fixture
def journals(killed_job, folder):
    """A copy of the killed job's journals in `folder`."""
    shutil.copytree(killed_job, folder)
    return next(folder.glob("journal-*"))


def recover_and_keep(journals):
    """What `recover` prints. It must leave the journals as they were."""
    before = contents(journals)
    errors = harness.landfall("recover", journals.parent, status=None).stderr
    assert contents(journals) == before, errors
    return errors


@pytest.mark.parametrize("name", ["1.defs", "1.state", "1.0.calls"])
def test_a_missing_file_is_named_and_no_other_is_deleted(journals, name):
    (journals / name).unlink()
    errors = recover_and_keep(journals)
    assert f"{name}: No such file" in errors and "the journals are kept" in errors


def test_the_journals_are_kept_while_a_rank_has_none_here(journals):
    for path in journals.glob("1.*"):
        path.unlink()
    assert "some ranks have no files here" in recover_and_keep(journals)


def test_a_thread_that_was_not_converted_keeps_the_journals(journals):
    shutil.copy(journals / "1.0.calls", journals / "1.1.calls")
    assert "not all that rank 1 recorded" in recover_and_keep(journals)


def test_recover_deletes_no_file_that_is_not_a_journal(journals, folder):
    (journals / "notes.txt").write_text("mine")
    harness.landfall("recover", folder)
    assert [path.name for path in journals.iterdir()] == ["notes.txt"]
    assert harness.summary(folder)["messages"]["matched"] == 7


@pytest.mark.parametrize("name", ["0.defs", "0.state", "0.0.calls"])
def test_a_flipped_bit_changes_nothing_or_is_named_and_kept(journals, folder, name):
    right = harness.summary(folder)
    path = journals / name
    whole = path.read_bytes()
    in_use = [place for place in range(len(whole)) if any(whole[place - place % 8 :][:8])]
    generator = random.Random(name)
    named = 0
    for _ in range(25):
        place, bit = generator.choice(in_use), generator.randrange(8)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << bit]) + whole[place + 1 :])
        summary = harness.summary(folder)
        if summary != right:
            named += 1
            assert any(name in warning for warning in summary["warnings"]), (place, bit)
            assert (
                summary["messages"]["received_before_sent"] == summary["messages"]["unpaired"] == 0
            )
            assert name in recover_and_keep(journals)
    assert named > 10


@pytest.mark.parametrize("given", ["the trace's folder", "a folder of any name"])
def test_journals_open_without_their_empty_files(killed_job, journals, folder, tmp_path, given):
    for path in list(journals.rglob("*")):
        if path.is_file() and path.stat().st_size == 0:
            path.unlink()
    if given == "a folder of any name":
        folder = journals.rename(tmp_path / "from a colleague")
    assert portable_summary(folder) == portable_summary(killed_job)


def test_several_jobs_without_their_empty_files_are_not_guessed_between(journals, folder):
    (journals / "landfall-job").unlink()
    shutil.copytree(journals, folder / "journal-other")
    assert "several jobs' journals" in harness.landfall("summary", folder, status=1).stderr


def test_all_ranks_of_a_running_job_are_cut_at_one_time(mpi, folder):
    job = mpi.start(folder, 3, "endings endless_rounds")
    try:
        wait_for_calls(folder, {"MPI_Waitall": 300})
        summaries = [harness.summary(folder) for _ in range(5)]
    finally:
        harness.stop(job)
    for summary in summaries:
        assert [rank["ended"] for rank in summary["ranks"]] == ["running"] * 3
        counts = summary["messages"]
        assert counts["unmatched_sends"] == counts["unmatched_receives"] == 0
        # A rank has two requests at a time, and can be two rounds ahead of its neighbour.
        assert counts["beyond_the_record"] <= 3 * 2 * 3
        assert deadlocks(summary) == [] and summary["warnings"] == []


WITHOUT_LOCKS = ["env", f"LD_PRELOAD={shim('no_locks')}"]


def seen_without_locks(folder, command, on_another_host):
    reader = [
        *WITHOUT_LOCKS,
        harness.LANDFALL,
        command,
        folder,
        *["--json"] * (command == "summary"),
    ]
    if on_another_host:
        script = 'echo login >/proc/sys/kernel/hostname; exec "$@"'
        other = namespaces("--uts", "--pid", "--fork", "--mount-proc")
        reader = [*other, "sh", "-c", script, "sh", *reader]
    return harness.run(reader)


def endings_without_locks(folder, on_another_host=False):
    summary = json.loads(seen_without_locks(folder, "summary", on_another_host).stdout)
    return {rank["ended"] for rank in summary["ranks"]}


def test_without_locks_a_quiet_job_is_never_called_killed(open_mpi, folder, tmp_path):
    # Its one rank sleeps outside MPI and is not sampled, so its journal does not change.
    job = open_mpi.start(folder, 1, "endings merely_slow", *WITHOUT_LOCKS, "LANDFALL_SAMPLE_RATE=0")
    try:
        wait_for_calls(folder, {"MPI_Init_thread": 1})
        assert endings_without_locks(folder) == {"running"}
        assert endings_without_locks(folder, on_another_host=True) == {"undetermined"}
        for on_another_host in (False, True):
            assert "are kept" in seen_without_locks(folder, "recover", on_another_host).stderr
    finally:
        harness.stop(job)
    wait_for_death(folder)
    assert endings_without_locks(folder) == {"killed"}


def test_without_locks_a_job_on_another_host_is_running_if_its_journals_grow(open_mpi, folder):
    job = open_mpi.start(folder, 1, "endings endless_rounds", *WITHOUT_LOCKS)
    try:
        wait_for_calls(folder, {"MPI_Waitall": 1})
        # A busy machine can keep the rank from running during one look.
        seen = {*(ending for _ in range(3) for ending in endings_without_locks(folder, True))}
    finally:
        harness.stop(job)
    assert "running" in seen and "killed" not in seen


def test_a_copy_of_a_running_jobs_journals_is_neither_killed_nor_up_to_date(
    open_mpi, folder, tmp_path
):
    job = open_mpi.start(folder, 1, "endings merely_slow")
    try:
        wait_for_calls(folder, {"MPI_Init_thread": 1})
        time.sleep(0.1)
        copy = shutil.copytree(folder, tmp_path / "copy")
        assert [rank["ended"] for rank in harness.summary(copy)["ranks"]] == ["undetermined"]
    finally:
        harness.stop(job)
