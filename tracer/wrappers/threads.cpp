// Interposes pthread_create, to give the program's threads their ThreadSlots, and sigaltstack, to
// hide the sampler's signal stacks from the program.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "tracer/preload/own_work.hpp"
#include "tracer/sampling/sampling_config.hpp"
#include "tracer/sampling/thread_slot.hpp"
#include "tracer/this_thread.hpp"

namespace landfall::tracer {
namespace {

template <auto function>
auto next_after_tracer(const char* name) {
  static constinit std::atomic<void*> address = nullptr;
  if (address == nullptr) {
    address = dlsym(RTLD_NEXT, name);
  }
  return reinterpret_cast<decltype(function)>(address.load());
}

[[gnu::noinline]] void attach_to_slot(ThreadSlot& slot) {
  const OwnWork own;
  slot.attach(slot.stack_bytes);
  // A signal's handler may have used a file already, when the thread still looked like MPI's.
  this_thread.has_no_events = false;
}

void* start_in_slot(void* own) {
  ThreadSlot& slot = *static_cast<ThreadSlot*>(own);
  attach_to_slot(slot);
  return slot.start(slot.argument);
}

/// Null for a thread that is not to be sampled. One that starts inside an MPI call is MPI's.
ThreadSlot* slot_for_new_thread(const pthread_attr_t* attributes) {
  const OwnWork own;
  if (this_thread.function != nullptr || obstacle_in_process() != nullptr) {
    return nullptr;
  }
  if (syscall(SYS_gettid) == getpid()) {
    ThreadSlot::own();
  }
  ThreadSlot* slot = ThreadSlot::claim();
  if (slot != nullptr) {
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes != nullptr ? attributes : &defaults, &slot->stack_bytes);
    pthread_attr_destroy(&defaults);
  }
  return slot;
}

/// A signal handler may call sigaltstack, and must not be the first to look it up.
[[gnu::constructor]] void find_sigaltstack() {
  next_after_tracer<&sigaltstack>("sigaltstack");
}

}  // namespace

int next_sigaltstack(const stack_t* wanted, stack_t* before) {
  return next_after_tracer<&sigaltstack>("sigaltstack")(wanted, before);
}

}  // namespace landfall::tracer

extern "C" [[gnu::visibility("default")]] int pthread_create(pthread_t* thread,
                                                             const pthread_attr_t* attributes,
                                                             void* (*start)(void*),
                                                             void* argument) noexcept {
  using namespace landfall::tracer;
  const auto next = next_after_tracer<&pthread_create>("pthread_create");
  ThreadSlot* slot = slot_for_new_thread(attributes);
  if (slot == nullptr) {
    return next(thread, attributes, start, argument);
  }
  slot->start = start;
  slot->argument = argument;
  const int error = next(thread, attributes, start_in_slot, slot);
  if (error != 0) {
    slot->state = ThreadSlot::State::free;
  }
  return error;
}

extern "C" [[gnu::visibility("default")]] int sigaltstack(const stack_t* wanted,
                                                          stack_t* before) noexcept {
  using namespace landfall::tracer;
  return this_thread.slot != nullptr ? this_thread.slot->exchange_signal_stack(wanted, before)
                                     : next_sigaltstack(wanted, before);
}
