// Divides the later part of one thread's journal into segments, and keeps their digest up to date.
#pragma once

#include <memory>
#include <optional>

#include "formats/journal/write/digest.hpp"
#include "formats/journal/write/thread_writer.hpp"
#include "tracer/library/mpi.hpp"

namespace landfall::tracer {

class Session;

class Segmenter {
 public:
  Segmenter(Session& session, journal::ThreadWriter& journal)
      : session_(session), journal_(journal) {}

  /// Empties the window, once there is room for it.
  void flush();
  bool is_segment_due() const { return is_segment_due_; }
  /// Call it between two MPI calls, straight after a flush.
  void begin_segment(journal::Tick time, journal::RequestNumber last_posted);

 private:
  Session& session_;
  journal::ThreadWriter& journal_;
  std::unique_ptr<journal::Digest> digest_;  ///< Null before the first segment.
  std::optional<journal::PinnedPath> segment_;
  // The sizes of the current segment's two parts.
  std::uint64_t digest_bytes_ = 0;
  std::uint64_t stream_bytes_ = 0;
  bool is_segment_due_ = false;
};

}  // namespace landfall::tracer
