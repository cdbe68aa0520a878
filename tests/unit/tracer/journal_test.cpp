#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <unistd.h>

#include <random>
#include <set>

#include "formats/journal/job/job_folder.hpp"
#include "formats/journal/layout/definitions.hpp"
#include "formats/journal/read/thread_reader.hpp"
#include "formats/journal/system/environment.hpp"
#include "formats/journal/system/scratch_folder.hpp"
#include "formats/journal/write/thread_writer.hpp"

namespace landfall::formats::journal {
namespace {

namespace fs = std::filesystem;

struct Times {
  std::vector<Tick> seen;

  void operator()(const Enter& record) { seen.push_back(record.time); }
  void operator()(const Operation& record) { seen.push_back(record.bytes); }
  void operator()(const auto&) { ADD_FAILURE(); }
};

class Journal : public testing::Test {
 protected:
  /// Records of three sizes that carry the numbers from `first` up to `last`.
  void write(Tick first, Tick last) {
    for (Tick number = first; number < last; ++number) {
      if (!writer.has_room(2 * largest_record)) {
        writer.flush();
      }
      if (number % 3 == 0) {
        writer.put(Enter{.time = number});
      } else {
        writer.put_operation(
            PackedOperation::of(
                {.kind = number % 3 == 1 ? Kind::send : Kind::collective, .bytes = number}),
            RecordType::begun);
      }
    }
  }

  static std::size_t count_in_order(const Times& times) {
    for (std::size_t index = 0; index < times.seen.size(); ++index) {
      if (times.seen[index] != index) {
        return index;
      }
    }
    return times.seen.size();
  }

  ScratchFolder folder{fs::temp_directory_path()};
  fs::path path = folder.path() / "calls";
  ThreadWriter writer{path};
};

TEST_F(Journal, AReaderSeesWhatWasCommittedWhenItOpened) {
  write(0, 25'000);
  writer.commit();
  write(25'000, 25'010);
  const ThreadReader reader(path);
  write(25'010, 60'000);
  Times times;
  reader.for_each(times);
  EXPECT_EQ(count_in_order(times), 25'000U);
  EXPECT_EQ(times.seen.size(), 25'000U);
}

TEST_F(Journal, ASmallWindowIsBookedWithTheWholePagesThatItTouches) {
  const auto page = static_cast<std::size_t>(getpagesize());
  for (std::size_t used = ThreadWriter::smallest_window_bytes; used < window_bytes; used *= 2) {
    std::set<std::size_t> touched{0};
    for (std::size_t byte = 0; byte < used; byte += 512) {
      touched.insert((offsetof(ThreadHead, window) + byte) / page);
    }
    EXPECT_EQ(ThreadWriter::head_bytes_on_disk(used), touched.size() * page) << used;
  }
}

TEST_F(Journal, AFileThatIsCutGivesItsWholeBlocksAndThenAnError) {
  write(0, 25'000);
  writer.commit();
  fs::resize_file(path, sizeof(ThreadHead) + window_bytes + 7200);
  Times times;
  EXPECT_THAT([&] { ThreadReader(path).for_each(times); },
              testing::ThrowsMessage<Error>(testing::HasSubstr(path.string())));
  EXPECT_EQ(count_in_order(times), times.seen.size());
  EXPECT_GT(times.seen.size(), window_bytes / 32);
}

TEST_F(Journal, ACutLeavesOutTheFirstCallAfterItAndAllThatFollows) {
  write(0, 25'000);
  writer.commit();
  ThreadReader reader(path);
  reader.cut_at(20'000);
  Times times;
  EXPECT_FALSE(reader.for_each(times));
  EXPECT_EQ(times.seen.size(), 20'001U);
  reader.cut_at(24'999);
  EXPECT_TRUE(reader.for_each(times));
}

TEST_F(Journal, ANewerFormatIsRefusedByName) {
  ++writer.head().status.signature.version;
  EXPECT_THAT([&] { ThreadReader reader(path); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("newer Landfall")));
}

/// Every field of the records that have short forms.
struct Fields {
  std::vector<std::uint64_t> seen;

  void add(auto... fields) { (seen.push_back(static_cast<std::uint64_t>(fields)), ...); }
  void operator()(const Enter& record) { add(record.site, record.time); }
  void operator()(const Return& record) { add(record.type, record.duration); }
  void operator()(const Posted& record) { add(record.request); }
  void operator()(const auto&) { ADD_FAILURE(); }

  void operator()(const Operation& record) {
    add(record.type, record.kind, record.mode, record.communicator, record.peer, record.tag,
        record.bytes);
  }

  void operator()(const Reported& record) {
    add(record.request, record.kind, record.outcome, record.completed);
  }
};

RC_GTEST_PROP(ShortForms, GiveBackEveryValueOnEitherSideOfTheirLimits, ()) {
  const ScratchFolder folder(fs::temp_directory_path());
  ThreadWriter writer(folder.path() / "calls");
  std::mt19937_64 random(*rc::gen::arbitrary<std::uint32_t>());
  const auto below = [&](std::uint32_t limit) {
    return static_cast<std::uint8_t>(random() % limit);
  };
  const auto near_a_limit = [&] { return (std::uint64_t{1} << (4 * below(9))) + below(3) - 1; };

  Fields expected;
  Tick time = Tick{1} << 40;
  RequestNumber request = RequestNumber{1} << request_count_bits;
  for (int call = 0; call < 200; ++call) {
    const Enter enter{.site = static_cast<std::uint32_t>(near_a_limit()),
                      .time = time += near_a_limit()};
    const Return returned{below(9) == 0 ? RecordType::failed : RecordType::returned,
                          near_a_limit() & low_bits<56>};
    const Operation operation{.type = below(2) == 0 ? RecordType::found : RecordType::described,
                              .kind = Kind{below(5)},
                              .mode = SendMode{below(2)},
                              .communicator = 32U * below(2),
                              .peer = below(2) - 1,
                              .bytes = std::uint64_t{below(2)} << 32};
    time += returned.duration;
    const Reported reported{.kind = Kind{below(4)},
                            .outcome = Outcome{below(3)},
                            .request = (++request - near_a_limit() + 1) & low_bits<48>,
                            .completed = below(4) == 0 ? 0 : time - near_a_limit() + 1};
    writer.put_enter(enter.site, enter.time);
    writer.put_return(time, returned.type == RecordType::failed);
    writer.put_operation(PackedOperation::of(operation), operation.type);
    writer.put_posted(request);
    writer.put_reported(reported.request, reported.kind, reported.outcome, reported.completed);
    expected(enter), expected(returned), expected(operation), expected.add(request),
        expected(reported);
  }
  writer.commit();
  Fields read;
  ThreadReader(folder.path() / "calls").for_each(read);
  RC_ASSERT(read.seen == expected.seen);
}

RC_GTEST_PROP(Group, KeepsItsMembersInOrder, (const std::vector<std::uint8_t>& ranks)) {
  Group group;
  for (const std::uint8_t rank : ranks) {
    group.add(rank);
  }
  RC_ASSERT(unpack<Group>(pack(group)).members() ==
            std::vector<std::uint64_t>(ranks.begin(), ranks.end()));
}

TEST(Group, OfEvenlySpacedRanksIsOneRun) {
  Group group;
  for (int rank = 100'000; rank >= 0; rank -= 8) {
    group.add(rank);
  }
  EXPECT_EQ(group.runs.size(), 1U);
}

TEST(JobFolder, GivesOneRankTheWarning) {
  const ScratchFolder output(fs::temp_directory_path());
  const JobFolder first = JobFolder::prepare(output.path(), "key");
  const JobFolder second = JobFolder::join(output.path(), "key");
  EXPECT_TRUE(second.claim_warning());
  EXPECT_FALSE(first.claim_warning());
}

TEST(JobFolder, OfADeadJobWithTheSameKeyIsSetAside) {
  const ScratchFolder output(fs::temp_directory_path());
  File::create(JobFolder::prepare(output.path(), "key").path() / definitions_name(0));
  EXPECT_TRUE(JobFolder::prepare(output.path(), "key").ranks().empty());
  for (const fs::directory_entry& entry : fs::directory_iterator(output.path())) {
    const bool is_earlier = entry.path().filename().native().starts_with("earlier-");
    EXPECT_EQ(JobFolder::find(entry.path())->ranks().size(), is_earlier ? 1U : 0U);
  }
}

TEST(Sharing, FollowsTheTypeAndOptionsOfTheMount) {
  EXPECT_EQ(sharing_of_mount("ext4", "rw"), (Sharing{true, true}));
  EXPECT_EQ(sharing_of_mount("lustre", "rw,flock,lazystatfs"), (Sharing{true, true}));
  EXPECT_EQ(sharing_of_mount("lustre", "rw,localflock"), (Sharing{false, true}));
  EXPECT_EQ(sharing_of_mount("lustre", "rw,noflock"), (Sharing{false, true}));
  EXPECT_EQ(sharing_of_mount("nfs4", "rw,vers=4.2,local_lock=none"), (Sharing{true, false}));
  EXPECT_EQ(sharing_of_mount("nfs", "rw,nolock,local_lock=all"), (Sharing{false, false}));
  EXPECT_EQ(sharing_of_mount("fuse.sshfs", "rw"), (Sharing{false, false}));
}

TEST(ProcessCheck, OfARankOnAnotherHostTrustsOnlyWhatBothHostsShare) {
  const ScratchFolder folder(fs::temp_directory_path());
  const File file = File::create(folder.path() / "defs");
  const auto seen = [&](Sharing here, Sharing there) {
    const Author author{.has_common_locks = there.has_common_locks,
                        .has_fresh_contents = there.has_fresh_contents};
    return check_process(file, "another host", author, here);
  };
  const Sharing all{true, true};
  const Sharing own_locks{false, true};
  const Sharing nfs{true, false};
  EXPECT_EQ(seen(all, all).liveness, Liveness::ended);
  EXPECT_EQ(seen(all, own_locks).liveness, Liveness::undetermined);
  EXPECT_EQ(seen(own_locks, all).liveness, Liveness::undetermined);
  EXPECT_FALSE(seen(all, own_locks).may_be_stale);
  EXPECT_TRUE(seen(all, nfs).may_be_stale);
  EXPECT_TRUE(seen(nfs, all).may_be_stale);
}

TEST(Size, IsReadAsPeopleWriteIt) {
  EXPECT_EQ(parse_size("4096"), 4096U);
  EXPECT_EQ(parse_size("500M"), 500U << 20);
  EXPECT_EQ(parse_size("1.5 GiB"), 3U << 29);
  EXPECT_EQ(parse_size("2kb"), 2048U);
  for (const char* text : {"", "M", "-1", "0", "1,5G", "12 apples", "inf"}) {
    EXPECT_FALSE(parse_size(text)) << text;
  }
}

}  // namespace
}  // namespace landfall::formats::journal
