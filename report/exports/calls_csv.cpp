#include "report/exports/calls_csv.hpp"

#include <algorithm>
#include <map>

#include "analysis/statistics/call_bytes.hpp"
#include "report/escape.hpp"
#include "report/exports/decimal.hpp"
#include "report/exports/escaped_names.hpp"
#include "report/text/site_names.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

constexpr std::string_view calls_header =
    "rank,thread,call,begin_s,end_s,count,mpi_s,late_peer_s,stalled_s,other_messages_s,own_work_s,"
    "unknown_s,io_s,bytes,finished,step,site,path\n";

/// Empty outside the steps.
std::string step_at(const std::optional<Steps>& steps, Time time) {
  if (!steps) {
    return "";
  }
  const auto step = std::ranges::upper_bound(steps->ranges, time, {}, &TimeRange::end);
  return step == steps->ranges.end() || time < step->begin
             ? ""
             : std::to_string(steps->first +
                              static_cast<std::uint64_t>(step - steps->ranges.begin()));
}

class RowWriter {
 public:
  RowWriter(const Trace& trace, const Analysis& analysis, Output& output)
      : trace_(trace), analysis_(analysis), output_(output), names_(trace.definitions, csv_field) {}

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
    fmt::format_to(out, FMT_COMPILE("{},{},{},{},{},{},{},"), call.rank.index(), thread.index(),
                   names_[process.calls.region[call.id]], InSeconds{range.begin},
                   InSeconds{range.end}, fold != nullptr ? fold->count : 1,
                   InSeconds{parts.total()});
    fmt::format_to(out, FMT_COMPILE("{},{},{},{},{},{},"), InSeconds{parts.late_peer},
                   InSeconds{parts.stalled}, InSeconds{parts.other_messages},
                   InSeconds{parts.own_work + parts.unknown + parts.io}, InSeconds{parts.unknown},
                   InSeconds{parts.io});
    fmt::format_to(out, FMT_COMPILE("{},{},{},{},{}\n"), bytes,
                   process.is_unfinished(call.id) ? 0 : 1, step_at(analysis_.steps, range.middle()),
                   names_[trace_.caller_of(call)], stack_of(process.calls.path[call.id]));
    output_.write({row_.data(), row_.size()});
  }

  const std::string& stack_of(PathId path) {
    const auto [entry, is_new] = stacks_.try_emplace(path);
    if (is_new) {
      entry->second = csv_field(stack_name(trace_.definitions, path));
    }
    return entry->second;
  }

  const Trace& trace_;
  const Analysis& analysis_;
  Output& output_;
  const EscapedNames names_;
  std::map<PathId, std::string> stacks_;
  fmt::memory_buffer row_;
};

}  // namespace

void write_calls_csv(const Trace& trace, const Analysis& analysis, Output& output,
                     const Progress& progress) {
  output.write(calls_header);
  RowWriter writer(trace, analysis, output);
  for (const Rank rank : trace.ranks.ids()) {
    progress.step("Writing calls",
                  static_cast<double>(rank.index()) / static_cast<double>(trace.ranks.size()));
    writer.write(rank);
  }
}

}  // namespace landfall::report
