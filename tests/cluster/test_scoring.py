"""The benchmark counts a finding only if it has the true kind and place."""

import pytest
from scoring import judge

HOST = {
    "name": "slow_host",
    "kind": "load_imbalance",
    "culprit_ranks": [4, 5],
    "culprit_hosts": ["n2"],
    "function": "update",
    "gain_s": 2.0,
    "twin_spreads_work": False,
    "gain_share": 0.4,
    "restores_twin": True,
}
FINDING = {**HOST, "title": "n2 is slow", "summary": "In update.", "advice": "", "gain_s": 2.2}


def truth(*faults, health="inefficient"):
    return {"faults": list(faults), "health": health}


def test_a_twin_with_even_work_is_held_against_the_gain_of_spreading_it():
    finding = {**FINDING, "evidence": {"gain_if_spread_s": 1.0}}
    assert judge(truth(HOST), [finding]).gain_error == pytest.approx(0.1)
    assert judge(truth({**HOST, "twin_spreads_work": True}), [finding]).gain_error == 0.5


def test_a_right_finding_has_its_error_relative_to_the_true_gain():
    outcome = judge(truth(HOST), [FINDING])
    assert outcome.is_right and outcome.gain_error == pytest.approx(0.1)
    assert judge(truth(HOST), [{**FINDING, "gain_s": None}]).gain_error == 1
    assert judge(truth({**HOST, "restores_twin": False}), [FINDING]).gain_error is None


@pytest.mark.parametrize(
    "change, flaw",
    [
        ({"kind": "late_sender"}, "kind"),
        ({"culprit_ranks": [4, 5, 6]}, "ranks"),
        ({"culprit_hosts": []}, "hosts"),
        ({"summary": "Between two calls."}, "function"),
    ],
)
def test_only_the_first_finding_counts_and_it_must_be_right_in_all(change, flaw):
    outcome = judge(truth(HOST), [{**FINDING, **change}, FINDING])
    assert (outcome.group, outcome.is_right, outcome.flaw) == ("faulty", False, flaw)


@pytest.mark.parametrize("share, is_right", [(0.45, True), (0.6, False)])
def test_the_lesser_of_two_faults_may_come_first_only_in_a_near_tie(share, is_right):
    greater = {**HOST, "kind": "slowdown", "gain_share": share}
    assert judge(truth(greater, HOST), [FINDING]).is_right == is_right


def test_only_an_efficient_run_without_faults_is_held_to_no_finding():
    assert judge(truth(health="healthy"), []).is_right
    assert judge(truth(health="healthy"), [FINDING]).flaw == "false finding"
    assert judge(truth(), [FINDING]).group == "unscored"
    assert judge(truth({**HOST, "gain_share": 0.05}, health="healthy"), []).group == "unscored"
