#include "analysis/findings/costs/cost_classes.hpp"

#include <bit>
#include <mutex>

#include "analysis/recent_entries.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Sizes within 3% of each other are one class, which still tells the two sides of a limit apart.
constexpr int size_bits_kept = 6;

std::uint64_t with_leading_bits(std::uint64_t value, int bits) {
  const int dropped = std::max(0, static_cast<int>(std::bit_width(value)) - bits);
  return value >> dropped << dropped;
}

struct HashClass {
  std::size_t operator()(const CostClass& key) const {
    return (HashCallSite()(key.site) * 1021 + key.bytes) * 2 + (key.came_last ? 1 : 0);
  }
  std::size_t operator()(const std::pair<CostClass, Rank>& key) const {
    return (*this)(key.first) * 1021 + key.second.index();
  }
};

/// The times of one rank's calls.
class ClassCounter {
 public:
  ClassCounter(const Context& context, Rank rank)
      : context_(context),
        rank_(rank),
        stride_(context.trace.ranks[rank].calls.size() / longest_scan + 1) {}

  [[gnu::flatten]] void count(const CallCosts& costs) {
    costs.for_each(
        rank_, [sampler = Sampler(stride_)](CallId call) { return sampler.picks(call.index()); },
        [this](const CallCost& cost) { add(cost); });
    for (auto& [key, times] : classes) {
      times.rank = rank_;
      times.all += times.first_quarter;
      times.all += times.last_quarter;
    }
  }

  std::map<CostClass, ClassTimes> classes;
  std::map<std::pair<CostClass, Rank>, TimeHistogram> by_peer;

 private:
  void add(const CallCost& cost) {
    if (cost.moved.done.count == 0 || 2 * cost.time < cost.range.length()) {
      return;
    }
    const CostClass key = class_of(context_, cost);
    ClassTimes& times = recent_classes_[key];
    TimeHistogram& part = cost.range.end < middle_.begin ? times.first_quarter
                          : cost.range.end > middle_.end ? times.last_quarter
                                                         : times.all;
    part.add(cost.time, stride_);
    times.bytes = std::max(times.bytes, cost.moved.done.bytes_of_each());
    times.peer = std::min(times.peer, cost.moved.peer);
    if (cost.moved.peer.valid() && cost.moved.peer != rank_ && key.hosts == 1 &&
        (!key.came_last || context_.matching.eager_limit.is_exceeded_by(key.bytes))) {
      recent_pairs_[{key.coarser(), cost.moved.peer}].add(cost.time);
    }
  }

  const Context& context_;
  Rank rank_;
  std::uint64_t stride_;
  TimeRange middle_{context_.efficiency.working.begin + context_.run_time() / 4,
                    context_.efficiency.working.end - context_.run_time() / 4};
  RecentEntries<decltype(classes), HashClass> recent_classes_{classes};
  RecentEntries<decltype(by_peer), HashClass> recent_pairs_{by_peer};
};

}  // namespace

CostClass CostClass::coarser() const {
  CostClass coarse = *this;
  coarse.bytes = std::bit_floor(bytes);
  return coarse;
}

CostClass class_of(const Context& context, const CallCost& cost) {
  const Trace& trace = context.trace;
  const Moved& moved = cost.moved;
  const std::uint64_t bytes = moved.done.whole_bytes();
  const bool only_sends =
      moved.request.valid() && moved.done.count == 1 &&
      trace.ranks[cost.call.rank].requests.traits[moved.request].kind == RequestKind::send;
  const Process& process = trace.ranks[cost.call.rank];
  const bool is_between_hosts = moved.peer.index() < trace.ranks.size() &&
                                trace.ranks[moved.peer].placement.host != process.placement.host;
  const std::uint32_t hosts =
      moved.collective.valid()
          ? context.host_count_of(process.collectives.communicator[moved.collective])
      : is_between_hosts ? 2
                         : 1;
  return {cost.site,
          with_leading_bits(bytes, size_bits_kept),
          moved.transfer_kind,
          moved.scattered && bytes > small_bytes,
          hosts,
          moved.transfer_kind <= TransferKind::collective && cost.waited == Duration::zero() &&
              !only_sends};
}

ClassTimes& ClassTimes::operator+=(const ClassTimes& more) {
  all += more.all;
  first_quarter += more.first_quarter;
  last_quarter += more.last_quarter;
  bytes = std::max(bytes, more.bytes);
  std::tie(rank, peer) = std::min(std::pair(rank, peer), std::pair(more.rank, more.peer));
  return *this;
}

CostClasses classify_calls(const Context& context, const CallCosts& costs) {
  CostClasses found;
  found.by_peer.resize(context.trace.ranks.size());
  std::mutex mutex;
  for_each_rank(context.trace, context.progress, looking_for_findings, [&](Rank rank) {
    ClassCounter counter(context, rank);
    counter.count(costs);
    const std::lock_guard lock(mutex);
    add_by_key(found.classes, counter.classes);
    for (const auto& [key, times] : counter.by_peer) {
      if (times.count() >= least_for_a_majority) {
        found.by_peer[rank][key] = times.median();
        found.of_pairs[key.first].add(times.median());
      }
    }
  });
  found.classes = shards::sum_by_key(context.exchange, std::move(found.classes));
  found.of_pairs = shards::sum_by_key(context.exchange, std::move(found.of_pairs));
  return found;
}

}  // namespace landfall::analysis::findings
