#include "analysis/threads/hybrid_efficiency.hpp"

#include <algorithm>

#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis {

using namespace model;

TeamLoss TeamLoss::of(const TeamPart& part, double cores) {
  const Duration at_work = part.main_at_work + part.others_at_work;
  return {std::max(scaled(part.length(), cores) - at_work, Duration::zero()),
          is_negligible(part.others_at_work, part.main_at_work)};
}

std::optional<HybridEfficiencies> measure_hybrid_efficiency(const Trace& trace,
                                                            const Efficiency& efficiency,
                                                            const Column<Rank, RankCores>& cores,
                                                            const shards::Exchange& exchange) {
  const std::optional<PopEfficiencies> pop = efficiency.of_the_run();
  if (!pop || std::ranges::all_of(cores, [](const RankCores& own) { return own.team == 1; })) {
    return std::nullopt;
  }
  Duration outside{};
  Duration serial{};
  Duration lost{};
  for (const Rank rank : trace.local_ranks()) {
    const RankTime& time = efficiency.ranks[rank];
    outside += time.computing * cores[rank].team;
    if (cores[rank].team > 1) {
      const Team team(trace.definitions, trace.ranks[rank], time.working);
      for (const auto& entry : team.parts()) {
        const TeamLoss loss = TeamLoss::of(entry.second, cores[rank].team);
        lost += loss.time;
        serial += loss.is_serial ? loss.time : Duration::zero();
      }
    }
  }
  outside = exchange.sum(outside);
  const double threads = std::max(0.0, 1 - share(exchange.sum(lost), outside));
  const double serial_regions = std::max(0.0, 1 - share(exchange.sum(serial), outside));
  return HybridEfficiencies{pop->parallel * threads, threads, serial_regions,
                            serial_regions > 0 ? threads / serial_regions : 1};
}

}  // namespace landfall::analysis
