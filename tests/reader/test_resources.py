"""The whole program under caps on files, memory and time, on large and on damaged archives."""

import json
import random
import resource

import pytest

from harness import LANDFALL, TEST_PROGRAMS, landfall, run


def make_archive(folder, **options):
    arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
    run([TEST_PROGRAMS / "make_archive", folder, "--chunk-size", 256 * 1024, *arguments])


def capped(limit, value):
    return {"preexec_fn": lambda: resource.setrlimit(limit, (value, value))}


def peak_bytes(folder, *arguments):
    command = ["/usr/bin/time", "-f", "%M", LANDFALL, "summary", "--json", folder, *arguments]
    return int(run(command).stderr.split()[-1]) * 1024


def test_more_ranks_than_open_files(tmp_path):
    make_archive(tmp_path, ranks=1000, rounds=1)
    result = landfall("summary", "--json", tmp_path, **capped(resource.RLIMIT_NOFILE, 256))
    assert json.loads(result.stdout)["messages"]["matched"] == 1000 * 5


def test_a_selection_holds_only_its_part(tmp_path):
    make_archive(tmp_path / "tiny", ranks=16, rounds=1)
    make_archive(tmp_path / "large", ranks=16, rounds=6000)
    base = peak_bytes(tmp_path / "tiny")
    whole = peak_bytes(tmp_path / "large") - base
    for selection in (["--ranks", "3"], ["--begin", "600ms", "--end", "610ms"]):
        assert peak_bytes(tmp_path / "large", *selection) - base < whole / 3


@pytest.mark.parametrize("name", ["traces.otf2", "traces.def", "traces/1.def", "traces/1.evt"])
@pytest.mark.parametrize("timing", ["exact", ""])
def test_damage_gives_a_summary_or_a_cause(tmp_path, name, timing):
    make_archive(tmp_path, ranks=3, rounds=20, timing=timing)
    path = tmp_path / name
    whole = path.read_bytes()
    for seed in range(30):
        generator = random.Random(seed)
        damaged = bytearray(whole)
        cut = seed % 5 == 0
        if cut:
            del damaged[generator.randrange(len(whole) - 2) :]
        else:
            damaged[generator.randrange(len(whole))] = generator.randrange(256)
        path.write_bytes(damaged)
        result = landfall(
            "summary", tmp_path, status=None, timeout=20, **capped(resource.RLIMIT_DATA, 2 << 30)
        )
        assert result.returncode in (0, 1), (seed, result.stderr)
        if cut:
            assert str(path) in result.stderr, seed
        if result.returncode == 1:
            assert str(tmp_path) in result.stderr, (seed, result.stderr)
