"""Ranks on several hosts, each with its own name, environment and clock."""

from pathlib import Path

import pytest

import harness
from jobs import envelopes, namespaces, shim

HOSTS = Path(__file__).parent / "hosts.sh"


def on_three_hosts(mpi, folder, words, *options, **more):
    """`landfall run` stands in front of the launcher, so it has to carry the preload across."""
    addresses = ",".join(f"10.99.0.{number}:2" for number in (1, 2, 3))
    remote = ["--host", addresses, "--mca", "plm_rsh_agent", HOSTS, "--bind-to", "none"]
    remote += ["--mca", "plm_rsh_no_tree_spawn", "1", "--mca", "mpi_yield_when_idle", "1"]
    cluster = [*namespaces("--net", "--mount", "--time"), HOSTS, "--cluster", 3]
    job = [*mpi.launcher(6, *remote, *options), *mpi.program(words)]
    environment = {"LANDFALL_CLOCK": "monotonic", **more.pop("env", {})}
    harness.run([*cluster, harness.LANDFALL, "run", "-o", folder, *job], env=environment, **more)


def test_clocks_that_are_offset_and_drift_are_corrected_and_the_error_is_reported(open_mpi, folder):
    drift = {"LD_PRELOAD": str(shim("drift"))}
    on_three_hosts(open_mpi, folder, "endings paced_rounds", env=drift)
    summary = harness.summary(folder)
    assert summary["messages"]["matched"] == 120
    # Uncorrected, the drift alone would be milliseconds. The sender's and the receiver's clock may
    # each be off by the stated error.
    for row in harness.messages(folder):
        flight = float(row["completed_s"]) - float(row["send_posted_s"])
        assert flight > -2 * summary["run"]["clock_error_s"]
    assert summary["run"]["duration_s"] < 100
    assert 0 < summary["run"]["clock_error_s"] < 0.1
    assert [rank["host"] for rank in summary["placement"]] == [
        f"node{n}" for n in (1, 1, 2, 2, 3, 3)
    ]


def test_a_killed_job_is_aligned_by_wall_clocks_and_says_so(open_mpi, folder):
    on_three_hosts(open_mpi, folder, "endings sudden 9", status=None)
    summary = harness.summary(folder)
    assert summary["run"]["duration_s"] < 100
    assert summary["run"]["clock_error_s"] >= 0.001
    assert summary["messages"]["received_before_sent"] == summary["messages"]["unpaired"] == 0
    assert any("wall clocks" in warning for warning in summary["warnings"])


def test_wall_clocks_that_differ_are_corrected_in_a_job_that_ends(open_mpi, folder):
    on_three_hosts(open_mpi, folder, "ring", env={"LD_PRELOAD": str(shim("wrong_wall_clock"))})
    summary = harness.summary(folder)
    assert summary["messages"]["matched"] == 18
    # The hosts are 100 s apart.
    assert summary["run"]["clock_error_s"] < 1 and summary["run"]["duration_s"] < 60
    for row in harness.messages(folder):
        flight = float(row["completed_s"]) - float(row["send_posted_s"])
        assert flight > -2 * summary["run"]["clock_error_s"]


def test_wall_clocks_that_differ_hide_no_wait_within_a_host_of_a_killed_job(open_mpi, folder):
    wrong = {"LD_PRELOAD": str(shim("wrong_wall_clock"))}
    on_three_hosts(open_mpi, folder, "endings short_waits", env=wrong, status=None)
    summary = harness.summary(folder)
    assert summary["run"]["clock_error_s"] > 190
    for rank in (1, 3, 5):
        calls = harness.summary(folder, "--ranks", f"{rank - 1}-{rank}")["calls"]
        (receives,) = [call for call in calls if call["name"] == "MPI_Recv"]
        assert receives["split"]["late_peer_s"] > 0.025, rank


def test_a_communicator_across_hosts_has_the_right_members(open_mpi, folder):
    on_three_hosts(open_mpi, folder, "messages shuffled")
    assert envelopes(folder) == [(rank, (rank - 1) % 6, 0, 1) for rank in range(6)]


@pytest.mark.parametrize("where", ["command line", "environment"])
def test_the_users_own_list_of_variables_is_extended(open_mpi, folder, where):
    if where == "environment":
        on_three_hosts(open_mpi, folder, "ring", env={"OMPI_MCA_mca_base_env_list": "A=1"})
    else:
        on_three_hosts(open_mpi, folder, "ring", "--mca", "mca_base_env_list", "A=1")
    assert harness.summary(folder)["messages"]["matched"] == 18
