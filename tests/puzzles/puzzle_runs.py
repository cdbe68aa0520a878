"""Runs the samples, and reads what they measured and what Landfall found."""

import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import SAMPLES, messages, run, summary, trace

# The finding's seconds and the program's own timing agree this well.
AGREEMENT = 0.15
# A run that other programs disturbed says nothing about the puzzle, and is made again.
MOST_ATTEMPTS = 10
# The samples never sleep, so time off a CPU went to another program or to the hypervisor.
MOST_TIME_OFF_CPU = 0.06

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

    def had_its_cpus(self):
        """By the kernel's counters."""
        return all(
            rank["scheduler"]["cpu_time_s"]
            > (1 - MOST_TIME_OFF_CPU) * rank["scheduler"]["sampled_s"]
            for rank in self.summary["ranks"]
        )

    def posted_in_time(self):
        """A receiver that leaves its barrier late finds messages waiting, and Irecv copies them."""
        return all(row["completed_in"] != "MPI_Irecv" for row in messages(self.folder))

    def median(self, name):
        return statistics.median(self.measured[name])


def untraced(launcher, sample, *arguments):
    return measurements(run([*launcher, SAMPLES / sample, *arguments]).stdout)


def traced(folder, launcher, sample, *arguments, until=lambda run: True, crowded=False, env=None):
    """Traces a sample until a run is undisturbed and `until` holds, which must not ask the findings.

    A `crowded` run has more threads than CPUs, so being off a CPU is no disturbance to it.
    """
    for _ in range(MOST_ATTEMPTS):
        path = folder / f"{sample}-{len(list(folder.iterdir()))}"
        output = trace(path, launcher, SAMPLES / sample, *arguments, env=env).stdout
        result = Run(path, measurements(output), summary(path))
        if (crowded or result.had_its_cpus()) and until(result):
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
