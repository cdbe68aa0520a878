#include "analysis/steps/recurrences.hpp"

#include <algorithm>
#include <map>

#include "analysis/assumptions.hpp"
#include "analysis/effort.hpp"
#include "analysis/quantiles.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis::steps {
namespace {

using namespace model;

/// Each recurrence costs a pass over the calls, so only this many are kept: those that span most
/// time.
constexpr std::size_t most_recurrences = 48;

/// Where long rounds come at no fixed period, as on a busy machine, each counts up to this many
/// times the mean.
constexpr double longest_disturbed_round = 1.5;

/// A loop that only posts requests, or only waits for them, goes through a list of requests, and is
/// not the main loop.
bool only_posts_or_waits(const CallingContextTree& tree, const Node& node) {
  using enum CallRole;
  const CallRole role = tree.definitions.regions[tree.process.calls.region[node.first_entry]].role;
  return role == wait_all || role == wait_any || role == post_send || role == post_receive ||
         role == start;
}

/// The time that the rounds of `marker` take, without what is unusually long in them.
Duration time_filled(const CallingContextTree& tree, const Node& marker) {
  const std::vector<CallId> entries = tree.entries_of(marker);
  const auto round = [&](std::size_t at) {
    return tree.process.calls.enter[entries[at + 1]] - tree.process.calls.enter[entries[at]];
  };
  // A large prime stride, so that the sampled rounds do not coincide with a period of the
  // program's.
  constexpr std::size_t stride = 2'147'483'647;
  const std::size_t rounds = entries.size() - 1;
  std::vector<Duration> sample;
  for (std::size_t at = 0; at < std::min(rounds, enough_for_a_mean); ++at) {
    sample.push_back(round(at * stride % rounds));
  }
  const Duration median = lower_median(std::move(sample));
  // Long rounds are capped, so that calls which come in bursts do not seem to fill the time between
  // the bursts.
  const Duration ordinary = median * clearly_slower;
  Duration filled = median;  // The last round, which no entry ends.
  std::vector<Duration> long_rounds;
  std::vector<std::uint32_t> distances;
  for (std::size_t at = 0, after_last = 0; at < rounds; ++at) {
    if (const Duration length = round(at); length <= ordinary) {
      filled += length;
    } else {
      long_rounds.push_back(length);
      distances.push_back(static_cast<std::uint32_t>(at + 1 - std::exchange(after_last, at + 1)));
    }
  }
  const Duration span =
      tree.process.calls.enter[entries.back()] - tree.process.calls.enter[entries.front()];
  const Duration most =
      distances.empty() || fixed_period(distances) > 0
          ? ordinary
          : std::max(ordinary, scaled(span, longest_disturbed_round / static_cast<double>(rounds)));
  for (const Duration length : long_rounds) {
    filled += std::min(length, most);
  }
  return filled;
}

}  // namespace

std::uint32_t fixed_period(const std::vector<std::uint32_t>& counts) {
  std::map<std::uint32_t, std::size_t> frequencies;
  for (const std::uint32_t count : counts) {
    ++frequencies[count];
  }
  const std::uint32_t period =
      std::max_element(frequencies.begin(), frequencies.end(), [](const auto& a, const auto& b) {
        return a.second < b.second;
      })->first;
  std::size_t in_time = 0;
  for (const auto& [count, frequency] : frequencies) {
    const bool fits = period >= least_decisive_period ? count % period == 0 : count == period;
    in_time += fits ? frequency : 0;
  }
  return is_nearly_all(in_time, counts.size()) ? period : 0;
}

std::vector<Recurrence> recurrences_of(const CallingContextTree& tree) {
  std::vector<const Node*> nodes;
  for (const Node& node : tree.nodes) {
    if (node.entries >= least_for_a_pattern && tree.nodes[node.parent].entries != node.entries) {
      nodes.push_back(&node);
    }
  }
  std::stable_sort(nodes.begin(), nodes.end(), [](const Node* a, const Node* b) {
    return std::tie(b->entries, a->first_entry) < std::tie(a->entries, b->first_entry);
  });
  std::vector<Recurrence> recurrences;
  const Calls& calls = tree.process.calls;
  for (const Node* node : nodes) {
    const PathId enclosing = tree.nodes[node->parent].site.path;
    if (recurrences.empty() || recurrences.back().count() != node->entries ||
        recurrences.back().marker().second_entry < node->first_entry) {
      recurrences.push_back(
          {.enclosing = enclosing,
           .span = {calls.enter[node->first_entry], calls.enter[node->last_entry]}});
    }
    Recurrence& recurrence = recurrences.back();
    recurrence.nodes.push_back(node);
    for (const PlaceId place : node->places) {
      recurrence.places += 2 * tree.nodes[tree.leaves[place]].entries >= node->entries ? 1 : 0;
    }
    // A place's parent is the line that makes the call. The function is one level further out.
    const bool is_line = node->site.region.valid() && enclosing.valid() &&
                         tree.definitions.caller(enclosing).valid();
    const PathId function = is_line ? tree.definitions.paths[enclosing].parent : enclosing;
    recurrence.enclosing = recurrence.nodes.size() == 1
                               ? function
                               : tree.definitions.common_path(recurrence.enclosing, function);
  }
  std::stable_sort(
      recurrences.begin(), recurrences.end(),
      [](const Recurrence& a, const Recurrence& b) { return a.span.length() > b.span.length(); });
  recurrences.resize(std::min(recurrences.size(), most_recurrences));
  std::stable_sort(recurrences.begin(), recurrences.end(),
                   [](const Recurrence& a, const Recurrence& b) { return a.count() > b.count(); });
  for (Recurrence& recurrence : recurrences) {
    recurrence.filled = time_filled(tree, recurrence.marker());
  }
  // One call that is repeated back to back transfers something in pieces, and marks no steps.
  std::erase_if(recurrences, [&](const Recurrence& recurrence) {
    const std::size_t between =
        recurrence.marker().last_entry.index() - recurrence.marker().first_entry.index();
    return 2 * between < 3 * std::size_t{recurrence.count()} &&
           (recurrence.filled < longest_latency * recurrence.count() ||
            only_posts_or_waits(tree, recurrence.marker()));
  });
  return recurrences;
}

}  // namespace landfall::analysis::steps
