#include "tracer/sampling/sample_signal.hpp"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>

namespace landfall::tracer {
namespace {

/// glibc's SIGSETXID.
constexpr int sample_signal = 33;

/// The kernel's own form. The C library's sigaction refuses this signal.
struct KernelAction {
  void (*handler)(int, siginfo_t*, void*) = nullptr;
  unsigned long flags = 0;
  void (*restorer)() = nullptr;
  std::uint64_t mask = 0;
};

constinit KernelAction action_of_c_library;
constinit SampleHandler sample_handler = nullptr;

void on_sample_signal(int number, siginfo_t* info, void* context) {
  if (info->si_code == SI_TKILL) {
    return action_of_c_library.handler(number, info, context);
  }
  const int before = errno;
  sample_handler(info->si_code == SI_TIMER   ? SampleSource::cpu_timer
                 : info->si_code == POLL_HUP ? SampleSource::last_of_task_clock
                                             : SampleSource::task_clock,
                 *static_cast<const ucontext_t*>(context));
  errno = before;
}

}  // namespace

bool handle_sample_signal(SampleHandler handler) {
  KernelAction action;
  if (syscall(SYS_rt_sigaction, sample_signal, nullptr, &action, sizeof action.mask) != 0 ||
      (action.flags & SA_SIGINFO) == 0) {
    return false;
  }
  action_of_c_library = action;
  sample_handler = handler;
  action.handler = on_sample_signal;
  action.flags |= SA_ONSTACK | SA_RESTART;
  // Garbage collectors use these signals to stop a thread and scan its stack, so they must wait
  // until it has left the signal stack. Others stay unblocked, or the kernel would give them to
  // another thread.
  action.mask = std::uint64_t{1} << (SIGPWR - 1) | UINT64_MAX << sample_signal;
  return syscall(SYS_rt_sigaction, sample_signal, &action, nullptr, sizeof action.mask) == 0;
}

InterruptedRegisters registers_of([[maybe_unused]] const ucontext_t& context) {
  InterruptedRegisters registers;
#if defined(__x86_64__)
  constexpr std::array in_dwarf_order{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                      REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                      REG_R12, REG_R13, REG_R14, REG_R15};
  const auto value = [&](int name) {
    return static_cast<std::uintptr_t>(context.uc_mcontext.gregs[name]);
  };
  registers.instruction = value(REG_RIP);
  registers.stack_pointer = value(REG_RSP);
  std::ranges::transform(in_dwarf_order, registers.general.begin(), value);
#elif defined(__aarch64__)
  registers.instruction = context.uc_mcontext.pc;
  registers.stack_pointer = context.uc_mcontext.sp;
  std::ranges::copy(context.uc_mcontext.regs, registers.general.begin());
#endif
  return registers;
}

std::optional<CpuTimer> CpuTimer::create(clockid_t clock, pid_t thread) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sample_signal;
  event._sigev_un._tid = thread;
  CpuTimer timer;
  return syscall(SYS_timer_create, clock, &event, &timer.id) == 0 ? std::optional(timer)
                                                                  : std::nullopt;
}

void CpuTimer::fire_in(std::int64_t ns) const {
  const itimerspec once{.it_value = {ns / 1'000'000'000, ns % 1'000'000'000}};
  syscall(SYS_timer_settime, id, 0, &once, nullptr);
}

void CpuTimer::remove() const {
  syscall(SYS_timer_delete, id);
}

TaskClock::TaskClock(pid_t thread, std::int64_t period_ns) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_TASK_CLOCK;
  attributes.sample_period = static_cast<std::uint64_t>(period_ns);
  attributes.disabled = 1;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  descriptor_ = static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
  const f_owner_ex owner{F_OWNER_TID, thread};
  if (descriptor_ < 0 || fcntl(descriptor_, F_SETSIG, sample_signal) != 0 ||
      fcntl(descriptor_, F_SETOWN_EX, &owner) != 0 || fcntl(descriptor_, F_SETFL, O_ASYNC) != 0) {
    error_ = errno;
  }
}

TaskClock::~TaskClock() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

void TaskClock::allow(int signals) const {
  ioctl(descriptor_, PERF_EVENT_IOC_REFRESH, signals);
}

void TaskClock::set_period(std::int64_t ns) const {
  ioctl(descriptor_, PERF_EVENT_IOC_PERIOD, &ns);
}

}  // namespace landfall::tracer
