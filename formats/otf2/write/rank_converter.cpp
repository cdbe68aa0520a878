#include "formats/otf2/write/rank_converter.hpp"

#include "formats/journal/read/whole_run.hpp"
#include "formats/otf2/write/open_requests.hpp"
#include "formats/otf2/write/other_threads.hpp"

namespace landfall::formats::otf2::write {
namespace {

using journal::Liveness;
using journal::Phase;

class LocationFiles {
 public:
  explicit LocationFiles(const std::filesystem::path& folder,
                         std::uint64_t most_bytes = ArchiveWriter::any_size)
      : archive(folder, ArchiveWriter::Part::locations, most_bytes) {
    archive.check(OTF2_Archive_OpenEvtFiles(archive.get()));
    archive.check(OTF2_Archive_OpenDefFiles(archive.get()));
  }

  void close() {
    archive.check(OTF2_Archive_CloseEvtFiles(archive.get()));
    archive.check(OTF2_Archive_CloseDefFiles(archive.get()));
    archive.close();
  }

  ArchiveWriter archive;
};

std::uint64_t bytes_of_locations(const std::filesystem::path& archive, std::uint32_t rank,
                                 std::size_t threads) {
  std::uint64_t bytes = 0;
  for (const std::filesystem::path& file : files_of_rank(archive, rank, threads)) {
    bytes += bytes_of_file(file);
  }
  return bytes;
}

class RankConverter {
 public:
  RankConverter(const RankSnapshot& snapshot, const RankIds& ids, const journal::HostClock& clock)
      : snapshot_(snapshot), ids_(ids), clock_(clock), damage_(snapshot.damage) {
    const journal::Tick alive_at = snapshot.state.alive_at;
    alive_ns_ = alive_at != 0 ? clock_(alive_at) : 0;
    // The rank was still running at the cut if it showed life after it, or is recording even now.
    is_under_way_at_cut_ =
        snapshot.cut_ns &&
        (alive_ns_ > *snapshot.cut_ns ||
         (!is_final(snapshot.state.phase) && snapshot.liveness == Liveness::running));
    result_.clock_error_ns = clock.error_ns;
    has_gap_ = std::ranges::any_of(snapshot.threads, &journal::ThreadReader::has_gap);
    result_.has_totals = snapshot.wants_totals;
  }

  /// For each of the snapshot's threads, in order.
  ThreadEnding convert(std::size_t thread, EventWriter& events) {
    ThreadEnding ending;
    if (thread < snapshot_.threads.size()) {
      ending = convert(snapshot_.threads[thread], snapshot_.samples[thread], events);
    } else {
      SampleEvents(snapshot_.samples[thread], events, clock_, ids_).write_all();
      ++result_.workers;
    }
    if (result_.first_ns == 0 || (events.first() != 0 && events.first() < result_.first_ns)) {
      result_.first_ns = events.first();
    }
    result_.last_ns = std::max(result_.last_ns, events.now());
    result_.event_counts.push_back(events.close());
    return ending;
  }

  ThreadEnding convert(const journal::ThreadReader& thread,
                       std::span<const journal::StackSample> samples, EventWriter& events) {
    ThreadConverter converter(thread, samples, events, clock_, ids_);
    bool whole = true;
    bool has_reached_end = false;
    try {
      has_reached_end = converter.convert_records();
      is_under_way_at_cut_ |= !has_reached_end;
    } catch (const WriteError&) {
      throw;
    } catch (const journal::Error& error) {
      damage_.emplace_back(error.what());
      whole = false;
    }

    threads_.push_back(
        {.last_move = converter.last_move(),
         .is_inside_call = converter.is_inside_call(),
         .has_ended = thread.head().poll_site == journal::ThreadHead::Status::no_thread,
         .goes_on = !has_reached_end});
    request_balance_ += converter.request_balance();
    ThreadEnding ending{.ns = whole ? known_until_ns() : 0};
    if (has_reached_end && converter.is_inside_call()) {
      ending.awaited = open_requests().take(thread.head().awaited);
    }
    if (whole && (request_balance_ != 0 || has_gap_) && &thread == &snapshot_.threads.back()) {
      ending.others = open_requests().take_all();
    }
    if (result_.has_totals) {
      auto totals =
          journal::totals_of_whole_run(thread, ids_.sites.size(), clock_.last_tick_at(ending.ns));
      result_.has_totals = totals.has_value();
      ending.totals = std::move(totals).value_or(std::vector<journal::Total>());
    }
    converter.finish(ending);
    if (const std::optional<journal::Gap>& gap = converter.gap()) {
      note_gap(*gap);
    }
    return ending;
  }

  RankResult result() {
    result_.damaged = !damage_.empty();
    result_.has_totals = result_.has_totals && !result_.damaged;
    if (result_.lacks_counts) {
      result_.warnings.emplace_back(
          "Not all dropped messages could be counted: they had too many different tags, or a "
          "wildcard "
          "receive was freed. Later messages that they may have displaced are left unpaired.");
    }
    for (const std::string& damage : damage_) {
      result_.warnings.push_back(damage + "; what comes before that is shown.");
    }
    if (result_.damaged) {
      result_.ending = ending::stopped;
      return result_;
    }
    if (!snapshot_.samples_damage.empty()) {
      result_.damaged = true;
      result_.warnings.push_back(snapshot_.samples_damage + "; the samples before that are shown.");
    }
    result_.last_ns = std::max(result_.last_ns, known_until_ns());
    if (is_under_way_at_cut_ || !is_final(snapshot_.state.phase)) {
      result_.other_threads = judge_other_threads(snapshot_.state.census, threads_);
    }
    if (is_under_way_at_cut_) {
      result_.ending = ending::running;
    } else if (snapshot_.state.phase == Phase::finalized) {
      result_.ending = ending::finalized;
    } else if (snapshot_.state.phase == Phase::stopped) {
      result_.ending = ending::stopped;
      result_.warnings.push_back("Recording stopped early: " + snapshot_.state.stop_reason + '.');
    } else {
      result_.ending =
          snapshot_.liveness == Liveness::ended ? ending::killed : ending::undetermined;
    }
    return result_;
  }

 private:
  void note_gap(const journal::Gap& gap) {
    const std::uint64_t begin = clock_(gap.begin);
    result_.dropped_from_ns =
        result_.dropped_from_ns == 0 ? begin : std::min(begin, result_.dropped_from_ns);
    result_.dropped_until_ns = std::max(result_.dropped_until_ns, clock_(gap.end));
    result_.lacks_counts = result_.lacks_counts || gap.lacks_counts != 0;
  }

  /// Until when the rank is known to have stayed in its last recorded state.
  std::uint64_t known_until_ns() const {
    return is_under_way_at_cut_ ? snapshot_.cut_ns.value_or(0) : alive_ns_;
  }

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
  bool is_under_way_at_cut_ = false;
  bool has_gap_ = false;
  std::int64_t request_balance_ = 0;
  std::optional<OpenRequests> open_requests_;
  std::vector<ThreadAtEnd> threads_;
  RankResult result_;
};

void cut(RankSnapshot& snapshot, const journal::HostClock& clock) {
  if (!snapshot.cut_ns) {
    return;
  }
  const journal::Tick time = journal::ClockMap(clock).last_tick_at(*snapshot.cut_ns);
  for (journal::ThreadReader& thread : snapshot.threads) {
    thread.cut_at(time);
  }
  for (std::vector<journal::StackSample>& samples : snapshot.samples) {
    std::erase_if(samples, [&](const journal::StackSample& sample) { return sample.time > time; });
  }
  for (journal::StateSnapshot::Request& request : snapshot.state.requests) {
    if (request.completed > time) {
      request.completed = request.not_before = 0;
    }
  }
}

}  // namespace

RankSnapshot::RankSnapshot(const std::filesystem::path& folder, std::uint32_t rank,
                           Liveness own_liveness)
    : samples_file(folder / journal::samples_name(rank)), liveness(own_liveness) {
  // Read the samples first, so that the records of a running rank reach at least as far.
  journal::SampleLog log = journal::SampleLog::read(folder, rank);
  const auto state_path = folder / journal::state_name(rank);
  const auto thread_path = [&](std::uint64_t thread) {
    return folder / journal::thread_name(rank, static_cast<std::uint32_t>(thread));
  };
  try {
    state = journal::read_state(state_path);
  } catch (const journal::Error& error) {
    damage.emplace_back(error.what());
    std::error_code ignored;
    while (std::filesystem::exists(thread_path(state.threads), ignored)) {
      ++state.threads;
    }
  }
  for (std::uint64_t thread = 0; thread < state.threads; ++thread) {
    try {
      threads.emplace_back(thread_path(thread), liveness == Liveness::running);
      samples.push_back(std::move(log.threads[{.number = static_cast<std::uint32_t>(thread)}]));
    } catch (const journal::Error& error) {
      damage.emplace_back(error.what());
    }
  }
  for (auto& [thread, own] : log.threads) {
    if (thread.kind == journal::SampledThread::Kind::worker && !threads.empty()) {
      samples.push_back(std::move(own));
    }
  }
  if (!journal::is_final(state.phase)) {
    state.alive_at = std::max(state.alive_at, log.until);
  }
  // A kill, or a write that is under way, can cut the last entry short.
  if (!log.is_cut_short || state.phase == Phase::finalized) {
    samples_damage = log.damage;
  }
}

RankResult convert_rank(std::uint32_t rank, RankSnapshot snapshot, const RankIds& ids,
                        const journal::HostClock& clock, const std::filesystem::path& archive,
                        std::uint64_t most_bytes) {
  cut(snapshot, clock);
  RankConverter converter(snapshot, ids, clock);
  LocationFiles files(archive, most_bytes);
  for (std::uint32_t thread = 0; thread < snapshot.count_threads(); ++thread) {
    EventWriter events(files.archive, location_of(rank, thread));
    converter.convert(thread, events);
  }
  files.close();

  RankResult result = converter.result();
  if (snapshot.threads.empty()) {
    const RankResult missing = write_missing_rank(rank, archive);
    result.event_counts = missing.event_counts;
    result.ending = missing.ending;
  }
  result.bytes = bytes_of_locations(archive, rank, result.event_counts.size());
  return result;
}

RankReplay::RankReplay(std::uint32_t rank, RankSnapshot snapshot, RankIds ids,
                       const journal::HostClock& clock, std::span<EventSink* const> sinks)
    : rank_(rank), snapshot_(std::move(snapshot)), ids_(std::move(ids)), clock_(clock) {
  cut(snapshot_, clock);
  RankConverter converter(snapshot_, ids_, clock);
  for (std::uint32_t thread = 0; thread < snapshot_.count_threads(); ++thread) {
    EventWriter events(*sinks[thread], location_of(rank, thread));
    endings_.push_back(converter.convert(thread, events));
  }
  result_ = converter.result();
  if (snapshot_.threads.empty()) {
    result_.event_counts = {0};
    result_.ending = ending::missing;
  }
}

void RankReplay::play(std::uint32_t thread, EventSink& sink) const {
  EventWriter events(sink, location_of(rank_, thread));
  journal::ClockMap clock(clock_);
  if (thread >= snapshot_.threads.size()) {
    SampleEvents(snapshot_.samples[thread], events, clock, ids_).write_all();
    events.close();
    return;
  }
  ThreadConverter converter(snapshot_.threads[thread], snapshot_.samples[thread], events, clock,
                            ids_);
  try {
    converter.convert_records();
  } catch (const journal::Error&) {
    // The result tells of this damage.
  }
  const ThreadEnding& ending = endings_[thread];
  converter.finish(ending);
  events.close();
}

RankResult write_missing_rank(std::uint32_t rank, const std::filesystem::path& archive) {
  LocationFiles files(archive);
  RankResult result;
  result.event_counts.push_back(EventWriter(files.archive, location_of(rank, 0)).close());
  files.close();
  result.bytes = bytes_of_locations(archive, rank, 1);
  return result;
}

}  // namespace landfall::formats::otf2::write
