// A run's figures, rebuilt from its summary as far as a comparison reads them. So saved summaries
// are compared by the same code as traces.
#pragma once

#include <string>
#include <vector>

#include "index/figures.hpp"
#include "runs/document.hpp"

namespace landfall::runs::compare {

struct SavedFinding {
  std::string title;
  std::string json;
};

/// What a summary has beside, or in place of, the figures.
struct Saved {
  /// As the summary words them. The figures have only each one's kind, time and main call.
  std::vector<SavedFinding> findings;
  bool knows_start = false;      ///< When MPI_Init returned, which older releases did not write.
  bool has_merged_rows = false;  ///< Minor call paths or functions are only in a sum.
};

struct Restored {
  index::Figures figures;
  Saved saved;
};

/// `document` must have been read with `members_in_detail`. Throws if it is damaged.
Restored restore(const Document& document);

}  // namespace landfall::runs::compare
