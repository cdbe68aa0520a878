#include "report/exports/files_csv.hpp"

#include <array>

#include "report/exports/csv_cells.hpp"
#include "report/exports/escaped_names.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

/// In the order of FileOperation.
constexpr std::array<std::string_view, file_operations> operation_cells{
    "read", "write", "sync", "open", "close", "stat", "other"};

}  // namespace

void write_files_csv(const AnalysedRun& run, Output& output) {
  const Definitions& definitions = run.trace.definitions;
  output.write(
      "name,through,reads,read_bytes,asked_bytes,writes,written_bytes,total_s,opens,stats,syncs,"
      "ranks\n");
  for (const ContextRow& row : run.statistics.other_traffic.files) {
    output.write(fmt::format("{},mpi,{},{},{},{},{},{},,,,\n",
                             csv_field(definitions.communicators[row.context].name),
                             row.in.messages, row.in.bytes, row.asked_bytes, row.out.messages,
                             row.out.bytes, InSeconds{row.time}));
  }
  for (const FileRow& row : run.statistics.files) {
    const FileTotals& totals = row.totals;
    output.write(fmt::format(
        "{},posix,{},{},0,{},{},{},{},{},{},{}\n", csv_field(definitions.files[row.file].name),
        totals.reads().calls, totals.reads().bytes, totals.writes().calls, totals.writes().bytes,
        InSeconds{totals.all().time}, totals[FileOperation::open].calls,
        totals[FileOperation::stat].calls, totals[FileOperation::sync].calls, row.ranks));
  }
}

void write_file_calls_csv(const Trace& trace, const Analysis& analysis, Output& output,
                          const Progress& progress) {
  output.write("rank,thread,name,operation,call,begin_s,end_s,count,bytes,step,path\n");
  const EscapedNames names(trace.definitions, csv_field);
  StackCells stacks(trace.definitions);
  for (const Rank rank : trace.ranks.ids()) {
    progress.step("Writing file calls", rank.index() / static_cast<double>(trace.ranks.size()));
    const Process& process = trace.ranks[rank];
    for (const ThreadId thread : process.threads.ids()) {
      for (const FileCall& call : file_calls_in(process.threads[thread], trace.loaded)) {
        output.write(fmt::format(
            FMT_COMPILE("{},{},{},{},{},{},{},{},{},{},{}\n"), rank.index(), thread.index(),
            csv_field(trace.definitions.files[call.file].name),
            operation_cells.at(static_cast<std::size_t>(call.operation)), names[call.region],
            InSeconds{call.range.begin}, InSeconds{call.range.end}, call.count, call.bytes,
            step_cell(analysis.steps, call.range.middle()), stacks[call.path]));
      }
    }
  }
}

}  // namespace landfall::report
