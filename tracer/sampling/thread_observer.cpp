#include "tracer/sampling/thread_observer.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include "tracer/clock.hpp"

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;

/// Time off the CPU below one part in this many is ignored. It is only the kernel's or the
/// sampler's work.
constexpr std::int64_t quiet_divisor = 25;
constexpr std::int64_t most_missed_intervals = 8;
/// A new period discards the part of the old one that has passed, so each lasts for a few samples.
constexpr int signals_per_period = 4;

std::optional<journal::File> open_of_thread(pid_t thread, const char* name) try {
  return journal::File::open("/proc/self/task/" + std::to_string(thread) + '/' + name);
} catch (const journal::Error&) {
  return std::nullopt;
}

/// Empty if the file cannot be read.
std::string line_in(const std::optional<journal::File>& file) {
  std::array<char, 256> bytes{};
  const ssize_t size = file ? pread(file->descriptor(), bytes.data(), bytes.size(), 0) : 0;
  return {bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

}  // namespace

ThreadObserver::ObservedThread::ObservedThread(const ThreadSlot& slot, bool has_descriptors)
    : generation(slot.generation),
      schedstat(has_descriptors ? open_of_thread(slot.id, "schedstat") : std::nullopt),
      system_call(has_descriptors ? open_of_thread(slot.id, "syscall") : std::nullopt),
      last{read_ns(CLOCK_MONOTONIC), read_ns(slot.cpu_clock)},
      queued_until(run_queue_ns()),
      asleep_until(last.wall_ns - last.cpu_ns - queued_until) {}

std::int64_t ThreadObserver::ObservedThread::run_queue_ns() const {
  const std::string line = line_in(schedstat);
  return std::strtoll(line.c_str() + std::min(line.find(' '), line.size()), nullptr, 10);
}

std::optional<InterruptedRegisters> ThreadObserver::ObservedThread::registers_if_blocked(
    bool has_run) const {
  // "running", or a call's number and arguments, the stack pointer and the next instruction.
  const std::string line = line_in(system_call);
  const std::size_t last_space = line.rfind(' ');
  if (last_space == std::string::npos || last_space == 0) {
    return line.empty() && !has_run ? std::optional(InterruptedRegisters()) : std::nullopt;
  }
  return InterruptedRegisters{
      std::strtoull(&line[last_space], nullptr, 16),
      std::strtoull(&line[line.rfind(' ', last_space - 1) + 1], nullptr, 16)};
}

ThreadObserver::ObservedThread* ThreadObserver::observed_thread() {
  const Recorder* recorder = slot_.recorder;
  if (recorder == nullptr || !recorder->is_recording()) {
    observed_thread_.reset();
    return nullptr;
  }
  return observed_thread_ && observed_thread_->generation == slot_.generation
             ? &*observed_thread_
             : &observed_thread_.emplace(slot_, has_descriptors_);
}

void ThreadObserver::add(std::uint32_t journal_number, journal::Tick time, Activity activity,
                         std::int64_t weight_ns, std::uint16_t stack) {
  using Kind = journal::SampledThread::Kind;
  const std::int64_t weight_us = std::min<std::int64_t>((weight_ns + 500) / 1000, UINT32_MAX);
  const bool is_worker = journal_number == journal::no_number;
  if (weight_us <= 0) {
    return;
  }
  // A worker gets a number only once it runs. Idle threads of a pool would be rows of nothing but
  // sleep.
  if (is_worker && !worker_ && (activity == Activity::program || activity == Activity::kernel)) {
    worker_ = tools_.workers++;
  }
  if (!is_worker || worker_) {
    tools_.writer.add({is_worker ? Kind::worker : Kind::with_journal,
                       is_worker ? worker_.value_or(0) : journal_number},
                      {time, static_cast<std::uint32_t>(weight_us), stack, activity});
  }
}

void ThreadObserver::collect() {
  Recorder* recorder = slot_.recorder;
  for (RawSample sample; recorder != nullptr && recorder->ring.pop(sample, tools_.stack);) {
    const auto [stack, is_in_tracer] = tools_.namer.name(tools_.stack, sample.time);
    add(sample.journal, sample.time, is_in_tracer ? Activity::tracer : Activity::kernel,
        sample.kernel_ns, sample.is_kernel_under_stack ? stack : journal::StackSample::no_stack);
    add(sample.journal, sample.time, is_in_tracer ? Activity::tracer : Activity::program,
        sample.program_ns, stack);
  }
}

void ThreadObserver::keep_task_clock() {
  ObservedThread* thread = observed_thread();
  if (thread == nullptr || !tools_.sampling.has_task_clocks() || !has_descriptors_) {
    return;
  }
  Recorder& recorder = *slot_.recorder;
  int signals = recorder.task_clock_signals.exchange(0);
  if (tools_.prefers_timers && recorder.has_running_timer()) {
    thread->task_clock.reset();
    recorder.has_task_clock = false;
    return;
  }
  if (!thread->task_clock) {
    thread->task_clock.emplace(slot_.id, tools_.sampling.draw_period_ns(tools_.random));
    signals = 4 * Recorder::signals_per_wakeup;
  } else if ((thread->signals_since_new_period += signals) >= signals_per_period) {
    thread->signals_since_new_period = 0;
    thread->task_clock->set_period(tools_.sampling.draw_period_ns(tools_.random));
  }
  if (signals > 0 && thread->task_clock->error() == 0) {
    recorder.has_task_clock = true;
    thread->task_clock->allow(signals);
  }
}

std::optional<std::uint16_t> ThreadObserver::stack_of_sleeper(const InterruptedRegisters& registers,
                                                              std::int64_t cpu_ns) {
  if (std::atomic_ref(*slot_.mpi_function).load() != nullptr) {
    return std::nullopt;
  }
  if (registers.instruction == 0) {
    return journal::StackSample::no_stack;
  }
  SampledStack& stack = tools_.stack;
  const journal::Tick time = now();
  CheckedMemory memory = tools_.memory;
  tools_.unwinder.unwind(registers, slot_.stack, memory, stack.native);
  stack.python_count =
      tools_.python.read_sampled(slot_.recorder.load()->python_state, memory, stack.python);
  const bool has_woken = read_ns(slot_.cpu_clock) != cpu_ns;
  return has_woken ? journal::StackSample::no_stack : tools_.namer.name(stack, time).stack;
}

bool ThreadObserver::check() {
  ObservedThread* thread = observed_thread();
  if (thread == nullptr) {
    return false;
  }
  const journal::Tick time = now();
  const Times present{read_ns(CLOCK_MONOTONIC), read_ns(slot_.cpu_clock)};
  const Times last = std::exchange(thread->last, present);
  const std::int64_t interval = present.wall_ns - last.wall_ns;
  const std::int64_t on_cpu = present.cpu_ns - last.cpu_ns;
  const std::uint32_t journal_number = slot_.journal;
  const auto add_sleep = [&](std::int64_t weight) {
    thread->asleep_until += weight;
    if (thread->sleeping_stack && !tools_.is_recording_off) {
      add(journal_number, time, Activity::asleep, weight, *thread->sleeping_stack);
    }
  };
  if (on_cpu == 0 && thread->is_asleep) {
    add_sleep(interval);
    return journal_number != journal::no_number && thread->sleeping_stack;
  }
  thread->is_asleep = false;
  const std::int64_t missed = std::exchange(thread->missed_ns, 0);
  if (interval - on_cpu < interval / quiet_divisor) {
    return false;
  }

  const std::int64_t queued = thread->run_queue_ns();
  if (const auto registers = thread->registers_if_blocked(on_cpu > 0)) {
    thread->is_asleep = true;
    thread->sleeping_stack = stack_of_sleeper(*registers, present.cpu_ns);
    add_sleep(std::clamp<std::int64_t>(
        present.wall_ns - present.cpu_ns - queued - thread->asleep_until, 0, interval + missed));
    return true;
  }
  thread->missed_ns = std::min(missed + interval - on_cpu, most_missed_intervals * interval);
  if (queued - thread->queued_until >= tools_.sampling.period_ns() / 2) {
    const std::int64_t weight = queued - std::exchange(thread->queued_until, queued);
    if (std::atomic_ref(*slot_.mpi_function).load() == nullptr && !tools_.is_recording_off) {
      add(journal_number, time, Activity::without_cpu, weight, journal::StackSample::no_stack);
    }
  }
  return true;
}

}  // namespace landfall::tracer
