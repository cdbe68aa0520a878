// Writes a synthetic archive of any size, for benchmarks and tests.
#include <CLI/CLI.hpp>
#include <iostream>

#include "tests/reader/support/workload.hpp"

int main(int argc, char** argv) try {
  using namespace landfall::archives;
  std::string folder;
  ArchiveOptions options{.ranks = 16, .timing = "exact", .chunk_size = 1U << 20U};
  Workload workload;

  CLI::App app("Writes the OTF2 archive of a synthetic ring exchange");
  app.add_option("folder", folder, "A folder that holds no archive yet")->required();
  app.add_option("--ranks", options.ranks);
  app.add_option("--timing", options.timing, "exact, bounded, reported, or '' for another tool's");
  app.add_option("--chunk-size", options.chunk_size);
  app.add_option("--rounds", workload.rounds);
  app.add_option("--outstanding", workload.outstanding, "Receives, and sends, in each round");
  app.add_option("--tags", workload.tags);
  app.add_option("--communicators", workload.communicators);
  app.add_flag("--blocking", workload.blocking, "Only Send and Recv");
  CLI11_PARSE(app, argc, argv);

  write_workload(folder, options, workload);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "make_archive: " << error.what() << '\n';
  return 1;
}
