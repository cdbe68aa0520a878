// Each rank's first message from each peer, and its first collective: the places where a library
// may have to open a connection.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/findings/tally.hpp"

namespace landfall::analysis::findings {

/// A first message or collective, as one of its ranks saw it.
struct Contact {
  Occurrence occurrence;
  std::uint64_t bytes = 0;
  std::optional<model::Duration> later;  ///< What later contacts like it took.
};

/// For each rank of this shard, the first contacts that took long enough to have opened a
/// connection, in the order of their ends. Collective.
model::Column<model::Rank, std::vector<Contact>> find_contacts(const Context& context);

model::Duration own_work_in(const Context& context, const Occurrence& occurrence);

/// The least that a contact must take, beyond all that is explained, to count as a connection.
model::Duration least_time_of(const Contact& contact);

}  // namespace landfall::analysis::findings
