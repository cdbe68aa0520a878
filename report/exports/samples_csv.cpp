#include "report/exports/samples_csv.hpp"

#include <array>

#include "analysis/code/profile.hpp"
#include "model/function_names.hpp"
#include "report/exports/csv_cells.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

/// In the order of Sample::Activity.
constexpr std::array<std::string_view, Sample::activities> activity_cells{
    "program", "kernel", "asleep", "without_cpu", "tracer", "idle", "device"};

/// From `function` to `path`.
std::string code_cells(const Definitions& definitions, PathId stack) {
  const auto site_of = [&definitions](PathId frame) {
    return frame.valid() ? definitions.innermost(frame) : Site();
  };
  const Site site = site_of(charged_frame(definitions, stack));
  const Site library = site_of(library_frame(definitions, stack));
  return fmt::format("{},{},{},{},{},{}", csv_field(qualified_name(site.function)),
                     csv_field(site.file), site.file.empty() ? "" : std::to_string(site.line),
                     csv_field(site.module), csv_field(qualified_name(library.function)),
                     csv_field(stack_name(definitions, stack)));
}

}  // namespace

void write_samples_csv(const Trace& trace, const Analysis& analysis, Output& output,
                       const Progress& progress) {
  output.write(
      "rank,thread,worker,time_s,weight_s,step,activity,function,file,line,module,library,path\n");
  std::map<PathId, std::string> code;
  for (const Rank rank : trace.ranks.ids()) {
    progress.step("Writing samples", rank.index() / static_cast<double>(trace.ranks.size()));
    const Process& process = trace.ranks[rank];
    for (const ThreadId id : process.threads.ids()) {
      const Thread& thread = process.threads[id];
      for (const Sample& sample : samples_in(thread, trace.loaded)) {
        const auto [cells, is_new] = code.try_emplace(sample.frame);
        if (is_new) {
          cells->second = code_cells(trace.definitions, sample.frame);
        }
        output.write(fmt::format(FMT_COMPILE("{},{},{},{},{},{},{},{}\n"), rank.index(), id.index(),
                                 thread.is_worker ? 1 : 0, InSeconds{sample.time},
                                 InSeconds{sample.weight}, step_cell(analysis.steps, sample.time),
                                 activity_cells.at(static_cast<std::size_t>(sample.activity)),
                                 cells->second));
      }
    }
  }
}

}  // namespace landfall::report
