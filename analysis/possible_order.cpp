// The places are filled from the last to the first. Giving the last place to the latest postings
// that can have it only moves others earlier, which keeps every order possible that was so before.
// That argument fails only where both sides have several threads and the sizes differ. There a
// choice can lead to a dead end, and then sizes and times count for more than the order of calls.
#include "analysis/possible_order.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <set>

namespace landfall::analysis {
namespace {

using namespace model;

/// Bounds the search for a way out of a dead end.
constexpr std::size_t most_postings_looked_back = 4096;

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
  std::array<std::uint32_t, 1> latest() const { return {left_.back()}; }
  /// The latest first.
  std::vector<std::uint32_t> recent() const {
    const auto count = std::min(left_.size(), most_postings_looked_back);
    return {left_.rbegin(), left_.rbegin() + static_cast<std::ptrdiff_t>(count)};
  }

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

  PossibleOrder run() && {
    std::vector<std::uint32_t> misfits;
    while (!sends_.empty() || !receives_.empty()) {
      if (sends_.free_place() > receives_.free_place()) {
        place_alone(sends_, 1);
      } else if (sends_.free_place() < receives_.free_place()) {
        place_alone(receives_, -1);
      } else {
        const auto [send, receive] = last_message();
        if (!sizes_agree(sends_[send], receives_[receive])) {
          misfits.push_back(receive);
        }
        sends_.give_free_place_to(send);
        receives_.give_free_place_to(receive);
      }
    }
    return {std::move(sends_).takers(), std::move(receives_).takers(), std::move(misfits)};
  }

 private:
  using Message = std::pair<std::uint32_t, std::uint32_t>;  ///< A send and a receive.

  /// How much of a pair must fit, each with all before it.
  enum class Fit : std::uint8_t { size, arrival, rendezvous };

  bool fits(const Posting& send, const Posting& receive, Fit fit) const {
    return sizes_agree(send, receive) &&
           (fit < Fit::arrival || send.call.begin - clock_error_ <= receive.met_by) &&
           (fit < Fit::rendezvous || receive.call.begin - clock_error_ <= send.met_by);
  }

  /// Both ranges have the latest first. Among sizes it prefers the pair that began latest, since a
  /// posting that began early can take any of many places, and may be needed in one of those.
  std::optional<Message> best_of(const auto& sends, const auto& receives, Fit fit) const {
    std::optional<Message> best;
    const auto began = [this](Message message) {
      return std::min(sends_[message.first].call.begin, receives_[message.second].call.begin);
    };
    for (const std::uint32_t send : sends) {
      if (best && sends_[send].call.begin <= began(*best)) {
        break;
      }
      if (best && sends_[send].bytes == sends_[best->first].bytes) {
        continue;
      }
      const auto receive = std::ranges::find_if(
          receives, [&](std::uint32_t at) { return fits(sends_[send], receives_[at], fit); });
      if (receive != receives.end() && (!best || began({send, *receive}) > began(*best))) {
        best = {send, *receive};
      }
    }
    return best;
  }

  Message last_message() const {
    std::optional<Message> best =
        best_of(sends_.may_be_last(), receives_.may_be_last(), Fit::rendezvous);
    best = best ? best : best_of(sends_.may_be_last(), receives_.may_be_last(), Fit::arrival);
    best = best ? best : best_of(sends_.latest(), receives_.may_be_last(), Fit::size);
    best = best ? best : best_of(sends_.latest(), receives_.recent(), Fit::arrival);
    return best.value_or(Message(sends_.latest().front(), receives_.latest().front()));
  }

  /// For a place whose other side has no row. It goes to a size of which this side has too many.
  void place_alone(Unplaced& side, std::int64_t sign) {
    const auto spare = std::ranges::find_if(side.may_be_last(), [&](std::uint32_t at) {
      return sign * surplus_of_sends_[side[at].bytes] > 0;
    });
    const std::uint32_t chosen = spare != side.may_be_last().end() ? *spare : side.latest().front();
    surplus_of_sends_[side[chosen].bytes] -= sign;
    side.give_free_place_to(chosen);
  }

  Unplaced sends_;
  Unplaced receives_;
  Duration clock_error_;
  std::map<std::uint64_t, std::int64_t> surplus_of_sends_;  ///< By size.
};

}  // namespace

PossibleOrder find_possible_order(std::span<const Posting> sends, std::span<const Posting> receives,
                                  Duration clock_error) {
  return OrderSearch(sends, receives, clock_error).run();
}

}  // namespace landfall::analysis
