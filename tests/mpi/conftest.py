import pytest

import harness
import sampling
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


@pytest.fixture(scope="session")
def policy(tmp_path_factory):
    return sampling.build_policy(tmp_path_factory.mktemp("policy"))


@pytest.fixture
def allowed(policy):
    if harness.run([policy, "probe"], status=None).returncode != 0:
        pytest.skip("this machine forbids perf_event_open")


@pytest.fixture(params=["with perf", "without perf"])
def source(request, policy):
    """The start of a rank's command line, for each source of samples."""
    if request.param == "without perf":
        return [policy, "deny"]
    request.getfixturevalue("allowed")
    return []
