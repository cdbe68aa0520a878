#include "report/text/report.hpp"

#include <gmock/gmock.h>

#include "report/text/text.hpp"
#include "tests/support/trace_builder.hpp"

namespace landfall::report {
namespace {

using namespace std::chrono_literals;

TEST(WithoutFindings, IsNeverBareWhateverCutARanksRecordShort) {
  using model::Ending;
  for (const Ending ending : {Ending::killed, Ending::running, Ending::stopped, Ending::missing}) {
    synthetic::TraceBuilder builder(2);
    builder[0].call("MPI_Init", 1ms);
    builder.process(1).ending = ending;
    const model::Trace trace = builder.finish();
    const analysis::Analysis analysis = analysis::analyse(trace);
    EXPECT_THAT(
        summary_text({trace, analysis,
                      analysis::gather_statistics(trace, analysis.matching, analysis.split)},
                     "trace", {}),
        testing::HasSubstr("\nNo findings in what was recorded\n  The run is incomplete"));
  }
}

TEST(Overview, NeverSaysThatNobodyWaitedBesideUnknownTime) {
  synthetic::TraceBuilder builder(2);
  builder[0].call("MPI_Win_fence", 100ms);
  builder[1].until(99ms).call("MPI_Win_fence", 100ms);
  const model::Trace trace = builder.finish();
  const analysis::Analysis analysis = analysis::analyse(trace);
  const auto statistics = analysis::gather_statistics(trace, analysis.matching, analysis.split);
  EXPECT_THAT(overview({trace, analysis, statistics}),
              testing::Contains(testing::FieldsAre("In MPI", "100% unknown (waiting or work)")));
}

}  // namespace
}  // namespace landfall::report
