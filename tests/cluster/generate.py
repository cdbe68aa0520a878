#!/usr/bin/python3
"""Writes simulated runs: for each, FOLDER/NAME/ gets the archives own/ and plain/, and truth.json."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
import named_cases  # noqa: E402
import simulated_runs  # noqa: E402


def add_choice_of_runs(parser):
    parser.add_argument("folder", type=Path, help="runs that it already holds are reused")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, default=0, help="how many seeds")
    parser.add_argument(
        "--named",
        nargs="*",
        choices=list(named_cases.CASES),
        metavar="NAME",
        help="named cases; without a name, all and their twins",
    )
    parser.add_argument("--time-scale", type=float, default=1, help="multiplies all times")
    parser.add_argument("--renumber", type=int, metavar="SEED", help="renumbers the ranks")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))


def for_each_run(parser, options, work):
    """Yields `work` of each run that the options choose, in order."""
    names = [] if options.named is None else options.named or list(named_cases.CASES)
    chosen = [*dict.fromkeys(names), *range(options.first, options.first + options.count)]
    if not chosen:
        parser.error("give --count or --named")
    if options.time_scale <= 0 or options.first < 0:
        parser.error("--time-scale must be positive, and --first not negative")

    def make_and_work(which):
        return work(
            simulated_runs.get_run(options.folder, which, options.time_scale, options.renumber)
        )

    with ThreadPoolExecutor(options.jobs) as pool:
        yield from pool.map(make_and_work, chosen)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_choice_of_runs(parser)
    for line in for_each_run(parser, parser.parse_args(), simulated_runs.describe):
        print(line, flush=True)


if __name__ == "__main__":
    main()
