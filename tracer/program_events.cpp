#include "tracer/program_events.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace landfall::tracer {
namespace {

using formats::journal::ChangeableWord;
using formats::journal::FoldKind;
using formats::journal::low_bits;
using formats::journal::RecordType;

/// This many events between two MPI calls keep their own times before ranges are folded.
constexpr std::uint32_t most_unfolded_events = 32;
/// More polls in a row than this are a polling loop, which PollRun records.
constexpr std::uint32_t most_polls_in_a_row = 16;

}  // namespace

void ProgramEvents::begin_event(Tick time) {
  if (time > last_event_ + longest_folded_) [[unlikely]] {
    end_run();
    close_events_ = 0;
  } else if (has_run() && time > run_begin_ + longest_run_) [[unlikely]] {
    end_run();
  }
  close_events_ += close_events_ <= most_unfolded_events ? 1 : 0;
  polls_in_a_row_ = 0;
  is_active_.store(true, std::memory_order_relaxed);
}

[[gnu::always_inline]] inline std::uint8_t ProgramEvents::member_for(FoldKey key, Tick time) {
  key.parent = recorded_ > edges_ ? open_[recorded_ - 1].member : FoldKey::no_parent;
  const auto wanted = std::bit_cast<std::uint64_t>(key);
  // A loop mostly wants the last member again, or the next.
  std::uint8_t position = last_member_;
  for (std::uint8_t left = members_in_run_; left > 0; --left) {
    if (keys_[position] == wanted) {
      return last_member_ = position;
    }
    position = position + 1 < members_in_run_ ? position + 1 : 0;
  }
  return last_member_ = add_member(key, time);
}

std::uint8_t ProgramEvents::add_member(FoldKey key, Tick time) {
  if (members_in_run_ == members_.size()) {
    end_run();
    key.parent = FoldKey::no_parent;
  }
  run_begin_ = has_run() ? run_begin_ : time;
  keys_[members_in_run_] = std::bit_cast<std::uint64_t>(key);
  key.joins = has_run() ? 1 : 0;
  members_[members_in_run_] = journal_.put(GrowingFold{.key = key, .first_enter = time});
  return members_in_run_++;
}

void ProgramEvents::end_run() {
  // An open range's time so far stays in the fold. The rest of it gets a RangeEdge, which counts as
  // the entry.
  for (; edges_ < recorded_; ++edges_) {
    const OpenRange& range = open_[edges_];
    GrowingFold& fold = *members_[range.member];
    fold.amount = {};
    fold.add_time(range.begin, std::max(range.begin, last_event_));
    journal_.put_range_edge({.name = range.name, .time = last_event_});
  }
  members_in_run_ = last_member_ = 0;
}

void ProgramEvents::note_call() {
  end_run();
  close_events_ = 0;
  is_active_ = false;
}

void ProgramEvents::add_file_call(std::uint32_t site, std::uint32_t file, Tick enter, Tick returned,
                                  std::uint64_t bytes) {
  begin_event(enter);
  const bool stands_alone = returned - enter > longest_folded_;
  if (stands_alone) {
    end_run();
  }
  // A signal handler may have recorded later events while this call was under way.
  enter = std::clamp(last_event_, enter, std::max(enter, returned));
  GrowingFold& fold = *members_[member_for(
      FoldKey{
          .kind = FoldKind::file_call, .file = file & low_bits<16>, .number = site & low_bits<24>},
      enter)];
  fold.add_time(enter, std::max(enter, returned));
  fold.amount.add(bytes);
  fold.count.add(1);
  last_event_ = returned;
  if (stands_alone) {
    end_run();
  }
}

bool ProgramEvents::add_poll(std::uint32_t site, Tick enter, Tick returned) {
  if (close_events_ <= most_unfolded_events || ++polls_in_a_row_ > most_polls_in_a_row ||
      enter > last_event_ + longest_folded_) {
    end_run();
    return false;
  }
  GrowingFold& fold =
      *members_[member_for(FoldKey{.kind = FoldKind::poll, .number = site & low_bits<24>}, enter)];
  fold.add_time(enter, returned);
  fold.count.add(1);
  last_event_ = returned;
  return true;
}

void ProgramEvents::begin_range(RangeKey key, std::uint32_t name, Tick time, bool is_recording) {
  if (depth_ == open_.size()) [[unlikely]] {
    ++beyond_;
    return;
  }
  OpenRange& range = open_[depth_++] = {key, time, name};
  if (!is_recording || depth_ > formats::journal::deepest_range) [[unlikely]] {
    return;
  }
  begin_event(time);
  if (close_events_ > most_unfolded_events && was_quick_[name % was_quick_.size()] &&
      recorded_ + 1 == depth_) {
    range.member =
        member_for(FoldKey{.kind = FoldKind::range, .number = name & low_bits<24>}, time);
    GrowingFold& fold = *members_[range.member];
    fold.amount = ChangeableWord::of(time - fold.first_enter + 1);
  } else {
    end_run();
    resume_up_to(depth_ - 1, time);
    journal_.put_range_edge({.name = name, .time = time});
    ++edges_;
  }
  ++recorded_;
  last_event_ = time;
}

bool ProgramEvents::end_range(RangeKey key, Tick time, bool is_recording) {
  if (beyond_ > 0) [[unlikely]] {
    --beyond_;
    return true;
  }
  std::size_t depth = depth_;
  while (depth > 0 && open_[depth - 1].key != key) {
    --depth;
  }
  if (depth == 0) {
    return false;
  }
  time = std::max(time, last_event_);
  const OpenRange& range = open_[depth - 1];
  was_quick_[range.name % was_quick_.size()] = time <= range.begin + longest_folded_;
  begin_event(time);
  if (depth == depth_ && depth == recorded_ && recorded_ > edges_) {
    GrowingFold& fold = *members_[range.member];
    fold.amount = {};
    fold.add_time(range.begin, time);
    fold.count.add(1);
    --recorded_;
    --depth_;
  } else {
    write_ends_down_to(depth - 1, time);
    std::shift_left(open_.begin() + depth - 1, open_.begin() + depth_--, 1);
    resume_up_to(is_recording ? depth_ : 0, time);
  }
  last_event_ = time;
  return true;
}

void ProgramEvents::write_ends_down_to(std::size_t depth, Tick time) {
  end_run();
  for (; edges_ > depth; --edges_, --recorded_) {
    journal_.put_range_edge({.type = RecordType::range_ends, .time = time});
  }
}

void ProgramEvents::resume_up_to(std::size_t depth, Tick time) {
  for (; edges_ < std::min(depth, formats::journal::deepest_range); ++edges_, ++recorded_) {
    journal_.put_range_edge({.resumes = 1, .name = open_[edges_].name, .time = time});
  }
}

bool ProgramEvents::is_open(RangeKey key) const {
  return std::any_of(open_.begin(), open_.begin() + depth_,
                     [key](const OpenRange& range) { return range.key == key; });
}

void ProgramEvents::resume_ranges(Tick time) {
  end_run();
  resume_up_to(depth_, time);
}

void ProgramEvents::end_all_ranges(Tick time) {
  write_ends_down_to(0, time);
  depth_ = beyond_ = 0;
}

void ProgramEvents::hand_over_end(RangeKey key, Tick time) {
  const std::lock_guard lock(mutex_);
  if (handed_ends_.size() < open_.size()) {
    handed_ends_.push_back({key, time});
  }
  has_handed_ends_ = true;
  is_active_ = true;
}

std::vector<ProgramEvents::HandedEnd> ProgramEvents::take_handed_ends() {
  const std::lock_guard lock(mutex_);
  has_handed_ends_ = false;
  return std::exchange(handed_ends_, {});
}

}  // namespace landfall::tracer
