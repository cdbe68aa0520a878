// A program has several recurrences: the iterations of a solver, the steps, the output in every
// tenth step. The search starts with the most frequent one that fills the run. Each rarer one is
// then either the loop around it, and replaces it as the steps, or extra work in some steps. What
// decides is how many steps lie in one round of the rarer one:
//
// - Always the same number, under 5: it is the loop around stages, correctors or dimensions.
// - Always the same number, 5 or more: it is periodic work, unless it calls the steps and has much
//   work of its own.
// - A varying number: it is the loop around a solver, unless it is rare or small.
// - Sometimes none: it is extra work in some steps. So is one that only writes files.
#include "analysis/steps/main_loop.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "analysis/assumptions.hpp"
#include "analysis/rates.hpp"
#include "analysis/steps/recurrences.hpp"
#include "analysis/thresholds.hpp"
#include "model/function_names.hpp"

namespace landfall::analysis::steps {
namespace {

using namespace model;

/// A fixed count below this is an inner loop, over stages, correctors or dimensions. From here on
/// it is a period that somebody chose, as for output.
constexpr std::uint32_t least_period = 5;
/// A recurrence is rare if it comes once in this many steps, or less often. If it lies in another
/// function than the steps, it must also have fewer than `least_for_a_majority` rounds.
constexpr std::uint32_t rare_period = 30;
/// A loop with over this many times as many places as the code around it is the main loop, and not
/// a solver within that code.
constexpr std::size_t main_loop_places_ratio = 8;

/// Whether somebody might choose it as a period: 20, 25, 64 or 1,500, but not 28 or 570.
bool is_round(std::uint32_t number) {
  const bool is_power_of_two = std::has_single_bit(number);
  while (number % 10 == 0) {
    number /= 10;
  }
  return is_power_of_two || number < 10 || (number < 100 && number % 5 == 0);
}

/// For each round of `outer`: how many of `inner` begin in it.
std::vector<std::uint32_t> rounds_within(const std::vector<CallId>& outer,
                                         const std::vector<CallId>& inner) {
  std::vector<std::uint32_t> counts;
  auto from = std::lower_bound(inner.begin(), inner.end(), outer.front());
  for (std::size_t at = 1; at < outer.size(); ++at) {
    const auto to = std::find_if(from, inner.end(), [&](CallId id) { return id >= outer[at]; });
    counts.push_back(static_cast<std::uint32_t>(to - std::exchange(from, to)));
  }
  return counts;
}

class LoopFinder {
 public:
  LoopFinder(const CallingContextTree& tree, const BytesWritten& written)
      : tree_(tree), written_(written), recurrences_(recurrences_of(tree)) {}

  Marks run(Duration working) {
    const auto fullest = std::max_element(
        recurrences_.begin(), recurrences_.end(),
        [](const Recurrence& a, const Recurrence& b) { return a.filled < b.filled; });
    if (fullest == recurrences_.end() || !is_main(*fullest, working)) {
      return {};
    }
    const Recurrence* other = nullptr;
    for (const Recurrence& recurrence : recurrences_) {
      if (2 * recurrence.span.overlap(fullest->span) < recurrence.span.length()) {
        continue;
      }
      const bool fills =
          2 * recurrence.filled >= fullest->filled ||
          (step_ == nullptr && share(recurrence.filled, fullest->filled) >= least_share_gained &&
           lies_between_outputs(recurrence));
      const Relation relation = step_ == nullptr ? Relation::encloses : relation_of(recurrence);
      if (fills && (relation == Relation::may_enclose || relation == Relation::seems_to_enclose)) {
        other = relation == Relation::may_enclose ? &recurrence : step_;
      }
      if (relation == Relation::periodic_work ||
          (relation == Relation::may_enclose && recurrence.count() >= least_for_a_majority &&
           step_->count() / recurrence.count() >= least_decisive_period)) {
        break;
      }
      if ((relation == Relation::encloses || relation == Relation::seems_to_enclose) && fills) {
        step_ = &recurrence;
        entries_ = tree_.entries_of(recurrence.marker());
        places_in_step_ += recurrence.places;
      }
    }
    const CallSite marker = tree_.callee_of(step_->marker(), entries_[entries_.size() / 2]);
    return {std::move(entries_), marker,
            other != nullptr && other->count() != step_->count() ? as_other_loop(*other)
                                                                 : std::nullopt};
  }

 private:
  /// What a rarer recurrence is to the one that is taken for the steps so far.
  enum class Relation : std::uint8_t {
    encloses,
    seems_to_enclose,  ///< Either could be the steps, and it is the likelier.
    may_enclose,       ///< Either could be, and it is the less likely.
    /// Work in some of the steps.
    extra,
    /// Work at a long fixed period. That confirms the steps, and ends the search.
    periodic_work,
  };

  /// The recurrence as a choice for `--step-at`. Empty unless some name gives exactly its rounds.
  std::optional<OtherLoop> as_other_loop(const Recurrence& recurrence) const {
    const Definitions& definitions = tree_.definitions;
    const Node& node = recurrence.marker();
    const CallSite callee = tree_.callee_of(node, node.first_entry);
    std::vector<std::string> names;
    if (callee.path.valid() && callee.path != node.site.path) {
      names.push_back(short_function_name(definitions.innermost(callee.path).function));
    }
    if (const std::vector<SiteId> frames = definitions.frames(node.site.path); !frames.empty()) {
      names.push_back(definitions.sites[frames.back()].place());
    }
    for (std::string& name : names) {
      if (!name.empty() && find_named_marks(tree_, name).calls.size() == recurrence.count()) {
        return OtherLoop{recurrence.count(), std::move(name)};
      }
    }
    return std::nullopt;
  }

  /// Whether the node lies in code beside `inner` that writes more than a line of a log each time.
  bool is_in_output(const Node& node, const Recurrence& inner) const {
    const Node* outermost = &node;
    while (!tree_.nodes[outermost->parent].holds(inner.marker())) {
      outermost = &tree_.nodes[outermost->parent];
    }
    const auto bytes = written_.find(outermost->site.path);
    return !outermost->site.region.valid() && bytes != written_.end() &&
           bytes->second >= small_bytes * outermost->entries;
  }

  /// Whether all that `recurrence` does, apart from calling `inner`, is output.
  bool is_output(const Recurrence& recurrence, const Recurrence& inner) const {
    std::vector<const Node*> beside = recurrence.nodes;
    std::erase_if(beside, [&](const Node* node) { return node->holds(inner.marker()); });
    return !beside.empty() && std::ranges::all_of(beside, [&](const Node* node) {
      return is_in_output(*node, inner);
    });
  }

  /// Periodic output can take so long that the steps fill little of the run.
  bool lies_between_outputs(const Recurrence& inner) const {
    return std::ranges::any_of(recurrences_, [&](const Recurrence& slower) {
      if (slower.count() * least_period > inner.count() || !is_output(slower, inner)) {
        return false;
      }
      const std::uint32_t period = fixed_period(
          rounds_within(tree_.entries_of(slower.marker()), tree_.entries_of(inner.marker())));
      return period >= least_period && is_round(period);
    });
  }

  /// The share of `slower`'s time that goes to steps which are long in all of its rounds. A busy
  /// machine holds steps up too, but not the same ones each time.
  double share_of_long_steps(const Recurrence& slower, std::uint32_t period) const {
    const auto& enter = tree_.process.calls.enter;
    std::vector<Duration> least(period, Duration::max());
    std::size_t rounds = 0;
    for (const CallId entry : tree_.entries_of(slower.marker())) {
      const auto first = std::ranges::lower_bound(entries_, entry);
      for (std::uint32_t at = 0; at < period && entries_.end() - first > period; ++at) {
        least[at] = std::min(least[at], enter[first[at + 1]] - enter[first[at]]);
      }
      rounds += entries_.end() - first > period ? 1 : 0;
    }
    if (rounds == 0) {
      return 0;
    }
    const Duration all = std::reduce(least.begin(), least.end());
    std::ranges::nth_element(least, least.begin() + period / 2);
    return 1 - share(least[period / 2] * period, all);
  }

  /// For a `slower` that comes every `period` steps, where that is at least `least_period`.
  Relation relation_at_long_period(const Recurrence& slower, std::uint32_t period) const {
    const bool holds_steps = std::ranges::any_of(
        slower.nodes, [this](const Node* node) { return node->holds(step_->marker()); });
    if (holds_steps && !only_holds_step(slower) && !is_output(slower, *step_)) {
      // Unlike periodic work, the rest of an outer loop's body takes a good part of the time.
      const double rest =
          std::min(1 - share(step_->filled, slower.filled), share_of_long_steps(slower, period));
      if (rest >= (is_round(period) ? dominant_share : large_share)) {
        return Relation::seems_to_enclose;
      }
      if (rest >= least_share_gained || !is_round(period)) {
        return Relation::may_enclose;
      }
    }
    return period >= least_decisive_period && slower.count() >= least_for_a_majority
               ? Relation::periodic_work
               : Relation::extra;
  }

  /// It must fill much of the run, unless it makes most of the thread's calls.
  bool is_main(const Recurrence& recurrence, Duration working) const {
    const Node& marker = recurrence.marker();
    const std::size_t calls = marker.last_entry.index() - marker.first_entry.index();
    const bool has_most_calls =
        3 * (calls + calls / (recurrence.count() - 1)) >= 2 * tree_.calls.size();
    return recurrence.filled > Duration::zero() &&
           share(recurrence.filled, working) >=
               (has_most_calls ? least_share_gained : dominant_share);
  }

  Relation relation_of(const Recurrence& slower) const {
    const std::uint32_t count = step_->count();
    // The two are about equally frequent, as when a loop's condition is tested once more than its
    // body runs, or some steps are retried. The one with more places is then the step.
    if (3 * std::uint64_t{slower.count()} >= 2 * std::uint64_t{count}) {
      const std::size_t enough = step_->places * (slower.count() + 1 == count ? 1 : 2);
      return slower.places > enough && !only_holds_step(slower) ? Relation::encloses
                                                                : Relation::extra;
    }
    const std::vector<CallId> entries = tree_.entries_of(slower.marker());
    const std::vector<std::uint32_t> counts = rounds_within(entries, entries_);
    const std::uint32_t period = fixed_period(counts);
    const auto empty = static_cast<std::size_t>(std::count(counts.begin(), counts.end(), 0));
    if (period >= least_period) {
      return relation_at_long_period(slower, period);
    }
    if (is_output(slower, *step_)) {
      return Relation::extra;
    }
    const bool side_by_side =
        tree_.definitions.common_path(slower.enclosing, step_->enclosing) == step_->enclosing;
    if (!is_nearly_all(counts.size() - empty, counts.size()) ||
        (side_by_side && has_alternative(entries))) {
      return Relation::extra;
    }
    if (period > 0) {
      return Relation::encloses;
    }
    // A varying count means that the steps so far are a solver's iterations, unless `slower` looks
    // like work that is done only when needed, such as rebuilding a neighbour list.
    const bool rare = count / slower.count() >= rare_period;
    const bool when_needed = side_by_side
                                 ? rare || places_in_step_ > main_loop_places_ratio * slower.places
                                 : rare && slower.count() < least_for_a_majority;
    return when_needed || only_holds_step(slower) ? Relation::extra : Relation::encloses;
  }

  /// Whether `slower` is only the frames around the steps. Those seem to be entered anew whenever
  /// any other call comes between two steps, which makes them no loop.
  bool only_holds_step(const Recurrence& slower) const {
    return std::all_of(slower.nodes.begin(), slower.nodes.end(),
                       [this](const Node* node) { return node->holds(step_->marker()); });
  }

  /// Whether something else runs in just those steps that lack `entries`: the two are the branches
  /// of a condition.
  bool has_alternative(const std::vector<CallId>& entries) const {
    return std::any_of(recurrences_.begin(), recurrences_.end(), [&](const Recurrence& other) {
      if (other.count() == entries.size() || other.count() + entries.size() != entries_.size()) {
        return false;
      }
      const std::vector<std::uint32_t> one = rounds_within(entries_, entries);
      const std::vector<std::uint32_t> another =
          rounds_within(entries_, tree_.entries_of(other.marker()));
      std::size_t either = 0;
      for (std::size_t at = 0; at < one.size(); ++at) {
        either += one[at] + another[at] == 1 ? 1 : 0;
      }
      return is_nearly_all(either, one.size());
    });
  }

  const CallingContextTree& tree_;
  const BytesWritten& written_;
  const std::vector<Recurrence> recurrences_;
  const Recurrence* step_ = nullptr;
  std::vector<CallId> entries_;  ///< Of `step_`.
  std::size_t places_in_step_ = 0;
};

}  // namespace

Marks find_main_loop(const CallingContextTree& tree, Duration working,
                     const BytesWritten& written) {
  return LoopFinder(tree, written).run(working);
}

}  // namespace landfall::analysis::steps
