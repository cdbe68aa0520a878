"""The ledger of real jobs, against the programs' own clocks."""

import datetime
import time

import pytest
from pytest import approx

from jobs import clean_summary


@pytest.mark.parametrize("case, heading", [("napping", "waiting_s"), ("sleeping", "idle_s")])
def test_a_rank_that_sleeps_does_not_compute(open_mpi, folder, case, heading):
    before = time.time()
    printed = open_mpi.trace(folder, 2, f"naps {case}").stdout
    timers = [line.split() for line in printed.splitlines() if line.startswith("timed")]
    seconds = {int(rank): float(end) - float(begin) for _, rank, begin, end in timers}
    summary = clean_summary(folder)
    ledger = summary["ledger"]
    assert ledger["held_s"] == approx(2 * summary["run"]["working_s"])
    assert ledger["held_s"] >= sum(seconds.values())
    assert ledger[heading] == approx(seconds[0], rel=0.2)
    assert ledger["computing_s"] == approx(seconds[1], rel=0.2)
    assert "compute for only" in summary["verdict"] or summary["findings"]

    started = datetime.datetime.fromisoformat(summary["job"]["started"]).timestamp()
    assert before - 1 <= started <= time.time()
    assert summary["job"]["hosts"] == 1
