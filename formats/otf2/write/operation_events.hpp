// The OTF2 records for sends, receives, collectives and requests, at the writer's current time.
#pragma once

#include "formats/journal/layout/clock_map.hpp"
#include "formats/journal/layout/records.hpp"
#include "formats/otf2/write/event_writer.hpp"
#include "formats/otf2/write/rank_result.hpp"

namespace landfall::formats::otf2::write {

/// A request, and what is known of its completion.
struct RequestEnd {
  journal::RequestNumber request = 0;
  journal::Operation operation;
  journal::Tick completed = 0;
  journal::Tick not_before = 0;
  /// Nonzero for one whose end was dropped: when it was posted.
  journal::Tick dropped_after = 0;
};

/// Operations must have been checked against `ids`.
class OperationEvents {
 public:
  OperationEvents(EventWriter& events, journal::ClockMap& clock, const RankIds& ids)
      : events_(events), clock_(clock), ids_(ids) {}

  // Blocking operations.
  void send(const journal::Operation& operation);
  void receive(const journal::Operation& operation);
  void collective_begin(const journal::Operation& operation);
  void collective_end(const journal::Operation& operation);

  void posted(journal::RequestNumber request, const journal::Operation& operation);
  void reported(const RequestEnd& end, journal::Outcome outcome);
  /// For a request that the program was never told of.
  void left_open(const RequestEnd& end);
  void skipped(const journal::Operation& operation, const journal::Skipped& skipped);
  void total(const journal::Total& total, std::uint64_t ns);

  /// Puts the operation's envelope on the next event.
  void set_envelope(const journal::Operation& operation);

 private:
  std::uint32_t communicator(const journal::Operation& operation) const {
    return ContextRef{ids_.communicators[operation.communicator]}.id();
  }

  void set_mode(const journal::Operation& operation);
  /// For a collective that a parameter stands for.
  void describe_collective(const journal::Operation& operation);
  void set_completion(const RequestEnd& end);
  void parameter(Parameter parameter, journal::Kind kind);

  EventWriter& events_;
  journal::ClockMap& clock_;
  const RankIds& ids_;
};

}  // namespace landfall::formats::otf2::write
