"""Each puzzle of the catalogue, run for real: its first finding, its gain, and its twin.

Just how close the gains come is measured by tests/bench/prediction/puzzles.py.
"""

import pytest
from catalogue import CPUS, PUZZLES
from harness import SAMPLES, mpirun, start, stop, summary, trace
from puzzle_runs import Repeats, needs_samples, slow_link

pytestmark = [
    needs_samples,
    pytest.mark.skipif(len(CPUS) < 2, reason="two ranks need two CPUs"),
]

# What the sample's source implies.
EVIDENCE = {
    "slow rank": {"shape": "steady", "rank": 4},
    "fixed order": {"pattern": "fixed_order"},
    "chain of sends": {"pattern": "chain_of_sends", "bytes": 8000, "eager_limit_bytes": 4096},
    "grid of sends": {"pattern": "chain_of_sends"},
    "repeated set-up": {"operations": 16000, "could_be": 4},
    "pile by tag": {"cause": "order", "deepest": 15000},
    "ignored messages": {"cause": "never_received"},
    "long waitany": {"cause": "long_list", "deepest": 30000},
    "no brake": {"cause": "no_brake"},
    "hiccups": {"contrast": "outliers"},
    "strided type": {"contrast": "datatype"},
    "algorithm cliff": {"contrast": "cliff", "bytes": 70000},
    "needless sync": {"calls": 400},
    "frequent output": {"patterns": "in_steps", "steps_with_io": 100},
    "tiny reads": {"reads": 6_000_000, "read_bytes": 6_000_000},
    "bound threads": {"shared_with": "own_threads", "allowed_hardware_threads": 1},
    "whole field": {"limit": "bandwidth"},
    "sends first": {"pattern": "cycle_of_sends", "cycle": [0, 1], "eager_limit_bytes": 4096},
    "dropped requests": {"pattern": "never_completed", "count": 200},
}
# How far a gain may be from the time that the remedy saves, and one run of a twin from another.
GAIN_AGREEMENT = 0.25
TWINS_AGREEMENT = 0.1
# Wrong code costs no time, and a costly call has no known fix to replay.
WITHOUT_GAIN = {"unsafe_exchange", "costly_call"}
# Their ranks sleep in the kernel or in a barrier of threads, so low CPU time is no sign of a
# disturbance. They need only have kept one CPU busy in all.
IDLE_AT_TIMES = {"small writes", "bound threads"}


def command_of(name, healthy):
    launcher, *program = PUZZLES[name].command(healthy)
    return slow_link(launcher) if PUZZLES[name].needs_slow_link else launcher, *program


def repeats_of(folder, name, healthy, **options):
    shared_cpus = 1 if name in IDLE_AT_TIMES else 0
    command = command_of(name, healthy)
    return Repeats(folder, *command, by="run_s", shared_cpus=shared_cpus, **options)


@pytest.mark.parametrize("name", sorted(PUZZLES))
def test_the_fault_comes_first_and_its_remedy_ends_it(tmp_path, name):
    # A hiccup is a timer's signal, and counts only if it arrives while the rank is in MPI_Waitall.
    given = (lambda run: len(run.get("stood_still_s", [])) >= 2) if name == "hiccups" else bool
    faulty = repeats_of(tmp_path, name, healthy=False, given=given)
    finding = faulty.median.first(PUZZLES[name].kind)
    assert EVIDENCE.get(name, {}).items() <= finding["evidence"].items()
    assert (finding["gain_s"] is None) == (finding["kind"] in WITHOUT_GAIN)

    twins = repeats_of(tmp_path, name, healthy=True)
    assert twins.usual_kinds == [], twins.median.summary["findings"]
    # What a costly call takes on each rank is what the run saves without it.
    is_costly = finding["kind"] == "costly_call"
    saved = finding["seconds"] / len(finding["ranks"]) if is_costly else finding["gain_s"]
    if saved:
        # The oracle is the samples' own timer. A disturbance can only lengthen a twin.
        before, after = (max(run.measured["run_s"]) for run in (faulty.median, twins[0]))
        room = GAIN_AGREEMENT * (before - after) + TWINS_AGREEMENT * after
        assert saved == pytest.approx(before - after, abs=room)


# A send that comes just after its receiver has left MPI really stalls, until that rank is back.
@pytest.mark.parametrize("mode, true", [("small", set()), ("irecv-first", {"stalled_progress"})])
def test_the_other_remedies_for_a_chain_of_sends(tmp_path, mode, true):
    twins = Repeats(tmp_path, PUZZLES["chain of sends"].launcher, "chain", mode, by="run_s")
    assert set(twins.usual_kinds) <= true


def test_a_bound_rank_loses_its_cpu_to_another_process(tmp_path):
    on_one_cpu = ["taskset", "--cpu-list", CPUS[0]]
    other = start([*on_one_cpu, "timeout", 60, "sh", "-c", "while :; do :; done"])
    try:
        launcher = [*on_one_cpu, *mpirun(1, "--bind-to", "none")]
        trace(tmp_path / "trace", launcher, SAMPLES / "unsafe", "sendrecv")
    finally:
        stop(other)
    finding = summary(tmp_path / "trace")["findings"][0]
    assert finding["evidence"]["shared_with"] == "other_processes"
    assert f"bound to CPU {CPUS[0]}" in finding["summary"]
