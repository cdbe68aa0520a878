// Gives a run that exists only in memory an index on disk.
#pragma once

#include "formats/journal/system/scratch_folder.hpp"
#include "index/location.hpp"
#include "model/trace.hpp"
#include "query/source.hpp"
#include "shards/exchange.hpp"

namespace landfall::fuzz {

/// An archive of one call, beside which any run's index can be written. Whatever a session on it
/// knows of that run, it has from the index.
class IndexedRun {
 public:
  IndexedRun();

  /// Collective.
  void write(const model::Trace& trace, const shards::Exchange& exchange = {}) const;
  query::Source source() const { return {folder_.path() / "run"}; }
  const index::Location& location() const { return location_; }

 private:
  formats::journal::ScratchFolder folder_;
  index::Location location_;
};

}  // namespace landfall::fuzz
