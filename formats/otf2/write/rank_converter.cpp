#include "formats/otf2/write/rank_converter.hpp"

#include "formats/otf2/write/open_requests.hpp"
#include "formats/otf2/write/thread_converter.hpp"

namespace landfall::formats::otf2::write {
namespace {

using journal::Phase;

class LocationFiles {
 public:
  explicit LocationFiles(const std::filesystem::path& folder)
      : archive(folder, Archive::Part::locations) {
    archive.check(OTF2_Archive_OpenEvtFiles(archive.get()));
    archive.check(OTF2_Archive_OpenDefFiles(archive.get()));
  }

  void close() {
    archive.check(OTF2_Archive_CloseEvtFiles(archive.get()));
    archive.check(OTF2_Archive_CloseDefFiles(archive.get()));
    archive.close();
  }

  Archive archive;
};

class RankConverter {
 public:
  RankConverter(const RankSnapshot& snapshot, const RankIds& ids, const journal::HostClock& clock)
      : snapshot_(snapshot), ids_(ids), clock_(clock), damage_(snapshot.damage) {
    const journal::Tick alive_at = snapshot.state.state.alive_at;
    alive_ns_ = alive_at != 0 ? clock_(alive_at) : 0;
    if (snapshot.state.state.phase == Phase::recording) {
      alive_ns_ = std::max(alive_ns_, snapshot.running_at.value_or(0));
    }
    result_.clock_error_ns = clock.error_ns;
  }

  void convert(const journal::ThreadReader& thread, EventWriter& events) {
    ThreadConverter converter(thread, events, clock_, ids_);
    bool whole = true;
    try {
      converter.convert_records();
    } catch (const WriteError&) {
      throw;
    } catch (const journal::Error& error) {
      damage_.emplace_back(error.what());
      whole = false;
    }

    request_balance_ += converter.request_balance();
    std::vector<RequestEnd> awaited;
    std::vector<RequestEnd> others;
    if (whole && converter.is_inside_call()) {
      awaited = open_requests().take(thread.awaited());
    }
    if (whole && request_balance_ != 0 && &thread == &snapshot_.threads.back()) {
      others = open_requests().take_all();
    }
    converter.finish(whole ? alive_ns_ : 0, awaited, others);

    if (result_.first_ns == 0 || (events.first() != 0 && events.first() < result_.first_ns)) {
      result_.first_ns = events.first();
    }
    result_.last_ns = std::max(result_.last_ns, events.now());
    result_.event_counts.push_back(events.close());
  }

  RankResult result() {
    result_.damaged = !damage_.empty();
    for (const std::string& damage : damage_) {
      result_.warnings.push_back(damage + "; what comes before that is shown.");
    }
    if (result_.damaged) {
      result_.ending = "stopped";
      return result_;
    }
    result_.last_ns = std::max(result_.last_ns, alive_ns_);
    switch (snapshot_.state.state.phase) {
      case Phase::recording:
        result_.ending = snapshot_.running_at ? "running" : "killed";
        break;
      case Phase::stopped:
        result_.ending = "stopped";
        result_.warnings.push_back("Recording stopped early: " + snapshot_.state.stop_reason() +
                                   '.');
        break;
      case Phase::finalized:
        result_.ending = "finalized";
        break;
    }
    return result_;
  }

 private:
  OpenRequests& open_requests() {
    if (!open_requests_) {
      open_requests_.emplace(snapshot_.threads, snapshot_.state, ids_.communicators.size());
    }
    return *open_requests_;
  }

  const RankSnapshot& snapshot_;
  const RankIds& ids_;
  journal::ClockMap clock_;
  std::vector<std::string> damage_;
  std::uint64_t alive_ns_ = 0;
  std::int64_t request_balance_ = 0;
  std::optional<OpenRequests> open_requests_;
  RankResult result_;
};

}  // namespace

RankSnapshot::RankSnapshot(const std::filesystem::path& folder, std::uint32_t rank) {
  const auto state_path = folder / journal::state_name(rank);
  const auto thread_path = [&](std::uint64_t thread) {
    return folder / journal::thread_name(rank, static_cast<std::uint32_t>(thread));
  };
  try {
    state = journal::read_state(state_path);
  } catch (const journal::Error& error) {
    damage.emplace_back(error.what());
    std::error_code ignored;
    while (std::filesystem::exists(thread_path(state.state.threads), ignored)) {
      ++state.state.threads;
    }
  }
  for (std::uint64_t thread = 0; thread < state.state.threads; ++thread) {
    try {
      threads.emplace_back(thread_path(thread));
    } catch (const journal::Error& error) {
      damage.emplace_back(error.what());
    }
  }
}

RankResult convert_rank(std::uint32_t rank, const RankSnapshot& snapshot, const RankIds& ids,
                        const journal::HostClock& clock, const std::filesystem::path& archive) {
  RankConverter converter(snapshot, ids, clock);
  LocationFiles files(archive);
  std::uint32_t number = 0;
  for (const journal::ThreadReader& thread : snapshot.threads) {
    EventWriter events(files.archive, location_of(rank, number++));
    converter.convert(thread, events);
  }
  files.close();

  RankResult result = converter.result();
  if (snapshot.threads.empty()) {
    const RankResult missing = write_missing_rank(rank, archive);
    result.event_counts = missing.event_counts;
    result.ending = missing.ending;
  }
  return result;
}

RankResult write_missing_rank(std::uint32_t rank, const std::filesystem::path& archive) {
  LocationFiles files(archive);
  RankResult result;
  result.event_counts.push_back(EventWriter(files.archive, location_of(rank, 0)).close());
  files.close();
  return result;
}

}  // namespace landfall::formats::otf2::write
