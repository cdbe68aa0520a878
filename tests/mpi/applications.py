"""Sets up cases for Debian's own MPI applications."""

import gzip
import re
import shutil
from pathlib import Path

import pytest

import harness

INPUTS = Path(__file__).parent / "inputs"
FOAM = {"WM_PROJECT_DIR": "/usr/share/openfoam"}


def installed(pattern):
    found = sorted(Path("/usr").glob(pattern))
    if not found:
        pytest.skip(f"/usr/{pattern} is not installed")
    return found[0]


def edit(path, pattern, replacement):
    path.write_text(re.sub(pattern, replacement, path.read_text()))


def dam_break(case, end_time, refinement=2, share=0.25):
    """OpenFOAM's tutorial, with `share` of the columns on rank 0 and the rest on rank 1."""
    source = "share/doc/openfoam-examples/examples/multiphase/interFoam/laminar/damBreak/damBreak"
    shutil.copytree(installed(source), case)
    for packed in case.rglob("*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
        packed.unlink()
    finer = lambda cells: f"({int(cells[1]) * refinement} {int(cells[2]) * refinement} 1) simple"
    edit(case / "system/blockMeshDict", r"\((\d+) (\d+) 1\) simple", finer)
    edit(case / "system/controlDict", r"(?m)^endTime .*", f"endTime {end_time};")
    blocks = [(0, 23, 8), (27, 19, 8), (0, 23, 42), (23, 4, 42), (27, 19, 42)]
    owners = [
        str(int(left * refinement + column >= share * 46 * refinement))
        for left, width, height in blocks
        for _ in range(height * refinement)
        for column in range(width * refinement)
    ]
    head = "FoamFile{{version 2.0; format ascii; class {}; object {};}}\n".format
    (case / "constant/owners").write_text(
        head("labelList", "owners") + f"{len(owners)} ({' '.join(owners)})"
    )
    (case / "system/decomposeParDict").write_text(
        head("dictionary", "decomposeParDict")
        + 'numberOfSubdomains 2; method manual; coeffs{dataFile "owners";}'
    )
    for tool in ("blockMesh", "setFields", "decomposePar"):
        harness.run([tool], cwd=case, env=FOAM)


def water_box(folder, steps, output_every=0):
    """Leaves GROMACS's topol.tpr in `folder`."""
    installed("bin/gmx_mpi")
    (folder / "topol.top").write_text(
        '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
        "[ system ]\nwater\n[ molecules ]\n"
    )
    (folder / "grompp.mdp").write_text(
        f"nsteps = {steps}\ndt = 0.001\ncoulombtype = PME\nrcoulomb = 0.8\nrvdw = 0.8\n"
        + "".join(f"nst{part} = {output_every}\n" for part in ("xout", "vout", "xout-compressed"))
    )
    harness.run("gmx solvate -cs spc216.gro -box 3.6 2.6 2.6 -p -o conf.gro".split(), cwd=folder)
    harness.run(["gmx", "grompp", "-maxwarn", 2], cwd=folder)
