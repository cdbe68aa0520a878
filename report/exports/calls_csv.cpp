#include "report/exports/calls_csv.hpp"

#include "analysis/statistics/call_bytes.hpp"
#include "report/escape.hpp"
#include "report/exports/csv_cells.hpp"
#include "report/exports/decimal.hpp"
#include "report/exports/escaped_names.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

class RowWriter {
 public:
  RowWriter(const Trace& trace, const Analysis& analysis, Output& output)
      : trace_(trace),
        analysis_(analysis),
        output_(output),
        names_(trace.definitions, csv_field),
        stacks_(trace.definitions) {}

  void write(Rank rank) {
    const Process& process = trace_.ranks[rank];
    const Column<CallId, std::uint64_t> bytes = bytes_by_call(process);
    for (const ThreadId thread : process.threads.ids()) {
      const IdRange<CallId> ids = process.threads[thread].calls;
      PartsCursor cursor(trace_, analysis_.split, rank, ids.first);
      // A call from before the loaded part is there only because its request reaches into it.
      for (const CallId id : process.calls.overlapping(ids, trace_.loaded)) {
        write_row({rank, id}, thread, cursor.parts_of(id), bytes[id]);
      }
    }
  }

 private:
  void write_row(CallRef call, ThreadId thread, const Parts& parts, std::uint64_t bytes) {
    const Process& process = trace_.ranks[call.rank];
    const TimeRange range = process.calls.range(call.id);
    const Fold* fold = process.calls.fold_of(call.id);
    row_.clear();
    const fmt::appender out(row_);
    fmt::format_to(out, FMT_COMPILE("{},{},{},{},{},{},"), call.rank.index(), thread.index(),
                   names_[process.calls.region[call.id]], InSeconds{range.begin},
                   InSeconds{range.end}, fold != nullptr ? fold->count : 1);
    format_split(out, parts);
    fmt::format_to(out, FMT_COMPILE(",{},{},{},{},{}\n"), bytes,
                   process.is_unfinished(call.id) ? 0 : 1,
                   step_cell(analysis_.steps, range.middle()), names_[trace_.caller_of(call)],
                   stacks_[process.calls.path[call.id]]);
    output_.write({row_.data(), row_.size()});
  }

  const Trace& trace_;
  const Analysis& analysis_;
  Output& output_;
  const EscapedNames names_;
  StackCells stacks_;
  fmt::memory_buffer row_;
};

}  // namespace

void write_calls_csv(const Trace& trace, const Analysis& analysis, Output& output,
                     const Progress& progress) {
  output.write(fmt::format(
      "rank,thread,call,begin_s,end_s,count,{},bytes,finished,step,site,path\n", split_columns));
  RowWriter writer(trace, analysis, output);
  for (const Rank rank : trace.ranks.ids()) {
    progress.step("Writing calls",
                  static_cast<double>(rank.index()) / static_cast<double>(trace.ranks.size()));
    writer.write(rank);
  }
}

}  // namespace landfall::report
