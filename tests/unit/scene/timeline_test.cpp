// What a frame shows, and what it must not claim.
#include <gtest/gtest.h>

#include "report/exports/svg.hpp"
#include "report/text/item_description.hpp"
#include "scene/arrival_curve.hpp"
#include "scene/handover.hpp"
#include "scene/pick.hpp"
#include "scene/picture.hpp"
#include "scene/search.hpp"
#include "scene/time_shares.hpp"
#include "tests/support/halo_run.hpp"
#include "tests/support/sampled_run.hpp"
#include "tests/unit/scene/stage.hpp"

namespace landfall::scene {
namespace {

using namespace model;
using namespace std::chrono_literals;
using synthetic::TraceBuilder;

constexpr RequestRef first_receive{Rank(1), RequestId(0)};
constexpr CallRef barrier_on_0{Rank(0), CallId(5)};

/// The times of the marks of one kind on a rank's row, to the nearest 10 us.
std::vector<Time> marks_on(const Stage& stage, Rank rank, Symbol symbol) {
  const Layout layout = stage.layout();
  const Row& row = *layout.row_of(process_of(rank));
  std::vector<Time> times;
  for (const Mark& mark : all_of<Mark>(stage.draw())) {
    if (mark.symbol == symbol && Box{gutter_width, row.top, 1e6, row.bottom}.contains(mark.at)) {
      times.push_back((layout.scale().time_at(mark.at.x) + 5us) / 10us * 10us);
    }
  }
  return times;
}

std::string detail_of(const Stage& stage, const Item& item, std::string_view name) {
  for (const report::Detail& detail : report::describe(stage.index, item).details) {
    if (detail.name == name) {
      return detail.value;
    }
  }
  return {};
}

TEST(Timeline, MarksExactCompletionsOnTheLanesAndInsideTheCall) {
  const Stage stage(barrier_trace(Timing::exact));
  const std::vector<Time> completions{2ms, 3ms, 4ms, 5ms};
  EXPECT_EQ(marks_on(stage, Rank(1), Symbol::dot), completions);
  EXPECT_EQ(marks_on(stage, Rank(1), Symbol::up), completions);
  EXPECT_TRUE(says(stage.draw(), "MPI_Barrier · app.c:58"));
  EXPECT_EQ(detail_of(stage, first_receive, "completed"),
            "at 2.00 ms, inside MPI_Barrier (app.c:58)");
  EXPECT_EQ(detail_of(stage, first_receive, "reported"), "6 ms later, by MPI_Waitall (app.c:60)");
}

TEST(Timeline, DrawsNoCompletionThatWasOnlyReported) {
  const Stage stage(barrier_trace(Timing::reported));
  for (const Symbol symbol : {Symbol::dot, Symbol::ring, Symbol::up}) {
    EXPECT_TRUE(marks_on(stage, Rank(1), symbol).empty());
  }
  EXPECT_TRUE(says(stage.draw(), "not when they happened"));
  EXPECT_EQ(detail_of(stage, first_receive, "completed"), "the trace does not show when");
  const Scene curve = draw_arrivals(count_arrivals(stage.index, Rank(1), stage.view.time),
                                    {900, 200}, light_theme());
  EXPECT_TRUE(says(curve, "does not show when 4 of these"));
  EXPECT_EQ(count_arrivals(stage.index, Rank(1), stage.view.time).completed.back(), 0U);
}

TEST(Timeline, APendingReceiveDoesNotMakeReportedCompletionsTrue) {
  Trace trace = barrier_trace(Timing::reported);
  Requests& requests = trace.ranks[Rank(1)].requests;
  requests.traits[RequestId(3)].outcome = Outcome::pending;
  requests.reported_in[RequestId(3)] = {};
  requests.completed[RequestId(3)] = never;
  const Stage stage(std::move(trace));
  const Scene curve = draw_arrivals(count_arrivals(stage.index, Rank(1), stage.view.time),
                                    {900, 200}, light_theme());
  EXPECT_TRUE(says(curve, "when 3 of these"));
  EXPECT_TRUE(std::ranges::none_of(
      all_of<Label>(curve), [](const Label& label) { return label.text == "really completed"; }));
}

TEST(Timeline, DrawsABoundedCompletionAsARingAtItsLatestTime) {
  const Stage stage(barrier_trace(Timing::bounded));
  EXPECT_TRUE(marks_on(stage, Rank(1), Symbol::dot).empty());
  EXPECT_EQ(marks_on(stage, Rank(1), Symbol::ring).back(), 7ms);
  EXPECT_TRUE(
      detail_of(stage, first_receive, "completed").starts_with("between 1.20 ms and 7.00 ms"));
}

TEST(Timeline, TheMinimapStacksTheSharesOfTime) {
  TraceBuilder builder(2);
  builder[0].call("MPI_File_read", 10ms);
  builder[1].call("MPI_File_read", 5ms).until(9ms).call("MPI_File_read", 10ms);
  const Stage stage(builder.finish());
  const auto filled_lines_at = [&stage](std::size_t x) {
    const std::vector<Strip> strips = all_of<Strip>(stage.draw());
    return std::count_if(strips.begin(), strips.end(), [&](const Strip& strip) {
      return strip.box.bottom <= stage.layout().minimap().bottom &&
             strip.cells.at(x) == light_theme().of(Category::file);
    });
  };
  EXPECT_EQ(filled_lines_at(250), stage.layout().minimap().height());
  EXPECT_EQ(filled_lines_at(750), stage.layout().minimap().height() / 2);
}

TEST(Timeline, AnOpenedRankShowsItsEpochsAndTransfersUntilTheyAreComplete) {
  TraceBuilder builder(2);
  const synthetic::Message target{
      .peer = 1, .communicator = builder.communicator({0, 1}, "grid", ContextKind::window)};
  const auto lock = builder[0].call("MPI_Win_lock", 1ms).begins(AccessKind::exclusive_lock, target);
  const auto first = builder[0].call("MPI_Put", 2ms).begins(AccessKind::put, target);
  const auto second = builder[0].call("MPI_Put", 3ms).begins(AccessKind::put, target);
  builder[0].until(9ms).call("MPI_Win_unlock", 10ms).ends(first).ends(second).ends(lock);
  const Stage stage(builder.finish());
  EXPECT_TRUE(says(stage.draw(), "exclusive lock on rank 1"));
  EXPECT_TRUE(says(stage.draw(), "2 puts, 16 B → rank 1"));

  const Layout layout = stage.layout();
  const Box lane = layout.bands_of(*layout.row_of(process_of(Rank(0)))).back().box;
  const Item item = pick(layout, {layout.scale().x_of(5ms), (lane.top + lane.bottom) / 2});
  EXPECT_EQ(std::get<Span>(item).range, (TimeRange{1ms, 10ms}));
}

TEST(Timeline, AFindingAboutALockOpensTheRanksThatAskForIt) {
  TraceBuilder builder(2);
  const synthetic::Message target{.communicator =
                                      builder.communicator({0, 1}, "", ContextKind::window)};
  const auto held = builder[1].call("MPI_Win_lock", 1us).begins(AccessKind::exclusive_lock, target);
  builder[1].until(50ms).call("MPI_Win_unlock", 51ms).ends(held);
  const auto asked =
      builder[0].until(1ms).call("MPI_Win_lock", 51ms).begins(AccessKind::shared_lock, target);
  builder[0].call("MPI_Win_unlock", 52ms).ends(asked).compute(50ms);
  Stage stage(builder.finish());
  stage.view = view_of(stage.index, Evidence(), stage.view);
  EXPECT_TRUE(says(stage.draw(), "exclusive lock on rank 0"));
  EXPECT_TRUE(says(stage.draw(), "shared lock on rank 0"));
}

TEST(Timeline, OpensBetweenInitAndFinalize) {
  const Stage stage(barrier_trace(Timing::exact));
  EXPECT_EQ(stage.view.time, (TimeRange{415us, 9085us}));
}

TEST(Timeline, ASelectedCollectiveLightsUpOnAllRanksAndNamesTheLast) {
  Stage stage(barrier_trace(Timing::exact));
  const auto outlines = [&stage] {
    const std::vector<Rect> rects = all_of<Rect>(stage.draw());
    return std::count_if(rects.begin(), rects.end(), [&](const Rect& rect) {
      return rect.fill == Fill::outline && rect.box.top > stage.layout().row_of(ProcessId(1))->top;
    });
  };
  EXPECT_EQ(outlines(), 0);
  stage.view.selected = barrier_on_0;
  EXPECT_EQ(outlines(), 1);
  EXPECT_TRUE(says(stage.draw(), "rank 1 arrives last"));
}

TEST(Timeline, BlamesNoRankThatCameToACollectiveWhileAnotherIsMissing) {
  TraceBuilder builder(3);
  builder[0].until(1ms).barrier(never);
  builder[1].until(2ms).barrier(never);
  builder[2].recv({.peer = 0}, never);
  Stage stage(builder.kill(10ms));
  stage.view.selected = CallRef{Rank(0), CallId(0)};
  EXPECT_FALSE(says(stage.draw(), "arrives last"));
  EXPECT_TRUE(says(stage.draw(), "2 of 3 ranks seen to arrive"));
  EXPECT_EQ(detail_of(stage, stage.view.selected, "seen to arrive"),
            "2 of 3 ranks; of those, rank 1 last");
}

TEST(Timeline, DoesNotTakeTheEndOfTheLoadedPartForTheEndOfTheRecord) {
  TraceBuilder builder(2);
  builder[1].wait({builder[1].irecv({.peer = 0}, never)}, never);
  Trace trace = builder.kill(10ms);
  EXPECT_EQ(detail_of(Stage(trace), first_receive, "completed"),
            "not seen before the record ended");
  trace.duration = 20ms;
  const Stage part(std::move(trace));
  EXPECT_EQ(detail_of(part, first_receive, "completed"), "not seen within the loaded part");
  EXPECT_EQ(detail_of(part, first_receive, "other side"), "not in the loaded part");
}

TEST(Timeline, SaysWhenACallHasMoreRequestsThanAreListed) {
  const auto requests_of_waitall = [](std::size_t count) {
    TraceBuilder builder(2);
    std::vector<synthetic::Handle> requests(count);
    std::generate(requests.begin(), requests.end(),
                  [&builder] { return builder[0].isend({.peer = 1}, 1ms); });
    builder[0].wait(requests, 2ms);
    return detail_of(Stage(builder.finish()), CallRef{Rank(0), CallId(count)}, "requests");
  };
  EXPECT_EQ(requests_of_waitall(100), "100");
  EXPECT_EQ(requests_of_waitall(101), "more than 100");
}

TEST(Timeline, StopsDrawingWhenAskedTo) {
  const Stage stage(barrier_trace(Timing::exact));
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(draw_timeline(stage.layout(), {.stop = stop.get_token()}), Cancelled);
}

TEST(TimeShares, NameFinalizeOnlyIfTheRunGotThere) {
  const auto names_finalize = [](Trace trace) {
    const Stage stage(std::move(trace));
    const TimeShares shares(stage.index, {}, stage.view.time);
    return says(shares.draw({400, 400}, light_theme()), "to Finalize");
  };
  TraceBuilder hung(1);
  hung[0].call("MPI_Init", 1ms).until(2ms).recv({}, never);
  EXPECT_FALSE(names_finalize(hung.kill(10ms)));
  EXPECT_TRUE(names_finalize(barrier_trace(Timing::exact)));
}

TEST(TimeShares, SetSleepApartFromComputing) {
  synthetic::SampledRun run(1);
  run.builder[0].call("MPI_Init", 0ms);
  run.run(0, "solve", 70ms);
  run.spend(0, {.activity = Sample::Activity::asleep}, 30ms).call("MPI_Finalize", 100ms);
  const Stage stage(run.finish());
  const Scene scene = TimeShares(stage.index,
                                 analysis::gather_statistics(stage.trace, stage.analysis.matching,
                                                             stage.analysis.split),
                                 stage.index.bounds())
                          .draw({400, 400}, light_theme());
  EXPECT_TRUE(says(scene, "asleep") && says(scene, "30%") && says(scene, "70%"));
}

TEST(Timeline, SaysWhatAKilledJobLeftUnfinished) {
  TraceBuilder builder(3);
  const synthetic::Handle request = builder[0].irecv({.peer = 1}, never);
  builder[0].wait({request}, never);
  builder[1].polls(5000, 1ms, 4ms).pause(1ms).recv({.peer = 0}, never);
  builder.process(2).ending = Ending::missing;
  Trace trace = builder.kill(10ms);
  trace.ranks[Rank(2)] = {.ending = Ending::missing};
  const Stage stage(std::move(trace));
  EXPECT_TRUE(says(stage.draw(), "MPI_Wait (unfinished)"));
  EXPECT_TRUE(says(stage.draw(), "MPI_Test × 5,000"));
  EXPECT_TRUE(says(stage.draw(), "no record of this rank"));
  EXPECT_TRUE(says(stage.draw(), "tracer pause"));
  EXPECT_TRUE(marks_on(stage, Rank(0), Symbol::dot).empty());
  EXPECT_TRUE(detail_of(stage, CallRef{Rank(0), CallId(1)}, "length").starts_with("at least"));
}

TEST(Timeline, DoesNotCallUnrecordedTimeComputing) {
  TraceBuilder builder(1);
  builder[0].barrier(1ms).until(9ms).barrier(10ms);
  Trace trace = builder.finish();
  trace.ranks[Rank(0)].recording_off = {{1ms, 9ms}};
  Stage stage(std::move(trace));
  stage.surface.legend = false;
  EXPECT_TRUE(says(stage.draw(), "recording off"));
  EXPECT_FALSE(says(stage.draw(), "computing"));
}

TEST(Timeline, ShowsTheNestedRegionsOfAProcessOutsideMpi) {
  Trace trace{.duration = 10ms, .loaded = {0ms, 10ms}};
  const RegionId outer = trace.definitions.regions.add({"main"});
  const RegionId inner = trace.definitions.regions.add({"solve"});
  Process process{.name = "gpu", .recorded = {0ms, 10ms}};
  process.threads.add({.levels = {{{0ms}, {10ms}, {outer}}, {{2ms}, {6ms}, {inner}}}});
  trace.other_processes.push_back(process);
  const Stage stage(std::move(trace));
  const Layout layout = stage.layout();
  const Box second_level = layout.bands_of(*layout.row_of(ProcessId(0))).at(1).box;
  EXPECT_TRUE(says(stage.draw(), "solve"));
  EXPECT_EQ(report::describe(stage.index, pick(layout, second_level.middle())).title,
            "solve on gpu");
}

TEST(Timeline, DrawsATraceWithNothingInIt) {
  const Stage stage{Trace()};
  EXPECT_TRUE(says(draw_picture(stage.index, {}), "no MPI ranks"));
  EXPECT_FALSE(is_something(pick(stage.layout(), {400, 200})));
}

TEST(Rows, OpenIntoThreads) {
  TraceBuilder builder(1);
  builder[0].call("MPI_File_read", 4ms).call("MPI_File_read", 10ms);
  builder.thread(0, 1).until(2ms).call("MPI_File_write", 8ms);
  Stage stage(builder.finish());
  EXPECT_TRUE(says(stage.draw(), "MPI_File_write"));
  stage.view.opened.clear();
  EXPECT_FALSE(says(stage.draw(), "MPI_File_write"));
  EXPECT_TRUE(says(stage.draw(), "only its main thread"));
}

TEST(Rows, AreGroupedByHostAndLeaveOutWhatWasNotLoaded) {
  Trace trace = synthetic::halo_run(5, 1);
  const HostId other = trace.definitions.hosts.add({"other"});
  trace.ranks[Rank(1)].placement.host = other;
  trace.ranks[Rank(3)].placement.host = other;
  trace.ranks[Rank(4)] = {.selected = false};
  const Stage stage(std::move(trace));
  EXPECT_EQ(stage.index.order(),
            (std::vector{ProcessId(0), ProcessId(2), ProcessId(1), ProcessId(3)}));
  EXPECT_TRUE(says(stage.draw(), "1 rank not loaded"));
}

TEST(Rows, ThatAreFittedAllShowTheSameDetail) {
  Stage stage(synthetic::halo_run(64, 1));
  stage.surface.size.height += 64 * 5.2 - stage.layout().plot().height();
  const Layout layout = stage.layout();
  for (const Row& row : layout.visible_rows()) {
    EXPECT_EQ(row.height(), 5);
  }
}

TEST(Rows, ThousandsFitOneScreenAndEachCanBePicked) {
  Stage stage(synthetic::halo_run(3000, 1));
  stage.view.rows.folding = Folding::none;
  const Layout layout = stage.layout();
  EXPECT_EQ(layout.scroll_limit(), 0);
  EXPECT_TRUE(says(stage.draw(), "Each line is the mean of"));
  std::set<ProcessId> picked;
  for (int step = 0; step < layout.plot().height() * 16; ++step) {
    picked.insert(process_of(pick(layout, {10, layout.plot().top + step / 16.0})));
  }
  picked.erase(ProcessId());
  EXPECT_EQ(picked.size(), 3000U);
}

TEST(Rows, ThinOutLanesThatOutnumberThePixelsAndSaySo) {
  TraceBuilder builder(2);
  std::array<std::vector<synthetic::Handle>, 2> requests;
  for (int message = 0; message < 20'000; ++message) {
    requests[0].push_back(builder[0].isend({.peer = 1}, 30ms + message * 1us));
    requests[1].push_back(builder[1].irecv({.peer = 0}, 30ms + message * 1us));
  }
  builder[0].wait(requests[0], 60ms);
  builder[1].wait(requests[1], 60ms);
  const Scene scene = Stage(builder.finish()).draw();
  EXPECT_TRUE(says(scene, "1 lane in"));
  EXPECT_TRUE(says(scene, "Zoom in for arrows"));
  EXPECT_LT(scene.shapes.size(), 5000U);
}

TEST(Picture, KeepsTheReceiversLanesWhenOnlyOneRankHasRoom) {
  const Stage stage(barrier_trace(Timing::exact));
  const Scene scene = draw_picture(
      stage.index, {.width = 1200, .height = 200, .finding = &stage.analysis.findings.at(0)});
  EXPECT_TRUE(says(scene, "receives ← 0"));
  EXPECT_FALSE(says(scene, "sends → 1"));
}

TEST(Following, RunsFromTheSendingCallToTheReportingOneAndBack) {
  const Stage stage(barrier_trace(Timing::exact));
  const Item isend = CallRef{Rank(0), CallId(1)};
  const Item waitall = CallRef{Rank(1), CallId(6)};
  const Item send = RequestRef{Rank(0), RequestId(0)};
  EXPECT_EQ(follow(stage.index, isend, Direction::forward), Item(first_receive));
  EXPECT_EQ(follow(stage.index, first_receive, Direction::forward), waitall);
  EXPECT_EQ(follow(stage.index, waitall, Direction::backward), send);
  EXPECT_EQ(follow(stage.index, send, Direction::backward), isend);
  EXPECT_EQ(follow(stage.index, barrier_on_0, Direction::backward),
            Item(CallRef{Rank(1), CallId(5)}));
}

TEST(Search, StepsThroughMatchesInTimeAndWrapsAround) {
  const Stage stage(barrier_trace(Timing::exact));
  const Match first = search(stage.index, "APP.C:58", {}, 0ms, Direction::forward);
  const Match second = search(stage.index, "barrier", first.item, 0ms, Direction::forward);
  EXPECT_EQ(first.item, Item(barrier_on_0));
  EXPECT_EQ(std::pair(second.number, second.count), std::pair(2UL, 2UL));
  EXPECT_EQ(search(stage.index, "barrier", second.item, 0ms, Direction::forward).item, first.item);
  EXPECT_EQ(search(stage.index, "barrier", first.item, 0ms, Direction::backward).item, second.item);
  EXPECT_EQ(search(stage.index, "rank 1", {}, 0ms, Direction::forward).item, Item(ProcessId(1)));
  EXPECT_EQ(search(stage.index, "rank 2", {}, 0ms, Direction::forward).count, 0U);
}

TEST(Ruler, UsesRoundStepsInOneUnit) {
  const Ruler ruler = ruler_for({{240ms, 300ms}, 0, 1000});
  ASSERT_EQ(ruler.ticks.size(), 7U);
  EXPECT_EQ(ruler.ticks[1].label, "250 ms");
  EXPECT_EQ(ruler_for({{0s, 2s}, 0, 1000}).ticks[1].label, "0.2 s");
}

TEST(Ruler, CountsFromAnOriginFarIntoALongRun) {
  const Ruler ruler = ruler_for({{3600s + 1020us, 3600s + 1100us}, 0, 1000});
  EXPECT_EQ(ruler.origin, "3600.0010 s");
  EXPECT_EQ(ruler.ticks.front().label, "+20 us");
}

TEST(Zoom, KeepsThePivotAtItsPixelAndStopsAtTheLimits) {
  EXPECT_EQ(zoomed({0ms, 100ms}, 20ms, 0.5), (TimeRange{10ms, 60ms}));
  EXPECT_EQ(zoomed({0ns, 100ns}, 50ns, 1e-6).length(), shortest_view);
  EXPECT_EQ(confined({-5ms, 5ms}, {0ms, 100ms}), (TimeRange{0ms, 10ms}));
  EXPECT_EQ(confined({-5ms, 500ms}, {0ms, 100ms}), (TimeRange{0ms, 100ms}));
}

TEST(Handover, KeepsASceneAndRefusesACutOne) {
  const Scene scene = Stage(barrier_trace(Timing::exact)).draw();
  const std::string bytes = pack(scene);
  EXPECT_EQ(report::svg_of(unpack(bytes)), report::svg_of(scene));
  EXPECT_THROW(unpack(bytes.substr(0, bytes.size() - 1)), std::runtime_error);
  EXPECT_THROW(unpack(bytes.substr(1)), std::runtime_error);
}

}  // namespace
}  // namespace landfall::scene
