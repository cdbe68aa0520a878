// Where a trace's index lies, and what ties it to that trace.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

namespace landfall::index {

struct Location {
  std::filesystem::path folder;  ///< TRACE/landfall-index. It need not exist.
  /// The anchor file, or the folder of the journals.
  std::filesystem::path trace;
  /// How the paths of the trace's files begin in warnings.
  std::string name;

  /// Empty if `path` names no trace; loading it then says why.
  static std::optional<Location> of(const std::filesystem::path& path);

  /// Changes with the name, size or modification time of any of the trace's files, so `mv` and `cp
  /// -a` keep an index valid and `cp -r` does not. It reads only the anchor.
  std::uint64_t stamp() const;
  /// The widest permissions for an index folder of `group` that show the trace to nobody who cannot
  /// read it already.
  std::filesystem::perms readers(gid_t group) const;
};

}  // namespace landfall::index
