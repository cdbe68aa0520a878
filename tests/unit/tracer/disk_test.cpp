// What keeps the journals within their room, and lets one process at a time convert them.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <atomic>
#include <thread>

#include "formats/journal/job/conversion_claim.hpp"
#include "formats/journal/system/scratch_folder.hpp"
#include "formats/journal/write/thread_writer.hpp"
#include "tracer/disk/journal_space.hpp"

namespace landfall {
namespace {

namespace fs = std::filesystem;
namespace journal = formats::journal;

RC_GTEST_PROP(JournalSpace, KeepsOnlyTheNewestSegmentsThatFitAsFreeSpaceChanges, ()) {
  constexpr std::uint64_t segment_bytes = 50'000;
  const auto any_part = rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(1'000'000, 9'000'000));
  const journal::ScratchFolder folder(fs::temp_directory_path());
  tracer::DiskPart part{.bytes = *any_part};
  int shortages = 0;
  tracer::JournalSpace space(
      UINT64_MAX, part, [] { return 0; }, [&] { ++shortages; });
  const std::uint64_t head = journal::ThreadWriter::head_bytes_on_disk(space.add_thread());
  const auto path_of = [&](int segment) { return folder.path() / std::to_string(segment); };

  for (int made = 1; made <= 40; ++made) {
    space.take({.bytes = segment_bytes, .files = 1});
    journal::File::create(path_of(made));
    space.offer(path_of(made), segment_bytes);
    part.bytes = made % 8 == 0 ? *any_part : part.bytes;
    space.set_part(part);

    const auto kept = static_cast<int>(std::distance(fs::directory_iterator(folder.path()), {}));
    const std::uint64_t held = head + static_cast<std::uint64_t>(kept) * segment_bytes;
    RC_ASSERT(space.held().bytes == held);
    RC_ASSERT(kept == 0 || (held <= part.bytes / 5 && fs::exists(path_of(made - kept + 1))));
    RC_ASSERT(shortages == (kept < made ? 1 : 0));
  }
}

TEST(ConversionClaim, IsHeldByOneAtATime) {
  const journal::ScratchFolder output(fs::temp_directory_path());
  const journal::JobFolder job = journal::JobFolder::prepare(output.path(), "key");
  std::atomic<int> holders;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int turns = 0; turns < 25;) {
        const journal::ConversionClaim claim(job, journal::ConversionClaim::Displace::dead_holders);
        if (claim.is_held()) {
          EXPECT_EQ(++holders, 1);
          std::this_thread::sleep_for(std::chrono::microseconds(200));
          EXPECT_TRUE(claim.is_held());
          --holders;
          ++turns;
        }
      }
    });
  }
  threads.clear();
  EXPECT_FALSE(fs::exists(job.path() / "converting"));
}

}  // namespace
}  // namespace landfall
