"""The program and machine that a seed draws, on any number of ranks.

An even seed divides one problem among the ranks, and an odd one gives each rank the same share.
Faults of the program or of its library stay. Those that lie with certain ranks or hosts do not.
"""

import copy
import dataclasses
import math
from dataclasses import dataclass

from drawn_cases import draw_case
from scenarios import Machine, Scenario, simulate

FAULTS_AT_ANY_SIZE = {
    "pauses",
    "gather_in_turn",
    "scatter_in_turn",
    "serve_in_turn",
    "token",
    "slow_collective",
    "large_messages",
}
#: The smallest run fills a host.
MOST_CORES = 32
#: With these, a run on 1,024 ranks takes a few seconds to simulate.
STEPS = {
    "stencil": 5,
    "transposes": 2,
    "wavefront": 10,
    "master_workers": 5,
    "multigrid": 2,
    "particles": 3,
}


def grid_of(ranks, dimensions):
    """As near a square or a cube as a power of two allows."""
    doublings = round(math.log2(ranks))
    return [2 ** ((doublings + at) // dimensions) for at in reversed(range(dimensions))]


def resized_machine(machine, ranks):
    cores = min(MOST_CORES, 2 ** int(math.log2(machine.cores_per_host)))
    bandwidth, rack = machine.link_bandwidths[0], machine.hosts_per_rack
    empty = Machine.of(
        ranks // cores, cores, rack, bandwidth, bandwidth * rack / machine.uplink_bandwidths[0]
    )
    of_its_size = {name: value for name, value in vars(empty).items() if isinstance(value, list)}
    return dataclasses.replace(machine, cores_per_host=cores, **of_its_size)


@dataclass
class Study:
    #: At the size at which it was drawn.
    drawn: Scenario
    is_fixed_size: bool
    faults: list[str]

    def on(self, ranks):
        scenario = copy.deepcopy(self.drawn)
        program = scenario.program
        part = scenario.machine.ranks / ranks
        dimensions = len(program.grid)
        scenario.machine = resized_machine(scenario.machine, ranks)
        scenario.noise.seed += ranks
        scenario.turns.root %= MOST_CORES
        program.grid = grid_of(ranks, dimensions)
        program.steps = STEPS[program.name]
        if program.name == "master_workers":
            # The master's work follows the whole problem, and not a worker's share of it.
            program.second_share /= part
        if self.is_fixed_size:
            program.work *= part
            # A halo is the surface of a rank's part. Transposes and tasks move all of it.
            moves_all = program.name in ("transposes", "master_workers")
            power = 1 if moves_all else (dimensions - 1) / dimensions
            program.bytes = max(8, round(program.bytes * part**power))
        return scenario

    def write(self, ranks, folder):
        """Writes the archive of a run as the tracer would, and returns the run's seconds."""
        output = {"folder": str(folder), "is_plain": False, "time_scale": 1}
        return simulate(self.on(ranks), [{**output, "numbers": list(range(ranks))}]).seconds

    def seconds_on(self, ranks):
        return simulate(self.on(ranks)).seconds


def draw_study(seed):
    case = draw_case(seed)
    faults = [fault for fault in case.faults if fault.name in FAULTS_AT_ANY_SIZE]
    scenario = case.twin.changed_by(*(fault.apply for fault in faults))
    return Study(scenario, seed % 2 == 0, [fault.name for fault in faults])
