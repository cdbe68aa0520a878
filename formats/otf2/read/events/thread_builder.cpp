#include "formats/otf2/read/events/thread_builder.hpp"

#include <filesystem>
#include <utility>

#include "formats/otf2/read/check/limits.hpp"
#include "formats/otf2/read/events/completions.hpp"

namespace landfall::formats::otf2 {

using namespace model;

namespace {

/// Rows outside the window are dropped after this many new calls plus the number of rows kept last
/// time. That keeps the tables in the cache, at a constant cost for each row.
constexpr std::size_t calls_between_drops = 4096;

/// The members that the scheduler's metric class has had in every version.
constexpr std::uint8_t counters_in_a_reading = 4;

Duration duration_of(std::uint64_t nanoseconds, Duration longest) {
  return Duration(std::min(nanoseconds, static_cast<std::uint64_t>(longest.count())));
}

/// How many calls or entries a Leave ends.
std::uint32_t count_of(const Attributes& attributes) {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(attributes.get(Attribute::count, 1), UINT32_MAX));
}

}  // namespace

ThreadBuilder::ThreadBuilder(const ReadingContext& context, ProcessState& state, std::string file)
    : context_(context),
      state_(state),
      process_(state.process),
      thread_(process_.threads.emplace_back()),
      file_(std::move(file)),
      calls_(process_),
      regions_(thread_.levels, context.window),
      file_calls_(thread_.file_calls, context.window),
      calls_at_next_drop_(2 * process_.calls.size() + calls_between_drops) {
  thread_.calls.first = CallId(process_.calls.size());
}

void ThreadBuilder::enter(const Attributes& attributes, OTF2_RegionRef region) {
  PathId path;
  if (attributes.has(Attribute::site)) {
    path = catalog().contexts[attributes.get32(Attribute::site)].path;
  } else if (attributes.source_line() != OTF2_UNDEFINED_SOURCE_CODE_LOCATION) {
    path = catalog().source_lines[attributes.source_line()];
  }
  if (const KnownRegion& known = catalog().regions[region];
      regions_.depth() > 0 && !attributes.has(Attribute::site) &&
      (known.role != CallRole::not_mpi || known.file_operation)) {
    const PathId around = regions_.path(state_.paths);
    path = path.valid() ? state_.paths.add({.parent = around, .line = path}) : around;
  }
  enter_region(region, path);
}

void ThreadBuilder::calling_context_enter(const Attributes& /*attributes*/,
                                          OTF2_CallingContextRef context,
                                          std::uint32_t /*unwind_distance*/) {
  const KnownContext& known = catalog().contexts[context];
  enter_region(known.region, catalog().contexts[known.parent].path);
}

void ThreadBuilder::enter_region(OTF2_RegionRef ref, PathId path) {
  const KnownRegion& region = catalog().regions[ref];
  if (region.role != CallRole::not_mpi) {
    if (process_.calls.size() >= calls_at_next_drop_ && !context_.window.contains(now_) &&
        !calls_.in_call()) {
      drop_rows_outside_window();
    }
    calls_.enter(region, path, now_);
  } else if (region.file_operation) {
    file_calls_.enter(region.id, *region.file_operation, path, now_);
  } else if (region.id.valid()) {
    thread_.is_instrumented =
        thread_.is_instrumented || region.source == RangeSource::none || !context_.archive.is_own();
    regions_.enter(region.id, now_);
    enforce(limit::nesting, regions_.depth(), file_);
  } else if (!region.is_ignored) {
    ++anomalies_.undefined;
  }
}

void ThreadBuilder::leave(const Attributes& attributes, OTF2_RegionRef region) {
  const KnownRegion& known = catalog().regions[region];
  if (known.role != CallRole::not_mpi) {
    const CallId call = calls_.leave(known.id, now_);
    if (call.valid()) {
      describe_call(call, attributes);
    }
  } else if (known.file_operation) {
    file_calls_.note_file(posix_file_of(attributes.get32(Attribute::file)));
    file_calls_.leave(now_, std::max(count_of(attributes), 1U));
  } else if (known.id.valid()) {
    regions_.leave(known.id, now_, count_of(attributes));
  } else if (!known.is_ignored) {
    ++anomalies_.undefined;
  }
}

void ThreadBuilder::calling_context_leave(const Attributes& attributes,
                                          OTF2_CallingContextRef context) {
  leave(attributes, catalog().contexts[context].region);
}

void ThreadBuilder::calling_context_sample(const Attributes& /*attributes*/,
                                           OTF2_CallingContextRef context,
                                           std::uint32_t /*unwind_distance*/,
                                           OTF2_InterruptGeneratorRef generator) {
  // Score-P writes a sample without a context where it suspends a thread, so no gap is measured
  // across it.
  if (context == OTF2_UNDEFINED_CALLING_CONTEXT) {
    last_foreign_sample_.reset();
  } else if (state_.sample_period.note(generator, catalog().sample_intervals[generator], now_,
                                       last_foreign_sample_) &&
             context_.window.contains(now_) && !calls_.in_call()) {
    thread_.samples.push_back({.time = now_, .frame = catalog().contexts[context].path});
  }
}

void ThreadBuilder::describe_call(CallId call, const Attributes& attributes) {
  if (attributes.get(Attribute::polls) > 0) {
    process_.calls.folds.push_back(
        {call, attributes.get(Attribute::polls),
         duration_of(attributes.get(Attribute::poll_time), process_.calls.range(call).length())});
  }
  if (attributes.has(Attribute::communicator)) {
    const Request probed = envelope(RequestKind::receive, attributes);
    if (probed.communicator.valid()) {
      process_.probes.push_back({call, probed.peer, probed.tag, probed.communicator});
    }
  }
  if (attributes.has(Attribute::scattered) || attributes.has(Attribute::any_source)) {
    Requests& requests = process_.requests;
    for (RequestId id(requests.size());
         id.index() > 0 && requests.posted_in[id.previous()] == call;) {
      id = id.previous();
      RequestTraits& traits = requests.traits[id];
      traits.scattered = traits.scattered || attributes.has(Attribute::scattered);
      traits.any_source = attributes.has(Attribute::any_source) && traits.kind != RequestKind::send;
    }
  }
  if (std::exchange(in_synchronising_call_, false)) {
    state_.synchronising_calls.push_back(process_.calls.range(call));
  }
  unfinished_ = attributes.has(Attribute::unfinished) ? call : CallId();
}

[[gnu::noinline]] CallTracker::Call ThreadBuilder::add_unnamed_call() {
  const KnownRegion& unnamed = catalog().unnamed_call;
  return {process_.calls.add({now_, now_}, unnamed.id, PathId()), unnamed};
}

void ThreadBuilder::drop_rows_outside_window() {
  thread_.calls.last = CallId(process_.calls.size());
  derive_completions(process_, state_.timing);
  state_.accesses.renumber(drop_accesses_outside(process_, context_.window));
  RequestTracker& requests = state_.requests;
  requests.renumber(drop_outside(process_, context_.window, requests.unresolved()));
  unfinished_ = CallId();
  const std::size_t kept = process_.calls.size() + process_.requests.size() +
                           process_.accesses.size() + process_.skipped.size();
  calls_at_next_drop_ = process_.calls.size() + kept + calls_between_drops;
  // The tracer writes samples only with the scheduler's next reading, so earlier ones may follow
  // until then.
  const Time known_until = thread_.scheduler.empty() ? now_ : thread_.scheduler.back().time;
  past_window_ = !context_.wants_totals && known_until > context_.window.end &&
                 !requests.awaits_one_posted_by(context_.window.end);
}

void ThreadBuilder::buffer_flush(const Attributes& /*attributes*/, Ticks stop) {
  Rows<TimeRange>& pauses = thread_.pauses;
  const Time begin = pauses.empty() ? now_ : std::max(now_, pauses.back().end);
  const TimeRange pause{begin, context_.timebase(stop)};
  if (pause.begin <= pause.end && touches(pause, context_.window)) {
    pauses.push_back(pause);
  }
}

void ThreadBuilder::measurement_on_off(const Attributes& attributes, OTF2_MeasurementMode mode) {
  if (!attributes.has(Attribute::dropped)) {
    state_.switches.push_back({now_, mode != OTF2_MEASUREMENT_OFF});
  }
}

void ThreadBuilder::add_total(const Attributes& attributes) {
  const KnownRegion& region = catalog().regions[attributes.get32(Attribute::region)];
  if (context_.wants_totals && region.id.valid()) {
    process_.whole_run.push_back({region.id,
                                  catalog().contexts[attributes.get32(Attribute::site)].path,
                                  attributes.get(Attribute::count),
                                  duration_of(attributes.get(Attribute::total_time), never / 1024),
                                  known_size(attributes.get(Attribute::bytes_sent))});
  }
}

void ThreadBuilder::metric(const Attributes& /*attributes*/, OTF2_MetricRef metric,
                           std::uint8_t count, const OTF2_Type* /*types*/,
                           const OTF2_MetricValue* values) {
  Rows<SchedulerReading>& samples = thread_.scheduler;
  // The nearest sample on either side of the window stays, since only differences have meaning.
  if (metric != catalog().cpu_metric || count < counters_in_a_reading ||
      (!samples.empty() && samples.back().time > context_.window.end)) {
    return;
  }
  if (now_ < context_.window.begin) {
    samples.clear();
  }
  samples.push_back(
      {now_, duration_of(values[0].unsigned_int, never), duration_of(values[1].unsigned_int, never),
       values[2].unsigned_int, values[3].unsigned_int,
       count > counters_in_a_reading ? duration_of(values[4].unsigned_int, never) : Duration()});
}

void ThreadBuilder::parameter_unsigned(const Attributes& attributes, OTF2_ParameterRef parameter,
                                       std::uint64_t value) {
  const Time time = now_ - duration_of(attributes.get(Attribute::taken_before), now_);
  const std::uint64_t activity = attributes.get(Attribute::activity);
  if (catalog().parameters[parameter] != Parameter::sample || !context_.window.contains(time) ||
      activity > static_cast<std::uint64_t>(Sample::Activity::tracer)) {
    return;
  }
  thread_.samples.push_back({time,
                             std::chrono::round<Sample::Weight>(
                                 duration_of(value, Sample::Weight::max() - Sample::Weight(1))),
                             attributes.has(Attribute::site)
                                 ? catalog().contexts[attributes.get32(Attribute::site)].path
                                 : PathId(),
                             static_cast<Sample::Activity>(activity)});
}

void ThreadBuilder::program_begin(const Attributes& /*attributes*/, OTF2_StringRef name,
                                  std::uint32_t /*count*/, const OTF2_StringRef* /*arguments*/) {
  state_.program = std::filesystem::path(context_.definitions.text(name)).filename().string();
}

void ThreadBuilder::unknown(const Attributes& /*attributes*/) {
  ++anomalies_.unknown;
}

Anomalies ThreadBuilder::finish(Time time) {
  now_ = std::max(now_, time);
  regions_.finish(now_);
  thread_.calls.last = CallId(process_.calls.size());
  thread_.ends_inside_call =
      calls_.finish(now_) || (unfinished_.valid() && unfinished_.next() == thread_.calls.last);
  state_.requests.end_thread();
  state_.accesses.end_thread();
  anomalies_.unpaired = calls_.unpaired();
  return anomalies_;
}

}  // namespace landfall::formats::otf2
