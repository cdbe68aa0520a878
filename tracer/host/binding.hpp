// Follows the CPUs that the rank may use, which a program or a runtime can change after MPI_Init.
//
// A trace holds one binding for a rank, and uses it to explain the rank's waits for a CPU. So the
// one on record is that under which its threads have waited longest or, where they hardly waited,
// have run longest.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "formats/journal/write/definitions_writer.hpp"
#include "tracer/host/host.hpp"

namespace landfall::tracer {

class Binding {
 public:
  /// Records the calling thread's binding.
  explicit Binding(formats::journal::DefinitionsWriter& definitions);

  /// Adds the calling thread's running and waiting time since its last call to its present binding.
  void note(std::uint64_t running_ns, std::uint64_t run_queue_ns);

 private:
  struct Seen {
    CpuSet cpus;
    std::uint64_t weight = 0;
  };

  void record(const CpuSet& cpus);

  formats::journal::DefinitionsWriter& definitions_;
  std::mutex mutex_;
  CpuSet at_start_;
  CpuSet scratch_;
  std::vector<Seen> seen_;  ///< The first is the one on record.
};

}  // namespace landfall::tracer
