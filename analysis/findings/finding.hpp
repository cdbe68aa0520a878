// A finding as figures: what cost a run time, where, and what a fix would gain. report/ has its
// words.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/findings/figures.hpp"
#include "analysis/replay/fix.hpp"
#include "model/selection.hpp"

namespace landfall::analysis::findings {

enum class Kind : std::uint8_t {
  hidden_completion,
  batched_arrival,
  held_completion,
  connection_setup,
  stalled_progress,
  late_sender,
  late_receiver,
  collective_imbalance,
  slow_collective,
  oversubscription,
  deadlock,
  serialisation,
  load_imbalance,
  small_operations,
  message_backlog,
  slow_transfer,
  unsafe_exchange,
  costly_call,
  launch_error,
  communication_bound,
  placement,
  slowdown,
  idle_cores,
  file_io,
};

/// The public names, in the order of Kind.
inline constexpr std::array<std::string_view, 24> kind_names{
    "hidden_completion", "batched_arrival",  "held_completion", "connection_setup",
    "stalled_progress",  "late_sender",      "late_receiver",   "collective_imbalance",
    "slow_collective",   "oversubscription", "deadlock",        "serialisation",
    "load_imbalance",    "small_operations", "message_backlog", "slow_transfer",
    "unsafe_exchange",   "costly_call",      "launch_error",    "communication_bound",
    "placement",         "slowdown",         "idle_cores",      "file_io"};

constexpr std::string_view name_of(Kind kind) {
  return kind_names[static_cast<std::size_t>(kind)];
}

constexpr std::optional<Kind> kind_named(std::string_view name) {
  for (std::size_t index = 0; index < kind_names.size(); ++index) {
    if (kind_names[index] == name) {
      return static_cast<Kind>(index);
    }
  }
  return std::nullopt;
}

/// What a finding's seconds mean.
enum class Cost : std::uint8_t {
  lost,           ///< Ranks did nothing useful for that long.
  misattributed,  ///< The work was needed, but a profile books it to the wrong call.
};

constexpr std::string_view name_of(Cost cost) {
  return cost == Cost::lost ? "lost" : "misattributed";
}

constexpr Cost cost_of(Kind kind) {
  return kind <= Kind::held_completion ? Cost::misattributed : Cost::lost;
}

/// Whether it is a failure of the job as a whole, which comes first and has no gain.
constexpr bool is_failure(Kind kind) {
  return kind == Kind::deadlock || kind == Kind::launch_error;
}

/// One occurrence of a finding.
struct Instance {
  model::TimeRange range;
  CallSite site;  ///< That of the first of `calls`.
  // What shows it: at most a few hundred of each, the most telling first.
  std::vector<model::CallRef> calls;
  std::vector<model::RequestRef> requests;
  model::Selection excerpt;             ///< The part of the trace that must be loaded to see it.
  std::vector<model::RegionId> ranges;  ///< The marked ones in which it lies, outermost first.
  std::optional<std::uint64_t> step;    ///< The one in which its middle lies.
};

/// All but `fix` is the same on every shard.
struct Finding {
  Kind kind = Kind::hidden_completion;
  model::Duration time{};             ///< Summed over `ranks`; see cost_of.
  std::vector<model::Rank> ranks;     ///< Those that spent the time, in rising order.
  std::vector<CallSite> sites;        ///< Where they spent it, costliest first.
  std::vector<model::Rank> culprits;  ///< Those on which something must change, if it names any.
  std::vector<model::HostId> culprit_hosts;  ///< Where the cause lies with hosts or their links.
  Figures figures;

  /// The run has steps, and over two thirds of the time lie before or after them. It stays false
  /// for a finding that is not a sum of occurrences.
  bool is_outside_steps = false;
  Instance worst;
  /// The median instance by time: half of the time at its call site went to shorter ones. It is
  /// taken from within the steps if much of the finding's time lies there.
  Instance typical;
  /// A few more instances, at other times than the worst and worst first. They have no excerpt or
  /// step.
  std::vector<Instance> next_worst;

  /// What mending the cause would change in the run. Only while findings are looked for.
  std::optional<replay::Fix> fix;
  /// By how much that would shorten the run. Empty where no model applies, and for a symptom.
  std::optional<model::Duration> gain;
  bool gain_is_upper_bound = false;  ///< The fix removes work that the program may need in part.
  std::optional<std::size_t> caused_by;  ///< For a symptom, the position of its cause.
  /// It gets only a line under "Noticed, but no finding", and `--fail-on` ignores it.
  bool is_remark = false;
};

}  // namespace landfall::analysis::findings
