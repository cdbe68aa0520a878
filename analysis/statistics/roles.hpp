// Groups the ranks that run different code, such as a master and its workers.
#pragma once

#include <optional>
#include <vector>

#include "analysis/statistics/efficiency.hpp"

namespace landfall::analysis {

struct Role {
  std::vector<model::Rank> ranks;
  CallSite busiest;  ///< The most frequent of the calls that set this role apart.
  model::Duration mean_computing{};
  model::Duration mean_in_mpi{};
  std::optional<PopEfficiencies> pop;  ///< Among its own ranks.
};

/// The largest first; empty where all ranks play one role. `times` are those to be judged.
/// Collective.
std::vector<Role> find_roles(const model::Trace& trace,
                             const model::Column<model::Rank, RankTime>& times,
                             const model::Progress& progress = {},
                             const shards::Exchange& exchange = {});

/// Null if the rank has none.
const Role* role_played(const std::vector<Role>& roles, model::Rank rank);

/// Whether `role` is a few ranks that hardly compute, such as a master that hands out tasks. They
/// are idle by design, and do not count as an imbalance.
bool is_master_role(const std::vector<Role>& roles, const Role& role);
/// Whether the rank plays such a role.
bool is_master(const std::vector<Role>& roles, model::Rank rank);
/// Whether there is such a role. Tasks are then taken to be scheduled dynamically, so that a
/// quicker worker gets more of them.
bool has_master(const std::vector<Role>& roles);

}  // namespace landfall::analysis
