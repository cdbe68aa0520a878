// Joins the record that posts a request to the one that ends it, within one process.
//
// Threads are read one after another, so that only one file is open. A request that crosses
// threads therefore leaves two halves, which are joined when all have been read.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/otf2/read/events/rows.hpp"
#include "formats/otf2/read/events/rows_by_key.hpp"

namespace landfall::formats::otf2 {

class RequestTracker {
 public:
  RequestTracker(model::Process& process, bool several_threads)
      : process_(process), several_threads_(several_threads) {}

  /// Adds the row for a request that has not ended. A key that is still in use shows that the
  /// earlier request ended without a record.
  void post(RequestKey key, const model::Request& request);

  /// What a record that ends a request says.
  struct End {
    /// Its `peer`, `tag` and `bytes` are used only if it has a communicator, its kind only if
    /// `knows_kind`, and its `posted_in` only if no posting is ever found.
    model::Request request;
    bool knows_kind = true;
    bool no_transfer = false;  ///< It is a receive from MPI_PROC_NULL, or is counted in a gap.
  };

  /// Returns the request's row; invalid if there is none.
  model::RequestId end(RequestKey key, const End& end);

  void end_thread();
  /// Joins the halves, and removes the rows that stand for nothing.
  void finish();

  /// The rows that records yet to be read may refer to.
  std::vector<model::RequestId> unresolved() const;
  void renumber(const NewRequestIds& new_ids);
  bool awaits_one_posted_by(model::Time time) const;

 private:
  struct Half {
    RequestKey key;
    model::RequestId row;
    bool knows_kind = true;
    bool no_transfer = false;
    bool joined = false;
  };

  void apply(model::RequestId row, const model::Request& end);
  void join_halves();

  model::Process& process_;
  bool several_threads_;
  RowsByKey open_;              ///< Of this thread.
  std::vector<Half> postings_;  ///< Postings that their own thread did not end.
  std::vector<Half> ends_;      ///< Ends that their own thread did not post.
  std::vector<model::RequestId> void_rows_;
};

}  // namespace landfall::formats::otf2
