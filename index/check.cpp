#include "index/check.hpp"

#include "analysis/parallel.hpp"

namespace landfall::index {
namespace {

using namespace model;
using analysis::findings::Finding;

void require(bool holds) {
  if (!holds) {
    throw Unusable("is damaged: its tables contradict each other");
  }
}

template <class Enumeration>
void require_named(Enumeration value) {
  require(static_cast<std::size_t>(value) < shards::count_enumerators<Enumeration>());
}

template <class... Table>
void require_rows(std::size_t rows, const Table&... tables) {
  require(((tables.size() == rows) && ...));
}

/// Sums and differences of a few such times cannot overflow.
void require_in_order(TimeRange range) {
  require(Time::zero() <= range.begin && range.begin <= range.end && range.end <= never / 4);
}

void check_definitions(const Trace& trace) {
  const Definitions& definitions = trace.definitions;
  for (const PathId id : definitions.paths.ids()) {
    const Path& path = definitions.paths[id];
    require(definitions.sites.ids().contains(path.site) && (!path.owner.valid() || path.owner <= id));
    require(path.parent.valid()
                ? path.parent < id && path.depth == definitions.paths[path.parent].depth + 1
                : path.depth == 1);
  }
  for (const Process& process : trace.ranks) {
    require(!process.placement.host.valid() || definitions.hosts.ids().contains(process.placement.host));
    require_in_order(process.recorded);
  }
}

void check_findings(std::span<const Finding> findings) {
  for (const Finding& finding : findings) {
    require(finding.caused_by.value_or(0) < findings.size());
    require_in_order(finding.worst.range);
    require_in_order(finding.typical.range);
  }
}

void check_thread(const Process& process, const Thread& thread) {
  require(thread.calls.first <= thread.calls.last && thread.calls.last <= process.calls.ids().last);
  for (const RegionLevel& level : thread.levels) {
    require_rows(level.enter.size(), level.leave, level.region);
  }
  for (const FileCall& call : thread.file_calls) {
    require_named(call.operation);
    require(call.count > 0);
  }
  for (const Sample& sample : thread.samples) {
    require_named(sample.activity);
  }
}

void check_process(const Definitions& definitions, const Process& process,
                   const scene::ProcessIndex& drawing) {
  const Calls& calls = process.calls;
  require_rows(calls.size(), calls.leave, calls.region, calls.path);
  for (const CallId id : calls.ids()) {
    require(definitions.regions.ids().contains(calls.region[id]) &&
            (!calls.path[id].valid() || definitions.paths.ids().contains(calls.path[id])));
  }
  const Requests& requests = process.requests;
  require_rows(requests.size(), requests.peer, requests.tag, requests.communicator, requests.bytes,
               requests.posted_in, requests.completed_in, requests.reported_in, requests.completed);
  for (const Access& access : process.accesses) {
    require_named(access.kind);
  }
  for (const CollectiveShape shape : process.collectives.shape) {
    require_named(shape);
  }
  require_rows(process.threads.size(), drawing.threads);
  for (const ThreadId id : process.threads.ids()) {
    check_thread(process, process.threads[id]);
    require_rows(process.threads[id].levels.size(), drawing.threads[id].levels);
  }
}

}  // namespace

void check_figures(const Figures& figures) {
  const auto& [trace, analysis, statistics] = figures;
  require_in_order({Time::zero(), trace.duration});
  require_in_order(trace.loaded);
  require_in_order(analysis.efficiency.working);
  check_definitions(trace);
  require_rows(trace.ranks.size(), analysis.efficiency.ranks, analysis.cores, analysis.accounts,
               analysis.critical_path.by_rank, statistics.computing.ranks, trace.sharding.of_rank);
  require(analysis.depth == analysis::Depth::findings);
  check_findings(analysis.findings);
  check_findings(analysis.remarks);
}

void check_head(const Head& head) {
  check_figures(head.figures);
  require_rows(scene::TraceIndex::overview_columns, head.drawing.overview);
  require_rows(analysis::standard_what_ifs().size(), head.prepared.standard_what_ifs.cases);
}

void check_tables(const Figures& whole, const scene::DrawingTables& drawing,
                  const Progress& progress) {
  const Trace& trace = whole.trace;
  const analysis::Matching& matching = whole.analysis.matching;
  require(!matching.first_member.empty() && std::ranges::is_sorted(matching.first_member) &&
          matching.first_member.back() <= matching.members.size());
  require_rows(matching.operations().size(), matching.shared, matching.arrivals.operations);
  require(std::ranges::count(matching.shared, true) == 0);
  require(matching.first_keys.empty() ? matching.operations().empty()
                                      : matching.first_keys.front().first.index() == 0);
  analysis::for_each_rank(trace, progress, "Checking the index", [&](Rank rank) {
    check_process(trace.definitions, trace.ranks[rank], drawing.processes[scene::process_of(rank)]);
    for (const CollectiveId id : matching.operation[rank].ids()) {
      const analysis::OperationId operation = matching.operation[rank][id];
      const std::size_t members = matching.members_of(operation).size();
      require(matching.arrivals.awaited[rank][id] < members &&
              matching.arrivals.operations[operation].last < members);
    }
  });
  for (std::size_t at = 0; at < trace.other_processes.size(); ++at) {
    check_process(trace.definitions, trace.other_processes[at],
                  drawing.processes[scene::ProcessId(trace.ranks.size() + at)]);
  }
}

}  // namespace landfall::index
