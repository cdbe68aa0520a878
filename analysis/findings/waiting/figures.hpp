// The figures of late peers, serialisation, slowdown and load_imbalance.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/code/profile.hpp"
#include "analysis/ledger/excess.hpp"
#include "analysis/ledger/rank_sets.hpp"
#include "analysis/statistics/roles.hpp"
#include "analysis/steps/steps.hpp"

namespace landfall::analysis::findings {

/// What a rank mostly did while another waited for it.
struct Activity {
  enum class What : std::uint8_t {
    waiting_in_mpi,
    busy_in_mpi,
    unknown_in_mpi,  ///< In a call that may have been waiting or working.
    between_two_calls,
    between_many_calls,
  };

  What what = What::busy_in_mpi;
  /// The call that it was in, or the one before the gap. Its region is invalid if there is none.
  CallSite site;
  CallSite next_site;       ///< The call after the gap. Its region is invalid if there is none.
  std::uint64_t calls = 0;  ///< How many it made in that time.
};

/// For late_sender, late_receiver, collective_imbalance, and the serialisation by a lock.
struct Waiting {
  std::uint64_t waits = 0;
  std::vector<model::Rank> late_ranks;
  model::Rank mostly_late;  ///< The one behind two thirds of the waiting, if there is one.
  double share_of_run = 0;  ///< On the rank that waited most.
  std::optional<double> load_balance;  ///< For a collective.
  // The worst wait.
  model::Rank waiting_rank;
  model::Rank late_rank;
  CallSite late_call;
  Activity activity;
  Profile profile;  ///< Of the late rank's thread meanwhile.
};

/// Ranks take turns, because each one's send blocks until the next has got rid of its own.
struct SendChain {
  std::uint64_t sends = 0;
  // The worst one.
  model::Rank sender;
  model::Rank receiver;
  std::uint64_t bytes = 0;
  bool is_synchronous = false;
};

/// One rank answers others in a fixed order.
struct FixedOrder {
  model::Rank server;
  CallSite waits_in;           ///< Where it waited for one rank in the worst case.
  std::uint64_t requests = 0;  ///< The other ranks' messages that were ready meanwhile.
};

/// One rank exchanges messages with all others.
struct Funnel {
  model::Rank hub;
  std::uint64_t sends = 0;
  std::uint64_t receives = 0;
  std::uint64_t bytes = 0;
  bool holds_in_step = false;  ///< Most of the loss is from waiting for all, not from its work.
};

/// One round of a message that passes through the ranks in turn.
struct TokenChain {
  std::uint64_t ranks = 0;
  model::Duration length{};
};

/// At most one is known: a region in another tool's trace, or else a sampled function.
struct GrowingCode {
  model::RegionId region;
  std::optional<Occupation> sampled;
};

struct Slowdown {
  ledger::Growth growth;
  Drift steps;
  GrowingCode code;
};

struct LoadImbalance {
  enum class Shape : std::uint8_t {
    steady,
    serial_section,  ///< One rank runs code that the others do not, while they wait.
    moving,          ///< Over the whole run the ranks compute about equally long.
    rare_pauses,
    between_roles,
    slower_core,  ///< Even code whose work is fixed takes longer there.
    slower_host,
    slower_socket,
  };

  /// What `rank` does more of than `other`.
  struct Excess {
    /// In all the stretches that are longer, less what the other has more.
    model::Duration time{};
    model::SiteId under;  ///< The innermost function that holds much of `time`.
    model::Duration under_it{};
    CallSite from;  ///< With `to`, the stretch that holds most of `time`.
    CallSite to;
    model::Duration between_those{};
    std::optional<Occupation> mostly_there;  ///< What the samples show in most of that stretch.
    model::RegionId region;  ///< In another tool's trace: the one that holds most of `time`.
    model::Duration in_region{};
    std::vector<Occupation> sampled;  ///< Costliest first; often none.
  };

  Shape shape = Shape::steady;
  /// It is small, and does not stand clear of the noise between the run's steps.
  bool may_be_noise = false;
  model::Rank rank;   ///< The main culprit.
  model::Rank other;  ///< The rank that it is compared with.
  /// Their times outside MPI, less the waits for a CPU.
  model::Duration on_rank{};
  model::Duration on_other{};
  Excess excess;
  ledger::Pauses pauses;  ///< For rare_pauses: those of the culprits or, without any, of all ranks.
  ledger::RankSet culprits;
  /// Where most ranks show what is usual, and the gain is that of making the culprits as quick.
  std::optional<ledger::SlowRanks> slow;
  /// What is gained if the others must do the culprits' extra work, where that is clearly less.
  std::optional<model::Duration> gain_if_spread;
  /// How many times as long the shortest stretches take on `rank`; empty if there are too few.
  std::optional<double> slowdown;
  std::vector<Role> roles;  ///< For between_roles: the one that waits, and the late one.
  double load_balance = 1;
};

}  // namespace landfall::analysis::findings
