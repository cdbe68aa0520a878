// Writes a run of empty polls as one call for each site. Where sites took turns, their calls
// follow one another and share the run's length in proportion to their own time.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "formats/journal/layout/clock_map.hpp"
#include "formats/otf2/write/event_writer.hpp"
#include "formats/otf2/write/rank_result.hpp"

namespace landfall::formats::otf2::write {

class PollEvents {
 public:
  PollEvents(EventWriter& events, journal::ClockMap& clock) : events_(events), clock_(clock) {}

  bool empty() const { return members_.empty(); }
  void add(const journal::Polls& polls, RankIds::Site site);
  /// Writes the events that lie before `ns`, since samples and pauses fall inside a run.
  void write_until(std::uint64_t ns = std::numeric_limits<std::uint64_t>::max());

 private:
  struct Member {
    RankIds::Site site;
    std::uint64_t count = 0;
    std::uint64_t inside_ns = 0;
  };

  std::uint64_t end_of(std::size_t member) const;

  EventWriter& events_;
  journal::ClockMap& clock_;
  std::vector<Member> members_;
  std::uint64_t begin_ns_ = 0;
  std::uint64_t end_ns_ = 0;
  std::size_t next_ = 0;
  bool entered_ = false;  ///< Whether the Enter of member `next_` is written.
};

}  // namespace landfall::formats::otf2::write
