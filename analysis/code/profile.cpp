#include "analysis/code/profile.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/code/telling_frames.hpp"
#include "analysis/rates.hpp"
#include "model/function_names.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// In the order of Sample::Activity.
constexpr std::array activities{&ActivityTimes::program, &ActivityTimes::kernel,
                                &ActivityTimes::asleep,  &ActivityTimes::without_cpu,
                                &ActivityTimes::tracer,  &ActivityTimes::idle,
                                &ActivityTimes::device};
static_assert(activities.size() == Sample::activities);

/// The frame by which `stack` enters a library from `outer`: the outermost one inside `outer` that
/// means something to a reader.
PathId entry_below(const Definitions& definitions, PathId outer, PathId stack) {
  PathId named;
  PathId nameless;
  for (; stack != outer; stack = definitions.paths[stack].parent) {
    const Site& site = definitions.innermost(stack);
    if (!is_glue(site) || ((site.code == CodeKind::library || site.code == CodeKind::text) &&
                           site.function.starts_with("std::"))) {
      PathId& entry = site.function.empty() ? nameless : named;
      entry = site.function.starts_with('<') && outer.valid() ? entry : stack;
    }
  }
  return named.valid() ? named : nameless;
}

void sort_costliest_first(std::vector<Occupation>& occupations) {
  std::ranges::stable_sort(occupations, std::greater(), &Occupation::time);
}

}  // namespace

std::span<const Sample> samples_in(const Thread& thread, TimeRange range) {
  const auto first = std::ranges::lower_bound(thread.samples, range.begin, {}, &Sample::time);
  return {first,
          std::ranges::lower_bound(first, thread.samples.end(), range.end, {}, &Sample::time)};
}

PathId charged_frame(const Definitions& definitions, PathId stack) {
  if (!stack.valid() || definitions.paths[stack].owner.valid()) {
    return stack.valid() ? definitions.paths[stack].owner : stack;
  }
  for (PathId frame = stack; frame.valid(); frame = definitions.paths[frame].parent) {
    if (const Site& site = definitions.innermost(frame);
        site.kind == SiteKind::python && !is_glue(site)) {
      return frame;
    }
  }
  const PathId entry = entry_below(definitions, {}, stack);
  return entry.valid() ? entry : stack;
}

PathId library_frame(const Definitions& definitions, PathId stack) {
  return entry_below(definitions, charged_frame(definitions, stack), stack);
}

Duration ActivityTimes::total() const {
  Duration sum{};
  for (const auto time : activities) {
    sum += this->*time;
  }
  return sum;
}

Duration& ActivityTimes::operator[](Sample::Activity activity) {
  return this->*activities.at(static_cast<std::size_t>(activity));
}

ActivityTimes& ActivityTimes::operator+=(const ActivityTimes& other) {
  for (const auto time : activities) {
    this->*time += other.*time;
  }
  return *this;
}

void Profile::add(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    times[sample.activity] += sample.weight;
    stacks[{sample.activity, sample.frame}] += sample.weight;
  }
}

Profile& Profile::operator+=(const Profile& other) {
  times += other.times;
  for (const auto& [state, time] : other.stacks) {
    stacks[state] += time;
  }
  return *this;
}

void Profile::scale(double factor) {
  for (const auto time : activities) {
    times.*time = scaled(times.*time, factor);
  }
  for (auto& entry : stacks) {
    entry.second = scaled(entry.second, factor);
  }
}

Profile profile_of(const Thread& thread, TimeRange range) {
  Profile profile;
  profile.add(samples_in(thread, range));
  return profile;
}

Profile profile_of_workers(const Process& process, TimeRange range) {
  Profile profile;
  for (const Thread& thread : process.threads) {
    for (const Sample& sample :
         thread.is_worker ? samples_in(thread, range) : std::span<const Sample>()) {
      if (sample.activity != Sample::Activity::asleep) {
        profile.add({&sample, 1});
      }
    }
  }
  return profile;
}

bool is_same_function(const Definitions& definitions, SiteId one, SiteId other) {
  const Site& first = definitions.sites[one];
  const Site& second = definitions.sites[other];
  return one == other || (!first.function.empty() && first.function == second.function &&
                          first.module == second.module);
}

OccupationKey key_of(const Definitions& definitions, const Occupation& occupation) {
  if (!occupation.site.valid()) {
    return {occupation.activity, {}, {}};
  }
  const Site& site = definitions.sites[occupation.site];
  return {occupation.activity, qualified_name(site.function), site.module};
}

OccupationKey key_of_function(const Definitions& definitions, SiteId site) {
  return key_of(definitions, {Sample::Activity::program, site});
}

std::vector<Occupation> occupations_of(const Definitions& definitions, const Profile& profile) {
  struct Times {
    Duration all{};
    std::map<SiteId, Duration> by_library;
  };
  const auto site_of = [&](PathId path) {
    return path.valid() ? definitions.paths[path].site : SiteId();
  };
  std::map<std::pair<Sample::Activity, SiteId>, Times> by_site;
  for (const auto& [state, time] : profile.stacks) {
    const PathId stack = state.first == Sample::Activity::tracer ? PathId() : state.second;
    const PathId charged = charged_frame(definitions, stack);
    // A worker between two parallel regions is in no function of the user's.
    const bool is_between = state.first == Sample::Activity::idle && charged.valid() &&
                            !definitions.paths[stack].owner.valid();
    Times& times = by_site[{state.first, is_between ? SiteId() : site_of(charged)}];
    times.all += time;
    if (const PathId library = entry_below(definitions, charged, stack);
        library.valid() && !is_between) {
      times.by_library[site_of(library)] += time;
    }
  }

  struct Sum {
    Occupation occupation;
    Duration on_site{};
    std::map<OccupationKey, Occupation> libraries;
  };
  std::map<OccupationKey, Sum> sums;
  for (const auto& [place, times] : by_site) {
    Sum& sum = sums[key_of(definitions, {place.first, place.second})];
    sum.occupation.time += times.all;
    if (times.all >= sum.on_site) {
      sum.on_site = times.all;
      std::tie(sum.occupation.activity, sum.occupation.site) = place;
    }
    for (const auto& [site, time] : times.by_library) {
      Occupation& library = sum.libraries[key_of_function(definitions, site)];
      library.time += time;
      if (library.time > sum.occupation.in_library) {
        sum.occupation.library = site;
        sum.occupation.in_library = library.time;
      }
    }
  }
  std::vector<Occupation> occupations;
  occupations.reserve(sums.size());
  for (const auto& entry : sums) {
    occupations.push_back(entry.second.occupation);
  }
  sort_costliest_first(occupations);
  return occupations;
}

Duration sampling_period(const Run& run) {
  return run.sample_rate == 0 ? Duration::zero()
                              : Duration(std::chrono::seconds(1)) / run.sample_rate;
}

std::vector<Occupation> excess_over(const Trace& trace, const Profile& one, const Profile& other) {
  // Among hundreds of functions, one differs by two standard deviations in every run.
  constexpr double least_deviations = 3;
  const Definitions& definitions = trace.definitions;
  std::map<OccupationKey, Duration> others;
  for (const Occupation& occupation : occupations_of(definitions, other)) {
    others[key_of(definitions, occupation)] = occupation.time;
  }
  std::vector<Occupation> excess;
  for (Occupation occupation : occupations_of(definitions, one)) {
    const Duration theirs = others[key_of(definitions, occupation)];
    // The variance of a count of samples is that count.
    const double deviation =
        std::sqrt(in_seconds(occupation.time + theirs) * in_seconds(sampling_period(trace.run)));
    occupation.time -= theirs;
    if (in_seconds(occupation.time) > least_deviations * deviation) {
      occupation.in_library = std::min(occupation.in_library, occupation.time);
      excess.push_back(occupation);
    }
  }
  sort_costliest_first(excess);
  return excess;
}

}  // namespace landfall::analysis
