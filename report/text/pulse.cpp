#include "report/text/pulse.hpp"

#include <array>
#include <cmath>

#include "analysis/hangs/pulse.hpp"
#include "report/text/phrases.hpp"

namespace landfall::report {
namespace {

using namespace model;

/// In the order of RankPulse::State.
constexpr std::array state_phrases{"not readable from here, or not recording",
                                   "",
                                   "outside MPI",
                                   "in a file call",
                                   "waiting in MPI beside threads that may be at work",
                                   "polling in vain",
                                   "blocked in MPI",
                                   "in MPI_Finalize",
                                   "ended"};

std::string ranks_in(const Pulse& pulse, RankPulse::State state) {
  const bool is_timed = state != RankPulse::State::unknown && state != RankPulse::State::ended;
  std::vector<Rank> ranks;
  Duration shortest = Duration::max();
  for (const Rank rank : pulse.ids()) {
    if (pulse[rank].state == state &&
        (!is_timed || pulse[rank].for_at_least >= time_worth_saying)) {
      ranks.push_back(rank);
      shortest = std::min(shortest, pulse[rank].for_at_least);
    }
  }
  return ranks.empty() || state == RankPulse::State::moving
             ? ""
             : fmt::format("; {} {}{}", format_ranks(ranks),
                           state_phrases.at(static_cast<std::size_t>(state)),
                           is_timed
                               ? " for " + format_duration(
                                               std::chrono::floor<std::chrono::seconds>(shortest))
                               : "");
}

}  // namespace

std::string pulse_text(const Pulse& pulse) {
  double calls = 0;
  double shares = 0;
  double seen = 0;
  for (const RankPulse& rank : pulse) {
    if (rank.state != RankPulse::State::unknown && rank.state < RankPulse::State::finalizing) {
      calls += rank.calls_per_second;
      shares += rank.share_in_mpi;
      ++seen;
    }
  }
  std::string text =
      seen == 0 ? format_count(pulse.size(), "rank")
                : fmt::format("{} calls/s, {} in MPI",
                              format_count(static_cast<std::uint64_t>(std::llround(calls))),
                              format_percent(shares / seen));
  if (const Rank awaited = analysis::awaited_rank(pulse); awaited.valid()) {
    text += fmt::format("; the others wait for {}, which is {} in MPI", format_rank(awaited),
                        format_percent(pulse[awaited].share_in_mpi));
  }
  for (std::size_t state = 0; state < state_phrases.size(); ++state) {
    text += ranks_in(pulse, static_cast<RankPulse::State>(state));
  }
  if (std::ranges::any_of(pulse, &RankPulse::may_be_stale)) {
    text += "; this file system can show other hosts' journals late";
  }
  return text;
}

}  // namespace landfall::report
