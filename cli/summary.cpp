#include "cli/summary.hpp"

#include <stdexcept>

namespace landfall::cli {

int summary(const SummaryOptions& /*options*/) {
  throw std::runtime_error("this build has no `summary`");
}

}  // namespace landfall::cli
