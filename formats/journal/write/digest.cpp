#include "formats/journal/write/digest.hpp"

#include "formats/hash.hpp"
#include "formats/journal/read/record_decoder.hpp"

namespace landfall::formats::journal {
namespace {

/// Asking which requests are held takes a lock, so at least this many accumulate in between.
constexpr std::size_t requests_between_checks = 4096;

/// The operation that opens the same lock or epoch. Both kinds of lock are one.
std::optional<AccessOp> opening_of(AccessOp op) {
  switch (op) {
    case AccessOp::lock_shared:
    case AccessOp::lock_exclusive:
    case AccessOp::unlock:
      return AccessOp::lock_shared;
    case AccessOp::post:
    case AccessOp::wait:
      return AccessOp::post;
    case AccessOp::start:
    case AccessOp::complete:
      return AccessOp::start;
    default:
      return std::nullopt;
  }
}

class Words {
 public:
  template <class Record>
  void put(const Record& record, std::size_t bytes = sizeof(Record)) {
    const auto own = std::bit_cast<std::array<std::uint32_t, sizeof(Record) / 4>>(record);
    words.insert(words.end(), own.begin(), own.begin() + static_cast<std::ptrdiff_t>(bytes / 4));
  }

  void put_operation(const Operation& operation) { put(operation, size_of(operation.kind)); }

  void put_skipped(std::pair<std::uint64_t, std::uint64_t> channel, std::uint64_t count,
                   Tick place) {
    if (count > 0) {
      put_operation(PackedOperation{channel.first, channel.second}.unpacked());
      put(Skipped{.count = count & low_bits<56>, .place = place});
    }
  }

  std::vector<std::uint32_t> words;
};

}  // namespace

Digest::Digest(Tick begin, RequestNumber last_posted, std::size_t most_channels, HeldRequests held)
    : gap_{.begin = begin},
      last_posted_before_(last_posted),
      channels_left_(most_channels),
      held_(std::move(held)) {}

[[gnu::flatten]] void Digest::add(std::span<const std::uint32_t> window) {
  for_each_record(window, *this);
  if (open_.at_most() + ends_.size() > most_before_forgetting_) {
    forget_ended_requests();
  }
}

Digest::Kept Digest::kept(const Operation& operation) const {
  return {.call = totals_.call(), .duration = duration_, .operation = operation};
}

Digest::Counts::value_type* Digest::channel_of(const Operation& operation) {
  PackedOperation own;
  if (operation.kind == Kind::access) {
    own = PackedOperation::access(operation.access(), operation.communicator, operation.peer);
  } else if (operation.kind == Kind::collective) {
    own = PackedOperation::transfer(operation.kind, {}, operation.communicator, any, any, 0);
  } else if (operation.kind <= Kind::receive && operation.peer != any && operation.tag != any) {
    own = PackedOperation::transfer(operation.kind, {}, operation.communicator, operation.peer,
                                    operation.tag, 0);
  } else {
    return nullptr;
  }
  const Channel channel{own.head, own.envelope};
  auto*& recent = recent_channels_[fibonacci_hash(own.head + own.envelope * 9, 8)];
  if (recent == nullptr || recent->first != channel) [[unlikely]] {
    // Only point-to-point channels are limited, since a program can use any number of tags.
    if (operation.kind <= Kind::receive && !counts_.contains(channel)) {
      if (channels_left_ == 0) {
        gap_.lacks_counts = 1;
        return nullptr;
      }
      --channels_left_;
    }
    recent = &*counts_.try_emplace(channel).first;
  }
  return recent;
}

void Digest::count(const Operation& operation, std::uint64_t times) {
  if (Counts::value_type* channel = channel_of(operation)) {
    channel->second += times;
  } else if (operation.kind == Kind::receive) {
    gap_.lacks_counts = 1;  // A wildcard that was freed took a message, and does not say which.
  }
}

void Digest::note_receive(const Counts::value_type* channel, Tick posted) {
  last_receives_[ended_receives_++ % last_receives_.size()] = {channel, posted};
}

void Digest::operator()(const Return& record) {
  totals_(record);
  duration_ = record.duration;
  for (const Operation& operation : begun_) {
    if (record.type == RecordType::returned && operation.kind == Kind::access) {
      note_edge(operation);
    } else if (record.type == RecordType::returned && operation.kind != Kind::receive) {
      count(operation);
    }
  }
  begun_.clear();
}

void Digest::operator()(const Operation& record) {
  totals_(record);
  if (record.type == RecordType::begun) {
    begun_.push_back(record);
  } else if (record.type == RecordType::found && record.kind == Kind::access) {
    note_edge(record);
  } else if (record.type == RecordType::found) {
    count(record);
    if (record.kind == Kind::receive) {
      note_receive(channel_of(record), totals_.call().time);
    }
  }
}

void Digest::note_edge(const Operation& access) {
  const std::optional<AccessOp> opening = opening_of(access.access());
  if (!opening) {
    return;
  }
  Edges& edges = epochs_[{access.communicator, *opening, access.peer}];
  edges.opens.reset();
  if (access.access() == *opening || access.access() == AccessOp::lock_exclusive) {
    Kept& opens = edges.opens.emplace(kept(access));
    if (*opening != AccessOp::lock_shared) {
      opens.channel = channel_of(access);
      opens.place = opens.channel->second++;
    }
  } else if (!edges.has_any) {
    edges.closes_earlier = kept(access);
  }
  edges.has_any = true;
}

void Digest::operator()(const Posted& record) {
  totals_.add_posted();
  Kept& request = open_.add(record.request);  // Filled in place: copies would double the cost.
  request.call.site = totals_.call().site;
  request.call.time = totals_.call().time;
  request.duration = duration_;
  request.operation = totals_.described();
  request.posted = record.request;
  request.channel = channel_of(totals_.described());
  request.place = request.channel != nullptr ? request.channel->second++ : 0;
}

void Digest::operator()(const Reported& record) {
  const Operation& described = totals_.described();
  const Tick not_before = std::exchange(not_before_, 0);
  const Kept* request = open_.take(record.request);
  if (request == nullptr) {
    Kept& end = ends_.emplace_back(kept(described));
    end.reported = record;
    end.not_before = not_before;
    return;
  }
  const bool is_cancelled = record.outcome == Outcome::cancelled;
  if (is_cancelled && request->channel != nullptr) {
    --request->channel->second;
  }
  if (record.kind == Kind::receive && !is_cancelled) {
    totals_.add({.site = request->call.site, .bytes = described.bytes});
    if (request->channel == nullptr) {
      count(described);
    }
    note_receive(request->channel != nullptr ? request->channel : channel_of(described),
                 request->call.time);
  }
}

void Digest::operator()(const Moment& record) {
  if (record.type == RecordType::bounded) {
    not_before_ = record.time;
  } else {
    last_switch_ = record;
  }
}

void Digest::operator()(const Skipped& record) {
  count(totals_.described(), record.count);
}

void Digest::operator()(const RangeEdge& record) {
  if (record.type == RecordType::range_begins) {
    open_ranges_.push_back(record.name);
  } else if (open_ranges_.empty()) {
    ++earlier_ranges_ended_;
  } else {
    open_ranges_.pop_back();
  }
}

/// Drops the requests that have ended. One that passed between threads must be counted once: a send
/// by the thread that posted it, any other by the thread that reported it. Its bytes then count for
/// the call that reported it, if it is a receive.
void Digest::forget_ended_requests() {
  const std::vector<RequestNumber> held = held_();
  open_.erase_if([&](RequestNumber number, const Kept& request) {
    const bool has_ended = !std::ranges::binary_search(held, number);
    if (has_ended && request.channel != nullptr && request.operation.kind != Kind::send) {
      --request.channel->second;
    }
    return has_ended;
  });
  std::erase_if(ends_, [&](const Kept& end) {
    const Reported reported = end.reported.value_or(Reported());
    const RequestNumber number = reported.request;
    const bool is_from_own_start =
        number >> request_count_bits == last_posted_before_ >> request_count_bits &&
        number <= last_posted_before_;
    if (is_from_own_start || std::ranges::binary_search(held, number)) {
      return false;
    }
    if ((reported.kind == Kind::receive || reported.kind == Kind::collective) &&
        reported.outcome != Outcome::cancelled) {
      count(end.operation);
      if (reported.kind == Kind::receive) {
        totals_.add({.site = end.call.site, .bytes = end.operation.bytes});
        note_receive(channel_of(end.operation), end.call.time);
      }
    }
    return true;
  });
  most_before_forgetting_ = 2 * (open_.at_most() + ends_.size()) + requests_between_checks;
}

/// All operations that must be kept, in the order of their calls.
std::vector<Digest::Kept> Digest::all_kept() {
  forget_ended_requests();
  std::vector<Kept> all = ends_;
  open_.erase_if([&all](RequestNumber /*number*/, const Kept& request) {
    all.push_back(request);
    return false;
  });
  for (const auto& entry : epochs_) {
    for (const std::optional<Kept>& edge : {entry.second.closes_earlier, entry.second.opens}) {
      if (edge) {
        all.push_back(*edge);
      }
    }
  }
  std::ranges::stable_sort(all, {},
                           [](const Kept& one) { return std::pair(one.call.time, one.posted); });
  return all;
}

std::vector<std::pair<Tick, std::uint64_t>> Digest::parts_of(
    const Counts::value_type& channel, std::uint64_t count, std::span<const Tick> wildcards) const {
  std::vector<Tick> times;
  Tick earliest = gap_.end;
  for (const auto& [own, posted] : last_receives_) {
    earliest = own == nullptr ? earliest : std::min(earliest, posted);
    if (own == &channel) {
      times.push_back(posted);
    }
  }
  std::ranges::sort(times);
  const std::size_t known = std::min<std::uint64_t>(times.size(), count);
  std::vector<std::pair<Tick, std::uint64_t>> parts{{earliest, count - known}};
  for (const Tick posted : std::span(times).last(known)) {
    if (std::ranges::upper_bound(wildcards, parts.back().first) !=
        std::ranges::upper_bound(wildcards, posted)) {
      parts.emplace_back();
    }
    parts.back() = {posted, parts.back().second + 1};
  }
  return parts;
}

std::vector<std::uint32_t> Digest::records(Tick end) {
  const std::vector<Kept> all = all_kept();
  gap_.end = end;
  Words out;
  for (std::size_t ended = 0; ended < earlier_ranges_ended_; ++ended) {
    out.put(RangeEdge{.type = RecordType::range_ends, .time = gap_.begin});
  }
  out.put(gap_);
  struct Placed {
    std::uint64_t count = 0;
    std::uint64_t kept_to_come = 0;
    Tick last_kept = 0;
  };
  std::map<Channel, Placed> placed;
  std::vector<Tick> wildcards;
  for (const Kept& one : all) {
    if (one.channel != nullptr) {
      ++placed[one.channel->first].kept_to_come;
    } else if (one.posted != 0 && one.operation.kind == Kind::receive) {
      wildcards.push_back(one.call.time);
    }
  }
  Tick entered = 0;
  for (const Kept& one : all) {
    const bool is_begun = one.operation.type == RecordType::begun;
    if (one.channel != nullptr) {
      // Its place can have moved forward: earlier operations may since have been cancelled, or
      // counted by another thread.
      Placed& before = placed[one.channel->first];
      const std::uint64_t last = one.channel->second - before.kept_to_come--;
      const std::uint64_t place = std::max(before.count, std::min(one.place, last));
      out.put_skipped(one.channel->first, place - before.count, one.call.time);
      before.count = place + 1;
      before.last_kept = one.call.time;
    }
    if (std::exchange(entered, one.call.time) != one.call.time) {
      out.put(one.call);
      if (is_begun) {
        out.put_operation(one.operation);
      }
      out.put(Return{.duration = one.duration & low_bits<56>});
    }
    if (!is_begun) {
      out.put_operation(one.operation);
    }
    if (one.not_before != 0) {
      out.put(Moment{.time = one.not_before});
    }
    if (one.reported) {
      out.put(*one.reported);
    } else if (one.posted != 0) {
      out.put(Posted{.request = one.posted & low_bits<48>});
    }
  }
  for (const Total& total : totals_.totals()) {
    out.put(total);
  }
  out.put(Gap{RecordType::gap_ends, gap_.lacks_counts, {}, gap_.begin, end});
  for (const Counts::value_type& channel : counts_) {
    const auto found = placed.find(channel.first);
    const Placed before = found == placed.end() ? Placed() : found->second;
    const std::uint64_t rest = channel.second - std::min(channel.second, before.count);
    if (PackedOperation{channel.first.first, channel.first.second}.unpacked().kind !=
        Kind::receive) {
      out.put_skipped(channel.first, rest, end);
      continue;
    }
    for (const auto& [posted, count] : parts_of(channel, rest, wildcards)) {
      out.put_skipped(channel.first, count, posted > before.last_kept ? posted : end);
    }
  }
  if (last_switch_) {
    out.put(Moment{.type = last_switch_->type, .time = end});
  }
  for (const std::uint32_t name : open_ranges_) {
    out.put(RangeEdge{.name = name, .time = end});
  }
  return std::move(out.words);
}

}  // namespace landfall::formats::journal
