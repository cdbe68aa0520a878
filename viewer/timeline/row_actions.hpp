// The commands that colour, fold, sort, pin and hide the timeline's rows.
#pragma once

#include "viewer/core/workspace.hpp"

class QMenu;
class QWidget;

namespace landfall::viewer {

/// Fills `menu` with them and their keys. Returns a bar of the most used, for above the timelines.
QWidget* make_row_controls(Workspace& workspace, QMenu& menu);

/// Those for the rank or the group that is pointed at. The menu deletes itself when it closes.
QMenu& make_row_menu(Workspace& workspace, const query::Pointed& pointed, QWidget& parent);

/// Unfolds a group of the active run, or folds it again.
void toggle_group(Workspace& workspace, std::size_t group);

}  // namespace landfall::viewer
