// The panels under and beside the timeline. A click in one goes to its place in the timeline.
#pragma once

#include "viewer/panels/panel.hpp"

namespace landfall::viewer {

// These follow the scope.
Panel* make_ranks_panel(Workspace& workspace);
Panel* make_call_tree_panel(Workspace& workspace);
Panel* make_arrivals_panel(Workspace& workspace);
Panel* make_calls_panel(Workspace& workspace);
Panel* make_messages_panel(Workspace& workspace);
Panel* make_matrix_panel(Workspace& workspace);
Panel* make_sizes_panel(Workspace& workspace);
Panel* make_time_panel(Workspace& workspace);

Panel* make_steps_panel(Workspace& workspace);
Panel* make_what_if_panel(Workspace& workspace);
Panel* make_why_panel(Workspace& workspace);
Panel* make_selection_panel(Workspace& workspace);
Panel* make_findings_panel(Workspace& workspace);
Panel* make_evidence_panel(Workspace& workspace);
Panel* make_run_panel(Workspace& workspace);
Panel* make_comparison_panel(Workspace& workspace);

}  // namespace landfall::viewer
