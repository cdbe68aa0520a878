"""Runs the samples, and reads what they measured and what Landfall found."""

import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import SAMPLES, run, summary, trace

# The finding's seconds and the program's own timing agree this well.
AGREEMENT = 0.15
# A run that other programs disturbed says nothing about the puzzle, and is made again.
MOST_ATTEMPTS = 8

needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="built without MPI")


def measurements(stdout):
    """The values of each name in a sample's lines of "name value"."""
    values = {}
    for line in stdout.splitlines():
        name, value = line.split()
        values.setdefault(name, []).append(float(value) if name.endswith("_s") else value)
    return values


@dataclass
class Run:
    folder: Path
    measured: dict
    summary: dict

    @property
    def kinds(self):
        return [finding["kind"] for finding in self.summary["findings"]]

    def first(self, kind):
        """The first finding, which must be of this kind."""
        assert self.kinds[:1] == [kind], self.summary["findings"]
        return self.summary["findings"][0]

    def total(self, name):
        return sum(self.measured[name])

    def waited_for_a_cpu(self):
        """Seconds over all ranks, by the kernel's counters. Findings leave such time out."""
        ranks = summary(self.folder)["ranks"]
        return sum((rank["scheduler"] or {}).get("run_queue_wait_s", 0) for rank in ranks)

    def median(self, name):
        return statistics.median(self.measured[name])


def untraced(launcher, sample, *arguments):
    return measurements(run([*launcher, SAMPLES / sample, *arguments]).stdout)


def traced(folder, launcher, sample, *arguments, until=lambda run: True, env=None):
    """Traces a sample until its own measurements, not the findings, show the wanted situation."""
    for _ in range(MOST_ATTEMPTS):
        path = folder / f"{sample}-{len(list(folder.iterdir()))}"
        output = trace(path, launcher, SAMPLES / sample, *arguments, env=env).stdout
        result = Run(path, measurements(output), {})
        if until(result):
            result.summary = summary(path)
            return result
    pytest.skip(f"{sample} was disturbed in every attempt: {result.measured}")


def slow_link(launcher):
    """The launcher, in a network namespace of its own whose loopback carries 1 Gbit/s."""
    setup = (
        'PATH="$PATH:/usr/sbin:/sbin" && ip link set lo up && '
        'tc qdisc add dev lo root tbf rate 1gbit burst 256kb latency 100ms && exec "$@"'
    )
    prefix = ["unshare", "--net", "sh", "-c", setup, "sh"]
    if shutil.which("unshare") is None or run([*prefix, "true"], status=None).returncode != 0:
        pytest.skip("cannot make a network namespace with a limited rate here")
    return [*prefix, *launcher]
