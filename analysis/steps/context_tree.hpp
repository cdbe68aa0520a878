// The calling-context tree of one thread, and its calls as a walk through that tree. A leaf, called
// a place, is one MPI function on one path. Polls are left out: see is_poll.
//
// A trace does not show returns. So a frame counts as entered when a call lies under it and the
// previous call did not. A place counts as entered at each of its calls.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/code/call_site.hpp"

namespace landfall::analysis::steps {

using NodeId = model::Id<struct NodeTag>;
using PlaceId = model::Id<struct PlaceTag>;

struct Node {
  NodeId parent;                   ///< Invalid for the root, which stands for no frame.
  CallSite site;                   ///< Its region is valid for a place only.
  model::IdRange<PlaceId> places;  ///< Those under it.
  std::uint32_t entries = 0;
  model::CallId first_entry;
  model::CallId second_entry;
  model::CallId last_entry;

  bool holds(const Node& other) const {
    return places.first <= other.places.first && other.places.last <= places.last;
  }
};

/// Takes four bytes for each call.
class CallingContextTree {
 public:
  CallingContextTree(const model::Trace& trace, const model::Process& process,
                     model::IdRange<model::CallId> calls);

  const model::Definitions& definitions;
  const model::Process& process;
  const model::IdRange<model::CallId> calls;
  model::Column<NodeId, Node> nodes;  ///< Parents first.
  model::Column<PlaceId, NodeId> leaves;

  /// Invalid for a poll.
  PlaceId place_of(model::CallId call) const { return places_[call.index() - calls.first.index()]; }
  CallSite site_of(model::CallId call) const {
    return {process.calls.region[call], process.calls.path[call]};
  }
  /// The calls at which the node is entered.
  std::vector<model::CallId> entries_of(const Node& node) const;
  /// The function or call that marks an entry of `node`: the innermost on the way to `call` that is
  /// entered as often as `node`.
  CallSite callee_of(const Node& node, model::CallId call) const;

 private:
  void add_nodes(const std::vector<CallSite>& sites);
  void count_entries();

  std::vector<PlaceId> places_;
};

}  // namespace landfall::analysis::steps
