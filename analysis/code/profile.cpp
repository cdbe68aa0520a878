#include "analysis/code/profile.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/rates.hpp"
#include "model/function_names.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// In the order of Sample::Activity.
constexpr std::array activities{&ActivityTimes::program, &ActivityTimes::kernel,
                                &ActivityTimes::asleep, &ActivityTimes::without_cpu,
                                &ActivityTimes::tracer};

void sort_costliest_first(std::vector<Occupation>& occupations) {
  std::ranges::stable_sort(occupations, std::greater(), &Occupation::time);
}

}  // namespace

std::span<const Sample> samples_in(const Thread& thread, TimeRange range) {
  const auto first = std::ranges::lower_bound(thread.samples, range.begin, {}, &Sample::time);
  return {first,
          std::ranges::lower_bound(first, thread.samples.end(), range.end, {}, &Sample::time)};
}

SiteId sampled_site(const Definitions& definitions, PathId frame) {
  for (; frame.valid(); frame = definitions.paths[frame].parent) {
    const Path& path = definitions.paths[frame];
    if (!path.parent.valid() || !definitions.sites[path.site].is_in_system_header()) {
      return path.site;
    }
  }
  return {};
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
    if (sample.activity == Sample::Activity::program) {
      code[sample.frame] += sample.weight;
    }
  }
}

Profile& Profile::operator+=(const Profile& other) {
  times += other.times;
  for (const auto& [frame, time] : other.code) {
    code[frame] += time;
  }
  return *this;
}

void Profile::scale(double factor) {
  for (const auto time : activities) {
    times.*time = scaled(times.*time, factor);
  }
  for (auto& entry : code) {
    entry.second = scaled(entry.second, factor);
  }
}

Profile profile_of(const Thread& thread, TimeRange range) {
  Profile profile;
  profile.add(samples_in(thread, range));
  return profile;
}

Profile profile_of(const Process& process, TimeRange range) {
  Profile profile;
  for (const Thread& thread : process.threads) {
    profile.add(samples_in(thread, range));
  }
  return profile;
}

OccupationKey key_of(const Definitions& definitions, const Occupation& occupation) {
  if (!occupation.site.valid()) {
    return {occupation.activity, {}, {}};
  }
  const Site& site = definitions.sites[occupation.site];
  return {occupation.activity, qualified_name(site.function), site.module};
}

std::vector<Occupation> occupations_of(const Definitions& definitions, const Profile& profile) {
  std::map<SiteId, Duration> by_site;
  for (const auto& [frame, time] : profile.code) {
    by_site[sampled_site(definitions, frame)] += time;
  }
  std::vector<Occupation> sites;
  sites.reserve(by_site.size());
  for (const auto& [site, time] : by_site) {
    sites.push_back({.site = site, .time = time});
  }
  sort_costliest_first(sites);

  std::vector<Occupation> occupations;
  std::map<OccupationKey, std::size_t> places;
  for (const Occupation& site : sites) {
    const auto [place, is_new] = places.try_emplace(key_of(definitions, site), occupations.size());
    if (is_new) {
      occupations.push_back({.site = site.site});
    }
    occupations[place->second].time += site.time;
  }
  for (std::size_t index = 1; index < activities.size(); ++index) {
    if (const Duration time = profile.times.*activities[index]; time > Duration::zero()) {
      occupations.push_back({static_cast<Sample::Activity>(index), SiteId(), time});
    }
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
      excess.push_back(occupation);
    }
  }
  sort_costliest_first(excess);
  return excess;
}

}  // namespace landfall::analysis
