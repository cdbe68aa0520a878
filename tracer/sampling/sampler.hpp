// Samples all threads of a rank. Their signal handlers unwind the stacks. The sampler's own thread
// resolves the addresses and writes them out, so they reach the journal whatever the rank does.
//
// That thread blocks every signal, and has its own descriptor table, since the program may count on
// getting the lowest free descriptor, or close them all.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <string>

#include "tracer/sampling/module_history.hpp"
#include "tracer/sampling/recorder.hpp"
#include "tracer/stacks/sites.hpp"

namespace landfall::tracer {

class Sampler {
 public:
  struct Journal {
    std::filesystem::path folder;
    std::uint32_t rank = 0;
    std::function<std::uint64_t()> most_bytes;  ///< Called on the sampler's thread.
  };

  /// Null unless threads are being sampled. A Sampler is never destroyed.
  static Sampler* running();

  Sampler(const SamplingConfig& sampling, const Sites& sites)
      : sampling_(sampling), sites_(sites) {}

  /// Call it inside MPI_Init. It does nothing if the rate is zero.
  void start(Journal journal);
  /// How long to wait for the sampler's thread, which may be stuck on a file system that hangs.
  static constexpr std::int64_t timeout_ns = 30'000'000'000;
  /// Returns once the last samples are on file.
  void stop(std::int64_t longest_wait_ns = timeout_ns);
  /// A signal handler may call it.
  void ask_to_stop();

  /// The caller must hold the slot's mutex.
  void begin_recording(ThreadSlot& slot);
  /// The calling thread writes this journal from now on.
  void note_attached(std::uint32_t journal);
  void note_thread_ended();
  /// Call it on the slot's thread after setting `lacks_signal_room`. Returns when no more samples
  /// can come.
  void wait_until_not_sampled(ThreadSlot& slot);

  /// Why some or all threads have no samples; empty if there is nothing new to tell.
  std::string take_shortfall();
  std::uint64_t bytes_on_disk() const { return bytes_on_disk_; }
  /// How many threads have samples and no journal.
  std::uint32_t workers() const { return workers_; }

  ModuleHistory modules;
  std::atomic<bool> is_recording_off = false;

 private:
  class Loop;

  void run();
  void note_shortfall(std::string reason);

  const SamplingConfig& sampling_;
  const Sites& sites_;
  Journal journal_;
  pthread_t thread_{};
  std::atomic<bool> is_joinable_ = false;
  std::atomic<bool> is_asked_to_stop_ = false;
  Wakeup wakeup_;
  Wakeup started_;
  std::atomic<std::uint64_t> rounds_ = 0;
  std::atomic<std::uint64_t> bytes_on_disk_ = 0;
  std::atomic<std::uint32_t> workers_ = 0;

  enum class Shortfall : std::uint8_t { none, untold, told };
  std::atomic<Shortfall> shortfall_state_ = Shortfall::none;
  std::string shortfall_;
};

}  // namespace landfall::tracer
