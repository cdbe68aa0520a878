#include "cli/compare.hpp"

#include <stdexcept>

namespace landfall::cli {

int compare(const CompareOptions& /*options*/) {
  throw std::runtime_error("this build has no `compare`");
}

}  // namespace landfall::cli
