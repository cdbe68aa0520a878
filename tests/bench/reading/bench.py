#!/usr/bin/python3
"""Times the first picture, `landfall summary --json` and `landfall index` against a bare libotf2
read; and the summary against itself at ten times the size in each of five directions, and against
`--parallel`.
Every ratio is one of medians of interleaved runs."""

import argparse
import os
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import slow_link

SOURCE = Path(__file__).resolve().parents[3]
RANKS = 16
EVENTS_A_ROUND = 42  # Of one rank, with four requests outstanding each way.
UNITS = {"B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9}


def speed_cases(events):
    def shape(ranks, events_a_round, **options):
        return {"ranks": ranks, "rounds": events // (ranks * events_a_round), **options}

    return {
        "16 ranks, nonblocking": shape(RANKS, EVENTS_A_ROUND),
        "640 ranks, Send and Recv, foreign": shape(640, 24, blocking=None, timing=""),
        "16,384 ranks, nonblocking": shape(16384, EVENTS_A_ROUND, **{"chunk-size": 256 * 1024}),
    }


def scaling_cases(events):
    """For each direction, the options of a small archive and of one ten times as large."""
    rounds = events // (RANKS * EVENTS_A_ROUND)

    def growing(size, *options):
        # Every message has its own tag or communicator, if there are as many of those.
        return [{option: value for option in options} for value in (size, 10 * size)]

    return {
        "events, to a tenth": growing(rounds // 100, "rounds"),
        "events, to all": growing(rounds // 10, "rounds"),
        "ranks, to 16,384": [{"ranks": ranks, "rounds": 10} for ranks in (1638, 16384)],
        "outstanding requests": [{**one, "rounds": 4} for one in growing(2000, "outstanding")],
        "tags": [{**one, "outstanding": 1} for one in growing(4000, "tags", "rounds")],
        "communicators": [
            {**one, "outstanding": 1} for one in growing(4000, "communicators", "rounds")
        ],
    }


def measure(command):
    """Seconds, and the peak resident bytes of its largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"{command} failed")
    return seconds, usage.ru_maxrss * 1024


def interleaved(commands, repeats):
    """The median seconds and bytes of each command."""
    rounds = [[measure(command) for command in commands] for _ in range(repeats)]
    return [[statistics.median(values) for values in zip(*runs)] for runs in zip(*rounds)]


class Bench:
    def __init__(self, arguments):
        self.build = arguments.build
        self.repeats = arguments.repeats
        self.launcher = arguments.launcher

    def make(self, folder, options):
        command = [self.build / "tests/bin/make_archive", folder]
        for name, value in options.items():
            command += [f"--{name}"] if value is None else [f"--{name}", str(value)]
        subprocess.run(command, check=True)
        os.sync()  # Or the kernel's writing takes a core from the first runs.
        return Path(folder) / "traces.otf2"

    def summary(self, anchor):
        return [self.build / "bin/landfall", "summary", "--json", anchor]

    def window(self, anchor, *jumps):
        return [self.build / "tests/bin/bench_window", anchor, *jumps]

    def speed(self, folder, options):
        anchor = self.make(folder, options)
        bare = [self.build / "tests/bin/bare_read", anchor]
        events = int(subprocess.check_output(bare))
        index = anchor.with_name("landfall-index")
        commands = {
            "bare read": bare,
            "first picture": self.window(anchor),
            "summary": self.summary(anchor),
            "index": [self.build / "bin/landfall", "index", anchor],
            "first picture with it": self.window(anchor),
            "summary with it": self.summary(anchor),
        }
        figures = interleaved([["rm", "-rf", index], *commands.values()], self.repeats)[1:]
        lines = [f"{events / 1e6:.0f} M events"]
        for name, (seconds, peak) in zip(commands, figures):
            lines.append(
                f"{name:22} {seconds:6.2f} s, ratio {seconds / figures[0][0]:5.3f}; "
                f"{peak / 1e6:5.0f} MB, {peak / events:.1f} bytes an event"
            )
        on_disk = sum(file.stat().st_size for file in index.iterdir())
        lines.append(f"the index has {on_disk / events:.1f} bytes an event")
        ssh = slow_link.set_up(folder, self.build / "bin/landfall")
        far = "over ssh: " + self.jumps(f"{slow_link.HOST}:{anchor}", **ssh)
        return "\n    ".join([*lines, self.jumps(anchor), far])

    def jumps(self, anchor, **variables):
        """What the window says of itself, and its peak."""
        command = ["/usr/bin/time", "-f", "%M kB at most", *self.window(anchor, "40")]
        said = subprocess.run(
            command, capture_output=True, text=True, check=True, env=os.environ | variables
        )
        return "; ".join([*said.stdout.splitlines(), said.stderr.splitlines()[-1]])

    def parallel(self, command, processes):
        return [*shlex.split(self.launcher), "-n", str(processes), *command, "--parallel"]

    def exchanged(self, command, processes, events):
        """One run, and what it says of itself."""
        start = time.perf_counter()
        said = subprocess.run(self.parallel(command, processes), capture_output=True, check=True)
        seconds = time.perf_counter() - start
        cost = r"exchanged (\S+) (\w+) in (.*); the largest held (.*)"
        size, unit, rounds, peak = re.search(cost, said.stderr.decode()).groups()
        return (
            f"{processes} processes: {seconds:.1f} s, at most {peak} each, "
            f"{float(size) * UNITS[unit] / events:.2f} bytes an event in {rounds}"
        )

    def sharing(self, folder, options):
        anchor = self.make(folder, options)
        events = options["rounds"] * RANKS * EVENTS_A_ROUND
        summary = self.summary(anchor)
        commands = [summary, self.parallel(summary, 2), self.parallel(summary, 8)]
        (one, whole), (two, _), (eight, part) = interleaved(commands, self.repeats)
        lines = [
            f"one {one:.2f} s, two {two:.2f} s, ratio {two / one:.2f}; "
            f"eight {eight:.2f} s, ratio {eight / one:.2f}",
            f"one {whole / 1e6:.0f} MB, each of eight {part / 1e6:.0f} MB, ratio {part / whole:.2f}",
            self.exchanged(summary, 8, events),
        ]
        return "\n    ".join(lines)

    def largest(self, folder, options):
        events = options["rounds"] * RANKS * EVENTS_A_ROUND
        anchor = self.make(folder, options)
        indexing = self.exchanged([self.build / "bin/landfall", "index", anchor], 8, events)
        return f"{events / 1e6:.0f} M events, indexed by {indexing}\n    {self.jumps(anchor)}"

    def scaling(self, folder, pair):
        anchors = [self.make(f"{folder}/{index}", options) for index, options in enumerate(pair)]
        small, large = interleaved([self.summary(anchor) for anchor in anchors], self.repeats)
        return (
            f"time x{large[0] / small[0]:.1f} ({small[0]:.2f} to {large[0]:.2f} s), "
            f"memory x{large[1] / small[1]:.1f} ({small[1] / 1e6:.0f} to {large[1] / 1e6:.0f} MB)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    parser.add_argument("--events", type=int, default=100_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--launcher", default="mpirun.openmpi --oversubscribe --allow-run-as-root")
    parser.add_argument("--only", default="", help="run the rows whose title contains this")
    arguments = parser.parse_args()
    bench = Bench(arguments)

    print("Targets: first picture 1.3; summary 2, at 28 bytes an event; index 4, at 40 on disk;")
    print("with it 0.25, within 400 MB; x12 in time and memory for ten times the size.")
    rows = [(name, bench.speed, case) for name, case in speed_cases(arguments.events).items()]
    for name, pair in scaling_cases(arguments.events).items():
        rows.append((f"ten times the {name}", bench.scaling, pair))
    print("In parallel: 1.3 for two, 1.5 for eight, 0.2 in memory; 2 GB at five times the size.")
    rounds = arguments.events // (RANKS * EVENTS_A_ROUND)
    rows.append(("in parallel, against one process", bench.sharing, {"rounds": rounds}))
    rows.append(("in parallel, five times the size", bench.largest, {"rounds": 5 * rounds}))
    for title, run, case in rows:
        if arguments.only in title:
            with tempfile.TemporaryDirectory(prefix="landfall-bench-") as folder:
                print(f"{title:36} {run(folder, case)}", flush=True)


if __name__ == "__main__":
    main()
