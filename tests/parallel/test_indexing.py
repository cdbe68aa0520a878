"""Many processes write the index that one would, and read one that is there."""

import shutil

import pytest

import harness
from jobs import contents, own_lines
from parallel_runs import COST, in_parallel, make_archive, messages_of
from readings import INDEX, assert_same, garble_events, outcomes, unpack, whole_readings

QUICKLY = {"env": harness.QUICK_START}
SELECTIONS = [
    ("summary", "--json", "--all", "--ranks", "1"),
    ("summary", "--json", "--all", "--steps", "2-3"),
    ("render", "--ranks", "0"),
    ("export", "--to", "perfetto", "--ranks", "1"),
]


@pytest.fixture(scope="module")
def originals(tmp_path_factory, deadlocked):
    folder = tmp_path_factory.mktemp("originals")
    job = folder / "job"
    harness.trace(job, harness.mpirun(4), harness.SAMPLES / "slow_rank", **QUICKLY)
    fixtures = ["archive-v2/windows", "events-v3/archive", "stacks-v3/archive", "journal-v1"]
    return {
        "ring": make_archive(folder / "ring", ranks=11, rounds=12, communicators=3),
        "pairs": make_archive(folder / "pairs", "--blocking", ranks=6, rounds=30, timing=""),
        "job": job,
        "deadlock": deadlocked,
        **{name: unpack(name, folder) for name in [*fixtures, "dropped-v2"]},
    }


def assert_indexed_as_by_none(launcher, original, tmp_path):
    trace = shutil.copytree(original, tmp_path / "trace")
    expected = outcomes(trace, [*whole_readings(), ("compare", original, "--json", "--all")])
    selected = outcomes(trace, SELECTIONS)
    result = in_parallel(launcher, "index", trace, **QUICKLY)
    *warnings, last = messages_of(result)
    assert warnings == expected[("summary",)].stderr.splitlines()
    assert result.stdout == "" and last.endswith(f"written to {trace / INDEX}")
    assert_same(trace, selected)
    if harness.summary(trace)["gap"]:
        # The index has only the newest part, and the other commands need more.
        assert_same(trace, expected)
        expected = {reading: expected[reading] for reading in [("summary",), ("render",)]}
    garble_events(trace)
    assert_same(trace, expected)

    # Tables that were copied are checked before they are used.
    (trace / INDEX).rename(tmp_path / INDEX)
    shutil.copytree(tmp_path / INDEX, trace / INDEX)
    assert_same(trace, {("render",): expected[("render",)]})


@pytest.mark.parametrize("processes", [2, 3, 8])
def test_an_index_by_any_number_of_processes_changes_no_result(mpi, originals, processes, tmp_path):
    assert_indexed_as_by_none(mpi.launcher(processes), originals["ring"], tmp_path)


@pytest.mark.parametrize(
    "name, processes",
    [
        ("pairs", 3),
        ("job", 3),
        ("job", 8),
        ("deadlock", 2),
        ("archive-v2/windows", 2),
        ("events-v3/archive", 2),
        ("stacks-v3/archive", 3),
        ("journal-v1", 3),
        ("dropped-v2", 2),
    ],
)
def test_an_index_of_any_kind_of_trace_changes_no_result(
    open_mpi, originals, name, processes, tmp_path
):
    assert_indexed_as_by_none(open_mpi.launcher(processes), originals[name], tmp_path)


@pytest.fixture
def trace(originals, tmp_path):
    return shutil.copytree(originals["ring"], tmp_path / "trace")


def assert_prints(expected, launcher, *arguments):
    result = in_parallel(launcher, *arguments, status=expected.returncode, **QUICKLY)
    assert (result.stdout, messages_of(result)) == (expected.stdout, own_lines(expected))


@pytest.mark.parametrize("words", ["summary --json --all", "predict"])
def test_many_processes_answer_from_the_index_alone(mpi, originals, tmp_path, words):
    trace = shutil.copytree(originals["job"], tmp_path / "trace")
    subcommand, *options = words.split()
    expected = harness.landfall(subcommand, trace, *options)
    harness.landfall("index", trace)
    garble_events(trace)
    assert_prints(expected, mpi.launcher(3), subcommand, trace, *options)


def test_a_finding_in_the_index_sets_the_status_of_the_job(open_mpi, deadlocked, tmp_path):
    arguments = [
        "summary",
        shutil.copytree(deadlocked, tmp_path / "trace"),
        "--fail-on",
        "deadlock",
    ]
    expected = harness.landfall(*arguments, status=3)
    harness.landfall("index", tmp_path / "trace")
    garble_events(tmp_path / "trace")
    assert_prints(expected, open_mpi.launcher(3), *arguments)


@pytest.mark.parametrize(
    "words",
    ["predict --balanced --add-latency 5us", "predict --steps 2-5", "summary --all --ranks 1,7"],
)
def test_what_the_index_has_no_answer_to_is_worked_out(open_mpi, trace, words):
    subcommand, *options = words.split()
    expected = harness.landfall(subcommand, trace, *options)
    harness.landfall("index", trace)
    assert_prints(expected, open_mpi.launcher(3), subcommand, trace, *options)


@pytest.mark.parametrize("indexed", ["a", "b", "ab"])
def test_runs_are_compared_whichever_has_an_index(mpi, originals, tmp_path, indexed):
    a = shutil.copytree(originals["ring"], tmp_path / "a")
    b = shutil.copytree(originals["job"], tmp_path / "b")
    expected = harness.landfall("compare", a, b, "--json", "--all")
    for name in indexed:
        harness.landfall("index", tmp_path / name)
        garble_events(tmp_path / name)
    assert_prints(expected, mpi.launcher(3), "compare", a, b, "--json", "--all")


def test_many_processes_pass_over_a_stale_index_with_one_line(open_mpi, trace):
    harness.landfall("index", trace)
    (trace / "traces.def").touch()
    expected = harness.landfall("summary", trace)
    (line,) = own_lines(expected)
    assert "is stale" in line
    assert_prints(expected, open_mpi.launcher(3), "summary", trace)


def test_an_index_by_fewer_processes_leaves_none_of_the_older_files(open_mpi, trace):
    in_parallel(open_mpi.launcher(4), "index", trace, **QUICKLY)
    before = {path.name for path in (trace / INDEX).iterdir()}
    in_parallel(open_mpi.launcher(2), "index", trace, **QUICKLY)
    assert before & {path.name for path in (trace / INDEX).iterdir()} == {"head"}


@pytest.mark.parametrize("has_index", [False, True], ids=["first", "again"])
def test_a_process_that_cannot_write_leaves_the_folder_as_it_was(open_mpi, trace, has_index):
    if has_index:
        harness.landfall("index", trace)
    before = contents(trace), (trace / INDEX).exists()
    script = '[ "$OMPI_COMM_WORLD_RANK" = 1 ] && set -- prlimit --fsize=20000 "$@"; exec "$@"'
    # Over TCP, since the limit would also hold for MPI's shared memory.
    launcher = [*open_mpi.launcher(3, *harness.TCP), "sh", "-c", script, "sh"]
    result = in_parallel(launcher, "index", trace, status=1, **QUICKLY)
    (line,) = own_lines(result)
    assert "File too large" in line
    assert (contents(trace), (trace / INDEX).exists()) == before


@pytest.mark.parametrize("subcommand", ["summary", "predict", "index"])
@pytest.mark.parametrize("shape", [[], ["--blocking"]], ids=["ring", "blocking"])
def test_a_run_that_is_ten_times_as_long_takes_about_as_many_rounds(
    open_mpi, tmp_path, subcommand, shape
):
    def rounds_for(steps):
        trace = make_archive(tmp_path / str(steps), *shape, ranks=6, rounds=steps)
        result = in_parallel(open_mpi.launcher(3), subcommand, trace, **QUICKLY)
        ((_, rounds),) = COST.findall(result.stderr)
        return int(rounds.replace(",", ""))

    # How often a sweep looks for its end varies by a few rounds. One for each step would add 900.
    assert rounds_for(1000) < rounds_for(100) + 100
