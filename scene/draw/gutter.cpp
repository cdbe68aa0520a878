#include "scene/draw/gutter.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/wording.hpp"
#include "scene/text.hpp"
#include "scene/thread_code.hpp"
#include "scene/units.hpp"

namespace landfall::scene {

using namespace model;

namespace {

constexpr double gutter_indent = 24;
constexpr double member_indent = 8;
constexpr double thin_label_left = 10;
constexpr double gutter_right = gutter_width - 8;
constexpr double figure_width = 44;
constexpr Font tiny_font{10};

/// A row of this height has a bold name, and can be opened.
constexpr double label_distance = 16;
/// A row of this height always has a name. Thinner ones share the room.
constexpr double least_height_for_name = 11;
constexpr double least_height_for_two_lines = 24;
/// A thin row whose bar is at least this full is labelled before the others.
constexpr double share_that_stands_out = 0.3;
/// Less caused waiting than this, as a share of all time, gets no number.
constexpr double least_share_with_number = 0.005;

std::string lane_label(const LaneGroup& group, LaneKind kind) {
  if (kind == LaneKind::others) {
    return "other requests";
  }
  const std::string name = kind == LaneKind::sends ? "sends" : "receives";
  const char* const arrow = kind == LaneKind::sends ? "→" : "←";
  return group.only_peer.valid() ? fmt::format("{} {} {}", name, arrow, group.only_peer.index())
                                 : name;
}

void draw_band_labels(const Layout& layout, const Row& row, const std::vector<Band>& bands,
                      Shapes& out) {
  const ProcessId id = row.processes.front();
  const auto add = [&](double y, const std::string& text) {
    if (y > layout.plot().top - label_distance && y < layout.plot().bottom + label_distance) {
      out.emplace_back(Label{{gutter_indent, y},
                             elide(text, small_font, gutter_right - gutter_indent),
                             layout.theme().faint_text,
                             Align::left,
                             small_font});
    }
  };
  for (std::size_t position = 1; position < bands.size(); ++position) {
    const Band& band = bands[position];
    const double y = std::min(band.box.middle().y, band.box.top + 9);
    if (band.kind == Band::Kind::lanes) {
      add(y, lane_label(layout.index().of(id).lanes.group(band.lanes), band.lanes));
      if (const std::size_t stride = spacing_of(row, band).stride; stride > 1) {
        add(y + label_distance, fmt::format("1 lane in {}", stride));
      }
    } else if (band.kind == Band::Kind::accesses) {
      constexpr std::array names{"epochs", "one-sided", "files"};
      const std::vector<AccessLane>& lanes = layout.index().of(id).access_lanes;
      if (band.level == 0 || lanes[band.level - 1].family != lanes[band.level].family) {
        add(y, names.at(static_cast<std::size_t>(lanes[band.level].family)));
      }
    } else if (band.thread != bands[position - 1].thread) {
      const std::string& name = layout.index().process(id).threads[band.thread].name;
      add(y, name.empty() ? fmt::format("thread {}", band.thread.index()) : name);
    } else if (band.kind == Band::Kind::code) {
      add(y, "code");
    } else if (band.kind == Band::Kind::files) {
      add(y, "file calls");
    } else if (band.level == 0) {
      add(y,
          layout.index().process(id).threads[band.thread].is_instrumented ? "regions" : "ranges");
    }
  }
}

bool can_open(const TraceIndex& index, ProcessId id) {
  const Process& process = index.process(id);
  const ThreadId main = index.of(id).main_thread;
  return process.requests.size() > 0 || !process.accesses.empty() || process.threads.size() > 1 ||
         (main.valid() &&
          (!process.threads[main].levels.empty() || !process.threads[main].file_calls.empty() ||
           ThreadCode(index, id, main).has_chart()));
}

class Gutter {
 public:
  Gutter(const Layout& layout, Shapes& out)
      : layout_(layout),
        index_(layout.index()),
        theme_(layout.theme()),
        choice_(layout.view().rows),
        figure_(figure_shown(index_, layout.view())),
        text_right_(figure_ ? gutter_right - figure_width - 4 : gutter_right),
        out_(out) {}

  void draw(std::span<const Row> rows) {
    draw_hosts(rows);
    std::vector<const Row*> thin;
    for (const Row& row : rows) {
      const std::vector<Band> bands = layout_.bands_of(row);
      if (row.open || row.height() >= 2 * label_distance) {
        out_.emplace_back(Rect{{0, row.top, layout_.plot().right, row.top + 1}, theme_.rule});
      }
      draw_figure(row, bands);
      if (row.height() >= least_height_for_name) {
        draw_names(row, row.open ? bands.front().box.middle().y : (row.top + row.bottom) / 2);
        taken_.emplace_back(row.top, row.bottom);
      } else {
        thin.push_back(&row);
      }
      if (row.open) {
        draw_band_labels(layout_, row, bands, out_);
      }
    }
    label_some_of(thin);
  }

 private:
  HostId host_of(const Row& row) const {
    return index_.process(row.processes.front()).placement.host;
  }
  bool follows_hosts(const Row& row) const {
    return !row.is_pinned && !choice_.sorted_by &&
           (choice_.folding == Folding::none ||
            (row.is_member && choice_.folding == Folding::role));
  }
  double fullness(const Row& row) const {
    return layout_.full_figure() > 0 ? row.figure / layout_.full_figure() : 0;
  }
  bool stands_out(const Row& row) const {
    return figure_ == Figure::caused && fullness(row) >= share_that_stands_out;
  }

  /// Every other host is shaded. A rule between two would run through the labels of thin rows.
  void draw_hosts(std::span<const Row> rows) {
    for (std::size_t first = 0, end = 1; first < rows.size(); first = end++) {
      if (!follows_hosts(rows[first])) {
        continue;
      }
      while (end < rows.size() && follows_hosts(rows[end]) &&
             host_of(rows[end]) == host_of(rows[first])) {
        ++end;
      }
      first_on_host_.insert(&rows[first]);
      if (const HostId host = host_of(rows[first]);
          host.valid() && index_.groups(Folding::host).size() > 1) {
        const bool is_shaded = first_on_host_.size() % 2 == 0;
        const Box box{0, rows[first].top, gutter_width - 2, rows[end - 1].bottom};
        out_.emplace_back(Rect{box, is_shaded ? theme_.panel : theme_.background});
        out_.emplace_back(Rect{{4, box.top, 7, box.bottom},
                               blend(theme_.rule, theme_.faint_text, is_shaded ? 0.6 : 0.1)});
      }
    }
  }

  void draw_figure(const Row& row, const std::vector<Band>& bands) {
    if (!figure_) {
      return;
    }
    const bool has_text = row.height() >= least_height_for_name;
    const double y = row.open ? bands.front().box.middle().y : (row.top + row.bottom) / 2;
    const double half = std::min(8.0, row.height() / 2 - (row.height() >= 4 ? 0.5 : 0));
    const double left = gutter_right - figure_width;
    const Color color = figure_ == Figure::caused ? theme_.delay : theme_.faint_text;
    if (const double width = std::round(figure_width * fullness(row)); width > 0) {
      out_.emplace_back(Rect{{left, y - half, left + width, y + half},
                             blend(theme_.background, color, has_text ? 0.45 : 1)});
    }
    if (has_text) {
      out_.emplace_back(
          Label{{gutter_right - 1, y}, text_of_figure(row), theme_.text, Align::right, tiny_font});
    }
  }

  std::string text_of_figure(const Row& row) const {
    if (figure_ != Figure::caused) {
      return format_figure(*figure_, row.figure);
    }
    const double all = in_seconds(layout_.row_list().range().length()) *
                       static_cast<double>(index_.order().size());
    return row.figure > least_share_with_number * all ? format_percent(row.figure / all) : "";
  }

  /// The rank that names a row of several: the selected one, or one that stands out, or else the
  /// first.
  ProcessId named_process(const Row& row) const {
    const ProcessId selected = process_of(layout_.view().selected);
    if (std::ranges::find(row.processes, selected) != row.processes.end()) {
      return selected;
    }
    return row.group || stands_out(row) ? row.worst : row.processes.front();
  }

  std::string aside_of(const Row& row) const {
    const ProcessId id = named_process(row);
    if (row.group) {
      return stands_out(row) || row.height() >= least_height_for_name ? index_.label_of(id) : "";
    }
    if (row.is_pinned && id == choice_.typical) {
      return "typical";
    }
    const bool is_under_its_host = row.is_member && choice_.folding == Folding::host;
    if (!index_.host_of(id).empty() && !is_under_its_host &&
        (!follows_hosts(row) || first_on_host_.contains(&row) || stands_out(row))) {
      return std::string(without_domain(index_.host_of(id)));
    }
    const std::size_t threads = index_.process(id).thread_count();
    return row.height() >= label_distance && !row.open && threads > 1
               ? fmt::format("{} threads", threads)
               : "";
  }

  void draw_names(const Row& row, double middle) {
    const ProcessId id = named_process(row);
    const bool roomy = row.height() >= label_distance;
    const bool has_two_lines = !row.open && figure_ && row.height() >= least_height_for_two_lines;
    std::string aside = aside_of(row);
    const double apart = row.group ? row.height() / 4 - 1 : 6;
    const double y = has_two_lines && !aside.empty() ? middle - apart : middle;
    const double left = row.height() < least_height_for_name
                            ? thin_label_left
                            : gutter_indent + (row.is_member ? member_indent : 0);
    if (row.group ? row.height() >= least_height_for_name : roomy && can_open(index_, id)) {
      const bool is_open = row.group ? choice_.unfolded.contains(*row.group) : row.open;
      out_.emplace_back(
          Mark{{left - 10, y}, is_open ? Symbol::down : Symbol::right, theme_.faint_text, 4});
    }
    const Font font{roomy ? 12 : 10, roomy || stands_out(row)};
    std::string name = index_.label_of(id);
    if (row.group) {
      name = index_.groups(choice_.folding)[*row.group].name;
      name = choice_.folding == Folding::host ? std::string(without_domain(name)) : name;
    }
    double room = text_right_ - left;
    if (has_two_lines) {
      const bool is_worst = row.group && id != process_of(layout_.view().selected);
      const char* const why = choice_.sorted_by && choice_.rising ? "least: " : "worst: ";
      out_.emplace_back(Label{{left, middle + apart + 1},
                              elide((is_worst ? why : "") + aside, tiny_font, room),
                              theme_.faint_text,
                              Align::left,
                              tiny_font});
    } else if (!aside.empty()) {
      const double spare = room - text_width(name, font) - 4;
      // A rank's name is never cut short, since "rank 12" would read as "rank 1".
      if (row.group && text_width(aside, tiny_font) > spare) {
        aside = stands_out(row) ? aside : "";
        room -= text_width(aside, tiny_font) + 4;
      } else {
        aside = elide(aside, tiny_font, spare);
      }
      out_.emplace_back(
          Label{{text_right_, y}, std::move(aside), theme_.faint_text, Align::right, tiny_font});
    }
    const bool is_selected = !row.group && process_of(layout_.view().selected) == id;
    out_.emplace_back(Label{{left, y},
                            row.group && choice_.folding == Folding::host
                                ? elide_front(name, font, room)
                                : elide(name, font, room),
                            is_selected ? theme_.accent : theme_.text,
                            Align::left,
                            font});
  }

  /// First those that are selected or stand out, then each host's first, and then any.
  void label_some_of(std::vector<const Row*> rows) {
    const auto claim = [this](const Row* row) {
      return named_process(*row) == process_of(layout_.view().selected) ? 3
             : stands_out(*row)                                         ? 1 + fullness(*row)
             : first_on_host_.contains(row) || row->group               ? 1
                                                                        : 0;
    };
    std::ranges::stable_sort(rows, std::greater(), claim);
    const double half = least_height_for_name / 2;
    for (const Row* const row : rows) {
      const double middle = (row->top + row->bottom) / 2;
      const double top = layout_.scrolled_top();
      const double bottom = layout_.plot().bottom;
      // The first and the last row may be the culprit, so their names move into the plot.
      const double y = std::max(top + half, std::min(middle, bottom - half));
      const double clear = claim(row) > 0 ? half : 3 * half;
      const auto is_near = [&](std::pair<double, double> other) {
        return other.first < y + clear && y - clear < other.second;
      };
      if (middle > top && middle < bottom && std::ranges::none_of(taken_, is_near)) {
        draw_names(*row, y);
        taken_.emplace_back(y - half, y + half);
      }
    }
  }

  const Layout& layout_;
  const TraceIndex& index_;
  const Theme& theme_;
  const RowChoice& choice_;
  std::optional<Figure> figure_;
  double text_right_;
  Shapes& out_;
  std::set<const Row*> first_on_host_;
  std::vector<std::pair<double, double>> taken_;  ///< By labels, from top to bottom.
};

}  // namespace

void draw_gutter(const Layout& layout, std::span<const Row> rows, Shapes& out) {
  Gutter(layout, out).draw(rows);
}

void draw_gutter_heading(const Layout& layout, Shapes& out) {
  const std::optional<Figure> figure = figure_shown(layout.index(), layout.view());
  if (!figure) {
    return;
  }
  const double y = layout.plot().top - 12;
  const RowChoice& choice = layout.view().rows;
  const std::string text = (!choice.sorted_by ? ""
                            : choice.rising   ? "↑ "
                                              : "↓ ") +
                           std::string(name_of(*figure));
  const double left = gutter_right - text_width(text, tiny_font);
  const auto is_in_the_way = [&](const Shape& shape) {
    const auto* const label = std::get_if<Label>(&shape);
    return label != nullptr && label->at.x < gutter_width / 2 && std::abs(label->at.y - y) < 10 &&
           label->at.x + text_width(label->text, label->font) > left;
  };
  if (std::ranges::none_of(out, is_in_the_way)) {
    out.emplace_back(
        Label{{gutter_right, y}, text, layout.theme().faint_text, Align::right, tiny_font});
  }
}

}  // namespace landfall::scene
