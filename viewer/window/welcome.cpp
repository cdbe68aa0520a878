#include "viewer/window/welcome.hpp"

#include <QBoxLayout>
#include <QDialog>
#include <QFormLayout>
#include <QLabel>
#include <QMenuBar>
#include <QPushButton>

#include "viewer/core/convert.hpp"
#include "viewer/panels/panel.hpp"

namespace landfall::viewer {
namespace {

constexpr int most_recent_shown = 5;

QLabel* one_line(const QString& text, const char* role) {
  QLabel* const label = make_label(text, role);
  label->setWordWrap(false);
  label->setMinimumWidth(0);
  return label;
}

void add_mouse(QFormLayout& form) {
  form.addRow(one_line("Mouse", "heading"));
  const std::initializer_list<std::pair<const char*, const char*>> gestures{
      {"Ctrl+wheel", "Zoom at the pointer"},
      {"Wheel", "Scroll the rows"},
      {"Shift+wheel", "Pan"},
      {"Drag", "Select a range and measure it"},
      {"Shift+drag", "Pan and scroll"},
      {"Click", "Select; on a rank's name, open it"},
      {"Click a step's number", "Go to that step"},
      {"Double click", "Select and fit"},
      {"Alt+wheel", "Zoom the rows"},
      {"Right click", "On a name: pin, hide or sort"},
      {"Drag the minimap", "Move through the run"}};
  for (const auto& [gesture, effect] : gestures) {
    form.addRow(one_line(gesture, "title"), one_line(effect, ""));
  }
}

void add_menu(QFormLayout& form, const QAction& menu) {
  form.addRow(one_line(menu.text().remove('&'), "heading"));
  for (const QAction* const action : menu.menu()->actions()) {
    if (!action->shortcut().isEmpty()) {
      form.addRow(one_line(action->shortcut().toString(QKeySequence::NativeText), "title"),
                  one_line(action->text().remove('&'), ""));
    }
  }
}

}  // namespace

QWidget* make_welcome(Files& files) {
  auto* const page = new QWidget;
  page->setObjectName("welcome");
  auto* const choices = new QWidget;
  auto* const box = new QVBoxLayout(choices);
  box->setSpacing(10);
  box->addWidget(one_line("Landfall shows where MPI messages really complete", "heading"));
  box->addWidget(one_line("Record a job with:  mpirun -n 4 landfall run ./app", "faint"));
  box->addWidget(
      one_line("Then drop its folder here, or any OTF2 trace. Drop two to compare them.", "faint"));
  const auto add_button = [&](const QString& text, const std::function<void()>& command) {
    auto* const button = new QPushButton(text);
    QObject::connect(button, &QPushButton::clicked, &files, command);
    box->addWidget(button);
    return button;
  };
  add_button("Open a trace's folder…",
             [&files] { files.ask_to_open(QFileDialog::Directory, Files::Place::alone); });
  add_button("Open a trace on another host…",
             [&files] { files.ask_for_host(Files::Place::alone); });
  const auto add_link = [&](const QString& text, const std::function<void()>& command) {
    QString elided = page->fontMetrics().elidedText(shown(text.toStdString()), Qt::ElideLeft, 480);
    add_button(elided.replace('&', "&&"), command)->setFlat(true);
  };
  for (const QString& name : Files::recent().mid(0, most_recent_shown)) {
    add_link(name, [&files, name] { files.open_named(name); });
  }
  for (const QString& name : Files::recent_on_hosts().mid(0, most_recent_shown)) {
    const QString host = name.left(name.indexOf(':', std::max<qsizetype>(name.indexOf("]:"), 0)));
    add_link("Another trace on " + host + "…",
             [&files, name] { files.ask_for_host(Files::Place::alone, name); });
  }
  QObject::connect(&files.loading(), &Job::busy_changed, choices, &QWidget::setHidden);
  (new QVBoxLayout(page))->addWidget(choices, 0, Qt::AlignCenter);
  return page;
}

void show_keys(QMenuBar& menus) {
  auto* const dialog = new QDialog(menus.window());
  dialog->setObjectName("keys");
  dialog->setWindowTitle("Keys");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  auto* const across = new QHBoxLayout(dialog);
  across->setContentsMargins(20, 16, 20, 16);
  across->setSpacing(32);
  across->setSizeConstraint(QLayout::SetFixedSize);
  const auto add_column = [across] {
    auto* const form = new QFormLayout;
    form->setHorizontalSpacing(16);
    form->setVerticalSpacing(7);
    across->addLayout(form);
    return form;
  };
  QFormLayout* column = add_column();
  add_mouse(*column);
  for (const QAction* const menu : menus.actions()) {
    constexpr int rows_in_a_column = 27;
    const auto has_key = [](const QAction* action) { return !action->shortcut().isEmpty(); };
    const auto rows = column->rowCount() + std::ranges::count_if(menu->menu()->actions(), has_key);
    column = rows > rows_in_a_column ? add_column() : column;
    add_menu(*column, *menu);
  }
  dialog->open();
}

}  // namespace landfall::viewer
