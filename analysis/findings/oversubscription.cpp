// More ranks than CPUs share a host, a binding or a quota, and they wait for each other's CPUs.
#include <set>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/phrases.hpp"
#include "analysis/findings/survey.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// The ranks of a healthy run on a shared machine can wait a tenth of their time for a CPU.
constexpr double least_share_off_cpu = 0.15;
/// The worst instance spans this many samples, enough to show ranks taking turns.
constexpr std::size_t samples_shown = 4;

/// Where the finding counts less than this much of the time without a CPU, it says why.
constexpr double most_share_left_unsaid = 0.8;

/// The crowded ranks of one host.
struct Crowd {
  HostId host;
  std::vector<Rank> ranks;  ///< Whether or not their calls were recorded and loaded.
  Duration off_cpu{};       ///< Without the time that another finding explains.
  Duration most_on_one_rank{};
  Rank worst_rank;
};

std::vector<Crowd> starved_crowds(const Context& context) {
  std::map<HostId, Crowd> by_host;
  for (const Rank rank : context.trace.ranks.ids()) {
    if (!context.is_crowded(rank)) {
      continue;
    }
    const Process& process = context.trace.ranks[rank];
    const RunQueue queue = run_queue_of(process);
    const TimeRange working = context.efficiency.ranks[rank].working;
    Duration off_cpu{};
    for_each_outside(context.claims(rank), working,
                     [&](TimeRange part) { off_cpu += queue.estimate(part); });
    Crowd& crowd = by_host[process.placement.host];
    crowd.host = process.placement.host;
    crowd.ranks.push_back(rank);
    crowd.off_cpu += off_cpu;
    if (off_cpu > crowd.most_on_one_rank) {
      crowd.most_on_one_rank = off_cpu;
      crowd.worst_rank = rank;
    }
  }
  std::vector<Crowd> crowds;
  for (auto& entry : by_host) {
    if (entry.second.most_on_one_rank >= context.threshold(least_share_off_cpu)) {
      crowds.push_back(std::move(entry.second));
    }
  }
  std::stable_sort(crowds.begin(), crowds.end(),
                   [](const Crowd& a, const Crowd& b) { return a.off_cpu > b.off_cpu; });
  return crowds;
}

struct Capacity {
  std::uint64_t cpus = 0;  ///< Hardware threads.
  std::uint64_t cores = 0;
  std::optional<double> quota;  ///< Only if it is what limits them.

  std::string words() const {
    if (quota) {
      return fmt::format("a quota of {:.3g} CPUs", *quota);
    }
    return cores == cpus || cores == 0
               ? format_count(cpus, "allowed core")
               : fmt::format("{} on {}", format_count(cpus, "hardware thread"),
                             format_count(cores, "allowed core"));
  }
};

Capacity capacity_of(const Trace& trace, const Crowd& crowd) {
  std::set<std::uint32_t> cpus;
  std::set<std::uint32_t> cores;
  std::map<std::string_view, double> quotas;
  for (const Rank rank : crowd.ranks) {
    const Placement& placement = trace.ranks[rank].placement;
    cpus.insert(placement.allowed_cpus.begin(), placement.allowed_cpus.end());
    cores.insert(placement.cores.begin(), placement.cores.end());
    if (placement.cpu_quota) {
      quotas[placement.quota_group] = *placement.cpu_quota;
    }
  }
  double quota = 0;
  for (const auto& entry : quotas) {
    quota += entry.second;
  }
  const bool limits = quota > 0 && (cpus.empty() || quota < static_cast<double>(cpus.size()));
  return {cpus.size(), cores.size(), limits ? std::optional(quota) : std::nullopt};
}

/// The scheduler's counters over the working time of `ranks`.
struct Counters {
  Duration working{};
  Duration off_cpu{};
  std::uint64_t switches = 0;
  std::uint64_t migrations = 0;
};

Counters counters_of(const Context& context, std::span<const Rank> ranks) {
  Counters counters;
  for (const Rank rank : ranks) {
    const RunQueue queue = run_queue_of(context.trace.ranks[rank]);
    const TimeRange working = context.efficiency.ranks[rank].working;
    counters.working += working.length();
    counters.off_cpu += queue.estimate(working);
    const std::span<const CpuSample> samples = queue.samples();
    for (std::size_t next = 1; next < samples.size(); ++next) {
      const CpuSample& before = samples[next - 1];
      if (working.overlap({before.time, samples[next].time}) > Duration::zero()) {
        counters.switches += samples[next].involuntary_switches - before.involuntary_switches;
        counters.migrations += samples[next].migrations - before.migrations;
      }
    }
  }
  return counters;
}

/// The few samples over which a rank waited longest.
TimeRange worst_range(const Context& context, Rank rank) {
  const RunQueue queue = run_queue_of(context.trace.ranks[rank]);
  const std::span<const CpuSample> samples = queue.samples();
  TimeRange worst;
  Duration most = Duration::min();
  for (std::size_t first = 0; first + 1 < samples.size(); ++first) {
    const std::size_t last = std::min(first + samples_shown, samples.size() - 1);
    const TimeRange range =
        clipped({samples[first].time, samples[last].time}, context.efficiency.ranks[rank].working);
    if (const Duration wait = queue.estimate(range); wait > most) {
      most = wait;
      worst = range;
    }
  }
  return worst;
}

/// Points the finding at the longest call of `rank` within `range`.
void add_calls(const Trace& trace, Rank rank, TimeRange range, Finding& finding) {
  const Process& process = trace.ranks[rank];
  Group calls;
  for (const Thread& thread : process.threads) {
    for (const CallId id : process.calls.overlapping(thread.calls, range)) {
      if (const Duration time = process.calls.range(id).overlap(range); time > Duration::zero()) {
        calls.add(trace, {.call = {rank, id}, .time = time});
      }
    }
  }
  if (calls.count > 0) {
    finding.calls = {calls.worst.call};
    finding.sites = {call_site_of(trace, calls.worst.call)};
  }
}

/// Those ranks of the crowds whose time the trace shows, in rising order.
std::vector<Rank> recorded_ranks(const Trace& trace, std::span<const Crowd> crowds) {
  std::vector<Rank> ranks;
  for (const Crowd& crowd : crowds) {
    std::copy_if(crowd.ranks.begin(), crowd.ranks.end(), std::back_inserter(ranks),
                 [&](Rank rank) { return !run_queue_of(trace.ranks[rank]).samples().empty(); });
  }
  std::sort(ranks.begin(), ranks.end());
  return ranks;
}

/// `crowds` has the worst first.
void tell_of_crowding(const Trace& trace, std::span<const Crowd> crowds, const Capacity& capacity,
                      Finding& finding) {
  const Crowd& worst = crowds.front();
  const double usable = capacity.quota.value_or(static_cast<double>(capacity.cpus));
  const double cores =
      capacity.quota || capacity.cores == 0 ? usable : static_cast<double>(capacity.cores);
  const double per_core = static_cast<double>(worst.ranks.size()) / cores;
  finding.summary =
      fmt::format("{} {} {} on {}, {:.3g} to a core", format_count(worst.ranks.size(), "rank"),
                  worst.ranks.size() == 1 ? "has" : "share", capacity.words(),
                  trace.definitions.hosts[worst.host].name, per_core);
  if (crowds.size() > 1) {
    finding.summary +=
        fmt::format(", and {} {} crowded too", format_count(crowds.size() - 1, "other host"),
                    crowds.size() == 2 ? "is" : "are");
  }
  finding.summary += '.';
  finding.advice =
      fmt::format("Run at most {} there, or give the job more CPUs{}.",
                  format_count(static_cast<std::uint64_t>(std::max(1.0, usable)), "rank"),
                  capacity.quota ? "" : " or a wider binding");
  finding.evidence = {{"ranks_per_core", per_core},
                      {"ranks_on_host", std::uint64_t{worst.ranks.size()}},
                      {"allowed_cores", capacity.cores},
                      {"allowed_hardware_threads", capacity.cpus},
                      {"hosts", std::uint64_t{crowds.size()}}};
  if (capacity.quota) {
    finding.evidence.push_back({"cpu_quota", *capacity.quota});
  }
}

void tell_of_waits(const Counters& counters, Finding& finding) {
  const double share_off_cpu = share(counters.off_cpu, counters.working);
  finding.summary += fmt::format(
      " {} {} ready to run but had no CPU for {} of the time ({}{}), with {} involuntary switches "
      "and {}.",
      capitalised(format_ranks(finding.ranks)), finding.ranks.size() == 1 ? "was" : "were",
      format_percent(share_off_cpu), format_duration(counters.off_cpu), summed_over(finding.ranks),
      format_count(counters.switches), format_count(counters.migrations, "migration"));
  if (share(finding.time, counters.off_cpu) < most_share_left_unsaid) {
    finding.summary +=
        fmt::format(" Only {} of that counts here; the rest was spent waiting anyway.",
                    format_duration(finding.time));
  }
  finding.evidence.insert(finding.evidence.end(), {{"run_queue_wait_s", counters.off_cpu},
                                                   {"share_off_cpu", share_off_cpu},
                                                   {"involuntary_switches", counters.switches},
                                                   {"migrations", counters.migrations}});
}

void tell_of_yielding(const Transport& transport, const Capacity& capacity, Finding& finding) {
  if (!transport.setting("mpi_yield_when_idle")) {
    return;
  }
  const bool yields = transport.is_on("mpi_yield_when_idle");
  finding.evidence.push_back({"yield_when_idle", yields});
  finding.summary += yields ? " Idle ranks already yield their CPU (mpi_yield_when_idle is on)."
                            : " Idle ranks spin on their CPU (mpi_yield_when_idle is off).";
  if (!yields && !capacity.quota) {
    finding.advice += " Failing that, --mca mpi_yield_when_idle 1 makes idle ranks give way.";
  }
}

}  // namespace

std::vector<Finding> find_oversubscription(Context& context) {
  const std::vector<Crowd> crowds = starved_crowds(context);
  if (crowds.empty()) {
    return {};
  }
  const Trace& trace = context.trace;
  const Crowd& worst = crowds.front();
  Finding finding{.kind = Kind::oversubscription,
                  .title = "More ranks than CPUs",
                  .ranks = recorded_ranks(trace, crowds),
                  .worst = worst_range(context, worst.worst_rank)};
  for (const Crowd& crowd : crowds) {
    finding.time += crowd.off_cpu;
  }
  add_calls(trace, worst.worst_rank, finding.worst, finding);

  const Capacity capacity = capacity_of(trace, worst);
  tell_of_crowding(trace, crowds, capacity, finding);
  tell_of_waits(counters_of(context, finding.ranks), finding);
  tell_of_yielding(context.transport, capacity, finding);
  return {finding};
}

}  // namespace landfall::analysis::findings
