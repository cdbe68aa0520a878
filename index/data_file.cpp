#include "index/data_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "analysis/parallel.hpp"

namespace landfall::index {
namespace {

using formats::journal::File;

/// Small enough to stay in the CPU's cache between its checksum and its write.
constexpr std::size_t chunk_size = 1U << 20U;
/// Linux may cache one write as one large folio, and maps all of that when a reader touches a byte
/// of it. Small writes keep the reader's resident size down.
constexpr std::size_t largest_write = 64U << 10U;
constexpr std::size_t table_alignment = 8;
/// A smaller table is quicker to write than to look up.
constexpr std::size_t least_shared_table = 512;

struct stat status_of(const File& file) {
  struct stat status {};
  if (fstat(file.descriptor(), &status) != 0) {
    throw std::system_error(errno, std::generic_category(), file.path());
  }
  return status;
}

FileVersion version_of(const struct stat& status) {
  return {status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

}  // namespace

std::uint64_t checksum_of(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

DataFileWriter::DataFileWriter(const std::filesystem::path& path)
    : file_(File::create(path)), entry_{path.filename()} {}

std::uint64_t DataFileWriter::append_once(std::string_view bytes) {
  if (bytes.size() < least_shared_table) {
    return append(bytes);
  }
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  const auto [entry, is_new] = offsets_.try_emplace({bytes.size(), hash.low64, hash.high64});
  if (is_new) {
    entry->second = append(bytes);
  }
  return entry->second;
}

std::uint64_t DataFileWriter::append(std::string_view bytes) {
  chunk_.append(-chunk_.size() % table_alignment, '\0');
  const std::uint64_t offset = entry_.size + chunk_.size();
  while (!bytes.empty()) {
    if (chunk_.size() == chunk_size) {
      write_chunk();
    }
    const std::string_view part = bytes.substr(0, chunk_size - chunk_.size());
    chunk_ += part;
    bytes.remove_prefix(part.size());
  }
  return offset;
}

void DataFileWriter::write_chunk() {
  entry_.checksums.push_back(checksum_of(chunk_));
  for (std::size_t at = 0; at < chunk_.size(); at += largest_write) {
    file_.write_at(entry_.size + at, &chunk_[at], std::min(largest_write, chunk_.size() - at));
  }
  // The disk then works while the next chunks are made.
  sync_file_range(file_.descriptor(), static_cast<off_t>(entry_.size), std::ssize(chunk_),
                  SYNC_FILE_RANGE_WRITE);
  entry_.size += chunk_.size();
  chunk_.clear();
}

DataFileEntry DataFileWriter::finish() {
  append(values_);
  write_chunk();
  file_.sync();
  entry_.size_of_values = values_.size();
  entry_.checksum_of_values = checksum_of(values_);
  entry_.version = version_of(status_of(file_));
  return std::move(entry_);
}

File open_part(const std::filesystem::path& path) {
  if (!is_regular_file(path)) {
    throw Unusable("lacks its file " + path.filename().string());
  }
  return File::open(path);
}

void check_size(const std::filesystem::path& folder, const DataFileEntry& entry) {
  if (entry.name.find('/') != std::string::npos ||
      open_part(folder / entry.name).size() != entry.size || entry.size_of_values > entry.size) {
    throw Unusable("is damaged: " + entry.name + " has the wrong size");
  }
}

DataFile::DataFile(const std::filesystem::path& folder, DataFileEntry entry)
    : path_(folder / entry.name), entry_(std::move(entry)), mapping_(nullptr, {entry_.size}) {
  check_size(folder, entry_);
  const File file = open_part(path_);
  const struct stat status = status_of(file);
  is_unmodified_ = status.st_uid == geteuid() && version_of(status) == entry_.version;
  void* const start = mmap(nullptr, entry_.size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), path_);
  }
  mapping_.reset(static_cast<char*>(start));
  values_ = {mapping_.get() + entry_.size - entry_.size_of_values, entry_.size_of_values};
  if (checksum_of(values_) != entry_.checksum_of_values) {
    throw Unusable("is damaged: " + entry_.name + " fails its checksum");
  }
}

void DataFile::verify() const {
  const File file = open_part(path_);
  const std::size_t chunks = (entry_.size + chunk_size - 1) / chunk_size;
  analysis::for_each_block(chunks, [&](std::size_t first, std::size_t end) {
    std::string chunk(std::min<std::uint64_t>(chunk_size, entry_.size), '\0');
    for (std::size_t at = first; at < end; ++at) {
      const std::size_t size = file.read_at(at * chunk_size, chunk.data(), chunk.size());
      if (at >= entry_.checksums.size() ||
          checksum_of({chunk.data(), size}) != entry_.checksums[at]) {
        throw Unusable("is damaged: " + entry_.name + " fails its checksum");
      }
    }
  });
}

void DataFile::Unmap::operator()(char* start) const {
  munmap(start, size);
}

}  // namespace landfall::index
