// The records of a thread's journal. Each is a multiple of 8 bytes and begins with its type.
// The commonest also have short forms: see short_forms.hpp.
//
// A call's records are its Enter, its `begun` operations, its Return, and then its results. So
// whatever a call waits for is in the file while it waits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "formats/journal/layout/integrity.hpp"

namespace landfall::formats::journal {

/// A reading of the rank's own clock, in that clock's unit. Zero stands for "not known".
using Tick = std::uint64_t;
/// Unique within a rank: the thread's number above a count. Zero stands for "none".
using RequestNumber = std::uint64_t;
inline constexpr int request_count_bits = 36;
inline constexpr std::uint32_t most_threads = 4096;

/// For storing a value in one of the narrow fields below.
template <int Bits>
constexpr std::uint64_t low_bits = (std::uint64_t{1} << Bits) - 1;

enum class RecordType : std::uint8_t {
  enter = 1,
  returned,
  failed,  ///< A Return with an error code: the `begun` operations did not happen.
  begun,   ///< An Operation that the call blocks on.
  found,   ///< An Operation with what a receive or a probe really got, or an access did.
  /// An Operation that belongs to the next Posted, Reported or Skipped. Before a call's Return, it
  /// is also a send that the call is about to post.
  described,
  posted,
  reported,
  bounded,  ///< A Moment: the next Reported did not complete before it.
  polls,
  pause,
  scheduler,
  recording_on,   ///< A Moment.
  recording_off,  ///< A Moment.
  skipped,
  // Since version 2.
  begun_unsized,  ///< An UnsizedOperation.
  /// A Return that cancels its Enter, because the call is running a callback of the program's. The
  /// callback's own calls follow, and then a new Enter.
  withdrawn,
  truncated,  ///< A Skipped for a receive whose message was too long for it.
  sample,
  scattered,
  restart,
  // These three occur only in a digest.
  gap_begins,  ///< A Gap. The few calls that were kept of it follow, up to `gap_ends`.
  gap_ends,    ///< A Gap.
  total,
  // Since version 3.
  range_begins,  ///< A RangeEdge.
  range_ends,    ///< A RangeEdge.
  fold,
};

enum class Kind : std::uint8_t { send, receive, collective, other, probe, access };
enum class SendMode : std::uint8_t { standard, buffered, synchronous, ready };
enum class Outcome : std::uint8_t { reported, cancelled, freed };

/// In the order of model::Activity.
enum class Activity : std::uint8_t { program, kernel, asleep, without_cpu, tracer };

/// Up to `destroy_handle`, in the order of OTF2_CollectiveOp.
enum class CollectiveOp : std::uint8_t {
  barrier,
  bcast,
  gather,
  gatherv,
  scatter,
  scatterv,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  alltoallw,
  allreduce,
  reduce,
  reduce_scatter,
  scan,
  exscan,
  reduce_scatter_block,
  create_handle,
  destroy_handle,
  // Since version 2.
  neighbourhood,
  window_call,  ///< On the window or, if it creates one, on its communicator.
  fence,
  free_window,
  file_call,  ///< On the file, or for MPI_File_open on its communicator.
  close_file,
};

/// What an Operation of Kind::access does. Its `communicator` is the window or file.
enum class AccessOp : std::uint8_t {
  // Results, with the target as `peer`.
  put,
  get,
  accumulate,
  fetch_and_update,
  fetch,  ///< With MPI_NO_OP.
  compare_and_swap,
  // Begun. Their `peer` is the target, or `any` for all.
  flush,
  flush_local,
  lock_shared,
  lock_exclusive,
  unlock,
  // Begun, or the result of MPI_Win_test. Their `peer` is the number of a Group.
  post,
  start,
  complete,
  wait,
  // Results. A transfer's `peer` and `tag` are the halves of its offset, or both `any`.
  window_created,
  file_opened,  ///< Its `tag` is a sum of FileModes.
  read,
  write,
  begin_read,  ///< This and `begin_write` begin a split collective.
  begin_write,
  end_split,  ///< Ends a split collective.
  to_neighbour,
  from_neighbour,
};

/// Bits in the `mode` of a collective or an access.
namespace flag {

inline constexpr std::uint8_t in_place = 1;     ///< Of a collective.
inline constexpr std::uint8_t by_all = 1;       ///< A file transfer that is collective.
inline constexpr std::uint8_t has_request = 2;  ///< A transfer that the call's Posted stands for.
// Since version 3. A read has one of the first two.
inline constexpr std::uint8_t size_known = 4;     ///< Its bytes are those that the file had.
inline constexpr std::uint8_t size_as_asked = 8;  ///< The file may have had fewer.
inline constexpr std::uint8_t no_check = 1;       ///< A lock with MPI_MODE_NOCHECK.

}  // namespace flag

enum FileMode : std::uint8_t { may_read = 1, may_write = 2, may_create = 4 };

// MPI libraries disagree on the values of their special ranks and tags.
inline constexpr std::int32_t any = -1;  ///< Any source, any tag, or no root.
inline constexpr std::int32_t root_is_self = -2;
inline constexpr std::int32_t root_in_own_group = -3;

struct Enter {
  RecordType type = RecordType::enter;
  std::uint8_t unused[3]{};
  std::uint32_t site = 0;
  Tick time = 0;
};

struct Return {
  RecordType type : 8 = RecordType::returned;
  std::uint64_t duration : 56 = 0;
};

/// Stored without its last field unless it is a collective: see size_of.
struct Operation {
  RecordType type = RecordType::described;
  Kind kind = Kind::other;
  SendMode mode = SendMode::standard;
  CollectiveOp collective = CollectiveOp::barrier;
  std::uint32_t communicator = 0;
  std::int32_t peer = any;  ///< A rank in the communicator; for a collective, its root.
  std::int32_t tag = any;
  std::uint64_t bytes = 0;
  std::uint64_t bytes_received = 0;

  AccessOp access() const { return static_cast<AccessOp>(collective); }
  bool has(std::uint8_t flag) const { return (static_cast<std::uint8_t>(mode) & flag) != 0; }
};

/// A `begun` Operation whose sizes are filled in once MPI has accepted its arguments. Readers are
/// given it as an Operation.
struct UnsizedOperation {
  std::uint64_t head = 0;  ///< With `envelope`, the first fields of an Operation.
  std::uint64_t envelope = 0;
  ChangeableWord bytes;
  ChangeableWord bytes_received;
};

constexpr std::size_t size_of(Kind kind) {
  return kind == Kind::collective ? sizeof(Operation) : offsetof(Operation, bytes_received);
}

struct Posted {
  RecordType type : 8 = RecordType::posted;
  std::uint64_t unused : 8 = 0;
  RequestNumber request : 48 = 0;
};

/// Receives and collectives are `described` first.
struct Reported {
  RecordType type : 8 = RecordType::reported;
  Kind kind : 4 = Kind::other;
  Outcome outcome : 4 = Outcome::reported;
  RequestNumber request : 48 = 0;
  Tick completed = 0;
};

struct Moment {
  RecordType type = RecordType::bounded;
  std::uint8_t unused[7]{};
  Tick time = 0;
};

/// Empty polls from one site, as readers are given them and as version 1 stores them.
struct Polls {
  RecordType type = RecordType::polls;
  std::uint8_t joins = 0;  ///< Nonzero if these polls alternated with the previous record's.
  std::uint8_t unused[2]{};
  std::uint32_t site = 0;
  Tick first_enter = 0;
  Tick last_return = 0;
  std::uint64_t count = 0;
  Tick inside = 0;
};

/// The stored form, which the tracer updates in place for as long as the run goes on.
struct GrowingPolls {
  RecordType type = RecordType::polls;
  std::uint8_t joins = 0;
  std::uint8_t unused[2]{};
  std::uint32_t site = 0;
  Tick first_enter = 0;
  ChangeableWord length;  ///< Until the last return.
  ChangeableWord count;
  ChangeableWord inside;

  void add(Tick enter, Tick returned) {
    length = ChangeableWord::of(returned - first_enter);
    inside.add(returned - enter);
    count.add(1);
  }
};

inline constexpr std::size_t most_sites_in_a_run = 8;

/// Ranges nest, so an end is that of the innermost open one. Edges stand between calls.
struct RangeEdge {
  RecordType type = RecordType::range_begins;
  /// Nonzero if this continues an earlier entry of the range, which was interrupted so that an
  /// outer range could end, or was not recorded then.
  std::uint8_t resumes = 0;
  std::uint8_t unused[2]{};
  std::uint32_t name = 0;  ///< Of a beginning: a RangeName.
  Tick time = 0;
};

inline constexpr std::size_t deepest_range = 64;

enum class FoldKind : std::uint8_t { file_call, range, poll };

/// What a Fold counts.
struct FoldKey {
  static constexpr std::uint8_t no_parent = 0xff;

  RecordType type : 8 = RecordType::fold;
  FoldKind kind : 4 = FoldKind::file_call;
  std::uint64_t joins : 4 = 0;  ///< Nonzero if it belongs to the run of the previous record.
  /// The earlier Fold of its run, by position, within whose range it took place.
  std::uint64_t parent : 8 = no_parent;
  std::uint64_t file : 16 = 0;    ///< Of a file call: a FileName.
  std::uint64_t number : 24 = 0;  ///< A Site, or a RangeName.
};

/// The sum of like events within a run of events that follow one another closely: the calls on one
/// file from one site, the entries of one range, or the empty polls from one site. No other record
/// comes between the Folds of a run. Even a single file call is stored as a Fold.
struct Fold {
  FoldKey key;
  Tick first_enter = 0;
  Tick last_return = 0;
  std::uint64_t count = 0;
  Tick inside = 0;
  std::uint64_t bytes = 0;
  Tick open_since = 0;  ///< Nonzero if the journal ends inside another entry of the range.
};

/// The stored form, which the tracer updates in place for as long as the run goes on.
struct GrowingFold {
  FoldKey key;
  Tick first_enter = 0;
  ChangeableWord length;  ///< Until the last return.
  ChangeableWord count;
  ChangeableWord inside;
  /// A file call's bytes. For a range that is open, one more than the ticks since `first_enter`.
  ChangeableWord amount;

  void add_time(Tick enter, Tick returned) {
    length = ChangeableWord::of(returned - first_enter);
    inside.add(returned - enter);
  }
};

inline constexpr std::size_t most_folds_in_a_run = 64;

/// A result: a datatype is not contiguous in memory. It is that of the call's next posting, or of
/// the call's messages where none follows.
struct Scattered {
  RecordType type = RecordType::scattered;
  std::uint8_t unused[7]{};
};

/// The tracer's own work.
struct Pause {
  RecordType type = RecordType::pause;
  std::uint8_t unused[7]{};
  Tick begin = 0;
  Tick end = 0;
};

/// The scheduler's cumulative counters for the thread.
struct SchedulerReading {
  RecordType type : 8 = RecordType::scheduler;
  std::uint64_t process_cpu_us : 56 = 0;  ///< Of all threads. Zero in version 1.
  Tick time = 0;
  std::uint64_t cpu_ns = 0;
  std::uint64_t run_queue_ns = 0;
  std::uint64_t involuntary_switches = 0;
  std::uint64_t migrations = 0;
};

/// What the thread was doing at one moment. It stands before the next SchedulerReading, and so can
/// follow calls that came after it. Journals that have a SampleLog have none of these.
struct Sample {
  static constexpr std::uint32_t no_site = 0xffffffff;

  RecordType type = RecordType::sample;
  Activity activity = Activity::program;
  std::uint8_t unused[2]{};
  std::uint32_t site = no_site;  ///< The code that the program ran: a Site without an MPI function.
  Tick time = 0;
  std::uint64_t weight_ns = 0;  ///< How much time it stands for.
};

/// How often the `described` operation took place unrecorded, and where in the order of matching.
struct Skipped {
  RecordType type : 8 = RecordType::skipped;
  std::uint64_t count : 56 = 0;
  Tick place = 0;
};

/// Begins each window but a thread's first, so that a reader can start there. It holds the values
/// that short forms are relative to, and no Operation is remembered from before it.
struct Restart {
  RecordType type = RecordType::restart;
  std::uint8_t unused[7]{};
  Tick enter = 0;
  Tick returned = 0;
  RequestNumber posted = 0;
};

/// The time whose records were dropped at the size limit.
struct Gap {
  RecordType type = RecordType::gap_begins;
  std::uint8_t lacks_counts = 0;  ///< Nonzero if some of its messages have no Skipped.
  std::uint8_t unused[6]{};
  Tick begin = 0;
  Tick end = 0;
};

/// The totals of all calls from one site within a Gap, including the kept ones.
struct Total {
  RecordType type = RecordType::total;
  std::uint8_t unused[3]{};
  std::uint32_t site = 0;
  std::uint64_t count = 0;
  Tick inside = 0;
  std::uint64_t bytes = 0;
};

inline constexpr std::size_t largest_record = sizeof(SchedulerReading);

static_assert(sizeof(Enter) == 16 && sizeof(Return) == 8 && sizeof(Operation) == 32);
static_assert(sizeof(Posted) == 8 && sizeof(Reported) == 16 && sizeof(Moment) == 16);
static_assert(sizeof(Polls) == 40 && sizeof(Pause) == 24 && sizeof(SchedulerReading) == 48);
static_assert(sizeof(Skipped) == 16 && sizeof(GrowingPolls) == sizeof(Polls));
static_assert(sizeof(Sample) == 24 && sizeof(Scattered) == 8 && sizeof(Restart) == 32);
static_assert(sizeof(Gap) == 24 && sizeof(Total) == 32);
static_assert(sizeof(RangeEdge) == 16 && sizeof(GrowingFold) == largest_record);

}  // namespace landfall::formats::journal
