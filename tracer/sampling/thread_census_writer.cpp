#include "tracer/sampling/thread_census_writer.hpp"

#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <vector>

#include "tracer/clock.hpp"

namespace landfall::tracer {
namespace {

using formats::journal::AwakeThreads;
using formats::journal::CheckedWord;
using formats::journal::ThreadLevel;

constexpr double least_time_between_scans_ns = 100e6;
/// Scanning the threads takes at most one part in this many of a thread's time, however many there
/// are.
constexpr double time_per_scan_cost = 500;

constexpr unsigned no_count_of_threads = 0;

/// glibc's own count of threads, which it exports for debuggers since 2.34.
const unsigned* find_count_of_threads() {
  const void* count = dlvsym(RTLD_DEFAULT, "__nptl_nthreads", "GLIBC_PRIVATE");
  return count != nullptr ? static_cast<const unsigned*>(count) : &no_count_of_threads;
}

/// Zero if there is no way to tell.
unsigned living_threads(const unsigned* count) {
  if (count != &no_count_of_threads) {
    return __atomic_load_n(count, __ATOMIC_SEQ_CST);
  }
  // A folder has two links, and one more for each folder in it.
  struct stat folder {};
  const bool is_known = stat("/proc/self/task", &folder) == 0 && folder.st_nlink > 2;
  return is_known ? static_cast<unsigned>(folder.st_nlink - 2) : 0;
}

struct ThreadsBeforeInit {
  unsigned count = 0;
  std::vector<pid_t> ids;
};

/// Never destroyed, since MPI_Init may run in a static constructor.
ThreadsBeforeInit& threads_before_init() {
  static auto* const threads = new ThreadsBeforeInit;
  return *threads;
}

}  // namespace

void ThreadCensusWriter::note_threads_before_init() {
  threads_before_init() = {living_threads(find_count_of_threads()),
                           formats::journal::threads_of(getpid())};
}

ThreadCensusWriter::ThreadCensusWriter(formats::journal::CensusWords& words,
                                       bool is_thread_multiple, double ns_per_tick)
    : words_(words),
      is_thread_multiple_(is_thread_multiple),
      ns_per_tick_(ns_per_tick),
      least_interval_(static_cast<Tick>(least_time_between_scans_ns / ns_per_tick)),
      living_(find_count_of_threads()) {}

void ThreadCensusWriter::note_library_threads() {
  const ThreadsBeforeInit& before = threads_before_init();
  const unsigned living = living_threads(living_);
  library_threads_ = before.ids.empty() ? 0 : living - std::min(living, before.count);
  std::size_t noted = 0;
  for (const pid_t thread : formats::journal::threads_of(getpid())) {
    if (library_threads_ > 0 && noted < words_.library_threads.size() &&
        std::ranges::count(before.ids, thread) == 0) {
      words_.library_threads[noted++].publish(static_cast<std::uint64_t>(thread));
    }
  }
  count();
  const ThreadLevel level = !is_thread_multiple_              ? ThreadLevel::one_at_a_time
                            : living_ == &no_count_of_threads ? ThreadLevel::multiple_counted_late
                                                              : ThreadLevel::multiple;
  words_.level.publish(static_cast<std::uint64_t>(level));
}

bool ThreadCensusWriter::is_library_thread() const {
  return std::ranges::count(words_.library_threads, static_cast<std::uint64_t>(syscall(SYS_gettid)),
                            &CheckedWord::value) > 0;
}

unsigned ThreadCensusWriter::living_library_threads() const {
  const auto living = std::ranges::count_if(words_.library_threads, [](CheckedWord thread) {
    return thread.word != 0 && syscall(SYS_tgkill, getpid(), thread.value(), 0) == 0;
  });
  return std::min(static_cast<unsigned>(living), library_threads_);
}

/// Several threads may count at once. Each checks afterwards that its count still holds, so the
/// last one to publish is right.
unsigned ThreadCensusWriter::publish_count(unsigned ending) {
  for (;;) {
    const unsigned living = living_threads(living_);
    words_.program_threads.publish(living - std::min(living, living_library_threads() + ending));
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (living_threads(living_) == living) {
      return living;
    }
  }
}

void ThreadCensusWriter::count() {
  if (living_ == &no_count_of_threads) {
    publish_count(0);
  } else if (is_out_of_date()) {
    counted_ = publish_count(0);
  }
}

void ThreadCensusWriter::note_attached(std::uint32_t number) {
  if (number < words_.journal_threads.size()) {
    words_.journal_threads[number].publish(static_cast<std::uint64_t>(syscall(SYS_gettid)));
  }
}

void ThreadCensusWriter::note_ending() {
  publish_count(1);
  // Force a recount, since a new thread could bring glibc's count back to its present value.
  counted_ = living_ == &no_count_of_threads ? no_count_of_threads : UINT_MAX;
}

void ThreadCensusWriter::scan(Tick time) {
  const std::unique_lock lock(scan_mutex_, std::try_to_lock);
  if (!lock) {
    return;
  }
  const std::int64_t began_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
  count();
  if (const auto census = formats::journal::ThreadCensus::of(words_)) {
    const auto awake = census->program_threads == 1 ? AwakeThreads::all_with_journals()
                                                    : scanner_.scan(getpid(), *census);
    if (awake) {
      words_.awake.publish(awake->bits);
      words_.scanned_at.publish(time);
    }
  }
  const auto cost_ns = static_cast<double>(read_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns);
  scan_due_ = time + std::max(least_interval_,
                              static_cast<Tick>(cost_ns * time_per_scan_cost / ns_per_tick_));
}

}  // namespace landfall::tracer
