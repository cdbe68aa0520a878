// Which file a descriptor or a path stands for. Only files' base names are recorded:
// a program that resolves a path asks about each folder in it, so folders have no names.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "formats/journal/write/definitions_writer.hpp"
#include "model/file_calls.hpp"
#include "tracer/bounded_names.hpp"

namespace landfall::tracer {

/// The file number of each descriptor, where it is known. Any wrapper may use it, even without a
/// session.
class Descriptors {
 public:
  /// For a socket, a pipe, a device, or one of the kernel's own files.
  static constexpr std::uint32_t no_file = 0xfffe;
  static constexpr std::uint32_t unknown = 0xffff;

  static std::uint32_t file_of(int descriptor) {
    return is_kept(descriptor) ? files[descriptor].load(std::memory_order_relaxed) ^ unknown
                               : unknown;
  }

  static void set(int descriptor, std::uint32_t file) {
    if (is_kept(descriptor) && file_of(descriptor) != file) {
      files[descriptor].store(static_cast<std::uint16_t>(file ^ unknown),
                              std::memory_order_relaxed);
    }
  }

  /// Forgets all descriptors from `first` on.
  static void forget_all(unsigned first);

 private:
  static bool is_kept(int descriptor) { return static_cast<unsigned>(descriptor) < files.size(); }

  /// The numbers are stored inverted, so that `unknown` is zero and unused pages stay untouched.
  static constinit inline std::array<std::atomic<std::uint16_t>, 65'536> files{};
};

/// Each function returns the number of a FileName, or Descriptors::no_file. None calls malloc.
class FileNames {
 public:
  FileNames(formats::journal::DefinitionsWriter& definitions, std::uint32_t world_size,
            std::size_t most_names);

  /// Asks the kernel, but never a file system that would have to ask its server.
  std::uint32_t of_descriptor(int descriptor);
  /// Identifies the file by its base name alone. A relative path begins at the descriptor `folder`.
  std::uint32_t of_path(int folder, const char* path, bool exists);
  bool is_folders(std::uint32_t file) const { return file == folders_; }
  std::uint32_t of_python_modules() { return of_kind(model::python_modules); }

 private:
  std::uint32_t of_kind(std::string_view name);
  std::uint32_t of_folders() { return folders_ = of_kind("(folders)"); }

  formats::journal::DefinitionsWriter& definitions_;
  BoundedNames opened_;
  /// Files that are known only by a path have bounds of their own, since a search for one file can
  /// name thousands that do not exist.
  BoundedNames named_;
  std::atomic<std::uint32_t> folders_ = Descriptors::unknown;
  /// A cache for paths that exist. Each entry has the upper bits of a path's hash, and the file's
  /// number in the low 16.
  std::array<std::atomic<std::uint64_t>, 1024> recent_paths_{};
};

}  // namespace landfall::tracer
