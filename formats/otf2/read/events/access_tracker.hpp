// Joins the record that begins a transfer or opens an epoch to the one that ends it, within one
// process.
//
// Threads are read one after another. An epoch that another thread closes therefore leaves a row
// for each end, and the two are joined when all have been read.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <unordered_map>

#include "formats/otf2/read/events/rows.hpp"

namespace landfall::formats::otf2 {

class AccessTracker {
 public:
  explicit AccessTracker(model::Process& process)
      : calls_(process.calls), accesses_(process.accesses) {}

  // These return the row. `id` is OTF2's matching id.
  model::AccessId begin_transfer(std::uint64_t id, const model::Access& transfer);
  /// Invalid if no such transfer is open. It is open no longer if it `is_complete`.
  model::AccessId transfer(model::CommunicatorId context, std::uint64_t id, bool is_complete);

  model::AccessId open_epoch(model::Access epoch);
  /// Counts unrecorded epochs like this one, so that later ones keep their place.
  void skip_epochs(const model::Access& epoch, std::uint64_t count) {
    epochs_opened_[key_of(epoch)] += count;
  }
  /// `epoch.ended_in` must be the closing call. Shared and exclusive locks are not told apart.
  model::AccessId close_epoch(model::Access epoch);
  bool is_open(const model::Access& epoch) const { return epochs_.contains(key_of(epoch)); }

  void end_thread();
  void renumber(const NewAccessIds& new_ids);
  /// Joins the ends of epochs.
  void finish();

 private:
  using EpochKey = std::tuple<model::CommunicatorId, model::AccessKind, model::Rank>;
  using TransferKey = std::pair<model::CommunicatorId, std::uint64_t>;

  struct HashTransfer {
    std::size_t operator()(const TransferKey& key) const noexcept {
      return key.second * 31 + key.first.index();
    }
  };

  static EpochKey key_of(const model::Access& epoch);

  const model::Calls& calls_;
  model::Accesses& accesses_;
  std::unordered_map<TransferKey, model::AccessId, HashTransfer> transfers_;
  std::map<EpochKey, model::AccessId> epochs_;
  std::map<EpochKey, std::uint64_t> epochs_opened_;
  bool has_lone_ends_ = false;
};

}  // namespace landfall::formats::otf2
