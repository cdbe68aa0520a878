#include "scene/search.hpp"

#include <cctype>
#include <charconv>
#include <tuple>

namespace landfall::scene {

using namespace model;

namespace {

bool holds(std::string_view text, std::string_view part) {
  const auto alike = [](unsigned char first, unsigned char second) {
    return std::tolower(first) == std::tolower(second);
  };
  return std::search(text.begin(), text.end(), part.begin(), part.end(), alike) != text.end();
}

ProcessId rank_named(const TraceIndex& index, std::string_view text) {
  constexpr std::string_view prefix = "rank ";
  text.remove_prefix(holds(text.substr(0, prefix.size()), prefix) ? prefix.size() : 0);
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool found = error == std::errc() && end == text.data() + text.size() &&
                     number < index.trace().ranks.size() &&
                     index.process(ProcessId(number)).selected;
  return found ? ProcessId(number) : ProcessId();
}

/// Orders all calls and regions: by entry, then by where they lie.
using SearchKey = std::tuple<Time, ProcessId, std::size_t, std::size_t>;

SearchKey key_of(const TraceIndex& index, const Item& item, Time otherwise) {
  if (const auto* call = std::get_if<CallRef>(&item)) {
    return {index.trace().ranks[call->rank].calls.enter[call->id], process_of(call->rank), 0,
            call->id.index()};
  }
  if (const auto* span = std::get_if<Span>(&item)) {
    return {span->range.begin, span->process, span->thread.index() + 1, span->level};
  }
  return {otherwise - Duration(1), ProcessId(), 0, 0};
}

/// Counts the matches, which may come in any order, and keeps the first beyond `start`.
class NextMatch {
 public:
  NextMatch(const TraceIndex& index, SearchKey start, Direction direction)
      : index_(index), start_(std::move(start)), forward_(direction == Direction::forward) {}

  void offer(const Item& item) {
    const SearchKey key = key_of(index_, item, {});
    const bool beyond = forward_ ? key > start_ : key < start_;
    ++count_;
    beyond_ += beyond ? 1 : 0;
    auto& best = beyond ? next_ : wrapped_;
    if (!best || (forward_ ? key < best->first : key > best->first)) {
      best = {key, item};
    }
  }

  Match result() const {
    if (next_) {
      return {next_->second, forward_ ? count_ - beyond_ + 1 : beyond_, count_};
    }
    return wrapped_ ? Match{wrapped_->second, forward_ ? 1 : count_, count_} : Match();
  }

 private:
  const TraceIndex& index_;
  SearchKey start_;
  bool forward_;
  std::uint64_t count_ = 0;
  std::uint64_t beyond_ = 0;
  std::optional<std::pair<SearchKey, Item>> next_;
  std::optional<std::pair<SearchKey, Item>> wrapped_;
};

void offer_regions(const Process& process, ProcessId id, const std::vector<bool>& wanted,
                   NextMatch& next) {
  for (const ThreadId thread : process.threads.ids()) {
    const std::vector<RegionLevel>& levels = process.threads[thread].levels;
    for (std::size_t level = 0; level < levels.size(); ++level) {
      const RegionTrack track{levels[level]};
      for (std::size_t item = 0; item < track.size(); ++item) {
        if (const RegionId region = levels[level].region[item]; wanted[region.index()]) {
          next.offer(
              Span{Span::Kind::region, id, thread, track.range(item), region, level, {}, item});
        }
      }
    }
  }
}

/// The completion of a freed receive is unknown, so it counts at the time of its posting.
Time arrival_of(const Process& process, RequestId receive) {
  const Time completed = process.requests.completed[receive];
  return completed == never ? process.posted(receive) : completed;
}

}  // namespace

Match search(const TraceIndex& index, const std::string& text, const Item& from, Time time,
             Direction direction, const Progress& progress) {
  if (const ProcessId rank = rank_named(index, text); rank.valid()) {
    return {rank, 1, 1};
  }
  std::vector<bool> regions;
  for (const Region& region : index.trace().definitions.regions) {
    regions.push_back(holds(region.name, text));
  }
  std::vector<bool> sites;
  for (const Site& site : index.trace().definitions.sites) {
    sites.push_back(holds(site.label(), text));
  }
  std::vector<bool> paths;
  for (const Path& path : index.trace().definitions.paths) {
    // Another tool's regions are found as spans of their own.
    const bool is_region = index.trace().definitions.sites[path.site].kind == SiteKind::region;
    paths.push_back((sites[path.site.index()] && !is_region) ||
                    (path.parent.valid() && paths[path.parent.index()]));
  }

  NextMatch next(index, key_of(index, from, time), direction);
  ProcessId on_host;
  for (const ProcessId id : index.order()) {
    progress.step("Searching", 0);
    const Process& process = index.process(id);
    offer_regions(process, id, regions, next);
    for (const CallId call : index.rank_of(id).valid() ? process.calls.ids() : IdRange<CallId>()) {
      const PathId path = process.calls.path[call];
      if (regions[process.calls.region[call].index()] || (path.valid() && paths[path.index()])) {
        next.offer(CallRef{index.rank_of(id), call});
      }
    }
    if (!on_host.valid() && holds(index.host_of(id), text)) {
      on_host = id;
    }
  }
  return next.result().count == 0 && on_host.valid() ? Match{on_host, 1, 1} : next.result();
}

void for_each_message(const TraceIndex& index, TimeRange range,
                      const std::function<void(RequestRef)>& visit, const Progress& progress) {
  for (const Rank rank : index.trace().ranks.ids()) {
    progress.step("Listing messages", 0);
    const Process& process = index.trace().ranks[rank];
    for (const Lane& lane : index.of(process_of(rank)).lanes.group(LaneKind::receives).lanes) {
      for (const RequestId id : lane.overlapping(process, range)) {
        if (range.contains(arrival_of(process, id)) &&
            index.analysis().matching.is_message(index.trace(), {rank, id})) {
          visit({rank, id});
        }
      }
    }
  }
}

Item first_message(const TraceIndex& index, TimeRange range, const MessageSet& among,
                   const Progress& progress) {
  Item first;
  Time earliest = never;
  const auto consider = [&](RequestRef receive) {
    const Time arrival = arrival_of(index.trace().ranks[receive.rank], receive.id);
    const RequestRef send = partner_of(index, receive);
    const std::uint64_t bytes = index.trace().ranks[send.rank].requests.bytes[send.id];
    if (among.contains(send.rank, receive.rank, bytes) &&
        (!is_something(first) || arrival < earliest)) {
      earliest = arrival;
      first = receive;
    }
  };
  for_each_message(index, range, consider, progress);
  return first;
}

}  // namespace landfall::scene
