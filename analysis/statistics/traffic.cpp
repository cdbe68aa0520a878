// The bytes of collectives, one-sided transfers and files.
#include <algorithm>
#include <map>

#include "analysis/statistics/messages.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// An Alltoall gives each of its ranks a cell for each other. It is left out of the matrix where
/// that could make more cells than this in all.
constexpr std::size_t most_cells_of_alltoall = std::size_t{512} * 512;

using Pairs = std::map<std::pair<Rank, Rank>, Traffic>;

struct TrafficSums {
  std::uint64_t collective_bytes = 0;
  std::map<CommunicatorId, ContextRow> contexts;
  Pairs one_sided;
  Pairs collective;

  void operator+=(const TrafficSums& more);
};

void add_row(ContextRow& sum, const ContextRow& more) {
  sum.context = std::min(sum.context, more.context);
  sum.out += more.out;
  sum.in += more.in;
  sum.time += more.time;
  sum.asked_bytes += more.asked_bytes;
}

void TrafficSums::operator+=(const TrafficSums& more) {
  collective_bytes += more.collective_bytes;
  for (const auto& [id, row] : more.contexts) {
    add_row(contexts[id], row);
  }
  shards::add_by_key(one_sided, more.one_sided);
  shards::add_by_key(collective, more.collective);
}

bool is_within(const Process& process, CallId call, TimeRange range) {
  return process.calls.enter[call] <= range.end && process.calls.leave[call] >= range.begin;
}

void add_accesses(const Process& process, Rank rank, TimeRange range, TrafficSums& sums) {
  for (const Access& access : process.accesses) {
    if (is_epoch(access.kind) || !is_within(process, access.begun_in, range)) {
      continue;
    }
    if (access.kind == AccessKind::to_neighbour && access.peer.valid()) {
      sums.collective[{rank, access.peer}] += {1, access.bytes_out};
    }
    if (is_one_sided_transfer(access.kind) && access.peer.valid()) {
      sums.one_sided[{rank, access.peer}] += {1, access.bytes()};
    }
    if (!is_with_neighbour(access.kind)) {
      const bool is_out = access.kind == AccessKind::put || access.kind == AccessKind::write ||
                          access.bytes_out > 0;
      add_row(sums.contexts[access.context],
              {access.context,
               {is_out ? 1U : 0U, access.bytes_out},
               {!is_out || access.bytes_in > 0 ? 1U : 0U, access.bytes_in},
               process.calls.range(access.begun_in).overlap(range),
               access.as_asked ? access.bytes_in : 0});
    }
  }
}

/// A collective with a root has a share for each member, and so have Alltoall and Allgather. The
/// records of the others, such as Alltoallv and Allreduce, give only each rank's sum.
void add_collectives(const Trace& trace, Rank rank, TimeRange range, TrafficSums& sums) {
  const Process& process = trace.ranks[rank];
  const Collectives& rows = process.collectives;
  std::map<std::pair<CommunicatorId, Shares>, Traffic> shared_out;
  for (const CollectiveId id : collectives_near(process, range)) {
    if (!is_within(process, rows.call[id], range)) {
      continue;
    }
    sums.collective_bytes += rows.bytes_sent[id];
    if (rows.shares[id] != Shares::unknown) {
      shared_out[{rows.communicator[id], rows.shares[id]}] += {1, rows.bytes_sent[id]};
    } else if (const Rank root = rows.root[id]; root.valid()) {
      const bool from_root = rows.shape[id] == CollectiveShape::one_to_all;
      if (const std::uint64_t bytes = (from_root ? rows.bytes_received : rows.bytes_sent)[id]) {
        sums.collective[from_root ? std::pair(root, rank) : std::pair(rank, root)] += {1, bytes};
      }
    }
  }
  for (const auto& [key, traffic] : shared_out) {
    const Communicator& communicator = trace.definitions.communicators[key.first];
    if (!communicator.group.valid() || communicator.is_inter()) {
      continue;
    }
    const std::vector<Rank>& members = trace.definitions.groups[communicator.group];
    const bool with_self = key.second == Shares::all_members;
    for (std::size_t at = 0;
         at < members.size() && members.size() * trace.ranks.size() <= most_cells_of_alltoall;
         ++at) {
      if (members[at].valid() && (with_self || members[at] != rank)) {
        sums.collective[{rank, members[at]}] +=
            {traffic.messages, traffic.bytes / (members.size() - (with_self ? 0 : 1))};
      }
    }
  }
}

std::vector<MatrixCell> cells_of(const Pairs& pairs) {
  std::vector<MatrixCell> cells;
  cells.reserve(pairs.size());
  for (const auto& [pair, traffic] : pairs) {
    cells.push_back({pair.first, pair.second, traffic});
  }
  return cells;
}

}  // namespace

OtherTraffic sum_other_traffic(const Trace& trace, std::span<const Rank> ranks, TimeRange range,
                               const shards::Exchange& exchange) {
  TrafficSums sums;
  for (const Rank rank : ranks) {
    add_accesses(trace.ranks[rank], rank, range, sums);
    add_collectives(trace, rank, range, sums);
  }
  sums = exchange.sum(std::move(sums));

  OtherTraffic traffic{.collective_bytes = sums.collective_bytes,
                       .one_sided_matrix = cells_of(sums.one_sided),
                       .collective_matrix = cells_of(sums.collective)};
  for (const MatrixCell& cell : traffic.one_sided_matrix) {
    traffic.one_sided += cell.traffic;
  }
  std::map<std::string_view, ContextRow> files;
  for (const auto& [id, row] : sums.contexts) {
    if (const Communicator& context = trace.definitions.communicators[id];
        context.kind == ContextKind::file) {
      add_row(files[context.name], row);
      traffic.file_reads += row.in;
      traffic.asked_bytes += row.asked_bytes;
      traffic.file_writes += row.out;
    } else {
      traffic.windows.push_back(row);
    }
  }
  for (const auto& entry : files) {
    traffic.files.push_back(entry.second);
  }
  for (std::vector<ContextRow>* rows : {&traffic.files, &traffic.windows}) {
    std::ranges::stable_sort(*rows, std::greater(),
                             [](const ContextRow& row) { return row.in.bytes + row.out.bytes; });
  }
  return traffic;
}

}  // namespace landfall::analysis
