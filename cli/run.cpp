#include "cli/run.hpp"

#include <stdexcept>

namespace landfall::cli {

int run(const RunOptions& /*options*/) {
  throw std::runtime_error("this build has no `run`");
}

}  // namespace landfall::cli
