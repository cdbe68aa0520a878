#include "scene/index/lanes.hpp"

#include <queue>

namespace landfall::scene {

using namespace model;

namespace {

template <class T>
using SmallestFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

class LaneAllocator {
 public:
  /// Lives must come in the order of their beginnings.
  std::uint32_t take(TimeRange life) {
    // Requests that one call posts together keep apart even if they take no time.
    const Time end = std::max(life.end, life.begin + Duration(1));
    // Blocking calls never need another lane, so the first is kept out of the queues.
    if (first_is_busy_until_ <= life.begin) {
      first_is_busy_until_ = end;
      return 0;
    }
    while (!busy_.empty() && busy_.top().first <= life.begin) {
      free_.push(busy_.top().second);
      busy_.pop();
    }
    auto lane = static_cast<std::uint32_t>(busy_.size() + 1);
    if (!free_.empty()) {
      lane = free_.top();
      free_.pop();
    }
    busy_.emplace(end, lane);
    return lane;
  }

 private:
  Time first_is_busy_until_ = Time::min();
  SmallestFirst<std::pair<Time, std::uint32_t>> busy_;
  SmallestFirst<std::uint32_t> free_;
};

}  // namespace

LaneKind lane_kind_of(RequestKind kind) {
  if (kind == RequestKind::send) {
    return LaneKind::sends;
  }
  return kind == RequestKind::receive ? LaneKind::receives : LaneKind::others;
}

std::span<const RequestId> Lane::overlapping(const Process& process, TimeRange range) const {
  const ItemRange items = tree.overlapping(track(process), range);
  return std::span(requests).subspan(items.first, items.size());
}

std::size_t LaneGroup::lanes_in_use(const Process& process, TimeRange range) const {
  std::size_t count = lanes.size();
  while (count > 0 && lanes[count - 1].overlapping(process, range).empty()) {
    --count;
  }
  return count;
}

RequestId Lanes::first_open(const Process& process, Time time) const {
  RequestId first;
  for (const LaneGroup& group : groups_) {
    for (const Lane& lane : group.lanes) {
      const std::size_t item = lane.tree.overlapping(lane.track(process), {time, time}).first;
      first = item < lane.requests.size() ? std::min(first, lane.requests[item]) : first;
    }
  }
  return first;
}

[[gnu::flatten]] Lanes::Lanes(const Process& process) {
  std::array<LaneAllocator, lane_kinds.size()> allocators;
  lane_of_.reserve(process.requests.size());
  for (const RequestId id : process.requests.ids()) {
    const auto kind = static_cast<std::size_t>(lane_kind_of(process.requests.traits[id].kind));
    LaneGroup& group = groups_[kind];
    const Rank peer = process.requests.peer[id];
    group.only_peer = group.lanes.empty() || group.only_peer == peer ? peer : Rank();

    const std::uint32_t lane = allocators[kind].take(life_of(process, id));
    if (lane == group.lanes.size()) {
      group.lanes.emplace_back();
    }
    group.lanes[lane].requests.push_back(id);
    lane_of_.push_back(lane);
  }
  for (LaneGroup& group : groups_) {
    for (Lane& lane : group.lanes) {
      lane.requests.shrink_to_fit();
      lane.tree = BlockTree(lane.track(process));
    }
  }
}

}  // namespace landfall::scene
