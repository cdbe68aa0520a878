// Bounds on the time and the memory that an analysis takes, whatever a trace holds.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace landfall::analysis {

/// The most rows that are searched for one event: `short_search` where nearly every event needs a
/// search, and `long_search` where few do.
inline constexpr std::size_t short_search = 64;
inline constexpr std::size_t long_search = 256;
/// The most rows in a scan that is made only once, or once for each rank.
inline constexpr std::size_t longest_scan = 200'000;
/// More values would not change a mean or a median.
inline constexpr std::size_t enough_for_a_mean = 4096;
/// How many rows a shard works on between two exchanges. They take a few megabytes.
inline constexpr std::size_t rows_per_batch = 32'768;
/// The batch size for a pass over `rows`. It grows with a long run, so that the rounds stay few.
constexpr std::size_t batch_for(std::size_t rows) {
  constexpr std::size_t most_batches = 64;
  return std::max(rows_per_batch, rows / most_batches);
}
/// The most examples that a finding keeps. Nobody steps through more.
inline constexpr std::size_t most_listed = 20;

/// Fibonacci hashing: spreads even regularly spaced numbers over all 64 bits. Use the high bits.
constexpr std::uint64_t scrambled(std::uint64_t number) {
  return number * 0x9e3779b97f4a7c15;  // 2^64 over the golden ratio.
}

/// Picks one index in `stride`, in no pattern that a loop could have.
class Sampler {
 public:
  constexpr explicit Sampler(std::uint64_t stride) : highest_(UINT64_MAX / stride) {}
  constexpr bool picks(std::uint64_t index) const { return scrambled(index) <= highest_; }

 private:
  std::uint64_t highest_;
};

}  // namespace landfall::analysis
