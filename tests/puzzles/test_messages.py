"""Messages that complete in a barrier, arrive in a batch or stall, and their look-alikes.

Each sample is run for real: its finding, its healthy twin, and every piece of advice.
"""

import re
import statistics

import pytest
from harness import SHM, TCP, messages, mpirun
from puzzle_runs import AGREEMENT, Measured, Repeats, needs_samples, slow_link, traced, untraced

pytestmark = needs_samples

PROGRESS_THREAD = ["--mca", "btl_tcp_progress_thread", "1"]
# The sample computes for this long after each send.
COMPUTING = 0.050


def advised_options(finding):
    """The launcher options in a finding's advice, as a user would copy them."""
    return [
        word
        for option in re.findall(r"--mca \w+ \d+", finding["advice"])
        for word in option.split()
    ]


def all_in_barrier(measured):
    # Whether the barrier or the last messages finish first is a race.
    return "0" not in measured["full_after_barrier"][0] and measured.posted_in_time()


@pytest.mark.parametrize(
    "mode, call, count, size",
    [("barrier", "MPI_Barrier", 50, 4_000_000), ("allreduce", "MPI_Allreduce", 12, 9_000_000)],
)
def test_a_collective_full_of_messages_is_hidden_completion(tmp_path, mode, call, count, size):
    run = traced(
        tmp_path,
        mpirun(2, *SHM),
        "slow_barrier",
        *(mode, count, size),
        given=all_in_barrier,
        env={"CHECK_BUFFERS": "1"},
    )
    finding = run.first("hidden_completion")
    assert re.search(rf"inside {call} at slow_barrier\.c:\d+", finding["summary"])
    assert finding["ranks"] == [1]
    spent = finding["seconds"] + finding["evidence"]["late_peer_s"]
    assert spent == pytest.approx(run.measured.total("barrier_s"), rel=AGREEMENT)
    assert "slow_collective" not in run.kinds


def test_the_receives_that_complete_in_the_barrier_are_those_whose_buffers_are_full(tmp_path):
    run = traced(
        tmp_path,
        mpirun(2, *SHM),
        "slow_barrier",
        given=lambda measured: measured["full_after_barrier"][0].count("1") >= 10
        and measured.posted_in_time(),
        env={"CHECK_BUFFERS": "1"},
    )
    full = {tag for tag, mark in enumerate(run.measured["full_after_barrier"][0]) if mark == "1"}
    inside = [row for row in messages(run.folder) if row["completed_in"] == "MPI_Barrier"]
    assert {int(row["tag"]) for row in inside} == full
    assert {"call": "MPI_Barrier", "receives": len(full)}.items() <= next(
        row for row in run.summary["completions"] if row["call"] == "MPI_Barrier"
    ).items()

    # One by one: no core copies 4 MB in less than 50 us.
    times = sorted(float(row["completed_s"]) for row in inside)
    assert statistics.median(b - a for a, b in zip(times, times[1:])) > 50e-6


@pytest.mark.parametrize("mode", ["wait-first", "no-barrier"])
def test_without_the_barrier_the_time_moves_to_the_waits(tmp_path, mode):
    run = traced(tmp_path, mpirun(2, *SHM), "slow_barrier", mode, given=Measured.posted_in_time)
    assert "hidden_completion" not in run.kinds
    assert run.measured.total("waits_s") > 50 * 50e-6


def test_a_slow_link_batches_messages_and_both_pieces_of_advice_pipeline_them(tmp_path):
    launcher = slow_link(mpirun(2, *TCP))
    run = traced(
        tmp_path,
        launcher,
        "pipeline",
        *("all", 50, 1_000_000, 2),
        given=lambda measured: min(measured["half_s"]) > 0.9 * max(measured["last_s"]),
    )
    finding = run.first("batched_arrival")
    assert finding["seconds"] == pytest.approx(run.measured.total("half_s"), rel=AGREEMENT)
    assert finding["evidence"]["time_to_last_s"] == pytest.approx(
        run.measured.median("last_s"), rel=AGREEMENT
    )
    assert finding["evidence"]["batched_bursts"] == 2

    assert "btl_tcp_eager_limit" in advised_options(finding)
    for twins in (
        Repeats(tmp_path, [*launcher, *advised_options(finding)], "pipeline", by="half_s"),
        Repeats(tmp_path, launcher, "pipeline", "few-sends", by="half_s"),
    ):
        assert twins.usual_kinds == []
        measured = twins.median.measured
        assert measured.total("half_s") < 0.7 * measured.total("last_s")


def test_shared_memory_holds_completions_unless_few_receives_are_posted(tmp_path):
    size = (50, 4_000_000)
    run = traced(
        tmp_path,
        mpirun(2, *SHM),
        "pipeline",
        *("all", *size),
        given=lambda measured: measured.total("first_s") > 0.2 * measured.total("last_s")
        and measured.posted_in_time(),
    )
    assert run.first("held_completion")["seconds"] < run.measured.total("last_s")
    assert "batched_arrival" not in run.kinds

    twins = Repeats(tmp_path, mpirun(2, *SHM), "pipeline", "few-receives", *size, by="last_s")
    assert twins.usual_kinds == []


@pytest.mark.parametrize(
    "transport, mode, call",
    [
        (TCP, "bsend", "Bsend"),
        (SHM, "bsend", "Bsend"),
        (TCP, "isend", "Isend"),
        (TCP, "irecv", "Irecv"),
    ],
    ids=["tcp-bsend", "shm-bsend", "tcp-isend", "tcp-irecv"],
)
def test_a_message_stalls_while_its_rank_computes(tmp_path, transport, mode, call):
    run = traced(
        tmp_path,
        mpirun(2, *transport),
        "bsend",
        mode,
        given=lambda measured: min(measured["waited_s"]) > 0.8 * COMPUTING
        and measured.total("waited_s") < 1.12 * COMPUTING * len(measured["waited_s"]),
    )
    finding = run.first("stalled_progress")
    assert finding["seconds"] == pytest.approx(run.measured.total("waited_s"), rel=AGREEMENT)
    assert finding["evidence"]["posted_in"].startswith(f"MPI_{call} at bsend.c:")
    assert advised_options(finding) == (PROGRESS_THREAD if transport is TCP else [])
    assert not {"late_sender", "late_receiver"} & set(run.kinds)


@pytest.mark.parametrize("transport", [TCP, SHM], ids=["tcp", "shm"])
def test_tracing_adds_no_progress(tmp_path, transport):
    plain = statistics.median(untraced(mpirun(2, *transport), "bsend", "bsend", 9)["waited_s"])
    watched = traced(tmp_path, mpirun(2, *transport), "bsend", "bsend", 9).measured.median(
        "waited_s"
    )
    assert plain > 0.8 * COMPUTING
    # If the tracer drove progress, nearly all of the wait would vanish.
    assert watched == pytest.approx(COMPUTING, rel=0.2)


@pytest.mark.parametrize(
    "settings, mode",
    [
        (TCP, "send"),
        (SHM, "isend"),
        (TCP + PROGRESS_THREAD, "bsend"),
        (TCP + PROGRESS_THREAD, "irecv"),
    ],
    ids=["send", "shm-isend", "thread-bsend", "thread-irecv"],
)
def test_the_healthy_twins_do_not_stall(tmp_path, settings, mode):
    def waits_agree(measured):
        # A progress thread that gets no CPU stalls one round; a transport that stalls does so in all.
        return max(measured["waited_s"]) - min(measured["waited_s"]) < COMPUTING / 5

    shared_cpus = 2 if PROGRESS_THREAD[1] in settings else 0
    launcher = mpirun(2, *settings)
    twins = Repeats(
        tmp_path, launcher, "bsend", mode, by="waited_s", given=waits_agree, shared_cpus=shared_cpus
    )
    assert min(twins.median.measured["waited_s"]) < COMPUTING / 2
    assert twins.usual_kinds == []


@pytest.mark.parametrize("mode", ["bsend-poll", "isend-poll", "irecv-poll"])
def test_polling_cures_the_stall(mode):
    assert min(untraced(mpirun(2, *TCP), "bsend", mode)["waited_s"]) < COMPUTING / 2


def first_message_was_expected(measured):
    # The ranks can leave MPI_Init far apart.
    return measured["receive_began_s"] < measured["send_began_s"]


def waited_only_for_the_connection(measured):
    # Open MPI looks for new connections every 10 ms. If rank 1 happens to look just after the send,
    # there is hardly a wait; a wait much over 10 ms has another cause.
    least = max(0.005, 100 * measured.total("later_s"))
    return first_message_was_expected(measured) and least < measured.total("first_s") < 0.012


def test_the_first_message_over_tcp_opens_the_connection(tmp_path):
    run = traced(tmp_path, mpirun(2, *TCP), "first_contact", given=waited_only_for_the_connection)
    finding = run.first("connection_setup")
    assert finding["gain_s"] == pytest.approx(finding["seconds"], rel=AGREEMENT)
    assert finding["seconds"] == pytest.approx(run.measured.total("first_s"), rel=AGREEMENT)

    assert advised_options(finding)
    for settings in (TCP + advised_options(finding), SHM):
        twins = Repeats(
            tmp_path,
            mpirun(2, *settings),
            "first_contact",
            by="first_s",
            given=first_message_was_expected,
        )
        assert twins.median.measured.total("first_s") < run.measured.total("first_s") / 5
        assert twins.usual_kinds == []
