#!/usr/bin/python3
"""Scores `landfall compare --fail-if-slower` on LAMMPS, with three runs a side.

Each round makes three runs of the baseline, then three of the same again, and then three with 15%
more steps. So a machine whose speed drifts counts against the check, as it would in use.
"""

import argparse
import json
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "support"))
import harness  # noqa: E402

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
RUNS_A_SIDE = 3
STEPS = {"before": 400, "unchanged": 400, "slower": 460}
CALM_SPREAD_PERCENT = 5


def run_lammps(steps, ranks, summary):
    with tempfile.TemporaryDirectory() as scratch:
        script, trace = Path(scratch, "in.melt"), Path(scratch, "trace")
        lines = [line for line in MELT.read_text().splitlines() if not line.startswith("run")]
        script.write_text("\n".join([*lines, f"run {steps}", ""]))
        program = ["lmp", "-in", script, "-log", "none", "-screen", "none"]
        harness.trace(trace, harness.mpirun(ranks), *program, env=harness.QUICK_START)
        harness.landfall("summary", trace, "--json", "-o", summary)


def summaries(folder, side):
    return [folder / f"{side}-{repeat}.json" for repeat in range(RUNS_A_SIDE)]


def compare(folder, side, limit):
    """The exit status, and the check."""
    a, b = summaries(folder, "before"), summaries(folder, side)
    words = [a[0], b[0], "--json", "--fail-if-slower", limit]
    for before, after in zip(a[1:], b[1:]):
        words += ["--also-before", before, "--also-after", after]
    result = harness.landfall("compare", *words, status=None)
    return result.returncode, json.loads(result.stdout)["check"]


def spread(check):
    """The greater of the two sides', as measured."""
    sides = [[run["seconds"] for run in check[side]["runs"]] for side in "ab"]
    return max(100 * (max(times) - min(times)) / statistics.fmean(times) for times in sides)


def print_row(label, outcomes):
    if outcomes:
        statuses = Counter(status for status, _ in outcomes)
        change = statistics.median(check["measured_percent"] for _, check in outcomes)
        print(
            f"{label:28}{len(outcomes):>8}{statuses[0]:>8}{statuses[1]:>8}{statuses[3]:>8}"
            f"{change:>+9.1f}%{statistics.median(spread(check) for _, check in outcomes):>9.1f}%"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="runs that it already holds are reused")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--limit", default="5", help="for --fail-if-slower")
    options = parser.parse_args()
    folders = [options.folder / f"round-{number}" for number in range(options.rounds)]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        for side, steps in STEPS.items():
            for summary in summaries(folder, side):
                if not summary.exists():
                    run_lammps(steps, options.ranks, summary)
    titles = "".join(f"{title:>8}" for title in ("rounds", "exit 0", "exit 1", "exit 3"))
    print(f"{'':28}{titles}{'change':>10}{'spread':>10}")
    for side in ("unchanged", "slower"):
        outcomes = [compare(folder, side, options.limit) for folder in folders]
        print_row(side, outcomes)
        calm = [outcome for outcome in outcomes if spread(outcome[1]) < CALM_SPREAD_PERCENT]
        print_row(f"  with a spread under {CALM_SPREAD_PERCENT}%", calm)


if __name__ == "__main__":
    main()
