// Time divided into computing and the parts of MPI, as the charts of steps, ranks and code show it.
#pragma once

#include <array>
#include <numeric>

#include "scene/index/trace_index.hpp"

namespace landfall::scene {

/// The time outside MPI, and each Category, in the order in which a bar stacks them. As in the POP
/// efficiencies, `computing` includes sleep and file calls, so users see it as "outside MPI".
enum class TimePart : std::uint8_t {
  computing,
  send,
  receive,
  wait,
  collective,
  one_sided,
  other_mpi,
  file,
  unknown,
  stalled,
  late_peer,
  late_collective
};
inline constexpr std::array all_parts{
    TimePart::computing,  TimePart::send,      TimePart::receive,   TimePart::wait,
    TimePart::collective, TimePart::one_sided, TimePart::other_mpi, TimePart::file,
    TimePart::unknown,    TimePart::stalled,   TimePart::late_peer, TimePart::late_collective};

std::string_view name_of(TimePart part);
Color color_of(TimePart part, const Theme& theme);

class TimeParts {
 public:
  TimeParts() = default;
  /// `family` is the category of the calls that `in_mpi` was spent in.
  TimeParts(model::Duration computing, const analysis::Parts& in_mpi,
            Category family = Category::other);

  model::Duration& operator[](TimePart part) { return times_[static_cast<std::size_t>(part)]; }
  model::Duration operator[](TimePart part) const { return times_[static_cast<std::size_t>(part)]; }
  model::Duration total() const {
    return std::accumulate(times_.begin(), times_.end(), model::Duration());
  }
  model::Duration waiting() const {
    return (*this)[TimePart::stalled] + (*this)[TimePart::late_peer] +
           (*this)[TimePart::late_collective];
  }
  /// The own work of all calls but those on files.
  model::Duration mpi_work() const {
    return total() - waiting() - (*this)[TimePart::computing] - (*this)[TimePart::file] -
           (*this)[TimePart::unknown];
  }

  TimeParts& operator+=(const TimeParts& more);
  TimeParts operator/(std::size_t count) const;
  void fields(auto& visit) { visit(times_); }

 private:
  std::array<model::Duration, all_parts.size()> times_{};
};

/// Divides the time of a rank's main thread in `range`, between Init and Finalize, to about four
/// digits. The tracer's pauses and the time with recording off are in no part. Its cost does not
/// grow with the calls in `range`.
TimeParts parts_within(const TraceIndex& index, ProcessId process, model::TimeRange range);
/// The process that computes longest. There must be one.
ProcessId busiest_within(const TraceIndex& index, model::TimeRange range);

}  // namespace landfall::scene
