#include "tracer/sampling/sampling.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "formats/journal/environment.hpp"

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;

/// What the kernel grants a user for each CPU, apart from RLIMIT_MEMLOCK.
constexpr std::size_t free_locked_bytes = std::size_t{516} << 10;
/// Of the tracer's memory bound, this much is for rings.
constexpr std::size_t most_locked_bytes = std::size_t{4} << 20;
/// The highest kernel.perf_event_paranoid that lets a user sample their own code.
constexpr int highest_paranoia = 2;

constexpr const char* forbidden_by_filter =
    "a seccomp filter or security policy forbids perf_event_open; allow that call (in Docker, with "
    "--cap-add PERFMON)";

/// Network drivers lock memory under the same limit, so most of it is left to them.
std::size_t lockable_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  return std::min<std::size_t>(free_locked_bytes + limit.rlim_cur / 4, most_locked_bytes);
}

/// A seccomp filter may kill whoever makes the call, as systemd's does. So a child tries it first.
bool is_call_fatal() {
  if (prctl(PR_GET_SECCOMP) <= 0) {
    return false;
  }
  // Unlike fork, this runs none of the program's handlers, and sends it no SIGCHLD.
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(SIGSYS, SIG_DFL);
    syscall(SYS_perf_event_open, nullptr, 0, -1, -1, 0);
    _exit(0);
  }
  int status = -1;
  while (child > 0 && waitpid(child, &status, static_cast<int>(__WCLONE)) < 0 && errno == EINTR) {
  }
  return status != 0;
}

/// Half the kernel's limit, which a busy host lowers by itself. Ticks beyond the limit are dropped,
/// and would be mistaken for time in the kernel.
std::uint32_t highest_safe_rate() {
  const std::string limit = journal::first_line("/proc/sys/kernel/perf_event_max_sample_rate");
  const int half = std::atoi(limit.c_str()) / 2;
  return half > 0 ? static_cast<std::uint32_t>(half) : journal::highest_sample_rate;
}

std::int64_t time_namespace_offset_ns() {
  std::string clock;
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;
  std::ifstream("/proc/self/timens_offsets") >> clock >> seconds >> nanoseconds;
  return seconds * 1'000'000'000 + nanoseconds;
}

}  // namespace

Sampling::Sampling() : most_locked_(lockable_bytes()) {
  const std::string text = journal::variable(journal::sample_rate_variable);
  const std::optional<std::uint32_t> chosen = journal::parse_sample_rate(text);
  if (!text.empty() && !chosen) {
    complaint_ = std::string(journal::sample_rate_variable) + '=' + text +
                 " is not a number from 0 to " + std::to_string(journal::highest_sample_rate) +
                 ", so the default holds";
  }
  rate_ = std::min(chosen.value_or(journal::default_sample_rate), highest_safe_rate());
  if (rate_ == 0) {
    return;
  }
  clock_offset_ns_ = time_namespace_offset_ns();
  try {
    if (is_call_fatal()) {
      refusal_ = forbidden_by_filter;
    } else {
      trial_.open_switches(0);
    }
  } catch (const PerfRing::Refusal& refusal) {
    refusal_ = explain(refusal);
  }
  if (!refusal_.empty()) {
    rate_ = 0;
    complaint_ = chosen ? "no samples are taken: " + refusal_ : complaint_;
  }
}

bool Sampling::reserve(std::size_t bytes) {
  if ((locked_ += bytes) <= most_locked_) {
    return true;
  }
  give_back(bytes);
  return false;
}

std::string Sampling::explain_shortage() const {
  return most_locked_ < most_locked_bytes
             ? explain({.is_of_memory = true})
             : "too many threads use MPI at once; those that began first were sampled";
}

std::string explain(PerfRing::Refusal refusal) {
  if (refusal.is_of_memory) {
    return "too little memory may be locked; raise `ulimit -l` or kernel.perf_event_mlock_kb";
  }
  if (refusal.error == EACCES || refusal.error == EPERM) {
    const std::string level = journal::first_line("/proc/sys/kernel/perf_event_paranoid");
    return std::atoi(level.c_str()) <= highest_paranoia
               ? forbidden_by_filter
               : "kernel.perf_event_paranoid is " + level +
                     "; `sysctl kernel.perf_event_paranoid=2` would allow them";
  }
  const std::string cause =
      "perf_event_open fails (" + std::generic_category().message(refusal.error) + ')';
  return refusal.error == EMFILE || refusal.error == ENFILE
             ? cause + "; raise `ulimit -n`"
             : cause + "; it needs Linux 4.7 or later with CONFIG_PERF_EVENTS";
}

}  // namespace landfall::tracer
