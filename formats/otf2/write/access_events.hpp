// The OTF2 records for windows, files and neighbours, at the writer's current time.
//
// A journal does not say when a one-sided transfer was complete. This class tracks one thread's
// transfers, and derives that from MPI's rules. A transfer that another thread completes gets no
// completion record.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "formats/journal/layout/records.hpp"
#include "formats/otf2/write/event_writer.hpp"
#include "formats/otf2/write/rank_result.hpp"

namespace landfall::formats::otf2::write {

class AccessEvents {
 public:
  AccessEvents(EventWriter& events, const RankIds& ids) : events_(events), ids_(ids) {}

  /// Whether an access or a collective names the right kind of context, and a group that exists.
  bool is_valid(const journal::Operation& operation) const;

  // For any operation that a call has begun, at the call's entry and at its end.
  void begin(const journal::Operation& operation);
  void end(const journal::Operation& operation);
  /// For an access among a call's results. It may move the time on to `return_ns`.
  void did(const journal::Operation& operation, std::uint64_t return_ns);

  void posted(journal::RequestNumber request);
  void reported(journal::RequestNumber request);

  /// Call it at a gap: the transfers that were open ended inside it.
  void forget_open_transfers();

 private:
  /// Transfers that complete together. Their ids are `first_id` plus a count. "Released" means
  /// complete at the origin.
  struct Channel {
    std::uint64_t first_id = 0;
    std::uint64_t begun = 0;
    std::uint64_t released = 0;
    std::uint64_t complete = 0;
  };
  /// The window, the target, and whether the transfers only fetch, and so are complete once
  /// released.
  using ChannelKey = std::tuple<std::uint32_t, std::int32_t, bool>;

  /// A transfer that a request, or the end of a split collective, completes.
  struct Deferred {
    ContextRef context;
    std::int32_t target = journal::any;
    std::uint64_t id = 0;
    std::uint64_t bytes = 0;  ///< OTF2's undefined value for a read whose size is not known.
    bool updates = false;     ///< Its request does not complete it at the target.
  };

  /// How far a call completes the transfers that change their targets.
  enum class Reach : std::uint8_t {
    target,
    origin_first,  ///< A later call of this rank completes them at the target.
    origin_only,   ///< Only a call of the target's does.
  };

  ContextRef context_of(const journal::Operation& operation) const {
    return {ids_.communicators[operation.communicator]};
  }

  void transfer(const journal::Operation& operation);
  std::uint64_t next_id(const journal::Operation& operation);
  void file_transfer(const journal::Operation& operation, std::uint64_t return_ns);
  void group_sync(const journal::Operation& operation, OTF2_RmaSyncLevel level);
  void end_collective(const journal::Operation& operation);
  /// `target` may be `any`.
  void complete(std::uint32_t window, std::int32_t target, Reach reach);
  void complete(const Deferred& transfer, Reach reach = Reach::origin_first);
  void complete_at_origin(std::uint32_t window, std::uint64_t id, Reach reach);

  EventWriter& events_;
  const RankIds& ids_;
  std::map<ChannelKey, Channel> channels_;  ///< Those with transfers that are not complete.
  std::uint64_t ids_given_ = 0;
  std::optional<Deferred> awaiting_request_;
  std::map<journal::RequestNumber, Deferred> by_request_;
  /// By window and target, the ids of updates whose requests were reported.
  std::map<std::pair<std::uint32_t, std::int32_t>, std::vector<std::uint64_t>> reported_updates_;
  std::map<std::uint32_t, Deferred> split_by_file_;
};

}  // namespace landfall::formats::otf2::write
