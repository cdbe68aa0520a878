#include "viewer/timeline/row_actions.hpp"

#include <QBoxLayout>
#include <QMenu>
#include <QToolButton>

#include "viewer/core/convert.hpp"

namespace landfall::viewer {

using scene::Coloring;
using scene::Figure;
using scene::Folding;
using scene::ProcessId;
using scene::RowChoice;
using scene::View;

namespace {

constexpr double row_zoom_per_key = 1.5;
/// This many rows are tall enough for their names in any window.
constexpr std::size_t first_rows = 16;

constexpr const char* bar_style = R"(
QToolButton { border: 1px solid transparent; border-radius: 4px; padding: 2px 6px; }
QToolButton:hover { border-color: palette(mid); }
QToolButton:checked { background: palette(highlight); color: palette(highlighted-text); }
QToolButton::menu-indicator { image: none; }
)";

using ViewTest = std::function<bool(const View&)>;

/// Adds actions to a menu, and keeps them in line with the active run's view.
class RowMenu {
 public:
  RowMenu(Workspace& workspace, QMenu& menu) : workspace_(workspace), menu_(menu) {}

  QAction* add(const QString& text, const char* key, const std::function<void()>& command,
               const ViewTest& is_on = {}, const ViewTest& applies = {}) const {
    QAction* const action = menu_.addAction(text);
    action->setShortcut(QKeySequence(key));
    action->setCheckable(is_on != nullptr);
    const auto follow = [&workspace = workspace_, action, is_on, applies] {
      const bool has_view = workspace.runs() > 0;
      action->setEnabled(has_view && (!applies || applies(workspace.view())));
      action->setChecked(has_view && is_on && is_on(workspace.view()));
    };
    QObject::connect(action, &QAction::triggered, action, command);
    QObject::connect(&workspace_, &Workspace::view_changed, action, follow);
    follow();
    return action;
  }

  /// An action that changes the view of every run.
  QAction* add_change(const QString& text, const char* key,
                      const std::function<void(View&)>& change, const ViewTest& is_on = {},
                      const ViewTest& applies = {}) const {
    return add(
        text, key, [&workspace = workspace_, change] { workspace.change_views(change); }, is_on,
        applies);
  }

 private:
  Workspace& workspace_;
  QMenu& menu_;
};

void fold(View& view, Folding folding) {
  view.rows.folding = folding;
  view.rows.unfolded.clear();
  view.rows.zoom = 1;
  view.scroll = 0;
}

bool is_pinned(const View& view, ProcessId process) {
  return std::ranges::find(view.rows.pinned, process) != view.rows.pinned.end();
}

bool has_selected_rank(const View& view) {
  return scene::process_of(view.selected).valid();
}

bool is_sorted(const View& view) {
  return view.rows.sorted_by.has_value();
}

bool is_arranged(const View& view) {
  const RowChoice& rows = view.rows;
  return rows.sorted_by || !rows.pinned.empty() || !rows.hidden.empty() || !rows.unfolded.empty() ||
         rows.zoom != 1;
}

/// Sorts by the figure over the panels' present range. That range is kept, so the order stays while
/// the user zooms.
void sort_rows(Workspace& workspace, std::optional<Figure> figure) {
  std::vector<std::optional<model::TimeRange>> ranges;
  for (std::size_t run = 0; run < workspace.runs(); ++run) {
    const model::TimeRange scope = workspace.scope(run);
    const model::TimeRange working = workspace.document(run)->outline.working;
    const bool is_whole = scope.overlap(working) == working.length();
    ranges.push_back(is_whole || !figure ? std::nullopt : std::optional(scope));
  }
  auto range = ranges.begin();
  workspace.change_views([&](View& view) {
    view.rows.sorted_by = figure;
    view.rows.range = *range++;
    view.rows.most = figure ? view.rows.most : 0;
    view.scroll = 0;
  });
}

void hide_rows(Workspace& workspace, const std::vector<ProcessId>& processes) {
  const std::set<ProcessId> hidden(processes.begin(), processes.end());
  if (hidden.contains(scene::process_of(workspace.view().selected))) {
    workspace.select({});
  }
  for (const ProcessId id : hidden) {
    if (workspace.view().opened.contains(id)) {
      workspace.toggle_row(id);
    }
  }
  workspace.change_rows([&](RowChoice& rows) {
    rows.hidden.insert(hidden.begin(), hidden.end());
    std::erase_if(rows.pinned, [&](ProcessId id) { return hidden.contains(id); });
  });
}

QMenu* add_sorting(Workspace& workspace, QMenu& parent) {
  QMenu* const menu = parent.addMenu("Sort by");
  const RowMenu sorting(workspace, *menu);
  const auto add = [&](const QString& text, std::optional<Figure> figure) {
    sorting.add(
        text, "", [&workspace, figure] { sort_rows(workspace, figure); },
        [figure](const View& view) { return view.rows.sorted_by == figure; });
  };
  add("Rank", std::nullopt);
  for (std::size_t figure = 0; figure < scene::figure_names.size(); ++figure) {
    const QString name = shown(scene::name_of(static_cast<Figure>(figure)));
    add(name.left(1).toUpper() + name.mid(1), static_cast<Figure>(figure));
  }
  menu->addSeparator();
  sorting.add_change(
      "Lowest first", "", [](View& view) { view.rows.rising = !view.rows.rising; },
      [](const View& view) { return view.rows.rising; }, is_sorted);
  sorting.add_change(
      QString("Hide all but the first %1").arg(first_rows), "",
      [](View& view) { view.rows.most = view.rows.most == 0 ? first_rows : 0; },
      [](const View& view) { return view.rows.most > 0; }, is_sorted);
  return menu;
}

QAction* add_reset(const RowMenu& menu, const char* key) {
  return menu.add_change(
      "Reset the rows", key,
      [](View& view) {
        view.rows = {.folding = view.rows.folding};
        view.scroll = 0;
      },
      {}, is_arranged);
}

QToolButton* add_button(QBoxLayout& bar, const QString& text) {
  auto* const button = new QToolButton;
  button->setObjectName(text);
  button->setText(text);
  button->setFocusPolicy(Qt::NoFocus);
  bar.addWidget(button);
  return button;
}

void add_button(QBoxLayout& bar, QAction* action, const QString& text) {
  const QString key = action->shortcut().toString(QKeySequence::NativeText);
  action->setIconText(text);
  action->setToolTip(key.isEmpty() ? action->text() : action->text() + " (" + key + ')');
  add_button(bar, text)->setDefaultAction(action);
}

void add_folding(Workspace& workspace, const RowMenu& menu, QBoxLayout& bar) {
  const std::array<std::tuple<Folding, const char*, const char*>, 3> foldings{
      {{Folding::none, "A row for each rank", "Ranks"},
       {Folding::host, "Fold the ranks by host", "Hosts"},
       {Folding::role, "Fold the ranks by role", "Roles"}}};
  for (const auto& [one, text, name] : foldings) {
    const Folding folding = one;
    add_button(bar,
               menu.add_change(
                   text, "", [folding](View& view) { fold(view, folding); },
                   [folding](const View& view) { return view.rows.folding == folding; }),
               name);
  }
  menu.add("Fold another way", "H", [&workspace] {
    const Folding now = workspace.view().rows.folding;
    const Folding next = now == Folding::none   ? Folding::host
                         : now == Folding::host ? Folding::role
                                                : Folding::none;
    workspace.change_views([next](View& view) { fold(view, next); });
  });
}

void add_commands_on_selection(Workspace& workspace, const RowMenu& menu) {
  const auto selected = [&workspace] { return scene::process_of(workspace.view().selected); };
  menu.add(
      "Pin or unpin the selected rank", "X",
      [&workspace, selected] {
        workspace.pin(selected(), !is_pinned(workspace.view(), selected()));
      },
      {}, has_selected_rank);
  menu.add_change(
      "Unpin all", "Shift+X",
      [](View& view) {
        view.rows.pinned.clear();
        view.rows.typical = {};
      },
      {}, [](const View& view) { return !view.rows.pinned.empty(); });
  menu.add(
      "Hide the selected rank", "Del",
      [&workspace, selected] { hide_rows(workspace, {selected()}); }, {}, has_selected_rank);
}

}  // namespace

void toggle_group(Workspace& workspace, std::size_t group) {
  workspace.change_rows([group](RowChoice& rows) {
    if (rows.unfolded.erase(group) == 0) {
      rows.unfolded.insert(group);
    }
  });
}

QWidget* make_row_controls(Workspace& workspace, QMenu& menu) {
  auto* const widget = new QWidget;
  widget->setObjectName("row controls");
  auto* const bar = new QHBoxLayout(widget);
  bar->setContentsMargins(8, 2, 8, 2);
  bar->setSpacing(2);
  // A style sheet looks up the palette only when it is set.
  QObject::connect(
      &workspace, &Workspace::theme_changed, widget, [widget] { widget->setStyleSheet(bar_style); },
      Qt::QueuedConnection);
  widget->setStyleSheet(bar_style);
  constexpr int gap = 14;

  const RowMenu rows(workspace, menu);
  const auto shows_delays = [](const View& view) { return view.coloring == Coloring::delays; };
  add_button(*bar,
             rows.add_change(
                 "Colour by the calls", "", [](View& view) { view.coloring = Coloring::calls; },
                 std::not_fn(shows_delays)),
             "Calls");
  add_button(*bar,
             rows.add_change(
                 "Who causes the waiting", "B",
                 [shows_delays](View& view) {
                   view.coloring = shows_delays(view) ? Coloring::calls : Coloring::delays;
                 },
                 shows_delays),
             "Who causes the waiting");
  menu.addSeparator();
  bar->addSpacing(gap);
  add_folding(workspace, rows, *bar);
  menu.addSeparator();
  bar->addSpacing(gap);
  QToolButton* const sort = add_button(*bar, "Sort ▾");
  sort->setMenu(add_sorting(workspace, menu));
  sort->setPopupMode(QToolButton::InstantPopup);
  const auto zoom = [&workspace](double factor) {
    return [&workspace, factor] { Q_EMIT workspace.row_zoom_wanted(factor); };
  };
  add_button(*bar, rows.add("Taller rows", "Shift+W", zoom(row_zoom_per_key)), "Taller");
  add_button(*bar, rows.add("Shorter rows", "Shift+S", zoom(1 / row_zoom_per_key)), "Shorter");
  add_commands_on_selection(workspace, rows);
  add_button(*bar, add_reset(rows, "Shift+H"), "Reset");
  bar->addStretch();
  return widget;
}

QMenu& make_row_menu(Workspace& workspace, const query::Pointed& pointed, QWidget& parent) {
  auto* const menu = new QMenu(&parent);
  menu->setObjectName("row menu");
  menu->setAttribute(Qt::WA_DeleteOnClose);
  QObject::connect(&workspace, &Workspace::documents_changed, menu, &QMenu::close);
  const RowMenu rows(workspace, *menu);
  const QString name = shown(pointed.description.title).replace('&', "&&");
  std::vector<ProcessId> processes = pointed.members;
  if (const auto* const process = std::get_if<ProcessId>(&pointed.item)) {
    processes = {*process};
    const bool pins = !is_pinned(workspace.view(), *process);
    rows.add((pins ? "Pin " : "Unpin ") + name, "",
             [&workspace, id = *process, pins] { workspace.pin(id, pins); });
  } else if (pointed.group) {
    const bool is_unfolded = workspace.view().rows.unfolded.contains(*pointed.group);
    rows.add((is_unfolded ? "Fold " : "Unfold ") + name, "",
             [&workspace, group = *pointed.group] { toggle_group(workspace, group); });
  }
  if (!processes.empty()) {
    rows.add("Hide " + name, "", [&workspace, processes] { hide_rows(workspace, processes); });
    rows.add("Hide all but " + name, "", [&workspace, processes] {
      const std::set<ProcessId> kept(processes.begin(), processes.end());
      std::vector<ProcessId> others = workspace.outline().order;
      std::erase_if(others, [&](ProcessId id) {
        return kept.contains(id) || is_pinned(workspace.view(), id);
      });
      hide_rows(workspace, others);
    });
    menu->addSeparator();
  }
  add_sorting(workspace, *menu);
  add_reset(rows, "");
  return *menu;
}

}  // namespace landfall::viewer
