// One-sided transfers and their epochs, MPI-IO transfers, and a rank's part in neighbourhood
// collectives: 56 bytes an access.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/ids.hpp"

namespace landfall::model {

enum class AccessKind : std::uint8_t {
  put,
  get,
  atomic,  ///< Accumulate and its fetching forms, Compare_and_swap
  read,
  write,
  to_neighbour,  ///< One of the two directions of a neighbourhood collective, with one rank.
  from_neighbour,
  exposure_epoch,  ///< From Win_post to Win_wait, for one origin.
  access_epoch,    ///< From Win_start to Win_complete, for one target.
  shared_lock,     ///< From Win_lock to Win_unlock.
  exclusive_lock,
};

/// The name used in the CSV and Perfetto exports.
constexpr std::string_view name_of(AccessKind kind) {
  constexpr std::array<std::string_view, 11> names{
      "put",          "get",          "atomic",         "read",
      "write",        "to_neighbour", "from_neighbour", "exposure_epoch",
      "access_epoch", "shared_lock",  "exclusive_lock"};
  return names[static_cast<std::size_t>(kind)];
}

constexpr bool is_one_sided_transfer(AccessKind kind) {
  return kind <= AccessKind::atomic;
}

constexpr bool is_file_transfer(AccessKind kind) {
  return kind == AccessKind::read || kind == AccessKind::write;
}

constexpr bool is_with_neighbour(AccessKind kind) {
  return kind == AccessKind::to_neighbour || kind == AccessKind::from_neighbour;
}

constexpr bool is_epoch(AccessKind kind) {
  return kind >= AccessKind::exposure_epoch;
}

constexpr bool is_lock(AccessKind kind) {
  return kind >= AccessKind::shared_lock;
}

struct Access {
  static constexpr std::uint64_t no_offset = UINT64_MAX;

  AccessKind kind = AccessKind::put;
  /// A read whose `bytes_in` are those that it asked for. The file may have had fewer.
  bool as_asked = false;
  /// A lock with MPI_MODE_NOCHECK: the program promises that no other lock conflicts with it.
  bool unchecked = false;
  CommunicatorId context;  ///< The window, the file, or the neighbours' communicator.
  Rank peer;               ///< Invalid for a file, and for a lock on all of a window's ranks.
  CallId begun_in;
  /// A Win_flush_local or a Wait that completed an update at its origin, but not yet at its target.
  CallId released_in;
  /// The call on whose return it was complete, or that closes the epoch. Invalid if the record has
  /// none. See also ends_at_origin_only.
  CallId ended_in;
  std::uint64_t bytes_out = 0;  ///< Put, written or sent.
  std::uint64_t bytes_in = 0;
  std::uint64_t offset = no_offset;  ///< In bytes from the start of a file, where that is known.
  /// For an exposure or access epoch: how many this rank had opened with the peer before it.
  std::uint64_t place = 0;

  std::uint64_t bytes() const { return bytes_out + bytes_in; }
};

/// Whether the call that ended a transfer leaves it open when the target has the data. That is
/// certain only once the target's own Win_wait or fence returns.
constexpr bool ends_at_origin_only(const Access& access, std::string_view ending_function) {
  const bool may_update =
      access.kind == AccessKind::put || (access.kind == AccessKind::atomic && access.bytes_out > 0);
  return may_update &&
         (ending_function == "MPI_Win_complete" || ending_function == "MPI_Win_fence");
}

/// Ordered by the entry of `begun_in`, across threads.
using Accesses = Column<AccessId, Access>;

}  // namespace landfall::model
