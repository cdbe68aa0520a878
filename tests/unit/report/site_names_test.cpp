#include "report/text/site_names.hpp"

#include <gmock/gmock.h>

#include "model/function_names.hpp"
#include "report/text/phrases.hpp"
#include "tests/support/trace_builder.hpp"

namespace landfall::report {
namespace {

using namespace model;
using analysis::CallSite;
using testing::ElementsAre;

std::string without_debug_information(const std::string& function) {
  return brief_label({.function = function, .module = "/lib/libapp.so.1", .offset = 0x2a});
}

TEST(SiteNames, KeepOnlyTheClassAndTheFunction) {
  EXPECT_EQ(short_function_name("void construct<double>(Mesh&) const"), "construct");
  EXPECT_EQ(short_function_name("tmp<Field<double> > Foam::operator*<double>(double)"),
            "Foam::operator*");
  EXPECT_EQ(short_function_name("Stream& io::operator<< <char>(Stream&)"), "io::operator<<");
  EXPECT_EQ(without_debug_information("halo_"), "halo_");
  EXPECT_EQ(without_debug_information("app::Brick::exchange"), "Brick::exchange");
  EXPECT_EQ(without_debug_information("unsigned int send<a::Vector<float> >"), "send");
  EXPECT_EQ(without_debug_information("app::(anonymous namespace)::sum"), "sum");
  EXPECT_EQ(without_debug_information("(anonymous namespace)::sum [clone .cold]"), "sum");
  EXPECT_EQ(without_debug_information("app::Stream::operator<<"), "Stream::operator<<");
  EXPECT_EQ(without_debug_information(""), "libapp.so.1+0x2a");
}

/// The names of MPI_Waitall on each of these paths, in a program that has no others.
std::vector<std::string> names_of(const std::vector<std::string>& paths) {
  synthetic::TraceBuilder builder(1);
  for (const std::string& path : paths) {
    builder[0].path(path).call("MPI_Waitall", builder[0].now() + Duration(1000));
  }
  const Trace trace = builder.finish();
  std::vector<std::string> names;
  for (const CallId id : trace.ranks[Rank(0)].calls.ids()) {
    names.push_back(describe(trace, analysis::call_site_of(trace, {Rank(0), id})));
  }
  return names;
}

TEST(SiteNames, ALineOfItsOwnIsEnough) {
  EXPECT_THAT(names_of({"main:3 > halo:20", "main:4 > sum:30"}),
              ElementsAre("MPI_Waitall at app.c:20", "MPI_Waitall at app.c:30"));
}

TEST(SiteNames, AWrapperThatAllCallsShareIsLeftOut) {
  EXPECT_THAT(names_of({"run > solve > wait", "run > advect > wait", "run > write > wait"}),
              ElementsAre("MPI_Waitall under solve", "MPI_Waitall under advect",
                          "MPI_Waitall under write"));
}

TEST(SiteNames, TheUsersLineComesWithTheLibraryFunctionThatItEnters) {
  EXPECT_THAT(names_of({"main:19 > assemble > wait"}),
              ElementsAre("MPI_Waitall in main (app.c:19) > assemble > wait"));
}

TEST(SiteNames, CopiesOfACallOnOneLineAreNamedOnce) {
  Trace trace;
  const RegionId send = trace.definitions.regions.add({"MPI_Send"});
  std::vector<CallSite> sites;
  for (const std::uint32_t line : {7U, 7U, 9U}) {
    const SiteId site = trace.definitions.sites.add({.file = "a.c", .line = line});
    sites.push_back({send, trace.definitions.paths.add({.site = site})});
  }
  EXPECT_EQ(describe(trace, sites), "MPI_Send at a.c:7 and MPI_Send at a.c:9");
}

}  // namespace
}  // namespace landfall::report
