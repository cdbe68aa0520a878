"""Draws the place of each kind of fault, and gives it about the strength that is asked for."""

import math
import random
from dataclasses import dataclass

from scenarios import Fault, Result, Scenario, Slowing, Turns
from scenarios import limiting, placing, setting, slowing

#: A shorter function is not where a user's extra work or growth would lie.
SMALLEST_SHARE = 0.15


@dataclass
class Setting:
    """What a fault is drawn for. It may add to the twin the work that its remedy would leave."""

    chance: random.Random
    twin: Scenario
    #: Of `pilot_steps` steps of the twin without its computing.
    pilot: Result
    pilot_steps: int
    #: The seconds that the fault should add to a mean step, as a share of the twin's work.
    strength: float

    @property
    def machine(self):
        return self.twin.machine

    @property
    def program(self):
        return self.twin.program

    @property
    def extra_seconds(self):
        return self.strength * self.program.work

    @property
    def communication_seconds(self):
        return self.pilot.seconds / self.pilot_steps

    def workers(self):
        return list(range(int(self.program.name == "master_workers"), self.machine.ranks))

    def function(self):
        """One of the program's main functions, and its share of the work."""
        shares = self.pilot.shares
        return self.chance.choice([item for item in shares.items() if item[1] >= SMALLEST_SHARE])

    def bandwidth_for(self, traffic):
        """The bandwidth at which a link with this traffic in the pilot has the wanted effect."""
        step_bytes = max(traffic["in"], traffic["out"]) / self.pilot_steps
        return step_bytes / (self.extra_seconds + self.communication_seconds)


def slow_cores(name, at, choose_cores):
    host = at.chance.randrange(len(at.machine.host_names))
    ranks = choose_cores([rank for rank in at.machine.ranks_on(host) if rank in at.workers()])
    steps = at.program.steps
    first_step = 1 if at.chance.random() < 0.6 else at.chance.randint(3, 2 * steps // 3)
    factor = 1 + at.strength * steps / (steps + 1 - first_step)
    return Fault(
        name,
        "load_imbalance",
        slowing(Slowing(ranks, factor, first_step=first_step)),
        culprit_ranks=ranks,
        culprit_hosts=[at.machine.host_names[host]],
        first_step=first_step,
    )


def slow_host(at):
    return slow_cores("slow_host", at, lambda ranks: ranks)


def slow_socket(at):
    socket = at.chance.randrange(2)
    cores = at.machine.core_of_rank

    def on_socket(ranks):
        return [rank for rank in ranks if 2 * cores[rank] // at.machine.cores_per_host == socket]

    return slow_cores("slow_socket", at, on_socket)


def slow_core(at):
    return slow_cores("slow_core", at, lambda ranks: [at.chance.choice(ranks)])


def slow_link(at):
    # All messages cross the link of a master's host, so no trace could tell it from the network.
    host = at.chance.randrange(at.workers()[0], len(at.machine.host_names))
    bandwidth = min(
        at.bandwidth_for(at.pilot.traffic_of_hosts[host]), 0.8 * at.machine.link_bandwidths[host]
    )
    change = limiting("link_bandwidths", host, bandwidth)
    return Fault("slow_link", "slow_transfer", change, culprit_hosts=[at.machine.host_names[host]])


def slow_uplink(at):
    # The last rack can be a single host, and the master's rack carries all of its messages.
    size = at.machine.hosts_per_rack
    rack = at.chance.randrange(at.workers()[0], len(at.machine.host_names) // size)
    bandwidth = min(
        at.bandwidth_for(at.pilot.traffic_of_racks[rack]), 0.8 * at.machine.uplink_bandwidths[rack]
    )
    hosts = at.machine.host_names[rack * size : (rack + 1) * size]
    change = limiting("uplink_bandwidths", rack, bandwidth)
    return Fault("slow_uplink", "slow_transfer", change, culprit_hosts=hosts)


def heavy_ranks(name, at, ranks):
    """The others have that much less to do, so that the twin is the run with even work."""
    function, share = at.function()
    others = sorted(set(at.workers()) - set(ranks))
    extra = min(at.strength / share, 0.8 * len(others) / len(ranks))
    change = slowing(
        Slowing(ranks, 1 + extra, function),
        Slowing(others, 1 - extra * len(ranks) / len(others), function),
    )
    return Fault(
        name,
        "load_imbalance",
        change,
        culprit_ranks=ranks,
        function=function,
        twin_spreads_work=True,
    )


def heavy_rank(at):
    return heavy_ranks("heavy_rank", at, [at.chance.choice(at.workers())])


def heavy_pattern(at):
    """Every nth rank, a range that is no host's, or a few ranks with nothing in common."""
    workers, chance = at.workers(), at.chance
    period = chance.choice([max(4, at.program.grid[0]), 5, 8, 12])
    length = chance.randint(3, len(workers) // 5)
    length += (2 * length) % at.machine.cores_per_host == 0
    first = chance.randrange(len(workers) - length)
    patterns = [
        workers[chance.choice([0, period - 1]) :: period],
        workers[first : first + length],
        sorted(chance.sample(workers, chance.randint(2, 6))),
    ]
    return heavy_ranks("heavy_pattern", at, chance.choices(patterns, [2, 1, 1])[0])


def pauses(at):
    in_a_step = at.chance.uniform(0.7, 4)
    seconds = at.extra_seconds / (1 - math.exp(-in_a_step))
    change = setting("pauses", chance=in_a_step / at.machine.ranks, seconds=seconds)
    return Fault("pauses", "load_imbalance", change)


def in_turn(name, pattern, function, at):
    """The time goes into work for each rank, or into the messages themselves.

    In the twin each rank does its own work, and no data moves. So where the data is what takes the
    time, no remedy gives the twin.
    """
    ranks = at.machine.ranks
    root = 0 if at.chance.random() < 0.7 else at.chance.randrange(ranks)
    each = at.extra_seconds / ranks
    moved = round(each * min(at.machine.link_bandwidths[0], at.machine.memory_bandwidth))
    moves_data = pattern in ("gather", "scatter") and moved < 2**30 and at.chance.random() < 0.5
    if moves_data:
        size, seconds = max(8, moved), 0
    else:
        size, seconds = max(8, min(moved // 50, at.chance.choice([8, 512, 4096, 100_000]))), each
        at.twin.turns = Turns("at_once", function, seconds=seconds)
    change = setting(
        "turns", pattern=pattern, function=function, root=root, bytes=size, seconds=seconds
    )
    return Fault(
        name,
        "serialisation",
        change,
        restores_twin=not moves_data,
        culprit_ranks=[] if pattern == "token" else [root],
        function=function,
    )


def gather_in_turn(at):
    return in_turn("gather_in_turn", "gather", "collect_probes", at)


def scatter_in_turn(at):
    return in_turn("scatter_in_turn", "scatter", "distribute_forcing", at)


def serve_in_turn(at):
    if at.program.name != "master_workers":
        return in_turn("serve_in_turn", "serve", "look_up_table", at)
    # The workers wait once the master needs longer for a batch than they do.
    factor = (1 + at.strength - 1 / at.program.parts / 2) / at.program.second_share
    change = slowing(Slowing([0], factor, "prepare_task"))
    return Fault("serve_in_turn", "serialisation", change, culprit_ranks=[0])


def token(at):
    return in_turn("token", "token", "append_in_order", at)


def slow_collective(at):
    """Its strength is not free: the twin's work is chosen to suit it."""
    reducers = {"stencil": "residual", "multigrid": None, "particles": "kinetic_energy"}
    if at.program.name == "transposes":
        change, function = setting("algorithms", alltoall="through_root"), None
    elif at.program.name == "master_workers":
        change, function = setting("algorithms", bcast="linear"), "share_model"
    else:
        change = setting("algorithms", allreduce=at.chance.choice(["linear", "chain"]))
        function = reducers[at.program.name]
    return Fault("slow_collective", "slow_collective", change, function=function)


def scattered(at):
    """At random, or round robin over the hosts."""
    ranks, hosts = at.machine.ranks, len(at.machine.host_names)
    in_rounds = [rank % hosts * at.machine.cores_per_host + rank // hosts for rank in range(ranks)]
    slots = at.chance.sample(range(ranks), ranks) if at.chance.random() < 0.7 else in_rounds
    return Fault("scattered", "placement", placing(slots))


def growth(at):
    function, share = at.function()
    per_step = 2 * at.strength / share / (at.program.steps - 1)
    change = slowing(Slowing(at.workers(), 1, function, growth=per_step))
    return Fault("growth", "slowdown", change, function=function)


def volume_factor(at):
    """Brings communication to a third of the run and more, further the stronger the fault is."""
    return (0.55 + 2 * at.strength) * at.program.work / at.communication_seconds


def large_messages(at):
    change = setting("program", bytes=round(at.program.bytes * volume_factor(at)))
    return Fault("large_messages", "communication_bound", change, restores_twin=False)


def many_messages(at):
    change = setting("program", rounds=min(8, math.ceil(volume_factor(at))))
    return Fault("many_messages", "communication_bound", change, restores_twin=False)


OF_CORES = [slow_host, slow_socket, slow_core]
OF_LINKS = [slow_link, slow_uplink]
IN_TURN = [gather_in_turn, scatter_in_turn, serve_in_turn, token]
OF_VOLUME = [large_messages, many_messages]
ALL = [
    *OF_CORES,
    *OF_LINKS,
    heavy_rank,
    heavy_pattern,
    pauses,
    *IN_TURN,
    slow_collective,
    scattered,
    growth,
    *OF_VOLUME,
]
#: A run has at most one fault of each of these groups, since two would change the same thing.
EXCLUSIVE = [
    [*OF_CORES, scattered],
    [*OF_LINKS, *OF_VOLUME, scattered, slow_collective],
    [heavy_rank, heavy_pattern],
    IN_TURN,
]
#: The programs that a fault cannot strike.
NOT_IN = {
    slow_collective: ["wavefront"],
    scattered: ["master_workers"],
    many_messages: ["master_workers", "wavefront"],
    large_messages: ["master_workers"],
}
