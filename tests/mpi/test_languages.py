"""One ring in every binding, its call sites, and threads."""

import re
import shutil
from pathlib import Path

import pytest

import harness
from jobs import (
    LOADING,
    PROGRAMS,
    all_events,
    call_counts,
    clean_summary,
    envelopes,
    events,
    line_of,
    with_descriptors,
)

RING = [(rank, (rank + 1) % 3, tag, 4 * tag) for rank in range(3) for tag in (1, 2, 3)]
RING_CALLS = ("MPI_Irecv", "MPI_Send", "MPI_Wait", "MPI_Barrier")


def check_ring(folder):
    counts = call_counts(clean_summary(folder))
    assert envelopes(folder) == RING
    assert [counts[name] for name in RING_CALLS] == [9] * 4


def sites(folder):
    """For each of the ring's calls, the sites that otf2-print shows."""
    found = {}
    for event in events(folder):
        if event.kind == "ENTER":
            call, site = re.search(r'"(\w+)".*CONTEXT; "(.*?)"', event.text, re.DOTALL).groups()
            found.setdefault(call, set()).add(site)
    return {call: found[call] for call in RING_CALLS}


def test_c_sites_stay_readable_without_the_binary(mpi, folder, tmp_path):
    program = shutil.copy(mpi.folder / "ring", tmp_path / "gone")
    harness.trace(folder, mpi.launcher(3), program)
    program.unlink()
    check_ring(folder)
    lines = {call: line_of("ring.c", call) for call in RING_CALLS}
    assert sites(folder) == {call: {f"main@ring.c:{line}"} for call, line in lines.items()}
    assert f"ring.c:{lines['MPI_Barrier']}" in harness.landfall("summary", folder, "--all").stdout


def test_a_stripped_program_has_module_and_offset(open_mpi, folder, tmp_path):
    original = open_mpi.folder / "ring"
    harness.run(["strip", "-o", tmp_path / "bare", original])
    harness.trace(folder, open_mpi.launcher(3), tmp_path / "bare")
    for call, (site,) in sites(folder).items():
        module, offset = site.split("+")
        assert module == "bare"
        place = harness.run(["addr2line", "-e", original, offset]).stdout
        assert re.search(r"ring\.c:(\d+)", place)[1] == str(line_of("ring.c", call))


@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI", "USE_MPI_F08"])
def test_fortran_gives_the_same_ring_at_the_users_lines(mpi, folder, tmp_path, binding):
    program = tmp_path / "ring"
    harness.run([mpi.tool("mpif90"), "-g", f"-D{binding}", PROGRAMS / "ring.F90", "-o", program])
    harness.trace(folder, mpi.launcher(3), program)
    check_ring(folder)
    assert sites(folder) == {
        call: {f"ring@ring.F90:{line_of('ring.F90', call)}"} for call in RING_CALLS
    }


def test_cxx_gives_the_same_ring(mpi, folder, tmp_path):
    program = tmp_path / "ring"
    harness.run([mpi.tool("mpicxx"), "-x", "c++", PROGRAMS / "ring.c", "-o", program])
    harness.trace(folder, mpi.launcher(3), program)
    check_ring(folder)


def test_mpi4py_gives_the_same_ring(open_mpi, folder):
    harness.trace(folder, open_mpi.launcher(3), harness.PYTHON, PROGRAMS / "ring.py")
    check_ring(folder)


def test_requests_posted_by_one_thread_and_finished_by_another_all_match(mpi, folder):
    mpi.trace(folder, 2, "threads handing_over")
    assert clean_summary(folder)["messages"]["matched"] == 30
    lanes = {event.location for event in events(folder)}
    assert lanes == {thread << 32 | rank for thread in range(4) for rank in range(2)}


def test_threads_that_communicate_at_once_keep_their_messages_apart(mpi, folder):
    mpi.trace(folder, 2, "threads at_once")
    summary = clean_summary(folder)
    sizes = range(1, 201)
    assert envelopes(folder) == [(r, 1 - r, t, n) for r in (0, 1) for t in range(3) for n in sizes]
    for row in harness.messages(folder):
        assert float(row["send_posted_s"]) <= float(row["completed_s"]) <= float(row["reported_s"])
    if mpi.is_open_mpi:
        # Only a completion in the instant of posting can be missed.
        assert summary["completions_unknown"] < 24


def test_a_progress_thread_completes_messages_outside_mpi(open_mpi, folder):
    thread = ["--mca", "btl_tcp_progress_thread", "1"]
    open_mpi.trace(folder, 2, "threads computing", *harness.TCP, *thread)
    clean_summary(folder)
    row = next(row for row in harness.messages(folder) if row["receiver"] == "1")
    assert (row["completion_timing"], row["completed_in"]) == ("exact", "")
    assert float(row["send_posted_s"]) < float(row["completed_s"]) < float(row["reported_s"])


def test_many_threads_leave_the_program_its_descriptors(open_mpi, folder):
    launcher = [*open_mpi.launcher(1), *with_descriptors(1024)]
    program = open_mpi.program("threads crowd")
    untraced = int(harness.run([*launcher, *program]).stdout)
    assert int(harness.trace(folder, launcher, *program).stdout) <= untraced + 10
    assert clean_summary(folder)["messages"]["matched"] == 392 + 8 * 12000


def test_a_site_names_its_own_library_when_another_had_the_address_before(mpi, folder, tmp_path):
    plugins = [tmp_path / f"{name}.so" for name in ("first", "other")]
    for plugin in plugins:
        harness.run([mpi.mpicc, "-shared", "-fPIC", LOADING / "barrier_plugin.c", "-o", plugin])
    # In the first round, what MPI and the tracer map on first use can move the free addresses.
    twice = " ".join(map(str, plugins * 2))
    addresses = mpi.trace(folder, 1, f"lifecycle plugins {twice}").stdout.split()
    assert addresses[2] == addresses[3], "the loader was to use the address again"
    sites = [site for site in clean_summary(folder)["call_sites"] if site["call"] == "MPI_Barrier"]
    assert sorted((Path(site["module"]).name, site["count"]) for site in sites) == [
        ("first.so", 6),
        ("other.so", 6),
    ]


def test_one_region_encloses_all_that_each_thread_does(open_mpi, folder):
    open_mpi.trace(folder, 2, "threads handing_over")
    recorded = all_events(folder)
    for location in {event.location for event in recorded}:
        first, *_, last = [event for event in recorded if event.location == location]
        assert (first.kind, last.kind) == ("ENTER", "LEAVE")
        assert first.text == last.text and 'Region: "threads"' in first.text
    definitions = harness.run(["otf2-print", "-G", folder / "traces.otf2"]).stdout
    assert re.search(r'REGION +0 +Name: "threads".*Role: FUNCTION, Paradigm: USER', definitions)
