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

/// The frame to which a sample with this stack is charged: Path::owner. In a stack without code of
/// the user's, it is the innermost Python frame, or else the outermost native one with a name.
/// Invalid for an invalid stack.
model::PathId charged_frame(const model::Definitions& definitions, model::PathId stack);
/// The function by which that frame enters a library, where the sample was taken; invalid if it was
/// taken in the frame itself.
model::PathId library_frame(const model::Definitions& definitions, model::PathId stack);

struct ActivityTimes {
  model::Duration program{};
  model::Duration kernel{};
  model::Duration asleep{};
  model::Duration without_cpu{};
  model::Duration tracer{};
  model::Duration idle{};
  model::Duration device{};

  model::Duration& operator[](model::Sample::Activity activity);
  model::Duration total() const;
  ActivityTimes& operator+=(const ActivityTimes& other);
};

struct Profile {
  /// An activity and a stack, which is invalid where it is not known.
  using State = std::pair<model::Sample::Activity, model::PathId>;

  ActivityTimes times;
  std::map<State, model::Duration> stacks;

  void add(std::span<const model::Sample> samples);
  Profile& operator+=(const Profile& other);
  void scale(double factor);
};

Profile profile_of(const model::Thread& thread, model::TimeRange range);
/// Of all its workers, less the time that they slept outside any runtime.
Profile profile_of_workers(const model::Process& process, model::TimeRange range);

/// A row of a flat profile: the time of one activity that is charged to one function.
struct Occupation {
  model::Sample::Activity activity = model::Sample::Activity::program;
  /// The function's costliest line or address. Without a symbol, it stands for all such code in its
  /// module. Invalid where the stack is not known, and for the tracer's time.
  model::SiteId site;
  model::Duration time{};
  /// The library's function under it that has the most time, if there is one, and that time.
  model::SiteId library;
  model::Duration in_library{};
};

/// The activity, the function's qualified name, and its module. So a function's overloads,
/// instances and the compiler's copies of it are one.
using OccupationKey = std::tuple<model::Sample::Activity, std::string, std::string>;
OccupationKey key_of(const model::Definitions& definitions, const Occupation& occupation);
/// The key of the program's own activity in the function of `site`, which may be invalid.
OccupationKey key_of_function(const model::Definitions& definitions, model::SiteId site);

/// Whether two frames are of one function. Each address without a symbol is a function of its own.
bool is_same_function(const model::Definitions& definitions, model::SiteId one,
                      model::SiteId other);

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
