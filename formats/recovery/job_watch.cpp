#include "formats/recovery/job_watch.hpp"

#include <algorithm>
#include <utility>

#include "formats/journal/read/state_snapshot.hpp"
#include "formats/recovery/job_scan.hpp"

namespace landfall::formats::recovery {
namespace {

using model::CallRole;
using model::RankPulse;
using State = RankPulse::State;

std::chrono::nanoseconds wall_clock() {
  return std::chrono::system_clock::now().time_since_epoch();
}

/// A thread that sleeps for longer than this between two polls is waiting for something other than
/// a message.
constexpr double longest_nap_ns = 2e9;

/// Whether the thread uses no more CPU time between two empty polls than it takes to go round a
/// loop, or to fall asleep and wake. One that uses more may be at work for any length of time.
bool is_only_polling(const journal::ThreadActivity& activity, double ns_per_tick) {
  constexpr double longest_turn_of_a_loop_ns = 500;
  constexpr double shortest_nap_ns = 50e3;  // The kernel's timer slack.
  constexpr double most_work_for_a_nap_ns = 100e3;
  // The tracer's housekeeping, which comes before a poll and at most once in this time.
  constexpr double housekeeping_interval_ns = 10e6;
  constexpr double most_work_for_housekeeping_ns = 500e3;
  const double span_ns = static_cast<double>(activity.span) * ns_per_tick;
  const double in_mpi_ns = static_cast<double>(activity.in_mpi) * ns_per_tick;
  const auto polls = static_cast<double>(activity.empty_polls);
  if (activity.awake >= 0.5 || span_ns < polls * shortest_nap_ns) {
    // Time without a CPU falls inside the polls as well as between them.
    return polls > 0 && activity.on_cpu * (span_ns - in_mpi_ns) < polls * longest_turn_of_a_loop_ns;
  }
  const double rounds = std::min(polls, span_ns / housekeeping_interval_ns);
  return span_ns < polls * longest_nap_ns &&
         activity.on_cpu * span_ns - in_mpi_ns <
             polls * most_work_for_a_nap_ns + rounds * most_work_for_housekeeping_ns;
}

bool is_in_mpi(State state) {
  return state == State::blocked || state == State::in_file_call;
}

}  // namespace

void JobWatch::Thread::take(journal::ThreadActivity activity, double ns_per_tick,
                            bool is_in_file_call) {
  // A shorter time can lack the two readings of the scheduler that show a nap.
  constexpr double least_span_ns = 60e6;
  activity.span += std::exchange(undecided, 0);
  const double span_ns = static_cast<double>(activity.span) * ns_per_tick;
  if (activity.has_moved || activity.has_ended) {
    state = activity.has_moved ? State::moving : State::ended;
  } else if (activity.is_of_new_window && span_ns < least_span_ns) {
    return;
  } else if (activity.inside) {
    state = is_in_file_call ? State::in_file_call : State::blocked;
  } else if (activity.calls == 0 && span_ns < longest_nap_ns) {
    undecided = activity.span;
    if (state == State::polling) {
      return;
    }
    state = State::outside_mpi;
  } else {
    state = is_only_polling(activity, ns_per_tick) ? State::polling : State::outside_mpi;
  }
  known_until = Clock::now();
}

/// A rank is stuck if each of its threads is blocked in MPI, is only polling, is parked, or may not
/// call MPI. `process` is given if the rank runs on this host. Otherwise only the rank's own census
/// tells which threads are parked, and a rank that is blocked in MPICH does not update that.
State JobWatch::state_of_threads(Rank& rank, const journal::ThreadCensus& census,
                                 std::optional<pid_t> process) {
  State first = State::ended;  // Of the threads that use MPI just now.
  std::size_t living = 0;
  for (const Thread& thread : rank.threads) {
    first = thread.state == State::outside_mpi ? first : std::min(first, thread.state);
    living += thread.state != State::ended ? 1 : 0;
    rank.known_until = std::min(rank.known_until, thread.known_until);
  }
  if (first != State::polling && first != State::blocked) {
    return first == State::ended ? State::outside_mpi : first;
  }
  if (census.level == journal::ThreadLevel::one_at_a_time &&
      std::ranges::any_of(rank.threads, is_in_mpi, &Thread::state)) {
    return first;
  }
  const journal::AwakeThreads awake = (process ? rank.scanner.scan(*process, census) : std::nullopt)
                                          .value_or(census.awake_since(rank.last_move, living));
  for (std::size_t index = 0; index < rank.threads.size(); ++index) {
    if (rank.threads[index].state == State::outside_mpi && awake.has(index)) {
      return State::outside_mpi;
    }
  }
  return awake.has_unrecorded() ? State::beside_threads : first;
}

void JobWatch::define(const journal::JobFolder& job, std::uint32_t number) {
  const journal::Definitions definitions = read_definitions(job, number);
  const journal::ClockMap clock({definitions.clock_pairs});
  Rank& rank = ranks_.try_emplace(number, Rank{definitions.identity, definitions.author, clock})
                   .first->second;
  rank.clock = clock;
  for (const journal::Site& site :
       std::span(definitions.code.sites)
           .subspan(std::min(rank.roles.size(), definitions.code.sites.size()))) {
    rank.roles.push_back(model::role_of(site.function));
  }
  pulse_.resize(
      std::max<std::size_t>({pulse_.size(), definitions.identity.world_size, number + 1}));
  began_ = began_.value_or(std::chrono::nanoseconds(definitions.clock_pairs.front().wall_ns));
}

RankPulse JobWatch::check_rank(const journal::JobFolder& job, Rank& rank,
                               journal::Sharing sharing) {
  const std::uint32_t number = rank.identity.rank;
  const journal::ProcessCheck check = journal::check_process(
      journal::File::open(job.definitions_of(number)), rank.identity.host, rank.author, sharing);
  if (check.liveness == journal::Liveness::ended) {
    return {.state = State::ended};
  }
  const std::filesystem::path folder = records_folder_of(job, rank.identity);
  const journal::StateSnapshot state =
      journal::read_state(folder / journal::state_name(number), journal::RequestList::unwanted);
  if (state.phase != journal::Phase::recording || state.threads == 0) {
    return {.state = state.phase == journal::Phase::finalized ? State::finalizing : State::unknown};
  }
  const auto role_of = [&](std::uint32_t site) {
    if (site >= rank.roles.size()) {
      define(job, number);
    }
    return site < rank.roles.size() ? rank.roles[site] : CallRole::other;
  };
  const auto is_poll = [&](std::uint32_t site) {
    const CallRole role = role_of(site);
    return role == CallRole::test || role == CallRole::poll_probe;
  };

  RankPulse pulse{.may_be_stale = check.may_be_stale};
  const double ns_per_tick = rank.clock.ns_per_tick();
  const auto now = [&rank] {
    return rank.clock.last_tick_at(static_cast<std::uint64_t>(wall_clock().count()));
  };
  for (std::uint32_t index = 0; index < state.threads; ++index) {
    if (index == rank.threads.size()) {
      rank.threads.push_back({journal::ThreadFollower(journal::thread_name(number, index))});
    }
    Thread& thread = rank.threads[index];
    const journal::ThreadActivity activity =
        thread.follower.read_activity(folder, now(), ns_per_tick, is_poll);
    if (activity.inside && role_of(*activity.inside) == CallRole::finalize) {
      return {.state = State::finalizing};  // Its other threads have left MPI for good.
    }
    thread.take(activity, ns_per_tick,
                activity.inside && role_of(*activity.inside) == CallRole::file);
    rank.last_move = activity.has_moved ? now() : rank.last_move;
    if (const auto span = static_cast<double>(activity.span); span > 0) {
      pulse.calls_per_second += static_cast<double>(activity.calls) / (span * ns_per_tick) * 1e9;
      pulse.share_in_mpi =
          std::clamp(static_cast<double>(activity.in_mpi) / span, pulse.share_in_mpi, 1.0);
    }
  }
  pulse.state = state_of_threads(rank, state.census, check.process);
  return pulse;
}

const model::Pulse& JobWatch::update(const journal::JobFolder& job) {
  if (ranks_.empty() || ranks_.size() < pulse_.size()) {
    for (const std::uint32_t number : job.ranks()) {
      try {
        if (!ranks_.contains(number)) {
          define(job, number);
        }
      } catch (const journal::Error&) {
        // It is still starting, or its state stays unknown.
      }
    }
  }
  const journal::Sharing sharing = journal::sharing_of(journal::File::open(job.path()));
  for (auto& [number, rank] : ranks_) {
    // A check fails if the window is flushed just as it is read. The next one then shows the rank
    // as moving.
    RankPulse pulse;
    rank.known_until = Clock::time_point::max();
    for (int attempt = 0; attempt < 3 && pulse.state == State::unknown; ++attempt) {
      try {
        pulse = check_rank(job, rank, sharing);
      } catch (const journal::Error&) {
      }
    }
    RankPulse& known = pulse_[model::Rank(number)];
    if (pulse.state != known.state && !(pulse.is_stuck() && known.is_stuck())) {
      rank.since = Clock::now();
    }
    known = pulse;
    if (pulse.state != State::unknown) {
      known.for_at_least = std::clamp(rank.known_until, rank.since, Clock::now()) - rank.since;
    }
  }
  age_ = wall_clock() - began_.value_or(wall_clock());
  return pulse_;
}

}  // namespace landfall::formats::recovery
