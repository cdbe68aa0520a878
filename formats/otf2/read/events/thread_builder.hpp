// Makes rows of one location's records. Each public handler is named after its OTF2 record, and
// takes that record's fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/otf2/read/definitions/communicators.hpp"
#include "formats/otf2/read/events/access_tracker.hpp"
#include "formats/otf2/read/events/attributes.hpp"
#include "formats/otf2/read/events/call_tracker.hpp"
#include "formats/otf2/read/events/event_source.hpp"
#include "formats/otf2/read/events/file_call_tracker.hpp"
#include "formats/otf2/read/events/region_stack.hpp"
#include "formats/otf2/read/events/request_tracker.hpp"
#include "formats/otf2/read/events/sample_period.hpp"
#include "formats/otf2/read/foreign.hpp"

namespace landfall::formats::otf2 {

/// What all threads of all processes share.
struct ReadingContext {
  const Archive& archive;
  const EventSource& source;
  const GlobalDefinitions& definitions;
  const RefCatalog& catalog;
  const Communicators& communicators;
  Timebase timebase;
  model::TimeRange window;
  bool wants_totals = false;  ///< Read to each thread's end, where the whole run's totals stand.
};

struct RecordingSwitch {
  model::Time time;
  bool on;
};

/// What the threads of one process share.
struct ProcessState {
  model::Process& process;
  model::Rank rank;
  model::Timing timing;
  RequestTracker requests;
  AccessTracker accesses;
  RegionPaths paths;
  std::vector<RecordingSwitch> switches;
  std::string program;
  SynchronisingCalls synchronising_calls;
  SamplePeriod sample_period;  ///< Of another tool's samples.
};

/// Records that were passed over or mended, for a warning.
struct Anomalies {
  std::uint64_t unknown = 0;    ///< Of a kind that this libotf2 does not know.
  std::uint64_t undefined = 0;  ///< They refer to a region, communicator or rank that is none.
  std::uint64_t unpaired = 0;   ///< An MPI function's Enter without a Leave, or the reverse.
};

/// Tools write all ones for a size that they do not know. No real one comes near 2^56.
constexpr std::uint64_t known_size(std::uint64_t bytes) {
  return bytes >> 56U == 0 ? bytes : 0;
}

class ThreadBuilder {
 public:
  /// Adds a thread to the process. `file` is for messages.
  ThreadBuilder(const ReadingContext& context, ProcessState& state, std::string file);

  const RefCatalog& catalog() const { return context_.catalog; }
  const std::string& file() const { return file_; }
  model::Time now() const { return now_; }
  /// Comes before each handler. Clock correction can make a time step back by a tick.
  void advance_to(Ticks ticks) { now_ = std::max(now_, context_.timebase(ticks)); }
  /// Whether no later record can matter to the window.
  bool is_past_window() const { return past_window_; }
  /// Ends what is still open at `time`.
  Anomalies finish(model::Time time);

  // Regions and the thread's own state: thread_builder.cpp.
  void enter(const Attributes& attributes, OTF2_RegionRef region);
  void leave(const Attributes& attributes, OTF2_RegionRef region);
  void calling_context_enter(const Attributes& attributes, OTF2_CallingContextRef context,
                             std::uint32_t unwind_distance);
  void calling_context_leave(const Attributes& attributes, OTF2_CallingContextRef context);
  /// Its weight is left for the reader of the process: see SamplePeriod.
  void calling_context_sample(const Attributes& attributes, OTF2_CallingContextRef context,
                              std::uint32_t unwind_distance, OTF2_InterruptGeneratorRef generator);
  void buffer_flush(const Attributes& attributes, Ticks stop);
  void measurement_on_off(const Attributes& attributes, OTF2_MeasurementMode mode);
  void metric(const Attributes& attributes, OTF2_MetricRef metric, std::uint8_t count,
              const OTF2_Type* types, const OTF2_MetricValue* values);
  void parameter_unsigned(const Attributes& attributes, OTF2_ParameterRef parameter,
                          std::uint64_t value);
  void program_begin(const Attributes& attributes, OTF2_StringRef name, std::uint32_t count,
                     const OTF2_StringRef* arguments);
  void unknown(const Attributes& attributes);

  // Communication: thread_builder_mpi.cpp.
  void send(const Attributes& attributes, std::uint32_t peer, OTF2_CommRef communicator,
            std::uint32_t tag, std::uint64_t bytes);
  void recv(const Attributes& attributes, std::uint32_t peer, OTF2_CommRef communicator,
            std::uint32_t tag, std::uint64_t bytes);
  void isend(const Attributes& attributes, std::uint32_t peer, OTF2_CommRef communicator,
             std::uint32_t tag, std::uint64_t bytes, RequestKey key);
  void isend_complete(const Attributes& attributes, RequestKey key);
  void irecv_request(const Attributes& attributes, RequestKey key);
  void irecv(const Attributes& attributes, std::uint32_t peer, OTF2_CommRef communicator,
             std::uint32_t tag, std::uint64_t bytes, RequestKey key);
  void request_test(const Attributes& attributes, RequestKey key);
  void request_cancelled(const Attributes& attributes, RequestKey key);
  void collective_end(const Attributes& attributes, OTF2_CollectiveOp operation,
                      OTF2_CommRef communicator, std::uint32_t root, std::uint64_t sent,
                      std::uint64_t received);
  void collective_request(const Attributes& attributes, RequestKey key);
  void collective_complete(const Attributes& attributes, OTF2_CollectiveOp operation,
                           OTF2_CommRef communicator, std::uint32_t root, std::uint64_t sent,
                           std::uint64_t received, RequestKey key);
  void parameter_string(const Attributes& attributes, OTF2_ParameterRef parameter,
                        OTF2_StringRef value);

  // Windows and files: thread_builder_access.cpp.
  void rma_put(const Attributes& attributes, OTF2_RmaWinRef window, std::uint32_t target,
               std::uint64_t bytes, std::uint64_t id);
  void rma_get(const Attributes& attributes, OTF2_RmaWinRef window, std::uint32_t target,
               std::uint64_t bytes, std::uint64_t id);
  void rma_atomic(const Attributes& attributes, OTF2_RmaWinRef window, std::uint32_t target,
                  OTF2_RmaAtomicType type, std::uint64_t sent, std::uint64_t received,
                  std::uint64_t id);
  void rma_complete(const Attributes& attributes, OTF2_RmaWinRef window, std::uint64_t id);
  void rma_collective_end(const Attributes& attributes, OTF2_CollectiveOp operation,
                          OTF2_RmaSyncLevel level, OTF2_RmaWinRef window, std::uint32_t root,
                          std::uint64_t sent, std::uint64_t received);
  void rma_group_sync(const Attributes& attributes, OTF2_RmaSyncLevel level, OTF2_RmaWinRef window,
                      OTF2_GroupRef group);
  void rma_lock(const Attributes& attributes, OTF2_RmaWinRef window, std::uint32_t target,
                std::uint64_t lock, OTF2_LockType type);
  void rma_acquire_lock(const Attributes& attributes, OTF2_RmaWinRef window, std::uint32_t target,
                        std::uint64_t lock, OTF2_LockType type);
  void rma_release_lock(const Attributes& attributes, OTF2_RmaWinRef window, std::uint32_t target,
                        std::uint64_t lock);
  void io_create_handle(const Attributes& attributes, OTF2_IoHandleRef file, OTF2_IoAccessMode mode,
                        OTF2_IoCreationFlag creation, OTF2_IoStatusFlag status);
  void io_destroy_handle(const Attributes& attributes, OTF2_IoHandleRef file);
  void io_begin(const Attributes& attributes, OTF2_IoHandleRef file, OTF2_IoOperationMode mode,
                OTF2_IoOperationFlag flags, std::uint64_t bytes, std::uint64_t id);
  void io_complete(const Attributes& attributes, OTF2_IoHandleRef file, std::uint64_t bytes,
                   std::uint64_t id);

 private:
  void enter_region(OTF2_RegionRef ref, model::PathId path);
  void describe_call(model::CallId call, const Attributes& attributes);
  void drop_rows_outside_window();
  /// The call that the current record belongs to.
  CallTracker::Call call() { return calls_.in_call() ? calls_.current() : add_unnamed_call(); }
  CallTracker::Call add_unnamed_call();

  const Peers& peers_on(OTF2_CommRef communicator);
  /// The communicator, window or file of an envelope.
  Peers peers_in(const Attributes& envelope);
  model::Request envelope(model::RequestTraits traits, std::uint32_t peer,
                          OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes);
  model::Request envelope(model::RequestKind kind, const Attributes& attributes);
  model::Collective collective(OTF2_CollectiveOp operation, const Peers& peers, std::uint32_t root,
                               std::uint64_t sent, std::uint64_t received,
                               const Attributes& attributes) const;
  /// One that is described by attributes alone.
  model::Collective collective(const Attributes& attributes);
  void add_blocking(model::Request&& request);
  /// `request` must be pending.
  void post(RequestKey key, model::Request&& request);
  model::RequestId end(RequestKey key, RequestTracker::End&& end, const Attributes& attributes);
  void end_collective(RequestKey key, model::Collective row, model::Outcome outcome,
                      const Attributes& attributes);
  void add_skipped(const Attributes& attributes, const std::string& kind);
  void add_total(const Attributes& attributes);

  /// Without a context if the record is not of MPI, or stands outside any call.
  model::Access access(model::AccessKind kind, OTF2_RmaWinRef window, std::uint32_t target);
  model::CommunicatorId file_of(OTF2_IoHandleRef handle) const;
  /// Invalid unless the handle is of POSIX or stdio, and is used outside MPI.
  model::FileId posix_file_of(OTF2_IoHandleRef handle) const;
  void begin_transfer(model::Access transfer, std::uint64_t out, std::uint64_t in,
                      std::uint64_t id);
  void add_foreign_file_call(OTF2_IoHandleRef file);
  void add_neighbour(const Attributes& attributes);
  void skip_epochs(const Attributes& attributes);

  const ReadingContext& context_;
  ProcessState& state_;
  model::Process& process_;
  model::Thread& thread_;
  std::string file_;
  CallTracker calls_;
  RegionStack regions_;
  FileCallTracker file_calls_;
  model::Time now_{};
  std::optional<model::Time> last_foreign_sample_;
  model::CallId unfinished_;
  Anomalies anomalies_;
  OTF2_CommRef newest_communicator_ = OTF2_UNDEFINED_COMM;
  Peers newest_peers_;
  std::size_t calls_at_next_drop_;
  bool past_window_ = false;
  /// The current call belongs in ProcessState::synchronising_calls.
  bool in_synchronising_call_ = false;
};

}  // namespace landfall::formats::otf2
