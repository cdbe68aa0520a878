"""Collectives, and the families of calls that are recorded as time."""

import re

import pytest

from jobs import call_counts, clean_summary, envelopes, events

# Bytes sent and received by ranks 0, 1 and 2, worked out by hand from programs/collectives.c.
VOLUMES = {
    "BARRIER": [(0, 0)] * 3,
    "BCAST": [(0, 8), (24, 8), (0, 8)],
    "GATHER": [(8, 0), (8, 24), (8, 0)],
    "GATHERV": [(4, 0), (8, 24), (12, 0)],
    "SCATTER": [(0, 8), (24, 8), (0, 8)],
    "SCATTERV": [(0, 4), (24, 8), (0, 12)],
    "REDUCE": [(8, 0), (8, 24), (8, 0)],
    "ALLREDUCE": [(24, 24)] * 3,
    "ALLGATHER": [(24, 24)] * 3,
    "ALLGATHERV": [(12, 24), (24, 24), (36, 24)],
    "ALLTOALL": [(24, 24)] * 3,
    "ALLTOALLV": [(24, 24)] * 3,
    "ALLTOALLW": [(24, 24)] * 3,
    "REDUCE_SCATTER": [(24, 12), (24, 24), (24, 36)],
    "REDUCE_SCATTER_BLOCK": [(24, 24)] * 3,
    "SCAN": [(24, 8), (16, 16), (8, 24)],
    "EXSCAN": [(16, 0), (8, 8), (0, 16)],
}


def volumes(folder, kind):
    found = {}
    for event in sorted(events(folder), key=lambda event: event.location):
        if event.kind == kind:
            fields = re.search(r"Operation: (\w+),.*Sent: (\d+), Received: (\d+)", event.text)
            found.setdefault(fields[1], []).append((int(fields[2]), int(fields[3])))
    return found


def test_every_collective_has_its_volume_in_both_forms(mpi, folder):
    mpi.trace(folder, 3, "collectives every")
    summary = clean_summary(folder)
    assert volumes(folder, "MPI_COLLECTIVE_END") == VOLUMES
    assert volumes(folder, "NON_BLOCKING_COLLECTIVE_COMPLETE") == VOLUMES
    assert summary["messages"]["matched"] == 0
    assert summary["completions_unknown"] == (3 * len(VOLUMES) if mpi.timing == "reported" else 0)


def test_arguments_that_mpi_ignores_are_never_inspected(mpi, folder):
    mpi.trace(folder, 3, "collectives ignored_arguments")
    assert volumes(folder, "MPI_COLLECTIVE_END") == {
        "ALLGATHER": [(8, 8)] * 3,
        "ALLTOALLV": [(16, 16)] * 3,
        "GATHERV": [(4, 0), (0, 16), (12, 0)],
        "SCATTERV": [(0, 4), (16, 0), (0, 12)],
    }


def test_a_callback_of_the_library_stays_and_only_that_request_goes_untimed(open_mpi, folder):
    open_mpi.trace(folder, 2, "collectives derived_type")
    summary = clean_summary(folder)
    assert summary["run"]["completion_timing"] == "exact"
    assert summary["completions_unknown"] >= 1


def test_one_sided_file_and_neighbourhood_calls_are_time_in_mpi(mpi, folder, tmp_path):
    data = tmp_path / "data"
    mpi.trace(folder, 3, f"collectives other_families {data}")
    assert data.stat().st_size == 2**32 + 12
    once = "Init_thread Cart_create Neighbor_alltoall Ineighbor_alltoall Wait Win_allocate Put"
    once += " Win_free File_open File_write_at_all File_close Finalize"
    expected = {f"MPI_{name}": 3 for name in once.split()}
    assert call_counts(clean_summary(folder)) == {**expected, "MPI_Win_fence": 6}


def test_the_calls_of_mpi_4_give_their_messages(mpi, folder):
    if mpi.is_open_mpi and mpi.version < 5:
        pytest.skip("this library has none of them")
    mpi.trace(folder, 3, "collectives mpi_4")
    clean_summary(folder)
    tags = [1] if mpi.is_open_mpi else [1, 2]
    ring = [(rank, (rank + 1) % 3, tag, 4 * tag) for rank in range(3) for tag in tags]
    assert envelopes(folder) == ring
    assert volumes(folder, "NON_BLOCKING_COLLECTIVE_COMPLETE") == {"ALLREDUCE": [(12, 12)] * 6}
