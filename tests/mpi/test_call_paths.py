"""The paths that the tracer records, in C, C++, Fortran and Python."""

import json
import re
import shutil
import sysconfig
from collections import Counter

import pytest

import harness
from contexts import STACKS, named_paths, paths, python_stacks
from jobs import all_events, call_counts, clean_summary, summaries_of_hang

ROUNDS = 3
COUNTS = {
    "main > left > shared": 1,
    "main > right > shared": 2,
    "main > with_inlined > middle > inner": 1,
    "main > " + "recurse > " * 2 + "shared": 1,
    "main > " + "recurse > " * 5 + "shared": 1,
    "... > " + "recurse > " * 63 + "shared": 1,
    "main > variable > shared": 20,
    "main > padded > variable > shared": 20,
    "main > aligned > shared": 20,
    "main > padded > aligned > shared": 20,
    "worker > left > shared": 1,
    "main > call_back > shared": 1,
}


def times(factor, counts):
    return {path: factor * count for path, count in counts.items()}


def line_with(text, source="counts.c"):
    lines = (STACKS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def build(mpi, folder, source, *flags, compiler="mpicc"):
    program = folder / source.split(".")[0]
    harness.run([mpi.tool(compiler), STACKS / source, *flags, "-o", program], cwd=folder)
    return program


def build_counts(mpi, folder, *flags):
    """Returns its command line."""
    plugin = build(mpi, folder, "plugin.c", "-O2", "-shared", "-fPIC")
    return [build(mpi, folder, "counts.c", "-O2", "-pthread", *flags), plugin]


@pytest.mark.parametrize(
    "flags", ["-fomit-frame-pointer", "-fno-omit-frame-pointer -no-pie", "-gsplit-dwarf", "-flto"]
)
def test_paths_have_the_counts_that_the_source_implies(mpi, folder, tmp_path, flags):
    harness.trace(folder, mpi.launcher(2), *build_counts(mpi, tmp_path, "-g", *flags.split()))
    assert named_paths(folder) == times(2 * ROUNDS, COUNTS)
    clean_summary(folder)


def test_each_frame_has_the_line_of_its_call_from_a_separate_debug_file(open_mpi, folder, tmp_path):
    program, plugin = build_counts(open_mpi, tmp_path, "-g")
    debug = tmp_path / ".debug" / "counts.debug"
    debug.parent.mkdir()
    harness.run(["objcopy", "--only-keep-debug", program, debug])
    harness.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program])
    harness.trace(folder, open_mpi.launcher(1), program, plugin)
    found = {
        tuple(f.function for f in frames): frames for _, frames in paths(folder, "MPI_Barrier")
    }
    for frame in (
        found["main", "left", "shared"] + found["main", "with_inlined", "middle", "inner"][1:]
    ):
        assert (frame.file, frame.line) == (
            str(STACKS / "counts.c"),
            line_with(f"/* in {frame.function} "),
        )
        assert (frame.kind == "inlined") == (frame.function in ("middle", "inner"))

    with debug.open("ab") as file:
        file.write(b"of another build")
    harness.trace(folder, open_mpi.launcher(1), program, plugin)
    assert named_paths(folder)["? > call_back > ?"] == ROUNDS


def test_copies_of_a_stripped_program_have_the_same_paths(open_mpi, folder, tmp_path):
    program, plugin = build_counts(open_mpi, tmp_path, "-s", "-rdynamic")
    (tmp_path / "other host").mkdir()
    copy = shutil.copy(program, tmp_path / "other host")
    run = [harness.LANDFALL, "run", "-o", folder]
    harness.run([*open_mpi.launcher(1), *run, program, plugin, ":", "-n", 1, *run, copy, plugin])
    counts = paths(folder, "MPI_Barrier")
    assert all(count % (2 * ROUNDS) == 0 for count in counts.values())
    assert named_paths(folder)["main > right > shared"] == 2 * 2 * ROUNDS


@pytest.mark.parametrize(
    "depth, expected",
    [
        (1, {"shared": 88, "inner": 1}),
        (3, {"main > left > shared": 1, "... > with_inlined > middle > inner": 1}),
        (200, {"main > " + "recurse > " * 100 + "shared": 1}),
    ],
)
def test_the_depth_can_be_chosen(open_mpi, folder, tmp_path, depth, expected):
    program = build_counts(open_mpi, tmp_path, "-g")
    harness.landfall("run", "-o", folder, "--call-depth", depth, *open_mpi.launcher(1), *program)
    assert named_paths(folder).items() >= times(ROUNDS, expected).items()


@pytest.mark.parametrize("depth", ["0", "513", "-1", "deep", "3.5"])
def test_a_wrong_depth_is_refused_as_an_option_and_ignored_as_a_variable(open_mpi, folder, depth):
    refusal = harness.landfall("run", f"--call-depth={depth}", "true", status=2).stderr
    assert f"--call-depth: {depth} is not a number from 1 to 512" in refusal
    result = open_mpi.trace(folder, 1, "ring", env={"LANDFALL_CALL_DEPTH": depth})
    assert f"LANDFALL_CALL_DEPTH={depth} is not a number" in result.stderr


def test_a_stack_that_cannot_be_unwound_gives_a_shorter_path(mpi, folder, tmp_path):
    bare = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
    plugin = build(mpi, tmp_path, "plugin.c", "-O2", "-c", *bare)
    program = build(mpi, tmp_path, "hostile.c", "-O0", plugin)
    untraced = harness.run([*mpi.launcher(1), program]).stdout
    assert harness.trace(folder, mpi.launcher(1), program).stdout == untraced
    assert named_paths(folder) == {
        "... > call_back > barrier": 2,
        "... > bad_frame_pointer > overwrite > barrier": 2,
        "... > overwrite > barrier": 10,
        "... > on_signal > barrier": 2,
        "... > coroutine > barrier": 2,
        "main > barrier": 2,
    }


@pytest.mark.parametrize(
    "flags, seed", [("-O2", 1), ("-O2 -fno-omit-frame-pointer", 2), ("-O0", 3)]
)
def test_each_path_is_the_chain_that_its_message_size_spells(
    open_mpi, folder, tmp_path, flags, seed
):
    program = build(open_mpi, tmp_path, "frame_shapes.c", *flags.split())
    harness.trace(folder, open_mpi.launcher(1), program, "chains", seed)
    sends = [
        row for row in harness.summary(folder, "--all")["call_paths"] if row["call"] == "MPI_Send"
    ]
    assert sum(row["count"] for row in sends) == 30_000
    for row in sends:
        outermost, *chain = [frame["function"] for frame in row["frames"]]
        size = int("".join(str(int(name[1]) + 1) for name in chain), 7)
        assert (outermost, row["bytes"]) == ("main", size * row["count"]), chain


@pytest.mark.parametrize("depth, path", [("64", "main > exchange"), ("1", "exchange")])
def test_a_stack_array_of_ever_new_sizes_is_not_unwound_each_time(
    open_mpi, folder, tmp_path, depth, path
):
    calls = 20_000
    program = [build(open_mpi, tmp_path, "frame_shapes.c", "-O2"), "sizes", calls]
    harness.trace(folder, open_mpi.launcher(1), *program, env={"LANDFALL_CALL_DEPTH": depth})
    assert named_paths(folder, "MPI_Allreduce") == {path: calls}
    assert len(all_events(folder, "BUFFER_FLUSH")) < calls / 50


def test_the_programs_handler_of_faults_is_never_touched(mpi, folder, tmp_path):
    program = build(mpi, tmp_path, "own_handler.c", "-O0", "-pthread", "-rdynamic")
    assert harness.trace(folder, mpi.launcher(1), program).stdout == "0 changes, 0 other handlers\n"
    assert named_paths(folder) == {"main" + " > descend" * 11: 1024}


@pytest.mark.parametrize("stripped", [False, True])
def test_a_program_with_python_linked_in_keeps_its_own_frames(open_mpi, folder, tmp_path, stripped):
    setting = sysconfig.get_config_var
    python = [
        f"{setting('LIBPL')}/{setting('LIBRARY')}",
        *f"{setting('MODLIBS')} {setting('LIBS')} -lm".split(),
    ]
    flags = ["-O0", "-no-pie", "-rdynamic", *python, *(["-s"] if stripped else [])]
    harness.trace(folder, open_mpi.launcher(1), build(open_mpi, tmp_path, "embedded.c", *flags))
    direct, through_python = sorted(named_paths(folder), key=len)
    expected = [
        "main > drive > synchronise",
        "main > drive > run_script > <module> > step > ",
        " > called_back > synchronise",
    ]
    if stripped:
        expected = [re.sub("drive|run_script|synchronise", "?", path) for path in expected]
    assert direct == expected[0]
    assert through_python.startswith(expected[1]) and through_python.endswith(expected[2])


def test_a_million_paths_are_cut_to_stay_within_the_memory_bound(open_mpi, folder, tmp_path):
    program = [build(open_mpi, tmp_path, "many.c", "-O0"), 20]
    untraced_kb = int(harness.run([*open_mpi.launcher(1), *program]).stdout)
    traced_kb = int(harness.trace(folder, open_mpi.launcher(1), *program).stdout)
    assert traced_kb - untraced_kb < 32 * 1024
    summary = harness.summary(folder)
    assert call_counts(summary)["MPI_Barrier"] == 2**20
    (warning,) = summary["warnings"]
    assert "too many distinct call paths" in warning and "cut to 6 frames" in warning


def test_exceptions_behave_as_untraced(open_mpi, folder, tmp_path):
    program = build(open_mpi, tmp_path, "throwing.cpp", "-O2", "-g", compiler="mpicxx")
    untraced = harness.run([*open_mpi.launcher(1), program]).stdout
    assert untraced.count("unwound") == 3 and "from MPI" in untraced
    assert harness.trace(folder, open_mpi.launcher(1), program).stdout == untraced
    assert named_paths(folder) == {
        "main > void solver::step<1> > solver::Guard::~Guard": 2,
        "main > void solver::step<-5> > solver::Guard::~Guard": 1,
    }


def test_fortran_has_its_module_and_contained_procedures(open_mpi, folder, tmp_path):
    flags = ["-O2", "-g", "-fstack-arrays", "-fno-inline"]
    program = build(open_mpi, tmp_path, "solver.f90", *flags, compiler="mpif90")
    harness.trace(folder, open_mpi.launcher(1), program)
    assert named_paths(folder, "MPI_Allreduce") == {"main > model > relax > reduce": 7}


@pytest.mark.parametrize("way", ["preloaded first", "compiled in"])
def test_another_tools_wrapper_is_no_frame_of_the_program(mpi, folder, tmp_path, way):
    environment = {}
    if way == "compiled in":
        program = build_counts(
            mpi, tmp_path, "-g", STACKS / "other_tool.c", "-fno-optimize-sibling-calls"
        )
    else:
        program = build_counts(mpi, tmp_path, "-g")
        environment["LD_PRELOAD"] = str(build(mpi, tmp_path, "other_tool.c", "-shared", "-fPIC"))
    harness.trace(folder, mpi.launcher(1), *program, env=environment)
    assert named_paths(folder) == times(ROUNDS, COUNTS)


def test_a_killed_jobs_journals_have_its_paths(mpi, folder):
    summaries_of_hang(mpi, folder, 2, "endings receive_cycle", {"MPI_Recv": 2})
    harness.landfall("recover", folder)
    ((path, count),) = named_paths(folder, "MPI_Recv").items()
    assert path.startswith("main > ") and path.endswith("receive_cycle") and count == 2


def test_python_frames_are_those_of_its_own_traceback(open_mpi, folder):
    output = harness.trace(
        folder, open_mpi.launcher(1), harness.PYTHON, STACKS / "frames.py"
    ).stdout
    assert python_stacks(folder) == Counter(
        tuple(map(tuple, stack)) for stack in json.loads(output)
    )
    shown = named_paths(folder)
    assert shown["<module> > synchronise"] == 40
    # Native code between two Python frames keeps its place.
    (through_c,) = [path for path in shown if "qsort" in path]
    assert through_c.startswith("<module> > ") and through_c.endswith(" > compare > synchronise")
    clean_summary(folder)
