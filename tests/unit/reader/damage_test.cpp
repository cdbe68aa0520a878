// Damaged input gives the readable part and a warning, or an error; both name the file.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <random>

#include "formats/otf2/read/check/limits.hpp"
#include "tests/unit/reader/fixture.hpp"

namespace landfall::archives {
namespace {

namespace limit = formats::otf2::limit;
using Damage = ReaderTest;
constexpr std::size_t chunk = OTF2_CHUNK_SIZE_MIN;

TEST_F(Damage, ACutEventFileGivesTheCallsBeforeTheCut) {
  write_workload(folder, {.timing = "exact"}, {.rounds = 1500});
  const Trace whole = load();
  const std::string bytes = contents("traces/1.evt");
  ASSERT_GT(bytes.size(), 2 * chunk);
  for (const std::size_t size : {std::size_t{500}, chunk - 1, chunk, chunk + 1, chunk + 18,
                                 chunk + 22, 2 * chunk + 999, bytes.size() - 2}) {
    SCOPED_TRACE(size);
    replace("traces/1.evt", bytes.substr(0, size));
    const Trace trace = load();
    EXPECT_THAT(trace.warnings, ElementsAre(AllOf(HasSubstr("1.evt is cut"), HasSubstr("rank 1"))));
    EXPECT_EQ(trace.ranks[Rank(1)].ending, Ending::stopped);
    EXPECT_EQ(trace.run.ending, RunEnding::incomplete);
    const auto& cut = trace.ranks[Rank(1)].calls.enter;
    const auto& all = whole.ranks[Rank(1)].calls.enter;
    EXPECT_TRUE(std::equal(cut.begin(), cut.end(), all.begin()));
    EXPECT_NEAR(double(cut.size()), double(all.size() * size) / double(bytes.size()), 12);
    EXPECT_EQ(analysis::match(trace).counts.unmatched_sends, 0);
  }
}

TEST_F(Damage, LineEndsAndPaddingAfterEveryFileAreNone) {
  write_workload(folder, {.timing = "exact"}, {.rounds = 1500});
  const Trace whole = load();
  std::map<std::string, std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (const std::string name = entry.path().lexically_relative(folder); entry.is_regular_file()) {
      files[name] = contents(name);
    }
  }
  for (const std::string& tail : std::vector<std::string>{
           "\n", "\r\n", "\n\n", "\x1a", std::string(4095, '\0'), std::string(chunk + 9, '\0')}) {
    SCOPED_TRACE(tail.size());
    for (const auto& [name, bytes] : files) {
      replace(name, bytes + tail);
    }
    const Trace trace = load();
    EXPECT_THAT(trace.warnings, IsEmpty());
    for (const Rank rank : trace.ranks.ids()) {
      EXPECT_TRUE(std::ranges::equal(trace.ranks[rank].calls.enter, whole.ranks[rank].calls.enter));
    }
  }
}

TEST_F(Damage, ALineEndHidesNeitherACutNorMoreRecords) {
  write_workload(folder, {.timing = "exact"}, {.rounds = 1500});
  const std::string bytes = contents("traces/1.evt");
  for (const std::string& damaged :
       {bytes.substr(0, 500), bytes.substr(0, chunk), bytes.substr(0, chunk + 99) + "\x02\x01",
        bytes.substr(0, bytes.size() - 2), bytes + bytes}) {
    SCOPED_TRACE(damaged.size());
    replace("traces/1.evt", damaged + '\n');
    EXPECT_THAT(load().warnings, ElementsAre(HasSubstr("1.evt is ")));
  }
}

TEST_F(Damage, ALostChunkIsNoticed) {
  write_workload(folder, {}, {.rounds = 2500});
  replace("traces/0.evt", contents("traces/0.evt").erase(chunk, chunk));
  EXPECT_THAT(load().warnings, ElementsAre(HasSubstr("0.evt is garbled")));
}

TEST_F(Damage, AWholeFileFromAShorterRunIsNoticed) {
  write_workload(folder, {.timing = "exact"}, {.rounds = 3});
  write_workload(folder / "other", {.timing = "exact"}, {.rounds = 2});
  replace("traces/1.evt", contents("other/traces/1.evt"));
  EXPECT_THAT(load().warnings, ElementsAre(HasSubstr("1.evt has fewer events")));
}

TEST_F(Damage, ARankWithoutUsableFilesIsMissing) {
  write_workload(folder, {.ranks = 6, .timing = "exact"}, {.rounds = 2});
  fs::remove(folder / "traces/1.evt");
  replace("traces/2.evt", "");
  fs::remove(folder / "traces/3.def");
  replace("traces/4.def", contents("traces/4.def").substr(0, 10));
  fs::remove(folder / "traces/5.evt");
  mkfifo((folder / "traces/5.evt").c_str(), 0600);

  const Trace trace = load();
  EXPECT_THAT(trace.warnings,
              ElementsAre(HasSubstr("1.evt is missing"), HasSubstr("2.evt is empty"),
                          HasSubstr("3.def is missing"), HasSubstr("4.def is cut short"),
                          HasSubstr("5.evt is not a regular file")));
  EXPECT_EQ(trace.ranks[Rank(3)].ending, Ending::missing);
}

TEST_F(Damage, AGarbledTimestampDoesNotStretchTheTrace) {
  write_workload(folder, {.timing = "exact"}, {.rounds = 2});
  const Duration duration = load().duration;
  std::string bytes = contents("traces/0.evt");
  constexpr std::size_t from_end = 8;  // Into the high bytes of the last Leave's timestamp.
  bytes[bytes.size() - from_end] = 1;
  replace("traces/0.evt", bytes);
  const Trace trace = load();
  EXPECT_LE(trace.duration, duration);
  EXPECT_THAT(trace.warnings, ElementsAre(HasSubstr("0.evt has a timestamp")));
}

TEST_F(Damage, UndefinedThingsAreCounted) {
  write()[0]
      .enter(0, "MPI_Send")
      .send({.peer = 77})
      .send({.communicator = 9})
      .leave(1)
      .record(OTF2_EvtWriter_Enter, 1234);
  EXPECT_THAT(load().warnings, ElementsAre(HasSubstr("0.evt has 3 events naming")));
}

TEST_F(Damage, EveryCutOfTheAnchorOrDefinitionsIsRefused) {
  write_workload(folder, {.timing = "exact"}, {.rounds = 1});
  for (const std::string name : {"traces.otf2", "traces.def"}) {
    const std::string bytes = contents(name);
    constexpr std::size_t closing_bytes = 2;  // These hold nothing.
    for (std::size_t size = 0; size < bytes.size() - closing_bytes; ++size) {
      replace(name, bytes.substr(0, size));
      ASSERT_THAT(refusal(), HasSubstr(name)) << size;
    }
    replace(name, bytes);
  }
}

TEST_F(Damage, WhatIsNoTraceIsRefusedByName) {
  EXPECT_THAT(refusal(), AllOf(HasSubstr(folder), HasSubstr("no trace")));
  replace("a.otf2", "some text");
  EXPECT_THAT(refusal(), HasSubstr("a.otf2 is not an OTF2 anchor"));
  replace("b.otf2", "");
  EXPECT_THAT(refusal(), HasSubstr("several traces"));
  fs::remove_all(folder);
  EXPECT_THAT(refusal(), AllOf(HasSubstr(folder), HasSubstr("No such file")));
}

TEST_F(Damage, AnArchiveWithoutEventsGivesItsWritersReason) {
  write({.ranks = 1, .timing = "exact"})
      .property(0, formats::otf2::rank_property::warning + std::string("0"), "0.calls is garbled.");
  EXPECT_THAT(refusal(), HasSubstr("0.calls is garbled."));
}

TEST_F(Damage, NestingPastTheLimitIsRefused) {
  ThreadWriter& thread = write()[0];
  for (std::uint64_t depth = 0; depth <= limit::nesting.most; ++depth) {
    thread.enter(depth, "recurse");
  }
  EXPECT_THAT(refusal(), AllOf(HasSubstr("0.evt"), HasSubstr("10,000 regions nested")));
}

TEST_F(Damage, RanksPastTheLimitAreRefused) {
  write({.chunk_size = OTF2_CHUNK_SIZE_MAX, .defines_world = false})
      .group(std::vector<std::uint64_t>(limit::ranks.most + 1), OTF2_GROUP_TYPE_COMM_LOCATIONS);
  EXPECT_THAT(refusal(), AllOf(HasSubstr("traces.def"), HasSubstr("1,000,000 ranks")));
}

std::string mutated(std::string bytes, std::minstd_rand& random) {
  for (auto edits = 1 + random() % 3; edits > 0; --edits) {
    const std::size_t place = random() % bytes.size();
    switch (random() % 6) {
      case 0:
        bytes.erase(place, std::min<std::size_t>(1 + random() % 20, bytes.size() - 1));
        break;
      case 1:
        bytes.insert(place, bytes.substr(random() % bytes.size(), random() % 40));
        break;
      case 2:
        bytes[place] = static_cast<char>(random());
        break;
      case 3:
        bytes[place] = static_cast<char>(random() % 32);  // Types, sizes and small ids.
        break;
      default:
        bytes[place] = static_cast<char>(bytes[place] ^ (1 << (random() % 8)));
    }
  }
  return bytes;
}

class Mutation : public ReaderTest, public testing::WithParamInterface<const char*> {
 protected:
  /// Crashes, throws or runs into a cap unless every mutant is read soundly or refused by name.
  void read_mutants() {
    constexpr rlim_t most_data = rlim_t{2} << 30U;
    const rlimit cap{most_data, most_data};
    setrlimit(RLIMIT_DATA, &cap);

    const char* wanted = std::getenv("LANDFALL_MUTANTS");
    const int mutants = wanted != nullptr ? std::stoi(wanted) : 600;
    const std::string bytes = contents(GetParam());
    for (int seed = 1; seed <= mutants; ++seed) {
      alarm(20);
      std::minstd_rand random(static_cast<std::uint64_t>(seed) * 7919U);
      replace(GetParam(), mutated(bytes, random));
      try {
        analysis::match(load(seed % 4 == 0 ? Selection{.time = {110us, 240us}} : Selection{}));
      } catch (const std::runtime_error& error) {
        if (std::string_view(error.what()).find(folder.string()) == std::string_view::npos) {
          throw;
        }
      }
    }
  }
};

TEST_P(Mutation, IsReadSoundlyOrRefused) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      {
        ArchiveWriter& archive = write({.ranks = 3, .timing = "bounded"});
        archive.thread(0, 1).enter(1'000'000, "MPI_Startall").irecv_request(0).isend({1}, 900);
        archive.thread(0, 1).record(OTF2_EvtWriter_NonBlockingCollectiveRequest, 901);
        archive.thread(0, 1).leave(1'000'100).enter(1'200'000, "MPI_Waitall").isend_complete(900);
        archive.thread(0, 1).collective_complete({}, 901).leave(1'200'100);
        archive[1].clock_offsets(5, 2'000'000, 9);
        archive[1].map_ids(OTF2_MAPPING_COMM, {1, 0});
        add_workload(archive, {.rounds = 3, .outstanding = 2, .communicators = 2});
        read_mutants();
        fs::remove_all(folder);
        std::_Exit(0);
      },
      testing::ExitedWithCode(0), "");
}

INSTANTIATE_TEST_SUITE_P(Of, Mutation,
                         testing::Values("traces.otf2", "traces.def", "traces/0.evt",
                                         "traces/1.def", "traces/1.evt", "traces/4294967296.evt"));

}  // namespace
}  // namespace landfall::archives
