#include "formats/otf2/read/events/access_tracker.hpp"

#include <algorithm>

namespace landfall::formats::otf2 {

using namespace model;

namespace {

/// Whether the row stands for the end of an epoch that another thread opened. No real epoch begins
/// and ends in one call.
bool is_lone_end(const Access& access) {
  return is_epoch(access.kind) && access.begun_in == access.ended_in;
}

}  // namespace

AccessTracker::EpochKey AccessTracker::key_of(const Access& epoch) {
  return {epoch.context, std::min(epoch.kind, AccessKind::shared_lock), epoch.peer};
}

AccessId AccessTracker::begin_transfer(std::uint64_t id, const Access& transfer) {
  return transfers_[{transfer.context, id}] = accesses_.add(transfer);
}

AccessId AccessTracker::transfer(CommunicatorId context, std::uint64_t id, bool is_complete) {
  const auto found = transfers_.find({context, id});
  if (found == transfers_.end()) {
    return {};
  }
  const AccessId row = found->second;
  if (is_complete) {
    transfers_.erase(found);
  }
  return row;
}

AccessId AccessTracker::open_epoch(Access epoch) {
  epoch.place = is_lock(epoch.kind) ? 0 : epochs_opened_[key_of(epoch)]++;
  return epochs_[key_of(epoch)] = accesses_.add(epoch);
}

AccessId AccessTracker::close_epoch(Access epoch) {
  if (const auto open = epochs_.extract(key_of(epoch))) {
    accesses_[open.mapped()].ended_in = epoch.ended_in;
    return open.mapped();
  }
  epoch.begun_in = epoch.ended_in;
  has_lone_ends_ = true;
  return accesses_.add(epoch);
}

void AccessTracker::end_thread() {
  transfers_.clear();
  epochs_.clear();
}

void AccessTracker::renumber(const NewAccessIds& new_ids) {
  const auto renumber_or_erase = [&](auto& open) {
    for (auto& entry : open) {
      entry.second = new_ids[entry.second];
    }
    std::erase_if(open, [](const auto& entry) { return !entry.second.valid(); });
  };
  renumber_or_erase(transfers_);
  renumber_or_erase(epochs_);
}

void AccessTracker::finish() {
  if (!has_lone_ends_) {
    return;
  }
  std::ranges::stable_sort(accesses_, {},
                           [this](const Access& access) { return calls_.enter[access.begun_in]; });
  for (const AccessId id : accesses_.ids()) {
    const Access& access = accesses_[id];
    if (is_lone_end(access)) {
      if (const auto open = epochs_.extract(key_of(access))) {
        accesses_[open.mapped()].ended_in = access.ended_in;
      }
    } else if (is_epoch(access.kind) && !access.ended_in.valid()) {
      epochs_[key_of(access)] = id;
    }
  }
  std::erase_if(accesses_, is_lone_end);
}

}  // namespace landfall::formats::otf2
