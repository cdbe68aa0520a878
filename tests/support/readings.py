"""Runs the commands that read a trace, so that all they print and write can be compared."""

import os
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

import harness

INDEX = "landfall-index"
EXPORTS = "csv calls accesses steps samples phases files file-calls folded perfetto html".split()


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    file: str


def outcome(trace, reading, **options):
    """`reading` is a subcommand and its options. A picture or an export goes into a file."""
    subcommand, *arguments = reading
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / ("picture.svg" if subcommand == "render" else "export")
        output = ["-o", path] if subcommand in ("render", "export") else []
        result = harness.landfall(subcommand, trace, *arguments, *output, status=None, **options)
        written = path.read_bytes().decode("latin-1") if path.exists() else ""
    stdout, stderr = (text.replace(folder, "OUT") for text in (result.stdout, result.stderr))
    return Outcome(result.returncode, stdout, stderr, written)


def difference(expected, found):
    """Empty if there is none. pytest's own account of two large texts would take minutes."""
    lines = []
    for part, before in vars(expected).items():
        after = getattr(found, part)
        if before != after:
            at = len(os.path.commonprefix([str(before), str(after)]))
            near = slice(max(0, at - 120), at + 120)
            lines.append(f"{part} at {at}:\n  {str(before)[near]!r}\n  {str(after)[near]!r}")
    return "\n".join(lines)


def assert_same(trace, expected, **options):
    """`expected` has the outcome of each reading."""
    faults = [
        f"{' '.join(map(str, reading))}: {fault}"
        for reading, before in expected.items()
        if (fault := difference(before, outcome(trace, reading, **options)))
    ]
    assert not faults, "\n".join(faults)


def outcomes(trace, readings, **options):
    return {reading: outcome(trace, reading, **options) for reading in readings}


def whole_readings():
    return [
        ("summary",),
        ("summary", "--all", "--fail-on", "any"),
        ("summary", "--json"),
        ("summary", "--json", "--all"),
        ("render",),
        ("render", "--finding", "1"),
        ("render", "--finding", "2", "--typical"),
        ("predict",),
        ("predict", "--json", "--balanced", "--add-latency", "5us"),
        ("predict", "--ideal-network", "--async-progress", "--buffered-sends"),
        *(("export", "--to", form) for form in EXPORTS),
    ]


def unpack(name, folder):
    """`name` is a fixture, or a path in one."""
    with tarfile.open(harness.FIXTURES / f"{Path(name).parts[0]}.tar.gz") as archive:
        archive.extractall(folder)
    return folder / name


def make_archive(folder, *options):
    program = harness.TEST_PROGRAMS / "make_archive"
    harness.run([program, folder, "--chunk-size", 256 * 1024, *options])
    return folder


def garble_events(trace):
    """Only an index can then tell what happened. Each file keeps its size and its time."""
    files = [*trace.rglob("*.evt"), *trace.rglob("*.calls")]
    assert files
    for path in files:
        before = path.stat()
        path.write_bytes(b"\xee" * before.st_size)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
