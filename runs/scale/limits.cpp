#include "runs/scale/limits.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "analysis/thresholds.hpp"
#include "runs/scale/laws.hpp"

namespace landfall::runs::scale {
namespace {

using analysis::ledger::Heading;
using model::Seconds;

/// A heading, a function and an MPI call, as in Limit.
using Place = std::tuple<Heading, std::string, std::string>;
/// What each adds to one run's length.
using TimeByPlace = std::map<Place, Seconds>;

/// Divides the runs of all sizes in the same way.
class Divider {
 public:
  explicit Divider(const std::vector<Size>& sizes) {
    for (const Phase& phase : sizes.back().typical().summary.phases) {
      phases_.insert(phase.name);
    }
    common_phases_ = phases_;
    for (const Size& size : sizes) {
      const Run& run = size.typical();
      all_are_sampled_ &= !run.breakdown.sampled.empty();
      all_have_ledgers_ &= run.summary.ledger.has_value();
      std::erase_if(common_phases_, [&](const std::string& name) {
        return std::ranges::count(run.summary.phases, name, &Phase::name) == 0;
      });
    }
  }

  TimeByPlace divide(const Run& run) const {
    TimeByPlace times;
    add_calls(run, times);
    add_code_outside_mpi(run, times);
    for (const Heading heading : {Heading::idle, Heading::without_cpu, Heading::tracer}) {
      if (all_have_ledgers_ && run.summary.ledger) {
        times[{heading, "", ""}] = run.summary.ledger->share_of(heading) * run.summary.time;
      }
    }
    return times;
  }

 private:
  /// The phase that a call lies in, or else its caller.
  std::string owner_of(const std::vector<std::string>& callers) const {
    const auto phase = std::ranges::find_if(
        callers, [this](const std::string& name) { return phases_.contains(name); });
    return phase != callers.end() ? *phase : callers.empty() ? "" : callers.back();
  }

  void add_calls(const Run& run, TimeByPlace& times) const {
    const Breakdown& breakdown = run.breakdown;
    const auto ranks = static_cast<double>(run.summary.ranks);
    for (const CriticalCall& call : breakdown.critical_calls) {
      times[{Heading::waiting, owner_of(call.callers), call.call}] += call.time;
    }
    for (const CallTimes& path : breakdown.paths.empty() ? breakdown.calls : breakdown.paths) {
      const std::string owner = owner_of(path.callers);
      times[{Heading::moving_data, owner, path.call}] += path.moving_data / ranks;
      times[{Heading::files, owner, path.call}] += path.files / ranks;
      times[{Heading::waiting, owner, path.call}] -= (path.moving_data + path.files) / ranks;
    }
  }

  /// Without samples, a phase computes for as long as it is not in MPI.
  TimeByFunction computing_of_phases(const Run& run) const {
    TimeByFunction times;
    for (const Phase& phase : run.summary.phases) {
      if (common_phases_.contains(phase.name) &&
          std::ranges::count(run.breakdown.calls, phase.name, &CallTimes::call) == 0) {
        times[phase.name] = phase.time;
      }
    }
    for (const CallTimes& path : run.breakdown.paths) {
      if (const auto phase = times.find(owner_of(path.callers)); phase != times.end()) {
        phase->second -= path.total;
      }
    }
    return times;
  }

  void add_code_outside_mpi(const Run& run, TimeByPlace& times) const {
    const auto ranks = static_cast<double>(run.summary.ranks);
    // Samples are of all threads, and phases only of those that call MPI.
    const double threads = all_are_sampled_ ? run.cores().value_or(ranks) : ranks;
    for (const auto& [name, time] :
         all_are_sampled_ ? run.breakdown.sampled : computing_of_phases(run)) {
      times[{Heading::computing, name, ""}] += time / threads;
    }
    for (const auto& [name, time] : run.breakdown.file_calls) {
      times[{Heading::files, name, ""}] += time / ranks;
    }
    if (const std::optional<Factors>& factors = run.summary.factors) {
      const Seconds mean = factors->parallel * run.summary.time;
      times[{Heading::waiting, "", ""}] = run.breakdown.critical_outside_mpi - mean;
      if (!all_are_sampled_ && common_phases_.empty()) {
        times[{Heading::computing, "", ""}] = mean;
      }
    }
  }

  std::set<std::string> phases_;         ///< Of the largest size.
  std::set<std::string> common_phases_;  ///< Those that all sizes have.
  bool all_are_sampled_ = true;
  bool all_have_ledgers_ = true;
};

/// The function in which the critical path computes most beyond the mean rank.
std::string awaited_function(const Run& run) {
  std::string awaited = run.breakdown.most_awaited;
  const double threads = run.cores().value_or(static_cast<double>(run.summary.ranks));
  Seconds most{};
  for (const auto& [name, time] : run.breakdown.critical_sampled) {
    const auto of_all = run.breakdown.sampled.find(name);
    if (of_all == run.breakdown.sampled.end()) {
      continue;
    }
    if (const Seconds excess = time - of_all->second / threads; excess > most) {
      most = excess;
      awaited = name;
    }
  }
  return awaited;
}

}  // namespace

std::vector<Limit> find_limits(const Study& study) {
  const Divider divider(study.sizes);
  std::vector<TimeByPlace> by_size;
  by_size.reserve(study.sizes.size());
  for (const Size& size : study.sizes) {
    by_size.push_back(divider.divide(size.typical()));
  }
  const Size& largest = study.sizes.back();
  std::vector<Limit> limits;
  for (const auto& entry : by_size.back()) {
    const Place& place = entry.first;
    Limit limit{std::get<0>(place), std::get<1>(place), std::get<2>(place)};
    std::vector<Measure> measures;
    for (std::size_t at = 0; at < by_size.size(); ++at) {
      const auto found = by_size[at].find(place);
      limit.times.push_back(found == by_size[at].end() ? Seconds()
                                                       : std::max(found->second, Seconds()));
      measures.push_back({static_cast<double>(study.sizes[at].ranks), limit.times.back().count()});
    }
    limit.lost = limit.times.back() - study.ideal(limit.times.front(), largest.ranks);
    if (limit.lost < analysis::least_share_of_cause * largest.time()) {
      continue;
    }
    // A size at which it is a trifle, as it is on one rank, says nothing of how it grows.
    std::erase_if(measures, [&](const Measure& measure) {
      return measure.value < analysis::trifling_share * limit.times.back().count();
    });
    if (const std::optional<PowerLaw> law = fit_power_law(measures)) {
      limit.per_doubling = std::exp2(law->exponent);
    }
    if (place == Place{Heading::waiting, "", ""}) {
      limit.function = awaited_function(largest.typical());
    }
    limits.push_back(std::move(limit));
  }
  std::ranges::stable_sort(limits, std::greater(), &Limit::lost);
  return limits;
}

}  // namespace landfall::runs::scale
