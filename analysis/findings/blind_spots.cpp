#include "analysis/findings/detectors.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

bool is_part_of_unfinished_job(const Trace& trace) {
  const bool all_ranks = std::all_of(trace.ranks.begin(), trace.ranks.end(),
                                     [](const Process& process) { return process.selected; });
  return trace.run.ending == RunEnding::incomplete &&
         (!all_ranks || trace.loaded.end < trace.duration);
}

/// Whether much unknown time is left that no finding has explained. Collective.
bool has_much_unknown_time(const Context& context) {
  Duration working{};
  for (const RankTime& time : context.efficiency.ranks) {
    working += time.working.length();
  }
  const Duration much = std::max(least_time, scaled(working, least_share_of_cause));
  if (context.split.unknown < much) {
    return false;
  }
  Duration explained{};
  for (const Rank rank : context.trace.local_ranks()) {
    for (const WaitState& state : context.split.wait_states[rank]) {
      if (state.reason == Reason::unknown) {
        explained += context.claimed(rank, state.range);
      }
    }
  }
  return context.split.unknown - context.exchange.sum(explained) >= much;
}

std::optional<BlindSpot> blind_spot_on_cpus(const Context& context) {
  bool sampled = false;
  std::vector<Rank> disturbed;
  CpuTotals sum;
  for (const Rank rank : context.trace.ranks.ids()) {
    const std::optional<CpuTotals>& totals = context.cpu.totals[rank];
    sampled = sampled || totals;
    const bool is_explained =
        std::ranges::any_of(context.analysis.findings, [rank](const Finding& finding) {
          return finding.kind == Kind::oversubscription &&
                 std::ranges::binary_search(finding.ranks, rank);
        });
    if (totals && !is_explained && !context.cpu.is_crowded(rank) && totals->off_cpu >= least_time &&
        share(totals->off_cpu, totals->working) >= least_share_taken_by_others) {
      disturbed.push_back(rank);
      sum += *totals;
    }
  }
  if (!sampled) {
    return NoSchedulerSamples();
  }
  if (disturbed.empty()) {
    return std::nullopt;
  }
  return CpusTakenByOthers{disturbed, share(sum.off_cpu, sum.working)};
}

}  // namespace

std::vector<BlindSpot> find_blind_spots(const Context& context) {
  std::vector<BlindSpot> spots = context.blind_spots;
  if (!context.efficiency.pop) {
    return spots;
  }
  if (is_part_of_unfinished_job(context.trace)) {
    spots.emplace_back(PartOfUnfinishedJob());
  }
  if (const std::vector<Rank>& ranks = context.efficiency.unrecorded_ends; !ranks.empty()) {
    UnrecordedEnds ends{ranks, never};
    for (const Rank rank : ranks) {
      ends.first = std::min(ends.first, context.trace.ranks[rank].recorded.end);
    }
    spots.emplace_back(std::move(ends));
  }
  if (context.trace.run.timing != Timing::exact) {
    spots.emplace_back(CoarseTiming{context.trace.run.timing});
  }
  if (has_much_unknown_time(context)) {
    spots.emplace_back(UnknownPeers{context.split.unknown});
  }
  if (std::optional<BlindSpot> spot = blind_spot_on_cpus(context)) {
    spots.push_back(std::move(*spot));
  }
  return spots;
}

}  // namespace landfall::analysis::findings
