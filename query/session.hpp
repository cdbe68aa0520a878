// One run, in this process or on another host, to which requests can be put.
#pragma once

#include <memory>

#include "query/requests.hpp"
#include "query/source.hpp"

namespace landfall::query {

/// Thrown when ssh has ended or gone silent. Opening a new session for the same source connects
/// again.
struct ConnectionLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Threads may share it, and their requests are then answered side by side.
class Session {
 public:
  virtual ~Session() = default;

  /// Waits for the reply. Throws model::Cancelled when `progress` asks it to stop, and otherwise
  /// what the work has thrown.
  virtual Reply answer(const Request& request, const model::Progress& progress) = 0;

  template <class Asked>
  typename Asked::Reply ask(Asked request, const model::Progress& progress = {}) {
    return std::get<typename Asked::Reply>(answer(std::move(request), progress));
  }
};

/// Nothing is read, and no host is called, before the first request.
std::shared_ptr<Session> open_session(const Source& source);
/// Reads the path on this machine. Source::host is used only to name the trace in messages.
std::shared_ptr<Session> open_session_here(const Source& source);
/// A session on a trace that is already in memory, for tests and benchmarks.
std::shared_ptr<Session> session_on(const Source& source, model::Trace trace);

// These take two runs, which may lie on different hosts.

Page compare(Session& a, Session& b, const model::Progress& progress);
Tree compare_call_trees(Session& a, const model::Selection& in_a, Session& b,
                        const model::Selection& in_b, report::TreeDirection direction,
                        const model::Progress& progress);

}  // namespace landfall::query
