// The part of a Layout that gives the rows their heights and places.
#include <cmath>

#include "scene/layout.hpp"

namespace landfall::scene {

using namespace model;

namespace {

constexpr double tallest_row = 54;
constexpr double tallest_zoomed_row = 2 * tallest_row;
constexpr double modest_row = 36;
constexpr double shortest_open_row = 30;
constexpr double shortest_labelled_row = 22;
/// A row of this height has room for two lines of labels.
constexpr double roomy_row = 32;
constexpr double shortest_pinned_row = 12;
/// Below this, rows merge: a single pixel is too thin to judge its colour.
constexpr double thinnest_row = 2;
/// Taller rows take whole pixels: if some were rounded up, they alone would show more detail.
constexpr double tallest_uneven_row = least_height_for_detail - 2;
/// Rows shrink before lanes get narrower than this.
constexpr double comfortable_lane_pitch = 6;
constexpr double gap_under_pinned_rows = 5;

// Shares of the plot's height.
/// Squeezed rows keep this much, however many others are open.
constexpr double least_share_for_closed_rows = 0.35;
/// Closed pinned rows shrink to fit into this.
constexpr double share_for_pinned_rows = 0.4;
/// If the pinned rows take more than this, they scroll with the others, which could not be reached
/// otherwise.
constexpr double most_share_that_stays = 0.7;
/// Groups keep this much for their labels, however many of their ranks are unfolded.
constexpr double share_for_groups = 0.5;

double evened(double height) {
  return height > tallest_uneven_row ? std::floor(height) : height;
}

double zoomed_height(double height, double zoom) {
  return evened(std::min(height * zoom, tallest_zoomed_row));
}

}  // namespace

double RowZoom::height_at(double zoom) const {
  return zoomed_height(unzoomed_height, allowed(zoom));
}

double Layout::closed_height(const Row& row) const {
  const bool ranks_as_a_group = view_.rows.folding != Folding::none && !row.is_member;
  return row.is_pinned ? pinned_height_ : ranks_as_a_group ? group_height_ : single_height_;
}

void Layout::choose_heights() {
  std::vector<ProcessId> opened;
  double pinned = 0;
  double groups = 0;
  double singles = 0;
  for (const Row& row : list_.rows()) {
    if (row.open) {
      opened.push_back(row.worst);
    } else {
      const bool is_single = view_.rows.folding == Folding::none || row.is_member;
      ++(row.is_pinned ? pinned : is_single ? singles : groups);
    }
  }
  const double even_share =
      std::floor(plot_.height() / std::max(static_cast<double>(list_.rows().size()), 1.0));
  single_height_ = std::clamp(even_share, shortest_labelled_row, tallest_row);
  head_height_ = std::max(single_height_, shortest_open_row);
  pinned_height_ =
      std::clamp(std::floor(share_for_pinned_rows * plot_.height() / std::max(pinned, 1.0)),
                 shortest_pinned_row, std::max(single_height_, roomy_row));
  // Stops adding once the sum exceeds the plot's height, as thousands of rows may be open.
  const auto fixed_height = [&] {
    double height =
        pinned * pinned_height_ + (view_.rows.pinned.empty() ? 0 : gap_under_pinned_rows);
    for (auto at = opened.begin(); at != opened.end() && height <= plot_.height(); ++at) {
      height += open_height(*at);
    }
    return height;
  };
  const double squeezed = least_share_for_closed_rows * plot_.height();
  const auto overflows = [&] {
    const double for_closed = std::min((singles + groups) * single_height_,
                                       view_.fit_rows ? squeezed : plot_.height() / 2);
    return fixed_height() + for_closed > plot_.height();
  };

  // The widest lanes that leave room for the closed rows.
  for (lane_pitch_ = widest_lane_pitch; lane_pitch_ > narrowest_lane_pitch && overflows();) {
    if (lane_pitch_ <= comfortable_lane_pitch && head_height_ > modest_row) {
      head_height_ = single_height_ = modest_row;
      lane_pitch_ = widest_lane_pitch;
    } else {
      --lane_pitch_;
    }
  }
  if (overflows()) {
    // Scrolling cannot be avoided, so the lanes may as well be legible.
    lane_pitch_ = comfortable_lane_pitch / 2;
  }
  choose_closed_heights(singles, groups, std::max(plot_.height() - fixed_height(), squeezed));
}

void Layout::choose_closed_heights(double singles, double groups, double room) {
  group_height_ = std::max(single_height_, roomy_row);
  if (singles + groups == 0) {
    return;
  }
  const double fitting = room / (singles * single_height_ + groups * group_height_);
  if (view_.fit_rows && fitting < 1) {
    const double labelled =
        std::min(shortest_labelled_row, share_for_groups * room / std::max(groups, 1.0));
    group_height_ = evened(std::max(group_height_ * fitting, labelled));
    single_height_ =
        std::min(single_height_, (room - groups * group_height_) / std::max(singles, 1.0));
  }
  const double height = singles > 0 ? single_height_ : group_height_;
  row_zoom_ = {view_.fit_rows ? 1 : std::min(1.0, fitting),
               std::max(1.0, tallest_zoomed_row / height), height};
  single_height_ = zoomed_height(single_height_, row_zoom_.allowed(view_.rows.zoom));
  group_height_ = zoomed_height(group_height_, row_zoom_.allowed(view_.rows.zoom));
}

/// Merges rows that are too thin to see. It leaves each row's height in its `bottom`, for
/// place_rows.
void Layout::join_thin_rows() {
  auto in_a_line =
      static_cast<std::size_t>(std::min(std::ceil(thinnest_row / single_height_), 1e9));
  // Merged lines are aligned with the prepared means, so that those can be used.
  const bool follows_means = !index_.tables().means.empty() && !view_.rows.sorted_by &&
                             in_a_line >= MeanCalls::processes * 3 / 4;
  if (follows_means) {
    in_a_line =
        (in_a_line + MeanCalls::processes / 2) / MeanCalls::processes * MeanCalls::processes;
  }
  const auto joins = [&](const Row& line, const Row& row) {
    if (line.open || row.open || line.is_pinned || line.is_member != row.is_member ||
        line.group.has_value() != row.group.has_value() ||
        std::to_address(line.processes.end()) != row.processes.data()) {
      return false;
    }
    return follows_means && !row.group && closed_height(row) == single_height_
               ? index_.position_of(row.worst) % in_a_line != 0
               : line.bottom < thinnest_row;
  };
  for (const Row& row : list_.rows()) {
    if (!rows_.empty() && joins(rows_.back(), row)) {
      list_.join(rows_.back(), row);
    } else {
      rows_.push_back(row);
    }
    rows_.back().bottom += row.open ? open_height(row.worst) : closed_height(row);
  }
}

void Layout::place_rows() {
  double y = 0;
  double pinned = 0;
  for (std::size_t at = 0; at < rows_.size(); ++at) {
    Row& row = rows_[at];
    row.top = std::round(y);
    y += row.bottom;
    row.bottom = std::round(y);
    if (row.is_pinned && (at + 1 == rows_.size() || !rows_[at + 1].is_pinned)) {
      y = pinned = row.bottom + gap_under_pinned_rows;
    }
  }
  const double staying = pinned <= most_share_that_stays * plot_.height() ? pinned : 0;
  scrolled_top_ = plot_.top + staying;
  scroll_limit_ = std::max(0.0, std::round(y) - std::ceil(plot_.height()));
  scroll_ = std::round(std::clamp(view_.scroll, 0.0, scroll_limit_));
  row_places_.assign(index_.tables().processes.size(), rows_.size());
  for (std::size_t at = 0; at < rows_.size(); ++at) {
    Row& row = rows_[at];
    double shift = plot_.top;
    if (!row.is_pinned || staying == 0) {
      // A row that has scrolled under the pinned ones is placed above the plot, so that arrows to
      // it point out of view.
      shift -= scroll_ + (row.bottom - scroll_ <= staying ? staying : 0);
    }
    row.top += shift;
    row.bottom += shift;
    if (row.open) {
      count_lanes(row);
    }
    if (row.bottom > plot_.top && row.top < plot_.bottom) {
      visible_.push_back(row);
    }
    for (const ProcessId id : row.processes) {
      if (std::size_t& place = row_places_[id]; place == rows_.size() || !rows_[place].is_pinned) {
        place = at;
      }
    }
  }
}

}  // namespace landfall::scene
