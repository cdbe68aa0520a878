// The mapped parts of a journal. A store into one outlives SIGKILL, but it can raise SIGBUS: if the
// file was cut, over quota on Lustre, on a full Btrfs or ZFS, or if another NFS client removed it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {

struct MappedRange;

class Mapping {
 public:
  Mapping() = default;
  /// Maps a part of the file, which must exist and hold zeros.
  Mapping(const File& file, std::uint64_t offset, std::size_t bytes);
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept;
  /// Lets go of the file, but leaves the addresses valid: a completion callback on one of MPI's own
  /// threads may still be about to write there.
  ~Mapping();

  void* data() const;
  std::size_t size() const;
  /// The file system allows no shared mappings, as Cray's DVS does not. This is then plain memory,
  /// which its owner has to write to the file.
  bool is_refused() const { return is_refused_; }

 private:
  MappedRange* range_ = nullptr;
  bool is_refused_ = false;
};

/// For the SIGBUS handler. If `address` is in a Mapping, this replaces all Mappings with zeroed
/// memory and returns true. The files are then as they would be after a kill.
bool abandon_mappings(const void* address);
/// Null unless they were abandoned.
const char* why_mappings_were_abandoned();
/// Throws Error if they were.
void check_mappings();

}  // namespace landfall::formats::journal
