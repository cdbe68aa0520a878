#include "runs/scale/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/assumptions.hpp"
#include "runs/repeats.hpp"
#include "runs/scale/laws.hpp"
#include "runs/scale/parts.hpp"
#include "runs/scale/pauses.hpp"

namespace landfall::runs::scale {
namespace {

// How plausible a term is before it is fitted. One is `evident` if the runs show its mechanism.
constexpr double evident = 5;
constexpr double most_likely = 3.5;
constexpr double likely = 1;
constexpr double possible = 0.3;
constexpr double unlikely = 0.1;

// By what share a right law may miss a part. The time of large messages jumps with the shape of the
// grid of ranks, and with the hosts and switches that it spans.
constexpr double tolerance_of_computing = 0.003;
constexpr double tolerance_of_small_messages = 0.1;
constexpr double tolerance_of_large_messages = 0.15;
constexpr double tolerance_of_a_hub = 0.1;
constexpr double tolerance_of_turns = 0.15;
constexpr double tolerance_of_imbalance = 0.2;
// And by what share of the shortest run, so that no law is judged by a trifle.
constexpr double least_tolerance = 0.001;
constexpr double least_tolerance_of_a_hub = 0.005;
/// A few pauses never cost just what is expected of them. This is in lengths of a pause.
constexpr double tolerance_in_pauses = 0.3;

/// For each doubling beyond the measured sizes, the share of the time that may go to what they do
/// not show at all.
constexpr double unforeseen_share = 0.02;
/// The same as a share of the parts other than computing, whose laws are less certain.
constexpr double unforeseen_share_of_overhead = 0.05;
/// Sizes further from the one that is predicted lie in another regime, and would spoil the fit.
constexpr std::size_t most_sizes_fitted = 5;

/// A pipeline across a grid has as many stages as the grid has ranks along a side.
constexpr double exponent_of_a_side = 0.5;

/// One value for each size.
using Series = std::vector<double>;

/// Adds parts whose errors are independent.
void add_independent(Percentiles& sum, const Percentiles& part) {
  const double below = std::hypot(sum.median - sum.low, part.median - part.low);
  const double above = std::hypot(sum.high - sum.median, part.high - part.median);
  sum.median += part.median;
  sum.low = sum.median - below;
  sum.high = sum.median + above;
}

double rounded_to_halves(double exponent) {
  return std::round(2 * exponent) / 2;
}

/// The time of transfers goes with their bytes if they are large, and with their number if they are
/// small.
struct Volume {
  double exponent_of_bytes = 0;
  double exponent_of_operations = 0;
  double smallness = 1;

  /// Calls `add` with each exponent and its weight.
  void for_each_exponent(const auto& add) const {
    add(exponent_of_bytes, 1 - smallness);
    add(exponent_of_operations, smallness);
  }
};

/// The share of the bytes that would leave their host on `ranks`, with hosts filled in the order of
/// the ranks. The distance between neighbours in a grid is a power of the ranks: 0 along the first
/// dimension, 1/2 along the second of two, and so on.
double share_between_hosts(const RunParts& measured, double ranks) {
  const double power = std::log(ranks) / std::log(measured.ranks);
  double all = 0;
  double leaving = 0;
  for (const auto& [distance, bytes] : measured.network.bytes_by_distance) {
    all += bytes;
    leaving += bytes * std::min(1.0, std::pow(static_cast<double>(distance), power) /
                                         measured.network.ranks_per_host);
  }
  return leaving / all;
}

/// Predicts one number of ranks.
class Forecaster {
 public:
  Forecaster(std::span<const Size> sizes, double ranks)
      : sizes_(sizes), ranks_(ranks), parts_(divide_into_parts(sizes)) {
    PooledDeviation repeats;
    for (const Size& size : sizes) {
      repeats.add(size.seconds());
      shortest_ = std::min(shortest_, size.time().count());
    }
    const PowerLaw work = power_law_of(series(&RunParts::computing)).value_or(PowerLaw());
    // A speed-up beyond the ranks' comes from caches, and ends once the data fits them.
    work_ = std::max(work.exponent, -1.0);
    noise_ = std::max(repeats.value(), work.scatter);
    noise_of_repeats_ = repeats.value();
  }

  /// `doublings` lie between the ranks and the nearest measured size.
  Estimate estimate(double doublings) const {
    const Percentiles computing = predict_computing();
    Percentiles overlapping = computing;
    add_independent(overlapping, predict_imbalance());
    add_independent(overlapping, predict_by_any_law(series(&RunParts::files)));
    Percentiles exclusive;
    for (const auto& entry : largest().turns) {
      add_independent(exclusive, predict_turns(entry.first));
    }
    for (const auto& entry : largest().transfers) {
      for (const auto figure : {&Transfers::seconds, &Transfers::excess}) {
        add_independent(entry.first.empty() ? overlapping : exclusive,
                        predict_transfers(entry.first, figure));
      }
    }
    Percentiles all = with_hub(overlapping, computing.median);
    add_independent(all, exclusive);

    const double time = std::max(all.median, model::in_seconds(model::Duration(1)));
    const double overhead = 1 - computing.median / time;
    const double of_all = std::hypot(unforeseen_share * doublings,
                                     unforeseen_share_of_overhead * overhead * doublings,
                                     deviations_of_range * noise_ * (1 + doublings / 2));
    return {model::Seconds(time),
            model::Seconds(time * std::exp(-std::hypot(1 - all.low / time, of_all))),
            model::Seconds(time * (1 + std::hypot(all.high / time - 1, of_all)))};
  }

 private:
  const RunParts& largest() const { return parts_.back(); }
  bool is_beyond_largest() const { return ranks_ > largest().ranks; }

  Series series(const auto& figure) const {
    Series values;
    for (const RunParts& parts : parts_) {
      values.push_back(std::invoke(figure, parts));
    }
    return values;
  }

  std::vector<Measure> measures_of(const Series& values) const {
    std::vector<Measure> measures;
    for (std::size_t at = 0; at < parts_.size(); ++at) {
      measures.push_back({parts_[at].ranks, values[at]});
    }
    return measures;
  }

  std::optional<PowerLaw> power_law_of(const Series& values) const {
    return fit_power_law(measures_of(values));
  }

  /// A right law may miss each time by the share `tolerance`, and by `least` seconds besides.
  Percentiles predict(const Series& times, const Terms& terms, double tolerance,
                      double least) const {
    std::vector<Measure> measures = measures_of(times);
    for (Measure& measure : measures) {
      measure.tolerance = (tolerance + noise_of_repeats_) * measure.value + least;
    }
    return extrapolate(measures, terms, ranks_);
  }

  Percentiles predict(const Series& times, const Terms& terms, double tolerance) const {
    return predict(times, terms, tolerance, least_tolerance * shortest_);
  }

  Percentiles predict_computing() const {
    Terms terms;
    terms.add(work_, likely);
    terms.add(0, possible);  // What every rank repeats, as in Amdahl's law.
    terms.add(-1, unlikely);
    terms.add(1, unlikely);  // What each rank does for each of the others.
    terms.add(0, unlikely, Rise::logarithm);
    return predict(series(&RunParts::computing), terms, tolerance_of_computing);
  }

  /// For files, and for time of which the runs show no mechanism.
  Percentiles predict_by_any_law(const Series& times) const {
    Terms terms;
    terms.add(work_, likely);
    terms.add(work_, likely, Rise::logarithm);
    terms.add(0, likely);
    terms.add(0, likely, Rise::levelling_off);
    terms.add(0, possible, Rise::logarithm);
    terms.add(exponent_of_a_side, possible);
    terms.add(1, possible);
    return predict(times, terms, tolerance_of_imbalance);
  }

  Percentiles predict_imbalance() const {
    Series times = series(&RunParts::imbalance);
    Terms terms;
    terms.add(work_, likely);                   // Uneven work.
    terms.add(work_, likely, Rise::logarithm);  // The slowest of ever more ranks.
    terms.add(work_ + exponent_of_a_side, largest().network.is_pipeline ? evident : possible);
    const std::optional<Pauses> pauses =
        is_beyond_largest() ? Pauses::of(parts_, sizes_.back().typical().summary.steps)
                            : std::nullopt;
    if (!pauses) {
      terms.add(work_ - 1, possible);  // A master that does not compute.
      terms.add(0, possible);          // Serial code.
      terms.add(0, unlikely, Rise::logarithm);
      terms.add(1, unlikely);  // What one rank does for each of the others.
      return predict(times, terms, tolerance_of_imbalance);
    }
    for (std::size_t at = 0; at < times.size(); ++at) {
      times[at] = std::max(times[at] - pauses->cost_at_size(at), 0.0);
    }
    Percentiles sum = predict(times, terms, tolerance_of_imbalance,
                              least_tolerance * shortest_ + tolerance_in_pauses * pauses->length());
    add_independent(sum, pauses->predict(ranks_));
    return sum;
  }

  Volume volume_of(const Series& operations, const Series& bytes) const {
    const double measured = power_law_of(operations).value_or(PowerLaw()).exponent;
    // Ranks at the edge of a grid have fewer peers, which gives a slight trend that does not last.
    const double of_operations = rounded_to_halves(measured);
    const auto small = static_cast<double>(analysis::small_bytes);
    return {power_law_of(bytes).value_or(PowerLaw()).exponent - measured + of_operations,
            of_operations, small / (small + bytes.back() / operations.back())};
  }

  /// Only where there is a hub.
  double exponent_of_hubs_bytes() const {
    const Series bytes =
        series([](const RunParts& parts) { return parts.hub.value_or(Hub()).bytes; });
    return rounded_to_halves(power_law_of(bytes).value_or(PowerLaw{1}).exponent);
  }

  /// The work of all ranks in such code is steadier than the part of it that the critical path
  /// meets. So that is extrapolated, and the path keeps its share.
  Percentiles predict_turns(const CodePlace& place) const {
    const auto of_place = [&](double CodeTotals::*figure) {
      return series([&](const RunParts& parts) { return parts.turns.at(place).*figure; });
    };
    const CodeTotals& code = largest().turns.at(place);
    Terms terms;
    const auto add_transfer = [&terms](double exponent, double weight) {
      terms.add(exponent, weight * likely);
      terms.add(exponent, weight * possible, Rise::levelling_off);
    };
    if (code.bytes > 0) {
      volume_of(of_place(&CodeTotals::operations), of_place(&CodeTotals::bytes))
          .for_each_exponent(add_transfer);
    } else if (place.is_in_mpi() && largest().hub) {
      add_transfer(exponent_of_hubs_bytes(), 1);
      terms.add(1, unlikely);
    } else {
      terms.add(1, likely);          // The same for each rank.
      terms.add(work_ + 1, likely);  // Each rank's share of the problem.
      terms.add(0, likely);
      terms.add(work_, unlikely);
    }
    if (!is_beyond_largest()) {
      return predict(of_place(&CodeTotals::on_critical_path), terms, tolerance_of_turns);
    }
    const Percentiles work = predict(of_place(&CodeTotals::seconds), terms, tolerance_of_turns,
                                     least_tolerance * code.seconds);
    const double share = code.on_critical_path / code.seconds;
    return {work.low * share, work.median * share, work.high * share};
  }

  /// Large messages take as long as the busiest host's link needs for them. Returns whether the
  /// runs show that link's load.
  bool add_link_load(const Volume& volume, bool fills_pipeline, Terms& terms) const {
    const double measured = largest().network.bytes_on_busiest_link;
    if (!is_beyond_largest() || measured == 0) {
      return false;
    }
    TabulatedTerm load{
        series([](const RunParts& parts) { return parts.network.bytes_on_busiest_link; }),
        measured * std::pow(ranks_ / largest().ranks, rounded_exponent(volume.exponent_of_bytes)) *
            share_between_hosts(largest(), ranks_) /
            share_between_hosts(largest(), largest().ranks),
        evident * (1 - volume.smallness)};
    terms.add(load);
    if (fills_pipeline) {
      for (std::size_t at = 0; at < parts_.size(); ++at) {
        load.at_measures[at] *= std::pow(parts_[at].ranks, exponent_of_a_side);
      }
      load.at_target *= std::pow(ranks_, exponent_of_a_side);
      load.plausibility *= most_likely;
      terms.add(std::move(load));
    }
    return true;
  }

  /// `collective` is empty for the messages.
  Percentiles predict_transfers(const std::string& collective, double Transfers::*time) const {
    const auto of_transfers = [&](double Transfers::*figure) {
      return series([&](const RunParts& parts) {
        const auto found = parts.transfers.find(collective);
        return found == parts.transfers.end() ? 0 : found->second.*figure;
      });
    };
    const Series operations = of_transfers(&Transfers::operations);
    if (operations.back() == 0) {
      return predict_by_any_law(of_transfers(time));
    }
    const Volume volume = volume_of(operations, of_transfers(&Transfers::bytes));
    const bool fills_pipeline =
        collective.empty() && time == &Transfers::excess && largest().network.is_pipeline;
    Terms terms;
    const bool knows_link = collective.empty() && add_link_load(volume, fills_pipeline, terms);
    volume.for_each_exponent([&](double exponent, double weight) {
      terms.add(exponent, weight * likely);
      terms.add(exponent, weight * possible, Rise::logarithm);
      if (!knows_link) {
        terms.add(exponent, weight * most_likely, Rise::levelling_off);
      }
      if (fills_pipeline) {
        terms.add(exponent + exponent_of_a_side, weight * most_likely);
      }
      if (!collective.empty()) {
        terms.add(exponent + exponent_of_a_side, weight * unlikely);  // Among a row of a grid.
        terms.add(exponent + 1, weight * possible);                   // With each member in turn.
        terms.add(exponent + 1, weight * possible, Rise::levelling_off);
      }
    });
    return predict(
        of_transfers(time), terms,
        std::lerp(tolerance_of_large_messages, tolerance_of_small_messages, volume.smallness));
  }

  /// A hub's service hides behind the others' work for as long as it keeps up with them, so no part
  /// of the critical path foresees it. As in any closed queue, the time is the longer of the two
  /// where they are far apart, and more than either where they meet.
  Percentiles with_hub(const Percentiles& others, double computing) const {
    const Hub hub = largest().hub.value_or(Hub());
    if (!is_beyond_largest() || hub.hidden_service == 0) {
      return others;
    }
    Terms terms;
    terms.add(1, likely);
    terms.add(exponent_of_hubs_bytes(), likely);
    terms.add(exponent_of_hubs_bytes(), likely, Rise::levelling_off);
    if (hub.ordinary_work == 0) {
      terms.add(work_ + 1, likely);  // A master prepares the whole problem.
    }
    const Percentiles service = predict(
        series([](const RunParts& parts) { return parts.hub.value_or(Hub()).hidden_service; }),
        terms, tolerance_of_a_hub, least_tolerance_of_a_hub * shortest_);
    const double ordinary =
        largest().computing > 0 ? hub.ordinary_work * computing / largest().computing : 0;
    // The others' time already has as much queueing as the largest run had.
    const double busy = hub.ordinary_work + hub.hidden_service;
    const double utilisation =
        busy / std::max(sizes_.back().time().count() - largest().exclusive(), busy);
    const auto combined = [&](double of_others, double of_service) {
      return std::max(of_others, std::cbrt(std::pow(of_others, 3) * (1 - std::pow(utilisation, 3)) +
                                           std::pow(ordinary + of_service, 3)));
    };
    return {combined(others.low, service.low), combined(others.median, service.median),
            combined(others.high, service.high)};
  }

  std::span<const Size> sizes_;
  double ranks_;
  std::vector<RunParts> parts_;
  double shortest_ = std::numeric_limits<double>::max();
  double work_ = 0;  ///< The exponent of a rank's computing.
  double noise_of_repeats_ = 0;
  double noise_ = 0;  ///< Without repeats too.
};

double doublings_between(std::size_t ranks, std::size_t others) {
  return std::abs(std::log2(static_cast<double>(ranks) / static_cast<double>(others)));
}

}  // namespace

std::pair<std::size_t, std::size_t> reach_of(std::span<const Size> sizes) {
  const auto smallest = static_cast<double>(sizes.front().ranks);
  const auto largest = static_cast<double>(sizes.back().ranks);
  const double factor = std::pow(largest / smallest, 3);
  return {static_cast<std::size_t>(std::ceil(smallest / factor)),
          static_cast<std::size_t>(
              std::min<double>(std::round(largest * factor), std::numeric_limits<int>::max()))};
}

std::optional<Refusal> refusal_to_forecast(std::span<const Size> sizes, std::size_t ranks) {
  if (sizes.size() < least_sizes) {
    return Refusal::too_few_sizes;
  }
  if (doublings_between(sizes.back().ranks, sizes.front().ranks) < std::log2(least_span)) {
    return Refusal::sizes_too_close;
  }
  const auto [fewest, most] = reach_of(sizes);
  return ranks < fewest || ranks > most ? std::optional(Refusal::too_far) : std::nullopt;
}

Estimate forecast(std::span<const Size> sizes, std::size_t ranks) {
  const auto distance = [ranks](const Size& size) { return doublings_between(size.ranks, ranks); };
  while (sizes.size() > most_sizes_fitted) {
    const auto fewer = distance(sizes.front()) > distance(sizes.back())
                           ? sizes.subspan(1)
                           : sizes.first(sizes.size() - 1);
    if (refusal_to_forecast(fewer, ranks)) {
      break;
    }
    sizes = fewer;
  }
  return Forecaster(sizes, static_cast<double>(ranks))
      .estimate(distance(*std::ranges::min_element(sizes, {}, distance)));
}

}  // namespace landfall::runs::scale
