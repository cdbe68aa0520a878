"""What the CSV, Perfetto and HTML exports hold, and what a real run adds to the other outputs."""

import json
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

from archives import checked, row_named
from harness import SHM, TCP, landfall, messages, mpirun, trace


@pytest.fixture(scope="module")
def program(build_program):
    return build_program("exchange")


@pytest.fixture(scope="module")
def real(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real") / "trace"
    trace(folder, mpirun(2, *SHM), program, 20)
    return folder


def events_of(folder):
    text = landfall("export", folder, "--to", "perfetto").stdout
    return json.loads(text, parse_float=Decimal)["traceEvents"]


def call_around(events, flow):
    """The name of the MPI call to which Perfetto binds one end of a flow."""
    (name,) = [
        event["name"]
        for event in events
        if (event["ph"], event["cat"], event["tid"]) == ("X", "mpi", flow["tid"])
        and event["ts"] <= flow["ts"] < event["ts"] + event["dur"]
    ]
    return name


def flows_of(events):
    ends = defaultdict(dict)
    for event in events:
        if event["ph"] in "sf":
            assert event["ph"] not in ends[event["id"]]
            ends[event["id"]][event["ph"]] = event
    return [(flow["s"], flow["f"]) for flow in ends.values()]


def test_csv_has_a_row_for_each_message(pipeline):
    rows = messages(pipeline)
    assert [(row["tag"], row["bytes"]) for row in rows] == [
        (str(tag), str(100 + tag)) for tag in range(10)
    ]
    expected = {
        "sender": "0",
        "receiver": "1",
        "send_posted_s": "0.020000000",
        "receive_posted_s": "0.011000000",
        "completed_earliest_s": "0.020000000",
        "completed_s": "0.021000000",
        "completed_in": "MPI_Recv",
        "reported_s": "0.021000000",
        "completion_timing": "reported",
        "send_call": "MPI_Send",
    }
    assert {key: rows[1][key] for key in expected} == expected


def test_csv_tells_where_a_receive_completed_from_where_it_was_reported(real):
    (row,) = [row for row in messages(real) if row["tag"] == "99"]
    assert (row["completed_in"], row["reported_in"]) == ("MPI_Barrier", "MPI_Wait")
    assert row["completion_timing"] == "exact"
    assert row["completed_earliest_s"] == row["completed_s"]
    assert float(row["send_posted_s"]) < float(row["completed_s"]) < float(row["reported_s"])
    assert row["receive_site"].startswith("main (exchange.c:")


def test_perfetto_has_a_flow_from_each_send_to_its_receive(pipeline):
    events = events_of(pipeline)
    calls = Counter(
        (call_around(events, start), start["pid"], call_around(events, finish), finish["pid"])
        for start, finish in flows_of(events)
    )
    assert calls == {("MPI_Send", 0, "MPI_Recv", 1): 10}
    assert sum(event["name"] == "main" for event in events) == 2


def test_a_perfetto_flow_ends_where_the_message_really_completed(real):
    events = events_of(real)
    calls = Counter(call_around(events, finish) for _, finish in flows_of(events))
    assert calls == {"MPI_Recv": 9, "MPI_Barrier": 1}


def test_perfetto_slices_nest_and_requests_are_closed(real):
    events = events_of(real)
    open_ends = defaultdict(list)
    for event in sorted((e for e in events if e["ph"] == "X"), key=lambda e: e["ts"]):
        ends = open_ends[event["tid"]]
        while ends and ends[-1] <= event["ts"]:
            ends.pop()
        assert not ends or event["ts"] + event["dur"] <= ends[-1], event
        ends.append(event["ts"] + event["dur"])

    requests = defaultdict(list)
    for event in events:
        if event["cat"] == "request":
            requests[event["pid"], event["id2"]["local"]].append(event)
    assert sorted(steps[0]["name"] for steps in requests.values()) == ["receive", "send"]
    for steps in requests.values():
        assert [step["ph"] for step in steps] == list("bbee")
        assert [step["ts"] for step in steps] == sorted(step["ts"] for step in steps)


def test_perfetto_keeps_each_ranks_requests_under_that_rank(real):
    """Perfetto puts an async event on a global track unless its only id is a local one."""
    events = [event for event in events_of(real) if event["ph"] in "be"]
    assert all("id" not in event and list(event["id2"]) == ["local"] for event in events)
    assert {event["pid"] for event in events if event["cat"] == "request"} == {0, 1}


def test_html_has_a_picture_for_each_cause(pipeline):
    findings = checked(landfall("summary", pipeline, "--json").stdout)["findings"]
    page = landfall("export", pipeline, "--to", "html").stdout
    articles = [part.partition("</article>")[0] for part in page.split("<article")[1:]]
    assert len(articles) == len(findings) > 0
    for finding, article in zip(findings, articles):
        assert ("<svg" in article) == (finding.get("caused_by") is None)


def test_html_has_the_settings_and_call_sites(real):
    page = landfall("export", real, "--to", "html").stdout
    assert "self,vader" in page and "exchange.c" in page


def test_the_summary_of_a_real_run_has_its_circumstances(real):
    result = checked(landfall("summary", real, "--json").stdout)
    assert result["run"]["library"].startswith("Open MPI") and result["settings"]["btl"]
    assert all(rank["host"] and rank["allowed_cpus"] for rank in result["placement"])
    assert row_named(result["completions"], "MPI_Barrier")["receives"] == 1
    assert row_named(result["call_sites"], "MPI_Irecv")["file"].endswith("exchange.c")


def test_compare_follows_call_sites_into_another_build(real, build_program, tmp_path):
    edited = build_program("exchange", "-DFIRST_LINE=12", '-DFILE_NAME="exchange.c"')
    trace(tmp_path / "b", mpirun(2, *TCP), edited, 0)
    result = checked(landfall("compare", real, tmp_path / "b", "--json").stdout)
    assert {"name": "btl", "a": "self,vader", "b": "self,tcp"} in result["settings"]
    for site in result["call_sites"]:
        assert site["a_count"] == site["b_count"] and site["a_site"] != site["b_site"]
    assert len(result["call_sites"]) >= 8


def test_a_job_that_aborted_says_so_and_does_not_pass_as_faster(real, program, tmp_path):
    aborted = tmp_path / "aborted"
    trace(aborted, mpirun(2, *SHM), program, 0, "abort", status=7)
    assert "The run is incomplete" in landfall("summary", aborted).stdout
    assert checked(landfall("summary", aborted, "--json").stdout)["run"]["ended"] == "incomplete"
    assert len(flows_of(events_of(aborted))) == len(messages(aborted)) == 8
    result = landfall("compare", aborted, aborted, "--fail-if-slower", "5", status=1)
    assert f"{aborted} is incomplete" in result.stderr


def test_run_passes_on_every_word_after_its_own_options(program, tmp_path):
    words = ["-o", "--help", "[a,b]", "", "--", "summary", "a b"]
    result = landfall("run", "-o", tmp_path / "trace", "printf", "%s\\n", *words)
    assert result.stdout.splitlines() == words
