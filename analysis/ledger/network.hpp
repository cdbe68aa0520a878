// What this run's own transfers show of its network: how long a message of some size takes, and on
// which routes between hosts it takes longer.
//
// Messages of about one size, and like collectives on different communicators, are compared between
// routes. A link that every transfer crosses cannot be found, since no quick route is left to
// compare with.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/ledger/excess.hpp"
#include "analysis/ledger/routes.hpp"
#include "analysis/ledger/time_histogram.hpp"

namespace landfall::analysis::ledger {

class NetworkBaseline {
 public:
  /// Reads the matching and the split of `analysis`, and only a sample of a large run. Collective.
  NetworkBaseline(const model::Trace& trace, const Analysis& analysis, const GroupHosts& hosts,
                  const model::Progress& progress, const shards::Exchange& exchange);

  /// What a message of this size needs, by the quicker ones. Empty if the run has no such messages.
  std::optional<model::Duration> message_time(std::uint64_t bytes, bool between_hosts) const;
  std::optional<SlowLinks> slow_links() const;

  TransferClass class_of(std::uint64_t message_bytes) const;
  TransferClass class_of(model::CollectiveRef part) const;

 private:
  /// A message's two hosts, or those of a communicator.
  struct Route {
    model::HostId to;
    model::HostId from;
    model::GroupId group;

    friend auto operator<=>(const Route&, const Route&) = default;
  };

  struct Transfers {
    std::int64_t count = 0;
    model::Duration time{};
    std::uint64_t bytes = 0;  ///< Also of those whose time tells nothing.

    model::Duration mean() const { return time / count; }
    Transfers& operator+=(const Transfers& more);
  };

  struct Sizes {
    TimeHistogram times;
    std::uint64_t smallest = UINT64_MAX;

    Sizes& operator+=(const Sizes& more);
  };

  struct Observations {
    std::map<std::pair<bool, std::uint64_t>, Sizes> messages;  ///< Between hosts or not, by size.
    std::map<std::pair<TransferClass, Route>, Transfers> routes;
  };

  /// One class on one route, against what it should take.
  struct Judged {
    TransferClass of_class;
    Route route;
    std::int64_t count = 0;
    model::Duration time{};
    model::Duration expected{};
  };

  void observe_messages(model::Rank rank, Observations& seen) const;
  void observe_collectives(model::Rank rank, Observations& seen) const;
  std::vector<model::HostId> hosts_of(const Route& route) const;
  void judge_class(const TransferClass& of_class, const std::map<Route, Transfers>& routes,
                   std::vector<Judged>& judged) const;
  SlowLinks measure(std::vector<model::HostId> hosts, const std::vector<Judged>& judged) const;

  const model::Trace& trace_;
  const Analysis& analysis_;
  const GroupHosts& hosts_;
  Observations seen_;
};

/// The size that the program passed to the collective. The trace holds the volume between the rank
/// and all members.
std::uint64_t bytes_per_member(const model::Trace& trace, model::CollectiveRef collective);

}  // namespace landfall::analysis::ledger
