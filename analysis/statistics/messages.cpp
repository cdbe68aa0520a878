#include "analysis/statistics/messages.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <mutex>
#include <unordered_map>

#include "analysis/matching/order.hpp"
#include "analysis/parallel.hpp"
#include "analysis/rates.hpp"
#include "analysis/recent_entries.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Sums over some receivers.
struct ReceiverTotals {
  std::map<RegionId, CompletionRow> completions;
  std::uint64_t completions_unknown = 0;
  std::array<Traffic, bit_widths> sizes{};  ///< By the number of bits in the size.

  void operator+=(const ReceiverTotals& other) {
    for (const auto& [region, row] : other.completions) {
      CompletionRow& sum = completions[region];
      sum.receives += row.receives;
      sum.sends += row.sends;
      sum.collectives += row.collectives;
      sum.others += row.others;
    }
    completions_unknown += other.completions_unknown;
    for (std::size_t bits = 0; bits < sizes.size(); ++bits) {
      sizes[bits] += other.sizes[bits];
    }
  }
};

std::uint64_t& counter_for(RequestKind kind, CompletionRow& row) {
  switch (kind) {
    case RequestKind::receive:
      return row.receives;
    case RequestKind::send:
      return row.sends;
    case RequestKind::collective:
      return row.collectives;
    default:
      return row.others;
  }
}

bool completed_within(const Process& process, RequestId id, TimeRange range) {
  // When a freed request completes is never known, so it counts where it was posted.
  const Time completed = process.requests.completed[id];
  return range.contains(completed == never ? process.posted(id) : completed);
}

void count_completion(const Process& process, RequestId id, ReceiverTotals& tally) {
  const RequestTraits traits = process.requests.traits[id];
  const bool never_completed =
      traits.outcome == Outcome::cancelled ||
      (traits.outcome == Outcome::pending && traits.timing == Timing::reported);
  if (traits.blocking || never_completed) {
    return;
  }
  const CallId call = process.requests.completed_in[id];
  if (call.valid()) {
    ++counter_for(traits.kind, tally.completions[process.calls.region[call]]);
  } else if (traits.timing == Timing::exact) {
    ++counter_for(traits.kind, tally.completions[RegionId()]);
  } else {
    ++tally.completions_unknown;
  }
}

/// Returns the receiver's column of the matrix.
std::vector<MatrixCell> tally_rank(const Trace& trace, const Matching& matching, Rank receiver,
                                   const Column<Rank, RankRow*>& selected, TimeRange range,
                                   const FirstOpenRequest& first_open, ReceiverTotals& tally) {
  const Process& process = trace.ranks[receiver];
  std::unordered_map<std::uint32_t, Traffic> by_sender;
  RecentEntries recent(by_sender);
  for (const RequestId id : requests_near(trace, receiver, range, first_open)) {
    if (!completed_within(process, id, range)) {
      continue;
    }
    count_completion(process, id, tally);
    if (matching.is_message(trace, {receiver, id}) &&
        selected[process.requests.peer[id]] != nullptr) {
      const Traffic message{1, matching.bytes_received(trace, {receiver, id})};
      recent[process.requests.peer[id].index()] += message;
      tally.sizes[std::bit_width(message.bytes)] += message;
    }
  }
  std::vector<MatrixCell> cells;
  cells.reserve(by_sender.size());
  for (const auto& [sender, traffic] : by_sender) {
    cells.push_back({Rank(sender), receiver, traffic});
  }
  return cells;
}

void tabulate(const ReceiverTotals& tally, Statistics& statistics) {
  for (const auto& [region, row] : tally.completions) {
    statistics.completions.push_back(row);
    statistics.completions.back().region = region;
  }
  std::stable_sort(
      statistics.completions.begin(), statistics.completions.end(),
      [](const CompletionRow& a, const CompletionRow& b) { return a.total() > b.total(); });
  statistics.completions_unknown = tally.completions_unknown;

  for (std::size_t bits = 0; bits < tally.sizes.size(); ++bits) {
    if (tally.sizes[bits].messages > 0) {
      const std::uint64_t least = bits == 0 ? 0 : std::uint64_t{1} << (bits - 1);
      statistics.sizes.push_back({least, bits == 0 ? 0 : least + (least - 1), tally.sizes[bits]});
      statistics.traffic += tally.sizes[bits];
    }
  }
}

}  // namespace

void add_message_statistics(const Trace& trace, const Matching& matching, TimeRange range,
                            const FirstOpenRequest& first_open, const Progress& progress,
                            const shards::Exchange& exchange, Statistics& statistics) {
  Column<Rank, RankRow*> selected(trace.ranks.size());
  std::vector<Rank> local;
  for (RankRow& row : statistics.ranks) {
    selected[row.rank] = &row;
    if (trace.is_local(row.rank)) {
      local.push_back(row.rank);
    }
  }

  ReceiverTotals sum;
  std::mutex sum_mutex;
  Column<Rank, std::vector<MatrixCell>> columns(trace.ranks.size());
  for_each_rank(local, progress, "Summing messages", [&](Rank rank) {
    ReceiverTotals tally;
    columns[rank] = tally_rank(trace, matching, rank, selected, range, first_open, tally);
    const std::lock_guard lock(sum_mutex);
    sum += tally;
  });
  tabulate(exchange.sum(std::move(sum)), statistics);

  shards::share_by_rank(exchange, trace, columns);
  for (std::vector<MatrixCell>& column : columns) {
    for (const MatrixCell& cell : std::exchange(column, {})) {
      selected[cell.sender]->sent += cell.traffic;
      selected[cell.receiver]->received += cell.traffic;
      statistics.matrix.push_back(cell);
    }
  }
  sort_stably(statistics.matrix, [](const MatrixCell& cell) { return cell.sender.index(); });
}

}  // namespace landfall::analysis
