#include "cli/render.hpp"

#include <stdexcept>

namespace landfall::cli {

int render(const RenderOptions& /*options*/) {
  throw std::runtime_error("this build has no `render`");
}

}  // namespace landfall::cli
