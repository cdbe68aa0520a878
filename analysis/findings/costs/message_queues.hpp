// How many messages one rank has under way, and how far it receives them out of order.
#pragma once

#include "analysis/findings/context.hpp"

namespace landfall::analysis::findings {

/// A library searches shorter queues in no noticeable time. The first counts the entries that one
/// match passes over, and the second all messages under way.
inline constexpr std::uint64_t least_passed = 64;
inline constexpr std::uint64_t least_under_way = 256;

/// For each local rank, when the messages that it never receives were sent, in order. Collective.
model::Column<model::Rank, std::vector<model::Time>> unreceived_messages(const Context& context);

class MessageQueues {
 public:
  /// Whether the rank ever has so many messages under way. Much quicker than making MessageQueues.
  static bool ever_reach(const Context& context, model::Rank rank, std::size_t depth);

  MessageQueues(const Context& context, model::Rank rank, std::span<const model::Time> unreceived);

  /// The messages that one side has posted, and that are not yet done on both.
  std::uint64_t depth_at(model::Time time) const;
  std::uint64_t deepest_within(model::TimeRange range) const;
  /// How many entries of MPI's queues the call's matching had to pass: messages that came before
  /// those for its receives, and receives that were posted before those that it completed.
  std::uint64_t passed_in(model::CallId call) const { return passed_[call]; }
  std::uint64_t unreceived_at(model::Time time) const;
  /// The most requests that the program has held since it last held none: a list that it hands to
  /// MPI_Waitany stays that long while it empties.
  std::uint64_t list_in(model::CallId call) const {
    return static_cast<std::uint64_t>(lists_[call]);
  }

 private:
  void count_passed(const Context& context, model::Rank rank);
  void measure_lists(const model::Process& process);

  std::vector<model::Time> opened_;  ///< When each message began to be under way, in order.
  std::vector<model::Time> closed_;  ///< When each message was done, in order.
  model::Column<model::CallId, std::uint64_t> passed_;
  model::Column<model::CallId, std::int32_t> lists_;
  std::span<const model::Time> unreceived_;
};

}  // namespace landfall::analysis::findings
