#include "tests/support/random_run.hpp"

#include <array>
#include <functional>
#include <numeric>
#include <random>

#include "tests/support/trace_builder.hpp"

namespace landfall::analysis {
namespace {

using namespace std::chrono_literals;
using namespace model;
using namespace synthetic;

/// Plays the program on clocks of its own, and records only what happens before the kill.
class Simulation {
 public:
  Simulation(const RandomRun& run, Time killed)
      : random_(run.seed),
        size_(2 + pick(5)),
        builder_(static_cast<std::size_t>(size_), static_cast<Timing>(pick(3))),
        clocks_(static_cast<std::size_t>(size_)),
        killed_(killed),
        disturbed_(run.disturbed) {}

  Trace play() {
    for (int step = 0; step < 40; ++step) {
      const int a = pick(size_);
      const int b = (a + 1 + pick(size_ - 1)) % size_;
      clock(a) += some_time();
      line_ = static_cast<std::uint32_t>(pick(4));
      const int what = pick(4);
      if (what == 0) {
        blocking_message(a, b);
      } else if (what == 1) {
        collective(true);
      } else {
        burst(a, b, what == 2);
      }
      if (step % 16 == 15) {
        fence();
      }
    }
    if (disturbed_) {
      disturb();
    }
    return killed_ == never ? builder_.finish() : builder_.kill(killed_);
  }

  std::vector<TrueCall> truth;

 private:
  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
  Duration some_time() { return 2us * (1 << pick(15)); }
  std::uint64_t some_bytes() { return std::uint64_t{8} << pick(22); }
  Time& clock(int rank) { return clocks_[static_cast<std::size_t>(rank)]; }
  Time seen(Time time) const { return time > killed_ ? never : time; }

  /// Makes a call from the rank's clock to `end`, unless the job is dead by then.
  template <class Call>
  void make(int rank, Time end, Call call) {
    if (clock(rank) <= killed_) {
      call(builder_[rank].until(clock(rank)).line(line_), seen(end));
    }
    clock(rank) = end;
  }

  /// Notes a call that the rank is about to make, which waits until `ready` and ends at `end`.
  void foresee(int rank, Time ready, Time end) {
    ready = std::max(ready, clock(rank));
    truth.push_back({Rank(rank), clock(rank), ready - clock(rank), end - ready});
  }

  void fence() {
    const Time done = *std::max_element(clocks_.begin(), clocks_.end()) + 5us;
    for (int rank = 0; rank < size_; ++rank) {
      truth.push_back(
          {.rank = Rank(rank), .entered = clock(rank), .in_window = done - clock(rank)});
      make(rank, done, [](ThreadBuilder& thread, Time end) { thread.call("MPI_Win_fence", end); });
    }
  }

  void blocking_message(int from, int to) {
    const Message out{.peer = to, .bytes = some_bytes(), .tag = pick(3)};
    const Message in{.peer = from, .bytes = out.bytes, .tag = out.tag};
    if (pick(3) == 0) {
      foresee(to, clock(from), std::max(clock(from), clock(to)) + 1us);
      make(to, std::max(clock(from), clock(to)) + 1us,
           [&](ThreadBuilder& thread, Time end) { thread.probe(in, end); });
    }
    const Time done = std::max(clock(from), clock(to)) + some_time();
    const bool buffered = pick(3) == 0;
    const bool eager = buffered || out.bytes < 4096;
    const Time sent = eager ? clock(from) + 2us : done;
    foresee(from, eager ? clock(from) : clock(to), sent);
    foresee(to, clock(from), done);
    make(from, sent, [&](ThreadBuilder& thread, Time end) {
      thread.send(out, end, buffered ? "MPI_Bsend" : "MPI_Send");
    });
    make(to, done, [&](ThreadBuilder& thread, Time end) { thread.recv(in, end); });
  }

  void collective(bool without_requests) {
    constexpr std::array names{"MPI_Barrier", "MPI_Allreduce", "MPI_Bcast", "MPI_Gather"};
    const char* name = names[static_cast<std::size_t>(pick(4))];
    const Operation operation{.bytes = some_bytes(), .root = pick(size_)};
    const Time all_came = *std::max_element(clocks_.begin(), clocks_.end());
    const Time done = all_came + some_time();
    for (int rank = 0; rank < size_; ++rank) {
      const Time returned = done + pick(3) * 1us;
      if (without_requests) {
        foresee(rank, all_came, returned);
      }
      make(rank, returned,
           [&](ThreadBuilder& thread, Time end) { thread.collective(name, end, operation); });
    }
  }

  void burst(int from, int to, bool around_collective) {
    const int count = 1 + pick(8);
    const std::uint64_t bytes = some_bytes();
    Time done = std::max(clock(from), clock(to)) + count * posting_time;
    std::vector<Handle> sends;
    std::vector<Handle> receives;
    for (int i = 0; i < count; ++i) {
      done += some_time();
      // A posting that the kill would cut is left out, with all that follows it.
      make(from, clock(from) + posting_time, [&](ThreadBuilder& thread, Time end) {
        if (end != never) {
          sends.push_back(thread.isend({.peer = to, .bytes = bytes}, seen(done)));
        }
      });
      make(to, clock(to) + posting_time, [&](ThreadBuilder& thread, Time end) {
        if (end != never) {
          receives.push_back(thread.irecv({.peer = from, .bytes = bytes}, seen(done)));
        }
      });
    }
    clock(from) += some_time();
    if (around_collective) {
      collective(false);
    }
    const Duration polling = some_time();
    make(to, clock(to) + polling, [&](ThreadBuilder& thread, Time end) {
      if (end != never) {
        thread.polls(100, polling / 3, end);
      }
    });
    make(from, std::max(clock(from), done),
         [&](ThreadBuilder& thread, Time end) { thread.wait(sends, end); });
    make(to, std::max(clock(to), done), [&](ThreadBuilder& thread, Time end) {
      thread.wait(receives, end, count % 2 == 0 ? "MPI_Testall" : "MPI_Waitall");
    });
  }

  void disturb() {
    builder_.place(1 + static_cast<std::size_t>(pick(4)), static_cast<std::uint32_t>(1 + pick(3)));
    builder_.run().library = "Open MPI 4.1.4";
    builder_.run().in_force = {{"pml", "ob1"}, {"btl", "self,tcp"}};
    for (int rank = 0; rank < size_; ++rank) {
      Duration waited{};
      for (Time time{}; time < builder_[rank].now(); time += 10ms) {
        builder_[rank].sample({.time = time, .run_queue_wait = waited += pick(8) * 1ms});
      }
      builder_.thread(rank, 1).until(some_time()).pause(some_time());
      builder_.thread(rank, 1).recv({.peer = pick(size_)}, builder_.thread(rank, 1).now() + 9ms);
    }
    builder_.process(pick(size_)).ending = pick(2) == 0 ? Ending::missing : Ending::stopped;
  }

  std::mt19937 random_;
  int size_;
  TraceBuilder builder_;
  std::vector<Time> clocks_;
  Time killed_;
  bool disturbed_;
  std::uint32_t line_ = 0;
};

void shift_clock(Process& process, Duration offset) {
  for (Rows<Time>* times : std::initializer_list<Rows<Time>*>{
           &process.calls.enter, &process.calls.leave, &process.requests.completed,
           &process.requests.lower_bound}) {
    for (Time& time : *times) {
      time += time == never ? 0ns : offset;
    }
  }
  process.recorded.end += offset;
}

}  // namespace

std::vector<TrueCall> truth_of(std::uint32_t seed) {
  Simulation simulation({seed}, never);
  simulation.play();
  return simulation.truth;
}

Trace hung_job(std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto pick = [&](int count) {
    return static_cast<int>(random() % static_cast<unsigned>(count));
  };
  const int size = 2 + pick(5);
  const auto outgoing = [&] {
    return Message{.peer = pick(size), .bytes = pick(2) == 0 ? 8U : 1'000'000U, .tag = pick(2)};
  };
  const auto incoming = [&] {
    return Message{.peer = pick(size + 1) + any_source, .tag = pick(3) + any_tag};
  };
  const std::array<std::function<void(ThreadBuilder&)>, 9> last_moves{
      [&](ThreadBuilder& thread) { thread.recv(incoming(), never); },
      [&](ThreadBuilder& thread) { thread.send(outgoing(), never); },
      [&](ThreadBuilder& thread) { thread.probe(incoming(), never); },
      [&](ThreadBuilder& thread) { thread.barrier(never); },
      [&](ThreadBuilder& thread) { thread.collective("MPI_Bcast", never, {.root = pick(2)}); },
      [&](ThreadBuilder& thread) { thread.collective("MPI_Gather", never, {.root = pick(2)}); },
      [&](ThreadBuilder& thread) {
        thread.wait({thread.irecv(incoming(), never), thread.isend(outgoing(), never)}, never,
                    pick(2) == 0 ? "MPI_Waitall" : "MPI_Waitany");
      },
      [](ThreadBuilder& thread) { thread.call("MPI_Finalize", never); },
      [](ThreadBuilder& thread) { thread.call("MPI_Comm_rank", thread.now() + 1us); }};

  TraceBuilder builder(static_cast<std::size_t>(size));
  // Most ranks of a real job end alike.
  const int usual_move = pick(last_moves.size());
  for (int rank = 0; rank < size; ++rank) {
    ThreadBuilder& thread =
        builder[rank].until(pick(20) * 1ms).line(static_cast<std::uint32_t>(pick(2)));
    if (pick(3) == 0) {
      thread.send(outgoing(), thread.now() + 1us);
    }
    last_moves.at(static_cast<std::size_t>(pick(2) == 0 ? usual_move : pick(last_moves.size())))(
        thread);
  }
  if (pick(8) == 0) {
    builder.process(pick(size)).ending = Ending::stopped;
  }
  return builder.kill(pick(3) == 0 ? 50ms : 500ms);
}

Trace slow_collectives(std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto pick = [&](int count) {
    return static_cast<int>(random() % static_cast<unsigned>(count));
  };
  const int size = 3 + pick(5);
  TraceBuilder builder(static_cast<std::size_t>(size));
  builder.place(1 + static_cast<std::size_t>(pick(8)), 8);
  builder.run().library = "Open MPI 4.1.4";
  builder.run().in_force = {{"pml", "ob1"}, {"btl", pick(2) == 0 ? "self,tcp" : "self,vader,tcp"}};
  std::vector<int> all(static_cast<std::size_t>(size));
  std::iota(all.begin(), all.end(), 0);
  const std::vector<int> some(all.begin() + 1, all.end());
  const CommunicatorId part = builder.communicator(some);
  const int slow_in_ten = pick(11);
  for (int step = 0; step < 20; ++step) {
    const std::vector<int>& members = step % 2 == 0 ? all : some;
    const Operation operation{.bytes = pick(4) == 0 ? 20'000U : 8U,
                              .root = 1,
                              .communicator = step % 2 == 0 ? world : part};
    Time last{};
    for (const int rank : members) {
      last = std::max(last, builder[rank].compute(pick(100) * 1us).now());
    }
    const Duration cost = pick(10) < slow_in_ten ? (1 + pick(20)) * 500us : 20us;
    for (const int rank : members) {
      builder[rank]
          .line(static_cast<std::uint32_t>(rank % 2))
          .collective(step % 2 == 0 ? "MPI_Allreduce" : "MPI_Gather", last + cost / (1 + pick(2)),
                      operation);
    }
  }
  builder[pick(size)].sample({}).sample({.time = 100ms, .run_queue_wait = pick(50) * 1ms});
  return builder.finish();
}

Trace trace_of(const RandomRun& run) {
  Trace trace = Simulation(run, never).play();
  if (run.killed_at < 1) {
    const Time killed = std::chrono::duration_cast<Time>(trace.duration * run.killed_at);
    trace = Simulation(run, killed).play();
  }
  if (run.disturbed) {
    const Duration offset = 1us * (run.seed % 5000);
    shift_clock(trace.ranks.back(), offset);
    trace.loaded.end = trace.duration += offset;
  }
  return trace;
}

}  // namespace landfall::analysis
