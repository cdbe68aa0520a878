// The words for oversubscription.
#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/matching/transport.hpp"
#include "report/findings/kinds.hpp"
#include "report/findings/launcher_options.hpp"
#include "report/text/circumstances.hpp"

namespace landfall::report {

using namespace model;
using namespace analysis;
using namespace analysis::findings;

namespace {

/// If the finding counts less than this share of the time without a CPU, its text explains the
/// rest.
constexpr double most_share_left_unsaid = 0.8;

std::string describe_capacity(const Oversubscription& crowd) {
  if (crowd.quota) {
    return fmt::format("a quota of {:.3g} CPUs", *crowd.quota);
  }
  return crowd.cores == crowd.hardware_threads || crowd.cores == 0
             ? format_count(crowd.hardware_threads, "allowed core")
             : fmt::format("{} on {}", format_count(crowd.hardware_threads, "hardware thread"),
                           format_count(crowd.cores, "allowed core"));
}

constexpr const char* advice_on_moving =
    "No option of the launcher prevents that. Find what sets the affinity, such as a task or "
    "thread runtime, and turn its pinning off or have it choose among the CPUs that the rank was "
    "given.";

std::string describe_cpus_at_start(const Placement& placement) {
  return describe_cpus({.allowed_cpus = placement.cpus_at_start});
}

/// What a launcher could give the job on that host. An older trace shows only hardware threads.
std::uint64_t cores_available(const Placement& placement) {
  return placement.available_cores > 0 ? placement.available_cores : placement.host_cpus;
}

std::uint64_t ranks_on(const Trace& trace, HostId host) {
  return static_cast<std::uint64_t>(std::ranges::count_if(
      trace.ranks, [host](const Process& process) { return process.placement.host == host; }));
}

/// Names the ranks on the crowded host that were bound again after MPI_Init, if they had more CPUs
/// before.
void add_moves(const Trace& trace, const Finding& finding, const Oversubscription& crowd,
               FindingText& text) {
  std::vector<Rank> moved;
  std::set<std::uint32_t> at_start;
  for (const Rank rank : finding.ranks) {
    if (const Placement& own = trace.ranks[rank].placement; own.host == crowd.host) {
      const bool has_moved = !own.cpus_at_start.empty();
      const std::vector<std::uint32_t>& cpus = has_moved ? own.cpus_at_start : own.allowed_cpus;
      at_start.insert(cpus.begin(), cpus.end());
      if (has_moved) {
        moved.push_back(rank);
      }
    }
  }
  if (moved.empty() || crowd.quota || at_start.size() <= crowd.hardware_threads) {
    return;
  }
  const Placement& first = trace.ranks[moved.front()].placement;
  text.title = "Ranks moved onto the same CPUs after MPI_Init";
  text.summary +=
      fmt::format(" They had {} when MPI_Init returned, but {} moved after that{}from {} to {}.",
                  format_count(at_start.size(), "CPU"), format_ranks(moved),
                  moved.size() == 1 ? ", " : ": " + format_rank(moved.front()) + " ",
                  describe_cpus_at_start(first), describe_cpus(first));
  text.advice = advice_on_moving;
  text.evidence.push_back({"moved_ranks", moved});
}

/// Whether the host has free cores that the ranks' binding keeps them from using.
bool is_held_by_binding(const Trace& trace, const Finding& finding, const Oversubscription& crowd) {
  const auto member = std::ranges::find(
      finding.ranks, crowd.host, [&](Rank rank) { return trace.ranks[rank].placement.host; });
  return !crowd.quota && member != finding.ranks.end() &&
         cores_available(trace.ranks[*member].placement) > crowd.cores;
}

void add_crowding(const Trace& trace, const Finding& finding, const Oversubscription& crowd,
                  FindingText& text) {
  text.summary = fmt::format("{} {} {} on {}, {:.3g} to a core", format_count(crowd.ranks, "rank"),
                             crowd.ranks == 1 ? "has" : "share", describe_capacity(crowd),
                             trace.definitions.hosts[crowd.host].name, crowd.ranks_per_core);
  if (crowd.crowded_hosts > 1) {
    text.summary +=
        fmt::format(", and {} {} crowded too", format_count(crowd.crowded_hosts - 1, "other host"),
                    crowd.crowded_hosts == 2 ? "is" : "are");
  }
  text.summary += '.';
  text.advice = fmt::format(
      "Run at most {} there, or give the job more CPUs{}.",
      format_count(static_cast<std::uint64_t>(std::max(1.0, crowd.usable_cpus)), "rank"),
      is_held_by_binding(trace, finding, crowd) ? " or a wider binding" : "");
  text.evidence = {{"ranks_per_core", crowd.ranks_per_core},
                   {"ranks_on_host", crowd.ranks},
                   {"allowed_cores", crowd.cores},
                   {"allowed_hardware_threads", crowd.hardware_threads},
                   {"hosts", crowd.crowded_hosts}};
  if (crowd.quota) {
    text.evidence.push_back({"cpu_quota", *crowd.quota});
  }
}

void add_waits(const Finding& finding, const CpuTotals& totals, FindingText& text) {
  const double share_off_cpu = share(totals.off_cpu, totals.working);
  text.summary += fmt::format(
      " {} {} ready to run but had no CPU for {} of the time ({}{}), with {} involuntary switches "
      "and {}.",
      capitalised(format_ranks(finding.ranks)), was_or_were(finding.ranks),
      format_percent(share_off_cpu), format_duration(totals.off_cpu), summed_over(finding.ranks),
      format_count(totals.involuntary_switches), format_count(totals.migrations, "migration"));
  if (share(finding.time, totals.off_cpu) < most_share_left_unsaid) {
    text.summary += fmt::format(" Only {} of that counts here; the rest was spent waiting anyway.",
                                format_duration(finding.time));
  }
  text.evidence.insert(text.evidence.end(), {{"run_queue_wait_s", totals.off_cpu},
                                             {"share_off_cpu", share_off_cpu},
                                             {"involuntary_switches", totals.involuntary_switches},
                                             {"migrations", totals.migrations}});
}

void add_yielding(const Transport& transport, const Oversubscription& crowd, FindingText& text) {
  if (!transport.setting("mpi_yield_when_idle")) {
    return;
  }
  const bool yields = transport.is_on("mpi_yield_when_idle");
  text.evidence.push_back({"yield_when_idle", yields});
  text.summary += yields ? " Idle ranks already yield their CPU (mpi_yield_when_idle is on)."
                         : " Idle ranks spin on their CPU (mpi_yield_when_idle is off).";
  if (!yields && !crowd.quota) {
    text.advice += " Failing that, --mca mpi_yield_when_idle 1 makes idle ranks give way.";
  }
}

std::string advice_on_threads(const Trace& trace, const Placement& placement,
                              std::uint64_t threads) {
  const std::uint64_t ranks = ranks_on(trace, placement.host);
  const std::uint64_t cores = cores_available(placement);
  if (placement.cpu_quota && *placement.cpu_quota < static_cast<double>(threads)) {
    return "Run fewer threads, as with OMP_NUM_THREADS, or give the job a larger CPU quota.";
  }
  if (placement.cpus_at_start.size() >= threads) {
    return advice_on_moving;
  }
  if (placement.allowed_cpus.size() < placement.host_cpus && ranks * threads <= cores) {
    return fmt::format("Give each rank a CPU for each thread, {} or {}.",
                       way_to_give_cpus(trace.run, threads), way_to_unbind(trace.run));
  }
  return fmt::format(
      "The job has {} there, for {} of {} threads. Run fewer threads, as with OMP_NUM_THREADS, or "
      "fewer ranks on each host.",
      format_count(cores, "core"), format_count(ranks, "rank"), threads);
}

std::string advice_on_others(const Trace& trace, const Placement& placement) {
  const std::string look = "See what else runs there, such as another job with the same binding.";
  if (!placement.cpus_at_start.empty()) {
    return look + " The rank moved there after it began. " + advice_on_moving;
  }
  // Where the ranks have every core that there is, the loss would only move to another of them.
  return ranks_on(trace, placement.host) < cores_available(placement)
             ? fmt::format("{} Bind to free CPUs, or unbind the ranks {}.", look,
                           way_to_unbind(trace.run))
             : look +
                   " The job has no core to spare on that host, so stop that or run fewer ranks.";
}

}  // namespace

FindingText phrase(const Trace& trace, const Finding& finding, const Oversubscription& crowd) {
  FindingText text{.title = "More ranks than CPUs", .on_gain = "with a CPU for each rank"};
  add_crowding(trace, finding, crowd, text);
  add_moves(trace, finding, crowd, text);
  add_waits(finding, crowd.totals, text);
  add_yielding(Transport(trace), crowd, text);
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const SharedCpu& shared) {
  const Placement& placement = trace.ranks[shared.rank].placement;
  const std::size_t cpus = placement.allowed_cpus.size();
  const bool is_bound = cpus < placement.host_cpus;
  const auto threads = static_cast<std::uint64_t>(std::max(2.0, std::round(shared.busy_threads)));
  FindingText text{.on_gain = "with a CPU for each thread"};
  text.summary =
      fmt::format("{} {} {} of the {} on {}", capitalised(format_rank(shared.rank)),
                  is_bound ? "is bound to" : "may use", describe_cpus(placement),
                  format_count(placement.host_cpus), trace.definitions.host_name(placement.host));
  if (!placement.cpus_at_start.empty()) {
    text.summary +=
        fmt::format(" (it had {} when MPI_Init returned)", describe_cpus_at_start(placement));
  }
  if (shared.with_own_threads) {
    text.title = "A rank's threads share too few CPUs";
    text.summary += fmt::format(", and about {} of its threads want one.", threads);
    text.advice = advice_on_threads(trace, placement, threads);
  } else {
    text.title = "Something outside the job takes a bound rank's CPU";
    text.summary +=
        ". No other rank or thread of the job accounts for the time that it lacks there.";
    text.advice = advice_on_others(trace, placement);
  }
  text.evidence = {
      {"shared_with", std::string(shared.with_own_threads ? "own_threads" : "other_processes")},
      {"allowed_hardware_threads", std::uint64_t{cpus}},
      {"host_hardware_threads", std::uint64_t{placement.host_cpus}},
      {"busy_threads", shared.busy_threads}};
  add_waits(finding, shared.totals, text);
  return text;
}

}  // namespace landfall::report
