#include "analysis/hangs/pulse.hpp"

#include <algorithm>

namespace landfall::analysis {

using namespace model;

std::optional<Duration> time_stuck(const Pulse& pulse, Duration staleness) {
  Duration shortest = Duration::max();
  for (const RankPulse& rank : pulse) {
    if (rank.state < RankPulse::State::polling) {
      return std::nullopt;
    }
    shortest = std::min(shortest, rank.for_at_least - (rank.may_be_stale ? staleness : Duration()));
  }
  // Where all are in MPI_Finalize, they may be writing their trace.
  return std::ranges::any_of(pulse, &RankPulse::is_stuck) ? std::optional(shortest) : std::nullopt;
}

Rank awaited_rank(const Pulse& pulse) {
  // In shares of the time. Ranks that are in step differ by less from one look to the next.
  constexpr double least_lead = 0.2;
  std::vector<std::pair<double, Rank>> shares;
  for (const Rank rank : pulse.ids()) {
    const RankPulse& own = pulse[rank];
    if (own.state == RankPulse::State::unknown) {
      return {};
    }
    if (own.state != RankPulse::State::ended) {
      shares.emplace_back(own.state >= RankPulse::State::polling ? 1 : own.share_in_mpi, rank);
    }
  }
  std::ranges::sort(shares);
  return shares.size() > 1 && shares[1].first - shares[0].first >= least_lead ? shares[0].second
                                                                              : Rank();
}

}  // namespace landfall::analysis
