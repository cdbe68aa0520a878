"""`landfall index`: an index changes no result, and one that cannot be trusted is passed over."""

import json
import os
import random
import shutil
import signal
import stat
from dataclasses import replace
from pathlib import Path

import pytest

import harness
from archives import write_pipeline
from harness import LANDFALL, landfall
from jobs import Mpi, contents, namespaces, own_lines, wait_for_death, wait_until
from readings import INDEX, assert_same, difference, garble_events, make_archive, outcome
from readings import outcomes, unpack, whole_readings

FOREIGN = Path(os.environ.get("LANDFALL_FOREIGN_TRACES", "no-such-folder"))
ABSENT = pytest.mark.skip(reason=f"no archives in $LANDFALL_FOREIGN_TRACES ({FOREIGN})")
SEED = os.environ.get("LANDFALL_SEED", "1")
SELECTIONS = int(os.environ.get("LANDFALL_SELECTIONS", "3"))

FIXTURES = """archive-v1 archive-v2/files archive-v2/sampled archive-v2/windows archive-v3/lock
    archive-v3/reads archive-v3/reuse events-v3/archive events-v3/journal stacks-v3/archive
    stacks-v3/journal journal-v1 journal-v2 journal-v3 dropped-v2""".split()
SHAPES = [
    "--ranks 5 --rounds 30",
    "--ranks 1 --rounds 12",
    "--ranks 6 --rounds 40 --blocking",
    "--ranks 3 --rounds 20 --timing bounded --communicators 3",
    "--ranks 40 --rounds 6 --timing reported --outstanding 1",
]
# The first needs only the index's head. The others need its tables.
FEW = [("summary", "--json"), ("render",), ("export", "--to", "csv"), ("summary", "--ranks", "1")]


def draw_selection(draw, summary):
    ranks, steps = summary["run"]["ranks"], summary["steps"]
    end = summary["run"]["duration_s"]
    # Most of a short run is MPI_Init.
    begin = draw.choice([0, *3 * [max(0, end - 1.1 * (summary["run"]["working_s"] or end))]])
    early, late = (f"{at * 1e9:.0f}ns" for at in sorted(draw.uniform(begin, end) for _ in "ab"))
    choices = [["--begin", early], ["--end", late], ["--begin", early, "--end", late], []]
    if steps:
        first, last = sorted(draw.randint(1, steps["count"]) for _ in "ab")
        choices += [["--steps", f"{first}"], ["--steps", f"{first}-{last}"]]
    places = [site for site in summary["call_sites"] if site["file"] and site["count"] > 2 * ranks]
    if places:
        marker = ["--step-at", draw.choice(places)["place"]]
        choices += [marker, [*marker, "--steps", "2-3"]]
    words = draw.choice(choices)
    if ranks and (not words or draw.random() < 0.3):
        chosen = draw.sample(range(ranks), draw.randint(1, min(ranks, 4)))
        words = [*words, "--ranks", ",".join(map(str, chosen))]
    return words


def assert_an_index_changes_nothing(trace, name, folder):
    draw = random.Random(f"{SEED} {name}")
    summary = harness.summary(trace)
    readings = whole_readings()
    for _ in range(SELECTIONS):
        selection = draw_selection(draw, summary)
        chosen = [("summary", "--json", "--all"), draw.choice(whole_readings())]
        readings += [(*reading, *selection) for reading in chosen]
    other = write_pipeline(folder / "other", rounds=3)
    readings += [("compare", other), ("compare", trace, "--json", "--all")]
    for function in [row["function"] for row in summary["functions"][:1] if row["function"]]:
        readings.append(("predict", "--faster", f"{function}=2"))
    expected = outcomes(trace, readings)
    assert {each.status for each in expected.values()} <= {0, 1, 2, 3}
    assert expected[("render",)].file and expected[("export", "--to", "html")].file
    landfall("index", trace)
    assert (trace / INDEX / "head").exists()
    assert_same(trace, expected)


@pytest.mark.parametrize("name", FIXTURES)
def test_an_index_changes_nothing_in_what_earlier_releases_wrote(name, tmp_path):
    assert_an_index_changes_nothing(unpack(name, tmp_path), name, tmp_path)


@pytest.mark.parametrize("shape", SHAPES)
def test_an_index_changes_nothing_in_a_ring_of_any_shape(shape, tmp_path):
    trace = make_archive(tmp_path / "trace", *shape.split())
    assert_an_index_changes_nothing(trace, shape, tmp_path)


@pytest.mark.parametrize(
    "source",
    [pytest.param(path.parent, id=path.parent.name) for path in sorted(FOREIGN.glob("*/*.otf2"))]
    or [pytest.param(None, marks=ABSENT)],
)
def test_an_index_changes_nothing_in_another_tools_archive(source, tmp_path):
    trace = shutil.copytree(source, tmp_path / "trace", ignore=shutil.ignore_patterns(INDEX))
    trace.chmod(0o755)
    assert_an_index_changes_nothing(trace, source.name, tmp_path)


def test_an_index_changes_nothing_where_a_selection_ends_exactly_on_an_event(tmp_path):
    trace = write_pipeline(tmp_path / "trace", ranks=4)
    spans = ["0ms 1ms", "1ms 10ms", "10ms 11ms", "11ms 41ms", "20ms 101ms", "101ms 102ms"]
    readings = [
        (*reading, "--begin", begin, "--end", end)
        for begin, end in map(str.split, spans)
        for reading in [("summary", "--json", "--all"), ("export", "--to", "calls")]
    ]
    expected = indexed(trace, readings)
    assert_same(trace, expected)


@pytest.fixture
def trace(tmp_path):
    return make_archive(tmp_path / "trace", "--ranks", 4, "--rounds", 20)


@pytest.fixture(params=["archive", "journals"])
def either(request, tmp_path):
    if request.param == "archive":
        return request.getfixturevalue("trace")
    return unpack("journal-v3", tmp_path)


def indexed(trace, readings=FEW):
    """Returns the outcomes from before."""
    expected = outcomes(trace, readings)
    assert {each.status for each in expected.values()} == {0}
    landfall("index", trace)
    return expected


def names_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def test_with_an_index_no_command_reads_the_events_of_a_whole_run(either):
    expected = outcomes(either, [*whole_readings(), ("compare", either)])
    landfall("index", either)
    garble_events(either)
    assert_same(either, expected)
    shutil.rmtree(either / INDEX)
    assert outcome(either, ("summary",)) != expected[("summary",)]


def test_with_an_index_no_command_reads_the_events_of_a_selection(trace):
    selections = ["--begin 1ms --end 2ms", "--ranks 1-2", "--steps 3-5", "--step-at stencil.c:30"]
    commands = ["summary", "render", "predict", "export --to calls"]
    readings = [tuple(f"{each} {words}".split()) for each in commands for words in selections]
    expected = indexed(trace, readings)
    garble_events(trace)
    assert_same(trace, expected)


def test_the_index_is_found_however_the_trace_is_named(trace, tmp_path):
    (tmp_path / "link").symlink_to(trace)
    names = [(trace / "traces.otf2", "/"), ("trace/", tmp_path), ("link", tmp_path)]
    names += [(".", trace), ("traces.otf2", trace)]
    expected = [outcomes(name, FEW[:2], cwd=folder) for name, folder in names]
    landfall("index", "traces.otf2", cwd=trace)
    garble_events(trace)
    for (name, folder), each in zip(names, expected):
        assert_same(name, each, cwd=folder)


def test_only_index_writes_into_a_traces_folder(either):
    def state():
        return {path: path.stat().st_ctime_ns for path in [either, *either.rglob("*")]}

    readings = [*FEW, ("predict", "--balanced"), ("compare", either)]
    before, files = state(), contents(either)
    outcomes(either, readings)
    assert state() == before

    result = landfall("index", either)
    assert result.stdout == "" and str(either / INDEX) in own_lines(result)[-1]
    assert {
        path: data for path, data in contents(either).items() if INDEX not in path.parts
    } == files
    for change in (lambda trace: None, flip_a_byte_of_the_rows, make_stale):
        change(either)
        before = state()
        outcomes(either, readings)
        assert state() == before


def rows_of(trace):
    return max((trace / INDEX).glob("*.rows"), key=lambda path: path.stat().st_size)


def flip(path, share):
    """As a disk would do it: the file keeps its size and its time."""
    before, data = path.stat(), bytearray(path.read_bytes())
    data[int(share * (len(data) - 1))] ^= 0x10
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def in_place_of(path, make):
    path.unlink()
    make(path)


def make_stale(trace):
    os.utime(min([*trace.rglob("*.evt"), *trace.rglob("*.calls")]), (1, 1))


def flip_a_byte_of_the_rows(trace):
    flip(rows_of(trace), 0.3)


def claim_another_build(trace):
    head = trace / INDEX / "head"
    head.write_bytes(
        b"Landfall index 0.0.1 (0123456789ab)\n" + head.read_bytes().split(b"\n", 1)[1]
    )


def assert_passed_over(trace, expected, cause):
    for reading, before in expected.items():
        found = outcome(trace, reading, timeout=30)
        lines = found.stderr.splitlines(keepends=True)
        notes = [line for line in lines if "passed over" in line]
        assert len(notes) == 1, (reading, found.stderr)
        assert cause in notes[0] and f"`landfall index {trace}`" in notes[0]
        lines.remove(notes[0])
        assert not difference(before, replace(found, stderr="".join(lines))), reading


HARM_THAT_ALL_SEE = {
    "a touched trace": (make_stale, "is stale"),
    "another build": (claim_another_build, "another build"),
    "no head": (lambda trace: (trace / INDEX / "head").unlink(), "half written"),
    "an empty head": (lambda trace: os.truncate(trace / INDEX / "head", 0), "is damaged"),
    "a head of one line": (lambda trace: os.truncate(trace / INDEX / "head", 38), "is damaged"),
    "a short head": (lambda trace: os.truncate(trace / INDEX / "head", 500), "is damaged"),
    "a flipped head": (lambda trace: flip(trace / INDEX / "head", 0.5), "is damaged"),
    "a FIFO for a head": (lambda trace: in_place_of(trace / INDEX / "head", os.mkfifo), "head"),
    "no rows": (lambda trace: rows_of(trace).unlink(), "lacks its file"),
    "short rows": (lambda trace: os.truncate(rows_of(trace), 100), "is damaged"),
    "a FIFO for rows": (lambda trace: in_place_of(rows_of(trace), os.mkfifo), "lacks its file"),
}


@pytest.mark.parametrize("harm, cause", HARM_THAT_ALL_SEE.values(), ids=HARM_THAT_ALL_SEE)
def test_an_unusable_index_is_passed_over_with_one_line_and_can_be_renewed(trace, harm, cause):
    expected = indexed(trace, [*FEW, ("predict",), ("render", "--steps", "2")])
    harm(trace)
    assert_passed_over(trace, expected, cause)
    assert len(own_lines(landfall("index", trace))) == 1
    garble_events(trace)
    assert_same(trace, expected)


@pytest.mark.parametrize("pattern", ["*-0.rows", "*-operations.rows"])
@pytest.mark.parametrize("share", [0, 0.4, 1])
def test_a_flipped_bit_in_the_tables_is_found_by_whatever_needs_them(trace, pattern, share):
    expected = indexed(trace, [*FEW[1:], ("predict", "--balanced")])
    (path,) = (trace / INDEX).glob(pattern)
    flip(path, share)
    assert_passed_over(trace, expected, "is damaged")


def test_journals_that_have_changed_make_their_index_stale(tmp_path):
    trace = unpack("journal-v3", tmp_path)
    landfall("index", trace)
    next(trace.glob("*/1.1.calls")).unlink()
    (trace / INDEX).rename(tmp_path / INDEX)
    expected = outcomes(trace, FEW)
    (tmp_path / INDEX).rename(trace / INDEX)
    assert_passed_over(trace, expected, "is stale")


def test_the_index_of_another_trace_is_passed_over(trace, tmp_path):
    other = make_archive(tmp_path / "other", "--ranks", 4, "--rounds", 21)
    expected = outcomes(trace, FEW)
    landfall("index", other)
    (other / INDEX).rename(trace / INDEX)
    assert_passed_over(trace, expected, "is stale")


def test_compare_names_the_one_index_that_it_passes_over(trace, tmp_path):
    other = write_pipeline(tmp_path / "other")
    expected = indexed(trace, [("compare", other)])
    landfall("index", other)
    garble_events(other)
    make_stale(trace)
    assert_passed_over(trace, expected, "is stale")


@pytest.mark.parametrize("command", ["mv", "cp -a"])
@pytest.mark.parametrize("is_damaged", [False, True], ids=["whole", "with a rank lost"])
def test_an_index_travels_with_its_trace(either, tmp_path, command, is_damaged):
    if is_damaged:
        os.truncate(min([*either.rglob("0.evt"), *either.rglob("0.defs")]), 30)
    there = tmp_path / "there"
    harness.run(["cp", "-a", either, there])
    expected = outcomes(there, FEW[:3])
    shutil.rmtree(there)
    landfall("index", either)
    harness.run([*command.split(), either, there])
    garble_events(there)
    assert_same(there, expected)


def test_what_the_ranks_have_in_common_is_stored_once(tmp_path):
    trace = make_archive(tmp_path / "trace", "--ranks", 32, "--rounds", 500, "--blocking")
    landfall("index", trace)
    summary = json.loads(landfall("summary", trace, "--json").stdout)
    calls = sum(row["count"] for row in summary["calls"])
    columns_of_a_call_and_its_request = 24 + 44
    stored = sum(file.stat().st_size for file in (trace / INDEX).glob("*.rows"))
    assert stored < columns_of_a_call_and_its_request * calls


def test_indexing_again_leaves_no_old_files(either):
    expected = indexed(either)
    before = set(names_in(either / INDEX))
    landfall("index", either)
    after = set(names_in(either / INDEX))
    assert len(after) == len(before) and after & before == {"head"}
    assert_same(either, expected)


def test_two_at_once_leave_one_whole_index(tmp_path):
    trace = make_archive(tmp_path / "trace", "--ranks", 4, "--rounds", 2000)
    for _ in range(3):
        writers = [harness.start([LANDFALL, "index", trace]) for _ in range(2)]
        try:
            said = [writer.communicate(timeout=60) for writer in writers]
        finally:
            for writer in writers:
                harness.stop(writer)
        assert sorted(writer.returncode for writer in writers) in ([0, 0], [0, 1]), said
        assert landfall("summary", trace).stderr == ""


def test_a_new_run_into_the_folder_sets_the_index_aside_with_its_trace(trace):
    expected = indexed(trace, FEW[:1])
    program = harness.SAMPLES / "slow_rank"
    harness.trace(trace, Mpi("openmpi").launcher(2), program, env=harness.QUICK_START)
    assert "passed over" not in landfall("summary", trace).stderr
    (earlier,) = trace.glob("earlier-*")
    garble_events(earlier)
    assert_same(earlier, expected)


def killed_before_its_head(trace, log):
    strace = ["strace", "-f", "-o", log, "-e", "inject=?rename,?renameat,?renameat2:signal=KILL"]
    harness.run([*strace, LANDFALL, "index", trace], status=-signal.SIGKILL)


def test_what_a_killed_index_leaves_is_passed_over_and_then_cleared_away(trace, tmp_path):
    expected = outcomes(trace, FEW)
    killed_before_its_head(trace, tmp_path / "log")
    left = set(names_in(trace / INDEX))
    assert_passed_over(trace, expected, "half written")
    landfall("index", trace)
    assert left and not left & set(names_in(trace / INDEX))


def test_a_killed_index_leaves_the_older_one_in_use(trace, tmp_path):
    expected = indexed(trace)
    killed_before_its_head(trace, tmp_path / "log")
    garble_events(trace)
    assert_same(trace, expected)


def test_a_running_job_is_refused_and_is_indexed_once_it_is_killed(tmp_path):
    folder = tmp_path / "trace"
    tracing = [LANDFALL, "run", "-o", folder, harness.SAMPLES / "ring"]
    job = harness.start([*Mpi("openmpi").launcher(2), *tracing], env=harness.QUICK_START)
    try:
        asking = ["summary", folder, "--fail-on", "deadlock"]
        wait_until(lambda: landfall(*asking, status=None).returncode == 3)
        (line,) = own_lines(landfall("index", folder, status=1))
        assert "still running" in line and str(folder) in line
        assert not list(folder.rglob(INDEX))
    finally:
        harness.stop(job)
    wait_for_death(folder)
    expected = indexed(folder)
    assert_same(folder, expected)
    landfall(*asking, status=3)


@pytest.mark.parametrize(
    "name, cause",
    [
        ("absent", "No such file or directory"),
        ("empty", "holds no trace"),
        ("notes.txt", "is not an OTF2 anchor file"),
        ("broken", "broken"),
        ("pipe.otf2", "pipe.otf2"),
    ],
)
def test_a_wrong_path_is_refused_as_summary_refuses_it(tmp_path, name, cause):
    for folder in ("empty", "broken"):
        (tmp_path / folder).mkdir()
    for file in ("notes.txt", "broken/traces.otf2"):
        (tmp_path / file).write_text("text")
    if name == "pipe.otf2":
        os.mkfifo(tmp_path / name)
    before = names_in(tmp_path)
    result = landfall("index", name, status=1, cwd=tmp_path, timeout=30)
    (line,) = result.stderr.splitlines()
    assert cause in line and names_in(tmp_path) == before
    assert result.stderr == landfall("summary", name, status=1, cwd=tmp_path, timeout=30).stderr


def test_a_selection_cannot_be_indexed(trace):
    assert "--ranks" in landfall("index", trace, "--ranks", "1", status=2).stderr
    assert not (trace / INDEX).exists()


def test_a_file_in_the_place_of_the_index_is_named_and_kept(trace):
    (trace / INDEX).write_text("mine")
    (line,) = own_lines(landfall("index", trace, status=1))
    assert str(trace / INDEX) in line and "filesystem error" not in line
    assert (trace / INDEX).read_text() == "mine"


@pytest.mark.parametrize("has_index", [False, True], ids=["first", "again"])
@pytest.mark.parametrize("limited", ["rows", "head"])
def test_a_file_size_limit_leaves_the_folder_as_it_was(tmp_path, has_index, limited):
    trace = make_archive(tmp_path / "trace", "--ranks", 4, "--rounds", 5)
    landfall("index", trace)
    rows, head = rows_of(trace).stat().st_size, (trace / INDEX / "head").stat().st_size
    assert rows < head
    if not has_index:
        shutil.rmtree(trace / INDEX)
    before = names_in(trace), contents(trace)
    limit = rows // 2 if limited == "rows" else (rows + head) // 2
    result = harness.run(["prlimit", f"--fsize={limit}", LANDFALL, "index", trace], status=1)
    (line,) = own_lines(result)
    assert "File too large" in line and INDEX in line
    assert (names_in(trace), contents(trace)) == before


def on_a_disk_of_its_own(trace, script):
    """Runs `script` in a copy of `trace` on a small disk. It has `landfall` as $0."""
    disk = trace.with_name("disk")
    disk.mkdir()
    start = 'mount -t tmpfs -o size=4m none "$2"; cp -a "$1/." "$2"; cd "$2"\n'
    return harness.run([*namespaces("--mount"), "sh", "-ec", start + script, LANDFALL, trace, disk])


@pytest.mark.parametrize("has_index", [False, True], ids=["first", "again"])
def test_a_full_disk_leaves_the_folder_as_it_was(trace, has_index):
    if has_index:
        landfall("index", trace)
    result = on_a_disk_of_its_own(
        trace,
        """cat /dev/zero > filler 2> /dev/null || truncate -s -20K filler
        "$0" index . || echo "status $?"
        diff -r -x filler "$1" .
        "$0" summary . > /dev/null""",
    )
    (line,) = own_lines(result)
    assert result.stdout == "status 1\n" and "No space left on device" in line


def test_a_read_only_trace_opens_from_its_index_and_cannot_get_another(trace):
    expected = landfall("summary", ".", "--ranks", "1", cwd=trace).stdout
    landfall("index", trace)
    garble_events(trace)
    result = on_a_disk_of_its_own(
        trace,
        """mount -o remount,bind,ro "$2"
        "$0" index . || echo "status $?"
        "$0" summary . --ranks 1""",
    )
    (line,) = own_lines(result)
    assert result.stdout == f"status 1\n{expected}" and "Read-only file system" in line


def is_open_to_others(path, trace):
    folders = [folder for folder in path.parents if folder.is_relative_to(trace)]
    return any(
        path.stat().st_mode & read and all(folder.stat().st_mode & enter for folder in folders)
        for read, enter in ((stat.S_IRGRP, stat.S_IXGRP), (stat.S_IROTH, stat.S_IXOTH))
    )


@pytest.mark.parametrize("has_index", [False, True], ids=["first", "again"])
@pytest.mark.parametrize("private", ["everything", "the folder of the events"])
def test_a_private_trace_gets_a_private_index(either, private, has_index):
    harness.run(["chmod", "-R", "go+rX", either])
    if has_index:
        landfall("index", either, umask=0o022)
    events = next(either.glob("*/1.def*")).parent
    parts = [path for path in either.rglob("*") if INDEX not in path.parts]
    harness.run(["chmod", "go=", *(parts if private == "everything" else [events])])
    landfall("index", either, umask=0o022)
    files = list((either / INDEX).iterdir())
    assert files and [path for path in files if is_open_to_others(path, either)] == []


def test_a_shared_trace_gets_a_shared_index(either):
    harness.run(["chmod", "-R", "go+rX", either])
    landfall("index", either, umask=0o022)
    assert {is_open_to_others(path, either) for path in (either / INDEX).iterdir()} == {True}


@pytest.mark.parametrize("name", ["journal-v3", "dropped-v2"])
def test_recovering_indexed_journals_gives_what_it_gives_without_an_index(tmp_path, name):
    trace = unpack(name, tmp_path)
    landfall("recover", trace)
    expected = outcomes(trace, FEW[:3])
    shutil.rmtree(trace)
    landfall("index", unpack(name, tmp_path))
    landfall("recover", trace)
    assert_same(trace, expected)
    landfall("index", trace)
    assert_same(trace, expected)
