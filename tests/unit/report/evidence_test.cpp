#include "report/findings/evidence.hpp"

#include <gmock/gmock.h>

namespace landfall::report {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

TEST(Evidence, FillsItsPatternsWithUnitsAndNouns) {
  const FindingText text{
      .evidence = {{"rank", std::uint64_t{1023}},
                   {"calls", std::uint64_t{1}},
                   {"bytes", std::uint64_t{4'000'000}},
                   {"share_of_run", 0.25},
                   {"why", std::string("a,b")},
                   {"new_figure_s", model::Duration(2ms)}},
      .patterns = {"Rank {rank} made {calls|call} of {bytes}.", "Again, {rank} and {calls}.",
                   "{absent} is passed over.", "{why=b}That is {share_of_run}.", "{why=c}Not so."}};
  EXPECT_THAT(evidence_sentences(text),
              ElementsAre("Rank 1023 made 1 call of 4 MB.", "That is 25%.", "New figure: 2 ms."));
}

}  // namespace
}  // namespace landfall::report
