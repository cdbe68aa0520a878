#include "analysis/files/file_work.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

#include "analysis/assumptions.hpp"
#include "analysis/code/profile.hpp"
#include "analysis/files/file_totals.hpp"
#include "analysis/parallel.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

struct WorkTimes {
  std::uint64_t file_calls = 0;
  std::uint64_t bytes = 0;
  Duration in_file_calls{};
  Duration on_text{};  ///< Sampled in code that formats, parses or buffers.
  Duration other{};    ///< Sampled in any other code, and the own work of MPI calls.
  std::uint64_t bytes_read = 0;

  WorkTimes& operator+=(const WorkTimes& more) {
    file_calls += more.file_calls;
    bytes += more.bytes;
    in_file_calls += more.in_file_calls;
    on_text += more.on_text;
    other += more.other;
    bytes_read += more.bytes_read;
    return *this;
  }

  /// A program can also format text that never reaches a file.
  bool is_text_for_files() const {
    return in_seconds(on_text) <= static_cast<double>(bytes) / slowest_formatting_rate;
  }
  Duration for_files() const {
    return in_file_calls + (is_text_for_files() ? on_text : Duration());
  }
  Duration all() const { return in_file_calls + on_text + other; }
  Duration for_the_rest() const { return all() - for_files(); }
};

using TimesByPath = std::map<PathId, WorkTimes>;

void add_outside_mpi(const Definitions& definitions, const Thread& thread, TimeRange working,
                     TimesByPath& times) {
  for (const FileCall& call : file_calls_in(thread, working)) {
    times[call.path] += {.file_calls = call.count,
                         .bytes = call.bytes,
                         .in_file_calls = call.range.length(),
                         .bytes_read = call.operation == FileOperation::read ? call.bytes : 0};
  }
  for (const Sample& sample : samples_in(thread, working)) {
    if (!sample.frame.valid() || sample.activity == Sample::Activity::tracer) {
      continue;
    }
    if (!is_on_text(definitions, sample.frame)) {
      times[sample.frame].other += sample.weight;
    } else if (!is_in_system(sample)) {
      times[sample.frame].on_text += sample.weight;
    }
  }
}

void add_own_work(const Trace& trace, const TimeSplit& split, Rank rank, const Thread& thread,
                  TimeRange working, TimesByPath& times) {
  const Calls& calls = trace.ranks[rank].calls;
  const IdRange<CallId> ids = calls.overlapping(thread.calls, working);
  PartsCursor cursor(trace, split, rank, ids.first);
  for (const CallId id : ids) {
    const Parts parts = cursor.parts_of(id, working);
    times[calls.path[id]].other += parts.total() - parts.late_peer;
  }
}

/// The functions of all paths, each under its caller, from whichever line.
class FunctionTree {
 public:
  using NodeId = Id<struct FunctionNodeTag>;

  struct Node {
    NodeId parent;
    PathId path;      ///< The first that ends in it.
    WorkTimes times;  ///< With all that it calls.
  };

  FunctionTree(const Definitions& definitions, const TimesByPath& times) {
    std::map<std::tuple<NodeId, std::string_view, std::string_view, std::uint64_t>, NodeId> known;
    for (const PathId id : definitions.paths.ids()) {
      const Site& site = definitions.innermost(id);
      const PathId outer = definitions.paths[id].parent;
      const NodeId parent = outer.valid() ? of_paths[outer] : NodeId();
      // Without a symbol, each address counts as a function of its own.
      const auto [entry, is_new] = known.try_emplace(
          {parent, site.function, site.module, site.function.empty() ? site.offset : 0},
          NodeId(nodes.size()));
      if (is_new) {
        nodes.push_back({parent, id});
      }
      of_paths.push_back(entry->second);
    }
    for (const auto& [path, own] : times) {
      whole += own;
      for (NodeId id = path.valid() ? of_paths[path] : NodeId(); id.valid();
           id = nodes[id].parent) {
        nodes[id].times += own;
      }
    }
  }

  /// The outermost function, from `start` on, that is there for files. Invalid if none is.
  NodeId outermost_for_files(NodeId start) const {
    NodeId chosen;
    WorkTimes inner;
    // The outermost function is the whole program, and is never chosen.
    for (NodeId id = start; nodes[id].parent.valid(); id = nodes[id].parent) {
      const WorkTimes& times = nodes[id].times;
      const Duration more_for_files = times.for_files() - inner.for_files();
      const Duration more_of_the_rest = times.for_the_rest() - inner.for_the_rest();
      const bool adds_file_work = more_for_files >= more_of_the_rest && more_for_files > Duration();
      // The last test keeps the search out of the main loop, which also adds next to nothing where
      // the output is nearly all of the run.
      const bool adds_nothing = chosen.valid() && is_negligible(more_of_the_rest, inner.all()) &&
                                !is_most(times.all(), whole.all());
      if (!adds_file_work && !adds_nothing && (!chosen.valid() || times.all() != inner.all())) {
        break;
      }
      chosen = adds_file_work || adds_nothing ? id : chosen;
      inner = times;
    }
    return chosen;
  }

  Column<NodeId, Node> nodes;  ///< Parents first.
  Column<PathId, NodeId> of_paths;
  WorkTimes whole;
};

/// A function that also does other things may both read input and write output. This makes two
/// FileWorks of it, and gives each of its lines to the nearest line that reads or writes.
void separate_input_from_output(const Definitions& definitions, const FunctionTree& tree,
                                const TimesByPath& times, FileWorks& works) {
  Column<PathId, std::uint64_t> lines;  // In the function of a path's work.
  for (const PathId path : definitions.paths.ids()) {
    const PathId function = works.list[works.of_calls[path]].function;
    const Site& site = definitions.innermost(path);
    lines.push_back(!function.valid() ? 0
                    : tree.of_paths[path] != tree.of_paths[function]
                        ? lines[definitions.paths[path].parent]
                    : site.line != 0 ? site.line
                                     : site.offset);
  }
  struct Parts {
    std::map<std::uint64_t, bool> does_line_read;
    FileWorkId input;
  };
  std::map<FileWorkId, Parts> parts;
  for (const auto& [path, own] : times) {
    if (own.bytes > 0 && path.valid() && !works.list[works.of_calls[path]].is_whole) {
      parts[works.of_calls[path]].does_line_read[lines[path]] = 2 * own.bytes_read > own.bytes;
    }
  }
  for (auto& [id, part] : parts) {
    const auto writes = [](const auto& line) { return !line.second; };
    if (std::ranges::any_of(part.does_line_read, writes)) {
      part.input = works.list.add(FileWork(works.list[id]));
    }
  }
  for (const PathId path : definitions.paths.ids()) {
    const auto part = parts.find(works.of_calls[path]);
    if (part == parts.end() || !part->second.input.valid()) {
      continue;
    }
    const auto distance = [&](const auto& line) {
      return std::max(line.first, lines[path]) - std::min(line.first, lines[path]);
    };
    if (std::ranges::min_element(part->second.does_line_read, {}, distance)->second) {
      works.of_calls[path] = part->second.input;
      works.of_stacks[path] = works.of_stacks[path].valid() ? part->second.input : FileWorkId();
    }
  }
}

FileWorks choose_works(const Definitions& definitions, const TimesByPath& times, bool has_samples) {
  using NodeId = FunctionTree::NodeId;
  const FunctionTree tree(definitions, times);
  enum class Extent : std::uint8_t { none, in_part, whole };
  Column<NodeId, Extent> extents(tree.nodes.size());
  for (const auto& [path, own] : times) {
    if (own.file_calls > 0 && !definitions.frames(path).empty()) {
      const NodeId maker = tree.of_paths[charged_frame(definitions, path)];
      const NodeId outermost = has_samples ? tree.outermost_for_files(maker) : NodeId();
      Extent& extent = extents[outermost.valid() ? outermost : maker];
      extent = std::max(extent, outermost.valid() ? Extent::whole : Extent::in_part);
    }
  }

  FileWorks works;
  works.without_place = works.list.add({});
  Column<NodeId, FileWorkId> of_nodes;
  for (const NodeId id : tree.nodes.ids()) {
    const FunctionTree::Node& node = tree.nodes[id];
    const FileWorkId outer = node.parent.valid() ? of_nodes[node.parent] : FileWorkId();
    const bool is_own =
        extents[id] != Extent::none && !(outer.valid() && works.list[outer].is_whole);
    of_nodes.push_back(is_own ? works.list.add({node.path, extents[id] == Extent::whole}) : outer);
  }
  for (const PathId path : definitions.paths.ids()) {
    const FileWorkId id = of_nodes[tree.of_paths[path]];
    const bool belongs =
        id.valid() &&
        (works.list[id].is_whole ||
         (is_on_text(definitions, path) &&
          tree.nodes[tree.of_paths[works.list[id].function]].times.is_text_for_files()));
    works.of_stacks.push_back(belongs ? id : FileWorkId());
    works.of_calls.push_back(id.valid() ? id : works.without_place);
  }
  separate_input_from_output(definitions, tree, times, works);
  return works;
}

}  // namespace

FileWorks find_file_work(const Trace& trace, const TimeSplit& split, const Efficiency& efficiency,
                         const Progress& progress, const shards::Exchange& exchange) {
  if (trace.definitions.files.empty()) {
    return {};
  }
  TimesByPath times;
  const auto add_threads = [&](const auto& add) {
    TimesByPath local;
    std::mutex mutex;
    for_each_rank(trace, progress, "Finding the work on files", [&](Rank rank) {
      TimesByPath own;
      for (const Thread& thread : trace.ranks[rank].threads) {
        if (!thread.calls.empty()) {
          add(rank, thread, efficiency.ranks[rank].working, own);
        }
      }
      const std::lock_guard lock(mutex);
      shards::add_by_key(local, own);
    });
    shards::add_by_key(times, shards::sum_by_key(exchange, std::move(local)));
  };
  add_threads([&](Rank /*rank*/, const Thread& thread, TimeRange working, TimesByPath& own) {
    add_outside_mpi(trace.definitions, thread, working, own);
  });
  WorkTimes sum;
  for (const auto& entry : times) {
    sum += entry.second;
  }
  // Most runs print a little, and that is not worth a pass over their calls.
  const bool looks_at_callers =
      trace.run.sample_rate > 0 &&
      share(sum.in_file_calls + sum.on_text, efficiency.working.length()) >= trifling_share;
  if (looks_at_callers) {
    add_threads([&](Rank rank, const Thread& thread, TimeRange working, TimesByPath& own) {
      add_own_work(trace, split, rank, thread, working, own);
    });
  }
  return choose_works(trace.definitions, times, looks_at_callers);
}

}  // namespace landfall::analysis
