// A send waits because its receive has not been posted yet.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/waiting.hpp"

namespace landfall::analysis::findings {

std::vector<Finding> find_late_receiver(Context& context) {
  return report_late_side(
      context,
      {.kind = Kind::late_receiver,
       .reason = Reason::late_receiver,
       .to_do_what = "to post the receive",
       .does_late = "receives late",
       .title_without_rank = "Sends wait for late receivers",
       .advice = "These sends cannot finish before their receives are posted. Receive earlier, "
                 "or have the sender do other work between an MPI_Isend and its wait."});
}

}  // namespace landfall::analysis::findings
