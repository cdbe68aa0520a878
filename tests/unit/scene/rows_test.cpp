// Folding, pinning, sorting and hiding rows, and colouring them by who causes the waiting.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>
#include <random>

#include "scene/pick.hpp"
#include "scene/picture.hpp"
#include "scene/text.hpp"
#include "tests/support/halo_run.hpp"
#include "tests/unit/scene/stage.hpp"

namespace landfall::scene {
namespace {

using namespace model;
using namespace std::chrono_literals;

constexpr ProcessId heavy(77);

std::vector<ProcessId> worst_of_rows(const Layout& layout) {
  std::vector<ProcessId> worst;
  for (const Row& row : layout.row_list().rows()) {
    worst.push_back(row.worst);
  }
  return worst;
}

Color colour_at(const Stage& stage, Point point) {
  Color color;
  for (const Strip& strip : all_of<Strip>(stage.draw())) {
    if (strip.box.contains(point)) {
      color = strip.cells.at(static_cast<std::size_t>(point.x - strip.box.left));
    }
  }
  return color;
}

RowChoice random_choice(std::mt19937& random, std::size_t ranks) {
  RowChoice rows{.folding = static_cast<Folding>(random() % 3)};
  for (auto count = random() % 4; count > 0; --count) {
    rows.unfolded.insert(random() % 4);
    rows.pinned.emplace_back(random() % ranks);
    rows.hidden.emplace(random() % ranks);
  }
  if (random() % 2 == 0) {
    rows.sorted_by = static_cast<Figure>(random() % figure_names.size());
    rows.rising = random() % 2 == 0;
    rows.most = random() % 2 * (random() % 20);
  }
  rows.zoom = random() % 2 == 0 ? 1 : static_cast<double>(random() % 100) / 10;
  return rows;
}

TEST(Folding, GivesEachHostItsMeanAndItsWorstRank) {
  Stage stage(heavy_rank_trace(128, 77));
  const Layout layout = stage.layout();
  ASSERT_EQ(layout.visible_rows().size(), 8U);
  const Row& row = *layout.row_of(heavy);
  EXPECT_EQ(row.worst, heavy);
  EXPECT_TRUE(says(stage.draw(), "worst: rank 77"));

  // The heavy rank still computes, and the other 15 wait.
  const std::vector<Band> bands = layout.bands_of(row);
  const double x = layout.scale().x_of(3500us);
  const Theme& theme = light_theme();
  EXPECT_EQ(colour_at(stage, {x, bands.at(1).box.top}), theme.compute);
  EXPECT_EQ(colour_at(stage, {x, bands.at(0).box.bottom - 1}),
            blend(theme.compute, theme.of(Category::late_collective), 15.0 / 16));
  EXPECT_EQ(colour_at(stage, {x, bands.at(0).box.top}), theme.delay);
  EXPECT_EQ(pick_group(layout, {x, bands[0].box.top})->group, row.group);
  EXPECT_EQ(process_of(pick(layout, {x, bands[1].box.middle().y})), heavy);

  stage.view.rows.unfolded = {*row.group};
  EXPECT_EQ(stage.layout().visible_rows().size(), 8U + 16);
}

TEST(Folding, ByRoleSetsAMasterApartFromItsWorkers) {
  synthetic::TraceBuilder builder(9);
  for (int task = 0; task < 80; ++task) {
    const Time done = (task + 1) * 1ms;
    builder[1 + task % 8].until(done - 10us).line(5).send({.peer = 0}, done);
    builder[0].line(9).recv({.peer = 1 + task % 8}, done);
  }
  Stage stage(builder.finish());
  stage.view.rows.folding = Folding::role;
  EXPECT_EQ(stage.layout().visible_rows().size(), 2U);
  EXPECT_TRUE(says(stage.draw(), "ranks 1-8"));
  EXPECT_TRUE(says(stage.draw(), "rank 0"));
}

TEST(Sorting, OrdersByAFigureAndHidesTheRest) {
  Stage stage(heavy_rank_trace(128, 77));
  for (const Figure figure : {Figure::computing, Figure::caused, Figure::critical_path}) {
    stage.view.rows = {.sorted_by = figure, .most = 1};
    EXPECT_EQ(worst_of_rows(stage.layout()), std::vector{heavy}) << name_of(figure);
  }
  for (const Figure figure : {Figure::waiting, Figure::in_mpi}) {
    stage.view.rows = {.sorted_by = figure, .rising = true, .most = 1};
    EXPECT_EQ(worst_of_rows(stage.layout()), std::vector{heavy}) << name_of(figure);
  }
  EXPECT_TRUE(says(stage.draw(), "127 ranks hidden"));
  stage.view.selected = ProcessId(3);
  EXPECT_EQ(worst_of_rows(stage.layout()), (std::vector{heavy, ProcessId(3)}));
}

TEST(Sorting, CountsTheBytesThatWerePostedInTheRange) {
  const Stage stage(barrier_trace(Timing::exact));
  EXPECT_EQ(figure_of(stage.index, Figure::bytes_sent, ProcessId(0), {0ms, 2ms}), 16e6);
  EXPECT_EQ(figure_of(stage.index, Figure::bytes_received, ProcessId(1), {0ms, 2ms}), 16e6);
  EXPECT_EQ(figure_of(stage.index, Figure::bytes_received, ProcessId(0), {0ms, 2ms}), 0);
  EXPECT_EQ(figure_of(stage.index, Figure::bytes_sent, ProcessId(0), {2ms, 9ms}), 0);
}

TEST(Pinning, KeepsARowOnTopWhileTheOthersScroll) {
  Stage stage(heavy_rank_trace(128, 77));
  stage.view.rows = {.pinned = {heavy}, .zoom = 4};
  stage.view.scroll = 500;
  const Layout layout = stage.layout();
  EXPECT_EQ(layout.scroll(), 500);
  EXPECT_EQ(layout.row_of(heavy)->top, layout.plot().top);
  EXPECT_EQ(pick(layout, {40, layout.plot().top + 5}), Item(heavy));
}

TEST(Pinning, AFindingShowsItsCulpritBesideATypicalRankEvenInASmallPicture) {
  Stage stage(heavy_rank_trace(128, 77));
  const RowChoice rows = view_of(stage.index, Evidence(), stage.view).rows;
  ASSERT_EQ(rows.pinned.size(), 2U);
  EXPECT_EQ(rows.pinned, (std::vector{heavy, rows.typical}));
  const Scene small = draw_picture(
      stage.index, {.width = 600, .height = 200, .finding = &stage.analysis.findings.at(0)});
  EXPECT_TRUE(says(small, "rank 77"));
  EXPECT_TRUE(says(small, "typical"));
}

TEST(RowChoices, ShowOrCountEveryRankAndNoLabelMeetsAnotherOrARule) {
  EXPECT_TRUE(rc::check([] {
    std::mt19937 random(*rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>()));
    const std::size_t ranks = 2 + random() % 400;
    Stage stage(heavy_rank_trace(ranks, random() % ranks, 2));
    stage.view.rows = random_choice(random, ranks);
    stage.view.opened = {ProcessId(random() % ranks)};
    stage.view.scroll = static_cast<double>(random() % 300);
    stage.surface.size.height = static_cast<double>(250 + random() % 600);
    const Layout layout = stage.layout();
    std::set<ProcessId> listed;
    for (const Row& row : layout.row_list().rows()) {
      if (!row.is_pinned) {
        listed.insert(row.processes.begin(), row.processes.end());
      }
    }
    RC_ASSERT(listed.size() + layout.row_list().hidden() == ranks);
    for (const ProcessId id : listed) {
      RC_ASSERT(std::ranges::count(layout.row_of(id)->processes, id) == 1);
    }

    const Scene scene = stage.draw();
    const Box gutter{0, layout.scrolled_top() + 4, gutter_width, layout.plot().bottom - 4};
    std::vector<Box> boxes;
    for (const Rect& rect : all_of<Rect>(scene)) {
      if (rect.box.height() == 1 && rect.box.left == 0 && rect.box.top < gutter.bottom) {
        boxes.push_back(rect.box);
      }
    }
    for (const Label& label : all_of<Label>(scene)) {
      if (gutter.contains(label.at) && !label.text.empty()) {
        const double width = text_width(label.text, label.font);
        const double left = label.at.x - width * static_cast<int>(label.align) / 2;
        const Box box{left, label.at.y - 4, left + width, label.at.y + 4};
        for (const Box& other : boxes) {
          RC_ASSERT(box.right <= other.left || other.right <= box.left || box.bottom <= other.top ||
                    other.bottom <= box.top);
        }
        boxes.push_back(box);
      }
    }
  }));
}

TEST(MeanRows, LookLikeTheRanksThatTheyStandFor) {
  Stage stage(synthetic::halo_run(520, 50));
  ASSERT_FALSE(stage.index.tables().means.empty());
  DrawingTables without = stage.index.tables();
  without.means.clear();
  const TraceIndex slow(stage.trace, stage.analysis, std::move(without));
  stage.view.rows.hidden = {ProcessId(13)};
  stage.surface.size.width = gutter_width + 300 + right_margin;
  for (const double part : {1.0, 0.4}) {
    stage.view.time = zoomed(stage.index.bounds(), stage.trace.duration / 3, part);
    const std::vector<Strip> quick = all_of<Strip>(stage.draw());
    const std::vector<Strip> exact =
        all_of<Strip>(draw_timeline({slow, stage.view, stage.surface}));
    ASSERT_EQ(quick.size(), exact.size());
    double most = 0;
    for (std::size_t strip = 0; strip < quick.size(); ++strip) {
      // A column moves colour by under two pixels, so the running sum of the errors stays small.
      double drift = 0;
      for (std::size_t x = 0; x < quick[strip].cells.size(); ++x) {
        drift += static_cast<double>(quick[strip].cells[x].blue()) - exact[strip].cells[x].blue();
        most = std::max(most, std::abs(drift));
      }
    }
    EXPECT_GT(most, 0) << "the means were not used";
    EXPECT_LT(most, 255);
  }
}

TEST(Delays, AreBookedOnTheLateRankWhileTheOthersWait) {
  const Stage stage(heavy_rank_trace(128, 77));
  EXPECT_NEAR(figure_of(stage.index, Figure::caused, heavy, {3ms, 4ms}), 127e-3, 1e-6);
  EXPECT_NEAR(figure_of(stage.index, Figure::caused, heavy, {3ms, 3500us}), 127e-3 / 2, 1e-6);
  EXPECT_EQ(figure_of(stage.index, Figure::caused, heavy, {1ms, 3ms}), 0);
  EXPECT_EQ(figure_of(stage.index, Figure::caused, ProcessId(3), stage.index.bounds()), 0);
}

TEST(Delays, AreInOrderAndAddUpToTheWaitingThatHasACause) {
  for (std::uint32_t seed = 1; seed < 20; ++seed) {
    const Stage stage(seed % 2 == 0 ? random_trace(seed, 60) : synthetic::halo_run(seed + 2, 30));
    Duration explained{};
    for (const analysis::Cause& cause : stage.analysis.causes) {
      explained += cause.origin.kind == analysis::Origin::Kind::unexplained ? 0s : cause.waiting;
    }
    Duration booked{};
    for (const analysis::Delays& delays : stage.analysis.delays) {
      booked += analysis::caused_within(delays, stage.index.bounds());
      for (std::size_t at = 1; at < delays.size(); ++at) {
        EXPECT_LE(delays[at - 1].range.end, delays[at].range.begin);
      }
    }
    EXPECT_GT(booked, 0s);
    EXPECT_EQ(booked, explained) << "seed " << seed;
  }
}

TEST(Delays, OfARankForWhichSomeoneAlwaysWaitsKeepTheirTimes) {
  analysis::DelayBuilder builder;
  for (int wait = 1000; wait > 0; --wait) {
    builder.add({wait * 1ms, (wait + 10) * 1ms}, wait > 500 ? 10ms : 1ms);
  }
  const analysis::Delays delays = std::move(builder).finish();
  EXPECT_EQ(delays.back().caused_so_far, 5500ms);
  EXPECT_NEAR(in_seconds(analysis::caused_until(delays, 480ms)), 0.475, 0.01);
}

TEST(Delays, StandOutInTheirColouringWhileTheVictimsRecede) {
  Stage stage(heavy_rank_trace(128, 77));
  stage.view.coloring = Coloring::delays;
  stage.view.rows = {};
  const Layout layout = stage.layout();
  const auto colour = [&](ProcessId id, Time time) {
    return colour_at(stage, {layout.scale().x_of(time), layout.row_of(id)->top});
  };
  EXPECT_EQ(colour(heavy, 3500us), light_theme().delay);
  EXPECT_GT(colour(heavy, 2ms).green(), 220U);
  EXPECT_GT(colour(ProcessId(3), 3500us).green(), 220U);
  EXPECT_TRUE(says(stage.draw(), "keeps 0 to 32+ ranks waiting"));
  EXPECT_TRUE(says(stage.draw(), "rank 77")) << "its line is too thin for every name";
}

TEST(Deadlock, ItsCycleLeadsFromEachBlockedCallToTheNext) {
  synthetic::TraceBuilder builder(4);
  for (int rank = 0; rank < 3; ++rank) {
    builder[rank].until((rank + 1) * 1ms).recv({.peer = (rank + 1) % 3}, never);
  }
  builder[3].recv({.peer = 0}, never);
  Stage stage(builder.kill(60s));
  const Chain cycle = cycle_of(stage.index).value();
  ASSERT_EQ(cycle.waits.links.size(), 3U);
  for (const analysis::WaitChain::Link& link : cycle.waits.links) {
    EXPECT_EQ(link.late.rank.index(), (link.call.rank.index() + 1) % 3);
  }
  stage.view = view_of(stage.index, cycle, stage.view);
  EXPECT_TRUE(says(stage.draw(), "each of 3 ranks waits for the next"));
  const auto crosses_rows = [](const Line& line) {
    return line.color == light_theme().critical_path && std::abs(line.to.y - line.from.y) > 20;
  };
  EXPECT_EQ(std::ranges::count_if(all_of<Line>(stage.draw()), crosses_rows), 3);
  EXPECT_FALSE(cycle_of(Stage(barrier_trace(Timing::exact)).index));
}

TEST(TwoRuns, TheShorterOneEndsEarlyOnTheScaleOfTheLonger) {
  Stage stage(barrier_trace(Timing::exact));
  stage.surface.beside = stage.view.time.length() * 2;
  EXPECT_EQ(stage.layout().plot().width(), 500);
  EXPECT_TRUE(says(stage.draw(), "50% shorter"));
  stage.surface.beside = stage.view.time.length() / 2;
  EXPECT_EQ(stage.layout().plot().width(), 1000);
  EXPECT_FALSE(says(stage.draw(), "shorter"));
}

TEST(Rows, AHostLosesItsDomainButAnAddressStaysWhole) {
  model::Trace trace = heavy_rank_trace(64, 0);
  trace.definitions.hosts[model::HostId(0)].name = "10.0.0.7";
  trace.definitions.hosts[model::HostId(1)].name = "n1.example.org";
  Stage stage(std::move(trace));
  stage.view.rows.folding = Folding::host;
  const Scene scene = stage.draw();
  EXPECT_TRUE(says(scene, "10.0.0.7"));
  EXPECT_TRUE(says(scene, "n1"));
  EXPECT_FALSE(says(scene, "example"));
}

}  // namespace
}  // namespace landfall::scene
