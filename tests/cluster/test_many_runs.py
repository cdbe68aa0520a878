"""`landfall scale` and the regression check on simulated runs, against the simulator's own times."""

import json

import harness
import pytest
from pytest import approx
from scaling_studies import Study, draw_study
from scenarios import Case, Fault, Machine, Noise, Program, Scenario, Slowing, Turns, slowing
from simulated_runs import write_run

MEASURED = (32, 64, 128)


def stencil(**parts):
    """On 128 ranks."""
    program = Program("stencil", [16, 8], steps=10, work=2 / 128, bytes=40_000)
    return Scenario(Machine.of(hosts=8, cores=16), program, Noise(1, of_stretch=0.01), **parts)


def scale(study, folder, *options):
    for ranks in MEASURED:
        study.write(ranks, folder / str(ranks))
    traces = [folder / str(ranks) for ranks in MEASURED]
    return json.loads(harness.landfall("scale", *traces, "--json", *options).stdout)


def test_a_funnel_has_its_best_size_and_its_limit_named(tmp_path):
    study = Study(stencil(turns=Turns("gather", "collect_probes", bytes=100_000)), True, [])
    result = scale(study, tmp_path, "--to", "256,512,1024")
    true = {row["ranks"]: study.seconds_on(row["ranks"]) for row in result["predicted"]}
    assert result["fastest_ranks"] == min(true, key=true.get) == 512
    for row in result["predicted"]:
        assert row["seconds"] == approx(true[row["ranks"]], rel=0.15)
        assert row["low_s"] <= true[row["ranks"]] <= row["high_s"]
    limit = result["limits"][0]
    assert (limit["function"], limit["call"]) == ("collect_probes", "MPI_Recv")
    assert limit["heading"] == "waiting" and limit["per_doubling"] == approx(2, rel=0.15)


def assert_predicts_1024_ranks(study, folder):
    (row,) = scale(study, folder, "--to", 1024)["predicted"]
    true = study.seconds_on(1024)
    assert row["seconds"] == approx(true, rel=0.15)
    assert row["low_s"] <= true <= row["high_s"]


def test_a_token_that_costs_little_on_few_ranks_is_foreseen(tmp_path):
    assert_predicts_1024_ranks(draw_study(5088), tmp_path)


def test_a_gather_that_hides_behind_a_wavefront_is_foreseen(tmp_path):
    assert_predicts_1024_ranks(draw_study(5004), tmp_path)


def test_a_pipeline_fills_with_the_side_of_its_grid(tmp_path):
    assert_predicts_1024_ranks(draw_study(5199), tmp_path)


def test_halos_take_as_long_as_the_busiest_link_needs(tmp_path):
    assert_predicts_1024_ranks(draw_study(6184), tmp_path)


def test_pauses_cost_no_more_once_every_step_has_one(tmp_path):
    assert_predicts_1024_ranks(draw_study(6106), tmp_path)


def test_ranks_that_are_always_slow_are_not_taken_for_pauses(tmp_path):
    scenario = stencil(slowings=[Slowing(list(range(5, 1024, 32)), 1.3)])
    assert_predicts_1024_ranks(Study(scenario, False, []), tmp_path)


@pytest.mark.parametrize("is_fixed_size", [True, False])
def test_waiting_for_a_token_goes_to_the_code_that_holds_it(tmp_path, is_fixed_size):
    turns = Turns("token", "append_in_order", bytes=8, seconds=5e-5)
    result = scale(Study(stencil(turns=turns), is_fixed_size, []), tmp_path)
    assert result["problem"] == ("fixed" if is_fixed_size else "growing")
    limit = result["limits"][0]
    assert (limit["heading"], limit["function"]) == ("waiting", "handle_share")


def test_a_slow_host_leaves_a_regression_check_open_and_heavier_code_fails_it(tmp_path):
    def run(name, ranks):
        change = slowing(Slowing(list(ranks), 1.3, "update_cells"))
        case = Case(stencil(), [Fault(name, "load_imbalance", change)])
        return write_run(case, tmp_path / name).archive("own")

    before = run("before", [])
    words = ["--json", "--fail-if-slower", 5]
    result = harness.landfall("compare", before, run("host", range(80, 96)), *words, status=1)
    check = json.loads(result.stdout)["check"]
    assert check["open_for"] == "machine" and "n005" in result.stderr
    assert check["measured_percent"] == approx(30, abs=2)
    assert check["slower_percent"] == approx(0, abs=2)
    harness.landfall("compare", before, run("code", range(0, 128, 16)), *words, status=3)
