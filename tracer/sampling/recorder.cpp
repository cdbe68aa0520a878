#include "tracer/sampling/recorder.hpp"

#include <sys/time.h>

#include <algorithm>
#include <utility>

#include "tracer/clock.hpp"
#include "tracer/stacks/instructions.hpp"
#include "tracer/this_thread.hpp"
#include "tracer/thread.hpp"

namespace landfall::tracer {
namespace {

/// Whether the program has a profiling timer. It would fire at the same ticks as ours, and so
/// sample our handler.
bool has_profiling_timer() {
  return std::ranges::any_of(std::array{ITIMER_PROF, ITIMER_VIRTUAL}, [](auto which) {
    itimerval timer{};
    return getitimer(which, &timer) == 0 &&
           (timerisset(&timer.it_value) || timerisset(&timer.it_interval));
  });
}

bool has_room_to_unwind(const stack_t& signal_stack) {
  // This wraps around for a frame that is not on that stack.
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) -
             reinterpret_cast<std::uintptr_t>(signal_stack.ss_sp) >=
         Recorder::stack_to_unwind;
}

}  // namespace

Recorder::Recorder(const SamplingConfig& sampling, const Python& python,
                   const std::atomic<bool>& is_recording_off, Wakeup& wakeup)
    : sampling_(sampling),
      python_(python),
      is_recording_off_(is_recording_off),
      wakeup_(wakeup),
      random_(now()) {
  timer_due_ = sampling_.draw_period_ns(random_) / 2;
}

void Recorder::begin(const ThreadSlot& slot) {
  const std::int64_t cpu_ns = read_ns(slot.cpu_clock);
  for (std::int64_t* moment : {&sampled_until_, &timer_fired_at_, &timer_due_}) {
    *moment += cpu_ns;
  }
  python_state = 0;
  stack_serves_until_ = 0;
  timer_ = sampling_.has_cpu_timers() ? CpuTimer::create(slot.cpu_clock, slot.id) : std::nullopt;
  has_missed_time_ = !timer_;
  is_recording_ = true;
  set_timer(cpu_ns);
  if (!timer_) {
    wakeup_.notify();  // Ask for a task clock now, before a short-lived thread ends.
  }
}

void Recorder::end(const ThreadSlot& slot) {
  if (!is_recording_.exchange(false)) {
    return;
  }
  if (timer_) {
    timer_->remove();
  }
  has_task_clock = false;
  const std::int64_t cpu_ns = read_ns(slot.cpu_clock);
  for (std::int64_t* moment : {&sampled_until_, &timer_fired_at_, &timer_due_}) {
    *moment -= cpu_ns;
  }
}

void Recorder::set_timer(std::int64_t cpu_ns) {
  is_timer_paused_ = timer_ && has_profiling_timer();
  if (timer_ && !is_timer_paused_) {
    timer_->fire_in(std::max<std::int64_t>(timer_due_ - cpu_ns, 1));
  }
}

void Recorder::resume_timer() {
  if (is_timer_paused_ && timer_ && !has_profiling_timer()) {
    timer_->fire_in(1);
  }
}

RawSample Recorder::weigh(SampleSource source, bool follows_kernel, std::int64_t cpu_ns) {
  const std::int64_t period = sampling_.period_ns();
  const bool had_timer = has_running_timer();
  if (std::exchange(has_missed_time_, false) || (!had_timer && !has_task_clock)) {
    sampled_until_ = cpu_ns - period;
  }
  const std::int64_t unsampled = std::max<std::int64_t>(cpu_ns - sampled_until_, 0);
  RawSample sample;
  if (source == SampleSource::cpu_timer) {
    const std::int64_t own = had_timer ? cpu_ns - timer_fired_at_ : period;
    timer_fired_at_ = cpu_ns;
    // It fires late by up to a tick, which the next period makes up for.
    timer_due_ = std::max(timer_due_, cpu_ns - period) + sampling_.draw_period_ns(random_);
    set_timer(cpu_ns);
    const std::int64_t weight = !has_task_clock ? unsampled : follows_kernel ? own : 0;
    (follows_kernel ? sample.kernel_ns : sample.program_ns) = weight;
  } else {
    // The task clock does not fire in the kernel, so a longer interval was partly spent there. With
    // a timer, system calls are counted already, and the rest is page faults near this code.
    sample.program_ns = unsampled > 2 * sampling_.longest_period_ns() ? period : unsampled;
    sample.kernel_ns = unsampled - sample.program_ns;
    sample.is_kernel_under_stack = had_timer;
    // But if an MPI call has returned meanwhile, that kernel time may have been MPI's.
    if (const Thread* thread = this_thread.thread; std::exchange(task_clock_fired_at_, now()) <
                                                   (thread != nullptr ? thread->last_return : 0)) {
      sample.kernel_ns = 0;
      sample.program_ns = had_timer ? sample.program_ns
                                    : std::min(sample.program_ns, sampling_.longest_period_ns());
      sampled_until_ += unsampled - sample.program_ns;
    }
    if (source == SampleSource::last_of_task_clock) {
      has_task_clock = false;
      has_missed_time_ = !had_timer;
    }
    if (++task_clock_signals == signals_per_wakeup) {
      wakeup_.notify();
    }
  }
  sampled_until_ += sample.program_ns + sample.kernel_ns;
  return sample;
}

void Recorder::take(SampleSource source, const ucontext_t& context, const ThreadSlot& slot) {
  if (!is_recording_) {
    return;
  }
  const InterruptedRegisters registers = registers_of(context);
  CheckedMemory memory;
  const bool is_in_mpi = this_thread.function != nullptr;
  const std::int64_t cpu_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
  RawSample sample =
      weigh(source,
            source == SampleSource::cpu_timer && follows_system_call(registers.instruction, memory),
            cpu_ns);
  if (is_in_mpi || is_recording_off_ || sample.program_ns + sample.kernel_ns == 0) {
    return;
  }
  sample.time = now();
  sample.journal = slot.journal;
  if (!has_room_to_unwind(context.uc_stack)) {
    stack_.native.set_innermost_only(registers);
    stack_.python_count = 0;
  } else if (cpu_ns >= stack_serves_until_) {
    unwinder_.unwind(registers, slot.stack, memory, stack_.native);
    if (python_.has_state_for_handlers()) {
      note_python_state();
    }
    stack_.python_count = python_.read_sampled(python_state, memory, stack_.python);
    stack_serves_until_ = 2 * read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
  }
  ring.push(sample, stack_);
  if (ring.is_half_full()) {
    wakeup_.notify();
  }
}

}  // namespace landfall::tracer
