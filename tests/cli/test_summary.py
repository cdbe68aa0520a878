"""`landfall summary` and `landfall compare` on archives whose figures are known."""

import html
import re

import pytest
from pytest import approx

from archives import MS, checked, row_named, write_pipeline
from harness import landfall


def summary(trace, *arguments):
    return checked(landfall("summary", trace, "--json", *arguments).stdout)


def test_json_has_the_figures_that_were_written(pipeline):
    result = summary(pipeline)
    assert result["run"]["ranks"] == 2
    assert result["run"]["duration_s"] == approx(0.102)
    assert result["run"]["working_s"] == approx(0.1)
    assert (result["run"]["ended"], result["run"]["completion_timing"]) == ("unknown", "reported")
    receive = row_named(result["calls"], "MPI_Recv")
    assert (receive["count"], receive["total_s"]) == (10, approx(0.1))
    assert receive["split"]["late_peer_s"] == approx(0.09)
    assert sum(receive["split"].values()) == approx(receive["total_s"])
    assert result["matrix"] == [{"sender": 0, "receiver": 1, "messages": 10, "bytes": 1045}]
    assert result["message_sizes"] == [
        {"min_bytes": 64, "max_bytes": 127, "messages": 10, "bytes": 1045}
    ]
    assert [rank["computing_s"] for rank in result["ranks"]] == approx([0.09, 0])
    assert result["efficiency"]["parallel"] == approx(0.45)


def test_the_ledger_has_the_figures_that_were_written(pipeline):
    result = summary(pipeline)
    booked = {key: seconds for key, seconds in result["ledger"].items() if seconds}
    expected = {"held_s": 0.2, "computing_s": 0.09, "waiting_s": 0.09, "moving_data_s": 0.02}
    assert booked == approx(expected)
    assert (result["job"]["id"], result["job"]["hosts"]) == (None, 1)
    assert summary(pipeline, "--ranks", "0")["ledger"]["held_s"] == approx(0.1)


def test_text_is_one_screen_with_the_verdict_first(pipeline):
    result = landfall("summary", pipeline)
    lines = result.stdout.splitlines()
    assert result.stderr == ""
    assert len(lines) <= 40 and max(map(len, lines)) <= 100
    order = ["largest loss", "late_sender", "cannot answer", "45% waiting", "45% parallel", "--all"]
    places = [" ".join(lines).index(words) for words in order]
    assert places == sorted(places)


def test_all_has_the_tables_after_the_findings(pipeline):
    text = landfall("summary", pipeline, "--all").stdout
    order = ["late_sender", "cannot answer", "Where the time went", "10 matched", "Late peer"]
    places = [text.index(words) for words in order]
    assert places == sorted(places)
    assert text.index("over all 2 ranks") < text.index("Late peer")


@pytest.mark.parametrize("selection", [[], ["--end", "50ms"]])
def test_text_and_page_lead_with_the_verdict_of_the_json(pipeline, selection):
    verdict = summary(pipeline, *selection)["verdict"]
    text = " ".join(landfall("summary", pipeline, *selection).stdout.split())
    page = html.unescape(landfall("export", pipeline, "--to", "html", *selection).stdout)
    assert text.index(verdict) < text.index("Finding 1")
    assert page.index(verdict) < page.index("<h2>")
    assert ("this part of the run" in verdict) == bool(selection)


def test_all_adds_the_other_tables(pipeline):
    assert "rank 0 to 1" not in landfall("summary", pipeline).stdout
    assert "rank 0 to 1" in landfall("summary", pipeline, "--all").stdout


@pytest.mark.parametrize(
    "selection, matched",
    [
        (["--begin", "51.5ms"], 5),
        (["--end", "0.0505s"], 4),
        (["--begin", "20500us", "--end", "65ms"], 5),
        (["--ranks", "1"], 0),
        (["--ranks", "0,1-9"], 10),
    ],
)
def test_a_part_has_its_own_messages_and_no_faults(pipeline, selection, matched):
    messages = summary(pipeline, *selection)["messages"]
    assert messages["matched"] == matched
    assert (messages["unmatched_sends"], messages["unmatched_receives"]) == (0, 0)


def test_text_says_when_it_covers_only_a_part(pipeline):
    text = landfall("summary", pipeline, "--end", "50ms", "--ranks", "1").stdout
    assert "only 0.0000s to 0.0500s" in text and "only rank 1" in text


@pytest.mark.parametrize(
    "kinds, status",
    [("late_sender", 3), ("any", 3), ("deadlock,late_sender", 3), ("deadlock", 0)],
)
def test_fail_on_sets_the_status_and_still_prints(pipeline, kinds, status):
    result = landfall("summary", "--fail-on", kinds, pipeline, "--json", status=status)
    cause, symptom = checked(result.stdout)["findings"]
    assert (cause["kind"], symptom["kind"], symptom["caused_by"]) == (
        "load_imbalance",
        "late_sender",
        0,
    )
    assert ("--fail-on: found" in result.stderr) == (status == 3)


@pytest.fixture(scope="module")
def slower(tmp_path_factory):
    """Half as long again as `pipeline`, on twice the ranks."""
    return write_pipeline(tmp_path_factory.mktemp("slower") / "trace", ranks=4, delay=14 * MS)


def test_compare_orders_calls_by_change_and_names_the_part(pipeline, slower):
    result = checked(landfall("compare", pipeline, slower, "--json").stdout)
    first = result["calls"][0]
    assert (first["name"], first["a_total_s"], first["b_total_s"]) == ("MPI_Recv", 0.1, 0.3)
    assert result["slower_percent"] == approx(50)
    assert {"name": "ranks", "a": "2", "b": "4"} in result["circumstances"]

    lines = landfall("compare", pipeline, slower).stdout.splitlines()
    assert any("50% more time" in line for line in lines)
    assert "MPI_Recv 50 ms 75 ms +25 ms late peer" in [" ".join(line.split()) for line in lines]


@pytest.mark.parametrize("limit, status", [("49", 3), ("49.5%", 3), ("51", 0)])
def test_fail_if_slower_holds_above_its_limit(pipeline, slower, limit, status):
    landfall("compare", pipeline, slower, "--fail-if-slower", limit, status=status)


def test_fail_if_slower_ignores_a_faster_run_and_a_slow_init(pipeline, slower, tmp_path):
    landfall("compare", slower, pipeline, "--fail-if-slower", "0")
    slow_init = write_pipeline(tmp_path / "trace", init=500 * MS)
    landfall("compare", pipeline, slow_init, "--fail-if-slower", "0")


def test_no_findings_is_bare_only_for_the_whole_of_an_undamaged_trace(tmp_path):
    def verdicts(*selection):
        text = landfall("summary", trace, *selection).stdout
        page = landfall("export", trace, "--to", "html", *selection).stdout
        return {re.search(r"No findings[\w ]*", output)[0] for output in (text, page)}

    trace = write_pipeline(tmp_path / "trace", delay=0)
    assert verdicts() == {"No findings"}
    assert verdicts("--ranks", "1") == verdicts("--end", "5ms") == {"No findings in this part"}
    (trace / "traces" / "1.evt").unlink()
    assert verdicts() == {"No findings in what was recorded"}
    assert "B is incomplete" in landfall("compare", trace, trace).stdout
