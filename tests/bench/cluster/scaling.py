#!/usr/bin/python3
"""Scores `landfall scale`: simulated runs on 32, 64 and 128 ranks predict 512 and 1,024."""

import argparse
import json
import statistics
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(TESTS / "support"), str(TESTS / "cluster")]
import harness  # noqa: E402
import scaling_studies  # noqa: E402

MEASURED = (32, 64, 128)
PREDICTED = (512, 1024)
TOLERANCE = 0.15


@dataclass
class Scored:
    seed: int
    truth: dict
    errors: list[float]
    in_range: list[bool]
    widths: list[float]
    tells_problem: bool

    @property
    def is_close(self):
        return all(abs(error) <= TOLERANCE for error in self.errors)


def simulate_study(seed, folder, landfall):
    """Keeps only the summaries of the small runs, and the times of the large ones."""
    study = scaling_studies.draw_study(seed)
    folder.mkdir(parents=True, exist_ok=True)
    for ranks in MEASURED:
        with tempfile.TemporaryDirectory() as scratch:
            trace = Path(scratch, "trace")
            study.write(ranks, trace)
            harness.run([landfall, "summary", trace, "--json", "-o", folder / f"{ranks}.json"])
    truth = {
        "program": study.drawn.program.name,
        "faults": study.faults,
        "is_fixed_size": study.is_fixed_size,
        "seconds": {ranks: study.seconds_on(ranks) for ranks in PREDICTED},
    }
    (folder / "truth.json").write_text(json.dumps(truth))


def score(seed, cache, landfall):
    folder = cache / f"seed-{seed}"
    if not (folder / "truth.json").exists():
        simulate_study(seed, folder, landfall)
    truth = json.loads((folder / "truth.json").read_text())
    summaries = [folder / f"{ranks}.json" for ranks in MEASURED]
    sizes = ",".join(map(str, PREDICTED))
    said = json.loads(harness.run([landfall, "scale", *summaries, "--to", sizes, "--json"]).stdout)
    pairs = [(row, truth["seconds"][str(row["ranks"])]) for row in said["predicted"]]
    return Scored(
        seed,
        truth,
        errors=[row["seconds"] / true - 1 for row, true in pairs],
        in_range=[row["low_s"] <= true <= row["high_s"] for row, true in pairs],
        widths=[row["high_s"] / row["low_s"] for row, _ in pairs],
        tells_problem=(said["problem"] == "fixed") == truth["is_fixed_size"],
    )


def share(flags):
    flags = list(flags)
    return f"{sum(flags)}/{len(flags)} {sum(flags) / len(flags):4.0%}"


def print_cells(label, cells):
    print(f"{label:16}" + "".join(f"{cell:>16}" for cell in cells))


def print_row(label, scores):
    errors = [abs(error) for each in scores for error in each.errors]
    cells = [
        share(each.is_close for each in scores),
        share(error <= TOLERANCE for error in errors),
        f"{statistics.median(errors):.1%}",
        share(flag for each in scores for flag in each.in_range),
        f"{statistics.median(width for each in scores for width in each.widths):.2f}",
        share(each.tells_problem for each in scores),
    ]
    print_cells(label, cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="studies that it already holds are reused")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, required=True, help="how many seeds")
    parser.add_argument("--landfall", type=Path, default=harness.LANDFALL)
    options = parser.parse_args()
    groups = defaultdict(list)
    for seed in range(options.first, options.first + options.count):
        scored = score(seed, options.folder, options.landfall)
        truth = scored.truth
        problem = "fixed" if truth["is_fixed_size"] else "growing"
        faults = "with a fault" if truth["faults"] else "without a fault"
        for order, label in enumerate(["all", problem, faults, truth["program"]]):
            groups[order, label].append(scored)
        if not scored.is_close:
            errors = " and ".join(f"{error:+.0%}" for error in scored.errors)
            words = ", ".join([truth["program"], problem, *truth["faults"]])
            print(f"seed {seed} ({words}): {errors}", flush=True)
    titles = [
        "both within 15%",
        "each",
        "median error",
        "in its range",
        "high / low",
        "problem told",
    ]
    print_cells("", titles)
    for (_, label), scores in sorted(groups.items()):
        print_row(label, scores)


if __name__ == "__main__":
    main()
