// Writes one thread's samples among its other events.
#pragma once

#include <optional>
#include <span>

#include "formats/journal/layout/clock_map.hpp"
#include "formats/journal/layout/sample_log.hpp"
#include "formats/otf2/write/event_writer.hpp"
#include "formats/otf2/write/rank_result.hpp"

namespace landfall::formats::otf2::write {

class SampleEvents {
 public:
  SampleEvents(std::span<const journal::StackSample> samples, EventWriter& events,
               journal::ClockMap& clock, const RankIds& ids)
      : samples_(samples), events_(events), clock_(clock), ids_(ids) {}

  /// The time of the next sample, if that is no later than `time`.
  std::optional<journal::Tick> next_until(journal::Tick time) const {
    return !samples_.empty() && samples_.front().time <= time ? std::optional(samples_.front().time)
                                                              : std::nullopt;
  }
  void skip_until(journal::Tick time);
  void write_next();
  /// For a thread that has no other events.
  void write_all();

  /// A sample that is older than the last event says by how much.
  void write(journal::Tick time, std::uint64_t weight_ns, journal::Activity activity,
             std::optional<std::uint32_t> calling_context);

 private:
  std::span<const journal::StackSample> samples_;
  EventWriter& events_;
  journal::ClockMap& clock_;
  const RankIds& ids_;
};

}  // namespace landfall::formats::otf2::write
