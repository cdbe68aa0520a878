#!/usr/bin/python3
"""Scores `landfall summary` on simulated runs, whose faults and true gains are known."""

import argparse
import json
import math
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(TESTS / "support"), str(TESTS / "cluster")]
import generate  # noqa: E402
import harness  # noqa: E402
import scoring  # noqa: E402
import simulated_runs  # noqa: E402

#: A right finding is listed too if its gain is further off than this.
POOR_GAIN = 0.15


@dataclass
class Scored:
    run: simulated_runs.Run
    form: str
    findings: list[dict]
    outcome: scoring.Outcome


def score(run, form, landfall):
    summary = harness.run([landfall, "summary", run.archive(form), "--json"], timeout=600)
    findings = json.loads(summary.stdout)["findings"]
    return Scored(run, form, findings, scoring.judge(run.truth, findings))


def share(count, total):
    return f"{count}/{total} {count / total:4.0%}" if total else "-"


def print_row(label, scores):
    faulty = [each.outcome for each in scores if each.outcome.group == "faulty"]
    healthy = [each.outcome for each in scores if each.outcome.group == "healthy"]
    errors = sorted(each.gain_error for each in faulty if each.gain_error is not None)
    cells = [
        share(sum(each.is_right for each in faulty), len(faulty)),
        share(sum(each.flaw not in ("kind", "nothing found") for each in faulty), len(faulty)),
        f"{statistics.median(errors):.1%}" if errors else "-",
        f"{errors[math.ceil(0.9 * len(errors)) - 1]:.1%}" if errors else "-",
        share(sum(not each.is_right for each in healthy), len(healthy)),
    ]
    print_cells(label, cells)


def print_cells(label, cells):
    print(f"{label:20}" + "".join(f"{cell:>16}" for cell in cells))


def print_table(form, scores):
    unscored = sum(each.outcome.group == "unscored" for each in scores)
    print(
        f"\n{len(scores)} runs as {form} archives; {unscored} are neither healthy nor faulty enough"
    )
    print_cells("", ["kind and place", "kind", "median error", "90th percentile", "false findings"])
    print_row("all", scores)
    by_fault, by_program = defaultdict(list), defaultdict(list)
    for each in scores:
        by_program[each.run.truth["program"]].append(each)
        if each.outcome.fault:
            by_fault[each.outcome.fault["name"]].append(each)
    for groups in (by_fault, by_program):
        print()
        for label in sorted(groups):
            print_row(label, groups[label])


def claim(item, words):
    """The kind, gain and place of a fault or of a finding."""
    gain = "no gain" if item["gain_s"] is None else f"gain {item['gain_s']:.3g} s"
    parts = [item["kind"], gain]
    for noun in ("ranks", "hosts"):
        if culprits := [str(each) for each in item.get(f"culprit_{noun}", [])]:
            more = f" ... ({len(culprits)})" if len(culprits) > 6 else ""
            parts.append(f"{noun} {' '.join(culprits[:6])}{more}")
    return ", ".join([*parts, *words])


def print_miss(scored):
    outcome = scored.outcome
    print(f"\n{simulated_runs.describe(scored.run)}")
    print(f"  {scored.form}: {outcome.flaw or f'the gain is {outcome.gain_error:.0%} off'}")
    for fault in scored.run.truth["faults"]:
        words = [f"in {fault['function']}"] if fault["function"] else []
        words += [f"from step {fault['first_step']}"] if fault["first_step"] > 1 else []
        print(f"  truth: {claim(fault, words)}")
    for finding in scored.findings[:2]:
        print(f"  said:  {claim(finding, [repr(finding['title'])])}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    generate.add_choice_of_runs(parser)
    parser.add_argument("--landfall", type=Path, default=harness.LANDFALL)
    parser.add_argument("--form", choices=simulated_runs.FORMS, help="only this form of archive")
    parser.add_argument("--fault", nargs="+", help="only runs with one of these faults, or `none`")
    options = parser.parse_args()
    forms = [options.form] if options.form else simulated_runs.FORMS

    def score_forms(run):
        names = {fault["name"] for fault in run.truth["faults"]} or {"none"}
        if options.fault and names.isdisjoint(options.fault):
            return []
        return [score(run, form, options.landfall) for form in forms]

    scores = [each for run in generate.for_each_run(parser, options, score_forms) for each in run]
    for each in scores:
        if each.outcome.flaw or (each.outcome.gain_error or 0) > POOR_GAIN:
            print_miss(each)
    for form in forms:
        print_table(form, [each for each in scores if each.form == form])


if __name__ == "__main__":
    main()
