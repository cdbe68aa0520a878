"""Whole stacks: whose time a sample is, which heading it has, and where a hung rank stands."""

import json
import re
import time

import pytest
from pytest import approx

import harness
from jobs import clean_summary, wait_for_calls, wait_for_death, wait_until
from sampling import RATE, SAMPLED, build, folded, inclusive, kinds, self_times
from sampling import within_sampling_error


@pytest.fixture(scope="module")
def program(open_mpi, tmp_path_factory):
    return build(open_mpi, tmp_path_factory.mktemp("kinds"), "kinds.c", "-pthread")


def traced(folder, before, *program, ranks=1, env=RATE):
    result = harness.trace(folder, [*harness.mpirun(ranks), *before], *program, env=env)
    return clean_summary(folder), result


def line_with(name, comment):
    lines = (SAMPLED / name).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if comment in line)


def predicted(folder, *options):
    return json.loads(harness.landfall("predict", folder, "--json", *options).stdout)


def test_time_in_a_library_is_charged_to_the_function_that_called_it(source, program, folder):
    summary, _ = traced(folder, source, program, "uneven", ranks=2)
    first = summary["functions"][0]
    assert (first["function"], first["self_s"]) == ("rotate", approx(1.28, rel=0.15))
    assert "libm.so" in first["library"]["module"]
    assert first["library"]["self_s"] > 0.5 * first["self_s"]
    finding = summary["findings"][0]
    assert (finding["kind"], finding["culprit_ranks"]) == ("load_imbalance", [0])
    assert "more in rotate" in finding["summary"]
    stacks = folded(folder)
    whole = sum(time for stack, time in stacks.items() if stack[0] == "main" and "rotate" in stack)
    assert whole > 0.95 * first["self_s"]
    assert all("advance" in stack for stack in stacks if "rotate" in stack)


@pytest.mark.parametrize("kind", ["uneven", "joined"])
def test_a_faster_caller_takes_its_callees_along_on_any_thread(program, folder, kind):
    summary, _ = traced(folder, [], program, kind, ranks=2)
    case = predicted(folder, "--faster", "advance=2")
    assert case["predicted_s"] == approx(summary["run"]["working_s"] / 2, rel=0.15)


def test_the_period_does_not_beat_with_the_steps(source, program, folder):
    traced(folder, source, program, "beat", env={})
    stacks = folded(folder)
    first, second = inclusive(stacks, "first_half"), inclusive(stacks, "second_half")
    assert first / (first + second) == approx(0.5, abs=0.25)


def test_pythons_functions_have_the_times_of_their_own_timers(source, folder):
    summary, result = traced(folder, source, "/usr/bin/python3", SAMPLED / "phases.py")
    phases = {phase["name"]: phase["total_s"] for phase in summary["phases"]}
    for name, seconds in json.loads(result.stdout).items():
        assert phases[name] == within_sampling_error(seconds, summary), name
    squares = next(row for row in summary["functions"] if row["function"] == "squares")
    assert squares["line"] == line_with("phases.py", "The line of the squares")
    assert not any("PyEval" in frame for stack in folded(folder) for frame in stack)
    assert summary["findings"] == []


def test_pickling_is_a_cost_of_communicating(source, folder):
    summary, _ = traced(
        folder, source, "/usr/bin/python3", SAMPLED / "phases.py", "pickle", ranks=2
    )
    [finding] = [one for one in summary["findings"] if "pickling" in one["title"]]
    assert finding["kind"] == "costly_call" and "under share (phases.py:" in finding["summary"]
    assert summary["ledger"]["moving_data_s"] >= 0.8 * finding["evidence"]["sampled_s"]


def test_so_are_quick_queries_in_a_loop(source, program, folder):
    summary, _ = traced(folder, source, program, "queries")
    assert kinds(summary) == ["costly_call"]
    assert "under ask_the_size" in summary["findings"][0]["summary"]
    assert 0.15 < summary["ledger"]["moving_data_s"] < 0.5


def test_but_not_a_wait_by_mpis_clock(program, folder):
    summary, _ = traced(folder, [], program, "clock")
    assert (kinds(summary), summary["remarks"]) == ([], [])
    assert summary["ledger"]["moving_data_s"] < 0.05


def test_printing_is_booked_to_files(program, folder):
    ledger = traced(folder, [], program, "printing")[0]["ledger"]
    assert (ledger["files_s"], ledger["computing_s"]) == approx((0.4, 0.2), abs=0.08)


def test_time_in_a_stand_in_for_a_gpus_driver_is_waiting_for_it(source, program, folder, tmp_path):
    driver = tmp_path / "libcuda.so.1"
    harness.run(["cc", "-shared", "-fPIC", SAMPLED / "driver.c", "-o", driver])
    summary, _ = traced(folder, [*source, "env", f"LD_PRELOAD={driver}"], program, "device")
    assert summary["ledger"]["waiting_s"] == approx(0.8, rel=0.25)
    assert summary["ledger"]["computing_s"] == approx(0.2, abs=0.1)
    assert "waiting for the GPU" in summary["verdict"]
    assert kinds(summary) == []


def start_hang(source, program, folder, kind):
    run = [*harness.mpirun(2), *source, harness.LANDFALL, "run", "-o", folder, program, kind]
    return harness.start(run, env={"OMPI_MCA_odls_base_sigkill_timeout": "0"})


def outside(folder):
    calls = harness.summary(folder)["open_calls"]
    return next((call for call in calls if call["call"] is None and call["ranks"] == [1]), {})


def test_a_rank_that_spins_for_ever_is_found_running_and_killed(source, program, folder):
    job = start_hang(source, program, folder, "spinning")
    try:
        wait_for_calls(folder, {"MPI_Barrier": 11})
        wait_until(lambda: (outside(folder).get("under") or {}).get("at_least_s", 0) > 1)
        running = harness.summary(folder)
        watch = harness.start([harness.LANDFALL, "watch", folder])
        deadline = time.monotonic() + 30
        lines = iter(lambda: watch.stdout.readline() if time.monotonic() < deadline else "", "")
        seen = next((line for line in lines if "rank 1 is in" in line), "")
        harness.stop(watch)
    finally:
        harness.stop(job)
    wait_for_death(folder)
    assert re.search(r"rank 1 is in search_for_ever \(kinds.c:\d+\), and has been in that", seen)
    loop = line_with("kinds.c", "The endless loop")
    for summary in (running, harness.summary(folder)):
        [call] = [call for call in summary["open_calls"] if call["ranks"] == [1]]
        [frame] = [frame for frame in call["frames"] if frame["function"] == "search_for_ever"]
        assert call["frames"][0]["function"] == "main" and abs(frame["line"] - loop) <= 1
        assert call["sampled_s"] > call["since_s"] + 1
        assert (call["under"]["function"], call["asleep_since_s"]) == ("search_for_ever", None)
        assert "has been in search_for_ever for" in summary["findings"][0]["title"]


def test_one_that_sleeps_is_not_in_the_function_that_it_last_ran(source, program, folder):
    job = start_hang(source, program, folder, "sleeping")
    try:
        wait_for_calls(folder, {"MPI_Barrier": 11})
        wait_until(lambda: outside(folder).get("asleep_since_s"))
        call = outside(folder)
        text = harness.landfall("summary", folder).stdout
    finally:
        harness.stop(job)
    functions = [frame["function"] for frame in call["frames"]]
    assert "sleep_for_ever" in functions and "advance" not in functions
    assert call["since_s"] + 0.1 <= call["asleep_since_s"] <= call["sampled_s"]
    assert re.search(r"asleep since [\d.]+ m?s in\s+sleep_for_ever", text)


def test_64_threads_are_all_sampled_in_32_mb(allowed, program, folder):
    def peak_bytes(rate):
        env = {"LANDFALL_SAMPLE_RATE": rate}
        result = harness.trace(folder / rate, harness.mpirun(1), program, "crowd", env=env)
        return int(result.stdout) * 1024

    assert peak_bytes("10000") - peak_bytes("0") <= 32e6
    workers = clean_summary(folder / "10000")["sampling"]["workers"]
    assert workers["program_s"] + workers["kernel_s"] == approx(64 * 0.03, rel=0.1)


def test_too_many_samples_are_thinned_and_keep_their_sums(allowed, open_mpi, folder):
    options = ["--sample-rate", 10000, "--max-size", "512K", "--no-convert"]
    harness.trace(folder, harness.mpirun(1), *options, *open_mpi.program("sampled long_stretch"))
    [samples] = folder.rglob("0.samples")
    assert samples.stat().st_size <= 512 * 1024 / 8
    times = self_times(harness.summary(folder))
    assert (times["light"], times["heavy"]) == approx((0.4, 0.4), rel=0.1)


def test_damaged_samples_cost_no_call(open_mpi, folder):
    harness.trace(folder, harness.mpirun(2), "--no-convert", *open_mpi.program("sampled steps"))
    [samples] = folder.rglob("1.samples")
    samples.write_bytes(samples.read_bytes()[:-2])
    summary = harness.summary(folder)
    assert (summary["run"]["ended"], summary["messages"]["matched"]) == ("finalized", 40)
    assert "1.samples: it ends inside" in summary["warnings"][0]
    harness.landfall("recover", folder)
    assert samples.exists()
