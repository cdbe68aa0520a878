// The scheduler's counters for one thread. A reading costs a few microseconds.
#pragma once

#include "formats/journal/layout/records.hpp"
#include "formats/journal/system/pooled_file.hpp"

namespace landfall::tracer {

class SchedulerProbe {
 public:
  /// Begins to follow the calling thread. The counters go on from where the last thread left them.
  void attach();
  void close();
  /// On the attached thread. A counter that cannot be read stays as it was.
  formats::journal::SchedulerReading advance(formats::journal::Tick time);
  const formats::journal::SchedulerReading& total() const { return total_; }

 private:
  formats::journal::SchedulerReading read() const;

  formats::journal::PooledFile schedstat_{"/proc/thread-self/schedstat",
                                          formats::journal::File::open};
  formats::journal::PooledFile sched_{"/proc/thread-self/sched", formats::journal::File::open};
  formats::journal::SchedulerReading previous_reading_;
  formats::journal::SchedulerReading total_;
};

}  // namespace landfall::tracer
