#include "report/exports/csv.hpp"

#include "report/escape.hpp"
#include "report/exports/access_note.hpp"
#include "report/exports/decimal.hpp"
#include "report/exports/escaped_names.hpp"

namespace landfall::report {
namespace {

using namespace model;

constexpr std::string_view header =
    "sender,receiver,tag,bytes,send_posted_s,receive_posted_s,completed_s,completed_in,reported_s,"
    "completion_timing,completed_earliest_s,reported_in,communicator,receive_call,receive_site,"
    "send_call,send_site,send_completed_s,send_completed_in,send_reported_s,"
    "send_completion_timing\n";

/// One end of a message.
struct End {
  const Process& process;
  RequestId id;

  RegionId function_of(CallId call) const {
    return call.valid() ? process.calls.region[call] : RegionId();
  }

  bool was_reported() const { return process.requests.traits[id].outcome == Outcome::reported; }
  Time reported() const { return was_reported() ? process.reported(id) : never; }
  RegionId posted_in() const { return function_of(process.requests.posted_in[id]); }
  PathId path() const { return process.calls.path[process.requests.posted_in[id]]; }
  std::string_view timing() const { return name_of(process.requests.traits[id].timing); }

  RegionId reported_in() const {
    return was_reported() ? function_of(process.requests.reported_in[id]) : RegionId();
  }

  /// A freed request goes on after the call that frees it, unless it is known to have completed.
  Time completed() const {
    const bool known = was_reported() || process.requests.traits[id].timing != Timing::reported;
    return known ? process.requests.completed[id] : never;
  }

  /// Whatever the timing, a blocking call completes its own request.
  RegionId completed_in() const {
    return process.requests.traits[id].blocking ? reported_in()
                                                : function_of(process.requests.completed_in[id]);
  }
};

void format_row(const Trace& trace, const analysis::Matching& matching, const EscapedNames& names,
                RequestRef message, fmt::memory_buffer& row) {
  const RequestRef partner = matching.partner_of(trace, message);
  const End receive{trace.ranks[message.rank], message.id};
  const End send{trace.ranks[partner.rank], partner.id};
  const Requests& requests = receive.process.requests;
  const Time sent = send.process.posted(send.id);
  const Time earliest =
      std::min(std::max(receive.process.completed_earliest(receive.id), sent), receive.completed());

  const fmt::appender out(row);
  fmt::format_to(out, FMT_COMPILE("{},{},{},{},{},{},"), partner.rank.index(), message.rank.index(),
                 requests.tag[receive.id], matching.bytes_received(trace, message), InSeconds{sent},
                 InSeconds{receive.process.posted(receive.id)});
  fmt::format_to(out, FMT_COMPILE("{},{},{},{},{},{},"), InSeconds{receive.completed()},
                 names[receive.completed_in()], InSeconds{receive.reported()}, receive.timing(),
                 InSeconds{earliest}, names[receive.reported_in()]);
  fmt::format_to(out, FMT_COMPILE("{},{},{},{},{},"), names[requests.communicator[receive.id]],
                 names[receive.posted_in()], names[trace.definitions.caller(receive.path())],
                 names[send.posted_in()], names[trace.definitions.caller(send.path())]);
  fmt::format_to(out, FMT_COMPILE("{},{},{},{}\n"), InSeconds{send.completed()},
                 names[send.completed_in()], InSeconds{send.reported()}, send.timing());
}

}  // namespace

void write_csv(const Trace& trace, const analysis::Matching& matching, Output& output,
               const Progress& progress) {
  const EscapedNames names(trace.definitions, csv_field);
  output.write(header);
  fmt::memory_buffer row;
  std::uint64_t written = 0;
  for (const Rank rank : trace.ranks.ids()) {
    for (const RequestId id : trace.ranks[rank].requests.ids()) {
      if (matching.is_message(trace, {rank, id})) {
        progress.step("Writing messages", static_cast<double>(written++) /
                                              static_cast<double>(matching.counts.matched));
        row.clear();
        format_row(trace, matching, names, {rank, id}, row);
        output.write({row.data(), row.size()});
      }
    }
  }
}

void write_accesses_csv(const Trace& trace, Output& output, const Progress& progress) {
  const EscapedNames names(trace.definitions, csv_field);
  output.write(
      "rank,kind,on,peer,bytes_out,bytes_in,offset,begun_s,begun_in,ended_s,ended_in,site,note\n");
  const auto number = [](std::uint64_t value, bool is_known) {
    return is_known ? std::to_string(value) : "";
  };
  for (const Rank rank : trace.ranks.ids()) {
    progress.step("Writing accesses", rank.index() / static_cast<double>(trace.ranks.size()));
    const Process& process = trace.ranks[rank];
    for (const Access& access : process.accesses) {
      const TimeRange life = process.life_of(access);
      const bool ended = access.ended_in.valid() && !process.is_unfinished(access.ended_in);
      output.write(fmt::format(
          "{},{},{},{},{},{},{},{},{},{},{},{},{}\n", rank.index(), name_of(access.kind),
          names[access.context], number(access.peer.index(), access.peer.valid()), access.bytes_out,
          access.bytes_in, number(access.offset, access.offset != Access::no_offset),
          InSeconds{life.begin}, names[process.calls.region[access.begun_in]],
          InSeconds{ended ? life.end : never},
          names[ended ? process.calls.region[access.ended_in] : RegionId()],
          names[trace.caller_of({rank, access.begun_in})], note_on(trace, rank, access)));
    }
  }
}

}  // namespace landfall::report
