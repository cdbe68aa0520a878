#include "scene/draw/overlays.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/wording.hpp"
#include "scene/draw/bands.hpp"
#include "scene/text.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// A selected call shows this many of its messages.
constexpr std::size_t most_arrows_of_a_call = 64;
/// Evidence of up to this many messages gets bold arrows; more would hide the lanes.
constexpr std::size_t most_arrows_of_evidence = 4;
/// With more hops in view, the lines between the critical path's ranks would fill the plot.
constexpr std::size_t most_hops = 200;
/// Of a longer chain of waits, only every so many links are drawn.
constexpr std::size_t most_links_drawn = 500;
/// The critical path is a thin overlay, for which blocks this many grains long are fine enough.
constexpr int grains_in_path_block = 16;
/// More arrows than this are drawn fainter, and without heads where those would cover lanes.
constexpr std::size_t most_uncrowded_arrows = 24;

constexpr double bundle_width = 2;
/// Between the arrows of a cycle, in pixels.
constexpr double widest_cycle_step = 60;

constexpr Font badge_font{11, true};
constexpr double badge_height = 18;
constexpr double badge_padding = 7;

void draw_arrow(const Arrow& arrow, Color color, double width, Shapes& out) {
  out.emplace_back(Line{arrow.from, arrow.to, color, width});
  const double length = std::hypot(arrow.to.x - arrow.from.x, arrow.to.y - arrow.from.y);
  const double head = 5 + 2 * width;
  if (arrow.ends_in_view && length > 2 * head) {
    const double heading = std::atan2(arrow.from.y - arrow.to.y, arrow.from.x - arrow.to.x);
    for (const double angle : {heading - 0.4, heading + 0.4}) {
      const Point barb{arrow.to.x + head * std::cos(angle), arrow.to.y + head * std::sin(angle)};
      out.emplace_back(Line{arrow.to, barb, color, width});
    }
  }
}

void draw_bold_arrow(const Layout& layout, RequestRef request, double width, Shapes& out) {
  if (const std::optional<Arrow> arrow = arrow_of(layout, request)) {
    draw_arrow(*arrow, layout.theme().text, width, out);
  }
}

/// Outlines the box or, if it is too low for that, shades it and marks its two ends.
void highlight(const Layout& layout, std::optional<Box> box, Color color, Shapes& out) {
  const Box plot = layout.plot();
  if (!box || box->right < plot.left || box->left > plot.right || box->bottom < plot.top ||
      box->top > plot.bottom) {
    return;
  }
  box->left = std::max(box->left, plot.left - 2 * outline_width);
  box->right = std::clamp(box->right, box->left + 2,
                          std::max(box->left + 2, plot.right + 2 * outline_width));
  if (box->height() >= code_pitch - 1) {
    out.emplace_back(Rect{*box, color, Fill::outline});
  } else {
    // In neighbouring rows, these marks join into one contour.
    out.emplace_back(Rect{*box, color.with_alpha(0.06)});
    for (const double x : {box->left, box->right}) {
      out.emplace_back(Rect{{x - 1, box->top, x + 1, box->bottom}, color});
    }
  }
}

/// A line through all rows where the last rank came, and beside it who that was.
void mark_last_arrival(const Layout& layout, const Attendance& attendance, Shapes& out) {
  const std::optional<Box> box = layout.box_of(attendance.last);
  const Box plot = layout.plot();
  if (!box || box->left < plot.left || box->left > plot.right || attendance.expected <= 1 ||
      layout.visible_rows().empty()) {
    return;
  }
  const Color color = layout.theme().text;
  const double bottom = std::min(plot.bottom, layout.visible_rows().back().bottom);
  out.emplace_back(Line{{box->left, plot.top}, {box->left, bottom}, color, 1, true});

  std::string text =
      attendance.is_complete()
          ? fmt::format("rank {} arrives last", attendance.last.rank.index())
          : fmt::format("{} of {} ranks seen to arrive", attendance.seen, attendance.expected);
  const double offset = text_width(text, badge_font) / 2 + 2 * badge_padding;
  const double side = box->left - 2 * offset > plot.left ? -1 : 1;
  const double highest = plot.top + badge_height / 2;
  const double lowest = std::max(highest, plot.bottom - badge_height / 2);
  draw_badge(layout, {box->left + side * offset, std::clamp(box->middle().y, highest, lowest)},
             std::move(text), color, out);
}

void draw_collective(const Layout& layout, analysis::OperationId operation, Shapes& out) {
  const TraceIndex& index = layout.index();
  std::set<const Row*> drawn;
  for (const CollectiveRef member : index.analysis().matching.members_of(operation)) {
    const Row* const row = layout.row_of(process_of(member.rank));
    if (row != nullptr && (!row->group || row->worst == process_of(member.rank)) &&
        drawn.insert(row).second) {
      const CallRef call = analysis::call_of(index.trace(), member);
      highlight(layout, layout.box_of(call), layout.theme().text, out);
    }
  }
  mark_last_arrival(layout, attendance_of(index, operation), out);
}

void draw_selected_request(const Layout& layout, RequestRef request, Shapes& out) {
  for (const RequestRef side : {request, partner_of(layout.index(), request)}) {
    if (!side.valid()) {
      continue;
    }
    const Process& process = layout.index().trace().ranks[side.rank];
    const TimeRange life = life_of(process, side.id);
    const TimeRange view = layout.view().time;
    if (const std::optional<double> y = layout.y_of(side);
        y && life.end >= view.begin && life.begin <= view.end) {
      draw_request(layout.scale(), process, side.id, *y, side == request ? 12 : 8,
                   layout.theme().text, out);
    }
  }
  draw_bold_arrow(layout, request, 1.5, out);
}

std::optional<Box> box_of(const Layout& layout, const Span& span) {
  const Row* const row = layout.row_of(span.process);
  if (row == nullptr) {
    return std::nullopt;
  }
  const std::vector<Band> bands = layout.bands_of(*row);
  Box box = layout.band_of(*row, span.process).box;
  const bool is_in_flame = span.kind == Span::Kind::code || span.kind == Span::Kind::sample;
  for (const Band& band : bands) {
    const Band::Kind kind = span.kind == Span::Kind::region      ? Band::Kind::regions
                            : span.kind == Span::Kind::file_call ? Band::Kind::files
                            : span.kind == Span::Kind::accesses  ? Band::Kind::accesses
                                                                 : Band::Kind::calls;
    if (band.process != span.process) {
      continue;
    }
    if (is_in_flame && band.kind == Band::Kind::code && band.thread == span.thread) {
      box = level_box(band, span.level);
    } else if (band.kind == kind && band.thread == span.thread && band.level == span.level) {
      box = band.box;
    }
  }
  return Box{layout.scale().x_of(span.range.begin), box.top, layout.scale().x_of(span.range.end),
             box.bottom};
}

/// Points at something that is too thin for its outline to catch the eye.
void point_at(std::optional<Box> box, Color color, Shapes& out) {
  if (box && box->width() < 2 * outline_width) {
    out.emplace_back(Mark{{box->left + 1, box->top - 3}, Symbol::down, color, 5});
    out.emplace_back(Mark{{box->left + 1, box->bottom + 3}, Symbol::up, color, 5});
  }
}

/// The y at which a chain of waits runs along a band, clear of the band's labels.
double track_of(const Box& band) {
  return band.bottom - band.height() / 6;
}

/// The box of `range` on the band that holds `call`.
std::optional<Box> box_beside(const Layout& layout, CallRef call, TimeRange range) {
  std::optional<Box> box = call.valid() ? layout.box_of(call) : std::nullopt;
  if (box) {
    box->left = layout.scale().clamped_x_of(range.begin);
    box->right = layout.scale().clamped_x_of(range.end);
  }
  return box;
}

/// An arrow from each blocked call to the rank that it waits for, one after the other from left to
/// right, within the time in which all were blocked.
void draw_cycle(const Layout& layout, const Chain& chain, Shapes& out) {
  const std::vector<analysis::WaitChain::Link>& links = chain.waits.links;
  const Color color = layout.theme().critical_path;
  const Box plot = layout.plot();
  double left = plot.left;
  double right = plot.right;
  for (const analysis::WaitChain::Link& link : links) {
    left = std::max(left, layout.scale().clamped_x_of(link.wait.begin));
    right = std::min(right, layout.scale().clamped_x_of(link.wait.end));
  }
  const std::size_t stride = 1 + links.size() / most_links_drawn;
  const double step = std::min(widest_cycle_step,
                               std::max(0.0, right - left) / 3 / static_cast<double>(links.size()));
  // Left of the calls' labels, which are in their middles.
  const auto x_of = [&](std::size_t link) {
    return std::round(left + std::min(widest_cycle_step, std::max(0.0, right - left) / 20) +
                      step * static_cast<double>(link));
  };
  double bottom = plot.top;
  for (std::size_t at = 0; at < links.size(); at += stride) {
    const std::optional<Box> wait = box_beside(layout, links[at].call, links[at].wait);
    const std::optional<Box> late = box_beside(layout, links[at].late, links[at].wait);
    highlight(layout, wait, color, out);
    if (wait && late && left < right) {
      const Point from{x_of(at), wait->middle().y};
      const Point to{x_of(at), late->middle().y};
      out.emplace_back(Mark{from, Symbol::dot, color, std::min(4.0, wait->height() / 2)});
      draw_arrow({{}, from, to}, color, 2, out);
      out.emplace_back(
          Line{to, {x_of(at + stride < links.size() ? at + stride : 0), to.y}, color, 2});
      bottom = std::max(bottom, wait->bottom);
    }
  }
  draw_badge(layout,
             {(left + right) / 2, std::min(bottom + badge_height, plot.bottom - badge_height / 2)},
             elide(chain.caption, badge_font, plot.width() - 4 * badge_padding), color, out);
}

}  // namespace

void draw_badge(const Layout& layout, Point at, std::string text, Color plate, Shapes& out) {
  const double half = text_width(text, badge_font) / 2 + badge_padding;
  at.x = std::max(layout.plot().left + half, std::min(at.x, layout.plot().right - half));
  const Box box{at.x - half, at.y - badge_height / 2, at.x + half, at.y + badge_height / 2};
  out.emplace_back(Rect{box, plate, Fill::rounded});
  out.emplace_back(Label{at, std::move(text), ink_on(plate), Align::centre, badge_font});
}

void draw_arrows(const Layout& layout, const Arrows& arrows, Shapes& out) {
  const bool crowded = arrows.arrows.size() > most_uncrowded_arrows;
  const Color color = layout.theme().text.with_alpha(arrows.least_wait ? 0.7 : crowded ? 0.3 : 0.4);
  for (Arrow arrow : arrows.arrows) {
    arrow.ends_in_view &=
        !crowded || !layout.view().opened.contains(process_of(arrow.receive.rank));
    draw_arrow(arrow, color, arrow.messages > 1 ? bundle_width : 1, out);
    const double height = std::abs(arrow.to.y - arrow.from.y);
    if (arrow.messages > 1 && !crowded && height > badge_height) {
      // Near the head, since calls have their names in the middle, and off the line.
      constexpr double along = 0.85;
      const double aside = (arrow.to.y > arrow.from.y) == (arrow.to.x > arrow.from.x) ? -7 : 7;
      const Point at{std::lerp(arrow.from.x, arrow.to.x, along) + 6,
                     std::lerp(arrow.from.y, arrow.to.y, along) + aside};
      out.emplace_back(Label{
          at, "× " + format_count(arrow.messages), layout.theme().text, Align::left, {10, true}});
    }
  }
}

void draw_critical_path(const Layout& layout, Duration grain, Shapes& out) {
  const TimeScale& scale = layout.scale();
  const Color color = layout.theme().critical_path;
  struct Leg {
    TimeRange range;
    double y;
  };
  std::vector<Leg> legs;
  bool simplified = false;
  for (const Row& row : layout.visible_rows()) {
    const Box band = layout.bands_of(row).front().box;
    const double thickness = std::clamp(band.height() / 5, 2.0, 5.0);
    const auto draw = [&](TimeRange range, double share) {
      const double left = scale.clamped_x_of(range.begin);
      const double right = std::max(left + 1, scale.clamped_x_of(range.end));
      out.emplace_back(Rect{{left, band.top, right, band.top + thickness},
                            color.with_alpha(std::max(share, 0.15))});
      legs.push_back({range, band.top + thickness / 2});
    };
    for (const ProcessId id : row.processes) {
      if (layout.row_of(id)->top != row.top) {
        continue;  // It is on a row of its own.
      }
      layout.index().of(id).critical_path.walk(
          layout.index().critical_path_of(id), scale.range(), grain * grains_in_path_block,
          [&](std::size_t /*item*/, TimeRange range) { draw(range, 1); },
          [&](const Block& block, ItemRange /*items*/) {
            draw(block.range, block.shares[0] / Block::whole);
            simplified = true;
          });
    }
  }
  if (simplified || legs.size() > most_hops) {
    return;
  }
  std::sort(legs.begin(), legs.end(), [](const Leg& first, const Leg& second) {
    return first.range.begin < second.range.begin;
  });
  for (std::size_t next = 1; next < legs.size(); ++next) {
    const double left = scale.clamped_x_of(legs[next - 1].range.end);
    const double right = scale.clamped_x_of(legs[next].range.begin);
    // Across a gap, the path ran on a row that is out of sight.
    if (right - left < 1) {
      out.emplace_back(Line{{left, legs[next - 1].y}, {right, legs[next].y}, color, 2});
    }
  }
}

void draw_evidence(const Layout& layout, const analysis::findings::Instance& instance,
                   Shapes& out) {
  const TimeScale& scale = layout.scale();
  const Color color = layout.theme().text;
  std::set<const Row*> shared_rows;
  for (const CallRef call : instance.calls) {
    const Row* const row = layout.row_of(process_of(call.rank));
    // One rank's call says nothing about a group's mean.
    if (row != nullptr &&
        (row->group ? row->worst == process_of(call.rank)
                    : row->processes.size() == 1 || shared_rows.insert(row).second)) {
      highlight(layout, layout.box_of(call), color, out);
    }
  }
  for (const RequestRef request : instance.requests) {
    const Process& process = layout.index().trace().ranks[request.rank];
    const Time completed = process.requests.completed[request.id];
    if (instance.requests.size() <= most_arrows_of_evidence) {
      draw_bold_arrow(layout, request, 1.5, out);
    } else if (completion_is_known(process, request.id) && scale.range().contains(completed)) {
      if (const std::optional<double> y = layout.y_of(request)) {
        out.emplace_back(Mark{{scale.x_of(completed), *y}, Symbol::dot, color, 1.75});
      }
    }
  }
}

void draw_chain(const Layout& layout, const Chain& chain, Shapes& out) {
  if (chain.is_cycle) {
    draw_cycle(layout, chain, out);
    return;
  }
  const analysis::WaitChain& waits = chain.waits;
  const Color color = layout.theme().critical_path;
  const std::size_t stride = 1 + waits.links.size() / most_links_drawn;
  std::optional<Box> late;
  for (std::size_t position = (waits.links.size() - 1) % stride; position < waits.links.size();
       position += stride) {
    const analysis::WaitChain::Link& link = waits.links[position];
    const std::optional<Box> wait = box_beside(layout, link.call, link.wait);
    highlight(layout, wait, color, out);
    if (wait && late) {
      out.emplace_back(
          Line{{late->right, track_of(*late)}, {wait->right, track_of(*wait)}, color, 2});
    }
    late = box_beside(layout, link.late, link.wait);
    if (wait && late) {
      draw_arrow({{}, {wait->right, track_of(*wait)}, {late->right, track_of(*late)}}, color, 2,
                 out);
    }
  }
  const analysis::WaitChain::Link& last = waits.links.back();
  const TimeRange range = waits.example == TimeRange() ? waits.interval : waits.example;
  if (const auto cause = box_beside(layout, last.late.valid() ? last.late : last.call, range)) {
    if (late) {
      out.emplace_back(
          Line{{late->right, track_of(*late)}, {cause->right, track_of(*late)}, color, 2});
    }
    out.emplace_back(Rect{*cause, color.with_alpha(0.2)});
    highlight(layout, cause, color, out);
    const bool has_room_above = cause->top - badge_height > layout.plot().top;
    draw_badge(layout,
               {cause->middle().x,
                has_room_above ? cause->top - badge_height / 2 : cause->bottom + badge_height / 2},
               elide(chain.caption, badge_font, layout.plot().width() - 4 * badge_padding), color,
               out);
  }
}

void draw_selection(const Layout& layout, const Item& item, Shapes& out) {
  if (const analysis::OperationId operation = collective_of(layout.index(), item);
      operation.valid()) {
    draw_collective(layout, operation, out);
  }
  if (const auto* call = std::get_if<CallRef>(&item)) {
    highlight(layout, layout.box_of(*call), layout.theme().text, out);
    point_at(layout.box_of(*call), layout.theme().text, out);
    for (const RequestRef request : requests_of(layout.index(), *call, most_arrows_of_a_call)) {
      draw_bold_arrow(layout, request, 1, out);
    }
  } else if (const auto* request = std::get_if<RequestRef>(&item)) {
    draw_selected_request(layout, *request, out);
  } else if (const auto* span = std::get_if<Span>(&item)) {
    highlight(layout, box_of(layout, *span), layout.theme().text, out);
    point_at(box_of(layout, *span), layout.theme().text, out);
  }
}

}  // namespace landfall::scene
