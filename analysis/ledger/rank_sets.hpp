// What a set of ranks has in common.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/trace.hpp"

namespace landfall::analysis::ledger {

struct RankSet {
  enum class Pattern : std::uint8_t {
    none,
    hosts,         ///< They are the ranks of some hosts, among others.
    part_of_host,  ///< They are half or a quarter of one host's, on neighbouring CPUs: a socket.
    every_nth,     ///< They are every `period`th rank of the job.
  };

  Pattern pattern = Pattern::none;
  std::vector<model::HostId> hosts;  ///< For the first two patterns, in order.
  std::uint32_t period = 0;
  bool has_ranks_elsewhere = false;  ///< A few of the ranks are on none of `hosts`.

  bool is_hardware() const { return !hosts.empty(); }
};

/// `ranks` must be sorted. They count as some hosts' ranks even if a quarter of those hosts' ranks
/// are missing, or a quarter of `ranks` are elsewhere.
RankSet describe_rank_set(const model::Trace& trace, std::span<const model::Rank> ranks);

/// The ranks that have a host, by that host.
model::Column<model::HostId, std::vector<model::Rank>> ranks_by_host(const model::Trace& trace);
/// In order. `hosts` must be sorted.
std::vector<model::Rank> ranks_on(const model::Trace& trace, std::span<const model::HostId> hosts);

/// The hosts on which the members of each group run, in order.
class GroupHosts {
 public:
  explicit GroupHosts(const model::Trace& trace);

  /// Both are empty for an invalid id.
  std::span<const model::HostId> of(model::GroupId group) const;
  std::span<const model::HostId> of(model::CommunicatorId communicator) const;

 private:
  const model::Definitions& definitions_;
  model::Column<model::GroupId, std::vector<model::HostId>> hosts_;
};

}  // namespace landfall::analysis::ledger
