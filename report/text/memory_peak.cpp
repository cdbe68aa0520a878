#include "report/text/memory_peak.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/wording.hpp"

namespace landfall::report {

using namespace model;

std::optional<MemoryPeak> memory_peak(const Trace& trace) {
  MemoryPeak peak;
  for (const Rank rank : trace.ranks.ids()) {
    const Process& process = trace.ranks[rank];
    peak.is_lower_bound |= process.ending != Ending::finalized || process.peak_memory_bytes == 0;
    if (process.peak_memory_bytes > peak.bytes) {
      peak.bytes = process.peak_memory_bytes;
      peak.rank = rank;
    }
  }
  return peak.rank.valid() ? std::optional(peak) : std::nullopt;
}

std::string describe_peak(const MemoryPeak& peak) {
  return fmt::format("{}{} on {}", peak.is_lower_bound ? "at least " : "", format_bytes(peak.bytes),
                     format_rank(peak.rank));
}

std::optional<analysis::Difference> changed_peak(const Trace& a, const Trace& b) {
  // Repeated runs differ by some megabytes in MPI's buffers and in what the tracer holds.
  constexpr std::uint64_t least_bytes = 10'000'000;
  constexpr std::uint64_t parts_of_the_smaller = 10;
  const std::optional<MemoryPeak> in_a = memory_peak(a);
  const std::optional<MemoryPeak> in_b = memory_peak(b);
  if (!in_a || !in_b) {
    return std::nullopt;
  }
  const auto [less, more] = std::minmax(in_a->bytes, in_b->bytes);
  if (more - less < std::max(least_bytes, less / parts_of_the_smaller)) {
    return std::nullopt;
  }
  return analysis::Difference{"peak memory", describe_peak(*in_a), describe_peak(*in_b)};
}

}  // namespace landfall::report
