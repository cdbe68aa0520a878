#include "query/remote/ssh.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "formats/journal/system/environment.hpp"
#include "index/build_identity.hpp"

namespace landfall::query::remote {
namespace {

// Exit statuses of ssh, of a shell, and of `landfall`.
constexpr int ssh_failed = 255;
constexpr int cannot_execute = 126;
constexpr int not_found = 127;
constexpr int unknown_subcommand = 2;

std::string variable_or(const char* name, const char* otherwise) {
  const std::string value = formats::journal::variable(name);
  return value.empty() ? otherwise : value;
}

std::string remote_program() {
  return variable_or("LANDFALL_REMOTE", "landfall");
}

/// LANDFALL_SSH is a program, or the start of a shell command. By default -T keeps a terminal from
/// changing the bytes, and the two -o options undo settings that are meant for interactive logins.
std::vector<std::string> command_for(const std::string& host) {
  const std::string ssh =
      variable_or("LANDFALL_SSH", "ssh -T -o RemoteCommand=none -o ClearAllForwardings=yes");
  if (access(ssh.c_str(), X_OK) == 0 && ssh.find('/') != std::string::npos) {
    return {ssh, host, remote_program() + " serve"};
  }
  return {"/bin/sh", "-c", "exec env " + ssh + R"( "$@")",
          "ssh",     host, remote_program() + " serve"};
}

}  // namespace

Ssh::Ssh(const std::string& host) {
  std::signal(SIGPIPE, SIG_IGN);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  std::vector<int> its_ends;
  for (const auto& [own, its] : {std::pair(&input, STDIN_FILENO), std::pair(&output, STDOUT_FILENO),
                                 std::pair(&errors, STDERR_FILENO)}) {
    std::array<int, 2> ends{-1, -1};
    if (pipe2(ends.data(), O_CLOEXEC) == 0) {
      *own = ends[its == STDIN_FILENO ? 1 : 0];
    }
    posix_spawn_file_actions_adddup2(&actions,
                                     its_ends.emplace_back(ends[its == STDIN_FILENO ? 0 : 1]), its);
  }
  std::vector<std::string> command = command_for(host);
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  const int error =
      std::min({input, output, errors}) < 0
          ? errno
          : posix_spawn(&process_, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  std::ranges::for_each(its_ends, close);
  if (error != 0) {
    std::ranges::for_each(std::array{input, output, errors}, close);
    throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
  }
}

Ssh::~Ssh() {
  if (process_ > 0) {
    kill(process_, SIGTERM);
  }
  std::ranges::for_each(std::array{input, output, errors}, close);
  end();
}

int Ssh::end() {
  constexpr int grace_ms = 500;
  const pid_t process = std::exchange(process_, 0);
  int status = 0;
  for (int waited_ms = 0; process > 0 && waitpid(process, &status, WNOHANG) == 0; ++waited_ms) {
    if (waited_ms >= grace_ms) {
      kill(process, waited_ms == grace_ms ? SIGTERM : waited_ms >= 2 * grace_ms ? SIGKILL : 0);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return process > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

std::string explain_failed_start(const std::string& host, int status,
                                 const std::string& last_error) {
  const std::string said = last_error.empty() ? "" : " (" + last_error + ')';
  if (status == ssh_failed) {
    return fmt::format("ssh cannot log in to {}{}", host, said);
  }
  if (last_error.starts_with("env: ")) {
    return fmt::format("ssh cannot be started{}; LANDFALL_SSH names another", said);
  }
  if (status == not_found || status == cannot_execute) {
    return fmt::format(
        "`{}` was not found on {}{}. Set LANDFALL_REMOTE to its path there, or to a command such "
        "as 'module load landfall; landfall'",
        remote_program(), host, said);
  }
  if (status == unknown_subcommand) {
    return fmt::format(
        "the Landfall on {} is another version, which cannot serve; this is {}. Install that "
        "there, and name it in LANDFALL_REMOTE",
        host, index::build_identity());
  }
  return fmt::format("`{} serve` did not start on {}{}", remote_program(), host, said);
}

}  // namespace landfall::query::remote
