// The steps that most detectors share: each rank notes its occurrences, the shards add them up by
// cause, and the causes that cost enough become findings.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <variant>
#include <vector>

#include "analysis/findings/context.hpp"
#include "analysis/findings/finding.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis::findings {

/// A viewer shows no more than this many calls or requests of one occurrence.
inline constexpr std::size_t most_highlights = 256;
/// More findings of one kind than this would bury the other kinds.
inline constexpr std::size_t most_of_a_kind = 3;

/// One of the few causes that a detector tells apart by an enumeration of its own.
struct NumberedCause {
  int number = 0;
  bool of_collectives = false;  ///< For a detector that reports collectives separately.

  friend auto operator<=>(NumberedCause, NumberedCause) = default;
};

/// Occurrences with equal keys are merged into one finding. A detector merges by call site, by MPI
/// function or by a numbered cause. The default key, `{}`, merges all of its occurrences.
using CauseKey = std::variant<std::monostate, CallSite, model::RegionId, NumberedCause>;

template <class Enum>
constexpr CauseKey cause_key(Enum cause, bool of_collectives = false) {
  return NumberedCause{static_cast<int>(cause), of_collectives};
}

/// One loss of time, on one rank.
struct Occurrence {
  model::CallRef call;  ///< Where the time was spent.
  CallSite site;        ///< That of `call`.
  model::TimeRange range;
  model::Duration time{};
  PeerCall peer;  ///< The other side, if one is to blame.
  model::RequestId request;
  model::CollectiveId collective;
};

/// Occurrences that agree in all of this are interchangeable as examples.
struct OccurrenceClass {
  bool in_steps = false;
  CallSite site;
  int size = 0;  ///< Their times differ by less than a factor of 1.5.

  friend auto operator<=>(const OccurrenceClass&, const OccurrenceClass&) = default;
};

struct SimilarOccurrences {
  model::Duration time{};
  Occurrence example;  ///< Any one, but the same in whichever order they are added.

  SimilarOccurrences& operator+=(const SimilarOccurrences& more);
};

/// The sum of occurrences that are taken to have one cause. It grows with ranks and call sites, not
/// with events, and the order of adding and merging does not matter.
struct Tally {
  model::Duration time{};
  std::uint64_t count = 0;
  std::map<model::Rank, model::Duration> by_rank;
  std::map<model::Rank, model::Duration> by_peer;
  std::map<CallSite, model::Duration> by_site;
  std::map<OccurrenceClass, SimilarOccurrences> by_class;
  std::set<CauseKey> causes;  ///< Its keys in RankTallies.
  Occurrence worst;
  std::vector<Occurrence> worst_few;  ///< Worst first, and at most one for each call of a peer.

  void add(const Occurrence& occurrence, model::TimeRange steps = {});
  Tally& operator+=(const Tally& other);

  /// The rank that spent the most; invalid for an empty tally.
  model::Rank worst_hit_rank() const;
  model::Duration most_on_one_rank() const;
  /// The peer to blame for two thirds of the time; invalid if there is none.
  model::Rank main_peer() const;
  std::vector<model::Rank> peers() const;
  /// Costliest first.
  std::vector<CallSite> sites() const;
  /// The peers to blame for at least half as much as the one that is to blame most.
  std::vector<model::Rank> main_peers() const;
  /// At least a third of the time.
  bool has_much_in_steps() const;
  /// See Finding::typical. The tally must not be empty.
  Occurrence typical() const;
  /// The enumerator that was given to cause_key. The tally must have only that cause.
  template <class Enum>
  Enum cause() const {
    return static_cast<Enum>(std::get<NumberedCause>(*causes.begin()).number);
  }
};

using shards::add_by_key;

/// What a detector's pass over one rank yields.
struct RankTallies {
  RankTallies() = default;
  explicit RankTallies(const Context& context);

  model::TimeRange steps;
  std::map<CauseKey, Tally> by_cause;
  std::map<CauseKey, std::vector<replay::Saving>> savings;  ///< What a fix of each cause does.
  std::vector<model::TimeRange> claims;

  void add(const CauseKey& cause, const Occurrence& occurrence);
  /// Also notes that a fix would take `occurrence.time` off the own work within its range.
  void add_excess_work(const CauseKey& cause, const Occurrence& occurrence);
  /// Keeps later detectors from explaining this time on the rank again.
  void claim(model::TimeRange range);
};

using Tallies = model::Column<model::Rank, RankTallies>;
/// Makes a finding of a tally, with its figures. It must work with any occurrence as
/// `Tally::worst`, since it also measures the typical one. It may be collective.
using Measure = std::function<Finding(const Context&, const Tally&)>;

/// Runs `pass` on each rank of this shard, several at once.
Tallies tally_ranks(const Context& context, const std::function<RankTallies(model::Rank)>& pass);

/// Puts the ranks' claims into effect, and returns one tally for each cause over all shards. Only
/// the savings remain in `ranks`. Collective.
std::vector<Tally> add_up(Context& context, Tallies& ranks);

/// The tallies that cost some rank at least `threshold`, longest first. The others, and all after
/// the first few, count as one.
std::vector<Tally> choose_worth_reporting(std::vector<Tally> tallies, model::Duration threshold);

/// The finding of one tally, with its typical instance and with the fix that `ranks` have for it.
/// Collective.
Finding report_cause(const Context& context, const Tallies& ranks, Tally tally,
                     const Measure& measure);
/// The same, for a detector that adds the figures afterwards.
Finding report_cause(const Context& context, const Tallies& ranks, Tally tally, Kind kind);

/// Adds up, chooses the tallies worth reporting, and reports each. Collective.
std::vector<Finding> report_causes(Context& context, Tallies ranks, const Measure& measure,
                                   double least_share = least_share_of_cause);

/// Gives the gain of a finding that has its time and its fix, and may amend the finding.
/// Collective.
using Appraise = std::function<model::Duration(Finding&)>;

/// The gain of a finding's fix alone. If mending the earlier causes would take away over half of
/// that, it is the gain that they leave. Zero if the finding's own time is too little to be the
/// cause. Collective.
model::Duration gain_of_its_time(const Context& context, const Finding& finding);

/// The finding of all occurrences, which have one cause, with its gain but without figures. Empty,
/// and nothing is claimed, unless that gain is worth a user's time. Collective.
std::optional<Finding> report_if_worthwhile(Context& context, Tallies ranks, Kind kind,
                                            const Appraise& appraise = {});

/// A finding with its worst instance, but without figures or gain. Collective.
Finding finding_of(const Context& context, const Tally& tally, Kind kind);

/// Adds the requests of `rank` that `wanted` picks, and their other sides, to those that the
/// finding highlights. Collective; `wanted` runs on that rank's shard only.
void highlight(const Context& context, model::Rank rank,
               const std::function<bool(model::RequestId)>& wanted, Finding& finding);

}  // namespace landfall::analysis::findings
