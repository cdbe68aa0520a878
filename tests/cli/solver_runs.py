"""Runs of a solver whose time is known exactly at any size, as another tool would trace it."""

import json
from dataclasses import dataclass

import otf2
from otf2.enums import CollectiveOp, Paradigm

from archives import MS, Names, define_world
from harness import landfall

NO_ROOT = 0xFFFFFFFF


@dataclass
class Solver:
    """Each step has `update`, `assemble` and `residual`. Times are seconds of one step."""

    #: Divided among the ranks, unless the problem grows: then it is each rank's.
    work: float = 1.0
    grows: bool = False
    #: What every rank computes in `assemble`, and what rank 0 adds to that for each rank.
    repeated: float = 0.0
    for_each_rank: float = 0.0
    steps: int = 4
    #: An outer loop's rounds, each of which ends in `checkpoint`.
    rounds: int = 1
    reduction: float = 1e-5
    name_of_assemble: str = "assemble"

    def update(self, ranks):
        return self.work if self.grows else self.work / ranks

    def step(self, ranks):
        return self.update(ranks) + self.repeated + self.for_each_rank * ranks + self.reduction

    def seconds(self, ranks):
        return self.rounds * self.steps * self.step(ranks)

    def write(self, folder, ranks):
        with otf2.writer.open(str(folder), timer_resolution=1000 * MS) as archive:
            locations, world = define_world(archive.definitions, ranks, Names())
            for rank, location in enumerate(locations):
                events = archive.event_writer_from_location(location)
                RankWriter(archive.definitions, events, world).run(self, rank, ranks)
        return folder


class RankWriter:
    def __init__(self, definitions, events, world):
        self.definitions, self.events, self.world, self.now = definitions, events, world, 0.0

    def ticks(self):
        return round(self.now * 1000 * MS)

    def region(self, name, body):
        paradigm = Paradigm.MPI if name.startswith("MPI_") else Paradigm.USER
        region = self.definitions.region(name, paradigm=paradigm)
        self.events.enter(self.ticks(), region)
        if callable(body):
            body()
        else:
            self.now += body
        self.events.leave(self.ticks(), region)

    def collective(self, name, operation, until):
        def body():
            self.events.mpi_collective_begin(self.ticks())
            self.now = until
            self.events.mpi_collective_end(self.ticks(), operation, self.world, NO_ROOT, 8, 8)

        self.region(name, body)

    def step(self, solver, rank, ranks):
        end = self.now + solver.step(ranks)
        self.region("update", solver.update(ranks))
        own = solver.for_each_rank * ranks if rank == 0 else 0
        self.region(solver.name_of_assemble, solver.repeated + own)
        self.region(
            "residual", lambda: self.collective("MPI_Allreduce", CollectiveOp.ALLREDUCE, end)
        )

    def run(self, solver, rank, ranks):
        def checkpoint():
            self.collective("MPI_Barrier", CollectiveOp.BARRIER, self.now)

        def main():
            self.region("MPI_Init", 0.001)
            for _ in range(solver.rounds):
                for _ in range(solver.steps):
                    self.step(solver, rank, ranks)
                self.region("checkpoint", checkpoint)
            self.region("MPI_Finalize", 0.001)

        self.region("main", main)


def save_summary(trace, file, *options):
    landfall("summary", trace, "--json", "-o", file, *options)
    return file


def edited(summary, file, change):
    """A copy of a saved summary, after `change` of its document."""
    document = json.loads(summary.read_text())
    change(document)
    file.write_text(json.dumps(document))
    return file


def stretched(summary, file, factor):
    """The summary of a run in which everything took `factor` times as long."""

    def stretch(value):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(item, (dict, list)):
                stretch(item)
            elif isinstance(item, float) and (key == "seconds" or str(key).endswith("_s")):
                value[key] = item * factor

    return edited(summary, file, stretch)
