#include "formats/journal/system/liveness.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <sstream>

#include "formats/hash.hpp"
#include "formats/journal/system/environment.hpp"

namespace landfall::formats::journal {
namespace {

constexpr int state_field = 3;
constexpr int start_time_field = 22;

std::uint64_t own_process_space() {
  static const std::uint64_t space = [] {
    // A process's start time depends on the time namespace of the one who asks.
    std::error_code ignored;
    return fingerprint(first_line("/proc/sys/kernel/random/boot_id") +
                       std::filesystem::read_symlink("/proc/self/ns/pid", ignored).native() +
                       std::filesystem::read_symlink("/proc/self/ns/time", ignored).native());
  }();
  return space;
}

std::uint64_t start_of(pid_t process) {
  return std::strtoull(process_status(process, start_time_field).c_str(), nullptr, 10);
}

/// Nothing where the process cannot be seen from here.
std::optional<bool> is_author_alive(const Author& author) {
  if (author.process_space != own_process_space() || author.process <= 0) {
    return std::nullopt;
  }
  const std::optional<bool> alive = is_alive(author.process);
  return alive.value_or(false) ? start_of(author.process) == author.started : alive;
}

}  // namespace

Author Author::of(const File& definitions) {
  const Sharing sharing = sharing_of(definitions);
  return {own_process_space(),      getpid(),
          start_of(getpid()),       definitions.inode(),
          sharing.has_common_locks, sharing.has_fresh_contents};
}

ProcessCheck check_process(const File& definitions, const std::string& host,
                           const std::optional<Author>& author, Sharing here) {
  const std::optional<bool> alive = author ? is_author_alive(*author) : std::nullopt;
  // Version 1 does not say how the rank's own host had mounted the folder.
  const Sharing there =
      author ? Sharing{author->has_common_locks != 0, author->has_fresh_contents != 0} : here;

  ProcessCheck check{.is_on_this_host = host == host_name()};
  check.may_be_stale =
      !check.is_on_this_host && !alive && !(here.has_fresh_contents && there.has_fresh_contents);
  const bool is_seen_alive = alive.value_or(false);
  const bool is_copy = is_seen_alive && definitions.inode() != author->inode;
  if (is_seen_alive && !is_copy) {
    check.process = author->process;
  }
  if (definitions.is_in_use()) {
    check.liveness = Liveness::running;
  } else if (is_seen_alive) {
    check.liveness = is_copy ? Liveness::undetermined : Liveness::running;
  } else if (alive.has_value() || (check.is_on_this_host && definitions.has_locks()) ||
             (here.has_common_locks && there.has_common_locks)) {
    check.liveness = Liveness::ended;
  }
  return check;
}

std::optional<bool> is_alive(pid_t process) {
  const std::string state = process_status(process, state_field);
  if (state.empty()) {
    const bool is_gone = kill(process, 0) != 0 && errno == ESRCH;
    return is_gone ? std::optional(false) : std::nullopt;
  }
  return state != "Z" && state != "X";
}

std::string process_status(pid_t process, int field) {
  const std::string status = first_line("/proc/" + std::to_string(process) + "/stat");
  // The second field is the program's name in brackets, which may hold spaces.
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string value;
  for (int index = state_field; index <= field; ++index) {
    fields >> value;
  }
  return value;
}

}  // namespace landfall::formats::journal
