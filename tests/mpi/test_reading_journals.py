"""Journals are read without an archive between, yet show exactly what their archive shows."""

import re
import resource
import shlex
import shutil

import pytest

import harness
from jobs import Mpi, portable_summary, wait_for_death, wait_until

#: Several batches of events on each rank.
JOURNAL_BYTES = 2_000_000


@pytest.fixture(scope="module")
def journals(tmp_path_factory):
    """Three ranks, killed while they pass messages round."""
    folder = tmp_path_factory.mktemp("journals") / "killed"
    job = Mpi("openmpi").start(folder, 3, "endings rounds 1000000000")
    try:
        sizes = lambda: [path.stat().st_size for path in folder.glob("journal-*/*.calls")]
        wait_until(lambda: len(sizes()) == 3 and min(sizes()) > JOURNAL_BYTES)
    finally:
        harness.stop(job)
    wait_for_death(folder)
    return folder


@pytest.fixture(scope="module")
def archive(journals):
    folder = shutil.copytree(journals, journals.with_name("recovered"))
    harness.landfall("recover", folder)
    assert not list(folder.glob("journal-*"))
    return folder


@pytest.mark.parametrize(
    "selection",
    [
        "",
        "--ranks 1",
        "--end {early}",
        "--begin {late}",
        "--begin {early} --end {late} --ranks 0,2",
    ],
)
def test_any_selection_is_that_of_the_recovered_archive(journals, archive, selection):
    moments = [
        harness.summary(archive, "--ranks", 0)["selection"]["end_s"] * x for x in (0.9, 0.99)
    ]
    options = selection.format(early=moments[0], late=moments[1]).split()
    expected = portable_summary(archive, *options)
    assert portable_summary(journals, *options) == expected


def test_no_events_are_written_to_the_temporary_folder(journals):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (JOURNAL_BYTES // 20, JOURNAL_BYTES // 20))

    assert "MPI_Waitall" in harness.landfall("summary", journals, "--all", preexec_fn=limit).stdout


def test_journals_that_are_too_large_are_refused_with_parts_that_fit(journals, archive):
    def refusal(folder, memory):
        return harness.landfall("summary", folder, status=1, env=memory).stderr

    def needed(folder):
        number, unit = re.search(
            r"about (\S+) (\w+)", refusal(folder, {"LANDFALL_MEMORY": "1"})
        ).groups()
        return float(number) * {"MB": 1e6, "GB": 1e9}[unit]

    assert needed(journals) == pytest.approx(needed(archive), rel=0.2)
    memory = {"LANDFALL_MEMORY": str(int(needed(journals) * 0.8))}
    message = refusal(journals, memory)
    assert f"landfall summary --parallel {journals}`" in message
    parts = re.findall(r"`(--[^`]*)`", message)
    assert parts
    for part in parts:
        harness.landfall("summary", journals, *shlex.split(part), env=memory)
