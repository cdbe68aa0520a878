"""Runs jobs on a small disk of their own."""

import shlex

import harness
from jobs import namespaces, own_lines, shim


def trace_on_small_disk(mpi, tmp_path, options, words, ranks=2, shims=(), output=None, **variables):
    """Mounts a tmpfs with these `options` on `tmp_path`/disk, and traces onto it unless there is
    another `output`. Leaves a copy of what the job left there in `tmp_path`."""
    disk = tmp_path / "disk"
    disk.mkdir()
    variables["SMALL_DISK"] = disk
    variables["PEAK_USE_LOG"] = tmp_path / "use.log"
    variables["LD_PRELOAD"] = ":".join(str(shim(name)) for name in ("peak_use", *shims))
    settings = ["env", *(f"{name}={value}" for name, value in variables.items())]
    run = [harness.LANDFALL, "run", "-o", output or disk / "trace"]
    job = [*mpi.launcher(ranks), *settings, *run, *mpi.program(words)]
    script = f"""mount -t tmpfs -o {options} none {disk}
        {shlex.join(map(str, job))}
        stat -f -c '%b %f %S %c %d' {disk} >> {tmp_path}/use.log
        rm -f {disk}/result
        cp -r {disk}/. {tmp_path}"""
    return harness.run([*namespaces("--mount"), "sh", "-ec", script])


def peak_use(tmp_path):
    """The most bytes and the most files that were on the disk at any time."""
    rows = [map(int, line.split()) for line in (tmp_path / "use.log").read_text().splitlines()]
    uses = [((blocks - free) * size, files - spare) for blocks, free, size, files, spare in rows]
    return tuple(map(max, zip(*uses)))


def warnings(result):
    return [line for line in own_lines(result) if "warning" in line]
