#include "tests/support/halo_run.hpp"

#include <array>
#include <cmath>
#include <random>

#include "tests/support/trace_builder.hpp"

namespace landfall::synthetic {

using namespace std::chrono_literals;
using model::Time;

namespace {

constexpr std::uint64_t halo_bytes = 32768;
constexpr model::Duration transfer = 30us;
constexpr model::Duration posting = 4 * posting_time;

/// Up to half as long again near `centre`, which counts from 0 to 1 along the ring.
model::Duration work_of(double place, double centre, std::minstd_rand& random) {
  const double distance = (place - centre) * 8;
  const double noise = static_cast<double>(random() % 1000) / 10'000;
  return std::chrono::round<model::Duration>(400us * (1 + noise + 0.5 / (1 + distance * distance)));
}

}  // namespace

model::Trace halo_run(std::size_t ranks, std::size_t rounds) {
  TraceBuilder builder(ranks);
  builder.place(64, 64);
  builder.run().program = "halo";
  const int count = static_cast<int>(ranks);
  std::minstd_rand random(1);
  std::vector<Time> posted(ranks);
  Time start = 1ms;
  for (int rank = 0; rank < count; ++rank) {
    builder[rank].call("MPI_Init", start);
  }
  for (std::size_t round = 0; round < rounds; ++round) {
    const double centre = 0.5 + 0.4 * std::sin(static_cast<double>(round) / 5);
    for (int rank = 0; rank < count; ++rank) {
      posted[rank] = start + work_of(static_cast<double>(rank) / count, centre, random);
    }
    start = *std::max_element(posted.begin(), posted.end()) + posting + 2 * transfer;
    for (int rank = 0; rank < count; ++rank) {
      ThreadBuilder& thread = builder[rank].until(posted[rank]);
      const std::array peers{(rank + count - 1) % count, (rank + 1) % count};
      const auto done = [&](int peer) {
        return std::max(posted[rank], posted[peer]) + posting + transfer;
      };
      std::vector<Handle> requests;
      for (const int side : {0, 1}) {
        requests.push_back(
            thread.line(20).irecv({peers[side], halo_bytes, side}, done(peers[side])));
        requests.push_back(
            thread.line(21).isend({peers[side], halo_bytes, 1 - side}, done(peers[side])));
      }
      thread.line(23).wait(requests, std::max(done(peers[0]), done(peers[1])) + 1us);
      thread.line(26).collective("MPI_Allreduce", start, {.bytes = 8});
    }
  }
  for (int rank = 0; rank < count; ++rank) {
    builder[rank].line(30).call("MPI_Finalize", start + 1ms);
  }
  return builder.finish();
}

}  // namespace landfall::synthetic
