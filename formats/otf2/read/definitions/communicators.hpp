// From a rank in a communicator, as records name it, to a rank of MPI_COMM_WORLD.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "formats/otf2/read/definitions/layout.hpp"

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
  /// Adds MPI's groups, communicators, windows and files to `definitions`, which must outlive this.
  Communicators(const GlobalDefinitions& all, const std::vector<ProcessLayout>& layout,
                model::Definitions& definitions);

  Peers seen_by(model::Rank rank, model::ContextKind kind, std::uint32_t ref) const;
  /// Of a group that an epoch names. Empty if it is not defined.
  std::span<const model::Rank> members(OTF2_GroupRef ref) const { return epoch_groups_[ref]; }
  /// The first communicator that has every rank; invalid if there is none.
  model::CommunicatorId of_all_ranks() const { return of_all_ranks_; }

 private:
  struct GroupIndex {
    std::vector<model::Rank> sorted;
    bool global_members = false;  ///< Records name world ranks, not places in the group.
  };

  void add_windows_and_files(const GlobalDefinitions& all, model::Definitions& definitions);
  bool contains(model::GroupId group, model::Rank rank) const;

  const model::Definitions& definitions_;
  std::vector<model::Rank> world_;
  model::Column<model::GroupId, GroupIndex> groups_;
  std::array<RefMap<model::CommunicatorId>, 3> ids_;  ///< By ContextKind.
  RefMap<std::vector<model::Rank>> epoch_groups_;
  model::CommunicatorId of_all_ranks_;
};

}  // namespace landfall::formats::otf2
