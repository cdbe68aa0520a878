"""Starts the test programs under each MPI, and reads their traces in two independent ways."""

import contextlib
import json
import os
import re
import signal
import struct
import time
from collections import namedtuple
from pathlib import Path

import pytest

import harness

PROGRAMS = Path(__file__).parent / "programs"
LOADING = Path(__file__).parent / "loading"
PRELOAD = harness.BUILD / "lib" / "liblandfall.so"

Event = namedtuple("Event", "kind location time text")


class Mpi:
    def __init__(self, name):
        self.name = name
        self.folder = harness.TEST_PROGRAMS / name
        if not self.folder.exists():
            pytest.skip(f"{name} is not installed")
        self.mpicc = Path((self.folder / "mpicc.txt").read_text())
        self.tracer = harness.BUILD / "lib" / f"liblandfall-{name}.so"
        self.is_open_mpi = name == "openmpi"
        version = harness.run([self.tool("mpiexec"), "--version"]).stdout
        self.version = int(re.search(r"(\d+)\.\d+", version)[1])
        self.timing = "exact" if self.is_open_mpi else "bounded" if self.version > 4 else "reported"

    def tool(self, name):
        return self.mpicc.with_name(self.mpicc.name.replace("mpicc", name))

    def launcher(self, ranks, *options):
        oversubscribe = ["--oversubscribe"] if self.is_open_mpi else []
        return [self.tool("mpiexec"), *oversubscribe, *options, "-n", ranks]

    def program(self, words):
        """`words` is a test program's name, then its arguments."""
        name, *arguments = words.split()
        return [self.folder / name, *arguments]

    def run(self, ranks, words, *options, **more):
        return harness.run([*self.launcher(ranks, *options), *self.program(words)], **more)

    def trace(self, folder, ranks, words, *options, **more):
        return harness.trace(folder, self.launcher(ranks, *options), *self.program(words), **more)

    def trace_over(self, name, folder, ranks, words):
        """Traces with a shim between the tracer and MPI."""
        preload = ["env", f"LD_PRELOAD={self.tracer}:{shim(name)}", f"LANDFALL_OUTPUT={folder}"]
        return harness.run([*self.launcher(ranks), *preload, *self.program(words)])

    def start(self, folder, ranks, words, *before):
        """`before` is the start of each rank's command line."""
        run = [*before, harness.LANDFALL, "run", "-o", folder]
        # Open MPI would wait a second or two before it kills the ranks of a failed job.
        at_once = {"OMPI_MCA_odls_base_sigkill_timeout": "0", **harness.QUICK_START}
        return harness.start([*self.launcher(ranks), *run, *self.program(words)], env=at_once)


def shim(name):
    return harness.TEST_PROGRAMS / f"lib{name}.so"


def with_descriptors(limit):
    """The start of a command line that may open only so many files."""
    return ["sh", "-c", f'ulimit -n {limit}; exec "$@"', "sh"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def deadlocks(summary):
    return [finding for finding in summary["findings"] if finding["kind"] == "deadlock"]


def summaries_of_hang(mpi, folder, ranks, words, calls):
    """The summary while the job hangs with these counts of calls, and after it is killed."""
    job = mpi.start(folder, ranks, words)
    try:
        wait_for_calls(folder, calls)
        time.sleep(0.5)
        running = harness.summary(folder)
        assert job.poll() is None, job.communicate()
    finally:
        harness.stop(job)
    wait_for_death(folder)
    return running, harness.summary(folder)


def kill_counting_job(mpi, folder, rounds, is_time, *before):
    """Starts two ranks that count their rounds, and kills both once `is_time(done)` holds, where
    `done()` gives the slower rank's count. Returns the sum of their final counts."""
    counters = folder.with_suffix(".counts")
    counters.write_bytes(bytes(32))

    def read():
        return struct.unpack("4q", counters.read_bytes())

    job = mpi.start(folder, 2, f"endings counted {counters} {rounds}", *before)
    try:
        wait_until(lambda: all(read()[::2]) and is_time(lambda: min(read()[1::2])))
        for process in read()[::2]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        job.communicate(timeout=60)
    finally:
        harness.stop(job)
    return sum(read()[1::2])


def wait_for_calls(folder, calls):
    """Until the trace has at least these counts of calls."""

    def look():
        result = harness.landfall("summary", folder, "--json", status=None)
        summary = json.loads(result.stdout) if result.returncode == 0 else {"calls": []}
        return all(call_counts(summary).get(name, 0) >= count for name, count in calls.items())

    wait_until(look)


def events(folder):
    """`all_events`, without the ENTER and LEAVE of the region that encloses each thread."""
    every = all_events(folder)
    ends = {event.location: index for index, event in enumerate(every)}
    starts = {event.location: index for index, event in reversed(list(enumerate(every)))}
    outer = {*starts.values(), *ends.values()}
    return [event for index, event in enumerate(every) if index not in outer]


def all_events(folder, kinds="[A-Z_]+"):
    """The archive as otf2-print sees it, which must find no fault in it. Samples, which fall
    anywhere, are PARAMETER_UINT64 and so are left out by default."""
    output = harness.run(["otf2-print", "-Werror", Path(folder) / "traces.otf2"]).stdout
    rows = re.findall(rf"^({kinds}) +(\d+) +(\d+) (.*(?:\n +ADDITIONAL.*)?)", output, re.MULTILINE)
    return [Event(kind, int(location), int(at), text) for kind, location, at, text in rows]


def attribute(event, name):
    found = re.search(rf'"landfall\.{name}" <\d+>; \w+; (-?\d+)', event.text)
    return int(found[1]) if found else None


def envelopes(folder):
    """(sender, receiver, tag, bytes) of each message, sorted."""
    keys = ("sender", "receiver", "tag", "bytes")
    return sorted(tuple(int(row[key]) for key in keys) for row in harness.messages(folder))


def matched_summary(folder):
    """The summary of a finished run, in which every message must have matched."""
    summary = harness.summary(folder)
    assert summary["run"]["ended"] == "finalized"
    assert summary["warnings"] == []
    for fault in ("unmatched_sends", "unmatched_receives", "received_before_sent", "unpaired"):
        assert summary["messages"][fault] == 0, summary["messages"]
    return summary


def clean_summary(folder):
    """`matched_summary`, of an archive in which otf2-print finds no fault."""
    summary = matched_summary(folder)
    harness.run(["otf2-print", "-Werror", "--silent", Path(folder) / "traces.otf2"])
    return summary


def portable_summary(folder, *options):
    """The summary without its `landfall view` lines, which contain the trace's path."""
    summary = harness.summary(folder, *options)
    for finding in summary["findings"] + summary["remarks"]:
        del finding["view"], finding["typical"]["view"]
    return summary


def call_counts(summary):
    return {call["name"]: call["count"] for call in summary["calls"]}


def own_lines(result):
    """What Landfall printed during a job."""
    return [line for line in result.stderr.splitlines() if line.startswith("landfall:")]


def is_written_line(line, folder):
    """Whether it says that the archive is in `folder`, with a size and a time."""
    start = re.escape(f"landfall: trace written to {folder}/traces.otf2")
    return re.fullmatch(start + r" \([\d.]+ [kMG]?B in [\d.]+ s\)", line) is not None


def says_only_written(result, folder):
    return [is_written_line(line, folder) for line in own_lines(result)] == [True]


def line_of(source, text):
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def wait_until(look, seconds=60):
    """Returns the first true result of `look`."""
    deadline = time.monotonic() + seconds
    while not (result := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def wait_for_death(folder):
    """Waits until no rank is running. A launcher can exit before its ranks have."""
    wait_until(lambda: all(rank["ended"] != "running" for rank in harness.summary(folder)["ranks"]))


def namespaces(*kinds):
    """The start of a command line that runs in new namespaces; skips where that is forbidden."""
    command = ["unshare", "--map-root-user", *kinds]
    if harness.run([*command, "true"], status=None).returncode != 0:
        pytest.skip("this machine allows no new namespaces")
    return command
