#include "formats/otf2/read/check/footprint.hpp"

#include <algorithm>
#include <filesystem>

#include "formats/otf2/read/check/locations.hpp"
#include "formats/room.hpp"

namespace landfall::formats::otf2 {
namespace {

using namespace model;

/// The memory for one row, with what the analyses add. A test checks that the estimate is near the
/// real peak. It leaves out the viewer's tables for drawing.
constexpr std::uint64_t bytes_per_call = 37;
constexpr std::uint64_t bytes_per_request = 54;
constexpr std::uint64_t bytes_per_collective = 56;
constexpr std::uint64_t bytes_per_access = sizeof(Access);
/// With its share of the scheduler's readings and of the tracer's pauses.
constexpr std::uint64_t bytes_per_sample = 44;
/// A call's two events take at least four bytes of a file.
constexpr std::uint64_t most_memory_per_file_byte = 16;

/// How many chunks of each file to look at. A shard's files then take under a second, unless it has
/// thousands.
std::uint64_t samples_per_file(std::uint64_t files) {
  constexpr std::uint64_t in_all = 4096;
  return std::max<std::uint64_t>(in_all / std::max<std::uint64_t>(files, 1), 2);
}

std::uint64_t bytes_of(const std::string& file) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(file, error);
  return error ? 0 : size;
}

/// The memory for `file_bytes` between two sampled chunks, assuming that they hold the same mix of
/// events.
std::uint64_t memory_between(const ChunkSample& a, const ChunkSample& b, std::uint64_t file_bytes) {
  return file_bytes * (memory_for(a.events) + memory_for(b.events)) / (a.bytes + b.bytes);
}

struct SampledFile {
  Rank rank;
  std::uint64_t size = 0;
  std::vector<ChunkSample> samples;
};

std::vector<Demand> demands_of(const Archive& archive, const GlobalDefinitions& all,
                               const std::vector<ProcessLayout>& layout,
                               const shards::Exchange& exchange) {
  std::vector<SampledFile> files;
  Ticks origin = TickRange().last;
  const std::uint64_t most = samples_per_file(all.locations.size() / exchange.size());
  for (const ProcessLayout& part : layout) {
    if (!part.local) {
      continue;
    }
    const bool counts = part.selected && part.rank.valid();
    for (const Location& location : part.locations) {
      std::vector<ChunkSample> samples = sample_location(archive, location, counts ? most : 1);
      origin = samples.empty() ? origin : std::min(origin, samples.front().events.times.first);
      if (counts && location.type != OTF2_LOCATION_TYPE_METRIC) {
        files.push_back({part.rank, bytes_of(archive.events_of(location.id)), std::move(samples)});
      }
    }
  }
  const Timebase timebase(exchange.least(origin), all.ticks_per_second);

  std::vector<Demand> demands;
  for (const auto& [rank, size, samples] : files) {
    for (std::size_t index = 0; index < samples.size(); ++index) {
      const bool is_last = index + 1 == samples.size();
      const ChunkSample& from = samples[index];
      const ChunkSample& to = samples[is_last ? index : index + 1];
      const TimeRange time{timebase(from.events.times.first),
                           is_last ? Time::max() : timebase(to.events.times.first)};
      demands.push_back(
          {rank, time, memory_between(from, to, (is_last ? size : to.offset) - from.offset)});
    }
  }
  return demands;
}

}  // namespace

std::uint64_t memory_for(const Precheck& events) {
  return events.enters * bytes_per_call + events.requests * bytes_per_request +
         events.collectives * bytes_per_collective + events.accesses * bytes_per_access +
         events.samples * bytes_per_sample;
}

std::uint64_t bytes_of_events(const Archive& archive, const ProcessLayout& part) {
  std::uint64_t bytes = 0;
  for (const Location& location : part.locations) {
    bytes += bytes_of(archive.events_of(location.id));
  }
  return bytes;
}

void require_room_for(const Archive& archive, const GlobalDefinitions& all,
                      const std::vector<ProcessLayout>& layout, const Selection& selection,
                      const shards::Exchange& exchange) {
  std::uint64_t bytes = 0;
  for (const ProcessLayout& part : layout) {
    bytes += part.local && part.selected ? bytes_of_events(archive, part) : 0;
  }
  require_room(
      archive.anchor(), selection, bytes * most_memory_per_file_byte,
      [&] { return demands_of(archive, all, layout, exchange); }, exchange);
}

}  // namespace landfall::formats::otf2
