// One file of an index: tables that can be mapped, followed by the packed values that refer to
// them.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <span>

#include "formats/journal/system/file.hpp"
#include "model/rows.hpp"
#include "shards/packing.hpp"

namespace landfall::index {

/// Why an index cannot be used, to follow its name: "is damaged".
struct Unusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::uint64_t checksum_of(std::string_view bytes);

/// Identifies one version of a file. The kernel changes it with every write, and no program can set
/// it.
struct FileVersion {
  std::uint64_t inode = 0;
  std::int64_t changed_s = 0;
  std::int64_t changed_ns = 0;

  friend bool operator==(const FileVersion&, const FileVersion&) = default;
};

/// What the index's head knows of a data file.
struct DataFileEntry {
  std::string name;
  std::uint64_t size = 0;
  std::uint64_t size_of_values = 0;
  std::uint64_t checksum_of_values = 0;
  std::vector<std::uint64_t> checksums;  ///< Of each of its chunks.
  FileVersion version;
};

struct TablePlace {
  std::uint64_t offset = 0;
  std::uint64_t rows = 0;
};

template <class T>
concept Mappable = std::is_trivially_copyable_v<T>;

/// Tables with the same bytes are written once. The ranks of most programs make the same calls, and
/// differ only in their times and peers.
class DataFileWriter {
 public:
  explicit DataFileWriter(const std::filesystem::path& path);

  template <class... T>
  void add(const T&... values) {
    shards::Packer{values_, this}(values...);
  }
  /// Returns once all is on the disk.
  DataFileEntry finish();

  /// For the Packer.
  template <Mappable T>
  TablePlace put(const model::Rows<T>& rows) {
    const std::string_view bytes(reinterpret_cast<const char*>(rows.data()),
                                 rows.size() * sizeof(T));
    return {append_once(bytes), rows.size()};
  }

 private:
  /// A table's size and its hash of 128 bits.
  using Fingerprint = std::array<std::uint64_t, 3>;

  // Both return the offset of the bytes.
  std::uint64_t append_once(std::string_view bytes);
  std::uint64_t append(std::string_view bytes);
  void write_chunk();

  formats::journal::File file_;
  DataFileEntry entry_;
  std::string chunk_;
  shards::Bytes values_;
  std::map<Fingerprint, std::uint64_t> offsets_;
};

/// The tables that it gives out are valid for as long as it lives.
class DataFile {
 public:
  using Place = TablePlace;

  /// Throws Unusable if it is missing, or its size or its values are not those of `entry`.
  DataFile(const std::filesystem::path& folder, DataFileEntry entry);

  /// Whether the file belongs to this user and is unchanged since it was written, so that its
  /// contents need no check. It reads nothing.
  bool is_unmodified() const { return is_unmodified_; }
  /// Reads all of it, with little memory. Throws Unusable.
  void verify() const;
  shards::Unpacker<const DataFile> values() const { return shards::Unpacker(values_, this); }
  std::span<char> mapping() const { return {mapping_.get(), entry_.size}; }

  /// For the Unpacker.
  template <Mappable T>
  void get(TablePlace place, model::Rows<T>& rows) const {
    if (place.offset > entry_.size || place.offset % alignof(T) != 0 ||
        place.rows > (entry_.size - place.offset) / sizeof(T)) {
      throw shards::OutOfStep();
    }
    rows.borrow({reinterpret_cast<const T*>(mapping_.get() + place.offset), place.rows});
  }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(char* start) const;
  };

  std::filesystem::path path_;
  DataFileEntry entry_;
  bool is_unmodified_ = false;
  std::unique_ptr<char, Unmap> mapping_;
  std::string_view values_;
};

/// Throws Unusable unless it is a regular file. Opening a pipe would wait for ever.
formats::journal::File open_part(const std::filesystem::path& path);

/// Throws Unusable unless the file is there, with its size.
void check_size(const std::filesystem::path& folder, const DataFileEntry& entry);

}  // namespace landfall::index
