// Finds a rank's messages that are under way in a range of time. Its lanes cannot tell: an eager
// send may be over long before its receive is posted. The index costs about a byte a request.
#pragma once

#include <optional>
#include <vector>

#include "analysis/matching/matching.hpp"

namespace landfall::scene {

enum class ArrowEnd : std::uint8_t { completed, reported };

struct Flight {
  model::RequestRef send;
  model::RequestRef receive;
  model::Time sent{};
  model::Time arrived{};  ///< Before `sent` where the ranks' clocks disagree.

  model::TimeRange range() const { return {std::min(sent, arrived), std::max(sent, arrived)}; }
};

/// From the posting of the send to the completion of the receive or, where `end` asks for that or
/// nothing better is known, to its report. `request` is either side. Empty if it has not arrived.
std::optional<Flight> flight_of(const model::Trace& trace, const analysis::Matching& matching,
                                model::RequestRef request, ArrowEnd end);

class Flights {
 public:
  using Runs = std::vector<model::IdRange<model::RequestId>>;

  Flights() = default;
  /// Of each local rank. Collective.
  static model::Column<model::Rank, Flights> of_ranks(const model::Trace& trace,
                                                      const analysis::Matching& matching,
                                                      const model::Progress& progress,
                                                      const shards::Exchange& exchange);

  /// Runs of requests that include every send and receive whose flight touches `range`. They may
  /// include others too.
  Runs candidates(model::TimeRange range) const;

  void fields(auto& visit) { visit(requests_, levels_); }

 private:
  void include(model::RequestId request, model::TimeRange flight);
  void add_larger_blocks();
  void collect(std::size_t level, std::size_t block, model::TimeRange range, Runs& runs) const;

  std::size_t requests_ = 0;
  /// For each block of requests, the range that holds their flights. Each level has larger blocks,
  /// and the last has only one.
  model::Rows<model::Rows<model::TimeRange>> levels_;
};

}  // namespace landfall::scene
