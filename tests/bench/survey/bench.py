#!/usr/bin/python3
"""Times `landfall survey --json` on saved summaries against two parsers that do nothing else, each
on one core. Every ratio is one of medians of interleaved runs."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2]
sys.path += [str(TESTS / "support"), str(TESTS / "cluster")]

import harness  # noqa: E402
from scenarios import Case, Fault, Machine, Noise, Program, Scenario, Slowing, slowing  # noqa: E402
from simulated_runs import write_run  # noqa: E402

PARSE_IN_PYTHON = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.json"):
    json.loads(path.read_bytes())
"""
JOB_ID = '"job": {"id":null'
JOBS_A_DAY = 500


def simulated_summaries(folder):
    """Of 16 to 128 ranks, each with and without a slow host."""
    for grid in ([4, 4], [8, 4], [8, 8], [16, 8]):
        machine = Machine.of(hosts=grid[0] * grid[1] // 8, cores=8)
        twin = Scenario(machine, Program("stencil", grid, 20, 5e-3, 4000), Noise(1, 0.01))
        slow_host = Fault("slow_host", "load_imbalance", slowing(Slowing(list(range(8)), 1.4)))
        for faults in ([], [slow_host]):
            run = write_run(Case(twin, faults), folder / f"{grid} {len(faults)}")
            text = harness.landfall("summary", run.archive("own"), "--json").stdout
            assert JOB_ID in text
            yield text


def write_jobs(folder, count, summaries):
    """Returns their size. Each has an id of its own, so that none is taken for a copy."""
    draw, size = random.Random(1), 0
    for job in range(count):
        path = folder / f"day-{job // JOBS_A_DAY}" / f"{job}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        size += path.write_text(draw.choice(summaries).replace(JOB_ID, f'"job": {{"id":"{job}"'))
    return size


def measure(command, cores):
    """The seconds that it takes, and its peak memory in MB."""
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), *command]
    timed = ["/usr/bin/time", "-f", "%e %M", *pinned]
    result = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    seconds, kb = result.stderr.split()
    return float(seconds), int(kb) / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        jobs, output = folder / "jobs", folder / "survey.json"
        size = write_jobs(jobs, arguments.jobs, list(simulated_summaries(folder)))
        survey = [harness.LANDFALL, "survey", "-o", output]
        cases = {
            "nlohmann::json::parse": ([harness.TEST_PROGRAMS / "bare_parse", jobs], cores[:1]),
            "Python's json.loads": ([sys.executable, "-c", PARSE_IN_PYTHON, jobs], cores[:1]),
            "survey": ([*survey, jobs], cores[:1]),
            f"survey on {len(cores)} cores": ([*survey, jobs], cores),
        }
        _, memory_of_one_day = measure([*survey, jobs / "day-0"], cores[:1])
        runs = [{name: measure(*cases[name]) for name in cases} for _ in range(arguments.runs)]
        assert json.loads(output.read_text())["totals"]["jobs"] == arguments.jobs

    print(f"{arguments.jobs:,} summaries, {size / 1e6:,.0f} MB")
    seconds = {name: statistics.median(run[name][0] for run in runs) for name in cases}
    for name in cases:
        print(f"{name:24}{seconds[name]:7.2f} s{max(run[name][1] for run in runs):7.1f} MB")
    print(f"{f'survey of {JOBS_A_DAY}':33}{memory_of_one_day:7.1f} MB")
    ratios = {name: seconds[name] / seconds["survey"] for name in list(cases)[:2]}
    for name, ratio in ratios.items():
        print(f"The survey has {ratio:.2f} times the speed of {name}; the target is 0.5 or more.")
    return 0 if min(ratios.values()) >= 0.5 else 1


if __name__ == "__main__":
    sys.exit(main())
