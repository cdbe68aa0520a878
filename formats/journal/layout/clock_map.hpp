// Converts a host's ticks to nanoseconds on the job's common clock.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/journal/layout/records.hpp"

namespace landfall::formats::journal {

/// Three clocks, read at one moment.
struct ClockPair {
  static constexpr char tag = 'T';
  Tick tick = 0;
  std::int64_t wall_ns = 0;
  std::int64_t monotonic_ns = 0;  ///< Shows when the wall clock was set rather than steered.

  void fields(auto& visit) { visit(tick, wall_ns, monotonic_ns); }
};

/// A host's clock readings, and its offset from rank 0's clock.
struct HostClock {
  std::vector<ClockPair> pairs;
  std::int64_t offset_ns = 0;  ///< Add it to this host's wall clock to get rank 0's.
  std::uint64_t error_ns = 0;

  void fields(auto& visit) { visit(pairs, offset_ns, error_ns); }
};

/// Interpolates the wall clock between the pairs, which removes the drift that NTP removes. A jump
/// of the wall clock is left out, so time never runs backwards.
class ClockMap {
 public:
  /// Throws Error unless two of the pairs are usable.
  explicit ClockMap(const HostClock& clock);

  /// Cheap while successive ticks lie close together.
  std::uint64_t operator()(Tick tick) {
    if (tick < current_.from || tick >= current_.until) [[unlikely]] {
      seek(tick);
    }
    const auto ticks = static_cast<double>(static_cast<std::int64_t>(tick - current_.tick));
    return current_.ns + static_cast<std::uint64_t>(
                             static_cast<std::int64_t>(limited(ticks * current_.ns_per_tick)));
  }

  /// The last tick that is not later than `ns`.
  Tick last_tick_at(std::uint64_t ns);

  double ns_per_tick() const { return segments_.back().ns_per_tick; }

 private:
  struct Segment {
    Tick from = 0;
    Tick until = 0;
    Tick tick = 0;  ///< The point that its line goes through.
    std::uint64_t ns = 0;
    double ns_per_tick = 0;
  };

  /// Keeps a garbled tick within the range of the conversion to an integer.
  static double limited(double ns) { return ns > 1e18 ? 1e18 : ns < -1e18 ? -1e18 : ns; }
  void seek(Tick tick);

  std::vector<Segment> segments_;
  Segment current_;
};

/// One round trip to a host whose clock is already known.
struct RoundTrip {
  std::int64_t sent_ns = 0;  ///< On the local clock.
  std::int64_t answer_ns = 0;
  std::int64_t received_ns = 0;  ///< On the local clock.
};

/// Sets the offset from the quickest of `trips`, and the error to `partner_error_ns` plus half of
/// that trip.
void align(HostClock& clock, const std::vector<RoundTrip>& trips, std::uint64_t partner_error_ns);

/// How far the offset, measured at the run's end, can have wandered since its start.
std::uint64_t drift_allowance_ns(const HostClock& clock);

}  // namespace landfall::formats::journal
