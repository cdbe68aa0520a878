#include "formats/recovery/read_journals.hpp"

#include <atomic>
#include <deque>

#include "formats/otf2/read/events/events.hpp"
#include "formats/otf2/read/read_archive.hpp"
#include "formats/recovery/conversion.hpp"
#include "formats/recovery/event_counter.hpp"
#include "formats/room.hpp"

namespace landfall::formats::recovery {
namespace {

namespace fs = std::filesystem;
namespace write = otf2::write;

class JournalEvents final : public otf2::EventSource {
 public:
  /// Makes the first pass.
  JournalEvents(std::string name, Conversion& conversion, const model::Selection& selection,
                const model::Progress& progress)
      : name_(std::move(name)), sharding_(conversion.job_scan().sharding) {
    for (const std::uint32_t rank : conversion.job_scan().own_ranks()) {
      ranks_.try_emplace(rank);
    }
    std::atomic<std::size_t> done = 0;
    const auto step = [&] {
      progress.step("Checking journals",
                    static_cast<double>(done) / static_cast<double>(ranks_.size()));
    };
    conversion.convert_ranks([&](std::uint32_t rank, RankInput* input) {
      step();
      RankResult result = input == nullptr ? RankResult{.event_counts = {0}}
                                           : count_events(rank, *input, selection, step);
      ++done;
      return result;
    });
  }

  std::string name() const override { return name_; }

  std::string file_of(OTF2_LocationRef location) const override {
    const auto rank = ranks_.find(write::rank_of(location));
    std::error_code ignored;
    return rank == ranks_.end() || !rank->second.replay
               ? name_
               : fs::weakly_canonical(rank->second.replay->file_of(write::thread_of(location)),
                                      ignored)
                     .string();
  }

  model::Sharding divide(const std::vector<otf2::ProcessLayout>& /*layout*/, std::size_t /*ranks*/,
                         const shards::Exchange& /*exchange*/) const override {
    return sharding_;
  }

  void check(const otf2::GlobalDefinitions& all, std::vector<otf2::ProcessLayout>& layout,
             const model::Selection& selection, const model::Progress& /*progress*/,
             const shards::Exchange& exchange) const override {
    // The definitions declare the time of the first event.
    const otf2::Timebase timebase(all.declared_start, all.ticks_per_second);
    std::vector<Demand> demands;
    std::uint64_t bytes = 0;
    for (const auto& [number, rank] : ranks_) {
      otf2::ProcessLayout& process = layout.at(number);
      for (std::size_t thread = 0; thread < rank.threads.size(); ++thread) {
        otf2::Location& location = process.locations.at(thread);
        location.events = rank.threads[thread].events();
        location.times = location.events.times;
        for (const EventCounter::Part& part : rank.threads[thread].parts()) {
          if (process.selected) {
            demands.push_back({process.rank,
                               {timebase(part.times.first), timebase(part.times.last)},
                               part.bytes});
            bytes += part.bytes;
          }
        }
      }
    }
    require_room(
        name_, selection, bytes, [&] { return demands; }, exchange);
  }

  void read(const otf2::Location& location, otf2::ThreadBuilder& builder,
            const std::function<void(std::uint64_t)>& on_batch) const override {
    const write::RankReplay& replay = *ranks_.at(write::rank_of(location.id)).replay;
    otf2::take_events(
        [&](otf2::EventSink& sink) { replay.play(write::thread_of(location.id), sink); }, location,
        builder, on_batch);
  }

 private:
  struct Rank {
    std::deque<EventCounter> threads;
    std::unique_ptr<write::RankReplay> replay;  ///< Null unless the rank is selected.
  };

  RankResult count_events(std::uint32_t number, RankInput& input, const model::Selection& selection,
                          const std::function<void()>& on_batch) {
    Rank& rank = ranks_.at(number);
    std::vector<otf2::EventSink*> sinks;
    while (sinks.size() < input.snapshot.count_threads()) {
      sinks.push_back(&rank.threads.emplace_back(on_batch).sink());
    }
    auto replay = std::make_unique<write::RankReplay>(number, std::move(input.snapshot),
                                                      std::move(input.ids), input.clock, sinks);
    for (EventCounter& thread : rank.threads) {
      thread.end_part();
    }
    RankResult result = replay->result();
    if (selection.includes(model::Rank(number))) {
      rank.replay = std::move(replay);
    }
    return result;
  }

  std::string name_;
  model::Sharding sharding_;
  std::map<std::uint32_t, Rank> ranks_;  ///< This shard's.
};

/// Gives every shard the files that the first has in its `folder`.
void copy_from_first(const fs::path& folder, const shards::Exchange& exchange) {
  if (exchange.is_alone()) {
    return;
  }
  std::map<std::string, std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    files[entry.path().filename()] = journal::File::open(entry.path()).read_all();
  }
  files = exchange.from_first(std::move(files));
  if (exchange.is_first()) {
    return;
  }
  try {
    for (const auto& [name, bytes] : files) {
      journal::File::create(folder / name).write_at(0, bytes.data(), bytes.size());
    }
  } catch (const journal::Error& error) {
    throw write::WriteError(error.what());
  }
}

}  // namespace

model::Trace read_journals(const journal::JobFolder& job, const fs::path& scratch,
                           const model::Selection& selection, const model::Progress& progress,
                           const shards::Exchange& exchange) {
  Conversion conversion(job, selection, progress, exchange);
  const JournalEvents events(job.path_for_user(), conversion, selection, progress);
  conversion.write_definitions(scratch);
  copy_from_first(scratch, exchange);
  return otf2::read_archive(scratch / journal::anchor_name, events, selection, progress, exchange);
}

}  // namespace landfall::formats::recovery
