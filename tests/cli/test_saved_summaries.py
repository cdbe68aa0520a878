"""Saved summaries in place of traces: as they were written, as people keep them, and damaged."""

import json
import random

import pytest
from pytest import approx

from archives import checked
from harness import LANDFALL, landfall, run
from readings import unpack
from solver_runs import Solver, edited, save_summary


@pytest.fixture(scope="module")
def fixtures(tmp_path_factory):
    return unpack("summaries", tmp_path_factory.mktemp("fixtures"))


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traces")
    solvers = {"a": Solver(steps=10), "b": Solver(steps=10, for_each_rank=0.05)}
    return [solver.write(folder / name, 4) for name, solver in solvers.items()]


@pytest.fixture(scope="module")
def saved(traces):
    return [save_summary(trace, trace.with_suffix(".json")) for trace in traces]


def compared(*runs):
    result = checked(landfall("compare", *runs, "--json").stdout)
    for side in "ab":
        del result["check"][side]["runs"][0]["path"]
    return result


def test_a_comparison_of_summaries_is_that_of_their_traces(traces, saved):
    expected = compared(*traces)
    assert expected["findings"] and expected["steps"] and expected["call_paths"]
    assert compared(*saved) == expected == compared(saved[0], traces[1])
    tables = [
        landfall("compare", *pair, "--all").stdout.split("\n\n")[1:] for pair in (traces, saved)
    ]
    assert tables[0] == tables[1]


def test_a_real_runs_summary_pairs_all_its_code_with_its_own_trace(tmp_path):
    trace = unpack("stacks-v3", tmp_path)
    (anchor,) = sorted(trace.rglob("*.otf2"))[:1]
    result = compared(save_summary(anchor, tmp_path / "saved.json"), anchor)
    rows = [*result["calls"], *result["call_sites"], *result["call_paths"], *result["functions"]]
    assert result["call_paths"] and result["functions"]
    assert {row["change_s"] for row in rows} == {0} and result["circumstances"] == []


def test_what_the_first_release_did_not_write_stays_unknown(fixtures):
    old = [fixtures / f"released-{ranks}.json" for ranks in (2, 4, 8)]
    study = checked(landfall("scale", *old, "--to", 32, "--json").stdout)
    assert study["predicted"][0]["seconds"] == approx(Solver(repeated=0.02).seconds(32), rel=0.05)
    for row in study["measured"]:
        assert (row["core_hours"], row["ledger"], row["phases"]) == (None, None, [])
    result = compared(fixtures / "released-lammps.json", fixtures / "calm.json")
    assert set(result["steps"]) == {"all", "median", "slowest"}
    assert "working_begin_s" not in result["a"] and result["calls"] and result["call_paths"]


FORMS = {
    "with a byte order mark": lambda text: text.encode("utf-8-sig"),
    "with CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "from PowerShell": lambda text: b"\xff\xfe" + text.replace("\n", "\r\n").encode("utf-16-le"),
    "in big-endian UTF-16": lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
    "sorted and indented": lambda text: json.dumps(
        json.loads(text), sort_keys=True, indent=4
    ).encode(),
    "of a later release": lambda text: text.replace("{", '{"new": [{"ranks": "all"}],', 2).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_summary_reads_alike_in_any_form_and_by_any_name(saved, tmp_path, form):
    (tmp_path / "baseline").write_bytes(FORMS[form](saved[0].read_text()))
    assert compared(tmp_path / "baseline", saved[1]) == compared(*saved)


def test_a_summary_can_come_through_a_pipe(saved):
    line = '"$0" compare <(cat "$1") "$2" --fail-if-slower 5'
    run(["bash", "-c", line, LANDFALL, *saved], status=3)


DAMAGE = {
    "is empty": lambda text: "",
    "is a summary that is cut short, at line": lambda text: text[: len(text) // 2],
    "is a summary that is damaged, at line": lambda text: text.replace('"ledger"', "<<<<<<< HEAD"),
    "is not valid JSON, at line 1": lambda text: "landfall: warning: something\n" + text,
    "is JSON, but not from `landfall summary --json`": lambda text: '{"name": "package"}',
    "is landfall.compare/1, and not": lambda text: text.replace("summary/1", "compare/1"),
    "is landfall.summary/2, and not": lambda text: text.replace("summary/1", "summary/2"),
    '"working_s" is missing': lambda text: text.replace('"working_s"', '"other"', 1),
    '"ranks" is not a count': lambda text: text.replace('"ranks":4', '"ranks":-4', 1),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_file_is_named_with_the_cause(saved, tmp_path, cause):
    file = tmp_path / "damaged.json"
    file.write_text(DAMAGE[cause](saved[0].read_text()))
    for words in (["scale", saved[1], file], ["compare", file, saved[1]]):
        result = landfall(*words, status=1)
        assert str(file) in result.stderr and cause in result.stderr and result.stdout == ""


def places_in(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, (dict, list)):
            yield from places_in(item)


@pytest.mark.parametrize("seed", range(4))
def test_any_wrong_value_gives_an_answer_or_an_error_that_names_the_file(fixtures, tmp_path, seed):
    draw = random.Random(seed)
    others = [fixtures / f"released-{ranks}.json" for ranks in (2, 4)]

    def spoil(document):
        for holder, key in draw.sample(list(places_in(document)), 3):
            holder[key] = draw.choice(
                [None, 0, -1, 1e-300, 1e9, 1e300, 2**63, "", "x", [], {}, True]
            )

    for _ in range(25):
        file = edited(fixtures / "released-8.json", tmp_path / "spoilt.json", spoil)
        for words in (
            ["scale", *others, file, "--to", 16, "-o", tmp_path / "page.html"],
            ["compare", others[0], file, "--also-after", file],
            ["compare", file, others[0], "--json"],
        ):
            result = landfall(*words, status=None, timeout=20)
            assert result.returncode == 0 or (result.returncode, str(file) in result.stderr) == (
                1,
                True,
            )
