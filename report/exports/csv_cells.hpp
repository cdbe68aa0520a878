// The cells that several CSV exports share.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/steps/steps.hpp"
#include "analysis/wait_states/time_split.hpp"
#include "report/escape.hpp"
#include "report/exports/decimal.hpp"
#include "report/text/site_names.hpp"

namespace landfall::report {

inline constexpr std::string_view split_columns =
    "mpi_s,late_peer_s,stalled_s,other_messages_s,own_work_s,unknown_s,io_s";

/// As in JSON, `own_work_s` includes the last two.
inline void format_split(fmt::appender out, const analysis::Parts& parts) {
  fmt::format_to(out, FMT_COMPILE("{},{},{},{},{},{},{}"), InSeconds{parts.total()},
                 InSeconds{parts.late_peer}, InSeconds{parts.stalled},
                 InSeconds{parts.other_messages},
                 InSeconds{parts.own_work + parts.unknown + parts.io}, InSeconds{parts.unknown},
                 InSeconds{parts.io});
}

/// Empty outside the steps.
inline std::string step_cell(const std::optional<analysis::Steps>& steps, model::Time time) {
  if (!steps) {
    return "";
  }
  const auto step = std::ranges::upper_bound(steps->ranges, time, {}, &model::TimeRange::end);
  return step == steps->ranges.end() || time < step->begin
             ? ""
             : std::to_string(steps->first +
                              static_cast<std::uint64_t>(step - steps->ranges.begin()));
}

/// All frames of a path, spelled out once however many rows have it.
class StackCells {
 public:
  explicit StackCells(const model::Definitions& definitions) : definitions_(definitions) {}

  const std::string& operator[](model::PathId path) {
    const auto [entry, is_new] = cells_.try_emplace(path);
    if (is_new) {
      entry->second = csv_field(stack_name(definitions_, path));
    }
    return entry->second;
  }

 private:
  const model::Definitions& definitions_;
  std::map<model::PathId, std::string> cells_;
};

}  // namespace landfall::report
