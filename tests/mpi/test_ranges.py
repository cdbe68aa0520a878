"""Ranges that a program marks with MPI_Pcontrol, and what they are good for."""

import json
import re

import pytest

import harness
from jobs import all_events, call_counts, clean_summary, contents
from marking import own_files, range_counts, ranges


@pytest.fixture(scope="module")
def nested(open_mpi, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nested") / "trace"
    open_mpi.trace(folder, 2, "ranges nested")
    return folder


def test_a_range_lasts_as_long_as_the_programs_clock_says(mpi, folder):
    output = mpi.trace(folder, 1, "ranges timed").stdout
    begin, end = (tuple(map(float, pair)) for pair in re.findall(r"timed 0 (\S+) (\S+)", output))
    assert call_counts(clean_summary(folder))["MPI_Barrier"] == 1
    row = ranges(folder)["nap"]
    assert (row["source"], row["count"]) == ("pcontrol", 1)
    assert end[0] - begin[1] - 2e-5 <= row["total_s"] <= end[1] - begin[0] + 2e-5


def test_they_are_otf2_regions_around_the_calls(open_mpi, folder):
    open_mpi.trace(folder, 1, "ranges timed")
    edges = [(event.kind, event.text.split('"')[1]) for event in all_events(folder, "ENTER|LEAVE")]
    inside = edges[edges.index(("ENTER", "nap")) + 1 : edges.index(("LEAVE", "nap"))]
    assert inside[-2:] == [("ENTER", "MPI_Barrier"), ("LEAVE", "MPI_Barrier")]


def test_a_name_in_writable_memory_counts_once_an_end_repeats_it(mpi, folder):
    mpi.trace(folder, 1, "ranges built_names")
    assert range_counts(folder) == {"level 0": 3, "level 1": 3}


@pytest.mark.parametrize("convert", ["0", "1"])
def test_a_stale_register_gives_no_name_and_still_turns_recording_on(mpi, folder, convert):
    mpi.trace(folder, 1, "ranges stale_registers", env={"LANDFALL_CONVERT": convert})
    counts = call_counts(harness.summary(folder))
    assert (counts["MPI_Barrier"], counts["MPI_Pcontrol"]) == (5, 10) and "MPI_Bcast" not in counts
    assert ranges(folder) == {}
    assert not any(b"SECRET" in data for data in contents(folder).values())


def test_ranges_that_cross_are_made_to_nest(open_mpi, folder):
    open_mpi.trace(folder, 1, "ranges crossed")
    clean_summary(folder)
    assert range_counts(folder) == {"first": 1, "second": 1}


def test_ranges_that_come_very_often_are_folded_and_keep_their_count(open_mpi, folder):
    open_mpi.trace(folder, 1, "ranges very_often 1000000")
    assert range_counts(folder) == {"cell": 1_000_000, "flux": 1_000_000}
    assert len(all_events(folder, "ENTER")) < 100_000


@pytest.mark.parametrize("seed", range(8))
def test_any_mix_of_events_keeps_its_counts_and_its_order(mpich, folder, tmp_path, seed):
    output = mpich.trace(folder, 1, f"ranges at_random {seed} 60000", cwd=tmp_path).stdout
    *entries, written, polls, barriers = map(int, output.split())
    counts = call_counts(clean_summary(folder))
    assert (counts["MPI_Iprobe"], counts["MPI_Barrier"]) == (polls, barriers)
    assert own_files(folder)["random.data"]["written_bytes"] == written
    assert range_counts(folder) == {"all": 1, **{f"r{at}": n for at, n in enumerate(entries)}}


@pytest.mark.parametrize("ending", ["", "killed"])
def test_open_ranges_survive_a_gap_and_a_kill(mpich, folder, ending):
    limited = {"LANDFALL_MAX_SIZE": "1M"}
    mpich.trace(folder, 1, f"ranges long_range 200000 {ending}", env=limited, status=None)
    summary = harness.summary(folder)
    assert summary["run"]["ended"] == ("incomplete" if ending else "finalized")
    after = summary["gap"]["end_s"]
    newest = ranges(folder, "--begin", after)
    sends = next(
        row
        for row in harness.summary(folder, "--begin", after)["calls"]
        if row["name"] == "MPI_Sendrecv_replace"
    )
    assert newest["whole run"]["total_s"] >= newest["exchange"]["total_s"] >= sends["total_s"] > 0


def test_they_can_be_turned_off(open_mpi, folder):
    harness.trace(folder, open_mpi.launcher(1), "--no-ranges", *open_mpi.program("ranges timed"))
    assert ranges(folder) == {}


def test_the_outer_loop_gives_the_steps_and_the_inner_one_is_offered(nested):
    steps = harness.summary(nested)["steps"]
    assert (steps["count"], steps["other_loop"]["count"]) == (12, 108)
    inner = harness.summary(nested, "--step-at", steps["other_loop"]["step_at"])
    assert inner["steps"]["count"] == 108


@pytest.mark.parametrize("name, count", [("solve", 12), ("report", 12), ("sweep", 108)])
def test_step_at_counts_a_ranges_entries(nested, name, count):
    assert harness.summary(nested, "--step-at", name)["steps"]["count"] == count


def test_phases_are_ranges_that_do_not_overlap(nested):
    phases = {row["name"]: row["total_s"] for row in harness.summary(nested)["phases"]}
    marked = ranges(nested)
    assert len(phases) == 2 and "report" in phases
    assert phases == {name: pytest.approx(marked[name]["total_s"], rel=0.02) for name in phases}


def test_a_range_can_be_made_faster(nested):
    text = harness.landfall("predict", nested, "--faster", "report=2", "--json").stdout
    prediction = json.loads(text)
    saved = prediction["measured_s"] - prediction["predicted_s"]
    # Each of the two ranks works there for 12 times 6 ms, or longer if it is disturbed.
    assert 0.9 * 0.036 <= saved <= 0.55 * ranges(nested)["report"]["total_s"]


def test_perfetto_gets_them_as_slices(nested, tmp_path):
    harness.landfall("export", nested, "--to", "perfetto", "-o", tmp_path / "out.json")
    events = json.loads((tmp_path / "out.json").read_text())["traceEvents"]
    assert sum(event.get("name") == "sweep" for event in events) == 2 * 108
