"""Of all that convert the same journals at once, one does, and nothing is lost."""

import contextlib
import json
import os
import shutil
import signal
from pathlib import Path

import pytest

import harness
from jobs import (
    call_counts,
    clean_summary,
    kill_counting_job,
    namespaces,
    shim,
    wait_for_calls,
    wait_for_death,
    wait_until,
)

ARCHIVE = {"traces", "traces.def", "traces.otf2"}


@pytest.fixture(scope="module")
def killed_job(open_mpi, tmp_path_factory):
    folder = tmp_path_factory.mktemp("killed") / "trace"
    kill_counting_job(open_mpi, folder, 10**9, lambda done: done() >= 10_000)
    wait_for_death(folder)
    return folder, call_counts(harness.summary(folder))


def assert_is_whole(folder, counts):
    assert {path.name for path in folder.iterdir()} == ARCHIVE
    assert call_counts(harness.summary(folder)) == counts


def with_shims(*names):
    return ["env", "LD_PRELOAD=" + ":".join(str(shim(name)) for name in names)]


def finish(process):
    output, errors = process.communicate(timeout=60)
    assert process.returncode == 0, errors
    return output + errors


@contextlib.contextmanager
def stopped_recovery(folder, *shims):
    """A `recover` that stands still in the midst of its work."""
    command = [*with_shims("stop_in_fsync", *shims), harness.LANDFALL, "recover", folder]
    process = harness.start(command)
    try:
        wait_until(lambda: ") T " in Path(f"/proc/{process.pid}/stat").read_text())
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize("shims", [[], ["no_locks"]])
def test_of_several_one_converts_and_readers_see_all(killed_job, tmp_path, shims):
    original, counts = killed_job
    landfall = [*with_shims(*shims), harness.LANDFALL]
    for trial in range(4):
        folder = shutil.copytree(original, tmp_path / str(trial))
        recoveries = [harness.start([*landfall, "recover", folder]) for _ in range(3)]
        reader = harness.start([*landfall, "summary", folder, "--json"])
        assert "".join(map(finish, recoveries)).count("trace written") == 1
        assert call_counts(json.loads(finish(reader))) == counts
        assert_is_whole(folder, counts)


def test_under_a_launcher_one_process_converts(mpi, killed_job, folder):
    original, counts = killed_job
    shutil.copytree(original, folder)
    result = harness.run([*mpi.launcher(6), harness.LANDFALL, "recover", folder])
    assert result.stderr.count("trace written") == 1
    assert_is_whole(folder, counts)


@pytest.mark.parametrize("ending", [signal.SIGCONT, signal.SIGKILL])
def test_a_second_waits_and_converts_only_if_the_first_dies(killed_job, folder, ending):
    original, counts = killed_job
    shutil.copytree(original, folder)
    with stopped_recovery(folder) as first:
        second = harness.start([harness.LANDFALL, "recover", folder])
        assert f"waiting for process {first.pid}" in harness.read_line(second, "stderr")
        first.send_signal(ending)
        first.wait(timeout=60)
        assert ("trace written" in finish(second)) == (ending == signal.SIGKILL)
    assert_is_whole(folder, counts)


def test_without_common_locks_one_that_was_taken_for_dead_publishes_nothing(killed_job, folder):
    original, counts = killed_job
    shutil.copytree(original, folder)
    script = 'echo login >/proc/sys/kernel/hostname; exec "$@"'
    other_host = [*namespaces("--uts", "--pid", "--fork", "--mount-proc"), "sh", "-c", script, "sh"]
    with stopped_recovery(folder, "no_locks") as first:
        command = [*other_host, *with_shims("no_locks"), harness.LANDFALL, "recover", folder]
        second = harness.start(command)
        assert "waiting for" in harness.read_line(second, "stderr")
        (holder,) = folder.glob("journal-*/converting/*/holder")
        os.utime(holder, (0, 0))
        assert "trace written" in finish(second)
        first.send_signal(signal.SIGCONT)
        finish(first)
    # The other host keeps the journals, and the first process then has its turn.
    for anchor in folder.glob("**/traces.otf2"):
        assert call_counts(harness.summary(anchor)) == counts
    assert call_counts(harness.summary(folder)) == counts


def test_the_job_itself_takes_over_in_finalize(open_mpi, folder, tmp_path):
    release = tmp_path / "go"
    job = open_mpi.start(folder, 2, f"finalizing one_is_late {release}")
    try:
        wait_for_calls(folder, {"MPI_Finalize": 1})
        with stopped_recovery(folder) as recovery:
            release.touch()
            assert "trace written" in finish(job)
            recovery.send_signal(signal.SIGCONT)
            assert "another process has converted" in finish(recovery)
    finally:
        harness.stop(job)
    assert {path.name for path in folder.iterdir()} == ARCHIVE
    clean_summary(folder)


def test_a_line_end_after_every_file_changes_nothing(killed_job, folder):
    original, counts = killed_job
    shutil.copytree(original, folder)
    for _ in ("journals", "archive"):
        before = harness.summary(folder)
        for path in folder.rglob("*"):
            if path.is_file():
                path.write_bytes(path.read_bytes() + b"\n")
        assert harness.summary(folder) == before
        harness.landfall("recover", folder)
    harness.run(["otf2-print", "-Werror", "--silent", folder / "traces.otf2"])
    assert_is_whole(folder, counts)
