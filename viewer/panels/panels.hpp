// The panels under and beside the timeline. A click in one goes to its place in the timeline.
#pragma once

#include "viewer/panels/panel.hpp"

namespace landfall::viewer {

class MessageList : public Panel {
 public:
  using Panel::Panel;

  /// Until the user asks for all again, or another trace is opened.
  virtual void list_only(const scene::MessageSet& messages) = 0;
};

/// Takes the messages that the user has clicked on.
using MessageLister = std::function<void(const scene::MessageSet&)>;

// These follow the scope.
Panel* make_ranks_panel(Workspace& workspace);
Panel* make_call_tree_panel(Workspace& workspace);
Panel* make_arrivals_panel(Workspace& workspace);
Panel* make_calls_panel(Workspace& workspace);
MessageList* make_messages_panel(Workspace& workspace);
Panel* make_matrix_panel(Workspace& workspace, const MessageLister& list);
Panel* make_pairs_panel(Workspace& workspace, const MessageLister& list);
Panel* make_sizes_panel(Workspace& workspace, const MessageLister& list);
Panel* make_time_panel(Workspace& workspace);

Panel* make_heat_map_panel(Workspace& workspace);
Panel* make_steps_panel(Workspace& workspace);
Panel* make_what_if_panel(Workspace& workspace);
Panel* make_why_panel(Workspace& workspace);
Panel* make_selection_panel(Workspace& workspace);
Panel* make_findings_panel(Workspace& workspace);
Panel* make_evidence_panel(Workspace& workspace);
Panel* make_run_panel(Workspace& workspace);
Panel* make_comparison_panel(Workspace& workspace);

}  // namespace landfall::viewer
