"""Samples with one known fault each, their healthy twins, and the finding that must come first."""

import os
from dataclasses import dataclass
from pathlib import Path

from harness import SHM, TCP, TEST_PROGRAMS, mpirun

CPUS = sorted(os.sched_getaffinity(0))[:2]
SLOW_BCAST_RULES = Path(__file__).with_name("slow_bcast.rules")


def on_two_cpus(ranks, *settings):
    confined = ["taskset", "--cpu-list", ",".join(map(str, CPUS))]
    return [*confined, *mpirun(ranks, "--bind-to", "none", *settings)]


def napping(ranks):
    return on_two_cpus(ranks, *SHM, "--mca", "mpi_yield_when_idle", 1)


ON_SHM = mpirun(2, *SHM)
ON_TCP = mpirun(2, *TCP)
WINDOWS_ON_TCP = [*ON_TCP, "--mca", "osc", "pt2pt"]
WITH_SLOW_SYNC = [*ON_SHM, "-x", f"LD_PRELOAD={TEST_PROGRAMS}/libslow_sync.so"]
WITH_SLOW_BCAST = [
    *ON_SHM,
    *["--mca", "coll_tuned_use_dynamic_rules", 1],
    *["--mca", "coll_tuned_dynamic_rules_filename", SLOW_BCAST_RULES],
]


@dataclass
class Puzzle:
    kind: str
    launcher: list
    faulty: str  # The sample and its arguments.
    twin: str  # It follows the finding's advice.
    twin_launcher: list = None
    needs_slow_link: bool = False

    def command(self, healthy):
        """The launcher, the sample and its arguments."""
        launcher = (self.twin_launcher if healthy else None) or self.launcher
        return launcher, *(self.twin if healthy else self.faulty).split()


def piecemeal(launcher, mode):
    return Puzzle("small_operations", launcher, f"piecemeal {mode}", f"piecemeal {mode} 1")


PUZZLES = {
    "slow rank": Puzzle("load_imbalance", napping(6), "slow_rank uneven", "slow_rank even"),
    "fixed order": Puzzle("serialisation", napping(4), "master in-turn", "master any-source"),
    "chain of sends": Puzzle("serialisation", napping(6), "chain send", "chain isend"),
    "grid of sends": Puzzle("serialisation", napping(5), "grid send", "grid isend"),
    "no overlap": Puzzle(
        "stalled_progress", ON_TCP, "overlap away", "overlap test", needs_slow_link=True
    ),
    "false test": Puzzle("held_completion", ON_SHM, "polling test", "polling test-twice"),
    "false probe": Puzzle("held_completion", ON_SHM, "polling probe", "polling probe-twice"),
    "small reductions": piecemeal(ON_TCP, "reduce"),
    "small gathers": piecemeal(ON_TCP, "allgather"),
    "small messages": piecemeal(ON_TCP, "send"),
    "small gets": piecemeal(WINDOWS_ON_TCP, "get"),
    "small epochs": piecemeal(WINDOWS_ON_TCP, "lock"),
    "small writes": piecemeal(ON_SHM, "write"),
    "repeated set-up": Puzzle("small_operations", ON_TCP, "set_up each-time", "set_up once"),
    "pile by tag": Puzzle("message_backlog", ON_SHM, "pile by-tag", "pile in-order"),
    "ignored messages": Puzzle("message_backlog", ON_SHM, "pile ignored", "pile read"),
    "long waitany": Puzzle("message_backlog", ON_SHM, "pile waitany", "pile waitall"),
    "no brake": Puzzle("message_backlog", ON_SHM, "pile at-once", "pile batches"),
    "hiccups": Puzzle("slow_transfer", ON_SHM, "hiccup rare", "hiccup none"),
    "strided type": Puzzle("slow_transfer", ON_SHM, "strided vector", "strided packed"),
    "algorithm cliff": Puzzle("slow_collective", WITH_SLOW_BCAST, "two_sizes", "two_sizes", ON_SHM),
    "needless sync": Puzzle("costly_call", WITH_SLOW_SYNC, "checkpoint sync", "checkpoint no-sync"),
    "frequent output": Puzzle("file_io", ON_SHM, "own_files every-step", "own_files at-the-end"),
    "tiny reads": Puzzle("file_io", ON_SHM, "own_files unbuffered", "own_files buffered"),
    "bound threads": Puzzle(
        "oversubscription",
        mpirun(1, "--bind-to", "hwthread"),
        "threads",
        "threads",
        mpirun(1, "--bind-to", "none"),
    ),
    "serial part": Puzzle("idle_cores", on_two_cpus(1), "team serial", "team even"),
    "uneven threads": Puzzle("idle_cores", on_two_cpus(1), "team uneven", "team even"),
    "whole field": Puzzle("communication_bound", ON_SHM, "field whole", "field edges"),
    "sends first": Puzzle("unsafe_exchange", ON_SHM, "unsafe send-first", "unsafe sendrecv"),
    "dropped requests": Puzzle("unsafe_exchange", ON_SHM, "unsafe no-wait", "unsafe wait"),
}
