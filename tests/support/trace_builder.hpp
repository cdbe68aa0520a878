// Builds a model::Trace that keeps the model's invariants, in a few lines a scenario:
//
//   TraceBuilder builder(2);
//   builder[0].compute(5ms).send({.peer = 1, .bytes = 1000}, 6ms);
//   const Handle request = builder[1].irecv({.peer = 0, .bytes = 1000}, /*completed*/ 6ms);
//   builder[1].wait({request}, 7ms);
//   const model::Trace trace = builder.finish();
//
// Each thread has a clock. A call begins at that clock and moves it to the call's end, which is
// given as a moment, not as a length. Calls that only post take `posting_time`.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/path_interner.hpp"
#include "model/trace.hpp"

namespace landfall::synthetic {

inline constexpr model::Duration posting_time = std::chrono::microseconds(1);
inline constexpr int any_source = -1;
inline constexpr model::CommunicatorId world(0);

/// As the end of a blocking call: it never returns. It is cut where the trace ends.
using model::never;

struct Message {
  int peer = 0;
  std::uint64_t bytes = 8;
  std::int32_t tag = 0;
  model::CommunicatorId communicator = world;
};

struct Operation {
  std::uint64_t bytes = 0;  ///< Between one pair of ranks.
  int root = 0;             ///< A world rank, for the collectives that have one.
  model::CommunicatorId communicator = world;
};

/// A request, for the calls of any thread of its rank.
using Handle = model::Id<struct HandleTag>;
using AccessHandle = model::Id<struct AccessHandleTag>;

/// Outermost first, from text as ThreadBuilder::path takes it.
std::vector<model::Site> frames_in(std::string_view frames);

class TraceBuilder;
struct RankDraft;

class ThreadBuilder {
 public:
  ThreadBuilder(TraceBuilder& builder, RankDraft& rank, std::size_t index)
      : builder_(builder), rank_(rank), index_(index) {}

  model::Time now() const { return now_; }
  ThreadBuilder& compute(model::Duration time) { return until(now_ + time); }
  /// Computes until `time`, unless that has passed.
  ThreadBuilder& until(model::Time time);
  /// The calls from here on are made at this line of app.c.
  ThreadBuilder& line(std::uint32_t number);
  /// The calls from here on have this path, such as "main:12 > solve:40 > wait". A frame with a
  /// line is in app.c; one without is in a stripped library.
  ThreadBuilder& path(std::string_view frames);
  /// The same, with any frames, outermost first.
  ThreadBuilder& path(const std::vector<model::Site>& frames);
  /// The same, quickly, for one that `current_path` gave.
  ThreadBuilder& path(model::PathId known) {
    path_ = known;
    return *this;
  }
  model::PathId current_path() const { return path_; }

  /// A call without messages, such as MPI_Init or MPI_Finalize.
  ThreadBuilder& call(std::string_view name, model::Time end);
  /// The name gives the mode: MPI_Send, MPI_Bsend, MPI_Ssend or MPI_Rsend.
  ThreadBuilder& send(Message message, model::Time end, std::string_view name = "MPI_Send");
  ThreadBuilder& recv(Message message, model::Time end);
  ThreadBuilder& sendrecv(Message out, Message in, model::Time end);
  ThreadBuilder& probe(Message message, model::Time end, std::string_view name = "MPI_Probe");
  /// The name gives the shape: MPI_Barrier, MPI_Bcast, MPI_Gather, MPI_Allreduce, ...
  ThreadBuilder& collective(std::string_view name, model::Time end, Operation operation = {});
  ThreadBuilder& barrier(model::Time end) { return collective("MPI_Barrier", end); }

  /// `completed` is when the library finishes the request, and may be `never`. The builder finds
  /// the call in which that falls, and blurs it as the trace's timing demands.
  Handle isend(Message message, model::Time completed, std::string_view name = "MPI_Isend");
  Handle irecv(Message message, model::Time completed);
  Handle icollective(std::string_view name, model::Time completed, Operation operation = {});
  /// A file, one-sided or neighbourhood request.
  Handle other_request(std::string_view name, model::Time completed);
  /// By default MPI_Wait for one request and MPI_Waitall for several.
  ThreadBuilder& wait(const std::vector<Handle>& requests, model::Time end,
                      std::string_view name = {});
  /// Folded empty polls that spend `inside` in MPI.
  ThreadBuilder& polls(std::uint64_t count, model::Duration inside, model::Time end,
                       std::string_view name = "MPI_Test");

  /// An access that begins in the last call, and one that ends in it.
  AccessHandle begins(model::AccessKind kind, Message message);
  ThreadBuilder& ends(AccessHandle access);

  /// The tracer's own work, outside any call.
  ThreadBuilder& pause(model::Duration time);
  ThreadBuilder& sample(const model::SchedulerReading& sample);

 private:
  friend class TraceBuilder;

  Handle post(model::RequestKind kind, Message message, model::Time completed,
              std::string_view name);
  void block_on(Handle request);
  void join(std::string_view name, Operation operation, Handle request);

  TraceBuilder& builder_;
  RankDraft& rank_;
  std::size_t index_;
  model::Time now_{};
  model::PathId path_;
  model::Calls calls_;
  model::Thread thread_;
};

/// A rank before its threads' calls have their final ids.
struct RankDraft {
  struct Place {
    std::size_t thread = 0;
    model::CallId call;
  };
  struct RequestDraft {
    model::Request row;
    Place posted;
    Place reported;
  };
  struct AccessDraft {
    model::Access row;
    Place begun;
    Place ended;
  };

  std::deque<ThreadBuilder> threads;
  model::Column<Handle, RequestDraft> requests;
  model::Column<AccessHandle, AccessDraft> accesses;
  std::vector<std::tuple<Place, Handle, model::Collective>> collectives;
  std::vector<std::pair<Place, model::Probe>> probes;
  model::Rank rank;
};

class TraceBuilder {
 public:
  explicit TraceBuilder(std::size_t ranks, model::Timing timing = model::Timing::exact);
  TraceBuilder(const TraceBuilder&) = delete;

  /// The main thread of a rank.
  ThreadBuilder& operator[](int rank) { return thread(rank, 0); }
  ThreadBuilder& thread(int rank, std::size_t index);

  model::CommunicatorId communicator(const std::vector<int>& members, std::string name = {},
                                     model::ContextKind kind = model::ContextKind::communicator);
  /// Fills hosts "node0", "node1", ... in turn, each with CPUs from 0 that all its ranks may use.
  void place(std::size_t ranks_per_host, std::uint32_t cpus_per_host);
  /// For whatever else refers to code.
  model::PathInterner& paths() { return paths_; }
  /// For the library, settings and the like.
  model::Run& run() { return trace_.run; }
  /// For placement, ending and clock error. An ending that is set here stays.
  model::Process& process(int rank) { return trace_.ranks[model::Rank(rank)]; }

  /// A run that finished. The builder is spent afterwards.
  model::Trace finish();
  /// A job that was killed at `time`. Calls that end `never` are cut there.
  model::Trace kill(model::Time time);

 private:
  friend class ThreadBuilder;

  model::RegionId region(std::string_view name);
  model::Trace assemble(model::Ending ending, model::Time end);
  static void assemble_threads(RankDraft& draft, model::Process& process, model::Time end);
  void assemble_rows(RankDraft& draft, model::Process& process) const;

  model::Trace trace_;
  std::deque<RankDraft> drafts_;
  std::map<std::string, model::RegionId, std::less<>> regions_;
  model::PathInterner paths_{trace_.definitions};
};

}  // namespace landfall::synthetic
