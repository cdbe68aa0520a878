// Carries a thread's samples from its signal handler to the sampler's thread, without a lock. It
// holds only the addresses of code and frames, so the data on a stack never reaches a file.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "formats/journal/layout/records.hpp"
#include "tracer/stacks/interrupted_stack.hpp"
#include "tracer/stacks/python.hpp"

namespace landfall::tracer {

struct SampledStack {
  static constexpr std::size_t most_python_frames = 192;

  std::span<const Python::SampledFrame> python_frames() const {
    return std::span(python).first(python_count);
  }

  NativeStack native;
  std::size_t python_count = 0;
  std::array<Python::SampledFrame, most_python_frames> python;
};

struct RawSample {
  formats::journal::Tick time = 0;
  std::int64_t program_ns = 0;  ///< With `kernel_ns`, the time that it stands for.
  std::int64_t kernel_ns = 0;
  bool is_kernel_under_stack = true;  ///< Otherwise it is not known what called the kernel.
  std::uint32_t journal = 0;          ///< As in ThreadSlot.
};

class SampleRing {
 public:
  /// Drops the sample if there is no room.
  void push(const RawSample& sample, const SampledStack& stack);
  /// False if it is empty.
  bool pop(RawSample& sample, SampledStack& stack);

  bool is_half_full() const { return pushed_ - popped_ > bytes_.size() / 2; }

 private:
  /// Calls `copy(address, bytes)` with each part of an entry, a count before what it counts.
  template <class Sample, class Stack, class Copy>
  static void for_each_part(Sample& sample, Stack& stack, Copy copy);

  std::atomic<std::size_t> pushed_ = 0;
  std::atomic<std::size_t> popped_ = 0;
  std::array<std::byte, 64 << 10> bytes_;
};

}  // namespace landfall::tracer
