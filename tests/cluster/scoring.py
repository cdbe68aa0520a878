"""Holds Landfall's findings on a simulated run against the truth."""

import json
from dataclasses import dataclass

#: A fault that is worth less of its run need not be found.
SCORED_SHARE = 0.1
#: Of two faults, the lesser may come first if it is worth this share of the greater.
NEAR_TIE = 0.8


@dataclass
class Outcome:
    #: "faulty", "healthy", or "unscored" for a run that is neither.
    group: str
    is_right: bool = False
    #: The fault that was found, or else the one that should have been.
    fault: dict | None = None
    #: What a miss has wrong: "nothing found", "kind", "ranks", "hosts", "function", "false finding".
    flaw: str | None = None
    #: Relative to the true gain, where the finding is right and its fix restores the twin.
    gain_error: float | None = None


def flaw_of(finding, fault):
    """None if the finding has the fault's kind and its place."""
    if finding["kind"] != fault["kind"]:
        return "kind"
    if fault["culprit_ranks"] and sorted(finding["culprit_ranks"]) != fault["culprit_ranks"]:
        return "ranks"
    hosts = finding.get("culprit_hosts", [])
    # A trace need not tell one slow core from one rank that has more of everything to do.
    if hosts != fault["culprit_hosts"] and (hosts or fault["name"] != "slow_core"):
        return "hosts"
    told = json.dumps([finding[key] for key in ("title", "summary", "advice")])
    if fault["function"] and fault["function"] not in told:
        return "function"
    return None


def gain_of_the_twin(finding, fault):
    """A finding may give two gains: without the extra work, and with it spread over all ranks."""
    spread = finding.get("evidence", {}).get("gain_if_spread_s")
    return spread if spread and fault["twin_spreads_work"] else finding["gain_s"] or 0


def faults_to_find(truth):
    """Those of which the first finding must be one, the greatest first."""
    least = max([SCORED_SHARE, *(NEAR_TIE * fault["gain_share"] for fault in truth["faults"])])
    faults = [fault for fault in truth["faults"] if fault["gain_share"] >= least]
    # Communication is no finding unless it binds the run.
    if truth["health"] != "communication_bound":
        return [fault for fault in faults if fault["kind"] != "communication_bound"]
    return faults


def judge(truth, findings):
    if not truth["faults"] and truth["health"] == "healthy":
        return Outcome("healthy", not findings, flaw="false finding" if findings else None)
    faults = faults_to_find(truth)
    if not faults:
        return Outcome("unscored")
    if not findings:
        return Outcome("faulty", fault=faults[0], flaw="nothing found")
    first = findings[0]
    for fault in faults:
        if flaw_of(first, fault) is None:
            error = abs(gain_of_the_twin(first, fault) / fault["gain_s"] - 1)
            return Outcome("faulty", True, fault, None, error if fault["restores_twin"] else None)
    return Outcome("faulty", fault=faults[0], flaw=flaw_of(first, faults[0]))
