// The band of a thread's MPI calls, with the time between them.
#include <algorithm>
#include <utility>

#include "analysis/code/profile.hpp"
#include "analysis/ranges.hpp"
#include "model/function_names.hpp"
#include "model/wording.hpp"
#include "scene/draw/band_painter.hpp"
#include "scene/draw/bands.hpp"
#include "scene/draw/delays.hpp"
#include "scene/draw/means.hpp"
#include "scene/item.hpp"
#include "scene/thread_code.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// Adds one thread to a band of calls.
class CallPainter {
 public:
  CallPainter(const Layout& layout, const Theme& theme, BandPainter& band, ProcessId id,
              ThreadId thread, float weight)
      : layout_(layout),
        theme_(theme),
        band_(band),
        process_(layout.index().process(id)),
        source_(process_.threads[thread]),
        index_(layout.index().of(id)),
        thread_(index_.threads[thread]),
        track_(layout.index().calls_of(id, thread)),
        code_(layout.index(), id, thread),
        pauses_{source_.pauses},
        file_calls_{source_.file_calls},
        tints_(theme_.categories, theme_.compute),
        weight_(weight),
        sleeps_(shows_sleep(layout.index(), id)),
        computing_since_(thread_.alive.begin) {}

  void paint(Duration grain) {
    const Tint recorded = (tint_of(theme_.compute) - tint_of(theme_.background)) * weight_;
    band_.mixer().add(thread_.alive, recorded);
    paint_recording_off(-recorded, grain);
    if (sleeps_) {
      paint_sleep(grain);
    }
    thread_.calls.walk(
        track_, layout_.view().time, grain,
        [this](std::size_t item, TimeRange range) { paint_call(item, range); },
        [this](const Block& block, ItemRange /*items*/) {
          pass(block.range);
          band_.add_block(block, tints_, theme_.categories, weight_);
        });
    pass({thread_.alive.end, thread_.alive.end});
    thread_.file_calls.walk(
        file_calls_, layout_.view().time, grain,
        [this](std::size_t /*item*/, TimeRange range) {
          band_.mixer().add(range, tints_[slot_of(Category::file)] * weight_);
        },
        [this](const Block& block, ItemRange /*items*/) {
          band_.mixer().add(block.range, tints_.of(block) * weight_);
        });
  }

 private:
  void paint_recording_off(Tint blank, Duration grain) {
    index_.recording_off.walk(
        RangeTrack{process_.recording_off}, layout_.view().time, grain,
        [&](std::size_t /*item*/, TimeRange range) {
          band_.mixer().add(range, blank);
          band_.hatch(range, theme_.compute);
          if (band_.takes_label(range)) {
            band_.label(
                range, {process_.is_dropped(range) ? "dropped at the size limit" : "recording off"},
                theme_.faint_text, false);
          }
        },
        [&](const Block& block, ItemRange /*items*/) {
          band_.mixer().add(block.range,
                            blank * static_cast<float>(block.shares[0] / Block::whole));
        });
  }

  /// A sample tells only of its own gap between calls. Where the gaps outnumber the samples, as
  /// between polls, the scheduler's counters say how much the thread slept.
  void paint_sleep(Duration grain) {
    const Tint paler = (tint_of(theme_.asleep()) - tint_of(theme_.compute)) * weight_;
    const std::span<const SchedulerReading> readings = source_.scheduler;
    const auto first_from = [readings](Time time) {
      return static_cast<std::size_t>(
          std::ranges::lower_bound(readings, time, {}, &SchedulerReading::time) - readings.begin());
    };
    TimeRange rest = layout_.view().time;
    std::size_t at = std::max<std::size_t>(first_from(rest.begin), 1) - 1;
    while (at + 1 < readings.size() && readings[at].time < rest.end) {
      const SchedulerReading& before = readings[at];
      at = std::clamp(first_from(before.time + grain), at + 1, readings.size() - 1);
      const SchedulerReading& after = readings[at];
      const TimeRange range{before.time, after.time};
      if (needs_scheduler_for_sleep(range)) {
        paint_sampled_sleep({std::exchange(rest.begin, range.end), range.begin}, paler, grain);
        const Duration awake =
            (after.cpu_time - before.cpu_time) + (after.run_queue_wait - before.run_queue_wait);
        const double asleep = std::clamp(1 - analysis::share(awake, range.length()), 0.0, 1.0);
        band_.mixer().add(range, paler * static_cast<float>(asleep));
      }
    }
    paint_sampled_sleep(rest, paler, grain);
  }

  /// Not if the thread may have slept in a file call, or in calls that were not recorded.
  bool needs_scheduler_for_sleep(TimeRange range) const {
    constexpr std::size_t calls_at_the_ends = 2;
    return thread_.calls.overlapping(track_, range).size() >
               analysis::samples_in(source_, range).size() + calls_at_the_ends &&
           thread_.file_calls.overlapping(file_calls_, range).size() == 0 &&
           !touches_recording_off(range);
  }

  void paint_sampled_sleep(TimeRange part, Tint paler, Duration grain) {
    if (part.length() <= Duration::zero()) {
      return;
    }
    code_.for_each_sample(part, grain, [&](std::size_t first, std::size_t end) {
      const Sample& sample = source_.samples[first];
      // Sleep inside a file call keeps the colour of file I/O.
      if (sample.activity == Sample::Activity::asleep &&
          thread_.file_calls.overlapping(file_calls_, {sample.time, sample.time}).size() == 0) {
        const TimeRange range = hull(code_.range_of_sample(first), code_.range_of_sample(end - 1));
        if (range.overlap(part) > Duration::zero()) {
          band_.mixer().add(analysis::clipped(range, part), paler);
        }
      }
    });
  }

  /// Moves on past `calls`, and labels the time outside MPI before them.
  void pass(TimeRange calls) {
    const TimeRange gap{computing_since_, calls.begin};
    computing_since_ = calls.end;
    if (band_.is_wide(gap) && band_.takes_label(gap) && !touches_recording_off(gap)) {
      label_gap(gap);
    }
  }

  void label_gap(TimeRange gap) {
    if (is_mostly_pause(gap)) {
      band_.label(gap, {"tracer"}, theme_.faint_text, false);
      return;
    }
    const TimeRange visible = analysis::clipped(gap, layout_.view().time);
    // A gap that is partly file I/O has two colours, and no label would be legible on both.
    if (const Duration in_files = thread_.file_calls.time_in(file_calls_, visible);
        in_files > visible.length() / 10) {
      if (in_files > visible.length() * 3 / 4) {
        band_.label(gap, {"file I/O"}, ink_on(theme_.of(Category::file)), false);
      }
      return;
    }
    // Without a sample, a gap of a rank that often sleeps may be sleep or work.
    const std::string plain = sleeps_ ? "outside MPI" : "computing";
    if (const Region* const region = region_filling(gap);
        region != nullptr && source_.samples.empty()) {
      band_.label(gap, {plain + " in " + region->name, plain}, theme_.faint_text, false);
      return;
    }
    const CodeTree& code = layout_.index().code();
    const ThreadCode::Piece piece = code_.at(gap.middle());
    const FunctionId sampled = code_.sampled_function(piece);
    const FunctionId running = code_.running_function(piece);
    const auto [usual, share] = code_.usual_function(piece);
    const std::string text = sampled.valid()   ? "~ " + code.name_of(sampled)
                             : share > 0.5     ? "usually ~ " + code.name_of(usual)
                             : running.valid() ? plain + " in " + code.name_of(running)
                                               : plain;
    const std::string lines = code_.python_lines(piece);
    band_.label(gap, {lines.empty() ? text : lines, plain}, theme_.faint_text, false);
  }

  /// The innermost of another tool's regions that holds nearly all of `gap`, or null.
  const Region* region_filling(TimeRange gap) const {
    for (std::size_t level = source_.is_instrumented ? source_.levels.size() : 0; level-- > 0;) {
      const RegionTrack track{source_.levels[level]};
      const ItemRange found =
          thread_.levels[level].overlapping(track, {gap.middle(), gap.middle()});
      if (found.size() > 0 && track.range(found.first).overlap(gap) > gap.length() * 3 / 4) {
        return &layout_.index().trace().definitions.regions[track.level.region[found.first]];
      }
    }
    return nullptr;
  }

  bool is_mostly_pause(TimeRange gap) const {
    const TimeRange visible = analysis::clipped(gap, layout_.view().time);
    return thread_.pauses.time_in(pauses_, visible) > visible.length() / 2;
  }

  bool touches_recording_off(TimeRange gap) const {
    const TimeRange inside{gap.begin + Duration(1), gap.end - Duration(1)};
    return index_.recording_off.overlapping(RangeTrack{process_.recording_off}, inside).size() > 0;
  }

  void paint_call(std::size_t item, TimeRange range) {
    const Category category = track_.category(item);
    const double density = track_.density(item);
    const float weight = weight_ * static_cast<float>(density);
    band_.mixer().add(range, tints_[slot_of(category)] * weight);

    track_.for_each_wait(item, [&](TimeRange wait, Category why) {
      band_.mixer().add(wait, (tints_[slot_of(why)] - tints_[slot_of(category)]) * weight);
      if (band_.is_wide(wait)) {
        band_.hatch(wait, hatching_for(theme_, category, why));
      }
    });
    if (band_.detailed()) {
      pass(range);
      band_.outline(range, theme_.of(category));
      if (band_.takes_label(range)) {
        const auto [part, color] = widest_part(item, range);
        label_call(track_.id(item), part, ink_on(blend(theme_.compute, theme_.of(color), density)));
      }
    }
  }

  /// The call's widest visible part of one colour, and that colour. If the part is too narrow for a
  /// label, the range is the whole call.
  std::pair<TimeRange, Category> widest_part(std::size_t item, TimeRange range) const {
    const TimeRange view = layout_.view().time;
    std::pair widest{TimeRange(), track_.category(item)};
    const auto consider = [&](TimeRange part, Category color) {
      if (part.overlap(view) > widest.first.overlap(view)) {
        widest = {part, color};
      }
    };
    Time since = range.begin;
    track_.for_each_wait(item, [&](TimeRange wait, Category why) {
      consider({std::exchange(since, wait.end), wait.begin}, track_.category(item));
      consider(wait, why);
    });
    consider({since, range.end}, track_.category(item));
    return {band_.takes_label(widest.first) ? widest.first : range, widest.second};
  }

  void label_call(CallId id, TimeRange place, Color ink) {
    const Definitions& definitions = layout_.index().trace().definitions;
    const std::string& name = definitions.regions[process_.calls.region[id]].name;
    std::string noted = name;
    if (const Fold* fold = process_.calls.fold_of(id)) {
      noted += " × " + format_count(fold->count);
    }
    if (process_.is_unfinished(id)) {
      noted += layout_.index().is_cut() ? " (goes on)" : " (unfinished)";
    }
    const std::vector<SiteId> telling = layout_.index().frames().of(process_.calls.path[id]);
    const auto lined = std::find_if(telling.rbegin(), telling.rend(), [&](SiteId site) {
      return !definitions.sites[site].file.empty();
    });
    std::string placed = noted;
    if (lined != telling.rend()) {
      placed += " · " + definitions.sites[*lined].place();
    } else if (!telling.empty() && !definitions.sites[telling.front()].function.empty()) {
      placed += " · " + short_function_name(definitions.sites[telling.front()].function);
    }
    const std::string_view bare = std::string_view(name).substr(name.starts_with("MPI_") ? 4 : 0);
    band_.label(place, {placed, noted, name, bare}, ink, true);
  }

  const Layout& layout_;
  const Theme& theme_;
  BandPainter& band_;
  const Process& process_;
  const Thread& source_;
  const ProcessIndex& index_;
  const ThreadIndex& thread_;
  CallTrack track_;
  ThreadCode code_;
  RangeTrack pauses_;
  FileCallTrack file_calls_;
  Tints tints_;
  float weight_;
  bool sleeps_;
  Time computing_since_;
};

/// Says why a row is empty, or ends before the others.
void explain_ending(const Layout& layout, const Process& process, BandPainter& band) {
  const bool missing = process.ending == Ending::missing;
  if (missing || process.ending == Ending::stopped || process.ending == Ending::killed ||
      process.ending == Ending::undetermined) {
    const TimeRange after{missing ? Time::zero() : process.recorded.end,
                          layout.index().bounds().end};
    band.hatch(after, layout.theme().compute);
    if (band.takes_label(after)) {
      band.label(after, {missing ? "no record of this rank" : "the record ends", "no record"},
                 layout.theme().faint_text, false);
    }
  }
}

}  // namespace

bool shows_sleep(const TraceIndex& index, ProcessId process) {
  constexpr double least_share_asleep = 0.01;
  const analysis::Analysis& all = index.analysis();
  return process.index() < all.accounts.size() &&
         analysis::share(all.accounts[index.rank_of(process)].asleep,
                         all.efficiency.working.length()) >= least_share_asleep;
}

std::size_t drawn_processes(const Layout& layout, const Row& row) {
  // Each process that is drawn may have to be paged in from an index.
  constexpr std::size_t most_in_draft = 512;
  const std::size_t most = std::max<std::size_t>(most_in_draft / layout.visible_rows().size(), 1);
  return layout.surface().draft ? std::min(row.processes.size(), most) : row.processes.size();
}

void draw_calls(const Layout& layout, const Row& row, const Band& band, Duration grain,
                Shapes& out) {
  const TraceIndex& index = layout.index();
  const Theme theme = theme_for_calls(layout.view(), layout.theme());
  const bool is_mean = !band.process.valid();
  const std::span<const ProcessId> all = is_mean ? row.processes : std::span(&band.process, 1);
  BandPainter painter(layout, band.box, is_mean);
  const std::vector<ProcessId> rest = add_means(layout, theme, all, grain, painter.mixer());
  const std::size_t drawn = std::min(rest.size(), drawn_processes(layout, row));
  for (std::size_t at = 0; at < drawn; ++at) {
    const ProcessId id = rest[at * rest.size() / drawn];
    const ThreadId thread = is_mean ? index.of(id).main_thread : band.thread;
    const float weight = static_cast<float>(rest.size()) / static_cast<float>(drawn * all.size());
    if (thread.valid()) {
      CallPainter(layout, theme, painter, id, thread, weight).paint(grain);
    }
    explain_ending(layout, index.process(id), painter);
  }
  Shapes shapes;
  painter.finish(shapes);
  // A group's mean already shows its worst rank's delays, so that rank's own band repeats them only
  // when delays are the subject.
  const bool is_in_the_mean = !is_mean && row.processes.size() > 1;
  if (shows_delays(index, layout.view()) &&
      (is_mean || band.thread == index.of(band.process).main_thread) &&
      (!is_in_the_mean || layout.view().coloring == Coloring::delays)) {
    paint_delays(layout, all, grain, shapes);
  }
  std::ranges::move(shapes, std::back_inserter(out));
}

}  // namespace landfall::scene
