// Where the events of an archive's locations come from: its own files, or a job's journals.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "formats/otf2/read/definitions/layout.hpp"
#include "model/progress.hpp"
#include "model/selection.hpp"
#include "shards/exchange.hpp"

namespace landfall::formats::otf2 {

class ThreadBuilder;

class EventSource {
 public:
  virtual ~EventSource() = default;

  /// For messages.
  virtual std::string name() const = 0;
  virtual std::string file_of(OTF2_LocationRef location) const = 0;

  /// Which shard is to read which of the first `ranks` processes. Collective.
  virtual model::Sharding divide(const std::vector<ProcessLayout>& layout, std::size_t ranks,
                                 const shards::Exchange& exchange) const = 0;

  /// Fills in the pre-check's results in each Location of this shard. Throws TooLarge on all shards
  /// if one lacks the memory for its part of `selection`. Collective.
  virtual void check(const GlobalDefinitions& all, std::vector<ProcessLayout>& layout,
                     const model::Selection& selection, const model::Progress& progress,
                     const shards::Exchange& exchange) const = 0;

  /// Calls `on_batch` now and then with the number of events read since. Throws
  /// std::runtime_error at damage that the pre-check did not find.
  virtual void read(const Location& location, ThreadBuilder& builder,
                    const std::function<void(std::uint64_t)>& on_batch) const = 0;
};

}  // namespace landfall::formats::otf2
