// Says why the ranks' work is uneven, and who is to blame.
#pragma once

#include "analysis/findings/waiting/excess_work.hpp"

namespace landfall::analysis::findings {

using TimeByRank = model::Column<model::Rank, model::Duration>;

inline bool takes_part(const Context& context, model::Rank rank) {
  return context.efficiency.ranks[rank].working.length() > model::Duration::zero();
}

/// One explanation of what even work would gain.
struct Diagnosis {
  replay::Fix fix;
  model::Duration gain{};
  std::vector<model::Rank> culprits;
  LoadImbalance figures;
};

/// `costs` is the waiting that each rank's longer computing caused. Collective.
std::vector<Diagnosis> diagnose_imbalance(Context& context, const TimeByRank& costs);

/// The shape of an imbalance that shows in the ranks' totals over the whole run.
LoadImbalance::Shape steady_shape(Context& context, const LoadImbalance& figures,
                                  const std::vector<model::Rank>& culprits,
                                  const WorkComparison& work);
/// Whether the imbalance stands clear of the noise between the run's steps. A serial section and an
/// imbalance between roles always do.
bool stands_clear(Context& context, const LoadImbalance& figures);

}  // namespace landfall::analysis::findings
