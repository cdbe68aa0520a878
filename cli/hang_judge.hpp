// How `landfall watch` tells a job that hangs from one that is only slow.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <utility>

#include "query/study.hpp"

namespace landfall::cli {

/// What the whole trace says of a job in which no rank has moved for a while.
struct Standstill {
  model::Duration longest_healthy{};
  std::unique_ptr<query::Study> study;  ///< Null if the trace could not be read.
};

/// Decides whether a job hangs. Polling the journals shows that no rank makes progress, and the
/// whole trace then shows whether one of their calls can still end by itself.
class HangJudge {
 public:
  HangJudge(std::filesystem::path folder, model::Duration hang_after)
      : folder_(std::move(folder)), hang_after_(hang_after), due_(hang_after) {}

  /// Call it after each poll. Reading the trace takes time, so only the next poll can confirm a
  /// hang.
  bool finds_hang(std::optional<model::Duration> stuck, model::Duration age);

  /// Prints the deadlock, if there is one, and where every rank is.
  void explain() const;

 private:
  std::filesystem::path folder_;
  model::Duration hang_after_;
  model::Duration due_;  ///< How long the job must have been stuck before its trace is read.
  std::optional<Standstill> standstill_;
};

}  // namespace landfall::cli
