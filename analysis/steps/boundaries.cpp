// The call that marks a step may lie anywhere in the loop's body. The calls just before the first
// mark are the part of the body that precedes it, its head. Those just after the last mark are its
// tail.
#include "analysis/steps/boundaries.hpp"

#include <algorithm>

#include "analysis/quantiles.hpp"
#include "analysis/ranges.hpp"

namespace landfall::analysis::steps {
namespace {

using namespace model;

enum class Part : std::uint8_t { outside, somewhere, head, tail };

class Body {
 public:
  Body(const CallingContextTree& tree, const std::vector<CallId>& marks)
      : tree_(tree), parts_(tree.leaves.size()), first_(marks.front()), last_(marks.back()) {
    for (const CallId call : IdRange<CallId>{first_, last_.next()}) {
      mark(call, Part::somewhere);
    }
    const PlaceId marker = tree.place_of(marks.front());
    while (first_ != tree.calls.first && part_of(first_.previous()) != Part::outside &&
           tree.place_of(first_.previous()) != marker) {
      first_ = first_.previous();
      mark(first_, Part::head);
      has_head_ = has_head_ || tree.place_of(first_).valid();
    }
    mark(last_, Part::tail);
    while (last_.next() != tree.calls.last && part_of(last_.next()) != Part::outside &&
           part_of(last_.next()) != Part::head) {
      last_ = last_.next();
      mark(last_, Part::tail);
    }
  }

  CallId first_call() const { return first_; }
  CallId last_call() const { return last_; }

  /// The first call of the step that has `mark`.
  CallId start_of(CallId previous_mark, CallId mark) const {
    CallId start = mark;
    CallId head;
    while (has_head_ && start.previous() != previous_mark &&
           part_of(start.previous()) != Part::tail) {
      start = start.previous();
      head = part_of(start) == Part::head ? start : head;
    }
    // A step that lacks the usual head has taken another branch, and begins after the previous
    // tail.
    return head.valid() ? head : start;
  }

 private:
  Part part_of(CallId call) const {
    const PlaceId place = tree_.place_of(call);
    return place.valid() ? parts_[place] : Part::somewhere;
  }

  void mark(CallId call, Part part) {
    if (const PlaceId place = tree_.place_of(call); place.valid()) {
      parts_[place] = part;
    }
  }

  const CallingContextTree& tree_;
  Column<PlaceId, Part> parts_;
  CallId first_;
  CallId last_;
  bool has_head_ = false;
};

/// The median time outside MPI between one step's last call and the next one's first.
Duration usual_stretch(const Calls& calls, const std::vector<CallId>& starts) {
  std::vector<Duration> stretches;
  for (std::size_t at = 1; at < starts.size(); ++at) {
    stretches.push_back(calls.enter[starts[at]] - calls.leave[starts[at].previous()]);
  }
  return stretches.empty() ? Duration::zero() : upper_median(std::move(stretches));
}

}  // namespace

std::vector<TimeRange> ranges_of_steps(const CallingContextTree& tree,
                                       const std::vector<CallId>& marks, TimeRange working) {
  const Calls& calls = tree.process.calls;
  const Body body(tree, marks);
  std::vector<CallId> starts{body.first_call()};
  for (std::size_t at = 1; at < marks.size(); ++at) {
    starts.push_back(body.start_of(marks[at - 1], marks[at]));
  }
  const auto before = [&](CallId call) {
    return TimeRange{call == tree.calls.first ? working.begin : calls.leave[call.previous()],
                     call == tree.calls.last ? working.end : calls.enter[call]};
  };

  // The stretch between two steps belongs to the later one, unless the first step lacks it and
  // the last is followed by it. A boundary keeps a tick away from calls, so that no step touches
  // another's.
  const Duration usual = usual_stretch(calls, starts);
  const TimeRange opening = before(body.first_call());
  const TimeRange closing = before(body.last_call().next());
  const bool computes_last = 2 * opening.length() < usual && closing.length() > opening.length();
  const auto boundary = [&](TimeRange stretch) {
    const Duration tick = std::min(Duration(1), stretch.length() / 2);
    return computes_last ? stretch.end - tick : stretch.begin + tick;
  };
  Time begin = std::max(boundary(opening), opening.end - usual - Duration(1));
  const Time end = std::min(boundary(closing), closing.begin + usual + Duration(1));

  std::vector<TimeRange> ranges;
  ranges.reserve(marks.size());
  for (std::size_t at = 0; at < marks.size(); ++at) {
    const Time next = at + 1 < marks.size() ? boundary(before(starts[at + 1])) : end;
    TimeRange range = clipped({std::exchange(begin, next), next}, working);
    for (const TimeRange gap : touching(tree.process.recording_off, range)) {
      if (gap.end <= calls.enter[marks[at]]) {
        range.begin = gap.end;
      } else {
        range.end = std::max(range.begin, std::min(range.end, gap.begin));
      }
    }
    ranges.push_back(range);
  }
  return ranges;
}

}  // namespace landfall::analysis::steps
