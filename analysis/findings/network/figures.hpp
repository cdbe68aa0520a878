// The figures of connection_setup, of placement, and of a slow_transfer that is due to a link.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/code/call_site.hpp"
#include "analysis/ledger/excess.hpp"

namespace landfall::analysis::findings {

struct ConnectionSetup {
  std::uint64_t first_contacts = 0;
  std::vector<model::Rank> peers;
  // The worst contact.
  model::Rank rank;
  model::Rank sender;  ///< Invalid for a collective.
  CallSite site;
  CallSite sending_site;
  model::Duration first{};
  std::optional<model::Duration> later;  ///< The median of later contacts like it.
};

/// The transfers to and from Finding::culprit_hosts, by the class that loses most.
struct SlowLink {
  bool is_shared = false;
  ledger::TransferClass transfers;
  model::Duration slow{};
  model::Duration usual{};
};

/// The bytes that the ranks send each other.
struct ScatteredPlacement {
  std::uint64_t all = 0;
  std::uint64_t between_hosts = 0;
  std::uint64_t if_consecutive = 0;
};

}  // namespace landfall::analysis::findings
