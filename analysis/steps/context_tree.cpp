#include "analysis/steps/context_tree.hpp"

#include <map>
#include <unordered_map>

namespace landfall::analysis::steps {

using namespace model;

CallingContextTree::CallingContextTree(const Trace& trace, const Process& of_process,
                                       IdRange<CallId> ids)
    : definitions(trace.definitions), process(of_process), calls(ids) {
  std::unordered_map<CallSite, PlaceId, HashCallSite> known;
  std::vector<CallSite> sites;
  places_.reserve(calls.size());
  for (const CallId call : calls) {
    const CallSite site = site_of(call);
    const auto [entry, is_new] = known.try_emplace(site);
    if (is_new && !is_poll(definitions.regions[site.region])) {
      entry->second = PlaceId(sites.size());
      sites.push_back(site);
    }
    places_.push_back(entry->second);
  }
  add_nodes(sites);
  // From the order of their first calls to that of the tree.
  const std::size_t first_leaf = nodes.size() - sites.size();
  for (PlaceId& place : places_) {
    place = place.valid() ? nodes[NodeId(first_leaf + place.index())].places.first : place;
  }
  count_entries();
}

void CallingContextTree::add_nodes(const std::vector<CallSite>& sites) {
  std::map<PathId, NodeId> frames;
  for (const CallSite site : sites) {
    for (PathId path = site.path; path.valid() && frames.try_emplace(path).second;) {
      path = definitions.paths[path].parent;
    }
  }
  const NodeId root = nodes.add({});
  const auto node_of = [&](PathId path) { return path.valid() ? frames.at(path) : root; };
  for (auto& [path, id] : frames) {
    id = nodes.add({.parent = node_of(definitions.paths[path].parent), .site = {.path = path}});
  }
  for (const CallSite site : sites) {
    nodes.add({.parent = node_of(site.path), .site = site});
  }

  Column<NodeId, std::uint32_t> sizes(nodes.size());
  for (NodeId id(nodes.size() - 1); id != root; id = id.previous()) {
    sizes[id] += nodes[id].site.region.valid() ? 1 : 0;
    sizes[nodes[id].parent] += sizes[id];
  }
  // A node's range grows to its size as its children take their parts of it.
  leaves.resize(sites.size());
  for (const NodeId id : IdRange<NodeId>{root.next(), NodeId(nodes.size())}) {
    Node& node = nodes[id];
    PlaceId& taken = nodes[node.parent].places.last;
    node.places = {taken, node.site.region.valid() ? taken.next() : taken};
    if (node.site.region.valid()) {
      leaves[taken] = id;
    }
    taken = PlaceId(taken.index() + std::size_t{sizes[id]});
  }
}

void CallingContextTree::count_entries() {
  PlaceId previous;
  for (const CallId call : calls) {
    const PlaceId place = place_of(call);
    if (!place.valid()) {
      continue;
    }
    NodeId id = leaves[place];
    do {
      Node& node = nodes[id];
      if (++node.entries <= 2) {
        (node.entries == 1 ? node.first_entry : node.second_entry) = call;
      }
      node.last_entry = call;
      id = node.parent;
    } while (id.valid() && !nodes[id].places.contains(previous));
    previous = place;
  }
}

std::vector<CallId> CallingContextTree::entries_of(const Node& node) const {
  std::vector<CallId> entries;
  entries.reserve(node.entries);
  bool inside = false;
  for (const CallId call : IdRange<CallId>{node.first_entry, node.last_entry.next()}) {
    if (const PlaceId place = place_of(call); place.valid()) {
      const bool was_inside = std::exchange(inside, node.places.contains(place));
      if (inside && (!was_inside || node.site.region.valid())) {
        entries.push_back(call);
      }
    }
  }
  return entries;
}

CallSite CallingContextTree::callee_of(const Node& node, CallId call) const {
  const Node* callee = &nodes[leaves[place_of(call)]];
  while (callee != &node && &nodes[callee->parent] != &node &&
         nodes[callee->parent].entries != node.entries) {
    callee = &nodes[callee->parent];
  }
  return callee->site;
}

}  // namespace landfall::analysis::steps
