// The messages that arrive in the scope. Of very many, it lists those that sort first.
#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <queue>

#include "model/wording.hpp"
#include "report/text/item_description.hpp"
#include "scene/search.hpp"
#include "scene/time_scale.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

using namespace model;

/// More than anyone reads, and few enough to format and sort at once.
constexpr std::size_t most_messages = 5000;
/// Times get the digits to tell apart this many parts of the range.
constexpr int distinct_times = 10'000;

enum Column : std::uint8_t {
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
  const auto whole = [&keys](Column column) {
    return Cell{std::to_string(static_cast<std::int64_t>(keys[column])), keys[column]};
  };
  const auto time = [&](Column column) {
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

struct Listing {
  TableContents contents;
  std::uint64_t messages = 0;
};

Listing list_messages(const scene::TraceIndex& index, TimeRange range, Column column,
                      Qt::SortOrder order, const Progress& progress) {
  const bool bounded = index.trace().run.timing == Timing::bounded;
  Listing listing{
      {{"Sender", "Receiver", "Tag", "Size", "Sent", bounded ? "Completed by" : "Completed",
        bounded ? "In flight, at most" : "In flight",
        bounded ? "Reported later, at least" : "Reported later", "Completed where"}}};
  std::priority_queue<std::pair<double, RequestRef>> kept;
  const auto consider = [&](RequestRef receive) {
    ++listing.messages;
    const double key = keys_of(index, receive)[column] * (order == Qt::AscendingOrder ? 1 : -1);
    if (kept.size() < most_messages || key < kept.top().first) {
      kept.emplace(key, receive);
    }
    if (kept.size() > most_messages) {
      kept.pop();
    }
  };
  scene::for_each_message(index, range, consider, progress);
  for (; !kept.empty(); kept.pop()) {
    listing.contents.rows.push_back(
        row_of(index, kept.top().second, range.length() / distinct_times));
  }
  std::reverse(listing.contents.rows.begin(), listing.contents.rows.end());
  return listing;
}

class MessagesPanel : public Panel {
 public:
  MessagesPanel(Workspace& workspace, const ScopeStatistics& statistics)
      : Panel("Messages", workspace),
        statistics_(statistics),
        table_(new Table("messages", Table::Sorting::by_header,
                         [this](const scene::Item& receive) { workspace_.go_to(receive); })),
        note_(make_label({}, "faint")) {
    auto* const box = new QVBoxLayout(this);
    box->setContentsMargins({});
    box->setSpacing(0);
    box->addWidget(table_);
    box->addWidget(note_);
    note_->setContentsMargins(8, 2, 8, 2);
    table_->sortByColumn(sent, Qt::AscendingOrder);
    connect(&workspace, &Workspace::documents_changed, this, [this] {
      job_.cancel();
      table_->set_contents({});
    });
    refresh_on(statistics, &ScopeStatistics::changed);
    refresh_on(*table_->horizontalHeader(), &QHeaderView::sortIndicatorChanged);
  }

 private:
  void refresh() override {
    const QHeaderView& header = *table_->horizontalHeader();
    const int section = header.sortIndicatorSection();
    const Column column =
        section >= 0 && section < column_count ? static_cast<Column>(section) : sent;
    job_.start([this, column, order = header.sortIndicatorOrder(), document = workspace_.document(),
                range = statistics_.range()](const Progress& progress) {
      const auto listing =
          std::make_shared<Listing>(list_messages(document->index, range, column, order, progress));
      return [this, listing] {
        std::string note = format_count(listing->messages, "message") + " in this range";
        if (listing->messages > most_messages) {
          note += "; these are the first " + format_count(most_messages) + " in this order";
        }
        note_->setText(shown(note));
        table_->set_contents(std::move(listing->contents));
      };
    });
  }

  const ScopeStatistics& statistics_;
  Table* table_;
  QLabel* note_;
  Job job_{workspace_.as_notice()};
};

}  // namespace

Panel* make_messages_panel(Workspace& workspace, const ScopeStatistics& statistics) {
  return new MessagesPanel(workspace, statistics);
}

}  // namespace landfall::viewer
