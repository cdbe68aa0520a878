#include "formats/otf2/read/definitions/generators.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>

namespace landfall::formats::otf2 {
namespace {

/// Only a garbled definition lies outside these. The longest still fits model::Sample::Weight.
constexpr double shortest_interval_s = 1e-6;
constexpr double longest_interval_s = 1e3;
constexpr double most_cycles_in_an_interval = 1e11;

SampleInterval interval_of(const GlobalDefinitions& all,
                           const GlobalDefinitions::InterruptGenerator& generator) {
  // Score-P names a generator after its event, and declares all of perf's and PAPI's as counts.
  static const std::set<std::string_view> counts_nanoseconds{"perf_cpu-clock", "perf_task-clock"};
  static const std::set<std::string_view> counts_cycles{"perf_cycles", "perf_cpu-cycles",
                                                        "PAPI_TOT_CYC", "PAPI_REF_CYC"};
  const std::string& name = all.strings[generator.name];
  const double period =
      static_cast<double>(generator.period) * std::pow(generator.base == OTF2_BASE_BINARY ? 2 : 10,
                                                       static_cast<double>(generator.exponent));
  const double seconds = generator.mode == OTF2_INTERRUPT_GENERATOR_MODE_TIME ? period
                         : counts_nanoseconds.contains(name) ? period / std::nano::den
                                                             : 0;
  if (seconds >= shortest_interval_s && seconds <= longest_interval_s) {
    return {.time = std::chrono::round<model::Duration>(model::Seconds(seconds))};
  }
  const bool is_cycles = counts_cycles.contains(name) && period <= most_cycles_in_an_interval;
  return {.cycles = is_cycles ? period : 0};
}

}  // namespace

RefMap<SampleInterval> sample_intervals(const GlobalDefinitions& all) {
  RefMap<SampleInterval> intervals;
  for (const auto& [ref, generator] : all.interrupt_generators) {
    if (ref != OTF2_UNDEFINED_INTERRUPT_GENERATOR) {
      intervals.set(ref, interval_of(all, generator));
    }
  }
  return intervals;
}

std::string why_samples_are_unused(const GlobalDefinitions& all) {
  const auto& generators = all.interrupt_generators;
  const auto is_usable = [&all](const auto& entry) {
    return interval_of(all, entry.second).follows_time();
  };
  if (generators.empty() || std::ranges::any_of(generators, is_usable)) {
    return "";
  }
  return "the archive's samples are taken by " + all.text(generators.begin()->second.name) +
         ", so the time that they stand for is not known. With Score-P, set "
         "SCOREP_SAMPLING_EVENTS to timer@10000 or perf_cycles@10000000";
}

}  // namespace landfall::formats::otf2
