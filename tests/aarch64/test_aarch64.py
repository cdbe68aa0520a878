"""What the tracer must do differently on Arm. scripts/test-aarch64 runs this."""

import os
from pathlib import Path

import pytest
from pytest import approx

import harness
from contexts import named_paths
from jobs import Mpi, all_events, clean_summary
from sampling import RATE, folded, self_times

HERE = Path(__file__).parent
CALLS = 5000
PYTHON_LOOP = f"""
from mpi4py import MPI
def synchronise():
    MPI.COMM_SELF.Barrier()
for _ in range({CALLS}):
    synchronise()
"""
PYTHON_WORK = """
import time
from mpi4py import MPI
def work():
    end = time.thread_time() + 1
    while time.thread_time() < end:
        sum(range(10_000))
work()
"""


@pytest.fixture(scope="module")
def mpi():
    return Mpi("openmpi")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "trace"


def build(mpi, program, *flags):
    options = ["-O2", "-g", "-march=armv8.2-a+sve", "-rdynamic", "-Wl,-z,now", *flags]
    harness.run([mpi.tool("mpicxx"), *options, HERE / "frames.cc", "-o", program])
    return program


@pytest.fixture(scope="module")
def frames(mpi, tmp_path_factory):
    return build(mpi, tmp_path_factory.mktemp("frames") / "frames")


def trace(mpi, folder, *program, **options):
    return harness.trace(folder, mpi.launcher(1), *program, **options).stdout


def assert_seldom_unwound(folder):
    """Each unwinding is on record as a pause."""
    assert len(all_events(folder, "BUFFER_FLUSH")) < CALLS / 25


def test_the_emulated_machine_is_the_one_asked_for_and_is_described(mpi, frames, folder):
    page_bytes, is_signed = trace(mpi, folder, frames, "machine").split()
    assert page_bytes == os.environ["QEMU_PAGESIZE"]
    assert (is_signed == "1") == ("pauth" in os.environ["QEMU_CPU"])
    assert named_paths(folder) == {"main > is_return_address_signed > barrier": 1}
    [placement] = clean_summary(folder)["placement"]
    assert placement["cpu_model"] == "implementer 0x41, part 0xd4f"


def test_paths_lead_through_frames_that_hold_vectors(mpi, frames, folder):
    trace(mpi, folder, frames, "vectors", CALLS)
    assert named_paths(folder) == {
        "main > left > with_vectors > barrier": CALLS / 4,
        "main > right > with_vectors > barrier": CALLS * 3 / 4,
    }
    assert_seldom_unwound(folder)


def test_beyond_those_a_path_is_cut_at_a_frame_without_a_record(mpi, folder, tmp_path):
    trace(mpi, folder, build(mpi, tmp_path / "frames", "-fomit-frame-pointer"), "vectors", 4)
    assert named_paths(folder) == {
        "... > left > with_vectors > barrier": 1,
        "... > right > with_vectors > barrier": 3,
    }


def test_fortran_is_seldom_unwound(mpi, folder, tmp_path):
    harness.run([mpi.tool("mpif90"), "-g", HERE / "loop.f90", "-o", tmp_path / "loop"])
    trace(mpi, folder, tmp_path / "loop")
    assert named_paths(folder) == {"main > loop > synchronise": CALLS}
    assert_seldom_unwound(folder)


def test_python_is_seldom_unwound(mpi, folder):
    trace(mpi, folder, harness.PYTHON, "-c", PYTHON_LOOP)
    assert named_paths(folder) == {"<module> > synchronise": CALLS}
    assert_seldom_unwound(folder)


def test_samples_in_every_kind_of_leaf_have_whole_stacks(mpi, frames, folder):
    trace(mpi, folder, frames, "computing", env=RATE)
    stacks = folded(folder)
    leaves = {"leaf", "leaf_with_vectors", "without_table"}
    in_leaves = {stack for stack in stacks if stack[-1] in leaves}
    assert in_leaves == {("main", "left", "with_vectors", "compute", leaf) for leaf in leaves}
    cpu_seconds = self_times(clean_summary(folder))
    assert sum(cpu_seconds[leaf] for leaf in leaves) == approx(1, rel=0.2)


def test_samples_have_pythons_frames(mpi, folder):
    trace(mpi, folder, harness.PYTHON, "-c", PYTHON_WORK, env=RATE)
    assert self_times(clean_summary(folder))["work"] == approx(1, rel=0.2)
    assert not any("PyEval" in frame for stack in folded(folder) for frame in stack)


@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_the_counter_is_the_default_clock_and_keeps_time(mpi, frames, folder, clock):
    output = trace(mpi, folder, frames, "clock", CALLS, env={"LANDFALL_CLOCK": clock})
    readings, seconds = map(float, output.split())
    assert readings >= 2 * CALLS if clock else readings < CALLS / 10
    first, second = [event.time for event in all_events(folder, "ENTER") if "Bcast" in event.text]
    assert (second - first) / 1e9 == approx(seconds, abs=0.05)


def test_a_file_call_fits_a_stack_that_thread_local_arrays_have_shortened(
    mpi, frames, folder, tmp_path
):
    trace(mpi, folder, frames, "full_stack", tmp_path / "data")
    assert (tmp_path / "data").read_text() == "x"
    assert sum('Region: "write"' in event.text for event in all_events(folder, "ENTER")) == 1
