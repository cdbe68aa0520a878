// Evens out the work of ranks. Their common calls cut the run into sections, and in each section
// every rank's stretches are scaled to the mean of their sums.
#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>

#include "analysis/code/stretches.hpp"
#include "analysis/parallel.hpp"
#include "analysis/rates.hpp"
#include "analysis/replay/stretches.hpp"
#include "analysis/wait_states/polls.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis::replay {
namespace {

using namespace model;

/// What ends a section, finest first. It must be the same sequence of calls on all ranks of a role.
enum class Cut : std::uint8_t { blocking_calls, collectives_of_all, nothing };
constexpr std::array cuts{Cut::blocking_calls, Cut::collectives_of_all, Cut::nothing};

/// The calls of the main thread that follow a stretch of work, up to MPI_Finalize.
IdRange<CallId> working_calls(const Trace& trace, const Analysis& analysis, Rank rank) {
  const Process& process = trace.ranks[rank];
  const TimeRange working = analysis.efficiency.ranks[rank].working;
  IdRange<CallId> calls = process.threads[main_thread_of(process)].calls;
  while (!calls.empty() && process.calls.leave[calls.first] < working.begin) {
    calls.first = calls.first.next();
  }
  while (!calls.empty() && process.calls.enter[calls.last.previous()] > working.end) {
    calls.last = calls.last.previous();
  }
  return {calls.empty() ? calls.first : calls.first.next(), calls.last};
}

class Sections {
 public:
  Sections(const Trace& trace, const Analysis& analysis, Rank rank, std::size_t role_size)
      : trace_(trace),
        process_(trace.ranks[rank]),
        waits_(analysis.split.wait_states[rank]),
        rank_(rank),
        calls_(working_calls(trace, analysis, rank)),
        role_size_(role_size) {}

  /// How many calls end a section, and a hash of their functions. The last section goes on after
  /// them.
  std::array<std::uint64_t, 2> fingerprint(Cut cut) const {
    std::array<std::uint64_t, 2> print{};
    for_each_call(cut, [&](CallId call, const Region& /*region*/, bool ends_section) {
      if (ends_section) {
        print = {print[0] + 1, print[1] * 1'000'003 + process_.calls.region[call].index()};
      }
    });
    return print;
  }

  /// Calls `visit(std::size_t section, CallId next, Duration waited)` for each stretch that is not
  /// part of a wait. The last argument is how long the call after it waited for a late peer.
  template <class Visit>
  [[gnu::flatten]] void for_each_stretch(Cut cut, Visit visit) const {
    std::size_t section = 0;
    auto wait = waits_.begin();
    for_each_call(cut, [&](CallId call, const Region& region, bool ends_section) {
      Duration waited{};
      for (; wait != waits_.end() && wait->call <= call; ++wait) {
        waited += wait->call == call && is_late_peer(wait->reason) ? wait->range.length()
                                                                   : Duration::zero();
      }
      if (!is_poll(region) || !follows_poll_closely(trace_, {rank_, call})) {
        visit(section, call, waited);
      }
      section += ends_section ? 1 : 0;
    });
  }

 private:
  /// Calls `visit(CallId, const Region&, bool ends_section)`.
  template <class Visit>
  [[gnu::flatten]] void for_each_call(Cut cut, Visit visit) const {
    const std::vector<CallId> collectives =
        cut == Cut::collectives_of_all ? collectives_of_all() : std::vector<CallId>();
    auto next = collectives.begin();
    for (const CallId call : calls_) {
      const Region& region = trace_.definitions.regions[process_.calls.region[call]];
      const bool is_collective = next != collectives.end() && *next == call;
      next = std::find_if(next, collectives.end(), [call](CallId one) { return one > call; });
      visit(call, region, cut == Cut::blocking_calls ? can_block(region.role) : is_collective);
    }
  }

  [[gnu::noinline]] std::vector<CallId> collectives_of_all() const {
    std::vector<CallId> calls;
    const Collectives& rows = process_.collectives;
    for (const CollectiveId id : rows.ids()) {
      if (!rows.request[id].valid() && calls_.contains(rows.call[id]) &&
          size_of(trace_, rows.communicator[id]) >= role_size_) {
        calls.push_back(rows.call[id]);
      }
    }
    return calls;
  }

  const Trace& trace_;
  const Process& process_;
  std::span<const WaitState> waits_;
  Rank rank_;
  IdRange<CallId> calls_;
  std::size_t role_size_;
};

using SectionTimes = std::vector<Duration>;

/// Collective.
Cut finest_common_cut(const std::map<Rank, Sections>& members, const shards::Exchange& exchange) {
  return *std::find_if(cuts.begin(), cuts.end() - 1, [&](Cut cut) {
    std::vector<std::array<std::uint64_t, 2>> prints(members.size());
    std::vector<const Sections*> all;
    all.reserve(members.size());
    for (const auto& member : members) {
      all.push_back(&member.second);
    }
    for_each_block(all.size(), [&](std::size_t first, std::size_t end) {
      for (std::size_t at = first; at < end; ++at) {
        prints[at] = all[at]->fingerprint(cut);
      }
    });
    const auto first =
        exchange.first_of(prints.empty() ? std::nullopt : std::optional(prints.front()));
    return !exchange.any(std::ranges::any_of(prints, [&](auto print) { return print != first; }));
  });
}

/// The members of a role, as far as they are on this shard.
struct Members {
  std::size_t on_all_shards = 0;
  std::vector<Rank> ranks;
  std::map<Rank, Sections> sections;
  Cut cut = Cut::nothing;
  SectionTimes totals;  ///< Of all shards.

  SectionTimes sums_of(Rank rank, const StretchTimes& times) const {
    SectionTimes sums;
    const Column<CallId, Duration>& own = times[rank];
    sums.reserve(own.size());
    sections.at(rank).for_each_stretch(cut,
                                       [&](std::size_t section, CallId next, Duration /*waited*/) {
                                         while (sums.size() <= section) {
                                           sums.emplace_back();
                                         }
                                         sums[section] += own[next];
                                       });
    return sums;
  }

  Duration total() const { return std::reduce(totals.begin(), totals.end()); }
};

/// Collective.
Members members_of(const Trace& trace, const Analysis& analysis, std::span<const Rank> ranks,
                   const StretchTimes& times, const shards::Exchange& exchange) {
  Members members{.on_all_shards = ranks.size()};
  for (const Rank rank : ranks) {
    if (trace.is_local(rank)) {
      members.ranks.push_back(rank);
      members.sections.try_emplace(rank, trace, analysis, rank, ranks.size());
    }
  }
  members.cut = finest_common_cut(members.sections, exchange);
  std::mutex mutex;
  for_each_rank(members.ranks, {}, {}, [&](Rank rank) {
    const SectionTimes sums = members.sums_of(rank, times);
    const std::lock_guard lock(mutex);
    shards::add_each(members.totals, sums);
  });
  members.totals = shards::sum_each(exchange, std::move(members.totals));
  return members;
}

/// Gives each member `part` of every section's total. Within a section of several exchanges, a rank
/// that gets more work does it where it had waited.
void distribute(const Members& members, double part, StretchTimes& times) {
  SectionTimes dues = members.totals;
  for (Duration& due : dues) {
    due = scaled(due, part);
  }
  for_each_rank(members.ranks, {}, {}, [&](Rank rank) {
    const Sections& sections = members.sections.at(rank);
    const SectionTimes own = members.sums_of(rank, times);
    SectionTimes idle(own.size());
    if (members.cut != Cut::blocking_calls) {
      sections.for_each_stretch(members.cut, [&](std::size_t section, CallId /*next*/,
                                                 Duration waited) { idle[section] += waited; });
    }
    std::size_t filled = own.size();
    Column<CallId, Duration>& stretches = times[rank];
    sections.for_each_stretch(members.cut, [&](std::size_t section, CallId next, Duration waited) {
      const Duration due = dues[section];
      Duration& time = stretches[next];
      if (due > own[section] && idle[section] >= due - own[section]) {
        time += scaled(due - own[section], share(waited, idle[section]));
      } else if (own[section] > Duration::zero()) {
        time = time == own[section] ? due : scaled(due, share(time, own[section]));
      } else if (std::exchange(filled, section) != section) {
        time = due;
      }
    });
  });
}

/// Gives each member `part` of the role's total, for a role that gets more work than it had. The
/// work is first evened out, since scaling up the ranks' own stretches would magnify their
/// slightest differences.
void take_on_work(Members members, double part, StretchTimes& times) {
  distribute(members, 1 / static_cast<double>(members.on_all_shards), times);
  members.totals = {members.total()};
  members.cut = Cut::nothing;
  distribute(members, part, times);
}

}  // namespace

void even_out(const Trace& trace, const Analysis& analysis, bool across_roles,
              const shards::Exchange& exchange, StretchTimes& times) {
  std::map<const Role*, std::vector<Rank>> roles;
  for (const Rank rank : trace.ranks.ids()) {
    if (analysis.efficiency.ranks[rank].working.length() > Duration::zero()) {
      roles[role_played(analysis.roles, rank)].push_back(rank);
    }
  }
  std::vector<Members> sharing;
  Duration shared_work{};
  double sharing_ranks = 0;
  for (const auto& [role, ranks] : roles) {
    Members members = members_of(trace, analysis, ranks, times, exchange);
    if (across_roles && role != nullptr && !is_master_role(analysis.roles, *role)) {
      shared_work += members.total();
      sharing_ranks += static_cast<double>(ranks.size());
      sharing.push_back(std::move(members));
    } else {
      distribute(members, 1 / static_cast<double>(ranks.size()), times);
    }
  }
  for (Members& members : sharing) {
    const double part = share(shared_work, members.total()) / sharing_ranks;
    if (part * static_cast<double>(members.on_all_shards) > 1) {
      take_on_work(std::move(members), part, times);
    } else {
      distribute(members, part, times);
    }
  }
}

}  // namespace landfall::analysis::replay
