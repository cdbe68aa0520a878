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

/// Other frames are skipped, and their callees count as their caller's.
bool names_a_function(const Site& site) {
  // A comprehension or a lambda is a part of the function that holds it.
  return is_readable(site) && !site.function.empty() &&
         (!site.function.starts_with('<') || site.function == "<module>");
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
  std::vector<PathRow> paths;
  std::vector<StretchRow> stretches;
  std::ranges::copy_if(run.statistics.paths, std::back_inserter(paths),
                       [&](const PathRow& row) { return is_work(row.site.region); });
  std::ranges::copy_if(run.statistics.computing.stretches, std::back_inserter(stretches),
                       [&](const StretchRow& row) {
                         return run.analysis.region_totals.empty() &&
                                !has_role(row.to.region, CallRole::init) &&
                                !has_role(row.from.region, CallRole::finalize);
                       });
  return build_time_tree(run.trace, paths, stretches);
}

TimeTree tree_of(const Trace& trace, const PartOfRun& part) {
  std::vector<PathRow> paths;
  for (const auto& [site, calls] : part.calls) {
    if (site.path.valid()) {
      paths.push_back({site, {.count = calls.count, .parts = {.own_work = calls.time}}});
    }
  }
  const StretchRow between_calls{.time = part.between_calls, .profile = part.profile};
  return build_time_tree(trace, paths, {&between_calls, 1});
}

class CodeByName {
 public:
  CodeByName(const Definitions& definitions, const TimeTree& tree, const RegionTimes& regions)
      : code_(1) {
    add_tree(definitions, tree);
    add_regions(definitions, regions);
    for (const auto& [name, child] : code_[root].children) {
      booked_ += code_[child].time;
    }
    code_[root].time = std::max(code_[root].time, booked_);
  }

  const NamedCode& operator[](CodeId id) const { return code_[id]; }

  /// Whether its callees say more about the run than its own name does.
  bool is_replaced_by_callees(CodeId id) const {
    const NamedCode& code = code_[id];
    const bool calls_functions = std::ranges::any_of(
        code.children, [this](const auto& child) { return code_[child.second].is_frame; });
    if (!is_most(code.calls, code_[root].calls) && code.parent != root) {
      return calls_functions && is_negligible(booked_ - code.time, booked_) &&
             2 * time_in_callees(code) > code.time;
    }
    if (calls_functions) {
      return code.parent == root || is_most(code.time, booked_);
    }
    // It calls only MPI and libraries, whose names say less than the user's function does. So it is
    // replaced only if it is nearly the whole program.
    return !code.children.empty() && share(code.time, booked_) >= 1 - least_share_gained &&
           (code.parent == root || !is_negligible(time_in_calls(code), code.time));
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

  Duration time_in_calls(const NamedCode& code) const {
    Duration time{};
    for (const auto& [name, child] : code.children) {
      time += code_[child].is_call ? code_[child].time : Duration();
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
        // A launcher's frames, and code without a symbol, are skipped if the user's own code lies
        // under them.
        const bool may_be_skipped =
            !names_a_function(site) || (parent == root && site.code != CodeKind::own);
        if (!may_be_skipped || ((is_sampled || names_a_function(site)) && !is_glue(site) &&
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

/// A name can come more than once.
std::vector<Phase> phases_of_code(const CodeByName& code) {
  std::vector<CodeId> chosen;
  std::set<std::string_view> enclosing;
  for (std::vector<CodeId> open{CodeByName::root}; !open.empty();) {
    const CodeId id = open.back();
    open.pop_back();
    // A recursive function that is replaced by its callees is replaced at every depth.
    if (id == CodeByName::root || code.is_replaced_by_callees(id) ||
        (code[id].is_frame && enclosing.contains(code[id].name))) {
      enclosing.insert(code[id].name);
      for (const auto& [name, child] : code[id].children) {
        open.push_back(child);
      }
    } else {
      chosen.push_back(id);
    }
  }
  std::vector<Phase> phases;
  for (const CodeId id : chosen) {
    if (!enclosing.contains(code[id].name)) {
      phases.push_back({code[id].name, code.frames_of(id), code[id].time});
    }
  }
  return phases;
}

std::vector<Phase> phases_of_ranges(const Definitions& definitions, const PartOfRun& part) {
  const auto children_of = [&](const std::vector<RegionId>& outer) {
    std::vector<RegionTimes::value_type> children;
    std::ranges::copy_if(part.ranges, std::back_inserter(children), [&](const auto& entry) {
      return entry.first.size() == outer.size() + 1 &&
             std::equal(outer.begin(), outer.end(), entry.first.begin());
    });
    return children;
  };
  const auto time_under = [&](const std::vector<RegionId>& outer) {
    Duration time{};
    for (const auto& child : children_of(outer)) {
      time += child.second;
    }
    return time;
  };
  std::vector<Phase> phases;
  for (std::vector<std::vector<RegionId>> open(1); !open.empty();) {
    const std::vector<RegionId> outer = std::move(open.back());
    open.pop_back();
    for (const auto& [ranges, time] : children_of(outer)) {
      if (is_nearly_all(time, time_under({})) && 2 * time_under(ranges) > time) {
        open.push_back(ranges);
        continue;
      }
      Phase& phase = phases.emplace_back(Phase{definitions.regions[ranges.back()].name, {}, time});
      for (const RegionId id : ranges) {
        phase.frames.push_back(
            {.function = definitions.regions[id].name, .kind = SiteKind::region});
      }
    }
  }
  return phases;
}

/// Costliest first. Each name has the frames of its costliest place, and the time of all.
std::vector<Phase> joined_by_name(std::vector<Phase> phases) {
  std::ranges::stable_sort(phases, std::greater(), &Phase::time);
  std::vector<Phase> joined;
  std::map<std::string, std::size_t> positions;
  for (Phase& phase : phases) {
    if (const auto [position, is_new] = positions.try_emplace(phase.name, joined.size()); is_new) {
      joined.push_back(std::move(phase));
    } else {
      joined[position->second].time += phase.time;
    }
  }
  std::ranges::stable_sort(joined, std::greater(), &Phase::time);
  return joined;
}

std::vector<Phase> phases_of_part(const Trace& trace, const PartOfRun& part) {
  std::vector<Phase> phases = phases_of_ranges(trace.definitions, part);
  const bool has_ranges = !phases.empty();
  for (Phase& phase : phases_of_code({trace.definitions, tree_of(trace, part), {}})) {
    // Beside ranges, the little that lies between them is no phase.
    if (!has_ranges || share(phase.time, part.time) >= least_share_gained) {
      phases.push_back(std::move(phase));
    }
  }
  return joined_by_name(std::move(phases));
}

Phase start_up_phase(const Trace& trace, const PartOfRun& part) {
  const std::vector<Phase> within = phases_of_part(trace, part);
  if (within.empty() || share(within.front().time, part.time) < dominant_share) {
    return {"start-up", {}, part.time};
  }
  // The frames of an MPI function end in its caller, which says more.
  const auto& [name, frames, time] = within.front();
  return {"start-up (" +
              (frames.size() > 1 && role_of(name) != CallRole::not_mpi ? code_name(frames.back())
                                                                       : name) +
              ')',
          frames, part.time};
}

}  // namespace

Phases find_phases(const AnalysedRun& run) {
  constexpr std::size_t most_phases = 10;
  Phases phases;
  if (const std::optional<PartsOfRun>& parts = run.analysis.parts) {
    phases = {phases_of_part(run.trace, parts->rest), parts->rest.time};
    if (parts->start_up) {
      phases.list.push_back(start_up_phase(run.trace, *parts->start_up));
      phases.whole += parts->start_up->time;
    }
  } else {
    const CodeByName code(run.trace.definitions, working_tree(run), run.analysis.region_totals);
    phases = {phases_of_code(code), code[CodeByName::root].time};
  }
  phases.whole = std::max(phases.whole, run.analysis.account.of_ranks());
  phases.list = joined_by_name(std::move(phases.list));
  std::erase_if(phases.list, [&](const Phase& phase) {
    return share(phase.time, phases.whole) < trifling_share;
  });
  phases.list.resize(std::min(phases.list.size(), most_phases));
  return phases;
}

}  // namespace landfall::analysis::ledger
