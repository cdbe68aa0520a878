#include "scene/layout.hpp"

#include <cmath>

#include "analysis/rates.hpp"
#include "scene/draw/legend.hpp"
#include "scene/thread_code.hpp"

namespace landfall::scene {

using namespace model;

namespace {

constexpr double minimap_top = 8;
constexpr double minimap_height = 30;
constexpr double ruler_height = 26;
constexpr double step_ruler_height = 20;

/// The shorter of two runs keeps this much of the width, even if its scale then differs.
constexpr double least_share_beside_a_run = 0.25;
/// A row's bar is full only if it causes this much waiting, as a share of all ranks' time. So the
/// bars of a healthy run stay short.
constexpr double least_share_of_full_bar = 0.05;
/// A thinner group has no room for its worst rank beside its mean.
constexpr double least_height_for_worst = 10;

constexpr double region_height = 17;
constexpr double thread_height = 22;
constexpr double band_gap = 5;
constexpr double shortest_lane_band = 14;
/// A band grows no further for more lanes than this; they get thinner, or are thinned out.
constexpr std::size_t most_lanes_with_room = 100;

Box plot_of(const TraceIndex& index, const View& view, const Surface& surface) {
  const double top = minimap_top + minimap_height + ruler_height +
                     (index.analysis().steps ? step_ruler_height : 0);
  const double bottom = surface.size.height - footer_height(index, view, surface);
  const double width = surface.size.width - right_margin - gutter_width;
  const double share =
      std::clamp(analysis::share(view.time.length(), surface.beside.value_or(view.time.length())),
                 least_share_beside_a_run, 1.0);
  return {gutter_width, top,
          gutter_width + std::max(1.0, share < 1 ? std::round(width * share) : width),
          std::max(top + 1, bottom)};
}

std::size_t lanes_with_room(const TraceIndex& index, ProcessId process, LaneKind kind) {
  return std::min(index.of(process).lanes.group(kind).lanes.size(), most_lanes_with_room);
}

/// The space above a row's first band, and again below it.
double inset_for(double row_height) {
  return row_height < 12 ? 0 : std::floor(row_height / 6);
}

}  // namespace

Box level_box(const Band& code, std::size_t level) {
  const double top = code.box.top + static_cast<double>(level) * code_pitch;
  return {code.box.left, top, code.box.right, top + code_pitch - 1};
}

double LaneSpacing::y_of(std::size_t lane) const {
  const std::size_t place = lane / stride;
  return std::floor(top + (static_cast<double>(place) + 0.5) * pitch);
}

std::optional<std::size_t> LaneSpacing::lane_at(double y) const {
  if (y < top) {
    return std::nullopt;
  }
  const std::size_t lane = static_cast<std::size_t>((y - top) / pitch) * stride;
  return lane < count ? std::optional(lane) : std::nullopt;
}

Layout::Layout(const TraceIndex& index, const View& view, const Surface& surface)
    : index_(index),
      view_(view),
      surface_(surface),
      plot_(plot_of(index, view, surface)),
      scale_(view.time, plot_.left, plot_.right),
      list_(index, view) {
  choose_heights();
  join_thin_rows();
  place_rows();
  scale_figures();
}

Box Layout::minimap() const {
  return {plot_.left, minimap_top, std::max(plot_.right, surface_.size.width - right_margin),
          minimap_top + minimap_height};
}

Box Layout::ruler() const {
  return {plot_.left, minimap().bottom, plot_.right, minimap().bottom + ruler_height};
}

Box Layout::step_ruler() const {
  return {plot_.left, ruler().bottom, plot_.right, plot_.top};
}

TimeScale Layout::minimap_scale() const {
  return {view_.minimap.value_or(index_.bounds()), plot_.left, minimap().right};
}

void Layout::scale_figures() {
  for (const Row& row : rows_) {
    full_figure_ = std::max(full_figure_, row.figure);
  }
  if (figure_shown(index_, view_) == Figure::caused) {
    full_figure_ =
        std::max(full_figure_, least_share_of_full_bar * in_seconds(list_.range().length()) *
                                   static_cast<double>(index_.order().size()));
  }
}

double Layout::open_height(ProcessId process) const {
  const Row row{.processes = {&process, 1}, .open = true};
  const std::vector<Band> bands = bands_of(row);
  return bands.size() == 1 ? head_height_ : bands.back().box.bottom + band_gap;
}

void Layout::count_lanes(Row& row) const {
  const ProcessId id = row.processes.front();
  const bool visible = row.bottom > plot_.top && row.top < plot_.bottom;
  for (const LaneKind kind : lane_kinds) {
    const LaneGroup& group = index_.of(id).lanes.group(kind);
    row.lanes[static_cast<std::size_t>(kind)] =
        visible ? group.lanes_in_use(index_.process(id), view_.time) : group.lanes.size();
  }
}

const Row* Layout::row_of(ProcessId process) const {
  const std::size_t place = row_places_[process];
  return place < rows_.size() ? &rows_[place] : nullptr;
}

const Row* Layout::row_at(double y) const {
  const auto found = std::ranges::find_if(visible_, [y](const Row& row) { return row.bottom > y; });
  const bool hit = found != visible_.end() && y >= found->top && y >= plot_.top && y < plot_.bottom;
  return hit ? &*found : nullptr;
}

Band Layout::first_band(const Row& row) const {
  const double usual = row.open ? head_height_ : closed_height(row);
  const double height = row.open ? head_height_ : row.height();
  const double inset = row.group ? std::floor(inset_for(usual) / 2) : inset_for(usual);
  const double hairline = inset == 0 && usual >= least_height_for_detail ? 1 : 0;
  Band band{.box = {plot_.left, row.top + inset, plot_.right, row.top + height - inset - hairline}};
  if (row.processes.size() > 1) {
    return band;
  }
  band.process = row.processes.front();
  band.thread = index_.of(band.process).main_thread;
  if (band.thread.valid()) {
    const Thread& thread = index_.process(band.process).threads[band.thread];
    if (thread.calls.empty() && !thread.levels.empty()) {
      band.kind = Band::Kind::regions;
    }
  }
  return band;
}

Band Layout::band_of(const Row& row, ProcessId process) const {
  return row.group && row.worst == process ? bands_of(row).back() : first_band(row);
}

std::vector<Band> Layout::bands_of(const Row& row) const {
  std::vector<Band> bands{first_band(row)};
  if (row.group && row.processes.size() > 1 && closed_height(row) >= least_height_for_worst) {
    Box worst = bands.front().box;
    bands.front().box.bottom = std::floor(worst.middle().y);
    worst.top =
        bands.front().box.bottom + (closed_height(row) >= 2 * least_height_for_worst ? 1 : 0);
    bands.push_back(
        {.box = worst, .process = row.worst, .thread = index_.of(row.worst).main_thread});
  }
  const ThreadId main_thread = bands.front().thread;
  if (!row.open || !main_thread.valid()) {
    return bands;
  }
  const ProcessId id = row.processes.front();
  const Process& process = index_.process(id);
  const auto add = [&](Band band, double gap, double height) {
    const double top = bands.back().box.bottom + gap;
    band.box = {plot_.left, top, plot_.right, top + height};
    band.process = id;
    bands.push_back(band);
  };
  const auto add_levels = [&](ThreadId thread) {
    const bool has_first =
        bands.back().kind == Band::Kind::regions && bands.back().thread == thread;
    for (std::size_t level = has_first ? 1 : 0; level < process.threads[thread].levels.size();
         ++level) {
      add({.kind = Band::Kind::regions, .thread = thread, .level = level},
          level == 0 ? band_gap : 1, region_height - 1);
    }
    if (const std::size_t levels = ThreadCode(index_, id, thread).levels(); levels > 0) {
      add({.kind = Band::Kind::code, .thread = thread}, band_gap,
          static_cast<double>(levels) * code_pitch);
    }
    if (!process.threads[thread].file_calls.empty()) {
      add({.kind = Band::Kind::files, .thread = thread}, band_gap, region_height - 1);
    }
  };

  add_levels(main_thread);
  for (const ThreadId thread : process.threads.ids()) {
    if (thread != main_thread) {
      if (!process.threads[thread].calls.empty()) {
        add({.thread = thread}, band_gap + 2, thread_height - 2);
      }
      add_levels(thread);
    }
  }
  for (const LaneKind kind : lane_kinds) {
    if (const auto lanes = static_cast<double>(lanes_with_room(index_, id, kind)); lanes > 0) {
      add({.kind = Band::Kind::lanes, .lanes = kind}, band_gap + 2,
          std::max(shortest_lane_band, lanes * lane_pitch_));
    }
  }
  const std::vector<AccessLane>& accesses = index_.of(id).access_lanes;
  for (std::size_t lane = 0; lane < accesses.size(); ++lane) {
    const bool is_first = lane == 0 || accesses[lane - 1].family != accesses[lane].family;
    add({.kind = Band::Kind::accesses, .level = lane}, is_first ? band_gap : 1, region_height - 1);
  }
  return bands;
}

LaneSpacing spacing_of(const Row& row, const Band& band) {
  const std::size_t count = row.lanes[static_cast<std::size_t>(band.lanes)];
  const auto places = static_cast<std::size_t>(band.box.height() / narrowest_lane_pitch);
  const std::size_t stride = std::max<std::size_t>(1, (count + places - 1) / places);
  const std::size_t drawn = std::max<std::size_t>(1, (count + stride - 1) / stride);
  const double pitch = std::floor(band.box.height() / static_cast<double>(drawn));
  return {band.box.top, std::min(pitch, widest_lane_pitch), count, stride};
}

std::optional<Box> Layout::box_of(CallRef call) const {
  const Row* const row = row_of(process_of(call.rank));
  if (row == nullptr) {
    return std::nullopt;
  }
  const Process& process = index_.trace().ranks[call.rank];
  Box box = band_of(*row, process_of(call.rank)).box;
  if (row->open) {
    for (const Band& band : bands_of(*row)) {
      if (band.kind == Band::Kind::calls && band.thread == process.thread_of(call.id)) {
        box = band.box;
      }
    }
  }
  box.left = scale_.x_of(process.calls.enter[call.id]);
  box.right = scale_.x_of(process.calls.leave[call.id]);
  return box;
}

std::optional<double> Layout::y_of(RequestRef request) const {
  const ProcessId id = process_of(request.rank);
  const Row* const row = row_of(id);
  if (row == nullptr || !row->open) {
    return std::nullopt;
  }
  const LaneKind kind = lane_kind_of(index_.process(id).requests.traits[request.id].kind);
  for (const Band& band : bands_of(*row)) {
    if (band.kind == Band::Kind::lanes && band.lanes == kind) {
      const double y = spacing_of(*row, band).y_of(index_.of(id).lanes.lane_of(request.id));
      return std::min(y, band.box.bottom);
    }
  }
  return std::nullopt;
}

}  // namespace landfall::scene
