#include "cli/view.hpp"

#include <stdexcept>

namespace landfall::cli {

int view(const ViewOptions& /*options*/) {
  throw std::runtime_error("this build has no `view`");
}

}  // namespace landfall::cli
