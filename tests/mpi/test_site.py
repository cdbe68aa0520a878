"""A site's tracing of real jobs, with a stand-in for Slurm. tests/slurm has the real one."""

import os
import shutil
import stat

import pytest

import harness
from jobs import contents, namespaces, wait_for_calls, wait_for_death
from site_folder import Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def after_prolog(site, job="7", partition="traced", **inherited):
    """A task's variables, once Slurm has obeyed the prolog. That may never fail or speak."""
    env = {"SLURM_JOB_ID": job, "SLURM_JOB_PARTITION": partition, **inherited}
    result = harness.run([site.scripts / "task-prolog"], env=env)
    assert result.stderr == ""
    env = dict(inherited)
    for line in result.stdout.splitlines():
        verb, _, setting = line.partition(" ")
        name, _, value = setting.partition("=")
        {"export": env.__setitem__, "unset": env.pop}[verb](name, value)
    return env


def queue(site, *lines, status=0):
    """The variables with which `squeue` prints these lines."""
    program = site.scripts / "bin" / "squeue"
    program.parent.mkdir(exist_ok=True)
    program.write_text(
        "#!/bin/sh\n" + "".join(f"echo {line}\n" for line in lines) + f"exit {status}"
    )
    program.chmod(0o755)
    return {"PATH": f"{program.parent}:{os.environ['PATH']}"}


def run_job(mpi, site, job="7", rounds=3):
    env = {**after_prolog(site, job), "LSB_JOBID": job, **harness.QUICK_START}
    return mpi.run(2, f"endings rounds {rounds}", env=env)


def rounds_in(summary):
    return next(call["count"] for call in summary["calls"] if call["name"] == "MPI_Waitall") // 2


def test_a_job_prints_what_it_would_and_only_its_summaries_are_kept(mpi, site):
    for rounds in (3, 4, 5):
        result = run_job(mpi, site, rounds=rounds)
        assert (result.stdout, result.stderr) == ("done\n", "")
    assert stat.S_IMODE((site.folder / "running" / "7").stat().st_mode) == 0o700
    result = site.keep_summaries(env=queue(site))
    assert result.stdout + result.stderr == ""
    assert sorted(map(rounds_in, site.summaries("7"))) == [3, 4, 5]
    assert site.jobs_in("running") == site.jobs_in("ended") == []
    assert harness.landfall("survey", site.folder / "summaries").stdout.startswith("3 jobs of 1")


def test_a_program_without_mpi_is_not_warned_of_and_leaves_nothing(open_mpi, site):
    result = harness.run([*open_mpi.launcher(1), "echo", "hello"], env=after_prolog(site))
    assert (result.stdout, result.stderr) == ("hello\n", "")
    site.keep_summaries(env=queue(site))
    assert site.summaries() == site.jobs_in("running") == site.jobs_in("ended") == []


def test_a_program_with_address_sanitizer_still_starts(site, tmp_path):
    (tmp_path / "main.c").write_text("int main(void) { return 5; }")
    harness.run(["gcc", "-fsanitize=address", "main.c"], cwd=tmp_path)
    assert harness.run([tmp_path / "a.out"], env=after_prolog(site), status=5).stderr == ""


def test_a_users_own_trace_goes_where_it_would(open_mpi, site, tmp_path):
    """The site's tracer is another file than the user's, as it is for another installation."""
    shutil.copytree(harness.BUILD / "lib", tmp_path / "prefix" / "lib")
    site.configure(prefix=tmp_path / "prefix")
    env = after_prolog(site, LD_PRELOAD="libm.so.6")
    run = [harness.LANDFALL, "run"]
    command = [*open_mpi.launcher(2), *run, *open_mpi.program("endings rounds 3")]
    assert "trace written to" in harness.run(command, env=env, cwd=tmp_path).stderr
    assert rounds_in(harness.summary(tmp_path / "landfall-trace")) == 3
    assert contents(site.folder / "running") == {}
    preloaded = harness.run([*run, "printenv", "LD_PRELOAD"], env=env, cwd=tmp_path).stdout
    assert preloaded.startswith(f"libm.so.6:{harness.BUILD}") and "prefix" not in preloaded


def test_the_prolog_adds_to_the_users_variables_once(site):
    first = after_prolog(site, LD_PRELOAD="libm.so.6", ASAN_OPTIONS=r"log_path=a\tb")
    assert first["LD_PRELOAD"].startswith(f"libm.so.6:{harness.BUILD}/lib/liblandfall-")
    assert first["ASAN_OPTIONS"] == r"log_path=a\tb:verify_asan_link_order=0"
    assert after_prolog(site, **first) == first
    submitted = after_prolog(site, "8", **first)
    assert submitted == first | {"LANDFALL_SITE_OUTPUT": str(site.folder / "running" / "8")}
    later = first | {"LD_PRELOAD": first["LD_PRELOAD"] + ":libz.so.1"}
    untraced = after_prolog(site, "9", "elsewhere", **later)
    assert untraced == {"LD_PRELOAD": "libm.so.6:libz.so.1", "ASAN_OPTIONS": first["ASAN_OPTIONS"]}


@pytest.mark.parametrize(
    "task",
    [
        {"partition": "trace"},
        {"partition": ""},
        {"job": "../7"},
        {"LANDFALL_SITE_TRACING": "0"},
        {"LANDFALL_OUTPUT": "own"},
        {"LD_PRELOAD": str(harness.BUILD / "lib" / "liblandfall.so")},
        {"ASAN_OPTIONS": "a\nprint b"},
        {"ASAN_OPTIONS": "a" * 5000},
    ],
    ids=lambda task: next(iter(task)),
)
def test_the_prolog_leaves_these_tasks_as_they_are(site, task):
    variables = {name: value for name, value in task.items() if name.isupper()}
    assert after_prolog(site, **task) == variables


@pytest.mark.parametrize("fault", ["no settings", "bad settings", "no tracer", "no folder", "link"])
def test_a_site_that_is_broken_leaves_the_job_untraced(site, tmp_path, fault):
    {
        "no settings": (site.scripts / "site.conf").unlink,
        "bad settings": lambda: (site.scripts / "site.conf").write_text("echo print x; if ("),
        "no tracer": lambda: site.configure(prefix=tmp_path),
        "no folder": lambda: shutil.rmtree(site.folder),
        "link": lambda: (site.folder / "running" / "7").symlink_to(tmp_path),
    }[fault]()
    assert after_prolog(site) == {}


def test_a_job_stays_until_the_queue_is_known_to_be_without_it(open_mpi, site):
    for job in ("7", "77"):
        run_job(open_mpi, site, job)
    result = site.keep_summaries(env=queue(site, status=1), status=1)
    assert "left for the next time" in result.stderr and site.summaries() == []
    for state in ("RUNNING", "COMPLETING", "PENDING", "A_STATE_OF_A_LATER_SLURM"):
        site.keep_summaries(env=queue(site, f"77 {state}", "7 TIMEOUT"))
        assert [path.name for path in site.jobs_in("running")] == ["77"]
        assert [summary["job"]["id"] for summary in site.summaries()] == ["7"]


def test_a_killed_job_is_summarised_from_its_journals(open_mpi, site):
    env = {**after_prolog(site), "OMPI_MCA_odls_base_sigkill_timeout": "0"}
    command = [*open_mpi.launcher(2), *open_mpi.program("endings receive_cycle")]
    job, folder = harness.start(command, env=env), site.folder / "running" / "7"
    try:
        wait_for_calls(folder, {"MPI_Recv": 2})
    finally:
        harness.stop(job)
    wait_for_death(folder)
    site.keep_summaries(env=queue(site))
    assert [summary["run"]["ended"] for summary in site.summaries()] == ["incomplete"]
    assert site.jobs_in("ended") == []


@pytest.mark.parametrize("part", ["traces.def", "traces.otf2"])
def test_a_damaged_trace_is_kept_and_the_others_are_summarised(open_mpi, site, part):
    for rounds in (3, 4):
        run_job(open_mpi, site, rounds=rounds)
    (damaged,) = (site.folder / "running" / "7").glob("earlier-*")
    (damaged / part).unlink()
    before = sorted(contents(damaged).values())
    for _ in range(2):
        result = site.keep_summaries(env=queue(site), status=1)
        (kept,) = site.jobs_in("ended")
        assert f"{kept} is kept" in result.stderr
        assert sorted(contents(kept).values()) == before
        assert list(map(rounds_in, site.summaries())) == [4]


def test_a_trace_outlasts_a_full_disk_and_a_time_out(open_mpi, site):
    run_job(open_mpi, site)
    before = sorted(contents(site.folder / "running").values())
    script = (
        'mount -t tmpfs -o size=4k none "$0" && "$1"; status=$?; find "$0" -type f; exit $status'
    )
    command = ["sh", "-c", script, site.folder / "summaries", site.scripts / "keep-summaries"]
    result = harness.run([*namespaces("--mount"), *command], env=queue(site), status=1)
    assert "No space left" in result.stderr and result.stdout == ""
    site.configure(time_limit="0.000001")
    site.keep_summaries(env=queue(site), status=1)
    (kept,) = site.jobs_in("ended")
    assert sorted(contents(kept).values()) == before and site.summaries() == []
    site.configure(time_limit="1h")
    site.keep_summaries(env=queue(site))
    assert list(map(rounds_in, site.summaries())) == [3] and site.jobs_in("ended") == []


def test_only_one_keeper_works_at_a_time(open_mpi, site):
    run_job(open_mpi, site)
    lock = ["flock", site.folder / "ended" / ".lock"]
    harness.run([*lock, site.scripts / "keep-summaries"], env=queue(site))
    assert site.summaries() == [] and len(site.jobs_in("running")) == 1
