#include "tracer/stacks/walk_cache.hpp"

#include "tracer/stacks/stack_walk.hpp"

namespace landfall::tracer {

const StackCache::Known* WalkCache::find(const char* function, Caller caller) const {
  const auto first = functions_.find(function);
  if (first == functions_.end()) {
    return nullptr;
  }
  StackWalk walk = walk_from_wrapper(caller);
  for (const Node* node = &first->second;;) {
    const auto next = node->callers.find(walk.frame().return_address);
    if (next == node->callers.end()) {
      return nullptr;
    }
    node = next->second;
    if (!node->rule) {
      return &node->known;
    }
    const FrameRule& rule = *node->rule;
    const std::uintptr_t base = rule.base == FrameRule::stack_pointer ? walk.frame().stack_pointer
                                                                      : walk.saved(rule.base).value;
    walk.step(rule, base, [](StackWord /*word*/) {});
  }
}

void WalkCache::add(const char* function, Caller caller, const StackMarks& marks,
                    StackCache::Known known) {
  if (!marks.steps) {
    return;
  }
  if (nodes_.size() > most_nodes) {
    clear();
  }
  Node* node = &caller_of(functions_[function], caller.return_address);
  for (const WalkStep& step : *marks.steps) {
    node->rule = step.rule;
    node = &caller_of(*node, step.return_address);
  }
  node->rule.reset();
  node->known = known;
}

WalkCache::Node& WalkCache::caller_of(Node& node, std::uintptr_t return_address) {
  auto found = node.callers.find(return_address);
  if (found == node.callers.end()) {
    found = node.callers.emplace(return_address, &nodes_.emplace_back()).first;
  }
  return *found->second;
}

void WalkCache::clear() {
  functions_.clear();
  nodes_.clear();
}

}  // namespace landfall::tracer
