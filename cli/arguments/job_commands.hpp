// The options and help of the subcommands that work on a job's folder: run, index, recover, watch.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>
#include <string>

#include "cli/arguments/options.hpp"
#include "cli/index.hpp"
#include "cli/recover.hpp"
#include "cli/run.hpp"
#include "cli/values.hpp"
#include "cli/watch.hpp"
#include "formats/journal/system/environment.hpp"

namespace landfall::cli {

inline void declare_run(CLI::App& app, RunOptions& options, std::span<char*> words) {
  CLI::App& command = add_command(app, "run", "Trace an MPI program",
                                  "  mpirun -n 4 landfall run ./app input.dat\n"
                                  "  landfall run -o slow mpirun -n 4 ./app input.dat\n"
                                  "  srun landfall run --journal-dir /tmp ./app");
  command.add_option("-o,--output", options.output, "The trace's folder (landfall-trace)")
      ->type_name("DIR");
  command.add_option("--mpi", options.mpi, "Use the tracer for openmpi or mpich")
      ->type_name("NAME");
  command.add_option("--journal-dir", options.journal_dir, "Keep journals here while the job runs")
      ->type_name("DIR");
  command
      .add_option("--max-size", options.max_size,
                  "Drop the middle of a rank's run beyond this size (2G)")
      ->type_name("SIZE");
  command
      .add_option("--disk-share", options.disk_share,
                  "The job's share of the free disk space (" +
                      std::to_string(formats::journal::default_disk_share) + ")")
      ->type_name("PERCENT");
  command.add_flag("--no-convert", options.leaves_journals,
                   "Leave the journals for `landfall recover`");
  command.add_flag("--no-files", options.leaves_out_files, "Record no file I/O outside MPI");
  command.add_flag("--no-ranges", options.leaves_out_ranges,
                   "Record no ranges of MPI_Pcontrol, NVTX, Kokkos or PETSc");
  command
      .add_option("--call-depth", options.call_depth,
                  "Frames in a call path; 1 for the caller (64)")
      ->type_name("N");
  command
      .add_option("--sample-rate", options.sample_rate,
                  "Samples a second outside MPI (" +
                      std::to_string(formats::journal::default_sample_rate) + "); 0 for none")
      ->type_name("HZ");
  const CLI::Option* program =
      command.add_option("COMMAND", options.command, "The program or its launcher, with arguments")
          ->type_name("")
          ->required();
  command.positionals_at_end();
  // CLI11 would split a word such as "[a,b]". So it only counts the program's words, which are then
  // taken from argv unchanged.
  command.callback([&options, &command, program, words] {
    const auto count =
        std::count(command.parse_order().begin(), command.parse_order().end(), program);
    options.command.assign(words.end() - count, words.end());
  });
}

inline void declare_index(CLI::App& app, IndexOptions& options, ParallelOptions& parallel) {
  CLI::App& command = add_command(app, "index", "Analyse a trace once, so that it opens at once",
                                  "  landfall index landfall-trace\n"
                                  "  mpirun -n 64 landfall index --parallel landfall-trace");
  add_path(command, "TRACE", "", options.trace,
           "An OTF2 anchor file, its folder, or the folder of a job that has ended")
      ->required();
  add_parallel(command, parallel);
}

inline void declare_recover(CLI::App& app, RecoverOptions& options, ParallelOptions& parallel) {
  CLI::App& command = add_command(app, "recover", "Turn a killed job's journals into OTF2",
                                  "  landfall recover landfall-trace");
  add_path(command, "DIR", "", options.folder, "The job's output folder")->required();
  add_parallel(command, parallel);
}

inline void declare_watch(CLI::App& app, WatchOptions& options) {
  CLI::App& command = add_command(
      app, "watch", "Show how a running job is doing, and whether it hangs",
      "  landfall watch landfall-trace\n"
      "  landfall watch landfall-trace --hang-after 10min; [ $? = 3 ] && scancel $SLURM_JOB_ID");
  const auto parse = [](const std::string& text) {
    const model::Time time = parse_time(text);
    if (time <= model::Time::zero()) {
      throw UsageError("it must be longer than 0");
    }
    return time;
  };
  add_path(command, "DIR", "", options.folder, "The job's output folder, which need not exist yet")
      ->required();
  add_parsed(command, "--hang-after", "TIME", options.hang_after, parse,
             "Exit with 3 once all ranks are stuck in MPI for this long");
  command.add_option("--pid", options.launcher, "End when this process does: the job's launcher")
      ->type_name("PID")
      ->check(CLI::PositiveNumber.description(""));
}

}  // namespace landfall::cli
