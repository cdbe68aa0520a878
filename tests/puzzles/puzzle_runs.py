"""Runs the samples, and reads what they measured and what Landfall found.

Whether a run counts is decided before Landfall has read it, from the sample's own timers and the
kernel's counters. Neither a finding nor the success of a remedy may enter that decision.
"""

import functools
import shutil
import statistics
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import QUICK_START, SAMPLES, run, summary, trace

# The finding's seconds and the program's own timing agree this well.
AGREEMENT = 0.15
# The part of its CPUs' time that a run must get. Ranks that share CPUs leave them idle at times,
# while the scheduler spreads them.
LEAST_CPU_SHARE = 0.94
LEAST_SHARE_OF_SHARED_CPUS = 0.8
# All naps of a rank together may overrun by this share of the run's length.
MOST_OVERSLEPT = 0.1
# After this many spoilt attempts, each further one is followed by the same run untraced (its twin),
# which shows whether the machine or the tracer is to blame.
ATTEMPTS_WITHOUT_TWIN = 8
MOST_ATTEMPTS = 30
SPOILT_TWINS_TO_SKIP = 5
# A remedy is judged by the median of this many runs.
RUNS_OF_A_REMEDY = 3

needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="built without MPI")


class Measured(dict):
    """The values of each name in a sample's lines of "name value"."""

    def __init__(self, stdout):
        for line in stdout.splitlines():
            name, value = line.split()
            self.setdefault(name, []).append(float(value) if name.endswith("_s") else value)

    def total(self, name):
        return sum(self[name])

    def median(self, name):
        return statistics.median(self[name])

    def had_its_cpus(self, shared_cpus):
        if self.total("napped_s") > 0:
            return max(self["overslept_s"]) < MOST_OVERSLEPT * max(self["elapsed_s"])
        if shared_cpus:
            available = shared_cpus * statistics.mean(self["elapsed_s"])
            return self.total("cpu_s") > LEAST_SHARE_OF_SHARED_CPUS * available
        times = zip(self["cpu_s"], self["elapsed_s"])
        return all(cpu > LEAST_CPU_SHARE * elapsed for cpu, elapsed in times)

    def time_without_cpus(self):
        """Summed over the ranks of a sample that never naps."""
        return max(0, self.total("elapsed_s") - self.total("cpu_s"))

    def posted_in_time(self):
        """A receiver that leaves its barrier late finds messages waiting, and Irecv copies them."""
        return set(self["full_after_posting"]) == {"0"}


@dataclass
class Run:
    folder: Path
    measured: Measured

    @functools.cached_property
    def summary(self):
        return summary(self.folder)

    @property
    def kinds(self):
        return [finding["kind"] for finding in self.summary["findings"]]

    def first(self, kind):
        """The first finding, which must be of this kind."""
        assert self.kinds[:1] == [kind], (self.measured, self.summary["findings"])
        return self.summary["findings"][0]


def untraced(launcher, sample, *arguments, **options):
    return Measured(run([*launcher, SAMPLES / sample, *arguments], **options).stdout)


def traced(folder, launcher, sample, *arguments, given=lambda _: True, shared_cpus=0, env=None):
    """Traces a sample until a run has had its CPUs, and its Measured meet the premise `given`.

    A premise is the outcome of a race in the program, without which there is no puzzle to solve.
    `shared_cpus` is the number of CPUs of a run that has more threads than that.
    The test is skipped only if most untraced runs are spoilt too. If they are not, it fails.
    """
    env = {"SAMPLE_CONDITIONS": "1", **QUICK_START, **(env or {})}

    def fault_of(measured):
        if not measured.had_its_cpus(shared_cpus):
            return "other processes or the hypervisor took its CPUs"
        return None if given(measured) else "by its own measurements, the puzzle did not arise"

    spoilt_twins = 0
    for attempt in range(MOST_ATTEMPTS):
        path = folder / f"{sample}-{len(list(folder.iterdir()))}"
        output = trace(path, launcher, SAMPLES / sample, *arguments, env=env, cwd=folder).stdout
        measured = Measured(output)
        if not fault_of(measured):
            return Run(path, measured)
        if attempt >= ATTEMPTS_WITHOUT_TWIN:
            fault = fault_of(untraced(launcher, sample, *arguments, env=env, cwd=folder))
            spoilt_twins += fault is not None
            twins = attempt - ATTEMPTS_WITHOUT_TWIN + 1
            if fault and spoilt_twins >= max(SPOILT_TWINS_TO_SKIP, twins / 2):
                pytest.skip(f"{sample}, traced or not: {fault}")
    pytest.fail(f"{sample}, only when traced: {fault_of(measured)}: {measured}")


class Repeats(list):
    """A fixed number of runs, in the order of the sample's timer `by`."""

    def __init__(self, folder, launcher, sample, *arguments, by, **options):
        runs = [
            traced(folder, launcher, sample, *arguments, **options) for _ in range(RUNS_OF_A_REMEDY)
        ]
        super().__init__(sorted(runs, key=lambda run: max(run.measured[by])))

    @property
    def median(self):
        return self[len(self) // 2]

    @property
    def usual_kinds(self):
        """Those that most of the runs have. One run's own may be true, of a hiccup."""
        counts = Counter(kind for run in self for kind in set(run.kinds))
        return sorted(kind for kind, count in counts.items() if 2 * count > len(self))


def typical(folder, launcher, sample, *arguments, **options):
    return Repeats(folder, launcher, sample, *arguments, **options).median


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
