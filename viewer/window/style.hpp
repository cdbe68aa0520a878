// Dresses the widgets in the scene's colours.
#pragma once

#include "scene/theme.hpp"

class QWidget;

namespace landfall::viewer {

void apply_style(const scene::Theme& theme, QWidget& window);

}  // namespace landfall::viewer
