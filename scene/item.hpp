// The things in a timeline that can be pointed at, and how they lead to each other.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "scene/index/trace_index.hpp"

namespace landfall::scene {

/// Any part of a row that is not an MPI call of a rank.
struct Span {
  enum class Kind : std::uint8_t {
    compute,
    region,
    recording_off,
    pause,
    off_cpu,
    accesses,
    file_call,
    code,
    sample
  };

  Kind kind = Kind::compute;
  ProcessId process;
  model::ThreadId thread;
  model::TimeRange range;
  model::RegionId region;    ///< For Kind::region.
  std::size_t level = 0;     ///< For a region, code or a sample; for accesses, their lane.
  model::Duration waited{};  ///< For Kind::off_cpu.
  /// Of an AccessBar in its lane, of a region in its level, or of a sample or a file call in its
  /// thread.
  std::size_t index = 0;
  CodeId code;               ///< For Kind::code.
  model::Time pointed_at{};  ///< For Kind::code: the moment whose source line is shown.
  bool is_whole = true;      ///< False if the function runs on beyond `range`.

  friend bool operator==(const Span&, const Span&) = default;
};

using Item = std::variant<std::monostate, model::CallRef, model::RequestRef, Span, ProcessId>;

inline bool is_something(const Item& item) {
  return !std::holds_alternative<std::monostate>(item);
}

/// Invalid for an empty item.
ProcessId process_of(const Item& item);
/// A request's range takes in the life of its other side, so that the whole message fits.
std::optional<model::TimeRange> range_of(const TraceIndex& index, const Item& item);

/// The call or the time outside MPI on a thread at that moment; nothing if it was not there.
Item item_at(const TraceIndex& index, ProcessId process, model::ThreadId thread, model::Time time);
/// The name of the function that the item is, or is mostly in; empty if there is none.
std::string function_of(const TraceIndex& index, const Item& item);

/// "write, 4 kB", "4,000 x read, 128 kB"
std::string name_of(const model::Definitions& definitions, const model::FileCall& call);

/// Whether a jump to the item opens its row: not for the main thread's calls and computing.
bool needs_open_row(const TraceIndex& index, const Item& item);

/// The other side of a send or receive; invalid if there is none.
model::RequestRef partner_of(const TraceIndex& index, model::RequestRef request);
/// The requests that a call posted or reported, at most `limit`, in the order of posting.
std::vector<model::RequestRef> requests_of(const TraceIndex& index, model::CallRef call,
                                           std::size_t limit);
/// The collective operation that the item takes part in; invalid if there is none.
analysis::OperationId collective_of(const TraceIndex& index, const Item& item);

/// Who came to a collective. In a job that hung, or a part of a trace, some are never seen.
struct Attendance {
  model::CommunicatorId communicator;
  std::size_t expected = 0;
  std::size_t seen = 0;
  model::CallRef last;  ///< Of those that are seen.

  bool is_complete() const { return seen >= expected; }
};

Attendance attendance_of(const TraceIndex& index, analysis::OperationId operation);

enum class Direction : std::uint8_t { backward, forward };

/// One step along a message: sending call, send, receive, reporting call. Backward from a
/// collective lies the rank that came last. Returns nothing at either end.
Item follow(const TraceIndex& index, const Item& item, Direction direction);
/// The call before or after a call or a gap, on the same thread; nothing if there is none.
Item neighbour(const TraceIndex& index, const Item& item, Direction direction);

}  // namespace landfall::scene
