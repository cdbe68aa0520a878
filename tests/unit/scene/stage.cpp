#include "tests/unit/scene/stage.hpp"

#include <cmath>
#include <random>

namespace landfall::scene {

using namespace std::chrono_literals;
using namespace synthetic;

model::Trace random_trace(std::uint32_t seed, std::size_t bursts) {
  std::mt19937 random(seed);
  const auto a_while = [&random] {
    return model::Duration(
        std::llround(std::pow(10, std::uniform_real_distribution(1.0, 6.0)(random))));
  };
  TraceBuilder builder(2);
  ThreadBuilder& sender = builder[0];
  ThreadBuilder& receiver = builder[1];
  for (std::size_t burst = 0; burst < bursts; ++burst) {
    const model::Duration pace = a_while();
    for (auto calls = random() % 40; calls > 0; --calls) {
      sender.compute(pace / 50).call("MPI_File_write", sender.now() + pace / 100);
    }
    receiver.compute(a_while()).polls(100, pace / 3, receiver.now() + pace);
    std::vector<Handle> sends;
    std::vector<Handle> receives;
    model::Time done = std::max(sender.now(), receiver.now()) + 20 * posting_time;
    for (auto messages = 1 + random() % 6; messages > 0; --messages) {
      done += a_while() / 10;
      sends.push_back(sender.isend({.peer = 1}, done));
      receives.push_back(receiver.irecv({.peer = 0}, done));
    }
    sender.wait(sends, done + 1us).compute(a_while());
    receiver.wait(receives, done + a_while());
    const model::Time together = std::max(sender.now(), receiver.now()) + a_while();
    sender.barrier(together);
    receiver.barrier(together);
  }
  return builder.finish();
}

model::Trace heavy_rank_trace(std::size_t ranks, std::size_t heavy, int steps) {
  TraceBuilder builder(ranks);
  builder.place(16, 16);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    ThreadBuilder& thread = builder[static_cast<int>(rank)].call("MPI_Init", 1ms);
    for (int step = 1; step <= steps; ++step) {
      thread.compute(rank == heavy ? 3ms : 2ms).barrier(1ms + step * 3010us);
    }
    thread.call("MPI_Finalize", thread.now() + 1ms);
  }
  return builder.finish();
}

model::Trace barrier_trace(model::Timing timing) {
  TraceBuilder builder(2, timing);
  for (const int rank : {0, 1}) {
    ThreadBuilder& thread = builder[rank].call("MPI_Init", 500us).until(1ms);
    std::vector<Handle> requests;
    for (int tag = 0; tag < 4; ++tag) {
      const Message message{1 - rank, 4'000'000, tag};
      const model::Time done = 2ms + tag * 1ms;
      requests.push_back(rank == 0 ? thread.isend(message, done) : thread.irecv(message, done));
    }
    thread.until(1100us + rank * 100us).line(58).barrier(7ms);
    thread.line(60).wait(requests, 8ms).until(9ms).call("MPI_Finalize", 10ms);
  }
  return builder.finish();
}

}  // namespace landfall::scene
