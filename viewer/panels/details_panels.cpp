// The details of the selection or of a chain of waits, beside the source of any of its frames.
#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>

#include "viewer/core/convert.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/source_view.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

class DetailsPanel : public Panel {
 public:
  /// Empty where there is nothing to describe. The panel then shows `invitation`.
  using Subject = std::optional<query::Describe> (*)(const scene::View&);

  DetailsPanel(const QString& title, Workspace& workspace, Subject subject, std::string invitation,
               void (Workspace::*changed)())
      : Panel(title, workspace),
        subject_(subject),
        invitation_(std::move(invitation)),
        title_(make_label({}, "title")),
        details_(new Table(title + " details", Table::Sorting::fixed,
                           [this](const query::TableRow& row) { follow(row); })),
        source_(new SourceView(title, workspace)) {
    title_->setObjectName(title + " title");
    title_->setContentsMargins(6, 6, 6, 2);
    details_->horizontalHeader()->hide();
    auto* const left = new QVBoxLayout;
    left->addWidget(title_);
    left->addWidget(details_);
    auto* const box = new QHBoxLayout(this);
    box->setContentsMargins(6, 0, 0, 0);
    box->addLayout(left, 5);
    box->addWidget(source_, 4);
    connect(&workspace, &Workspace::documents_changed, this, [this] { show_details({}); });
    refresh_on(workspace, changed);
    refresh_on(workspace, &Workspace::documents_changed);
  }

 private:
  void refresh() override {
    if (const std::optional<query::Describe> request = subject_(workspace_.view())) {
      ask(*request, [this](query::Details& details) { show_details(std::move(details)); });
    } else {
      job_.cancel();
      show_details({invitation_});
    }
  }

  void show_details(query::Details details) {
    title_->setText(shown(details.title));
    details_->set_contents(std::move(details.table));
    if (details.is_about_code) {
      source_->show_frames(workspace_.active(), {details.site});
    } else {
      source_->dismiss();
    }
  }

  void follow(const query::TableRow& row) {
    if (row.site.valid()) {
      source_->show_frames(workspace_.active(), {row.site});
    }
    workspace_.follow_to(row.leads_to);
  }

  Subject subject_;
  std::string invitation_;
  QLabel* title_;
  Table* details_;
  SourceView* source_;
};

}  // namespace

Panel* make_selection_panel(Workspace& workspace) {
  const auto subject = [](const scene::View& view) {
    return scene::is_something(view.selected) ? std::optional(query::Describe{view.selected})
                                              : std::nullopt;
  };
  return new DetailsPanel("Selection", workspace, subject, "Click anything in the timeline.",
                          &Workspace::selection_changed);
}

Panel* make_why_panel(Workspace& workspace) {
  const auto subject = [](const scene::View& view) {
    return view.chain ? std::optional(query::Describe{view.chain->waits}) : std::nullopt;
  };
  return new DetailsPanel("Why", workspace, subject, "Click a call that waits, and press Y.",
                          &Workspace::chain_changed);
}

}  // namespace landfall::viewer
