// The words for launch_error.
#include "report/findings/kinds.hpp"

namespace landfall::report {

FindingText phrase(const model::Trace& trace, const Finding& /*finding*/,
                   const analysis::findings::LoneProcesses& /*figures*/) {
  const model::Run& run = trace.run;
  const std::string remedy =
      run.lone_processes_launcher == "srun"
          ? "give srun the interface that the library speaks: `srun --mpi=list` shows the choices"
          : "start them with the mpiexec that belongs to " + run.library +
                ". `ldd` on the program and `which mpiexec` show where each comes from";
  return {
      .title = "Each process ran as a job of its own",
      .summary = fmt::format(
          "The launcher started {} processes, but MPI_COMM_WORLD had one rank. The program uses "
          "{}, and the launcher was {}. This trace has one of the processes; the later ones are "
          "in the folders process-N.",
          model::format_count(run.lone_processes), run.library, run.lone_processes_launcher),
      .advice = "If the processes are meant to work together, " + remedy + '.',
      .evidence = {{"processes", std::uint64_t{run.lone_processes}},
                   {"launcher", run.lone_processes_launcher}},
      .on_gain = "unknown, since the trace does not show how the ranks would share the work"};
}

}  // namespace landfall::report
