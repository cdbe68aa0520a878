"""Eight faults in one stencil solver, on 256 ranks and 16 hosts with links of 100 Gbit/s."""

import random

from scenarios import Case, Fault, Machine, Noise, Program, Scenario, Slowing
from scenarios import limiting, placing, setting, slowing

RANKS = 256
TWIN_SUFFIX = "_twin"
#: With this one, the pauses of "jitter" strike 43 of its 60 steps.
NOISE_SEED = 4


def solver(steps=20, work=5e-3, bytes=40_000, noise=0.01):
    program = Program("stencil", [16, 16], steps, work, bytes)
    # Every halo is sent from the program's own buffer, with no copy first.
    machine = Machine.of(hosts=16, cores=16, eager_limit=16384)
    return Scenario(machine, program, Noise(NOISE_SEED, of_stretch=noise))


def extra_work(name, ranks, factor, **others):
    change = slowing(Slowing(ranks, factor, "update_cells"))
    return Fault(
        name, "load_imbalance", change, culprit_ranks=ranks, function="update_cells", **others
    )


CASES = {
    "slow_host": Case(
        solver(), [extra_work("slow_host", list(range(80, 96)), 1.3, culprit_hosts=["n005"])]
    ),
    "slow_link": Case(
        solver(),
        [
            Fault(
                "slow_link",
                "slow_transfer",
                limiting("link_bandwidths", 9, 0.25e9),
                culprit_hosts=["n009"],
            )
        ],
    ),
    "heavy_edge": Case(solver(), [extra_work("heavy_pattern", list(range(0, RANKS, 16)), 1.4)]),
    "heavy_rank": Case(solver(work=60, noise=0.04), [extra_work("heavy_rank", [77], 1.11)]),
    "jitter": Case(
        solver(steps=60),
        [Fault("pauses", "load_imbalance", setting("pauses", chance=0.004, seconds=3e-3))],
    ),
    "funnel": Case(
        solver(),
        [
            Fault(
                "gather_in_turn",
                "serialisation",
                setting("turns", pattern="gather", function="collect_probes", bytes=100_000),
                restores_twin=False,
                culprit_ranks=[0],
                function="collect_probes",
            )
        ],
    ),
    "linear_allreduce": Case(
        solver(work=1e-4, bytes=2000),
        [
            Fault(
                "slow_collective",
                "slow_collective",
                setting("algorithms", allreduce="linear"),
                function="residual",
            )
        ],
    ),
    "scattered": Case(
        solver(bytes=500_000),
        [Fault("scattered", "placement", placing(random.Random(1).sample(range(RANKS), RANKS)))],
    ),
}
CASES |= {name + TWIN_SUFFIX: Case(case.twin, []) for name, case in CASES.items()}
