#include "report/exports/phases_csv.hpp"

#include <algorithm>

#include "analysis/ledger/phases.hpp"
#include "analysis/rates.hpp"
#include "report/escape.hpp"
#include "report/exports/decimal.hpp"
#include "report/text/phrases.hpp"

namespace landfall::report {

void write_phases_csv(const analysis::AnalysedRun& run, Output& output) {
  output.write("name,total_s,share,path\n");
  const analysis::ledger::Phases phases = analysis::ledger::find_phases(run);
  for (const analysis::ledger::Phase& phase : phases.list) {
    std::vector<std::string> frames(phase.frames.size());
    std::ranges::transform(phase.frames, frames.begin(), frame_label);
    output.write(fmt::format("{},{},{:.6f},{}\n", csv_field(phase.name), InSeconds{phase.time},
                             analysis::share(phase.time, phases.whole),
                             csv_field(joined(frames, " > "))));
  }
}

}  // namespace landfall::report
