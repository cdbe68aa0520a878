// Any number of shards must give the result of one.
#include <set>
#include <sstream>

#include "analysis/statistics/statistics.hpp"
#include "tests/support/random_run.hpp"
#include "tests/support/window_run.hpp"
#include "tests/unit/analysis/scenario.hpp"
#include "tests/unit/analysis/sharded.hpp"

namespace landfall::analysis {
namespace {

/// Results as lines of text, so that a failure shows what differs.
class Lines {
 public:
  template <class... T>
  void add(const char* name, const T&... values) {
    text_ << name;
    (put(values), ...);
    text_ << '\n';
  }

  std::string text() const { return text_.str(); }

 private:
  template <class... T>
  void put_all(const T&... values) {
    (put(values), ...);
  }

  template <class Number>
  requires std::is_arithmetic_v<Number>
  void put(Number number) { text_ << ' ' << std::hexfloat << number; }
  template <class Tag>
  void put(Id<Tag> id) {
    put(id.index());
  }
  template <class Row>
  void put(OnRank<Row> row) {
    put_all(row.rank, row.id);
  }
  void put(Duration time) { put(time.count()); }
  void put(TimeRange range) { put_all(range.begin, range.end); }
  void put(CallSite site) { put_all(site.region, site.path); }
  void put(Caller caller) { put_all(caller.region, caller.site); }
  void put(const PeerCall& peer) { put_all(peer.call, peer.site, peer.entered); }
  void put(Traffic traffic) { put_all(traffic.messages, traffic.bytes); }
  void put(const CallTotals& totals) {
    const Parts& parts = totals.parts;
    put_all(totals.count, totals.longest, totals.longest_call, parts.late_peer, parts.stalled,
            parts.other_messages, parts.unknown, parts.io, parts.own_work);
  }

  std::ostringstream text_;
};

struct Results {
  Analysis analysis;
  Statistics statistics;

  Results(const Trace& trace, const shards::Exchange& exchange)
      : analysis(analyse(trace, {}, exchange)),
        statistics(gather_statistics(trace, analysis.matching, analysis.split, {}, {}, exchange)) {}
};

/// What only the rank's own shard knows.
std::string tables_of(const Trace& trace, const Analysis& analysis, Rank rank) {
  Lines lines;
  const Dependencies dependencies(trace, analysis.matching, rank);
  for (const RequestId id : trace.ranks[rank].requests.ids()) {
    lines.add("request", id, dependencies.partner(id), dependencies.of(id),
              dependencies.bytes_received(id));
  }
  for (const CollectiveId id : trace.ranks[rank].collectives.ids()) {
    const OperationKey key = analysis.matching.key_of(dependencies.operation(id));
    const Attendance all = dependencies.attendance(id);
    lines.add("collective", id, key.communicator, key.place, dependencies.of(id), all.members,
              all.first, all.last_to_arrive, all.last_return);
  }
  for (const WaitState& state : analysis.split.wait_states[rank]) {
    lines.add("state", state.call, state.range, static_cast<int>(state.reason), state.request());
  }
  for (const TimeRange segment : analysis.critical_path.segments[rank]) {
    lines.add("on the path", segment);
  }
  for (const Delay& delay : analysis.delays[rank]) {
    lines.add("delay", delay.range, delay.caused_so_far);
  }
  return lines.text();
}

void add_profile(const Profile& profile, Lines& lines) {
  const ActivityTimes& times = profile.times;
  lines.add("sampled", times.program, times.kernel, times.asleep, times.without_cpu, times.tracer);
  for (const auto& [state, time] : profile.stacks) {
    lines.add("stack", static_cast<int>(state.first), state.second, time);
  }
}

void add_computing(const Computing& computing, Lines& lines) {
  for (const StretchRow& row : computing.stretches) {
    lines.add("between", row.from, row.to, row.count, row.time, row.callers);
    add_profile(row.profile, lines);
  }
  for (const OccupationRow& row : computing.occupations) {
    lines.add("occupation", row.sum.site, row.sum.time, row.most_on, row.most);
  }
}

void add_statistics(const Statistics& statistics, Lines& lines) {
  add_computing(statistics.computing, lines);
  lines.add("totals", statistics.totals, statistics.traffic, statistics.completions_unknown);
  for (const FunctionRow& row : statistics.functions) {
    lines.add("function", row.region, row.totals);
  }
  for (const PathRow& row : statistics.paths) {
    lines.add("path", row.site, row.totals);
  }
  for (const SiteRow& row : statistics.sites) {
    lines.add("site", row.site, row.totals);
  }
  for (const RankRow& row : statistics.ranks) {
    lines.add("rank", row.rank, row.totals, row.init_and_finalize, row.sent, row.received,
              row.threads, row.scheduler.time, row.scheduler.run_queue_wait);
  }
  for (const CompletionRow& row : statistics.completions) {
    lines.add("completions", row.region, row.receives, row.sends, row.collectives, row.others);
  }
  for (const MatrixCell& cell : statistics.matrix) {
    lines.add("pair", cell.sender, cell.receiver, cell.traffic);
  }
  for (const SizeClass& size : statistics.sizes) {
    lines.add("size", size.least_bytes, size.traffic);
  }
}

/// What every shard knows.
std::string figures_of(const Results& results) {
  Lines lines;
  const Analysis& analysis = results.analysis;
  const MessageCounts& counts = analysis.matching.counts;
  lines.add("messages", counts.matched, counts.bytes, counts.unmatched_sends,
            counts.unmatched_receives, counts.received_before_sent, counts.beyond_the_record,
            counts.truncated);
  const Efficiency& efficiency = analysis.efficiency;
  const PopEfficiencies pop = efficiency.pop.value_or(PopEfficiencies());
  lines.add("efficiency", efficiency.working, pop.parallel, pop.load_balance, pop.communication,
            efficiency.overlap.bytes, efficiency.overlap.overlapped_bytes, analysis.split.unknown);
  const CriticalPath& path = analysis.critical_path;
  lines.add("path", path.length, path.tracer_pauses, path.unknown);
  for (const Rank rank : efficiency.ranks.ids()) {
    const RankTime& time = efficiency.ranks[rank];
    lines.add("time", time.working, time.computing, time.in_mpi, path.by_rank[rank]);
  }
  for (const PathPiece& step : path.pieces) {
    lines.add("step", step.in_mpi, step.from, step.to, step.time);
  }
  add_profile(path.profile, lines);
  add_statistics(results.statistics, lines);
  return lines.text();
}

void expect_the_result_of_one(const Trace& whole, std::size_t count,
                              const Column<Rank, ShardId>& shard_of_rank) {
  const Results expected(whole, {});
  const std::string figures = figures_of(expected);
  const std::string outputs = all_outputs(whole, expected.analysis);
  on_shards(whole, count, shard_of_rank, [&](const Trace& trace, const shards::Exchange& exchange) {
    const Results results(trace, exchange);
    EXPECT_EQ(figures_of(results), figures);
    EXPECT_EQ(all_outputs(trace, results.analysis, exchange), outputs);
    for (const Rank rank : trace.local_ranks()) {
      EXPECT_EQ(tables_of(trace, results.analysis, rank),
                tables_of(whole, expected.analysis, rank));
    }
  });
}

/// Adds what a simulated run lacks: gaps, clock errors, ranks that were not selected, collectives
/// that return at once, and others on a second communicator.
void roughen(Trace& trace, std::mt19937& random) {
  const CommunicatorId second =
      trace.definitions.communicators.add(trace.definitions.communicators[world]);
  for (Process& process : trace.ranks) {
    process.clock_error = random() % 3 * 50us;
    process.clock = ClockId(random() % 2);
    if (random() % 4 == 0) {
      const Rank peer(random() % trace.ranks.size());
      const auto kind = static_cast<RequestKind>(random() % 3);
      process.skipped.push_back(
          {trace.duration / 2, kind, world, peer, 0, 1, kind == RequestKind::receive});
    }
    for (const CollectiveId id : process.collectives.ids()) {
      if (id.index() % 3 == 2) {
        process.collectives.communicator[id] = second;
      }
      if (const CallId call = process.collectives.call[id];
          random() % 4 == 0 && !process.is_unfinished(call)) {
        process.calls.leave[call] =
            process.calls.enter[call] + process.calls.range(call).length() / 2;
      }
    }
  }
  if (random() % 4 == 0) {
    deselect(trace, static_cast<int>(random() % trace.ranks.size()));
  }
}

/// Samples each thread between its calls, in any of a few functions or activities.
void add_samples(Trace& trace, std::mt19937& random) {
  constexpr Sample::Weight period = 100us;
  Definitions& definitions = trace.definitions;
  std::vector<PathId> frames(1);
  for (std::uint32_t line = 1; line < 6; ++line) {
    const Site site{"f" + std::to_string(line / 2), "app.c", line};
    frames.push_back(definitions.paths.add({.site = definitions.sites.add(site)}));
  }
  trace.run.sample_rate = 1s / period;
  for (Process& process : trace.ranks) {
    for (Thread& thread : process.threads) {
      for (Time time = process.recorded.begin; time < process.recorded.end; time += period) {
        const auto activity = static_cast<Sample::Activity>(random() % 2 * (random() % 5));
        if (!process.calls.running_at(thread.calls, time).valid()) {
          thread.samples.push_back({time, period, frames[random() % frames.size()], activity});
        }
      }
    }
  }
}

TEST(Shards, AnyNumberGivesTheResultOfOne) {
  for (std::uint32_t seed = 0; seed < 240 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Trace trace = trace_of({seed, seed % 2 == 0 ? 1 : (seed % 97) / 97.0, seed % 4 >= 2});
    if (seed % 5 < 2) {
      add_samples(trace, random);
    }
    if (seed % 3 == 0) {
      roughen(trace, random);
    }
    const std::size_t count = 2 + random() % 8;
    expect_the_result_of_one(trace, count, deal_ranks(trace, count, random));
  }
}

/// Returns the kinds of finding and remark that came up.
std::set<Kind> expect_the_result_of_one(std::uint32_t seeds, Trace (*make_trace)(std::uint32_t)) {
  std::set<Kind> seen;
  for (std::uint32_t seed = 0; seed < seeds && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Trace trace = make_trace(seed);
    const std::size_t count = 2 + random() % 4;
    expect_the_result_of_one(trace, count, deal_ranks(trace, count, random));
    const Analysis analysis = analyse(trace);
    for (const auto* list : {&analysis.findings, &analysis.remarks}) {
      for (const findings::Finding& finding : *list) {
        seen.insert(finding.kind);
      }
    }
  }
  return seen;
}

TEST(Shards, AnyNumberFindsTheSameInAJobThatHangs) {
  EXPECT_THAT(expect_the_result_of_one(400, hung_job),
              ::testing::IsSupersetOf({Kind::deadlock, Kind::late_sender, Kind::late_receiver,
                                       Kind::collective_imbalance}));
}

TEST(Shards, AnyNumberFindsTheSameSlowCollectives) {
  EXPECT_THAT(expect_the_result_of_one(60, slow_collectives), Contains(Kind::slow_collective));
}

TEST(Shards, AnyNumberFindsTheSameThroughWindowsFilesAndNeighbours) {
  EXPECT_THAT(
      expect_the_result_of_one(60, [](std::uint32_t seed) { return window_run(seed).trace; }),
      ::testing::IsSupersetOf({Kind::serialisation, Kind::collective_imbalance}));
}

TEST(Shards, MoreWaitsThanOneBatchHoldsAreAllCounted) {
  constexpr int waits = 40'000;
  TraceBuilder builder(2);
  for (int step = 1; step <= waits; ++step) {
    builder[0].until(step * 100us).send({.peer = 1}, step * 100us);
    builder[1].recv({.peer = 0}, step * 100us);
  }
  // The sender's second without a CPU explains one second of all the waits, not one of each batch.
  builder[0].sample({}).sample({.time = waits * 100us, .cpu_time = 3s, .run_queue_wait = 1s});
  const Trace trace = builder.finish();
  EXPECT_EQ(any_finding(trace, Kind::late_sender).time, 3s);
}

TEST(Shards, MoreMessagesAndCollectivesThanOneBatchHoldsGiveTheSame) {
  TraceBuilder builder(2);
  for (int step = 1; step <= 50'000; ++step) {
    const Time now = step * 10us;
    builder[0].until(now).send({.peer = 1, .tag = step % 3}, now + 1us);
    builder[0].collective("MPI_Bcast", now + 2us);
    builder[1].until(now).recv({.peer = 0, .tag = step % 3}, now + 3us);
    builder[1].collective("MPI_Bcast", now + 4us);
  }
  expect_the_result_of_one(builder.finish(), 2, {ShardId(1), ShardId(0)});
}

TEST(Shards, TheRoundsDoNotGrowWithTheLengthOfTheRun) {
  const auto rounds_for = [](int passages) {
    TraceBuilder builder(2);
    for (int passage = 0; passage < passages; ++passage) {
      const int rank = passage % 2;
      builder[rank].compute(10ms).send({.peer = 1 - rank}, builder[rank].now() + 1ms);
      builder[1 - rank].recv({.peer = rank}, builder[rank].now());
    }
    std::atomic<std::uint64_t> rounds = 0;
    on_shards(builder.finish(), 2, {ShardId(0), ShardId(1)},
              [&](const Trace& trace, const shards::Exchange& exchange) {
                analyse(trace, {}, exchange);
                rounds = exchange.usage().rounds;
              });
    return rounds.load();
  };
  EXPECT_EQ(rounds_for(4000), rounds_for(400));
}

TEST(Shards, OneShardIsNotAnalysedAsIfItWereTheWholeTrace) {
  Trace trace = TraceBuilder(2).finish();
  trace.sharding.of_rank = {ShardId(0), ShardId(1)};
  EXPECT_THROW(analyse(trace), std::logic_error);
}

}  // namespace
}  // namespace landfall::analysis
