// Calls whose own work is costly: they are compared with similar calls, and always accounted for.
#include <random>

#include "analysis/rates.hpp"
#include "analysis/statistics/statistics.hpp"
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

TraceBuilder& on_shared_memory(TraceBuilder& builder, int size) {
  use_open_mpi(builder, "self,vader");
  builder.place(static_cast<std::size_t>(size), 64);
  initialise(builder, size);
  return builder;
}

/// The first finding, which must be of this kind.
Finding leading(const Trace& trace, Kind kind) {
  const std::vector<Kind> kinds = kinds_of(trace);
  EXPECT_TRUE(!kinds.empty() && kinds.front() == kind) << ::testing::PrintToString(kinds);
  return any_finding(trace, kind);
}

/// Both ranks enter at once, so all of the time is the call's own work.
void swap(TraceBuilder& builder, int a, int b, std::uint64_t bytes, Duration time) {
  const Time begin = std::max(builder[a].now(), builder[b].now());
  builder[a].until(begin).sendrecv({b, bytes}, {b, bytes}, begin + time);
  builder[b].until(begin).sendrecv({a, bytes}, {a, bytes}, begin + time);
}

Trace swapping(int steps, std::uint64_t bytes, const std::function<Duration(int step)>& time) {
  TraceBuilder builder(2);
  on_shared_memory(builder, 2);
  for (int step = 0; step < steps; ++step) {
    builder[0].line(5).compute(1ms);
    builder[1].line(5);
    swap(builder, 0, 1, bytes, time(step));
  }
  return finalised(builder, 2);
}

Trace reducing(int size, std::uint64_t bytes, Duration between) {
  TraceBuilder builder(static_cast<std::size_t>(size));
  on_shared_memory(builder, size);
  iterate(builder, size, 4000, "MPI_Allreduce", bytes, 10us,
          [between](int /*rank*/, int round) { return round % 400 == 0 ? 4ms : between; });
  return finalised(builder, size);
}

TEST(SmallOperations, BackToBackCouldBeOneForEachRun) {
  const Finding finding = leading(reducing(2, 8, 100ns), Kind::small_operations);
  EXPECT_EQ(fact<std::uint64_t>(finding, "operations"), 8000);
  EXPECT_EQ(fact<std::uint64_t>(finding, "could_be"), 20);
  EXPECT_NEAR(ms(finding.gain.value_or(0s)), 40, 1);
}

TEST(SmallOperations, AreSmallByWhatTheProgramGaveAndNotByTheNumberOfRanks) {
  const Finding finding = leading(reducing(12, 1000, 100ns), Kind::small_operations);
  EXPECT_EQ(fact<std::uint64_t>(finding, "bytes"), 12 * 4000 * 1000);
}

TEST(SmallOperations, WithComputingBetweenThemGetALineAndNoFinding) {
  const Trace trace = reducing(2, 8, 20us);
  EXPECT_THAT(kinds_of(trace), IsEmpty());
  EXPECT_THAT(any_finding(trace, Kind::small_operations).remark, HasSubstr("cannot simply"));
}

TEST(SmallOperations, QuestionsAndAnswersCannotBeJoined) {
  TraceBuilder builder(2);
  on_shared_memory(builder, 2);
  for (Time now{}; now < 50ms; now += 10us) {
    builder[0].line(1).send({1}, now + 1us).line(2).recv({1}, now + 10us);
    builder[1].line(3).recv({0}, now + 5us).line(4).send({0}, now + 6us);
  }
  EXPECT_THAT(kinds_of(finalised(builder, 2)), Not(Contains(Kind::small_operations)));
}

constexpr int in_a_stream = 2000;

/// Rank 0 has sent two interleaved streams. Rank 1 takes these tags, each in the time that `cost`
/// gives for its position.
Trace two_streams(const std::vector<int>& tags, const std::function<Duration(int)>& cost) {
  TraceBuilder builder(2);
  on_shared_memory(builder, 2);
  for (int sent = 0; sent < 2 * in_a_stream; ++sent) {
    builder[0].line(1).send({.peer = 1, .tag = sent % 2}, builder[0].now() + 100ns);
  }
  builder[1].until(builder[0].now());
  int taken = 0;
  for (const int tag : tags) {
    builder[1].line(2).recv({.peer = 0, .tag = tag}, builder[1].now() + cost(taken++));
  }
  return finalised(builder, 2);
}

TEST(MessageBacklog, ByOrderGainsTheSearch) {
  std::vector<int> tags(in_a_stream, 1);
  tags.resize(std::size_t{2} * in_a_stream, 0);
  const Finding finding =
      leading(two_streams(tags, [](int at) { return 200ns + (at < in_a_stream ? at : 0) * 50ns; }),
              Kind::message_backlog);
  EXPECT_EQ(fact<std::string>(finding, "cause"), "order");
  EXPECT_EQ(fact<std::uint64_t>(finding, "deepest"), in_a_stream);
  EXPECT_EQ(finding.culprits, ranks({1}));
  EXPECT_NEAR(ms(finding.gain.value_or(0s)), 100, 2);
  EXPECT_EQ(finding.tables.front().rows.size(), 10);

  EXPECT_THAT(kinds_of(two_streams(tags, [](int /*at*/) { return 200ns; })),
              Not(Contains(Kind::message_backlog)))
      << "a pile that slows nothing";
}

TEST(MessageBacklog, OfMessagesThatAreNeverReceivedComesBeforeTheWarningOfThem) {
  TraceBuilder builder(2);
  on_shared_memory(builder, 2);
  for (int step = 0; step < in_a_stream; ++step) {
    builder[0].line(1).compute(20us).send({.peer = 1, .tag = 9}, builder[0].now() + 100ns).line(2);
    builder[1].line(2);
    swap(builder, 0, 1, 8, 1us + step * 50ns);
  }
  const Trace trace = finalised(builder, 2);
  EXPECT_THAT(kinds_of(trace), ElementsAre(Kind::message_backlog, Kind::unsafe_exchange));
  EXPECT_EQ(fact<std::string>(any_finding(trace, Kind::message_backlog), "cause"),
            "never_received");
  EXPECT_EQ(fact<std::uint64_t>(any_finding(trace, Kind::unsafe_exchange), "count"), in_a_stream);
}

std::string contrast_of(const Finding& finding) {
  return fact<std::string>(finding, "contrast");
}

TEST(SlowTransfer, OutliersHaveTheirTimesAndHosts) {
  const Trace trace =
      swapping(500, 100'000, [](int step) { return step % 200 == 100 ? 100'050us : 50us; });
  const Finding finding = leading(trace, Kind::slow_transfer);
  EXPECT_EQ(contrast_of(finding), "outliers");
  EXPECT_THAT(finding.summary, HasSubstr("0.106s, 0.416s, on node0"));
  EXPECT_NEAR(ms(finding.gain.value_or(0s)), 200, 0.5);
}

TEST(SlowTransfer, OneHiccupIsNone) {
  EXPECT_THAT(kinds_of(swapping(500, 100'000, [](int step) { return step == 9 ? 40ms : 50us; })),
              IsEmpty());
}

TEST(SlowTransfer, ADriftGainsWhatWasAddedSinceTheStart) {
  const Finding finding =
      leading(swapping(500, 100'000, [](int step) { return step < 250 ? 50us : 550us; }),
              Kind::slow_transfer);
  EXPECT_EQ(contrast_of(finding), "drift");
  EXPECT_NEAR(ms(finding.gain.value_or(0s)), 125, 1);
}

TEST(SlowTransfer, ACliffNamesTheEagerLimitBetweenTheSizes) {
  TraceBuilder builder(2);
  on_shared_memory(builder, 2).run().in_force.emplace("btl_vader_eager_limit", "4096");
  for (int step = 0; step < 6000; ++step) {
    builder[0].compute(30us);
    swap(builder, 0, 1, step % 2 == 0 ? 3900 : 4200, step % 2 == 0 ? 5us : 15us);
  }
  const Finding finding = leading(finalised(builder, 2), Kind::slow_transfer);
  EXPECT_EQ(contrast_of(finding), "cliff");
  EXPECT_THAT(finding.advice, HasSubstr("--mca btl_vader_eager_limit"));
}

TEST(SlowTransfer, OneHostIsHeldAgainstTheOtherPairs) {
  constexpr int size = 8;
  TraceBuilder builder(size);
  builder.place(1, 4);
  initialise(builder, size);
  for (int step = 0; step < 140; ++step) {
    const int partner_bits = 1 + step % (size - 1);
    for (int rank = 0; rank < size; ++rank) {
      if (const int peer = rank ^ partner_bits; rank < peer) {
        const Time end = std::max(builder[rank].now(), builder[peer].now()) + 1ms +
                         (rank == 5 || peer == 5 ? 1000us : 100us);
        builder[rank].compute(1ms).sendrecv({peer, 100'000}, {peer, 100'000}, end);
        builder[peer].compute(1ms).sendrecv({rank, 100'000}, {rank, 100'000}, end);
      }
    }
  }
  const Finding finding = leading(finalised(builder, size), Kind::slow_transfer);
  EXPECT_NEAR(ms(finding.gain.value_or(0s)), 140 * 0.9, 5);
  EXPECT_EQ(fact<std::string>(finding, "host"), "node5");
  EXPECT_EQ(finding.culprits, ranks({5}));
}

TEST(SlowTransfer, ADatatypeIsBlamedOnlyWhereOneSideIsScattered) {
  Trace trace = swapping(200, 200'000, [](int /*step*/) { return 700us; });
  EXPECT_THAT(kinds_of(trace), ElementsAre(Kind::communication_bound));
  for (RequestTraits& traits : trace.ranks[Rank(0)].requests.traits) {
    traits.scattered = true;
  }
  const Finding finding = leading(trace, Kind::slow_transfer);
  EXPECT_EQ(contrast_of(finding), "datatype");
  EXPECT_EQ(finding.ranks, ranks({0, 1}));
}

TEST(SlowCollective, ACliffIsSeenFarBelowTheYardstick) {
  TraceBuilder builder(4);
  on_shared_memory(builder, 4);
  for (int step = 0; step < 200; ++step) {
    const auto work = [](int /*rank*/, int /*round*/) { return 200us; };
    iterate(builder, 4, 1, "MPI_Allreduce", 60'000, 20us, work);
    iterate(builder, 4, 1, "MPI_Allreduce", 70'000, 200us, work);
  }
  EXPECT_THAT(leading(finalised(builder, 4), Kind::slow_collective).title,
              HasSubstr("at 70 kB than at 60 kB"));
}

TEST(CostlyCall, AFastTransferGetsALineAndASlowOneItsFigures) {
  const Trace fast = swapping(200, megabyte, [](int /*step*/) { return 400us; });
  EXPECT_THAT(kinds_of(fast), IsEmpty());
  EXPECT_THAT(any_finding(fast, Kind::costly_call).remark, HasSubstr("At 5 GB/s"));

  const Finding slow =
      leading(swapping(200, 10'000, [](int /*step*/) { return 1ms; }), Kind::costly_call);
  EXPECT_FALSE(slow.gain);
  EXPECT_NEAR(fact<double>(slow, "share_of_run"), 0.5, 0.01);
  EXPECT_THAT(fact<std::string>(slow, "ruled_out"),
              AllOf(HasSubstr("a drift"), Not(HasSubstr("pair")), Not(HasSubstr("CPU"))))
      << "two ranks are one pair, and this trace has no scheduler's counters";
}

/// A few call sites, each with its own kind, size and way of being slow.
Trace random_costs(std::mt19937& random) {
  TraceBuilder builder(2);
  on_shared_memory(builder, 2);
  const auto up_to_bit = [&](unsigned bits) { return 1 + (std::int64_t{1} << (random() % bits)); };
  for (std::uint32_t line = 1, lines = 1 + random() % 4; line <= lines; ++line) {
    const auto bytes = static_cast<std::uint64_t>(up_to_bit(24));
    const Duration cost = 1us * up_to_bit(14);
    const Duration gap = 50ns * up_to_bit(14);
    const auto manner = random() % 4;
    const bool is_collective = random() % 2 == 0;
    for (std::int64_t call = 0, calls = up_to_bit(10); call < calls; ++call) {
      const Duration time = cost * (manner == 0                     ? 1 + call / 8
                                    : manner == 1 && call % 50 == 7 ? 99
                                                                    : 1);
      builder[0].line(line).compute(gap);
      builder[1].line(line).compute(gap);
      if (is_collective) {
        iterate(builder, 2, 1, "MPI_Allreduce", bytes, time, [](int, int) { return 0s; });
      } else {
        swap(builder, 0, 1, bytes, time);
      }
    }
  }
  return finalised(builder, 2);
}

TEST(CostlyCall, EveryPathWithATenthOfTheRunIsAccountedFor) {
  std::mt19937 random(15);
  int costly = 0;
  for (int run = 0; run < 100; ++run) {
    const Trace trace = random_costs(random);
    const Analysis analysis = analyse(trace);
    std::vector<CallSite> named;
    for (const auto* list : {&analysis.findings, &analysis.remarks}) {
      for (const findings::Finding& finding : *list) {
        named.insert(named.end(), finding.sites.begin(), finding.sites.end());
      }
    }
    for (const PathRow& row : gather_statistics(trace, analysis.matching, analysis.split).paths) {
      if (row.totals.count > 2 && row.totals.parts.own_work > 2ms &&
          share(row.totals.parts.own_work / 2, analysis.efficiency.working.length()) > 0.101) {
        ++costly;
        EXPECT_THAT(named, Contains(row.site)) << "run " << run;
      }
    }
  }
  EXPECT_GT(costly, 100);
}

}  // namespace
}  // namespace landfall::analysis
