"""A stripped program's trace says how to get names, and gets them later from debug files."""

import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import harness
from contexts import STACKS
from jobs import contents, portable_summary, wait_for_death

TRUE_PATH = ["main", "take_step", "meet_neighbours"]


@dataclass
class Build:
    unstripped: Path
    debug_file: Path
    stripped: Path
    build_id: str


def build(mpi, folder, *flags):
    files = [folder / name for name in ("full/app", "debug/app.debug", "run/app")]
    for file in files:
        file.parent.mkdir(parents=True)
    sources = [STACKS / "to_strip.c", STACKS / "other_tool.c"]
    options = ["-O2", "-g", "-fno-optimize-sibling-calls", "-Wl,--build-id", *flags]
    harness.run([mpi.mpicc, *options, *sources, "-o", files[0]])
    harness.run(["objcopy", "--only-keep-debug", "--compress-debug-sections", *files[:2]])
    harness.run(["strip", "-o", files[2], files[0]])
    found = re.search(r"Build ID: (\w+)", harness.run(["readelf", "-n", files[0]]).stdout)
    return Build(*files, found and found[1])


def trace(mpi, folder, program, *options):
    harness.trace(folder, mpi.launcher(2), *options, program, env=harness.QUICK_START)
    return folder


@pytest.fixture(scope="module")
def app(open_mpi, tmp_path_factory):
    return build(open_mpi, tmp_path_factory.mktemp("app"))


@pytest.fixture(scope="module")
def bare(open_mpi, app):
    """The stripped program's archive."""
    return trace(open_mpi, app.stripped.parent.parent / "trace", app.stripped)


def barrier_frames(summary):
    (row,) = [row for row in summary["call_paths"] if row["call"] == "MPI_Barrier"]
    return row["frames"]


def functions(folder, *options, **more):
    """Those in the path of MPI_Barrier, and the warnings."""
    summary = json.loads(harness.landfall("summary", folder, "--json", *options, **more).stdout)
    return [frame["function"] for frame in barrier_frames(summary)], summary["warnings"]


def place(file, at):
    at.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, at)


def one_line(text):
    return " ".join(text.split())


@pytest.mark.parametrize("flags", ["", "-no-pie"])
def test_late_names_give_what_the_unstripped_program_would_have(open_mpi, tmp_path, flags):
    app = build(open_mpi, tmp_path, *flags.split())
    late = trace(open_mpi, tmp_path / "late", app.stripped, "--no-convert", "--sample-rate", "500")
    early = shutil.copytree(late, tmp_path / "early")
    harness.landfall("recover", late)
    app.stripped.rename(tmp_path / "aside")
    shutil.copy(app.unstripped, app.stripped)
    harness.landfall("recover", early)
    (tmp_path / "aside").replace(app.stripped)

    expected = portable_summary(early, "--all")
    assert [frame["function"] for frame in barrier_frames(expected)] == TRUE_PATH
    if expected["sampling"]["rate_hz"] > 0:
        assert expected["functions"][0]["function"] == "relax_cells"
    before = contents(late)
    assert portable_summary(late, "--all") != expected
    for file in (app.debug_file, app.unstripped):
        assert portable_summary(late, "--all", "--debug-files", file) == expected
    assert contents(late) == before


def test_a_stripped_program_gets_one_line_on_how_to_get_names(app, bare):
    text = one_line(harness.landfall("summary", bare).stdout)
    assert text.count("--debug-files") == 1
    assert re.search(rf"app has no names for \d+% of the time.*{app.build_id}", text)
    assert app.build_id in harness.landfall("export", bare, "--to", "html").stdout
    (code,) = harness.summary(bare)["unnamed_code"]
    assert (code["module"], code["build_id"]) == (str(app.stripped), app.build_id)

    named = harness.landfall("summary", bare, "--debug-files", app.debug_file)
    assert "no names" not in one_line(named.stdout) and named.stderr == ""


def test_a_program_with_only_symbols_gets_no_line_but_can_get_source_lines(open_mpi, app, tmp_path):
    harness.run(["strip", "--strip-debug", "-o", tmp_path / "app", app.unstripped])
    folder = trace(open_mpi, tmp_path / "trace", tmp_path / "app")
    assert harness.summary(folder)["unnamed_code"] == []
    assert functions(folder) == (["main", "take_step"], [])
    assert functions(folder, "--debug-files", app.debug_file) == (TRUE_PATH, [])


@pytest.mark.parametrize(
    "variable, below",
    [
        ("LANDFALL_DEBUG_FILES", "deep/down/any-name"),
        ("LANDFALL_DEBUG_FILES", ".build-id/{head}/{tail}.debug"),
        ("LANDFALL_DEBUG_FILES", "usr/lib/debug/.build-id/{head}/{tail}.debug"),
        ("DEBUGINFOD_CACHE_PATH", "{head}{tail}/debuginfo"),
        ("XDG_CACHE_HOME", "debuginfod_client/{head}{tail}/debuginfo"),
        ("HOME", ".cache/debuginfod_client/{head}{tail}/executable"),
    ],
)
def test_each_place_is_searched(app, bare, tmp_path, variable, below):
    place(app.debug_file, tmp_path / below.format(head=app.build_id[:2], tail=app.build_id[2:]))
    assert functions(bare, env={variable: str(tmp_path)}) == (TRUE_PATH, [])


def test_the_most_detailed_file_wins_among_all_that_are_given(app, bare, tmp_path):
    harness.run(["strip", "--strip-debug", "-o", tmp_path / "symbols", app.unstripped])
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "notes").write_text("no program")
    assert functions(bare, "--debug-files", tmp_path) == (["main", "take_step"], [])
    for first, second in ((tmp_path, app.debug_file), (app.debug_file, tmp_path)):
        assert functions(bare, "--debug-files", first, "--debug-files", second) == (TRUE_PATH, [])


def test_another_build_is_never_taken_and_is_named(open_mpi, app, bare, tmp_path):
    other = build(open_mpi, tmp_path, "-Wl,--build-id=0x0123456789abcdef")
    head, tail = app.build_id[:2], app.build_id[2:]
    place(other.debug_file, tmp_path / "full" / ".build-id" / head / f"{tail}.debug")
    place(other.debug_file, tmp_path / "cache" / app.build_id / "debuginfo")
    cache = {"DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}
    names, (warning,) = functions(bare, "--debug-files", tmp_path / "full", env=cache)
    assert set(names) == {None}
    assert all(part in warning for part in (str(other.unstripped), other.build_id, app.build_id))


def test_files_that_are_of_no_use_are_named_with_the_cause(app, bare, tmp_path):
    absent, text, cut = tmp_path / "absent", tmp_path / "text", tmp_path / "app.debug"
    text.write_text("no program")
    cut.write_bytes(app.unstripped.read_bytes()[:5000])
    refused = harness.landfall("summary", bare, "--debug-files", absent, status=2)
    assert f"{absent}: No such file" in refused.stderr
    for file, cause in (
        (absent, "No such file"),
        (text, "not an ELF file"),
        (cut, "cut short"),
        (app.stripped, "stripped too"),
    ):
        names, (warning,) = functions(bare, env={"LANDFALL_DEBUG_FILES": str(file)})
        assert set(names) == {None} and str(file) in warning and cause in warning


def test_without_a_build_id_no_file_is_trusted(open_mpi, tmp_path):
    app = build(open_mpi, tmp_path, "-Wl,--build-id=none")
    folder = trace(open_mpi, tmp_path / "trace", app.stripped)
    assert set(functions(folder, "--debug-files", app.unstripped.parent)[0]) == {None}
    text = one_line(harness.landfall("summary", folder).stdout)
    assert "app has no names" in text and "--debug-files" not in text


@pytest.mark.skipif(not shutil.which("dwz"), reason="dwz is not installed")
def test_a_packages_shared_debug_information_is_found_wherever_it_was_unpacked(app, bare, tmp_path):
    copies = [shutil.copy(app.unstripped, tmp_path / name) for name in ("one", "two")]
    harness.run(["dwz", "-m", tmp_path / "common", "-M", "/not/installed", *copies])
    assert b"meet_neighbours" not in Path(copies[0]).read_bytes()
    assert functions(bare, "--debug-files", tmp_path) == (TRUE_PATH, [])


def test_a_killed_job_whose_program_is_gone_gets_its_names_back(open_mpi, app, tmp_path, folder):
    program = Path(shutil.copy(app.unstripped, tmp_path))
    job = harness.start(
        [*open_mpi.launcher(1), harness.LANDFALL, "run", "-o", folder, program, "wait"],
        env={"OMPI_MCA_odls_base_sigkill_timeout": "0", **harness.QUICK_START},
    )
    try:
        assert harness.read_line(job) == "waiting\n"
    finally:
        harness.stop(job)
    wait_for_death(folder)
    program.unlink()
    assert functions(folder, "--debug-files", app.debug_file) == (TRUE_PATH, [])

    harness.landfall("recover", folder)
    names, (warning,) = functions(folder)
    assert set(names) == {None} and "the file that ran was not found" in warning
    assert functions(folder, "--debug-files", app.debug_file) == (TRUE_PATH, [])
    shutil.copy(app.unstripped, program)
    assert functions(folder) == (TRUE_PATH, [])


def test_every_reading_command_has_the_names(app, bare, tmp_path):
    option = ["--debug-files", app.debug_file]
    for command in (
        ["compare", bare, bare, "--json"],
        ["export", bare, "--to", "folded"],
        ["export", bare, "--to", "html"],
    ):
        assert "meet_neighbours" in harness.landfall(*command, *option).stdout
    harness.landfall("render", bare, "-o", tmp_path / "picture.svg", *option)
    assert "take_step" in (tmp_path / "picture.svg").read_text()
    assert "take_step" in harness.landfall("predict", bare, "--faster=take_step=2", *option).stdout


def test_all_processes_of_an_analysis_have_the_names_that_the_first_finds(open_mpi, app, bare):
    summary = [harness.LANDFALL, "summary", bare, "--json", "--parallel"]
    first = ["env", f"LANDFALL_DEBUG_FILES={app.debug_file}", *summary]
    together = harness.run([*open_mpi.launcher(1), *first, ":", "-n", 1, *summary]).stdout
    assert json.loads(together) == harness.summary(bare, "--debug-files", app.debug_file)
