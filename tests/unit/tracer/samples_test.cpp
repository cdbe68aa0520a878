// The samples' ring and file.
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <random>
#include <thread>

#include "formats/journal/system/scratch_folder.hpp"
#include "formats/journal/write/sample_writer.hpp"
#include "tracer/sampling/sample_ring.hpp"

namespace landfall::tracer {
namespace {

using formats::journal::SampledThread;
using formats::journal::SampleLog;
using formats::journal::StackSample;

TEST(SampleRing, GivesBackWholeSamplesInOrderWhileItIsFilled) {
  constexpr std::size_t count = 3000;
  const auto ring = std::make_unique<SampleRing>();
  std::thread producer([&] {
    const auto stack = std::make_unique<SampledStack>();
    for (std::size_t number = 1; number <= count; ++number) {
      stack->native.count = number % NativeStack::most_frames;
      stack->native.all.fill({number, number});
      stack->python_count = number % 7;
      stack->python.fill({.stack_address = number});
      while (ring->is_half_full()) {
        std::this_thread::yield();
      }
      ring->push({.time = number}, *stack);
    }
  });
  const auto stack = std::make_unique<SampledStack>();
  for (std::size_t number = 1; number <= count; ++number) {
    RawSample sample;
    while (!ring->pop(sample, *stack)) {
      std::this_thread::yield();
    }
    EXPECT_EQ(sample.time, number);
    EXPECT_EQ(std::ranges::count(stack->native.frames(), number, &Caller::return_address),
              number % NativeStack::most_frames);
    EXPECT_EQ(
        std::ranges::count(stack->python_frames(), number, &Python::SampledFrame::stack_address),
        number % 7);
  }
  producer.join();
}

/// Writes `count` samples of 1 ms, of which a quarter are asleep, and reads the file back.
std::string written_samples(std::uint64_t count, std::uint64_t most_bytes, std::uint32_t seed) {
  const formats::journal::ScratchFolder folder(std::filesystem::temp_directory_path());
  formats::journal::SampleWriter writer(folder.path(), 0);
  const std::uint32_t frame = writer.define(
      formats::journal::Frame{.source = writer.define(formats::journal::Module{"app"})});
  const auto stack =
      static_cast<std::uint16_t>(writer.define(formats::journal::Site::of_stack(frame)));
  std::mt19937 random(seed);
  for (std::uint64_t time = 1; time <= count; ++time) {
    writer.add({}, {time, 1000, stack,
                    random() % 4 == 0 ? formats::journal::Activity::asleep
                                      : formats::journal::Activity::program});
    if (time % 10 == 0) {
      writer.flush(time, most_bytes);
      EXPECT_LE(writer.size(), most_bytes);
    }
  }
  return formats::journal::File::open(folder.path() / "0.samples").read_all();
}

TEST(SampleLog, ThinningKeepsTheTotalTheSharesAndTheNewest) {
  for (std::uint32_t seed = 0; seed < 3; ++seed) {
    SampleLog log = SampleLog::parse(written_samples(40'000, 64 << 10, seed), "0.samples");
    double total = 0;
    double asleep = 0;
    double early = 0;
    for (const StackSample& sample : log.threads[SampledThread()]) {
      total += sample.weight_us;
      asleep += sample.activity == formats::journal::Activity::asleep ? sample.weight_us : 0;
      early += sample.time <= 10'000 ? sample.weight_us : 0;
    }
    EXPECT_EQ(total, 40e6);
    EXPECT_NEAR(asleep / total, 0.25, 0.05);
    EXPECT_NEAR(early / total, 0.25, 0.01);
    EXPECT_EQ(log.threads[SampledThread()].back().time, 40'000);
  }
}

TEST(SampleLog, EveryFlippedBitIsNoticed) {
  const std::string bytes = written_samples(20, 64 << 10, 0);
  ASSERT_EQ(SampleLog::parse(bytes, "0.samples").damage, "");
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    EXPECT_NE(SampleLog::parse(damaged, "0.samples").damage, "") << "bit " << bit;
  }
}

}  // namespace
}  // namespace landfall::tracer
