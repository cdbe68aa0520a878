"""An installed prefix traces and summarises a job inside a root that has only libc and the job's own
libraries, as a container has. The launcher stays outside, as it does with Apptainer."""

import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

import harness
from applications import FOAM, dam_break, installed
from jobs import PROGRAMS, call_counts, namespaces

LANDFALLS_LIBRARIES = ("libtbb", "libfmt", "libopen-trace-format", "libdw")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    harness.run(["cmake", "--install", harness.BUILD, "--prefix", folder])
    return folder


class Root:
    """Holds `binaries`, Open MPI and the libraries that these need, and shows `folders`."""

    def __init__(self, path, binaries, folders):
        self.path = path
        components = installed("lib/*/openmpi/lib/openmpi3")
        pmix = installed("lib/*/pmix2")
        needed = [*binaries, *components.glob("*.so"), *pmix.glob("lib/libpmix.so.*")]
        listed = harness.run(["ldd", *needed]).stdout
        for file in {*map(str, binaries), *re.findall(r"(/\S+) \(0x", listed)}:
            copy = path / file.lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(os.path.realpath(file), copy)
            except OSError:
                shutil.copy(file, copy)
        assert not [file for file in path.rglob("*") if file.name.startswith(LANDFALLS_LIBRARIES)]
        settings = [Path("/usr/share/openmpi"), Path("/etc/openmpi")]
        self.folders = ["/dev", "/proc", "/sys", components, pmix, *settings, *folders]
        for folder in self.folders:
            (path / str(folder).lstrip("/")).mkdir(parents=True, exist_ok=True)

    def run(self, before, command, cwd, **options):
        mounts = [
            shlex.join(["mount", "--rbind", str(folder), f"{self.path}{folder}"])
            for folder in self.folders
        ]
        inside = [*before, "unshare", f"--root={self.path}", f"--wd={cwd}", *command]
        script = " && ".join([*mounts, 'exec "$@"'])
        return harness.run([*namespaces("--mount"), "sh", "-c", script, "sh", *inside], **options)


def summary_inside(prefix, tmp_path, command, binaries=(), folders=(), env=None):
    """Traces `command` on two ranks in tmp_path/work, and summarises it, all inside a bare root."""
    work = tmp_path / "work"
    work.mkdir(exist_ok=True)
    root = Root(tmp_path / "root", [command[0], *binaries], [prefix, work, *folders])
    landfall = prefix / "bin" / "landfall"
    env = {"TMPDIR": str(work), **(env or {})}
    job = root.run(harness.mpirun(2, *harness.SHM), [landfall, "run", *command], work, env=env)
    assert "landfall: trace written to" in job.stderr
    result = root.run([], [landfall, "summary", "landfall-trace", "--json"], work, env=env)
    summary = json.loads(result.stdout)
    assert summary["run"]["ended"] == "finalized" and summary["messages"]["matched"] > 0
    assert summary["messages"]["unmatched_sends"] == 0
    return summary


def functions_in_paths(summary):
    return {frame["function"] for path in summary["call_paths"] for frame in path["frames"]}


def test_lammps(prefix, tmp_path):
    melt = installed("share/lammps/examples/melt/in.melt")
    command = [installed("bin/lmp"), "-in", melt, "-log", "none"]
    summary = summary_inside(prefix, tmp_path, command, folders=[melt.parent])
    assert "LAMMPS_NS::CommBrick::forward_comm" in functions_in_paths(summary)


def test_openfoam(prefix, tmp_path):
    dam_break(tmp_path / "work", end_time=0.01, refinement=1)
    solver = installed("bin/interFoam")
    (tmp_path / "root/etc").mkdir(parents=True)
    (tmp_path / "root/etc/passwd").write_text("root:x:0:0::/:\n")
    folders = [FOAM["WM_PROJECT_DIR"], "/etc/openfoam"]
    summary = summary_inside(
        prefix,
        tmp_path,
        [solver, "-parallel"],
        folders=[folder for folder in folders if os.path.exists(folder)],
        env=FOAM,
    )
    assert "Foam::PCG::scalarSolve" in functions_in_paths(summary)


def test_mpi4py(prefix, tmp_path):
    package = Path(pytest.importorskip("mpi4py").__file__).parent
    command = [Path(sys.executable).resolve(), PROGRAMS / "ring.py"]
    folders = [package, sysconfig.get_path("stdlib"), PROGRAMS]
    summary = summary_inside(prefix, tmp_path, command, package.glob("MPI.*.so"), folders)
    assert call_counts(summary)["MPI_Barrier"] == 6
    assert "<module>" in functions_in_paths(summary)
