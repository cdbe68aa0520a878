#include "formats/otf2/write/thread_converter.hpp"

#include <array>
#include <utility>

namespace landfall::formats::otf2::write {

namespace {

using journal::Kind;
using journal::Operation;
using journal::RecordType;

/// No call begins more operations than MPI_Sendrecv.
constexpr std::size_t most_begun = 2;

/// Whether it may be on a window or a file.
bool may_concern_a_handle(const Operation& operation) {
  return operation.kind == Kind::collective || operation.kind == Kind::access;
}

}  // namespace

ThreadConverter::ThreadConverter(const journal::ThreadReader& reader,
                                 std::span<const journal::StackSample> samples, EventWriter& events,
                                 journal::ClockMap& clock, const RankIds& ids)
    : reader_(reader),
      events_(events),
      clock_(clock),
      ids_(ids),
      operations_(events, clock, ids),
      accesses_(events, ids),
      polls_(events, clock),
      ranges_and_files_(events, clock, ids),
      samples_(samples, events, clock, ids) {}

void ThreadConverter::require(bool condition) const {
  if (!condition) [[unlikely]] {
    throw journal::Error(reader_.path(), "a record is garbled");
  }
}

RankIds::Site ThreadConverter::site(std::uint64_t number) const {
  require(number < ids_.sites.size());
  return ids_.sites[number];
}

void ThreadConverter::operator()(const journal::Enter& record) {
  enter(record.site, record.time);
}

void ThreadConverter::enter(std::uint64_t site_number, journal::Tick time) {
  leave();
  if (!polls_.empty()) {
    polls_.write_until();
  }
  site_ = site(site_number);
  stage_ = Stage::entered;
  enter_ = time;
}

void ThreadConverter::operator()(const journal::Return& record) {
  require(stage_ == Stage::entered);
  if (record.type == RecordType::withdrawn) [[unlikely]] {
    return forget_call();
  }
  stage_ = Stage::returned;
  latest_ = enter_ + record.duration;
  return_ns_ = clock_(latest_);
  if (record.type == RecordType::failed) {
    begun_.clear();
    announced_.clear();
  }
  write_start();
}

void ThreadConverter::write_start() {
  events_.move_to(clock_(enter_));
  if (is_in_gap_) [[unlikely]] {
    switch_in_gap(OTF2_MEASUREMENT_ON);
  }
  events_.set_site(site_.calling_context);
  events_.write(OTF2_EvtWriter_Enter, site_.region);
  for (const Operation& operation : begun_) {
    if (operation.kind == Kind::send) {
      operations_.send(operation);
    } else if (operation.kind == Kind::collective) {
      operations_.collective_begin(operation);
    }
    if (may_concern_a_handle(operation)) {
      accesses_.begin(operation);
    }
  }
}

void ThreadConverter::end_operations() {
  for (const Operation& operation : begun_) {
    if (operation.kind == Kind::collective) {
      operations_.collective_end(operation);
    }
    if (may_concern_a_handle(operation)) {
      accesses_.end(operation);
    }
  }
  if (probed_) {
    operations_.set_envelope(*probed_);
  }
  if (is_scattered_) {
    events_.set_flag(Attribute::scattered);
  }
  if (from_any_source_) {
    events_.set_flag(Attribute::any_source);
  }
}

void ThreadConverter::move_to_return() {
  events_.move_to(return_ns_);
}

void ThreadConverter::operator()(const Operation& record) {
  require(record.kind <= Kind::access &&
          (record.mode <= journal::SendMode::ready || record.kind == Kind::access) &&
          record.communicator < ids_.communicators.size() &&
          (!may_concern_a_handle(record) || accesses_.is_valid(record)));
  if (record.type == RecordType::described) {
    described_ = record;
    if (stage_ == Stage::entered) {
      announced_.push_back(record);
    }
  } else if (record.type == RecordType::begun) {
    require(stage_ == Stage::entered && begun_.size() < most_begun);
    begun_.push_back(record);
    note_source(record);
  } else if (record.kind == Kind::access) {
    require(stage_ == Stage::returned);
    accesses_.did(record, return_ns_);
  } else if (record.kind == Kind::probe) {
    require(stage_ == Stage::returned);
    probed_ = record;
  } else {
    require(stage_ == Stage::returned);
    move_to_return();
    operations_.receive(record);
  }
}

void ThreadConverter::operator()(const journal::Posted& record) {
  // Postings come before any other result, so they stand at the call's start, as Score-P's do.
  require(stage_ == Stage::returned);
  if (std::exchange(is_scattered_, false)) {
    events_.set_flag(Attribute::scattered);
  }
  operations_.posted(record.request, described_);
  note_source(described_);
  accesses_.posted(record.request);
  ++request_balance_;
  if (described_.kind == Kind::send && posted_sends_ < announced_.size()) {
    ++posted_sends_;
  }
}

void ThreadConverter::operator()(const journal::Reported& record) {
  require(stage_ == Stage::returned && record.kind <= Kind::other &&
          record.outcome <= journal::Outcome::freed && !ids_.communicators.empty());
  move_to_return();
  RequestEnd end{record.request, described_, record.completed, not_before_};
  end.operation.kind = record.kind;
  operations_.reported(end, record.outcome);
  if (record.kind >= Kind::collective && record.outcome == journal::Outcome::reported) {
    accesses_.reported(record.request);
  }
  not_before_ = 0;
  --request_balance_;
}

void ThreadConverter::operator()(const journal::Scattered& /*record*/) {
  require(stage_ == Stage::returned);
  is_scattered_ = true;
}

void ThreadConverter::note_source(const Operation& operation) {
  from_any_source_ =
      from_any_source_ || (operation.kind == Kind::receive && operation.peer == journal::any);
}

void ThreadConverter::leave() {
  if (stage_ == Stage::outside) {
    return ranges_and_files_.has_run() ? ranges_and_files_.write_run() : void();
  }
  require(stage_ == Stage::returned);
  move_to_return();
  end_operations();
  events_.write(OTF2_EvtWriter_Leave, site_.region);
  if (is_in_gap_) [[unlikely]] {
    switch_in_gap(OTF2_MEASUREMENT_OFF);
  }
  forget_call();
}

void ThreadConverter::switch_in_gap(OTF2_MeasurementMode mode) {
  events_.set_flag(Attribute::dropped);
  events_.write(OTF2_EvtWriter_MeasurementOnOff, mode);
}

void ThreadConverter::operator()(const journal::Gap& record) {
  const bool begins = record.type == RecordType::gap_begins;
  write_samples_until(record.begin);
  samples_.skip_until(record.end);
  move_between_calls(begins ? record.begin : record.end);
  polls_.write_until();
  switch_in_gap(begins ? OTF2_MEASUREMENT_OFF : OTF2_MEASUREMENT_ON);
  accesses_.forget_open_transfers();
  is_in_gap_ = begins;
  gap_ = record;
}

void ThreadConverter::forget_call() {
  stage_ = Stage::outside;
  begun_.clear();
  announced_.clear();
  posted_sends_ = 0;
  probed_.reset();
  is_scattered_ = from_any_source_ = false;
  for (const journal::Pause& pause : pauses_) {
    write_pause(pause);
  }
  pauses_.clear();
}

void ThreadConverter::move_between_calls(journal::Tick time) {
  leave();
  polls_.write_until(clock_(time));
  events_.move_to(clock_(time));
}

void ThreadConverter::write_samples_until(journal::Tick time) {
  while (const std::optional<journal::Tick> next = samples_.next_until(time)) {
    move_between_calls(*next);
    samples_.write_next();
  }
}

void ThreadConverter::operator()(const journal::Moment& record) {
  if (record.type == RecordType::bounded) {
    not_before_ = record.time;
    return;
  }
  move_between_calls(record.time);
  events_.write(OTF2_EvtWriter_MeasurementOnOff,
                static_cast<OTF2_MeasurementMode>(record.type == RecordType::recording_on
                                                      ? OTF2_MEASUREMENT_ON
                                                      : OTF2_MEASUREMENT_OFF));
}

void ThreadConverter::operator()(const journal::Polls& record) {
  leave();
  polls_.add(record, site(record.site));
  latest_ = std::max(latest_, record.last_return);
}

[[gnu::noinline]] void ThreadConverter::operator()(const journal::RangeEdge& record) {
  leave();
  polls_.write_until();
  require(ranges_and_files_.is_valid(record));
  ranges_and_files_.write(record);
}

[[gnu::noinline]] void ThreadConverter::operator()(const journal::Fold& record) {
  if (!ranges_and_files_.has_run()) {
    leave();
    polls_.write_until();
  }
  require(ranges_and_files_.is_valid(record));
  ranges_and_files_.add(record);
  if (record.key.kind == journal::FoldKind::poll) {
    latest_ = std::max(latest_, record.last_return);
  }
}

void ThreadConverter::operator()(const journal::Pause& record) {
  if (stage_ != Stage::outside) {
    pauses_.push_back(record);
    return;
  }
  leave();
  polls_.write_until(clock_(record.begin));
  write_pause(record);
}

void ThreadConverter::write_pause(const journal::Pause& pause) {
  events_.move_to(clock_(pause.begin));
  events_.write(OTF2_EvtWriter_BufferFlush, std::max(events_.now(), clock_(pause.end)));
}

void ThreadConverter::operator()(const journal::SchedulerReading& record) {
  static constexpr std::array<OTF2_Type, 5> types{
      OTF2_TYPE_UINT64, OTF2_TYPE_UINT64, OTF2_TYPE_UINT64, OTF2_TYPE_UINT64, OTF2_TYPE_UINT64};
  const std::array<OTF2_MetricValue, 5> values{
      {{.unsigned_int = record.cpu_ns},
       {.unsigned_int = record.run_queue_ns},
       {.unsigned_int = record.involuntary_switches},
       {.unsigned_int = record.migrations},
       {.unsigned_int = std::uint64_t{record.process_cpu_us} * 1000}}};
  write_samples_until(record.time);
  move_between_calls(record.time);
  events_.write(OTF2_EvtWriter_Metric, scheduler_metric, std::uint8_t{types.size()}, types.data(),
                values.data());
}

void ThreadConverter::operator()(const journal::Sample& record) {
  require(record.activity <= journal::Activity::tracer);
  const auto context = record.site != journal::Sample::no_site
                           ? std::optional(site(record.site).calling_context)
                           : std::nullopt;
  move_between_calls(record.time);
  samples_.write(record.time, record.weight_ns, record.activity, context);
}

void ThreadConverter::operator()(const journal::Skipped& record) {
  require(stage_ != Stage::entered && !ids_.communicators.empty() &&
          (described_.kind != Kind::access || described_.access() == journal::AccessOp::post ||
           described_.access() == journal::AccessOp::start));
  if (is_in_gap_ || stage_ == Stage::outside) {
    leave();  // Its place in a gap can lie long after the call before it.
  }
  polls_.write_until();
  if (stage_ == Stage::returned) {
    move_to_return();
  }
  operations_.skipped(described_, record);
}

[[gnu::flatten]] bool ThreadConverter::convert_records() {
  if (!reader_.for_each(*this)) {
    return false;
  }
  const journal::HeadSnapshot& head = reader_.head();
  if (stage_ != Stage::entered && head.poll_enter > latest_ && head.poll_enter <= reader_.cut()) {
    enter(head.poll_site, head.poll_enter);
  }
  return true;
}

void ThreadConverter::finish(const ThreadEnding& ending) {
  if (stage_ == Stage::entered) {
    while (samples_.next_until(enter_)) {
      samples_.write_next();
    }
    leave_unfinished(ending.ns, ending.awaited);
  } else {
    // The journal can end between a call's Return and its postings, though their messages were
    // sent.
    const std::vector<RequestEnd> unrecorded = post_in_place(unposted_sends());
    leave();
    polls_.write_until();
    write_samples_until(ending.ns != 0 ? clock_.last_tick_at(ending.ns) : latest_);
    write_left_open(unrecorded, false);
  }
  ranges_and_files_.finish(ending.ns);
  write_left_open(ending.others, false);
  for (const journal::Total& total : ending.totals) {
    const journal::Tick end = std::max({latest_, enter_, total.inside});
    operations_.total(total, clock_(end) - clock_(end - total.inside));
  }
}

std::vector<RequestEnd> ThreadConverter::post_in_place(const std::vector<Operation>& operations) {
  journal::RequestNumber number = std::uint64_t{1} << 63 | events_.location();
  std::vector<RequestEnd> requests;
  for (const Operation& operation : operations) {
    operations_.posted(++number, operation);
    requests.push_back({number, operation});
  }
  return requests;
}

std::vector<Operation> ThreadConverter::unposted_sends() const {
  return {announced_.begin() + static_cast<std::ptrdiff_t>(posted_sends_), announced_.end()};
}

void ThreadConverter::leave_unfinished(std::uint64_t ns, std::span<const RequestEnd> awaited) {
  write_start();
  std::vector<Operation> under_way = unposted_sends();
  for (const Operation& operation : begun_) {
    if (operation.kind == Kind::receive) {
      under_way.push_back(operation);
    } else if (operation.kind == Kind::probe) {
      probed_ = operation;
    }
  }
  const std::vector<RequestEnd> begun = post_in_place(under_way);
  events_.move_to(ns);
  write_left_open(awaited, true);
  write_left_open(begun, true);
  end_operations();
  events_.set_flag(Attribute::unfinished);
  events_.write(OTF2_EvtWriter_Leave, site_.region);
}

void ThreadConverter::write_left_open(std::span<const RequestEnd> requests, bool awaited) {
  for (const RequestEnd& request : requests) {
    if (request.completed != 0) {
      events_.move_to(clock_(request.completed));
    }
    if (awaited) {
      events_.set_flag(Attribute::awaited);
    }
    operations_.left_open(request);
  }
}

}  // namespace landfall::formats::otf2::write
