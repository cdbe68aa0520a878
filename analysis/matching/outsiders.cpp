#include "analysis/matching/outsiders.hpp"

#include <algorithm>
#include <string>

namespace landfall::analysis {
namespace {

using namespace model;

bool meets_outsiders(const Region& region) {
  if (region.role != CallRole::communicator) {
    return false;
  }
  const std::string name = plain_name(region.name);
  return name.starts_with("comm_spawn") || name == "comm_accept" || name == "comm_connect" ||
         name == "comm_join";
}

}  // namespace

bool deals_with_outsiders(const Region& region) {
  return meets_outsiders(region) || plain_name(region.name) == "comm_disconnect";
}

Outsiders::Outsiders(const Definitions& definitions) : definitions_(definitions) {
  const auto lacks_a_side = [&](const Communicator& communicator) {
    return communicator.is_inter() && communicator.group.valid() &&
           (definitions.groups[communicator.group].empty() ||
            definitions.groups[communicator.other_group].empty());
  };
  exist_ = std::ranges::any_of(definitions.regions, meets_outsiders) ||
           std::ranges::any_of(definitions.communicators, lacks_a_side);
}

bool Outsiders::may_be_in(CommunicatorId id) const {
  if (!exist_ || !id.valid()) {
    return exist_;
  }
  const Communicator& communicator = definitions_.communicators[id];
  return communicator.group.valid() && communicator.name != "MPI_COMM_WORLD";
}

}  // namespace landfall::analysis
