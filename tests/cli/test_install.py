"""An install that was moved to a folder with a space in its name still does everything."""

import json

import jsonschema
import pytest

from harness import BUILD, SHM, mpirun, run


def install(prefix, component):
    run(["cmake", "--install", BUILD, "--prefix", prefix, "--component", component])
    return {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    install(folder / "first", "landfall")
    return (folder / "first").rename(folder / "my tools é")


def test_the_main_component_has_its_files_and_needs_no_qt_or_mpi(prefix):
    for name in (
        "share/man/man1/landfall.1",
        "share/bash-completion/completions/landfall",
        "share/landfall/compare.schema.json",
        "share/landfall/prediction.schema.json",
        "share/landfall/scaling.schema.json",
        "share/landfall/survey.schema.json",
        "share/landfall/slurm/task-prolog",
        "share/doc/landfall/copyright",
    ):
        assert (prefix / name).is_file()
    libraries = run(["ldd", prefix / "bin" / "landfall"]).stdout
    assert "Qt" not in libraries and "libmpi" not in libraries and str(BUILD) not in libraries


def test_pictures_need_no_viewer(prefix, pipeline, tmp_path):
    run([prefix / "bin" / "landfall", "render", pipeline, "-o", tmp_path / "picture.svg"])
    assert "MPI_Recv" in (tmp_path / "picture.svg").read_text()
    assert "<svg" in run([prefix / "bin" / "landfall", "export", pipeline, "--to=html"]).stdout


@pytest.mark.parametrize("in_front", [False, True], ids=["after launcher", "in front"])
def test_it_traces_a_job_through_a_link(prefix, build_program, tmp_path, in_front):
    link = tmp_path / "landfall"
    link.symlink_to(prefix / "bin" / "landfall")
    parts = [mpirun(2, *SHM), [link, "run", "-o", "a trace/"]]
    first, second = reversed(parts) if in_front else parts
    run([*first, *second, build_program("exchange"), 0], cwd=tmp_path)

    summary = json.loads(run([link, "summary", tmp_path / "a trace", "--json"]).stdout)
    assert (summary["run"]["ended"], summary["messages"]["matched"]) == ("finalized", 10)
    schema = prefix / "share" / "landfall" / "summary.schema.json"
    jsonschema.validate(summary, json.loads(schema.read_text()))


def test_the_viewer_component_adds_png(pipeline, tmp_path):
    if not (BUILD / "bin" / "landfall-view").exists():
        pytest.skip("the viewer was not built")
    first = tmp_path / "first"
    assert {"bin/landfall-view", "share/applications/landfall.desktop"} <= install(first, "viewer")
    install(first, "landfall")
    moved = first.rename(tmp_path / "my tools")
    run([moved / "bin" / "landfall", "render", pipeline, "-o", tmp_path / "picture.png"])
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


def test_every_installed_file_is_in_a_package_or_a_copy_of_what_one_depends_on(tmp_path):
    for component in ("landfall", "viewer", "openmpi", "mpich", "libraries"):
        packaged = install(tmp_path / "parts", component)
    run(["cmake", "--install", BUILD, "--prefix", tmp_path / "whole"])
    whole = [path for path in (tmp_path / "whole").rglob("*") if path.is_file()]
    assert {str(path.relative_to(tmp_path / "whole")) for path in whole} == packaged
