// Whether the rank that wrote a journal is still running. Its lock alone cannot tell: some cluster
// file systems have no locks, and some keep each host's to itself.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "formats/journal/system/file_system.hpp"

namespace landfall::formats::journal {

/// The process that writes a rank's journal, as it saw itself and its definitions file.
struct Author {
  static constexpr char tag = 'A';
  /// A hash of the boot and the namespaces. Process ids are comparable where it is equal.
  std::uint64_t process_space = 0;
  std::int32_t process = 0;
  std::uint64_t started = 0;  ///< Tells it from a later process with the same id.
  std::uint64_t inode = 0;    ///< Tells the file from a copy.
  std::uint8_t has_common_locks = 0;
  std::uint8_t has_fresh_contents = 0;

  /// This process, which has just made `definitions`.
  static Author of(const File& definitions);
  void fields(auto& visit) {
    visit(process_space, process, started, inode, has_common_locks, has_fresh_contents);
  }
};

enum class Liveness { running, ended, undetermined };

struct ProcessCheck {
  Liveness liveness = Liveness::undetermined;
  bool is_on_this_host = false;
  bool may_be_stale = false;     ///< What this host reads of its files can be out of date.
  std::optional<pid_t> process;  ///< If it is running, and can be seen from here.
};

/// `host` and `author` were read from `definitions`. `here` is this host's sharing_of that file.
ProcessCheck check_process(const File& definitions, const std::string& host,
                           const std::optional<Author>& author, Sharing here);

/// Of a process on this host. Nothing if /proc hides it, as it can those of other users.
std::optional<bool> is_alive(pid_t process);

/// A field of /proc/PID/stat, by its number in proc(5), from 3 on. Empty if it cannot be read.
std::string process_status(pid_t process, int field);

}  // namespace landfall::formats::journal
