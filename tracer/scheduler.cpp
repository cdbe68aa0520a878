#include "tracer/scheduler.hpp"

#include <sys/resource.h>

#include <array>
#include <charconv>
#include <string_view>

#include "tracer/clock.hpp"

namespace landfall::tracer {
namespace {

using formats::journal::Error;
using formats::journal::File;
using formats::journal::Sample;

File open_if_offered(const char* path) try { return File::open(path); } catch (const Error&) {
  return {};
}

/// The first number after `marker`, near the file's start.
std::uint64_t number_after(const File& file, std::string_view marker) {
  if (file.path().empty()) {
    return 0;
  }
  std::array<char, 512> buffer{};
  const std::string_view text(buffer.data(), file.read_at(0, buffer.data(), buffer.size()));
  const std::size_t digits = text.find_first_of("0123456789", text.find(marker));
  std::uint64_t number = 0;
  if (digits != std::string_view::npos) {
    std::from_chars(text.data() + digits, text.data() + text.size(), number);
  }
  return number;
}

}  // namespace

void SchedulerProbe::attach() {
  schedstat_ = open_if_offered("/proc/thread-self/schedstat");
  sched_ = open_if_offered("/proc/thread-self/sched");
  previous_reading_ = read();
}

Sample SchedulerProbe::read() const {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return {.cpu_ns = static_cast<std::uint64_t>(read_ns(CLOCK_THREAD_CPUTIME_ID)),
          .run_queue_ns = number_after(schedstat_, " "),
          .involuntary_switches = static_cast<std::uint64_t>(usage.ru_nivcsw),
          .migrations = number_after(sched_, "se.nr_migrations")};
}

Sample SchedulerProbe::sample(formats::journal::Tick time) {
  const Sample reading = read();
  for (const auto counter : {&Sample::cpu_ns, &Sample::run_queue_ns, &Sample::involuntary_switches,
                             &Sample::migrations}) {
    total_.*counter += reading.*counter - previous_reading_.*counter;
  }
  previous_reading_ = reading;
  total_.time = time;
  return total_;
}

}  // namespace landfall::tracer
