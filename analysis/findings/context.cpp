#include "analysis/findings/context.hpp"

#include "analysis/code/stretches.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis::findings {

using namespace model;

Context::Context(const Trace& trace, const Analysis& analysis, const CpuWaits& cpu,
                 const DelayCosts& delays, replay::Graph& graph, const Progress& progress,
                 const shards::Exchange& exchange)
    : trace(trace),
      analysis(analysis),
      matching(analysis.matching),
      split(analysis.split),
      efficiency(analysis.efficiency),
      cpu(cpu),
      delays(delays),
      progress(progress),
      exchange(exchange),
      transport(trace),
      hosts(trace),
      best_time(run_time()),
      graph_(graph),
      claims_(trace.ranks.size()),
      claimed_before_(trace.ranks.size()) {
  for (const Rank rank : trace.local_ranks()) {
    for (const Thread& thread : trace.ranks[rank].threads) {
      claim(rank, unseen_ranges(trace.ranks[rank], thread));
    }
  }
}

std::uint32_t Context::host_count_of(CommunicatorId communicator) const {
  return std::max(static_cast<std::uint32_t>(hosts.of(communicator).size()), 1U);
}

Duration Context::threshold(double share_of_run) const {
  const bool has_majority = trace.ranks.size() >= least_for_a_majority;
  return std::max(
      scaled(run_time(), share_of_run),
      has_majority ? std::max(Duration(1), least_time / std::ssize(trace.ranks)) : least_time);
}

Duration Context::gain_of(const replay::Fix& fix) const {
  std::optional<Duration> time = graph_.known_time_with(fix);
  if (!time) {
    time = replay_with(fix).time();
    if (fix.savings.empty()) {
      graph_.known_times.emplace_back(fix, *time);
    }
  }
  return std::max(Duration::zero(), run_time() - *time);
}

Duration Context::gain_left_to(const replay::Fix& fix) const {
  const replay::Fix others = with_own_cpus().with(earlier_fixes.value_or(replay::Fix()));
  return std::min(best_time, replay_with(others).time()) - replay_with(others.with(fix)).time();
}

replay::Fix Context::with_own_cpus() const {
  replay::Savings savings(trace.ranks.size());
  for (const Rank rank : trace.local_ranks()) {
    const Column<ThreadId, Thread>& threads = trace.ranks[rank].threads;
    // Within MPI a crowded rank also waits while its peers have no CPU, which about doubles its
    // loss.
    const float peers_too = cpu.is_crowded(rank) ? 2 : 1;
    for (const ThreadId thread : threads.ids()) {
      for (const CpuLoss& loss : cpu.losses[rank][thread]) {
        savings[rank].push_back({loss.range, threads[thread].calls.first, loss.outside_mpi,
                                 std::min(1.0F, peers_too * loss.in_mpi)});
      }
    }
  }
  return replay::Fix::of(std::move(savings));
}

replay::Fix Context::with_tasks_rescheduled(const replay::Fix& fix) const {
  return has_master(analysis.roles)
             ? fix.with({.what_if = {.balanced = true}, .reschedules_tasks = true})
             : fix;
}

const ledger::WorkBaseline& Context::work() {
  if (!work_) {
    std::vector<Rank> hubs;
    for (const Finding& finding : found) {
      if (const auto* funnel = std::get_if<Funnel>(&finding.figures)) {
        hubs.push_back(funnel->hub);
      }
    }
    std::ranges::sort(hubs);
    work_.emplace(trace, analysis, cpu, hubs, progress, exchange);
  }
  return *work_;
}

const ledger::NetworkBaseline& Context::network() {
  return network_ ? *network_ : network_.emplace(trace, analysis, hosts, progress, exchange);
}

Column<Rank, Duration> Context::delay_costs_of_computing() const {
  Column<Rank, Duration> costs(trace.ranks.size());
  for (const auto& [origin, by_rank] : delays.by_origin) {
    for (const auto& [rank, cost] : by_rank) {
      costs[rank] += origin.kind == Origin::Kind::computing ? cost : Duration::zero();
    }
  }
  return shards::sum_each(exchange, std::move(costs));
}

bool Context::may_be_starved(CallRef call, TimeRange range) const {
  return cpu.is_crowded(call.rank) &&
         is_nearly_all(run_queue_of(trace, call).at_most(range), range.length());
}

Duration Context::claimed(Rank rank, TimeRange range) const {
  const std::span<const TimeRange> found = touching(claims_[rank], range);
  if (found.size() <= 2) {
    return time_within(found, range);
  }
  const auto first = static_cast<std::size_t>(found.data() - claims_[rank].data());
  const Duration inner =
      claimed_before_[rank][first + found.size() - 1] - claimed_before_[rank][first + 1];
  return found.front().overlap(range) + inner + found.back().overlap(range);
}

void Context::claim(Rank rank, const std::vector<TimeRange>& ranges) {
  if (ranges.empty()) {
    return;
  }
  claims_[rank].insert(claims_[rank].end(), ranges.begin(), ranges.end());
  unite(claims_[rank]);
  std::vector<Duration>& before = claimed_before_[rank];
  before.clear();
  before.reserve(claims_[rank].size());
  Duration sum{};
  for (const TimeRange range : claims_[rank]) {
    before.push_back(sum);
    sum += range.length();
  }
}

Parts Context::parts_within(CallRef near, TimeRange range) const {
  const Process& process = trace.ranks[near.rank];
  const IdRange<CallId> calls =
      process.calls.overlapping(process.threads[process.thread_of(near.id)].calls, range);
  PartsCursor cursor(trace, split, near.rank, calls.first);
  Parts parts;
  for (const CallId call : calls) {
    parts += cursor.parts_of(call, range);
  }
  return parts;
}

}  // namespace landfall::analysis::findings
