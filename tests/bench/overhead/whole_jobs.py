#!/usr/bin/python3
"""What tracing costs real programs on two ranks, from launch to exit, with the default settings.

Traced and untraced runs take turns. The change is the median over these pairs.
"""

import argparse
import re
import shutil
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

TESTS = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(TESTS / "support"), str(TESTS / "mpi")]
import applications as cases  # noqa: E402
import harness  # noqa: E402

INPUTS = Path(__file__).resolve().parent / "jobs"
SAMPLES = harness.SOURCE / "samples" / "applications"
PYTHON = harness.PYTHON


@dataclass
class Job:
    command: list
    prepare: Callable = Path.mkdir  # Makes the folder of which each run gets a copy.
    launcher_options: list = field(default_factory=list)


def lammps(side, steps, every):
    values = {"n": side, "steps": steps, "every": every}
    words = [word for name, value in values.items() for word in ("-var", name, value)]
    return ["lmp", "-in", INPUTS / "dump.lammps", *words]


def water_box(folder):
    folder.mkdir()
    cases.water_box(folder, steps=400, output_every=1)


def hpcc(folder):
    folder.mkdir()
    example = cases.installed("share/doc/hpcc/examples/_hpccinf.txt").read_text()
    (folder / "hpccinf.txt").write_text(re.sub(r"(?m)^2( +Ps)", r"1\1", example))


JOBS = {
    "LAMMPS, a slab": Job(["lmp", "-in", cases.INPUTS / "slab.lammps"]),
    "LAMMPS, frequent output": Job(lammps(16, 600, 3)),
    "LAMMPS, 108 atoms over TCP": Job(lammps(3, 40_000, 1_000_000), launcher_options=harness.TCP),
    "GROMACS, frequent output": Job("gmx_mpi mdrun -npme 0 -notunepme -dlb no".split(), water_box),
    "OpenFOAM": Job(["interFoam", "-parallel"], lambda case: cases.dam_break(case, 0.1, 4)),
    "Quantum ESPRESSO": Job(["pw.x", "-nk", 1, "-i", INPUTS / "aluminium.pw"]),
    "NWChem": Job(["nwchem.openmpi", INPUTS / "water.nwchem"]),
    "FEniCS": Job([PYTHON, INPUTS / "heat.py"]),
    "petsc4py": Job([PYTHON, SAMPLES / "poisson.py", "first-rank"]),
    "h5py, a million writes": Job([PYTHON, SAMPLES / "save_field.py", "columns"]),
    "mpi4py.futures": Job([PYTHON, "-m", "mpi4py.futures", INPUTS / "scan.py"]),
    "NumPy": Job([PYTHON, TESTS / "mpi" / "sampled" / "phases.py"]),
    "mpi4py, fences": Job([PYTHON, INPUTS / "fences.py"]),
    "C, named phases": Job([harness.TEST_PROGRAMS / "overhead_phases"]),
    "HPCC": Job(["hpcc"], hpcc),
}


def run_once(job, template, tool):
    """Returns its seconds, and what Landfall said of the trace."""
    folder = shutil.copytree(template, template.with_name("run"))
    petsc = {"PETSC_DIR": str(cases.installed("lib/petscdir/petsc3*/*real"))}
    begin = time.perf_counter()
    result = harness.run(
        [*harness.mpirun(2, *job.launcher_options), *tool, *job.command],
        cwd=folder,
        env=cases.FOAM | petsc,
    )
    seconds = time.perf_counter() - begin
    shutil.rmtree(folder)
    return seconds, "".join(re.findall(r"trace written to .*\((.*)\)", result.stderr))


def measure(title, job, runs):
    bare, changes = [], []
    with tempfile.TemporaryDirectory() as scratch:
        template = Path(scratch) / "template"
        job.prepare(template)
        for run in range(runs):
            if run % 2 == 0:
                traced, trace = run_once(job, template, [harness.LANDFALL, "run"])
            bare.append(run_once(job, template, [])[0])
            if run % 2 == 1:
                traced, trace = run_once(job, template, [harness.LANDFALL, "run"])
            changes.append(traced / bare[-1] - 1)
    change = statistics.median(changes)
    print(
        f"{title:28} {statistics.median(bare):7.2f} s {change:+7.1%}"
        f" {min(changes):+7.1%} {max(changes):+7.1%}   {trace}",
        flush=True,
    )
    return change


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--only", default="", help="a regular expression for the titles")
    arguments = parser.parse_args()
    print(f"{'':28} {'untraced':>9} {'change':>7} {'least':>7} {'most':>7}   trace")
    medians = [
        measure(title, job, arguments.runs)
        for title, job in JOBS.items()
        if re.search(arguments.only, title)
    ]
    print(f"median {statistics.median(medians):+.1%}, worst {max(medians):+.1%}")
