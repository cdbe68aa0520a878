// Decides whether a message waited for its peer to come back into MPI.
//
// It did if both sides had posted, and the peer was outside MPI for at least `shortest_absence` and
// back before the message completed. So a transport that moves data without the peer shows no
// stall.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "analysis/assumptions.hpp"
#include "analysis/matching/dependencies.hpp"
#include "analysis/matching/peers.hpp"
#include "analysis/matching/transport.hpp"

namespace landfall::analysis {

/// When no thread of `process` was in MPI or in the tracer, within `window`. Where a thread made
/// hundreds of calls in the window, only its end is looked at.
std::vector<model::TimeRange> absences(const model::Process& process, model::TimeRange window);

/// The absences that are long enough to stall a peer, and that ended within `window`.
std::vector<model::TimeRange> ended_absences(const model::Process& process, model::TimeRange window,
                                             model::Duration shortest = shortest_absence);

/// The first call, on whichever thread, that had not returned by `time`. Invalid if there is none.
model::CallId call_entered_at(const model::Process& process, model::Time time);

/// Whether the peer's absences, `away`, explain a wait that lasted until the end of `window`. To
/// rule out a coincidence they must be half of the wait, and longer than moving `bytes` can take.
bool explains_the_wait(std::span<const model::TimeRange> away, model::TimeRange window,
                       std::uint64_t bytes);

/// A question to the rank that has the other side of a message.
struct PartnerQuestion {
  model::RequestId request;
  model::TimeRange in_flight;  ///< May be empty.
  model::Duration shortest = shortest_absence;

  friend auto operator<=>(const PartnerQuestion&, const PartnerQuestion&) = default;
};

/// The answer to a PartnerQuestion: what the rank did about its side of the message.
struct PartnerActivity {
  /// Its long absences from MPI while the message was in flight, after which it was still needed.
  std::vector<model::TimeRange> away;
  /// When it entered the call in which its side completed; `never` if there is no such call.
  model::Time completing_since = model::never;
  bool buffered = false;
};

PartnerActivity activity_of(const model::Process& process, const PartnerQuestion& question);

using Partners = Peers<PartnerQuestion, PartnerActivity>;

/// What the split of one rank's time works from.
struct SplitInput {
  const model::Trace& trace;
  Dependencies dependencies;
  const Transport& transport;
  Partners& partners;
  model::Rank rank;
  /// Whether a function's calls say whom they wait for only through a row in Collectives.
  const model::Column<model::RegionId, std::uint8_t>& needs_row;
  bool has_windows = false;
  bool shows_all_ranks = false;  ///< Coverage::shows_the_rest holds for each.
  std::set<Caller> often_stalled;
};

/// The stretches of `window` in which `request` was stalled, in order. The window begins when both
/// sides had posted and ends with the completion. `neighbours` are the other requests that the
/// waiting call dealt with, whose completions can show that data was moving after all.
std::vector<model::TimeRange> find_stalls(const SplitInput& input, model::RequestId request,
                                          model::TimeRange window, model::Duration shortest,
                                          std::span<const model::RequestId> neighbours);

/// Any transport that moves data without the peer is faster than this, in bytes a second. A wait
/// that such a rate explains may have been the transfer, with the peer's return a coincidence.
inline constexpr double slowest_unattended_rate = 250e6;

}  // namespace landfall::analysis
