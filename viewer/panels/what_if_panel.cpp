// The table of `landfall predict`, and what it says of the selected function or other changes.
#include <QBoxLayout>
#include <QCheckBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QLineEdit>

#include "viewer/core/convert.hpp"
#include "viewer/panels/controls.hpp"
#include "viewer/panels/flow_layout.hpp"
#include "viewer/panels/page_view.hpp"
#include "viewer/panels/panels.hpp"

namespace landfall::viewer {
namespace {

using analysis::WhatIf;

constexpr int width_of_function = 230;

constexpr std::array<std::pair<const char*, bool WhatIf::*>, 4> what_if_switches{
    {{"Even work", &WhatIf::balanced},
     {"An ideal network", &WhatIf::ideal_network},
     {"Transfers never stall", &WhatIf::async_progress},
     {"Sends never wait", &WhatIf::buffered_sends}}};

QDoubleSpinBox* make_number(const QString& name, const QString& unit, double least, double most) {
  auto* const number = new QDoubleSpinBox;
  number->setObjectName(name);
  number->setSuffix(unit);
  number->setRange(least, most);
  number->setDecimals(1);
  number->setKeyboardTracking(false);
  return number;
}

class WhatIfPanel : public Panel {
 public:
  explicit WhatIfPanel(Workspace& workspace) : Panel("What if", workspace) {
    function_->setObjectName("faster function");
    function_->setPlaceholderText("Click a function, or type its name");
    function_->setFixedWidth(width_of_function);
    function_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    factor_->setValue(2);
    refresh_on(*function_, &QLineEdit::editingFinished);
    refresh_on(*factor_, &QDoubleSpinBox::valueChanged);
    refresh_on(*latency_, &QDoubleSpinBox::valueChanged);
    add_control(function_);
    add_control(factor_);
    add_control(latency_);

    auto* const page = new QWidget;
    auto* const box = new QVBoxLayout(page);
    auto* const others = new QWidget;
    auto* const flow = new FlowLayout(others, {10, 2});
    for (const auto& entry : what_if_switches) {
      auto* const check = switches_.emplace_back(new QCheckBox(entry.first));
      check->setObjectName(entry.first);
      check->setFocusPolicy(Qt::TabFocus);
      flow->addWidget(check);
      refresh_on(*check, &QCheckBox::toggled);
    }
    command_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    for (QWidget* const part :
         std::initializer_list<QWidget*>{others, answer_, command_, caveats_}) {
      box->addWidget(part);
    }
    box->addStretch();
    auto* const across = new QHBoxLayout(this);
    across->setContentsMargins({});
    across->setSpacing(0);
    across->addWidget(standard_, 3);
    across->addWidget(make_page(page), 2);

    connect(&workspace, &Workspace::documents_changed, this, [this] {
      asked_.reset();
      offered_.reset();
      checking_.cancel();
      listing_.cancel();
      has_listed_ = false;
      standard_->show_page({{query::Paragraph{"Replaying the run…", query::Tone::faint}}});
      say({});
    });
    refresh_on(workspace, &Workspace::selection_changed);
  }

 private:
  WhatIf what_if() const {
    WhatIf wanted{.added_latency = std::chrono::round<model::Duration>(
                      std::chrono::duration<double, std::micro>(latency_->value()))};
    for (std::size_t at = 0; at < switches_.size(); ++at) {
      wanted.*what_if_switches.at(at).second = switches_[at]->isChecked();
    }
    if (const QString name = function_->text().trimmed(); !name.isEmpty()) {
      wanted.faster.push_back({name.toStdString(), factor_->value()});
    }
    return wanted;
  }

  void say(const query::WhatIfAnswer& answer) {
    answer_->setText(shown(answer.answer));
    command_->setText(shown(answer.command));
    caveats_->set_texts(answer.caveats);
  }

  /// Takes the selected function, unless it is no function, such as "(asleep)". A name that was
  /// typed for another run stays only if this one has it too.
  void follow_selection() {
    const std::string& chosen = workspace_.view().function;
    const bool is_new_run = !offered_;
    if (std::exchange(offered_, chosen) == chosen) {
      return;
    }
    const std::string name =
        chosen.empty() && is_new_run ? function_->text().toStdString() : chosen;
    if (name.empty()) {
      checking_.cancel();
      return;
    }
    const auto take = [this, name, is_new_run](bool is_a_function) {
      if (is_a_function || is_new_run) {
        function_->setText(is_a_function ? QString::fromStdString(name) : QString());
      }
      outdate();
    };
    checking_.start(asking(*workspace_.document(), query::HasFunction{name}, take));
  }

  void show_failure(const Job::Failure& failure) override {
    asked_.reset();
    answer_->setText(failure.cause);
    Panel::show_failure(failure);
  }

  void refresh() override {
    if (!std::exchange(has_listed_, true)) {
      listing_.start(asking(*workspace_.document(), query::ListWhatIfs(),
                            [this](query::Page& page) { standard_->show_page(std::move(page)); }));
    }
    follow_selection();
    const WhatIf wanted = what_if();
    if (checking_.busy() || std::exchange(asked_, wanted) == wanted) {
      return;
    }
    job_.cancel();
    if (wanted == WhatIf()) {
      say({"Choose a function, or combine these changes."});
      return;
    }
    say({"Replaying the run…"});
    ask(query::AskWhatIf{wanted}, [this](query::WhatIfAnswer& answer) { say(answer); });
  }

  QLineEdit* function_ = new QLineEdit;
  QDoubleSpinBox* factor_ = make_number("factor", " times as fast", 0.1, 1000);
  QDoubleSpinBox* latency_ = make_number("latency", " us more latency", 0, 100'000);
  std::vector<QCheckBox*> switches_;
  QLabel* answer_ = make_label({}, "title");
  QLabel* command_ = make_label({}, "faint");
  FoldedText* caveats_ = new FoldedText("caveat", "warning");
  PageView* standard_ = new PageView(workspace_);
  bool has_listed_ = false;
  std::optional<std::string> offered_;  ///< The selected function, when that was last looked at.
  std::optional<WhatIf> asked_;         ///< The last question put about the active run.
  Job checking_{workspace_.as_notice()};
  Job listing_{[this](const Job::Failure& failure) {
    standard_->show_page({{query::Paragraph{failure.cause.toStdString()}}});
    Panel::show_failure(failure);
  }};
};

}  // namespace

Panel* make_what_if_panel(Workspace& workspace) {
  return new WhatIfPanel(workspace);
}

}  // namespace landfall::viewer
