#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "report/merged_rows.hpp"
#include "report/text/open_calls.hpp"
#include "report/text/time_tree.hpp"
#include "tests/support/sampled_run.hpp"
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

using report::Extent;

/// `depth` frames, of which only the innermost differs with `number`.
std::vector<Site> numbered_stack(std::size_t depth, std::uint32_t number) {
  std::vector<Site> frames(depth, {.function = "descend", .file = "app.c", .line = 1});
  frames.back() = {.function = "leaf", .file = "app.c", .line = 2 + number};
  return frames;
}

/// Three ranks meet at thousands of places. Before each, one of them runs a function of its own.
Trace run_with_many_places(std::uint32_t seed) {
  constexpr int size = 3;
  std::mt19937 random(seed);
  const std::size_t depth = 1 + random() % 30;
  SampledRun run(size);
  for (std::uint32_t place = 0; place < 2200; ++place) {
    const auto late = static_cast<int>(random() % size);
    const auto work = std::chrono::milliseconds(1 + random() % 3);
    const Time end = run.run(late, "kernel" + std::to_string(place), work).now() + 10us;
    const char* name = random() % 2 == 0 ? "MPI_Barrier" : "MPI_Allreduce";
    const PathId path = run.builder[0].path(numbered_stack(depth, place)).current_path();
    for (int rank = 0; rank < size; ++rank) {
      run.builder[rank].path(path).collective(name, end, {.bytes = 8});
    }
  }
  return run.finish();
}

/// `figures_of` gives a row's figures by name, of which each must have the same sum in both
/// extents.
template <class List, class FiguresOf>
void expect_merged_with_equal_sums(const List& list, const FiguresOf& figures_of) {
  std::map<Extent, std::map<std::string, std::int64_t>> sums;
  for (const Extent extent : {Extent::bounded, Extent::all}) {
    std::size_t merged = 0;
    for (const auto& listed : list(extent)) {
      merged += listed.merged;
      sums[extent]["rows"] += std::max<std::int64_t>(1, static_cast<std::int64_t>(listed.merged));
      for (const auto& [name, figure] : figures_of(listed.row)) {
        sums[extent][name] += figure;
      }
    }
    EXPECT_EQ(merged > 0, extent == Extent::bounded);
  }
  EXPECT_EQ(sums[Extent::bounded], sums[Extent::all]);
}

using NamedFigures = std::map<std::string, std::int64_t>;

NamedFigures figures_of_calls(const std::string& name, const CallTotals& totals) {
  return {{name + " count", static_cast<std::int64_t>(totals.count)},
          {name + " bytes", static_cast<std::int64_t>(totals.bytes)},
          {name + " time", totals.time().count()},
          {name + " late", totals.parts.late_peer.count()}};
}

TEST(Growth, MergedListsKeepTheirSumsToTheNanosecond) {
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    const Trace trace = run_with_many_places(seed);
    const Analysis analysis = analyse(trace);
    const Statistics statistics = gather_statistics(trace, analysis.matching, analysis.split);
    const AnalysedRun run{trace, analysis, statistics};
    const auto of_calls = [&](const auto& row) {
      return figures_of_calls(trace.definitions.regions[row.site.region].name, row.totals);
    };
    const auto by = [&](auto list) { return [&run, list](Extent e) { return list(run, e); }; };
    expect_merged_with_equal_sums(by(report::listed_paths), of_calls);
    expect_merged_with_equal_sums(by(report::listed_sites), of_calls);
    expect_merged_with_equal_sums(by(report::listed_stretches), [](const StretchRow& row) {
      return NamedFigures{{"count", static_cast<std::int64_t>(row.count)},
                          {"time", row.time.count()},
                          {"sampled", row.profile.times.total().count()}};
    });
    expect_merged_with_equal_sums(by(report::listed_pieces), [](const PathPiece& row) {
      return NamedFigures{{row.in_mpi ? "in MPI" : "outside", row.time.count()}};
    });
    expect_merged_with_equal_sums(by(report::listed_functions), [](const OccupationRow& row) {
      return NamedFigures{{"time", row.sum.time.count()}};
    });
  }
}

TEST(Growth, AMergedComparisonKeepsTheSumsOfBothRuns) {
  const Trace a = run_with_many_places(1);
  const Trace b = run_with_many_places(2);
  const Analysis of_a = analyse(a);
  const Analysis of_b = analyse(b);
  const Comparison comparison = compare({a, of_a, gather_statistics(a, of_a.matching, of_a.split)},
                                        {b, of_b, gather_statistics(b, of_b.matching, of_b.split)});
  for (const std::vector<CallChange>* changes : {&comparison.sites, &comparison.paths}) {
    expect_merged_with_equal_sums(
        [&](Extent extent) { return report::listed_changes(a, b, *changes, extent); },
        [](const CallChange& row) {
          NamedFigures both = figures_of_calls("A " + row.name, row.a);
          both.merge(figures_of_calls("B " + row.name, row.b));
          return both;
        });
  }
  expect_merged_with_equal_sums(
      [&](Extent extent) { return report::listed_function_changes(comparison, extent); },
      [](const OccupationChange& row) {
        return NamedFigures{{"A", row.a.time.count()}, {"B", row.b.time.count()}};
      });
}

TEST(Growth, MergedFilesKeepTheirSums) {
  std::vector<ContextRow> files;
  for (std::uint64_t left = 3000; left > 0; --left) {
    files.push_back({CommunicatorId(left), {1, left}, {2, 3 * left}, Duration(left), left / 2});
  }
  expect_merged_with_equal_sums(
      [&](Extent extent) { return report::listed_contexts(files, extent); },
      [](const ContextRow& row) {
        return NamedFigures{{"writes", row.out.messages}, {"written", row.out.bytes},
                            {"reads", row.in.messages},   {"read", row.in.bytes},
                            {"asked", row.asked_bytes},   {"time", row.time.count()}};
      });
}

TEST(Growth, ShardsMergeTheSameRows) {
  // It compares all outputs of three shards with those of one.
  kinds_of(run_with_many_places(0));
}

TEST(Growth, RanksThatHangInManyDeepStacksAreAllListed) {
  constexpr int size = 100;
  TraceBuilder builder(size);
  for (int rank = 0; rank < size; ++rank) {
    builder[rank]
        .until(rank * 1ms)
        .path(numbered_stack(1000, static_cast<std::uint32_t>(rank)))
        .barrier(never);
  }
  const Trace trace = builder.kill(1s);
  const Analysis analysis = analyse(trace);
  const Statistics statistics;
  const AnalysedRun run{trace, analysis, statistics};

  const report::RowList<OpenCall> list = report::listed_open_calls(run, Extent::bounded);
  std::multiset<Rank> listed;
  for (const auto& [row, merged] : list) {
    listed.insert(row.ranks.begin(), row.ranks.end());
    const Time last_to_come = static_cast<int>(row.ranks.back().index()) * 1ms;
    EXPECT_EQ(row.since, last_to_come);
    EXPECT_EQ(row.at_least, 1s - last_to_come);
  }
  EXPECT_LT(list.size(), 20U);
  EXPECT_EQ(listed.size(), std::size_t{size});
  EXPECT_EQ(std::set(listed.begin(), listed.end()).size(), std::size_t{size});

  const std::string stack = report::open_calls(run).front().text;
  EXPECT_THAT(stack, AllOf(HasSubstr("(app.c:1) > ... > descend"), HasSubstr("> leaf (app.c:")));
  EXPECT_LT(stack.size(), 1000U);
  EXPECT_THAT(report::open_calls(run, Extent::all).front().text, Not(HasSubstr("...")));
}

TEST(Growth, AShortenedTreeHasTheCostliestNodesWithTheirCallers) {
  TraceBuilder builder(1);
  builder[0].path("main > cheap").call("MPI_Comm_dup", 1s);
  builder[0].path("main > costly > inner").call("MPI_Comm_free", 10s);
  const Trace trace = builder.finish();
  const Analysis analysis = analyse(trace);
  const report::Table table = report::time_tree(
      {trace, analysis, gather_statistics(trace, analysis.matching, analysis.split)}, 4);
  std::vector<std::string> names;
  names.reserve(table.rows.size());
  for (const std::vector<std::string>& row : table.rows) {
    names.push_back(row.front());
  }
  EXPECT_THAT(names, ElementsAre("main", " costly", "  inner", "   MPI_Comm_free"));
  EXPECT_EQ(table.rows_left_out, 2U);
}

}  // namespace
}  // namespace landfall::analysis
