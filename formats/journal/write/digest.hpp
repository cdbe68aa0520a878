// A summary that replaces a thread's records when they are dropped. It has the totals of the calls,
// the number of operations on each channel, the open ranges, and the few calls whose request, lock
// or epoch reaches outside the dropped part. So later messages still pair up, and a deadlock can
// still be proved.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "formats/journal/layout/packed_operation.hpp"
#include "formats/journal/read/by_request.hpp"
#include "formats/journal/read/totals_by_site.hpp"
#include "model/coverage.hpp"

namespace landfall::formats::journal {

class Digest {
 public:
  /// Gives StateWriter::held_requests. A request that is not among them has ended, on any thread.
  using HeldRequests = std::function<std::vector<RequestNumber>()>;

  /// For the records from `begin` on, which must lie between two calls. The thread has posted all
  /// requests up to `last_posted` before that.
  Digest(Tick begin, RequestNumber last_posted, std::size_t most_channels, HeldRequests held);

  void add(std::span<const std::uint32_t> window);
  /// A stream of records that stands for all that were added, up to `end`, between two calls.
  std::vector<std::uint32_t> records(Tick end);

  // `add` calls these for each of a window's records.
  void operator()(const Return& record);
  void operator()(const Operation& record);
  void operator()(const Posted& record);
  void operator()(const Reported& record);
  void operator()(const Moment& record);
  void operator()(const Skipped& record);
  void operator()(const RangeEdge& record);
  void operator()(const auto& record) {
    if constexpr (requires { totals_(record); }) {
      totals_(record);
    }
  }

 private:
  /// Operations that MPI matches in order, known by a PackedOperation's `head` and `envelope`.
  using Channel = std::pair<std::uint64_t, std::uint64_t>;
  using Counts = std::map<Channel, std::uint64_t>;

  /// One operation of a call that may have to be kept in the digest.
  struct Kept {
    Enter call;
    // No default values: with them, Clang cannot make one until Digest is complete.
    Tick duration;
    Operation operation;
    RequestNumber posted;
    std::optional<Reported> reported;
    Tick not_before;
    Counts::value_type* channel;  ///< The channel that counts it; null if none does.
    std::uint64_t place;          ///< How many came before it in that channel.
  };

  /// The calls at the edges of one lock or epoch that must be kept.
  struct Edges {
    std::optional<Kept> closes_earlier;  ///< The call that closes one opened before the gap.
    std::optional<Kept> opens;
    bool has_any = false;
  };

  Kept kept(const Operation& operation) const;
  /// Null for a receive with a wildcard, and for a new channel once there are too many.
  Counts::value_type* channel_of(const Operation& operation);
  void count(const Operation& operation, std::uint64_t times = 1);
  void note_receive(const Counts::value_type* channel, Tick posted);
  /// Splits the last `count` receives of a channel wherever a kept wildcard was posted between
  /// them. Returns, for each part, the time of its last posting and its number of receives.
  std::vector<std::pair<Tick, std::uint64_t>> parts_of(const Counts::value_type& channel,
                                                       std::uint64_t count,
                                                       std::span<const Tick> wildcards) const;
  void note_edge(const Operation& access);
  void forget_ended_requests();
  std::vector<Kept> all_kept();

  Gap gap_;
  RequestNumber last_posted_before_;
  std::size_t channels_left_;  ///< For messages.
  HeldRequests held_;
  TotalsBySite totals_{UINT32_MAX};
  Counts counts_;
  std::array<Counts::value_type*, 256> recent_channels_{};
  /// A ring of the receives that ended last, with the times of their postings. A wildcard that is
  /// still open belongs to no channel yet, so only these times can say where it stands in one. A
  /// wildcard that outlasts the ring may be left unpaired.
  std::array<std::pair<const Counts::value_type*, Tick>, model::receives_ordered_in_a_gap>
      last_receives_{};
  std::uint64_t ended_receives_ = 0;
  ByRequest<Kept> open_;
  /// The reports of requests that were posted before the gap, or by another thread.
  std::vector<Kept> ends_;
  std::size_t most_before_forgetting_ = 0;
  std::map<std::tuple<std::uint32_t, AccessOp, std::int32_t>, Edges> epochs_;
  std::optional<Moment> last_switch_;
  std::size_t earlier_ranges_ended_ = 0;
  std::vector<std::uint32_t> open_ranges_;  ///< The names of those that began in the gap.

  // Of the current call.
  std::vector<Operation> begun_;
  Tick duration_ = 0;
  Tick not_before_ = 0;
};

}  // namespace landfall::formats::journal
