import pytest

from jobs import Mpi

pytest.register_assert_rewrite("contexts", "waits")


@pytest.fixture(scope="session", params=["openmpi", "mpich"])
def mpi(request):
    return Mpi(request.param)


@pytest.fixture(scope="session")
def open_mpi():
    return Mpi("openmpi")


@pytest.fixture(scope="session")
def mpich():
    return Mpi("mpich")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "trace"
