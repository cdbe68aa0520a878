// Lets all processes share one copy of a column in which every row has the same value. Many
// programs use one communicator or one tag, and other tools' traces never say in which call a
// request completed.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "model/process.hpp"

namespace landfall::formats::otf2 {

/// Threads may share it.
class UniformColumns {
 public:
  /// The columns of `process` must not change afterwards.
  void share(model::Process& process) {
    share(process.requests.communicator, communicators_, process.lenders);
    share(process.requests.tag, tags_, process.lenders);
    share(process.requests.completed_in, calls_, process.lenders);
    // Valid paths are yet to be renumbered.
    if (!process.calls.path.empty() && !process.calls.path.front().valid()) {
      share(process.calls.path, paths_, process.lenders);
    }
  }

 private:
  /// The longest column so far of each value.
  template <class Value>
  using Longest = std::map<Value, std::shared_ptr<const std::vector<Value>>>;

  template <class Value>
  void share(model::Rows<Value>& column, Longest<Value>& longest, model::Lenders& lenders) {
    if (column.empty() || !std::equal(column.begin() + 1, column.end(), column.begin())) {
      return;
    }
    const std::lock_guard lock(mutex_);
    auto& rows = longest[column.front()];
    if (rows == nullptr || rows->size() < column.size()) {
      rows = std::make_shared<std::vector<Value>>(column.size(), column.front());
    }
    column.borrow({rows->data(), column.size()});
    lenders.push_back(rows);
  }

  std::mutex mutex_;
  Longest<model::CommunicatorId> communicators_;
  Longest<std::int32_t> tags_;
  Longest<model::PathId> paths_;
  Longest<model::CallId> calls_;
};

}  // namespace landfall::formats::otf2
