// What the converter of one rank and the writer of the global definitions tell each other.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/journal/layout/definitions.hpp"
#include "formats/otf2/names.hpp"
#include "model/file_calls.hpp"

namespace landfall::formats::otf2::write {

/// The archive's ids, indexed by the rank's own numbers.
struct RankIds {
  struct Site {
    std::uint32_t region = 0;
    std::uint32_t calling_context = 0;
    model::FileOperation file_operation = model::FileOperation::other;  ///< If it is a file call.
  };

  std::vector<Site> sites;
  std::vector<std::uint32_t> stacks;  ///< The calling contexts of the samples' sites.
  /// After the last renumbering, each is a ContextRef's word.
  std::vector<std::uint32_t> communicators;
  std::vector<std::uint32_t> groups;
  std::vector<std::uint32_t> files;   ///< After the last renumbering, their I/O handles.
  std::vector<std::uint32_t> ranges;  ///< Their regions; `program_region` for those left out.
};

/// What became of one rank's journal, and all else that the archive says of that rank alone.
struct RankResult {
  /// Takes the host and the properties. Of its settings, a rank keeps only those that differ from
  /// the first traced rank's, whose properties are `common`; for that rank itself, give none.
  void describe(const journal::Definitions& definitions,
                const std::vector<journal::Property>& common);

  std::string host;  ///< Empty if it is not known.
  std::vector<journal::Property> properties;
  std::vector<std::uint64_t> event_counts;  ///< One for each thread, and at least one.
  /// How many of the last threads have only samples, and no journal.
  std::uint32_t workers = 0;
  std::uint64_t bytes = 0;     ///< The size of its files in the archive.
  std::uint64_t first_ns = 0;  ///< Zero if it has no event.
  std::uint64_t last_ns = 0;
  std::uint64_t dropped_from_ns = 0;  ///< Both are zero if nothing was dropped.
  std::uint64_t dropped_until_ns = 0;
  bool lacks_counts = false;
  bool has_totals = false;
  std::string ending = ending::missing;
  std::string other_threads;  ///< See rank_property::other_threads. Empty if it is not known.
  std::uint64_t clock_error_ns = 0;
  std::vector<std::string> warnings;
  bool damaged = false;  ///< Part of the journal was unreadable, so it must be kept.

  std::size_t threads_with_journals() const { return event_counts.size() - workers; }

  void fields(auto& visit) {
    visit(host, properties, event_counts, workers, bytes, first_ns, last_ns, dropped_from_ns,
          dropped_until_ns, lacks_counts, has_totals, ending, other_threads, clock_error_ns,
          warnings, damaged);
  }
};

std::vector<journal::Property> properties_of(const journal::Definitions& definitions);
/// Whether the rank may have dropped records. If any has, all must give their whole run's totals.
bool may_drop(const journal::Definitions& definitions);

}  // namespace landfall::formats::otf2::write
