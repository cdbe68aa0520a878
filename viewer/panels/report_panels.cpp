// Pages of the report's tables: a finding's evidence, the run's circumstances, and the comparison.
#include <QBoxLayout>
#include <QLabel>

#include "report/text/circumstances.hpp"
#include "report/text/item_description.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

/// Tables are cut to this length, as a page lays out all its rows at once.
constexpr std::size_t most_rows = 200;
/// Sentences wrap at this width where no table beside or under them is wider.
constexpr int narrowest_text = 380;

/// Two columns of sentences and whole tables, which scroll together.
class PagePanel : public Panel {
 public:
  PagePanel(const QString& title, Workspace& workspace) : Panel(title, workspace) {
    auto* const page = new QWidget;
    auto* const across = new QHBoxLayout(page);
    across->setSpacing(24);
    for (QVBoxLayout*& column : columns_) {
      column = new QVBoxLayout;
      column->setSpacing(8);
      across->addLayout(column);
    }
    across->addStretch();
    auto* const box = new QHBoxLayout(this);
    box->setContentsMargins({});
    box->addWidget(make_page(page));
  }

 protected:
  void clear() {
    for (QVBoxLayout* const column : columns_) {
      empty_layout(*column);
      column->addStretch(1);
    }
  }

  void add_text(std::size_t column, std::string_view text, const char* role) {
    QLabel* const label = make_label(shown(text), role);
    label->setMinimumWidth(narrowest_text);
    add(column, label);
  }

  /// Its rows lead into the timeline of `run`.
  void add_table(std::size_t column, TableContents contents, std::size_t run) {
    if (contents.rows.empty()) {
      return;
    }
    const auto go = [this, run](const scene::Item& item) {
      if (scene::is_something(item)) {
        workspace_.activate(run);
        workspace_.go_to(item);
      }
    };
    auto* const table = new Table(shown(contents.header.front()), Table::Sorting::fixed, go);
    add(column, table);
    table->ensurePolished();
    table->set_contents(std::move(contents));
    table->show_all_rows();
  }

 private:
  void add(std::size_t column, QWidget* widget) {
    columns_[column]->insertWidget(columns_[column]->count() - 1, widget);
  }

  std::array<QVBoxLayout*, 2> columns_{};
};

class EvidencePanel : public PagePanel {
 public:
  explicit EvidencePanel(Workspace& workspace) : PagePanel("Evidence", workspace) {
    refresh_on(workspace, &Workspace::finding_chosen);
    refresh_on(workspace, &Workspace::documents_changed);
  }

 private:
  void refresh() override {
    clear();
    const analysis::findings::Finding* const finding = workspace_.view().finding;
    if (finding == nullptr) {
      add_text(0, "Choose a finding to see its evidence.", "faint");
      return;
    }
    const model::Trace& trace = workspace_.document()->trace;
    std::size_t column = 0;
    for (const report::Table& table :
         report::evidence(report::text_of(trace, *finding), most_rows)) {
      add_table(std::exchange(column, 1), contents_of(table), workspace_.active());
    }
    TableContents calls{{"This instance", "Rank", "Length"}};
    for (const model::CallRef call : workspace_.view().instance->calls) {
      const model::Process& process = trace.ranks[call.rank];
      Cell length = cell_of(process.calls.range(call.id).length());
      if (process.is_unfinished(call.id)) {
        length.text.insert(0, "at least ");
      }
      calls.rows.push_back(
          {{{report::name_of(workspace_.index(), call)}, rank_cell(call.rank), length}, call});
    }
    add_table(1, std::move(calls), workspace_.active());
  }
};

class RunPanel : public PagePanel {
 public:
  explicit RunPanel(Workspace& workspace)
      : PagePanel("Run", workspace),
        ranks_(new Table("placement", Table::Sorting::by_header,
                         [this](const scene::Item& rank) { workspace_.go_to(rank); })) {
    layout()->addWidget(ranks_);
    refresh_on(workspace, &Workspace::documents_changed);
  }

 private:
  void refresh() override {
    const Document& document = *workspace_.document();
    clear();
    add_table(0, contents_of(report::circumstances(document.trace)), workspace_.active());
    add_table(0, contents_of(report::settings(document.trace)), workspace_.active());
    add_text(0, document.source.path.string(), "faint");

    TableContents contents{{"Rank", "Host", "Allowed", "Computing", "In MPI", "Ending"}};
    for (const model::Rank rank : document.trace.ranks.ids()) {
      const model::Process& process = document.trace.ranks[rank];
      const analysis::RankTime& time = document.analysis.efficiency.ranks[rank];
      if (process.selected) {
        contents.rows.push_back({{rank_cell(rank),
                                  {std::string(document.index.host_of(scene::process_of(rank)))},
                                  {report::describe_cpus(process.placement)},
                                  cell_of(time.computing),
                                  cell_of(time.in_mpi),
                                  {std::string(report::ending_of(process))}},
                                 scene::process_of(rank)});
      }
    }
    ranks_->set_contents(std::move(contents));
  }

  Table* ranks_;
};

class ComparisonPanel : public PagePanel {
 public:
  explicit ComparisonPanel(Workspace& workspace) : PagePanel("Comparison", workspace) {
    refresh_on(workspace, &Workspace::documents_changed);
  }

 private:
  void refresh() override {
    if (workspace_.runs() < 2) {
      clear();
      return;
    }
    const DocumentPtr& second = workspace_.document(1);
    if (shown_for_.lock() == second) {
      return;
    }
    shown_for_ = second;
    clear();
    const analysis::AnalysedRun a = workspace_.document(0)->run();
    const analysis::AnalysedRun b = second->run();
    const analysis::Comparison comparison = analysis::compare(a, b);
    add_text(0, report::verdict(a, b, comparison), "title");
    for (const std::string& caveat : report::caveats(a.trace, b.trace)) {
      add_text(0, caveat, "warning");
    }
    for (const report::Table& table : report::changes(a, b, comparison, most_rows)) {
      add_table(table.text_columns == 1 ? 1 : 0, contents_of(table), 1);
    }
  }

  /// The page stays as it is when only the active run changes.
  std::weak_ptr<const Document> shown_for_;
};

}  // namespace

Panel* make_evidence_panel(Workspace& workspace) {
  return new EvidencePanel(workspace);
}

Panel* make_run_panel(Workspace& workspace) {
  return new RunPanel(workspace);
}

Panel* make_comparison_panel(Workspace& workspace) {
  return new ComparisonPanel(workspace);
}

}  // namespace landfall::viewer
