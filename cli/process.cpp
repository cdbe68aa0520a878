#include "cli/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>

namespace landfall::cli {
namespace {

std::vector<char*> argument_vector(std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) {
    words.push_back(word.data());
  }
  words.push_back(nullptr);
  return words;
}

}  // namespace

int exec_command(std::vector<std::string> command) {
  const std::vector<char*> words = argument_vector(command);
  execvp(words[0], words.data());
  return errno;
}

std::string output_of(std::vector<std::string> command) {
  const std::vector<char*> words = argument_vector(command);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    return {};
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string output;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    output.append(buffer.data(), static_cast<std::size_t>(count));
  }
  close(ends[0]);
  if (error == 0) {
    waitpid(child, nullptr, 0);
  }
  return output;
}

std::vector<std::filesystem::path> ancestor_processes() {
  std::vector<std::filesystem::path> folders;
  for (pid_t process = getppid(); process > 1;) {
    folders.push_back(std::filesystem::path("/proc") / std::to_string(process));
    std::ifstream status(folders.back() / "status");
    for (std::string word; status >> word && word != "PPid:";) {
    }
    process = status >> process ? process : 0;
  }
  return folders;
}

}  // namespace landfall::cli
