#include "tracer/sampling/sampling_config.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "formats/journal/system/environment.hpp"
#include "tracer/sampling/sample_signal.hpp"
#include "tracer/stacks/modules.hpp"

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;

/// The highest kernel.perf_event_paranoid that lets a user sample their own code.
constexpr int highest_paranoia = 2;
// Older headers lack these. The number is the same on every processor.
constexpr long close_range_call = 436;
constexpr unsigned close_range_unshare = 2;

constexpr const char* forbidden_by_filter =
    "a seccomp filter or security policy forbids perf_event_open; allow that call (in Docker, with "
    "--cap-add PERFMON)";

/// A seccomp filter may kill the process that makes a forbidden call, as systemd's does. So a child
/// tries the call first, with invalid arguments that make it harmless.
bool is_call_fatal(long number) {
  if (prctl(PR_GET_SECCOMP) <= 0) {
    return false;
  }
  // Unlike fork, this runs none of the program's handlers, and sends it no SIGCHLD.
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(SIGSYS, SIG_DFL);
    syscall(number, -1, 0, -1, -1, 0);
    _exit(0);
  }
  int status = -1;
  while (child > 0 && waitpid(child, &status, static_cast<int>(__WCLONE)) < 0 && errno == EINTR) {
  }
  return status != 0;
}

/// Half the kernel's limit, which a busy host lowers by itself. Ticks beyond the limit are dropped,
/// and would be mistaken for time in the kernel.
std::uint32_t highest_rate_of_task_clock() {
  const std::string limit = journal::first_line("/proc/sys/kernel/perf_event_max_sample_rate");
  const int half = std::atoi(limit.c_str()) / 2;
  return half > 0 ? static_cast<std::uint32_t>(half) : journal::highest_sample_rate;
}

std::uint32_t ticks_of_scheduler_per_second() {
  timespec tick{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  return static_cast<std::uint32_t>(1'000'000'000 / std::max(tick.tv_nsec, 1'000'000L));
}

/// Before CONFIG_POSIX_CPU_TIMERS_TASK_WORK, a timer that fires during a system call ends it early.
std::string obstacle_to_cpu_timers(const utsname& kernel) {
#if defined(__x86_64__)
  constexpr std::pair first_safe{5L, 10L};
#elif defined(__aarch64__)
  constexpr std::pair first_safe{5L, 16L};
#else
  constexpr std::pair first_safe{LONG_MAX, 0L};
#endif
  char* dot = nullptr;
  const long major = std::strtol(kernel.release, &dot, 10);
  if (std::pair(major, *dot == '.' ? std::strtol(dot + 1, nullptr, 10) : 0) < first_safe) {
    return std::string("on Linux ") + kernel.release + " a timer could interrupt system calls";
  }
  const auto trial =
      is_call_fatal(SYS_timer_create)
          ? std::nullopt
          : CpuTimer::create(CLOCK_THREAD_CPUTIME_ID, static_cast<pid_t>(syscall(SYS_gettid)));
  if (trial) {
    trial->remove();
  }
  return trial ? "" : "timer_create fails";
}

std::string obstacle_to_task_clocks(const utsname& kernel) {
  constexpr rlim_t least_queued_signals = 1024;
  if (std::string_view(kernel.version).find("PREEMPT_RT") != std::string_view::npos) {
    return "a real-time kernel delays the signals of perf events";
  }
  if (rlimit limit{};
      getrlimit(RLIMIT_SIGPENDING, &limit) == 0 && limit.rlim_cur < least_queued_signals) {
    return "too few signals may be queued; raise `ulimit -i`";
  }
  const int error =
      is_call_fatal(SYS_perf_event_open) ? EPERM : TaskClock(0, 1'000'000'000).error();
  if (error == EACCES || error == EPERM) {
    const std::string level = journal::first_line("/proc/sys/kernel/perf_event_paranoid");
    return std::atoi(level.c_str()) <= highest_paranoia
               ? forbidden_by_filter
               : "kernel.perf_event_paranoid is " + level +
                     "; `sysctl kernel.perf_event_paranoid=2` would allow them";
  }
  return error == 0 ? "" : "perf_event_open fails (" + std::generic_category().message(error) + ')';
}

const char* find_obstacle_in_process() {
  if (journal::parse_sample_rate(journal::variable(journal::sample_rate_variable)) == 0U) {
    return "they are turned off";
  }
  const bool has_thread_sanitizer = dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;
  dlerror();
  if (has_thread_sanitizer) {
    return "ThreadSanitizer allows no signal handler that it does not know";
  }
  return journal::variable("LD_PRELOAD").find("/vgpreload_") != std::string::npos
             ? "Valgrind delivers signals inside system calls"
             : nullptr;
}

}  // namespace

const char* obstacle_in_process() {
  // A guarded static could deadlock, since a thread can hold the loader's lock while it waits for
  // the guard.
  static constinit std::atomic<const char*> obstacle = "";
  if (const char* known = obstacle; known != nullptr && *known == '\0') {
    obstacle = find_obstacle_in_process();
  }
  return obstacle;
}

SamplingConfig::SamplingConfig() {
  const std::string text = journal::variable(journal::sample_rate_variable);
  const std::optional<std::uint32_t> chosen = journal::parse_sample_rate(text);
  if (!text.empty() && !chosen) {
    setting_warning_ = std::string(journal::sample_rate_variable) + '=' + text +
                       " is not a number from 0 to " +
                       std::to_string(journal::highest_sample_rate) + ", so the default holds";
  }
  if (chosen == 0U) {
    return;
  }
  refusal_ = find_sources();
  if (!refusal_.empty()) {
    setting_warning_ = chosen ? "no samples are taken: " + refusal_ : setting_warning_;
    return;
  }
  rate_ =
      std::min(chosen.value_or(journal::default_sample_rate),
               has_task_clocks_ ? highest_rate_of_task_clock() : ticks_of_scheduler_per_second());
}

std::string SamplingConfig::find_sources() {
  if (const char* obstacle = obstacle_in_process()) {
    return obstacle;
  }
  has_close_range_ =
      !is_call_fatal(close_range_call) && syscall(close_range_call, UINT_MAX, UINT_MAX, 0) == 0;
  if (!has_close_range_ && (is_call_fatal(SYS_unshare) || unshare(0) != 0)) {
    return "both close_range and unshare are forbidden, so the sampler's descriptors would mix "
           "with the program's";
  }
  utsname kernel{};
  uname(&kernel);
  const std::string of_timers = obstacle_to_cpu_timers(kernel);
  const std::string of_task_clocks = obstacle_to_task_clocks(kernel);
  has_cpu_timers_ = of_timers.empty();
  has_task_clocks_ = of_task_clocks.empty();
  return has_cpu_timers_ || has_task_clocks_ ? "" : of_timers + ", and " + of_task_clocks;
}

bool SamplingConfig::prefers_timers() const {
  const auto is_handled = [](int signal) {
    struct sigaction action {};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
  };
  // Above the timer's highest rate, give up the task clock only for SIGALRM, whose handlers often
  // longjmp.
  if (rate_ > ticks_of_scheduler_per_second()) {
    return is_handled(SIGALRM);
  }
  constexpr std::array from_outside{SIGHUP,  SIGINT,  SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM,
                                    SIGTERM, SIGCHLD, SIGURG,  SIGXCPU, SIGIO};
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) {
    if (is_handled(signal)) {
      return true;
    }
  }
  return std::ranges::any_of(from_outside, is_handled);
}

bool SamplingConfig::unshare_descriptors() const {
  if (has_close_range_) {
    return syscall(close_range_call, 0, UINT_MAX, close_range_unshare) == 0;
  }
  if (unshare(CLONE_FILES) != 0) {
    return false;
  }
  // Close the copies, or a reader of one of the program's pipes would never see its end.
  std::error_code error;
  int highest = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/thread-self/fd", error)) {
    highest = std::max(highest, std::atoi(entry.path().filename().c_str()));
  }
  for (int descriptor = highest; descriptor >= 0; --descriptor) {
    close(descriptor);
  }
  return !error;
}

}  // namespace landfall::tracer
