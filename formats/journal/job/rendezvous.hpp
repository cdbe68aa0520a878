// A barrier through the file system, by which the ranks learn that all of them are traced and have
// reached MPI_Finalize. Only then may they send messages. An earlier one could reach an untraced
// rank, or match a receive of the program's.
//
// The token is an empty file in the job's folder, which is renamed at each stage. Each rank also
// removes a file of its own when it arrives. Both are atomic on every file system, and need no free
// space.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>

#include "formats/journal/system/kept_file.hpp"

namespace landfall::formats::journal {

class Rendezvous {
 public:
  using Clock = std::chrono::steady_clock;

  /// The token's names, in the order in which it can take them.
  enum class Stage {
    undecided,
    all_traced,
    all_arrived,
    not_all_traced,
    called_off,
    folder_lost,  ///< There is no token, or no way to change it.
  };

  /// Puts the first tokens into a new job's folder.
  static void prepare(const std::filesystem::path& folder);
  static void remove_tokens(const std::filesystem::path& folder);
  static Stage stage_in(const std::filesystem::path& folder);
  /// Has the others give up waiting, unless all have arrived already.
  static void call_off(const std::filesystem::path& folder);

  /// Registers the rank as traced, so it must later call `meet` or `call_off`. Throws Error.
  Rendezvous(PinnedPath folder, std::uint32_t rank, std::uint32_t world_size);

  /// Returns `all_arrived` on all ranks or on none. It waits without limit only for a rank that is
  /// known to be traced and is yet to arrive, and calls `progress` all the while.
  Stage meet(const std::function<void()>& progress);

 private:
  /// Does this rank's part at `stage`, if it has one just now.
  void act(Stage stage);
  void arrive();
  void advance(Stage from, Stage to);
  bool is_confirmed() const;

  PinnedPath pinned_folder_;
  std::filesystem::path folder_;  ///< As it was last resolved.
  std::uint32_t rank_;
  std::uint32_t world_size_;
  Clock::time_point joined_ = Clock::now();
  Clock::time_point began_to_wait_;
  /// An empty file that gets one byte once all have arrived. It is kept open, so it can be read
  /// even after the folder is removed.
  KeptFile confirmation_;
  bool has_arrived_ = false;
  bool is_unable_to_act_ = false;
};

}  // namespace landfall::formats::journal
