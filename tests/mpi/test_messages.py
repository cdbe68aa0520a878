"""Point-to-point messages and their three times."""

import re

import pytest

import harness
from jobs import attribute, call_counts, clean_summary, envelopes, events


def completions(summary, side):
    return {row["call"]: row[side] for row in summary["completions"] if row[side]}


def test_wildcard_receives_have_the_real_sender_tag_and_size(mpi, folder):
    mpi.trace(folder, 3, "messages wildcards")
    clean_summary(folder)
    assert envelopes(folder) == [(1, 0, 101, 10), (2, 0, 102, 20)]


def test_sends_that_share_a_handle_each_complete_in_their_own_isend(mpi, folder):
    assert mpi.trace(folder, 2, "messages shared_handle").stdout == "1\n"
    summary = clean_summary(folder)
    assert envelopes(folder) == [(0, 1, tag, 4) for tag in range(100)]
    assert sum(event.kind == "MPI_ISEND_COMPLETE" for event in events(folder)) == 100
    if mpi.timing == "reported":
        assert summary["completions_unknown"] == 100
    elif mpi.is_open_mpi:
        assert completions(summary, "sends") == {"MPI_Isend": 100}
    else:
        # MPICH has room for only 64 messages that the receiver has not yet taken.
        assert completions(summary, "sends")["MPI_Isend"] >= 64


def test_a_datatype_with_gaps_is_noted_for_just_the_messages_that_have_it(mpi, folder):
    mpi.trace(folder, 1, "messages layouts")
    clean_summary(folder)
    written = events(folder)
    postings = [event for event in written if event.kind in ("MPI_IRECV_REQUEST", "MPI_ISEND")]
    assert [attribute(event, "scattered") for event in postings] == [None, 1, 1, None] * 2
    calls = [event for event in written if event.kind == "LEAVE" and attribute(event, "scattered")]
    assert [re.search(r'"(MPI_\w+)"', event.text)[1] for event in calls] == ["MPI_Sendrecv"]


def test_receives_in_one_waitall_keep_their_true_order(open_mpi, folder):
    open_mpi.trace(folder, 4, "messages staggered_senders")
    rows = sorted(harness.messages(folder), key=lambda row: float(row["completed_s"]))
    assert [row["sender"] for row in rows] == ["2", "3", "1"]
    assert len({row["reported_s"] for row in rows}) == 1
    for row, following in zip(rows, rows[1:]):
        assert float(row["send_posted_s"]) < float(row["completed_s"])
        assert float(row["completed_s"]) < float(following["send_posted_s"])


def test_receives_are_seen_to_complete_inside_a_barrier(mpi, folder):
    mpi.trace(folder, 2, "messages inside_barrier")
    summary = clean_summary(folder)
    assert summary["run"]["completion_timing"] == mpi.timing
    expected = {} if mpi.timing == "reported" else {"MPI_Barrier": 4}
    assert completions(summary, "receives") == expected
    for row in harness.messages(folder):
        assert row["completion_timing"] == mpi.timing
        assert (row["completed_earliest_s"] == row["completed_s"]) == (mpi.timing == "exact")


def test_matched_probes_give_world_ranks_and_hold_the_wait(mpi, folder):
    mpi.trace(folder, 3, "messages matched_probes")
    calls = {call["name"]: call for call in clean_summary(folder)["calls"]}
    assert envelopes(folder) == [(0, 2, 1, 10), (0, 2, 2, 20), (0, 2, 3, 30)]
    assert calls["MPI_Mprobe"]["split"]["late_peer_s"] > 0.1
    assert calls["MPI_Mrecv"]["split"]["late_peer_s"] == 0


def test_communicators_give_the_right_peers_and_each_its_own_identity(mpi, folder):
    mpi.trace(folder, 4, "messages communicators")
    clean_summary(folder)
    expected = [(0, 3, 1), (1, 2, 2), (3, 0, 3), (0, 3, 4), (0, 2, 5), (1, 3, 5), (1, 3, 6)]
    expected += [(rank, rank, 7) for rank in range(4)]
    assert envelopes(folder) == sorted((*envelope, 1) for envelope in expected)
    sends = [event.text for event in events(folder) if event.kind == "MPI_SEND"]
    used = {text.split("Communicator: ")[1].split(",")[0] for text in sends}
    assert len(used) == 8
    assert any(name.startswith('"named"') for name in used)


def test_each_start_of_a_persistent_request_is_one_message(mpi, folder):
    mpi.trace(folder, 2, "messages persistent")
    clean_summary(folder)
    assert envelopes(folder) == [(0, 1, 1, 2**20)] * 5 + [(0, 1, 2, 2**20)] * 5


def test_cancelled_null_and_freed_requests_add_no_message_and_lose_none(mpi, folder):
    mpi.trace(folder, 2, "messages phantoms")
    clean_summary(folder)
    assert envelopes(folder) == [(0, 1, 1, 2**20), (0, 1, 2, 2), (0, 1, 2, 3)]


def test_a_failing_call_keeps_its_error_and_records_no_message(mpi, folder):
    traced = mpi.trace(folder, 2, "messages errors").stdout
    assert traced == mpi.run(2, "messages errors").stdout
    assert len(traced.split()) == 7
    counts = clean_summary(folder)["messages"]
    assert envelopes(folder) == [(0, 1, 0, 10)]
    assert (counts["truncated"], counts["beyond_the_record"]) == (2, 0)
    assert "beyond the record" not in harness.landfall("summary", folder, "--all").stdout


def test_waitall_treats_a_truncated_message_as_it_does_untraced(mpi, folder):
    traced = mpi.trace(folder, 2, "messages truncated").stdout
    assert traced == mpi.run(2, "messages truncated").stdout
    assert len(traced.splitlines()) == 8
    assert [row for row in envelopes(folder) if row[3] == 3] == [(0, 1, tag, 3) for tag in range(8)]


def test_empty_polls_are_folded_and_keep_their_count(mpi, folder):
    tests = int(mpi.trace(folder, 2, "messages polls").stdout)
    counts = call_counts(clean_summary(folder))
    assert counts["MPI_Testany"] == 1_000_000
    assert counts["MPI_Iprobe"] == counts["MPI_Testall"] == 500_000
    assert counts["MPI_Test"] == tests

    # A run of folded polls ends only where the rank was held up for 100 us, as on a busy machine.
    own = [event for event in events(folder) if event.location == 1]
    calls = [event for event in own if event.kind in ("ENTER", "LEAVE")]
    runs = [pair for pair in zip(calls[::2], calls[1::2]) if "MPI_Testany" in pair[0].text]
    for (enter, leave), (next_enter, next_leave) in zip(runs, runs[1:]):
        spans = (leave.time - enter.time, next_leave.time - next_enter.time)
        is_alone = (attribute(leave, "polls") is None, attribute(next_leave, "polls") is None)
        long_poll = any(alone and span > 99_000 for alone, span in zip(is_alone, spans))
        assert next_enter.time - leave.time > 99_000 or long_poll
    assert any(attribute(leave, "polls") for _, leave in runs)
    assert len(runs) < 1000

    if mpi.timing != "reported":
        # The first message completes inside an MPI_Test of the second. That poll is not folded.
        report = next(
            event for event in own if event.kind == "MPI_IRECV" and "Tag: 1," in event.text
        )
        completed = report.time - attribute(report, "completed_before")
        leave = next(event for event in calls[1::2] if event.time >= completed)
        assert attribute(leave, "polls") is None


def test_every_send_mode_and_every_wait_gives_its_message(mpi, folder):
    mpi.trace(folder, 2, "messages modes")
    clean_summary(folder)
    assert envelopes(folder) == [(0, 1, tag, 12) for tag in range(10)]
    sends = [event for event in events(folder) if event.kind in ("MPI_SEND", "MPI_ISEND")]
    assert [attribute(event, "send_mode") or 0 for event in sends] == [0, 1, 2, 3] * 2 + [2, 3]


def test_each_send_has_the_size_that_its_type_had_then(mpi, folder):
    mpi.trace(folder, 1, "messages changing_types")
    sends = [event.text for event in events(folder) if event.kind == "MPI_ISEND"]
    sizes = [int(re.search(r"Length: (\d+)", send)[1]) for send in sends]
    assert sizes == [0, 24, 0, 12, 6, 12, 24, 24, 24, 36, 6, 36]


def test_the_tracer_opens_no_connection_before_the_program_does(open_mpi, folder):
    untraced = open_mpi.run(2, "messages connections", *harness.TCP).stdout.split()
    traced = open_mpi.trace(folder, 2, "messages connections", *harness.TCP).stdout.split()
    assert traced == untraced
    assert int(traced[1]) > int(traced[0])


@pytest.mark.parametrize("pml", ["ob1", "ucx"])
def test_completion_times_are_exact_with_either_messaging_layer(open_mpi, folder, pml):
    options = f"--mca pml {pml} --mca pml_ucx_tls any --mca pml_ucx_devices any".split()
    open_mpi.trace(folder, 2, "messages inside_barrier", *options, env={"UCX_TLS": "self,sm"})
    assert completions(clean_summary(folder), "receives") == {"MPI_Barrier": 4}


def test_completion_times_are_exact_over_libfabric(open_mpi, folder):
    options = "--mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include tcp;ofi_rxm".split()
    open_mpi.trace(folder, 4, "messages staggered_senders", *options, env={"FI_TCP_IFACE": "lo"})
    assert clean_summary(folder)["run"]["completion_timing"] == "exact"
    rows = sorted(harness.messages(folder), key=lambda row: float(row["completed_s"]))
    assert [row["sender"] for row in rows] == ["2", "3", "1"]
    assert float(rows[1]["completed_s"]) < float(rows[2]["send_posted_s"])


def test_a_large_count_type_is_not_given_to_the_query_that_refuses_it(open_mpi, folder):
    open_mpi.trace_over("large_count_types", folder, 1, "messages changing_types")
    sends = [event.text for event in events(folder) if event.kind == "MPI_ISEND"]
    assert [int(re.search(r"Length: (\d+)", send)[1]) for send in sends][-4:] == [24, 36, 6, 36]


def test_the_members_of_a_communicator_are_found_in_linear_time(open_mpi, folder):
    ranks = 12
    result = open_mpi.trace_over("counted_translation", folder, ranks, "messages shuffled")
    comparisons = [int(count) for count in re.findall(r"comparisons: (\d+)", result.stderr)]
    assert len(comparisons) == ranks and max(comparisons) <= ranks
    order = sorted(range(ranks), key=lambda rank: rank * 5 % ranks)
    ring = [(sender, receiver, 0, 1) for sender, receiver in zip(order, order[1:] + order[:1])]
    assert envelopes(folder) == sorted(ring)
