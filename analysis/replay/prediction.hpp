// How long a run would take with some changes, from a replay of its trace.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/replay/what_if.hpp"

namespace landfall::analysis {

/// What a replay keeps as it was, although a change would alter it.
enum class Caveat : std::uint8_t {
  incomplete_run,
  ranks_left_out,
  order_of_service,  ///< Much waiting ends with whichever request or lock comes first.
  polling,           ///< Much waiting is done by polls.
  threads,           ///< Several threads of a rank call MPI.
  unknown_time,
  crowded_cpus,
  clocks_disagree,  ///< Messages seem to arrive before they were sent.
  coarse_timing,
  no_samples,  ///< Only where a function is to be faster.
};

/// Times run from the first return of MPI_Init to the last entry of MPI_Finalize.
struct Prediction {
  struct Case {
    WhatIf what_if;
    model::Duration time{};
  };

  model::Duration measured{};
  std::vector<Case> cases;
  std::vector<Caveat> caveats;
};

/// No change, each change that needs no figure, and even work on an ideal network.
std::vector<WhatIf> standard_what_ifs();

/// Whether any frame, sample or MPI call of the trace has this function, or a range this name.
bool has_function(const model::Trace& trace, std::string_view name);

/// `analysis` must have its graph. Collective.
Prediction predict(const model::Trace& trace, const Analysis& analysis,
                   const std::vector<WhatIf>& what_ifs, const model::Progress& progress = {},
                   const shards::Exchange& exchange = {});

}  // namespace landfall::analysis
