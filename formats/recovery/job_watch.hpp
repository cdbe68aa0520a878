// Polls a running job's journals. It only reads what is new in them, takes no lock and sends no
// signal.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include "formats/journal/job/job_folder.hpp"
#include "formats/journal/job/thread_scanner.hpp"
#include "formats/journal/layout/definitions.hpp"
#include "formats/journal/layout/thread_census.hpp"
#include "formats/journal/read/thread_follower.hpp"
#include "model/call_role.hpp"
#include "model/pulse.hpp"

namespace landfall::formats::recovery {

class JobWatch {
 public:
  /// Empty until a rank has begun to record.
  const model::Pulse& update(const journal::JobFolder& job);
  /// For how long the job had been running at the last check.
  model::Duration age() const { return age_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Thread {
    journal::ThreadFollower follower;
    model::RankPulse::State state = model::RankPulse::State::moving;  ///< At the last check.
    /// The time since its last poll, which is judged once the next poll comes.
    journal::Tick undecided = 0;
    Clock::time_point known_until;  ///< The last check that showed it in `state`.

    void take(journal::ThreadActivity activity, double ns_per_tick, bool is_in_file_call);
  };

  /// What is kept of a rank's definitions, and of its threads.
  struct Rank {
    journal::Identity identity;
    std::optional<journal::Author> author;
    journal::ClockMap clock;
    std::vector<model::CallRole> roles;  ///< By site.
    std::vector<Thread> threads;
    Clock::time_point since;        ///< When it entered its present state.
    Clock::time_point known_until;  ///< Until when it is known to have stayed there.
    journal::Tick last_move = 0;    ///< No earlier than its last call that was no empty poll.
    journal::ThreadScanner scanner;
  };

  void define(const journal::JobFolder& job, std::uint32_t number);
  static model::RankPulse::State state_of_threads(Rank& rank, const journal::ThreadCensus& census,
                                                  std::optional<pid_t> process);
  model::RankPulse check_rank(const journal::JobFolder& job, Rank& rank, journal::Sharing sharing);

  std::map<std::uint32_t, Rank> ranks_;
  model::Pulse pulse_;
  std::optional<std::chrono::nanoseconds> began_;  ///< On the wall clock.
  model::Duration age_{};
};

}  // namespace landfall::formats::recovery
