#include "report/text/causes.hpp"

#include "analysis/rates.hpp"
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

}  // namespace

Table causes(const AnalysedRun& run, std::size_t most_rows) {
  constexpr double least_share_of_time = 0.01;
  constexpr double least_share_of_waiting = 0.005;
  Duration waiting{};
  std::vector<std::pair<std::vector<std::string>, Duration>> rows;  // Those that read alike join.
  for (const Cause& cause : run.analysis.causes) {
    waiting += cause.waiting;
    const std::vector<std::string> cells{cause_name(run.trace, cause),
                                         cause.ranks.empty() ? "-" : format_ranks(cause.ranks)};
    const auto row =
        std::ranges::find_if(rows, [&](const auto& other) { return other.first == cells; });
    (row == rows.end() ? rows.emplace_back(cells, Duration()) : *row).second += cause.waiting;
  }
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second; });

  Table table{.header = {"Waiting, by its cause", "On", "Waiting", "Share"}, .text_columns = 2};
  const Duration all_time =
      run.analysis.efficiency.working.length() * std::ssize(run.statistics.ranks);
  for (const auto& [cells, time] : rows) {
    if (share(waiting, all_time) >= least_share_of_time &&
        share(time, waiting) >= least_share_of_waiting) {
      add_row(table, most_rows,
              {cells[0], cells[1], format_duration(time), format_percent(share(time, waiting))});
    }
  }
  return table;
}

}  // namespace landfall::report
