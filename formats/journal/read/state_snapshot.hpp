// A rank's state file as it stood at one moment.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "formats/journal/layout/file_layout.hpp"

namespace landfall::formats::journal {

struct StateSnapshot {
  struct Request {
    RequestNumber number = 0;
    std::uint64_t handle = 0;
    Tick completed = 0;
    Tick not_before = 0;
  };

  Phase phase = Phase::recording;
  Tick alive_at = 0;
  std::uint64_t threads = 0;
  std::string stop_reason;
  std::vector<Request> requests;
  ThreadCensus census;
};

enum class RequestList : bool { unwanted, wanted };

/// Throws Error if the file is unreadable or damaged.
StateSnapshot read_state(const std::filesystem::path& path,
                         RequestList requests = RequestList::wanted);

}  // namespace landfall::formats::journal
