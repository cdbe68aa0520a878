// Counts a thread's events as the pre-check of an event file does, and how they spread over time.
#pragma once

#include <functional>
#include <vector>

#include "formats/otf2/event_sink.hpp"
#include "formats/otf2/read/check/precheck.hpp"

namespace landfall::formats::recovery {

class EventCounter {
 public:
  /// The memory that the events of a range of time will take.
  struct Part {
    otf2::TickRange times;
    std::uint64_t bytes = 0;
  };

  /// `on_batch` is called every few milliseconds, and may throw.
  explicit EventCounter(const std::function<void()>& on_batch);
  EventCounter(const EventCounter&) = delete;

  otf2::EventSink& sink() { return sink_; }
  /// Call it after the last event.
  void end_part();

  const otf2::Precheck& events() const { return events_; }
  const std::vector<Part>& parts() const { return parts_; }

 private:
  otf2::Precheck events_;
  otf2::EventSink sink_;
  std::vector<Part> parts_;
  std::uint64_t bytes_in_parts_ = 0;
};

}  // namespace landfall::formats::recovery
