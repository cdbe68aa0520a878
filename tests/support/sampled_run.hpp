// Builds a trace in which the main threads are sampled once a millisecond.
#pragma once

#include "tests/support/trace_builder.hpp"

namespace landfall::synthetic {

class SampledRun {
 public:
  explicit SampledRun(std::size_t ranks) : builder(ranks) { builder.run().sample_rate = 1000; }

  /// `frames` are a stack, the outermost first.
  ThreadBuilder& run(int rank, const std::vector<model::Site>& frames, model::Duration length) {
    model::PathId frame;
    for (const model::Site& site : frames) {
      frame = builder.paths().path(frame, builder.paths().site(site));
    }
    return spend(rank, {.frame = frame}, length);
  }

  /// A function's name, or a stack as ThreadBuilder::path takes it.
  ThreadBuilder& run(int rank, const std::string& code, model::Duration length) {
    return run(rank,
               code.find(':') != std::string::npos
                   ? frames_in(code)
                   : std::vector{model::Site{.function = code, .module = "app"}},
               length);
  }

  ThreadBuilder& spend(int rank, model::Sample sample, model::Duration length) {
    const model::Time begin = builder[rank].now();
    sample.weight = period;
    for (sample.time = begin + period / 2; sample.time < begin + length; sample.time += period) {
      samples_.emplace_back(static_cast<std::size_t>(rank), sample);
    }
    return builder[rank].compute(length);
  }

  model::Trace finish() {
    model::Trace trace = builder.finish();
    for (auto [rank, sample] : samples_) {
      sample.note_stack_is_in(trace.definitions.kind_of(sample.frame));
      trace.ranks[rank].threads.front().samples.push_back(sample);
    }
    return trace;
  }

  TraceBuilder builder;

 private:
  static constexpr std::chrono::microseconds period{1000};

  std::vector<std::pair<model::Rank, model::Sample>> samples_;
};

/// Two ranks take 12 steps. In each, `solve` runs `smooth` and then calls `dot`, which reduces, and
/// `halo`, which has a barrier. Rank 1 smooths for 30 ms, but for 60 in step 8; rank 0 for 10 ms.
/// All of that takes `slowdown` times as long.
model::Trace solver_run(int slowdown = 1);

}  // namespace landfall::synthetic
