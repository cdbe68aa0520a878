"""Sampling at the highest rate, and the wrappers of files, must not change what a program sees.

Each case runs for LANDFALL_HARM_SECONDS. scripts/test-sampling-harm runs them for minutes.
"""

import os
import shutil
from pathlib import Path

import pytest

import harness
from jobs import LOADING, clean_summary, shim
from marking import own_files
from sampling import OLD_KERNEL, SAMPLED, build

SECONDS = float(os.environ.get("LANDFALL_HARM_SECONDS", "0.4"))
HIGHEST = {"LANDFALL_SAMPLE_RATE": "10000"}
CASES = "system_calls libraries all_signals own_profiler alarms signal_stacks fibers descriptors"
FILE_CASES = (
    "handlers handlers_amid_mpi signal_stacks fibers children cancellation errors late_threads"
)
TRANSPORTS = {
    "ucx": "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any -x UCX_TLS=self,sm",
    "libfabric": "--mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include tcp;ofi_rxm"
    " -x FI_TCP_IFACE=lo",
}


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    library = tmp_path_factory.mktemp("plugin") / "plugin.so"
    harness.run(["cc", "-shared", "-fPIC", LOADING / "computing_plugin.c", "-o", library])
    return library


def expose(folder, launcher, *program, is_sampled=True, env=None):
    environment = {**HIGHEST, **(env or {})}
    harness.trace(folder, launcher, *program, env=environment, timeout=SECONDS + 60)
    sampling = clean_summary(folder)["sampling"]
    assert sampling["rate_hz"] >= 100
    assert not is_sampled or sampling["sampled"] or sampling["workers"]


def unbound(*before):
    return [*harness.mpirun(1, "--bind-to", "none"), *before]


@pytest.mark.parametrize("case", CASES.split())
def test_a_program_notices_nothing(source, open_mpi, plugin, folder, case):
    program = open_mpi.program(f"exposed {case} {SECONDS} {plugin}")
    # A profiler rightly sees what samples cost, which at the highest rate can be most of a virtual
    # machine's time. This rate is still above the scheduler's tick, and in step with it.
    rate = {"LANDFALL_SAMPLE_RATE": "1000"} if case == "own_profiler" else {}
    expose(folder, unbound(*source), *program, is_sampled=case != "own_profiler", env=rate)


@pytest.mark.parametrize("case", FILE_CASES.split())
def test_nor_does_one_that_uses_files_anywhere(mpi, folder, tmp_path, case):
    program = f"exposed_files {case} {SECONDS}"
    mpi.trace(folder, 1, program, cwd=tmp_path, env=HIGHEST, timeout=SECONDS + 60)
    clean_summary(folder)
    written = {name: row["written_bytes"] for name, row in own_files(folder).items()}
    assert written["loop"] == (tmp_path / "loop").stat().st_size and "child" not in written


def test_nor_does_it_with_perf_alone(allowed, open_mpi, folder):
    expose(folder, unbound(*OLD_KERNEL), *open_mpi.program(f"exposed system_calls {SECONDS}"))


@pytest.mark.parametrize("case", ["libraries", "signal_stacks"])
def test_nor_does_it_under_mpich(mpich, plugin, folder, case):
    expose(folder, mpich.launcher(1), *mpich.program(f"exposed {case} {SECONDS} {plugin}"))


def test_a_library_that_watches_descriptors_sees_none_of_the_samplers(open_mpi, folder):
    watched = unbound("env", f"LD_PRELOAD={shim('watched_descriptors')}")
    expose(folder, watched, *open_mpi.program(f"exposed system_calls {SECONDS}"))


def test_exceptions_pass_on_any_thread(source, open_mpi, folder, tmp_path):
    expose(folder, unbound(*source), build(open_mpi, tmp_path, "exceptions.cpp"), SECONDS)


def test_python_may_free_the_code_that_was_sampled(source, folder):
    expose(folder, unbound(*source), "/usr/bin/python3", SAMPLED / "exposed.py", SECONDS)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_messages_arrive_whole_over_other_transports(source, open_mpi, folder, transport):
    launcher = [*harness.mpirun(2, *TRANSPORTS[transport].split()), *source]
    expose(folder, launcher, *open_mpi.program(f"exposed messages {SECONDS}"))


@pytest.mark.skipif(not shutil.which("javac"), reason="no JDK is installed")
def test_a_java_machine_keeps_its_signals(source, open_mpi, folder, tmp_path):
    home = Path(shutil.which("javac")).resolve().parents[1]
    harness.run(["javac", "-d", tmp_path, SAMPLED / "Churn.java"])
    flags = [f"-I{home}/include", f"-I{home}/include/linux", f"-L{home}/lib/server", "-ljvm"]
    program = build(open_mpi, tmp_path, "with_java.cc", *flags, f"-Wl,-rpath,{home}/lib/server")
    expose(folder, unbound(*source), program, tmp_path, SECONDS)


@pytest.mark.parametrize("convert", ["0", "1"])
def test_the_bytes_of_a_stack_reach_no_file(open_mpi, folder, convert):
    program = open_mpi.program("exposed secret 0.3")
    harness.trace(folder, unbound(), *program, env={**HIGHEST, "LANDFALL_CONVERT": convert})
    assert harness.summary(folder)["sampling"]["workers"]["program_s"] > 0
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files and not any(b"CRET" in path.read_bytes() for path in files)
