#include "analysis/findings/collectives/slow_operations.hpp"

#include <bit>

#include "analysis/findings/tally.hpp"
#include "analysis/matching/operations.hpp"
#include "analysis/ranges.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// The bytes of the rank's messages that may have shared the library and the wire with `range`.
std::uint64_t bytes_in_flight(const Process& process, TimeRange range) {
  const Requests& requests = process.requests;
  const auto later =
      std::partition_point(requests.posted_in.begin(), requests.posted_in.end(),
                           [&](CallId call) { return process.calls.enter[call] < range.end; });
  const auto end = static_cast<std::size_t>(later - requests.posted_in.begin());
  const std::size_t looked_at = std::min(end, long_search);
  std::uint64_t bytes = 0;
  for (const RequestId id : IdRange<RequestId>{RequestId(end - looked_at), RequestId(end)}) {
    bytes += requests.completed[id] > range.begin ? requests.bytes[id] : 0;
  }
  return bytes;
}

CommunicatorId communicator_of(const Context& context, OperationId id) {
  const CollectiveRef member = context.matching.members_of(id).front();
  return context.trace.ranks[member.rank].collectives.communicator[member.id];
}

/// Empty unless the operation is an ordinary one, and its lowest rank is on this shard.
std::optional<OperationClass> class_of(const Context& context, OperationId id) {
  const PeerCall first = attendance_of(context.trace, context.matching, id).first;
  if (!context.trace.is_local(first.call.rank)) {
    return std::nullopt;
  }
  const CollectiveId row = context.matching.members_of(id).front().id;
  const Collectives& rows = context.trace.ranks[first.call.rank].collectives;
  if (!is_ordinary(rows.shape[row])) {
    return std::nullopt;
  }
  const std::uint64_t size_in_bits =
      std::bit_width(rows.bytes_sent[row] + rows.bytes_received[row]);
  return OperationClass{first.site, rows.communicator[row], size_in_bits};
}

/// What some members of an operation show. Each figure but the count is the greatest among them.
struct Members {
  std::uint64_t count = 0;
  std::optional<OperationClass> of_class;
  std::uint64_t bytes = 0;  ///< Between one member and all others.
  bool network = false;
  std::uint64_t hosts = 1;
  bool has_root = false;
  std::uint64_t bytes_in_flight = 0;
  Duration explained{};  ///< By an earlier finding, the lack of a CPU or the clocks' error.
};

void merge(Members& all, const Members& more) {
  all = {all.count + more.count,
         all.of_class ? all.of_class : more.of_class,
         std::max(all.bytes, more.bytes),
         all.network || more.network,
         std::max(all.hosts, more.hosts),
         all.has_root || more.has_root,
         std::max(all.bytes_in_flight, more.bytes_in_flight),
         std::max(all.explained, more.explained)};
}

TimeRange after_last_arrival(const Attendance& attendance) {
  return {attendance.last_to_arrive.entered, attendance.last_return};
}

struct Expected {
  Yardstick yardstick;
  std::optional<Duration> by_own_messages;  ///< Empty unless it is the stricter of the two.

  Duration time() const { return by_own_messages.value_or(yardstick.time()); }
  Duration at_most() const {
    return time() * (by_own_messages ? clearly_slower : order_of_magnitude);
  }
  /// Once a class is known to be slow, this is enough for its other operations.
  Duration in_a_slow_class() const { return at_most() / 2; }
};

/// What collectives should take in this run.
class Expectations {
 public:
  /// Collective.
  explicit Expectations(Context& context)
      : trace_(context.trace), sharing_a_link_(ranks_on_a_link(context.trace)) {
    // Among a few ranks, a library's own work in a collective outweighs its messages.
    if (trace_.ranks.size() >= least_for_a_majority && context.loses_enough()) {
      network_ = &context.network();
      for (const bool between_hosts : {false, true}) {
        least_ = std::min(least_, network_->message_time(0, between_hosts).value_or(least_));
      }
    }
  }

  /// No operation that is shorter can be slow.
  Duration least() const { return least_; }

  /// `members` may be only some of them: adding more can only lengthen the result.
  Expected of(const Attendance& attendance, const Members& members) const {
    Expected expected{{attendance.members, members.bytes, members.network}};
    Yardstick& yardstick = expected.yardstick;
    const auto rounds = static_cast<std::int64_t>(yardstick.rounds());
    // The trace holds the volume between all pairs, but a tree moves one copy in each round.
    const bool is_by_tree =
        keeps_its_size(trace_.definitions.regions[attendance.first.site.region]);
    // With a root, a good algorithm takes the data over a link once for all members on that host.
    // Its other ranks may do the same on their own communicators.
    const std::uint64_t sharing =
        members.hosts == 1 ? 1
        : members.has_root
            ? std::max<std::uint64_t>(sharing_a_link_ * members.hosts / attendance.members, 1)
            : sharing_a_link_;
    if (is_by_tree) {
      yardstick.bytes = yardstick.bytes / yardstick.ranks * yardstick.rounds();
    }
    const std::uint64_t within_host = yardstick.bytes + members.bytes_in_flight;
    yardstick.bytes = yardstick.bytes * sharing + members.bytes_in_flight;
    if (network_ != nullptr && yardstick.ranks >= least_for_a_majority) {
      const auto far_rounds =
          std::min(static_cast<std::int64_t>(std::bit_width(members.hosts - 1)), rounds);
      const auto far = network_->message_time(yardstick.bytes / yardstick.rounds(), far_rounds > 0);
      const auto near = network_->message_time(within_host / yardstick.rounds(), false);
      const Duration tree =
          far ? *far * far_rounds + std::min(*far, near.value_or(*far)) * (rounds - far_rounds)
              : Duration::zero();
      if (far && tree * clearly_slower < expected.at_most()) {
        expected.by_own_messages = tree;
      }
    }
    return expected;
  }

 private:
  const Trace& trace_;
  std::uint64_t sharing_a_link_;
  const ledger::NetworkBaseline* network_ = nullptr;
  Duration least_ = order_of_magnitude * Yardstick{.ranks = 2}.time();
};

/// Whether all ranks are seen in a blocking collective, for longer than `least`.
bool may_be_slow(const Context& context, OperationId id, const Attendance& attendance,
                 Duration least) {
  return attendance.members >= 2 && after_last_arrival(attendance).length() >= least &&
         attendance.members == size_of(context.trace, communicator_of(context, id)) &&
         context.trace.definitions.regions[attendance.last_to_arrive.site.region].role ==
             CallRole::collective;
}

/// The members on this shard; empty if they already show that the operation is not slow.
std::optional<Members> own_members(const Context& context, const Expectations& expectations,
                                   OperationId id) {
  const Trace& trace = context.trace;
  const Attendance attendance = attendance_of(trace, context.matching, id);
  if (!may_be_slow(context, id, attendance, expectations.least())) {
    return std::nullopt;
  }
  const TimeRange range = after_last_arrival(attendance);
  const Rank first = attendance.first.call.rank;
  const std::span<const CollectiveRef> own = context.matching.members_of(id);
  // Only Open MPI's settings tell that a host's ranks really share memory.
  Members members{.count = own.size(),
                  .of_class = class_of(context, id),
                  .network = !context.transport.is_ob1(),
                  .hosts = context.host_count_of(communicator_of(context, id))};
  for (const CollectiveRef member : own) {
    const Collectives& rows = trace.ranks[member.rank].collectives;
    members.bytes =
        std::max({members.bytes, rows.bytes_sent[member.id], rows.bytes_received[member.id]});
    members.has_root = rows.shape[member.id] == CollectiveShape::one_to_all ||
                       rows.shape[member.id] == CollectiveShape::all_to_one;
    members.network =
        members.network || members.hosts > 1 || context.transport.over_tcp(first, member.rank);
  }
  if (range.length() < expectations.of(attendance, members).in_a_slow_class()) {
    return std::nullopt;
  }
  for (const CollectiveRef member : own) {
    const Process& process = trace.ranks[member.rank];
    const CallRef call = call_of(trace, member);
    if (process.is_unfinished(call.id)) {
      return std::nullopt;
    }
    const TimeRange part = clipped(range_of(trace, member), range);
    const RunQueue queue = run_queue_of(trace, call);
    // A rank that shares its CPU holds up the others in every round of the algorithm.
    const Duration off_cpu = context.cpu.is_crowded(member.rank)
                                 ? queue.at_most(part) * std::int64_t{attendance.members}
                                 : queue.estimate(part);
    members.explained =
        std::max(members.explained,
                 context.claimed(member.rank, part) + off_cpu +
                     trace.clock_error_between(attendance.last_to_arrive.call.rank, member.rank));
    members.bytes_in_flight = std::max(members.bytes_in_flight, bytes_in_flight(process, range));
  }
  return members;
}

/// The operations that take far longer than they should, for no known reason. Collective.
std::map<OperationId, SlowOperation> beyond_expectation(Context& context) {
  const Expectations expectations(context);
  std::map<OperationId, SlowOperation> slow;
  const auto judge = [&](OperationId id, Members members) {
    const Attendance attendance = attendance_of(context.trace, context.matching, id);
    const TimeRange range = after_last_arrival(attendance);
    const Duration time = range.length() - members.explained;
    if (members.count == attendance.members && members.of_class &&
        time >= expectations.of(attendance, members).in_a_slow_class()) {
      const bool is_beyond_doubt = time >= expectations.of(attendance, members).at_most();
      members.bytes_in_flight = 0;
      const Expected expected = expectations.of(attendance, members);
      slow[id] = {*members.of_class,      expected.yardstick, expected.by_own_messages, range,
                  time - expected.time(), is_beyond_doubt};
    }
  };
  reduce_operations<Members>(
      context.matching, context.exchange,
      [&](OperationId id) { return own_members(context, expectations, id); }, merge, judge);
  return slow;
}

struct SlowCount {
  std::size_t slow = 0;
  std::size_t all = 0;

  SlowCount& operator+=(const SlowCount& more) {
    slow += more.slow;
    all += more.all;
    return *this;
  }
};

/// For the classes that have slow operations. Each operation is counted on the shard of its lowest
/// rank, which knows those classes because all ranks of a communicator take part in a slow one.
/// Collective.
std::map<OperationClass, SlowCount> count_by_class(
    const Context& context, const std::map<OperationId, SlowOperation>& slow) {
  std::map<OperationClass, SlowCount> counts;
  for (const auto& entry : slow) {
    counts.try_emplace(entry.second.of_class);
  }
  for (const OperationId id :
       counts.empty() ? IdRange<OperationId>() : context.matching.operations()) {
    const std::optional<OperationClass> of_class = class_of(context, id);
    if (of_class && counts.contains(*of_class)) {
      const auto found = slow.find(id);
      counts[*of_class] += {found != slow.end() && found->second.is_beyond_doubt ? 1U : 0U, 1};
    }
  }
  return shards::sum_by_key(context.exchange, std::move(counts));
}

}  // namespace

std::map<OperationId, SlowOperation> find_slow_operations(Context& context) {
  std::map<OperationId, SlowOperation> slow = beyond_expectation(context);
  const std::map<OperationClass, SlowCount> by_class = count_by_class(context, slow);
  std::erase_if(slow, [&](const auto& entry) {
    const SlowCount counts = by_class.at(entry.second.of_class);
    return 2 * counts.slow < counts.all ||
           (counts.slow < least_for_a_pattern && entry.second.excess < beyond_one_hiccup);
  });
  return slow;
}

}  // namespace landfall::analysis::findings
