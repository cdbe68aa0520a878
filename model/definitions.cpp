#include "model/definitions.hpp"

#include <fmt/core.h>

namespace landfall::model {
namespace {

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

std::string Site::place() const {
  if (!file.empty()) {
    return fmt::format("{}:{}", base_name(file), line);
  }
  return fmt::format("{}+{:#x}", base_name(module), offset);
}

std::string Site::label() const {
  return function.empty() ? place() : fmt::format("{} ({})", function, place());
}

std::string Definitions::communicator_label(CommunicatorId id) const {
  if (!id.valid()) {
    return "an unknown communicator";
  }
  const std::string& name = communicators[id].name;
  return name.empty() ? fmt::format("communicator {}", id.index()) : name;
}

}  // namespace landfall::model
