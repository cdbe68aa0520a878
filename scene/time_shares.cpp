#include "scene/time_shares.hpp"

#include "analysis/ranges.hpp"
#include "model/wording.hpp"
#include "scene/text.hpp"

namespace landfall::scene {

using namespace model;

namespace {

constexpr double bar_height = 18;
constexpr double list_top = bar_height + 8;
constexpr double line_height = 20;
constexpr double space_before_efficiencies = 8;
constexpr std::size_t most_functions = 4;
/// A function with less of the time than this is left to "other calls".
constexpr double least_share = 0.001;
/// Waiting is put into words when it is this much of a function's time.
constexpr double least_part_mentioned = 0.1;

/// The time in `range` summed over all threads that call MPI, without the tracer's pauses and the
/// time with recording off.
Duration recorded_time(const TraceIndex& index, TimeRange range) {
  Duration total{};
  for (const Rank rank : index.trace().ranks.ids()) {
    const Process& process = index.trace().ranks[rank];
    const ProcessIndex& indexed = index.of(process_of(rank));
    for (const ThreadId id : process.threads.ids()) {
      if (const ThreadIndex& thread = indexed.threads[id]; !process.threads[id].calls.empty()) {
        const TimeRange alive = analysis::clipped(thread.alive, range);
        total += alive.length() -
                 thread.pauses.time_in(RangeTrack{process.threads[id].pauses}, alive) -
                 indexed.recording_off.time_in(RangeTrack{process.recording_off}, alive);
      }
    }
  }
  return total;
}

std::string_view working_span(const TraceIndex& index) {
  if (index.is_partial()) {
    return "In the loaded part";
  }
  return index.trace().run.ending == RunEnding::incomplete ? "From Init to the end of the record"
                                                           : "From Init to Finalize";
}

}  // namespace

TimeShares::TimeShares(const TraceIndex& index, const analysis::Statistics& statistics,
                       TimeRange range) {
  if (const auto pop = index.analysis().efficiency.of_the_run()) {
    efficiencies_ = {{"Parallel efficiency", pop->parallel},
                     {"Load balance", pop->load_balance},
                     {"Communication efficiency", pop->communication}};
    if (const auto& hybrid = index.analysis().hybrid) {
      efficiencies_.front() = {"Parallel efficiency of MPI", pop->parallel};
      efficiencies_.insert(efficiencies_.begin(),
                           {{"Parallel efficiency, with threads", hybrid->parallel},
                            {"Thread efficiency", hybrid->threads}});
    }
    span_of_efficiencies_ = working_span(index);
  }
  Duration in_calls{};
  for (const analysis::FunctionRow& row : statistics.functions) {
    in_calls += row.totals.time();
  }
  // A pause inside a call counts for that call.
  const double total = in_seconds(std::max(in_calls, recorded_time(index, range)));
  if (total <= 0) {
    return;
  }
  shares_.push_back({"computing", std::nullopt, 1});
  Share others{"other calls", Category::other};
  for (const analysis::FunctionRow& row : statistics.functions) {
    const Region& region = index.trace().definitions.regions[row.region];
    const double fraction = in_seconds(row.totals.time()) / total;
    shares_.front().fraction = std::max(0.0, shares_.front().fraction - fraction);
    if (shares_.size() <= most_functions && fraction >= least_share) {
      shares_.push_back({region.name, category_of(region.role), fraction, row.totals.longest_call,
                         in_seconds(row.totals.parts.late_peer) / total,
                         in_seconds(row.totals.parts.stalled) / total,
                         in_seconds(row.totals.parts.unknown) / total});
    } else {
      others.fraction += fraction;
    }
  }
  Duration on_files{};
  for (const analysis::FileRow& row : statistics.files) {
    on_files += row.totals.all().time;
  }
  if (const double fraction = std::min(shares_.front().fraction, in_seconds(on_files) / total);
      fraction >= least_share) {
    shares_.front().fraction -= fraction;
    shares_.push_back({"file calls", Category::file, fraction});
  }
  // A thread that blocks in a file call is sampled as asleep too.
  const Duration asleep = statistics.computing.sampled.asleep - on_files;
  if (const double fraction = std::min(shares_.front().fraction, in_seconds(asleep) / total);
      fraction >= least_share) {
    shares_.front().fraction -= fraction;
    shares_.push_back({.name = "asleep", .fraction = fraction, .is_sleep = true});
  }
  if (others.fraction >= least_share) {
    shares_.push_back(others);
  }
}

double TimeShares::natural_height() const {
  const std::size_t lines = shares_.size() + (efficiencies_.empty() ? 0 : efficiencies_.size() + 1);
  return list_top + static_cast<double>(lines) * line_height + space_before_efficiencies;
}

Scene TimeShares::draw(Size size, const Theme& theme) const {
  Scene scene{size, theme.panel};
  Shapes& out = scene.shapes;
  double x = 0;
  double y = list_top + line_height / 2;
  const auto add_line = [&](double indent, const std::string& name, double fraction) {
    out.emplace_back(Label{{indent, y}, elide(name, {}, size.width - indent - 50), theme.text});
    out.emplace_back(
        Label{{size.width - 1, y}, format_percent(fraction), theme.text, Align::right});
    y += line_height;
  };
  for (const Share& share : shares_) {
    const Color color = share.category   ? theme.of(*share.category)
                        : share.is_sleep ? theme.asleep()
                                         : theme.compute;
    const double width = share.fraction * size.width;
    out.emplace_back(Rect{{x, 0, x + width - (width > 3 ? 1 : 0), bar_height}, color});
    double left = x;
    for (const auto& [fraction, part] :
         {std::pair(share.late_peer, lateness_in(share.category.value_or(Category::other))),
          std::pair(share.stalled, Category::stalled),
          std::pair(share.unknown, Category::unknown)}) {
      if (fraction * size.width >= 1) {
        const Box box{left, 0, left + fraction * size.width, bar_height};
        out.emplace_back(Rect{box, theme.of(part)});
        out.emplace_back(Rect{box, hatching_for(theme, *share.category, part), Fill::hatched});
        left = box.right;
      }
    }
    x += width;
    out.emplace_back(Rect{{0, y - 5, 10, y + 5}, color});
    add_line(17, share.name, share.fraction);
    const double waited = std::max({share.late_peer, share.stalled, share.unknown});
    if (waited > share.fraction * least_part_mentioned) {
      const char* const what = waited == share.late_peer ? "waiting"
                               : waited == share.stalled ? "stalled"
                                                         : "unknown";
      const std::string note = format_percent(waited / share.fraction) + " of it " + what;
      if (17 + text_width(share.name, {}) + text_width(note, small_font) + 60 < size.width) {
        out.emplace_back(Label{
            {size.width - 52, y - line_height}, note, theme.faint_text, Align::right, small_font});
      }
    }
  }
  if (!efficiencies_.empty()) {
    y += space_before_efficiencies;
    out.emplace_back(Label{{0, y}, std::string(span_of_efficiencies_), theme.faint_text});
    y += line_height;
  }
  for (const auto& [name, fraction] : efficiencies_) {
    add_line(0, name, fraction);
  }
  return scene;
}

Item TimeShares::item_at(Point point) const {
  const double line = (point.y - list_top) / line_height;
  const bool on_a_share = line >= 0 && line < static_cast<double>(shares_.size());
  return on_a_share ? shares_[static_cast<std::size_t>(line)].longest : Item();
}

}  // namespace landfall::scene
