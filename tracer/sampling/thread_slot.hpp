// The threads that can be sampled. Each gets a slot when it is created, which may be long before
// MPI_Init, and with it a stack for signals: the one that it runs on may be a small fiber's.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <mutex>
#include <span>

#include "formats/journal/code.hpp"
#include "tracer/stacks/interrupted_stack.hpp"

namespace landfall::tracer {

class Recorder;

/// The one after this tracer's. It may be another MPI's tracer's, with a stack of its own to hide.
int next_sigaltstack(const stack_t* wanted, stack_t* before);

/// Never freed. When its thread has ended, it serves a later one.
struct ThreadSlot {
  enum class State : std::uint8_t { free, claimed, living };
  static constexpr std::size_t most = 1024;

  /// All that there are so far. An entry is null while its slot is being made.
  static std::span<const std::atomic<ThreadSlot*>> all();
  /// Whether a thread has found none.
  static bool has_run_short();
  /// For a thread that is about to be created. Null if there is none.
  static ThreadSlot* claim();
  /// The calling thread's, which it gets now if it has none. Null if there is none.
  static ThreadSlot* own();

  /// On the thread that it was claimed for.
  void occupy(std::size_t stack_bytes);
  /// As sigaltstack on its thread, but the program sees only a stack of its own.
  int exchange_signal_stack(const stack_t* wanted, stack_t* before);

  std::atomic<State> state = State::claimed;
  void* (*start)(void*) = nullptr;  ///< With the next two, from the creator to the new thread.
  void* argument = nullptr;
  std::size_t stack_bytes = 0;

  /// While it is held, a living thread does not end.
  std::mutex mutex;
  std::uint64_t occupants = 0;  ///< How many threads it has served, this one included.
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
