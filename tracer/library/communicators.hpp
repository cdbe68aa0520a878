// The communicators that this rank knows. Each gets an identity that all its members derive alike
// without a message: from its parent, its members, and how many such were made before it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "formats/journal/write/definitions_writer.hpp"
#include "tracer/library/context_numbers.hpp"
#include "tracer/library/handle_map.hpp"
#include "tracer/library/mpi.hpp"

namespace landfall::tracer {

/// What the wrappers need of a communicator.
struct Communicator {
  std::uint32_t number = 0;
  int rank = 0;
  int size = 0;   ///< Of the rank's own group.
  int peers = 0;  ///< The size of the group that it sends to.
  bool is_inter = false;
  bool shares_definition = false;  ///< Its definition is reused by others: see ContextNumbers.
};

/// In the order of a neighbourhood collective's buffers. Some may be MPI_PROC_NULL.
struct Neighbours {
  std::vector<int> sources;
  std::vector<int> destinations;
};

class Communicators {
 public:
  /// Make it after MPI_Init. `most_names` is passed on to ContextNumbers.
  Communicators(journal::DefinitionsWriter& definitions, std::function<std::size_t()> most_names);

  /// Null for a handle that is no communicator. Takes no lock for one that is known.
  const Communicator* find(MPI_Comm handle) {
    if (key_of(handle) == world_key_) {
      return &world_;
    }
    const Entry* entry = entries_.find(key_of(handle));
    return entry != nullptr && entry->is_alive.load(std::memory_order_acquire) ? &entry->facts
                                                                               : adopt(handle);
  }

  /// `parent` is MPI_COMM_NULL if the members share none.
  void add(MPI_Comm handle, MPI_Comm parent);
  /// Asks MPI nothing, so `handle` may be from an MPI_Comm_idup that is still under way.
  void add_copy(MPI_Comm handle, MPI_Comm original);
  /// Defines a window or file that the members of `parent`, which is known, have made together.
  /// Returns its number.
  std::uint32_t add_child(MPI_Comm parent, journal::ContextKind kind, const std::string& name = "");
  void set_name(std::uint32_t number, const std::string& name) { numbers_.rename(number, name); }
  /// Call it once the program has freed a communicator, window or file.
  void release(std::uint32_t number) { numbers_.close(number); }
  void rename(MPI_Comm handle, const char* name);
  /// Call it before the handle is freed, since another thread may be given the handle at once.
  /// Returns whether it was known.
  bool forget(MPI_Comm handle);
  /// Undoes `forget`, for the callbacks that run before the handle is really gone.
  void recall(MPI_Comm handle);

  /// The communicator must be known, and a neighbourhood collective must just have succeeded on it.
  const Neighbours& neighbours_on(MPI_Comm handle);
  /// The number of its definition; nothing for a handle that is no group.
  std::optional<std::uint32_t> number_of(MPI_Group group);

 private:
  /// How many communicators were made of each set of members.
  using ChildCounts = std::map<std::uint64_t, std::uint64_t>;

  struct Shape {
    std::uint32_t group = journal::no_number;
    std::uint32_t remote_group = journal::no_number;
    /// A hash of the members, which is the same on both sides of an inter-communicator.
    std::uint64_t members = 0;
  };

  struct Entry {
    std::atomic<bool> is_alive;
    Communicator facts;
    Shape shape;
    Lineage lineage;
    ChildCounts children;
    std::optional<Neighbours> neighbours;  ///< Asked for when they are first needed.
  };

  /// Adds a communicator that no wrapper saw being made, such as that of MPI_Comm_get_parent.
  const Communicator* adopt(MPI_Comm handle);
  void define(MPI_Comm handle, MPI_Comm parent, Communicator facts, const Shape& shape);
  std::uint32_t define_group(const std::vector<int>& ranks);
  /// Frees the group, and adds its fingerprint to `members`.
  std::uint32_t take_group(MPI_Group group, std::uint64_t& members);

  std::uint64_t world_key_ = UINT64_MAX;
  Communicator world_;
  journal::DefinitionsWriter& definitions_;
  ContextNumbers numbers_;
  HandleMap<Entry> entries_;
  std::mutex mutex_;
  std::map<journal::Group, std::uint32_t> groups_;
  ChildCounts orphans_;
};

}  // namespace landfall::tracer
