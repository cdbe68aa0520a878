#include "cli/recover.hpp"

#include <stdexcept>

namespace landfall::cli {

int recover(const RecoverOptions& /*options*/) {
  throw std::runtime_error("this build has no `recover`");
}

}  // namespace landfall::cli
