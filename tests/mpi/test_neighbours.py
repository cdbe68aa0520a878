"""Neighbourhood collectives, the bytes of all collectives, and nonblocking ones that stall."""

import pytest

import harness
from jobs import Mpi, clean_summary
from waits import (
    accesses,
    assert_rank_0_waits_for_rank_1,
    deadlock_of,
    lateness,
    of_kind,
    stuck_calls,
    waiting_in,
)

YIELDING = ["--mca", "mpi_yield_when_idle", 1]


def matrix_of(summary):
    return {(row["sender"], row["receiver"]): row["bytes"] for row in summary["collective_matrix"]}


def test_each_topology_and_form_has_bytes_by_neighbour(mpi, folder):
    mpi.trace(folder, 3, "neighbours topologies")
    chain = {(0, 1): 4, (1, 0): 4, (1, 2): 4, (2, 1): 4}
    ring = {(0, 1): 8 + 80, (1, 2): 16 + 80, (2, 0): 24 + 80}
    star = {(0, 1): 100, (0, 2): 100, (1, 0): 100, (2, 0): 100}
    pairs = {*chain, *ring, *star}
    expected = {pair: sum(one.get(pair, 0) for one in (chain, ring, star)) for pair in pairs}
    summary = clean_summary(folder)
    assert matrix_of(summary) == expected
    assert summary["traffic"]["collective_bytes"] == sum(expected.values())
    assert summary["unknown_s"] == 0
    for rank in range(3):
        received = sum(int(row["bytes_in"]) for row in accesses(folder, rank))
        assert received == sum(size for (_, to), size in expected.items() if to == rank)


def test_the_matrix_has_the_collectives_whose_shares_are_known(mpi, folder):
    mpi.trace(folder, 3, "neighbours shares")
    expected = {
        (sender, to): 4 + (24 if sender != to else 0) + (100 if sender == 1 else 0)
        for sender in range(3)
        for to in range(3)
    }
    summary = clean_summary(folder)
    assert matrix_of(summary) == expected
    assert summary["traffic"]["collective_bytes"] == sum(expected.values()) + 9 * 200


def test_a_late_neighbour_is_waited_for(mpi, folder):
    output = mpi.trace(folder, 2, "neighbours late_neighbour")
    assert_rank_0_waits_for_rank_1(folder, output, "MPI_Neighbor_allgather")


def test_a_rank_waits_for_its_neighbours_and_not_for_its_communicator(open_mpi, folder):
    output = open_mpi.trace(folder, 4, "neighbours late_neighbour", *YIELDING)
    for rank, neighbours in enumerate([[1], [0, 2], [1, 3], [2]]):
        waited = waiting_in(folder, rank, "MPI_Neighbor_allgather")
        assert waited == pytest.approx(lateness(output, rank, neighbours), abs=0.05)


@pytest.mark.parametrize(
    "name, form",
    [("openmpi", "blocking"), ("openmpi", "nonblocking"), ("mpich", "persistent")],
)
def test_a_late_destination_is_waited_for(folder, name, form):
    output = Mpi(name).trace(folder, 2, f"neighbours late_destination {form}")
    summary = assert_rank_0_waits_for_rank_1(folder, output, "MPI_(Neighbor_alltoall|Wait)")
    assert summary["causes"][0]["ranks"] == [1]
    assert of_kind(summary, "collective_imbalance")["culprit_ranks"] == [1]


@pytest.mark.parametrize("form, call", [("blocking", "Neighbor_alltoall"), ("nonblocking", "Wait")])
def test_a_destination_that_never_comes_is_a_deadlock(open_mpi, folder, form, call):
    deadlock = deadlock_of(open_mpi, folder, 3, f"neighbours absent_destination {form}")
    assert stuck_calls(deadlock) == {0: f"MPI_{call}", 1: "MPI_Recv"}


def test_one_exchange_too_many_is_a_deadlock(mpi, folder):
    deadlock = deadlock_of(mpi, folder, 2, "neighbours one_exchange_more")
    assert stuck_calls(deadlock) == {0: "MPI_Neighbor_allgather", 1: "MPI_Barrier"}


@pytest.mark.parametrize("ranks, rank_0", [(2, " waits"), (4, "")])
def test_a_rarely_tested_collective_is_a_stall_and_testing_often_helps(
    open_mpi, tmp_path, ranks, rank_0
):
    def summary_with(piece):
        folder = tmp_path / str(piece)
        open_mpi.trace(folder, ranks, f"neighbours tested_reduction {piece}{rank_0}", *YIELDING)
        return harness.summary(folder)

    rarely, often = summary_with(20_000), summary_with(100)
    finding = rarely["findings"][0]
    assert finding["title"] == "MPI_Iallreduce advances only when its ranks enter MPI"
    assert finding["kind"] == "stalled_progress" and 1 in finding["evidence"]["absent_ranks"]
    assert finding["evidence"]["worst_tests"] >= 1
    assert often["run"]["working_s"] < 0.7 * rarely["run"]["working_s"]
