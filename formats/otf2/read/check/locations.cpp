#include "formats/otf2/read/check/locations.hpp"

#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <optional>
#include <stdexcept>

namespace landfall::formats::otf2 {
namespace {

/// Wide enough to hold any timestamp exactly, and any sum of a few.
using Exact = __int128_t;

Ticks nearest_ticks(Exact value) {
  return static_cast<Ticks>(std::clamp<Exact>(value, 0, TickRange().last));
}

/// What libotf2 will add to `time`. Knowing that saves reading an event to find the first time.
Exact correction(const std::vector<ClockOffset>& offsets, Ticks time) {
  if (offsets.size() < 2) {
    return 0;
  }
  const auto to = std::partition_point(offsets.begin() + 1, offsets.end() - 1,
                                       [time](ClockOffset entry) { return entry.time < time; });
  const ClockOffset from = *(to - 1);
  const double slope = static_cast<double>(Exact{to->offset} - from.offset) /
                       static_cast<double>(std::max<Ticks>(to->time - from.time, 1));
  constexpr double beyond_any_time = 0x1p64;
  const double drift = std::rint(slope * static_cast<double>(Exact{time} - from.time));
  return from.offset + static_cast<Exact>(std::clamp(drift, -beyond_any_time, beyond_any_time));
}

/// Landfall and Score-P always write local definitions, and declare the trace's true extent.
bool declares_everything(const Archive& archive) {
  return archive.is_own() || archive.creator().starts_with("Score-P");
}

/// The raw timestamps within the declared extent, widened at each end by its length plus a second.
TickRange plausible_times(const GlobalDefinitions& all, const std::vector<ClockOffset>& offsets) {
  const Exact start =
      all.declared_start - correction(offsets, offsets.empty() ? 0 : offsets[0].time);
  const Exact margin = Exact{all.declared_length} + all.ticks_per_second;
  return {nearest_ticks(start - margin), nearest_ticks(start + all.declared_length + margin)};
}

void give_up(Location& location, std::string problem) {
  location.events = {};
  location.problem = std::move(problem);
}

Ticks corrected(Ticks time, const std::vector<ClockOffset>& offsets) {
  return nearest_ticks(time + correction(offsets, time));
}

/// Returns the clock offsets in the location's definitions; none if it was given up.
std::optional<std::vector<ClockOffset>> precheck_definitions(const Archive& archive,
                                                             Location& location) {
  const std::string definitions = archive.definitions_of(location.id);
  location.definitions = precheck(definitions, {.kind = FileKind::local_definitions,
                                                .chunk_size = archive.definition_chunk_size()});
  if (!location.definitions.damage.empty() && !location.definitions.missing) {
    give_up(location, definitions + " " + location.definitions.damage);
    return std::nullopt;
  }
  try {
    return location.definitions.records > 0
               ? prepare_location(archive, archive.open().get(), location)
               : std::vector<ClockOffset>();
  } catch (const std::runtime_error& error) {
    give_up(location, error.what());
    return std::nullopt;
  }
}

void precheck_location(const Archive& archive, const GlobalDefinitions& all, bool selected,
                       Location& location) {
  const std::optional<std::vector<ClockOffset>> offsets = precheck_definitions(archive, location);
  if (!offsets) {
    return;
  }

  PrecheckOptions options{.chunk_size = archive.event_chunk_size(), .ends_only = !selected};
  if (declares_everything(archive) && all.declared_length > 0 && !location.definitions.missing) {
    options.plausible = plausible_times(all, *offsets);
  }
  const std::string events = archive.events_of(location.id);
  location.events = precheck(events, options);
  // A location that never had an event needs no file.
  if (!location.events.damage.empty() &&
      (!location.events.missing || location.declared_events > 0)) {
    location.problem = events + " " + location.events.damage;
  } else if (archive.is_own() && location.events.records < location.declared_events) {
    location.problem = events + " has fewer events than were written";
  }
  const auto [first, last] = location.events.times;
  location.times = {corrected(first, *offsets), corrected(last, *offsets)};
}

/// Local definitions are optional. But if other locations have them, one that lacks its own is
/// given up, since its events would silently get the wrong ids and times.
void require_local_definitions(const Archive& archive, std::vector<ProcessLayout>& layout,
                               const shards::Exchange& exchange) {
  bool needed = declares_everything(archive);
  for (const ProcessLayout& part : layout) {
    for (const Location& location : part.locations) {
      needed |= location.definitions.records > 0;
    }
  }
  needed = exchange.any(needed);
  for (ProcessLayout& part : layout) {
    for (Location& location : part.locations) {
      if (needed && location.definitions.missing && location.has_events()) {
        give_up(location, archive.definitions_of(location.id) + " is missing");
      }
    }
  }
}

struct OffsetReading {
  std::vector<ClockOffset> offsets;
  CallbackGuard guard;
};

OTF2_CallbackCode on_clock_offset(void* user, Ticks time, std::int64_t offset, double /*spread*/) {
  auto& reading = *static_cast<OffsetReading*>(user);
  return reading.guard.run([&] { reading.offsets.push_back({time, offset}); });
}

}  // namespace

std::vector<ClockOffset> prepare_location(const Archive& archive, OTF2_Reader* reader,
                                          const Location& location) {
  const std::string path = archive.definitions_of(location.id);
  check(OTF2_Reader_SelectLocation(reader, location.id), path);
  if (location.definitions.records == 0) {
    return {};
  }
  const Owned<OTF2_DefReaderCallbacks, OTF2_DefReaderCallbacks_Delete> callbacks(
      checked(OTF2_DefReaderCallbacks_New(), path));
  OTF2_DefReaderCallbacks_SetClockOffsetCallback(callbacks.get(), on_clock_offset);

  OffsetReading reading;
  check(OTF2_Reader_OpenDefFiles(reader), path);
  OTF2_DefReader* definitions = checked(OTF2_Reader_GetDefReader(reader, location.id), path);
  check(OTF2_DefReader_SetCallbacks(definitions, callbacks.get(), &reading), path);
  std::uint64_t read = 0;
  reading.guard.check(
      OTF2_DefReader_ReadDefinitions(definitions, location.definitions.records, &read), path);
  check(OTF2_Reader_CloseDefReader(reader, definitions), path);
  return std::move(reading.offsets);
}

void precheck_locations(const Archive& archive, const GlobalDefinitions& all,
                        std::vector<ProcessLayout>& layout, const model::Progress& progress,
                        const shards::Exchange& exchange) {
  const auto local =
      std::count_if(layout.begin(), layout.end(), std::mem_fn(&ProcessLayout::local));
  std::atomic<std::size_t> done = 0;
  tbb::parallel_for_each(layout, [&](ProcessLayout& part) {
    if (part.local) {
      for (Location& location : part.locations) {
        progress.step("Checking files", static_cast<double>(done) / static_cast<double>(local));
        precheck_location(archive, all, part.selected, location);
      }
      ++done;
    }
  });
  require_local_definitions(archive, layout, exchange);
}

std::vector<ChunkSample> sample_location(const Archive& archive, Location location,
                                         std::uint64_t most) {
  const std::optional<std::vector<ClockOffset>> offsets = precheck_definitions(archive, location);
  if (!offsets) {
    return {};
  }
  std::vector<ChunkSample> samples =
      sample_chunks(archive.events_of(location.id), archive.event_chunk_size(), most);
  for (ChunkSample& sample : samples) {
    sample.events.times.first = corrected(sample.events.times.first, *offsets);
  }
  return samples;
}

}  // namespace landfall::formats::otf2
