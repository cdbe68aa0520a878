#include "report/text/causes.hpp"

#include <map>

#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "report/text/computing.hpp"
#include "report/text/phrases.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

/// In the order of Origin::Kind.
constexpr std::array origin_phrases{"other computing",
                                    "other calls",
                                    "other stalls",
                                    "waiting for a CPU",
                                    "the tracer, or recording off",
                                    "a later return from MPI_Init",
                                    "unexplained"};

bool has_code(const Origin& origin) {
  return origin.from.region.valid() || origin.to.region.valid();
}

std::string cause_name(const Trace& trace, const Cause& cause) {
  const Origin& origin = cause.origin;
  if (cause.function.valid()) {
    return occupation_name(trace, {.site = cause.function});
  }
  if (!has_code(origin)) {
    return fmt::format("({})", origin_phrases.at(static_cast<std::size_t>(origin.kind)));
  }
  if (origin.kind == Origin::Kind::computing) {
    return describe_stretch(trace, origin.from, origin.to);
  }
  return (origin.kind == Origin::Kind::stall ? "away from " : "in ") + describe(trace, origin.from);
}

/// The sum of the causes that have the same name.
struct JoinedCause {
  Duration waiting{};
  std::map<Rank, Duration> by_rank;  ///< The ranks of one cause count for equal shares.

  void add(const Cause& cause) {
    waiting += cause.waiting;
    for (const Rank rank : cause.ranks) {
      by_rank[rank] += cause.waiting / std::ssize(cause.ranks);
    }
  }

  /// "ranks 5, 7; less on 33 others"
  std::string ranks_text() const {
    Duration most{};
    for (const auto& entry : by_rank) {
      most = std::max(most, entry.second);
    }
    std::vector<Rank> main;
    for (const auto& [rank, time] : by_rank) {
      if (far_slower * time >= most) {
        main.push_back(rank);
      }
    }
    const std::size_t others = by_rank.size() - main.size();
    return main.empty() ? "-"
           : others == 0
               ? format_ranks(main)
               : fmt::format("{}; less on {}", format_ranks(main), format_count(others, "other"));
  }
};

}  // namespace

Table causes(const AnalysedRun& run, std::size_t most_rows) {
  constexpr double least_share_of_time = 0.01;
  constexpr double least_share_of_waiting = 0.005;
  Duration waiting{};
  std::map<std::string, JoinedCause> by_name;
  for (const Cause& cause : run.analysis.causes) {
    waiting += cause.waiting;
    by_name[cause_name(run.trace, cause)].add(cause);
  }
  std::vector<std::pair<std::string, JoinedCause>> rows(by_name.begin(), by_name.end());
  std::ranges::stable_sort(rows, std::greater(),
                           [](const auto& row) { return row.second.waiting; });

  Table table{.header = {"Waiting, by its cause", "On", "Waiting", "Share"}, .text_columns = 2};
  const Duration all_time =
      run.analysis.efficiency.working.length() * std::ssize(run.statistics.ranks);
  for (const auto& [name, cause] : rows) {
    const Duration time = cause.waiting;
    if (share(waiting, all_time) >= least_share_of_time &&
        share(time, waiting) >= least_share_of_waiting) {
      add_row(
          table, most_rows,
          {name, cause.ranks_text(), format_duration(time), format_percent(share(time, waiting))});
    }
  }
  return table;
}

}  // namespace landfall::report
