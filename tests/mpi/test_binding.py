"""Bindings that change after MPI_Init, and advice that has to fit the launcher."""

import os

import pytest

import harness

CPUS = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="it needs two CPUs")


@needs_two_cpus
def test_ranks_that_pin_themselves_to_one_cpu_are_said_to_have_moved(mpi, folder):
    mpi.trace(folder, 2, f"pinning for_good {CPUS[0]}")
    summary = harness.summary(folder)
    (finding,) = [one for one in summary["findings"] if one["kind"] == "oversubscription"]
    assert "after MPI_Init" in finding["title"] and 1 in finding["evidence"]["moved_ranks"]
    assert (finding["ranks"], finding["evidence"]["allowed_hardware_threads"]) == ([0, 1], 1)
    assert "bind-to" not in finding["advice"]
    assert [rank["allowed_cpus"] for rank in summary["placement"]] == [CPUS[:1]] * 2


@needs_two_cpus
def test_a_binding_that_lasts_a_moment_is_not_the_ranks(open_mpi, folder):
    open_mpi.trace(folder, 1, f"pinning for_a_moment {CPUS[0]}", "--bind-to", "none")
    assert harness.summary(folder)["placement"][0]["allowed_cpus"] == CPUS


def properties(folder):
    return harness.run(["otf2-print", "-G", folder / "traces.otf2"]).stdout.splitlines()


def test_the_launcher_is_on_record_even_inside_a_step_of_slurm(mpi, folder):
    mpi.trace(folder, 1, "endings rounds 1", env={"SLURM_STEP_ID": "0"})
    (line,) = [line for line in properties(folder) if 'Name: "landfall.launcher"' in line]
    assert ('"openmpi"' if mpi.is_open_mpi else '"hydra"') in line


def test_the_components_that_can_outrank_tuned_are_on_record(open_mpi, folder):
    open_mpi.trace(folder, 1, "endings rounds 1", "--mca", "coll_adapt_priority", "40")
    in_force = harness.summary(folder)["settings_in_force"]
    assert (in_force["coll_adapt_priority"], in_force["coll_tuned_priority"]) == ("40", "30")
