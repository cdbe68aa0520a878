// slow_transfer and slow_collective, for calls that are slower than similar ones in the same run:
// see contrasts.hpp.
#include <mutex>

#include "analysis/findings/costs/contrasts.hpp"
#include "analysis/findings/detectors.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

using RankPair = std::pair<Rank, Rank>;

/// What the tallies do not hold, by cause.
struct SlowDetails {
  std::set<SlowerThanSimilar::Outlier> outliers;
  std::set<RankPair> pairs;

  SlowDetails& operator+=(const SlowDetails& more) {
    outliers.insert(more.outliers.begin(), more.outliers.end());
    pairs.insert(more.pairs.begin(), more.pairs.end());
    while (outliers.size() > most_listed) {
      outliers.erase(outliers.begin());
    }
    return *this;
  }
};

RankTallies tally_slow(const Context& context, const CallCosts& costs, const Contrasts& contrasts,
                       Rank rank, std::map<CauseKey, SlowDetails>& details) {
  const Calls& calls = context.trace.ranks[rank].calls;
  const auto may_be_slow = [&, all = contrasts.has_slow_classes(rank)](CallId call) {
    return all || calls.range(call).length() >= Contrasts::shortest_outlier;
  };
  RankTallies found(context);
  costs.for_each(rank, may_be_slow, [&](const CallCost& cost) {
    const std::optional<Expectation> expected = contrasts.judge(cost);
    if (!expected || cost.time <= expected->time) {
      return;
    }
    const CauseKey cause =
        cause_key(expected->contrast, cost.moved.transfer_kind == TransferKind::collective);
    found.add_excess_work(cause, cost.occurrence(cost.time - expected->time));
    if (expected->contrast == Contrast::outliers) {
      details[cause] += {.outliers = {{cost.time, cost.range.begin, rank}}};
    } else if (expected->contrast == Contrast::pair) {
      details[cause].pairs.insert(std::minmax(rank, cost.moved.peer));
    }
    found.claim(cost.range);
  });
  return found;
}

Finding measure_slow(const Context& context, const CallCosts& costs, const Contrasts& contrasts,
                     const SlowDetails& details, const Tally& tally) {
  const CallRef worst = tally.worst.call;
  const auto [expected, moved] = context.from_rank(worst.rank, [&] {
    std::pair<Expectation, Moved> of_worst;
    costs.for_each(
        worst.rank, [&](CallId call) { return call == worst.id; },
        [&](CallCost cost) {
          cost.time = cost.range.length();  // It is claimed by now.
          of_worst = {contrasts.judge(cost).value_or(Expectation()), cost.moved};
        });
    return of_worst;
  });
  Finding finding =
      finding_of(context, tally,
                 moved.transfer_kind == TransferKind::collective ? Kind::slow_collective
                                                                 : Kind::slow_transfer);
  std::set<Rank> culprits;
  for (const auto& [a, b] : details.pairs) {
    culprits.insert({a, b});
  }
  finding.culprits.assign(culprits.begin(), culprits.end());
  std::vector outliers(details.outliers.begin(), details.outliers.end());
  std::ranges::stable_sort(outliers, {}, &SlowerThanSimilar::Outlier::time);
  finding.figures = SlowerThanSimilar{
      .contrast = expected.contrast,
      .calls = tally.count,
      .transfer_kind = moved.transfer_kind,
      .rank = worst.rank,
      .peer = moved.peer.index() < context.trace.ranks.size() ? moved.peer : Rank(),
      .bytes = moved.done.bytes_of_each(),
      .among = expected.among,
      .slow = expected.median,
      .usual = expected.seen,
      .usual_bytes = expected.seen_bytes,
      .outliers = std::move(outliers)};
  return finding;
}

/// Whether the excess is more than the machine's hiccups and the ranks' waits for a CPU can
/// explain.
bool stands_out(const Context& context, const Tally& tally, bool are_outliers) {
  Duration off_cpu{};
  for (const std::optional<CpuTotals>& totals : context.cpu.totals) {
    off_cpu = std::max(off_cpu, totals.value_or(CpuTotals()).off_cpu);
  }
  const Duration time = tally.most_on_one_rank();
  return time >= std::max({context.threshold(least_share_gained), least_cost, 2 * off_cpu}) &&
         (!are_outliers || (time >= beyond_all_hiccups &&
                            (tally.count > tally.by_rank.size() || time >= beyond_one_hiccup)));
}

}  // namespace

std::vector<Finding> find_slow_transfers(Context& context, const CallCosts& costs) {
  const std::vector<Rank> ranks = context.trace.local_ranks();
  if (!context.exchange.any(std::ranges::any_of(
          ranks, [&](Rank rank) { return costs.works_for(rank, least_share_gained); }))) {
    return {};
  }
  const Contrasts contrasts(context, classify_calls(context, costs));
  std::map<CauseKey, SlowDetails> details;
  std::mutex mutex;
  Tallies tallies = tally_ranks(context, [&](Rank rank) {
    std::map<CauseKey, SlowDetails> own;
    RankTallies found = tally_slow(context, costs, contrasts, rank, own);
    const std::lock_guard lock(mutex);
    add_by_key(details, own);
    return found;
  });
  details = shards::sum_by_key(context.exchange, std::move(details));

  std::vector<Finding> findings;
  for (const Tally& tally : add_up(context, tallies)) {
    const SlowDetails& of_cause = details[*tally.causes.begin()];
    if (stands_out(context, tally, !of_cause.outliers.empty())) {
      Finding finding =
          report_cause(context, tallies, tally, [&](const Context& context, const Tally& one) {
            return measure_slow(context, costs, contrasts, of_cause, one);
          });
      // Among many ranks, some always find a link busy while they would have waited anyway.
      finding.gain = context.gain_of(finding.fix.value_or(replay::Fix()));
      if (context.trace.ranks.size() < least_for_a_majority ||
          finding.gain >= context.threshold(least_share_gained)) {
        findings.push_back(std::move(finding));
      }
    }
  }
  return findings;
}

}  // namespace landfall::analysis::findings
