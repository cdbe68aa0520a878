// The heat map, the matrix, the arrivals of two runs, and small pictures.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "report/heat_map.hpp"
#include "report/matrix.hpp"
#include "scene/arrival_curve.hpp"
#include "scene/picture.hpp"
#include "scene/steps.hpp"
#include "scene/time_parts.hpp"
#include "tests/unit/scene/stage.hpp"

namespace landfall::scene {
namespace {

using namespace model;
using namespace std::chrono_literals;
using report::HeatMap;
using report::Matrix;
using testing::HasSubstr;

constexpr Size low_panel{900, 225};
constexpr int ranks_on_a_host = 16;

/// Steps of computing and a barrier, which ends 10 us after the last rank has come.
Trace stepping_run(int ranks, int steps, const std::function<Duration(int rank, int step)>& work) {
  synthetic::TraceBuilder builder(ranks);
  builder.place(ranks_on_a_host, ranks_on_a_host);
  Time start = 1ms;
  for (int rank = 0; rank < ranks; ++rank) {
    builder[rank].path("main:1").call("MPI_Init", start).path("main:2");
  }
  for (int step = 0; step < steps; ++step) {
    Duration longest{};
    for (int rank = 0; rank < ranks; ++rank) {
      longest = std::max(longest, work(rank, step));
    }
    start += longest + 10us;
    for (int rank = 0; rank < ranks; ++rank) {
      builder[rank].compute(work(rank, step)).barrier(start);
    }
  }
  for (int rank = 0; rank < ranks; ++rank) {
    builder[rank].path("main:3").call("MPI_Finalize", start + 1ms);
  }
  return builder.finish();
}

/// Each rank exchanges with the next on its host, and with its like on both neighbouring hosts. A
/// transfer between hosts takes 100 us, and 1 ms to or from `slow_host`.
Trace run_with_slow_link(int hosts, int slow_host, Timing timing) {
  const int ranks = hosts * ranks_on_a_host;
  synthetic::TraceBuilder builder(ranks, timing);
  builder.place(ranks_on_a_host, ranks_on_a_host);
  for (int rank = 0; rank < ranks; ++rank) {
    synthetic::ThreadBuilder& thread = builder[rank].call("MPI_Init", 1ms);
    for (Time start = 2ms; start < 12ms; start += 2ms) {
      thread.until(start);
      std::vector<synthetic::Handle> requests;
      Time end = start;
      for (const int peer :
           {rank ^ 1, (rank + ranks_on_a_host) % ranks, (rank + ranks - ranks_on_a_host) % ranks}) {
        const bool is_slow =
            rank / ranks_on_a_host == slow_host || peer / ranks_on_a_host == slow_host;
        const Time done = start + (peer == (rank ^ 1) ? 20us : is_slow ? 1000us : 100us);
        requests.push_back(thread.irecv({peer, 1000}, done));
        requests.push_back(thread.isend({peer, 1000}, done));
        end = std::max(end, done);
      }
      thread.wait(requests, end + 1us);
    }
    thread.until(13ms).call("MPI_Finalize", 14ms);
  }
  return builder.finish();
}

Matrix matrix_for(const Stage& stage, Matrix::Choice choice) {
  return {stage.index,
          analysis::gather_statistics(stage.trace, stage.analysis.matching, stage.analysis.split),
          all_time, choice};
}

/// The middle of the last rectangle of that colour within the plot.
std::optional<Point> place_of_color(const Scene& scene, Color color) {
  std::optional<Point> place;
  const Box plot = plot_of_grid(scene.size);
  for (const Rect& rect : all_of<Rect>(scene)) {
    if (rect.color == color && plot.contains(rect.box.middle())) {
      place = rect.box.middle();
    }
  }
  return place;
}

TEST(Grid, OneOutlierIsDrawnAndFoundAtAnySizeAndZoom) {
  std::mt19937 random(25);
  const auto below = [&random](std::uint32_t limit) {
    return static_cast<std::uint32_t>(random() % limit);
  };
  for (int round = 0; round < 40; ++round) {
    const std::uint32_t rows = 400 + below(10'000);
    const std::uint32_t columns = 400 + below(10'000);
    const auto label = [](std::size_t at) { return std::to_string(at); };
    Grid grid{.columns = {"x", columns, label},
              .rows = {"y", rows, label},
              .scale = {.extent = {0, 1},
                        .shading = shading_of(&Theme::delay),
                        .format = [](double) { return ""; }}};
    const GridCell outlier{below(rows - 2), below(columns - 2), 1};
    for (std::uint32_t near = 0; near < 9; ++near) {
      grid.cells.push_back({outlier.row + near / 3, outlier.column + near % 3, 0.1F});
    }
    grid.cells.front() = outlier;
    std::ranges::shuffle(grid.cells, random);
    const Size size{300.0 + below(500), 130.0 + below(200)};
    Box window = whole_chart;
    for (int zooms = 0; zooms < 2; ++zooms) {
      const auto place =
          place_of_color(grid.draw(size, window, light_theme()), light_theme().delay);
      ASSERT_TRUE(place) << round;
      const auto spot = grid.spot_at(size, window, *place);
      ASSERT_TRUE(spot && spot->cell->value == 1) << round;
      EXPECT_TRUE(spot->rows.first <= outlier.row && outlier.row < spot->rows.last);
      window = zoomed(window, size, *place, 1.5, 1.5, 10'000);
    }
  }
}

TEST(Grid, ZoomingAndPanningStayWithinTheChart) {
  Box window = zoomed(whole_chart, low_panel, {0, 1e6}, 1e9, 4, 100);
  EXPECT_DOUBLE_EQ(window.width(), 0.01);
  EXPECT_DOUBLE_EQ(window.top, 0.75);
  window = panned(window, low_panel, {-1e9, 1e9});
  EXPECT_DOUBLE_EQ(window.right, 1);
  EXPECT_DOUBLE_EQ(window.top, 0);
  EXPECT_DOUBLE_EQ(zoomed(window, low_panel, {300, 100}, 1e-9, 1e-9, 100).width(), 1);
}

TEST(HeatMap, AClickOnOnePauseAmongAThousandRanksLeadsToItsRankAndStep) {
  const Stage stage(stepping_run(
      1024, 12, [](int rank, int step) { return rank == 777 && step == 7 ? 9ms : 5ms; }));
  for (const Unit unit : {Unit::rank, Unit::host}) {
    const HeatMap map(stage.index, Figure::caused, unit);
    const GridCell& darkest = *std::ranges::max_element(map.grid.cells, {}, &GridCell::value);
    const Color color = map.grid.scale.shading(light_theme(), 1);
    const auto place = place_of_color(map.grid.draw(low_panel, whole_chart, light_theme()), color);
    ASSERT_TRUE(place);
    const Grid::Spot spot = map.grid.spot_at(low_panel, whole_chart, *place).value_or(Grid::Spot());
    ASSERT_EQ(spot.cell, &darkest);
    EXPECT_EQ(map.place_of(spot).rank, Rank(777));
    EXPECT_EQ(map.place_of(spot).step, slowest_step(stage.index));
    EXPECT_THAT(map.describe(spot).title,
                HasSubstr(unit == Unit::rank ? "rank 777, step" : "node48, step"));
  }
}

TEST(HeatMap, NamesASlowHostAndAPatternAndStaysPaleForASoundRun) {
  const auto note_for = [](const std::function<Duration(int, int)>& work, double least_darkest,
                           double most_darkest) {
    const Stage stage(stepping_run(128, 8, work));
    const HeatMap map(stage.index, Figure::computing, Unit::rank);
    const double darkest =
        map.grid.scale.darkness_of(std::ranges::max(map.grid.cells, {}, &GridCell::value).value);
    EXPECT_TRUE(least_darkest <= darkest && darkest <= most_darkest) << darkest;
    return map.grid.note;
  };
  EXPECT_THAT(note_for([](int rank, int) { return rank / 16 == 5 ? 7ms : 5ms; }, 0.9, 1.1),
              HasSubstr("ranks 80-95 on node5, with 7 ms"));
  EXPECT_THAT(note_for([](int rank, int) { return rank % 8 == 3 ? 7ms : 5ms; }, 0.9, 1.1),
              HasSubstr("one rank in every 8"));
  EXPECT_THAT(
      note_for([](int rank, int step) { return 5000us + 5us * ((rank + step) % 7); }, 0, 0.1),
      HasSubstr("No rank stands out"));
}

TEST(HeatMap, ADriftDarkensItsColumnsFromLeftToRight) {
  const Stage stage(stepping_run(4, 20, [](int, int step) { return 5ms + 100us * step; }));
  const HeatMap map(stage.index, Figure::computing, Unit::rank);
  const auto first_row = std::span(map.grid.cells).first(map.grid.columns.count);
  EXPECT_TRUE(std::ranges::is_sorted(first_row, {}, &GridCell::value));
  EXPECT_LT(map.grid.scale.darkness_of(first_row.front().value), 0.1);
  EXPECT_GT(map.grid.scale.darkness_of(first_row.back().value), 0.9);
}

TEST(HeatMap, OfAnyRunHoldsAllOfEachRanksTimeInStepsOrSlices) {
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    const Stage stage(random_trace(seed, 30));
    const HeatMap map(stage.index, Figure::computing, Unit::rank);
    const auto row = std::span(map.grid.cells).first(map.grid.columns.count);
    double sum = 0;
    for (const GridCell& cell : row) {
      sum += cell.value;
    }
    const TimeRange all =
        hull(map.place_of({&row.front()}).range, map.place_of({&row.back()}).range);
    EXPECT_NEAR(sum, in_seconds(parts_within(stage.index, ProcessId(0), all)[TimePart::computing]),
                in_seconds(all.length()) / 1000)
        << seed;
  }
}

TEST(HeatMap, OfARunWithoutStepsHasSlicesOfTime) {
  const Stage stage(stepping_run(4, 1, [](int rank, int) { return rank == 2 ? 9ms : 5ms; }));
  const HeatMap map(stage.index, Figure::waiting, Unit::rank);
  EXPECT_THAT(map.grid.title, HasSubstr("slice of"));
  EXPECT_FALSE(map.place_of({&map.grid.cells.back()}).step);
  EXPECT_EQ(map.place_of({&map.grid.cells.back()}).range.end,
            stage.analysis.efficiency.working.end);
}

TEST(Matrix, OnlyTheLinksOfASlowHostHaveExcessWithOrWithoutCompletionTimes) {
  for (const Timing timing : {Timing::exact, Timing::reported}) {
    const Stage stage(run_with_slow_link(12, 7, timing));
    const Matrix matrix = matrix_for(stage, {LinkFigure::excess});
    std::vector<std::string> dark;
    for (const GridCell& cell : matrix.grid.cells) {
      if (matrix.grid.scale.darkness_of(cell.value) > 0.1) {
        dark.push_back(matrix.messages_at({&cell}).caption);
        EXPECT_NEAR(cell.value, 5 * ranks_on_a_host * 900e-6, 1e-3);
      }
    }
    EXPECT_THAT(dark, testing::ElementsAre("node6 → node7", "node7 → node6", "node7 → node8",
                                           "node8 → node7"));
    EXPECT_THAT(matrix.grid.note, HasSubstr("to or from node7"));
    EXPECT_THAT(matrix_for(stage, {LinkFigure::bandwidth}).grid.note, HasSubstr("node7"));
  }
}

TEST(Matrix, OfASoundNetworkIsPale) {
  const Stage stage(run_with_slow_link(6, -1, Timing::exact));
  const Matrix matrix = matrix_for(stage, {LinkFigure::excess, Unit::rank});
  EXPECT_FALSE(matrix.grid.rows.notable);
  for (const GridCell& cell : matrix.grid.cells) {
    EXPECT_FALSE(matrix.grid.scale.darkness_of(cell.value) > 0.3);
  }
}

TEST(Matrix, NamesTheRankToWhichAllSendAndACellStandsForItsMessages) {
  synthetic::TraceBuilder builder(128);
  builder.place(ranks_on_a_host, ranks_on_a_host);
  for (int rank = 0; rank < 128; ++rank) {
    if (rank != 40) {
      builder[rank].send({40, 100}, 1ms);
      builder[40].recv({rank, 100}, 1ms + 10us * (rank + 1));
    }
  }
  const Stage stage(builder.finish());
  const Matrix matrix = matrix_for(stage, {LinkFigure::count});
  EXPECT_THAT(matrix.grid.note, HasSubstr("Rank 40 on node2 receives from 127 ranks"));
  EXPECT_THAT(matrix.grid.note, HasSubstr("88% of 127 messages go between hosts"));
  const MessageSet messages = matrix.messages_at({&matrix.grid.cells.back()});
  EXPECT_TRUE(messages.contains(Rank(112), Rank(40), 100));
  EXPECT_FALSE(messages.contains(Rank(111), Rank(40), 100));
}

TEST(Arrivals, OfTwoRunsShareTheLongerRangeAndAGarbledOneIsLeftOut) {
  const Stage stage(barrier_trace(Timing::exact));
  const ArrivalCurve own = count_arrivals(stage.index, Rank(1), {1ms, 9ms});
  OtherArrivals other{count_arrivals(stage.index, Rank(1), {0ms, 16ms}), "after", "before"};
  EXPECT_EQ(scale_of(own, low_panel, other).range(), (TimeRange{1ms, 17ms}));
  const auto right_end_of = [&](Color color) {
    double right = 0;
    for (const Line& line : all_of<Line>(draw_arrivals(own, low_panel, light_theme(), other))) {
      right = line.color == color && line.dashed ? std::max(right, line.to.x) : right;
    }
    return right;
  };
  const TimeScale scale = scale_of(own, low_panel, other);
  EXPECT_NEAR(right_end_of(light_theme().text), scale.x_of(9ms), 1);
  EXPECT_NEAR(right_end_of(light_theme().of(Category::receive)), scale.right(), 1);
  other.curve.reported.pop_back();
  EXPECT_EQ(right_end_of(light_theme().of(Category::receive)), 0);
}

TEST(Picture, OfAFindingKeepsItsCulpritHoweverSmall) {
  for (const int ranks : {6, 256}) {
    const Stage stage(
        stepping_run(ranks, 12, [ranks](int rank, int) { return rank == ranks - 2 ? 9ms : 5ms; }));
    ASSERT_FALSE(stage.analysis.findings.empty());
    for (const double height : {130, 200, 300}) {
      const Scene scene = draw_picture(
          stage.index,
          {.width = 400, .height = height, .finding = &stage.analysis.findings.front()});
      EXPECT_TRUE(std::ranges::any_of(all_of<Label>(scene),
                                      [&](const Label& label) {
                                        return label.text == "rank " + std::to_string(ranks - 2) &&
                                               label.at.y < height - 20;
                                      }))
          << ranks << " ranks, " << height;
    }
  }
}

}  // namespace
}  // namespace landfall::scene
