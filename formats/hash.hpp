// The hash functions of the formats and the tracer.
#pragma once

#include <cstdint>
#include <string_view>

namespace landfall::formats {

/// FNV-1a: unlike std::hash, it is the same in every process and release.
constexpr std::uint64_t fingerprint(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return hash;
}

/// Spreads keys over a table of 2^`bits` slots, even if they are as regular as addresses or counts.
/// `bits` is from 1 to 64.
[[gnu::always_inline]] constexpr std::uint64_t fibonacci_hash(std::uint64_t key, unsigned bits) {
  constexpr std::uint64_t inverse_of_golden_ratio = 0x9e3779b97f4a7c15;  // Times 2^64.
  return key * inverse_of_golden_ratio >> (64 - bits);
}

}  // namespace landfall::formats
