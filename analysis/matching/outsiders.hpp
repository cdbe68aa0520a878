// Processes outside the job that its ranks can talk to: spawned children, their parents, and those
// reached through a port. Nothing is known of them, so they may always act.
#pragma once

#include "model/definitions.hpp"

namespace landfall::analysis {

/// Whether the function starts such processes, or meets or leaves them.
bool deals_with_outsiders(const model::Region& region);

/// It refers to the definitions.
class Outsiders {
 public:
  explicit Outsiders(const model::Definitions& definitions);

  bool exist() const { return exist_; }
  /// A group ends before its first member outside the job, so one that was merged with such members
  /// looks like any other.
  bool may_be_in(model::CommunicatorId id) const;

 private:
  const model::Definitions& definitions_;
  bool exist_ = false;
};

}  // namespace landfall::analysis
