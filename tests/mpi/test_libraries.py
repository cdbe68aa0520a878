"""The tracer brings no library into a job, and knows MPI by what it offers and not by its name."""

import re
from pathlib import Path

import pytest

import harness
from applications import installed
from contexts import STACKS, named_paths
from jobs import LOADING, PROGRAMS, all_events, call_counts, clean_summary, own_lines


def compiled(compiler, source, result, *options):
    harness.run([compiler, source, "-o", result, *options], cwd=result.parent)
    return result


def library(compiler, source, result, *options):
    return compiled(compiler, source, result, "-shared", "-fPIC", *options)


def library_of(text, result, *options):
    result.with_suffix(".c").write_text(text)
    return library("cc", result.with_suffix(".c"), result, *options)


@pytest.fixture(scope="module")
def loader(tmp_path_factory):
    return compiled("cc", LOADING / "loader.c", tmp_path_factory.mktemp("loader") / "loader")


def test_the_tracer_needs_only_libc(mpi):
    needed = re.findall(r"NEEDED +(\S+)", harness.run(["objdump", "-p", mpi.tracer]).stdout)
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]


def test_a_programs_newer_libgcc_still_loads(loader, folder, tmp_path):
    (tmp_path / "versions").write_text("GCC_99.0 { newest; };")
    options = ["-Wl,-soname,libgcc_s.so.1", "-Wl,--version-script=versions"]
    newer = library_of("int newest(void) { return 7; }", tmp_path / "libgcc_s.so.1", *options)
    text = "int newest(void); int main(void) { return newest(); }"
    plugin = library_of(text, tmp_path / "plugin.so", newer, f"-Wl,-rpath,{tmp_path}")
    harness.trace(folder, [], loader, plugin, status=7)


@pytest.fixture
def llvms_unwinder():
    return ["-Wl,--no-as-needed", installed("lib/llvm-*/lib/libunwind.so.1")]


def test_a_stack_is_unwound_once_under_llvms_unwinder(open_mpi, folder, tmp_path, llvms_unwinder):
    program = compiled(open_mpi.mpicc, PROGRAMS / "guest.c", tmp_path / "guest", "-lm")
    theirs = compiled(
        open_mpi.mpicc, PROGRAMS / "guest.c", tmp_path / "llvm", "-lm", *llvms_unwinder
    )
    for binary in (program, theirs):
        harness.trace(folder, open_mpi.launcher(1), binary, "keeps_errno")
        # Each unwinding is a pause. The program makes 100,000 calls from 256 stacks.
        assert 250 < len(all_events(folder, "BUFFER_FLUSH")) < 5000


@pytest.mark.parametrize("unwinder", ["llvm", "static"])
def test_exceptions_pass_whichever_unwinder_the_program_has(
    open_mpi, folder, tmp_path, unwinder, request
):
    options = ["-static-libgcc", "-static-libstdc++"]
    if unwinder == "llvm":
        options = request.getfixturevalue("llvms_unwinder")
    compiler = open_mpi.tool("mpicxx")
    options += ["-O2", "-DOMPI_SKIP_MPICXX"]
    program = compiled(compiler, STACKS / "throwing.cpp", tmp_path / "throwing", *options)
    untraced = harness.run([*open_mpi.launcher(1), program]).stdout
    assert "from MPI" in untraced and ("libunwind" in untraced) == (unwinder == "llvm")
    assert harness.trace(folder, open_mpi.launcher(1), program).stdout == untraced
    assert call_counts(clean_summary(folder))["MPI_Barrier"] == 3


@pytest.mark.parametrize(
    "name, text",
    [
        ("libmpi_gtl_hsa.so", "int unrelated;"),
        ("libmpi_abi_notes.so", "int unrelated;"),
        ("libmpitrace.so", "int MPI_Comm_test_inter(void) { return 0; }"),
    ],
)
def test_a_library_is_not_mpi_by_its_name(mpi, loader, folder, tmp_path, name, text):
    other = library_of(text, tmp_path / name)
    program = library(mpi.mpicc, LOADING / "asking.c", tmp_path / "asking.so")
    launcher = [*mpi.launcher(1), "env", f"LD_PRELOAD={other}"]
    untraced = harness.run([*launcher, loader, program]).stdout
    assert harness.trace(folder, launcher, loader, program).stdout == untraced
    assert call_counts(clean_summary(folder))["MPI_Finalize"] == 1


def test_a_serial_builds_stand_in_for_mpi_keeps_its_calls(loader, folder, tmp_path):
    serial = library("cc", LOADING / "serial_mpi.c", tmp_path / "libmpiseq.so")
    assert harness.trace(folder, [], loader, serial).stdout == "0\nserial\n"


def renamed_copies(program, folder):
    """Copies `program` and MPICH's libraries into `folder`, where no name speaks of MPI."""
    folder.mkdir()
    listed = re.findall(r"(libmpi\S+) => (\S+)", harness.run(["ldd", program]).stdout)
    for name, path in [*listed, (program.name, program)]:
        contents = Path(path).read_bytes()
        for old, _ in listed:
            contents = contents.replace(old.encode(), old.replace("mpi", "xyz").encode())
        copy = folder / name.replace("mpi", "xyz")
        copy.write_bytes(contents)
        copy.chmod(0o755)
    return folder / program.name


def test_mpi_that_is_loaded_late_may_have_any_name(mpich, loader, folder, tmp_path):
    program = library(mpich.mpicc, LOADING / "asking.c", tmp_path / "asking.so")
    program = renamed_copies(program, tmp_path / "vendor")
    # The copy finds the system's UCX, which warns on stdout if it is older than MPICH's own.
    settings = [f"LD_LIBRARY_PATH={program.parent}", "UCX_LOG_LEVEL=error"]
    launcher = [*mpich.launcher(1), "env", *settings]
    untraced = harness.run([*launcher, loader, program]).stdout
    result = harness.trace(folder, launcher, loader, program)
    assert result.stdout == untraced and len(own_lines(result)) == 1
    assert len(call_counts(clean_summary(folder))) == 3


def test_a_binding_may_have_any_name(mpich, folder, tmp_path):
    options = ["-g", "-DUSE_MPI_F08"]
    program = compiled(mpich.tool("mpif90"), PROGRAMS / "ring.F90", tmp_path / "ring", *options)
    harness.trace(folder, mpich.launcher(2), program)
    usual = {name: named_paths(folder, name) for name in ("MPI_Send", "MPI_Barrier")}
    program = renamed_copies(program, tmp_path / "vendor")
    harness.trace(folder, [*mpich.launcher(2), "env", f"LD_LIBRARY_PATH={program.parent}"], program)
    assert {name: named_paths(folder, name) for name in usual} == usual
