#include <stdexcept>

#include "tests/support/trace_builder.hpp"

namespace landfall::synthetic {
namespace {

using namespace model;

/// Whether `name` holds `word`, whatever the case of the word's first letter.
bool mentions(std::string_view name, std::string_view word) {
  std::string capital(word);
  capital.front() = static_cast<char>(capital.front() - 'a' + 'A');
  return name.find(word) != name.npos || name.find(capital) != name.npos;
}

SendMode mode_of(std::string_view name) {
  if (mentions(name, "bsend")) {
    return SendMode::buffered;
  }
  if (mentions(name, "ssend")) {
    return SendMode::synchronous;
  }
  return mentions(name, "rsend") ? SendMode::ready : SendMode::standard;
}

CollectiveShape shape_of(std::string_view name) {
  if (mentions(name, "neighbor")) {
    return CollectiveShape::neighbourhood;
  }
  if (mentions(name, "win_") || mentions(name, "file_")) {
    return mentions(name, "win_") ? CollectiveShape::window : CollectiveShape::file;
  }
  if (mentions(name, "barrier")) {
    return CollectiveShape::barrier;
  }
  if (mentions(name, "comm_")) {
    return mentions(name, "free") ? CollectiveShape::destroy : CollectiveShape::create;
  }
  if (mentions(name, "all") || mentions(name, "reduce_scatter")) {
    return CollectiveShape::all_to_all;
  }
  if (mentions(name, "scan")) {
    return CollectiveShape::prefix;
  }
  return mentions(name, "bcast") || mentions(name, "scatter") ? CollectiveShape::one_to_all
                                                              : CollectiveShape::all_to_one;
}

/// "solve:40" or "wait".
Site site_of(std::string_view frame) {
  const std::size_t colon = frame.find_last_not_of("0123456789");
  if (frame[colon] != ':') {
    return {.function = std::string(frame), .module = "libsolver.so", .offset = 0x1000};
  }
  const auto line = static_cast<std::uint32_t>(std::stoul(std::string(frame.substr(colon + 1))));
  return {std::string(frame.substr(0, colon)), "app.c", line, "app", line};
}

Rank rank_of(int peer) {
  return peer == any_source ? Rank() : Rank(static_cast<std::size_t>(peer));
}

}  // namespace

ThreadBuilder& ThreadBuilder::until(Time time) {
  now_ = std::max(now_, time);
  return *this;
}

ThreadBuilder& ThreadBuilder::line(std::uint32_t number) {
  return path("main:" + std::to_string(number));
}

std::vector<Site> frames_in(std::string_view frames) {
  constexpr std::string_view separator = " > ";
  std::vector<Site> sites;
  for (std::size_t begin = 0; begin < frames.size();) {
    const std::size_t end = std::min(frames.find(separator, begin), frames.size());
    sites.push_back(site_of(frames.substr(begin, end - begin)));
    begin = end + separator.size();
  }
  return sites;
}

ThreadBuilder& ThreadBuilder::path(std::string_view frames) {
  return path(frames_in(frames));
}

ThreadBuilder& ThreadBuilder::path(const std::vector<Site>& frames) {
  path_ = PathId();
  for (const Site& frame : frames) {
    path_ = builder_.paths_.path(path_, builder_.paths_.site(frame));
  }
  return *this;
}

ThreadBuilder& ThreadBuilder::call(std::string_view name, Time end) {
  if (end < now_ || thread_.ends_inside_call) {
    throw std::logic_error(std::string(name) + " ends before it begins");
  }
  calls_.add({now_, end}, builder_.region(name), path_);
  thread_.ends_inside_call = end == never;
  now_ = end == never ? now_ : end;
  return *this;
}

Handle ThreadBuilder::post(RequestKind kind, Message message, Time completed,
                           std::string_view name) {
  const Request row{.traits = {.kind = kind,
                               .mode = kind == RequestKind::send ? mode_of(name) : SendMode{},
                               .outcome = Outcome::pending},
                    .peer = rank_of(message.peer),
                    .tag = message.tag,
                    .communicator = message.communicator,
                    .bytes = message.bytes,
                    .completed = completed};
  return rank_.requests.add({.row = row, .posted = {index_, CallId(calls_.size() - 1)}});
}

void ThreadBuilder::block_on(Handle request) {
  RankDraft::RequestDraft& draft = rank_.requests[request];
  draft.row.traits.blocking = true;
  draft.row.traits.outcome = thread_.ends_inside_call ? Outcome::pending : Outcome::reported;
  draft.reported = draft.posted;
}

ThreadBuilder& ThreadBuilder::send(Message message, Time end, std::string_view name) {
  block_on(call(name, end).post(RequestKind::send, message, end, name));
  return *this;
}

ThreadBuilder& ThreadBuilder::recv(Message message, Time end) {
  block_on(call("MPI_Recv", end).post(RequestKind::receive, message, end, {}));
  return *this;
}

ThreadBuilder& ThreadBuilder::sendrecv(Message out, Message in, Time end) {
  send(out, end, "MPI_Sendrecv");
  block_on(post(RequestKind::receive, in, end, {}));
  return *this;
}

ThreadBuilder& ThreadBuilder::probe(Message message, Time end, std::string_view name) {
  call(name, end);
  rank_.probes.push_back(
      {{index_, CallId(calls_.size() - 1)},
       {.peer = rank_of(message.peer), .tag = message.tag, .communicator = message.communicator}});
  return *this;
}

void ThreadBuilder::join(std::string_view name, Operation operation, Handle request) {
  const Definitions& definitions = builder_.trace_.definitions;
  const std::uint64_t one = operation.bytes;
  const std::uint64_t all =
      one * definitions.groups[definitions.communicators[operation.communicator].group].size();
  Collective row{.communicator = operation.communicator,
                 .shape = shape_of(name),
                 .bytes_sent = all,
                 .bytes_received = all};
  if (row.shape == CollectiveShape::one_to_all || row.shape == CollectiveShape::all_to_one) {
    row.root = rank_of(operation.root);
    row.bytes_sent = row.root == rank_.rank ? all : 0;
    row.bytes_received = one;
    if (row.shape == CollectiveShape::all_to_one) {
      std::swap(row.bytes_sent, row.bytes_received);
    }
  }
  rank_.collectives.emplace_back(RankDraft::Place{index_, CallId(calls_.size() - 1)}, request, row);
}

ThreadBuilder& ThreadBuilder::collective(std::string_view name, Time end, Operation operation) {
  call(name, end).join(name, operation, Handle());
  return *this;
}

Handle ThreadBuilder::isend(Message message, Time completed, std::string_view name) {
  return call(name, now_ + posting_time).post(RequestKind::send, message, completed, name);
}

Handle ThreadBuilder::irecv(Message message, Time completed) {
  return call("MPI_Irecv", now_ + posting_time).post(RequestKind::receive, message, completed, {});
}

Handle ThreadBuilder::other_request(std::string_view name, Time completed) {
  const Message none{.peer = any_source, .bytes = 0, .communicator = {}};
  return call(name, now_ + posting_time).post(RequestKind::other, none, completed, {});
}

Handle ThreadBuilder::icollective(std::string_view name, Time completed, Operation operation) {
  const Message none{.peer = any_source, .bytes = 0, .communicator = operation.communicator};
  const Handle request =
      call(name, now_ + posting_time).post(RequestKind::collective, none, completed, {});
  join(name, operation, request);
  return request;
}

ThreadBuilder& ThreadBuilder::wait(const std::vector<Handle>& requests, Time end,
                                   std::string_view name) {
  const std::string_view usual = requests.size() == 1 ? "MPI_Wait" : "MPI_Waitall";
  call(name.empty() ? usual : name, end);
  for (const Handle request : requests) {
    RankDraft::RequestDraft& draft = rank_.requests[request];
    if (draft.row.completed > end) {
      throw std::logic_error("a request is reported before it completes");
    }
    draft.row.traits.outcome = end == never ? Outcome::pending : Outcome::reported;
    draft.reported = {index_, CallId(calls_.size() - 1)};
  }
  return *this;
}

ThreadBuilder& ThreadBuilder::polls(std::uint64_t count, Duration inside, Time end,
                                    std::string_view name) {
  call(name, end);
  calls_.folds.push_back({CallId(calls_.size() - 1), count, inside});
  return *this;
}

AccessHandle ThreadBuilder::begins(AccessKind kind, Message message) {
  Access row{.kind = kind, .context = message.communicator, .peer = rank_of(message.peer)};
  const bool inwards =
      kind == AccessKind::get || kind == AccessKind::read || kind == AccessKind::from_neighbour;
  (inwards ? row.bytes_in : row.bytes_out) = is_epoch(kind) ? 0 : message.bytes;
  return rank_.accesses.add({.row = row, .begun = {index_, CallId(calls_.size() - 1)}});
}

ThreadBuilder& ThreadBuilder::ends(AccessHandle access) {
  rank_.accesses[access].ended = {index_, CallId(calls_.size() - 1)};
  return *this;
}

ThreadBuilder& ThreadBuilder::pause(Duration time) {
  thread_.pauses.push_back({now_, now_ + time});
  return compute(time);
}

ThreadBuilder& ThreadBuilder::sample(const SchedulerReading& sample) {
  thread_.scheduler.push_back(sample);
  return *this;
}

}  // namespace landfall::synthetic
