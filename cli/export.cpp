#include "cli/export.hpp"

#include <stdexcept>

namespace landfall::cli {

int export_trace(const ExportOptions& /*options*/) {
  throw std::runtime_error("this build has no `export`");
}

}  // namespace landfall::cli
