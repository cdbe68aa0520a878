"""The `landfall view` line of a finding, pasted into a shell."""

import json
import os
import re
import shutil

import pytest

from archives import checked, write_pipeline
from harness import LANDFALL, landfall, run


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    """Eight ranks and 100 rounds, so that a finding's view is a small part of the whole."""
    folder = tmp_path_factory.mktemp("view") / ("Jo's $HOME; run " + "x" * 60)
    return write_pipeline(folder, ranks=8, rounds=100)


def line_in_text(trace):
    return re.search(r"Look: +((?:.*\\\n)*.*)", landfall("summary", trace).stdout)[1]


def line_in_json(trace):
    return checked(landfall("summary", trace, "--json").stdout)["findings"][0]["view"]


def paste(line, folder):
    return run(["sh", "-c", line], env={"PATH": f"{folder}:{os.environ['PATH']}"}).stdout


@pytest.mark.parametrize("line_of", [line_in_text, line_in_json])
def test_it_selects_little_more_than_one_wait_and_that_shows_the_waiting(trace, line_of):
    whole = checked(landfall("summary", trace, "--json").stdout)["findings"][0]
    instance = whole["typical"] if line_of is line_in_text else whole
    line = line_of(trace).replace("landfall view", "landfall summary --json")
    part = json.loads(paste(line, LANDFALL.parent))
    assert whole["evidence"]["rank"] in [rank["rank"] for rank in part["ranks"]]
    assert len(part["ranks"]) <= 4
    begin, end = part["selection"]["begin_s"], part["selection"]["end_s"]
    assert begin <= instance["begin_s"] < instance["end_s"] <= end < begin + 0.025
    assert part["findings"][0]["kind"] == "late_sender"


@pytest.mark.parametrize("line_of", [line_in_text, line_in_json])
@pytest.mark.parametrize("name", ["a\x1b[2J '%s\\!\nb", "\x9b\u202e\u200f", "\udcff", "end\n"])
def test_it_is_printable_and_opens_a_folder_of_any_name(trace, tmp_path, line_of, name):
    line = line_of(shutil.copytree(trace, tmp_path / name))
    assert line.replace("\\\n", "").isprintable()
    part = paste(line.replace("landfall view", "landfall summary --json"), LANDFALL.parent)
    assert json.loads(part)["findings"][0]["kind"] == "late_sender"


def test_it_starts_the_viewer_on_that_part(trace, tmp_path):
    """The viewer here is a script that prints its arguments."""
    folder = tmp_path / "bin"
    folder.mkdir()
    shutil.copy(LANDFALL, folder)
    (folder / "landfall-view").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (folder / "landfall-view").chmod(0o755)
    begin, end, *others, path = paste(line_in_text(trace), folder).splitlines()
    assert path == str(trace) and any(word.startswith("--rank-range=0-") for word in others)
    assert 9e6 < int(end.removeprefix("--end-ns=")) - int(begin.removeprefix("--begin-ns=")) < 25e6
