// Writes one thread's ranges and its calls on files.
//
// Each Fold becomes one region, whose length is the total time of its events. The regions of a run
// follow one another and nest as their events did. Each starts as near to its first event as there
// is room for.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/journal/layout/clock_map.hpp"
#include "formats/otf2/write/event_writer.hpp"
#include "formats/otf2/write/rank_result.hpp"

namespace landfall::formats::otf2::write {

class RangeAndFileEvents {
 public:
  RangeAndFileEvents(EventWriter& events, journal::ClockMap& clock, const RankIds& ids)
      : events_(events), clock_(clock), ids_(ids) {}

  bool is_valid(const journal::RangeEdge& edge) const;
  bool is_valid(const journal::Fold& fold) const;

  void write(const journal::RangeEdge& edge);
  void add(const journal::Fold& fold);
  bool has_run() const { return !run_.empty(); }
  /// Writes the pending run of folds. Call it before writing any other event.
  void write_run();
  /// Leaves the ranges that are still open.
  void finish(std::uint64_t ns);

 private:
  struct OpenRange {
    std::uint32_t region = 0;
    bool resumes = false;
  };

  struct Member {
    journal::Fold fold;
    std::uint64_t first_ns = 0;
    std::uint64_t length_ns = 0;
    std::uint64_t of_children_ns = 0;  ///< Of those that are yet to be written.
  };

  void enter(OpenRange range);
  void leave();
  /// Writes the members under `parent`, whose lengths add up to `rest_ns`, so that they end by
  /// `end_ns`.
  void write_members(std::size_t parent, std::uint64_t rest_ns, std::uint64_t end_ns);
  void write_member(std::size_t position, std::uint64_t end_ns);
  void write_file_call(const journal::Fold& fold, std::uint64_t end_ns);

  EventWriter& events_;
  journal::ClockMap& clock_;
  const RankIds& ids_;
  std::vector<OpenRange> open_;
  std::vector<Member> run_;
};

}  // namespace landfall::formats::otf2::write
