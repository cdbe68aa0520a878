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

}  // namespace landfall::formats
