"""Writes the fuzzers' first inputs into FOLDER/TARGET."""

import random
import sys
import tempfile
from pathlib import Path

from harness import SAMPLES, SHM, SOURCE, TEST_PROGRAMS, mpirun, run, trace

ARCHIVE = "traces.otf2 traces.def traces/0.def traces/0.evt traces/1.def traces/1.evt".split()
JOURNAL = ["0.defs", "0.state", "0.0.calls"]
KILLED_JOB = SOURCE / "tests" / "reader" / "killed_job.py"


def bundle(folder, names):
    """In the form that bundle.hpp reads."""
    return b"<file>".join(
        (folder / name).read_bytes().replace(bytes(4096), b"<0>") for name in names
    )


def main(seeds, scratch):
    for target in ("precheck", "archive", "journal", "index", "reply"):
        (seeds / target).mkdir(parents=True, exist_ok=True)
    # A choice of two bytes and one edit of eight: see support/forgery.hpp.
    for number in range(64):
        for target in ("index", "reply"):
            (seeds / target / f"edit-{number}").write_bytes(random.Random(number).randbytes(10))

    for timing in ("exact", "bounded", ""):
        folder = scratch / f"archive-{timing}"
        size = ["--ranks", 2, "--rounds", 2, "--outstanding", 2, "--chunk-size", 256 * 1024]
        run([TEST_PROGRAMS / "make_archive", folder, "--timing", timing, *size])
        (seeds / "archive" / folder.name).write_bytes(bundle(folder, ARCHIVE))
        for name in ARCHIVE:
            seed = seeds / "precheck" / f"{folder.name}-{Path(name).name}"
            seed.write_bytes((folder / name).read_bytes())

    trace(scratch / "ring", mpirun(2, *SHM), SAMPLES / "ring", "irecv-first")
    (seeds / "archive" / "ring").write_bytes(bundle(scratch / "ring", ARCHIVE))

    trace(scratch / "job", mpirun(1, *SHM), sys.executable, KILLED_JOB, status=None)
    (journal,) = (scratch / "job").glob("journal-*")
    (seeds / "journal" / "killed").write_bytes(bundle(journal, JOURNAL))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
