#pragma once

#include "viewer/core/job.hpp"

class QWidget;

namespace landfall::viewer {

/// Once `job` has taken long enough to be felt, a thin bar along the top of `widget` shows how far
/// it is, and so that what is under it is about to change.
void show_busy_line(QWidget& widget, Job& job);

}  // namespace landfall::viewer
