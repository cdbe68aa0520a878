// One run, as the commands that take many runs see it: what `landfall summary --json` says of it.
//
// It is the same whether it comes from a trace or from a saved file. What an older release did not
// write, or the trace does not show, is empty.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/ledger/account.hpp"
#include "model/time.hpp"

namespace landfall::runs {

struct Job {
  std::string id;       ///< The batch system's.
  std::string started;  ///< In UTC, as 2027-01-01T05:00:00Z.
  /// In the order of their first ranks.
  std::vector<std::string> hosts;
  std::optional<std::uint64_t> peak_memory_bytes;
};

struct Phase {
  std::string name;
  model::Duration time{};  ///< With all that it calls, summed over ranks.
};

/// POP's factors: parallel = load balance x serialisation x transfer.
struct Factors : analysis::PopEfficiencies {
  double serialisation = 1;
  double transfer = 1;
};

struct Loop {
  std::uint64_t count = 0;
  std::string marker;  ///< As the summary words it.
};

struct Finding {
  std::string kind;  ///< A later release may have more kinds than this one.
  std::string title;
  model::Duration time{};               ///< Summed over ranks.
  std::optional<model::Duration> gain;  ///< By how much a fix would shorten the run.
  bool gain_is_upper_bound = false;
  std::vector<std::string> culprit_hosts;
};

struct Summary {
  std::string name;  ///< The path of its trace or file.
  std::string program;
  std::size_t ranks = 0;
  model::Duration time{};  ///< From MPI_Init to MPI_Finalize.
  /// The job did not finish, so `time` is a lower bound.
  bool is_incomplete = false;
  /// Only some of its ranks or some of its time were read.
  bool is_excerpt = false;
  /// The middle of its record was dropped. `time` covers the whole run, and the ledger does not.
  bool has_gap = false;
  Job job;
  std::string verdict;
  /// Only its `times` are known.
  std::optional<analysis::ledger::Account> ledger;
  std::vector<Phase> phases;  ///< Costliest first.
  std::optional<Factors> factors;
  std::optional<Loop> steps;
  std::vector<Finding> findings;  ///< The most important first.
  std::vector<std::string> warnings;
};

}  // namespace landfall::runs
