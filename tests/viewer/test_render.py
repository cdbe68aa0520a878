"""`landfall render` and `landfall view`, as a user runs them."""

import os
import shutil
import struct
from pathlib import Path
from xml.etree import ElementTree

import harness
import pytest
import small_trace

SVG = "{http://www.w3.org/2000/svg}"
NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": ""}
FOREIGN = Path(os.environ.get("LANDFALL_FOREIGN_TRACES", "/nonexistent"))
needs_viewer = pytest.mark.skipif(
    not (harness.BUILD / "bin" / "landfall-view").exists(), reason="built without Qt"
)


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return small_trace.write(tmp_path_factory.mktemp("small") / "trace")


def render(trace, folder, *options):
    path = folder / "picture.svg"
    harness.landfall("render", trace, "-o", path, *options)
    return ElementTree.parse(path).getroot()


def texts(picture):
    return [text.text or "" for text in picture.iter(f"{SVG}text")]


def test_names_stay_text(trace, tmp_path):
    picture = render(trace, tmp_path)
    assert '<b>solve</b> & "mix"\\x01\\x0a' in texts(picture)
    assert small_trace.HOST in texts(picture)
    assert not list(picture.iter(f"{SVG}b"))


def test_size_and_range_and_ranks_are_those_asked_for(trace, tmp_path):
    options = ["--size", "900x400", "--begin", "10ms", "--end", "16ms", "--ranks", "1"]
    picture = render(trace, tmp_path, *options)
    assert (picture.get("width"), picture.get("height")) == ("900", "400")
    ticks = [text for text in texts(picture) if text.endswith(" ms")]
    assert (ticks[0], ticks[-1]) == ("10 ms", "15 ms")
    assert "rank 1" in texts(picture) and "rank 0" not in texts(picture)


def test_a_finding_is_framed_by_number_or_kind(trace, tmp_path):
    finding = harness.summary(trace)["findings"][0]
    by_number = texts(render(trace, tmp_path, "--finding", "1"))
    assert by_number == texts(render(trace, tmp_path, "--finding", finding["kind"]))
    assert finding["summary"].replace("\x01\n", "\\x01\\x0a") in " ".join(by_number)
    ticks = [
        float(text[:-3]) / 1000
        for text in by_number
        if text[0:1].isdigit() and text.endswith(" ms")
    ]
    assert finding["begin_s"] - 0.001 <= ticks[0] < ticks[-1] <= finding["end_s"] + 0.001


def test_an_absent_finding_lists_those_there_are_and_leaves_no_file(trace, tmp_path):
    arguments = ["render", trace, "-o", tmp_path / "picture.svg", "--finding"]
    assert "2 late_sender" in harness.landfall(*arguments, "deadlock", status=1).stderr
    harness.landfall(*arguments, "no_such_kind", status=2)
    assert not list(tmp_path.iterdir())


@needs_viewer
def test_png_needs_no_display(trace, tmp_path):
    path = tmp_path / "é picture.PNG"
    result = harness.landfall("render", trace, "-o", path, "--size", "800x300", env=NO_DISPLAY)
    assert result.stderr == ""
    assert struct.unpack(">4x4s8x2I", path.read_bytes()[:24]) == (b"\r\n\x1a\n", 800, 300)


@needs_viewer
def test_an_unwritable_png_names_the_file(trace, tmp_path):
    path = tmp_path / "absent" / "picture.png"
    assert str(path) in harness.landfall("render", trace, "-o", path, status=1).stderr


@needs_viewer
def test_view_without_a_display_says_what_to_do(trace):
    message = harness.landfall("view", trace, status=1, env=NO_DISPLAY).stderr
    assert message.startswith("landfall: cannot open a window") and "landfall render" in message


@needs_viewer
@pytest.mark.parametrize(
    "platform, argument",
    [("offscreen", "--a\x1b[2j"), ("a\x1b[2j", "trace")],
)
def test_the_viewer_spells_out_control_characters(platform, argument):
    viewer = harness.BUILD / "bin" / "landfall-view"
    result = harness.run([viewer, argument], status=1, env={"QT_QPA_PLATFORM": platform})
    assert r"a\x1b[2j" in result.stderr and "\x1b" not in result.stderr


def test_view_names_a_missing_trace(tmp_path):
    message = harness.landfall("view", tmp_path / "absent", status=1).stderr
    assert f"{tmp_path}/absent: No such file" in message


def test_without_the_viewer_svg_works_and_the_rest_says_why_not(trace, tmp_path):
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(harness.LANDFALL, tmp_path / "bin")
    assert "Qt" not in harness.run(["ldd", alone]).stdout
    harness.run([alone, "render", trace, "-o", tmp_path / "picture.svg"])
    for arguments in (["view", trace], ["render", trace, "-o", tmp_path / "picture.png"]):
        assert "landfall-view is not installed" in harness.run([alone, *arguments], status=1).stderr


@pytest.mark.skipif(not (harness.SAMPLES / "slow_barrier").exists(), reason="built without MPI")
def test_each_message_of_a_real_run_gets_a_dot_on_both_ranks(tmp_path):
    program = [harness.SAMPLES / "slow_barrier", "wait-first", 6, 1_000_000]
    harness.trace(tmp_path / "trace", harness.mpirun(2, *harness.SHM), *program)
    fills = [dot.get("fill") for dot in render(tmp_path / "trace", tmp_path).iter(f"{SVG}circle")]
    one_in_the_legend = 1
    assert (fills.count("#1460cc"), fills.count("#149876")) == (6, 6 + one_in_the_legend)


@pytest.mark.skipif(not FOREIGN.is_dir(), reason="no folder of other tools' traces")
def test_other_tools_traces_are_drawn_without_true_completions(tmp_path):
    anchors = sorted(FOREIGN.glob("*/*.otf2"))
    assert anchors
    for anchor in anchors:
        picture = render(anchor, tmp_path)
        assert list(picture.iter(f"{SVG}path")), anchor
        assert not list(picture.iter(f"{SVG}circle")), anchor


def test_the_charts_come_under_the_timeline_unless_others_are_asked_for(trace, tmp_path):
    def parts(*options):
        words = " ".join(texts(render(trace, tmp_path, *options)))
        signs = {"timeline": "whole run", "steps": "steps; median", "ranks": "2 ranks over"}
        return [part for part, sign in {**signs, "tree": "top down"}.items() if sign in words]

    assert parts() == ["timeline", "steps", "ranks", "tree"]
    assert parts("--finding", "1") == parts("--size", "900x400") == ["timeline"]
    assert parts("--show", "tree,ranks") == ["ranks", "tree"]
    picture = render(trace, tmp_path, "--show", "timeline,steps,tree", "--size", "900x701")
    assert (picture.get("width"), picture.get("height")) == ("900", "701")
    harness.landfall("render", trace, "-o", tmp_path / "x.svg", "--show", "flames", status=2)


def test_the_html_page_has_the_steps_the_ranks_and_the_call_tree(trace):
    page = harness.landfall("export", trace, "--to", "html", "-o", "-").stdout
    for title, sign in ("Steps", "steps; median"), ("Ranks", "waiting"), ("Call tree", "callers"):
        section = page.split(f"<h2>{title}</h2>")[1].split("<h2>")[0]
        assert "<svg" in section and sign in section


@pytest.mark.parametrize(
    "options, sign",
    [
        (["--show", "heatmap"], "Computing, by rank and step"),
        (["--heat", "caused", "--by", "host"], "Waiting caused in other ranks, by host"),
        (["--show", "matrix"], "Bytes in messages, by rank"),
        (["--matrix", "time"], "Mean time from send to receive"),
        (["--traffic", "one-sided"], "No data moves"),
        (["--show", "sizes"], "share of"),
        (["--show", "arrivals"], "seen by the program"),
        (["--show", "time"], "Parallel efficiency"),
    ],
)
def test_each_chart_can_be_drawn_alone(trace, tmp_path, options, sign):
    words = " ".join(texts(render(trace, tmp_path, *options)))
    assert sign in words and "whole run" not in words.replace("over the whole run", "")


def test_the_timeline_can_be_folded_sorted_and_pinned(trace, tmp_path):
    def ranks(*options):
        words = texts(render(trace, tmp_path, "--show", "timeline", *options))
        return [word for word in words if word in ("rank 0", "rank 1")]

    assert ranks() == ["rank 0", "rank 1"]
    assert ranks("--pin", "1") == ["rank 1", "rank 0", "rank 1"]
    assert ranks("--fold", "host") == []
    waits, causes = (ranks("--sort", figure, "--top", "1") for figure in ("waiting", "caused"))
    assert sorted(waits + causes) == ["rank 0", "rank 1"]


@pytest.mark.parametrize(
    "options, sign",
    [
        (["-o", "fig.pdf"], "fig.pdf: its name must end in .png or .svg"),
        (["-o", "x.svg", "--heat", "joy"], '"joy" is not computing, waiting'),
        (["-o", "x.svg", "--matrix", "time", "--traffic", "one-sided"], "only messages"),
        (["-o", "x.svg", "--top", "3"], "--sort"),
    ],
)
def test_a_wrong_choice_is_refused_and_leaves_no_file(trace, tmp_path, options, sign):
    options = [tmp_path / word if "." in word else word for word in options]
    assert sign in harness.landfall("render", trace, *options, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_two_runs_have_a_timeline_each_and_share_their_arrivals(trace, tmp_path):
    other = small_trace.write(tmp_path / "other")
    words = texts(render(trace, tmp_path, other))
    assert words.count("seen by the program") == words.count("from each start") == 1
    assert sum("steps; median" in word for word in words) == 2
    picture = render(trace, tmp_path, other, "--finding", "1", "--size", "900x701")
    assert (picture.get("width"), picture.get("height")) == ("900", "701")
    assert texts(picture).count("rank 0") == 2
    absent = tmp_path / "absent"
    failure = harness.landfall("render", trace, absent, "-o", tmp_path / "x.svg", status=1)
    assert str(absent) in failure.stderr


def test_the_html_page_has_the_heat_map_and_the_matrix_before_the_findings(trace):
    page = harness.landfall("export", trace, "--to", "html", "-o", "-").stdout
    top = page.split("<h2>Findings</h2>")[0]
    assert "Computing, by rank and step" in top and "Bytes in messages" in top
