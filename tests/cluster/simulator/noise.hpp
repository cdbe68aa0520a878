// Random numbers that depend on what they are for, and not on the order in which they are drawn.
// A run and its twin thus have the same noise.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace landfall::cluster {

enum class Draw : std::uint8_t { stretch, rank, host, call, pause, particles, migrants, sample };

/// Uniform in [0, 1). It mixes in each key with the finaliser of SplitMix64.
inline double uniform(std::uint64_t seed, Draw purpose, std::initializer_list<int> keys) {
  std::uint64_t state = seed << 8 | static_cast<std::uint8_t>(purpose);
  for (const int key : keys) {
    state = (state + 1) * 0x9e3779b97f4a7c15 + static_cast<std::uint64_t>(key);
    state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9;
    state = (state ^ state >> 27) * 0x94d049bb133111eb;
    state ^= state >> 31;
  }
  return static_cast<double>(state >> 11) * 0x1p-53;
}

}  // namespace landfall::cluster
