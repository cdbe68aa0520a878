// The run of empty polls that a thread is in: one record for each site, which grows in place.
//
// A second clock reading would add half to the cost of a quick poll, so most of those get an
// estimated end. Two rules keep a long poll from passing for time outside MPI:
// - A poll during which the kernel's coarse clock has ticked is timed, so one of some milliseconds
//   always is.
// - After a long poll, or a gap that may have been one, all polls are timed for 50 times as long.
//   So such gaps add up to 2% of a run at most.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "formats/journal/write/thread_writer.hpp"
#include "tracer/clock.hpp"

namespace landfall::tracer {

class PollRun {
 public:
  using Tick = formats::journal::Tick;

  /// After the first few quick polls from a site, one in this many is timed. A prime, since
  /// libraries do more work in every eighth or so.
  static constexpr std::uint32_t polls_per_timed_one = 61;
  static constexpr std::uint32_t first_timed_polls = 8;

  struct Member {
    formats::journal::GrowingPolls* record = nullptr;
    std::uint32_t site = 0;
    std::uint32_t untimed_left = 0;
    Tick recent = 0;  ///< The moving mean of the quick timed polls' lengths, times `weight`.
  };

  /// No poll goes untimed if `longest_quick_poll` is zero.
  PollRun(Tick longest_quick_poll, Tick longest_coarse_tick)
      : longest_quick_poll_(longest_quick_poll), longest_coarse_tick_(longest_coarse_tick) {}

  bool is_open() const { return length_ != 0; }
  bool allows_quick_polls() const { return longest_quick_poll_ != 0; }
  void end() { length_ = 0; }

  /// Null if the run has no poll from there.
  Member* find(std::uint32_t site) {
    for (Member& member : std::span(members_.data(), length_)) {
      if (member.site == site) [[likely]] {
        return &member;
      }
    }
    return nullptr;
  }

  /// Call it at the entry of every MPI call.
  void note_entry(Tick time) {
    if (estimated_end_ != 0) {
      const Tick gap = time - std::min(time, std::exchange(estimated_end_, 0));
      if (gap > longest_quick_poll_) [[unlikely]] {
        time_all_after(time, gap);
      }
    }
  }

  /// Whether the empty poll that has just returned can do without a second clock reading.
  bool may_go_untimed(const Member& member, Tick enter) {
    if (member.untimed_left == 0 || enter < timed_until_) {
      return false;
    }
    const std::int64_t coarse = read_ns(CLOCK_MONOTONIC_COARSE);
    return std::exchange(coarse_ns_, coarse) == coarse;
  }

  /// Adds an untimed poll, and returns its estimated end.
  Tick add_untimed(Member& member, Tick enter) {
    --member.untimed_left;
    estimated_end_ = enter + member.recent / weight;
    member.record->add(enter, estimated_end_);
    return estimated_end_;
  }

  /// Adds a timed poll, and returns whether untimed ones may follow.
  bool add_timed(Member& member, Tick enter, Tick returned) {
    member.record->add(enter, returned);
    const Tick length = returned - enter;
    if (length > longest_quick_poll_) {
      time_all_after(returned, length);
      return false;
    }
    member.recent += member.recent == 0 ? length * weight : length - member.recent / weight;
    const bool is_steady =
        member.record->count.word >= formats::journal::ChangeableWord::of(first_timed_polls).word;
    member.untimed_left = is_steady ? polls_per_timed_one - 1 : 0;
    return is_steady;
  }

  /// Adds a timed poll from any site to the run, or begins a new run with it. Returns whether
  /// untimed ones may follow.
  bool add(formats::journal::ThreadWriter& journal, std::uint32_t site, Tick enter, Tick returned) {
    if (Member* member = find(site)) [[likely]] {
      return add_timed(*member, enter, returned);
    }
    length_ %= members_.size();
    formats::journal::GrowingPolls polls{.joins = length_ > 0, .site = site, .first_enter = enter};
    polls.add(enter, returned);
    members_[length_++] = {journal.put(polls), site};
    return false;
  }

  /// Has all polls timed for a while, after one that took `length` or may have done so.
  void time_all_after(Tick time, Tick length) {
    constexpr Tick timed_per_doubtful = 50;
    timed_until_ =
        std::max(timed_until_, time + timed_per_doubtful * std::min(length, longest_coarse_tick_));
  }

 private:
  static constexpr Tick weight = 4;

  std::size_t length_ = 0;
  Tick estimated_end_ = 0;  ///< Of the last call, if that was an untimed poll.
  Tick timed_until_ = 0;
  std::int64_t coarse_ns_ = 0;
  Tick longest_quick_poll_;
  Tick longest_coarse_tick_;
  std::array<Member, formats::journal::most_sites_in_a_run> members_{};
};

}  // namespace landfall::tracer
