// What Landfall tells a user about a run: a cause, its evidence, and something to try.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/time_split.hpp"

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
};

/// The public names, in the order of Kind.
inline constexpr std::array<std::string_view, 11> kind_names{
    "hidden_completion", "batched_arrival",  "held_completion", "connection_setup",
    "stalled_progress",  "late_sender",      "late_receiver",   "collective_imbalance",
    "slow_collective",   "oversubscription", "deadlock"};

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

/// A Duration is exported in seconds, and its name then ends in "_s".
using Value = std::variant<bool, std::uint64_t, double, model::Duration, std::string,
                           std::vector<model::Rank>>;

struct Fact {
  std::string name;  ///< snake_case
  Value value;
};

/// Rows of facts with the same names, such as one for each host.
struct Table {
  std::string name;  ///< snake_case, and unlike that of any fact.
  std::vector<std::vector<Fact>> rows;
};

struct Finding {
  Kind kind = Kind::hidden_completion;
  std::string title;    ///< A few words: "Messages complete inside MPI_Barrier".
  std::string summary;  ///< Plain sentences with this run's numbers. No line breaks or markup.
  std::string advice;
  model::Duration time{};          ///< Summed over `ranks`; see cost_of.
  std::vector<model::Rank> ranks;  ///< Those that spent the time, in rising order.
  std::vector<CallSite> sites;     ///< Where they spent it, costliest first.
  std::vector<Fact> evidence;
  std::vector<Table> tables;  ///< More evidence.

  // The worst instance. The lists hold at most a few hundred entries, the most telling first.
  model::TimeRange worst;
  std::vector<model::CallRef> calls;
  std::vector<model::RequestRef> requests;
};

}  // namespace landfall::analysis::findings
