"""Neither a long poll nor the tracer's own time counts as computing."""

import pytest

import harness
from contexts import STACKS

NOTICE = "The tracer itself took"


def trace_over(mpi, folder, source, flags, words, *variables):
    """Traces one rank with a library between the tracer and those that it calls."""
    library = folder.with_name("between.so")
    harness.run([mpi.mpicc, "-O2", "-shared", "-fPIC", *flags, STACKS / source, "-o", library])
    settings = [f"LD_PRELOAD={mpi.tracer}:{library}", f"LANDFALL_OUTPUT={folder}", *variables]
    harness.run([*mpi.launcher(1), "env", *settings, *mpi.program(words)])
    return harness.summary(folder)


def computing_share(summary):
    """Of rank 0, without the time that other processes took from it."""
    rank = summary["ranks"][0]
    return (rank["computing_s"] - rank["scheduler"]["run_queue_wait_s"]) / rank["working_s"]


def test_a_rank_that_only_polls_over_tcp_does_not_compute(open_mpi, folder):
    open_mpi.trace(folder, 2, "tight_loops tested_receives 100", *harness.TCP)
    summary = harness.summary(folder)
    assert computing_share(summary) < 0.03
    assert summary["findings"] == []


@pytest.mark.parametrize(
    "every, microseconds, polls",
    [(30, 20, 600_000), (1000, 1000, 500_000), (20_000, 400_000, 30_000)],
)
def test_long_polls_among_quick_ones_are_time_in_mpi(open_mpi, folder, every, microseconds, polls):
    flags = [f"-DEVERY={every}", f"-DMICROSECONDS={microseconds}"]
    summary = trace_over(open_mpi, folder, "slow_polls.c", flags, f"tight_loops probes {polls}")
    (probes,) = [row for row in summary["calls"] if row["name"] == "MPI_Iprobe"]
    assert probes["count"] == polls
    assert probes["total_s"] > 0.95 * (polls // every) * microseconds / 1e6
    assert computing_share(summary) < 0.05


# Each takes half a second, so that one stall of the machine or its disk does not outweigh it.
@pytest.mark.parametrize(
    "loop, key", [("calls 5000000", "calls_s"), ("probes 10000000", "polls_s")]
)
def test_the_summary_says_what_tracing_a_tight_loop_costs(open_mpi, folder, loop, key):
    open_mpi.trace(folder, 1, f"tight_loops {loop}")
    summary = harness.summary(folder)
    tracer, (rank,) = summary["tracer"], summary["ranks"]
    assert tracer[key] > 0.2 * rank["working_s"] and computing_share(summary) < 0.2
    assert tracer["share"] == pytest.approx(rank["tracer_s"] / rank["working_s"])
    text = " ".join(harness.landfall("summary", folder).stdout.split())
    assert tracer["notice"].startswith(NOTICE) and tracer["notice"] in text


def test_the_cost_of_a_call_is_measured_on_the_machine(mpi, folder):
    calls = 500_000  # Over a second, beside which one hiccup of the machine is small.
    words = f"tight_loops calls {calls}"
    summary = trace_over(mpi, folder, "slow_clock.c", [], words, "LANDFALL_CLOCK=monotonic")
    # Each call reads the clock twice.
    assert 1.8e-6 < summary["tracer"]["calls_s"] / calls < 3.5e-6
    assert computing_share(summary) < 0.1


def test_a_run_that_the_tracer_costs_little_has_no_notice(open_mpi, folder):
    open_mpi.trace(folder, 1, "tight_loops computing 1000")
    summary = harness.summary(folder)
    assert summary["tracer"]["notice"] is None
    assert summary["ranks"][0]["computing_s"] > 0.95
    assert NOTICE not in harness.landfall("summary", folder).stdout
