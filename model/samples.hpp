// What a thread was doing outside MPI, at moments spread over time: 24 bytes a sample.
#pragma once

#include <chrono>
#include <cstdint>

#include "model/code_kinds.hpp"
#include "model/ids.hpp"
#include "model/time.hpp"

namespace landfall::model {

struct Sample {
  using Weight = std::chrono::duration<std::uint32_t, std::micro>;
  enum class Activity : std::uint8_t {
    program,
    kernel,
    asleep,
    without_cpu,
    tracer,
    // These two follow from the stack. The thread may spin or sleep.
    idle,
    device,
  };
  static constexpr std::size_t activities = 7;

  Time time{};
  Weight weight{};  ///< The time that it stands for.
  /// The innermost frame of its stack; invalid where that is not known. In format version 2 its
  /// parents are only the functions that it is inlined into.
  PathId frame;
  Activity activity = Activity::program;
  bool is_asleep = false;

  bool is_at_work() const { return activity == Activity::program || activity == Activity::kernel; }

  /// Refines the activity by the kind of the stack. Call it once, after the recorded activity is
  /// set.
  void note_stack_is_in(CodeKind kind) {
    is_asleep = activity == Activity::asleep;
    if (is_at_work() || is_asleep) {
      activity = kind == CodeKind::openmp || kind == CodeKind::spinning ? Activity::idle
                 : kind == CodeKind::device                             ? Activity::device
                                                                        : activity;
    }
  }
};

}  // namespace landfall::model
