// The handlers of ThreadBuilder for sends, receives, collectives and other requests.
#include "formats/otf2/read/events/thread_builder.hpp"

namespace landfall::formats::otf2 {

using namespace model;

namespace {

/// Some tools record a transfer with MPI_PROC_NULL, which is negative in every MPI.
bool is_no_process(std::uint32_t peer) {
  return static_cast<std::int32_t>(peer) < 0;
}

constexpr RequestTraits traits_of(RequestKind kind, Outcome outcome = Outcome::reported,
                                  bool is_blocking = false) {
  RequestTraits traits;
  traits.kind = kind;
  traits.outcome = outcome;
  traits.blocking = is_blocking;
  return traits;
}

Request request_of(RequestKind kind, Outcome outcome = Outcome::reported) {
  return {traits_of(kind, outcome)};
}

/// Most sends and receives have neither attribute, and keep their constant traits.
RequestTraits as_described(RequestTraits traits, const Attributes& attributes) {
  if (attributes.has(Attribute::send_mode)) [[unlikely]] {
    traits.mode = static_cast<SendMode>(attributes.get(Attribute::send_mode) & 3U);
  }
  if (attributes.has(Attribute::scattered)) [[unlikely]] {
    traits.scattered = true;
  }
  return traits;
}

Time before(Time time, std::uint64_t nanoseconds) {
  return time - Duration(std::min(nanoseconds, static_cast<std::uint64_t>(time.count())));
}

CollectiveShape shape_of(OTF2_CollectiveOp operation) {
  switch (operation) {
    case OTF2_COLLECTIVE_OP_BARRIER:
      return CollectiveShape::barrier;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
      return CollectiveShape::one_to_all;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
    case OTF2_COLLECTIVE_OP_REDUCE:
      return CollectiveShape::all_to_one;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN:
      return CollectiveShape::prefix;
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE:
    case OTF2_COLLECTIVE_OP_ALLOCATE:
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE:
      return CollectiveShape::create;
    case OTF2_COLLECTIVE_OP_DESTROY_HANDLE:
    case OTF2_COLLECTIVE_OP_DEALLOCATE:
    case OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE:
      return CollectiveShape::destroy;
    case extra_operation::neighbourhood:
      return CollectiveShape::neighbourhood;
    case extra_operation::window:
      return CollectiveShape::window;
    case extra_operation::file:
      return CollectiveShape::file;
    default:
      return CollectiveShape::all_to_all;
  }
}

}  // namespace

const Peers& ThreadBuilder::peers_on(OTF2_CommRef communicator) {
  if (communicator != newest_communicator_) {
    newest_communicator_ = communicator;
    newest_peers_ =
        context_.communicators.seen_by(state_.rank, ContextKind::communicator, communicator);
  }
  anomalies_.undefined += newest_peers_.communicator.valid() ? 0 : 1;
  return newest_peers_;
}

Peers ThreadBuilder::peers_in(const Attributes& envelope) {
  for (const auto& [name, kind] : {std::pair(Attribute::window, ContextKind::window),
                                   std::pair(Attribute::file, ContextKind::file)}) {
    if (envelope.has(name)) {
      return context_.communicators.seen_by(state_.rank, kind, envelope.get32(name));
    }
  }
  return peers_on(envelope.get32(Attribute::communicator));
}

Request ThreadBuilder::envelope(RequestTraits traits, std::uint32_t peer, OTF2_CommRef communicator,
                                std::uint32_t tag, std::uint64_t bytes) {
  const Peers& peers = peers_on(communicator);
  // In Landfall's archives such a peer is a process outside the job.
  if (peer >= peers.ranks.size() && !is_no_process(peer) && peers.communicator.valid() &&
      !context_.archive.is_own()) {
    ++anomalies_.undefined;
  }
  return {.traits = traits,
          .peer = peers[peer],
          .tag = static_cast<std::int32_t>(tag),
          .communicator = peers.communicator,
          .bytes = known_size(bytes)};
}

Request ThreadBuilder::envelope(RequestKind kind, const Attributes& attributes) {
  if (!attributes.has(Attribute::communicator)) {
    return request_of(kind);
  }
  return envelope(traits_of(kind), attributes.get32(Attribute::peer),
                  attributes.get32(Attribute::communicator), attributes.get32(Attribute::tag), 0);
}

void ThreadBuilder::add_blocking(Request&& request) {
  request.posted_in = request.reported_in = call().id;
  calls_.used_by(process_.requests.add(request));
}

void ThreadBuilder::post(RequestKey key, Request&& request) {
  request.posted_in = call().id;
  request.completed = never;
  calls_.used_by(RequestId(process_.requests.size()));
  state_.requests.post(key, request);
}

RequestId ThreadBuilder::end(RequestKey key, RequestTracker::End&& end,
                             const Attributes& attributes) {
  Request& request = end.request;
  if (request.traits.outcome != Outcome::pending ||
      (attributes.has(Attribute::awaited) && calls_.in_call())) {
    const CallTracker::Call reporter = call();
    const CallRole role = reporter.region.role;
    request.posted_in = request.reported_in = reporter.id;
    request.traits.blocking = role == CallRole::receive || role == CallRole::send_receive;
    if (request.traits.outcome == Outcome::reported &&
        (reporter.region.frees_request || attributes.has(Attribute::freed))) {
      request.traits.outcome = Outcome::freed;
    }
  }
  request.completed = never;
  if (attributes.has(Attribute::completed_before)) {
    const bool bounded = attributes.has(Attribute::completed_window);
    request.traits.timing = bounded ? Timing::bounded : Timing::exact;
    request.completed = before(now_, attributes.get(Attribute::completed_before));
    request.completed_earliest =
        before(request.completed, attributes.get(Attribute::completed_window));
  }
  const RequestId row = state_.requests.end(key, end);
  calls_.used_by(row);
  return row;
}

// The commonest records are flattened: a Request is slow to copy just after it was filled.

[[gnu::flatten]] void ThreadBuilder::send(const Attributes& attributes, std::uint32_t peer,
                                          OTF2_CommRef communicator, std::uint32_t tag,
                                          std::uint64_t bytes) {
  if (!is_no_process(peer)) {
    add_blocking(
        envelope(as_described(traits_of(RequestKind::send, Outcome::reported, true), attributes),
                 peer, communicator, tag, bytes));
  }
}

[[gnu::flatten]] void ThreadBuilder::recv(const Attributes& /*attributes*/, std::uint32_t peer,
                                          OTF2_CommRef communicator, std::uint32_t tag,
                                          std::uint64_t bytes) {
  if (!is_no_process(peer)) {
    add_blocking(envelope(traits_of(RequestKind::receive, Outcome::reported, true), peer,
                          communicator, tag, bytes));
  }
}

[[gnu::flatten]] void ThreadBuilder::isend(const Attributes& attributes, std::uint32_t peer,
                                           OTF2_CommRef communicator, std::uint32_t tag,
                                           std::uint64_t bytes, RequestKey key) {
  if (!is_no_process(peer)) {
    post(key, envelope(as_described(traits_of(RequestKind::send, Outcome::pending), attributes),
                       peer, communicator, tag, bytes));
  }
}

[[gnu::flatten]] void ThreadBuilder::isend_complete(const Attributes& attributes, RequestKey key) {
  end(key, {.request = request_of(RequestKind::send)}, attributes);
}

[[gnu::flatten]] void ThreadBuilder::irecv_request(const Attributes& attributes, RequestKey key) {
  post(key, {.traits = as_described(traits_of(RequestKind::receive, Outcome::pending), attributes),
             .tag = any_tag});
}

[[gnu::flatten]] void ThreadBuilder::irecv(const Attributes& attributes, std::uint32_t peer,
                                           OTF2_CommRef communicator, std::uint32_t tag,
                                           std::uint64_t bytes, RequestKey key) {
  end(key,
      {.request = envelope(traits_of(RequestKind::receive), peer, communicator, tag, bytes),
       .no_transfer = is_no_process(peer)},
      attributes);
}

void ThreadBuilder::request_test(const Attributes& attributes, RequestKey key) {
  if (!context_.archive.is_own()) {
    return;  // For other tools it is a Test that found the request incomplete.
  }
  const Outcome outcome = attributes.has(Attribute::freed) ? Outcome::freed : Outcome::pending;
  if (attributes.has(Attribute::operation)) {
    return end_collective(key, collective(attributes), outcome, attributes);
  }
  Request request = envelope(RequestKind::receive, attributes);
  request.traits.outcome = outcome;
  end(key,
      {.request = request, .knows_kind = false, .no_transfer = attributes.has(Attribute::dropped)},
      attributes);
}

void ThreadBuilder::request_cancelled(const Attributes& attributes, RequestKey key) {
  end(key, {.request = request_of(RequestKind::other, Outcome::cancelled), .knows_kind = false},
      attributes);
}

Collective ThreadBuilder::collective(OTF2_CollectiveOp operation, const Peers& peers,
                                     std::uint32_t root, std::uint64_t sent, std::uint64_t received,
                                     const Attributes& attributes) const {
  Collective row{.communicator = peers.communicator,
                 .shape = shape_of(operation),
                 .bytes_sent = known_size(sent),
                 .bytes_received = known_size(received)};
  if (row.shape == CollectiveShape::one_to_all || row.shape == CollectiveShape::all_to_one) {
    row.root = root == OTF2_COLLECTIVE_ROOT_SELF ? state_.rank : peers[root];
  }
  // Other tools, and version 1, do not say whether a rank's share to itself is in its volume.
  if (operation >= OTF2_COLLECTIVE_OP_ALLGATHER && operation <= OTF2_COLLECTIVE_OP_ALLTOALL &&
      catalog().marks_in_place) {
    row.shares = attributes.has(Attribute::in_place) ? Shares::other_members : Shares::all_members;
  }
  return row;
}

Collective ThreadBuilder::collective(const Attributes& attributes) {
  return collective(static_cast<OTF2_CollectiveOp>(attributes.get(Attribute::operation)),
                    peers_in(attributes), attributes.get32(Attribute::peer),
                    attributes.get(Attribute::bytes_sent),
                    attributes.get(Attribute::bytes_received), attributes);
}

void ThreadBuilder::collective_end(const Attributes& attributes, OTF2_CollectiveOp operation,
                                   OTF2_CommRef communicator, std::uint32_t root,
                                   std::uint64_t sent, std::uint64_t received) {
  // EZTrace writes this record for a nonblocking collective in some later Wait, or never. Dropping
  // it on every rank keeps the other collectives in the same order on all of them.
  const CallRole role = calls_.in_call() ? calls_.current().region.role : CallRole::other;
  if (role == CallRole::wait_all || role == CallRole::wait_any || role == CallRole::test) {
    return;
  }
  Collective row = collective(operation, peers_on(communicator), root, sent, received, attributes);
  if (row.communicator.valid()) {
    row.call = call().id;
    process_.collectives.add(row);
    const bool waits_for_all = operation == OTF2_COLLECTIVE_OP_BARRIER ||
                               (operation == OTF2_COLLECTIVE_OP_ALLREDUCE && row.bytes_sent > 0);
    in_synchronising_call_ = state_.synchronising_calls.size() < most_synchronising_calls &&
                             waits_for_all && calls_.in_call() &&
                             row.communicator == context_.communicators.of_all_ranks();
  }
}

void ThreadBuilder::collective_request(const Attributes& /*attributes*/, RequestKey key) {
  post(key, request_of(RequestKind::collective, Outcome::pending));
}

void ThreadBuilder::collective_complete(const Attributes& attributes, OTF2_CollectiveOp operation,
                                        OTF2_CommRef communicator, std::uint32_t root,
                                        std::uint64_t sent, std::uint64_t received,
                                        RequestKey key) {
  end_collective(key,
                 collective(operation, peers_on(communicator), root, sent, received, attributes),
                 Outcome::reported, attributes);
}

void ThreadBuilder::end_collective(RequestKey key, Collective row, Outcome outcome,
                                   const Attributes& attributes) {
  Request request = request_of(RequestKind::collective, outcome);
  request.communicator = row.communicator;
  row.request = end(key, {.request = request}, attributes);
  if (row.request.valid() && row.communicator.valid()) {
    // The newest call keeps the column in order. derive_completions changes it to the posting call.
    row.call = CallId(process_.calls.size()).previous();
    process_.collectives.add(row);
  }
}

void ThreadBuilder::parameter_string(const Attributes& attributes, OTF2_ParameterRef parameter,
                                     OTF2_StringRef value) {
  const std::optional<Parameter> meaning = catalog().parameters[parameter];
  if (!meaning) {
    return;
  }
  const std::string& kind = context_.definitions.strings[value];
  const RequestKey key = attributes.get(Attribute::request);
  switch (*meaning) {
    case Parameter::request_posted:
      post(key, request_of(kind == "collective" ? RequestKind::collective : RequestKind::other,
                           Outcome::pending));
      break;
    case Parameter::request_reported:
      if (kind == "collective") {
        end_collective(key, collective(attributes), Outcome::reported, attributes);
      } else {
        end(key, {.request = request_of(RequestKind::other)}, attributes);
      }
      break;
    case Parameter::skipped:
      kind == "other" ? skip_epochs(attributes) : add_skipped(attributes, kind);
      break;
    case Parameter::total:
      add_total(attributes);
      break;
    case Parameter::collective:
      if (Collective row = collective(attributes); row.communicator.valid()) {
        row.call = call().id;
        process_.collectives.add(row);
      }
      break;
    case Parameter::neighbour:
      add_neighbour(attributes);
      break;
    case Parameter::sample:  // It has a number, not a string.
      break;
  }
}

void ThreadBuilder::add_skipped(const Attributes& attributes, const std::string& kind) {
  const Peers peers = peers_in(attributes);
  Skipped entry{.time = before(now_, attributes.get(Attribute::posted_before)),
                .kind = RequestKind::collective,
                .communicator = peers.communicator,
                .count = attributes.get(Attribute::count, 1)};
  if (kind != "collective") {
    entry.kind = kind == "send" ? RequestKind::send : RequestKind::receive;
    entry.peer = peers[attributes.get32(Attribute::peer)];
    entry.tag = static_cast<std::int32_t>(attributes.get32(Attribute::tag));
    entry.truncated = entry.kind == RequestKind::receive && attributes.has(Attribute::truncated);
  }
  if (entry.communicator.valid()) {
    process_.skipped.push_back(entry);
  }
}

}  // namespace landfall::formats::otf2
