// An archive's own files as the source of its events.
#pragma once

#include "formats/balance.hpp"
#include "formats/otf2/read/check/footprint.hpp"
#include "formats/otf2/read/check/locations.hpp"
#include "formats/otf2/read/events/event_source.hpp"
#include "formats/otf2/read/events/events.hpp"

namespace landfall::formats::otf2 {

class EventFiles final : public EventSource {
 public:
  explicit EventFiles(const Archive& archive) : archive_(archive) {}

  std::string name() const override { return archive_.anchor(); }
  std::string file_of(OTF2_LocationRef location) const override {
    return archive_.events_of(location);
  }

  model::Sharding divide(const std::vector<ProcessLayout>& layout, std::size_t ranks,
                         const shards::Exchange& exchange) const override {
    const auto size_of = [&](model::Rank rank) {
      const ProcessLayout& part = layout[rank.index()];
      return 1 + (part.selected ? bytes_of_events(archive_, part) : 0);
    };
    return balance(ranks, size_of, exchange);
  }

  void check(const GlobalDefinitions& all, std::vector<ProcessLayout>& layout,
             const model::Selection& selection, const model::Progress& progress,
             const shards::Exchange& exchange) const override {
    require_room_for(archive_, all, layout, selection, exchange);
    precheck_locations(archive_, all, layout, progress, exchange);
  }

  void read(const Location& location, ThreadBuilder& builder,
            const std::function<void(std::uint64_t)>& on_batch) const override {
    read_events(archive_, location, builder, on_batch);
  }

 private:
  const Archive& archive_;
};

}  // namespace landfall::formats::otf2
