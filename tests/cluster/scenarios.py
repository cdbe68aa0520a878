"""What the simulator is given and what it answers. simulator/scenario.hpp explains the fields."""

import copy
import json
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import asdict, dataclass, field

import harness

SIMULATOR = harness.TEST_PROGRAMS / "simulate_cluster"


@dataclass
class Machine:
    host_names: list[str]
    cores_per_host: int
    hosts_per_rack: int
    host_of_rank: list[int]
    core_of_rank: list[int]
    link_bandwidths: list[float]
    uplink_bandwidths: list[float]
    memory_bandwidth: float = 10e9
    link_latency: float = 0.75e-6
    uplink_latency: float = 0.1e-6
    memory_latency: float = 0.3e-6
    overhead: float = 0.2e-6
    call_gap: float = 20e-9
    eager_limit: int = 65536

    @classmethod
    def of(cls, hosts, cores, hosts_per_rack=4, bandwidth=12.5e9, oversubscription=1, **others):
        """Consecutive ranks fill each host."""
        racks = -(-hosts // hosts_per_rack)
        return cls(
            host_names=[f"n{host:03}" for host in range(hosts)],
            cores_per_host=cores,
            hosts_per_rack=hosts_per_rack,
            host_of_rank=[rank // cores for rank in range(hosts * cores)],
            core_of_rank=[rank % cores for rank in range(hosts * cores)],
            link_bandwidths=[bandwidth] * hosts,
            uplink_bandwidths=[bandwidth * hosts_per_rack / oversubscription] * racks,
            **others,
        )

    @property
    def ranks(self):
        return len(self.host_of_rank)

    def ranks_on(self, host):
        return [rank for rank, own in enumerate(self.host_of_rank) if own == host]

    def place(self, slots):
        """Moves each rank to where the rank `slots[rank]` is now."""
        self.host_of_rank = [self.host_of_rank[slot] for slot in slots]
        self.core_of_rank = [self.core_of_rank[slot] for slot in slots]


@dataclass
class Noise:
    seed: int = 0
    of_stretch: float = 0
    of_rank: float = 0
    of_host: float = 0
    of_call: float = 0
    has_long_tail: bool = False


@dataclass
class Program:
    name: str
    grid: list[int]
    steps: int
    work: float
    bytes: int
    style: str = "waitall"
    is_periodic: bool = True
    rounds: int = 1
    parts: int = 1
    second_share: float = 0
    reductions: int = 1
    reduced_bytes: int = 8


@dataclass
class Slowing:
    ranks: list[int]
    factor: float
    function: str = ""
    first_step: int = 1
    growth: float = 0


@dataclass
class Pauses:
    chance: float = 0
    seconds: float = 0


@dataclass
class Turns:
    pattern: str = ""
    function: str = ""
    root: int = 0
    bytes: int = 0
    seconds: float = 0


@dataclass
class Algorithms:
    allreduce: str = "recursive_doubling"
    alltoall: str = "pairwise"
    bcast: str = "binomial"


@dataclass
class Scenario:
    machine: Machine
    program: Program
    noise: Noise = field(default_factory=Noise)
    slowings: list[Slowing] = field(default_factory=list)
    pauses: Pauses = field(default_factory=Pauses)
    turns: Turns = field(default_factory=Turns)
    algorithms: Algorithms = field(default_factory=Algorithms)

    def changed_by(self, *changes):
        changed = copy.deepcopy(self)
        for change in changes:
            change(changed)
        return changed


@dataclass
class Fault:
    """A change to a scenario, and what Landfall should say of it."""

    name: str
    kind: str
    apply: Callable[[Scenario], None]
    #: Whether the remedy that a user would apply gives the twin, and not only something near it.
    restores_twin: bool = True
    culprit_ranks: list[int] = field(default_factory=list)
    culprit_hosts: list[str] = field(default_factory=list)
    function: str | None = None
    first_step: int = 1
    #: The twin has the same work, evenly divided. Otherwise it lacks what the fault adds.
    twin_spreads_work: bool = False


@dataclass
class Case:
    twin: Scenario
    faults: list[Fault]

    def scenario(self, without=None):
        return self.twin.changed_by(*(fault.apply for fault in self.faults if fault is not without))


@dataclass
class Result:
    #: For each rank: init_returned, finalize_entered and computing.
    clocks: list[dict]
    #: Of Program.work, by function, as the mean over ranks and steps.
    shares: dict[str, float]
    traffic_of_hosts: list[dict]
    traffic_of_racks: list[dict]

    @property
    def seconds(self):
        """From the first return of MPI_Init to the last entry of MPI_Finalize."""
        first = min(clock["init_returned"] for clock in self.clocks)
        return max(clock["finalize_entered"] for clock in self.clocks) - first

    @property
    def efficiency(self):
        return statistics.fmean(clock["computing"] for clock in self.clocks) / self.seconds

    @property
    def communication_share(self):
        """What even the rank that computes most spends in MPI."""
        return 1 - max(clock["computing"] for clock in self.clocks) / self.seconds


def simulate(scenario, outputs=()):
    """`outputs` are dictionaries with the members of simulator/archive.hpp's Output."""
    process = subprocess.run(
        [SIMULATOR],
        input=json.dumps({"scenario": asdict(scenario), "outputs": list(outputs)}),
        capture_output=True,
        text=True,
        timeout=300,
    )
    if process.returncode != 0:
        raise RuntimeError(f"the simulator failed with {process.returncode}: {process.stderr}")
    return Result(**json.loads(process.stdout))


# The changes that faults make.


def slowing(*slowings):
    return lambda scenario: scenario.slowings.extend(slowings)


def setting(part, **values):
    """Sets fields of one part of a scenario, such as its "pauses"."""

    def apply(scenario):
        for name, value in values.items():
            setattr(getattr(scenario, part), name, value)

    return apply


def limiting(links, index, bandwidth):
    """`links` is "link_bandwidths" or "uplink_bandwidths"."""

    def apply(scenario):
        getattr(scenario.machine, links)[index] = bandwidth

    return apply


def placing(slots):
    return lambda scenario: scenario.machine.place(slots)
