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
def test_a_twin_has_no_finding(cache, name):
    run = get_run(cache, name + named_cases.TWIN_SUFFIX)
    assert [findings_of(run, form) for form in FORMS] == [[] for _ in FORMS]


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
