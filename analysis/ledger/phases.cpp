#include "analysis/ledger/phases.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "analysis/code/telling_frames.hpp"
#include "analysis/code/time_tree.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "model/function_names.hpp"

namespace landfall::analysis::ledger {
namespace {

using namespace model;

using CodeId = Id<struct CodeTag>;

/// One function or MPI call under its caller, from whichever line.
struct NamedCode {
  CodeId parent;
  std::string name;
  Site site;  ///< Empty for an MPI call.
  bool is_call = false;
  bool is_frame = false;    ///< Not a library's function that only samples show.
  Duration time{};          ///< With all that it calls, like `calls`.
  std::uint64_t calls = 0;  ///< Of MPI.
  std::map<std::string, CodeId> children;
};

/// Any other frame leaves its callees to its caller.
bool names_a_function(const Site& site) {
  return is_readable(site) && !site.function.empty();
}

bool has_own_code_below(const Definitions& definitions, const TimeTree& tree,
                        const TimeNode& node) {
  return std::ranges::any_of(node.children, [&](TimeNodeId id) {
    const SiteId site = tree[id].code.site;
    return site.valid() && ((definitions.sites[site].code == CodeKind::own &&
                             names_a_function(definitions.sites[site])) ||
                            has_own_code_below(definitions, tree, tree[id]));
  });
}

/// The tree of time of the calls and stretches from MPI_Init to MPI_Finalize.
TimeTree working_tree(const AnalysedRun& run) {
  const Definitions& definitions = run.trace.definitions;
  const auto has_role = [&](RegionId region, CallRole role) {
    return region.valid() && definitions.regions[region].role == role;
  };
  const auto is_work = [&](RegionId region) {
    return !is_init_or_finalize(definitions.regions[region]);
  };
  Statistics working;
  std::ranges::copy_if(run.statistics.paths, std::back_inserter(working.paths),
                       [&](const PathRow& row) { return is_work(row.site.region); });
  std::ranges::copy_if(run.statistics.computing.stretches,
                       std::back_inserter(working.computing.stretches), [&](const StretchRow& row) {
                         return run.analysis.region_totals.empty() &&
                                !has_role(row.to.region, CallRole::init) &&
                                !has_role(row.from.region, CallRole::finalize);
                       });
  return build_time_tree(run.trace, working);
}

class CodeByName {
 public:
  explicit CodeByName(const AnalysedRun& run) : code_(1) {
    const Definitions& definitions = run.trace.definitions;
    add_tree(definitions, working_tree(run));
    add_regions(definitions, run.analysis.region_totals);
    for (const auto& [name, child] : code_[root].children) {
      booked_ += code_[child].time;
    }
    code_[root].time = std::max({code_[root].time, booked_, run.analysis.account.of_ranks()});
  }

  const NamedCode& operator[](CodeId id) const { return code_[id]; }

  /// Whether its callees say more about the run than its own name does.
  bool gives_way(CodeId id) const {
    const NamedCode& code = code_[id];
    const bool calls_functions = std::ranges::any_of(
        code.children, [this](const auto& child) { return code_[child.second].is_frame; });
    if (!is_most(code.calls, code_[root].calls) && code.parent != root) {
      return calls_functions && is_negligible(booked_ - code.time, booked_) &&
             2 * time_in_callees(code) > code.time;
    }
    return calls_functions
               ? code.parent == root || is_most(code.time, booked_)
               : !code.children.empty() && share(code.time, booked_) >= 1 - least_share_gained;
  }

  std::vector<Site> frames_of(CodeId id) const {
    std::vector<Site> frames;
    for (; id != root; id = code_[id].parent) {
      if (!code_[id].is_call) {
        frames.push_back(code_[id].site);
      }
    }
    std::ranges::reverse(frames);
    return frames;
  }

  static constexpr CodeId root{0};

 private:
  Duration time_in_callees(const NamedCode& code) const {
    Duration time{};
    for (const auto& [name, child] : code.children) {
      time += code_[child].is_frame ? code_[child].time : Duration();
    }
    return time;
  }

  void add_tree(const Definitions& definitions, const TimeTree& tree) {
    Column<TimeNodeId, CodeId> ids;
    for (const TimeNode& node : tree) {
      const CodeId parent = node.parent.valid() ? ids[node.parent] : root;
      CodeId id = parent;
      if (node.kind == TimeNode::Kind::call) {
        id = child_named(parent, definitions.regions[node.region].name);
        code_[id].is_call = true;
      } else if (node.code.site.valid() && (parent == root || code_[parent].is_frame)) {
        const Site& site = definitions.sites[node.code.site];
        const bool is_sampled = node.kind == TimeNode::Kind::sampled;
        // A launcher's frames, and code without a symbol, give way to the user's own under them.
        const bool may_give_way =
            !names_a_function(site) || (parent == root && site.code != CodeKind::own);
        if (!may_give_way || ((is_sampled || names_a_function(site)) && !is_plumbing(site) &&
                              !has_own_code_below(definitions, tree, node))) {
          id = function_under(parent, site);
          code_[id].is_frame |=
              names_a_function(site) && (!is_sampled || site.code == CodeKind::own);
        }
      }
      if (id != parent || !node.parent.valid()) {
        code_[id].time += node.time();
        code_[id].calls += node.calls;
      }
      ids.push_back(id);
    }
  }

  /// Regions are timed exactly, with the calls inside them, so their times replace the tree's.
  void add_regions(const Definitions& definitions, const RegionTimes& totals) {
    std::map<CodeId, Duration> times;
    for (const auto& [regions, time] : totals) {
      CodeId id = root;
      bool is_named = false;
      for (const RegionId region : regions) {
        const Site site{.function = definitions.regions[region].name, .kind = SiteKind::region};
        is_named = names_a_function(site);
        if (is_named) {
          id = function_under(id, site);
          code_[id].is_frame = true;
        }
      }
      times[id] += is_named ? time : Duration();
    }
    for (const auto& [id, time] : times) {
      code_[id].time = std::max(code_[id].time, time);
    }
  }

  CodeId function_under(CodeId parent, const Site& site) {
    const std::size_t known = code_.size();
    const CodeId id = child_named(parent, code_name(site));
    if (code_.size() > known) {
      code_[id].site = site;
    }
    return id;
  }

  CodeId child_named(CodeId parent, const std::string& name) {
    const auto [entry, is_new] = code_[parent].children.try_emplace(name, CodeId(code_.size()));
    const CodeId id = entry->second;
    if (is_new) {
      code_.push_back({.parent = parent, .name = name});
    }
    return id;
  }

  Column<CodeId, NamedCode> code_;
  Duration booked_{};  ///< The time of the outermost functions.
};

}  // namespace

Phases find_phases(const AnalysedRun& run) {
  constexpr std::size_t most_phases = 10;
  const CodeByName code(run);

  std::vector<CodeId> chosen;
  std::set<std::string_view> enclosing;
  for (std::vector<CodeId> open{CodeByName::root}; !open.empty();) {
    const CodeId id = open.back();
    open.pop_back();
    // A recursive function gives way at every depth.
    if (id == CodeByName::root || code.gives_way(id) ||
        (code[id].is_frame && enclosing.contains(code[id].name))) {
      enclosing.insert(code[id].name);
      for (const auto& [name, child] : code[id].children) {
        open.push_back(child);
      }
    } else {
      chosen.push_back(id);
    }
  }
  std::ranges::stable_sort(chosen, std::greater(), [&](CodeId id) { return code[id].time; });

  // For each name, its costliest place and the time of all its places.
  std::vector<std::pair<CodeId, Duration>> joined;
  std::map<std::string_view, std::size_t> positions;
  for (const CodeId id : chosen) {
    if (!enclosing.contains(code[id].name)) {
      const auto [position, is_new] = positions.try_emplace(code[id].name, joined.size());
      (is_new ? joined.emplace_back(id, Duration()) : joined[position->second]).second +=
          code[id].time;
    }
  }
  std::ranges::stable_sort(joined, std::greater(), &std::pair<CodeId, Duration>::second);

  Phases phases{.whole = code[CodeByName::root].time};
  for (const auto& [id, time] : joined) {
    if (phases.list.size() < most_phases && share(time, phases.whole) >= trifling_share) {
      phases.list.push_back({code[id].name, code.frames_of(id), time});
    }
  }
  return phases;
}

}  // namespace landfall::analysis::ledger
