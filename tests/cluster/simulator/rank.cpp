#include "tests/cluster/simulator/rank.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "tests/cluster/simulator/collectives.hpp"
#include "tests/cluster/simulator/noise.hpp"

namespace landfall::cluster {
namespace {

/// No program uses it, so a collective's messages match only each other.
constexpr int collective_tag = -2;

}  // namespace

Job::Job(const Scenario& scenario, bool records_events)
    : scenario(scenario),
      records_events(records_events),
      network(scenario.machine),
      messages(scenario.machine, network) {
  run.records.resize(scenario.ranks());
  Members& world = run.communicators.emplace_back(scenario.ranks());
  std::iota(world.begin(), world.end(), 0);
}

Rank::Rank(Job& job, int number, void (*program)(Rank&))
    : job_(job), record_(job.run.records[number]), world_{0, number, job.scenario.ranks()} {
  const Noise& noise = scenario().noise;
  const int host = scenario().machine.host_of_rank[number];
  steady_noise_ = noise.of_rank * uniform(noise.seed, Draw::rank, {number}) +
                  noise.of_host * uniform(noise.seed, Draw::host, {host});
  for (const Slowing& slowing : scenario().slowings) {
    if (slowing.ranks.contains(number)) {
      slowings_.push_back(&slowing);
    }
  }
  fiber_ = boost::context::fiber([this, program](boost::context::fiber&& scheduler) {
    scheduler_ = std::move(scheduler);
    live(program);
    return std::move(scheduler_);
  });
  job_.network.at(0, [this] { resume(); });
}

void Rank::live(void (*program)(Rank&)) {
  enter("MPI_Init", 1);
  barrier(*this, world_);
  leave(true);
  record_.init_returned = clock_;
  record_.computing = 0;
  program(*this);
  constexpr int last_line = 999;
  enter("MPI_Finalize", last_line);
  record_.finalize_entered = clock_;
  barrier(*this, world_);
  leave(true);
}

void Rank::resume() {
  fiber_ = std::move(fiber_).resume();
}

void Rank::suspend() {
  scheduler_ = std::move(scheduler_).resume();
}

/// Lets the rest of the job reach this rank's time.
void Rank::catch_up() {
  if (clock_ > job_.network.now()) {
    job_.network.at(clock_, [this] { resume(); });
    suspend();
  }
}

bool Rank::next_step() {
  stretches_in_step_ = jitters_in_step_ = 0;
  return ++step_ <= scenario().program.steps;
}

void Rank::note(RankEvent event) {
  if (job_.records_events) {
    event.time = clock_;
    record_.events.push_back(event);
  }
}

void Rank::call(std::string_view function, const Body& body, int line) {
  note({.type = RankEvent::Type::enter_function, .name = function, .line = line});
  body();
  note({RankEvent::Type::leave_function});
}

void Rank::compute(std::string_view function, double share, int line) {
  job_.shares[function] += share;
  compute_for(function, share * scenario().program.work, line);
}

void Rank::compute_for(std::string_view function, double seconds, int line) {
  const Noise& noise = scenario().noise;
  const int stretch = stretches_in_step_++;
  const double draw = uniform(noise.seed, Draw::stretch, {number(), step_, stretch});
  double factor =
      1 + steady_noise_ + noise.of_stretch * (noise.has_long_tail ? -std::log1p(-draw) / 2 : draw);
  for (const Slowing* slowing : slowings_) {
    if (step_ >= slowing->first_step &&
        (slowing->function.empty() || slowing->function == function)) {
      factor *= slowing->factor + slowing->growth * (step_ - slowing->first_step);
    }
  }
  const Pauses& pauses = scenario().pauses;
  const bool is_paused =
      uniform(noise.seed, Draw::pause, {number(), step_, stretch}) * scenario().program.work <
      pauses.chance * seconds;
  const double length = seconds * factor + (is_paused ? pauses.seconds : 0);
  record_.computing += length;
  call(
      function, [&] { clock_ += length; }, line);
}

double Rank::jittered(double seconds) {
  const Noise& noise = scenario().noise;
  const double draw = uniform(noise.seed, Draw::call, {number(), step_, jitters_in_step_++});
  return seconds * (1 + noise.of_call * draw);
}

void Rank::enter(std::string_view call, int line) {
  const double gap = jittered(scenario().machine.call_gap);
  clock_ += gap;
  record_.computing += gap;
  calls_.push_back({clock_});
  note({.type = RankEvent::Type::enter_call, .name = call, .line = line});
}

void Rank::leave(bool drives_progress, bool is_from_any_source) {
  calls_.back().left = clock_;
  calls_.back().drives_progress = drives_progress;
  note({.type = RankEvent::Type::leave_call, .is_from_any_source = is_from_any_source});
}

OperationPointer Rank::post_send(const Communicator& communicator, int to, int tag, Bytes bytes) {
  const Machine& machine = scenario().machine;
  const double copy =
      bytes <= machine.eager_limit ? static_cast<double>(bytes) / machine.memory_bandwidth : 0;
  clock_ += jittered(machine.overhead);
  catch_up();
  OperationPointer send = job_.messages.send(number(), job_.run.communicators[communicator.id][to],
                                             communicator.rank, {communicator.id, to, tag, bytes});
  clock_ += copy;  // The first bytes leave while the rest are copied.
  return send;
}

OperationPointer Rank::post_receive(const Communicator& communicator, int from, int tag) {
  catch_up();
  return job_.messages.receive(number(), {communicator.id, from, tag});
}

/// Returns when the operation was done, and leaves the rank's clock as it is.
double Rank::await(Operation& operation) {
  while (!operation.done) {
    operation.on_done = [this] { resume(); };
    suspend();
  }
  return *operation.done;
}

void Rank::take_in(Operation& receive) {
  const double done = await(receive);
  clock_ = std::max(clock_, done) + jittered(scenario().machine.overhead);
}

void Rank::exchange_inside(const Communicator& communicator, std::optional<int> to,
                           std::optional<int> from, Bytes bytes) {
  const OperationPointer receive =
      from ? post_receive(communicator, *from, collective_tag) : nullptr;
  if (to) {
    const double done = await(*post_send(communicator, *to, collective_tag, bytes));
    clock_ = std::max(clock_, done);
  }
  if (receive) {
    take_in(*receive);
  }
}

void Rank::send(int to, int tag, Bytes bytes, int line) {
  enter("MPI_Send", line);
  note({.type = RankEvent::Type::sent, .envelope = {world_.id, to, tag, bytes}});
  const double done = await(*post_send(world_, to, tag, bytes));
  clock_ = std::max(clock_, done);
  leave(true);
}

Envelope Rank::recv(int from, int tag, int line) {
  enter("MPI_Recv", line);
  const OperationPointer receive = post_receive(world_, from, tag);
  take_in(*receive);
  note({.type = RankEvent::Type::received, .envelope = receive->envelope});
  leave(true, from == any_source);
  return receive->envelope;
}

void Rank::sendrecv(int to, int from, int tag, Bytes bytes, int line) {
  enter("MPI_Sendrecv", line);
  note({.type = RankEvent::Type::sent, .envelope = {world_.id, to, tag, bytes}});
  const OperationPointer receive = post_receive(world_, from, tag);
  const double done = await(*post_send(world_, to, tag, bytes));
  clock_ = std::max(clock_, done);
  take_in(*receive);
  note({.type = RankEvent::Type::received, .envelope = receive->envelope});
  leave(true);
}

Request Rank::isend(int to, int tag, Bytes bytes, int line) {
  enter("MPI_Isend", line);
  const std::uint64_t id = ++requests_;
  note({.type = RankEvent::Type::send_posted,
        .envelope = {world_.id, to, tag, bytes},
        .request = id});
  Request request{post_send(world_, to, tag, bytes), true, id, calls_.size() - 1};
  leave(false);
  return request;
}

Request Rank::irecv(int from, int tag, int line) {
  enter("MPI_Irecv", line);
  const std::uint64_t id = ++requests_;
  note({.type = RankEvent::Type::receive_posted, .request = id});
  clock_ += jittered(scenario().machine.overhead) / 2;
  Request request{post_receive(world_, from, tag), false, id, calls_.size() - 1};
  leave(false, from == any_source);
  return request;
}

/// As in a real library, a request completes only within a call: in the one that posts it, or in
/// the first that drives progress once its data has moved. Empty if that is the present call.
std::optional<double> Rank::noticed_earlier(const Request& request, double done) const {
  for (std::size_t index = request.posting_call; index + 1 < calls_.size(); ++index) {
    const Call& call = calls_[index];
    if (done <= call.left && (call.drives_progress || index == request.posting_call)) {
      return std::max(done, call.entered);
    }
  }
  return std::nullopt;
}

void Rank::report(std::string_view call, std::span<const Request> requests, int line) {
  enter(call, line);
  std::vector<std::pair<double, std::size_t>> by_time;
  for (std::size_t index = 0; index < requests.size(); ++index) {
    by_time.emplace_back(await(*requests[index].operation), index);
  }
  std::ranges::sort(by_time);
  std::vector<double> completed(requests.size());
  for (const auto& [done, index] : by_time) {
    const Request& request = requests[index];
    const std::optional<double> earlier = noticed_earlier(request, done);
    if (!earlier && request.is_send) {
      clock_ = std::max(clock_, done);
    } else if (!earlier) {
      take_in(*request.operation);
    }
    completed[index] = earlier.value_or(clock_);
  }
  clock_ += jittered(scenario().machine.call_gap);
  for (std::size_t index = 0; index < requests.size(); ++index) {
    const Request& request = requests[index];
    note({.type =
              request.is_send ? RankEvent::Type::send_reported : RankEvent::Type::receive_reported,
          .envelope = request.operation->envelope,
          .request = request.id,
          .completed = completed[index]});
  }
  leave(true);
}

void Rank::wait(const Request& request, int line) {
  report("MPI_Wait", {&request, 1}, line);
}

void Rank::waitall(std::span<const Request> requests, int line) {
  report("MPI_Waitall", requests, line);
}

void Rank::collective(std::string_view call, int line, RankEvent end, const Body& algorithm) {
  enter(call, line);
  note({RankEvent::Type::collective_begun});
  algorithm();
  end.type = RankEvent::Type::collective_ended;
  note(end);
  leave(true);
}

// Volumes are between pairs of ranks, with a rank's share to itself, as the tracer counts them.

void Rank::allreduce(Bytes bytes, int line) {
  const Bytes volume = bytes * world_.size;
  collective("MPI_Allreduce", line,
             {.operation = OTF2_COLLECTIVE_OP_ALLREDUCE,
              .envelope = {world_.id, no_root, 0, volume},
              .bytes_received = volume},
             [&] { run_allreduce(*this, world_, bytes); });
}

void Rank::bcast_from_first(Bytes bytes, int line) {
  collective("MPI_Bcast", line,
             {.operation = OTF2_COLLECTIVE_OP_BCAST,
              .envelope = {world_.id, 0, 0, number() == 0 ? bytes * world_.size : 0},
              .bytes_received = bytes},
             [&] { run_bcast(*this, world_, bytes); });
}

void Rank::alltoall(const Communicator& communicator, Bytes bytes, int line) {
  const Bytes volume = bytes * communicator.size;
  collective("MPI_Alltoall", line,
             {.operation = OTF2_COLLECTIVE_OP_ALLTOALL,
              .envelope = {communicator.id, no_root, 0, volume},
              .bytes_received = volume},
             [&] { run_alltoall(*this, communicator, bytes); });
}

Communicator Rank::split(const Members& members, int line) {
  collective("MPI_Comm_split", line,
             {.operation = OTF2_COLLECTIVE_OP_CREATE_HANDLE, .envelope = {world_.id, no_root}},
             [&] { barrier(*this, world_); });
  std::vector<Members>& all = job_.run.communicators;
  const auto id = std::find(all.begin() + 1, all.end(), members) - all.begin();
  if (id == std::ssize(all)) {
    all.push_back(members);
  }
  return {static_cast<int>(id),
          static_cast<int>(std::ranges::find(members, number()) - members.begin()),
          static_cast<int>(members.size())};
}

}  // namespace landfall::cluster
