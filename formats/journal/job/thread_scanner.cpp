#include "formats/journal/job/thread_scanner.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {
namespace {

std::filesystem::path task_folder(pid_t process) {
  return "/proc/" + std::to_string(process) + "/task";
}

/// Empty if it cannot be read.
std::string task_file(pid_t process, pid_t thread, const char* name) try {
  // The masks of CPUs in `status` make it long on a large host.
  constexpr std::size_t most_bytes = 8192;
  std::string text(most_bytes, '\0');
  const File file = File::open(task_folder(process) / std::to_string(thread) / name);
  text.resize(file.read_at(0, text.data(), text.size()));
  return text;
} catch (const Error&) {
  return {};
}

/// `call` is the text of a thread's `syscall` file: "running", or a number and its arguments.
bool waits_for_own_process(const std::string& call, const std::vector<pid_t>& threads) {
  char* rest = nullptr;
  const long number = std::strtol(call.c_str(), &rest, 10);
  std::array<std::uint64_t, 4> arguments{};
  for (std::uint64_t& argument : arguments) {
    argument = std::strtoull(rest, &rest, 16);
  }
#ifdef SYS_pause
  const bool is_pause = number == SYS_pause;
#else
  const bool is_pause = number == SYS_ppoll && arguments == decltype(arguments){};
#endif
  if (is_pause) {
    return true;
  }
  const auto [address, operation, expected, timeout] = arguments;
  const int command = static_cast<int>(operation) & FUTEX_CMD_MASK;
  // Another process can wake a futex that is not private. pthread_join uses one, which holds the id
  // of the thread that it waits for.
  return number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
         timeout == 0 &&
         ((operation & FUTEX_PRIVATE_FLAG) != 0 ||
          std::ranges::find(threads, static_cast<pid_t>(expected)) != threads.end());
}

std::optional<std::uint64_t> count_of_sleeps(const std::string& status) {
  constexpr std::string_view name = "\nvoluntary_ctxt_switches:";
  const std::size_t at = status.find(name);
  if (at == std::string::npos) {
    return std::nullopt;
  }
  return std::strtoull(status.c_str() + at + name.size(), nullptr, 10);
}

}  // namespace

std::vector<pid_t> threads_of(pid_t process) {
  std::vector<pid_t> threads;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(task_folder(process), error), end;
       !error && entry != end; entry.increment(error)) {
    threads.push_back(std::atoi(entry->path().filename().c_str()));
  }
  return error ? std::vector<pid_t>() : threads;
}

std::optional<AwakeThreads> ThreadScanner::scan(pid_t process, const ThreadCensus& census) {
  const std::map<pid_t, std::uint64_t> before = std::exchange(sleeps_, {});
  const std::vector<pid_t> threads = threads_of(process);
  const std::vector<pid_t>& recorded = census.journal_threads;
  AwakeThreads awake{0};
  bool is_allowed = false;
  for (const pid_t thread : threads) {
    const auto journal = std::ranges::find(recorded, thread);
    if (journal == recorded.end() && std::ranges::count(census.library_threads, thread) > 0) {
      continue;
    }
    const std::string call = task_file(process, thread, "syscall");
    is_allowed = is_allowed || !call.empty();
    const std::optional<std::uint64_t> sleeps =
        waits_for_own_process(call, threads) ? count_of_sleeps(task_file(process, thread, "status"))
                                             : std::nullopt;
    if (sleeps) {
      sleeps_[thread] = *sleeps;
    }
    if (const auto known = before.find(thread); known == before.end() || known->second != sleeps) {
      awake.bits |= std::uint64_t{1}
                    << (journal == recorded.end() ? 0 : journal - recorded.begin() + 1);
    }
  }
  return is_allowed ? std::optional(awake) : std::nullopt;
}

std::optional<AwakeThreads> ThreadScanner::scan_twice(pid_t process, const ThreadCensus& census) {
  ThreadScanner scanner;
  scanner.scan(process, census);
  return scanner.scan(process, census);
}

}  // namespace landfall::formats::journal
