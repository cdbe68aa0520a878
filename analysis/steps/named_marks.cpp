#include <algorithm>
#include <set>

#include "analysis/code/naming.hpp"
#include "analysis/steps/main_loop.hpp"

namespace landfall::analysis::steps {
namespace {

using namespace model;

/// How a place lies under what was named.
struct Match {
  NodeId named;            ///< The outermost such node; invalid if there is none.
  bool is_call = false;    ///< It is the MPI function or the call's own line.
  bool is_caller = false;  ///< It is the function that makes the call.
  bool is_line = false;
};

Match match_of(const CallTree& tree, NodeId leaf, std::string_view text) {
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
      match = {id, innermost && line, innermost, line};
    }
    innermost = innermost && site.kind == SiteKind::binding;
  }
  return match;
}

/// An entry from outside the named code is certain. A function that is called twice in a row shows
/// only by its first place coming round again, which a loop inside it causes too.
struct Entries {
  std::vector<CallId> from_outside;
  std::vector<CallId> rounds;
  std::set<std::size_t> rounds_per_entry;
  bool all_by_caller = true;
};

Entries entries_of(const CallTree& tree, const Column<PlaceId, Match>& matches) {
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
      entries.all_by_caller = entries.all_by_caller && match.is_caller;
      if (match.is_call || !previous.valid() || !matches[previous].named.valid()) {
        entries.from_outside.push_back(call);
        first = place;
        if (rounds > 0) {
          entries.rounds_per_entry.insert(std::exchange(rounds, 0));
        }
      }
      if (place == first && (rounds == 0 || single || previous != first)) {
        entries.rounds.push_back(call);
        ++rounds;
      }
    }
    previous = place;
  }
  entries.rounds_per_entry.insert(rounds);
  return entries;
}

}  // namespace

Marks find_named_marks(const CallTree& tree, Duration working, std::string_view text) {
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
  if (entries.rounds.size() > sure.size()) {
    Marks loop = find_main_loop(tree, working);
    if (loop.calls.size() > sure.size() && match_at(loop.calls.front()).named.valid()) {
      marks.calls = std::move(loop.calls);
    } else if (entries.all_by_caller && (entries.rounds_per_entry.size() > 1 || sure.size() == 1)) {
      marks.calls = std::move(entries.rounds);
    }
  }
  return marks;
}

}  // namespace landfall::analysis::steps
