#include "tracer/session.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "formats/journal/system/environment.hpp"
#include "formats/otf2/names.hpp"
#include "tracer/bounded_wait.hpp"
#include "tracer/host/allocation.hpp"
#include "tracer/host/job_variables.hpp"
#include "tracer/library/tuning.hpp"

namespace landfall::tracer {
namespace {

/// How often a thread writes its counters: about three time slices, at a cost of some
/// 0.05% of the run.
constexpr double housekeeping_interval_ns = 10e6;
/// Polls and the gaps between them are folded up to this length. Longer ones are worth seeing on a
/// timeline.
constexpr double longest_poll_ns = 100e3;
/// Each MPI-IO file name takes some 400 bytes in conversion. A small size limit allows fewer.
constexpr std::size_t most_file_names = 16'384;
/// Each journal is a file with a window of up to 256 KB.
constexpr std::size_t most_threads_with_events = 512;
/// The interval between clock pairs grows to this. NTP changes a clock's rate no more often.
constexpr double longest_pair_interval_ns = 60e9;
/// Some 80 million calls.
constexpr std::uint64_t default_size_limit = std::uint64_t{2} << 30;

std::uint64_t chosen_size_limit(const Membership& member) {
  const std::string text = journal::variable(journal::max_size_variable);
  const std::optional<std::uint64_t> limit = journal::parse_size(text);
  if (!text.empty() && !limit && member.rank == 0) {
    tell_user(std::string("warning: ") + journal::max_size_variable + '=' + text +
              " is not a size such as 500M, so the default holds");
  }
  return limit.value_or(default_size_limit);
}

std::uint32_t chosen_call_depth(const Membership& member) {
  const std::string text = journal::variable(journal::call_depth_variable);
  const std::optional<journal::CallDepth> depth = journal::CallDepth::parse(text);
  if (!text.empty() && !depth && member.rank == 0) {
    tell_user(std::string("warning: ") + journal::call_depth_variable + '=' + text +
              " is not a number from 1 to " + std::to_string(journal::CallDepth::most) +
              ", so the default holds");
  }
  return depth.value_or(journal::CallDepth{can_compare_stacks ? journal::CallDepth::usual : 1})
      .frames;
}

journal::PinnedPath prepared_state_file(const Membership& member) {
  std::error_code error;
  if (!member.local_folder.empty()) {
    std::filesystem::create_directories(member.local_folder, error);
  }
  if (error) {
    throw journal::Error(member.local_folder, error.value());
  }
  return member.records_folder().child(journal::state_name(member.rank));
}

/// Open MPI calls this while it waits, so that the trace of a killed rank shows how long
/// it had been waiting. MPICH has no such hook, so a rank that is blocked there does none of this.
int heartbeat() {
  constexpr unsigned calls_per_heartbeat = 16;
  [[gnu::tls_model("initial-exec")]] static thread_local unsigned calls = 0;
  if (++calls % calls_per_heartbeat == 0) {
    if (Session* session = recording_session.load(std::memory_order_acquire)) {
      const Tick time = now();
      session->state.state().alive_at.publish(time);
      if (const Thread* thread = this_thread.thread;
          thread != nullptr && session->census.is_scan_due_in_call(thread->last_return, time)) {
        const OwnWork own;
        or_stop(*session, [&] { session->census.scan(time); });
      }
      // Waiting ranks must give space back too, since one rank often writes the output while they
      // wait.
      if (session->housekeeping.is_check_due(time)) {
        const OwnWork own;
        or_stop(*session, [&] { session->housekeeping.watch_free_space(time); });
      }
      if (session->peak_memory.is_check_due(time)) {
        const OwnWork own;
        or_stop(*session, [&] { session->peak_memory.check(time); });
      }
    }
  }
  return 0;
}

}  // namespace

Session::Session(Membership& own_member, const SamplingConfig& sampling, int thread_level)
    : member(own_member),
      state(prepared_state_file(member)),
      space(
          chosen_size_limit(member), member.disks.part(),
          [this] { return state.size() + member.definitions->size() + sampler.bytes_on_disk(); },
          [this] { member.tell_of_shortage(); }),
      sites(*member.definitions, chosen_call_depth(member)),
      sampler(sampling, sites),
      communicators(*member.definitions,
                    [this] { return std::min(space.most_channels(), most_file_names); }),
      file_names(*member.definitions, member.world_size, space.most_channels()),
      range_names(*member.definitions, space.most_channels()),
      requests(state, thread_level == MPI_THREAD_MULTIPLE),
      matched_messages(state, thread_level == MPI_THREAD_MULTIPLE),
      completions(thread_level),
      census(state.state().census, thread_level == MPI_THREAD_MULTIPLE,
             journal::ClockMap({member.clock_pairs}).ns_per_tick()),
      binding(*member.definitions),
      peak_memory(*member.definitions, journal::ClockMap({member.clock_pairs}).ns_per_tick()),
      ns_per_tick_(journal::ClockMap({member.clock_pairs}).ns_per_tick()),
      housekeeping_interval_(ticks_of(housekeeping_interval_ns)),
      longest_poll_(ticks_of(longest_poll_ns)) {
  namespace property = formats::otf2::rank_property;
  Properties properties = describe_host();
  properties.merge(describe_allocation());
  properties.merge(describe_tuning());
  properties.merge(describe_job_variables());
  properties[property::timing] = completions.timing();
  if (!completions.reason().empty()) {
    properties[property::timing_reason] = completions.reason();
  }
  properties[property::sample_rate] = std::to_string(sampling.rate());
  if (!sampling.refusal().empty()) {
    properties[property::sampling_refusal] = sampling.refusal();
  }
  if (!sampling.setting_warning().empty() && member.rank == 0) {
    tell_user("warning: " + sampling.setting_warning());
  }
  for (const auto& [name, value] : properties) {
    member.definitions->add(journal::Property{name, value});
  }

  // A thread that ends leaves its journal to the next. Programs that start a thread for each task
  // would otherwise need a journal for each.
  pthread_key_create(&thread_exit_, [](void* session) {
    const OwnWork own;
    auto& self = *static_cast<Session*>(session);
    const std::lock_guard lock(self.mutex_);
    this_thread.with_events->detach();
    this_thread.has_no_events = true;
    this_thread.thread = nullptr;
    self.idle_threads_.push_back(std::exchange(this_thread.with_events, nullptr));
  });
  if (is_open_mpi) {
    open_mpi::call_while_waiting(heartbeat);
  }
}

journal::PinnedPath Session::thread_file(std::uint32_t number) const {
  return member.records_folder().child(journal::thread_name(member.rank, number));
}

Thread& Session::attach_thread() {
  const OwnWork own;
  const std::lock_guard lock(mutex_);
  this_thread.is_first = threads_.empty();
  if (!this_thread.is_first) {
    completions.note_second_thread();
  }
  Thread& thread =
      this_thread.with_events != nullptr ? *this_thread.with_events : attach_journal(true);
  thread.attach_to_mpi();
  return *(this_thread.thread = &thread);
}

Thread* Session::thread_for_events() {
  if (this_thread.with_events != nullptr) {
    return this_thread.with_events;
  }
  const OwnWork own;
  // A thread that MPI has started has no ThreadSlot, though one was available.
  const bool is_of_mpi = census.is_library_thread() ||
                         (this_thread.slot == nullptr && obstacle_in_process() == nullptr &&
                          !ThreadSlot::has_run_short() && syscall(SYS_gettid) != getpid());
  const std::lock_guard lock(mutex_);
  try {
    if (!is_of_mpi && takes_events() &&
        (!idle_threads_.empty() || threads_.size() < most_threads_with_events)) {
      return &attach_journal(false);
    }
  } catch (const journal::Error&) {
    // The threads that call MPI go on being recorded.
  }
  if (!is_of_mpi && warned_topics_.insert("events").second) {
    member.definitions->add(journal::Property{
        formats::otf2::rank_property::warning + std::string("events"),
        "Some threads that do not call MPI could get no journal, so their calls on files and their "
        "ranges are missing."});
  }
  this_thread.has_no_events = true;
  return nullptr;
}

Thread* Session::thread_numbered(std::uint32_t number) {
  const std::lock_guard lock(mutex_);
  return number < threads_.size() ? &threads_[number] : nullptr;
}

void Session::end_events() {
  takes_events_ = false;
  const auto is_noting = [](const Thread& thread) {
    return thread.function_under_way() == noting_event;
  };
  bounded_wait_until([&] {
    const std::lock_guard lock(mutex_);
    return std::ranges::none_of(threads_, is_noting);
  });
}

Thread& Session::attach_journal(bool calls_mpi) {
  if (idle_threads_.empty()) {
    if (threads_.size() == journal::most_threads) {
      throw journal::Error("more than " + std::to_string(journal::most_threads) +
                           " threads use MPI");
    }
    idle_threads_.push_back(
        &threads_.emplace_back(*this, static_cast<std::uint32_t>(threads_.size()),
                               calls_mpi ? space.add_thread() : space.add_worker()));
    state.set_threads(threads_.size());
  }
  Thread& thread = *idle_threads_.back();
  idle_threads_.pop_back();
  thread.attach();
  pthread_setspecific(thread_exit_, this);
  return *(this_thread.with_events = &thread);
}

Tick Session::longest_quick_poll() const {
  // Timing a longer poll adds no more than a few percent to it.
  constexpr double longest_ns = 400;
  return requests.is_concurrent() || completions.is_bounded() ? 0 : ticks_of(longest_ns);
}

void Session::end_measured_call() {
  measured_call.end();
  if (this_thread.thread != nullptr) {
    call_costs_.add(measured_call, this_thread.thread->last_call(), longest_poll_);
  }
}

void Session::note_alive(Tick time) {
  state.state().alive_at.publish(time);
  if (peak_memory.is_check_due(time)) {
    peak_memory.check(time);
  }
  if (time >= clock_pair_due_.load(std::memory_order_relaxed)) {
    const std::lock_guard lock(mutex_);
    const Tick elapsed = time - member.clock_pairs.front().tick;
    const Tick interval = std::min(elapsed / 4, ticks_of(longest_pair_interval_ns));
    // A pair that closely follows another would only add noise to the rate.
    if (clock_pair_due_.exchange(time + interval) != 0) {
      member.add_clock_pair(read_clock_pair());
    }
  }
}

void Session::start_sampler() {
  sampler.is_recording_off = off_since() != 0;
  sampler.start({member.records_folder().resolve(), member.rank,
                 [this] { return space.bytes_for_samples(); }});
  census.note_library_threads();
}

void Session::write_sampling_shortfall() {
  if (const std::string reason = sampler.take_shortfall(); !reason.empty()) {
    member.definitions->add(
        journal::Property{formats::otf2::rank_property::sampling_refusal, reason});
  }
}

void Session::forget_unloaded_sites() {
  sites.forget_unloaded();
  sampler.modules.refresh();
  control_names.forget_addresses();
  const std::lock_guard lock(mutex_);
  for (Thread& thread : threads_) {
    thread.forget_stacks();
  }
}

bool Session::warn_in_trace(const std::string& topic, const std::string& sentence) {
  const std::lock_guard lock(mutex_);
  const bool is_new = warned_topics_.insert(topic).second;
  if (is_new) {
    member.definitions->add(
        journal::Property{formats::otf2::rank_property::warning + topic, sentence});
  }
  return is_new;
}

void Session::stop(const std::string& reason) {
  if (recording_session.exchange(nullptr) != nullptr) {
    sampler.ask_to_stop();
    JournalHousekeeping::save_own_thread();
    state.mark_stopped(now(), reason);
    member.warn_once("recording stopped on rank " + std::to_string(member.rank) +
                     ", and the job goes on: " + reason);
  }
}

void Session::stop(const journal::Error& error) {
  const OwnWork own;
  housekeeping.give_back_after(error);
  // After a SIGBUS the mappings are abandoned and later writes fail too. Report the first cause.
  const char* cause = journal::why_mappings_were_abandoned();
  stop(std::string(cause != nullptr ? cause : error.what()));
}

void Session::write_all_skipped() {
  const std::lock_guard lock(mutex_);
  for (Thread& thread : threads_) {
    if (&thread == this_thread.thread || thread.function_under_way() == nullptr) {
      thread.write_skipped();
      thread.journal().commit();
    }
  }
}

const char* Session::function_of_other_thread() {
  const std::lock_guard lock(mutex_);
  for (const Thread& thread : threads_) {
    if (const char* function = thread.function_under_way();
        function != nullptr && function != noting_event && &thread != this_thread.thread) {
      return function;
    }
  }
  return nullptr;
}

void Session::finalize() {
  sampler.stop();
  const std::lock_guard lock(mutex_);
  or_stop(*this, [this] {
    write_sampling_shortfall();
    for (Thread& thread : threads_) {
      thread.journal().write_back();
    }
    housekeeping.note_heads_saved();
    if (recording_session != nullptr) {
      peak_memory.record_exactly();
      state.set_phase(journal::Phase::finalized);
      state.write_back();
    }
  });
  recording_session = nullptr;
  member.journal_use = space.held();
  member.archive_threads = threads_.size() + sampler.workers();
  for (Thread& thread : threads_) {
    thread.close();
  }
  state.close();
}

}  // namespace landfall::tracer
