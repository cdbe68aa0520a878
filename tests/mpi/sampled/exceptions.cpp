// Throws through many frames on several threads, for as many seconds as its argument says.
#include <mpi.h>

#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

[[gnu::noinline]] void descend(int depth) {
  const std::vector<int> to_clean_up(1, depth);
  if (depth == 0) {
    throw std::runtime_error("the bottom");
  }
  descend(to_clean_up.front() - 1);
}

void throw_until(std::chrono::steady_clock::time_point deadline) {
  for (int round = 0; std::chrono::steady_clock::now() < deadline; ++round) {
    try {
      descend(round % 500);
      std::abort();
    } catch (const std::runtime_error&) {
      // As expected.
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const auto deadline = std::chrono::steady_clock::now() +
                        std::chrono::milliseconds(static_cast<int>(1000 * std::stod(argv[1])));
  std::thread other(throw_until, deadline);
  throw_until(deadline);
  other.join();
  return MPI_Finalize();
}
