#include "cli/predict.hpp"

#include "cli/exit_status.hpp"
#include "cli/open_trace.hpp"
#include "formats/room.hpp"

namespace landfall::cli {

int predict(const PredictOptions& options, const Team& team) try {
  print_answer(options.trace.source(team), query::Predict{options.json, {}, options.what_if},
               options.output, team);
  return exit_status::done;
} catch (const formats::TooLarge& error) {
  throw formats::TooLarge(error.trace, error.shortage, "predict", {options.trace.name});
}

}  // namespace landfall::cli
