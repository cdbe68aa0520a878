"""Threads that never call MPI, and cores that idle while others work."""

import json
import os

import pytest
from pytest import approx

import harness
from jobs import clean_summary
from sampling import RATE, SAMPLED, build, folded, inclusive, kinds, self_times

CPUS = sorted(os.sched_getaffinity(0))[:2]
ON_TWO_CPUS = ["taskset", "--cpu-list", ",".join(map(str, CPUS))]
RUNTIMES = {"gcc": ["-fopenmp"], "llvm": ["-fopenmp", "-l:libomp.so.5", "-Wl,--as-needed"]}

pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="it needs two CPUs")


@pytest.fixture(scope="module")
def teams(open_mpi, tmp_path_factory):
    return {
        name: build(open_mpi, tmp_path_factory.mktemp(name), "team.c", *flags)
        for name, flags in RUNTIMES.items()
    }


def run_team(folder, program, mode, before=(), **env):
    launcher = [*ON_TWO_CPUS, *harness.mpirun(1, "--bind-to", "none"), *before]
    environment = {**RATE, "OMP_NUM_THREADS": "2", **env}
    result = harness.trace(folder, launcher, program, mode, env=environment)
    return clean_summary(folder), [float(word) for word in result.stdout.split()]


def idle_cores(summary):
    return [finding for finding in summary["findings"] if finding["kind"] == "idle_cores"]


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize(
    "mode, why, function", [("serial", "serial_part", "edge"), ("uneven", "uneven_threads", "bulk")]
)
def test_a_half_idle_team_is_told_apart(source, teams, folder, runtime, mode, why, function):
    summary, timers = run_team(folder, teams[runtime], mode, source)
    [finding] = idle_cores(summary)
    assert (finding["evidence"]["why"], finding["title"].split()[-1]) == (why, function)
    assert finding["gain_s"] == approx(0.4 if mode == "serial" else 0.36, rel=0.3)
    ledger = summary["ledger"]
    assert ledger["held_s"] == approx(2 * summary["run"]["working_s"], rel=0.02)
    assert ledger["computing_s"] == approx(1.6, rel=0.1)
    hybrid = summary["efficiency"]["hybrid"]
    assert hybrid["parallel"] == approx(0.68, abs=0.1)
    assert hybrid["serial_regions" if mode == "uneven" else "parallel_regions"] > 0.85
    phases = {phase["name"]: phase["total_s"] for phase in summary["phases"]}
    assert [phases["bulk"], phases["edge"]] == approx(timers, abs=0.15)


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("waiting", ["active", "passive"])
def test_a_thread_idles_in_the_runtime_however_it_waits(teams, folder, runtime, waiting):
    summary, _ = run_team(folder, teams[runtime], "serial", OMP_WAIT_POLICY=waiting)
    assert summary["ledger"]["computing_s"] == approx(1.6, rel=0.1)
    assert self_times(summary)["relax"] == approx(1.6, rel=0.1)
    assert len(idle_cores(summary)) == 1
    workers = {stack: time for stack, time in folded(folder).items() if "worker" in stack[0]}
    assert inclusive(workers, "relax") == approx(0.4, rel=0.2)


@pytest.mark.parametrize("mode", ["even", "sleep"])
def test_threads_that_all_work_or_all_rest_are_no_finding(source, teams, folder, mode):
    assert idle_cores(run_team(folder, teams["gcc"], mode, source)[0]) == []


def test_a_faster_function_shortens_the_wait_for_the_thread_that_runs_it(teams, folder):
    summary, _ = run_team(folder, teams["gcc"], "uneven")
    result = json.loads(harness.landfall("predict", folder, "--json", "--faster", "relax=2").stdout)
    assert result["predicted_s"] == approx(summary["run"]["working_s"] / 2, rel=0.15)


def test_one_thread_on_a_workstation_holds_one_core(teams, folder):
    summary, _ = run_team(folder, teams["gcc"], "even", OMP_NUM_THREADS="1")
    assert summary["ledger"]["held_s"] == approx(summary["run"]["working_s"], rel=0.01)
    assert (idle_cores(summary), summary["efficiency"]["hybrid"]) == ([], None)


def test_cores_that_the_launcher_gave_and_nothing_used_are_a_finding(teams, folder):
    launcher = harness.mpirun(1, "--map-by", "slot:PE=2", "--use-hwthread-cpus")
    harness.trace(folder, launcher, teams["gcc"], "even", env={"OMP_NUM_THREADS": "1"})
    summary = clean_summary(folder)
    [finding] = idle_cores(summary)
    assert finding["title"] == "1 of 2 cores are never used" and "relax" in finding["summary"]
    assert finding["gain_s"] == approx(0.8, rel=0.15) and finding["gain_is_upper_bound"]
    assert summary["ledger"]["idle_s"] == approx(summary["run"]["working_s"], rel=0.05)


def run_farm(folder, source, ranks, chunk):
    yielding = ["--bind-to", "none", "--mca", "mpi_yield_when_idle", 1]
    launcher = [*ON_TWO_CPUS, *harness.mpirun(ranks, *yielding), *source]
    program = ["/usr/bin/python3", "-m", "mpi4py.futures", SAMPLED / "farm.py", chunk]
    harness.trace(folder, launcher, *program)
    return harness.summary(folder)


def test_a_master_that_only_sleeps_leaves_its_core_idle(source, folder):
    summary = run_farm(folder, source, 2, 1)
    finding = summary["findings"][0]
    assert (finding["kind"], finding["culprit_ranks"]) == ("idle_cores", [0])
    assert finding["gain_s"] == approx(0.63, rel=0.25)


def test_it_is_no_finding_where_a_worker_has_that_core(source, folder):
    assert kinds(run_farm(folder, source, 3, 1)) == []


def test_uneven_chunks_are_the_workers_imbalance(source, folder):
    summary = run_farm(folder, source, 3, 18)
    assert kinds(summary)[0] == "load_imbalance" and "costly_call" not in kinds(summary)
    assert summary["findings"][0]["gain_s"] == approx(0.32, rel=0.3)
    prediction = json.loads(harness.landfall("predict", folder, "--balanced", "--json").stdout)
    gain = prediction["measured_s"] - prediction["predicted_s"]
    assert gain >= 0.99 * summary["findings"][0]["gain_s"]
