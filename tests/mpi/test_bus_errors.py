"""A journal that cannot be mapped, or no longer stored into, never ends the job."""

import signal

import pytest

import harness
from jobs import (
    Mpi,
    call_counts,
    clean_summary,
    deadlocks,
    own_lines,
    says_only_written,
    shim,
    wait_for_death,
)

# UCX's and Open MPI 5's hooks on mmap would go past the stand-in.
WITHOUT_MAPPINGS = [
    "env",
    "OMPI_MCA_memory=^patcher",
    "UCX_MEM_EVENTS=no",
    "UCX_MEM_MMAP_HOOK_MODE=none",
    f"LD_PRELOAD={shim('no_shared_mappings')}",
]


@pytest.mark.parametrize("how", ["cut", "refused"])
@pytest.mark.parametrize("name", ["1.0.calls", "1.state"])
def test_a_failed_store_ends_the_recording_and_keeps_what_came_before(mpi, folder, how, name):
    result = mpi.trace(folder, 2, f"bus_errors spoilt {how} {name}")
    (warning,) = [line for line in own_lines(result) if "warning" in line]
    assert "recording stopped on rank 1" in warning and f"store into {name} failed" in warning
    summary = harness.summary(folder)
    is_lost = (how, name) == ("cut", "1.0.calls")
    assert call_counts(summary)["MPI_Wait"] == (20_000 if is_lost else 30_000)
    assert summary["ranks"][1]["ended"] == ("missing" if is_lost else "stopped")
    assert any(name in line for line in summary["warnings"]) and deadlocks(summary) == []


def run_alone(mpi, folder, case, status):
    """Untraced, then traced. Without a launcher, the status is the process's own."""
    program = ["sh", "-c", 'ulimit -c 0; exec "$@"', "sh", *mpi.program(f"bus_errors {case}")]
    return harness.run(program, status=status), harness.trace(folder, [], *program, status=status)


def test_the_programs_handlers_get_its_faults_and_only_those(mpi, folder):
    untraced, traced = run_alone(mpi, folder, "own_handlers", 0)
    assert traced.stdout == untraced.stdout and untraced.stdout.count("passed on") == 40
    assert "store into 0.0.calls failed" in traced.stderr


@pytest.mark.parametrize(
    "case", ["handled_once", "unhandled_fault", "unhandled_signal", "ignored_fault"]
)
def test_a_bus_error_that_ends_the_job_untraced_ends_it_traced(folder, case):
    untraced, traced = run_alone(Mpi("mpich"), folder, case, -signal.SIGBUS)
    assert traced.stdout == untraced.stdout


def test_without_shared_mappings_all_is_recorded(mpi, folder):
    launcher = [*mpi.launcher(2), *WITHOUT_MAPPINGS]
    result = harness.trace(folder, launcher, *mpi.program("endings rounds 20000"))
    assert says_only_written(result, folder), result.stderr
    assert clean_summary(folder)["messages"]["matched"] == 40_000


def test_without_shared_mappings_a_killed_job_lacks_only_its_last_calls(mpi, folder):
    launcher = [*mpi.launcher(2), *WITHOUT_MAPPINGS]
    harness.trace(folder, launcher, *mpi.program("bus_errors killed_after_a_pause"), status=None)
    wait_for_death(folder)
    summary = harness.summary(folder)
    assert summary["messages"]["matched"] == 20_000 and deadlocks(summary) == []
    assert any("last calls may be missing" in line for line in summary["warnings"])
    assert not any("damaged" in line for line in summary["warnings"])
