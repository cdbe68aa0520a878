// launch_error: a launcher started several processes, but each was an MPI job of one rank.
#include "analysis/findings/detectors.hpp"

namespace landfall::analysis::findings {

std::vector<Finding> find_launch_error(Context& context) {
  if (context.trace.run.lone_processes == 0) {
    return {};
  }
  return {{.kind = Kind::launch_error,
           .time = context.run_time(),
           .ranks = {model::Rank(0)},
           .figures = LoneProcesses(),
           .worst = {.range = context.efficiency.working}}};
}

}  // namespace landfall::analysis::findings
