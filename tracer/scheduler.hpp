// The scheduler's counters for one thread. A sample costs a few microseconds.
#pragma once

#include "formats/journal/file.hpp"
#include "formats/journal/records.hpp"

namespace landfall::tracer {

class SchedulerProbe {
 public:
  /// Begins to follow the calling thread. The counters go on from where the last thread left them.
  void attach();
  /// On the attached thread. A counter that the kernel does not offer stays at zero.
  formats::journal::Sample sample(formats::journal::Tick time);

 private:
  formats::journal::Sample read() const;

  formats::journal::File schedstat_;
  formats::journal::File sched_;
  formats::journal::Sample previous_reading_;
  formats::journal::Sample total_;
};

}  // namespace landfall::tracer
