#include "formats/otf2/read/events/read_process.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "formats/otf2/read/check/limits.hpp"
#include "formats/otf2/read/events/completions.hpp"
#include "formats/otf2/read/events/samples.hpp"
#include "model/wildcards.hpp"

namespace landfall::formats::otf2 {
namespace {

using namespace model;

/// A device's stream counts as a thread; a location that only holds metrics does not.
bool is_thread(const Location& location) {
  return location.has_events() && location.type != OTF2_LOCATION_TYPE_METRIC;
}

bool has_requests(const Location& location) {
  return location.events.requests > 0 || location.type == OTF2_LOCATION_TYPE_CPU_THREAD;
}

Rows<TimeRange> ranges_off(std::vector<RecordingSwitch> switches, Time end) {
  std::stable_sort(switches.begin(), switches.end(),
                   [](RecordingSwitch a, RecordingSwitch b) { return a.time < b.time; });
  Rows<TimeRange> ranges;
  bool on = true;
  for (const RecordingSwitch change : switches) {
    if (on && !change.on) {
      ranges.push_back({change.time, end});
    } else if (!on && change.on) {
      ranges.back().end = change.time;
    }
    on = change.on;
  }
  return ranges;
}

/// Keeps `ranges` in order and apart.
void add_range(TimeRange added, Rows<TimeRange>& ranges) {
  std::erase_if(ranges, [&added](TimeRange range) {
    const bool joins = touches(range, added);
    if (joins) {
      added = {std::min(added.begin, range.begin), std::max(added.end, range.end)};
    }
    return joins;
  });
  ranges.insert(std::ranges::lower_bound(ranges, added.begin, {}, &TimeRange::begin), added);
}

void clamp_all(Rows<TimeRange>& ranges, TimeRange limits) {
  std::erase_if(ranges, [limits](TimeRange range) { return !touches(range, limits); });
  for (TimeRange& range : ranges) {
    range = clamped(range, limits);
  }
}

class ProcessReader {
 public:
  ProcessReader(const ReadingContext& context, const ProcessLayout& layout, const RankFacts& facts,
                Process& process)
      : context_(context),
        layout_(layout),
        facts_(facts),
        process_(process),
        state_{process,
               layout.rank,
               facts.timing,
               {process, has_several_threads(layout)},
               AccessTracker(process),
               RegionPaths(context.catalog.defined_paths)} {}

  ProcessReport run(const std::function<void(std::uint64_t)>& on_batch) {
    if (layout_.selected) {
      reserve();
    }
    for (const Location& location : layout_.locations) {
      read(location, on_batch);
    }
    weigh_foreign_samples();
    set_extent_and_ending();
    finish_tables();
    warn_of_wildcards();
    report_.paths = std::move(state_.paths);
    report_.program = std::move(state_.program);
    // Clocks are compared call by call, so the list must be complete and in order.
    const SynchronisingCalls& synchronising_calls = state_.synchronising_calls;
    if (state_.switches.empty() && !damaged_ && !process_.dropped &&
        std::is_sorted(synchronising_calls.begin(), synchronising_calls.end(),
                       [](TimeRange a, TimeRange b) { return a.begin < b.begin; })) {
      report_.synchronising_calls = std::move(state_.synchronising_calls);
    }
    return std::move(report_);
  }

 private:
  static bool has_several_threads(const ProcessLayout& layout) {
    return std::count_if(layout.locations.begin(), layout.locations.end(), [](const Location& one) {
             return is_thread(one) && has_requests(one);
           }) > 1;
  }

  void reserve() {
    Precheck sum;
    for (const Location& location : layout_.locations) {
      sum.records += location.events.records;
      sum.enters += location.events.enters;
      sum.requests += location.events.requests;
      sum.collectives += location.events.collectives;
      sum.accesses += location.events.accesses;
    }
    enforce(limit::events, sum.records, context_.source.name());
    if (context_.window == all_time) {
      reserve_rows(process_, sum.enters, sum.requests, sum.collectives, sum.accesses);
    }
  }

  void read(const Location& location, const std::function<void(std::uint64_t)>& on_batch) {
    std::string problem = location.problem;
    const Time first = context_.timebase(location.times.first);
    Time last = std::max(first, context_.timebase(location.times.last));
    if (layout_.selected && is_thread(location)) {
      const std::string file = context_.source.file_of(location.id);
      ThreadBuilder builder(context_, state_, file);
      process_.threads.back().name = location.name;
      try {
        context_.source.read(location, builder, on_batch);
      } catch (const PastLimit&) {
        throw;
      } catch (const std::runtime_error& error) {
        problem = error.what();
        last = first;
      }
      warn_of(builder.finish(last), file);
      last = builder.now();
    }
    if (location.has_events()) {
      begin_ = std::min(begin_, first);
      report_.end = std::max(report_.end, last);
    }
    if (!problem.empty()) {
      damaged_ |= location.type != OTF2_LOCATION_TYPE_METRIC;
      warn_of_loss(problem, location, last);
    }
  }

  std::string owner_name() const {
    return layout_.rank.valid() ? format_ranks({&layout_.rank, 1}) : process_.name;
  }

  void warn_of_loss(const std::string& problem, const Location& location, Time last) {
    std::string owner = owner_name();
    if (layout_.locations.size() > 1 && !location.name.empty()) {
      owner += " (" + location.name + ")";
    }
    report_.warnings.push_back(
        problem + (location.has_events()
                       ? ": the record of " + owner + " ends at " + format_duration(last) + "."
                       : ": there is no record of " + owner + "."));
  }

  void warn_of(const Anomalies& anomalies, const std::string& file) {
    const auto warn = [&](std::uint64_t count, const char* noun, const char* rest) {
      if (count > 0) {
        report_.warnings.push_back(file + " has " + format_count(count, noun) + rest);
      }
    };
    warn(anomalies.unknown, "event", " of an unknown kind: it is garbled, or from a newer OTF2.");
    warn(anomalies.undefined, "event",
         " naming a region, communicator or rank that does not exist, so some calls or messages "
         "are lost.");
    warn(anomalies.unpaired, "MPI call",
         " with only one end recorded. A call that is never left is taken to last until the next.");
  }

  void warn_of_wildcards() {
    // Where a record breaks off, or is another tool's, a warning of its own says what is lost.
    if (damaged_ || !context_.archive.is_own()) {
      return;
    }
    const auto count = static_cast<std::uint64_t>(std::ranges::count_if(
        receives_behind_wildcards(process_),
        [this](RequestId id) { return process_.requests.traits[id].outcome != Outcome::pending; }));
    if (count > 0) {
      report_.warnings.push_back(
          "A wildcard receive on " + format_ranks({&layout_.rank, 1}) +
          " was freed or never reported, so its message is not known. That leaves " +
          format_count(count, "later receive") +
          " unpaired, unless the number of sends shows that it took none of theirs.");
    }
  }

  void weigh_foreign_samples() {
    if (!state_.sample_period.has_samples()) {
      return;
    }
    const auto weight = std::chrono::round<Sample::Weight>(state_.sample_period.period());
    std::uint64_t left_out = 0;
    for (Thread& thread : process_.threads) {
      if (weight == Sample::Weight::zero()) {
        left_out += std::exchange(thread.samples, {}).size();
      }
      for (Sample& sample : thread.samples) {
        sample.weight = weight;
      }
    }
    if (weight > Sample::Weight::zero()) {
      report_.sample_rate =
          static_cast<std::uint32_t>(std::max(1.0, std::round(Seconds(1) / weight)));
    } else if (left_out > 0) {
      report_.warnings.push_back("The samples of " + owner_name() +
                                 " count cycles, and too few follow one another to "
                                 "tell what time they stand for. That leaves out " +
                                 format_count(left_out, "sample") + '.');
    }
  }

  void set_extent_and_ending() {
    const bool has_record = begin_ != never;
    if (layout_.rank.valid() && layout_.locations.empty() && process_.ending != Ending::missing) {
      damaged_ = true;
      report_.warnings.push_back(context_.archive.global_definitions() + " defines no thread for " +
                                 format_ranks({&layout_.rank, 1}) + ": there is no record of it.");
    }
    if (damaged_) {
      process_.ending = has_record ? Ending::stopped : Ending::missing;
    } else if (has_record && facts_.recorded_until) {
      report_.end = std::max(report_.end, context_.timebase(*facts_.recorded_until));
    }
    process_.recorded = {std::min(begin_, report_.end), report_.end};
  }

  void finish_tables() {
    state_.requests.finish();
    state_.accesses.finish();
    derive_completions(process_, facts_.timing);
    locate_completions(process_);
    if (context_.window != all_time) {
      cut_to(process_, context_.window);
      process_.recorded = clamped(process_.recorded, context_.window);
    }
    clear_unknown_completions(process_.requests);
    put_in_order(process_);
    release_spare_rows(process_);

    process_.recording_off = ranges_off(state_.switches, report_.end);
    process_.lacks_counts = process_.lacks_counts || !state_.switches.empty();
    if (process_.dropped) {
      add_range(*process_.dropped, process_.recording_off);
    }
    clamp_all(process_.recording_off, process_.recorded);
    std::erase_if(process_.recording_off, [this](TimeRange range) {
      return process_.dropped && range.length() == Duration::zero();
    });
    for (Thread& thread : process_.threads) {
      clamp_all(thread.pauses, process_.recorded);
    }
    finish_samples(process_);
  }

  const ReadingContext& context_;
  const ProcessLayout& layout_;
  const RankFacts& facts_;
  Process& process_;
  ProcessState state_;
  ProcessReport report_;
  Time begin_ = never;
  bool damaged_ = false;
};

}  // namespace

ProcessReport read_process(const ReadingContext& context, const ProcessLayout& layout,
                           const RankFacts& facts, Process& process,
                           const std::function<void(std::uint64_t)>& on_batch) {
  return ProcessReader(context, layout, facts, process).run(on_batch);
}

}  // namespace landfall::formats::otf2
