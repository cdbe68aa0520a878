"""Samples of the time outside MPI, against the times that the programs are known to spend."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from pytest import approx

import harness
from jobs import LOADING, all_events, attribute, clean_summary, line_of, own_lines
from sampling import OLD_KERNEL, RATE, folded, inclusive, self_times


def sampled(mpi, folder, words, ranks=1, env=RATE):
    result = mpi.trace(folder, ranks, f"sampled {words}", env=env)
    return clean_summary(folder), result


def stretch_after(summary, comment):
    line = line_of("sampled.c", comment)
    return next(row for row in summary["stretches"] if row["from"]["frames"][-1]["line"] == line)


def test_functions_have_their_cpu_time_by_rank_and_stretch(allowed, mpi, folder):
    summary, _ = sampled(mpi, folder, "steps", ranks=2)
    times = self_times(summary)
    assert (times["heavy"], times["light"]) == (approx(0.3, rel=0.15), approx(0.2, rel=0.15))
    assert (summary["functions"][0]["max_rank"], summary["sampling"]["refusal"]) == (1, None)
    assert summary["functions"][0]["module"].endswith("/sampled")
    assert self_times(summary["ranks"][0]["sampled"]).get("heavy", 0) < 0.01
    # Rank 0 spins in MPI for most of the run.
    assert sum(times.values()) == approx(0.5, rel=0.15)
    stretch = stretch_after(summary, "Before the work")
    assert stretch["count"] == 40
    assert self_times(stretch["sampled"])["heavy"] == approx(0.3, rel=0.15)
    assert self_times(summary["critical_path"]["sampled"])["heavy"] > 0.15

    written = all_events(folder, "PARAMETER_UINT64")
    in_program = [event for event in written if attribute(event, "activity") is None]
    weights = [int(re.search(r"Value: (\d+)", event.text)[1]) / 1e9 for event in in_program]
    assert sum(weights) == approx(sum(times.values()), rel=0.05)
    # A short run draws few periods, each within a quarter of the mean.
    assert sum(weights) / len(weights) == approx(1 / summary["sampling"]["rate_hz"], rel=0.25)


def test_it_is_on_by_default(allowed, open_mpi, folder):
    summary, _ = sampled(open_mpi, folder, "long_stretch", env={})
    assert summary["sampling"]["rate_hz"] == 97
    assert self_times(summary)["heavy"] == approx(0.4, rel=0.2)


def test_every_report_names_the_function(allowed, open_mpi, tmp_path):
    slow, quick, page = tmp_path / "slow", tmp_path / "quick", tmp_path / "page.html"
    sampled(open_mpi, slow, "steps", ranks=2)
    sampled(open_mpi, quick, "steps")
    assert re.search(r"(?m)^  heavy +\d+ ms", harness.landfall("summary", slow, "--all").stdout)
    assert "Its costliest function" in harness.landfall("summary", slow, "--all").stdout
    harness.landfall("export", slow, "--to", "html", "-o", page)
    assert ">heavy</td>" in page.read_text()
    assert re.search(r"(?m)^  heavy .* -\d+ ms", harness.landfall("compare", slow, quick).stdout)
    change = json.loads(harness.landfall("compare", slow, quick, "--json").stdout)["functions"][0]
    assert (change["function"], change["change_s"]) == ("heavy", approx(-0.3, rel=0.25))


def test_the_parts_of_a_trace_add_up_to_the_whole(allowed, open_mpi, folder):
    whole, _ = sampled(open_mpi, folder, "steps", ranks=2)
    middle = f"{whole['run']['duration_s'] - whole['run']['working_s'] / 2:.6f}s"
    parts = [harness.summary(folder, option, middle) for option in ("--begin", "--end")]
    assert sum(self_times(part).get("heavy", 0) for part in parts) == approx(
        self_times(whole)["heavy"], abs=0.001
    )


def test_the_kernel_and_sleep_are_apart_from_the_programs_own_time(allowed, open_mpi, folder):
    summary, _ = sampled(open_mpi, folder, "states")
    reading = stretch_after(summary, "Before the system calls")["sampled"]
    assert reading["kernel_s"] == approx(0.1, rel=0.25)
    assert reading["program_s"] + reading["asleep_s"] < 0.02
    sleeping = stretch_after(summary, "Before the sleep")
    assert 0.75 * 0.15 < sleeping["sampled"]["asleep_s"] < 1.25 * sleeping["total_s"]
    assert sleeping["sampled"]["program_s"] + sleeping["sampled"]["kernel_s"] < 0.01
    napping = stretch_after(summary, "Before the naps")
    times = [time for name, time in napping["sampled"].items() if name != "functions"]
    assert napping["sampled"]["asleep_s"] > 0.12
    assert sum(times) == approx(napping["total_s"], rel=0.15)


def test_time_without_a_cpu_is_apart_too(allowed, open_mpi, folder):
    summary, result = sampled(open_mpi, folder, "shared_cpu")
    times = summary["sampling"]["sampled"]
    assert times["without_cpu_s"] >= 0.85 * float(result.stdout.split()[-1]) > 0.05
    assert self_times(summary)["heavy"] == approx(0.2, rel=0.15)
    assert summary["sampling"]["workers"]["program_s"] == approx(0.2, rel=0.15)


def test_the_timer_alone_and_perf_alone_find_the_same(allowed, policy, open_mpi, tmp_path):
    for name, before in [("timer", [policy, "deny"]), ("perf", OLD_KERNEL)]:
        launcher = [*harness.mpirun(1), *before]
        harness.trace(tmp_path / name, launcher, *open_mpi.program("sampled long_stretch"))
        stacks = folded(tmp_path / name)
        assert inclusive(stacks, "heavy") == approx(inclusive(stacks, "light"), rel=0.3)
        assert inclusive(stacks, "long_stretch") >= 0.75


def test_work_between_folded_polls_is_sampled(allowed, mpi, folder):
    summary, _ = sampled(mpi, folder, "between_polls")
    times = summary["sampling"]["sampled"]
    assert self_times(summary)["between_polls"] > 0.9 * times["program_s"] > 0.05


def test_nothing_is_sampled_while_recording_is_off(allowed, open_mpi, folder):
    times = self_times(sampled(open_mpi, folder, "unrecorded")[0])
    assert times["light"] == approx(0.1, rel=0.2) and "heavy" not in times


def test_threads_that_come_and_go_are_sampled(allowed, open_mpi, folder):
    summary, _ = sampled(open_mpi, folder, "threads 20 4 0.005")
    assert self_times(summary)["heavy"] == approx(0.4, rel=0.2)
    assert summary["sampling"]["refusal"] is None


def test_a_thread_that_cannot_be_sampled_is_told_of(open_mpi, folder):
    program = open_mpi.program("exposed signal_stacks 0.4")
    harness.trace(folder, harness.mpirun(1, "--bind-to", "none"), *program, env=RATE)
    assert "not of every thread" in harness.landfall("summary", folder).stdout


def test_many_threads_are_all_sampled(allowed, open_mpi, folder):
    summary, _ = sampled(open_mpi, folder, "threads 1 64 0.01")
    assert self_times(summary)["heavy"] == approx(0.64, rel=0.25)
    assert summary["sampling"]["refusal"] is None


def test_a_forked_child_is_neither_sampled_nor_harmed(allowed, open_mpi, folder):
    times = self_times(sampled(open_mpi, folder, "forking")[0])
    assert times["light"] == approx(0.1, rel=0.2) and "heavy" not in times


def test_samples_in_unloaded_libraries_keep_their_names(allowed, open_mpi, folder, tmp_path):
    plugins = [tmp_path / "first.so", tmp_path / "second.so"]
    harness.run(["cc", "-shared", "-fPIC", LOADING / "computing_plugin.c", "-o", plugins[0]])
    shutil.copy(*plugins)
    summary, _ = sampled(open_mpi, folder, f"plugins {plugins[0]} {plugins[1]}")
    found = {Path(row["module"]).name: row for row in summary["functions"][:2]}
    for plugin in plugins:
        row = found[plugin.name]
        assert (row["function"], row["self_s"]) == ("compute", approx(0.1, rel=0.2))


def test_a_killed_job_has_its_samples(allowed, open_mpi, folder):
    open_mpi.trace(folder, 1, "sampled killed", env=RATE, status=None)
    summary = harness.summary(folder)
    assert summary["run"]["ended"] == "incomplete"
    assert self_times(summary)["heavy"] == approx(0.1, rel=0.2)


def test_a_user_who_may_lock_no_memory_is_sampled(allowed, open_mpi):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o777)
        tracer, program = (
            shutil.copy(file, home) for file in [open_mpi.tracer, open_mpi.folder / "sampled"]
        )
        user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        limit = ["sh", "-c", 'ulimit -l 0; exec "$@"', "sh"]
        command = [*harness.mpirun(1, "-x", f"LD_PRELOAD={tracer}"), program, "steps"]
        harness.run(
            [*(user if os.geteuid() == 0 else []), *limit, *command],
            cwd=home,
            env={**RATE, "HOME": name, "TMPDIR": name},
        )
        summary = clean_summary(home / "landfall-trace")
    assert self_times(summary)["light"] == approx(0.1, rel=0.2)


@pytest.mark.parametrize("action", ["deny", "kill"])
def test_where_perf_is_forbidden_there_are_samples_all_the_same(policy, open_mpi, folder, action):
    result = harness.trace(
        folder, [*harness.mpirun(2), policy, action], *open_mpi.program("sampled steps"), env=RATE
    )
    assert len(own_lines(result)) == 1
    summary = clean_summary(folder)
    assert summary["sampling"]["refusal"] is None
    assert self_times(summary)["heavy"] == approx(0.3, rel=0.35)


@pytest.mark.parametrize("action", ["deny", "kill"])
def test_where_no_way_is_safe_one_line_says_why_and_all_else_works(
    policy, open_mpi, folder, action
):
    result = harness.trace(
        folder,
        [*harness.mpirun(2), *OLD_KERNEL, policy, action],
        *open_mpi.program("sampled steps"),
    )
    assert len(own_lines(result)) == 1
    summary = clean_summary(folder)
    assert (summary["functions"], summary["sampling"]["rate_hz"]) == ([], 0)
    assert summary["messages"]["matched"] == 40
    assert stretch_after(summary, "Before the work")["total_s"] >= 0.5
    text = harness.landfall("summary", folder).stdout
    assert len(re.findall(r"Samples +none: on Linux 2.6", text)) == 1
    assert "perf_event" in text


def test_one_who_asked_for_samples_hears_of_a_refusal_at_once(policy, open_mpi, folder):
    launcher = [*harness.mpirun(2), *OLD_KERNEL, policy, "deny"]
    result = harness.trace(
        folder, launcher, "--sample-rate", 99, *open_mpi.program("sampled steps")
    )
    assert sum("no samples are taken" in line for line in own_lines(result)) == 1


def test_a_rate_of_zero_makes_no_system_call_and_says_nothing(policy, open_mpi, folder):
    launcher = [*harness.mpirun(1), policy, "kill"]
    harness.trace(folder, launcher, "--sample-rate", 0, *open_mpi.program("sampled steps"))
    summary = clean_summary(folder)
    assert (summary["sampling"]["refusal"], summary["functions"]) == (None, [])
    assert "ample" not in harness.landfall("summary", folder, "--all").stdout.replace("sampled", "")


def test_a_wrong_rate_is_refused_or_passed_over(open_mpi, folder):
    for rate in ("fast", "10001", "1.5"):
        result = harness.landfall("run", "--sample-rate", rate, "true", status=2)
        assert f"--sample-rate: {rate} is not a number from 0 to 10000" in result.stderr
    _, result = sampled(open_mpi, folder, "steps", env={"LANDFALL_SAMPLE_RATE": "fast"})
    assert "LANDFALL_SAMPLE_RATE=fast is not a number" in own_lines(result)[0]
