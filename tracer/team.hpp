// A copy of the world that is the tracer's own, for the ranks' talk at MPI_Finalize.
#pragma once

#include <string>
#include <vector>

#include "formats/journal/packing.hpp"
#include "tracer/mpi.hpp"

namespace landfall::tracer {

class Team {
 public:
  /// Collective: waits for all ranks. The result is not usable if the program has left MPI no
  /// communicator to spare.
  Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  bool is_usable() const { return size_ > 0; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  template <class T>
  void send(const T& value, int to) const {
    const std::string bytes = journal::pack(value);
    OWN(MPI_Send)(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, 0, handle_);
  }

  template <class T>
  T receive(int from) const {
    MPI_Status status;
    int size = 0;
    OWN(MPI_Probe)(from, 0, handle_, &status);
    OWN(MPI_Get_count)(&status, MPI_BYTE, &size);
    std::string bytes(static_cast<std::size_t>(size), '\0');
    OWN(MPI_Recv)(bytes.data(), size, MPI_BYTE, from, 0, handle_, MPI_STATUS_IGNORE);
    return journal::unpack<T>(bytes);
  }

  /// The first rank's value.
  template <class T>
  T broadcast(const T& value) const {
    std::string bytes = journal::pack(value);
    int size = static_cast<int>(bytes.size());
    OWN(MPI_Bcast)(&size, 1, MPI_INT, 0, handle_);
    bytes.resize(static_cast<std::size_t>(size));
    OWN(MPI_Bcast)(bytes.data(), size, MPI_BYTE, 0, handle_);
    return journal::unpack<T>(bytes);
  }

  /// Every rank's value.
  std::vector<std::uint64_t> gather_to_all(std::uint64_t value) const;

  void barrier() const { OWN(MPI_Barrier)(handle_); }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace landfall::tracer
