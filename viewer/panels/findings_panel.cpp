// The findings as cards, after the warnings that qualify them and before what cannot be answered.
#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QStyle>
#include <QToolButton>

#include "model/wording.hpp"
#include "report/findings/overview.hpp"
#include "report/text/report.hpp"
#include "report/text/verdict.hpp"
#include "scene/steps.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/panels.hpp"

namespace landfall::viewer {
namespace {

using analysis::findings::Finding;

/// A damaged trace can have a warning for each rank.
constexpr std::size_t most_warnings = 5;

class FindingCard : public QFrame {
 public:
  FindingCard(const Finding& finding, const report::FindingText& text, const std::string& worth,
              Workspace& workspace)
      : finding_(finding),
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
    box->addWidget(make_label(shown(text.title), "title"));
    box->addWidget(make_label(shown(worth), finding.gain ? "gain" : "faint"));
    box->addWidget(make_instances());
    box->addWidget(summary_);
    box->addWidget(advice_);
  }

  /// Until one is chosen, the first card is unfolded.
  void follow(const Finding* chosen, bool is_first) {
    const bool unfolded = chosen == &finding_ || (chosen == nullptr && is_first);
    summary_->setVisible(unfolded);
    advice_->setVisible(unfolded);
    instances_->setVisible(chosen == &finding_);
    if (chosen == &finding_) {
      instance_->setText(shown(instance_name()));
    }
    setProperty("chosen", chosen == &finding_);
    style()->unpolish(this);
    style()->polish(this);
  }

 protected:
  void mousePressEvent(QMouseEvent* /*event*/) override { workspace_.choose(finding_); }

  void keyPressEvent(QKeyEvent* event) override {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Space) {
      workspace_.choose(finding_);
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

  /// "Worst, in step 31 (2 of 12)"
  std::string instance_name() const {
    const analysis::findings::Instance* const instance = workspace_.view().instance;
    const auto all = scene::instances_of(finding_);
    std::string name = instance->range == finding_.worst.range ? "Worst"
                       : instance == &finding_.typical         ? "Typical"
                                                               : "Next worst";
    if (const auto step = scene::step_at(workspace_.index(), instance->range.middle())) {
      name += ", in step " + std::to_string(scene::number_of_step(workspace_.index(), *step));
    }
    return name + " (" + std::to_string(std::ranges::find(all, instance) - all.begin() + 1) +
           " of " + std::to_string(all.size()) + ')';
  }

  const Finding& finding_;
  Workspace& workspace_;
  QLabel* summary_;
  QLabel* advice_;
  QWidget* instances_ = new QWidget;
  QLabel* instance_ = make_label({}, "faint");
};

class FindingsPanel : public Panel {
 public:
  explicit FindingsPanel(Workspace& workspace)
      : Panel("Findings", workspace), box_(new QVBoxLayout(this)) {
    box_->setContentsMargins({});
    box_->setSpacing(8);
    // Even while hidden: the cards refer to the findings of a document that may be gone.
    connect(&workspace, &Workspace::documents_changed, this, [this] {
      empty_layout(*box_);
      cards_.clear();
    });
    refresh_on(workspace, &Workspace::documents_changed);
    connect(&workspace, &Workspace::finding_chosen, this, [this] { follow_choice(); });
  }

 private:
  void refresh() override {
    const Document& document = *workspace_.document();
    const auto add = [this](std::string_view text, const char* role) {
      box_->addWidget(make_label(shown(text), role));
    };
    add(report::verdict(document.run(), analysis::ledger::find_phases(document.run())), "verdict");
    const std::vector<std::string>& warnings = document.trace.warnings;
    for (std::size_t position = 0; position < std::min(warnings.size(), most_warnings);
         ++position) {
      add(warnings[position], "warning");
    }
    if (warnings.size() > most_warnings) {
      add("And " + model::format_count(warnings.size() - most_warnings, "more warning") +
              ", which `landfall summary` prints.",
          "warning");
    }
    for (const std::string& notice : report::notices(document.run())) {
      add(notice, "warning");
    }
    for (const Finding& finding : document.analysis.findings) {
      const report::FindingText text = report::text_of(document.trace, finding);
      const std::string gain = report::gain_text(document.trace, document.analysis, finding, text);
      cards_.push_back(new FindingCard(finding, text, "Gain: " + gain, workspace_));
      box_->addWidget(cards_.back());
    }
    if (cards_.empty()) {
      const report::Line none = report::without_findings(document.run());
      add(none.label + ". " + none.text, "");
    }
    for (const Finding& remark : document.analysis.remarks) {
      add(report::remark_text(document.trace, document.analysis, remark), "faint");
    }
    for (const std::string& question : report::unanswered(document.analysis)) {
      add(question, "faint");
    }
    follow_choice();
  }

  void follow_choice() {
    for (FindingCard* const card : cards_) {
      card->follow(workspace_.view().finding, card == cards_.front());
    }
  }

  QVBoxLayout* box_;
  std::vector<FindingCard*> cards_;
};

}  // namespace

Panel* make_findings_panel(Workspace& workspace) {
  return new FindingsPanel(workspace);
}

}  // namespace landfall::viewer
