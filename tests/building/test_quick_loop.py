"""scripts/demo builds little, and scripts/test reuses it. Judged by commands, not by a clock."""

import os
import shutil

import pytest

from harness import BUILD, SOURCE, run

# In place of building, it lists the commands that would run, and ends the script.
LISTING_CMAKE = """#!/bin/sh
[ "$1" = --build ] || exec {cmake} "$@"
{cmake} "$@" -- -t commands
exit 42
"""

# How many of the product's translation units may include each header. One that does takes as long
# to compile as three others. JSON's four are the reader, the escaping, and the two unity batches
# over which report/json/ may be spread.
HEAVY_HEADERS = {"CLI/CLI.hpp": 1, "nlohmann/json.hpp": 4, "tbb/parallel_for.h": 5}

pytestmark = pytest.mark.skipif(
    not (BUILD / "build.ninja").exists() or not (BUILD / "samples" / "slow_barrier").exists(),
    reason="the demo is built with Ninja and MPI",
)


@pytest.fixture(scope="module")
def compilations(tmp_path_factory):
    """The compiler's command lines of scripts/demo, and then of scripts/test, in a new checkout."""
    checkout = tmp_path_factory.mktemp("checkout")
    for entry in SOURCE.iterdir():
        if entry.is_file():
            shutil.copy(entry, checkout)
        elif entry.name in ("cmake", "packaging", "scripts") or (entry / "CMakeLists.txt").exists():
            shutil.copytree(entry, checkout / entry.name)
    (checkout / "scripts" / "install-packages").write_text("#!/bin/sh\n")
    tools = tmp_path_factory.mktemp("tools")
    (tools / "cmake").write_text(LISTING_CMAKE.format(cmake=shutil.which("cmake")))
    (tools / "cmake").chmod(0o755)

    def of(script):
        path = {"PATH": f"{tools}:{os.environ['PATH']}"}
        lines = run([checkout / "scripts" / script], status=42, env=path).stdout.splitlines()
        return {line for line in lines if " -MD " in line}

    return of("demo"), of("test")


def test_the_tests_compile_none_of_the_demo_again(compilations):
    demo, tests = compilations
    assert len(demo) > 20 and demo - tests == set()


def test_the_demo_compiles_its_files_in_batches(compilations):
    demo, _ = compilations
    assert len(demo) < 60


@pytest.mark.parametrize("header", HEAVY_HEADERS)
def test_a_heavy_header_stays_in_a_few_files(header):
    records = run(["ninja", "-C", BUILD, "-t", "deps"]).stdout.split("\n\n")
    readers = [record.partition(":")[0] for record in records if f"/{header}\n" in record + "\n"]
    product = [
        name for name in readers if not name.startswith("tests/") and (BUILD / name).exists()
    ]
    assert 0 < len(product) <= HEAVY_HEADERS[header], product
