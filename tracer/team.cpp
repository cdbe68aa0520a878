#include "tracer/team.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace landfall::tracer {
namespace {

/// Asleep, as the library's own MPI_Finalize waits, so that a rank still at work has the cores.
void wait_for_all_ranks() {
  using namespace std::chrono_literals;
  MPI_Request request{};
  OWN(MPI_Ibarrier)(MPI_COMM_WORLD, &request);
  int done = 0;
  for (std::chrono::microseconds nap = 10us;
       OWN(MPI_Test)(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;
       nap = std::min(2 * nap, 200us)) {
    std::this_thread::sleep_for(nap);
  }
}

}  // namespace

Team::Team() {
  wait_for_all_ranks();
  // The program's last use of MPI is over, so its error handler need not come back.
  OWN(MPI_Comm_set_errhandler)(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  // Unlike a duplicate, a split runs none of the program's attribute callbacks.
  int made = OWN(MPI_Comm_split)(MPI_COMM_WORLD, 0, 0, &handle_) == MPI_SUCCESS ? 1 : 0;
  OWN(MPI_Allreduce)(MPI_IN_PLACE, &made, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (made != 0) {
    OWN(MPI_Comm_rank)(handle_, &rank_);
    OWN(MPI_Comm_size)(handle_, &size_);
  }
}

Team::~Team() {
  if (is_usable()) {
    OWN(MPI_Comm_free)(&handle_);
  }
}

std::vector<std::uint64_t> Team::gather_to_all(std::uint64_t value) const {
  std::vector<std::uint64_t> values(static_cast<std::size_t>(size_));
  OWN(MPI_Allgather)(&value, 1, MPI_UINT64_T, values.data(), 1, MPI_UINT64_T, handle_);
  return values;
}

}  // namespace landfall::tracer
