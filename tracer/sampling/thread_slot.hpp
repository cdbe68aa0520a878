// The threads that can be sampled. Each gets a slot when it is created, which may be long before
// MPI_Init. The slot has a signal stack, since the thread may be running on a fiber's small stack.
// Apart from the main thread, one that pthread_create did not start gets a slot only if it calls
// MPI.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <mutex>
#include <span>

#include "formats/journal/layout/code.hpp"
#include "tracer/stacks/interrupted_stack.hpp"

namespace landfall::tracer {

class Recorder;

/// Calls the next definition of sigaltstack. That may be another MPI's tracer's, which hides its
/// own stack too.
int next_sigaltstack(const stack_t* wanted, stack_t* before);

/// Never freed. When its thread has ended, it serves a later one.
struct ThreadSlot {
  enum class State : std::uint8_t { free, claimed, living };
  static constexpr std::size_t most = 1024;

  /// All that there are so far. An entry is null while its slot is being made.
  static std::span<const std::atomic<ThreadSlot*>> all();
  /// Whether any thread has failed to get a slot because all were in use.
  static bool has_run_short();
  /// For a thread that is about to be created. Null if there is none.
  static ThreadSlot* claim();
  /// The calling thread's, which it gets now if it has none. Null if there is none.
  static ThreadSlot* own();

  /// Call it on the thread that the slot was claimed for.
  void attach(std::size_t stack_bytes);
  /// Does sigaltstack for the slot's thread, but shows the program only a stack that it has set
  /// itself.
  int exchange_signal_stack(const stack_t* wanted, stack_t* before);

  std::atomic<State> state = State::claimed;
  /// This and the next two pass from pthread_create to the new thread.
  void* (*start)(void*) = nullptr;
  void* argument = nullptr;
  std::size_t stack_bytes = 0;

  /// While it is held, a living thread does not end.
  std::mutex mutex;
  std::uint64_t generation = 0;  ///< How many threads it has served, this one included.
  pid_t id = 0;
  clockid_t cpu_clock = 0;
  StackBounds stack;
  const char** mpi_function = nullptr;  ///< The thread's ThisThread::function.

  std::atomic<std::uint32_t> journal = formats::journal::no_number;
  /// The program has given the thread a signal stack that a sample might overflow.
  std::atomic<bool> lacks_signal_room = false;
  std::atomic<Recorder*> recorder = nullptr;  ///< Made when the slot is first sampled.
};

}  // namespace landfall::tracer
