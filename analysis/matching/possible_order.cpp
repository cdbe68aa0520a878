// The places are filled from the last to the first. Giving the last place to the latest postings
// that can have it only moves others earlier, which keeps every order possible that was so before.
// That argument fails only where both sides have several threads and the sizes differ. There a
// choice can lead to a dead end. The messages of each size are then ordered apart, which keeps
// their sizes and times possible, but lets one overtake another of a different size.
#include "analysis/matching/possible_order.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <set>

namespace landfall::analysis {
namespace {

using namespace model;

/// The postings of one side that have no place yet.
class Unplaced {
 public:
  using Positions = std::set<std::uint32_t, std::greater<>>;

  explicit Unplaced(std::span<const Posting> postings)
      : postings_(postings), left_(postings.size()), takers_(postings.size()) {
    std::iota(left_.begin(), left_.end(), 0U);
    by_return_ = left_;
    std::ranges::stable_sort(by_return_, {},
                             [&](std::uint32_t at) { return postings[at].call.end; });
    admit();
  }

  bool empty() const { return left_.empty(); }
  const Posting& operator[](std::uint32_t at) const { return postings_[at]; }
  /// The last place that is still free, or nothing.
  std::optional<std::uint64_t> free_place() const {
    return empty() ? std::nullopt : std::optional(postings_[left_.size() - 1].place);
  }
  /// Those whose calls had not returned when the latest was entered, the latest first.
  const Positions& may_be_last() const { return may_be_last_; }
  std::uint32_t latest() const { return left_.back(); }

  void give_free_place_to(std::uint32_t at) {
    takers_[left_.size() - 1] = at;
    left_.erase(std::ranges::lower_bound(left_, at));
    may_be_last_.erase(at);
    admit();
  }

  std::vector<std::uint32_t> takers() && { return std::move(takers_); }

 private:
  void admit() {
    if (empty()) {
      return;
    }
    may_be_last_.insert(left_.back());
    const Time entered = postings_[left_.back()].call.begin;
    for (; !by_return_.empty() && postings_[by_return_.back()].call.end > entered;
         by_return_.pop_back()) {
      if (std::ranges::binary_search(left_, by_return_.back())) {
        may_be_last_.insert(by_return_.back());
      }
    }
  }

  std::span<const Posting> postings_;
  std::vector<std::uint32_t> left_;       ///< In rising order.
  std::vector<std::uint32_t> by_return_;  ///< Those not yet considered for `may_be_last_`.
  Positions may_be_last_;
  std::vector<std::uint32_t> takers_;
};

bool sizes_agree(const Posting& a, const Posting& b) {
  return a.bytes == b.bytes || a.bytes == Posting::unknown_size || b.bytes == Posting::unknown_size;
}

/// Positions in the lists of postings.
struct Message {
  std::uint32_t send = 0;
  std::uint32_t receive = 0;
};

struct SearchResult {
  PossibleOrder order;  ///< Without its misfits.
  std::vector<Message> messages;
  bool met_dead_end = false;
};

class OrderSearch {
 public:
  OrderSearch(std::span<const Posting> sends, std::span<const Posting> receives,
              Duration clock_error)
      : sends_(sends), receives_(receives), clock_error_(clock_error) {
    for (const Posting& send : sends) {
      ++surplus_of_sends_[send.bytes];
    }
    for (const Posting& receive : receives) {
      --surplus_of_sends_[receive.bytes];
    }
  }

  SearchResult run() && {
    std::vector<Message> messages;
    bool met_dead_end = false;
    while (!sends_.empty() || !receives_.empty()) {
      if (sends_.free_place() > receives_.free_place()) {
        place_alone(sends_, 1);
      } else if (sends_.free_place() < receives_.free_place()) {
        place_alone(receives_, -1);
      } else {
        const std::optional<Message> possible = last_message();
        met_dead_end = met_dead_end || !possible;
        messages.push_back(possible.value_or(Message{sends_.latest(), receives_.latest()}));
        sends_.give_free_place_to(messages.back().send);
        receives_.give_free_place_to(messages.back().receive);
      }
    }
    return {{std::move(sends_).takers(), std::move(receives_).takers()},
            std::move(messages),
            met_dead_end};
  }

 private:
  bool fits(const Posting& send, const Posting& receive, bool allows_eager) const {
    return sizes_agree(send, receive) && send.call.begin - clock_error_ <= receive.met_by &&
           (allows_eager || receive.call.begin - clock_error_ <= send.met_by);
  }

  /// Where several sizes fit, it takes the pair that began latest. A posting that began early fits
  /// many places, and may be needed in an earlier one.
  std::optional<Message> latest_that_fits(bool allows_eager) const {
    std::optional<Message> best;
    const auto began = [this](Message message) {
      return std::min(sends_[message.send].call.begin, receives_[message.receive].call.begin);
    };
    const Unplaced::Positions& receives = receives_.may_be_last();
    for (const std::uint32_t send : sends_.may_be_last()) {
      if (best && sends_[send].call.begin <= began(*best)) {
        break;
      }
      if (best && sends_[send].bytes == sends_[best->send].bytes) {
        continue;
      }
      const auto receive = std::ranges::find_if(receives, [&](std::uint32_t at) {
        return fits(sends_[send], receives_[at], allows_eager);
      });
      if (receive != receives.end() && (!best || began({send, *receive}) > began(*best))) {
        best = Message{send, *receive};
      }
    }
    return best;
  }

  /// Prefers a pair in which the send waited for its receive, since a large send seldom goes
  /// eagerly.
  std::optional<Message> last_message() const {
    const std::optional<Message> found = latest_that_fits(false);
    return found ? found : latest_that_fits(true);
  }

  /// Fills a place whose other side has no row, if possible with a size of which this side has more
  /// than the other.
  void place_alone(Unplaced& side, std::int64_t sign) {
    const auto spare = std::ranges::find_if(side.may_be_last(), [&](std::uint32_t at) {
      return sign * surplus_of_sends_[side[at].bytes] > 0;
    });
    const std::uint32_t chosen = spare != side.may_be_last().end() ? *spare : side.latest();
    surplus_of_sends_[side[chosen].bytes] -= sign;
    side.give_free_place_to(chosen);
  }

  Unplaced sends_;
  Unplaced receives_;
  Duration clock_error_;
  std::map<std::uint64_t, std::int64_t> surplus_of_sends_;  ///< By size.
};

/// Some postings of one side, as a channel of their own.
struct Subset {
  std::vector<std::uint32_t> positions;

  std::vector<Posting> postings_among(std::span<const Posting> all) {
    std::ranges::sort(positions);
    std::vector<Posting> postings(positions.size());
    for (std::size_t at = 0; at < positions.size(); ++at) {
      postings[at] = all[positions[at]];
      postings[at].place = at;
    }
    return postings;
  }
};

/// Gives the receives of `found` other places, so that each has a send of its size if one is left.
void pair_by_size(std::span<const Posting> sends, std::span<const Posting> receives,
                  Duration clock_error, SearchResult& found) {
  std::vector<std::uint32_t> slot_of_receive(receives.size());
  for (std::uint32_t slot = 0; slot < receives.size(); ++slot) {
    slot_of_receive[found.order.receives[slot]] = slot;
  }
  // For each send, the entry of `order.receives` that has its place.
  std::vector<std::uint32_t> slot_of_send(sends.size());
  std::map<std::uint64_t, std::pair<Subset, Subset>> by_size;
  for (const auto [send, receive] : found.messages) {
    if (sends[send].bytes != Posting::unknown_size &&
        receives[receive].bytes != Posting::unknown_size) {
      slot_of_send[send] = slot_of_receive[receive];
      by_size[sends[send].bytes].first.positions.push_back(send);
      by_size[receives[receive].bytes].second.positions.push_back(receive);
    }
  }
  std::vector<std::uint32_t> spare_sends;
  for (auto& entry : by_size) {
    auto& [own_sends, own_receives] = entry.second;
    const PossibleOrder order = OrderSearch(own_sends.postings_among(sends),
                                            own_receives.postings_among(receives), clock_error)
                                    .run()
                                    .order;
    for (std::size_t at = 0; at < std::max(order.sends.size(), order.receives.size()); ++at) {
      if (at >= order.receives.size()) {
        spare_sends.push_back(own_sends.positions[order.sends[at]]);
      } else if (at >= order.sends.size()) {
        found.order.size_mismatches.push_back(own_receives.positions[order.receives[at]]);
      } else {
        found.order.receives[slot_of_send[own_sends.positions[order.sends[at]]]] =
            own_receives.positions[order.receives[at]];
      }
    }
  }
  for (std::size_t at = 0; at < spare_sends.size(); ++at) {
    found.order.receives[slot_of_send[spare_sends[at]]] = found.order.size_mismatches[at];
  }
}

}  // namespace

PossibleOrder find_possible_order(std::span<const Posting> sends, std::span<const Posting> receives,
                                  Duration clock_error) {
  SearchResult found = OrderSearch(sends, receives, clock_error).run();
  if (found.met_dead_end) {
    pair_by_size(sends, receives, clock_error, found);
  }
  return std::move(found.order);
}

}  // namespace landfall::analysis
