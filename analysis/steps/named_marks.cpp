#include <algorithm>

#include "analysis/code/naming.hpp"
#include "analysis/code/profile.hpp"
#include "analysis/code/stretches.hpp"
#include "analysis/steps/main_loop.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis::steps {
namespace {

using namespace model;

/// How a place lies under what was named.
struct Match {
  NodeId named;          ///< The outermost such node; invalid if there is none.
  bool is_call = false;  ///< It is the MPI function or the call's own line.
  bool is_line = false;
};

Match match_of(const CallingContextTree& tree, NodeId leaf, std::string_view text) {
  const Definitions& definitions = tree.definitions;
  const CallSite place = tree.nodes[leaf].site;
  if (names_call(definitions.regions[place.region], text)) {
    return {leaf, true};
  }
  Match match;
  bool innermost = true;
  for (NodeId id = tree.nodes[leaf].parent; tree.nodes[id].parent.valid();
       id = tree.nodes[id].parent) {
    const Site& site = definitions.sites[definitions.paths[tree.nodes[id].site.path].site];
    if (const bool line = names_line(site, text); line || names_function(site, text)) {
      match = {id, innermost && line, line};
    }
    innermost = innermost && site.kind == SiteKind::binding;
  }
  return match;
}

/// An entry from outside the named code is certain. If a function is called twice in a row, the
/// only sign is that its first place comes again, and a loop inside it looks the same.
struct Entries {
  std::vector<CallId> from_outside;
  std::vector<CallId> rounds;
};

Entries entries_of(const CallingContextTree& tree, const Column<PlaceId, Match>& matches) {
  Entries entries;
  PlaceId first;
  PlaceId previous;
  std::size_t rounds = 0;
  const bool single = std::count_if(matches.begin(), matches.end(),
                                    [](Match one) { return one.named.valid(); }) == 1;
  for (const CallId call : tree.calls) {
    const PlaceId place = tree.place_of(call);
    if (!place.valid()) {
      continue;
    }
    const Match& match = matches[place];
    if (match.named.valid()) {
      if (match.is_call || !previous.valid() || !matches[previous].named.valid()) {
        entries.from_outside.push_back(call);
        first = place;
        rounds = 0;
      }
      if (place == first && (rounds == 0 || single || previous != first)) {
        entries.rounds.push_back(call);
        ++rounds;
      }
    }
    previous = place;
  }
  return entries;
}

/// Whether samples show the thread outside the named code before rounds that seem to lie within it.
bool leaves_between_rounds(const CallingContextTree& tree, const Entries& entries,
                           std::string_view text) {
  const Definitions& definitions = tree.definitions;
  const Thread& thread = tree.process.threads[tree.process.thread_of(tree.calls.first)];
  const auto is_outside = [&](const Sample& sample) {
    const std::vector<SiteId> frames = definitions.frames(sample.frame);
    return frames.size() > 1 && !definitions.is_cut(sample.frame) &&
           std::ranges::none_of(frames, [&](SiteId id) {
             return names_line(definitions.sites[id], text) ||
                    names_function(definitions.sites[id], text);
           });
  };
  std::size_t seen = 0;
  for (const CallId call : entries.rounds) {
    if (seen < least_for_a_pattern && !std::ranges::binary_search(entries.from_outside, call)) {
      seen += std::ranges::any_of(samples_in(thread, stretch_before(tree.process.calls, call)),
                                  is_outside)
                  ? 1
                  : 0;
    }
  }
  return seen >= least_for_a_pattern;
}

}  // namespace

Marks find_named_marks(const CallingContextTree& tree, std::string_view text) {
  Column<PlaceId, Match> matches;
  for (const NodeId leaf : tree.leaves) {
    matches.push_back(match_of(tree, leaf, text));
  }
  Entries entries = entries_of(tree, matches);
  if (entries.from_outside.empty()) {
    return {};
  }
  const auto match_at = [&](CallId call) { return matches[tree.place_of(call)]; };
  const std::vector<CallId>& sure = entries.from_outside;
  const CallId typical = sure[sure.size() / 2];
  const Node& named = tree.nodes[match_at(typical).named];
  Marks marks{sure, match_at(typical).is_line ? tree.callee_of(named, typical) : named.site};
  // Code that the user names as the step is hardly entered only once, so its rounds are meant.
  if (entries.rounds.size() > sure.size() &&
      (sure.size() == 1 || leaves_between_rounds(tree, entries, text))) {
    marks.calls = std::move(entries.rounds);
  } else if (entries.rounds.size() > sure.size() && !match_at(typical).is_call) {
    // The code may really be entered anew for each round, so the rounds are offered as the other
    // loop.
    const PathId path = tree.site_of(typical).path;
    const std::size_t count = entries.rounds.size();
    const std::string place = tree.definitions.innermost(path).place();
    if (!place.empty() && place != text && find_named_marks(tree, place).calls.size() == count) {
      marks.other = {count, place};
    }
  }
  return marks;
}

}  // namespace landfall::analysis::steps
