import pytest

import harness
from jobs import Mpi

# Open MPI would wait a second or two before it kills the ranks of each failed job.
harness.ENVIRONMENT["OMPI_MCA_odls_base_sigkill_timeout"] = "0"


@pytest.fixture(scope="session", params=["openmpi", "mpich"])
def mpi(request):
    return Mpi(request.param)


@pytest.fixture(scope="session")
def open_mpi():
    return Mpi("openmpi")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "trace"
