#include "tracer/host/scheduler.hpp"

#include <sys/resource.h>

#include <array>
#include <charconv>
#include <optional>
#include <string_view>

#include "tracer/clock.hpp"

namespace landfall::tracer {
namespace {

using formats::journal::Error;
using formats::journal::File;
using formats::journal::SchedulerReading;

/// The first number after `marker`, near the file's start.
std::optional<std::uint64_t> number_after(const formats::journal::PooledFile& pooled,
                                          std::string_view marker) try {
  std::array<char, 512> buffer{};
  const std::size_t size =
      pooled.use([&](const File& file) { return file.read_at(0, buffer.data(), buffer.size()); });
  const std::string_view text(buffer.data(), size);
  const std::size_t digits = text.find_first_of("0123456789", text.find(marker));
  std::uint64_t number = 0;
  if (digits != std::string_view::npos) {
    std::from_chars(text.data() + digits, text.data() + text.size(), number);
  }
  return number;
} catch (const Error&) {
  return std::nullopt;  // The kernel does not offer it, or the program has taken every descriptor.
}

}  // namespace

void SchedulerProbe::attach() {
  close();  // /proc/thread-self was resolved for the earlier thread.
  previous_reading_ = {};
  previous_reading_ = read();
}

void SchedulerProbe::close() {
  schedstat_.close();
  sched_.close();
}

SchedulerReading SchedulerProbe::read() const {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return {.cpu_ns = static_cast<std::uint64_t>(read_ns(CLOCK_THREAD_CPUTIME_ID)),
          .run_queue_ns = number_after(schedstat_, " ").value_or(previous_reading_.run_queue_ns),
          .involuntary_switches = static_cast<std::uint64_t>(usage.ru_nivcsw),
          .migrations =
              number_after(sched_, "se.nr_migrations").value_or(previous_reading_.migrations)};
}

SchedulerReading SchedulerProbe::advance(formats::journal::Tick time) {
  const SchedulerReading reading = read();
  for (const auto counter :
       {&SchedulerReading::cpu_ns, &SchedulerReading::run_queue_ns,
        &SchedulerReading::involuntary_switches, &SchedulerReading::migrations}) {
    total_.*counter += reading.*counter - previous_reading_.*counter;
  }
  previous_reading_ = reading;
  total_.time = time;
  total_.process_cpu_us = static_cast<std::uint64_t>(read_ns(CLOCK_PROCESS_CPUTIME_ID) / 1000) &
                          formats::journal::low_bits<56>;
  return total_;
}

}  // namespace landfall::tracer
