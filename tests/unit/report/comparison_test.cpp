#include "analysis/compare/comparison.hpp"

#include <gmock/gmock.h>

#include "report/text/circumstances.hpp"
#include "report/text/report.hpp"
#include "report/text/scaling.hpp"
#include "tests/support/trace_builder.hpp"

namespace landfall::analysis {
namespace {

using namespace model;
using namespace std::chrono_literals;
using synthetic::TraceBuilder;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

struct Side {
  explicit Side(Trace source)
      : trace(std::move(source)),
        analysis(analyse(trace)),
        statistics(gather_statistics(trace, analysis.matching, analysis.split)) {}

  AnalysedRun run() const { return {trace, analysis, statistics}; }

  Trace trace;
  Analysis analysis;
  Statistics statistics;
};

Comparison compare_traces(Trace a, Trace b) {
  return compare(Side(std::move(a)).run(), Side(std::move(b)).run());
}

Trace gathers(int ranks, Duration init, Duration gather) {
  TraceBuilder builder(static_cast<std::size_t>(ranks));
  builder.run().library = "Open MPI 4.1.4";
  builder.place(2, 4);
  for (int rank = 0; rank < ranks; ++rank) {
    builder[rank].call("MPI_Init", init).barrier(init + 6ms);
    builder[rank].collective("MPI_Gather", init + 6ms + gather).call("MPI_Finalize", 1s);
  }
  return builder.finish();
}

/// A barrier from each of these places.
Trace barriers(const std::vector<Site>& sites) {
  TraceBuilder builder(1);
  for (std::uint32_t index = 1; index <= sites.size(); ++index) {
    builder[0].line(index).barrier(index * 1ms);
  }
  Trace trace = builder.finish();
  for (Site& site : trace.definitions.sites) {
    site = sites.at(site.line - 1);
  }
  return trace;
}

std::vector<std::string> site_pairs(const std::vector<Site>& a, const std::vector<Site>& b) {
  std::vector<std::string> pairs;
  const Trace in_a = barriers(a);
  const Trace in_b = barriers(b);
  for (const CallChange& change : compare_traces(in_a, in_b).sites) {
    pairs.push_back(report::site_label(in_a, change.site_a) + " = " +
                    report::site_label(in_b, change.site_b));
  }
  return pairs;
}

std::vector<std::string> texts(const std::vector<Difference>& differences) {
  std::vector<std::string> result;
  result.reserve(differences.size());
  for (const Difference& row : differences) {
    result.push_back(row.name + ": " + row.a.value_or("-") + " / " + row.b.value_or("-"));
  }
  return result;
}

std::vector<std::string> changed_circumstances(const Trace& a, const Trace& b) {
  return texts(report::changed_circumstances(a, b, compare_traces(a, b)));
}

TEST(Comparison, PutsTheLargestChangeFirstInEitherDirection) {
  const Comparison comparison = compare_traces(gathers(2, 1ms, 24ms), gathers(2, 1ms, 4ms));
  EXPECT_EQ(comparison.calls.back().change(), 0ms);
  EXPECT_EQ(std::chrono::abs(comparison.calls.front().change()), 40ms);
}

TEST(Comparison, JudgesSpeedWithoutInitAndFinalize) {
  const Comparison comparison = compare_traces(gathers(2, 500ms, 4ms), gathers(2, 1ms, 9ms));
  EXPECT_NEAR(comparison.slowdown.value(), 0.5, 1e-9);
}

TEST(Comparison, FindsNoDifferenceBetweenEqualRuns) {
  const Trace run = gathers(4, 1ms, 4ms);
  EXPECT_TRUE(compare_traces(run, run).settings.empty() && changed_circumstances(run, run).empty());
  EXPECT_TRUE(report::caveats(run, run).empty());
}

TEST(Comparison, WarnsOfSumsOverDifferentNumbersOfRanks) {
  const Trace a = gathers(2, 1ms, 4ms);
  const Trace b = gathers(4, 1ms, 4ms);
  EXPECT_THAT(changed_circumstances(a, b), Contains("ranks: 2 / 4"));
  EXPECT_THAT(report::caveats(a, b), ElementsAre(HasSubstr("per rank")));
}

TEST(Comparison, ListsOnlySettingsWhoseValuesDiffer) {
  Trace a = gathers(2, 1ms, 4ms);
  Trace b = a;
  a.run.settings = {{"same", "1"}, {"changed", "0"}, {"as_chosen", "5"}};
  b.run.settings = {{"same", "1"}, {"changed", "1"}, {"new", "x"}};
  a.run.in_force = {{"yield", "0"}, {"btl_vader_eager_limit", "4096"}};
  b.run.in_force = {{"yield", "1"}, {"as_chosen", "5"}};
  EXPECT_THAT(texts(compare_traces(a, b).settings),
              ElementsAre("changed: 0 / 1", "new: - / x", "yield: 0 / 1"));
}

TEST(Comparison, ClaimsNoDefaultsForATraceThatRecordsNoSettings) {
  Trace a = gathers(2, 1ms, 4ms);
  Trace b = a;
  a.run.settings = {{"btl", "tcp"}};
  b.run = {};
  const Comparison comparison = compare_traces(a, b);
  EXPECT_TRUE(comparison.settings.empty());
  EXPECT_THAT(report::caveats(a, b), Contains("B does not record its settings."));
}

TEST(Comparison, SeesAnotherOrderOfRanksAndOfLateHosts) {
  const Trace a = gathers(16, 1ms, 4ms);
  Trace round_robin = a;
  for (const Rank rank : a.ranks.ids()) {
    round_robin.ranks[rank].placement.host = HostId(rank.index() % 8);
  }
  EXPECT_THAT(changed_circumstances(a, round_robin),
              Contains("rank order: in blocks by host / round-robin over hosts"));
  Trace swapped = a;
  std::swap(swapped.definitions.hosts[HostId(6)], swapped.definitions.hosts[HostId(7)]);
  EXPECT_THAT(changed_circumstances(a, swapped), ElementsAre("host of rank 12: node6 / node7"));
}

TEST(Comparison, ShowsBindingByGroupsOfRanks) {
  const Trace a = gathers(2, 1ms, 4ms);
  Trace b = a;
  b.ranks[Rank(0)].placement.allowed_cpus = {0};
  b.ranks[Rank(1)].placement.allowed_cpus = {1, 2, 5};
  EXPECT_THAT(changed_circumstances(a, b),
              Contains("binding: CPUs 0-3 / rank 0: CPU 0; rank 1: CPUs 1-2,5"));
}

TEST(Comparison, TellsFindingsThatCameWentAndStayed) {
  using findings::Kind;
  Side a(gathers(2, 1ms, 4ms));
  Side b(gathers(2, 1ms, 4ms));
  a.analysis.findings = {{.kind = Kind::late_sender}, {.kind = Kind::deadlock}};
  b.analysis.findings = {{.kind = Kind::oversubscription}, {.kind = Kind::late_sender}};
  std::vector<std::string_view> changes;
  for (const FindingChange& change : compare(a.run(), b.run()).findings) {
    changes.push_back(report::change_name(change));
  }
  EXPECT_THAT(changes, ElementsAre("came", "stayed", "went"));
}

TEST(Comparison, EachRowOfCallSitesHasItsOwnCallWhateverItsLabelEndsIn) {
  const Side run(barriers({{"ff", "a.c", 10, "app", 100}, {"f", "a.c", 10, "app", 200}}));
  const report::Table sites =
      report::changes(run.run(), run.run(), compare(run.run(), run.run()), report::all_rows).back();
  ASSERT_EQ(sites.calls.size(), 2);
  for (std::size_t row = 0; row < 2; ++row) {
    const SiteId site = run.trace.caller_of(sites.calls[row]);
    EXPECT_EQ(sites.rows[row].front(),
              "MPI_Barrier at " + run.trace.definitions.sites[site].label());
  }
}

TEST(SitePairing, FollowsCallsThatAnEditMovedOntoEachOthersLines) {
  EXPECT_THAT(site_pairs({{"f", "/v1/a.c", 10, "app", 100}, {"f", "/v1/a.c", 12, "app", 120}},
                         {{"f", "/v2/a.c", 12, "app", 100}, {"f", "/v2/a.c", 14, "app", 120}}),
              UnorderedElementsAre("f (a.c:10) = f (a.c:12)", "f (a.c:12) = f (a.c:14)"));
}

TEST(SitePairing, LeavesANewCallAloneAndPairsTheOthersByLine) {
  EXPECT_THAT(site_pairs({{"f", "a.c", 10, "app", 100}},
                         {{"f", "a.c", 5, "app", 100}, {"f", "a.c", 10, "app", 140}}),
              UnorderedElementsAre("f (a.c:10) = f (a.c:10)", " = f (a.c:5)"));
}

TEST(SitePairing, PairsABuildWithDebugInformationWithOneWithout) {
  EXPECT_THAT(site_pairs({{"f", "a.c", 10, "app", 100}, {"g", "a.c", 20, "app", 200}},
                         {{"g", "", 0, "app", 16}, {"f", "", 0, "app", 32}}),
              UnorderedElementsAre("f (a.c:10) = f (app+0x20)", "g (a.c:20) = g (app+0x10)"));
}

TEST(SitePairing, DoesNotGuessBetweenDifferentFunctions) {
  EXPECT_THAT(site_pairs({{"f", "a.c", 10, "app", 100}}, {{"g", "a.c", 30, "app", 300}}),
              UnorderedElementsAre("f (a.c:10) = ", " = g (a.c:30)"));
}

TEST(RunDescription, GivesTheBindingOfRanksThatWereNotSelectedToo) {
  Trace trace = gathers(2, 1ms, 4ms);
  trace.ranks[Rank(1)].placement.allowed_cpus = {7};
  trace.ranks[Rank(1)].selected = false;
  EXPECT_THAT(report::describe_run(trace),
              Contains(testing::FieldsAre("binding", "rank 0: CPUs 0-3; rank 1: CPU 7")));
}

/// Each of 20 steps shares 80 ms of work, and then gathers for 1 ms a rank.
Trace strong_scaling(int ranks) {
  TraceBuilder builder(static_cast<std::size_t>(ranks));
  for (int rank = 0; rank < ranks; ++rank) {
    synthetic::ThreadBuilder& thread = builder[rank].call("MPI_Init", 0ms);
    for (int step = 0; step < 20; ++step) {
      thread.compute(80ms / ranks)
          .path("main:1 > report:2")
          .collective("MPI_Allgather", thread.now() + ranks * 1ms);
    }
    thread.call("MPI_Finalize", thread.now());
  }
  return builder.finish();
}

TEST(Comparison, OfTwoSizesGivesTheSpeedUpAndNamesWhatDidNotScale) {
  const Side small(strong_scaling(2));
  const Side large(strong_scaling(8));
  for (const auto& [a, b] :
       {std::pair(small.run(), large.run()), std::pair(large.run(), small.run())}) {
    const Comparison comparison = compare(a, b);
    const Scaling scaling = comparison.scaling.value_or(Scaling());
    EXPECT_NEAR(scaling.speed_up, 42.0 / 18, 1e-6);
    EXPECT_NEAR(scaling.efficiency(), 42.0 / 18 / 4, 1e-6);
    EXPECT_NEAR(scaling.speed_up_of_steps.value_or(0), 42.0 / 18, 1e-6);
    // The Allgather's growth is all of the 42% that is lost.
    EXPECT_THAT(
        report::unscaled(a, b, comparison, 5).rows,
        ElementsAre(ElementsAre(HasSubstr("MPI_Allgather"), testing::_, testing::_, "42%")));
    EXPECT_THAT(report::step_changes(a, b, comparison).rows,
                Contains(ElementsAre("count", "20", "20", "")));
  }
  EXPECT_FALSE(compare(small.run(), small.run()).scaling);
}

/// Each step reduces at `path`, which may be empty.
Trace loop_of(int steps, const std::string& path) {
  TraceBuilder builder(2);
  for (int rank = 0; rank < 2; ++rank) {
    synthetic::ThreadBuilder& thread = builder[rank].call("MPI_Init", 0ms);
    for (int step = 0; step < steps; ++step) {
      thread.compute(5000ms / steps);
      if (!path.empty()) {
        thread.path(path);
      }
      thread.collective("MPI_Allreduce", thread.now() + 10us);
    }
    thread.call("MPI_Finalize", thread.now());
  }
  return builder.finish();
}

bool are_one_loop(Trace a, Trace b) {
  return compare(Side(std::move(a)).run(), Side(std::move(b)).run()).is_same_loop;
}

TEST(Comparison, TakesStepsForOneLoopIfTheirCountsOrTheirPlacesAgree) {
  EXPECT_TRUE(are_one_loop(loop_of(500, "main:10"), loop_of(500, "main:12")));
  EXPECT_TRUE(are_one_loop(loop_of(5, "main:10"), loop_of(500, "main:10")));
  EXPECT_FALSE(are_one_loop(loop_of(5, "main:10"), loop_of(500, "main:12")));
  EXPECT_FALSE(are_one_loop(loop_of(5, ""), loop_of(500, "")));
}

}  // namespace
}  // namespace landfall::analysis
