"""Real applications get their own functions, lines and steps named."""

import csv
import io
import json
import re
import sys
from collections import Counter

import pytest

import harness
from applications import FOAM, INPUTS, dam_break, installed, water_box
from contexts import assert_paths_are_backtraces
from jobs import call_counts, wait_for_calls, wait_for_death, wait_until

YIELDING = ["--mca", "mpi_yield_when_idle", 1]


def line_of(script, text):
    lines = (INPUTS / script).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {text}"))


def python_lines(frames):
    return [(f["function"], f["line"]) for f in frames if (f["file"] or "").endswith(".py")]


@pytest.fixture(scope="module")
def slab(tmp_path_factory):
    installed("bin/lmp")
    case = tmp_path_factory.mktemp("slab")
    harness.trace(case / "trace", harness.mpirun(2), "lmp", "-in", INPUTS / "slab.lammps", cwd=case)
    return case / "trace"


def test_lammps_has_the_steps_that_its_input_asks_for(slab):
    assert harness.summary(slab)["steps"]["count"] == 600
    # It builds its neighbour lists at the start, and in every tenth step.
    assert harness.summary(slab, "--step-at", "CommBrick::exchange")["steps"]["count"] == 61


def test_a_replay_of_lammps_has_its_time_and_gains_most_from_the_pair_kernel(slab):
    def predict(*options):
        return json.loads(harness.landfall("predict", slab, "--json", *options).stdout)

    unchanged = predict()
    assert unchanged["predicted_s"] == unchanged["measured_s"]
    kernel = predict("--faster", "PairLJCut::compute=4")["predicted_s"]
    assert kernel < predict("--faster", "CommBrick::exchange=4")["predicted_s"]


def test_steps_narrow_a_trace_to_just_their_calls(slab):
    def rows(*options):
        text = harness.landfall("export", slab, "--to", "calls", "--ranks", 0, *options).stdout
        return list(csv.DictReader(io.StringIO(text)))

    expected = [row for row in rows() if row["step"] in ("20", "21")]
    assert len(expected) > 10
    assert rows("--steps", "20-21") == expected
    assert any("CommBrick::exchange" in row["path"] for row in expected)
    refusal = harness.landfall("summary", slab, "--steps", 601, status=2).stderr
    assert "only 600 steps" in refusal


def test_the_exports_have_the_counts_and_times_of_the_summary(slab):
    summary = harness.summary(slab)
    counts = Counter()
    for row in csv.DictReader(
        io.StringIO(harness.landfall("export", slab, "--to", "calls").stdout)
    ):
        counts[row["call"]] += int(row["count"])
    assert counts == call_counts(summary)

    seconds = Counter()
    for line in harness.landfall("export", slab, "--to", "folded").stdout.splitlines():
        stack, microseconds = line.rsplit(" ", 1)
        leaf = stack.split(";")[-1]
        seconds[leaf if leaf in counts else None] += int(microseconds) / 1e6
    expected = {call["name"]: call["total_s"] for call in summary["calls"]}
    expected[None] = summary["sampling"]["outside_mpi_s"]
    assert {name: seconds[name] for name in expected} == pytest.approx(expected, abs=2e-4)


def test_the_tree_of_time_leads_from_the_run_to_its_calls(slab):
    text = harness.landfall("summary", slab, "--all").stdout
    tree = text[text.index("Time by call path") :].split("\n\n")[0]
    assert re.search(r"(?ms)^( +)Verlet::run\b.*^\1 CommBrick::\w+.*^\1  MPI_\w+", tree)
    assert "Verlet::run" in harness.landfall("export", slab, "--to", "html").stdout


def test_openfoam_has_its_steps_and_its_pressure_solver(folder, tmp_path):
    dam_break(tmp_path / "case", end_time=0.1)
    options = {"cwd": tmp_path / "case", "env": FOAM}
    log = harness.trace(folder, harness.mpirun(2), "interFoam", "-parallel", **options).stdout
    assert harness.summary(folder)["steps"]["count"] == len(re.findall(r"(?m)^Time = ", log))
    text = harness.landfall("summary", folder, "--all").stdout
    assert "PCG::" in text
    assert "libPstream" not in text


def test_each_path_in_openfoam_is_what_a_full_unwind_of_its_call_gives(open_mpi, folder, tmp_path):
    dam_break(tmp_path / "case", end_time=0.01, refinement=1)
    options = {"cwd": tmp_path / "case", "env": FOAM}
    found = assert_paths_are_backtraces(open_mpi, folder, 2, "interFoam", "-parallel", **options)
    assert found > 100


def test_gromacs_has_its_steps_and_a_role_for_its_pme_rank(folder, tmp_path):
    water_box(tmp_path, steps=250)
    program = ["gmx_mpi", "mdrun", "-npme", 1, "-notunepme", "-dlb", "no"]
    harness.trace(folder, harness.mpirun(3, *YIELDING), *program, cwd=tmp_path)
    summary = harness.summary(folder)
    counted = re.search(r"Statistics over (\d+) steps", (tmp_path / "md.log").read_text())
    assert summary["steps"]["count"] == int(counted[1])
    assert [role["ranks"] for role in summary["roles"]] == [[0, 1], [2]]


def test_a_wait_inside_petsc_has_its_python_line(folder):
    petsc = {"PETSC_DIR": str(installed("lib/petscdir/petsc*/*-real"))}
    harness.trace(folder, harness.mpirun(2), sys.executable, INPUTS / "assembly.py", env=petsc)
    line = line_of("assembly.py", "the wait")
    wait = max(harness.summary(folder)["call_paths"], key=lambda row: row["split"]["late_peer_s"])
    assert python_lines(wait["frames"])[-1] == ("assemble", line)
    assert "MatAssemblyBegin" in [frame["function"] for frame in wait["frames"]]
    assert f"assembly.py:{line}" in harness.landfall("summary", folder, "--all").stdout


def test_a_python_job_that_hangs_shows_each_ranks_stack(folder):
    program = [harness.LANDFALL, "run", "-o", folder, sys.executable, INPUTS / "hang.py"]
    job = harness.start([*harness.mpirun(4, *YIELDING), *program])
    try:
        wait_for_calls(folder, {"MPI_Recv": 1, "MPI_Barrier": 2})
        wait_until(lambda: len(harness.summary(folder)["open_calls"]) == 3)
        running = harness.summary(folder)
    finally:
        harness.stop(job)
    wait_for_death(folder)

    def stack(text):
        lines = (line_of("hang.py", "the call"), line_of("hang.py", text))
        return list(zip(("<module>", "gather_results"), lines))

    for summary in (running, harness.summary(folder)):
        groups = [(g["ranks"], g["call"], python_lines(g["frames"])) for g in summary["open_calls"]]
        assert groups[0] == ([2, 3], "MPI_Barrier", stack("the barrier"))
        assert groups[1][0] == [0]
        assert groups[2] == ([1], "MPI_Recv", stack("the receive"))
    text = harness.landfall("summary", folder).stdout
    assert f"gather_results (hang.py:{line_of('hang.py', 'the receive')})" in text
