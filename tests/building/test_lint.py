"""scripts/lint checks files in batches, yet finds each fault that it would find in a file alone."""

import os
import shutil

import pytest

from harness import SOURCE, run

LINTERS = ["git", "clang++", "clang-format", "clang-tidy", "black", "pyflakes3", "mypy"]

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, LINTERS)),
    reason="the linters are not installed",
)

# Like the tracer, it is built twice from the same files.
PROJECT = """cmake_minimum_required(VERSION 3.22)
set(CMAKE_CXX_COMPILER_WORKS ON)
project(Planted CXX)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
foreach(mpi IN ITEMS ONE_MPI OTHER_MPI)
  add_library(${mpi} OBJECT tracer/a.cpp tracer/b.cpp tracer/c.cpp)
  target_include_directories(${mpi} PRIVATE .)
  target_compile_definitions(${mpi} PRIVATE ${mpi})
endforeach()
"""

# a.cpp and c.cpp include and use all that b.cpp could lack or leave unused.
USER = """#include "tracer/shared.hpp"
using names::helper;
int NAME(planted::Thing*) { return helper(); }
"""
CLEAN = {
    "tracer/shared.hpp": """#pragma once
        namespace names { int helper(); struct Thing {}; }
        namespace planted { struct Thing; }
        """,
    "tracer/a.cpp": USER.replace("NAME", "first"),
    "tracer/b.cpp": "int second();\n",
    "tracer/c.cpp": USER.replace("NAME", "third"),
}

NO_BRACES = "int second(int x) { if (x) return 1; return 2; }\n"
NO_INCLUDE = "int second() { return names::helper(); }\n"
DECLARATIONS = "namespace names { int helper(); }\n"


def only_for(mpi, text):
    return f"#ifdef {mpi}\n{text}#endif\n"


# For each fault, the check that finds it, and files of which the first is the one at fault.
FAULTS = {
    "in a source": ("readability-braces-around-statements", {"tracer/b.cpp": NO_BRACES}),
    "in a macro": ("bugprone-macro-parentheses", {"tracer/b.cpp": "#define TWICE(x) x * 2\n"}),
    "in a header": (
        "misc-definitions-in-headers",
        {"tracer/b.hpp": "int count = 0;\n", "tracer/b.cpp": '#include "tracer/b.hpp"\n'},
    ),
    "an included source": (
        "bugprone-suspicious-include",
        {"tracer/b.cpp": '#include "tracer/d.cpp"\n', "tracer/d.cpp": "int fourth();\n"},
    ),
    "an include that only the others have": (
        "clang-diagnostic-error",
        {"tracer/b.cpp": NO_INCLUDE},
    ),
    "a name that only the others use": (
        "misc-unused-using-decls",
        {"tracer/b.cpp": DECLARATIONS + "using names::helper;\n"},
    ),
    "a declaration that only the others use": (
        "bugprone-forward-declaration-namespace",
        {"tracer/b.cpp": "namespace planted { struct Thing; }\nstruct Thing {};\n"},
    ),
    "in a file of no target": (
        "readability-braces-around-statements",
        {"tracer/d.cpp": NO_BRACES},
    ),
    **{
        f"{name} for {mpi}": (check, {"tracer/b.cpp": only_for(mpi, text)})
        for mpi in ("ONE_MPI", "OTHER_MPI")
        for name, check, text in [
            ("a finding", "readability-braces-around-statements", NO_BRACES),
            ("a missing include", "clang-diagnostic-error", NO_INCLUDE),
        ]
    },
}


@pytest.fixture
def lint(tmp_path):
    """Lints a small project with the real scripts and settings, after adding some files to it."""
    for name in (".clang-format", ".clang-tidy", "CMakePresets.json", "pyproject.toml"):
        shutil.copy(SOURCE / name, tmp_path)
    shutil.copytree(SOURCE / "scripts", tmp_path / "scripts")
    (tmp_path / "scripts" / "install-packages").write_text("#!/bin/sh\n")
    run(["git", "init", "-q", tmp_path])

    def of(files, fails, sources=(), **options):
        listed = " ".join(["tracer/c.cpp", *sources])
        (tmp_path / "CMakeLists.txt").write_text(PROJECT.replace("tracer/c.cpp", listed))
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        script = tmp_path / "scripts" / "lint"
        run([script, "--fix", *files])
        result = run([script, *files], status=None, **options)
        assert (result.returncode != 0) == fails, result
        return result

    return of


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found_in_its_own_file(lint, fault):
    check, files = FAULTS[fault]
    output = lint({**CLEAN, **files}, fails=True).stdout
    findings = [line for line in output.splitlines() if " error: " in line]
    assert findings
    for line in findings:
        assert f"/{next(iter(files))}:" in line and f"[{check}" in line


def test_headers_that_files_share_hide_no_missing_include(lint):
    """There are enough files for their headers to be precompiled."""
    names = "defghi"
    users = {f"tracer/{name}.cpp": USER.replace("NAME", name) for name in names}
    lacking = {
        "tracer/b.hpp": "#pragma once\ninline " + NO_INCLUDE,
        "tracer/b.cpp": '#include "tracer/b.hpp"\n\n#include "tracer/shared.hpp"\n',
    }
    output = lint({**CLEAN, **users, **lacking}, fails=True, sources=list(users)).stdout
    assert "/tracer/b.hpp:" in output and "[clang-diagnostic-error" in output


def test_clean_files_get_all_checks_once_for_each_target(lint, tmp_path_factory):
    tools = tmp_path_factory.mktemp("tools")
    counting = f'#!/bin/sh\necho "$*" >>{tools}/runs\nexec {shutil.which("clang-tidy")} "$@"\n'
    (tools / "clang-tidy").write_text(counting)
    (tools / "clang-tidy").chmod(0o755)
    result = lint(CLEAN, fails=False, env={"PATH": f"{tools}:{os.environ['PATH']}"})
    assert result.stdout == "" and "one by one" not in result.stderr
    runs = (tools / "runs").read_text().splitlines()
    assert sum("--checks=-*" not in line for line in runs) == 2


def test_files_that_do_not_compile_together_pass_and_the_cause_is_named(lint):
    local = "namespace { int twin = 0; }\n"
    result = lint({**CLEAN, "tracer/a.cpp": local, "tracer/b.cpp": local}, fails=False)
    assert "one by one" in result.stderr and "redefinition of 'twin'" in result.stderr


@pytest.mark.parametrize(
    "name, text, complaint",
    [
        ("samples/app.py", "def twice(x):\n    return 2 * x\n", "missing a type annotation"),
        ("scripts/tool", "#!/usr/bin/env python3\ncount: int = 'one'\n", "Incompatible types"),
    ],
)
def test_python_outside_the_tests_has_its_types_checked(lint, name, text, complaint):
    assert complaint in lint({name: text}, fails=True).stdout
    lint({f"tests/{os.path.basename(name)}.py": text}, fails=False)
