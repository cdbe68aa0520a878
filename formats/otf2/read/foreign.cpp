#include "formats/otf2/read/foreign.hpp"

#include <algorithm>

#include "model/wording.hpp"

namespace landfall::formats::otf2 {
namespace {

using namespace model;

/// OTF2 names a nonblocking receive's sender only on its completion, which EZTrace omits.
void warn_of_unfinished_receives(Trace& trace, const shards::Exchange& exchange) {
  std::uint64_t count = 0;
  for (const Process& process : trace.ranks) {
    const Requests& requests = process.requests;
    for (const RequestId id : requests.ids()) {
      const RequestTraits traits = requests.traits[id];
      count += process.ending == Ending::unknown && traits.kind == RequestKind::receive &&
               traits.outcome == Outcome::pending && !requests.communicator[id].valid();
    }
  }
  count = exchange.sum(count);
  if (count > 0) {
    trace.warnings.push_back("The trace records neither completion nor sender for " +
                             format_count(count, "nonblocking receive") +
                             ", so their messages cannot be matched, nor can later ones that they "
                             "may have displaced. The program may well have received "
                             "them: some tools, such as EZTrace, leave this out.");
  }
}

}  // namespace

void ClockComparison::add(const SynchronisingCalls& of_rank) {
  together_.resize(std::max(together_.size(), of_rank.size()), all_time);
  for (std::size_t index = 0; index < of_rank.size(); ++index) {
    together_[index].begin = std::max(together_[index].begin, of_rank[index].begin);
    together_[index].end = std::min(together_[index].end, of_rank[index].end);
  }
}

Duration ClockComparison::disagreement() const {
  Duration longest{};
  for (const TimeRange range : together_) {
    longest = std::max(longest, -range.length());
  }
  return longest;
}

void describe_foreign_run(Trace& trace, Duration clock_error, const shards::Exchange& exchange) {
  trace.run.timing = Timing::reported;
  trace.run.timing_reason = "another tool recorded this trace";
  warn_of_unfinished_receives(trace, exchange);
  if (clock_error > Duration::zero()) {
    for (Process& process : trace.ranks) {
      process.clock_error = clock_error;
    }
    trace.warnings.push_back("The ranks' clocks disagree by at least " +
                             format_duration(clock_error) +
                             ": one rank leaves a collective that long before another enters it. "
                             "Waiting times between ranks are no more accurate than that.");
  }
}

}  // namespace landfall::formats::otf2
