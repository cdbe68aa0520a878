#include "tracer/stacks/loaded_code.hpp"

#include <utility>

#include "tracer/stacks/instructions.hpp"

namespace landfall::tracer {

FrameOwner owner_by_name(const LoadedModule& module) {
  return module.is_tracer()      ? FrameOwner::tracer
         : module.is_c_library() ? FrameOwner::c_library
                                 : FrameOwner::program;
}

LoadedCode::LoadedCode(std::vector<LoadedModule> modules)
    : modules_(std::move(modules)), owners_(modules_.size()) {}

FrameOwner LoadedCode::owner_at(std::uintptr_t return_address) {
  const LoadedModule* module = module_at(return_address);
  if (module == nullptr) {
    return FrameOwner::program;
  }
  std::optional<FrameOwner>& owner = owners_[static_cast<std::size_t>(module - modules_.data())];
  if (!owner) {
    owner = module->is_mpi() ? FrameOwner::mpi : owner_by_name(*module);
  }
  return *owner;
}

bool LoadedCode::is_return_address(std::uintptr_t address, CheckedMemory& code) {
  if (rules_.contains(address)) {
    return true;
  }
  const LoadedModule* module = module_at(address);
  const bool is_code =
      module != nullptr ? module->has_code_at(address) : address != 0 && has_unwind_table(address);
  if (!is_code || !call_before(address, code).is_possible()) {
    return false;
  }
  if (module != nullptr) {
    if (rules_.size() == most_rules) {
      rules_.clear();
    }
    rules_.emplace(address, tracer::rule_at(address));
  }
  return true;
}

std::optional<FrameRule> LoadedCode::rule_at(std::uintptr_t return_address) const {
  const auto known = rules_.find(return_address);
  return known != rules_.end() ? known->second : tracer::rule_at(return_address);
}

}  // namespace landfall::tracer
