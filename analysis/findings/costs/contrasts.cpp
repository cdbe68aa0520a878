#include "analysis/findings/costs/contrasts.hpp"

#include <cfloat>

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Two sizes are neighbours up to this ratio.
constexpr double neighbouring = 2.2;
/// Across the eager limit the protocol is known to change, so a smaller step counts.
constexpr double step_at_eager_limit = 1.7;
/// Below this size, two call paths differ by their caches as much as by their sizes.
constexpr std::uint64_t least_bytes_across_paths = 1024;

/// An outlier takes this many times the median, and at most one call in as many is one.
constexpr int outlying = 20;

/// The usual time of a pair of ranks lies below the median, since many of a few pairs may be slow.
constexpr double usual_pair_quantile = 0.3;

double ratio_of(std::uint64_t a, std::uint64_t b) {
  return static_cast<double>(a) / static_cast<double>(std::max<std::uint64_t>(b, 1));
}

}  // namespace

Yardstick link_between(const Context& context, Rank rank, Rank peer) {
  const Transport& transport = context.transport;
  const Rank other = peer.index() < context.trace.ranks.size()
                         ? peer
                         : Rank(rank.index() == 0 ? context.trace.ranks.size() - 1 : 0);
  return {.ranks = peer.valid() ? 2 : std::max<std::size_t>(context.trace.ranks.size(), 2),
          .network = !transport.is_ob1() || transport.over_tcp(rank, other) ||
                     !transport.on_one_host(rank, other)};
}

Contrasts::Contrasts(const Context& context, CostClasses classes)
    : context_(context), classes_(std::move(classes)), slow_pairs_(context.trace.ranks.size()) {
  for (const auto& [key, times] : classes_.classes) {
    by_octave_[{key.site, key.coarser().bytes}] += times.all;
    if (times.all.total() >= context.threshold(trifling_share)) {
      if (std::optional<Expectation> expected = against_other_classes(key, times)) {
        expected->among = times.all.count();
        slow_classes_[key] = *expected;
      }
    }
  }
  for (const Rank rank : slow_pairs_.ids()) {
    for (const auto& [key, median] : classes_.by_peer[rank]) {
      const TimeHistogram& pairs = classes_.of_pairs.at(key.first);
      const Duration usual = pairs.quantile(usual_pair_quantile);
      if (pairs.count() >= least_for_a_pattern && median >= far_slower * usual) {
        slow_pairs_[rank][key] = {Contrast::pair,  usual,  usual,
                                  key.first.bytes, median, pairs.count()};
      }
    }
  }
}

std::optional<Expectation> Contrasts::against_other_classes(const CostClass& key,
                                                            const ClassTimes& times) const {
  if (times.all.count() < least_for_a_majority) {
    return std::nullopt;
  }
  if (key.scattered) {
    return as_scattered(key, times);
  }
  const Duration early = times.first_quarter.median();
  const Duration late = times.last_quarter.median();
  if (std::min(times.first_quarter.count(), times.last_quarter.count()) >=
          2 * std::uint64_t{least_for_a_majority} &&
      late >= clearly_slower * early) {
    return Expectation{Contrast::drift, early, early, key.bytes, late};
  }
  return as_cliff(key, times);
}

/// Compares with neighbouring sizes. The calls should take no longer than larger ones, and no
/// longer than smaller ones scaled up to their size.
std::optional<Expectation> Contrasts::as_cliff(const CostClass& key,
                                               const ClassTimes& times) const {
  const std::optional<Transport::Limit> eager =
      key.transfer_kind == TransferKind::messages &&
              times.peer.index() < context_.trace.ranks.size()
          ? context_.transport.eager_limit(times.rank, times.peer)
          : std::nullopt;
  const Duration median = times.all.median();
  std::optional<Expectation> best;
  for (const auto& [other, theirs] : classes_.classes) {
    const double larger = ratio_of(key.bytes, other.bytes);
    // Sizes are summed in single precision.
    const bool is_same_size =
        std::abs(ratio_of(theirs.bytes + 1, times.bytes + 1) - 1) < 8 * FLT_EPSILON;
    if (is_same_size || other.bytes == key.bytes || larger > neighbouring ||
        larger < 1 / neighbouring || !other.is_comparable_to(key) || other.scattered ||
        theirs.all.count() < least_for_a_majority ||
        (other.site != key.site && key.bytes < least_bytes_across_paths)) {
      continue;
    }
    const bool crosses_limit =
        eager && eager->is_exceeded_by(times.bytes) && !eager->is_exceeded_by(theirs.bytes);
    const Duration expected = scaled(theirs.all.median(), std::max(1.0, larger));
    if (median >= scaled(expected, crosses_limit ? step_at_eager_limit : far_slower) &&
        (!best || expected < best->time)) {
      best = {Contrast::cliff, expected, theirs.all.median(), theirs.bytes, median};
    }
  }
  return best;
}

/// Against the same function with a contiguous type and about that size, or else against what such
/// data needs: a copy within a host, and the yardstick's time between hosts.
std::optional<Expectation> Contrasts::as_scattered(const CostClass& key,
                                                   const ClassTimes& times) const {
  const Yardstick link = link_between(context_, times.rank, times.peer);
  const Duration assumed =
      link.time() + time_to_move(key.bytes, link.network ? link.bytes_per_second() : copying_rate);
  Expectation best{Contrast::scattered, assumed, assumed, 0, times.all.median()};
  for (const auto& [other, theirs] : classes_.classes) {
    const double larger = ratio_of(key.bytes, other.bytes);
    const Duration expected = scaled(theirs.all.median(), std::max(1.0, larger));
    if (!other.scattered && other.is_comparable_to(key) && larger <= far_slower &&
        theirs.all.count() >= least_for_a_majority && expected < best.time) {
      best = {Contrast::scattered, expected, theirs.all.median(), theirs.bytes, best.median};
    }
  }
  // The assumed time is generous already, so a smaller ratio counts against it.
  const int least_ratio = best.seen_bytes == 0 ? 2 : clearly_slower;
  return best.median >= least_ratio * best.time ? std::optional(best) : std::nullopt;
}

std::optional<Expectation> Contrasts::judge(const CallCost& cost) const {
  if (cost.moved.done.count == 0) {
    return std::nullopt;
  }
  const CostClass key = class_of(context_, cost);
  const auto& pairs = slow_pairs_[cost.call.rank];
  if (const auto pair = pairs.find({key.coarser(), cost.moved.peer}); pair != pairs.end()) {
    return pair->second;
  }
  if (const auto slow = slow_classes_.find(key); slow != slow_classes_.end()) {
    return slow->second;
  }
  const auto like = cost.time < shortest_outlier ? by_octave_.end()
                                                 : by_octave_.find({key.site, key.coarser().bytes});
  if (like == by_octave_.end() || like->second.count() < outlying ||
      cost.time < outlying * like->second.median() ||
      cost.time < far_slower * like->second.quantile(1 - 1.0 / outlying)) {
    return std::nullopt;
  }
  const Duration usual = like->second.median();
  return Expectation{Contrast::outliers, usual, usual, key.bytes, cost.time, like->second.count()};
}

}  // namespace landfall::analysis::findings
