#include "formats/otf2/read/definitions/communicators.hpp"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

namespace landfall::formats::otf2 {
namespace {

using namespace model;
using Group = GlobalDefinitions::Group;
using RankOfLocation = std::unordered_map<OTF2_LocationRef, Rank>;

bool lists_locations(const Group& group) {
  return group.type == OTF2_GROUP_TYPE_COMM_LOCATIONS || group.type == OTF2_GROUP_TYPE_LOCATIONS;
}

/// The groups that an MPI communicator can have. Where two share an id, that of ranks wins.
std::unordered_map<OTF2_GroupRef, const Group*> usable_groups(const GlobalDefinitions& all) {
  std::unordered_map<OTF2_GroupRef, const Group*> usable;
  for (const Group& group : all.groups) {
    const bool lists_ranks =
        group.type == OTF2_GROUP_TYPE_COMM_GROUP || group.type == OTF2_GROUP_TYPE_COMM_SELF;
    if (may_be_mpi(group.paradigm) && (lists_ranks || lists_locations(group))) {
      const Group*& known = usable[group.id];
      if (known == nullptr || (lists_ranks && lists_locations(*known))) {
        known = &group;
      }
    }
  }
  return usable;
}

std::vector<Rank> members_of(const Group& group, const RankOfLocation& ranks,
                             std::size_t world_size) {
  std::vector<Rank> members;
  members.reserve(group.members.size());
  for (const std::uint64_t member : group.members) {
    if (lists_locations(group)) {
      members.push_back(ranks.contains(member) ? ranks.at(member) : Rank());
    } else {
      members.push_back(member < world_size ? Rank(member) : Rank());
    }
  }
  return members;
}

}  // namespace

Communicators::Communicators(const GlobalDefinitions& all, const std::vector<ProcessLayout>& layout,
                             Definitions& definitions)
    : definitions_(definitions) {
  RankOfLocation ranks;
  for (const ProcessLayout& part : layout) {
    if (part.rank.valid()) {
      world_.push_back(part.rank);
    }
    for (const Location& location : part.locations) {
      ranks[location.id] = part.rank;
    }
  }

  const auto usable = usable_groups(all);
  std::unordered_map<OTF2_GroupRef, GroupId> added;
  const auto add_group = [&](OTF2_GroupRef ref) {
    GroupId& id = added[ref];
    if (!id.valid()) {
      const Group& group = *usable.at(ref);
      id = definitions.groups.add(members_of(group, ranks, world_.size()));
      groups_.add({definitions.groups[id], (group.flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0});
      std::sort(groups_[id].sorted.begin(), groups_[id].sorted.end());
    }
    return id;
  };

  for (const auto& [ref, defined] : all.communicators) {
    const bool inter = defined.other_group != OTF2_UNDEFINED_GROUP;
    if (!usable.contains(defined.group) || (inter && !usable.contains(defined.other_group))) {
      continue;
    }
    Communicator communicator{.name = all.text(defined.name)};
    if (inter || usable.at(defined.group)->type != OTF2_GROUP_TYPE_COMM_SELF) {
      communicator.group = add_group(defined.group);
    }
    if (inter) {
      communicator.other_group = add_group(defined.other_group);
    }
    const bool has_all = !inter && communicator.group.valid() &&
                         definitions.groups[communicator.group].size() == world_.size();
    ids_.front().set(ref, definitions.communicators.add(std::move(communicator)));
    if (has_all && !of_all_ranks_.valid()) {
      of_all_ranks_ = ids_.front()[ref];
    }
  }
  add_windows_and_files(all, definitions);
  if (!all.windows.empty()) {
    for (const auto& [ref, group] : usable) {
      epoch_groups_.set(ref, members_of(*group, ranks, world_.size()));
    }
  }
}

void Communicators::add_windows_and_files(const GlobalDefinitions& all, Definitions& definitions) {
  // Those of other paradigms, such as a GPU's or POSIX's, are on no communicator of MPI's.
  const auto add = [&](ContextKind kind, std::uint32_t ref, OTF2_CommRef on, std::string name) {
    if (const CommunicatorId parent = ids_.front()[on]; parent.valid()) {
      const GroupId group = definitions.communicators[parent].group;
      ids_[static_cast<std::size_t>(kind)].set(
          ref, definitions.communicators.add({std::move(name), group, GroupId(), kind}));
    }
  };
  for (const auto& [ref, window] : all.windows) {
    const std::string name = all.text(window.name);
    add(ContextKind::window, ref, window.communicator,
        name.empty() ? "window " + std::to_string(ref) : name);
  }
  for (const auto& [ref, handle] : all.file_handles) {
    const OTF2_StringRef* paradigm = find_in(all.io_paradigms, handle.paradigm);
    const OTF2_StringRef* path = find_in(all.files, handle.file);
    if (paradigm != nullptr && all.strings[*paradigm] == "MPI-IO") {
      add(ContextKind::file, ref, handle.communicator,
          path != nullptr ? std::filesystem::path(all.text(*path)).filename() : "");
    }
  }
}

bool Communicators::contains(GroupId group, Rank rank) const {
  const std::vector<Rank>& sorted = groups_[group].sorted;
  // A shortcut for the usual large group, in which rank N is at index N.
  return (rank.index() < sorted.size() && sorted[rank.index()] == rank) ||
         std::binary_search(sorted.begin(), sorted.end(), rank);
}

Peers Communicators::seen_by(Rank rank, ContextKind kind, std::uint32_t ref) const {
  const CommunicatorId id = ids_[static_cast<std::size_t>(kind)][ref];
  if (!id.valid() || !rank.valid()) {
    return {};
  }
  const Communicator& communicator = definitions_.communicators[id];
  if (!communicator.group.valid()) {
    return {id, {&world_[rank.index()], 1}};
  }
  GroupId remote = communicator.group;
  if (contains(communicator.group, rank)) {
    remote = communicator.is_inter() ? communicator.other_group : communicator.group;
  } else if (communicator.is_inter() ? !contains(communicator.other_group, rank)
                                     : !definitions_.groups[remote].empty()) {
    return {};
  }
  return {id, groups_[remote].global_members ? world_ : definitions_.groups[remote]};
}

}  // namespace landfall::formats::otf2
