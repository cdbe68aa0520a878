"""A slow gather, oversubscription, late peers and a deadlock.

Each sample is run for real: its finding, its healthy twin, and every piece of advice.
"""

import json
import time

import pytest
from catalogue import CPUS, on_two_cpus
from harness import LANDFALL, SAMPLES, landfall, mpirun, start, stop, summary, trace
from puzzle_runs import AGREEMENT, Repeats, needs_samples, traced, typical

pytestmark = needs_samples

needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="two ranks need two CPUs")
# The sample's ten rounds each wait for 20 ms.
EXPECTED_WAIT = 0.2


def test_compare_shows_the_changed_gather_and_its_setting(tmp_path):
    def gathers(algorithm):
        settings = ["--mca", "coll_tuned_use_dynamic_rules", "1"]
        settings += ["--mca", "coll_tuned_gather_algorithm", algorithm]
        return typical(
            tmp_path,
            on_two_cpus(8, "--mca", "mpi_yield_when_idle", "1", *settings),
            "gather",
            "gather",
            500,
            by="elapsed_s",
            shared_cpus=len(CPUS),
        )

    in_turn = gathers(3)
    tree = gathers(2)
    assert max(tree.measured["elapsed_s"]) < max(in_turn.measured["elapsed_s"]) / 2
    comparison = json.loads(landfall("compare", tree.folder, in_turn.folder, "--json").stdout)
    gather = next(row for row in comparison["calls"] if row["name"] == "MPI_Gather")
    assert gather["b_total_s"] > gather["a_total_s"]
    assert "coll_tuned_gather_algorithm" in [row["name"] for row in comparison["settings"]]
    assert "slow_collective" not in in_turn.kinds, "the ranks are starved, so nothing is proven"


def test_spinning_ranks_starve_each_other_and_yielding_helps(tmp_path):
    spinning = traced(
        tmp_path,
        on_two_cpus(4, "--mca", "mpi_yield_when_idle", "0"),
        "crowded",
        shared_cpus=len(CPUS),
    )
    finding = spinning.first("oversubscription")
    assert finding["seconds"] == pytest.approx(
        spinning.measured.total("run_queue_wait_s"), rel=AGREEMENT
    )
    assert finding["evidence"]["allowed_hardware_threads"] == len(CPUS)
    assert "mpi_yield_when_idle 1" in finding["advice"]
    assert spinning.kinds == ["oversubscription"]

    yielding = typical(
        tmp_path,
        on_two_cpus(4, "--mca", "mpi_yield_when_idle", "1"),
        "crowded",
        shared_cpus=len(CPUS),
        by="loop_s",
    )
    assert yielding.measured.median("loop_s") < spinning.measured.median("loop_s") / 2
    assert "yield" not in yielding.first("oversubscription")["advice"]


@needs_two_cpus
def test_a_binding_wide_enough_for_each_rank_is_no_oversubscription(tmp_path):
    on_one_cpu = ["taskset", "--cpu-list", CPUS[0], *mpirun(2, "--bind-to", "none")]
    narrow = traced(tmp_path, on_one_cpu, "crowded", "allreduce", 50, shared_cpus=1)
    assert "wider binding" in narrow.first("oversubscription")["advice"]
    assert Repeats(tmp_path, on_two_cpus(2), "crowded", by="loop_s").usual_kinds == []


@needs_two_cpus
@pytest.mark.parametrize(
    "mode, kind, late_rank, cause",
    [
        ("late-sender", "late_sender", 0, "late_sender"),
        ("late-receiver", "late_receiver", 1, "late_receiver"),
        ("imbalance", "collective_imbalance", 0, "load_imbalance"),
        ("uneven", "late_sender", 0, "load_imbalance"),
    ],
)
def test_a_late_peer_is_named(tmp_path, mode, kind, late_rank, cause):
    run = traced(tmp_path, mpirun(2), "late_peer", mode)
    first = run.first(cause)
    assert first["culprit_ranks"] == [late_rank]
    assert ("Move work" in first["advice"]) == (cause == "load_imbalance")
    waiting = run.summary["findings"][run.kinds.index(kind)]
    assert waiting["caused_by"] == (None if kind == cause else 0)
    assert waiting["evidence"]["late_ranks"] == [late_rank]
    assert waiting["seconds"] == pytest.approx(max(run.measured["waited_s"]), rel=AGREEMENT)


@needs_two_cpus
@pytest.mark.parametrize("mode", ["early-sender", "early-receiver", "isend", "balance", "even"])
def test_each_remedy_leaves_a_run_without_findings(tmp_path, mode):
    twins = Repeats(tmp_path, mpirun(2), "late_peer", mode, by="waited_s")
    assert max(twins.median.measured["waited_s"]) < 0.25 * EXPECTED_WAIT
    # A disturbance only adds waiting, so the calmest run shows what the remedy itself leaves.
    left = min(max(run.measured["waited_s"]) - run.measured.time_without_cpus() for run in twins)
    assert left < 0.1 * EXPECTED_WAIT
    assert twins.usual_kinds == []


def test_a_ring_of_sends_is_a_deadlock_while_it_still_runs(tmp_path):
    job = start([*mpirun(3), LANDFALL, "run", "-o", tmp_path / "ring", SAMPLES / "ring"])
    try:
        deadline = time.monotonic() + 60
        while (
            landfall("summary", tmp_path / "ring", "--fail-on", "deadlock", status=None).returncode
            != 3
        ):
            assert time.monotonic() < deadline and job.poll() is None
            time.sleep(0.1)
    finally:
        stop(job)
    finding = summary(tmp_path / "ring")["findings"][0]
    assert (finding["kind"], finding["evidence"]["cycle"]) == ("deadlock", [0, 1, 2])


@pytest.mark.parametrize("mode", ["sendrecv", "irecv-first"])
def test_the_advice_on_a_cycle_of_sends_lets_the_ring_finish(tmp_path, mode):
    trace(tmp_path / "ring", mpirun(3), SAMPLES / "ring", mode)
    result = summary(tmp_path / "ring")
    assert result["run"]["ended"] == "finalized" and result["messages"]["matched"] >= 3
    assert not {"deadlock", "unsafe_exchange"} & {one["kind"] for one in result["findings"]}
