// Collects the instances of one kind of finding, rank by rank, and merges those of one cause.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "analysis/findings/context.hpp"
#include "analysis/findings/finding.hpp"

namespace landfall::analysis::findings {

/// Below this, a delay is the latency of a network or of a call, and nothing to find fault with.
inline constexpr model::Duration shortest_instance = std::chrono::microseconds(20);

struct Instance {
  model::CallRef call;  ///< Where the time was spent.
  model::TimeRange range;
  model::Duration time{};
  model::CallRef peer_call;  ///< The other side, if one is to blame.
  model::RequestId request;
};

/// Instances that are taken to have one cause.
struct Group {
  model::Duration time{};
  std::uint64_t count = 0;
  std::map<model::Rank, model::Duration> by_rank;
  std::map<model::Rank, model::Duration> by_peer;
  std::map<CallSite, model::Duration> by_site;
  Instance worst;

  void add(const model::Trace& trace, const Instance& instance);
  void merge(const Group& other);

  /// The rank that spent the most; invalid for an empty group.
  model::Rank worst_hit_rank() const;
  model::Duration most_on_one_rank() const;
  /// The peer to blame for most of the time; invalid if there is no such one.
  model::Rank main_peer() const;
  std::vector<model::Rank> peers() const;

  /// A finding with all but its words and evidence, which highlights the worst instance.
  Finding to_finding(const Context& context, Kind kind) const;
};

using Groups = std::map<CallSite, Group>;

/// One rank's instances.
class Notes {
 public:
  explicit Notes(const model::Trace& trace) : trace_(trace) {}

  /// `cause` is the call site by which instances merge.
  void add(CallSite cause, const Instance& instance) { groups_[cause].add(trace_, instance); }
  /// Keeps later findings from explaining this time on the rank again.
  void claim(model::TimeRange range);

 private:
  friend Groups survey(Context&, const std::function<void(model::Rank, Notes&)>&);

  const model::Trace& trace_;
  Groups groups_;
  std::vector<model::TimeRange> claims_;
};

/// Calls `look` for every rank, several at once. The claims take effect when all are done.
Groups survey(Context& context, const std::function<void(model::Rank, Notes&)>& look);

/// The groups that cost some rank at least `threshold`, longest first. The others, and all after
/// the first few, count as one.
std::vector<Group> worth_reporting(std::vector<Group> groups, model::Duration threshold);

/// The usual course of a cause: survey, choose the groups worth reporting, and explain each.
std::vector<Finding> report_causes(
    Context& context, const std::function<void(const Context&, model::Rank, Notes&)>& look,
    const std::function<Finding(const Context&, const Group&)>& explain,
    double least_share = least_share_of_cause);

/// Adds the requests that `wanted` picks on one rank, and their other sides, to those that the
/// finding highlights.
void highlight(const Context& context, model::Rank rank,
               const std::function<bool(model::RequestId)>& wanted, Finding& finding);

/// A viewer shows no more than this many calls or requests of one instance.
inline constexpr std::size_t most_highlights = 256;

}  // namespace landfall::analysis::findings
