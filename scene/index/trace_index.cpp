#include "scene/index/trace_index.hpp"

#include <atomic>
#include <map>

#include "analysis/code/stretches.hpp"
#include "analysis/parallel.hpp"
#include "model/wording.hpp"
#include "scene/index/overview.hpp"
#include "scene/time_scale.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// The first thread lives as long as its process. Any other is only known to live from its first
/// event to its last.
TimeRange lifetime(const Process& process, ThreadId id, Time loaded_from) {
  const Thread& thread = process.threads[id];
  TimeRange alive = id.index() == 0 ? process.recorded : TimeRange{never, Time::zero()};
  const auto include = [&alive](Time begin, Time end) {
    alive = {std::min(alive.begin, begin), std::max(alive.end, end)};
  };
  if (!thread.calls.empty()) {
    include(process.calls.enter[thread.calls.first],
            process.calls.leave[thread.calls.last.previous()]);
  }
  if (!thread.levels.empty() && !thread.levels.front().enter.empty()) {
    include(thread.levels.front().enter.front(), thread.levels.front().leave.back());
  }
  if (!thread.file_calls.empty()) {
    include(thread.file_calls.front().range.begin, thread.file_calls.back().range.end);
  }
  if (!thread.samples.empty()) {
    include(std::max(process.recorded.begin,
                     thread.samples.front().time - Duration(thread.samples.front().weight) / 2),
            std::min(process.recorded.end,
                     thread.samples.back().time + Duration(thread.samples.back().weight) / 2));
  }
  // Before the loaded part only the calls that posted a request are kept, so the gaps between them
  // must not be drawn as computing.
  alive.begin = std::max(alive.begin, loaded_from);
  return alive.begin > alive.end ? TimeRange() : alive;
}

void index_completions(const Process& process, ProcessIndex& index) {
  const Requests& requests = process.requests;
  for (const RequestId id : requests.ids()) {
    if (!requests.traits[id].blocking && completion_is_known(process, id)) {
      const CallId call = requests.completed_in[id];
      index.threads[call.valid() ? process.thread_of(call) : index.main_thread]
          .completions.push_back(id);
    }
  }
  for (ThreadIndex& thread : index.threads) {
    thread.completions.shrink_to_fit();
    std::ranges::stable_sort(thread.completions, {},
                             [&](RequestId id) { return requests.completed[id]; });
    thread.completion_tree = BlockTree(CompletionTrack{requests, thread.completions});
  }
}

}  // namespace

TraceIndex::TraceIndex(const Trace& trace, const analysis::Analysis& analysis, DrawingTables tables)
    : trace_(trace),
      analysis_(analysis),
      frames_(trace.definitions),
      tables_(std::move(tables)),
      code_(trace, tables_.code) {
  for (const Region& region : trace.definitions.regions) {
    categories_.push_back(category_of(region.role));
  }
  tables_.processes.resize(trace.ranks.size() + trace.other_processes.size());
  arrange();
  group();
}

TraceIndex::TraceIndex(const Trace& trace, const analysis::Analysis& analysis,
                       const Progress& progress, const shards::Exchange& exchange)
    : TraceIndex(trace, analysis, DrawingTables{find_code_use(trace, progress, exchange)}) {
  Column<ProcessId, ProcessIndex>& processes = tables_.processes;
  std::atomic<std::size_t> done = 0;
  analysis::for_each_block(processes.size(), [&](std::size_t first, std::size_t end) {
    for (const ProcessId id : IdRange<ProcessId>{ProcessId(first), ProcessId(end)}) {
      progress.step("Indexing",
                    static_cast<double>(done++) / static_cast<double>(processes.size()));
      processes[id] = index_process(id);
    }
  });
  if (!is_preview()) {
    Column<Rank, Flights> flights = Flights::of_ranks(trace, analysis.matching, progress, exchange);
    for (const Rank rank : flights.ids()) {
      processes[process_of(rank)].flights = std::move(flights[rank]);
    }
  }
  tables_.overview = overview_of(*this, exchange);
  tables_.contents = contents_of(*this, exchange);
  if (!is_preview() && exchange.size() == 1) {
    tables_.means = means_of(*this, progress);
  }
}

ProcessIndex TraceIndex::index_process(ProcessId id) const {
  const Process& source = process(id);
  ProcessIndex index{.main_thread = analysis::main_thread_of(source),
                     .recording_off = BlockTree(RangeTrack{source.recording_off}),
                     .critical_path = BlockTree(critical_path_of(id))};
  for (const ThreadId thread_id : source.threads.ids()) {
    const Thread& thread = source.threads[thread_id];
    ThreadIndex entry{.alive = lifetime(source, thread_id, trace_.loaded.begin),
                      .calls = BlockTree(calls_of(id, thread_id)),
                      .file_calls = BlockTree(FileCallTrack{thread.file_calls}),
                      .pauses = BlockTree(RangeTrack{thread.pauses}),
                      .off_cpu = BlockTree(OffCpuTrack{thread.scheduler})};
    for (const RegionLevel& level : thread.levels) {
      entry.levels.emplace_back(RegionTrack{level});
    }
    index.threads.push_back(std::move(entry));
  }
  if (!is_preview()) {
    index.lanes = Lanes(source);
    index.access_lanes = access_lanes_of(source);
    index_completions(source, index);
  }
  return index;
}

void TraceIndex::arrange() {
  // Hosts come in the order of their lowest ranks. A rank with no host keeps its own place.
  std::map<HostId, ProcessId> first_on_host;
  std::vector<std::pair<ProcessId, ProcessId>> keyed;
  for (const ProcessId id : tables_.processes.ids()) {
    const HostId host = process(id).placement.host;
    if (process(id).selected) {
      const bool grouped = host.valid() && rank_of(id).valid();
      keyed.emplace_back(grouped ? first_on_host.try_emplace(host, id).first->second : id, id);
    }
  }
  std::sort(keyed.begin(), keyed.end());
  positions_.assign(tables_.processes.size(), keyed.size());
  for (const auto& entry : keyed) {
    positions_[entry.second] = order_.size();
    order_.push_back(entry.second);
  }
}

void TraceIndex::group() {
  auto& [all, by_host, by_role] = groups_;
  all.push_back({{}, order_});
  Column<ProcessId, const analysis::Role*> roles(tables_.processes.size());
  for (const analysis::Role& role : analysis_.roles) {
    for (const Rank rank : role.ranks) {
      roles[process_of(rank)] = &role;
    }
  }
  std::map<const analysis::Role*, std::size_t> places;
  HostId host_above;
  for (const ProcessId id : order_) {
    const HostId host = rank_of(id).valid() ? process(id).placement.host : HostId();
    if (std::exchange(host_above, host) != host || !host.valid()) {
      by_host.push_back({std::string(host.valid() ? host_of(id) : "")});
    }
    by_host.back().members.push_back(id);

    // Where all ranks play one role, the analysis lists none.
    if (roles[id] == nullptr && !(analysis_.roles.empty() && rank_of(id).valid())) {
      by_role.push_back({{}, {id}});
      continue;
    }
    const auto [place, is_new] = places.try_emplace(roles[id], by_role.size());
    if (is_new) {
      by_role.push_back({roles[id] == nullptr ? "all ranks" : format_ranks(roles[id]->ranks)});
    }
    by_role[place->second].members.push_back(id);
  }
}

bool TraceIndex::is_partial() const {
  return trace_.loaded.begin > Time::zero() || is_cut();
}

TimeRange TraceIndex::bounds() const {
  const Time begin = trace_.loaded.begin;
  return {begin, std::max(std::min(trace_.loaded.end, trace_.duration), begin + shortest_view)};
}

const Process& TraceIndex::process(ProcessId id) const {
  const Rank rank = rank_of(id);
  return rank.valid() ? trace_.ranks[rank]
                      : trace_.other_processes.at(id.index() - trace_.ranks.size());
}

Rank TraceIndex::rank_of(ProcessId id) const {
  return id.index() < trace_.ranks.size() ? Rank(id.index()) : Rank();
}

std::string TraceIndex::label_of(ProcessId id) const {
  if (rank_of(id).valid()) {
    return "rank " + std::to_string(id.index());
  }
  return process(id).name.empty() ? "process" : process(id).name;
}

std::string_view TraceIndex::host_of(ProcessId id) const {
  const HostId host = process(id).placement.host;
  return host.valid() ? trace_.definitions.hosts[host].name : std::string_view();
}

CallTrack TraceIndex::calls_of(ProcessId id, ThreadId thread) const {
  std::span<const analysis::WaitState> wait_states;
  if (const Rank rank = rank_of(id); rank.valid()) {
    wait_states = analysis_.split.wait_states[rank];
  }
  return {process(id).calls, process(id).threads[thread].calls, categories_, wait_states};
}

RangeTrack TraceIndex::critical_path_of(ProcessId id) const {
  const auto& segments = analysis_.critical_path.segments;
  return id.index() < segments.size() ? RangeTrack{segments[rank_of(id)]} : RangeTrack{};
}

}  // namespace landfall::scene
