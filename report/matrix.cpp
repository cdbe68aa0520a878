#include "report/matrix.hpp"

#include <fmt/format.h>

#include <map>

#include "analysis/rates.hpp"
#include "model/wording.hpp"

namespace landfall::report {

using namespace model;
using namespace scene;

namespace {

/// With more ranks, a row would get under two pixels in a low panel.
constexpr std::size_t most_ranks_with_own_row = 64;
/// The faintest cell that has a message must still differ from an empty one.
constexpr double faintest_pair = 0.16;
/// The note names a rank that has this many times the median number of partners, and at least
/// `least_notable_fan` of them.
constexpr std::size_t notable_fan_factor = 4;
constexpr std::size_t least_notable_fan = 8;
/// A scale of times spans at least this factor, so that small differences stay small.
constexpr double least_span_of_times = 4;

Unit unit_for_matrix(const TraceIndex& index) {
  return has_several_hosts(index) && index.order().size() > most_ranks_with_own_row ? Unit::host
                                                                                    : Unit::rank;
}

std::string_view counted_in(TrafficKind traffic) {
  constexpr std::array nouns{"message", "transfer", "share"};
  return nouns.at(static_cast<std::size_t>(traffic));
}

std::string title_of_matrix(const Matrix::Choice& choice) {
  constexpr std::array of_messages{"Bytes in messages", "Messages",
                                   "Mean time from send to receive", "Bandwidth",
                                   "Time beyond what other links need"};
  const bool counts = choice.figure == LinkFigure::count;
  switch (choice.traffic) {
    case TrafficKind::one_sided:
      return counts ? "One-sided transfers" : "Bytes in one-sided transfers";
    case TrafficKind::collectives:
      return counts ? "Known shares of collectives" : "Bytes in collectives with known shares";
    default:
      return of_messages.at(static_cast<std::size_t>(choice.figure));
  }
}

double value_of_pair(LinkFigure figure, analysis::Traffic traffic, const LinkTimes& times) {
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  const bool is_timed = times.transfer > Duration::zero();
  switch (figure) {
    case LinkFigure::bytes:
      return static_cast<double>(traffic.bytes);
    case LinkFigure::count:
      return static_cast<double>(traffic.messages);
    case LinkFigure::time:
      return times.ended > 0 ? in_seconds(times.in_flight) / static_cast<double>(times.ended)
                             : unknown;
    case LinkFigure::bandwidth:
      return is_timed && times.bytes > 0
                 ? static_cast<double>(times.bytes) / in_seconds(times.transfer)
                 : unknown;
    default:
      return is_timed ? in_seconds(times.excess) : unknown;
  }
}

std::string format_link_figure(LinkFigure figure, double value) {
  const auto whole = static_cast<std::uint64_t>(std::clamp(value + 0.5, 0.0, 1e19));
  switch (figure) {
    case LinkFigure::bytes:
      return format_bytes(whole);
    case LinkFigure::count:
      return format_count(whole);
    case LinkFigure::bandwidth:
      return format_bytes(whole) + "/s";
    default:
      return format_duration(Seconds(value));
  }
}

/// A rank that sends to, or receives from, far more ranks than the median one.
struct Fan {
  Rank rank;
  std::size_t partners = 0;
  std::size_t median = 0;
};

std::optional<Fan> notable_fan(std::span<const analysis::MatrixCell> cells, const Units& ranks,
                               Rank analysis::MatrixCell::*end) {
  std::vector<std::size_t> partners(ranks.size());
  for (const analysis::MatrixCell& cell : cells) {
    ++partners.at(ranks.position_of(cell.*end));
  }
  const auto most = std::ranges::max_element(partners);
  Fan fan{ranks.members(static_cast<std::size_t>(most - partners.begin())).front(), *most};
  std::ranges::sort(partners);
  fan.median = partners[partners.size() / 2];
  const bool is_notable =
      fan.partners >= std::max(least_notable_fan, notable_fan_factor * fan.median);
  return is_notable ? std::optional(fan) : std::nullopt;
}

}  // namespace

const std::vector<analysis::MatrixCell>& matrix_of(const analysis::Statistics& statistics,
                                                   TrafficKind traffic) {
  return traffic == TrafficKind::messages    ? statistics.matrix
         : traffic == TrafficKind::one_sided ? statistics.other_traffic.one_sided_matrix
                                             : statistics.other_traffic.collective_matrix;
}

Matrix::Matrix(const TraceIndex& index, const analysis::Statistics& statistics, TimeRange range,
               const Choice& choice, const Progress& progress)
    : choice_(choice),
      units_(index, choice.unit.value_or(unit_for_matrix(index)), Units::Order::by_number) {
  std::vector<analysis::MatrixCell> cells = matrix_of(statistics, choice.traffic);
  std::erase_if(cells, [this](const analysis::MatrixCell& cell) {
    return std::max(units_.position_of(cell.sender), units_.position_of(cell.receiver)) ==
           units_.size();
  });
  const bool needs_times = choice.figure > LinkFigure::count;
  if (cells.empty() || (needs_times && choice.traffic != TrafficKind::messages)) {
    grid.title = cells.empty() ? "No data moves in this range."
                               : "Only messages have times of their own. Choose bytes or counts.";
    return;
  }
  grid.title = fmt::format("{}, by {}", title_of_matrix(choice), units_.noun());
  const auto label = [units = units_](std::size_t at) {
    return units.unit() == Unit::rank ? std::to_string(units.members(at).front().index())
                                      : units.name(at);
  };
  const bool is_one_sided = choice.traffic == TrafficKind::one_sided;
  grid.rows = {is_one_sided ? "origin" : "sender", units_.size(), label};
  grid.columns = {is_one_sided ? "target" : "receiver", units_.size(), label};
  add_cells(cells,
            needs_times ? time_links(index, range, units_, progress) : std::vector<LinkTimes>());
  choose_scale();

  if (choice.figure == LinkFigure::excess) {
    note_excess();
  } else if (!needs_times) {
    note_traffic(index, cells);
  } else if (const GridCell& slowest = *std::ranges::max_element(
                 grid.cells, {},
                 [this](const GridCell& cell) {
                   return std::isnan(cell.value) ? -1 : grid.scale.darkness_of(cell.value);
                 });
             !std::isnan(slowest.value)) {
    grid.note =
        fmt::format("Slowest: {}, {}. ", name_of_pair(slowest), grid.scale.format(slowest.value));
  }
  if (needs_times && !index.contents().known_completions) {
    grid.note += "A message counts until its receive was reported.";
  }
}

void Matrix::add_cells(std::span<const analysis::MatrixCell> cells,
                       std::span<const LinkTimes> times) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, Pair> pairs;
  for (const analysis::MatrixCell& cell : cells) {
    pairs[{units_.position_of(cell.sender), units_.position_of(cell.receiver)}].traffic +=
        cell.traffic;
  }
  for (const LinkTimes& link : times) {
    if (const auto pair = pairs.find({link.sender, link.receiver}); pair != pairs.end()) {
      pair->second.times = link;
    }
  }
  for (const auto& [ends, pair] : pairs) {
    grid.cells.push_back(
        {ends.first, ends.second,
         static_cast<float>(value_of_pair(choice_.figure, pair.traffic, pair.times)),
         static_cast<std::uint32_t>(pairs_.size())});
    pairs_.push_back(pair);
  }
}

void Matrix::choose_scale() {
  GridScale& scale = grid.scale;
  scale = {.shading = shading_of(Category::send),
           .faintest = faintest_pair,
           .format = [figure = choice_.figure](double value) {
             return format_link_figure(figure, value);
           }};
  double least = std::numeric_limits<double>::max();
  double& most = scale.extent.high;
  for (const GridCell& cell : grid.cells) {
    if (cell.value > 0) {
      least = std::min<double>(least, cell.value);
      most = std::max<double>(most, cell.value);
    }
  }
  least = std::min(least, most);
  if (choice_.figure == LinkFigure::excess) {
    // The darkest shade is kept for a link that takes twice as long as it should.
    const Pair& worst =
        *std::ranges::max_element(pairs_, {}, [](const Pair& pair) { return pair.times.excess; });
    most = std::max(most, in_seconds(worst.times.usual));
    scale.shading = shading_of(&Theme::delay);
    scale.faintest /= 2;
  } else if (choice_.figure > LinkFigure::count) {
    scale.shading = shading_of(Category::wait);
    scale.is_logarithmic = true;
    scale.is_reversed = choice_.figure == LinkFigure::bandwidth;
    scale.extent = scale.is_reversed
                       ? ScaleEnds{std::min(least, most / least_span_of_times), most}
                       : ScaleEnds{least, std::max(most, least * least_span_of_times)};
  }
}

void Matrix::note_traffic(const TraceIndex& index, std::span<const analysis::MatrixCell> cells) {
  const Units ranks(index, Unit::rank, Units::Order::by_number);
  const auto note_fan = [&](Rank analysis::MatrixCell::*end, GridAxis& axis,
                            std::string_view verb) {
    if (const std::optional<Fan> fan = notable_fan(cells, ranks, end)) {
      axis.notable = units_.position_of(fan->rank);
      grid.note +=
          fmt::format("Rank {}{} {} {}, against {} for the median rank. ", fan->rank.index(),
                      units_.unit() == Unit::host ? " on " + units_.name(*axis.notable) : "", verb,
                      format_count(fan->partners, "rank"), format_count(fan->median));
    }
  };
  const bool is_one_sided = choice_.traffic == TrafficKind::one_sided;
  note_fan(&analysis::MatrixCell::receiver, grid.columns,
           is_one_sided ? "is the target of" : "receives from");
  note_fan(&analysis::MatrixCell::sender, grid.rows, is_one_sided ? "accesses" : "sends to");

  const bool counts = choice_.figure == LinkFigure::count;
  double all = 0;
  double between_hosts = 0;
  const Trace& trace = index.trace();
  for (const analysis::MatrixCell& cell : cells) {
    const double amount = value_of_pair(choice_.figure, cell.traffic, {});
    all += amount;
    between_hosts +=
        trace.ranks[cell.sender].placement.host != trace.ranks[cell.receiver].placement.host
            ? amount
            : 0;
  }
  const std::string total =
      counts ? format_count(static_cast<std::uint64_t>(all), counted_in(choice_.traffic))
             : grid.scale.format(all);
  grid.note +=
      has_several_hosts(index) && all > 0
          ? fmt::format("{} of {} go between hosts.", format_percent(between_hosts / all), total)
          : total + " in all.";
}

void Matrix::note_excess() {
  std::vector<Duration> by_unit(units_.size());
  Duration excess{};
  Duration transfer{};
  for (const Pair& pair : pairs_) {
    excess += pair.times.excess;
    transfer += pair.times.transfer;
    by_unit[pair.times.sender] += pair.times.excess;
    by_unit[pair.times.receiver] +=
        pair.times.sender == pair.times.receiver ? Duration() : pair.times.excess;
  }
  if (transfer == Duration::zero()) {
    grid.note = "No transfer could be timed apart from waiting. ";
    return;
  }
  grid.note = fmt::format("The excess is {} of the time in transfers. ",
                          format_percent(analysis::share(excess, transfer)));
  const auto worst = std::ranges::max_element(by_unit);
  const bool has_dark_cell = std::ranges::any_of(grid.cells, [this](const GridCell& cell) {
    return grid.scale.darkness_of(cell.value) > 0.5;
  });
  // A single slow pair does not show which of its ends is to blame.
  if (has_dark_cell && *worst > excess / 2 && std::ranges::count(by_unit, *worst) == 1) {
    const auto position = static_cast<std::size_t>(worst - by_unit.begin());
    grid.rows.notable = grid.columns.notable = position;
    grid.note +=
        fmt::format("{} of it is to or from {}. ", format_percent(analysis::share(*worst, excess)),
                    units_.name(position));
  }
}

std::string Matrix::name_of_pair(const GridCell& cell) const {
  return units_.name(cell.row) + " → " + units_.name(cell.column);
}

Description Matrix::describe(const Grid::Spot& spot) const {
  const Pair& pair = pairs_[spot.cell->detail];
  Description description{
      fmt::format("{}: {}, {}", name_of_pair(*spot.cell),
                  format_count(pair.traffic.messages, counted_in(choice_.traffic)),
                  format_bytes(pair.traffic.bytes))};
  for (const auto& [name, figure] :
       {std::pair("mean time from send to receive", LinkFigure::time),
        std::pair("bandwidth", LinkFigure::bandwidth),
        std::pair("beyond what other links need", LinkFigure::excess)}) {
    const double value = value_of_pair(figure, pair.traffic, pair.times);
    if (choice_.figure > LinkFigure::count) {
      description.details.push_back({name, std::isnan(value) ? "the trace does not show it"
                                                             : format_link_figure(figure, value)});
    }
  }
  if (spot.rows.size() * spot.columns.size() > 1) {
    description.details.push_back({"drawn", fmt::format("as the darkest of {} × {} pairs",
                                                        spot.rows.size(), spot.columns.size())});
  }
  return description;
}

MessageSet Matrix::messages_at(const Grid::Spot& spot) const {
  return {.senders = units_.members(spot.cell->row),
          .receivers = units_.members(spot.cell->column),
          .caption = name_of_pair(*spot.cell)};
}

double Matrix::natural_height() const {
  constexpr double tallest_plot = 448;
  return grid.natural_height(tallest_plot);
}

}  // namespace landfall::report
