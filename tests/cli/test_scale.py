"""`landfall scale` on a solver whose time is known at any size."""

import random
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from pytest import approx

from archives import checked
from harness import BUILD, landfall
from solver_runs import Solver, edited, save_summary, stretched

SIZES = (2, 4, 8)
AMDAHL = Solver(repeated=0.02)


def write_study(solver, folder, sizes=SIZES):
    return [solver.write(folder / f"on-{ranks}", ranks) for ranks in sizes]


def scale(*arguments, **options):
    return checked(landfall("scale", *arguments, "--json", **options).stdout)


def flowed(*arguments):
    return " ".join(landfall("scale", *arguments).stdout.split())


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return write_study(AMDAHL, tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="module")
def saved(traces):
    return [save_summary(trace, trace.with_suffix(".json")) for trace in traces]


def test_the_table_has_time_speed_up_efficiency_and_core_hours(traces):
    result = scale(*reversed(traces))
    assert result["problem"] == "fixed" and result["predicted"] == []
    assert [row["ranks"] for row in result["measured"]] == list(SIZES)
    for row in result["measured"]:
        seconds = AMDAHL.seconds(row["ranks"])
        assert row["seconds"] == approx(seconds)
        assert row["speed_up"] == approx(AMDAHL.seconds(2) / seconds)
        assert row["efficiency"] == approx(row["speed_up"] * 2 / row["ranks"])
        assert row["core_hours"] == approx(row["ranks"] * seconds / 3600)
        factors, first = row["factors"], result["measured"][0]["factors"]
        by_factors = factors["computation_scaling"] * factors["parallel"] / first["parallel"]
        assert by_factors == approx(row["efficiency"])


def test_saved_summaries_give_what_their_traces_give(traces, saved):
    assert flowed(*saved, "--to", 64) == flowed(*traces, "--to", 64)
    assert flowed(saved[0], traces[1], saved[2], "--to", 64) == flowed(*traces, "--to", 64)


def test_code_that_every_rank_repeats_is_the_limit(saved):
    (limit,) = scale(*saved)["limits"]
    assert (limit["heading"], limit["function"], limit["call"]) == ("computing", "assemble", None)
    assert limit["per_doubling"] == approx(1) and limit["lost_s"] == approx(4 * 0.02 * 3 / 4)
    assert "computing in assemble, which takes about as long on any number" in flowed(*saved)


def test_the_best_size_can_lie_on_the_way_to_the_one_asked_for(tmp_path):
    solver = Solver(for_each_rank=1 / 32**2)
    result = scale(*write_study(solver, tmp_path), "--to", 256)
    assert [row["ranks"] for row in result["predicted"]] == [256]
    assert (result["fastest_ranks"], result["largest_efficient_ranks"]) == (32, 16)
    limit = result["limits"][0]
    assert limit["heading"] == "waiting" and limit["per_doubling"] > 2


@pytest.mark.parametrize("least, ranks", [("95", 4), ("80%", 8), ("50", 32)])
def test_the_largest_efficient_size_follows_the_option(saved, least, ranks):
    assert scale(*saved, "--to", 128, "--efficiency", least)["largest_efficient_ranks"] == ranks


@pytest.mark.parametrize("seed", range(12))
def test_a_drawn_law_is_predicted_within_its_range(tmp_path, seed):
    draw = random.Random(seed)
    work, grows = 10 ** draw.uniform(-2, 3), seed % 2 == 1
    at_largest = work if grows else work / 8
    solver = Solver(work, grows, reduction=work * 1e-5)
    if seed % 3 == 0:
        solver.repeated = at_largest * draw.uniform(0.05, 0.3)
    elif seed % 3 == 1:
        solver.for_each_rank = at_largest / 8 * draw.uniform(0.05, 0.3)
    result = scale(*write_study(solver, tmp_path), "--to", "6,32")
    assert result["problem"] == ("growing" if grows else "fixed")
    assert len(result["predicted"]) == 2
    for row in result["predicted"]:
        true = solver.seconds(row["ranks"])
        assert row["low_s"] <= true <= row["high_s"] and row["seconds"] == approx(true, rel=0.15)


@pytest.mark.parametrize("key", ["critical_path", "stretches", "matrix", "ranks", "efficiency"])
def test_summaries_that_lack_a_table_still_predict(saved, tmp_path, key):
    runs = [edited(run, tmp_path / run.name, lambda document: document.pop(key)) for run in saved]
    (row,) = scale(*runs, "--to", 32)["predicted"]
    assert row["seconds"] == approx(AMDAHL.seconds(32), rel=0.15)


def test_a_matrix_of_very_many_pairs_is_passed_over(saved, tmp_path):
    rows = [{"sender": 0, "receiver": 1, "bytes": 8}] * 200_000 + [{"sender": "not read"}]
    dense = edited(saved[2], tmp_path / "dense.json", lambda run: run.update(matrix=rows))
    assert flowed(*saved[:2], dense, "--to", 32) == flowed(*saved, "--to", 32)


def test_a_growing_problem_is_efficient_while_its_time_stays(tmp_path):
    runs = write_study(Solver(grows=True), tmp_path)
    assert [row["efficiency"] for row in scale(*runs)["measured"]] == approx([1, 1, 1])
    assert scale(*runs)["limits"] == [] and "weak scaling" in flowed(*runs)
    forced = scale(*runs, "--problem", "fixed")
    assert [row["efficiency"] for row in forced["measured"]] == approx([1, 0.5, 0.25])


def test_a_problem_that_may_be_either_is_said_to_be(tmp_path):
    runs = write_study(Solver(repeated=0.2), tmp_path)
    assert "taken as fixed" in flowed(*runs) and "--problem growing" in flowed(*runs)


def test_repeats_count_by_their_median_and_widen_the_range(saved, tmp_path):
    repeats = [stretched(saved[2], tmp_path / f"{by}.json", by) for by in (0.95, 1.3)]
    alone, repeated = scale(*saved, "--to", 32), scale(*saved, *repeats, "--to", 32)
    row = repeated["measured"][-1]
    assert (row["runs"], row["typical"]) == (3, str(saved[2]))
    assert (row["low_s"], row["seconds"], row["high_s"]) == approx(
        [by * AMDAHL.seconds(8) for by in (0.95, 1, 1.3)]
    )
    assert "On 8 ranks, repeated runs differ by a tenth or more." in repeated["caveats"]
    before, after = alone["predicted"][0], repeated["predicted"][0]
    assert after["high_s"] / after["low_s"] > 1.5 * before["high_s"] / before["low_s"]


def test_two_sizes_give_a_table_but_no_prediction(saved):
    result = landfall("scale", saved[0], saved[1], saved[1], "--to", 16, "--json", status=1)
    assert "at least 3 numbers of ranks, and these are on 2 and 4 ranks" in result.stderr
    document = checked(result.stdout)
    assert len(document["measured"]) == 2 and document["predicted"] == []
    assert "One size shows no scaling" in flowed(saved[0])


def test_sizes_that_are_close_or_far_from_the_target_predict_nothing(saved, tmp_path):
    close = write_study(AMDAHL, tmp_path, (4, 5, 6))
    assert "2 times the ranks" in landfall("scale", *close, "--to", 8, status=1).stderr
    result = scale(*saved, "--to", 16, "--to", 100_000, status=1)
    assert [row["ranks"] for row in result["predicted"]] == [16]
    assert "to 512 ranks, but not 100,000" in result["refusal"]
    landfall("scale", *saved, "--to", 100_000, "-o", tmp_path / "curve.svg", status=1)
    assert not (tmp_path / "curve.svg").exists()


def test_an_incomplete_run_is_left_out(saved, tmp_path):
    killed = edited(
        saved[2], tmp_path / "k.json", lambda run: run["run"].update(ended="incomplete")
    )
    result = scale(*saved[:2], killed)
    assert [row["ranks"] for row in result["measured"]] == [2, 4]
    assert f"{killed} is left out, since it is incomplete." in result["caveats"]
    assert str(killed) in landfall("scale", killed, status=1).stderr


def test_runs_of_two_programs_are_refused(saved, tmp_path):
    runs = [
        edited(summary, tmp_path / f"{name}.json", lambda run: run["run"].update(program=name))
        for summary, name in zip(saved, ["heat", "wave"])
    ]
    assert "is a run of heat" in landfall("scale", *runs, status=1).stderr


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_the_picture_and_the_page_show_the_curve_and_keep_names_as_text(tmp_path):
    name = "<script>x</script>&\x1b"
    runs = [
        edited(save_summary(trace, file), file, lambda run: run["run"].update(program=name))
        for trace in write_study(Solver(repeated=0.02, name_of_assemble=name), tmp_path)
        for file in [trace.with_suffix(".json")]
    ]
    for output in ("curve.svg", "page.html", "table.txt"):
        landfall("scale", *runs, "--to", 32, "-o", tmp_path / output)
        assert "\x1b" not in (tmp_path / output).read_text()
    labels = [node.text for node in ElementTree.parse(tmp_path / "curve.svg").iter() if node.text]
    assert {"2", "4", "8", "16", "32", "computing", "predicted, with its range"} <= set(labels)
    page = Page((tmp_path / "page.html").read_text())
    assert {"svg", "table"} <= page.tags and "script" not in page.tags
    assert "<script>x</script>&" in page.text and "It still gets faster up to 32" in page.text


@pytest.mark.skipif(not (BUILD / "bin" / "landfall-view").exists(), reason="built without Qt")
@pytest.mark.parametrize("count", [1, 3])
def test_the_picture_is_a_png_by_its_name(saved, tmp_path, count):
    landfall("scale", *saved[:count], "-o", tmp_path / "curve.PNG")
    assert (tmp_path / "curve.PNG").read_bytes().startswith(b"\x89PNG")
