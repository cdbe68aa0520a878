#include "formats/otf2/read/definitions/layout.hpp"

#include <map>
#include <unordered_set>

#include "formats/otf2/read/check/limits.hpp"

namespace landfall::formats::otf2 {
namespace {

using namespace model;

/// The main thread of each rank.
std::vector<OTF2_LocationRef> world_of(const GlobalDefinitions& all, bool has_mpi_calls) {
  const GlobalDefinitions::Group* likely = nullptr;
  for (const GlobalDefinitions::Group& group : all.groups) {
    if (group.type != OTF2_GROUP_TYPE_COMM_LOCATIONS || group.members.empty()) {
      continue;
    }
    if (group.paradigm == OTF2_PARADIGM_MPI) {
      return group.members;
    }
    if (likely == nullptr && may_be_mpi(group.paradigm)) {
      likely = &group;
    }
  }
  if (!has_mpi_calls) {
    return {};
  }
  if (likely != nullptr) {
    return likely->members;
  }
  std::map<OTF2_LocationGroupRef, OTF2_LocationRef> first_threads;
  for (const auto& [id, location] : all.locations) {
    if (location.type == OTF2_LOCATION_TYPE_CPU_THREAD) {
      first_threads.insert({location.group, id});
    }
  }
  std::vector<OTF2_LocationRef> world;
  world.reserve(first_threads.size());
  for (const auto& [group, id] : first_threads) {
    world.push_back(id);
  }
  return world;
}

class Hosts {
 public:
  Hosts(const GlobalDefinitions& all, Column<HostId, Host>& hosts) : all_(all), hosts_(hosts) {}

  HostId of(OTF2_SystemTreeNodeRef parent) {
    const OTF2_SystemTreeNodeRef id = host_node(parent);
    HostId& host = known_[id];
    if (!host.valid()) {
      // EZTrace knows no hosts: its one node has the program's name, and that as its class too.
      const GlobalDefinitions::Node* node = find_in(all_.nodes, id);
      const bool named = node != nullptr && node->name != node->kind;
      host = hosts_.add({.name = named ? all_.text(node->name) : "unknown host"});
    }
    return host;
  }

 private:
  /// A process may hang under a socket or a device, and that under its host.
  OTF2_SystemTreeNodeRef host_node(OTF2_SystemTreeNodeRef start) const {
    constexpr int deepest_tree = 16;  // Also ends a cycle.
    OTF2_SystemTreeNodeRef id = start;
    for (int step = 0; step < deepest_tree && all_.nodes.contains(id); ++step) {
      const GlobalDefinitions::Node& node = all_.nodes.at(id);
      if (all_.strings[node.kind] == "node") {
        return id;
      }
      id = node.parent;
    }
    return start;
  }

  const GlobalDefinitions& all_;
  Column<HostId, Host>& hosts_;
  std::map<OTF2_SystemTreeNodeRef, HostId> known_;
};

Location location_of(const GlobalDefinitions& all, OTF2_LocationRef id) {
  const GlobalDefinitions::Location& location = all.locations.at(id);
  return {.id = id,
          .name = all.text(location.name),
          .type = location.type,
          .declared_events = location.declared_events};
}

void add_processes(const GlobalDefinitions& all, const std::vector<ProcessLayout>& layout,
                   Trace& trace) {
  Hosts hosts(all, trace.definitions.hosts);
  for (const ProcessLayout& part : layout) {
    const GlobalDefinitions::LocationGroup* group = find_in(all.location_groups, part.group);
    Process& process =
        part.rank.valid() ? trace.ranks.emplace_back() : trace.other_processes.emplace_back();
    process.name = group != nullptr ? all.text(group->name) : "";
    process.placement.host =
        hosts.of(group != nullptr ? group->node : OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  }
}

}  // namespace

std::vector<ProcessLayout> lay_out(const Archive& archive, const GlobalDefinitions& all,
                                   bool has_mpi_calls, Trace& trace) {
  const std::vector<OTF2_LocationRef> world = world_of(all, has_mpi_calls);
  enforce(limit::ranks, world.size(), archive.global_definitions());
  trace.ranks.reserve(world.size());

  std::vector<ProcessLayout> layout;
  std::map<OTF2_LocationGroupRef, std::size_t> index_of_group;
  std::unordered_set<OTF2_LocationRef> main_threads;
  for (const OTF2_LocationRef id : world) {
    ProcessLayout& part = layout.emplace_back();
    part.rank = Rank(layout.size() - 1);
    if (all.locations.contains(id) && main_threads.insert(id).second) {
      part.group = all.locations.at(id).group;
      part.locations.push_back(location_of(all, id));
      index_of_group.insert({part.group, layout.size() - 1});
    }
  }
  for (const auto& [id, location] : all.locations) {
    if (!main_threads.contains(id)) {
      const auto [entry, is_new] = index_of_group.insert({location.group, layout.size()});
      if (is_new) {
        layout.push_back({.group = location.group});
      }
      layout[entry->second].locations.push_back(location_of(all, id));
    }
  }
  add_processes(all, layout, trace);
  return layout;
}

Process& process_at(Trace& trace, std::size_t index) {
  return index < trace.ranks.size() ? trace.ranks[Rank(index)]
                                    : trace.other_processes[index - trace.ranks.size()];
}

}  // namespace landfall::formats::otf2
