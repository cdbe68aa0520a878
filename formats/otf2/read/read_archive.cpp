#include "formats/otf2/read/read_archive.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "formats/otf2/names.hpp"
#include "formats/otf2/read/foreign.hpp"
#include "formats/otf2/read/read_process.hpp"
#include "formats/otf2/read/survey.hpp"
#include "formats/otf2/read/text.hpp"
#include "model/wording.hpp"

namespace landfall::formats::otf2 {
namespace {

using namespace model;

/// Each has one file open, so this many stay well within `ulimit -n 256`.
constexpr int most_threads = 64;
/// When a whole job's files are cut, the first few say it all.
constexpr std::size_t most_file_warnings = 12;

struct Extent {
  const Location* first = nullptr;
  const Location* last = nullptr;
  std::uint64_t events_to_read = 0;
};

/// Throws if the files hold no event at all. `warnings` are the writer's, which may say why.
Extent extent_of(const Archive& archive, const std::vector<ProcessLayout>& layout,
                 const std::vector<std::string>& warnings) {
  Extent extent;
  std::string problem;
  for (const ProcessLayout& part : layout) {
    for (const Location& location : part.locations) {
      problem = problem.empty() ? location.problem : problem;
      if (!location.has_events()) {
        continue;
      }
      if (extent.first == nullptr || location.times.first < extent.first->times.first) {
        extent.first = &location;
      }
      if (extent.last == nullptr || location.times.last > extent.last->times.last) {
        extent.last = &location;
      }
      extent.events_to_read += part.selected ? location.events.records : 0;
    }
  }
  if (extent.first == nullptr && !problem.empty()) {
    throw std::runtime_error(problem + ", and no other file has readable events");
  }
  if (extent.first == nullptr) {
    throw std::runtime_error(warnings.empty() ? archive.anchor() + " holds no events"
                                              : "no event was recorded: " + warnings.front());
  }
  return extent;
}

Timebase timebase_of(const Archive& archive, const GlobalDefinitions& all, const Extent& extent) {
  const Timebase timebase(extent.first->times.first, all.ticks_per_second);
  if (!timebase.reaches(extent.last->times.last)) {
    throw std::runtime_error("the events of " + archive.events_of(extent.first->id) + " and " +
                             archive.events_of(extent.last->id) +
                             " lie years apart, so a timestamp or the clock's resolution in " +
                             archive.global_definitions() + " is garbled");
  }
  return timebase;
}

void add_reports(const Archive& archive, const std::vector<ProcessReport>& reports, Trace& trace) {
  std::size_t warnings = 0;
  for (const ProcessReport& report : reports) {
    trace.duration = std::max(trace.duration, report.end);
    if (trace.run.program.empty()) {
      trace.run.program = report.program;
    }
    for (const std::string& warning : report.warnings) {
      if (++warnings <= most_file_warnings) {
        trace.warnings.push_back(valid_utf8(warning));
      }
    }
  }
  if (warnings > most_file_warnings) {
    trace.warnings.push_back(valid_utf8(archive.anchor()) + " has " +
                             format_count(warnings - most_file_warnings, "more fault") +
                             " like these.");
  }
}

void describe_own_run(const Archive& archive, Trace& trace) {
  const bool finalized =
      std::all_of(trace.ranks.begin(), trace.ranks.end(),
                  [](const Process& one) { return one.ending == Ending::finalized; });
  trace.run.ending = finalized ? RunEnding::finalized : RunEnding::incomplete;
  if (archive.format_version() != std::to_string(format_version)) {
    trace.warnings.insert(trace.warnings.begin(),
                          valid_utf8(archive.anchor()) + " was written by a newer Landfall, in " +
                              "format " + archive.format_version().value_or("") +
                              ". This one knows format " + std::to_string(format_version) +
                              " and may miss or misread parts of it: please upgrade.");
  }
}

Trace read(const Archive& archive, const Selection& selection, const Progress& progress) {
  progress.step("Reading definitions", 0);
  const GlobalDefinitions all = read_global_definitions(archive);
  Trace trace;
  trace.run.creator = archive.creator();
  const Catalog catalog = make_catalog(all, trace.definitions);
  std::vector<ProcessLayout> layout = lay_out(archive, all, catalog.has_mpi_calls, trace);
  for (ProcessLayout& part : layout) {
    part.selected = selection.includes(part.rank);
  }
  const Communicators communicators(all, layout, trace.definitions);
  const std::vector<RankFacts> facts = read_rank_properties(all, layout, trace);

  survey(archive, all, layout, progress);
  const Extent extent = extent_of(archive, layout, trace.warnings);
  const ReadingContext context{
      archive, all, catalog, communicators, timebase_of(archive, all, extent), selection.time};
  std::atomic<std::uint64_t> done = 0;
  const auto on_batch = [&](std::uint64_t events) {
    progress.step("Reading events",
                  static_cast<double>(done += events) / static_cast<double>(extent.events_to_read));
  };
  std::vector<ProcessReport> reports(layout.size());
  tbb::parallel_for(std::size_t{0}, layout.size(), [&](std::size_t index) {
    reports[index] =
        read_process(context, layout[index], facts[index], process_at(trace, index), on_batch);
  });

  add_reports(archive, reports, trace);
  trace.loaded = clamped(selection.time, {Time::zero(), trace.duration});
  if (archive.is_own()) {
    describe_own_run(archive, trace);
  } else {
    ClockComparison clocks;
    for (const ProcessReport& report : reports) {
      clocks.add(report.meetings);
    }
    describe_foreign_run(trace, clocks.disagreement());
  }
  return trace;
}

}  // namespace

Trace read_archive(const std::filesystem::path& anchor, const Selection& selection,
                   const Progress& progress) {
  const Archive archive(anchor);
  tbb::task_arena arena(std::min(tbb::this_task_arena::max_concurrency(), most_threads));
  try {
    return arena.execute([&] { return read(archive, selection, progress); });
  } catch (const std::bad_alloc&) {
    throw std::runtime_error(archive.anchor() +
                             " does not fit in memory; read a part of it with --begin, --end or "
                             "--ranks");
  }
}

}  // namespace landfall::formats::otf2
