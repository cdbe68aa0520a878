// Pages of the report's tables: a finding's evidence, the run's circumstances, and the comparison.
#include <QBoxLayout>
#include <QLabel>

#include "viewer/core/convert.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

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
  /// The rows of its tables lead into the timeline of `run`.
  void show_page(query::Page page, std::size_t run = 0) {
    for (QVBoxLayout* const column : columns_) {
      empty_layout(*column);
      column->addStretch(1);
    }
    for (query::Page::Block& block : page.blocks) {
      const std::size_t column = block.is_on_the_right ? 1 : 0;
      if (auto* const table = std::get_if<query::TableContents>(&block.contents)) {
        add_table(column, std::move(*table), run);
      } else {
        QLabel* const label = make_label(std::get<query::Paragraph>(block.contents));
        label->setMinimumWidth(narrowest_text);
        add(column, label);
      }
    }
  }

  /// Of the active run.
  void ask_for_page(const auto& request) {
    ask(request, [this](query::Page& page) { show_page(std::move(page), workspace_.active()); });
  }

 private:
  void add_table(std::size_t column, query::TableContents contents, std::size_t run) {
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

  void add(std::size_t column, QWidget* widget) {
    columns_[column]->insertWidget(columns_[column]->count() - 1, widget);
  }

  std::array<QVBoxLayout*, 2> columns_{};
};

class EvidencePanel : public PagePanel {
 public:
  explicit EvidencePanel(Workspace& workspace) : PagePanel("Evidence", workspace) {
    connect(&workspace, &Workspace::documents_changed, this, [this] { show_page({}); });
    refresh_on(workspace, &Workspace::finding_chosen);
    refresh_on(workspace, &Workspace::documents_changed);
  }

 private:
  void refresh() override {
    if (const std::optional<scene::Evidence> evidence = workspace_.view().evidence) {
      ask_for_page(query::DescribeEvidence{*evidence});
    } else {
      job_.cancel();
      show_page(
          {{{query::Paragraph{"Choose a finding to see its evidence.", query::Tone::faint}}}});
    }
  }
};

class RunPanel : public PagePanel {
 public:
  explicit RunPanel(Workspace& workspace)
      : PagePanel("Run", workspace),
        ranks_(new Table("placement", Table::Sorting::by_header,
                         [this](const scene::Item& rank) { workspace_.go_to(rank); })) {
    layout()->addWidget(ranks_);
    connect(&workspace, &Workspace::documents_changed, this, [this] {
      listing_.cancel();
      show_page({});
      ranks_->set_contents({});
    });
    refresh_on(workspace, &Workspace::documents_changed);
  }

 private:
  void refresh() override {
    ask_for_page(query::DescribeRun());
    listing_.start(asking(*workspace_.document(), query::ListRanks(),
                          [this](auto& ranks) { ranks_->set_contents(std::move(ranks)); }));
  }

  Table* ranks_;
  Job listing_{workspace_.as_notice()};
};

class ComparisonPanel : public PagePanel {
 public:
  explicit ComparisonPanel(Workspace& workspace) : PagePanel("Comparison", workspace) {
    connect(&workspace, &Workspace::documents_changed, this, [this] {
      if (!is_up_to_date()) {
        show_page({});
      }
    });
    refresh_on(workspace, &Workspace::documents_changed);
  }

 private:
  /// The page stays as it is when only the active run changes.
  bool is_up_to_date() const {
    return workspace_.runs() > 1 && shown_for_.lock() == workspace_.document(1);
  }

  void refresh() override {
    if (workspace_.runs() < 2 || is_up_to_date()) {
      return;
    }
    job_.start([this, a = workspace_.document(0),
                b = workspace_.document(1)](const model::Progress& progress) {
      return [this, b, page = query::compare(*a->session, *b->session, progress)] {
        shown_for_ = b;
        show_page(page, 1);
      };
    });
  }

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
