#include "tests/fuzz/support/wanderer.hpp"

#include "scene/time_scale.hpp"

namespace landfall::fuzz {

using namespace query;

namespace {

constexpr scene::Size canvas_size{640, 400};

}  // namespace

Wanderer::Wanderer(Outline outline, std::uint32_t seed)
    : outline_(std::move(outline)), random_(seed), view_(outline_.first_views[0]) {}

model::Time Wanderer::time() {
  return outline_.bounds.begin + outline_.bounds.length() * static_cast<int>(below(1000)) / 1000;
}

model::TimeRange Wanderer::range() {
  const model::Duration length = outline_.bounds.length() / (1 << below(one_in(4) ? 20 : 5));
  const model::Time begin = time();
  return scene::confined({begin, begin + std::max(length, scene::shortest_view)}, outline_.bounds);
}

model::TimeRange Wanderer::scope() {
  return one_in(2) ? outline_.working : range();
}

model::Selection Wanderer::selection() {
  model::Selection selection{scope()};
  if (one_in(2)) {
    const std::size_t rank = below(outline_.ranks);
    selection.ranks.push_back({model::Rank(rank), model::Rank(rank + 1)});
  }
  return selection;
}

scene::ProcessId Wanderer::process() {
  return outline_.order.empty() ? scene::ProcessId() : outline_.order[below(outline_.order.size())];
}

scene::Item Wanderer::item() {
  return items_.empty() ? scene::Item() : items_[below(items_.size())];
}

std::string Wanderer::function() {
  return functions_[below(functions_.size())];
}

std::optional<scene::Evidence> Wanderer::evidence() {
  if (outline_.findings.empty()) {
    return std::nullopt;
  }
  const std::size_t finding = below(outline_.findings.size());
  return scene::Evidence{finding, below(outline_.findings[finding].instances.size())};
}

scene::View Wanderer::view() {
  scene::View view = one_in(3) ? outline_.first_views.at(below(2)) : view_;
  if (one_in(2)) {
    view.time = range();
    view.step.reset();
  }
  if (one_in(4) && !outline_.step_ranges.empty()) {
    view = scene::view_of_step(outline_.steps(), below(outline_.step_ranges.size()), view);
  }
  if (const scene::ProcessId row = process(); row.valid() && view.opened.erase(row) == 0) {
    view.opened.insert(row);
  }
  view.scroll = one_in(4) ? static_cast<double>(below(500)) : 0;
  view.fit_rows = one_in(4);
  view.arrows = !one_in(4);
  view.arrow_end = static_cast<scene::ArrowEnd>(below(2));
  view.critical_path = one_in(2);
  view.coloring = static_cast<scene::Coloring>(below(2));
  view.rows = {.folding = static_cast<scene::Folding>(below(3)), .unfolded = {below(3)}};
  if (const scene::ProcessId row = process(); row.valid() && one_in(2)) {
    view.rows.pinned = {row};
    view.rows.hidden = {process()};
    view.rows.sorted_by = static_cast<scene::Figure>(below(scene::figure_names.size()));
    view.rows.most = below(3);
  }
  view.selected = item();
  view.function = one_in(4) ? function() : "";
  view.measured = one_in(4) ? std::optional(range()) : std::nullopt;
  return view;
}

Canvas Wanderer::canvas() {
  return {canvas_size, one_in(4) ? 1.5 : 1, one_in(2), one_in(4)};
}

scene::Point Wanderer::point() {
  return {canvas_size.width * static_cast<double>(below(1000)) / 1000,
          canvas_size.height * static_cast<double>(below(1000)) / 1000};
}

Command Wanderer::command() {
  const scene::Direction direction = up_to(scene::Direction::forward);
  static_assert(std::variant_size_v<Command> == 8, "give any new command");
  switch (below(10)) {
    case 0:
      return command::GoTo{item(), one_in(2)};
    case 1:
    case 2:
      return command::FollowMessage{direction};
    case 3:
      return command::GoToNeighbour{direction};
    case 4:
      return command::GoToTime{time()};
    case 5:
      return command::FitSelection();
    case 6:
      return command::ShowSomeCode();
    case 7:
      if (const std::optional<scene::Evidence> chosen = evidence()) {
        return *chosen;
      }
      [[fallthrough]];
    default:
      return command::ExplainWait();
  }
}

ChartChoice Wanderer::chart() {
  using Order = report::RankOrder;
  return {up_to(ChartChoice::Kind::heat_map),
          scope(),
          {up_to(Order::Grouping::host), up_to(Order::Sorting::waiting)},
          up_to(TrafficKind::collectives),
          item(),
          one_in(2) ? evidence() : std::nullopt,
          up_to(scene::Figure::critical_path),
          up_to(scene::LinkFigure::excess),
          one_in(2) ? std::optional(up_to(scene::Unit::host)) : std::nullopt,
          scene::zoomed(scene::whole_chart, canvas_size, point(), one_in(2) ? 1 : 3, 2, 64)};
}

analysis::WhatIf Wanderer::what_if() {
  analysis::WhatIf what_if{one_in(2), one_in(3), one_in(3), one_in(3)};
  if (one_in(3)) {
    what_if.faster.push_back({function(), 2});
  }
  what_if.added_latency = model::Duration(one_in(3) ? below(10'000) : 0);
  return what_if;
}

Render Wanderer::render() {
  Render render{canvas_size, one_in(2) && !outline_.findings.empty() ? "1" : "", one_in(2)};
  for (std::size_t part = 0; part < part_names.size(); ++part) {
    if (one_in(3)) {
      render.parts.push_back(static_cast<Part>(part));
    }
  }
  render.chart = chart();
  render.timeline.coloring = up_to(scene::Coloring::delays);
  return render;
}

Request Wanderer::next() {
  static_assert(std::variant_size_v<Request> == 25, "ask any new request");
  switch (const std::size_t turn = asked_++ % round) {
    case 0:
      return ListCalls{scope()};
    case 1:
      return ListMessages{scope(), static_cast<int>(below(6)), one_in(2)};
    case 2:
      return ListPairs{scope(), up_to(TrafficKind::collectives)};
    case 3:
      return one_in(2) ? Request(ListRanks()) : CountArrivals{scope(), model::Rank(below(4))};
    case 4:
      return BuildCallTree{
          one_in(2) ? std::vector{selection()} : std::vector{selection(), selection()},
          up_to(report::TreeDirection::bottom_up)};
    case 5:
      return GetTreeSide{selection()};
    case 6:
      return Search{one_in(4) ? "rank 1" : function(), item(), time(),
                    up_to(scene::Direction::forward)};
    case 7:
      if (const std::optional<scene::Evidence> chosen = evidence()) {
        return DescribeEvidence{*chosen};
      }
      return DescribeRun();
    case 8:
      return one_in(3) ? Request(DescribeRun()) : ReadSource{site_};
    case 9:
      return one_in(4) ? Request(ListWhatIfs()) : AskWhatIf{what_if()};
    case 10:
      return HasFunction{function()};
    case 11:
      return Summarise{one_in(2), {.bold = one_in(2), .all = one_in(2)}, {"any"}};
    case 12:
      return Predict{one_in(2), {}, one_in(2) ? analysis::WhatIf() : what_if()};
    case 13:
      return render();
    case 14:
      return GetFigures();
    case 15:
      return GetOutline();
    default:
      switch (turn % 8) {
        case 0:
        case 1:
          return PointAtFrame{view(), canvas(), point()};
        case 2:
        case 3:
          return Navigate{view(), command()};
        case 4:
          return DrawFrame{view(), canvas(), one_in(4) ? process() : scene::ProcessId()};
        case 5:
          return chain_ && one_in(3) ? Describe{*chain_} : Describe{item()};
        case 6:
          return DrawChart{chart(), canvas()};
        default:
          return PointAtChart{chart(), canvas_size, point(), one_in(2)};
      }
  }
}

void Wanderer::learn_from(const Reply& reply) {
  scene::Item shown;
  std::string function;
  if (const auto* pointed = std::get_if<Pointed>(&reply)) {
    shown = pointed->item;
    function = pointed->function;
  } else if (const auto* match = std::get_if<scene::Match>(&reply)) {
    shown = match->item;
  } else if (const auto* destination = std::get_if<Destination>(&reply)) {
    view_ = destination->view;
    shown = view_.selected;
    chain_ = view_.chain ? view_.chain->waits : chain_;
  } else if (const auto* details = std::get_if<Details>(&reply)) {
    site_ = details->site.valid() ? details->site : site_;
  } else if (const auto* tree = std::get_if<Tree>(&reply)) {
    function = tree->nodes[report::CallTreeId(below(tree->nodes.size()))].function;
  } else if (const auto* table = std::get_if<TableContents>(&reply);
             table != nullptr && !table->rows.empty()) {
    shown = table->rows[below(table->rows.size())].leads_to;
  }
  if (scene::is_something(shown)) {
    items_.push_back(shown);
  }
  if (!function.empty()) {
    functions_.push_back(function);
  }
}

}  // namespace landfall::fuzz
