// An OTF2 archive that is open for writing. Several processes can write their own locations into
// one archive without communicating.
#pragma once

#include <otf2/OTF2_Archive.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "formats/journal/system/file.hpp"

namespace landfall::formats::otf2::write {

/// The archive could not be written. Any other journal::Error in a conversion is about its input.
struct WriteError : journal::Error {
  using journal::Error::Error;
};

/// The events and local definitions of a rank's threads, in the folder `archive`.
std::vector<std::filesystem::path> files_of_rank(const std::filesystem::path& archive,
                                                 std::uint32_t rank, std::size_t threads);
/// The file's size. Throws WriteError if that cannot be read.
std::uint64_t bytes_of_file(const std::filesystem::path& path);

class ArchiveWriter {
 public:
  enum class Part {
    locations,  ///< Event files and local definitions only.
    anchor,     ///< The anchor and the global definitions.
  };

  static constexpr std::uint64_t any_size = UINT64_MAX;

  /// It fails before its files would take more than `most_bytes` of the disk.
  ArchiveWriter(const std::filesystem::path& folder, Part part,
                std::uint64_t most_bytes = any_size);
  ArchiveWriter(const ArchiveWriter&) = delete;

  OTF2_Archive* get() const { return archive_.get(); }
  /// Throws WriteError for a bad code, or for an error that libotf2 met and did not return.
  void check(OTF2_ErrorCode code) const;

  template <class Writer>
  Writer* checked(Writer* writer) const {
    check(writer != nullptr ? OTF2_SUCCESS : OTF2_ERROR_INVALID);
    return writer;
  }

  /// Only after this has returned are the files known to be whole.
  void close();

 private:
  friend struct ArchiveCallbacks;

  struct Free {
    void operator()(void* chunk) const { std::free(chunk); }
  };
  struct Closer {
    void operator()(OTF2_Archive* archive) const { OTF2_Archive_Close(archive); }
  };

  std::filesystem::path folder_;
  std::unique_ptr<void, Free> spare_chunk_;
  const char* newest_chunk_ = nullptr;
  std::uint64_t bytes_left_;
  bool is_too_large_ = false;
  std::unique_ptr<OTF2_Archive, Closer> archive_;
};

}  // namespace landfall::formats::otf2::write
