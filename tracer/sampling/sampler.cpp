#include "tracer/sampling/sampler.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <memory>
#include <system_error>
#include <thread>

#include "formats/journal/system/environment.hpp"
#include "tracer/bounded_wait.hpp"
#include "tracer/clock.hpp"
#include "tracer/sampling/thread_observer.hpp"
#include "tracer/this_thread.hpp"

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;

/// Samples are written about this often. While no thread sleeps, the threads are checked this
/// rarely.
constexpr std::int64_t longest_round_ns = 100'000'000;
/// At the default rate, checking the threads takes at most one part in this many of a core.
constexpr std::int64_t time_per_cost_of_checks = 250;
/// The descriptors that each sampled thread needs, and those set aside for the sampler's own files.
constexpr rlim_t descriptors_per_thread = 3;
constexpr rlim_t descriptors_in_reserve = 16;

constinit std::atomic<Sampler*> running_sampler = nullptr;
/// Held while the sampler's thread has the loader's lock, which a forked child must find free.
constinit std::mutex listing_modules;

[[gnu::tls_model("initial-exec")]] constinit thread_local bool holds_listing = false;

/// It gives up after a second or so, since the forking thread may itself hold the loader's lock.
void hold_listing_for_fork() {
  holds_listing = bounded_wait_until([] { return listing_modules.try_lock(); });
}

void release_listing_in_parent() {
  if (holds_listing) {
    listing_modules.unlock();
  }
}

void forget_sampler_in_child() {
  running_sampler = nullptr;
  new (&listing_modules) std::mutex;
}

void take_sample(SampleSource source, const ucontext_t& context) {
  const ThreadSlot* slot = this_thread.slot;
  if (Recorder* recorder = slot != nullptr ? slot->recorder.load() : nullptr) {
    recorder->take(source, context, *slot);
  }
}

}  // namespace

/// All that the sampler's thread keeps.
class Sampler::Loop {
 public:
  explicit Loop(Sampler& sampler)
      : sampler_(sampler),
        writer_(sampler.journal_.folder, sampler.journal_.rank),
        memory_(::open("/proc/self/mem", O_RDONLY | O_CLOEXEC)),
        namer_(writer_, sampler.modules, sampler.sites_, memory_),
        tools_{sampler.sampling_,
               sampler.sites_.python(),
               sampler.is_recording_off,
               writer_,
               namer_,
               memory_} {
    tools_.random.seed(now());
  }

  void run() {
    bool is_last = false;
    while (!is_last) {
      is_last = sampler_.is_asked_to_stop_;
      const std::int64_t time = read_ns(CLOCK_MONOTONIC);
      const journal::Tick tick = now();
      list_modules();
      if (time >= flush_due_) {
        tools_.prefers_timers = sampler_.sampling_.prefers_timers();
      }
      maintain_sample_sources();
      if (time >= check_due_) {
        check_threads(time);
      }
      collect();
      if (time >= flush_due_ || is_last) {
        flush_due_ = time + longest_round_ns / 2;
        flush(tick);
      }
      ++sampler_.rounds_;
      if (!is_last) {
        sampler_.wakeup_.wait_until(std::min(check_due_, time + longest_round_ns));
      }
    }
  }

 private:
  void list_modules() {
    const std::lock_guard lock(listing_modules);
    sampler_.modules.refresh();
  }

  bool has_descriptors_for(std::size_t slot) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const bool has_them =
        (slot + 1) * descriptors_per_thread + descriptors_in_reserve <= limit.rlim_cur;
    if (!has_them && !sampler_.sampling_.has_cpu_timers()) {
      sampler_.note_shortfall(
          "there are too few descriptors for so many threads; raise `ulimit -n`");
    }
    return has_them;
  }

  template <class Visit>
  void for_each_slot(Visit visit) {
    const auto slots = ThreadSlot::all();
    observers_.resize(slots.size());
    for (std::size_t index = 0; index < slots.size(); ++index) {
      if (ThreadSlot* slot = slots[index]) {
        auto& observer = observers_[index];
        visit(*slot,
              observer ? *observer : observer.emplace(*slot, tools_, has_descriptors_for(index)));
      }
    }
  }

  void maintain_sample_sources() {
    for_each_slot([this](ThreadSlot& slot, ThreadObserver& observer) {
      const std::lock_guard lock(slot.mutex);
      sampler_.begin_recording(slot);
      if (Recorder* recorder = slot.recorder;
          slot.lacks_signal_room && slot.state == ThreadSlot::State::living) {
        sampler_.note_shortfall(
            "a thread has a signal stack of its own that is too small for them");
        if (recorder != nullptr) {
          recorder->end(slot);
        }
      } else if (recorder != nullptr && recorder->is_recording()) {
        recorder->resume_timer();
      }
      observer.keep_task_clock();
    });
    if (ThreadSlot::has_run_short()) {
      sampler_.note_shortfall("more than " + std::to_string(ThreadSlot::most) +
                              " threads lived at once; those that began first were sampled");
    }
  }

  /// Samples the threads that are off their CPU. While any sleeps, this runs at the sampling rate,
  /// and otherwise less and less often.
  void check_threads(std::int64_t time) {
    const SamplingConfig& sampling = sampler_.sampling_;
    const std::int64_t began = read_ns(CLOCK_THREAD_CPUTIME_ID);
    for_each_slot([&](ThreadSlot& slot, ThreadObserver& observer) {
      const std::lock_guard lock(slot.mutex);
      quiet_since_ = observer.check() ? time : quiet_since_;
    });
    const std::int64_t cost = read_ns(CLOCK_THREAD_CPUTIME_ID) - began;
    typical_cost_ += (std::min(cost, 2 * typical_cost_) - typical_cost_) / 4;
    const std::int64_t affordable =
        typical_cost_ * time_per_cost_of_checks * journal::default_sample_rate / sampling.rate();
    const std::int64_t wanted = std::min((time - quiet_since_) / 4, longest_round_ns);
    const std::int64_t interval = std::max({affordable, wanted, sampling.period_ns()});
    check_due_ = time + interval / 1024 *
                            (sampling.draw_period_ns(tools_.random) * 1024 / sampling.period_ns());
  }

  void collect() {
    for_each_slot([](ThreadSlot& /*slot*/, ThreadObserver& observer) { observer.collect(); });
  }

  void flush(journal::Tick until) {
    // Thinning needs about twice this much memory.
    const std::uint64_t most_bytes =
        std::min<std::uint64_t>(sampler_.journal_.most_bytes(), 5 << 20);
    namer_.set_most_bytes(most_bytes / 2 + 1);
    writer_.flush(until, most_bytes);
    sampler_.bytes_on_disk_ = writer_.size();
    sampler_.workers_ = tools_.workers;
  }

  Sampler& sampler_;
  journal::SampleWriter writer_;
  CheckedMemory memory_;  ///< Its descriptor is closed with the thread's table.
  StackNamer namer_;
  ObserverTools tools_;
  std::deque<std::optional<ThreadObserver>> observers_;  ///< By slot.
  std::int64_t quiet_since_ = read_ns(CLOCK_MONOTONIC);
  std::int64_t typical_cost_ = 10'000;
  std::int64_t check_due_ = 0;
  std::int64_t flush_due_ = 0;
};

Sampler* Sampler::running() {
  return running_sampler;
}

void Sampler::start(Journal journal) {
  if (sampling_.rate() == 0) {
    return;
  }
  journal_ = std::move(journal);
  InterruptedUnwinder::prepare();
  ThreadSlot::own();
  modules.refresh();

  sigset_t all;
  sigset_t own;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &own);
  const auto run_sampler = [](void* self) -> void* {
    static_cast<Sampler*>(self)->run();
    return nullptr;
  };
  const int error = pthread_create(&thread_, nullptr, run_sampler, this);
  pthread_sigmask(SIG_SETMASK, &own, nullptr);
  if (error != 0) {
    return note_shortfall("no thread could be started (" + std::generic_category().message(error) +
                          ')');
  }
  is_joinable_ = true;
  pthread_atfork(hold_listing_for_fork, release_listing_in_parent, forget_sampler_in_child);
  // Wait until the thread has opened its files. The folder's path may contain a descriptor's
  // number, which is valid only until the program runs on.
  for (const std::int64_t deadline = read_ns(CLOCK_MONOTONIC) + timeout_ns;
       !started_.wait_until(deadline) && read_ns(CLOCK_MONOTONIC) < deadline;) {
  }
}

void Sampler::run() {
  prctl(PR_SET_NAME, "landfall");
  this_thread.has_own_descriptors = true;
  this_thread.has_no_events = true;
  std::unique_ptr<Loop> loop;
  try {
    if (!sampling_.unshare_descriptors()) {
      throw journal::Error("the sampler could not get descriptors of its own");
    }
    loop = std::make_unique<Loop>(*this);
    if (!handle_sample_signal(take_sample)) {
      throw journal::Error("this C library does not have the signal that they need");
    }
    running_sampler = this;
    started_.notify();
    loop->run();
  } catch (const std::exception& error) {
    note_shortfall(error.what());
  }
  running_sampler = nullptr;
  for (ThreadSlot* slot : ThreadSlot::all()) {
    if (slot != nullptr) {
      const std::lock_guard lock(slot->mutex);
      if (Recorder* recorder = slot->recorder) {
        recorder->end(*slot);
      }
    }
  }
  loop.reset();
  rounds_ += 2;
  started_.notify();
}

void Sampler::ask_to_stop() {
  is_asked_to_stop_ = true;
  wakeup_.notify();
}

void Sampler::stop(std::int64_t longest_wait_ns) {
  if (is_joinable_.exchange(false)) {
    ask_to_stop();
    const std::int64_t end = read_ns(CLOCK_REALTIME) + longest_wait_ns;
    const timespec deadline{end / 1'000'000'000, end % 1'000'000'000};
    pthread_timedjoin_np(thread_, nullptr, &deadline);
  }
}

void Sampler::begin_recording(ThreadSlot& slot) try {
  if (running() == nullptr || slot.state != ThreadSlot::State::living || slot.lacks_signal_room) {
    return;
  }
  if (slot.recorder == nullptr) {
    slot.recorder = new Recorder(sampling_, sites_.python(), is_recording_off, wakeup_);
  }
  if (Recorder& recorder = *slot.recorder; !recorder.is_recording()) {
    recorder.begin(slot);
  }
} catch (const std::bad_alloc&) {
  // The sampler's thread tries again.
}

void Sampler::note_attached(std::uint32_t journal) {
  if (ThreadSlot* slot = running() != nullptr ? ThreadSlot::own() : nullptr) {
    const std::lock_guard lock(slot->mutex);
    slot->journal = journal;
    begin_recording(*slot);
    if (Recorder* recorder = slot->recorder) {
      recorder->note_python_state();
    }
  }
}

void Sampler::note_thread_ended() {
  // A process exits with its last thread. That must not be the sampler's, which lacks the program's
  // descriptors.
  if (std::ranges::none_of(ThreadSlot::all(), [](const ThreadSlot* slot) {
        return slot != nullptr && slot->state != ThreadSlot::State::free;
      })) {
    stop();
  }
}

void Sampler::wait_until_not_sampled(ThreadSlot& slot) {
  const std::uint64_t wanted =
      rounds_ + 2;  // The round that is under way may have passed the slot.
  const std::int64_t deadline = read_ns(CLOCK_MONOTONIC) + timeout_ns;
  while (slot.recorder != nullptr && rounds_ < wanted && running() != nullptr &&
         read_ns(CLOCK_MONOTONIC) < deadline) {
    wakeup_.notify();
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

void Sampler::note_shortfall(std::string reason) {
  if (shortfall_state_ == Shortfall::none) {
    shortfall_ = std::move(reason);
    shortfall_state_ = Shortfall::untold;
  }
}

std::string Sampler::take_shortfall() {
  Shortfall expected = Shortfall::untold;
  return shortfall_state_ == expected &&
                 shortfall_state_.compare_exchange_strong(expected, Shortfall::told)
             ? shortfall_
             : "";
}

}  // namespace landfall::tracer
