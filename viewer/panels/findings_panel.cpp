// The findings as cards, under the verdict and a line for the caveats.
#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QStyle>
#include <QToolButton>

#include "viewer/core/convert.hpp"
#include "viewer/panels/controls.hpp"
#include "viewer/panels/panels.hpp"

namespace landfall::viewer {
namespace {

class FindingCard : public QFrame {
 public:
  FindingCard(std::size_t finding, const query::FindingCard& text, Workspace& workspace)
      : finding_(finding),
        instance_names_(text.instances),
        workspace_(workspace),
        summary_(make_label(shown(text.summary))),
        advice_(make_label("Try: " + shown(text.advice), "advice")) {
    setObjectName("finding");
    setAccessibleName(shown(text.title));
    setCursor(Qt::PointingHandCursor);
    setFocusPolicy(Qt::TabFocus);
    setAttribute(Qt::WA_Hover);
    // It names settings that users paste into a command line.
    advice_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* const box = new QVBoxLayout(this);
    box->setContentsMargins(12, 9, 12, 10);
    box->setSpacing(5);
    box->addWidget(make_label(shown(std::to_string(finding + 1) + ". " + text.title), "title"));
    box->addWidget(make_label(shown(text.worth), text.has_gain ? "gain" : "faint"));
    box->addWidget(make_instances());
    box->addWidget(summary_);
    box->addWidget(advice_);
  }

  /// Until one is chosen, the first card is unfolded.
  void follow(std::optional<scene::Evidence> chosen) {
    const bool is_chosen = chosen && chosen->finding == finding_;
    const bool unfolded = is_chosen || (!chosen && finding_ == 0);
    summary_->setVisible(unfolded);
    advice_->setVisible(unfolded);
    instances_->setVisible(is_chosen);
    if (is_chosen) {
      instance_->setText(shown(instance_names_.at(chosen->instance)));
    }
    setProperty("chosen", is_chosen);
    style()->unpolish(this);
    style()->polish(this);
  }

 protected:
  void mousePressEvent(QMouseEvent* /*event*/) override { workspace_.choose_finding(finding_); }

  void keyPressEvent(QKeyEvent* event) override {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Space) {
      workspace_.choose_finding(finding_);
    } else {
      QFrame::keyPressEvent(event);
    }
  }

 private:
  QWidget* make_instances() {
    auto* const box = new QHBoxLayout(instances_);
    box->setContentsMargins({});
    box->setSpacing(2);
    box->addWidget(instance_, 1);
    const auto add_button = [&](const char* name, const char* text, auto command) {
      auto* const button = new QToolButton;
      button->setObjectName(name);
      button->setAccessibleName(name);
      button->setText(text);
      connect(button, &QToolButton::clicked, this, command);
      box->addWidget(button);
    };
    add_button("previous instance", "‹", [this] { workspace_.step_through_instances(-1); });
    add_button("next instance", "›", [this] { workspace_.step_through_instances(1); });
    add_button("why", "Why?", [this] { workspace_.explain_wait(); });
    return instances_;
  }

  std::size_t finding_;
  std::vector<std::string> instance_names_;
  Workspace& workspace_;
  QLabel* summary_;
  QLabel* advice_;
  QWidget* instances_ = new QWidget;
  QLabel* instance_ = make_label({}, "faint");
};

class FindingsPanel : public Panel {
 public:
  explicit FindingsPanel(Workspace& workspace) : Panel("Findings", workspace) {
    auto* const page = new QVBoxLayout(this);
    page->setContentsMargins({});
    page->setSpacing(8);
    page->addWidget(verdict_);
    page->addWidget(caveats_);
    page->addLayout(box_);
    page->addWidget(remarks_);
    connect(&workspace, &Workspace::documents_changed, this, [this] {
      empty_layout(*box_);
      cards_.clear();
      const query::Outline& outline = workspace_.outline();
      verdict_->setText(shown(outline.verdict));
      caveats_->set_texts(outline.caveats);
      remarks_->set_texts(outline.remarks);
      if (!workspace_.is_analysed()) {
        box_->addWidget(
            make_label("The timeline shows the calls. Waiting, messages, steps and findings follow "
                       "when the analysis has ended. If it has been stopped, F5 starts it again.",
                       "faint"));
      }
    });
    refresh_on(workspace, &Workspace::documents_changed);
    connect(&workspace, &Workspace::finding_chosen, this, [this] { follow_choice(); });
  }

 private:
  void refresh() override {
    const query::Outline& outline = workspace_.outline();
    for (const query::FindingCard& text : outline.findings) {
      cards_.push_back(new FindingCard(cards_.size(), text, workspace_));
      box_->addWidget(cards_.back());
    }
    if (outline.findings.empty()) {
      box_->addWidget(make_label(shown(outline.without_findings)));
    }
    follow_choice();
  }

  void follow_choice() {
    for (FindingCard* const card : cards_) {
      card->follow(workspace_.view().evidence);
    }
  }

  QLabel* verdict_ = make_label({}, "verdict");
  FoldedText* caveats_ = new FoldedText("caveat", "warning");
  QVBoxLayout* box_ = new QVBoxLayout;
  FoldedText* remarks_ = new FoldedText("remark", "faint");
  std::vector<FindingCard*> cards_;
};

}  // namespace

Panel* make_findings_panel(Workspace& workspace) {
  return new FindingsPanel(workspace);
}

}  // namespace landfall::viewer
