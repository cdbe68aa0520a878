#include "runs/compare/timing.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

namespace landfall::runs::compare {
namespace {

using model::Seconds;

/// What the scheduler says of the job's threads on one host.
struct HostUse {
  std::set<std::uint64_t> cpus;
  std::optional<double> quota;
  std::size_t ranks = 0;
  Seconds observed{};  ///< Of the thread that was observed longest.
  Seconds running{};
  Seconds queued{};

  /// Other work can have had only the CPU time that the job itself left over. More ranks than CPUs
  /// also queue behind each other, and what they leave over by sleeping shows no other work.
  Seconds queued_behind_others() const {
    if (cpus.empty()) {
      return queued;
    }
    const auto listed = static_cast<double>(cpus.size());
    const double allowed = std::min(listed, quota.value_or(listed));
    Seconds left_over = allowed * observed - running;
    if (const auto count = static_cast<double>(ranks); count > allowed) {
      const Seconds asleep = std::max(Seconds(), count * observed - running - queued);
      left_over -= asleep * allowed / count;
    }
    return std::clamp(left_over, Seconds(), queued);
  }
};

struct Queueing {
  Seconds observed{};  ///< Summed over threads, like the others.
  Seconds queued{};
  Seconds behind_others{};
};

Queueing read_queueing(const Value& root) {
  std::map<std::string, HostUse> hosts;
  std::map<std::uint64_t, std::string> host_of_rank;
  for (const Value& row : root["placement"].items()) {
    HostUse& host = hosts[host_of_rank[row["rank"].count()] = row["host"].text()];
    for (const Value& cpu : row["allowed_cpus"].items()) {
      host.cpus.insert(cpu.count());
    }
    if (const Value quota = row["cpu_quota"]) {
      host.quota = quota.number();
    }
  }
  Queueing sum;
  for (const Value& row : root["ranks"].items()) {
    if (const Value scheduler = row["scheduler"]) {
      HostUse& host = hosts[host_of_rank[row["rank"].count()]];
      const Seconds observed = scheduler["sampled_s"].duration();
      host.observed = std::max(host.observed,
                               std::min<Seconds>(observed, root["run"]["duration_s"].duration()));
      ++host.ranks;
      host.running += scheduler["cpu_time_s"].duration();
      host.queued += scheduler["run_queue_wait_s"].duration();
      sum.observed += observed;
    }
  }
  for (const auto& entry : hosts) {
    sum.queued += entry.second.queued;
    sum.behind_others += entry.second.queued_behind_others();
  }
  return sum;
}

/// The mean rank's time in the run queue, and its waiting for the ranks that were there.
std::optional<Seconds> time_without_cpu(const LoadedRun& run) {
  const Summary& summary = run.summary;
  const Value root = run.document.root();
  const Queueing queueing = read_queueing(root);
  if (queueing.observed == Seconds::zero()) {
    return std::nullopt;
  }
  if (queueing.queued == Seconds::zero()) {
    return Seconds();
  }
  Seconds lost = summary.time *
                 (summary.ledger ? summary.ledger->share_of(analysis::ledger::Heading::without_cpu)
                                 : queueing.queued / queueing.observed);
  for (const Value& cause : root["causes"].items()) {
    if (cause["kind"].text() == "without_cpu") {
      lost += cause["waiting_s"].duration() / static_cast<double>(summary.ranks);
    }
  }
  return std::min<Seconds>(lost * (queueing.behind_others / queueing.queued), summary.time);
}

}  // namespace

TimedRun time_of(const LoadedRun& run) {
  const Summary& summary = run.summary;
  TimedRun timed{summary.name,          summary.ranks,      summary.time,
                 summary.is_incomplete, summary.is_excerpt, time_without_cpu(run)};
  std::set<std::string> hosts;
  for (const Finding& finding : summary.findings) {
    if (!finding.culprit_hosts.empty() && finding.gain > model::Duration::zero()) {
      timed.by_slow_hosts += finding.gain.value_or(model::Duration());
      hosts.insert(finding.culprit_hosts.begin(), finding.culprit_hosts.end());
    }
  }
  timed.by_slow_hosts =
      std::min(timed.by_slow_hosts, timed.time - timed.without_cpu.value_or(Seconds()));
  timed.slow_hosts.assign(hosts.begin(), hosts.end());
  return timed;
}

}  // namespace landfall::runs::compare
