// The pages for someone who has just arrived: the empty window, and the list of keys.
#pragma once

#include "viewer/window/files.hpp"

class QMenuBar;

namespace landfall::viewer {

QWidget* make_welcome(Files& files);

/// Lists what the mouse does, and every command in `menus` that has a key.
void show_keys(QMenuBar& menus);

}  // namespace landfall::viewer
