// From a rank in a communicator, as records name it, to a rank of MPI_COMM_WORLD.
#pragma once

#include <span>
#include <vector>

#include "formats/otf2/read/layout.hpp"

namespace landfall::formats::otf2 {

/// A communicator as one of its members sees it.
struct Peers {
  model::CommunicatorId communicator;  ///< Invalid if it is undefined, or the rank is no member.
  std::span<const model::Rank> ranks;  ///< The remote group of an inter-communicator.

  /// Invalid beyond the group's end.
  model::Rank operator[](std::uint32_t index) const {
    return index < ranks.size() ? ranks[index] : model::Rank();
  }
};

class Communicators {
 public:
  /// Adds MPI's groups and communicators to `definitions`, which must outlive this.
  Communicators(const GlobalDefinitions& all, const std::vector<ProcessLayout>& layout,
                model::Definitions& definitions);

  Peers seen_by(model::Rank rank, OTF2_CommRef ref) const;
  /// The first communicator that has every rank; invalid if there is none.
  model::CommunicatorId of_all_ranks() const { return of_all_ranks_; }

 private:
  struct GroupIndex {
    std::vector<model::Rank> sorted;
    bool global_members = false;  ///< Records name world ranks, not places in the group.
  };

  bool contains(model::GroupId group, model::Rank rank) const;

  const model::Definitions& definitions_;
  std::vector<model::Rank> world_;
  model::Column<model::GroupId, GroupIndex> groups_;
  RefMap<model::CommunicatorId> ids_;
  model::CommunicatorId of_all_ranks_;
};

}  // namespace landfall::formats::otf2
