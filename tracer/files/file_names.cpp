#include "tracer/files/file_names.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <functional>
#include <string>

namespace landfall::tracer {
namespace {

using formats::journal::FileName;

constexpr std::size_t most_file_names_on_a_rank = 8192;
/// In MPI_Finalize one rank holds the names of all ranks, and each may have its own series of
/// numbered files.
constexpr std::size_t most_of_a_family_in_a_job = 16'384;

BoundedNames::Bounds bounds_for(std::uint32_t world_size, std::size_t most_names) {
  return {std::max<std::size_t>(most_of_a_family_in_a_job / world_size, 2),
          std::min(most_names, most_file_names_on_a_rank)};
}

bool is_of_the_kernel(std::string_view path) {
  return path.starts_with("/proc/") || path.starts_with("/sys/") ||
         (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"));
}

std::string base_name(std::string_view path) {
  path = path.substr(0, path.find_last_not_of('/') + 1);
  return std::string(path.substr(path.rfind('/') + 1).substr(0, NAME_MAX));
}

/// Uses only what the kernel has cached. The result is all zero if the call fails.
struct statx cached_status(int descriptor, const char* path, unsigned mask) {
  struct statx status {};
  syscall(SYS_statx, descriptor, path, AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC, mask,
          &status);
  return status;
}

}  // namespace

void Descriptors::forget_all(unsigned first) {
  for (std::size_t descriptor = first; descriptor < files.size(); ++descriptor) {
    set(static_cast<int>(descriptor), unknown);
  }
}

FileNames::FileNames(formats::journal::DefinitionsWriter& definitions, std::uint32_t world_size,
                     std::size_t most_names)
    : definitions_(definitions),
      opened_(bounds_for(world_size, most_names), "(other files)"),
      named_(bounds_for(world_size, std::min(most_names, most_file_names_on_a_rank) / 4),
             "(other files)") {}

std::uint32_t FileNames::of_descriptor(int descriptor) {
  std::array<char, PATH_MAX> buffer;
  const ssize_t length = readlink(("/proc/thread-self/fd/" + std::to_string(descriptor)).c_str(),
                                  buffer.data(), buffer.size());
  const std::string_view path(buffer.data(),
                              static_cast<std::size_t>(std::max<ssize_t>(length, 0)));
  // A launcher collects these through a pipe, a socket or a terminal.
  constexpr std::array streams{"(standard input)", "(standard output)", "(standard error)"};
  if (!path.starts_with('/') || is_of_the_kernel(path) || path.starts_with("/memfd:")) {
    return descriptor >= 0 && descriptor < std::ssize(streams) && path != "/dev/null"
               ? of_kind(streams[descriptor])
               : Descriptors::no_file;
  }
  if (path.ends_with(" (deleted)")) {
    return of_kind("(temporary files)");
  }
  const bool is_input = (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
  const struct statx status =
      cached_status(descriptor, "", is_input ? STATX_TYPE | STATX_SIZE | STATX_MTIME : STATX_TYPE);
  if (status.stx_mode != 0 && !S_ISREG(status.stx_mode)) {
    return S_ISDIR(status.stx_mode) ? of_folders() : Descriptors::no_file;
  }
  // An input's size and date are part of its identity. So a file that has changed counts as
  // another, and so do different hosts' files of one path.
  std::string version(path);
  const bool has_size = is_input && (status.stx_mask & STATX_SIZE) != 0;
  if (has_size) {
    version += '/' + std::to_string(status.stx_size) + '/' +
               std::to_string(status.stx_mtime.tv_sec) + '.' +
               std::to_string(status.stx_mtime.tv_nsec);
  }
  const std::uint64_t identity = std::hash<std::string>()(version) | 1;
  return opened_.number_of(
      base_name(path), identity, 0, [&](const std::string& name, bool is_exact) {
        return definitions_.add(
            is_exact ? FileName{name, identity, has_size ? status.stx_size : FileName::unknown_size}
                     : FileName{name});
      });
}

std::uint32_t FileNames::of_path(int folder, const char* path, bool exists) {
  if (*path == 0 || is_of_the_kernel(path)) {
    return Descriptors::no_file;
  }
  const auto by_name = [&] {
    return named_.number_of(base_name(path), 0, 0, [&](const std::string& name, bool /*is_exact*/) {
      return definitions_.add(FileName{name});
    });
  };
  if (!exists) {
    return by_name();
  }
  constexpr std::uint64_t number_bits = 0xffff;
  const std::uint64_t hash = std::hash<std::string_view>()(path);
  std::atomic<std::uint64_t>& recent = recent_paths_[hash % recent_paths_.size()];
  if (const std::uint64_t known = recent; (known ^ hash) <= number_bits) {
    return known & number_bits;
  }
  const std::uint32_t file =
      S_ISDIR(cached_status(folder, path, STATX_TYPE).stx_mode) ? of_folders() : by_name();
  recent = (hash & ~number_bits) | file;
  return file;
}

std::uint32_t FileNames::of_kind(std::string_view name) {
  return opened_.number_of(std::string(name), 0, 0, [&](const std::string& own, bool /*is_exact*/) {
    return definitions_.add(FileName{own});
  });
}

}  // namespace landfall::tracer
