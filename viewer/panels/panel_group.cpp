#include "viewer/panels/panel_group.hpp"

#include <QBoxLayout>
#include <QStackedWidget>
#include <QToolButton>

#include "viewer/panels/controls.hpp"
#include "viewer/panels/flow_layout.hpp"

namespace landfall::viewer {
namespace {

/// A dock asks its title bar for one height, so this gives that of its lines at its present width.
class WrappingTitleBar : public QWidget {
 public:
  QSize sizeHint() const override { return {least_width, layout()->totalHeightForWidth(width())}; }
  QSize minimumSizeHint() const override { return sizeHint(); }

 protected:
  void resizeEvent(QResizeEvent* /*event*/) override {
    if (height() != sizeHint().height()) {
      updateGeometry();
    }
  }

 private:
  static constexpr int least_width = 260;
};

}  // namespace

PanelGroup::PanelGroup(const QString& title, std::vector<Panel*> panels)
    : QDockWidget(title), panels_(std::move(panels)), stack_(new QStackedWidget) {
  QStringList titles;
  for (Panel* const panel : panels_) {
    titles.append(panel->windowTitle());
    stack_->addWidget(panel);
  }
  choice_ = new ButtonRow("panels", titles);
  connect(&choice_->group(), &QButtonGroup::idClicked, this, &PanelGroup::show_chosen);
  setTitleBarWidget(make_title_bar());
  fill_dock(*this, stack_);
  show_chosen();
}

QWidget* PanelGroup::make_title_bar() {
  auto* const lines = new QWidget;
  auto* const flow = new FlowLayout(lines, {18, 3});
  flow->addWidget(choice_);
  for (const Panel* const panel : panels_) {
    flow->addWidget(panel->controls());
  }
  QToolButton* const close = make_button("×", "Close. The Panels menu brings it back.");
  close->setProperty("role", "quiet");
  connect(close, &QToolButton::clicked, this, &QDockWidget::close);
  auto* const bar = new WrappingTitleBar;
  auto* const box = new QHBoxLayout(bar);
  box->setContentsMargins(8, 3, 4, 3);
  box->addWidget(lines, 1);
  box->addWidget(close, 0, Qt::AlignTop);
  return bar;
}

void PanelGroup::bring_up(Panel& panel) {
  choice_->choose(stack_->indexOf(&panel));
  show_chosen();
  if (!isHidden()) {
    raise();
  }
}

void PanelGroup::show_chosen() {
  stack_->setCurrentIndex(choice_->chosen<int>());
  for (const Panel* const panel : panels_) {
    panel->controls()->setVisible(panel == stack_->currentWidget());
  }
}

void fill_dock(QDockWidget& dock, QWidget* contents) {
  auto* const holder = new QWidget;
  auto* const box = new QVBoxLayout(holder);
  box->setContentsMargins({});
  box->addWidget(contents);
  dock.setObjectName(dock.windowTitle() + " dock");
  dock.setWidget(holder);
  QObject::connect(&dock, &QDockWidget::visibilityChanged, contents, &QWidget::setVisible);
}

}  // namespace landfall::viewer
