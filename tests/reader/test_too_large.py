"""A trace that is too large is refused before it is loaded, with advice that works."""

import re
import resource
import shlex

import pytest

from harness import LANDFALL, landfall, run
from test_resources import capped, make_archive, peak_bytes

UNITS = {"kB": 1e3, "MB": 1e6, "GB": 1e9}


def refusal(*arguments, **options):
    result = landfall(*arguments, status=1, **options)
    assert result.stdout == "" and "needs about" in result.stderr
    return result.stderr


def advised_parts(message):
    return [shlex.split(part) for part in re.findall(r"`(--[^`]*)`", message)]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Ten million events, for which some 190 MB are needed."""
    folder = tmp_path_factory.mktemp("a large one")
    make_archive(folder, ranks=8, rounds=30_000)
    return folder


@pytest.mark.parametrize("options", [{}, {"timing": ""}, {"outstanding": 0}, {"outstanding": 40}])
def test_the_estimate_is_near_the_real_peak(tmp_path, options):
    make_archive(tmp_path / "tiny", ranks=16, rounds=1)
    rounds = 400_000 // (8 * options.get("outstanding", 4) + 10)
    make_archive(tmp_path / "large", ranks=16, rounds=rounds, **options)
    message = refusal("summary", tmp_path / "large", env={"LANDFALL_MEMORY": "1M"})
    number, unit = re.search(r"needs about ([\d.]+) (\w+)", message).groups()
    real = peak_bytes(tmp_path / "large") - peak_bytes(tmp_path / "tiny")
    assert float(number) * UNITS[unit] == pytest.approx(real, rel=0.25)


@pytest.mark.parametrize("limit", [resource.RLIMIT_DATA, resource.RLIMIT_AS], ids=["data", "as"])
def test_the_advised_parts_fit_under_a_real_limit(large, limit):
    cap = capped(limit, 150 << 20)
    one_cpu = ["taskset", "--cpu-list", "0", LANDFALL]
    message = run([*one_cpu, "summary", large], status=1, **cap).stderr
    parts = advised_parts(message)
    assert [part[0] for part in parts] == ["--ranks", "--end"], message
    for part in parts:
        assert "MPI_Waitall" in run([*one_cpu, "summary", large, "--all", *part], **cap).stdout


@pytest.mark.parametrize(
    "megabytes, selection",
    [(100, []), (20, []), (4, []), (40, ["--ranks", "2-7"]), (40, ["--begin", "1s"])],
)
def test_the_advised_parts_stay_within_the_memory_and_the_selection(large, megabytes, selection):
    memory = {"LANDFALL_MEMORY": str(megabytes * 10**6)}
    parts = advised_parts(refusal("summary", large, *selection, env=memory))
    base = peak_bytes(large, "--end", "1us")
    assert parts
    for part in parts:
        landfall("summary", large, *part, env=memory)
        assert peak_bytes(large, *part) - base < megabytes * 10**6
        assert not selection or part[part.index(selection[0]) + 1][0] == selection[1][0]


def test_no_event_is_read_for_a_refusal(large):
    command = ["/usr/bin/time", "-f", "%M", LANDFALL, "summary", large]
    peak = int(run(command, status=1, env={"LANDFALL_MEMORY": "100M"}).stderr.split()[-1]) * 1024
    assert peak < peak_bytes(large) / 5


@pytest.mark.parametrize("subcommand", ["summary", "compare", "predict"])
def test_the_parallel_line_can_be_pasted(large, subcommand):
    traces = [large] * (2 if subcommand == "compare" else 1)
    message = refusal(subcommand, *traces, env={"LANDFALL_MEMORY": "100M"})
    words = shlex.split(re.search(r"`(mpirun [^`]*)`", message)[1])
    assert words[3:6] == ["landfall", subcommand, "--parallel"] and len(words) == 6 + len(traces)
    assert int(words[2]) * 100e6 > len(traces) * peak_bytes(words[6])


def test_a_rank_that_no_process_could_hold_is_not_sent_to_parallel(large):
    message = refusal("summary", large, env={"LANDFALL_MEMORY": "10M"})
    assert "mpirun" not in message and "largest rank" in message
