// The ids that are the same in every archive, so that ranks can write events without asking.
#pragma once

#include <cstdint>

#include "formats/journal/layout/definitions.hpp"
#include "formats/otf2/names.hpp"

namespace landfall::formats::otf2::write {

/// The first strings: journal::Kind's names in its order, as the values of parameters.
inline constexpr const char* kind_names[] = {"send", "receive", "collective", "other"};

inline constexpr std::uint32_t scheduler_metric = 0;

/// The catalog's groups follow that of all locations and that of MPI_COMM_SELF.
inline constexpr std::uint32_t self_group = 1;
inline constexpr std::uint32_t first_group = 2;

/// OTF2 numbers communicators, windows and files separately. This packs the kind and the id in one
/// word.
struct ContextRef {
  static constexpr int id_bits = 30;
  std::uint32_t word = 0;

  static constexpr ContextRef of(journal::ContextKind kind, std::uint32_t id) {
    return {static_cast<std::uint32_t>(kind) << id_bits | id};
  }
  constexpr journal::ContextKind kind() const {
    return static_cast<journal::ContextKind>(word >> id_bits);
  }
  constexpr std::uint32_t id() const { return word & ((1U << id_bits) - 1); }
};

/// As Score-P numbers them, so a rank's first thread has the rank's number.
constexpr std::uint64_t location_of(std::uint32_t rank, std::uint32_t thread) {
  return std::uint64_t{thread} << 32 | rank;
}

constexpr std::uint32_t rank_of(std::uint64_t location) {
  return static_cast<std::uint32_t>(location);
}

constexpr std::uint32_t thread_of(std::uint64_t location) {
  return static_cast<std::uint32_t>(location >> 32);
}

}  // namespace landfall::formats::otf2::write
