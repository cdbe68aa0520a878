// What every source of ranges calls. All of it may be called on any thread and at any time, and
// does nothing unless the rank is recording.
#pragma once

#include "model/range_source.hpp"
#include "tracer/note_event.hpp"

namespace landfall::tracer {

/// False if the user has turned ranges off.
bool wants_ranges();

/// A source tells its kinds of range apart by `kind`, and those of one kind by `id`.
constexpr RangeKey range_key(model::RangeSource source, std::uint8_t kind, std::uint64_t id = 0) {
  return std::uint64_t{static_cast<std::uint8_t>(source)} << 60 | std::uint64_t{kind} << 56 |
         (id & journal::low_bits<56>);
}

/// Makes the calling thread ready for an event at `time`. Null if it records no events.
Thread* prepare_for_range(Session& session, Tick& time);

/// Runs `write(events, time, is_recording)`, inside note_event.
template <class Write>
[[gnu::always_inline]] inline void write_range_edge(Session& session, Write write) {
  Tick time = now();
  Thread* thread = this_thread.with_events;
  if (thread == nullptr || !thread->is_ready_for_event(time)) [[unlikely]] {
    thread = prepare_for_range(session, time);
  }
  if (thread != nullptr) [[likely]] {
    thread->write_event(
        [&](ProgramEvents& events) { write(events, time, session.off_since() == 0); });
  }
}

void begin_range(model::RangeSource source, RangeKey key, const char* name);
void end_range(RangeKey key);

/// For a range that any thread may end. Returns its id, which is never zero.
std::uint64_t start_shared_range(model::RangeSource source, const char* name);
void end_shared_range(model::RangeSource source, std::uint64_t id);

}  // namespace landfall::tracer
