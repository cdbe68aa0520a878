#include "report/exports/perfetto.hpp"

#include <array>

#include "report/escape.hpp"
#include "report/exports/access_note.hpp"
#include "report/exports/decimal.hpp"
#include "report/exports/escaped_names.hpp"
#include "report/findings/finding_text.hpp"
#include "report/json/stream.hpp"
#include "report/text/site_names.hpp"

namespace landfall::report {
namespace {

using namespace model;

/// As JSON, in the order of analysis::Reason and of RequestKind.
constexpr std::array<std::string_view, 8> reason_names{
    R"("late sender")", R"("late receiver")",  R"("late arrival")", R"("held lock")",
    R"("stalled")",     R"("other messages")", R"("unknown")",      R"("file I/O")"};
constexpr std::array<std::string_view, 4> request_names{R"("send")", R"("receive")",
                                                        R"("collective")", R"("request")"};
constexpr std::array<std::string_view, 4> outcome_names{"reported", "cancelled", "freed",
                                                        "pending"};

struct Track {
  std::size_t pid = 0;
  std::size_t tid = 0;
};

/// Writes single events. Names are JSON strings, and `args` the members of a JSON object.
class Events {
 public:
  explicit Events(JsonStream& stream) : stream_(stream) {}

  void metadata(Track track, std::string_view name, std::string_view args) {
    write('M', track, Time::zero(), "__metadata", name, R"(,"args":{{{}}})", args);
  }

  void slice(Track track, TimeRange range, std::string_view category, std::string_view name,
             std::string_view args = "") {
    write('X', track, range.begin, category, name, R"(,"dur":{},"args":{{{}}})",
          InMicroseconds{range.length()}, args);
  }

  /// `phase` is 'b' or 'e'. Slices with one id nest. Perfetto shows a slice under its process only
  /// if the id is a local one; those with a plain "id" share global tracks.
  void async(char phase, Track track, Time time, std::string_view category, std::string_view name,
             std::uint64_t id, std::string_view args = "") {
    write(phase, track, time, category, name, R"(,"id2":{{"local":"{:#x}"}},"args":{{{}}})", id,
          args);
  }

  void async_slice(Track track, TimeRange range, std::string_view category, std::string_view name,
                   std::uint64_t id, std::string_view args = "") {
    async('b', track, range.begin, category, name, id, args);
    async('e', track, range.end, category, name, id);
  }

  /// Each end binds to the slice around it.
  void flow(Track from, Time sent, Track to, Time received) {
    const std::uint64_t id = new_id();
    write('s', from, sent, "message", R"("message")", R"(,"id":{})", id);
    write('f', to, received, "message", R"("message")", R"(,"id":{},"bp":"e")", id);
  }

  std::uint64_t new_id() { return ++ids_; }

 private:
  template <class... Values>
  void write(char phase, Track track, Time time, std::string_view category, std::string_view name,
             fmt::format_string<Values...> rest, Values&&... values) {
    line_.clear();
    fmt::format_to(fmt::appender(line_),
                   FMT_COMPILE(R"({{"ph":"{}","pid":{},"tid":{},"ts":{},"cat":"{}","name":{})"),
                   phase, track.pid, track.tid, InMicroseconds{time}, category, name);
    fmt::format_to(fmt::appender(line_), rest, std::forward<Values>(values)...);
    line_.push_back('}');
    stream_.row({line_.data(), line_.size()});
  }

  JsonStream& stream_;
  fmt::memory_buffer line_;
  std::uint64_t ids_ = 0;
};

class Timeline {
 public:
  Timeline(const Trace& trace, const analysis::Analysis& analysis, JsonStream& stream)
      : trace_(trace),
        analysis_(analysis),
        names_(trace.definitions, json_string),
        frames_(trace.definitions),
        path_names_(trace.definitions.paths.size()),
        events_(stream) {
    for (const Process& process : trace.ranks) {
      processes_.push_back(&process);
    }
    for (const Process& process : trace.other_processes) {
      processes_.push_back(&process);
    }
    // Perfetto expects thread ids like an operating system's: unique across all processes, and
    // different from every process id.
    std::size_t tid = processes_.size();
    for (const Process* process : processes_) {
      first_tid_.push_back(tid);
      tid += process->threads.size();
    }
  }

  /// Slices come first, so that a flow which shares a slice's timestamp finds it open.
  void write(const Progress& progress) {
    for (std::size_t pid = 0; pid < processes_.size(); ++pid) {
      progress.step("Writing calls",
                    static_cast<double>(pid) / static_cast<double>(processes_.size()));
      write_process(pid);
    }
    for (const Rank rank : trace_.ranks.ids()) {
      progress.step("Writing messages", rank.index() / static_cast<double>(trace_.ranks.size()));
      for (const RequestId id : trace_.ranks[rank].requests.ids()) {
        if (!trace_.ranks[rank].requests.traits[id].blocking) {
          write_request({rank, id});
        }
        if (analysis_.matching.is_message(trace_, {rank, id})) {
          write_message({rank, id});
        }
      }
    }
    for (const Rank rank : trace_.ranks.ids()) {
      for (const Access& access : trace_.ranks[rank].accesses) {
        write_access(rank, access);
      }
    }
    for (const analysis::findings::Finding& finding : analysis_.findings) {
      const std::size_t pid = finding.ranks.empty() ? 0 : finding.ranks.front().index();
      const FindingText text = text_of(trace_, finding);
      events_.async_slice({pid, first_tid_[pid]}, finding.worst.range, "finding",
                          json_string("Finding: " + text.title), events_.new_id(),
                          fmt::format(R"("summary":{},"advice":{})", json_string(text.summary),
                                      json_string(text.advice)));
    }
  }

 private:
  Track track_of(Rank rank, CallId call) const {
    return {rank.index(), first_tid_[rank.index()] + trace_.ranks[rank].thread_of(call).index()};
  }

  void write_process(std::size_t pid) {
    const Process& process = *processes_[pid];
    if (process.threads.empty()) {
      return;
    }
    std::string name = pid < trace_.ranks.size() ? fmt::format("rank {}", pid) : process.name;
    if (process.placement.host.valid()) {
      name += " on " + trace_.definitions.hosts[process.placement.host].name;
    }
    const Track first{pid, first_tid_[pid]};
    events_.metadata(first, R"("process_name")", R"("name":)" + json_string(name));
    events_.metadata(first, R"("process_sort_index")", fmt::format(R"("sort_index":{})", pid));
    for (const TimeRange range : process.recording_off) {
      events_.async_slice(first, range, "tracer",
                          process.is_dropped(range) ? R"("dropped")" : R"("recording off")",
                          events_.new_id());
    }
    if (const auto& steps = analysis_.steps; steps && steps->rank.index() == pid) {
      std::uint64_t number = steps->first;
      for (const TimeRange range : steps->ranges) {
        events_.async_slice(first, range, "step", R"("step")", events_.new_id(),
                            fmt::format(R"("step":{})", number++));
      }
    }
    for (const ThreadId id : process.threads.ids()) {
      write_thread({pid, first.tid + id.index()}, process, process.threads[id]);
    }
  }

  void write_thread(Track track, const Process& process, const Thread& thread) {
    events_.metadata(track, R"("thread_name")", R"("name":)" + json_string(thread.name));
    for (const RegionLevel& level : thread.levels) {
      for (std::size_t index = 0; index < level.region.size(); ++index) {
        const std::uint32_t entries = level.entries_of(index);
        events_.slice(track, {level.enter[index], level.leave[index]}, "region",
                      names_[level.region[index]],
                      entries != 1 ? fmt::format(R"("entries":{})", entries) : "");
      }
    }
    for (const FileCall& call : thread.file_calls) {
      events_.slice(track, call.range, "file",
                    call.region.valid() ? std::string(names_[call.region]) : R"("file I/O")",
                    fmt::format(R"("file":{},"calls":{},"bytes":{})",
                                json_string(trace_.definitions.files[call.file].name), call.count,
                                call.bytes));
    }
    for (const CallId id : thread.calls) {
      events_.slice(track, process.calls.range(id), "mpi", names_[process.calls.region[id]],
                    call_args(process, id));
    }
    if (track.pid < trace_.ranks.size()) {
      for (const analysis::WaitState& part :
           analysis_.split.wait_states_in(Rank(track.pid), thread.calls)) {
        events_.slice(track, part.range, "split",
                      reason_names.at(static_cast<std::size_t>(part.reason)));
      }
    }
    for (const TimeRange range : thread.pauses) {
      events_.async_slice(track, range, "tracer", R"("tracer's pause")", events_.new_id());
    }
  }

  std::string call_args(const Process& process, CallId id) {
    std::string args;
    if (const SiteId site = trace_.definitions.caller(process.calls.path[id]); site.valid()) {
      args = fmt::format(R"("site":{},)", names_[site]);
    }
    if (const PathId path = process.calls.path[id]; path.valid()) {
      std::string& name = path_names_[path];
      if (name.empty()) {
        name = json_string(place_name(frames_, path, SiteDetail::full));
      }
      args += fmt::format(R"("path":{},)", name);
    }
    if (const Fold* fold = process.calls.fold_of(id)) {
      args +=
          fmt::format(R"("polls":{},"polls_us":{},)", fold->count, InMicroseconds{fold->inside});
    }
    if (process.is_unfinished(id)) {
      args += trace_.loaded.end < trace_.duration ? R"("cut":true,)" : R"("unfinished":true,)";
    }
    if (!args.empty()) {
      args.pop_back();
    }
    return args;
  }

  /// From posted to reported, with the time for which it lay completed as a slice inside.
  void write_request(RequestRef ref) {
    const Process& process = trace_.ranks[ref.rank];
    const Request request = process.request(ref.id);
    const RequestKind kind = request.traits.kind;
    std::string args =
        fmt::format(R"("completion_timing":"{}","outcome":"{}")", name_of(request.traits.timing),
                    outcome_names.at(static_cast<std::size_t>(request.traits.outcome)));
    if (request.peer.valid()) {
      args +=
          fmt::format(R"(,"peer":{},"tag":{},"bytes":{},"communicator":{})", request.peer.index(),
                      request.tag, request.bytes, names_[request.communicator]);
    }
    if (request.completed_in.valid()) {
      args +=
          fmt::format(R"(,"completed_in":{})", names_[process.calls.region[request.completed_in]]);
    }

    const Track track = track_of(ref.rank, request.posted_in);
    const std::string_view name = request_names.at(static_cast<std::size_t>(kind));
    const Time posted = process.posted(ref.id);
    const Time end = std::max(posted, std::min(process.reported(ref.id), process.recorded.end));
    const std::uint64_t id = events_.new_id();
    events_.async('b', track, posted, "request", name, id, args);
    if (request.traits.timing != Timing::reported && request.completed < end) {
      events_.async_slice(track, {request.completed, end}, "request",
                          R"("completed, not yet reported")", id);
    }
    events_.async('e', track, end, "request", name, id);
  }

  void write_access(Rank rank, const Access& access) {
    if (is_with_neighbour(access.kind)) {
      return;
    }
    std::string args = fmt::format(R"("on":{},"bytes":{})", names_[access.context], access.bytes());
    if (access.peer.valid()) {
      args += fmt::format(R"(,"peer":{})", access.peer.index());
    }
    if (const std::string_view note = note_on(trace_, rank, access); !note.empty()) {
      args += fmt::format(R"(,"note":"{}")", note);
    }
    if (access.offset != Access::no_offset) {
      args += fmt::format(R"(,"offset":{})", access.offset);
    }
    events_.async_slice(track_of(rank, access.begun_in), trace_.ranks[rank].life_of(access),
                        is_epoch(access.kind) ? "epoch" : "transfer",
                        json_string(name_of(access.kind)), events_.new_id(), args);
  }

  void write_message(RequestRef receive) {
    const Process& process = trace_.ranks[receive.rank];
    const Request request = process.request(receive.id);
    const RequestRef send = analysis_.matching.partner_of(trace_, receive);
    const Time sent = trace_.ranks[send.rank].posted(send.id);

    CallId call = request.completed_in.valid() ? request.completed_in : request.reported_in;
    call = call.valid() ? call : request.posted_in;
    const Track track = track_of(receive.rank, call);
    const bool known =
        request.traits.outcome != Outcome::freed || request.traits.timing != Timing::reported;
    Time arrived = known ? request.completed : std::max(sent, process.calls.leave[call]);
    const TimeRange around = process.calls.range(call);
    if (!around.contains(arrived)) {
      events_.slice(track, {arrived, arrived}, "message",
                    known ? R"("completed")" : R"("freed receive")");
    } else if (arrived == around.end && arrived > std::max(around.begin, sent)) {
      // A slice does not include its own end.
      arrived -= Duration(1);
    }
    events_.flow(track_of(send.rank, trace_.ranks[send.rank].requests.posted_in[send.id]), sent,
                 track, arrived);
  }

  const Trace& trace_;
  const analysis::Analysis& analysis_;
  EscapedNames names_;
  analysis::TellingFrames frames_;
  Column<PathId, std::string> path_names_;  ///< As JSON; empty until it is needed.
  Events events_;
  std::vector<const Process*> processes_;
  std::vector<std::size_t> first_tid_;
};

}  // namespace

void write_perfetto(const Trace& trace, const analysis::Analysis& analysis, Output& output,
                    const Progress& progress) {
  JsonStream stream(output);
  stream.array("traceEvents", [&] { Timeline(trace, analysis, stream).write(progress); });
  stream.member("displayTimeUnit", json_string("ns"));
  stream.member("otherData",
                fmt::format(R"({{"completion_timing":"{}","incomplete":{}}})",
                            name_of(trace.run.timing), trace.run.ending == RunEnding::incomplete));
  stream.close();
}

}  // namespace landfall::report
