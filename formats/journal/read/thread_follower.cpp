#include "formats/journal/read/thread_follower.hpp"

#include "formats/journal/layout/segments.hpp"

namespace landfall::formats::journal {
namespace {

/// A thread that fills more windows between two checks is taken to be at work.
constexpr std::uint64_t most_blocks_checked = 2;

template <class T>
T read_exactly(const File& file, std::uint64_t offset) {
  T value;
  if (file.read_at(offset, &value, sizeof value) != sizeof value) {
    throw Error(file.path(), "it is empty or cut short");
  }
  return value;
}

/// The words that `checksum` has beyond `known`, of a window or block at `offset`.
std::vector<std::uint32_t> read_more(const File& file, std::uint64_t offset,
                                     LengthAndChecksum known, LengthAndChecksum checksum) {
  const std::size_t count = std::min(checksum.count(), window_words);
  std::vector<std::uint32_t> words(count - std::min(count, known.count()));
  file.read_at(offset + known.count() * sizeof(std::uint32_t), words.data(),
               words.size() * sizeof(std::uint32_t));
  if (!checksum.matches({known.bits + LengthAndChecksum::of(words).bits})) {
    throw Error(file.path(), fails_its_checksum);
  }
  return words;
}

Polls polls_of(const Fold& fold) {
  return {.first_enter = fold.first_enter, .count = fold.count, .inside = fold.inside};
}

}  // namespace

/// Adds new words of a window to the activity, and moves the position past them.
class ThreadFollower::Reader {
 public:
  Reader(Position& position, ThreadActivity& activity, const IsPoll& is_poll)
      : at_(position), activity_(activity), is_poll_(is_poll) {}

  void read(std::span<const std::uint32_t> words, LengthAndChecksum checksum) {
    WordCursor cursor(words);
    cursor_ = &cursor;
    at_.checksum = checksum;
    RecordDecoder decoder(cursor, *this, UINT64_MAX, true);
    decoder.resume(at_.context);
    decoder.run();
    at_.context = decoder.position();
    cursor_ = nullptr;
  }

  void add_polls(const Polls& polls, const Polls& before) {
    activity_.calls += polls.count - before.count;
    activity_.empty_polls += polls.count - before.count;
    activity_.in_mpi += polls.inside - before.inside;
  }

  void operator()(const Enter& record) {
    at_.open_call = record;
    at_.last_call_polls = is_poll_(record.site);
    at_.run.clear();
    first = std::min(first, record.time);
    ++activity_.calls;
    activity_.empty_polls += at_.last_call_polls ? 1 : 0;
    activity_.has_moved = activity_.has_moved || !at_.last_call_polls;
  }

  void operator()(const Return& record) {
    if (const std::optional<Enter> call = std::exchange(at_.open_call, {})) {
      const Tick end = call->time + record.duration;
      activity_.in_mpi += end - std::clamp(at_.time, call->time, end);
    }
    activity_.has_moved = activity_.has_moved || !at_.last_call_polls;
  }

  void operator()(const Operation& /*record*/) { activity_.has_moved = true; }
  void operator()(const Reported& /*record*/) { activity_.has_moved = true; }

  void operator()(const Polls& record) {
    if (record.joins == 0) {
      at_.run.clear();
    }
    follow({end_of_record() - sizeof(GrowingPolls), record});
  }

  /// Polls among ranges or file calls.
  void operator()(const Fold& record) {
    if (record.key.joins == 0) {
      at_.run.clear();
    }
    if (record.key.kind == FoldKind::poll) {
      follow({end_of_record() - sizeof(GrowingFold), polls_of(record), true});
    }
  }

  void operator()(const SchedulerReading& record) {
    first_reading = first_reading.value_or(at_.reading.value_or(record));
    at_.reading = record;
  }

  void operator()(const auto& /*record*/) {}

  Tick first = UINT64_MAX;  ///< The earliest call.
  std::optional<SchedulerReading> first_reading;

 private:
  std::uint64_t end_of_record() const {
    return at_.checksum.count() * sizeof(std::uint32_t) - cursor_->bytes_left();
  }

  void follow(const KnownPolls& known) {
    at_.run.push_back(known);
    first = std::min(first, known.polls.first_enter);
    add_polls(known.polls, {});
  }

  Position& at_;
  ThreadActivity& activity_;
  const IsPoll& is_poll_;
  const WordCursor* cursor_ = nullptr;
};

bool ThreadFollower::has_moved_in_blocks(const std::filesystem::path& file, const Position& from,
                                         std::uint64_t end, const IsPoll& is_poll) const {
  if (end - from.blocks > most_blocks_checked) {
    return true;
  }
  Position at = from;
  ThreadActivity activity;
  for (; at.blocks < end; ++at.blocks, at.checksum = {}) {
    const std::optional<StoredStream> stream = locate_stream(file, at.blocks + 1, false);
    if (!stream) {
      return true;
    }
    // A segment that begins just after the block is empty, and its digest is no part of the stream.
    const bool ends_empty = stream->extents.back().length == 0;
    if (ends_empty && stream->has_gap && stream->extents.size() == 3) {
      return true;
    }
    const Extent& extent = stream->extents.at(stream->extents.size() - (ends_empty ? 2 : 1));
    const File blocks = File::open(extent.path);
    std::uint64_t offset = extent.offset;
    for (std::uint64_t block = 1; block < extent.length; ++block) {
      offset += sizeof(LengthAndChecksum) +
                read_exactly<LengthAndChecksum>(blocks, offset).count() * sizeof(std::uint32_t);
    }
    const auto checksum = read_exactly<LengthAndChecksum>(blocks, offset);
    Reader(at, activity, is_poll)
        .read(read_more(blocks, offset + sizeof checksum, at.checksum, checksum), checksum);
  }
  return activity.has_moved;
}

ThreadActivity ThreadFollower::read_activity(const std::filesystem::path& folder, Tick now,
                                             double ns_per_tick, const IsPoll& is_poll) {
  const std::optional<Position> before = std::exchange(position_, std::nullopt);
  const File file = File::open(folder / name_);
  const auto status = read_exactly<ThreadHead::Status>(file, 0);
  status.signature.check(file.path());
  if (!status.signature.has_checksums()) {
    throw Error(file.path(), "an earlier Landfall is writing it");
  }
  const std::uint64_t blocks = status.blocks.value();
  const bool is_same_window = before && before->blocks == blocks;
  Position at = is_same_window ? *before : Position{.blocks = blocks, .last_call_polls = true};
  ThreadActivity activity;
  Reader reader(at, activity, is_poll);
  for (KnownPolls& known : at.run) {
    const std::uint64_t offset = offsetof(ThreadHead, window) + known.offset;
    const Polls polls = known.is_fold ? polls_of(grown(read_exactly<GrowingFold>(file, offset)))
                                      : grown(read_exactly<GrowingPolls>(file, offset));
    reader.add_polls(polls, std::exchange(known.polls, polls));
  }
  const LengthAndChecksum checksum = status.checksums[blocks % 2];
  reader.read(read_more(file, offsetof(ThreadHead, window), at.checksum, checksum), checksum);
  if (read_exactly<ThreadHead::Status>(file, 0).blocks.word != status.blocks.word) {
    throw Error(file.path(), "its window was emptied while it was read");
  }
  if (!is_same_window && !activity.has_moved) {
    activity.has_moved = !before || has_moved_in_blocks(file.path(), *before, blocks, is_poll);
  }

  const Tick since = is_same_window ? before->time : std::min(reader.first, now);
  at.time = std::max({now, since, at.context.returned, at.context.enter});
  activity.span = at.time - since;
  at.poll_enter = status.poll_enter.value();
  const bool is_in_same_poll =
      is_same_window && at.poll_enter != 0 && at.poll_enter == before->poll_enter;
  const std::optional<Enter> call =
      is_in_same_poll
          ? Enter{.site = static_cast<std::uint32_t>(status.poll_site.value()), .time = since}
          : at.open_call;
  if (call) {
    activity.in_mpi += at.time - std::min(std::max(since, call->time), at.time);
    activity.inside = activity.calls == 0 ? std::optional(call->site) : std::nullopt;
  }
  if (reader.first_reading && at.reading && at.reading->time > reader.first_reading->time) {
    const SchedulerReading& first = *reader.first_reading;
    const double ns = static_cast<double>(at.reading->time - first.time) * ns_per_tick;
    activity.on_cpu = static_cast<double>(at.reading->cpu_ns - first.cpu_ns) / ns;
    activity.awake =
        activity.on_cpu + static_cast<double>(at.reading->run_queue_ns - first.run_queue_ns) / ns;
  }
  activity.is_of_new_window = !is_same_window;
  activity.has_ended = status.poll_site.value() == ThreadHead::Status::no_thread;
  position_ = std::move(at);
  return activity;
}

}  // namespace landfall::formats::journal
