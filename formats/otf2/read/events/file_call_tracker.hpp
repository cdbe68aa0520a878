// Turns one thread's records of POSIX and stdio into its file calls. A call's region gives its time
// and function, and the records within that its file and bytes. Either can come without the other.
#pragma once

#include <algorithm>
#include <vector>

#include "formats/otf2/read/events/window.hpp"

namespace landfall::formats::otf2 {

class FileCallTracker {
 public:
  /// Keeps in `calls` those that begin within `window`.
  FileCallTracker(model::Rows<model::FileCall>& calls, model::TimeRange window)
      : calls_(calls), window_(window) {}

  /// A call within another is a part of that one.
  void enter(model::RegionId region, model::FileOperation operation, model::PathId path,
             model::Time time) {
    if (depth_++ == 0) {
      call_ = {.range = {time, time}, .path = path, .region = region, .operation = operation};
    }
  }

  void leave(model::Time time, std::uint32_t count) {
    if (depth_ > 0 && --depth_ == 0) {
      call_.count = std::max(count, 1U);  // A damaged archive can say zero.
      add(time);
    }
  }

  void note_file(model::FileId file) { call_.file = file.valid() ? file : call_.file; }

  /// `path` serves if there is no region around it.
  void begin_operation(model::FileId file, model::FileOperation operation, model::PathId path,
                       model::Time time) {
    if (depth_ == 0) {
      call_ = {.range = {time, time}, .path = path, .operation = operation};
    }
    call_.file = file;
  }

  void complete_operation(model::FileId file, std::uint64_t bytes, model::Time time) {
    if (file == call_.file) {
      call_.bytes = call_.operation <= model::FileOperation::write ? bytes : 0;
      if (depth_ == 0) {
        add(time);
      }
    }
  }

 private:
  void add(model::Time end) {
    if (call_.file.valid() && window_.contains(call_.range.begin)) {
      call_.range.end = std::min(end, window_.end);
      calls_.push_back(call_);
    }
    call_ = {};
  }

  model::Rows<model::FileCall>& calls_;
  model::TimeRange window_;
  model::FileCall call_;
  std::size_t depth_ = 0;
};

}  // namespace landfall::formats::otf2
