#include "formats/otf2/write/poll_events.hpp"

namespace landfall::formats::otf2::write {

void PollEvents::add(const journal::Polls& polls, RankIds::Site site) {
  if (polls.joins == 0 || members_.size() == journal::most_sites_in_a_run) {
    write_until();
  }
  const std::uint64_t first = clock_(polls.first_enter);
  const std::uint64_t last = std::max(first, clock_(polls.last_return));
  if (members_.empty()) {
    begin_ns_ = end_ns_ = first;
  }
  end_ns_ = std::max(end_ns_, last);
  members_.push_back(
      {site, polls.count, std::min(clock_(polls.first_enter + polls.inside), last) - first});
}

std::uint64_t PollEvents::end_of(std::size_t member) const {
  double before = 0;
  double total = 0;
  for (std::size_t index = 0; index < members_.size(); ++index) {
    total += static_cast<double>(members_[index].inside_ns);
    before = index == member ? total : before;
  }
  if (before >= total) {
    return end_ns_;
  }
  const double length = static_cast<double>(end_ns_ - begin_ns_);
  return begin_ns_ + static_cast<std::uint64_t>(length * before / total);
}

void PollEvents::write_until(std::uint64_t ns) {
  for (; next_ < members_.size(); ++next_) {
    const Member& member = members_[next_];
    if (!entered_) {
      events_.move_to(begin_ns_);
      events_.set_site(member.site.calling_context);
      events_.write(OTF2_EvtWriter_Enter, member.site.region);
      entered_ = true;
    }
    const std::uint64_t end = end_of(next_);
    if (end > ns) {
      return;
    }
    events_.move_to(end);
    if (member.count > 1 || members_.size() > 1) {
      events_.set_number(Attribute::polls, member.count);
      events_.set_number(Attribute::poll_time, member.inside_ns);
    }
    events_.write(OTF2_EvtWriter_Leave, member.site.region);
    entered_ = false;
  }
  members_.clear();
  next_ = 0;
}

}  // namespace landfall::formats::otf2::write
