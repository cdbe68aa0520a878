#include "formats/otf2/read/events/region_paths.hpp"

#include <algorithm>

namespace landfall::formats::otf2 {

using namespace model;

PathId RegionPaths::add(Node node) {
  const auto [entry, is_new] = ids_.try_emplace(node, defined_ + nodes_.size());
  if (is_new) {
    nodes_.push_back(node);
  }
  return entry->second;
}

std::vector<PathId> RegionPaths::add(const RegionPaths& other) {
  std::vector<PathId> ids;
  ids.reserve(other.nodes_.size());
  for (Node node : other.nodes_) {
    node.parent = node.parent.valid() ? ids[node.parent.index() - defined_] : PathId();
    ids.push_back(add(node));
  }
  return ids;
}

void define_region_paths(const std::vector<PathsOfProcess>& processes,
                         const Definitions& definitions, PathInterner& interner,
                         const shards::Exchange& exchange) {
  // Shards hold runs of neighbouring processes, so the order is the same for any number of them.
  const std::size_t defined = definitions.paths.size();
  RegionPaths all(defined);
  for (const PathsOfProcess& one : processes) {
    all.add(one.paths);
  }
  all = exchange.reduce(std::move(all),
                        [](RegionPaths& sum, const RegionPaths& more) { sum.add(more); });

  std::vector<PathId> final_ids;
  for (const RegionPaths::Node node : all.nodes()) {
    const SiteId site = node.line.valid()
                            ? definitions.paths[node.line].site
                            : interner.site({.function = definitions.regions[node.region].name,
                                             .kind = SiteKind::region});
    final_ids.push_back(interner.path(
        node.parent.valid() ? final_ids[node.parent.index() - defined] : PathId(), site));
  }
  for (const PathsOfProcess& one : processes) {
    const std::vector<PathId> ids = all.add(one.paths);
    if (ids.empty()) {
      continue;
    }
    const auto renumber = [&](PathId& path) {
      if (path.valid() && path.index() >= defined) {
        path = final_ids[ids[path.index() - defined].index() - defined];
      }
    };
    std::ranges::for_each(one.process->calls.path, renumber);
    for (Thread& thread : one.process->threads) {
      std::ranges::for_each(thread.file_calls, renumber, &FileCall::path);
    }
  }
}

}  // namespace landfall::formats::otf2
