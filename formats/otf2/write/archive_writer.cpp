#include "formats/otf2/write/archive_writer.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "formats/journal/job/job_folder.hpp"
#include "formats/otf2/errors.hpp"
#include "formats/otf2/file_names.hpp"
#include "formats/otf2/write/fixed_ids.hpp"

namespace landfall::formats::otf2::write {
namespace {

/// With any smaller chunk, libotf2 crashes on a full disk.
constexpr std::uint64_t chunk_bytes = std::uint64_t{4} << 20;

/// The blocks of the disk that a chunk will take, if it was all zeros when libotf2 got it. The
/// last chunk of a file is written without its unused end.
std::uint64_t bytes_in_use(const char* chunk) {
  static constexpr std::array<char, 4096> unused_block{};
  std::uint64_t bytes = chunk_bytes;
  while (bytes > 0 && std::equal(unused_block.begin(), unused_block.end(),
                                 chunk + bytes - unused_block.size())) {
    bytes -= unused_block.size();
  }
  return bytes;
}

template <std::uint32_t Answer>
OTF2_CallbackCode answer(void*, OTF2_CollectiveContext*, std::uint32_t* value) {
  *value = Answer;
  return OTF2_CALLBACK_SUCCESS;
}

template <class... Arguments>
OTF2_CallbackCode do_nothing(Arguments...) {
  return OTF2_CALLBACK_SUCCESS;
}

/// libotf2 expects a broadcast of whether the first writer could make the folders. It does not
/// initialise the variable for that, so this fills in success.
OTF2_CallbackCode broadcast_success(void*, OTF2_CollectiveContext*, void* data, std::uint32_t count,
                                    OTF2_Type type, std::uint32_t) {
  if (type == OTF2_TYPE_INT64) {
    std::fill_n(static_cast<std::int64_t*>(data), count, OTF2_SUCCESS);
  }
  return OTF2_CALLBACK_SUCCESS;
}

/// These make libotf2 think that it is the second of two writers, so it leaves the folders and the
/// anchor alone.
constexpr OTF2_CollectiveCallbacks second_writer_callbacks{
    nullptr,           answer<2>,  answer<1>,  nullptr,    nullptr,   do_nothing,
    broadcast_success, do_nothing, do_nothing, do_nothing, do_nothing};

}  // namespace

/// Gives each writer one chunk. Refusing a second makes libotf2 write the first out. A freed chunk
/// is kept for the next writer, since a fresh one would cost a thousand page faults.
struct ArchiveCallbacks {
  static void* allocate_chunk(void* user, OTF2_FileType, OTF2_LocationRef, void** chunk,
                              std::uint64_t bytes) {
    if (*chunk != nullptr) {
      return nullptr;
    }
    auto& archive = *static_cast<ArchiveWriter*>(user);
    void* spare = archive.spare_chunk_.release();
    if (spare != nullptr && archive.bytes_left_ != ArchiveWriter::any_size) {
      std::memset(spare, 0, bytes_in_use(static_cast<const char*>(spare)));
    }
    *chunk = spare != nullptr ? spare : std::calloc(bytes, 1);
    archive.newest_chunk_ = static_cast<const char*>(*chunk);
    return *chunk;
  }

  static void free_chunk(void* user, OTF2_FileType, OTF2_LocationRef, void** chunk, bool) {
    if (*chunk != nullptr) {
      static_cast<ArchiveWriter*>(user)->spare_chunk_.reset(std::exchange(*chunk, nullptr));
    }
  }

  static OTF2_FlushType before_flush(void* user, OTF2_FileType, OTF2_LocationRef, void*, bool) {
    auto& archive = *static_cast<ArchiveWriter*>(user);
    if (archive.bytes_left_ != ArchiveWriter::any_size && archive.newest_chunk_ != nullptr) {
      const std::uint64_t bytes = bytes_in_use(archive.newest_chunk_);
      archive.is_too_large_ = archive.is_too_large_ || bytes > archive.bytes_left_;
      archive.bytes_left_ -= std::min(bytes, archive.bytes_left_);
    }
    return archive.is_too_large_ ? OTF2_NO_FLUSH : OTF2_FLUSH;
  }

  static constexpr OTF2_FlushCallbacks flush{before_flush, nullptr};
  static constexpr OTF2_MemoryCallbacks memory{allocate_chunk, free_chunk};
};

std::vector<std::filesystem::path> files_of_rank(const std::filesystem::path& archive,
                                                 std::uint32_t rank, std::size_t threads) {
  const std::string base = archive / journal::archive_name;
  std::vector<std::filesystem::path> files;
  for (std::uint32_t thread = 0; thread < threads; ++thread) {
    files.emplace_back(events_file(base, location_of(rank, thread)));
    files.emplace_back(local_definitions_file(base, location_of(rank, thread)));
  }
  return files;
}

std::uint64_t bytes_of_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::uint64_t bytes = std::filesystem::file_size(path, error);
  if (error) {
    throw WriteError(path, error.value());
  }
  return bytes;
}

void ArchiveWriter::check(OTF2_ErrorCode code) const {
  if (is_too_large_) {
    throw WriteError(
        "the archive would take more than the job's share of the free disk space (see "
        "--disk-share)");
  }
  try {
    otf2::check(code, "cannot write");
  } catch (const std::runtime_error& error) {
    // The details name the file by a path that holds only in this process.
    const std::string cause = error.what();
    throw WriteError(folder_, cause.substr(0, cause.find(" (")));
  }
}

ArchiveWriter::ArchiveWriter(const std::filesystem::path& folder, Part part,
                             std::uint64_t most_bytes)
    : folder_(folder), bytes_left_(most_bytes) {
  capture_errors();
  archive_.reset(checked(OTF2_Archive_Open(folder.c_str(), journal::archive_name,
                                           OTF2_FILEMODE_WRITE, chunk_bytes, chunk_bytes,
                                           OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)));
  check(OTF2_Archive_SetFlushCallbacks(get(), &ArchiveCallbacks::flush, this));
  check(OTF2_Archive_SetMemoryCallbacks(get(), &ArchiveCallbacks::memory, this));
  check(part == Part::anchor ? OTF2_Archive_SetSerialCollectiveCallbacks(get())
                             : OTF2_Archive_SetCollectiveCallbacks(get(), &second_writer_callbacks,
                                                                   nullptr, nullptr, nullptr));
}

void ArchiveWriter::close() {
  check(OTF2_Archive_Close(archive_.release()));
}

}  // namespace landfall::formats::otf2::write
