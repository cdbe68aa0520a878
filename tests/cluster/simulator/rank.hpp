// A simulated rank: the MPI calls and the computing that programs are written in.
//
// Each rank is a fiber with a clock of its own, which may run ahead of the network's until it posts
// an operation. The `line` of each call is its place in the recorded call path.
#pragma once

#include <boost/context/fiber.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tests/cluster/simulator/messages.hpp"

namespace landfall::cluster {

/// What the ranks share.
struct Job {
  Job(const Scenario& scenario, bool records_events);

  const Scenario& scenario;
  bool records_events;
  Network network;
  Messages messages;
  Run run;
  /// The shares of Program::work that each function has been given, over all ranks and steps.
  std::map<std::string_view, double> shares;
};

/// One rank's view of a communicator.
struct Communicator {
  int id = 0;
  int rank = 0;
  int size = 0;
};

struct Request {
  OperationPointer operation;
  bool is_send = false;
  std::uint64_t id = 0;
  std::size_t posting_call = 0;  ///< Its index among the rank's calls.
};

class Rank {
 public:
  using Body = std::function<void()>;

  /// `program` runs between MPI_Init and MPI_Finalize, once the job's network runs.
  Rank(Job& job, int number, void (*program)(Rank&));
  Rank(const Rank&) = delete;

  bool has_ended() const { return !fiber_; }
  const Scenario& scenario() const { return job_.scenario; }
  int number() const { return world_.rank; }
  const Communicator& world() const { return world_; }
  int step() const { return step_; }
  /// Begins the next step, or returns false after the last.
  bool next_step();

  /// Runs `body` as a function of the program.
  void call(std::string_view function, const Body& body, int line = __builtin_LINE());
  /// Computes for a share of a step's work, plus noise and faults.
  void compute(std::string_view function, double share, int line = __builtin_LINE());
  void compute_for(std::string_view function, double seconds, int line = __builtin_LINE());

  // Messages, all in MPI_COMM_WORLD.
  void send(int to, int tag, Bytes bytes, int line = __builtin_LINE());
  Envelope recv(int from, int tag, int line = __builtin_LINE());
  void sendrecv(int to, int from, int tag, Bytes bytes, int line = __builtin_LINE());
  Request isend(int to, int tag, Bytes bytes, int line = __builtin_LINE());
  Request irecv(int from, int tag, int line = __builtin_LINE());
  void wait(const Request& request, int line = __builtin_LINE());
  void waitall(std::span<const Request> requests, int line = __builtin_LINE());

  // Collectives. `bytes` is what goes from one rank to one other.
  void allreduce(Bytes bytes, int line = __builtin_LINE());
  void bcast_from_first(Bytes bytes, int line = __builtin_LINE());
  void alltoall(const Communicator& communicator, Bytes bytes, int line = __builtin_LINE());
  Communicator split(const Members& members, int line = __builtin_LINE());

  /// For the algorithms of collectives: sends and receives at once, and records nothing.
  void exchange_inside(const Communicator& communicator, std::optional<int> to,
                       std::optional<int> from, Bytes bytes);

 private:
  struct Call {
    double entered;
    double left;
    bool drives_progress;
  };

  void live(void (*program)(Rank&));
  void resume();
  void suspend();
  void catch_up();

  void note(RankEvent event);
  double jittered(double seconds);
  void enter(std::string_view call, int line);
  void leave(bool drives_progress, bool is_from_any_source = false);
  void collective(std::string_view call, int line, RankEvent end, const Body& algorithm);

  OperationPointer post_send(const Communicator& communicator, int to, int tag, Bytes bytes);
  OperationPointer post_receive(const Communicator& communicator, int from, int tag);
  double await(Operation& operation);
  void take_in(Operation& receive);
  std::optional<double> noticed_earlier(const Request& request, double done) const;
  void report(std::string_view call, std::span<const Request> requests, int line);

  Job& job_;
  Record& record_;
  Communicator world_;
  std::vector<const Slowing*> slowings_;
  double steady_noise_;
  double clock_ = 0;
  int step_ = 0;
  int stretches_in_step_ = 0;
  int jitters_in_step_ = 0;
  std::uint64_t requests_ = 0;
  std::vector<Call> calls_;
  boost::context::fiber scheduler_;
  boost::context::fiber fiber_;
};

}  // namespace landfall::cluster
