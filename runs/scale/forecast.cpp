#include "runs/scale/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "analysis/assumptions.hpp"
#include "analysis/rates.hpp"
#include "model/call_role.hpp"
#include "runs/repeats.hpp"
#include "runs/scale/laws.hpp"

namespace landfall::runs::scale {
namespace {

using model::in_seconds;

// How plausible a term is, beside one of 1.
constexpr double likely = 1;
constexpr double possible = 0.3;
constexpr double unlikely = 0.1;

// By what share a right law may miss a part. The time of large messages jumps with the shape of the
// grid of ranks, and with the hosts and switches that it spans.
constexpr double tolerance_of_computing = 0.003;
constexpr double tolerance_of_small_messages = 0.1;
constexpr double tolerance_of_a_hub = 0.1;
constexpr double tolerance_of_waiting = 0.2;
constexpr double tolerance_of_large_messages = 0.3;
/// And by what share of the shortest run, so that no law is judged by a trifle.
constexpr double tolerance_of_any_part = 0.001;
constexpr double least_tolerance_of_a_hub = 0.01;

/// For each doubling beyond the measured sizes, the share of the time that may go to what they do
/// not show at all.
constexpr double unforeseen_share = 0.02;
/// Sizes further from the one that is predicted lie in another regime, and would spoil the fit.
constexpr std::size_t most_sizes_fitted = 5;

enum class PartKind : std::uint8_t { computing, messages, collective, files, waiting };

/// Its kind, and a collective's name.
using PartKey = std::pair<PartKind, std::string>;

/// For the mean rank.
struct Part {
  double seconds = 0;
  double operations = 0;
  double bytes = 0;
};

using Parts = std::map<PartKey, Part>;

/// The bytes of such a call count what a rank contributes once for each member, though no algorithm
/// sends that much.
bool reduces_for_all(const std::string& call) {
  return call.ends_with("llreduce") || call.ends_with("can");
}

void add_calls(const Run& run, Parts& parts) {
  const auto ranks = static_cast<double>(run.summary.ranks);
  Part& messages = parts[{PartKind::messages, ""}];
  messages.operations = static_cast<double>(run.breakdown.messages) / ranks;
  messages.bytes = static_cast<double>(run.breakdown.message_bytes) / ranks;
  for (const CallTimes& call : run.breakdown.calls) {
    const double seconds = in_seconds(call.moving_data) / ranks;
    parts[{PartKind::files, ""}].seconds += in_seconds(call.files) / ranks;
    if (model::role_of(call.call) == model::CallRole::collective) {
      parts[{PartKind::collective, call.call}] = {
          seconds, static_cast<double>(call.count) / ranks,
          static_cast<double>(call.bytes) / ranks / (reduces_for_all(call.call) ? ranks : 1)};
    } else {
      messages.seconds += seconds;
    }
  }
}

/// They add up to the size's time.
Parts parts_of(const Size& size) {
  const Summary& run = size.typical().summary;
  const double length = in_seconds(run.time);
  Parts parts;
  add_calls(size.typical(), parts);
  // Where a run does not show its parts, all its time goes by the many laws of waiting.
  double& computing = parts[{PartKind::computing, ""}].seconds;
  computing = run.factors ? std::max(run.factors->communication, 0.0) * length : 0;
  if (run.ledger) {
    double& files = parts[{PartKind::files, ""}].seconds;
    const double all_files = run.ledger->share_of(analysis::ledger::Heading::files) * length;
    const double outside_mpi = std::clamp(all_files - files, 0.0, computing);
    computing -= outside_mpi;
    files += outside_mpi;
  }
  double sum = 0;
  for (const auto& entry : parts) {
    sum += entry.second.seconds;
  }
  parts[{PartKind::waiting, ""}].seconds = std::max(length - sum, 0.0);
  for (auto& entry : parts) {
    entry.second.seconds *= size.time().count() / std::max(length, sum);
  }
  return parts;
}

/// Whether all ranks take turns. A chain of sends runs only along one side of a grid.
bool takes_turns(const Summary& run) {
  return std::ranges::any_of(run.findings, [](const Finding& finding) {
    return finding.kind == "serialisation" && finding.pattern != "chain_of_sends";
  });
}

/// Of a queue that is served in `service` while its clients are away for `absence`: the longer of
/// the two where they are far apart, and more than either where they meet.
double with_queueing(double absence, double service) {
  return std::cbrt(std::pow(absence, 3) + std::pow(service, 3));
}

/// `work` is the exponent of a rank's computing.
Terms terms_of_computing(double work) {
  Terms terms;
  terms.add(work, likely);
  terms.add(0, possible);  // What every rank repeats, as in Amdahl's law.
  terms.add(-1, unlikely);
  terms.add(1, unlikely);  // What one rank does for each of the others.
  terms.add(0, unlikely, Rise::logarithm);
  return terms;
}

Terms terms_of_waiting(double work, bool has_turns) {
  Terms terms;
  terms.add(work, likely);                               // Uneven work.
  terms.add(work, likely, Rise::logarithm);              // The slowest of ever more ranks.
  terms.add(work + 0.5, likely);                         // A pipeline that fills across a grid.
  terms.add(work - 1, possible);                         // A master that does not compute.
  terms.add(0, likely);                                  // Serial code.
  terms.add(0, likely / possible, Rise::levelling_off);  // Ever more peers are on other hosts.
  terms.add(1, has_turns ? likely : unlikely);           // Ranks that take turns.
  if (has_turns) {
    terms.add(1, likely, Rise::levelling_off);  // The turns hide in slack at first.
  }
  terms.add(0, possible, Rise::logarithm);
  terms.add(0.5, possible);
  return terms;
}

/// The time goes with the bytes if the operations are large, and with their number if they are
/// small.
Terms terms_of_transfers(double of_bytes, double of_operations, double smallness,
                         bool is_collective) {
  Terms terms;
  for (const auto& [exponent, weight] :
       {std::pair(of_bytes, 1 - smallness), std::pair(of_operations, smallness)}) {
    terms.add(exponent, weight * likely);
    terms.add(exponent, weight * likely / possible, Rise::levelling_off);
    terms.add(exponent, weight * possible, Rise::logarithm);
    if (is_collective) {
      terms.add(exponent + 0.5, weight * unlikely);  // Among a row of a grid.
      terms.add(exponent + 1, weight * possible);    // With each member in turn.
      terms.add(exponent + 1, weight * possible, Rise::levelling_off);
    }
  }
  return terms;
}

class Forecaster {
 public:
  explicit Forecaster(std::span<const Size> sizes)
      : sizes_(sizes), has_turns_(takes_turns(sizes.back().typical().summary)) {
    PooledDeviation repeats;
    for (const Size& size : sizes) {
      parts_.push_back(parts_of(size));
      repeats.add(size.seconds());
      shortest_ = std::min(shortest_, size.time().count());
    }
    const PowerLaw work =
        fit_power_law(measures({PartKind::computing, ""}, &Part::seconds)).value_or(PowerLaw());
    // A speed-up beyond the ranks' comes from caches, and ends once the data fits them.
    work_ = std::max(work.exponent, -1.0);
    noise_ = std::max(repeats.value(), work.scatter);
    noise_of_repeats_ = repeats.value();
  }

  Estimate at(double ranks, double doublings) const {
    // Nine tenths of a normal distribution lie within this many standard deviations.
    constexpr double deviations = 1.645;
    Parts all;
    for (const Parts& parts : parts_) {
      all.insert(parts.begin(), parts.end());
    }
    double time = 0;
    double below = 0;
    double above = 0;
    for (const auto& entry : all) {
      const Votes votes = votes_on(entry.first, ranks);
      time += votes.median;
      below = std::hypot(below, votes.median - votes.low);
      above = std::hypot(above, votes.high - votes.median);
    }
    const Votes hub = votes_on_hub(ranks);
    const double sum = time;
    time = std::max(with_hub(sum, hub.median), in_seconds(model::Duration(1)));
    below = time - with_hub(sum - below, hub.low);
    above = with_hub(sum + above, hub.high) - time;
    const double of_all =
        std::hypot(unforeseen_share * doublings, deviations * noise_ * (1 + doublings / 2));
    return {model::Seconds(time),
            model::Seconds(time * std::exp(-std::hypot(below / time, of_all))),
            model::Seconds(time * (1 + std::hypot(above / time, of_all)))};
  }

 private:
  std::vector<Measure> measures(const PartKey& key, double Part::*figure) const {
    std::vector<Measure> list;
    for (std::size_t at = 0; at < sizes_.size(); ++at) {
      const auto part = parts_[at].find(key);
      list.push_back({static_cast<double>(sizes_[at].ranks),
                      part == parts_[at].end() ? 0 : part->second.*figure});
    }
    return list;
  }

  /// The terms, and the share by which a right law may miss.
  std::pair<Terms, double> laws_of(const PartKey& key) const {
    if (key.first == PartKind::computing) {
      return {terms_of_computing(work_), tolerance_of_computing};
    }
    const std::vector<Measure> operations = measures(key, &Part::operations);
    if (operations.back().value == 0) {
      return {terms_of_waiting(work_, has_turns_), tolerance_of_waiting};
    }
    const std::vector<Measure> bytes = measures(key, &Part::bytes);
    const double measured = fit_power_law(operations).value_or(PowerLaw()).exponent;
    // Ranks at the edge of a grid have fewer peers, which gives a slight trend that does not last.
    const double of_operations = std::round(2 * measured) / 2;
    const double of_bytes =
        fit_power_law(bytes).value_or(PowerLaw()).exponent - measured + of_operations;
    const auto small = static_cast<double>(analysis::small_bytes);
    const double smallness = small / (small + bytes.back().value / operations.back().value);
    return {
        terms_of_transfers(of_bytes, of_operations, smallness, key.first == PartKind::collective),
        std::lerp(tolerance_of_large_messages, tolerance_of_small_messages, smallness)};
  }

  Votes votes_on(const PartKey& key, double ranks) const {
    const auto [terms, tolerance] = laws_of(key);
    std::vector<Measure> times = measures(key, &Part::seconds);
    for (Measure& time : times) {
      time.tolerance =
          (tolerance + noise_of_repeats_) * time.value + tolerance_of_any_part * shortest_;
    }
    return extrapolate(times, terms, ranks);
  }

  /// `sum` already has as much queueing at the hub as the largest run had.
  double with_hub(double sum, double hub) const {
    const Run& largest = sizes_.back().typical();
    const double busy = analysis::share(largest.breakdown.hub_at_work, largest.summary.time);
    constexpr double saturated = 0.5;
    const double queued = busy < saturated ? with_queueing(sum, hub) / with_queueing(1, busy) : 0;
    return std::max({sum, hub, queued});
  }

  /// No run is shorter than its master's own work. That hides behind the workers' for as long as
  /// the master keeps up with them, so the sum of the parts does not foresee it.
  Votes votes_on_hub(double ranks) const {
    std::vector<Measure> times;
    for (const Size& size : sizes_) {
      if (const double time = in_seconds(size.typical().breakdown.hub_at_work); time > 0) {
        times.push_back({static_cast<double>(size.ranks), time,
                         (tolerance_of_a_hub + noise_of_repeats_) * time +
                             least_tolerance_of_a_hub * shortest_});
      }
    }
    if (times.size() < least_sizes) {
      return {};
    }
    Terms terms;
    terms.add(work_, likely);
    terms.add(0, likely);
    terms.add(1, likely);
    terms.add(0, possible, Rise::levelling_off);
    return extrapolate(times, terms, ranks);
  }

  std::span<const Size> sizes_;
  bool has_turns_;
  std::vector<Parts> parts_;
  double shortest_ = std::numeric_limits<double>::max();
  double work_ = 0;
  double noise_of_repeats_ = 0;
  double noise_ = 0;  ///< Without repeats too.
};

double doublings_between(std::size_t ranks, std::size_t others) {
  return std::abs(std::log2(static_cast<double>(ranks) / static_cast<double>(others)));
}

}  // namespace

std::pair<std::size_t, std::size_t> reach_of(std::span<const Size> sizes) {
  // Three times as many doublings as were measured.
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
  return Forecaster(sizes).at(static_cast<double>(ranks),
                              distance(*std::ranges::min_element(sizes, {}, distance)));
}

}  // namespace landfall::runs::scale
