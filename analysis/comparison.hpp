// What changed from run A to run B. They may be different builds, on different numbers of ranks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/statistics.hpp"

namespace landfall::analysis {

/// One MPI function, or one call site of it, in both runs. Where a run lacks it, its count is 0.
struct CallChange {
  std::string name;
  bool init_or_finalize = false;
  std::string site_a;  ///< A Site::label; empty for a function's row and where the run lacks it.
  std::string site_b;
  std::vector<std::string> shorter_sites;  ///< See shorter_labels. B's, if it has the site.
  CallTotals a;
  CallTotals b;

  /// Of the sum over ranks.
  model::Duration change() const { return b.time() - a.time(); }
};

/// Positions in the runs' Analysis::findings. A finding came if `a` is empty, and went if `b` is.
struct FindingChange {
  std::optional<std::size_t> a;
  std::optional<std::size_t> b;
};

constexpr std::string_view name_of(const FindingChange& change) {
  if (change.a && change.b) {
    return "stayed";
  }
  return change.b ? "came" : "went";
}

/// A side is empty where a setting has its default, or where the trace does not say.
struct Difference {
  std::string name;
  std::optional<std::string> a;
  std::optional<std::string> b;
};

struct Comparison {
  /// B's time from Init to Finalize over A's, less one: 0.1 is 10% slower. Empty if A took none.
  std::optional<double> slowdown;
  std::vector<CallChange> calls;          ///< The largest change first.
  std::vector<CallChange> sites;          ///< Likewise. Empty unless both traces have call sites.
  std::vector<FindingChange> findings;    ///< B's in their order, then those that went.
  std::vector<Difference> settings;       ///< By name.
  std::vector<Difference> circumstances;  ///< Library, placement and binding: see describe_run.
  std::vector<std::string> caveats;       ///< Whole sentences: why a difference may mislead.
};

Comparison compare(const AnalysedRun& a, const AnalysedRun& b);

}  // namespace landfall::analysis
