"""Outputs stay small however many call paths a run has, and however deep. Their totals stay exact."""

import json
import random
from collections import Counter
from dataclasses import dataclass

import otf2
import pytest
from otf2.enums import CollectiveOp, Paradigm
from pytest import approx

from archives import MS, Names, checked, define_world
from harness import BUILD, LANDFALL, SOURCE, landfall, mpirun, run, summary, trace

MB = 1_000_000
US = MS // 1000
OPERATIONS = {"MPI_Barrier": CollectiveOp.BARRIER, "MPI_Allreduce": CollectiveOp.ALLREDUCE}

needs_open_mpi = pytest.mark.skipif(
    not (BUILD / "lib" / "liblandfall-openmpi.so").exists(), reason="built without Open MPI"
)


@dataclass
class Visit:
    """Under `regions`, one rank computes for `late` while the other already waits in `call`."""

    regions: tuple
    call: str = "MPI_Barrier"
    late: int = 10 * US
    late_rank: int = 0


def write_visits(folder, visits):
    """Each call ends 1 us after its last rank has come. Two ranks make each visit in turn."""
    with otf2.writer.open(str(folder), timer_resolution=1000 * MS) as archive:
        locations, world = define_world(archive.definitions, 2, Names())
        names = sorted({name for visit in visits for name in visit.regions})
        regions = {name: archive.definitions.region(name) for name in names}
        for call in OPERATIONS:
            regions[call] = archive.definitions.region(call, paradigm=Paradigm.MPI)
        for rank, location in enumerate(locations):
            events = archive.event_writer_from_location(location)
            now, stack = 0, []
            for visit in visits:
                while tuple(stack) != visit.regions[: len(stack)]:
                    events.leave(now, regions[stack.pop()])
                for name in visit.regions[len(stack) :]:
                    events.enter(now, regions[name])
                    stack.append(name)
                begin = now + (visit.late if rank == visit.late_rank else 0)
                now += visit.late + US
                events.enter(begin, regions[visit.call])
                events.mpi_collective_begin(begin)
                events.mpi_collective_end(now, OPERATIONS[visit.call], world, 0, 0, 0)
                events.leave(now, regions[visit.call])
            for name in reversed(stack):
                events.leave(now, regions[name])
    return folder


def random_visits(seed):
    """More paths than are listed, or fewer but so deep that their frames are too many."""
    generator = random.Random(seed)
    count, depth = generator.choice([(2500, 1), (700, 80)])
    outer = tuple(f"outer{level}" for level in range(depth))
    return [
        Visit(
            (*outer, f"group{number // 50}", f"leaf{number % 50}"),
            generator.choice(list(OPERATIONS)),
            generator.choice([5, 5, generator.randrange(1, 500)]) * US,
            generator.randrange(2),
        )
        for number in range(count)
    ]


def sums(rows, key):
    total = Counter()
    for row in rows:
        total[row["call"]] += row[key]
    return total


def seconds_in_calls(visits):
    total = Counter()
    for visit in visits:
        total[visit.call] += (visit.late + 2 * US) / (1000 * MS)
    return total


def names_of(frames):
    return tuple(frame["function"] for frame in frames)


@pytest.mark.parametrize("seed", [0, 1, 2, 5])
def test_the_cheapest_paths_are_merged_and_the_totals_stay_exact(tmp_path, seed):
    visits = random_visits(seed)
    result = summary(write_visits(tmp_path / "trace", visits))
    paths = result["call_paths"]
    assert sums(paths, "count") == Counter(2 * [visit.call for visit in visits])
    assert sums(paths, "total_s") == approx(seconds_in_calls(visits), abs=1e-10)

    listed = {names_of(row["frames"]) for row in paths if "merged" not in row}
    merged = [visit for visit in visits if visit.regions not in listed]
    assert len(listed) + len(merged) == len(visits) and 250 < len(listed) < len(visits)
    assert result["merged"]["call_paths"] == len(merged) == sum(r.get("merged", 0) for r in paths)
    cheapest_listed = min(visit.late for visit in visits if visit.regions in listed)
    assert max(visit.late for visit in merged) <= cheapest_listed

    critical = result["critical_path"]
    assert sum(step["seconds"] for step in critical["steps"]) == approx(critical["length_s"])
    outside = sum(row["total_s"] for row in result["stretches"])
    assert outside == approx(result["sampling"]["outside_mpi_s"])
    assert sum(row["waiting_s"] for row in result["causes"]) == approx(
        result["split"]["late_peer_s"]
    )


@pytest.fixture(scope="module")
def wide_visits():
    return [Visit((f"group{n // 50}", f"leaf{n % 50}"), late=(10 + n) * US) for n in range(2500)]


@pytest.fixture(scope="module")
def wide(wide_visits, tmp_path_factory):
    return write_visits(tmp_path_factory.mktemp("wide") / "trace", wide_visits)


def test_all_has_every_row_and_a_merged_summary_fits_the_schema(wide):
    everything = summary(wide, "--all")
    assert everything["merged"] == {} and len(everything["call_paths"]) == 2500
    assert len(everything["stretches"]) >= 2499
    assert sum(len(finding["call_paths"]) for finding in everything["findings"]) > 100
    assert all(finding["left_out"] == {} for finding in everything["findings"])

    bounded = checked(landfall("summary", wide, "--json").stdout)
    assert bounded["call_paths"][:-1] == everything["call_paths"][:2000]
    for finding, whole in zip(bounded["findings"], everything["findings"], strict=True):
        left_out = finding["left_out"].get("call_paths", 0)
        assert len(finding["call_paths"]) + left_out == len(whole["call_paths"])


def test_compare_pairs_a_path_that_only_one_runs_summary_would_list(wide, wide_visits, tmp_path):
    # The second cheapest path becomes the costliest, and all others change a little.
    visits = [Visit(visit.regions, late=visit.late + US) for visit in wide_visits]
    visits[1].late = 100 * MS
    changed = write_visits(tmp_path / "changed", visits)
    result = checked(landfall("compare", wide, changed, "--json").stdout)
    first, *_, last = paths = result["call_paths"]
    assert names_of(first["a_frames"]) == names_of(first["b_frames"]) == visits[1].regions
    assert (first["a_total_s"], first["b_total_s"]) == approx((13e-6, 0.100002))
    assert last["merged"] == result["merged"]["call_paths"] == 500
    assert (last["a_count"], last["b_count"], last["change_s"]) == (1000, 1000, approx(500e-6))
    assert sums(paths, "a_total_s") == approx(seconds_in_calls(wide_visits))
    assert sums(paths, "b_total_s") == approx(seconds_in_calls(visits))
    everything = json.loads(landfall("compare", wide, changed, "--json", "--all").stdout)
    assert everything["merged"] == {} and len(everything["call_paths"]) == 2500


def assert_outputs_are_small(folder):
    for words, most in [
        (["summary", folder, "--json"], 10 * MB),
        (["compare", folder, folder, "--json"], 10 * MB),
        (["export", folder, "--to", "html"], 2 * MB),
        (["summary", folder], 20_000),
        (["compare", folder, folder], 20_000),
        (["predict", folder], 20_000),
        (["predict", folder, "--json"], 20_000),
    ]:
        assert len(landfall(*words).stdout) < most, words


@pytest.mark.parametrize("chains, depth", [(1, 1000), (1, 5000), (40, 300)])
def test_deeply_nested_regions_give_small_outputs(tmp_path, chains, depth):
    names = [f"level{level}" for level in range(depth)]
    step = chains * depth // 1000
    visits = [
        Visit((f"chain{chain}", *names[:level]), late=MS if level > depth - step else US)
        for chain in range(chains)
        for level in range(depth, 0, -step)
    ]
    assert_outputs_are_small(write_visits(tmp_path / "trace", visits))


@needs_open_mpi
def test_a_real_job_with_many_paths_gives_small_outputs(tmp_path):
    program = tmp_path / "many"
    run(["mpicc.openmpi", "-g", SOURCE / "tests" / "mpi" / "stacks" / "many.c", "-o", program])
    trace(tmp_path / "trace", mpirun(1), program, 14)
    assert_outputs_are_small(tmp_path / "trace")
    assert sums(summary(tmp_path / "trace")["call_paths"], "count")["MPI_Barrier"] == 2**14


@needs_open_mpi
@pytest.mark.parametrize("seed", [0, 1])
def test_several_processes_merge_the_same_rows(wide, tmp_path, seed):
    folder = write_visits(tmp_path / "trace", random_visits(seed))
    for words in (["summary", folder, "--json"], ["compare", folder, wide, "--json"]):
        alone = landfall(*words).stdout
        assert "call_paths" in json.loads(alone)["merged"]
        assert run([*mpirun(2), LANDFALL, *words, "--parallel"]).stdout == alone
