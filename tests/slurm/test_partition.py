"""Every job of a partition is traced, none notices, and only the summaries stay."""

import os

import pytest

import harness
from conftest import OTHER_USER, USER
from jobs import call_counts, contents, wait_for_calls

OPEN_MPI = "srun --mpi=pmix ./openmpi"
LAUNCHES = {
    "srun, Open MPI": OPEN_MPI,
    "srun, MPICH": "srun --mpi=pmi2 ./mpich",
    "mpirun": "mpirun.openmpi --oversubscribe -n 2 ./openmpi",
    "Hydra": "mpiexec.mpich -n 2 ./mpich",
}


def rounds_of(cluster, job):
    cluster.keep_summaries()
    assert cluster.site.jobs_in("running") == cluster.site.jobs_in("ended") == []
    summaries = cluster.site.summaries(job)
    assert all(summary["run"]["ranks"] == 2 for summary in summaries)
    return sorted(call_counts(summary)["MPI_Waitall"] // 2 for summary in summaries)


@pytest.mark.parametrize("launch", LAUNCHES)
def test_a_job_is_traced_and_prints_what_it_does_untraced(cluster, launch):
    script = f"srun hostname; {LAUNCHES[launch]} rounds 3; echo $?; srun -n 1 false; echo $?"
    untraced, traced = (cluster.batch(script, "-p", name) for name in ("untraced", "traced"))
    assert cluster.output_of(traced) == cluster.output_of(untraced)
    assert "localhost\ndone\n0\n" in cluster.output_of(traced)
    assert (rounds_of(cluster, traced), rounds_of(cluster, untraced)) == ([3], [])


def test_srun_without_a_script_and_with_no_variables_is_traced(cluster):
    before = len(cluster.site.summaries())
    result = cluster.run("srun", "-n", 2, "--export=NONE", "--mpi=pmi2", "./mpich", "rounds", 1)
    assert (result.stdout, result.stderr) == ("done\n", "")
    cluster.wait()
    cluster.keep_summaries()
    assert len(cluster.site.summaries()) == before + 1


def test_each_step_has_its_summary_even_if_they_overlap(cluster):
    step = "srun --overlap --mpi=pmix ./openmpi rounds"
    job = cluster.batch(f"{step} 2; {step} 3 & {step} 4 & {step} 5; wait")
    assert cluster.output_of(job) == "done\n" * 4
    assert rounds_of(cluster, job) == [2, 3, 4, 5]


def test_each_task_of_an_array_is_a_job(cluster):
    script = f"echo $SLURM_JOB_ID > id.$SLURM_ARRAY_TASK_ID; {OPEN_MPI} rounds $SLURM_ARRAY_TASK_ID"
    cluster.batch(script, "--array=1-2")
    for task in (1, 2):
        assert rounds_of(cluster, (cluster.home / f"id.{task}").read_text().strip()) == [task]


def test_a_hung_job_is_private_while_it_runs_and_is_summarised_once_cancelled(cluster):
    job = cluster.submit(f"umask 0; {OPEN_MPI} receive_cycle")
    folder = cluster.site.folder / "running" / job
    wait_for_calls(folder, {"MPI_Recv": 2})
    cluster.keep_summaries()
    assert folder.exists() and cluster.site.summaries(job) == []
    for path in (folder, folder.parent, cluster.site.folder / "summaries"):
        assert "Permission denied" in cluster.run("ls", path, user=OTHER_USER, status=2).stderr
    cluster.run("scancel", job)
    cluster.wait()
    cluster.keep_summaries()
    (summary,) = cluster.site.summaries(job)
    assert summary["findings"][0]["kind"] == "deadlock" and not folder.exists()
    text = harness.landfall("survey", cluster.site.folder / "summaries", "--all").stdout
    assert f"openmpi, job {job}: up to" in text


@pytest.mark.parametrize(
    "launch",
    ["srun --mpi=pmix landfall run", "landfall run srun --mpi=pmix"],
    ids=["after", "before"],
)
def test_a_users_own_trace_stays_with_the_user(cluster, launch):
    job = cluster.batch(f"{launch} ./openmpi rounds 3")
    assert rounds_of(cluster, job) == []
    assert harness.summary(cluster.home / f"landfall-trace-{job}")["job"]["id"] == job


def test_a_user_can_opt_out(cluster):
    job = cluster.batch(f"{OPEN_MPI} rounds 3", "--export=ALL,LANDFALL_SITE_TRACING=0")
    assert cluster.output_of(job) == "done\n" and rounds_of(cluster, job) == []


def test_a_job_that_a_traced_one_submits_to_another_partition_is_not_traced(cluster):
    inner = f"printenv LD_PRELOAD LANDFALL_SITE_OUTPUT; {OPEN_MPI} rounds 3"
    outer = cluster.batch(f"sbatch --parsable -p untraced -n 2 -o %j.out --wrap '{inner}'")
    job = cluster.output_of(outer).strip()
    assert cluster.output_of(job) == "done\n" and rounds_of(cluster, job) == []


def test_a_job_runs_untraced_if_another_user_has_its_folder(cluster):
    job = cluster.submit(f"{OPEN_MPI} rounds 3", "--hold")
    folder = cluster.site.folder / "running" / job
    cluster.run("mkdir", "-m", 777, folder, user=OTHER_USER)
    cluster.run("scontrol", "release", job)
    cluster.wait()
    assert cluster.output_of(job) == "done\n" and os.listdir(folder) == []
    assert rounds_of(cluster, job) == []


def test_a_job_runs_as_ever_when_the_sites_disk_is_full(cluster):
    running = cluster.site.folder / "running"
    harness.run(["mount", "-t", "tmpfs", "-o", "size=4k,mode=1733", "none", running])
    try:
        job = cluster.batch(f"{OPEN_MPI} rounds 3; echo $?")
    finally:
        harness.run(["umount", running])
    assert cluster.output_of(job) == "done\n0\n"


def test_a_trace_is_kept_until_its_summary_is_written(cluster):
    job = cluster.batch(f"{OPEN_MPI} rounds 3")
    before = sorted(contents(cluster.site.folder / "running" / job).values())
    summaries = cluster.site.folder / "summaries"
    harness.run(["mount", "-t", "tmpfs", "-o", "size=4k", "none", summaries])
    try:
        assert "No space left" in cluster.keep_summaries(status=1).stderr
    finally:
        harness.run(["umount", summaries])
    (kept,) = cluster.site.jobs_in("ended")
    assert sorted(contents(kept).values()) == before and kept.stat().st_uid == USER.pw_uid
    assert rounds_of(cluster, job) == [3]
