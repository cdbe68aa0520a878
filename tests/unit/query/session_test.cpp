#include "query/session.hpp"

#include <gmock/gmock.h>

#include <fstream>

#include "query/remote/wire.hpp"
#include "report/findings/evidence.hpp"
#include "tests/fuzz/support/forgery.hpp"
#include "tests/fuzz/support/indexed_run.hpp"
#include "tests/fuzz/support/wanderer.hpp"
#include "tests/support/halo_run.hpp"
#include "tests/support/random_run.hpp"
#include "tests/support/sampled_run.hpp"
#include "tests/support/window_run.hpp"
#include "tests/unit/analysis/sharded.hpp"

namespace landfall::query {
namespace {

using fuzz::IndexedRun;
using fuzz::Wanderer;
using ::testing::Contains;
using ::testing::HasSubstr;

constexpr std::uint32_t kinds_of_run = 8;

model::Trace varied_run(std::uint32_t seed) {
  switch (seed % kinds_of_run) {
    case 0:
      return analysis::trace_of({.seed = seed});
    case 1:
      return analysis::trace_of({.seed = seed, .killed_at = 0.6});
    case 2:
      return analysis::trace_of({.seed = seed, .disturbed = true});
    case 3:
      return analysis::hung_job(seed);
    case 4:
      return analysis::slow_collectives(seed);
    case 5:
      return synthetic::solver_run(static_cast<int>(1 + seed % 3));
    case 6:
      return synthetic::window_run(seed).trace;
    default:
      return synthetic::halo_run(2 + seed % 7, 20, true);
  }
}

/// The packed reply, or why the run has no such thing. Any other failure ends the test.
std::string outcome_of(Session& session, const Request& request) try {
  return remote::pack_reply(session.answer(request, {}));
} catch (const UsageError& error) {
  return std::string("refused: ") + error.what();
}

/// Around the first byte that differs.
std::string difference_of(const std::string& a, const std::string& b) {
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  const auto around = [at](const std::string& bytes) {
    return testing::PrintToString(bytes.substr(std::max<std::size_t>(at, 60) - 60, 120));
  };
  return "byte " + std::to_string(at) + " of\n" + around(a) + '\n' + around(b);
}

/// Adds the kinds of request that were answered.
void expect_same_replies(const IndexedRun& indexed, const model::Trace& trace, std::uint32_t seed,
                         std::set<std::size_t>& kinds) {
  const std::shared_ptr<Session> direct = session_on(indexed.source(), trace);
  const std::shared_ptr<Session> from_index = open_session(indexed.source());
  from_index->ask(GetOutline());
  Wanderer wanderer(direct->ask(GetOutline()), seed);
  for (std::size_t count = 0; count < 3 * Wanderer::round; ++count) {
    const Request request = wanderer.next();
    SCOPED_TRACE(testing::Message()
                 << "seed " << seed << ", request " << count << " of kind " << request.index());
    std::string expected;
    std::string found;
    ASSERT_NO_THROW(expected = outcome_of(*direct, request));
    ASSERT_NO_THROW(
        found = outcome_of(*from_index, remote::unpack_request(remote::pack_request(request))));
    EXPECT_TRUE(found == expected) << difference_of(found, expected);
    if (!expected.starts_with("refused")) {
      EXPECT_NO_THROW(wanderer.learn_from(remote::unpack_reply(request, expected)));
      kinds.insert(request.index());
    }
  }
}

TEST(Index, GivesTheSameRepliesAsItsTrace) {
  const IndexedRun indexed;
  std::set<std::size_t> kinds;
  for (std::uint32_t seed = 0; seed < 4 * kinds_of_run; ++seed) {
    const model::Trace trace = varied_run(seed);
    indexed.write(trace);
    expect_same_replies(indexed, trace, seed, kinds);
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<Request>);
}

TEST(Index, GivesTheSameRepliesWhenShardsHaveWrittenIt) {
  const IndexedRun indexed;
  std::set<std::size_t> kinds;
  for (std::uint32_t seed = 100; seed < 100 + 3 * kinds_of_run; ++seed) {
    const model::Trace trace = varied_run(seed);
    std::mt19937 random(seed);
    const std::size_t count = 2 + random() % 4;
    analysis::on_shards(trace, count, analysis::deal_ranks(trace, count, random),
                        [&](const model::Trace& part, const shards::Exchange& exchange) {
                          indexed.write(part, exchange);
                        });
    expect_same_replies(indexed, trace, seed, kinds);
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<Request>);
}

TEST(Index, PassesAllChecksWhenItsFilesHaveBeenTouched) {
  const IndexedRun indexed;
  for (std::uint32_t seed = 200; seed < 200 + 8 * kinds_of_run; ++seed) {
    const model::Trace trace = varied_run(seed);
    indexed.write(trace);
    // A copy has another inode, however coarse the file system's clock is.
    const std::filesystem::path& folder = indexed.location().folder;
    const std::filesystem::path original = folder.parent_path() / "original";
    std::filesystem::rename(folder, original);
    std::filesystem::copy(original, folder);
    std::filesystem::remove_all(original);

    const std::shared_ptr<Session> session = open_session(indexed.source());
    EXPECT_EQ(session->ask(GetOutline()).ranks, trace.ranks.size()) << "seed " << seed;
    EXPECT_EQ(session->ask(Summarise()).warnings, trace.warnings) << "seed " << seed;
  }
}

TEST(Index, AloneAnswersTheCommandsAsItsTraceDoes) {
  const IndexedRun indexed;
  for (std::uint32_t seed = 300; seed < 300 + kinds_of_run; ++seed) {
    const model::Trace trace = varied_run(seed);
    indexed.write(trace);
    for (const Request& request :
         std::vector<Request>{Summarise{false, {.all = true}}, Summarise{true}, Predict(),
                              Predict{true, {}, {.ideal_network = true}}, Render()}) {
      const std::string expected = outcome_of(*session_on(indexed.source(), trace), request);
      const std::string found = outcome_of(*open_session(indexed.source()), request);
      EXPECT_TRUE(found == expected) << "seed " << seed << ", " << difference_of(found, expected);
    }
  }
}

TEST(Index, IsPassedOverWithANoteOnceAnyOfItsFilesIsDamaged) {
  const IndexedRun indexed;
  for (const char* ending : {"head", "-0.rows", "operations.rows"}) {
    indexed.write(synthetic::solver_run());
    for (const auto& entry : std::filesystem::directory_iterator(indexed.location().folder)) {
      if (entry.path().native().ends_with(ending)) {
        std::fstream(entry.path()).seekp(-9, std::ios::end) << "damage";
      }
    }
    const std::shared_ptr<Session> session = open_session(indexed.source());
    EXPECT_EQ(session->ask(GetOutline()).ranks, 1) << ending;
    EXPECT_THAT(session->ask(Summarise()).warnings, Contains(HasSubstr("is damaged"))) << ending;
  }
}

/// Both ends of the range show that the forgeries reach the checks, and the code behind them.
void expect_some_to_be_used(bool (*try_forgery)(std::string_view), std::uint32_t count) {
  std::uint32_t used = 0;
  for (std::uint32_t seed = 0; seed < count; ++seed) {
    EXPECT_NO_THROW(used += try_forgery(fuzz::seeded_input(seed)) ? 1 : 0) << "seed " << seed;
  }
  EXPECT_GT(used, count / 10);
  EXPECT_LT(used, count - count / 10);
}

TEST(Forgery, WithoutAnEditIsAccepted) {
  for (char run = 0; run < 6; ++run) {
    EXPECT_TRUE(fuzz::try_forged_index({&run, 1}));
    EXPECT_TRUE(fuzz::try_forged_reply({&run, 1}));
  }
}

TEST(Forgery, OfAnIndexIsRefusedOrHarmless) {
  expect_some_to_be_used(fuzz::try_forged_index, 200);
}

TEST(Forgery, OfAReplyIsRefusedOrHarmless) {
  expect_some_to_be_used(fuzz::try_forged_reply, 1500);
}

TEST(Session, ShowsALargeRunBeforeItsAnalysis) {
  const model::Trace trace = synthetic::halo_run(8, 4200);
  const std::shared_ptr<Session> session = session_on({"large"}, trace);
  const Outline preview = session->ask(GetOutline());
  EXPECT_FALSE(preview.is_analysed);
  EXPECT_EQ(preview.order.size(), 8);
  EXPECT_TRUE(preview.findings.empty());
  EXPECT_NO_THROW(remote::unpack_reply(GetOutline(), remote::pack_reply(preview)));
  const DrawFrame frame{preview.first_views[0], {{640, 400}}};
  const std::string early = outcome_of(*session, frame);
  EXPECT_FALSE(std::get<Frame>(remote::unpack_reply(frame, early)).scene.shapes.empty());
  EXPECT_THROW(session->ask(ListRanks()), std::runtime_error);

  const Outline outline = session->ask(GetOutline{.waits_for_analysis = true});
  EXPECT_TRUE(outline.is_analysed);
  EXPECT_EQ(outline.bounds, preview.bounds);
  EXPECT_EQ(outline.order, preview.order);
  EXPECT_FALSE(outline.step_ranges.empty());
  EXPECT_EQ(session->ask(ListRanks()).rows.size(), 8);
  EXPECT_TRUE(outcome_of(*session, frame) != early) << "the waits should show now";
  EXPECT_TRUE(session->ask(GetOutline()).is_analysed);
}

TEST(Session, StatesEachFactOfAFindingInASentenceOfItsKind) {
  std::set<std::size_t> kinds;
  for (std::uint32_t seed = 0; seed < 8 * kinds_of_run; ++seed) {
    const model::Trace trace = varied_run(seed);
    const analysis::Analysis analysis = analysis::analyse(trace);
    for (const analysis::findings::Finding& finding : analysis.findings) {
      kinds.insert(finding.figures.index());
      for (const std::string& sentence :
           report::evidence_sentences(report::text_of(trace, finding))) {
        EXPECT_THAT(sentence, testing::Not(testing::ContainsRegex("^[A-Z][a-z ]*: |[{}]")));
      }
    }
  }
  EXPECT_GE(kinds.size(), 5);
}

TEST(Session, AnalysesASmallRunAtOnce) {
  EXPECT_TRUE(session_on({"small"}, synthetic::solver_run())->ask(GetOutline()).is_analysed);
}

TEST(Source, IsNamedAsScpNamesAFile) {
  for (const auto& [name, host, path] : std::vector<std::array<std::string, 3>>{
           {"trace", "", "trace"},
           {"./a:b", "", "./a:b"},
           {"/runs/12:30", "", "/runs/12:30"},
           {":trace", "", ":trace"},
           {"login:trace", "login", "trace"},
           {"me@login.example:/runs/12:30", "me@login.example", "/runs/12:30"},
           {"login:a b; $(c)", "login", "a b; $(c)"},
           {"login:runs/[1]:2", "login", "runs/[1]:2"},
           {"[::1]:trace", "::1", "trace"},
           {"me@[fe80::1%eth0]:/trace", "me@fe80::1%eth0", "/trace"}}) {
    const Source source = Source::named(name);
    EXPECT_EQ(source.host, host) << name;
    EXPECT_EQ(source.path, path) << name;
    EXPECT_EQ(source.name(), name);
  }
  EXPECT_EQ(Source::named("login:").path, ".");
}

TEST(Source, RefusesAHostThatIsMoreThanAName) {
  for (const char* name :
       {"-oOption=x:trace", "a b:trace", "$(a):trace", "a;b:trace", "[]:trace"}) {
    EXPECT_THROW(Source::named(name), std::runtime_error) << name;
  }
}

}  // namespace
}  // namespace landfall::query
