#include "formats/otf2/read/read_archive.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <stdexcept>

#include "formats/otf2/names.hpp"
#include "formats/otf2/read/definitions/text.hpp"
#include "formats/otf2/read/events/event_files.hpp"
#include "formats/otf2/read/events/read_process.hpp"
#include "formats/otf2/read/events/samples.hpp"
#include "formats/otf2/read/events/uniform_columns.hpp"
#include "formats/otf2/read/foreign.hpp"
#include "formats/otf2/read/gap.hpp"
#include "model/wording.hpp"
#include "shards/outlines.hpp"

namespace landfall::formats::otf2 {
namespace {

using namespace model;

/// Each thread has one file open, so this many stay well within `ulimit -n 256`.
constexpr int most_threads = 64;
/// If all of a job's files are cut, the first few warnings are enough. The rest are only counted.
constexpr std::size_t most_file_warnings = 12;

// A shard holds a run of neighbouring processes, so merging in the order of the shards keeps
// that of the layout, and one shard or many give the same words.

/// The first and last events of all files.
struct EventSpan {
  struct Edge {
    Ticks time;
    OTF2_LocationRef location;
  };
  std::optional<Edge> first;
  std::optional<Edge> last;
  std::string problem;  ///< The first that any file has.

  void add(const EventSpan& more) {
    first = !first || (more.first && more.first->time < first->time) ? more.first : first;
    last = !last || (more.last && more.last->time > last->time) ? more.last : last;
    problem = problem.empty() ? more.problem : problem;
  }
};

/// What reading the processes has to tell about the whole trace.
struct TraceReport {
  std::vector<std::string> warnings;  ///< The first few.
  std::size_t warning_count = 0;
  std::string program;
  Time end{};
  ClockComparison clocks;
  std::uint32_t sample_rate = 0;  ///< Of another tool's samples: the highest.

  void add(const TraceReport& more) {
    warnings.insert(warnings.end(), more.warnings.begin(), more.warnings.end());
    warnings.resize(std::min(warnings.size(), most_file_warnings));
    warning_count += more.warning_count;
    program = program.empty() ? more.program : program;
    end = std::max(end, more.end);
    clocks.add(more.clocks);
    sample_rate = std::max(sample_rate, more.sample_rate);
  }
};

template <class Part>
Part of_all_shards(Part own, const shards::Exchange& exchange) {
  return exchange.reduce(std::move(own), [](Part& sum, const Part& more) { sum.add(more); });
}

/// Processes outside MPI_COMM_WORLD come last, and so go to the last shard that has a rank.
void divide(const EventSource& source, const Selection& selection,
            std::vector<ProcessLayout>& layout, Trace& trace, const shards::Exchange& exchange) {
  for (std::size_t index = 0; index < layout.size(); ++index) {
    layout[index].selected = selection.includes(layout[index].rank);
    process_at(trace, index).selected = layout[index].selected;
  }
  trace.sharding = source.divide(layout, trace.ranks.size(), exchange);
  const ShardId last = trace.sharding.of_rank.empty() ? ShardId(0) : trace.sharding.of_rank.back();
  for (ProcessLayout& part : layout) {
    part.local = part.rank.valid() ? trace.is_local(part.rank) : exchange.own() == last;
  }
}

EventSpan span_of(const std::vector<ProcessLayout>& layout) {
  EventSpan span;
  for (const ProcessLayout& part : layout) {
    for (const Location& location : part.locations) {
      EventSpan own{.problem = location.problem};
      if (location.has_events()) {
        own.first = {location.times.first, location.id};
        own.last = {location.times.last, location.id};
      }
      span.add(own);
    }
  }
  return span;
}

/// Throws if the files hold no event at all. `warnings` are the writer's, which may say why.
Timebase timebase_of(const Archive& archive, const EventSource& source,
                     const GlobalDefinitions& all, const EventSpan& span,
                     const std::vector<std::string>& warnings) {
  if (!span.first || !span.last) {
    throw std::runtime_error(!span.problem.empty()
                                 ? span.problem + ", and no other file has readable events"
                             : warnings.empty() ? source.name() + " holds no events"
                                                : "no event was recorded: " + warnings.front());
  }
  const Timebase timebase(span.first->time, all.ticks_per_second);
  if (!timebase.reaches(span.last->time)) {
    throw std::runtime_error("the events of " + source.file_of(span.first->location) + " and " +
                             source.file_of(span.last->location) +
                             " lie years apart, so a timestamp or the clock's resolution in " +
                             archive.global_definitions() + " is garbled");
  }
  return timebase;
}

TraceReport read_processes(const ReadingContext& context, const std::vector<ProcessLayout>& layout,
                           const std::vector<RankFacts>& facts, Trace& trace,
                           std::vector<PathsOfProcess>& region_paths, const Progress& progress) {
  std::vector<std::size_t> local;
  std::uint64_t to_read = 0;
  for (std::size_t index = 0; index < layout.size(); ++index) {
    if (layout[index].local) {
      local.push_back(index);
    }
    for (const Location& location : layout[index].locations) {
      to_read += layout[index].selected ? location.events.records : 0;
    }
  }
  std::atomic<std::uint64_t> done = 0;
  const auto on_batch = [&](std::uint64_t events) {
    progress.step("Reading events",
                  static_cast<double>(done += events) / static_cast<double>(to_read));
  };
  std::vector<ProcessReport> reports(local.size());
  UniformColumns uniform;
  tbb::parallel_for(std::size_t{0}, local.size(), [&](std::size_t at) {
    const std::size_t index = local[at];
    reports[at] =
        read_process(context, layout[index], facts[index], process_at(trace, index), on_batch);
    uniform.share(process_at(trace, index));
  });

  for (std::size_t at = 0; at < local.size(); ++at) {
    region_paths.push_back({&process_at(trace, local[at]), std::move(reports[at].paths)});
  }
  TraceReport of_trace;
  for (const ProcessReport& report : reports) {
    of_trace.add({report.warnings,
                  report.warnings.size(),
                  report.program,
                  report.end,
                  {},
                  report.sample_rate});
    of_trace.clocks.add(report.synchronising_calls);
  }
  return of_trace;
}

void add_report(const EventSource& source, const TraceReport& of_trace, Trace& trace) {
  trace.duration = of_trace.end;
  if (trace.run.program.empty()) {
    trace.run.program = of_trace.program;
  }
  for (const std::string& warning : of_trace.warnings) {
    trace.warnings.push_back(valid_utf8(warning));
  }
  if (of_trace.warning_count > most_file_warnings) {
    trace.warnings.push_back(
        valid_utf8(source.name()) + " has " +
        format_count(of_trace.warning_count - most_file_warnings, "more fault") + " like these.");
  }
}

void describe_own_run(const Archive& archive, Trace& trace) {
  const bool finalized =
      std::all_of(trace.ranks.begin(), trace.ranks.end(),
                  [](const Process& one) { return one.ending == Ending::finalized; });
  trace.run.ending = finalized ? RunEnding::finalized : RunEnding::incomplete;
  const int version = archive.version();
  if (version < 1 || version > format_version) {
    trace.warnings.insert(trace.warnings.begin(),
                          valid_utf8(archive.anchor()) + " was written by a newer Landfall, in " +
                              "format " + archive.format_version().value_or("") +
                              ". This one knows format " + std::to_string(format_version) +
                              " and may miss or misread parts of it: please upgrade.");
  }
}

Trace read(const Archive& archive, const EventSource& source, const Selection& selection,
           const Progress& progress, const shards::Exchange& exchange) {
  progress.step("Reading definitions", 0);
  const GlobalDefinitions all = read_global_definitions(archive);
  Trace trace;
  trace.run.creator = archive.creator();
  if (all.date != OTF2_UNDEFINED_TIMESTAMP && all.date != 0) {
    trace.run.started = std::chrono::sys_seconds(std::chrono::seconds(all.date / std::nano::den));
  }
  PathInterner paths(trace.definitions);
  RefCatalog catalog = make_catalog(all, trace.definitions, paths, exchange);
  trace.warnings = catalog.warnings;
  if (archive.format_version().value_or("1") != "1" &&
      catalog.regions[program_region].role == CallRole::not_mpi) {
    catalog.regions.set(program_region, {.is_ignored = true});
  }
  std::vector<ProcessLayout> layout = lay_out(archive, all, catalog.has_mpi_calls, trace);
  divide(source, selection, layout, trace, exchange);
  const Communicators communicators(all, layout, trace.definitions);
  const std::vector<RankFacts> facts = read_rank_properties(all, layout, trace);

  // The first event's time is known only after the pre-check, so use the declared start until then.
  Selection part = selection;
  part.time = resolve_gap(facts, {all.declared_start, all.ticks_per_second}, selection, trace);
  source.check(all, layout, part, progress, exchange);
  const Timebase timebase =
      timebase_of(archive, source, all, of_all_shards(span_of(layout), exchange), trace.warnings);
  part.time = resolve_gap(facts, timebase, selection, trace);
  const ReadingContext context{archive,       source,   all,       catalog,
                               communicators, timebase, part.time, trace.has_whole_run};
  std::vector<PathsOfProcess> region_paths;
  const TraceReport of_trace = of_all_shards(
      read_processes(context, layout, facts, trace, region_paths, progress), exchange);
  define_region_paths(region_paths, trace.definitions, paths, exchange);
  interpret_stacks(trace);
  shards::share_outlines(exchange, trace);

  add_report(source, of_trace, trace);
  trace.loaded = clamped(part.time, {Time::zero(), trace.duration});
  if (trace.gap) {
    trace.warnings.push_back(describe_gap(trace));
  }
  if (archive.is_own()) {
    describe_own_run(archive, trace);
  } else {
    trace.run.sample_rate = of_trace.sample_rate;
    trace.run.sampling_refusal = why_samples_are_unused(all);
    describe_foreign_run(trace, of_trace.clocks.disagreement(), exchange);
  }
  return trace;
}

Trace read_on_all_cores(const Archive& archive, const EventSource& source,
                        const Selection& selection, const Progress& progress,
                        const shards::Exchange& exchange) {
  tbb::task_arena arena(std::min(tbb::this_task_arena::max_concurrency(), most_threads));
  try {
    return arena.execute([&] { return read(archive, source, selection, progress, exchange); });
  } catch (const std::bad_alloc&) {
    throw std::runtime_error(source.name() +
                             " does not fit in memory; read a part of it with --begin, --end or "
                             "--ranks, or spread it over hosts with --parallel");
  }
}

}  // namespace

Trace read_archive(const std::filesystem::path& anchor, const Selection& selection,
                   const Progress& progress, const shards::Exchange& exchange) {
  const Archive archive(anchor);
  return read_on_all_cores(archive, EventFiles(archive), selection, progress, exchange);
}

Trace read_archive(const std::filesystem::path& anchor, const EventSource& source,
                   const Selection& selection, const Progress& progress,
                   const shards::Exchange& exchange) {
  return read_on_all_cores(Archive(anchor), source, selection, progress, exchange);
}

}  // namespace landfall::formats::otf2
