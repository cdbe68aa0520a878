#include "index/check.hpp"

#include <bit>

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

/// A bool in a mapped row may hold any byte, since no Unpacker has checked it.
void require_bools(const auto&... values) {
  require(((std::bit_cast<unsigned char>(values) <= 1) && ...));
}

template <class Table, class IdType>
void require_none_or_in(const Table& table, IdType id) {
  require(!id.valid() || id.index() < table.size());
}

template <class Table, class Ids>
void require_each_none_or_in(const Table& table, const Ids& ids) {
  for (const auto id : ids) {
    require_none_or_in(table, id);
  }
}

template <class Table, class Ids>
void require_each_in(const Table& table, const Ids& ids) {
  require(std::ranges::all_of(ids, [&](auto id) { return table.ids().contains(id); }));
}

/// Sums and differences of a few such times cannot overflow.
void require_in_order(TimeRange range) {
  require(Time::zero() <= range.begin && range.begin <= range.end && range.end <= never / 4);
}

void check_definitions(const Trace& trace) {
  const Definitions& definitions = trace.definitions;
  for (const PathId id : definitions.paths.ids()) {
    const Path& path = definitions.paths[id];
    require(definitions.sites.ids().contains(path.site) &&
            (!path.owner.valid() || path.owner <= id));
    require(path.parent.valid()
                ? path.parent < id && path.depth == definitions.paths[path.parent].depth + 1
                : path.depth == 1);
  }
  for (const std::vector<Rank>& group : definitions.groups) {
    require_each_none_or_in(trace.ranks, group);
  }
  for (const Communicator& communicator : definitions.communicators) {
    require_each_none_or_in(definitions.groups,
                            std::array{communicator.group, communicator.other_group});
  }
}

/// What both the head and a data file say of a process.
void check_outline(const Definitions& definitions, const Process& process) {
  require_none_or_in(definitions.hosts, process.placement.host);
  require_in_order(process.recorded);
}

void check_code(const Definitions& definitions, const scene::CodeUse& code) {
  for (const auto& [ends, stretch] : code.stretches) {
    require_each_none_or_in(definitions.paths,
                            std::array{PathId(ends >> 32U), PathId(ends), stretch.callers});
  }
  for (const auto& [activity, stack] : code.sampled) {
    require_none_or_in(definitions.paths, stack);
  }
}

void check_statistics(const Trace& trace, const analysis::Statistics& statistics) {
  for (const analysis::RankRow& row : statistics.ranks) {
    require(trace.ranks.ids().contains(row.rank));
  }
  const analysis::OtherTraffic& other = statistics.other_traffic;
  for (const auto* matrix :
       {&statistics.matrix, &other.one_sided_matrix, &other.collective_matrix}) {
    for (const analysis::MatrixCell& cell : *matrix) {
      require_each_in(trace.ranks, std::array{cell.sender, cell.receiver});
    }
  }
}

void check_findings(const Trace& trace, std::span<const Finding> findings) {
  for (const Finding& finding : findings) {
    require_each_none_or_in(trace.ranks, finding.ranks);
    require_each_none_or_in(trace.ranks, finding.culprits);
    require(finding.caused_by.value_or(0) < findings.size());
    require_in_order(finding.worst.range);
    require_in_order(finding.typical.range);
  }
}

void check_thread(const Trace& trace, const Process& process, const Thread& thread) {
  require(!thread.ends_inside_call || !thread.calls.empty());
  Time previous = Time::min();
  for (const CallId id : thread.calls) {
    const TimeRange call = process.calls.range(id);
    require_in_order(call);
    require(std::exchange(previous, call.end) <= call.begin);
  }
  for (const RegionLevel& level : thread.levels) {
    require_rows(level.enter.size(), level.leave, level.region);
    require(std::ranges::is_sorted(level.enter) && std::ranges::is_sorted(level.leave));
    require_each_in(trace.definitions.regions, level.region);
  }
  for (const FileCall& call : thread.file_calls) {
    require_named(call.operation);
    require(call.count > 0);
    require_none_or_in(trace.definitions.regions, call.region);
    require_none_or_in(trace.definitions.paths, call.path);
  }
  // Binary searches in these columns give the two ends of a span, which would be reversed if they
  // were not sorted.
  require(std::ranges::is_sorted(thread.scheduler, {}, &SchedulerReading::time) &&
          std::ranges::is_sorted(thread.samples, {}, &Sample::time));
  for (const Sample& sample : thread.samples) {
    require_named(sample.activity);
    require_bools(sample.is_asleep);
    require_none_or_in(trace.definitions.paths, sample.frame);
  }
}

void check_calls(const Trace& trace, const Process& process) {
  const Calls& calls = process.calls;
  require_rows(calls.size(), calls.leave, calls.region, calls.path);
  require_each_in(trace.definitions.regions, calls.region);
  require_each_none_or_in(trace.definitions.paths, calls.path);
  require(std::ranges::is_sorted(calls.folds, {}, &Fold::call));
  for (const Fold& fold : calls.folds) {
    require(calls.ids().contains(fold.call) && fold.count > 0);
  }
  CallId next(0);
  for (const Thread& thread : process.threads) {
    require(thread.calls.first == next && next <= thread.calls.last);
    next = thread.calls.last;
    check_thread(trace, process, thread);
  }
  require(next == calls.ids().last);
}

void check_requests(const Trace& trace, const Process& process) {
  const Requests& requests = process.requests;
  require_rows(requests.size(), requests.peer, requests.tag, requests.communicator, requests.bytes,
               requests.posted_in, requests.completed_in, requests.reported_in, requests.completed);
  require(requests.lower_bound.size() <= requests.size());
  for (const RequestId id : requests.ids()) {
    require_named(requests.traits[id].timing);
    require(process.calls.ids().contains(requests.posted_in[id]));
  }
  require_each_none_or_in(trace.ranks, requests.peer);
  require_each_none_or_in(trace.definitions.communicators, requests.communicator);
  require_each_none_or_in(process.calls, requests.completed_in);
  require_each_none_or_in(process.calls, requests.reported_in);
}

void check_collectives(const Trace& trace, const Process& process) {
  const Collectives& all = process.collectives;
  require_rows(all.size(), all.request, all.communicator, all.shape, all.root, all.bytes_sent,
               all.bytes_received, all.shares);
  for (const CollectiveId id : all.ids()) {
    require_named(all.shape[id]);
    require_named(all.shares[id]);
    require(process.calls.ids().contains(all.call[id]) &&
            trace.definitions.communicators.ids().contains(all.communicator[id]));
  }
  require_each_none_or_in(process.requests, all.request);
  require_each_none_or_in(trace.ranks, all.root);
}

/// A selection is cut from these events and analysed again, by code that trusts the reader to have
/// checked them.
void check_events(const Trace& trace, const Process& process) {
  check_outline(trace.definitions, process);
  check_calls(trace, process);
  check_requests(trace, process);
  check_collectives(trace, process);
  const auto check_peer = [&](CommunicatorId context, Rank peer) {
    require_none_or_in(trace.definitions.communicators, context);
    require_none_or_in(trace.ranks, peer);
  };
  for (const Access& access : process.accesses) {
    require_named(access.kind);
    require_bools(access.as_asked, access.unchecked);
    require(process.calls.ids().contains(access.begun_in));
    require_each_none_or_in(process.calls, std::array{access.released_in, access.ended_in});
    check_peer(access.context, access.peer);
  }
  for (const Probe& probe : process.probes) {
    require(process.calls.ids().contains(probe.call));
    check_peer(probe.communicator, probe.peer);
  }
  for (const Skipped& skipped : process.skipped) {
    require_named(skipped.kind);
    require_bools(skipped.truncated);
    check_peer(skipped.communicator, skipped.peer);
  }
}

void check_tree(const scene::BlockTree& tree, std::size_t items) {
  require(tree.fits(items));
}

void check_drawing(const Process& process, const scene::ProcessIndex& drawing) {
  require_rows(process.threads.size(), drawing.threads);
  for (const ThreadId id : process.threads.ids()) {
    const Thread& thread = process.threads[id];
    const scene::ThreadIndex& index = drawing.threads[id];
    require_rows(thread.levels.size(), index.levels);
    for (std::size_t level = 0; level < thread.levels.size(); ++level) {
      check_tree(index.levels[level], thread.levels[level].enter.size());
    }
    check_tree(index.calls, thread.calls.size());
    check_tree(index.file_calls, thread.file_calls.size());
    check_tree(index.pauses, thread.pauses.size());
    check_tree(index.off_cpu, scene::OffCpuTrack{thread.scheduler}.size());
    check_tree(index.completion_tree, index.completions.size());
  }
  check_tree(drawing.recording_off, process.recording_off.size());
  for (const scene::LaneKind kind : scene::lane_kinds) {
    for (const scene::Lane& lane : drawing.lanes.group(kind).lanes) {
      check_tree(lane.tree, lane.requests.size());
    }
  }
  for (const scene::AccessLane& lane : drawing.access_lanes) {
    check_tree(lane.tree, lane.size());
    for (const scene::AccessBar& bar : lane.bars) {
      require_bools(bar.is_mixed, bar.has_asked_sizes);
    }
  }
}

void check_process(const Trace& trace, const Process& process, const scene::ProcessIndex& drawing) {
  check_events(trace, process);
  check_drawing(process, drawing);
}

void check_analysis_of(Rank rank, const analysis::Analysis& all) {
  const analysis::Matching& matching = all.matching;
  for (const CollectiveId id : matching.operation[rank].ids()) {
    const analysis::OperationId operation = matching.operation[rank][id];
    const std::size_t members = matching.members_of(operation).size();
    require(matching.arrivals.awaited[rank][id] < members &&
            matching.arrivals.operations[operation].last < members);
  }
  for (const analysis::Link& link : matching.links[rank]) {
    require_named(link.kind);
  }
  require(std::ranges::is_sorted(all.split.wait_states[rank], {}, &analysis::WaitState::call));
  analysis::Delay before;
  for (const analysis::Delay& delay : all.delays[rank]) {
    require_in_order(delay.range);
    require(before.range.end <= delay.range.begin && before.caused_so_far <= delay.caused_so_far);
    before = delay;
  }
}

void check_means(std::span<const scene::MeanCalls> means) {
  for (const scene::MeanCalls& mean : means) {
    require(mean.columns == means.front().columns && std::has_single_bit(mean.columns) &&
            mean.columns >= scene::MeanCalls::fewest_columns &&
            mean.columns <= std::numeric_limits<std::uint32_t>::max());
    for (const auto& shares : mean.shares) {
      require(shares.empty() || shares.size() == mean.size());
    }
  }
}

}  // namespace

void check_figures(const Figures& figures) {
  const auto& [trace, analysis, statistics] = figures;
  require_in_order({Time::zero(), trace.duration});
  require_in_order(trace.loaded);
  require_in_order(analysis.efficiency.working);
  check_definitions(trace);
  for (const Process& process : trace.ranks) {
    check_outline(trace.definitions, process);
  }
  check_statistics(trace, statistics);
  for (const analysis::Role& role : analysis.roles) {
    require(!role.ranks.empty());
    require_each_in(trace.ranks, role.ranks);
  }
  if (analysis.steps) {
    std::ranges::for_each(analysis.steps->ranges, require_in_order);
  }
  require_rows(trace.ranks.size(), analysis.efficiency.ranks, analysis.cores, analysis.accounts,
               analysis.critical_path.by_rank, statistics.computing.ranks, trace.sharding.of_rank);
  require(analysis.depth == analysis::Depth::findings);
  check_findings(trace, analysis.findings);
  check_findings(trace, analysis.remarks);
}

void check_head(const Head& head) {
  check_figures(head.figures);
  check_statistics(head.figures.trace, head.prepared.working.statistics);
  check_code(head.figures.trace.definitions, head.drawing.code);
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
  check_means(drawing.means);
  analysis::for_each_rank(trace, progress, "Checking the index", [&](Rank rank) {
    check_process(trace, trace.ranks[rank], drawing.processes[scene::process_of(rank)]);
    check_analysis_of(rank, whole.analysis);
    check_tree(drawing.processes[scene::process_of(rank)].critical_path,
               whole.analysis.critical_path.segments[rank].size());
  });
  for (std::size_t at = 0; at < trace.other_processes.size(); ++at) {
    check_process(trace, trace.other_processes[at],
                  drawing.processes[scene::ProcessId(trace.ranks.size() + at)]);
  }
}

}  // namespace landfall::index
