// The scope's calls by call path, with the parts of their time. A row leads to its longest call.
#include <QBoxLayout>

#include "report/text/site_names.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

class CallsPanel : public Panel {
 public:
  CallsPanel(Workspace& workspace, const ScopeStatistics& statistics)
      : Panel("Calls", workspace),
        statistics_(statistics),
        table_(new Table("calls", Table::Sorting::by_header,
                         [this](const scene::Item& call) { workspace_.go_to(call); })) {
    auto* const box = new QVBoxLayout(this);
    box->setContentsMargins({});
    box->addWidget(table_);
    refresh_on(statistics, &ScopeStatistics::changed);
  }

 private:
  void refresh() override {
    const model::Definitions& definitions = workspace_.document()->trace.definitions;
    TableContents contents{{"Call", "Called at", "Count", "Time", "Waiting for a peer", "Stalled",
                            "Other messages", "Own work", "Unknown", "Longest", "In function",
                            "File I/O", "Bytes"}};
    for (const analysis::PathRow& row : statistics_.latest().paths) {
      const analysis::CallTotals& totals = row.totals;
      const std::vector<model::SiteId> frames = definitions.frames(row.site.path);
      contents.rows.push_back(
          {{{definitions.regions[row.site.region].name},
            {report::place_name(workspace_.document()->index.frames(), row.site.path)},
            count_cell(totals.count),
            cell_of(totals.time()),
            cell_of(totals.parts.late_peer),
            cell_of(totals.parts.stalled),
            cell_of(totals.parts.other_messages),
            cell_of(totals.parts.own_work),
            cell_of(totals.parts.unknown),
            cell_of(totals.longest),
            {frames.empty() ? "" : definitions.sites[frames.back()].function},
            cell_of(totals.parts.io),
            bytes_cell(totals.bytes)},
           totals.longest_call.valid() ? scene::Item(totals.longest_call) : scene::Item()});
    }
    table_->set_contents(std::move(contents));
  }

  const ScopeStatistics& statistics_;
  Table* table_;
};

}  // namespace

Panel* make_calls_panel(Workspace& workspace, const ScopeStatistics& statistics) {
  return new CallsPanel(workspace, statistics);
}

}  // namespace landfall::viewer
