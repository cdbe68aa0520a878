#include "tests/support/sampled_run.hpp"

namespace landfall::synthetic {

using namespace std::chrono_literals;

model::Trace solver_run(int slowdown) {
  SampledRun run(2);
  const auto all_call = [&run](const char* path, const char* name, model::Duration length) {
    const model::Time end = std::max(run.builder[0].now(), run.builder[1].now()) + length;
    for (const int rank : {0, 1}) {
      run.builder[rank].path(path).collective(name, end);
    }
  };
  for (const int rank : {0, 1}) {
    run.builder[rank].path("main:1").call("MPI_Init", 20ms);
  }
  for (int step = 1; step <= 12; ++step) {
    all_call("main:5 > solve:10 > halo:30 > wrapper:50", "MPI_Barrier", 1ms);
    run.run(0, "main:5 > solve:11 > smooth:20", 10ms * slowdown);
    run.run(1, "main:5 > solve:11 > smooth:20", (step == 8 ? 60ms : 30ms) * slowdown);
    all_call("main:5 > solve:12 > dot:40", "MPI_Allreduce", 1ms);
  }
  for (const int rank : {0, 1}) {
    run.builder[rank].path("main:9").call("MPI_Finalize", run.builder[rank].now() + 5ms);
  }
  return run.finish();
}

}  // namespace landfall::synthetic
