#include "analysis/threads/team.hpp"

#include <algorithm>

#include "analysis/code/stretches.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// The frames on both sides of a stack's outermost entry into an OpenMP runtime.
struct RuntimeEntry {
  bool is_found = false;
  PathId caller;    ///< Invalid on a thread that the runtime has started.
  PathId outlined;  ///< Invalid while the thread is in the runtime itself.
};

RuntimeEntry find_runtime_entry(const Definitions& definitions, PathId stack) {
  RuntimeEntry entry;
  PathId inner;
  for (; stack.valid(); stack = definitions.paths[stack].parent) {
    const CodeKind kind = definitions.innermost(stack).code;
    if (kind == CodeKind::openmp) {
      entry = {true, definitions.paths[stack].parent, inner};
    } else if (kind == CodeKind::own || kind == CodeKind::library) {
      inner = stack;
    }
  }
  return entry;
}

/// Unlike key_of, it tells the regions of one function apart. Empty for work outside any region.
using RegionKey = std::pair<std::string_view, std::string_view>;

RegionKey region_of(const Definitions& definitions, const RuntimeEntry& entry) {
  if (!entry.outlined.valid()) {
    return {};
  }
  const Site& site = definitions.innermost(entry.outlined);
  return {site.function, site.module};
}

/// By stack, the time of the samples that `wanted` picks, with its part of the time without a CPU.
template <class Wanted>
std::map<PathId, Duration> times_by_stack(std::span<const Sample> samples, Wanted wanted) {
  Duration on_cpu{};
  Duration without_cpu{};
  for (const Sample& sample : samples) {
    (sample.activity == Sample::Activity::without_cpu ? without_cpu : on_cpu) +=
        sample.is_asleep ? Sample::Weight() : sample.weight;
  }
  const double factor = on_cpu > Duration::zero() ? 1 + share(without_cpu, on_cpu) : 1;
  std::map<PathId, Duration> times;
  for (const Sample& sample : samples) {
    if (wanted(sample)) {
      times[sample.frame] += scaled(sample.weight, sample.is_asleep ? 1 : factor);
    }
  }
  return times;
}

}  // namespace

std::uint32_t team_size(const Definitions& definitions, const Process& process) {
  const auto is_of_team = [&](const Thread& thread) {
    return std::ranges::any_of(thread.samples, [&](const Sample& sample) {
      const RuntimeEntry entry = find_runtime_entry(definitions, sample.frame);
      return entry.is_found && !entry.caller.valid() && !sample.is_asleep;
    });
  };
  return 1 + static_cast<std::uint32_t>(process.threads.size() > 1
                                            ? std::ranges::count_if(process.threads, is_of_team)
                                            : 0);
}

bool waits_for_threads(const Definitions& definitions, const Sample& sample) {
  return sample.activity == Sample::Activity::idle ||
         (sample.is_asleep && definitions.kind_of(sample.frame) == CodeKind::thread_wait);
}

PathId team_caller(const Definitions& definitions, PathId stack) {
  const RuntimeEntry entry = find_runtime_entry(definitions, stack);
  return entry.is_found ? entry.caller : stack;
}

TeamPart& TeamPart::operator+=(const TeamPart& more) {
  function = function.valid() ? std::min(function, more.function) : more.function;
  main_at_work += more.main_at_work;
  main_waiting += more.main_waiting;
  others_at_work += more.others_at_work;
  main_chosen += more.main_chosen;
  others_chosen += more.others_chosen;
  return *this;
}

Team::Team(const Definitions& definitions, const Process& process, TimeRange range,
           const Choice& is_chosen)
    : definitions_(definitions) {
  const ThreadId main = main_thread_of(process);
  if (!main.valid()) {
    return;
  }
  const auto chosen = [&](PathId stack, Duration time) {
    return is_chosen && is_chosen(stack) ? time : Duration::zero();
  };
  const auto part_for = [&](PathId stack) -> TeamPart& {
    const PathId frame = charged_frame(definitions, team_caller(definitions, stack));
    const SiteId site = frame.valid() ? definitions.paths[frame].site : SiteId();
    TeamPart& part =
        parts_.try_emplace(key_of_function(definitions, site), TeamPart{site}).first->second;
    by_stack_[stack] = &part;
    return part;
  };

  // For each parallel region, the main thread's time by the function that opens it. The empty key
  // has the main thread's waits, which get the workers' time outside all known regions.
  std::map<RegionKey, std::map<TeamPart*, Duration>> callers;
  const std::span<const Sample> own = samples_in(process.threads[main], range);
  for (const auto& [stack, time] : times_by_stack(own, std::mem_fn(&Sample::is_at_work))) {
    const RuntimeEntry entry = find_runtime_entry(definitions, stack);
    TeamPart& part = part_for(stack);
    part.main_at_work += time;
    part.main_chosen += chosen(stack, time);
    if (entry.outlined.valid()) {
      callers[region_of(definitions, entry)][&part] += time;
    }
  }
  const auto waits = [&](const Sample& sample) { return waits_for_threads(definitions, sample); };
  for (const auto& [stack, time] : times_by_stack(own, waits)) {
    TeamPart& part = part_for(stack);
    part.main_waiting += time;
    callers[{}][&part] += time;
  }

  for (const ThreadId id : process.threads.ids()) {
    Duration at_work{};
    for (const auto& [stack, time] : times_by_stack(
             id != main ? samples_in(process.threads[id], range) : std::span<const Sample>(),
             std::mem_fn(&Sample::is_at_work))) {
      at_work += time;
      const auto known =
          callers.find(region_of(definitions, find_runtime_entry(definitions, stack)));
      const std::map<TeamPart*, Duration>& asking =
          known != callers.end() ? known->second : callers[{}];
      Duration all{};
      for (const auto& entry : asking) {
        all += entry.second;
      }
      for (const auto& [part, asked] : asking) {
        const Duration its = scaled(time, share(asked, all));
        part->others_at_work += its;
        part->others_chosen += chosen(stack, its);
      }
    }
    busy_workers_ += share(at_work, range.length()) >= trifling_share ? 1 : 0;
  }
}

const TeamPart* Team::part_of(const Sample& sample) const {
  const auto known = by_stack_.find(sample.frame);
  return known != by_stack_.end() &&
                 (sample.is_at_work() || waits_for_threads(definitions_, sample))
             ? known->second
             : nullptr;
}

}  // namespace landfall::analysis
