"""The simulated cluster is repeatable, right about its gains, and writes sound archives."""

import csv
import random

import drawn_cases
import drawn_faults
import harness
import named_cases
import pytest
import simulated_runs
from scenarios import Case, Fault, Machine, Noise, Program, Scenario, Slowing, Turns
from scenarios import limiting, setting, simulate, slowing
from simulated_runs import FORMS, get_run, write_run

STEPS = 10
WORK = 0.1
BANDWIDTH = 1e9
SMALL_SEEDS = [1, 2]
SAME_COLUMNS = "sender receiver tag bytes send_posted_s receive_posted_s reported_s".split()


def ring(bytes=8):
    """Eight ranks without noise, two on each host."""
    machine = Machine.of(hosts=4, cores=2, hosts_per_rack=2, bandwidth=BANDWIDTH)
    return Scenario(machine, Program("stencil", [8], STEPS, WORK, bytes))


def gain(twin, *changes):
    return simulate(twin.changed_by(*changes)).seconds - simulate(twin).seconds


def small_case(program, style):
    """Twelve ranks, which is no power of two, with a slow host and a rank that serves all."""
    twin = Scenario(
        Machine.of(hosts=3, cores=4, hosts_per_rack=2, eager_limit=30_000),
        Program(program, [4, 3], 5, 0.01, 40_000, style, style != "blocking", 1, 2, 0.3),
        Noise(1, 0.02, 0.005, 0.005, 0.3),
    )
    twin.program.is_periodic &= program != "wavefront"
    slow = [4, 5, 6, 7]
    serve = setting("turns", pattern="serve", function="look_up", root=2, bytes=64, seconds=1e-4)
    return Case(
        twin,
        [
            Fault("slow_host", "load_imbalance", slowing(Slowing(slow, 2)), True, slow, ["n001"]),
            Fault("serve_in_turn", "serialisation", serve, False, [2]),
        ],
    )


def messages(archive):
    path = archive.with_suffix(".csv")
    harness.landfall("export", archive, "--to", "csv", "-o", path)
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def contents(run):
    """The anchor files are left out, since libotf2 gives each a random id."""
    files = [path for path in run.folder.rglob("*") if path.is_file() and path.suffix != ".otf2"]
    return {path.relative_to(run.folder): path.read_bytes() for path in files}


def test_a_seed_gives_the_same_bytes_and_another_seed_does_not(tmp_path):
    first = get_run(tmp_path / "a", SMALL_SEEDS[0])
    assert contents(first) == contents(get_run(tmp_path / "b", SMALL_SEEDS[0]))
    assert first.truth != get_run(tmp_path / "a", SMALL_SEEDS[1]).truth


def test_a_run_is_reused_until_the_generator_changes(tmp_path, monkeypatch):
    mark = get_run(tmp_path, SMALL_SEEDS[0]).folder / "mark"
    mark.touch()
    get_run(tmp_path, SMALL_SEEDS[0])
    assert mark.exists()
    monkeypatch.setattr(simulated_runs, "generator_digest", lambda: "another")
    assert get_run(tmp_path, SMALL_SEEDS[0]).truth["generator"] == "another"
    assert not mark.exists()


def test_a_folder_that_holds_something_else_is_not_replaced(tmp_path):
    notes = tmp_path / "funnel" / "notes"
    notes.parent.mkdir()
    notes.touch()
    with pytest.raises(FileExistsError):
        get_run(tmp_path, "funnel")
    assert notes.exists()


@pytest.mark.parametrize("kind", drawn_faults.ALL, ids=lambda kind: kind.__name__)
def test_a_drawn_fault_has_about_the_strength_that_was_asked_for(kind):
    machine = Machine.of(hosts=8, cores=8, hosts_per_rack=2, bandwidth=BANDWIDTH)
    twin = Scenario(machine, Program("stencil", [4, 16], 12, 0.02, 200_000, second_share=0.3))
    if kind is drawn_faults.slow_collective:
        twin.program.bytes, twin.program.reduced_bytes = 8, 4096
    pilot = drawn_cases.run_pilot(twin)
    at = drawn_faults.Setting(random.Random(1), twin, pilot, drawn_cases.PILOT_STEPS, 0.3)
    fault = kind(at)
    if kind is drawn_faults.slow_collective:
        drawn_cases.suit_work_to(fault, at)
    found = gain(twin, fault.apply) / (twin.program.steps * twin.program.work)
    if kind in drawn_faults.OF_VOLUME:
        assert found > 0.5, "communication takes a third of the run"
    else:
        assert 0.15 < found < 0.45


def test_a_host_that_slows_down_costs_its_extra_time_in_each_later_step():
    change = slowing(Slowing([2, 3], 1.5, first_step=4))
    assert gain(ring(), change) == pytest.approx((STEPS - 3) * 0.5 * WORK, rel=1e-3)


@pytest.mark.parametrize("links", ["link_bandwidths", "uplink_bandwidths"])
def test_two_messages_share_a_slow_link(links):
    size, slow = 10**7, BANDWIDTH / 10
    expected = STEPS * 2 * size * (1 / slow - 1 / BANDWIDTH)
    assert gain(ring(size), limiting(links, 1, slow)) == pytest.approx(expected, rel=1e-3)


def test_a_token_costs_the_work_of_all_other_ranks():
    twin = ring()
    twin.turns = Turns("at_once", "append", bytes=8, seconds=0.02)
    change = setting("turns", pattern="token")
    assert gain(twin, change) == pytest.approx(STEPS * 7 * 0.02, rel=1e-3)


def test_a_twin_has_the_same_noise_although_its_calls_differ():
    twin = ring()
    twin.noise = Noise(7, of_stretch=0.1, of_rank=0.1, of_host=0.1)
    funnel = twin.changed_by(setting("turns", pattern="gather", function="collect", bytes=10**6))
    times = [[clock["computing"] for clock in simulate(each).clocks] for each in (twin, funnel)]
    assert times[0] == pytest.approx(times[1], rel=1e-5)
    assert max(times[0]) > 1.02 * min(times[0])


# The same solver as a C program under SMPI, SimGrid's own MPI library, gave these.
@pytest.mark.parametrize(
    "name, share",
    [
        ("slow_host", 0.22),
        ("slow_link", 0.49),
        ("heavy_edge", 0.28),
        ("heavy_rank", 0.08),
        ("jitter", 0.30),
        ("funnel", 0.32),
        ("linear_allreduce", 0.29),
        ("scattered", 0.17),
    ],
)
def test_a_named_case_has_the_gain_that_smpi_gives(name, share):
    case = named_cases.CASES[name]
    found = 1 - simulate(case.twin).seconds / simulate(case.scenario()).seconds
    assert found == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize(
    "program, style",
    [
        ("stencil", "overlap"),
        ("stencil", "blocking"),
        ("transposes", "waitall"),
        ("wavefront", "waitall"),
        ("master_workers", "blocking"),
        ("multigrid", "sendrecv"),
        ("particles", "wait_each"),
    ],
)
def test_both_forms_are_valid_and_agree_with_the_ranks_clocks(tmp_path, program, style):
    run = write_run(small_case(program, style), tmp_path / "run")
    sent = []
    for form, timing in zip(FORMS, ["exact", "reported"]):
        archive = run.archive(form)
        harness.run(["otf2-print", "-Werror", "--silent", archive / "traces.otf2"])
        summary = harness.summary(archive)
        assert summary["warnings"] == []
        assert summary["run"]["completion_timing"] == timing
        assert summary["run"]["working_s"] == pytest.approx(run.truth["working_s"], abs=1e-8)
        counts = summary["messages"]
        assert counts["matched"] > 0
        assert counts["unmatched_sends"] == counts["unmatched_receives"] == 0
        assert counts["received_before_sent"] == 0
        for rank, place, clock in zip(summary["ranks"], summary["placement"], run.truth["ranks"]):
            assert rank["computing_s"] == pytest.approx(clock["computing_s"], rel=1e-4)
            assert place["host"] == clock["host"]
        sent.append([[row[column] for column in SAME_COLUMNS] for row in messages(archive)])
    assert sent[0] == sent[1]


def test_scaling_and_renumbering_change_the_archive_and_the_truth_alike(tmp_path):
    case = small_case("transposes", "waitall")
    before = write_run(case, tmp_path / "before")
    after = write_run(case, tmp_path / "after", time_scale=100, renumbering=3)
    numbers = simulated_runs.new_numbers(case.twin.machine, 3)
    assert numbers != sorted(numbers)
    for old, new in zip(before.truth["faults"], after.truth["faults"]):
        assert new["gain_s"] == pytest.approx(100 * old["gain_s"])
        assert new["culprit_ranks"] == sorted(numbers[rank] for rank in old["culprit_ranks"])
    for form in FORMS:
        old, new = (harness.summary(run.archive(form)) for run in (before, after))
        assert new["warnings"] == []
        assert new["messages"] == old["messages"]
        for rank, number in enumerate(numbers):
            assert new["placement"][number]["host"] == old["placement"][rank]["host"]
            computing = new["ranks"][number]["computing_s"]
            assert computing == pytest.approx(100 * old["ranks"][rank]["computing_s"])
            assert computing == pytest.approx(after.truth["ranks"][number]["computing_s"], rel=1e-4)
        for key in ("matrix", "collective_matrix"):
            moved = {(numbers[x["sender"]], numbers[x["receiver"]], x["bytes"]) for x in old[key]}
            assert moved == {(x["sender"], x["receiver"], x["bytes"]) for x in new[key]}


def test_an_unknown_program_is_refused_by_name():
    with pytest.raises(RuntimeError, match="there is no program sorting"):
        simulate(ring().changed_by(setting("program", name="sorting")))
