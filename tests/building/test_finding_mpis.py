"""cmake/find_mpis.cmake, given stand-ins for the compiler wrappers of several kinds of site."""

import os

import pytest

from harness import SOURCE, run

PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(Finding C)
include({source}/cmake/find_mpis.cmake)
foreach(mpi IN LISTS LANDFALL_MPIS)
  file(APPEND ${{CMAKE_BINARY_DIR}}/found "${{mpi}}|${{${{mpi}}_INCLUDES}}|${{${{mpi}}_LINK_OPTIONS}}")
endforeach()
"""


@pytest.fixture
def find(tmp_path):
    """Returns the kind, includes and link options of a wrapper that answers only `question`."""

    def find(name, question, answer, header, env=None):
        (tmp_path / "CMakeLists.txt").write_text(PROJECT.format(source=SOURCE))
        (tmp_path / "include").mkdir()
        (tmp_path / "include" / "mpi.h").write_text(header)
        (tmp_path / "bin").mkdir()
        wrapper = tmp_path / "bin" / name
        wrapper.write_text(f'#!/bin/sh\n[ "$1" = {question} ] && echo "{answer}"\n')
        wrapper.chmod(0o755)
        # The machine's own wrappers are hidden behind ones that answer nothing.
        for other in {"mpicc", "mpicc.openmpi", "mpicc.mpich", "mpiicx", "mpiicc"} - {name}:
            (tmp_path / "bin" / other).symlink_to("/bin/false")
        env = {"PATH": f"{wrapper.parent}:{os.environ['PATH']}", "CC": "gcc", **(env or {})}
        run(["cmake", "-S", tmp_path, "-B", tmp_path / "build"], env=env)
        found = tmp_path / "build" / "found"
        return found.read_text().split("|") if found.exists() else None

    return find


def test_a_header_in_a_standard_folder_is_found(find, tmp_path):
    standard = {"C_INCLUDE_PATH": str(tmp_path / "include")}
    found = find("mpicc", "-show", "gcc -pthread -lmpi", "#define OPEN_MPI 1\n", standard)
    assert found == ["openmpi", "", "-lmpi"]


def test_crays_cc_is_found(find, tmp_path):
    link = "-L/opt/cray/lib -Wl,--as-needed,-lmpi_gnu_123,--no-as-needed"
    answer = f"-D__CRAYXT_COMPUTE_LINUX_TARGET -I{tmp_path}/include {link}"
    found = find("cc", "--cray-print-opts=all", answer, "#define MPICH_NAME 3\n")
    assert found == ["mpich", f"{tmp_path}/include", link]


def test_a_cc_that_links_no_mpi_is_not_taken_for_the_owner_of_a_standard_header(find, tmp_path):
    standard = {"C_INCLUDE_PATH": str(tmp_path / "include")}
    answer = "-L/opt/cray/lib -Wl,--as-needed,-lsci_gnu,--no-as-needed"
    assert find("cc", "--cray-print-opts=all", answer, "#define OPEN_MPI 1\n", standard) is None
