"""The CSV of steps, samples, phases and files, read with pandas and held against the summary."""

import io

import pandas
import pytest
from pytest import approx

from archives import MS, write_pipeline
from harness import QUICK_START, SHM, landfall, mpirun, summary, trace
from readings import unpack

LOG = '=log, "1".txt'
FORMS = ["steps", "samples", "phases", "files", "file-calls"]


@pytest.fixture(scope="module")
def real(build_program, tmp_path_factory):
    work = tmp_path_factory.mktemp("stepping")
    program = build_program("stepping", source="stepping.c")
    trace(work / "trace", mpirun(2, *SHM), program, cwd=work, env=QUICK_START)
    return work / "trace"


def frame(folder, form, *options):
    return pandas.read_csv(io.StringIO(landfall("export", folder, "--to", form, *options).stdout))


def test_each_step_of_a_known_run_has_its_computing_and_its_waiting(tmp_path):
    steps = frame(write_pipeline(tmp_path / "trace", ranks=4, delay=7 * MS), "steps")
    assert list(zip(steps["step"], steps["rank"])) == [
        (step, rank) for step in range(1, 11) for rank in range(4)
    ]
    inner = steps[steps["step"].between(2, 9)]
    columns = ["outside_mpi_s", "mpi_s", "late_peer_s", "own_work_s", "unrecorded_s"]
    for rank, *times in inner[["rank", *columns]].itertuples(index=False):
        assert times == ([0, 0.008, 0.007, 0.001, 0] if rank % 2 else [0.007, 0.001, 0, 0.001, 0])


def test_the_parts_of_a_step_add_up_and_agree_with_the_summary(real):
    steps, figures = frame(real, "steps"), summary(real)["steps"]
    assert len(steps) == 2 * figures["count"] == 40
    assert (steps >= 0).all().all()
    lengths = steps["end_s"] - steps["begin_s"]
    parts = steps["outside_mpi_s"] + steps["mpi_s"] + steps["unrecorded_s"]
    assert list(parts) == approx(list(lengths), abs=1e-8)
    split = steps[["late_peer_s", "stalled_s", "other_messages_s", "own_work_s"]].sum(axis=1)
    assert list(split) == approx(list(steps["mpi_s"]), abs=1e-8)
    assert steps["step"][lengths.idxmax()] == figures["slowest"]["step"]
    assert (steps["begin_s"].min(), steps["end_s"].max()) == approx(
        (figures["begin_s"], figures["end_s"])
    )
    # The program computes for 20 ms of CPU time a step on rank 0.
    assert steps[steps["rank"] == 0]["outside_mpi_s"].median() > 0.019


def test_a_selection_keeps_the_numbers_of_steps_and_ranks(real):
    part = frame(real, "steps", "--steps", "5-7", "--ranks", "1")
    assert list(zip(part["step"], part["rank"])) == [(5, 1), (6, 1), (7, 1)]
    whole = frame(real, "steps").query("5 <= step <= 7")
    assert list(frame(real, "steps", "--steps", "5-7")["mpi_s"]) == list(whole["mpi_s"])
    for form in ("samples", "file-calls"):
        rows = frame(real, form, "--steps", "5-9", "--ranks", "0")
        assert set(rows["rank"]) == {0} and set(rows["step"]) <= {5, 6, 7, 8, 9}


def test_samples_add_up_to_the_summarys_functions(real):
    samples = frame(real, "samples")
    at_work = samples[samples["activity"].isin(["program", "kernel"])]
    times = at_work.groupby("function")["weight_s"].sum()
    first = summary(real)["functions"][0]
    assert times.idxmax() == first["function"] == "relax"
    assert times["relax"] == approx(first["self_s"], rel=0.1)
    relax = at_work[at_work["function"] == "relax"]
    assert relax["file"].str.endswith("stepping.c").all() and relax["line"].between(10, 15).all()
    assert relax["path"].str.match(r"main \(stepping.c:\d+\) > relax").all()
    assert set(relax["rank"]) == {0, 1} and relax["step"].nunique() > 10


def test_the_samples_of_threads_outside_mpi_are_marked(tmp_path):
    samples = frame(unpack("stacks-v3/archive", tmp_path), "samples")
    assert set(zip(samples["thread"] > 0, samples["worker"])) == {(False, 0), (True, 1)}
    assert "idle" in set(samples["activity"])


def test_phases_are_those_of_the_summary(real):
    phases, expected = frame(real, "phases"), summary(real)["phases"]
    assert list(phases["name"]) == [phase["name"] for phase in expected]
    assert list(phases["total_s"]) == approx([phase["total_s"] for phase in expected])
    assert 0.5 < phases["share"].sum() <= 1 + 1e-5
    assert phases.set_index("name")["path"]["relax"].startswith("main")


def test_files_have_the_bytes_that_are_on_the_disk(real):
    files = frame(real, "files").set_index("name")
    log, field = files.loc["'" + LOG], files.loc["field.dat"]
    assert list(log[["through", "writes", "opens", "ranks"]]) == ["posix", 40, 2, 2]
    assert log["written_bytes"] == (real.parent / LOG).stat().st_size
    assert list(field[["through", "writes"]]) == ["mpi", 2] and pandas.isna(field["opens"])
    assert field["written_bytes"] == (real.parent / "field.dat").stat().st_size
    assert list(files["total_s"]) == approx([row["total_s"] for row in summary(real)["files"]])


def test_file_calls_add_up_to_their_files(real):
    calls = frame(real, "file-calls")
    log = calls[calls["name"] == "'" + LOG]
    sums = log.groupby("operation")[["count", "bytes"]].sum()
    assert sums.to_dict("index") == {
        "close": {"count": 2, "bytes": 0},
        "open": {"count": 2, "bytes": 0},
        "write": {"count": 40, "bytes": 40_000},
    }
    total = frame(real, "files").set_index("name")["total_s"]["'" + LOG]
    assert (log["end_s"] - log["begin_s"]).sum() == approx(total)
    assert log["path"].str.startswith("main (stepping.c:").all()


@pytest.mark.parametrize("fixture", ["archive-v1", "journal-v1", "dropped-v2", "journal-v3"])
def test_older_and_unfinished_traces_give_whole_tables(tmp_path, real, fixture):
    folder = unpack(fixture, tmp_path)
    for form in FORMS:
        rows = frame(folder, form)
        assert list(rows.columns) == list(frame(real, form).columns)
        assert not (rows.select_dtypes("number") < 0).any().any()


def test_a_run_without_a_main_loop_has_no_rows_and_says_why(tmp_path):
    result = landfall("export", write_pipeline(tmp_path / "trace", rounds=1), "--to", "steps")
    assert len(result.stdout.splitlines()) == 1 and "no main loop was found" in result.stderr
