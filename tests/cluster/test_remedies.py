"""A user who does what the first finding says is rid of nine tenths of the loss.

Each remedy knows only the finding, and never the fault. The loss is measured by the ranks' own
clocks, which have none of a real machine's noise.
"""

import random

import harness
import named_cases
import pytest
from named_cases import extra_work
from scenarios import Case, Fault, Machine, Noise, Program, Scenario, Slowing
from scenarios import limiting, placing, simulate
from simulated_runs import write_run

RANKS = 64
#: The share of the fault's loss that a remedy may leave.
MOST_LEFT = 0.1


def solver(bytes=40_000):
    machine = Machine.of(hosts=8, cores=8, eager_limit=16384)
    return Scenario(machine, Program("stencil", [8, 8], 20, 5e-3, bytes), Noise(4, 0.01))


def take_off_the_extra_work(finding, scenario):
    scenario.slowings.append(Slowing(finding["culprit_ranks"], 1 / finding["evidence"]["factor"]))


def replace_the_hosts(finding, scenario):
    """A new host has sound cores and a sound link."""
    machine = scenario.machine
    for host in map(machine.host_names.index, finding["culprit_hosts"]):
        machine.link_bandwidths[host] = max(machine.link_bandwidths)
        for slow in scenario.slowings:
            slow.ranks = [rank for rank in slow.ranks if machine.host_of_rank[rank] != host]


def fill_one_host_after_another(_finding, scenario):
    machine = scenario.machine
    machine.place(sorted(range(RANKS), key=lambda rank: machine.host_of_rank[rank]))


def choose_another_algorithm(finding, scenario):
    if "MPI_Allreduce" in finding["title"]:
        scenario.algorithms.allreduce = "recursive_doubling"


def remedy_for(finding):
    if finding["culprit_hosts"]:
        return replace_the_hosts
    return {
        "load_imbalance": take_off_the_extra_work,
        "placement": fill_one_host_after_another,
        "slow_collective": choose_another_algorithm,
    }[finding["kind"]]


LINEAR = named_cases.CASES["linear_allreduce"]
SHUFFLED = random.Random(1).sample(range(RANKS), RANKS)
CASES = {
    "heavy rank": (solver(), extra_work("heavy_rank", [27], 1.5)),
    "heavy edge": (solver(), extra_work("heavy_pattern", list(range(0, RANKS, 8)), 1.4)),
    "slow host": (solver(), extra_work("slow_host", list(range(24, 32)), 1.3)),
    "slow link": (
        solver(),
        Fault("slow_link", "slow_transfer", limiting("link_bandwidths", 5, 0.25e9)),
    ),
    "scattered ranks": (
        solver(bytes=1_000_000),
        Fault("scattered", "placement", placing(SHUFFLED)),
    ),
    # It takes 256 ranks for a linear algorithm to be far slower than a tree.
    "linear Allreduce": (LINEAR.twin, *LINEAR.faults),
}


def findings_of(case, folder):
    run = write_run(case, folder)
    return run.truth["working_s"], harness.summary(run.archive("own"))["findings"]


@pytest.mark.parametrize("name", CASES)
def test_the_remedy_leaves_a_tenth_of_the_loss_at_most_and_no_finding(tmp_path, name):
    twin, fault = CASES[name]
    faulty = Case(twin, [fault])
    before, (finding, *_) = findings_of(faulty, tmp_path / "faulty")
    assert finding["kind"] == fault.kind

    mended = faulty.scenario()
    remedy_for(finding)(finding, mended)
    after, findings = findings_of(Case(mended, []), tmp_path / "mended")
    healthy = simulate(twin).seconds
    assert after - healthy < MOST_LEFT * (before - healthy)
    assert findings == []
