// Advice names only options that the job's launcher, library and host can follow.
#include <array>

#include "report/findings/kinds.hpp"
#include "report/findings/launcher_options.hpp"
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

/// Each of two ranks is bound to a CPU of its own, which it lacks half of the time.
Trace two_bound_ranks(const char* library, const char* launcher, std::uint32_t cores,
                      std::array<double, 2> cpu_of_process = {1, 1}) {
  TraceBuilder builder(2);
  builder.run().library = library;
  builder.run().launcher = launcher;
  builder.place(2, 2);
  initialise(builder, 2);
  iterate(builder, 2, 50, "MPI_Barrier", 0, 1us, [](int, int) { return 20ms; });
  for (const int rank : {0, 1}) {
    Placement& placement = builder.process(rank).placement;
    placement.allowed_cpus = placement.cores = {static_cast<std::uint32_t>(rank)};
    placement.host_cpus = 64;
    placement.available_cores = cores;
    const double of_process = cpu_of_process.at(static_cast<std::size_t>(rank));
    for (Time time{}; time <= 1010ms; time += 10ms) {
      builder[rank].sample(
          {.time = time,
           .cpu_time = time / 2,
           .run_queue_wait = time / 2,
           .process_cpu_time = std::chrono::duration_cast<Duration>(time * of_process)});
    }
  }
  return finalised(builder, 2);
}

std::string advice_on_cpus(const Trace& trace) {
  return any_finding(trace, Kind::oversubscription).advice;
}

TEST(Advice, OnBindingNamesTheOptionsOfWhatBinds) {
  const auto advice = [](const char* library, const char* launcher) {
    return advice_on_cpus(two_bound_ranks(library, launcher, 4));
  };
  const auto no_hydra = Not(HasSubstr("bind-to"));
  EXPECT_THAT(advice("Open MPI 5.0.11", "openmpi"), HasSubstr("--map-by slot:PE=2"));
  EXPECT_THAT(advice("MPICH 4.0.2", "hydra"), HasSubstr("-bind-to core:2"));
  EXPECT_THAT(advice("Open MPI 5.0.11", "srun"), AllOf(HasSubstr("--cpus-per-task=2"), no_hydra));
  EXPECT_THAT(advice("MVAPICH2 2.3.7", "srun"), HasSubstr("MV2_ENABLE_AFFINITY=0"));
  EXPECT_THAT(advice("MPICH 4.0.2", "other"), Not(HasSubstr("-")));
  for (const char* launcher : {"hydra", ""}) {
    EXPECT_THAT(advice("Intel(R) MPI Library 2021.17", launcher),
                AllOf(HasSubstr("I_MPI_PIN_DOMAIN=2"), HasSubstr("I_MPI_PIN=0"), no_hydra));
  }
}

TEST(Advice, GivesNoCoresThatTheHostLacks) {
  EXPECT_THAT(advice_on_cpus(two_bound_ranks("Open MPI 4.1.4", "openmpi", 3)),
              AllOf(HasSubstr("3 cores there, for 2 ranks of 2 threads"), Not(HasSubstr("--"))));
  EXPECT_THAT(advice_on_cpus(two_bound_ranks("Open MPI 4.1.4", "openmpi", 3, {0.5, 0.5})),
              HasSubstr("--bind-to none"));
  EXPECT_THAT(advice_on_cpus(two_bound_ranks("Open MPI 4.1.4", "openmpi", 2, {0.5, 0.5})),
              Not(HasSubstr("--")));
}

TEST(Advice, NamesNoLauncherOptionAgainstABindingSetLater) {
  Trace trace = two_bound_ranks("Open MPI 4.1.4", "openmpi", 4);
  for (Process& process : trace.ranks) {
    process.placement.cpus_at_start = {0, 1, 2, 3};
  }
  EXPECT_THAT(advice_on_cpus(trace), AllOf(HasSubstr("sets the affinity"), Not(HasSubstr("--"))));
}

TEST(Advice, BlamesNothingOutsideTheJobWhileAnotherRanksThreadsAreBusy) {
  const Trace trace = two_bound_ranks("Open MPI 4.1.4", "openmpi", 4, {0.5, 1});
  const Finding finding = any_finding(trace, Kind::oversubscription);
  EXPECT_EQ(fact<std::string>(finding, "shared_with"), "own_threads");
  EXPECT_THAT(kinds_of(trace), ElementsAre(Kind::oversubscription));
}

TEST(Advice, SettingsAreVariablesWithoutOpenMpisLauncher) {
  const std::string advice = "Try --mca a_b 1 --mca c N, or not.";
  EXPECT_EQ(report::fit_settings_to_launcher({.launcher = "srun"}, advice),
            "Try OMPI_MCA_a_b=1 OMPI_MCA_c=N, or not.");
  EXPECT_EQ(report::fit_settings_to_launcher({.launcher = "openmpi"}, advice), advice);
}

TEST(Advice, PassesOverEveryComponentThatOutranksTuned) {
  const auto advice = [](decltype(Run::in_force) loaded, bool several_hosts = true,
                         const char* function = "MPI_Bcast") {
    loaded["coll_tuned_priority"] = "30";
    const Trace trace{.run = {.library = "Open MPI 5.0.11", .in_force = std::move(loaded)}};
    return report::advice_on_algorithm(trace, function, several_hosts, false);
  };
  const decltype(Run::in_force) centre{{"coll_han_priority", "35"},
                                       {"coll_hcoll_priority", "90"},
                                       {"coll_hcoll_enable", "1"},
                                       {"coll_ucc_priority", "100"},
                                       {"coll_ucc_enable", "0"}};
  EXPECT_THAT(advice(centre), HasSubstr("with --mca coll_han_priority 0 --mca coll_hcoll_enable 0 "
                                        "--mca coll_tuned_use_dynamic_rules 1"));
  EXPECT_THAT(advice(centre, false), HasSubstr("with --mca coll_hcoll_enable 0 --mca coll_tuned"));
  EXPECT_THAT(advice(centre, false, "MPI_Gatherv"), HasSubstr("try --mca coll_hcoll_enable 0 or"));
  EXPECT_THAT(advice({}), AllOf(HasSubstr("with --mca coll_tuned"), Not(HasSubstr("hcoll"))));
}

TEST(Advice, RaisesNoEagerLimitBeyondWhatSharedMemoryCanStartWith) {
  for (const std::uint64_t bytes : {100'000U, 300'000U}) {
    TraceBuilder builder(2);
    use_open_mpi(builder, "self,vader");
    builder.run().in_force["btl_vader_eager_limit"] = "4096";
    builder.place(2, 2);
    findings::Finding finding{.kind = Kind::slow_transfer};
    builder[0].call("MPI_Send", 1us);
    const Trace trace = builder.finish();
    finding.worst.site = call_site_of(trace, {Rank(0), CallId(0)});
    findings::SlowerThanSimilar slow;
    slow.contrast = findings::Contrast::cliff;
    slow.rank = Rank(0);
    slow.peer = Rank(1);
    slow.bytes = bytes;
    slow.usual_bytes = 1000;
    finding.figures = slow;
    EXPECT_EQ(report::text_of(trace, finding).advice,
              bytes == 300'000 ? "Keep the messages below the limit."
                               : "Keep the messages below the limit, or raise it: --mca "
                                 "btl_vader_eager_limit 262144.");
  }
}

}  // namespace
}  // namespace landfall::analysis
