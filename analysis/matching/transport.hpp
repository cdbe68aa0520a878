// What a run's recorded circumstances say about the way its messages travelled.
#pragma once

#include <optional>
#include <string>

#include <vector>
#include "model/trace.hpp"

namespace landfall::analysis {

/// Every answer is false where the trace does not say. The trace must outlive it.
class Transport {
 public:
  explicit Transport(const model::Trace& trace);

  bool is_open_mpi() const { return open_mpi_; }
  /// Open MPI's own protocols (the ob1 layer), and not those of UCX or libfabric.
  bool is_ob1() const { return ob1_; }
  bool has_tcp_progress_thread() const { return progress_thread_; }
  bool on_one_host(model::Rank a, model::Rank b) const;
  /// Whether Open MPI's TCP transport carried the messages between two ranks.
  bool over_tcp(model::Rank a, model::Rank b) const;

  /// A setting at whose size messages change their protocol.
  struct Limit {
    /// At most this much of the limit goes to a message's header.
    static constexpr std::uint64_t header = 128;

    std::string setting;
    std::uint64_t bytes = 0;

    /// The highest value that is safe to advise. Open MPI sets aside eight buffers of that size,
    /// and its shared memory does not start if they do not fit into its segment of 4 MiB.
    std::uint64_t highest() const {
      return setting == "btl_tcp_eager_limit" ? 16 << 20 : 256 << 10;
    }
    bool is_exceeded_by(std::uint64_t message) const { return message + header > bytes; }
  };
  /// The settings of the size up to which a send needs no receive.
  std::vector<Limit> eager_limits() const;
  /// The one of those that holds between two ranks.
  std::optional<Limit> eager_limit(model::Rank a, model::Rank b) const;

  /// The value that the library was using or, failing that, was given.
  std::optional<std::string> setting(const std::string& name) const;
  bool is_on(const std::string& name) const;

 private:
  const model::Trace& trace_;
  bool open_mpi_ = false;
  bool ob1_ = false;
  bool tcp_ = false;
  bool shared_memory_ = false;
  bool other_network_ = false;
  bool progress_thread_ = false;
};

}  // namespace landfall::analysis
