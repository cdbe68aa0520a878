// Writes a simulated run as an OTF2 archive.
#pragma once

#include <string>
#include <vector>

#include "tests/cluster/simulator/record.hpp"

namespace landfall::cluster {

struct Output {
  std::string folder;  ///< It must hold no archive yet.
  /// Landfall's own archives have completion times, call paths, samples, scheduler counters and the
  /// ranks' properties. Plain ones have the program's functions as regions instead.
  bool is_plain = false;
  double time_scale = 1;
  /// The number that each simulated rank gets. It keeps its host and its core.
  std::vector<int> numbers;
};

void write_archive(const Scenario& scenario, const Run& run, const Output& output);

}  // namespace landfall::cluster
