#include "report/text/traffic.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/wording.hpp"
#include "report/text/phrases.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

std::string bytes_cell(Traffic traffic) {
  return traffic.messages == 0 ? "-" : format_bytes(traffic.bytes);
}

std::string mean_cell(Traffic traffic) {
  return traffic.messages == 0 ? "-" : format_bytes(traffic.bytes / traffic.messages);
}

Table table_of_contexts(const Trace& trace, std::vector<std::string> header,
                        const std::vector<ContextRow>& rows, std::size_t most_rows) {
  Table table{.header = std::move(header)};
  for (const ContextRow& row : rows) {
    add_row(table, most_rows,
            {trace.definitions.communicators[row.context].name, count_cell(row.out.messages),
             bytes_cell(row.out), mean_cell(row.out), count_cell(row.in.messages),
             (row.asked_bytes > 0 ? "up to " : "") + bytes_cell(row.in), mean_cell(row.in),
             time_cell(row.time)});
  }
  return table;
}

Table table_of_pairs(std::string title, std::string counted, const std::vector<MatrixCell>& matrix,
                     std::size_t most_rows) {
  std::vector<MatrixCell> busiest(std::min(most_rows, matrix.size()));
  std::partial_sort_copy(matrix.begin(), matrix.end(), busiest.begin(), busiest.end(),
                         [](const MatrixCell& a, const MatrixCell& b) {
                           return std::tie(b.traffic.bytes, a.sender, a.receiver) <
                                  std::tie(a.traffic.bytes, b.sender, b.receiver);
                         });
  Table table{.header = {std::move(title), std::move(counted), "Bytes"},
              .rows_left_out = matrix.size() - busiest.size()};
  for (const MatrixCell& cell : busiest) {
    table.rows.push_back({fmt::format("rank {} to {}", cell.sender.index(), cell.receiver.index()),
                          format_count(cell.traffic.messages), format_bytes(cell.traffic.bytes)});
  }
  return table;
}

}  // namespace

std::vector<Line> traffic_lines(const AnalysedRun& run) {
  const OtherTraffic& traffic = run.statistics.other_traffic;
  std::vector<std::string> items;
  if (traffic.collective_bytes > 0) {
    items.push_back(format_bytes(traffic.collective_bytes) + " in collectives");
  }
  for (const auto& [sum, verb, noun] : {std::tuple(traffic.one_sided, "one-sided", "transfer"),
                                        std::tuple(traffic.file_writes, "to files", "write"),
                                        std::tuple(traffic.file_reads, "from files", "read")}) {
    if (sum.messages > 0) {
      items.push_back(fmt::format("{} {} in {}", format_bytes(sum.bytes), verb,
                                  format_count(sum.messages, noun)));
    }
  }
  if (traffic.asked_bytes > 0) {
    items.back() += fmt::format(" ({} of that as asked for: the files may have had less)",
                                format_bytes(traffic.asked_bytes));
  }
  if (items.empty()) {
    return {};
  }
  return {{"Other traffic", joined(items, "; ")}};
}

Table files(const AnalysedRun& run, std::size_t most_rows) {
  return table_of_contexts(run.trace,
                           {"Files", "Writes", "Written", "Mean", "Reads", "Read", "Mean", "Time"},
                           run.statistics.other_traffic.files, most_rows);
}

Table windows(const AnalysedRun& run, std::size_t most_rows) {
  return table_of_contexts(
      run.trace, {"Windows", "Updates", "Sent", "Mean", "Fetches", "Fetched", "Mean", "Time"},
      run.statistics.other_traffic.windows, most_rows);
}

Table busiest_pairs(const AnalysedRun& run, std::size_t most_rows) {
  return table_of_pairs("Busiest pairs", "Messages", run.statistics.matrix, most_rows);
}

Table busiest_targets(const AnalysedRun& run, std::size_t most_rows) {
  return table_of_pairs("One-sided, origin to target", "Transfers",
                        run.statistics.other_traffic.one_sided_matrix, most_rows);
}

Table busiest_collective_pairs(const AnalysedRun& run, std::size_t most_rows) {
  return table_of_pairs("Collectives with known shares", "Shares",
                        run.statistics.other_traffic.collective_matrix, most_rows);
}

}  // namespace landfall::report
