// Processes outside the job that its ranks can talk to: spawned children, their parents, and those
// reached through a port. Nothing is known of them, so they may always act.
#pragma once

#include "model/definitions.hpp"

namespace landfall::analysis {

/// Whether the function starts such processes, or meets or leaves them.
bool deals_with_outsiders(const model::Region& region);

/// The definitions must outlive it.
class Outsiders {
 public:
  explicit Outsiders(const model::Definitions& definitions);

  bool exist() const { return exist_; }
  /// A group is recorded only up to its first member outside the job, so the trace cannot show
  /// which communicators have such members. Any but MPI_COMM_WORLD and the self-communicators may.
  bool may_be_in(model::CommunicatorId id) const;

 private:
  const model::Definitions& definitions_;
  bool exist_ = false;
};

}  // namespace landfall::analysis
