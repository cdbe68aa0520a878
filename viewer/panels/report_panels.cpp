// Pages of the report's tables: a finding's evidence, the run's circumstances, and the comparison.
#include <QBoxLayout>

#include "viewer/panels/page_view.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

class PagePanel : public Panel {
 public:
  PagePanel(const QString& title, Workspace& workspace) : Panel(title, workspace) {
    auto* const box = new QHBoxLayout(this);
    box->setContentsMargins({});
    box->setSpacing(0);
    box->addWidget(view_, 1);
  }

 protected:
  /// Of the active run.
  void ask_for_page(const auto& request) {
    ask(request,
        [this](query::Page& page) { view_->show_page(std::move(page), workspace_.active()); });
  }

  PageView* view_ = new PageView(workspace_);
};

class EvidencePanel : public PagePanel {
 public:
  explicit EvidencePanel(Workspace& workspace) : PagePanel("Evidence", workspace) {
    connect(&workspace, &Workspace::documents_changed, this, [this] { view_->show_page({}); });
    refresh_on(workspace, &Workspace::finding_chosen);
    refresh_on(workspace, &Workspace::documents_changed);
  }

 private:
  void refresh() override {
    if (const std::optional<scene::Evidence> evidence = workspace_.view().evidence) {
      ask_for_page(query::DescribeEvidence{*evidence});
    } else {
      job_.cancel();
      view_->show_page(
          {{query::Paragraph{"Choose a finding to see its evidence.", query::Tone::faint}}});
    }
  }
};

class RunPanel : public PagePanel {
 public:
  explicit RunPanel(Workspace& workspace)
      : PagePanel("Run", workspace),
        ranks_(
            new Table("placement", Table::Sorting::by_header,
                      [this](const query::TableRow& rank) { workspace_.go_to(rank.leads_to); })) {
    static_cast<QBoxLayout*>(layout())->addWidget(ranks_, 1);
    connect(&workspace, &Workspace::documents_changed, this, [this] {
      listing_.cancel();
      view_->show_page({});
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
        view_->show_page({});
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
        view_->show_page(page, 1);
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
