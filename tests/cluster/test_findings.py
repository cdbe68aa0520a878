"""On a simulated cluster, the first finding is the true fault, with its place and its gain."""

import json

import harness
import named_cases
import pytest
import scoring
from simulated_runs import FORMS, get_run

FAULTY = [name for name in named_cases.CASES if not name.endswith(named_cases.TWIN_SUFFIX)]
#: Small runs, of different programs and with different faults.
SEEDS = [27, 34, 75, 83, 115]
#: Drawn runs in which a fault hides behind the program's own pattern.
HARD_CASES = {
    "a cheap gather that drains a pipeline": 5004,
    "growth in only ten steps": 5013,
    "growth in a pipeline, whose corner ranks make other calls": 5228,
    "waits of one size, which are no cliff": 5021,
    "a slow link under a master": 5070,
    "a heavy worker, which is dealt fewer tasks": 5244,
    "pauses on sub-communicators": 5270,
    "a slow core, where a step passes one place five times": 5277,
    "a slow Allreduce in two places": 5275,
    "pauses in a pipeline": 30019,
    "pauses under a master": 20279,
    "a hub, which is no slow rank": 20168,
    "a slow uplink beside a hub's small messages": 20182,
    "a slow uplink under transposes": 20082,
    "a busy network, whose links are sound": 20213,
    "a Bcast to one rank after another": 20124,
    "a master that is also a funnel elsewhere": 9298,
    "a healthy master on a slow network": 5049,
}


@pytest.fixture(scope="module", name="cache")
def cache_fixture(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


def findings_of(run, form):
    summary = harness.run([harness.LANDFALL, "summary", run.archive(form), "--json"], timeout=300)
    return json.loads(summary.stdout)["findings"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_named_with_its_place_and_its_gain(cache, name, form):
    run = get_run(cache, name)
    (fault,) = run.truth["faults"]
    first = findings_of(run, form)[0]
    assert scoring.flaw_of(first, fault) is None, first
    assert first["gain_s"] == pytest.approx(fault["gain_s"], rel=0.15)


@pytest.mark.parametrize("name", FAULTY)
def test_the_summary_of_a_fault_fits_on_one_screen(cache, name):
    lines = harness.landfall("summary", get_run(cache, name).archive("own")).stdout.splitlines()
    assert len(lines) <= 40


@pytest.mark.parametrize("name", FAULTY)
def test_a_twin_has_no_finding(cache, name):
    run = get_run(cache, name + named_cases.TWIN_SUFFIX)
    assert [findings_of(run, form) for form in FORMS] == [[] for _ in FORMS]


@pytest.mark.parametrize("case", HARD_CASES)
def test_a_hard_case_gets_its_true_answer(cache, case):
    run = get_run(cache, HARD_CASES[case])
    findings = findings_of(run, "own")
    outcome = scoring.judge(run.truth, findings)
    assert outcome.is_right and (outcome.gain_error or 0) < 0.15, (outcome, findings[:1])


def test_a_slow_host_is_seen_where_most_ranks_wait_and_not_only_its_neighbours(cache):
    text = harness.landfall("summary", get_run(cache, "slow_host").archive("own")).stdout
    seen = " ".join(text.partition("Seen:")[2].split())
    assert seen.index("MPI_Allreduce") < seen.index("MPI_Waitall")


def test_of_two_faults_that_multiply_the_greater_comes_first(cache):
    kinds = [finding["kind"] for finding in findings_of(get_run(cache, 30138), "own")]
    assert kinds[:2] == ["slowdown", "load_imbalance"]


def test_no_two_causes_of_waiting_share_a_label(cache):
    archive = get_run(cache, HARD_CASES["pauses on sub-communicators"]).archive("own")
    text = harness.landfall("summary", archive, "--all").stdout
    rows = text.partition("\nWaiting, by its cause")[2].partition("\n\n")[0].splitlines()[1:]
    labels = [row[2:].partition("  ")[0] for row in rows if not row.startswith("   ")]
    assert "fft_lines" in labels and len(labels) == len(set(labels))


def essence(run):
    """What neither the unit of time nor the ranks' numbers may change."""
    findings = [finding for finding in findings_of(run, "own") if finding["gain_s"]]
    return (
        [(one["kind"], len(one["culprit_ranks"]), one["culprit_hosts"]) for one in findings],
        [one["gain_s"] / run.truth["working_s"] for one in findings],
    )


@pytest.mark.parametrize("change", [{"time_scale": 100}, {"renumbering": 1}], ids=str)
@pytest.mark.parametrize("seed", SEEDS)
def test_findings_do_not_depend_on_the_unit_of_time_or_the_numbering(cache, seed, change):
    causes, gains = essence(get_run(cache, seed))
    changed = get_run(cache, seed, **change)
    changed_causes, changed_gains = essence(changed)
    assert causes and changed_causes == causes
    assert changed_gains == pytest.approx(gains, rel=0.02)
    assert scoring.judge(changed.truth, findings_of(changed, "own")).is_right
