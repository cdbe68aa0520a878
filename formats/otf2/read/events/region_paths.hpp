// Call paths from other tools' nested regions. No definition lists them, so each process collects
// its own as it is read, and they get their ids when all have been.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/path_interner.hpp"
#include "model/trace.hpp"
#include "shards/exchange.hpp"

namespace landfall::formats::otf2 {

/// Its ids are provisional. They go on from those of the paths that the archive defines.
class RegionPaths {
 public:
  /// A region, or a call's source line, inside `parent`.
  struct Node {
    model::PathId parent;
    model::RegionId region;
    model::PathId line;

    friend auto operator<=>(Node, Node) = default;
  };

  explicit RegionPaths(std::size_t defined_paths = 0) : defined_(defined_paths) {}

  model::PathId add(Node node);
  /// Returns what each of the other's nodes is here.
  std::vector<model::PathId> add(const RegionPaths& other);

  std::size_t defined() const { return defined_; }
  std::span<const Node> nodes() const { return nodes_; }

  void fields(auto& visit) { visit(defined_, nodes_, ids_); }

 private:
  std::size_t defined_;
  std::vector<Node> nodes_;
  std::map<Node, model::PathId> ids_;
};

struct PathsOfProcess {
  model::Process* process;
  RegionPaths paths;
};

/// Defines the paths of all shards, and puts their ids into this shard's calls. Collective.
void define_region_paths(const std::vector<PathsOfProcess>& processes,
                         const model::Definitions& definitions, model::PathInterner& interner,
                         const shards::Exchange& exchange);

}  // namespace landfall::formats::otf2
