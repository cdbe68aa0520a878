// The time that each of another tool's samples stands for, in one process.
//
// OTF2 gives a sample no weight. Cycles take a time that the archive does not state, and a timer
// fires no more often than the kernel ticks, whatever was asked. Both show in the gaps between a
// thread's samples while it runs without a break.
#pragma once

#include <optional>
#include <vector>

#include "formats/otf2/read/definitions/generators.hpp"

namespace landfall::formats::otf2 {

class SamplePeriod {
 public:
  /// Returns whether the sample counts. Only those of the first generator that follows time do,
  /// since a second would cover the same time again. `previous` is the thread's own.
  bool note(OTF2_InterruptGeneratorRef generator, SampleInterval interval, model::Time time,
            std::optional<model::Time>& previous);

  bool has_samples() const { return generator_.has_value(); }
  /// Zero if too few samples follow one another to tell.
  model::Duration period() const;

 private:
  model::Duration usual_gap() const;

  std::optional<OTF2_InterruptGeneratorRef> generator_;
  SampleInterval interval_;
  std::vector<model::Duration> gaps_;
};

}  // namespace landfall::formats::otf2
