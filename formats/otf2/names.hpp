// What Landfall adds to standard OTF2, by name: the contract between its writer and its reader.
//
// Timestamps are nanoseconds on rank 0's clock, already corrected. A rank is a location group and
// a thread is a location. Request ids are unique within a rank, and a request may complete on
// another thread than posted it.
#pragma once

#include <cstdint>

namespace landfall::formats::otf2 {

/// An archive property. Its presence marks an archive as Landfall's.
inline constexpr const char* format_version_property = "LANDFALL::FORMAT_VERSION";
inline constexpr int format_version = 3;

/// Since version 2, this region encloses all of a thread's events: Scalasca counts the time between
/// calls only inside a region.
inline constexpr std::uint32_t program_region = 0;

/// Since version 3, a range that the program has marked is a region with this description, followed
/// by the name of its model::RangeSource. A Leave has attribute::count unless it ends exactly one
/// entry: see model::RegionLevel::Count. One that was still open has attribute::unfinished.
inline constexpr const char* range_description = "Range from ";

/// An IoFileProperty of type UINT64: see model::File::size.
///
/// Since version 3, a call on a file outside MPI is a region named after its function, whose Enter
/// has attribute::site. A read, a write or a sync has IoOperationBegin and IoOperationComplete, on
/// a handle of the paradigm "POSIX". Any other has attribute::file on its Leave. A fold of several
/// has attribute::count there too: see model::FileCall.
inline constexpr const char* file_size_property = "landfall.size";

/// The attributes and parameters below. The writer uses these as ids; the reader goes by name.
/// Each also needs a line in extensions.hpp.
enum class Attribute : std::uint32_t {
  site,
  polls,
  poll_time,
  unfinished,
  send_mode,
  completed_before,
  completed_window,
  freed,
  awaited,
  operation,
  communicator,
  peer,
  tag,
  request,
  count,
  posted_before,
  truncated,
  activity,
  taken_before,
  window,
  file,
  bytes_sent,
  bytes_received,
  in_place,
  local,
  file_offset,
  scattered,
  any_source,
  dropped,
  region,
  total_time,
  no_check,
};

enum class Parameter : std::uint32_t {
  request_posted,
  request_reported,
  skipped,
  sample,
  collective,
  neighbour,
  total,
};

/// Values of attribute::operation, beyond OTF2's own, for collectives that it has no record for.
namespace extra_operation {

inline constexpr std::uint8_t neighbourhood = 64;
inline constexpr std::uint8_t window = 65;
inline constexpr std::uint8_t file = 66;

}  // namespace extra_operation

/// Values of attribute::local.
namespace local_completion {

inline constexpr std::uint8_t remote_follows = 1;  ///< As RmaOpCompleteRemote.
/// In MPI_Win_complete or a fence: only the target's own call completes it there. Since version 3.
inline constexpr std::uint8_t last_record = 2;

}  // namespace local_completion

namespace attribute {

// On Enter.
/// CALLING_CONTEXT. Its region is the calling function, and its source code location is undefined
/// without debug information. Its parents are the outer frames, an inlined function being a frame
/// of its own. See site_property.
inline constexpr const char* site = "landfall.site";

// On Leave.
inline constexpr const char* polls = "landfall.polls";          ///< UINT64: folded polls.
inline constexpr const char* poll_time = "landfall.poll_time";  ///< UINT64: their own time, in ns.
inline constexpr const char* unfinished = "landfall.unfinished";  ///< UINT8: it never returned.
/// UINT8: a posting's datatype is not contiguous; on a Leave, that of the call's messages.
inline constexpr const char* scattered = "landfall.scattered";
/// UINT8: the call posted a receive from MPI_ANY_SOURCE.
inline constexpr const char* any_source = "landfall.any_source";

// On MpiSend and MpiIsend.
/// UINT8: 1 buffered, 2 synchronous, 3 ready. Absent for a standard send.
inline constexpr const char* send_mode = "landfall.send_mode";

// On MpiIsendComplete, MpiIrecv, MpiRequestCancelled, NonBlockingCollectiveComplete, MpiRequestTest
// and parameter::request_reported. Without completed_before, timing is `reported`.
/// UINT64: how many ns before this record the request had completed.
inline constexpr const char* completed_before = "landfall.completed_before";
/// UINT64: present for bounded timing; it may have completed up to this many ns earlier still.
inline constexpr const char* completed_window = "landfall.completed_window";
/// UINT8: the record stands in MPI_Request_free. A send has MpiIsendComplete there, any other
/// request MpiRequestTest.
inline constexpr const char* freed = "landfall.freed";

// On MpiRequestTest, which ends each request that was never reported, on any of the rank's threads.
// An unfinished blocking receive is written as MpiIrecvRequest and MpiRequestTest.
/// UINT8: the unfinished call around this record was waiting for the request.
inline constexpr const char* awaited = "landfall.awaited";
/// UINT8: a collective's OTF2_CollectiveOp or extra_operation. Its root, if it has one, is in
/// `peer`.
inline constexpr const char* operation = "landfall.operation";

// An envelope: on the Leave of a probe that found a message or never returned, on the
// MpiRequestTest of a receive or collective, and on parameter::skipped.
inline constexpr const char* communicator = "landfall.communicator";  ///< COMM
/// RMA_WIN, in place of `communicator`.
inline constexpr const char* window = "landfall.window";
/// IO_HANDLE, in place of `communicator`.
inline constexpr const char* file = "landfall.file";
inline constexpr const char* peer = "landfall.peer";  ///< INT32: rank in it; -1 for any.
inline constexpr const char* tag = "landfall.tag";    ///< INT32: -1 for any.

// On parameters.
inline constexpr const char* request = "landfall.request";  ///< UINT64
inline constexpr const char* count = "landfall.count";      ///< UINT64
/// UINT64: in the order of matching, the skipped operations lie this many ns before this record.
inline constexpr const char* posted_before = "landfall.posted_before";
/// UINT8: the skipped operations are receives whose messages were too long for them.
inline constexpr const char* truncated = "landfall.truncated";

// On parameter::collective and parameter::neighbour, and on a collective's request_reported.
inline constexpr const char* bytes_sent = "landfall.bytes_sent";          ///< UINT64
inline constexpr const char* bytes_received = "landfall.bytes_received";  ///< UINT64

/// UINT8, on the end of an Alltoall or Allgather: its volume has no share for the rank itself.
inline constexpr const char* in_place = "landfall.in_place";
/// UINT8, on RmaOpCompleteNonBlocking: it is complete only at the origin; see local_completion.
/// Without it, the transfer is complete at its target too.
inline constexpr const char* local = "landfall.local";
/// UINT8, on RmaRequestLock: it has MPI_MODE_NOCHECK. Versions 1 and 2 record such a lock as
/// shared.
inline constexpr const char* no_check = "landfall.no_check";
/// UINT64, on IoOperationBegin: in bytes from the start of the file. Absent where it is not known.
inline constexpr const char* file_offset = "landfall.file_offset";

/// UINT8. On MeasurementOnOff: the records of that time were dropped at the size limit. On
/// MpiRequestTest: the request ended within such a time, where it is counted.
inline constexpr const char* dropped = "landfall.dropped";

// On parameter::total, which also has `site`, `count` and, for all its bytes, `bytes_sent`.
inline constexpr const char* region = "landfall.region";          ///< REGION
inline constexpr const char* total_time = "landfall.total_time";  ///< UINT64: ns

// On parameter::sample, which also has `site`: the thread's stack, if that is known. In version 2
// it has only the innermost function, and those that this is inlined into.
/// UINT8: 1 in the kernel, 2 asleep, 3 without a CPU, 4 in the tracer. Absent for the program's
/// own.
inline constexpr const char* activity = "landfall.activity";
/// UINT64: how many ns before this record the sample was taken.
inline constexpr const char* taken_before = "landfall.taken_before";

}  // namespace attribute

/// Parameter records, for events that OTF2 has no record for.
namespace parameter {

/// A request of no kind that OTF2 has, named by attribute::request. The value is "other", or
/// "collective" for an extra_operation, whose report has its envelope and volume.
inline constexpr const char* request_posted = "landfall.request_posted";
inline constexpr const char* request_reported = "landfall.request_reported";
/// Operations made while recording was off, or dropped. The value is "send", "receive" or
/// "collective"; or "other" for epochs, whose `peer` is their group, and whose `operation` is 1 for
/// exposure epochs.
inline constexpr const char* skipped = "landfall.skipped";
/// A blocking extra_operation, with its envelope and volume. RmaCollectiveEnd stands for a fence
/// and for freeing a window; all other collective calls on windows and files have this.
inline constexpr const char* collective = "landfall.collective";
/// What a neighbourhood collective sends to, or receives from, the `peer` of its envelope. The
/// value is "send" or "receive".
inline constexpr const char* neighbour = "landfall.neighbour";
/// The only ParameterUnsignedInt: a sample, and the ns that it stands for. OTF2 forbids its own
/// CallingContextSample in a trace that has Enter and Leave. It comes before its thread's next
/// Metric record. One that is not the program's may lie inside an MPI call. A worker, a thread that
/// has not called MPI, has no other records.
inline constexpr const char* sample = "landfall.sample";
/// A thread's calls from one site over the whole run. They stand at its end, if any rank may_drop.
inline constexpr const char* total = "landfall.total";

}  // namespace parameter

/// The members of one metric class, in this order: cumulative UINT64 values of a thread.
namespace metric {

inline constexpr const char* cpu_time = "landfall.cpu_time";              ///< ns
inline constexpr const char* run_queue_wait = "landfall.run_queue_wait";  ///< ns
inline constexpr const char* involuntary_switches = "landfall.involuntary_switches";
inline constexpr const char* migrations = "landfall.migrations";
/// ns, of all threads of the process. Version 1 lacks it.
inline constexpr const char* process_cpu_time = "landfall.process_cpu_time";

}  // namespace metric

/// CallingContextProperty definitions.
namespace site_property {

inline constexpr const char* function = "landfall.function";  ///< STRING; absent without a symbol.
inline constexpr const char* module = "landfall.module";      ///< STRING
inline constexpr const char* offset = "landfall.offset";      ///< UINT64
/// STRING: one of frame_kind. Absent for an ordinary frame.
inline constexpr const char* frame_kind = "landfall.frame_kind";

// Since version 3, on a frame without a source line, so that a reader can still name it. The C
// library's frames lack these properties if all of them have a function's name.
inline constexpr const char* build_id = "landfall.build_id";  ///< STRING, in hex; if it has one.
/// STRING: one of `searched`. Absent if the module's file had at most symbols.
inline constexpr const char* searched = "landfall.searched";
/// STRING, on an innermost frame: the MPI function that it calls. Once a reader has named the
/// frames, it recognises wrappers of that function by this.
inline constexpr const char* call = "landfall.call";

}  // namespace site_property

/// Where the writer looked for a frame's name.
namespace searched {

inline constexpr const char* no_file = "no file";  ///< The file that ran was not found.
inline constexpr const char* debug_information = "debug information";

}  // namespace searched

namespace frame_kind {

/// It has the module and offset of the real stack frame that it is inlined into.
inline constexpr const char* inlined = "inlined";
/// It has a function, file and line, the module "python" and the offset 0.
inline constexpr const char* python = "python";
/// A language binding, such as mpi4py's, as the immediate caller.
inline constexpr const char* binding = "binding";
/// A root without a function, which stands for outer frames that were not recorded.
inline constexpr const char* cut = "cut";

}  // namespace frame_kind

/// LocationGroupProperty definitions, all of type STRING. The host is the group's system tree node.
namespace rank_property {

/// One of otf2::ending.
inline constexpr const char* ending = "landfall.ending";
/// The last timestamp at which the rank is known to have still been in its last recorded state.
inline constexpr const char* recorded_until = "landfall.recorded_until";
/// Present once its journal has segments.
inline constexpr const char* may_drop = "landfall.may_drop";
/// The timestamps between which records of any of its threads were dropped.
inline constexpr const char* dropped_from = "landfall.dropped_from";
inline constexpr const char* dropped_until = "landfall.dropped_until";
/// Present if some dropped messages were not counted.
inline constexpr const char* lacks_counts = "landfall.lacks_counts";
/// Present if all its threads have their parameter::total.
inline constexpr const char* has_totals = "landfall.has_totals";
inline constexpr const char* clock_error = "landfall.clock_error";  ///< ns
/// "exact", "bounded" or "reported". Blocking sends and receives have this timing.
inline constexpr const char* timing = "landfall.completion_timing";
inline constexpr const char* timing_reason = "landfall.timing_reason";
/// N, if only one in N polls of a long run was timed, and the others' time is estimated.
inline constexpr const char* polls_per_timed_one = "landfall.polls_per_timed_one";
/// "30,45": the mean ns that tracing added to a call, within its recorded time and outside it. The
/// second is for each folded poll. Absent if too few calls were made to measure it.
inline constexpr const char* call_cost = "landfall.call_cost";
inline constexpr const char* poll_cost = "landfall.poll_cost";
inline constexpr const char* sample_rate = "landfall.sample_rate";  ///< Hz; 0 if none were taken.
/// Why it was not sampled, or some of its threads were not, and what would allow that.
inline constexpr const char* sampling_refusal = "landfall.sampling_refusal";
inline constexpr const char* program = "landfall.program";
inline constexpr const char* library = "landfall.library";
/// Present if the launcher started several processes, and each is a job of one rank: how many it
/// started, and what to call it.
inline constexpr const char* lone_processes = "landfall.lone_processes";
inline constexpr const char* lone_processes_launcher = "landfall.lone_processes_launcher";
inline constexpr const char* job_id = "landfall.job_id";  ///< The batch system's, if there is one.
/// The most bytes that it had resident. Unless it finalized, that is a lower bound.
inline constexpr const char* peak_memory = "landfall.peak_memory";
/// A line "NAME=value" for each variable that was set for the threads of OpenMP or a BLAS.
inline constexpr const char* thread_variables = "landfall.thread_variables";
inline constexpr const char* cpu_model = "landfall.cpu_model";
inline constexpr const char* allowed_cpus = "landfall.allowed_cpus";  ///< "0,1,2,3"
inline constexpr const char* cores = "landfall.cores";  ///< "0,1,0,1": one for each allowed CPU.
inline constexpr const char* host_cpus = "landfall.host_cpus";  ///< How many are online.
/// How many cores a launcher may give the job on this host.
inline constexpr const char* available_cores = "landfall.available_cores";
/// See model::Placement. Absent where nothing says.
inline constexpr const char* given_cores = "landfall.given_cores";
inline constexpr const char* given_cores_on_host = "landfall.given_cores_on_host";
/// Present if the binding changed after MPI_Init. `allowed_cpus` is then the one that mattered
/// most.
inline constexpr const char* cpus_at_start = "landfall.cpus_at_start";
inline constexpr const char* launcher = "landfall.launcher";  ///< See model::Run::launcher.
/// Present if the program has called MPI_Op_create.
inline constexpr const char* has_own_reductions = "landfall.has_own_reductions";
/// One of other_threads, for a record that breaks off. Absent if it is not known.
inline constexpr const char* other_threads = "landfall.other_threads";
inline constexpr const char* cpu_quota = "landfall.cpu_quota";  ///< In thousandths of a CPU.
inline constexpr const char* quota_group = "landfall.quota_group";
/// Prefixes. The first traced rank has every setting, the others only those that differ from it.
inline constexpr const char* setting = "landfall.setting.";
inline constexpr const char* in_force = "landfall.in_force.";
/// A prefix, followed by a number or a word: a whole sentence for the user.
inline constexpr const char* warning = "landfall.warning.";

}  // namespace rank_property

/// The values of rank_property::ending.
namespace ending {

inline constexpr const char* finalized = "finalized";
inline constexpr const char* killed = "killed";
inline constexpr const char* running = "running";
inline constexpr const char* undetermined = "undetermined";  ///< Killed or running.
inline constexpr const char* stopped = "stopped";
inline constexpr const char* missing = "missing";

}  // namespace ending

/// See model::OtherThreads.
namespace other_threads {

inline constexpr const char* cannot_act = "cannot act";
inline constexpr const char* may_act = "may act";

}  // namespace other_threads

/// The word after rank_property::warning if a callback made a send or receive that is not recorded.
inline constexpr const char* callback_topic = "callback";

// The tracer's pauses are BufferFlush records, and MPI_Pcontrol's switches are MeasurementOnOff. A
// matched receive is MpiIrecvRequest in its Mprobe or Improbe, and MpiIrecv where it is reported. A
// read whose true size is not known has OTF2's undefined value in its IoOperationComplete. A
// communicator's group ends before its first member that lies outside the job, so a peer beyond a
// group's size is such a process, and not damage.

}  // namespace landfall::formats::otf2
