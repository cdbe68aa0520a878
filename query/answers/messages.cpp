// The messages that arrive in a range of time.
#include <queue>

#include "model/wording.hpp"
#include "query/answers/answers.hpp"
#include "scene/index/request_life.hpp"
#include "scene/time_scale.hpp"

namespace landfall::query {
namespace {

using namespace model;

/// More than anyone reads, and few enough to format and sort at once.
constexpr std::size_t most_messages = 5000;
/// Times get the digits to tell apart this many parts of the range.
constexpr int distinct_times = 10'000;

enum MessageColumn : std::uint8_t {
  sender,
  receiver,
  tag,
  size,
  sent,
  completed,
  in_flight,
  told_later,
  completed_in,
  column_count
};

/// What each column sorts by. What the trace does not show is `unknown`, and sorts lowest.
using Keys = std::array<double, column_count>;
constexpr double unknown = -std::numeric_limits<double>::infinity();

Keys keys_of(const scene::TraceIndex& index, RequestRef receive) {
  const RequestRef send = scene::partner_of(index, receive);
  const Process& from = index.trace().ranks[send.rank];
  const Process& to = index.trace().ranks[receive.rank];
  const auto number = [](auto value) { return static_cast<double>(value); };
  const Time posted = from.posted(send.id);
  Keys keys{number(send.rank.index()),
            number(receive.rank.index()),
            number(from.requests.tag[send.id]),
            number(from.requests.bytes[send.id]),
            in_seconds(posted),
            unknown,
            unknown,
            unknown,
            unknown};
  if (scene::completion_is_known(to, receive.id)) {
    const Time done = to.requests.completed[receive.id];
    const CallId call = to.requests.completed_in[receive.id];
    keys[completed] = in_seconds(done);
    keys[in_flight] = in_seconds(done - posted);
    keys[told_later] =
        to.reported(receive.id) == never ? unknown : in_seconds(to.reported(receive.id) - done);
    keys[completed_in] = call.valid() ? number(to.calls.region[call].index()) : -1;
  }
  return keys;
}

TableRow row_of(const scene::TraceIndex& index, RequestRef receive, Duration resolution) {
  const Keys keys = keys_of(index, receive);
  const auto whole = [&keys](MessageColumn column) {
    return Cell{std::to_string(static_cast<std::int64_t>(keys[column])), keys[column]};
  };
  const auto time = [&](MessageColumn column) {
    if (keys[column] == unknown) {
      return Cell{"unknown", unknown};
    }
    const auto value = std::chrono::round<Duration>(Seconds(keys[column]));
    return Cell{column < in_flight ? scene::format_time(value, resolution) : format_duration(value),
                keys[column]};
  };
  return {{whole(sender),
           whole(receiver),
           whole(tag),
           bytes_cell(static_cast<std::uint64_t>(keys[size])),
           time(sent),
           time(completed),
           time(in_flight),
           time(told_later),
           {report::place_of_completion(index, receive), keys[completed_in], true}},
          receive};
}

}  // namespace

TableContents answer(Study& study, const ListMessages& request, const Progress& progress) {
  static_assert(ListMessages::column_of_sending == sent);
  const scene::TraceIndex& index = study.drawing(progress);
  const bool bounded = index.trace().run.timing == Timing::bounded;
  TableContents contents{
      {"Sender", "Receiver", "Tag", "Size", "Sent", bounded ? "Completed by" : "Completed",
       bounded ? "In flight, at most" : "In flight",
       bounded ? "Reported later, at least" : "Reported later", "Completed where"}};
  const auto column = static_cast<std::size_t>(
      request.column >= 0 && request.column < column_count ? request.column : sent);

  std::uint64_t messages = 0;
  std::priority_queue<std::pair<double, RequestRef>> kept;
  const auto consider = [&](RequestRef receive) {
    const RequestRef send = scene::partner_of(index, receive);
    if (!request.among.contains(send.rank, receive.rank,
                                index.trace().ranks[send.rank].requests.bytes[send.id])) {
      return;
    }
    ++messages;
    const double key = keys_of(index, receive)[column] * (request.is_ascending ? 1 : -1);
    if (kept.size() < most_messages || key < kept.top().first) {
      kept.emplace(key, receive);
    }
    if (kept.size() > most_messages) {
      kept.pop();
    }
  };
  scene::for_each_message(index, request.scope, consider, progress);

  for (; !kept.empty(); kept.pop()) {
    contents.rows.push_back(
        row_of(index, kept.top().second, request.scope.length() / distinct_times));
  }
  std::ranges::reverse(contents.rows);
  contents.note = format_count(messages, "message") + " in this range";
  if (!request.among.caption.empty()) {
    contents.note = request.among.caption + ": " + contents.note;
  }
  if (messages > most_messages) {
    contents.note += "; these are the first " + format_count(most_messages) + " in this order";
  }
  return contents;
}

}  // namespace landfall::query
