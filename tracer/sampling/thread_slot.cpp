#include "tracer/sampling/thread_slot.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <new>

#include "tracer/preload/own_work.hpp"
#include "tracer/sampling/sampler.hpp"
#include "tracer/this_thread.hpp"

extern "C" void* __libc_stack_end;

namespace landfall::tracer {
namespace {

/// A multiple of every page size.
constexpr std::size_t signal_guard_bytes = 64 << 10;
/// A handler of the program's that interrupts a sample runs here too. Only what is used takes
/// memory.
constexpr std::size_t signal_stack_bytes = 512 << 10;

constinit std::array<std::atomic<ThreadSlot*>, ThreadSlot::most> slots{};
constinit std::atomic<std::size_t> slots_begun = 0;

/// The signal stack lies just below its slot in memory.
stack_t signal_stack_of(ThreadSlot& slot) {
  return {.ss_sp = reinterpret_cast<std::byte*>(&slot) - signal_stack_bytes,
          .ss_size = signal_stack_bytes};
}

bool is_disabled(const stack_t& stack) {
  return (stack.ss_flags & SS_DISABLE) != 0;
}

/// Whether the stack holds the kernel's frames of a sample and of one other signal, and their
/// handlers.
bool has_signal_room(const stack_t& stack) {
#ifdef __aarch64__
  constexpr std::size_t least_frame = 5120;  // MINSIGSTKSZ
#else
  constexpr std::size_t least_frame = 3632;  // With AVX-512.
#endif
  constexpr unsigned long at_minsigstksz = 51;  // On x86-64, Linux gives it since 5.14.
  const std::size_t frame = std::max<std::size_t>(getauxval(at_minsigstksz), least_frame);
  return is_disabled(stack) || stack.ss_size >= 2 * frame + Recorder::stack_to_unwind;
}

/// The part of a thread's stack that lies above pthread_self. On Arm that has the thread-local
/// variables, which can be a program's large arrays.
constinit std::size_t bytes_above_thread = 0;

#ifdef __aarch64__
[[gnu::constructor]] void find_bytes_above_thread() {
  using Query = void(std::size_t * bytes, std::size_t * alignment);
  if (void* query = dlvsym(RTLD_DEFAULT, "_dl_get_tls_static_info", "GLIBC_PRIVATE")) {
    std::size_t alignment = 0;
    reinterpret_cast<Query*>(query)(&bytes_above_thread, &alignment);
  }
  dlerror();
}
#endif

StackBounds own_stack_bounds(std::size_t bytes) {
  const bool is_main = syscall(SYS_gettid) == getpid();
  // The C library puts a thread's own data above its stack.
  const std::uintptr_t top =
      is_main ? reinterpret_cast<std::uintptr_t>(__libc_stack_end) : pthread_self();
  if (rlimit limit{}; bytes == 0 && getrlimit(RLIMIT_STACK, &limit) == 0) {
    bytes = std::min<std::size_t>(limit.rlim_cur, std::size_t{64} << 30);
  }
  bytes -= is_main ? 0 : std::min(bytes, bytes_above_thread);
  return {top - std::min(top, bytes), top};
}

void learn_identity(ThreadSlot& slot) {
  slot.id = static_cast<pid_t>(syscall(SYS_gettid));
  pthread_getcpuclockid(pthread_self(), &slot.cpu_clock);
}

void detach_from_slot(void* own) {
  const OwnWork work;
  ThreadSlot& slot = *static_cast<ThreadSlot*>(own);
  {
    const std::lock_guard lock(slot.mutex);
    slot.state = ThreadSlot::State::claimed;
    if (Recorder* recorder = slot.recorder) {
      recorder->end(slot);
    }
  }
  this_thread.slot = nullptr;
  stack_t present{};
  next_sigaltstack(nullptr, &present);
  const stack_t none{.ss_flags = SS_DISABLE};
  if (present.ss_sp != signal_stack_of(slot).ss_sp || next_sigaltstack(&none, nullptr) == 0) {
    slot.state = ThreadSlot::State::free;
  }
  if (Sampler* sampler = Sampler::running()) {
    sampler->note_thread_ended();
  }
}

/// A child has one thread, no timers and no sampler.
void reset_slots_in_child() {
  for (ThreadSlot* slot : ThreadSlot::all()) {
    if (slot == this_thread.slot && slot != nullptr) {
      new (&slot->mutex) std::mutex;
      slot->recorder = nullptr;
      learn_identity(*slot);
    } else if (slot != nullptr) {
      new (slot) ThreadSlot{ThreadSlot::State::free};
    }
  }
}

pthread_key_t key_of_slots() {
  static const pthread_key_t key = [] {
    pthread_atfork(nullptr, nullptr, reset_slots_in_child);
    pthread_key_t made{};
    pthread_key_create(&made, detach_from_slot);
    return made;
  }();
  return key;
}

ThreadSlot* make_slot() {
  // Not through the C library, where MPI has hooks that take locks.
  const long pages =
      syscall(SYS_mmap, nullptr, signal_guard_bytes + signal_stack_bytes + sizeof(ThreadSlot),
              long{PROT_READ | PROT_WRITE},
              long{MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK}, -1L, 0L);
  if (pages == -1) {
    return nullptr;
  }
  syscall(SYS_mprotect, pages, signal_guard_bytes, long{PROT_NONE});
  return new (reinterpret_cast<std::byte*>(pages) + signal_guard_bytes + signal_stack_bytes)
      ThreadSlot;
}

}  // namespace

std::span<const std::atomic<ThreadSlot*>> ThreadSlot::all() {
  return std::span(slots).first(std::min(slots_begun.load(), most));
}

bool ThreadSlot::has_run_short() {
  return slots_begun > most;
}

ThreadSlot* ThreadSlot::claim() {
  key_of_slots();
  for (ThreadSlot* slot : all()) {
    if (State expected = State::free;
        slot != nullptr && slot->state == expected &&
        slot->state.compare_exchange_strong(expected, State::claimed)) {
      return slot;
    }
  }
  const std::size_t index = slots_begun++;
  return index < most ? slots.at(index) = make_slot() : nullptr;
}

ThreadSlot* ThreadSlot::own() {
  if (ThreadSlot* slot = this_thread.slot == nullptr ? claim() : nullptr) {
    slot->attach(0);
  }
  return this_thread.slot;
}

void ThreadSlot::attach(std::size_t bytes) {
  stack_t present{};
  next_sigaltstack(nullptr, &present);
  if (is_disabled(present)) {
    const stack_t own = signal_stack_of(*this);
    next_sigaltstack(&own, nullptr);
  }
  pthread_setspecific(key_of_slots(), this);
  this_thread.slot = this;

  const std::lock_guard lock(mutex);
  ++generation;
  learn_identity(*this);
  stack = own_stack_bounds(bytes);
  mpi_function = &this_thread.function;
  journal = formats::journal::no_number;
  lacks_signal_room = !has_signal_room(present);
  state = State::living;
  if (Sampler* sampler = Sampler::running()) {
    sampler->begin_recording(*this);
  }
}

int ThreadSlot::exchange_signal_stack(const stack_t* wanted, stack_t* before) {
  const stack_t own = signal_stack_of(*this);
  const int callers_errno = errno;
  const bool is_valid = wanted != nullptr && is_readable(reinterpret_cast<std::uintptr_t>(wanted));
  const bool has_room = !is_valid || has_signal_room(*wanted);
  const bool lacked_room = lacks_signal_room;
  if (Sampler* sampler = Sampler::running(); !has_room) {
    lacks_signal_room = true;
    if (sampler != nullptr) {
      sampler->wait_until_not_sampled(*this);
    }
  }
  errno = callers_errno;
  const int result =
      next_sigaltstack(is_valid && wanted->ss_flags == SS_DISABLE ? &own : wanted, before);
  lacks_signal_room = result == 0 && is_valid ? !has_room : lacked_room;
  if (result == 0 && before != nullptr && before->ss_sp == own.ss_sp) {
    *before = {.ss_flags = SS_DISABLE};
  }
  return result;
}

}  // namespace landfall::tracer
