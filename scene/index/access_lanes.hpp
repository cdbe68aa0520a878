// A rank's epochs, one-sided transfers and file transfers, as bars in lanes where they never
// overlap.
#pragma once

#include <vector>

#include "model/definitions.hpp"
#include "model/process.hpp"
#include "scene/index/block_tree.hpp"

namespace landfall::scene {

/// Accesses of one kind and with one peer, which one call ends.
struct AccessBar {
  model::TimeRange range;
  model::AccessId first;
  std::uint32_t count = 1;
  std::uint64_t bytes = 0;
  /// The lanes ran out, so it also holds accesses of other kinds, peers or calls.
  bool is_mixed = false;
  bool has_asked_sizes = false;  ///< See Access::as_asked.
};

/// Serves as the Track of its own `tree` (see block_tree.hpp), with all time in slot 0.
struct AccessLane {
  enum class Family : std::uint8_t { epochs, transfers, files };

  Family family = Family::epochs;
  model::Rows<AccessBar> bars;
  BlockTree tree;

  std::size_t size() const { return bars.size(); }
  model::TimeRange range(std::size_t item) const { return bars[item].range; }
  void add_time(std::size_t item, Totals& totals) const { add_to(totals, 0, range(item).length()); }
};

/// The lanes of epochs come first, then those of one-sided transfers, then those of files.
std::vector<AccessLane> access_lanes_of(const model::Process& process);

/// "3 puts, 24 B → rank 1", "exclusive lock on rank 0"
std::string name_of(const model::Definitions& definitions, const model::Process& process,
                    const AccessBar& bar);

}  // namespace landfall::scene
