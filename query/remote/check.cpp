#include "query/remote/check.hpp"

#include <cmath>

#include "model/printable.hpp"
#include "query/remote/wire.hpp"
#include "scene/time_scale.hpp"

namespace landfall::query::remote {
namespace {

using namespace scene;
using model::Time;

/// In pixels. No picture is larger, and no font or symbol.
constexpr double largest_picture = 65'536;
constexpr double largest_symbol = 256;
constexpr double most_scroll = 1e9;
constexpr std::size_t deepest_tree = 4096;

void require(bool holds) {
  if (!holds) {
    throw Garbled();
  }
}

void check_within(double least, double most, std::initializer_list<double> values) {
  require(
      std::ranges::all_of(values, [&](double value) { return least <= value && value <= most; }));
}

/// A point may lie far outside the picture after a zoom, but it must be finite.
void check(Point point) {
  require(std::isfinite(point.x) && std::isfinite(point.y));
}

void check_near(const Box& box) {
  check_within(-most_scroll, most_scroll, {box.left, box.top, box.right, box.bottom});
}

/// Sums and differences of a few such times cannot overflow.
void check(Time time) {
  require(-model::never / 4 <= time && time <= model::never / 4);
}

void check(model::TimeRange range) {
  check(range.begin);
  check(range.end);
  require(range.begin <= range.end);
}

struct ShapeCheck {
  void operator()(const Rect& rect) const {
    check(Point{rect.box.left, rect.box.top});
    check(Point{rect.box.right, rect.box.bottom});
  }
  void operator()(const Strip& strip) const {
    check_within(-largest_picture, largest_picture,
                 {strip.box.left, strip.box.top, strip.box.right, strip.box.bottom});
  }
  void operator()(const Line& line) const {
    check(line.from);
    check(line.to);
    check_within(0.1, largest_symbol, {line.width});
  }
  void operator()(const Mark& mark) const {
    check(mark.at);
    check_within(0, largest_symbol, {mark.radius});
  }
  void operator()(const Label& label) const {
    check(label.at);
    check_within(1, largest_symbol, {static_cast<double>(label.font.size)});
  }
  void operator()(const Clip& clip) const { check_near(clip.box); }
};

void check(const Scene& scene) {
  check_within(0, largest_picture, {scene.size.width, scene.size.height});
  for (const Shape& shape : scene.shapes) {
    std::visit(ShapeCheck(), shape);
  }
}

void check(const View& view) {
  check(view.time);
  check(view.measured.value_or(model::TimeRange()));
  check_within(0, most_scroll, {view.scroll, view.rows.zoom});
  check(view.rows.range.value_or(model::TimeRange()));
}

void check(const Outline& outline) {
  check(outline.bounds);
  require(outline.bounds.length() >= shortest_view &&
          outline.ranks <= std::numeric_limits<int>::max());
  check(outline.working);
  check(outline.median_step);
  for (const View& view : outline.first_views) {
    check(view);
    require(!view.step && !view.evidence);
  }
  for (const model::TimeRange range : outline.step_ranges) {
    check(range);
  }
  require(outline.first_step <= std::numeric_limits<std::int64_t>::max());
  for (const FindingCard& card : outline.findings) {
    require(!card.instances.empty());
  }
}

void check(const Frame& frame) {
  check(frame.scene);
  for (const Box& box : {frame.geometry.minimap, frame.geometry.step_ruler, frame.geometry.plot}) {
    check_near(box);
  }
  check_within(0, most_scroll, {frame.geometry.scroll, frame.geometry.scroll_limit});
  check_within(frame.geometry.plot.top, frame.geometry.plot.bottom, {frame.geometry.scrolled_top});
  const scene::RowZoom zoom = frame.geometry.row_zoom;
  check_within(1 / most_scroll, 1, {zoom.least});
  check_within(1, most_scroll, {zoom.most});
  check_within(1 / most_scroll, most_scroll, {zoom.unzoomed_height});
}

void check(const Destination& destination) {
  check(destination.view);
}

void check(const TableContents& table) {
  for (const TableRow& row : table.rows) {
    require(!row.cells.empty() && row.cells.size() == table.header.size());
    require(std::ranges::none_of(
        row.cells, [](const Cell& cell) { return std::isnan(cell.number.value_or(0)); }));
  }
}

void check(const Page& page) {
  for (const auto& block : page.blocks) {
    if (const auto* table = std::get_if<TableContents>(&block)) {
      check(*table);
    }
  }
}

void check(const Details& details) {
  check(details.table);
}

/// The root comes first, and every parent before its children. A function that was joined with its
/// caller stays behind as a node with neither.
template <class Nodes>
void check_is_a_tree(const Nodes& nodes) {
  require(!nodes.empty() && !nodes.front().parent.valid());
  std::vector<std::size_t> depths(nodes.size());
  std::vector<bool> is_listed(nodes.size());
  for (const auto id : nodes.ids()) {
    if (const auto parent = nodes[id].parent; parent.valid()) {
      require(parent < id);
      depths[id.index()] = depths[parent.index()] + 1;
    } else {
      require(id.index() == 0 || nodes[id].children.empty());
    }
    for (const auto child : nodes[id].children) {
      require(nodes.ids().contains(child) && nodes[child].parent == id &&
              !is_listed[child.index()]);
      is_listed[child.index()] = true;
    }
  }
  require(std::ranges::max(depths) <= deepest_tree);
}

void check(const Tree& tree) {
  check_is_a_tree(tree.nodes);
  for (const report::CallTreeNode& node : tree.nodes) {
    for (std::size_t place = 0; place < node.children.size(); ++place) {
      require(tree.nodes[node.children[place]].place == place);
    }
  }
}

void check(const NamedSide& side) {
  check_is_a_tree(side.tree);
  for (const auto& [regions, time] : side.regions) {
    require(regions.size() <= deepest_tree);
  }
  require(side.ranks <= std::numeric_limits<int>::max());
}

void check(const Picture& picture) {
  check(picture.scene);
  check(picture.range);
  check(picture.shown);
}

/// The rest is only shown as plain text, or sent back.
void check(const auto& /*reply*/) {}

/// Keeps the line ends, and the codes that make headings bold.
std::string printable_lines(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    std::size_t kept = text.starts_with('\n') ? 1 : 0;
    for (const std::string_view code : {"\x1b[1m", "\x1b[0m"}) {
      kept = text.starts_with(code) ? code.size() : kept;
    }
    const std::string_view piece =
        text.substr(0, kept > 0 ? kept : text.find_first_of("\n\x1b", 1));
    safe += kept > 0 ? std::string(piece) : model::printable(piece);
    text.remove_prefix(piece.size());
  }
  return safe;
}

}  // namespace

void check_reply(const Request& request, Reply& reply) {
  const auto check_for = [&]<class Asked>(const Asked& asked) {
    auto* const typed = std::get_if<typename Asked::Reply>(&reply);
    require(typed != nullptr);
    check(std::as_const(*typed));
    if constexpr (std::is_same_v<typename Asked::Reply, Printout>) {
      const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n'; };
      require(!asked.as_json || std::ranges::none_of(typed->text, is_control));
      typed->text = asked.as_json ? std::move(typed->text) : printable_lines(typed->text);
    }
  };
  std::visit(check_for, request);
}

}  // namespace landfall::query::remote
