// What the converter of one rank and the catalog of the whole job tell each other.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace landfall::formats::otf2::write {

/// The archive's ids, indexed by the rank's own numbers.
struct RankIds {
  struct Site {
    std::uint32_t region = 0;
    std::uint32_t calling_context = 0;

    void fields(auto& visit) { visit(region, calling_context); }
  };

  std::vector<Site> sites;
  std::vector<std::uint32_t> communicators;

  void fields(auto& visit) { visit(sites, communicators); }
};

/// What became of one rank's journal.
struct RankResult {
  std::vector<std::uint64_t> event_counts;  ///< One for each thread, and at least one.
  std::uint64_t first_ns = 0;               ///< Zero if it has no event.
  std::uint64_t last_ns = 0;
  std::string ending = "missing";
  std::uint64_t clock_error_ns = 0;
  std::vector<std::string> warnings;
  bool damaged = false;  ///< Part of the journal was unreadable, so it must be kept.

  void fields(auto& visit) {
    visit(event_counts, first_ns, last_ns, ending, clock_error_ns, warnings, damaged);
  }
};

}  // namespace landfall::formats::otf2::write
