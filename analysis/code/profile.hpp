// What ran outside MPI, by the samples: on one thread in any range of time, or summed over many.
//
// All times here are estimates. A range that is short beside the sampling period usually has no
// sample, so ask about many ranges and add them up.
#pragma once

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "model/trace.hpp"

namespace landfall::analysis {

/// The samples from `range.begin` up to, but not at, `range.end`. A binary search.
std::span<const model::Sample> samples_in(const model::Thread& thread, model::TimeRange range);

/// Where a sample with this frame counts: code that is inlined from a system header counts for the
/// function that uses it. Invalid for an invalid frame.
model::SiteId sampled_site(const model::Definitions& definitions, model::PathId frame);

struct ActivityTimes {
  model::Duration program{};
  model::Duration kernel{};
  model::Duration asleep{};
  model::Duration without_cpu{};
  model::Duration tracer{};

  model::Duration& operator[](model::Sample::Activity activity);
  model::Duration total() const { return program + kernel + asleep + without_cpu + tracer; }
  ActivityTimes& operator+=(const ActivityTimes& other);
};

struct Profile {
  ActivityTimes times;
  /// The program's own time, by Sample::frame. That is invalid for code that is not known.
  std::map<model::PathId, model::Duration> code;

  void add(std::span<const model::Sample> samples);
  Profile& operator+=(const Profile& other);
  void scale(double factor);
  void fields(auto& visit) { visit(times, code); }
};

Profile profile_of(const model::Thread& thread, model::TimeRange range);
/// Of all its threads.
Profile profile_of(const model::Process& process, model::TimeRange range);

/// The time in one function, or in one activity other than the program's.
struct Occupation {
  model::Sample::Activity activity = model::Sample::Activity::program;
  /// The function's costliest line or address. Without a symbol, it stands for all such code in its
  /// module. Invalid for other activities, and for code that is not known.
  model::SiteId site;
  model::Duration time{};
};

/// The activity, the function's qualified name, and its module. So a function's overloads,
/// instances and the compiler's copies of it are one.
using OccupationKey = std::tuple<model::Sample::Activity, std::string, std::string>;
OccupationKey key_of(const model::Definitions& definitions, const Occupation& occupation);

/// Costliest first.
std::vector<Occupation> occupations_of(const model::Definitions& definitions,
                                       const Profile& profile);

/// The time that a sample usually stands for; zero if the trace has none.
model::Duration sampling_period(const model::Run& run);

/// What takes more time in `one` than in `other`, by more than chance would explain, with the
/// difference as its time. Costliest first.
std::vector<Occupation> excess_over(const model::Trace& trace, const Profile& one,
                                    const Profile& other);

}  // namespace landfall::analysis
