// What Landfall adds to OTF2 reaches the model.
#include "tests/unit/reader/fixture.hpp"

namespace landfall::archives {
namespace {

namespace otf2 = formats::otf2;
namespace rank_property = otf2::rank_property;
using OwnArchive = ReaderTest;

TEST_F(OwnArchive, ACompletionLiesInTheCallThatWasRunning) {
  ThreadWriter& thread = write({.timing = "exact"})[0];
  for (std::uint64_t id = 0; id < 4; ++id) {
    thread.enter(10 * id, "MPI_Irecv").irecv_request(id).leave(10 * id + 5);
  }
  thread.enter(100, "MPI_Barrier").collective().leave(200).enter(300, "MPI_Waitall").at(400);
  const std::vector<std::uint64_t> completions = {2, 150, 250, 350};
  for (std::uint64_t id = 0; id < 4; ++id) {
    thread.with(attribute::completed_before, 400 - completions[id]).irecv({1, 7, 64}, id);
  }
  thread.leave(400);

  const Trace trace = load();
  std::vector<std::string> calls;
  for (int row = 0; row < 4; ++row) {
    const Request receive = request(trace, 0, row);
    EXPECT_EQ(receive.traits.timing, Timing::exact);
    EXPECT_EQ(receive.completed, Time(completions[row]));
    EXPECT_EQ(std::tuple(receive.peer, receive.tag, receive.bytes), std::tuple(Rank(1), 7, 64));
    calls.push_back(describe(trace, 0, receive.completed_in));
  }
  EXPECT_THAT(calls,
              ElementsAre("MPI_Irecv 0-5", "MPI_Barrier 100-200", "none", "MPI_Waitall 300-400"));
  EXPECT_EQ(trace.run.ending, RunEnding::finalized);
  EXPECT_THAT(trace.warnings, IsEmpty());
}

TEST_F(OwnArchive, BoundsNameACallOnlyIfOneHoldsBoth) {
  ThreadWriter& thread = write({.timing = "bounded"})[0];
  thread.enter(0, "MPI_Startall").isend({1}, 1).isend({1}, 2).leave(10);
  thread.call(10, 20, "MPI_Iprobe").enter(20, "MPI_Send").send({1}).leave(30);
  thread.enter(40, "MPI_Waitall").at(50);
  thread.with(attribute::completed_before, 20).with(attribute::completed_window, 10);
  thread.isend_complete(1);
  thread.with(attribute::completed_before, 20).with(attribute::completed_window, 15);
  thread.isend_complete(2).leave(50);

  const Trace trace = load();
  EXPECT_EQ(describe(trace, 0, request(trace, 0, 0).completed_in), "MPI_Send 20-30");
  EXPECT_EQ(describe(trace, 0, request(trace, 0, 1).completed_in), "none");
  EXPECT_EQ(request(trace, 0, 1).completed_earliest, 15ns);
  const Request blocking = request(trace, 0, 2);
  EXPECT_EQ(blocking.traits.timing, Timing::bounded);
  EXPECT_EQ(std::pair(blocking.completed_earliest, blocking.completed), std::pair(20ns, 30ns));
}

TEST_F(OwnArchive, ARequestCrossesThreadsInEitherDirection) {
  ArchiveWriter& archive = write({.timing = "exact"});
  archive.thread(0, 1).enter(0, "MPI_Irecv").irecv_request(1).leave(5);
  archive[0].enter(10, "MPI_Iallreduce").record(OTF2_EvtWriter_NonBlockingCollectiveRequest, 2);
  archive[0].leave(15).enter(50, "MPI_Wait").at(60);
  archive[0].with(attribute::completed_before, 30).irecv({1, 3}, 1).leave(60);
  archive.thread(0, 2).call(20, 40, "MPI_Probe");
  archive.thread(0, 1).enter(70, "MPI_Wait").at(80).with(attribute::completed_before, 25);
  archive.thread(0, 1).collective_complete({OTF2_COLLECTIVE_OP_ALLREDUCE}, 2).leave(80);

  const Trace trace = load();
  ASSERT_EQ(trace.ranks[Rank(0)].requests.size(), 2);
  EXPECT_EQ(describe(trace, 0, request(trace, 0, 0).posted_in), "MPI_Irecv 0-5");
  EXPECT_EQ(describe(trace, 0, request(trace, 0, 0).completed_in), "MPI_Probe 20-40");
  EXPECT_EQ(describe(trace, 0, request(trace, 0, 0).reported_in), "MPI_Wait 50-60");
  EXPECT_EQ(request(trace, 0, 0).tag, 3);
  EXPECT_EQ(describe(trace, 0, request(trace, 0, 1).completed_in), "MPI_Wait 50-60");
  EXPECT_THAT(trace.ranks[Rank(0)].collectives.request, ElementsAre(RequestId(1)));
}

TEST_F(OwnArchive, FreedCancelledAndOtherRequestsKeepTheirOutcomes) {
  ThreadWriter& thread = write({.timing = "exact"})[0];
  thread.enter(0, "MPI_Ibsend").with(attribute::send_mode, 1, OTF2_TYPE_UINT8).isend({1}, 1);
  thread.leave(1).enter(2, "MPI_Startall").irecv_request(2).irecv_request(3).leave(3);
  thread.enter(4, "MPI_File_iread").with(attribute::request, 4);
  thread.parameter(otf2::parameter::request_posted).leave(5);
  thread.enter(6, "MPI_Request_free").with_flag(attribute::freed).isend_complete(1).leave(7);
  thread.enter(8, "MPI_Request_free").with_flag(attribute::freed).with({1, 9});
  thread.record(OTF2_EvtWriter_MpiRequestTest, 2).leave(9);
  thread.enter(10, "MPI_Waitall").record(OTF2_EvtWriter_MpiRequestCancelled, 3);
  thread.with(attribute::request, 4).parameter(otf2::parameter::request_reported).leave(11);

  const Trace trace = load();
  EXPECT_EQ(request(trace, 0, 0).traits.mode, SendMode::buffered);
  EXPECT_EQ(request(trace, 0, 0).traits.outcome, Outcome::freed);
  EXPECT_EQ(request(trace, 0, 1).traits.outcome, Outcome::freed);
  EXPECT_EQ(request(trace, 0, 1).tag, 9);
  EXPECT_EQ(request(trace, 0, 2).traits.outcome, Outcome::cancelled);
  EXPECT_EQ(request(trace, 0, 3).traits.kind, RequestKind::other);
  EXPECT_EQ(request(trace, 0, 3).traits.outcome, Outcome::reported);
}

/// Frees a receive for `wildcard`, between two receives from rank 1 with tag 5.
void free_between_receives(ThreadWriter& thread, const Envelope& wildcard) {
  thread.enter(0, "MPI_Recv").recv({1, 5}).leave(1);
  thread.enter(2, "MPI_Irecv").irecv_request(1).leave(3);
  thread.enter(4, "MPI_Request_free").with_flag(attribute::freed).with(wildcard);
  thread.record(OTF2_EvtWriter_MpiRequestTest, 1).leave(5);
  thread.enter(6, "MPI_Recv").recv({1, 5}).leave(7);
}

TEST_F(OwnArchive, AFreedWildcardReceiveGetsAWarningOnlyIfItCanShiftLaterPairs) {
  const std::vector<Envelope> freed{{-1, 5}, {-1, 6}, {1, -1}, {0, -1}, {-1, -1}, {1, 5}};
  ArchiveWriter& archive = write({.ranks = static_cast<int>(freed.size()), .timing = "exact"});
  for (std::size_t rank = 0; rank < freed.size(); ++rank) {
    free_between_receives(archive[static_cast<int>(rank)], freed[rank]);
  }
  EXPECT_THAT(load().warnings, ElementsAre(AllOf(HasSubstr("rank 0"), HasSubstr("1 later receive")),
                                           HasSubstr("rank 2"), HasSubstr("rank 4")));
}

TEST_F(OwnArchive, AKilledRankShowsWhatItWasWaitingFor) {
  ArchiveWriter& archive = write({.ranks = 3, .timing = "exact"});
  archive[0].enter(0, "MPI_Ibcast").record(OTF2_EvtWriter_NonBlockingCollectiveRequest, 1).leave(1);
  archive[0].enter(2, "MPI_Recv").irecv_request(2).at(90).with_flag(attribute::awaited);
  archive[0].with({-1, 5}).record(OTF2_EvtWriter_MpiRequestTest, 2);
  archive[0].with(attribute::operation, OTF2_COLLECTIVE_OP_BCAST, OTF2_TYPE_UINT8).with({2, -1});
  archive[0].record(OTF2_EvtWriter_MpiRequestTest, 1).with_flag(attribute::unfinished).leave(90);
  archive[1].enter(3, "MPI_Ssend").send({2}).with_flag(attribute::unfinished).leave(90);
  archive[2].enter(4, "MPI_Isend").isend({0}, 1).leave(8).with(attribute::completed_before, 2);
  archive[2].record(OTF2_EvtWriter_MpiRequestTest, 1);
  archive.property(2, rank_property::ending, "killed");
  archive.property(2, rank_property::recorded_until, "100");

  const Trace trace = load();
  const Request receive = request(trace, 0, 1);
  EXPECT_TRUE(receive.traits.blocking);
  EXPECT_EQ(receive.traits.outcome, Outcome::pending);
  EXPECT_EQ(std::pair(receive.peer, receive.tag), std::pair(Rank(), 5));
  EXPECT_TRUE(trace.ranks[Rank(0)].is_unfinished(receive.reported_in));
  EXPECT_FALSE(request(trace, 0, 0).reported_in.valid());
  EXPECT_THAT(trace.ranks[Rank(0)].collectives.root, ElementsAre(Rank(2)));
  EXPECT_EQ(request(trace, 1, 0).traits.outcome, Outcome::pending);
  EXPECT_EQ(request(trace, 2, 0).completed, 6ns);
  EXPECT_EQ(request(trace, 2, 0).peer, Rank(0));
  EXPECT_THAT(calls_of(trace, 2), ElementsAre("MPI_Isend 4-8"));
  EXPECT_EQ(trace.ranks[Rank(2)].recorded, (TimeRange{4ns, 100ns}));
  EXPECT_EQ(trace.run.ending, RunEnding::incomplete);
}

TEST_F(OwnArchive, AMatchedReceiveIsPostedInItsProbeAndBlocksInItsMrecv) {
  ThreadWriter& thread = write({.timing = "exact"})[0];
  thread.enter(0, "MPI_Mprobe").irecv_request(1).with({1, 4}).leave(10);
  thread.enter(20, "MPI_Mrecv").irecv({1, 4}, 1).leave(30);

  const Trace trace = load();
  const Request receive = request(trace, 0, 0);
  EXPECT_TRUE(receive.traits.blocking);
  EXPECT_EQ(describe(trace, 0, receive.posted_in), "MPI_Mprobe 0-10");
  EXPECT_EQ(describe(trace, 0, receive.completed_in), "MPI_Mrecv 20-30");
  const Probe probe = trace.ranks[Rank(0)].probes.at(0);
  EXPECT_EQ(std::tuple(probe.call, probe.peer, probe.tag), std::tuple(CallId(0), Rank(1), 4));
}

TEST_F(OwnArchive, CallsHaveSitesAndFolds) {
  ArchiveWriter& archive = write({.timing = "exact"});
  archive[0].with(attribute::site, archive.site("halo", "halo.c", 58), OTF2_TYPE_CALLING_CONTEXT);
  archive[0].enter(0, "MPI_Test").with(attribute::polls, 1000).with(attribute::poll_time, 40);
  archive[0].leave(100);
  archive[0].with(attribute::site, archive.site("mpi_ring_", "", 255), OTF2_TYPE_CALLING_CONTEXT);
  archive[0].call(100, 110, "MPI_Test");

  const Trace trace = load();
  const Calls& calls = trace.ranks[Rank(0)].calls;
  EXPECT_EQ(trace.definitions.sites[trace.caller_of({Rank(0), CallId(0)})].label(),
            "halo (halo.c:58)");
  EXPECT_EQ(trace.definitions.sites[trace.caller_of({Rank(0), CallId(1)})].label(),
            "mpi_ring_ (app+0xff)");
  ASSERT_EQ(calls.folds.size(), 1);
  EXPECT_EQ(calls.folds[0].count, 1000);
  EXPECT_EQ(calls.folds[0].inside, 40ns);
}

TEST_F(OwnArchive, OperationsWhileRecordingWasOffKeepTheirPlaces) {
  ArchiveWriter& archive = write({.timing = "exact"});
  archive[0].at(0).record(OTF2_EvtWriter_MeasurementOnOff, OTF2_MEASUREMENT_OFF).at(20);
  archive[0].with({1}).with(attribute::count, 1).with(attribute::posted_before, 10);
  archive[0].parameter(otf2::parameter::skipped, "send");
  archive[0].record(OTF2_EvtWriter_MeasurementOnOff, OTF2_MEASUREMENT_ON);
  archive[0].enter(30, "MPI_Send").send({1}).leave(31);
  archive[1].enter(5, "MPI_Recv").recv({0}).leave(15).enter(25, "MPI_Recv").recv({0}).leave(35);

  const Trace trace = load();
  EXPECT_THAT(trace.ranks[Rank(0)].recording_off, ElementsAre(TimeRange{0ns, 20ns}));
  EXPECT_THAT(analysis::match(trace).partner[Rank(1)], ElementsAre(RequestId(), RequestId(0)));
}

TEST_F(OwnArchive, AReceiveThatWasTooShortUsesUpItsSend) {
  ArchiveWriter& archive = write({.timing = "exact"});
  archive[0].enter(0, "MPI_Send").send({1}).leave(1).enter(30, "MPI_Send").send({1}).leave(31);
  archive[1].enter(5, "MPI_Recv").with({0}).with(attribute::truncated, 1, OTF2_TYPE_UINT8);
  archive[1].parameter(otf2::parameter::skipped, "receive");
  archive[1].leave(15).enter(25, "MPI_Recv").recv({0}).leave(35);

  EXPECT_EQ(analysis::match(load()).counts,
            (analysis::MessageCounts{.matched = 1, .bytes = 8, .truncated = 1}));
}

TEST_F(OwnArchive, AThreadHasSchedulerReadingsAndPauses) {
  ArchiveWriter& archive = write({.timing = "exact"});
  const std::vector<OTF2_MetricMemberRef> members = {0, 1, 2, 3};
  OTF2_GlobalDefWriter_WriteMetricMember(
      archive.definitions(), 0, archive.string(otf2::metric::cpu_time), 0, OTF2_METRIC_TYPE_OTHER,
      OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, 0);
  OTF2_GlobalDefWriter_WriteMetricClass(archive.definitions(), 5, 4, members.data(),
                                        OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
  const std::vector<OTF2_Type> types(4, OTF2_TYPE_UINT64);
  const std::vector<OTF2_MetricValue> values = {{11}, {12}, {13}, {14}};
  archive[0].at(0).record(OTF2_EvtWriter_Metric, 5, 4, types.data(), values.data());
  archive[0].at(5).record(OTF2_EvtWriter_BufferFlush, 9).call(10, 20, "MPI_Finalize");

  const Thread thread = load().ranks[Rank(0)].threads.at(0);
  EXPECT_THAT(thread.pauses, ElementsAre(TimeRange{5ns, 9ns}));
  EXPECT_THAT(thread.scheduler, ElementsAre(testing::FieldsAre(0ns, 11ns, 12ns, 13, 14, 0ns)));
}

TEST_F(OwnArchive, SamplesAreThoseOutsideCallsAtTheTimesWhenTheyWereTaken) {
  using Activity = Sample::Activity;
  ArchiveWriter& archive = write({.timing = "exact"});
  OTF2_GlobalDefWriter_WriteParameter(archive.definitions(), 9,
                                      archive.string(otf2::parameter::sample),
                                      OTF2_PARAMETER_TYPE_UINT64);
  const auto sample = [&](std::uint64_t taken, Activity activity) {
    archive[0].at(100).with(attribute::taken_before, 100 - taken, OTF2_TYPE_UINT64);
    archive[0].with(attribute::activity, static_cast<std::uint8_t>(activity), OTF2_TYPE_UINT8);
    archive[0].record(OTF2_EvtWriter_ParameterUnsignedInt, 9, 3000);
  };
  archive[0].call(0, 10, "MPI_Init").call(40, 50, "MPI_Barrier");
  sample(60, Activity::asleep);
  sample(45, Activity::kernel);
  sample(20, Activity::program);
  sample(70, static_cast<Activity>(99));
  archive[0].call(100, 110, "MPI_Finalize");

  using testing::FieldsAre;
  EXPECT_THAT(load().ranks[Rank(0)].threads.at(0).samples,
              ElementsAre(FieldsAre(20ns, 3us, PathId(), Activity::program, false),
                          FieldsAre(60ns, 3us, PathId(), Activity::asleep, true)));
  EXPECT_THAT(load({.time = {15ns, 30ns}}).ranks[Rank(0)].threads.at(0).samples,
              ElementsAre(FieldsAre(20ns, 3us, PathId(), Activity::program, false)));
}

TEST_F(OwnArchive, RankPropertiesDescribeTheRun) {
  ArchiveWriter& archive = write({.ranks = 4, .timing = "exact"});
  archive[0].call(0, 1, "MPI_Init");
  archive.property(0, rank_property::library, "Open MPI 4.1.4");
  archive.property(0, std::string(rank_property::setting) + "btl", "self,tcp");
  archive.property(0, std::string(rank_property::in_force) + "pml", "ob1");
  archive.property(1, rank_property::allowed_cpus, "0,1,12");
  archive.property(1, rank_property::cores, "0,1,0");
  archive.property(1, rank_property::cpu_quota, "1500");
  archive.property(1, rank_property::cpu_model, "Xeon");
  archive.property(1, rank_property::clock_error, "250");
  archive.property(2, rank_property::timing, "reported");
  archive.property(2, rank_property::timing_reason, "no callback");
  for (int rank = 1; rank < 4; ++rank) {
    archive.property(rank, std::string(rank_property::warning) + "0", "The disk was full.");
  }

  const Trace trace = load();
  EXPECT_EQ(trace.run.library, "Open MPI 4.1.4");
  EXPECT_THAT(trace.run.settings, ElementsAre(testing::Pair("btl", "self,tcp")));
  EXPECT_THAT(trace.run.in_force, ElementsAre(testing::Pair("pml", "ob1")));
  EXPECT_EQ(trace.run.timing, Timing::reported);
  EXPECT_EQ(trace.run.timing_reason, "no callback");
  const Placement& placement = trace.ranks[Rank(1)].placement;
  EXPECT_THAT(placement.allowed_cpus, ElementsAre(0, 1, 12));
  EXPECT_THAT(placement.cores, ElementsAre(0, 1, 0));
  EXPECT_EQ(placement.cpu_quota, 1.5);
  EXPECT_THAT(trace.definitions.hosts, ElementsAre(testing::FieldsAre("alpha", "Xeon")));
  EXPECT_EQ(trace.ranks[Rank(1)].clock_error, 250ns);
  EXPECT_THAT(trace.warnings, ElementsAre("On ranks 1-3: The disk was full."));
}

TEST_F(OwnArchive, RanksOfAHostWithOneClockErrorShareTheirClock) {
  ArchiveWriter& archive = write({.ranks = 4, .timing = "exact"});
  archive[0].call(0, 1, "MPI_Init");
  archive.property(0, rank_property::clock_error, "0");
  archive.property(1, rank_property::clock_error, "250");
  archive.property(2, rank_property::clock_error, "250");
  archive.property(3, rank_property::clock_error, "300");

  const Trace trace = load();
  EXPECT_EQ(trace.clock_error_between(Rank(0), Rank(1)), 250ns);
  EXPECT_EQ(trace.clock_error_between(Rank(1), Rank(2)), 0ns);
  EXPECT_EQ(trace.clock_error_between(Rank(2), Rank(3)), 550ns);
}

TEST_F(OwnArchive, APeerOutsideTheJobIsNoDamage) {
  ArchiveWriter& archive = write({.timing = "exact"});
  const OTF2_CommRef children = archive.communicator(archive.group({0, 1}), archive.group({}));
  archive[0].enter(0, "MPI_Send").send({.peer = 3, .communicator = children}).leave(1);

  const Trace trace = load();
  EXPECT_FALSE(request(trace, 0, 0).peer.valid());
  EXPECT_THAT(trace.warnings, IsEmpty());
}

TEST_F(OwnArchive, ANewerFormatGetsAWarning) {
  write({.timing = "exact", .format_version = "99"})[0].call(0, 1, "MPI_Init");
  EXPECT_THAT(load().warnings, ElementsAre(AllOf(HasSubstr("newer Landfall"), HasSubstr("99"))));
}

}  // namespace
}  // namespace landfall::archives
