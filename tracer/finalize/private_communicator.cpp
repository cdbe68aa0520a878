#include "tracer/finalize/private_communicator.hpp"

#include <sys/resource.h>

#include <bit>
#include <chrono>
#include <filesystem>
#include <numeric>
#include <thread>

#include "tracer/library/open_mpi.hpp"

namespace landfall::tracer {
namespace {

using namespace std::chrono_literals;

/// Any tag would do that a program is unlikely to use.
constexpr int rare_tag = 31'847;
/// For the files of a conversion, and for two peers that connect to each other at the same moment.
constexpr std::size_t descriptors_beside_peers = 6;

/// Spins for about a round trip, and then sleeps: a slower peer is busy converting, and may need
/// this core.
template <class IsDone>
void wait_until(IsDone is_done) {
  const auto spin_until = std::chrono::steady_clock::now() + 200us;
  while (!is_done()) {
    if (std::chrono::steady_clock::now() > spin_until) {
      std::this_thread::sleep_for(50us);
    }
  }
}

std::size_t count_spare_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  std::error_code error;
  const std::filesystem::directory_iterator open("/proc/self/fd", error);
  const auto used = static_cast<rlim_t>(std::distance(open, {}));
  return error ? 0 : limit.rlim_cur - std::min(used, limit.rlim_cur);
}

/// A faulty program may have left collectives half done and receives open. MPI_Comm_create_group is
/// the only way to make a communicator that is not a collective on its parent. MPICH sends its
/// messages in a context of their own.
int create_from_group(MPI_Group group, MPI_Comm* result) {
  if constexpr (is_open_mpi) {
    return open_mpi::create_private_communicator(group, result);
  } else {
    return OWN(MPI_Comm_create_group)(MPI_COMM_WORLD, group, rare_tag, result);
  }
}

}  // namespace

std::string PrivateCommunicator::obstacle(std::uint32_t size) {
  if (is_open_mpi && !open_mpi::can_create_private_communicator()) {
    return "has an Open MPI that cannot give the tracer a communicator of its own";
  }
  // Over TCP each peer takes a descriptor, and Open MPI hangs when none is left. A rank has peers
  // in the tree of all ranks, and in those of the hosts and of its own host.
  const std::size_t peers = std::size_t{2} * std::bit_width(size - 1);
  return count_spare_descriptors() < peers + descriptors_beside_peers
             ? "has too few file descriptors left (see ulimit -n)"
             : "";
}

PrivateCommunicator::PrivateCommunicator() {
  // The program has finished with MPI, so its error handler need not be restored.
  OWN(MPI_Comm_set_errhandler)(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Group world{};
  OWN(MPI_Comm_group)(MPI_COMM_WORLD, &world);
  if (create_from_group(world, &handle_) == MPI_SUCCESS) {
    int rank = 0;
    int size = 0;
    OWN(MPI_Comm_rank)(handle_, &rank);
    OWN(MPI_Comm_size)(handle_, &size);
    std::vector<int> ranks(static_cast<std::size_t>(size));
    std::iota(ranks.begin(), ranks.end(), 0);
    tree_ = BinomialTree(ranks, rank);
  }
  OWN(MPI_Group_free)(&world);
}

PrivateCommunicator::~PrivateCommunicator() {
  if (is_usable()) {
    OWN(MPI_Comm_free)(&handle_);
  }
}

void PrivateCommunicator::send_bytes(const std::string& bytes, int to) const {
  MPI_Request request{};
  OWN(MPI_Isend)(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, 0, handle_, &request);
  wait_until([&] {
    int is_done = 0;
    return OWN(MPI_Test)(&request, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS || is_done != 0;
  });
}

std::string PrivateCommunicator::receive_bytes(int from) const {
  MPI_Status status{};
  wait_until([&] {
    int is_there = 0;
    return OWN(MPI_Iprobe)(from, 0, handle_, &is_there, &status) != MPI_SUCCESS || is_there != 0;
  });
  int size = 0;
  OWN(MPI_Get_count)(&status, MPI_BYTE, &size);
  std::string bytes(static_cast<std::size_t>(size), '\0');
  OWN(MPI_Recv)(bytes.data(), size, MPI_BYTE, from, 0, handle_, MPI_STATUS_IGNORE);
  return bytes;
}

void drive_progress() {
  int is_there = 0;
  OWN(MPI_Iprobe)(MPI_ANY_SOURCE, rare_tag, MPI_COMM_WORLD, &is_there, MPI_STATUS_IGNORE);
}

}  // namespace landfall::tracer
