// A rank's requests, packed into lanes in which they never overlap.
#pragma once

#include <array>
#include <vector>

#include "scene/index/tracks.hpp"

namespace landfall::scene {

enum class LaneKind : std::uint8_t { sends, receives, others };
inline constexpr std::array lane_kinds{LaneKind::sends, LaneKind::receives, LaneKind::others};

LaneKind lane_kind_of(model::RequestKind kind);

struct Lane {
  model::Rows<model::RequestId> requests;  ///< In the order of posting.
  BlockTree tree;

  LaneTrack track(const model::Process& process) const { return {process, requests}; }
  /// Those whose lives touch `range`.
  std::span<const model::RequestId> overlapping(const model::Process& process,
                                                model::TimeRange range) const;
};

struct LaneGroup {
  std::vector<Lane> lanes;
  model::Rank only_peer;  ///< Invalid unless all the group's requests have the same peer.

  /// How many lanes it takes to show all that touches `range`.
  std::size_t lanes_in_use(const model::Process& process, model::TimeRange range) const;
};

/// Each request takes the first free lane, so a burst reads from the top down as it was posted.
class Lanes {
 public:
  Lanes() = default;
  explicit Lanes(const model::Process& process);

  const LaneGroup& group(LaneKind kind) const { return groups_[static_cast<std::size_t>(kind)]; }
  /// The index of the request's lane within its LaneGroup.
  std::size_t lane_of(model::RequestId request) const { return lane_of_[request]; }
  /// The first request that is not over before `time`; invalid if there is none.
  model::RequestId first_open(const model::Process& process, model::Time time) const;
  void fields(auto& visit) { visit(groups_, lane_of_); }

 private:
  std::array<LaneGroup, lane_kinds.size()> groups_;
  model::Column<model::RequestId, std::uint32_t> lane_of_;
};

}  // namespace landfall::scene
