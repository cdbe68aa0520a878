#!/usr/bin/python3
"""What tracing costs, beside EZTrace: medians of interleaved runs on two ranks."""

import argparse
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "support"))
import harness  # noqa: E402

TOOLS = {
    "untraced": [],
    "Landfall": [harness.LANDFALL, "run"],
    "Landfall --no-convert": [harness.LANDFALL, "run", "--no-convert"],
    "EZTrace": ["eztrace", "-t", "openmpi"],
}
LEAN = ["-x", "LANDFALL_CALL_DEPTH=1", "-x", "LANDFALL_SAMPLE_RATE=0"]
LIMITED = ["-x", "LANDFALL_MAX_SIZE=8M"]
LOOPS = {
    "Irecv, Isend, Waitall to self": ("self", []),
    "  without paths and samples": ("self", LEAN),
    "  while the middle is dropped": ("self", LIMITED),
    "  of a derived type": ("derived", []),
    "  of two derived types in turn": ("alternating", []),
    "ping-pong": ("pingpong", []),
    "empty Test": ("poll", []),
}
CALLS = 1_500_000


def run_once(tool, program, settings):
    """Returns the job's output and its wall time."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "null").symlink_to("/dev/null")
        job = [*harness.mpirun(2, *settings), *TOOLS[tool], *program]
        begin = time.perf_counter()
        # Without QUICK_START, the search for networks takes a varying third of a second.
        result = harness.run(job, cwd=folder, timeout=900, env=harness.QUICK_START)
        seconds = time.perf_counter() - begin
        assert "Landfall" not in tool or " written" in result.stderr, result.stderr
        return result.stdout, seconds


def interleaved(runs, tools, measure):
    """{figure: {tool: [values]}}, from `measure(tool)`. The order of the tools rotates."""
    figures = defaultdict(lambda: defaultdict(list))
    for run in range(runs):
        for turn in range(len(tools)):
            tool = tools[(run + turn) % len(tools)]
            for figure, value in measure(tool).items():
                figures[figure][tool].append(value)
    return figures


def medians(values):
    return [statistics.median(values[tool]) for tool in TOOLS if tool in values]


def measure_loop(tool, *arguments, program="overhead_loops", settings=()):
    output, seconds = run_once(tool, [harness.TEST_PROGRAMS / program, *arguments], settings)
    call, bare, peak_kb = map(float, re.search(r"result (\S+) (\S+) (\S+)", output).groups())
    return {"added": call - bare, "bare": bare, "job": 1000 * seconds, "memory": peak_kb / 1000}


def print_row(title, base, ours, theirs, unit):
    print(f"{title:46} {base:9.1f} {ours:+9.1f} {theirs:+9.1f} {unit:3} {ours / theirs:6.2f}")


def print_added(title, values, unit, tool="Landfall"):
    base, ours, theirs = (statistics.median(values[t]) for t in ("untraced", tool, "EZTrace"))
    print_row(title, base, ours - base, theirs - base, unit)


def loops(runs):
    print(f"{'':46} {'untraced':>9} {'Landfall':>9} {'EZTrace':>9}      ratio")
    for title, (loop, settings) in LOOPS.items():
        figures = interleaved(
            runs,
            ["Landfall", "EZTrace"],
            lambda tool: measure_loop(tool, loop, CALLS, "paired", settings=settings),
        )
        bare = statistics.median(figures["bare"]["Landfall"] + figures["bare"]["EZTrace"])
        print_row(f"per call: {title}", bare, *medians(figures["added"]), "ns")

    def whole_jobs(count, calls, **options):
        return interleaved(count, list(TOOLS), lambda t: measure_loop(t, "self", calls, **options))

    short, long = whole_jobs(runs, CALLS), whole_jobs(runs, 3 * CALLS)
    for calls, figures in (CALLS, short), (3 * CALLS, long):
        print_added(f"the whole job, {calls:,} calls", figures["job"], "ms")
        print_added("  with --no-convert", figures["job"], "ms", "Landfall --no-convert")
        print_added("  peak memory", figures["memory"], "MB")
    print_added("  while dropping", whole_jobs(1, CALLS, settings=LIMITED)["memory"], "MB")
    clock = interleaved(runs, ["untraced"], lambda tool: measure_loop(tool, "clock", CALLS))
    print(f"{'two clock readings':46} {medians(clock['added'])[0]:9.1f} {'':19} ns")


def paths(runs):
    for title, suffix in [("", ""), (", with frame pointers", "_with_frame_pointers")]:
        figures = interleaved(
            runs,
            ["Landfall"],
            lambda tool: measure_loop(tool, "deep", CALLS, program="overhead_loops" + suffix),
        )
        print(
            f"{'30 more frames' + title:46} {'':9} {medians(figures['added'])[0]:+9.1f} {'':9} ns"
        )


def kinds(runs):
    """A call that enters the kernel costs more to trace, so each has its like beside it."""
    cases = {
        "a Send or Recv over shared memory": ("pingpong", CALLS // 3, []),
        "a Put": ("put", CALLS // 3, []),
        "a Send or Recv over TCP": ("pingpong", CALLS // 15, harness.TCP),
        "a small File_write_at": ("write", CALLS // 3, []),
        "a small pwrite": ("posix", CALLS // 3, []),
        "a range, with both its edges": ("range", CALLS // 3, []),
    }

    def measure(title):
        loop, calls, settings = cases[title]
        return measure_loop("Landfall", loop, calls, "paired", settings=settings)

    figures = interleaved(runs, list(cases), measure)
    print()
    for title in cases:
        bare, added = (statistics.median(figures[name][title]) for name in ("bare", "added"))
        print(f"{title:46} {bare:9.1f} {added:+9.1f} {'':9} ns")


def sampling(runs):
    with tempfile.TemporaryDirectory() as scratch:
        policy = Path(scratch) / "perf_policy"
        harness.run(["cc", Path(__file__).parents[2] / "mpi/loading/perf_policy.c", "-o", policy])
        tools = {
            "untraced": [],
            "sample rate 0": [*TOOLS["Landfall"], "--sample-rate", "0"],
            "default rate": TOOLS["Landfall"],
            "default rate, perf_event_open forbidden": [policy, "deny", *TOOLS["Landfall"]],
        }

        def measure(tool):
            job = [*harness.mpirun(1, "--bind-to", "hwthread"), *tools[tool]]
            with tempfile.TemporaryDirectory() as folder:
                result = harness.run(
                    [*job, harness.TEST_PROGRAMS / "overhead_computing"], cwd=folder
                )
            return {"taken": float(re.search(r"result (\S+)", result.stdout)[1])}

        figures = interleaved(runs, list(tools), measure)["taken"]
    print(f"\n{'taken from a compute-bound run':46} {'median':>9} {'least':>9} {'most':>9}")
    for tool, taken in figures.items():
        row = (statistics.median(taken), min(taken), max(taken))
        print(f"{tool:46}", *(f"{figure:9.2%}" for figure in row))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--only", choices=["loops", "paths", "kinds", "sampling"])
    arguments = parser.parse_args()
    for part in (loops, paths, kinds, sampling):
        if arguments.only in (None, part.__name__):
            part(arguments.runs)
