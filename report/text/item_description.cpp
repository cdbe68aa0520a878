#include "report/text/item_description.hpp"

#include <fmt/format.h>

#include "analysis/code/profile.hpp"
#include "model/wording.hpp"
#include "report/text/circumstances.hpp"
#include "report/text/code_description.hpp"
#include "report/text/phrases.hpp"
#include "report/text/site_names.hpp"
#include "scene/time_scale.hpp"

namespace landfall::report {

using namespace model;
using namespace scene;

namespace {

/// A call that posts or reports more lists only these.
constexpr std::size_t most_requests_listed = 100;
/// A tooltip has room for the two of an MPI_Sendrecv.
constexpr std::size_t most_requests_in_brief = 2;

std::string rank_name(Rank rank) {
  return rank.valid() ? std::to_string(rank.index()) : "?";
}

/// With enough digits to tell it from other times within `scale`.
std::string moment(Time time, Duration scale) {
  return format_time(time, std::min<Duration>(scale / 100, std::chrono::microseconds(100)));
}

std::string title_of(const Trace& trace, RequestRef ref) {
  const Request request = trace.ranks[ref.rank].request(ref.id);
  const bool is_send = request.traits.kind == RequestKind::send;
  if (!is_send && request.traits.kind != RequestKind::receive) {
    return trace.region_of({ref.rank, request.posted_in}).name + " request";
  }
  const bool size_known = is_send || request.traits.outcome == Outcome::reported;
  return fmt::format("{}{}, rank {} → {}, {}", is_send ? "Send" : "Receive",
                     size_known ? " of " + format_bytes(request.bytes) : "",
                     rank_name(is_send ? ref.rank : request.peer),
                     rank_name(is_send ? request.peer : ref.rank), format_tag(request.tag));
}

void add_range(Description& description, TimeRange range, bool is_lower_bound = false) {
  description.details.push_back(
      {"length", (is_lower_bound ? "at least " : "") + format_duration(range.length())});
  description.details.push_back({"from", moment(range.begin, range.length()), {}, false});
  description.details.push_back({"to", moment(range.end, range.length()), {}, false});
}

void add_parts(Description& description, const TraceIndex& index, CallRef call) {
  const analysis::Analysis& analysis = index.analysis();
  const analysis::Parts parts = analysis.split.parts_of(index.trace(), call);
  if (parts.own_work == parts.total()) {
    return;
  }
  // The peer behind the longest wait state of each kind.
  std::array<CallRef, 2> peers;
  std::array<Duration, 2> longest{};
  for (const analysis::WaitState& state : analysis.split.wait_states_of(call)) {
    const std::size_t kind = analysis::is_late_peer(state.reason) ? 0 : 1;
    if (analysis::is_wait_for_peer(state.reason) && state.range.length() > longest[kind]) {
      longest[kind] = state.range.length();
      peers[kind] = analysis::peer_of({index.trace(), analysis.matching, call.rank}, state).call;
    }
  }
  const auto add = [&](const char* name, Duration time, CallRef peer) {
    if (time > Duration::zero()) {
      const std::string who = peer.valid() ? ", for rank " + rank_name(peer.rank) : "";
      description.details.push_back(
          {name, format_duration(time) + who, peer.valid() ? Item(peer) : Item()});
    }
  };
  add("waiting for a peer", parts.late_peer, peers[0]);
  add("stalled", parts.stalled, peers[1]);
  add("other messages", parts.other_messages, {});
  add("file I/O", parts.io, {});
  add("waiting or work: unknown", parts.unknown, {});
  add("own work", parts.own_work, {});
}

void add_communicator(Description& description, const Trace& trace, CommunicatorId communicator) {
  if (communicator.valid()) {
    description.details.push_back(
        {trace.definitions.communicators[communicator].kind == ContextKind::communicator
             ? "communicator"
             : "on",
         trace.definitions.communicator_label(communicator),
         {},
         false});
  }
}

void add_collective(Description& description, const TraceIndex& index, const Item& item) {
  const analysis::OperationId operation = collective_of(index, item);
  if (!operation.valid()) {
    return;
  }
  const scene::Attendance attendance = attendance_of(index, operation);
  const std::string ranks = format_count(attendance.expected, "rank");
  const std::string last = "rank " + rank_name(attendance.last.rank);
  if (attendance.is_complete()) {
    description.details.push_back({"last to arrive", last + ", of " + ranks, attendance.last});
  } else {
    description.details.push_back(
        {"seen to arrive",
         fmt::format("{} of {}; of those, {} last", format_count(attendance.seen), ranks, last),
         attendance.last});
  }
  add_communicator(description, index.trace(), attendance.communicator);
}

void add_requests(Description& description, const TraceIndex& index, CallRef call) {
  std::vector<RequestRef> requests = requests_of(index, call, most_requests_listed + 1);
  const bool in_brief = requests.size() <= most_requests_in_brief;
  if (requests.size() > most_requests_listed) {
    requests.pop_back();
    description.details.push_back({"requests", fmt::format("more than {}", most_requests_listed)});
  } else if (!in_brief) {
    description.details.push_back({"requests", format_count(requests.size())});
  }
  for (const RequestRef request : requests) {
    const bool posted = index.trace().ranks[call.rank].requests.posted_in[request.id] == call.id;
    description.details.push_back(
        {posted ? "posts" : "waits for", title_of(index.trace(), request), request, in_brief});
  }
}

PathId path_of(const Trace& trace, CallRef call) {
  return trace.ranks[call.rank].calls.path[call.id];
}

Description describe_call(const TraceIndex& index, CallRef call) {
  const Trace& trace = index.trace();
  const Process& process = trace.ranks[call.rank];
  Description description{
      fmt::format("{} on rank {}", trace.region_of(call).name, call.rank.index()),
      {},
      source_of(index, call)};
  if (std::string place = place_name(index.frames(), path_of(trace, call), SiteDetail::named);
      !place.empty()) {
    description.details.push_back({"called at", std::move(place)});
  }
  if (process.is_unfinished(call.id)) {
    description.details.push_back(
        {"unfinished", index.is_cut() ? "it goes on after the loaded part"
                                      : "it had not returned when the record ended"});
  }
  add_range(description, process.calls.range(call.id), process.is_unfinished(call.id));
  if (const Fold* fold = process.calls.fold_of(call.id)) {
    description.details.push_back(
        {"folded", fmt::format("{}, {} of it in MPI", format_count(fold->count, "empty poll"),
                               format_duration(fold->inside))});
  }
  add_parts(description, index, call);
  add_collective(description, index, call);
  add_requests(description, index, call);
  add_stack(description, trace.definitions, path_of(trace, call));
  return description;
}

/// If the trace was cut, a pending request may have ended after the loaded part.
std::string before_the_end(const TraceIndex& index) {
  return index.is_cut() ? "within the loaded part" : "before the record ended";
}

std::string completion_of(const TraceIndex& index, RequestRef ref, Duration scale) {
  const Process& process = index.trace().ranks[ref.rank];
  const RequestId id = ref.id;
  const RequestTraits traits = process.requests.traits[id];
  if (traits.outcome == Outcome::cancelled) {
    return "never: it was cancelled";
  }
  if (!completion_is_known(process, id)) {
    return traits.outcome == Outcome::pending ? "not seen " + before_the_end(index)
                                              : "the trace does not show when";
  }
  const std::string latest = moment(process.requests.completed[id], scale);
  return traits.timing == Timing::exact
             ? "at " + latest
             : fmt::format("between {} and {}", moment(process.completed_earliest(id), scale),
                           latest);
}

std::string report_of(const TraceIndex& index, RequestRef ref, Duration scale) {
  const Trace& trace = index.trace();
  const Process& process = trace.ranks[ref.rank];
  const Request request = process.request(ref.id);
  const std::string call =
      request.reported_in.valid() ? name_of(index, {ref.rank, request.reported_in}) : "";
  if (request.traits.outcome == Outcome::pending) {
    return call.empty() ? "not " + before_the_end(index) : "not yet: " + call + " waits for it";
  }
  if (request.traits.outcome == Outcome::freed || call.empty()) {
    return "never: it was freed";
  }
  const Time reported = process.reported(ref.id);
  if (completion_is_known(process, ref.id) && reported > request.completed) {
    return fmt::format("{}{} later, by {}",
                       request.traits.timing == Timing::exact ? "" : "at least ",
                       format_duration(reported - request.completed), call);
  }
  return fmt::format("at {}, by {}", moment(reported, scale), call);
}

Description describe_request(const TraceIndex& index, RequestRef ref) {
  const Trace& trace = index.trace();
  const Process& process = trace.ranks[ref.rank];
  const Request request = process.request(ref.id);
  const Duration scale = life_of(process, ref.id).length();
  const auto call = [&](CallId id) { return id.valid() ? Item(CallRef{ref.rank, id}) : Item(); };

  Description description{
      title_of(trace, ref), {}, source_of(index, {ref.rank, request.posted_in})};
  std::vector<Detail>& details = description.details;
  details.push_back({"posted",
                     fmt::format("at {}, by {}", moment(process.posted(ref.id), scale),
                                 name_of(index, {ref.rank, request.posted_in})),
                     call(request.posted_in)});
  std::string completion = completion_of(index, ref, scale);
  if (const std::string place = place_of_completion(index, ref); place != "unknown") {
    completion += ", " + place;
  }
  details.push_back({"completed", completion, call(request.completed_in)});
  details.push_back({"reported", report_of(index, ref, scale), call(request.reported_in)});
  if (const RequestRef partner = partner_of(index, ref); partner.valid()) {
    details.push_back({"other side",
                       fmt::format("posted at {} on rank {}",
                                   moment(trace.ranks[partner.rank].posted(partner.id), scale),
                                   partner.rank.index()),
                       partner, false});
  } else if (index.analysis().matching.is_unpaired(ref)) {
    details.push_back({"other side", "not known: the trace does not show the order"});
  } else if (lane_kind_of(request.traits.kind) != LaneKind::others &&
             request.traits.outcome != Outcome::cancelled) {
    const bool all_loaded =
        !index.is_partial() && (!request.peer.valid() || trace.ranks[request.peer].selected);
    details.push_back({"other side", all_loaded ? "not in the trace" : "not in the loaded part"});
  }
  if (request.traits.kind == RequestKind::collective) {
    add_collective(description, index, ref);
  } else {
    add_communicator(description, trace, request.communicator);
  }
  details.push_back({"timing", std::string(model::name_of(request.traits.timing)), {}, false});
  if (request.posted_in.valid()) {
    add_stack(description, trace.definitions, path_of(trace, {ref.rank, request.posted_in}));
  }
  return description;
}

Description describe_accesses(const TraceIndex& index, const Span& span) {
  const Definitions& definitions = index.trace().definitions;
  const Process& process = index.process(span.process);
  const AccessBar& bar = index.of(span.process).access_lanes[span.level].bars[span.index];
  const Access& first = process.accesses[bar.first];
  const CallRef begun{index.rank_of(span.process), first.begun_in};
  Description description{index.label_of(span.process) + ": " + name_of(definitions, process, bar),
                          {},
                          source_of(index, begun)};
  std::vector<Detail>& details = description.details;
  details.push_back({"on", definitions.communicator_label(first.context)});
  add_range(description, span.range, !first.ended_in.valid());
  details.push_back(
      {bar.count > 1 ? "the first begun in" : "begun in", name_of(index, begun), begun});
  const CallRef ended{begun.rank, first.ended_in};
  const bool only_here =
      ended.valid() && ends_at_origin_only(first, index.trace().region_of(ended).name);
  details.push_back({is_epoch(first.kind) ? "closed in"
                     : only_here          ? "complete at the origin in"
                                          : "complete in",
                     ended.valid() ? name_of(index, ended) : "not seen " + before_the_end(index),
                     ended.valid() ? Item(ended) : Item()});
  if (bar.has_asked_sizes) {
    details.push_back({"bytes", "as asked for; the file may have had fewer"});
  }
  if (first.unchecked) {
    details.push_back({"asserts", "MPI_MODE_NOCHECK"});
  }
  if (first.offset != Access::no_offset && bar.count == 1) {
    details.push_back({"offset", format_count(first.offset)});
  }
  add_stack(description, definitions, path_of(index.trace(), begun));
  return description;
}

/// Folded calls are drawn with their total length, not at the time of any single one.
Detail detail_of_fold(std::uint64_t count, Duration length) {
  return {"folded",
          fmt::format("{} within 10 ms of here, of {} each on average", format_count(count),
                      format_duration(length / static_cast<Duration::rep>(count)))};
}

Description describe_file_call(const TraceIndex& index, const Span& span) {
  const Definitions& definitions = index.trace().definitions;
  const FileCall& call = index.process(span.process).threads[span.thread].file_calls[span.index];
  Description description{scene::name_of(definitions, call) + " on " + index.label_of(span.process),
                          {{"file", definitions.files[call.file].name}},
                          analysis::users_frame(definitions, call.path)};
  if (!definitions.frames(call.path).empty()) {
    const PathId place = analysis::charged_frame(definitions, call.path);
    description.details.push_back({"called at", frame_label(definitions.innermost(place))});
  }
  add_range(description, span.range, false);
  if (call.count > 1) {
    description.details.push_back(detail_of_fold(call.count, span.range.length()));
  }
  add_stack(description, definitions, call.path);
  return description;
}

void add_marked_range(Description& description, const TraceIndex& index, const Span& span) {
  const RangeSource source = index.trace().definitions.regions[span.region].source;
  const std::vector<RegionLevel>& levels = index.process(span.process).threads[span.thread].levels;
  if (source != RangeSource::none) {
    description.details.push_back({"marked through", std::string(name_of(source))});
    if (const std::uint32_t entries = levels[span.level].entries_of(span.index); entries > 1) {
      description.details.push_back(detail_of_fold(entries, span.range.length()));
    }
  }
}

std::string name_of_span(const TraceIndex& index, const Span& span) {
  switch (span.kind) {
    case Span::Kind::compute:
      return "Outside MPI";
    case Span::Kind::recording_off:
      return "Recording off";
    case Span::Kind::pause:
      return "The tracer's own work";
    case Span::Kind::off_cpu:
      return "A sample of the scheduler";
    default:
      return function_of(index, span);
  }
}

Description describe_span(const TraceIndex& index, const Span& span) {
  Description description{name_of_span(index, span) + " on " + index.label_of(span.process)};
  if (span.kind == Span::Kind::sample) {
    add_sample(description, index, span);
    return description;
  }
  add_range(description, span.range, !span.is_whole);
  if (span.kind == Span::Kind::off_cpu) {
    description.details.push_back({"waited for a CPU", format_duration(span.waited)});
  } else if (span.kind == Span::Kind::compute && index.rank_of(span.process).valid()) {
    add_gap(description, index, span);
  } else if (span.kind == Span::Kind::code) {
    add_function(description, index, span);
  } else if (span.kind == Span::Kind::region) {
    add_marked_range(description, index, span);
  }
  return description;
}

Description describe_process(const TraceIndex& index, ProcessId id) {
  const Process& process = index.process(id);
  Description description{index.label_of(id)};
  const auto add = [&description](const char* name, std::string_view value) {
    if (!value.empty()) {
      description.details.push_back({name, std::string(value)});
    }
  };
  add("host", index.host_of(id));
  add("allowed", describe_cpus(process.placement));
  add("recorded", fmt::format("{} on {}", format_count(process.calls.size(), "call"),
                              format_count(process.thread_count(), "thread")));
  add("ending", ending_of(process));
  add("clock error",
      process.clock_error > Duration::zero() ? format_duration(process.clock_error) : "");
  return description;
}

}  // namespace

Description describe(const TraceIndex& index, const Item& item) {
  if (const auto* call = std::get_if<CallRef>(&item)) {
    return describe_call(index, *call);
  }
  if (const auto* request = std::get_if<RequestRef>(&item)) {
    return describe_request(index, *request);
  }
  if (const auto* span = std::get_if<Span>(&item)) {
    return span->kind == Span::Kind::accesses    ? describe_accesses(index, *span)
           : span->kind == Span::Kind::file_call ? describe_file_call(index, *span)
                                                 : describe_span(index, *span);
  }
  return is_something(item) ? describe_process(index, process_of(item)) : Description();
}

std::string name_of(const TraceIndex& index, CallRef call) {
  const std::string place = place_name(index.frames(), path_of(index.trace(), call));
  const std::string& name = index.trace().region_of(call).name;
  return place.empty() ? name : fmt::format("{} ({})", name, place);
}

std::string place_of_completion(const TraceIndex& index, RequestRef request) {
  const Process& process = index.trace().ranks[request.rank];
  if (!completion_is_known(process, request.id)) {
    return "unknown";
  }
  if (const CallId call = process.requests.completed_in[request.id]; call.valid()) {
    return "inside " + name_of(index, {request.rank, call});
  }
  return process.requests.traits[request.id].timing == Timing::exact ? "outside MPI" : "unknown";
}

std::string_view ending_of(const Process& process) {
  constexpr std::array endings{"",
                               "finalized",
                               "ended without finalizing",
                               "still running",
                               "the record ends early",
                               "no record",
                               "killed or still running"};
  return endings[static_cast<std::size_t>(process.ending)];
}

}  // namespace landfall::report
