"""Unpack, `module load`, trace. scripts/test-tarballs runs this."""

import json
import re
import tempfile
from pathlib import Path

import pytest

import harness
from sites import NOBODY, Debian, OldGlibc

COMMANDS, VIEWER = "landfall-[0-9]*.tar.gz", "landfall-viewer-*.tar.gz"


@pytest.fixture(scope="module", params=[OldGlibc, Debian])
def site(request):
    # Not pytest's folder, which only root may enter.
    with tempfile.TemporaryDirectory(prefix="landfall-site-") as folder:
        Path(folder).chmod(0o755)
        yield request.param(Path(folder, "home"))


@pytest.fixture(scope="module")
def load(site):
    """Loads the first tarball alone."""
    return site.unpack("commands", COMMANDS)


@pytest.fixture(scope="module")
def load_both(site):
    return site.unpack("both", COMMANDS, VIEWER)


@pytest.fixture(scope="module")
def melt(site, load):
    job = f"{site.launchers['openmpi']} -n 2 landfall run -o melt {site.lammps} -in in.melt"
    result = site.run(f"{load}; {job}")
    assert "Total wall time" in result.stdout and "landfall: trace written to" in result.stderr
    return "melt"


@pytest.fixture
def display():
    # Only on an abstract socket, which is of this network namespace and needs no shared folder.
    options = "-displayfd 1 -screen 0 1440x900x24 -nolisten tcp -nolisten unix -noreset"
    server = harness.start(["Xvfb", *options.split()])
    yield f":{harness.read_line(server).strip()}"
    harness.stop(server)


def summary(site, load, trace):
    return json.loads(site.run(f"{load}; landfall summary {trace} --json").stdout)


def frames_of(summary):
    return [frame for path in summary["call_paths"] for frame in path["frames"]]


def colours_in(picture):
    return int(harness.run(["identify", "-format", "%k", picture]).stdout)


def test_the_site_is_what_it_claims(site):
    assert site.run("id -u").stdout.strip() == str(NOBODY)
    site.run(f"test ! -e {harness.SOURCE}/CMakeLists.txt")
    if isinstance(site, OldGlibc):
        assert "version 2.28" in site.run("/lib64/libc.so.6").stdout


def test_the_module_sets_only_the_paths_of_commands_and_pages(site, load):
    def variables(script):
        lines = site.run(f"export MANPATH=/pages; {script}; env -0").stdout.split("\0")
        return {line for line in lines if not re.match(r"_|LMOD|LOADEDMODULES|MODULEPATH", line)}

    prefix = site.home / "commands"
    assert variables(load) - variables("true") == {
        f"PATH={prefix}/bin:{site.path}",
        f"MANPATH={prefix}/share/man:/pages",
    }
    assert variables(f"{load}; module unload landfall") == variables("true")


def test_the_module_file_may_be_reached_by_a_link(site, load):
    link = "mkdir -p links/landfall; ln -s ~/commands/share/modulefiles/landfall/* links/landfall"
    found = site.run(f"{link}; module use ~/links; module load landfall; command -v landfall")
    assert found.stdout.strip() == f"{site.home}/commands/bin/landfall"


def test_a_program_gets_the_tracers_and_no_other_library(site, load_both):
    maps = site.run(f"{load_both}; landfall run cat /proc/self/maps").stdout
    ours = set(re.findall(rf"{site.home}/both/(\S+)", maps))
    assert ours == {"lib/liblandfall-openmpi.so", "lib/liblandfall-mpich.so"}
    assert "LD_LIBRARY_PATH" not in site.run(f"{load_both}; landfall run env").stdout


def test_lammps_is_summarised(site, load, melt):
    result = summary(site, load, melt)
    assert result["run"]["ended"] == "finalized"
    assert result["messages"]["matched"] > 1000 and result["messages"]["unmatched_sends"] == 0
    functions = {frame["function"] for frame in frames_of(result)}
    assert "LAMMPS_NS::CommBrick::forward_comm" in functions
    assert "PairLJCut::compute" in site.run(f"{load}; landfall summary {melt} --all").stdout


def test_lammps_is_drawn_as_svg_without_the_viewer(site, load, melt):
    site.run(f"{load}; landfall render {melt} -o melt.svg")
    assert "MPI_Send" in (site.home / "melt.svg").read_text()


def test_lammps_is_drawn_as_png_whatever_libraries_other_modules_offer(site, load_both, melt):
    (site.home / "other").mkdir()
    for name in ("libstdc++.so.6", "libtbb.so.12", "libQt6Core.so.6", "libfreetype.so.6"):
        (site.home / "other" / name).write_text("no library")
    result = site.run(f"{load_both}; LD_LIBRARY_PATH=~/other landfall render {melt} -o melt.png")
    assert "ontconfig" not in result.stderr
    assert colours_in(site.home / "melt.png") > 100


def test_the_window_shows_lammps_with_the_tarballs_fonts(site, load_both, melt, display, tmp_path):
    script = f"{load_both}; DISPLAY={display} exec landfall view {melt}"
    viewer = harness.start(site.command(script))
    try:
        env = {"DISPLAY": display}
        search = ["xdotool", "search", "--sync", "--onlyvisible", "--name", melt, "sleep", "2"]
        harness.run(search, env=env, timeout=60)
        harness.run(["import", "-window", "root", tmp_path / "window.png"], env=env)
        maps = Path(f"/proc/{viewer.pid}/maps").read_text()
    finally:
        _, complaints = harness.stop(viewer)
    assert colours_in(tmp_path / "window.png") > 100
    assert "DejaVuSans.ttf" in maps and f"{site.home}/both/lib/landfall/viewer/libQt6Gui" in maps
    assert complaints == ""


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_each_mpi_is_traced_with_source_lines(site, load, mpi):
    site.compile(mpi, mpi)
    site.run(f"{load}; {site.launchers[mpi]} -n 2 landfall run -o {mpi}-trace ./{mpi} 0")
    result = summary(site, load, f"{mpi}-trace")
    assert (result["run"]["ended"], result["messages"]["matched"]) == ("finalized", 10)
    assert site.versions[mpi] in json.dumps(result["run"])
    assert any(frame["line"] and "exchange.c" in frame["file"] for frame in frames_of(result))


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_parallel_finds_the_launchers_mpi_and_gives_the_same_summary(site, load, melt, mpi):
    result = site.run(f"{load}; {site.launchers[mpi]} -n 2 landfall summary --parallel {melt}")
    assert "2 processes exchanged" in result.stderr
    assert result.stdout == site.run(f"{load}; landfall summary {melt}").stdout


def test_parallel_without_the_mpi_says_what_to_do(site, load, melt):
    if isinstance(site, Debian):
        pytest.skip("its MPIs are always found")
    result = site.run(f"{load}; PMI_RANK=0 landfall summary --parallel {melt}", status=1)
    assert "cannot load libmpi.so.12: load this MPI's module" in result.stderr


@pytest.mark.parametrize(
    "package, libraries",
    [("landfall", "lib/landfall"), ("landfall-viewer", "lib/landfall/viewer")],
)
def test_every_library_has_a_licence(site, load_both, package, libraries):
    licences = site.home / "both/share/doc" / package / "licences"
    entries = re.findall(
        r"^(\S+) \S+ .*\(.*\n((?: {4}.*\n)*)", (licences / "README").read_text(), re.M
    )
    named = {library for _, files in entries for library in files.split()}
    assert named == {path.name for path in (site.home / "both" / libraries).glob("lib*")}
    assert {"fmt", "libstdcxx", "libopen-trace-format2-dev"} <= {name for name, _ in entries}
    for name, _ in entries:
        assert any(path.stat().st_size > 200 for path in (licences / name).rglob("*"))
