// How each kind of finding states its facts. evidence.hpp explains the fields.
#include "report/findings/evidence.hpp"

namespace landfall::report {
namespace {

namespace found = analysis::findings;
using Patterns = std::vector<std::string_view>;

constexpr std::string_view on_waits_for_a_cpu =
    "The ranks waited {run_queue_wait_s} for a CPU, which is {share_off_cpu} of their time.";
constexpr std::string_view on_switches_and_migrations =
    "The scheduler counted {migrations|migration}, and its involuntary switches came to "
    "{involuntary_switches}.";
constexpr std::string_view on_load_balance =
    "The load balance, which is the mean over the longest, is {load_balance}.";
constexpr std::string_view on_eager_limit = "The eager limit is {eager_limit_bytes}.";

// NOLINTBEGIN(bugprone-suspicious-missing-comma): a long sentence takes several lines.
Patterns patterns_of(const found::HiddenCompletion& /*figures*/) {
  return {
      "{receives|receive}, {sends|send} and {other_requests|other request}, with {bytes}, "
      "completed inside {calls|call}.",
      "The calls at those places took {call_time_s}: {other_messages_s} for these messages, "
      "{late_peer_s} waiting for a peer, and {own_work_s} for their own work."};
}

Patterns patterns_of(const found::BatchedArrival& /*figures*/) {
  return {
      "The worst burst has {receives|receive} with {bytes}, and {receives_at_end} of them "
      "completed in the last fifth of its time.",
      "The first completed after {time_to_first_s}, half of them after {time_to_half_s}, and the "
      "last after {time_to_last_s}.",
      "Of {bursts|burst} between these two ranks, {batched_bursts} arrived all at once. On all "
      "ranks together, {batched_bursts_on_all_ranks} did.",
      "{only_first_burst=yes}Only the first burst did so."};
}

Patterns patterns_of(const found::HeldCompletion& /*figures*/) {
  return {
      "The report came late in {calls|call}.",
      "In the worst, the receive completed after {worst_completed_after_s}. It was reported after "
      "{worst_reported_after_s}, once {worst_later_requests|later request} had completed too."};
}

Patterns patterns_of(const found::FalseTest& /*figures*/) {
  return {"{inside_test=yes}The answer was a needless no in {calls|call}.",
          "In the worst case, the program was told {worst_reported_after_s} later."};
}

Patterns patterns_of(const found::UnusedOverlap& /*figures*/) {
  return {
      "{absent_side=both}In {messages|wait} on {absent_ranks}, both sides had been outside MPI "
      "since posting.",
      "In the worst, {worst_bytes} stood still for {worst_outside_mpi_s}, and then took "
      "{worst_transfer_s} to move."};
}

Patterns patterns_of(const found::ConnectionSetup& /*figures*/) {
  return {"The time went to {first_contacts|first contact}.", "The peers were {peers}.",
          "The slowest took {worst_first_s}.",
          "Later contacts like it took {later_s}, as a median."};
}

Patterns patterns_of(const found::StalledProgress& /*figures*/) {
  return {
      "{messages|message} stood still while the {absent_side}, {absent_ranks}, was outside MPI.",
      "The worst had {worst_bytes}, and stood still for {worst_outside_mpi_s}.",
      "It was posted in {posted_in}, and released by {released_by}.",
      "{only_first_messages=yes}Only the first message between two ranks stalled.",
      "Copying into the attached buffer took {copy_per_call_s} a call."};
}

Patterns patterns_of(const found::StalledOperation& /*figures*/) {
  return {"The trace shows {stalls|stall} while a {absent_side}, {absent_ranks}, was outside MPI.",
          "The worst lasted {worst_outside_mpi_s}, until {released_by} released it.",
          "That rank had made {worst_tests|test} since posting."};
}

Patterns patterns_of(const found::SlowCollective& /*figures*/) {
  return {"The figures are those of {calls|call} with {bytes} on {communicator_size|rank}.",
          "After the last rank had arrived, a call took {after_last_arrival_s}, as a median. "
          "Waiting for that rank took {late_peer_s} on average.",
          "It is held against {yardstick_s} ({yardstick})."};
}

Patterns patterns_of(const found::Oversubscription& /*figures*/) {
  return {
      "The most crowded of {hosts|host} has {ranks_on_host|rank} on {allowed_cores|core} with "
      "{allowed_hardware_threads|hardware thread}, which is {ranks_per_core} ranks for each core.",
      "A quota limits the job to {cpu_quota} CPUs.",
      "After MPI_Init, {moved_ranks} moved to other CPUs.",
      on_waits_for_a_cpu,
      on_switches_and_migrations,
      "{yield_when_idle=yes}Idle ranks yield their CPU.",
      "{yield_when_idle=no}Idle ranks spin on their CPU."};
}

Patterns patterns_of(const found::SharedCpu& /*figures*/) {
  return {
      "The worst-hit rank may use {allowed_hardware_threads} of its host's "
      "{host_hardware_threads|hardware thread}, and about {busy_threads} of its threads want one.",
      "{shared_with=own_threads}Its own threads compete for them.",
      "{shared_with=other_processes}Something outside the job competes for them.",
      on_waits_for_a_cpu, on_switches_and_migrations};
}

Patterns patterns_of(const found::Waiting& /*figures*/) {
  return {"The trace shows {waits|such wait}, for {late_ranks}.",
          "The rank that waited most lost {share_of_run} of the run.",
          "The worst wait took {worst_wait_s}, until the late rank came to {worst_late_call}.",
          on_load_balance};
}

Patterns patterns_of(const found::SendChain& /*figures*/) {
  return {
      "{pattern=chain_of_sends}{sends|send} waited for the receiver's own send. The worst had "
      "{bytes}.",
      on_eager_limit};
}

Patterns patterns_of(const found::FixedOrder& /*figures*/) {
  return {
      "{pattern=fixed_order}While one rank was awaited in {waits_in}, the others had "
      "{requests|message} ready."};
}

Patterns patterns_of(const found::Funnel& /*figures*/) {
  return {
      "{pattern=funnel}{sends=0}That rank receives {receives|message}, with {bytes} in all.",
      "{pattern=funnel}{receives=0}That rank sends {sends|message}, with {bytes} in all.",
      "{pattern=funnel}That rank sends {sends|message} and receives {receives}, with {bytes} in "
      "all."};
}

Patterns patterns_of(const found::TokenChain& /*figures*/) {
  return {"{pattern=token}One round passes through {chain_ranks|rank}, and takes {round_s}."};
}

Patterns patterns_of(const found::SlowLink& /*figures*/) {
  return {
      "{contrast=link}The transfers of the slow hosts are held against like ones between other "
      "hosts.",
      "{contrast=uplink}The transfers that leave this group of hosts are held against like ones "
      "elsewhere.",
      "The slow link is that of {host}.",
      "A transfer of about {bytes} takes {slow_s} there, and {usual_s} elsewhere."};
}

Patterns patterns_of(const found::ScatteredPlacement& /*figures*/) {
  return {"The ranks send each other {bytes}, of which {bytes_between_hosts} go between hosts.",
          "With consecutive ranks on each host, {bytes_between_hosts_if_consecutive} would."};
}

Patterns patterns_of(const found::Slowdown& /*figures*/) {
  return {
      "The mean step takes {early_step_s} in the first quarter of the run, and {late_step_s} in "
      "the last.",
      "The code that grows most goes from {early_s} to {late_s}."};
}

Patterns patterns_of(const found::CommunicationBound& /*figures*/) {
  return {"Communicating takes {share_of_run} of the mean rank's run, without its waits.",
          "The costliest place has {transfers|transfer} with {bytes}, summed over the ranks.",
          "The run has {steps|step}.",
          "{limit=latency}The transfers are small, so the time goes with their number.",
          "{limit=bandwidth}The transfers are large, so the time goes with their bytes."};
}

Patterns patterns_of(const found::LoadImbalance& /*figures*/) {
  return {
      "Rank {rank} computes for {computing_s}, and rank {other_rank} for {other_computing_s}.",
      "{shape=steady}The same ranks are late again and again.",
      "{shape=serial_section}The late rank runs code that the others do not, while they wait.",
      "{shape=moving}The late rank changes from one exchange to the next.",
      "{shape=rare_pauses}The delay comes from single stretches that take far longer than usual.",
      "{shape=between_roles}The ranks of {waiting_role} wait for those of {late_role}.",
      "{shape=slower_core}All of the late rank's code is slower alike.",
      "{shape=slower_host}All ranks of a host are slow.",
      "{shape=slower_socket}The slow ranks lie side by side on a host.",
      "Much of the difference lies under {under}.",
      "The region with most of it is {region}.",
      "{first_step=0}From the start, the slow ranks take {factor} times as long as is usual.",
      "From step {first_step} on, the slow ranks take {factor} times as long as is usual.",
      on_load_balance,
      "If the other ranks had to do the extra work, the gain would be {gain_if_spread_s}.",
      "{may_be_noise=yes}The difference is within the noise between this run's steps."};
}

Patterns patterns_of(const found::UnsafeExchange& /*figures*/) {
  return {"{pattern=cycle_of_sends}If no send were buffered, {cycle} would wait for each other.",
          "The largest of their messages has {bytes}.", on_eager_limit};
}

Patterns patterns_of(const found::OpenAtFinalize& /*figures*/) {
  return {"{pattern=never_received}No receive took {count|message}.",
          "{pattern=never_completed}The program never completed {count|request}."};
}

Patterns patterns_of(const found::Deadlock& /*figures*/) {
  return {"The ranks had been stuck for at least {stuck_at_least_s} when the record ended.",
          "The cycle of waits runs through {cycle}.",
          "The usual order of calls was first left by {departed_ranks}.",
          "That was in step {departed_in_step}.",
          "MPI_Finalize had already been called by {finalized_ranks}."};
}

Patterns patterns_of(const found::UnfinishedWait& /*figures*/) {
  return {"When the record ended, the longest wait for {late_ranks} had lasted {worst_wait_s}.",
          "The late rank was last seen in {late_rank_is_in}."};
}

Patterns patterns_of(const found::SmallOperations& /*figures*/) {
  return {"The ranks made {operations|operation} with {bytes} in all, where {could_be} would do."};
}

Patterns patterns_of(const found::MessageBacklog& /*figures*/) {
  return {"{cause=no_brake}Nothing limits how many messages are under way.",
          "{cause=long_list}Each call picks one of many requests.",
          "{cause=order}Messages are received in another order than they are sent.",
          "{cause=never_received}Some messages are never received, and stay in the queue.",
          "With {deepest} others to pass, a message takes {at_depth_s} instead of {usual_s}."};
}

Patterns patterns_of(const found::SlowerThanSimilar& /*figures*/) {
  return {"The trace shows {calls|slow call}. The worst moves {bytes} a transfer.",
          "{contrast=outliers}They take up to {slow_s}, and the same call takes {usual_s} at other "
          "times.",
          "{contrast=cliff}They take {slow_s}, and those of a neighbouring size take {usual_s}.",
          "{contrast=datatype}They take {slow_s}, against {usual_s} for contiguous data.",
          "{contrast=drift}They take {slow_s} in the last quarter of the run, and {usual_s} in the "
          "first.",
          "{contrast=pair}They take {slow_s}, and those of other pairs of ranks take {usual_s}.",
          "The setting {setting} lies between the two sizes."};
}

Patterns patterns_of(const found::CostlyCall& /*figures*/) {
  return {"The place has {calls|call} with {bytes}, which hold {share_of_run} of the run.",
          "A slow link would need {yardstick_s} for them, and this run's best pace {at_best_s}.",
          "The trace rules out {ruled_out}."};
}

Patterns patterns_of(const found::IdleCores& /*figures*/) {
  return {"On average, {busy_cores} of {cores} cores are busy.",
          "{why=serial_part}The others idle while one thread runs a serial part.",
          "{why=uneven_threads}The threads have uneven work.",
          "{why=no_threads}The job has more cores than ranks and threads.",
          "{why=sleeping_rank}A rank mostly sleeps."};
}

Patterns patterns_of(const found::UnevenTasks& /*figures*/) {
  return {
      "The busiest worker computes for {most_computing_s}, and the least busy for "
      "{least_computing_s}."};
}

Patterns patterns_of(const found::BindingCost& /*figures*/) {
  return {
      "Samples show {sampled_s} in MPI's code outside the recorded calls, which is {share_of_run} "
      "of the run."};
}

Patterns patterns_of(const found::LoneProcesses& /*figures*/) {
  return {
      "The launcher was {launcher}, and the number of processes that it started was {processes}."};
}

Patterns patterns_of(const found::FileIo& /*figures*/) {
  return {"The costliest of {files|file} is {file}.",
          "The work is done under {function}.",
          "It makes {reads|read} of {read_bytes} in all, {writes|write} of {written_bytes}, "
          "{opens|open}, {stats|stat} and {syncs|sync}.",
          "The system calls take {system_calls_s}, and handling text {formatting_s}. By the "
          "samples, it is blocked for {blocked_s}.",
          "The busiest rank has such calls in {steps_with_io|step}. The rank that spends most on "
          "it loses {share_of_run} of the run.",
          "{patterns=in_steps}It recurs in the main loop.",
          "{patterns=same_file}Several ranks each read the whole file.",
          "{patterns=read_again}One rank reads the file several times over.",
          "{patterns=tiny_operations}The reads or writes are tiny.",
          "{patterns=one_rank}One rank does the I/O for all.",
          "{patterns=opens_and_stats}Much of the time goes to opening and looking up files.",
          "{patterns=syncs}Much of the time goes to syncs.",
          "{patterns=slow_file_system}The thread is blocked in its reads and writes."};
}
// NOLINTEND(bugprone-suspicious-missing-comma)

}  // namespace

std::vector<std::string_view> evidence_patterns(const analysis::findings::Figures& figures) {
  return std::visit([](const auto& one) { return patterns_of(one); }, figures);
}

}  // namespace landfall::report
