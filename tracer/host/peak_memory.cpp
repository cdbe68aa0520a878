#include "tracer/host/peak_memory.hpp"

#include <sys/resource.h>

#include <cstdlib>
#include <cstring>
#include <string>

#include "formats/journal/system/file.hpp"
#include "formats/otf2/names.hpp"

namespace landfall::tracer {
namespace {

constexpr double time_between_memory_checks_ns = 100e6;
/// Growth by less than one part in this many is not recorded until the end. So a rank that grows a
/// thousandfold adds some 5 kB to its journal.
constexpr std::uint64_t parts_of_a_peak = 16;
constexpr std::uint64_t bytes_per_kib = 1024;

std::uint64_t peak_by_getrusage() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * bytes_per_kib;
}

}  // namespace

PeakMemory::PeakMemory(formats::journal::DefinitionsWriter& definitions, double ns_per_tick)
    : definitions_(definitions),
      interval_(static_cast<Tick>(time_between_memory_checks_ns / ns_per_tick)) {
  const std::uint64_t with_earlier_programs = peak_by_getrusage();
  const std::uint64_t own = read_high_water_mark();
  inherited_ = with_earlier_programs > own ? with_earlier_programs : 0;
  record(own);
}

std::uint64_t PeakMemory::read_high_water_mark() {
  try {
    const auto file = formats::journal::File::open("/proc/self/status");
    status_.at(file.read_at(0, status_.data(), status_.size() - 1)) = '\0';
  } catch (const formats::journal::Error&) {
    return 0;  // No /proc, or no descriptor to spare.
  }
  constexpr const char* key = "\nVmHWM:";
  const char* line = std::strstr(status_.data(), key);
  return line != nullptr ? std::strtoull(line + std::strlen(key), nullptr, 10) * bytes_per_kib : 0;
}

/// Prefers getrusage, which needs no file descriptor.
std::uint64_t PeakMemory::measure() {
  const std::uint64_t bytes = peak_by_getrusage();
  return bytes > inherited_ ? bytes : read_high_water_mark();
}

void PeakMemory::record(std::uint64_t bytes) {
  if (bytes > recorded_) {
    recorded_ = bytes;
    definitions_.add(formats::journal::Property{formats::otf2::rank_property::peak_memory,
                                                std::to_string(bytes)});
  }
}

void PeakMemory::check(Tick time) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !is_check_due(time)) {
    return;
  }
  check_due_ = time + interval_;
  if (const std::uint64_t bytes = measure(); bytes > recorded_ + recorded_ / parts_of_a_peak) {
    record(bytes);
  }
}

void PeakMemory::record_exactly() {
  const std::lock_guard lock(mutex_);
  record(measure());
}

}  // namespace landfall::tracer
