// Feeds one location's events to a ThreadBuilder, from libotf2 or straight from a writer.
#pragma once

#include <cstdint>
#include <functional>

#include "formats/otf2/event_sink.hpp"
#include "formats/otf2/read/events/thread_builder.hpp"

namespace landfall::formats::otf2 {

/// Reads no further than the pre-check allows. Calls `on_batch` now and then with the number of
/// events read since. Throws std::runtime_error where libotf2 finds the file damaged.
void read_events(const Archive& archive, const Location& location, ThreadBuilder& builder,
                 const std::function<void(std::uint64_t)>& on_batch);

/// Like read_events, for the events that `write` gives to a sink: as many as the pre-check found.
void take_events(const std::function<void(EventSink&)>& write, const Location& location,
                 ThreadBuilder& builder, const std::function<void(std::uint64_t)>& on_batch);

}  // namespace landfall::formats::otf2
