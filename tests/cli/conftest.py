import shutil
from pathlib import Path

import pytest

from archives import write_pipeline
from harness import BUILD, run


@pytest.fixture(scope="session")
def pipeline(tmp_path_factory):
    """Two ranks for 102 ms, in which rank 1 waits ten times for 9 ms."""
    return write_pipeline(tmp_path_factory.mktemp("pipeline") / "trace")


@pytest.fixture(scope="session")
def build_program(tmp_path_factory):
    """Compiles one of programs/ under a name, with some macros."""
    if not (BUILD / "lib" / "liblandfall.so").exists() or not shutil.which("mpicc.openmpi"):
        pytest.skip("the tracer was not built for Open MPI")

    def build(name, *flags, source="exchange.c"):
        program = tmp_path_factory.mktemp("program") / name
        path = Path(__file__).parent / "programs" / source
        run(["mpicc.openmpi", "-g", *flags, path, "-o", program])
        return program

    return build
