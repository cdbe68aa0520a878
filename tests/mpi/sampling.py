"""What the tests of samples share: the two sources, and programs that they compile."""

import math
from pathlib import Path

from pytest import approx

import harness
from jobs import LOADING

SAMPLED = Path(__file__).parent / "sampled"
# Enough samples for the short runs here. The timer alone gives at most one for each tick.
RATE = {"LANDFALL_SAMPLE_RATE": "2000"}
# Makes uname claim a kernel whose timers could interrupt system calls.
OLD_KERNEL = ["setarch", "--uname-2.6"]


def build_policy(folder):
    # Under emulation `cc` is the cross compiler, and only a native program can set a filter.
    harness.run(["gcc", LOADING / "perf_policy.c", "-o", folder / "perf_policy"])
    return folder / "perf_policy"


def build(mpi, folder, source, *flags):
    """With optimisation, and so without frame pointers."""
    program = folder / Path(source).stem
    compiler = mpi.mpicc if source.endswith(".c") else mpi.tool("mpicxx")
    harness.run([compiler, "-O2", "-g", SAMPLED / source, "-o", program, *flags, "-lm"])
    return program


def self_times(holder):
    return {row["function"]: row["self_s"] for row in holder["functions"]}


def folded(folder):
    """The seconds of each stack, as a tuple of its functions."""
    path = Path(f"{folder}.folded")
    harness.landfall("export", folder, "--to", "folded", "-o", path)
    rows = (line.rsplit(" ", 1) for line in path.read_text().splitlines())
    return {tuple(stack.split(";")): int(count) / 1e6 for stack, count in rows}


def inclusive(stacks, function):
    return sum(
        time
        for stack, time in stacks.items()
        if any(frame.split(" (")[0] == function for frame in stack)
    )


def within_sampling_error(seconds, summary, counts=1):
    """Four standard deviations of so many counts of samples, and what the machine took."""
    sampling = summary["sampling"]
    error = 4 * math.sqrt(counts * seconds / sampling["rate_hz"])
    return approx(seconds, abs=error + sampling["sampled"]["without_cpu_s"])


def kinds(summary):
    return [finding["kind"] for finding in summary["findings"]]
