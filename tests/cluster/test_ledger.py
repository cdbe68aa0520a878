"""The ledger and the first screen of simulated runs, against the ranks' own clocks."""

import random

import harness
import pytest
from pytest import approx
from scenarios import Case, Fault, Machine, Noise, Program, Scenario, Slowing, slowing
from simulated_runs import FORMS, write_run

STYLES = {
    "stencil": "overlap",
    "transposes": "waitall",
    "wavefront": "waitall",
    "master_workers": "blocking",
    "multigrid": "sendrecv",
    "particles": "wait_each",
}


def drawn_case(program, seed):
    """Sixteen ranks, of which one host's are slower by any amount."""
    draw = random.Random(f"{program} {seed}")
    work, size = 10 ** draw.uniform(-4, 0), int(10 ** draw.uniform(1, 6))
    twin = Scenario(
        Machine.of(hosts=4, cores=4, hosts_per_rack=2),
        Program(program, [4, 4], draw.randint(3, 8), work, size, STYLES[program], False, 1, 2, 0.3),
        Noise(seed, 0.02, 0.005, 0.005, 0.3),
    )
    slow = [4, 5, 6, 7]
    change = slowing(Slowing(slow, draw.uniform(1, 3)))
    return Case(twin, [Fault("slow_host", "load_imbalance", change, True, slow, ["n001"])])


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("program", STYLES)
def test_the_ledger_books_what_the_ranks_clocks_show(tmp_path, program, seed):
    run = write_run(drawn_case(program, seed), tmp_path / "run")
    clocks = run.truth["ranks"]
    held = len(clocks) * run.truth["working_s"]
    rounding = 1e-4 * held
    for form in FORMS:
        summary = harness.summary(run.archive(form))
        ledger = dict(summary["ledger"])
        assert ledger.pop("held_s") == approx(sum(ledger.values()), rel=1e-12)
        assert sum(ledger.values()) == approx(held, abs=rounding)
        assert min(ledger.values()) >= 0
        working = sum(clock["working_s"] for clock in clocks)
        assert ledger["idle_s"] == approx(held - working, abs=rounding)
        computing = sum(clock["computing_s"] for clock in clocks)
        assert ledger["computing_s"] == approx(computing, abs=rounding)
        assert ledger["waiting_s"] + ledger["moving_data_s"] == approx(
            working - computing, abs=rounding
        )

        names = [phase["name"] for phase in summary["phases"]]
        assert len(set(names)) == len(names) > 1 and "main" not in names
        assert 0.9 * working < sum(phase["total_s"] for phase in summary["phases"]) <= held


@pytest.mark.parametrize("form", FORMS)
def test_the_first_screen_is_short_and_leads_with_the_verdict(tmp_path, form):
    twin = Scenario(
        Machine.of(hosts=4, cores=4, hosts_per_rack=2), Program("stencil", [4, 4], 10, 0.1, 1000)
    )
    slow = [4, 5, 6, 7]
    fault = Fault("slow_host", "load_imbalance", slowing(Slowing(slow, 2)), True, slow, ["n001"])
    for faults, most_lines in [([], 20), ([fault], 40)]:
        archive = write_run(Case(twin, faults), tmp_path / str(most_lines)).archive(form)
        summary = harness.summary(archive)
        text = harness.landfall("summary", archive).stdout
        assert len(text.splitlines()) <= most_lines
        assert " ".join(text.split("\n\n")[1].split()) == summary["verdict"]
        assert "largest loss" in summary["verdict"] or "no loss" in summary["verdict"]
        assert summary["phases"][0]["name"] == "update_cells"
        assert summary["job"]["hosts"] == 4
