// What each detector measures beyond a finding's time, ranks and call sites. report/findings/ puts
// these figures into words. They name no event, so they mean the same on every shard.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "analysis/code/profile.hpp"
#include "analysis/findings/costs/figures.hpp"
#include "analysis/findings/file_figures.hpp"
#include "analysis/findings/yardstick.hpp"
#include "analysis/hangs/whereabouts.hpp"
#include "analysis/ledger/excess.hpp"
#include "analysis/statistics/roles.hpp"
#include "analysis/steps/steps.hpp"
#include "analysis/wait_states/cpu_waits.hpp"
#include "analysis/wait_states/time_split.hpp"

namespace landfall::analysis::findings {

struct HiddenCompletion {
  std::uint64_t calls = 0;
  Parts parts;  ///< Of all calls that the finding's ranks made at its call sites.
  // The requests that completed in those calls.
  std::uint64_t receives = 0;
  std::uint64_t sends = 0;
  std::uint64_t other_requests = 0;
  std::uint64_t bytes = 0;
};

struct BatchedArrival {
  // The worst burst. Its times count from when its first message had both sides posted.
  model::Rank sender;
  model::Rank receiver;
  std::uint64_t receives = 0;
  std::uint64_t bytes = 0;
  std::uint64_t largest_message = 0;
  model::Duration time_to_first{};
  model::Duration time_to_half{};
  model::Duration time_to_last{};
  std::uint64_t receives_at_end = 0;  ///< Those that completed in the last fifth of the time.
  model::Duration time_at_end{};      ///< From the first of those completions to the last.

  // All bursts between the same two ranks.
  std::uint64_t bursts = 0;
  std::uint64_t batched_bursts = 0;
  bool only_first_burst = false;

  std::uint64_t batched_bursts_on_all_ranks = 0;
};

struct HeldCompletion {
  std::uint64_t calls = 0;
  // The worst call, from its entry.
  model::Duration completed_after{};
  model::Duration reported_after{};
  std::uint64_t later_requests = 0;
};

/// Requests completed inside a Test that said no, and a later one reported them.
struct FalseTest {
  std::uint64_t tests = 0;
  model::Duration worst_delay{};
};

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

struct StalledProgress {
  std::uint64_t messages = 0;
  std::vector<model::Rank> absent_ranks;
  // The worst message.
  model::Rank waiting_rank;
  model::Rank absent_rank;
  bool sender_absent = false;
  std::uint64_t bytes = 0;
  model::Duration outside_mpi{};
  CallSite posted_in;
  CallSite released_by;
  /// For a buffered send only: the mean time of the calls at its site.
  std::optional<model::Duration> copy_per_call;
  bool only_first_messages = false;  ///< Later ones between the same ranks did not stall.
};

/// Both ranks computed while a message was posted, and it moved only once they waited for it.
struct UnusedOverlap {
  std::uint64_t waits = 0;
  // The worst one.
  model::Rank rank;
  model::Rank peer;
  std::uint64_t bytes = 0;
  model::Duration both_away{};
  model::Duration transfer{};
};

/// A stall of something other than a message.
struct StalledOperation {
  enum class Subject : std::uint8_t {
    target,     ///< A one-sided call waits for its target to enter MPI.
    member,     ///< A Wait for a nonblocking collective waits for a member to enter MPI.
    own_tests,  ///< A rank's nonblocking collective waits for that rank's next Test.
  };

  Subject subject = Subject::target;
  std::uint64_t stalls = 0;
  std::vector<model::Rank> absent_ranks;
  // The worst one.
  model::Rank waiting_rank;
  model::Rank absent_rank;
  model::Duration stood_still{};
  CallSite left_after;  ///< The absent rank's call before `released_by`, if it has one.
  model::Duration longest_absence{};  ///< From `left_after` to `released_by`.
  CallSite released_by;
  CallSite posted_in;       ///< For a collective: where the absent rank posted it.
  std::uint64_t tests = 0;  ///< The absent rank's polls from `posted_in` up to `released_by`.
};

/// Means over the calls of a host's ranks.
struct HostTimes {
  model::HostId host;
  model::Duration after_last_arrival{};
  model::Duration late_peer{};
};

/// The slow operations that have the call site, communicator and order of size of the worst.
struct SlowCollective {
  CallSite site;
  model::CommunicatorId communicator;
  Yardstick yardstick;
  /// What a tree would take with this run's own messages. Empty where only the yardstick tells.
  std::optional<model::Duration> by_own_messages;
  std::uint64_t operations = 0;
  model::Duration median_after_last_arrival{};
  model::Duration mean_late_peer{};
  std::vector<HostTimes> hosts;  ///< Slowest first.
};

struct Oversubscription {
  std::uint64_t crowded_hosts = 0;
  CpuTotals totals;  ///< Of the finding's ranks.
  // The worst host.
  model::HostId host;
  std::uint64_t ranks = 0;
  std::uint64_t hardware_threads = 0;
  std::uint64_t cores = 0;      ///< Zero where unknown.
  std::optional<double> quota;  ///< In CPUs; only if it is what limits the ranks.
  double usable_cpus = 0;
  double ranks_per_core = 0;
};

/// Ranks that have a CPU each, and still wait for one.
struct SharedCpu {
  bool with_own_threads = false;  ///< If not, with something outside the job.
  CpuTotals totals;               ///< Of the finding's ranks.
  model::Rank rank;               ///< The worst-hit rank.
  double busy_threads = 1;        ///< About how many threads of `rank` wanted a CPU.
};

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
    model::Duration
        time{};           ///< In all the stretches that are longer, less what the other has more.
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

/// Had the library not buffered their sends, these ranks would have hung.
struct UnsafeExchange {
  struct Member {
    model::Rank rank;
    CallSite site;
    std::optional<std::uint64_t> sends;  ///< The bytes, if it would have hung in a send.
  };

  std::vector<Member> cycle;  ///< Each waits for the next.
};

/// What was still open in MPI_Finalize.
struct LooseEnds {
  bool are_messages = false;  ///< They were sent and never received; otherwise, requests.
  std::uint64_t count = 0;
  // One of them.
  model::Rank peer;
  std::int32_t tag = 0;
};

/// What a blocked call waits for.
enum class Awaited : std::uint8_t {
  message,
  receive,
  collective,
  post,      ///< The peer's Win_post.
  complete,  ///< The peer's Win_complete.
  unlock,    ///< The peer's Win_unlock.
  progress,  ///< Any MPI call of a target that is outside MPI.
};

/// Ranks that are blocked at the same call site, for the same kind of thing.
struct BlockedGroup {
  CallSite site;
  Awaited awaited = Awaited::message;
  std::int32_t tag = 0;
  model::CommunicatorId communicator;
  bool mismatched =
      false;  ///< All ranks came, but to different collectives or with different roots.
  std::vector<model::Rank> ranks;
  std::vector<model::Rank> peers;  ///< Empty for MPI_ANY_SOURCE.
  model::Duration at_least{};
};

struct Deadlock {
  /// A message that a blocked rank would have taken, but for its tag or communicator.
  struct NearMiss {
    model::Rank sender;
    model::Rank receiver;
    CallSite site;
    std::int32_t tag = 0;
    model::CommunicatorId communicator;
  };

  /// The ranks that first left their usual order of calls, shortly before the record ends.
  struct Departure {
    std::vector<model::Rank> ranks;
    CallSite after;
    CallSite usual;  ///< What had last followed `after`.
    CallSite instead;
    std::optional<std::uint64_t> step;
  };

  /// Of the chain of waits that starts at the lowest deadlocked rank.
  enum class Pattern : std::uint8_t {
    through_a_lock,
    through_an_epoch,
    through_a_collective,
    dead_end,
    cycle_of_sends,
    cycle,
  };

  std::vector<BlockedGroup> groups;  ///< Largest first.
  model::Duration stuck_at_least{};
  std::vector<model::Rank> finalized_ranks;
  Pattern pattern = Pattern::dead_end;
  std::vector<model::Rank> cycle;  ///< Each waits for the next. Empty if the chain has none.
  std::optional<NearMiss> near_miss;
  std::optional<Departure> departure;
  model::Rank finalized_early;  ///< Valid if the chain ends at a rank in MPI_Finalize.
};

/// The record ends while ranks wait for one that might still have come.
struct UnfinishedWait {
  struct LastCall {
    CallSite site;
    bool returned = false;
    std::optional<Whereabouts> since_then;
  };

  std::vector<BlockedGroup> groups;  ///< Largest first.
  std::vector<model::Rank> late_ranks;
  model::Rank late_rank;              ///< One of `late_ranks` that was not itself blocked.
  std::optional<LastCall> last_call;  ///< That of `late_rank`, if the trace shows it.
};

/// Cores that idle while others work.
struct IdleCores {
  enum class Why : std::uint8_t {
    serial_part,
    uneven_threads,
    no_threads,     ///< The job was given more cores than it has ranks and threads.
    sleeping_rank,  ///< Such as a master that only hands out tasks.
  };

  /// One function's part of the loss.
  struct Code {
    model::SiteId function;
    model::Duration length{};  ///< For how long it ran, summed over the ranks.
    model::Duration idle{};
    model::Duration main_at_work{};
    model::Duration others_at_work{};
  };

  Why why = Why::serial_part;
  // Over the finding's ranks.
  double cores = 0;
  double busy_cores = 0;   ///< On average.
  std::vector<Code> code;  ///< The costliest few first.
};

/// Some workers nap between polls, for lack of tasks, while others still compute.
struct UnevenTasks {
  model::Rank busiest;
  model::Duration on_busiest{};
  model::Rank least_busy;
  model::Duration on_least_busy{};
  std::vector<IdleCores::Code> code;  ///< What the busiest runs.
};

/// The time outside the recorded calls that goes to MPI all the same.
struct BindingCost {
  double share_of_run = 0;  ///< On the mean of the finding's ranks.
  bool is_python = false;
  std::vector<Occupation> callers;  ///< The costliest few first.
};

/// See model::Run::lone_processes.
struct LoneProcesses {};

using Figures =
    std::variant<HiddenCompletion, BatchedArrival, HeldCompletion, ConnectionSetup, StalledProgress,
                 StalledOperation, SlowCollective, Oversubscription, Waiting, SendChain, FixedOrder,
                 LoadImbalance, Deadlock, UnfinishedWait, FalseTest, UnusedOverlap, SharedCpu,
                 UnsafeExchange, LooseEnds, SmallOperations, MessageBacklog, SlowerThanItsLike,
                 CostlyCall, LoneProcesses, CommunicationBound, Funnel, TokenChain, SlowLink,
                 ScatteredPlacement, Slowdown, IdleCores, UnevenTasks, BindingCost, FileIo>;

}  // namespace landfall::analysis::findings
