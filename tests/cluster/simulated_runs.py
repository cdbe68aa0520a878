"""Simulated runs on disk: Landfall's archive, a plain one, and the truth about both."""

import functools
import hashlib
import json
import random
import shutil
from dataclasses import dataclass
from pathlib import Path

import named_cases
from drawn_cases import draw_case
from scenarios import simulate

HERE = Path(__file__).resolve().parent
FORMS = ("own", "plain")
#: The least share of its time for which a healthy run's mean rank computes.
HEALTHY_EFFICIENCY = 0.75
#: A run is bound by communication from this share on, unless it hardly computes, like a benchmark.
BOUND_SHARE = 1 / 3
BENCHMARK_EFFICIENCY = 0.05


@dataclass(frozen=True)
class Run:
    folder: Path

    def archive(self, form):
        return self.folder / form

    @functools.cached_property
    def truth(self):
        return json.loads((self.folder / "truth.json").read_text())


@functools.cache
def generator_digest():
    """Changes with any source that decides what a run holds."""
    names = ["scenarios", "named_cases", "drawn_cases", "drawn_faults", "simulated_runs"]
    sources = [HERE / f"{name}.py" for name in names] + sorted(HERE.glob("simulator/*"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def new_numbers(machine, seed):
    """Shuffles the blocks of as many ranks as a host has cores, and the ranks within each block.

    Ranks that were consecutive on one host still are, so a placement stays as good as it was.
    """
    if seed is None:
        return list(range(machine.ranks))
    chance, cores = random.Random(seed), machine.cores_per_host
    blocks = chance.sample(range(0, machine.ranks, cores), machine.ranks // cores)
    return [first + core for first in blocks for core in chance.sample(range(cores), cores)]


def health_of(result):
    if result.efficiency >= HEALTHY_EFFICIENCY:
        return "healthy"
    is_bound = result.communication_share >= BOUND_SHARE
    if is_bound and result.efficiency >= BENCHMARK_EFFICIENCY:
        return "communication_bound"
    return "inefficient"


def truth_of_fault(fault, result, without, numbers, time_scale):
    gain = result.seconds - without.seconds
    return {
        "name": fault.name,
        "kind": fault.kind,
        "culprit_ranks": sorted(numbers[rank] for rank in fault.culprit_ranks),
        "culprit_hosts": sorted(fault.culprit_hosts),
        "function": fault.function,
        "first_step": fault.first_step,
        "gain_s": gain * time_scale,
        "gain_share": gain / result.seconds,
        "restores_twin": fault.restores_twin,
        "twin_spreads_work": fault.twin_spreads_work,
    }


def write_run(case, folder, time_scale=1, renumbering=None):
    """Writes a case into a new folder. Each fault's gain is that of removing it alone."""
    scenario = case.scenario()
    machine, program = scenario.machine, scenario.program
    numbers = new_numbers(machine, renumbering)
    folder.mkdir(parents=True)
    common = {"time_scale": time_scale, "numbers": numbers}
    result = simulate(
        scenario,
        [{"folder": str(folder / form), "is_plain": form == "plain", **common} for form in FORMS],
    )
    faults = [
        truth_of_fault(fault, result, simulate(case.scenario(without=fault)), numbers, time_scale)
        for fault in case.faults
    ]
    clocks = [
        {
            "rank": numbers[rank],
            "host": machine.host_names[machine.host_of_rank[rank]],
            "working_s": (clock["finalize_entered"] - clock["init_returned"]) * time_scale,
            "computing_s": clock["computing"] * time_scale,
        }
        for rank, clock in enumerate(result.clocks)
    ]
    truth = {
        "generator": generator_digest(),
        "program": program.name,
        "style": program.style,
        "grid": program.grid,
        "steps": program.steps,
        "message_bytes": program.bytes,
        "hosts": len(machine.host_names),
        "hosts_per_rack": machine.hosts_per_rack,
        "gigabits": max(machine.link_bandwidths) * 8 / 1e9 / time_scale,
        "working_s": result.seconds * time_scale,
        "efficiency": result.efficiency,
        "communication_share": result.communication_share,
        "health": health_of(result),
        "faults": sorted(faults, key=lambda fault: -fault["gain_s"]),
        "ranks": sorted(clocks, key=lambda clock: clock["rank"]),
    }
    # It comes last, and whole, so that it marks a complete run.
    draft = folder / "truth.draft"
    draft.write_text(json.dumps(truth, indent=1) + "\n")
    draft.rename(folder / "truth.json")
    return Run(folder)


def get_run(cache, which, time_scale=1, renumbering=None):
    """The run of a seed or of a named case. It is made unless `cache` has it from this generator."""
    is_seed = isinstance(which, int)
    if not is_seed and which not in named_cases.CASES:
        raise ValueError(f"{which} is none of {', '.join(named_cases.CASES)}")
    name = f"seed-{which}" if is_seed else which
    name += f"-times-{time_scale:g}" if time_scale != 1 else ""
    name += f"-renumbered-{renumbering}" if renumbering is not None else ""
    run = Run(Path(cache) / name)
    if (run.folder / "truth.json").exists() and run.truth["generator"] == generator_digest():
        return run
    # A folder of that name that holds something else is left alone, and write_run refuses it.
    held = {path.name for path in run.folder.glob("*")}
    if run.folder.exists() and ("truth.json" in held or held <= {*FORMS, "truth.draft"}):
        shutil.rmtree(run.folder)
    case = draw_case(which) if is_seed else named_cases.CASES[which]
    return write_run(case, run.folder, time_scale, renumbering)


def describe(run):
    truth = run.truth
    faults = [f"{fault['name']} {fault['gain_share']:.0%}" for fault in truth["faults"]]
    return (
        f"{run.folder.name}: {truth['program']} ({truth['style']}), {len(truth['ranks'])} ranks on "
        f"{truth['hosts']} hosts, {truth['gigabits']:g} Gbit/s, {truth['steps']} steps in "
        f"{truth['working_s']:.3g} s, {truth['efficiency']:.0%} efficient: "
        f"{', '.join(faults) or truth['health']}"
    )
