"""`landfall compare` as a regression check: repeats, what the machine took, and steps."""

import random

import pytest
from pytest import approx

from archives import checked
from harness import landfall
from readings import unpack
from solver_runs import Solver, edited, save_summary, stretched

ANSWERS = {0: "not_slower", 1: "open", 3: "slower"}


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    return save_summary(Solver().write(folder / "trace", 2), folder / "baseline.json")


@pytest.fixture(scope="module")
def lammps(tmp_path_factory):
    """Summaries of one input: `calm`, `beside_other_work`, and 4 ranks on 2 cores, which have
    `yielding` or `spinning` waits."""
    return unpack("summaries", tmp_path_factory.mktemp("lammps"))


def words_for(before, after):
    words = [before[0], after[0]]
    for option, runs in (("--also-before", before), ("--also-after", after)):
        words += [word for run in runs[1:] for word in (option, run)]
    return words


def check(before, after, limit=5):
    result = landfall(
        "compare", *words_for(before, after), "--json", "--fail-if-slower", limit, status=None
    )
    found = checked(result.stdout)["check"]
    assert found["answer"] == ANSWERS[result.returncode]
    assert (found["reason"] in result.stderr) == (result.returncode != 0)
    return found


@pytest.fixture
def runs(baseline, tmp_path):
    """Summaries that take so many times as long as the baseline."""
    return lambda *factors: [stretched(baseline, tmp_path / f"{by}.json", by) for by in factors]


@pytest.mark.parametrize(
    "before, after, answer",
    [
        ((1, 1.01, 0.99), (1.15, 1.14, 1.17), "slower"),
        ((1, 1.01, 0.99), (1.02, 1.005, 0.98), "not_slower"),
        ((1,), (1.15, 1.14, 1.17), "slower"),
        ((1, 1.15, 1.57), (1.57, 1.16, 1.3), "open"),
        ((1, 1.01, 1.57), (1.15, 1.16, 1.14), "open"),
        ((1, 1.15, 1.57), (3, 3.5, 4.6), "slower"),
        ((3, 3.5, 4.6), (1, 1.15, 1.57), "not_slower"),
    ],
)
def test_a_change_is_judged_against_the_spread(runs, before, after, answer):
    found = check(runs(*before), runs(*after))
    assert found["answer"] == answer
    assert found["open_for"] == ("spread" if answer == "open" else None)


def test_the_interval_is_students(runs):
    found = check(runs(0.98, 1, 1.02), runs(1.078, 1.1, 1.122))
    half = 2.776 * 0.02 * (2 / 3) ** 0.5
    assert found["slower_percent"] == approx(10) and found["a"]["spread_percent"] == approx(4)
    assert (1 + found["high_percent"] / 100) / 1.1 == approx(2.718282**half)
    assert (1 + found["low_percent"] / 100) / 1.1 == approx(2.718282**-half)


@pytest.mark.parametrize(
    "noise, slowdown, least_failed, most_failed",
    [(0.02, 0, 0, 1), (0.3, 0, 0, 1), (0.02, 0.15, 16, 20)],
)
def test_noise_seldom_fails_the_check_and_a_slowdown_nearly_always(
    runs, noise, slowdown, least_failed, most_failed
):
    draw = random.Random(1)

    def side(factor):
        return runs(*(factor * (1 + draw.expovariate(1 / noise)) for _ in range(3)))

    answers = [check(side(1), side(1 + slowdown))["answer"] for _ in range(20)]
    assert least_failed <= answers.count("slower") <= most_failed


def test_without_a_limit_the_spread_is_told_and_the_status_is_0(runs):
    text = landfall("compare", *words_for(runs(1, 1.2, 1.4), runs(1.1, 1.3, 1.5))).stdout
    assert "B takes 8.3% more time than A" in text
    assert "these runs do not show a change" in " ".join(text.split())
    assert "One run a side shows no spread" in landfall("compare", *runs(1, 1.1)).stdout


def test_other_work_on_the_cpus_leaves_the_answer_open(lammps):
    calm, disturbed = lammps / "calm.json", lammps / "beside_other_work.json"
    found = check([calm], [disturbed])
    assert (found["answer"], found["open_for"]) == ("open", "machine")
    (run,) = found["b"]["runs"]
    extra = run["seconds"] - found["a"]["mean_s"]
    assert found["measured_percent"] > 50 and run["without_cpu_s"] == approx(extra, rel=0.3)
    caveats = checked(landfall("compare", calm, disturbed, "--json").stdout)["caveats"]
    assert any("other work had the CPUs" in sentence for sentence in caveats)


def test_a_disturbed_baseline_hides_no_slowdown(lammps, tmp_path):
    slower = stretched(lammps / "calm.json", tmp_path / "slower.json", 1.4)
    found = check([lammps / "beside_other_work.json"], [slower])
    assert found["measured_percent"] < 0 and found["answer"] == "open"


def test_a_slowdown_far_beyond_what_the_machine_took_still_fails(lammps, tmp_path):
    faster = stretched(lammps / "calm.json", tmp_path / "faster.json", 0.5)
    assert check([faster], [lammps / "calm.json"])["answer"] == "slower"


def test_what_a_jobs_own_ranks_take_from_each_other_is_not_the_machines(lammps):
    found = check([lammps / "yielding.json"], [lammps / "spinning.json"])
    (run,) = found["b"]["runs"]
    assert found["answer"] == "slower" and run["without_cpu_s"] < 0.1 * run["seconds"]


def test_what_crowded_ranks_leave_over_by_sleeping_is_not_the_machines(lammps, tmp_path):
    def sleep_for_half_of_the_time(document):
        for rank in document["ranks"]:
            for key in ("cpu_time_s", "run_queue_wait_s"):
                rank["scheduler"][key] /= 2

    sleepy = edited(lammps / "spinning.json", tmp_path / "sleepy.json", sleep_for_half_of_the_time)
    (run,) = check([lammps / "yielding.json"], [sleepy])["b"]["runs"]
    assert run["without_cpu_s"] < 0.1 * run["seconds"]


def test_a_repeat_that_crashed_never_passes_as_faster(runs, tmp_path):
    (short,) = runs(0.99)
    killed = edited(short, tmp_path / "k.json", lambda run: run["run"].update(ended="incomplete"))
    found = check(runs(1, 1.01), [*runs(1.005), killed])
    assert found["open_for"] == "incomplete" and str(killed) in found["reason"]


def test_a_part_of_a_run_is_not_held_against_a_whole_one(baseline, tmp_path):
    part = save_summary(baseline.with_name("trace"), tmp_path / "part.json", "--end", "1s")
    assert check([baseline], [part])["open_for"] == "excerpt"
    assert check([part], [part])["answer"] == "not_slower"


def test_repeats_must_have_one_size_and_one_run_given_twice_is_pointed_out(baseline, tmp_path):
    larger = Solver().write(tmp_path / "larger", 4)
    said = landfall("compare", baseline, baseline, "--also-after", larger, status=1).stderr
    assert f"{larger} has 4" in said and "landfall scale" in said
    twice = landfall("compare", baseline, baseline, "--also-after", baseline, "--json").stdout
    assert any("If it is the same run" in sentence for sentence in checked(twice)["caveats"])


@pytest.fixture(scope="module")
def nested(tmp_path_factory):
    """Five rounds of a hundred steps, on 2 ranks and on 4."""
    folder = tmp_path_factory.mktemp("nested")
    return [Solver(steps=100, rounds=5).write(folder / f"on-{ranks}", ranks) for ranks in (2, 4)]


def test_steps_of_different_loops_are_not_compared(nested, tmp_path):
    outer = save_summary(nested[0], tmp_path / "outer.json", "--step-at", "checkpoint")
    inner = save_summary(nested[1], tmp_path / "inner.json", "--step-at", "MPI_Allreduce")
    result = checked(landfall("compare", outer, inner, "--json").stdout)
    assert (result["a"]["steps"]["count"], result["b"]["steps"]["count"]) == (5, 500)
    assert result["steps"] is None and result["scaling"]["speed_up_of_steps"] is None
    assert any("may be different loops" in sentence for sentence in result["caveats"])
    assert "median step" not in landfall("compare", outer, inner).stdout


@pytest.mark.parametrize("marker, count", [("checkpoint", 5), ("MPI_Allreduce", 500)])
def test_step_at_chooses_the_loop_of_both_runs(nested, marker, count):
    result = checked(landfall("compare", *nested, "--step-at", marker, "--json").stdout)
    assert result["a"]["steps"]["count"] == result["b"]["steps"]["count"] == count
    assert result["scaling"]["speed_up_of_steps"] == approx(2, rel=0.01)


def test_a_longer_run_of_the_same_loop_has_its_steps_compared(tmp_path):
    traces = [Solver(steps=steps).write(tmp_path / f"{steps}", 2) for steps in (10, 30)]
    saved = [save_summary(trace, trace.with_suffix(".json")) for trace in traces]
    for pair in (traces, saved):
        steps = checked(landfall("compare", *pair, "--json").stdout)["steps"]
        assert steps["median"]["change_s"] == approx(0, abs=1e-6)
    assert "saved with" in landfall("compare", *saved, "--step-at", "MPI_Allreduce").stderr
