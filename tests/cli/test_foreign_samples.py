"""The summary of an archive that has samples and unwound calls, laid out as Score-P's are."""

import otf2
import pytest
from otf2.enums import CollectiveOp, InterruptGeneratorMode, Paradigm

from archives import MS, Names, define_world
from harness import landfall, summary

STEPS = 20
PERIOD = 4 * MS
WORK = [40 * MS, 120 * MS]


@pytest.fixture(scope="module")
def unwound(tmp_path_factory):
    """In each step, a rank spends its WORK in `relax`, and then meets the other in a barrier."""
    folder = tmp_path_factory.mktemp("unwound") / "trace"
    with otf2.writer.open(str(folder), timer_resolution=1000 * MS) as archive:
        defined = archive.definitions
        locations, world = define_world(defined, 2, Names())
        cycles = defined.interrupt_generator(
            "perf_cycles", InterruptGeneratorMode.COUNT, exponent=0, period=10_000_000
        )

        def context(*names):
            inner = None
            for name in names:
                paradigm = Paradigm.MPI if name.startswith("MPI_") else Paradigm.SAMPLING
                inner = defined.calling_context(
                    defined.region(name, paradigm=paradigm), None, inner
                )
            return inner

        start, finish = context("main", "MPI_Init"), context("main", "MPI_Finalize")
        relax = context("main", "step", "relax")
        barrier = context("main", "step", "exchange", "MPI_Barrier")
        for location, work in zip(locations, WORK):
            events = archive.event_writer_from_location(location)
            events.calling_context_enter(0, start, 2)
            events.calling_context_leave(MS, start)
            now = MS
            for _ in range(STEPS):
                for time in range(now + MS, now + work, PERIOD):
                    events.calling_context_sample(time, relax, 1, cycles)
                events.calling_context_enter(now + work, barrier, 2)
                events.mpi_collective_begin(now + work)
                for time in range(now + work + MS, now + max(WORK), PERIOD):
                    events.calling_context_sample(time, barrier, 1, cycles)
                now += max(WORK) + 1000
                events.mpi_collective_end(now, CollectiveOp.BARRIER, world, 0, 0, 0)
                events.calling_context_leave(now, barrier)
            events.calling_context_enter(now, finish, 2)
            events.calling_context_leave(now + MS, finish)
    return folder


def test_the_samples_give_each_functions_time(unwound):
    result = summary(unwound)
    assert (result["sampling"]["rate_hz"], result["warnings"]) == (250, [])
    (row,) = result["functions"]
    assert row["function"] == "relax"
    assert row["self_s"] == pytest.approx(STEPS * sum(WORK) / (1000 * MS))


def test_the_finding_names_the_sampled_function_and_the_call_has_its_path(unwound):
    result = summary(unwound)
    assert "relax" in result["findings"][0]["summary"]
    (row,) = [row for row in result["call_paths"] if row["call"] == "MPI_Barrier"]
    assert [frame["function"] for frame in row["frames"]] == ["main", "step", "exchange"]
    assert "main;step;relax 3200000\n" in landfall("export", unwound, "--to", "folded").stdout
