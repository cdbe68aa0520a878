"""Turns a seed into a program, a machine, a length and up to two faults."""

import math
import random

import drawn_faults as faults
from scenarios import Case, Machine, Noise, Program, Scenario, setting, simulate

PROGRAMS = ["stencil", "transposes", "wavefront", "master_workers", "multigrid", "particles"]
STYLES = ["waitall", "waitall", "overlap", "wait_each", "sendrecv", "blocking"]
#: Gbit/s, and the seconds of one link's latency and of a rank's overhead for a message.
NETWORKS = [
    (1, 20e-6, 2e-6),
    (10, 8e-6, 1.5e-6),
    (25, 2e-6, 0.6e-6),
    (56, 0.9e-6, 0.3e-6),
    (100, 0.7e-6, 0.2e-6),
    (200, 0.6e-6, 0.2e-6),
    (400, 0.5e-6, 0.15e-6),
]
PILOT_STEPS = 2
#: The messages in a run, which set the cost of simulating it and so its number of steps.
MESSAGE_BUDGET = 50_000
LARGEST_MESSAGE = 2**28


def log_uniform(chance, low, high):
    return low * (high / low) ** chance.random()


def draw_fault_kinds(chance):
    wanted = chance.choices([0, 1, 2], [25, 57, 18])[0]
    while True:
        kinds = chance.sample(faults.ALL, wanted)
        if all(sum(kind in group for kind in kinds) <= 1 for group in faults.EXCLUSIVE):
            return kinds


def draw_machine(chance, kinds, program):
    """It has four hosts or more, and three racks or more where one's uplink is to be slow."""
    may_be_large = program in ("stencil", "wavefront", "master_workers")
    is_large = may_be_large and faults.many_messages not in kinds and chance.random() < 0.08
    sizes = [64, 72, 96, 128, 144, 192, 256]
    if program in ("transposes", "multigrid") or faults.many_messages in kinds:
        sizes += [64, 64, 96, 96, 128]
    # A scattered run of that size ties all flows together, and can take a minute to simulate.
    ranks = 1024 if is_large and faults.scattered not in kinds else chance.choice(sizes)
    fewest_hosts = 6 if faults.slow_uplink in kinds else 4
    cores = chance.choice(
        [
            cores
            for cores in (4, 8, 12, 16, 24, 32, 48, 64)
            if ranks % cores == 0 and fewest_hosts <= ranks // cores <= 64
        ]
    )
    hosts = ranks // cores
    gigabits, latency, overhead = chance.choice(NETWORKS)
    machine = Machine.of(
        hosts,
        cores,
        hosts_per_rack=chance.choice([size for size in (2, 3, 4, 8) if size <= max(2, hosts // 3)]),
        bandwidth=gigabits * 1e9 / 8,
        oversubscription=chance.choice([1, 1, 1, 2]),
        memory_bandwidth=chance.uniform(5e9, 14e9),
        link_latency=latency,
        uplink_latency=latency * chance.uniform(0.1, 0.5),
        memory_latency=chance.uniform(0.2e-6, 0.5e-6),
        overhead=overhead,
        call_gap=chance.uniform(20e-9, 100e-9),
        eager_limit=chance.choice([4096, 8192, 16384, 65536]),
    )
    pattern = chance.choice(["n{:03}", "node{:02}", "cn{:04}", "nid{:06}"])
    first = chance.choice([0, 1, 17])
    machine.host_names = [pattern.format(first + host) for host in range(hosts)]
    return machine


def draw_grid(chance, ranks, dimensions):
    """Near a square or a cube, with its sides in any order."""
    sides = []
    for left in range(dimensions, 1, -1):
        divisors = [side for side in range(2, ranks) if ranks % side == 0]
        sides.append(min(divisors, key=lambda side: abs(math.log(side**left / ranks))))
        ranks //= sides[-1]
    return chance.sample([*sides, ranks], dimensions)


def draw_program(chance, name, ranks, kinds):
    """Its work and the size of its messages are left to `calibrate`."""
    dimensions = chance.choice([2, 2, 3]) if name in ("stencil", "particles", "multigrid") else 2
    program = Program(
        name,
        draw_grid(chance, ranks, dimensions),
        steps=0,
        work=0,
        bytes=0,
        style=chance.choice(STYLES),
        is_periodic=name != "wavefront" and chance.random() < 0.6,
        second_share=chance.uniform(0.15, 0.45),
        reductions=chance.choice([1, 1, 2, 3]),
        reduced_bytes=chance.choice([8, 8, 24, 64, 512]),
    )
    if name in ("wavefront", "master_workers"):
        program.parts = chance.randint(3, 6)
    elif name == "multigrid":
        program.parts = chance.randint(2, 4 if ranks <= 128 else 3)
    messages = {
        "stencil": 2 * dimensions,
        "transposes": sum(program.grid),
        "wavefront": 2 * program.parts,
        "master_workers": 2 * program.parts,
        "multigrid": 2 * dimensions * (2 * program.parts - 1),
        "particles": 4 * dimensions,
    }[name] * (6 if faults.many_messages in kinds else 1)
    affordable = MESSAGE_BUDGET // (ranks * (messages + 2 * program.reductions))
    program.steps = max(10, min(affordable, chance.randint(14, 40)))
    if name == "master_workers":
        program.second_share = chance.uniform(0.005, 0.05)
    elif name == "wavefront":
        # A healthy pipeline takes a few percent of the run to fill, and no reduction drains it.
        filling = (sum(program.grid) - 2) / (program.steps * program.parts)
        program.second_share = min(0.8, chance.uniform(0.02, 0.05) / filling)
        program.reductions = 0
    return program


def draw_noise(chance, seed):
    return Noise(
        seed,
        of_stretch=log_uniform(chance, 0.003, 0.04),
        of_rank=chance.uniform(0, 0.005),
        of_host=chance.uniform(0, 0.01),
        of_call=chance.uniform(0.1, 0.6),
        has_long_tail=chance.random() < 0.3,
    )


def draw_strength(chance):
    """The time that a fault adds, over the twin's. One in five is worth under a tenth of its run."""
    gain = chance.uniform(0.01, 0.1) if chance.random() < 0.2 else log_uniform(chance, 0.12, 0.7)
    return gain / (1 - gain)


def run_pilot(scenario):
    """A few steps without computing, which show what its communication takes."""
    return simulate(scenario.changed_by(setting("program", steps=PILOT_STEPS, work=0)))


def calibrate(chance, twin, kinds):
    """Gives the twin a length, and messages that take a small share of it. Returns its pilot.

    Some faults can matter only where messages take a fair share of each step. Since no message is
    larger than LARGEST_MESSAGE, their runs are not among the longest.
    """
    program, machine = twin.program, twin.machine
    needs_traffic = any(kind in (faults.scattered, faults.many_messages) for kind in kinds)
    lives_on_messages = needs_traffic or any(kind in faults.EXCLUSIVE[1] for kind in kinds)
    share = chance.uniform(0.12, 0.22) if needs_traffic else log_uniform(chance, 0.01, 0.08)
    if not lives_on_messages and chance.random() < 0.35:
        # Without these, much traffic would itself be a sign of a fault in the network.
        lives_on_messages, share = True, chance.uniform(0.05, 0.18)
    step = log_uniform(chance, 1, 3 * 3600) / program.steps
    senders = machine.ranks if program.name == "master_workers" else machine.cores_per_host
    rate = min(machine.link_bandwidths[0] / senders, machine.memory_bandwidth)
    largest = LARGEST_MESSAGE // (64 if faults.large_messages in kinds else 1)
    largest = int(largest * log_uniform(chance, 0.1 if lives_on_messages else 0.001, 1))
    program.bytes = max(64, min(largest, round(share * step * rate / (4 * program.parts))))
    if faults.slow_collective in kinds and program.name not in ("transposes", "master_workers"):
        # Only steps of a few milliseconds notice how a few numbers are reduced.
        program.bytes = round(log_uniform(chance, 200, 4000))
    pilot = run_pilot(twin)
    work = pilot.seconds / PILOT_STEPS * (1 - share) / share
    program.work = work if lives_on_messages else max(work, step)
    return pilot


def suit_work_to(fault, at):
    """Sets the work at which a fault of fixed size has its strength, if the twin stays efficient."""
    extra = (run_pilot(at.twin.changed_by(fault.apply)).seconds - at.pilot.seconds) / PILOT_STEPS
    at.program.work = max(extra / at.strength, 4 * at.communication_seconds)


def draw_case(seed):
    chance = random.Random(seed)
    kinds = draw_fault_kinds(chance)
    name = chance.choice(
        [name for name in PROGRAMS if not any(name in faults.NOT_IN.get(k, []) for k in kinds)]
    )
    machine = draw_machine(chance, kinds, name)
    program = draw_program(chance, name, machine.ranks, kinds)
    twin = Scenario(machine, program, draw_noise(chance, seed))
    pilot = calibrate(chance, twin, kinds)
    drawn = []
    # A slow collective comes first, since it settles the work that the other's strength refers to.
    for kind in sorted(kinds, key=lambda kind: kind is not faults.slow_collective):
        at = faults.Setting(chance, twin, pilot, PILOT_STEPS, draw_strength(chance))
        drawn.append(kind(at))
        if kind is faults.slow_collective:
            suit_work_to(drawn[-1], at)
    return Case(twin, drawn)
