#include "runs/breakdown.hpp"

#include <algorithm>
#include <utility>

#include "analysis/thresholds.hpp"
#include "model/call_role.hpp"
#include "model/function_names.hpp"
#include "runs/read_summary.hpp"

namespace landfall::runs {
namespace {

bool starts_or_ends_mpi(const std::string& call) {
  const model::CallRole role = model::role_of(call);
  return role == model::CallRole::init || role == model::CallRole::finalize;
}

/// Empty for a frame of which nothing is known.
std::string name_of_frame(const Value& frame) {
  const model::Site site{.function = frame["function"].text(), .module = frame["module"].text()};
  return site.function.empty() && site.module.empty() ? "" : code_name(site);
}

std::vector<std::string> names_of_frames(const Value& frames) {
  std::vector<std::string> names;
  for (const Value& frame : frames.items()) {
    if (frame["function"]) {
      names.push_back(name_of_frame(frame));
    }
  }
  return names;
}

std::vector<CallTimes> read_call_times(const Value& rows, std::string_view key_of_call) {
  std::vector<CallTimes> calls;
  for (const Value& row : rows.items()) {
    if (std::string call = row[key_of_call].text(); !starts_or_ends_mpi(call)) {
      const analysis::Parts parts = read_parts(row);
      calls.push_back({std::move(call), names_of_frames(row["frames"]), row["count"].count(),
                       row["bytes"] ? row["bytes"].count() : 0, parts.total(),
                       parts.own_work + parts.other_messages, parts.io});
    }
  }
  return calls;
}

TimeByFunction read_sampled(const Value& functions) {
  TimeByFunction times;
  for (const Value& function : functions.items()) {
    times[name_of_frame(function)] += function["self_s"].duration();
  }
  times.erase("");
  return times;
}

model::Duration read_hub_at_work(const Value& ranks) {
  const std::vector<Value> rows = ranks.items();
  const auto messages_of = [](const Value& row) {
    return row["messages_sent"].number() + row["messages_received"].number();
  };
  double all = 0;
  for (const Value& row : rows) {
    all += messages_of(row);
  }
  const auto hub = std::ranges::max_element(rows, {}, messages_of);
  if (hub == rows.end() ||
      messages_of(*hub) * static_cast<double>(rows.size()) <= analysis::far_slower * all) {
    return {};
  }
  const analysis::Parts parts = read_parts(*hub);
  return (*hub)["computing_s"].duration() + parts.own_work + parts.other_messages;
}

void read_critical_path(const Value& path, Breakdown& breakdown) {
  for (const Value& piece : path["steps"].items()) {
    const model::Duration time = piece["seconds"].duration();
    std::string call = piece["from"]["call"].text();
    if (!piece["in_mpi"].is_true()) {
      breakdown.critical_outside_mpi += time;
    } else if (!call.empty() && !starts_or_ends_mpi(call)) {
      breakdown.critical_calls.push_back(
          {std::move(call), names_of_frames(piece["from"]["frames"]), time});
    }
  }
  breakdown.critical_sampled = read_sampled(path["sampled"]["functions"]);
}

}  // namespace

Breakdown read_breakdown(const Document& document) {
  const Value root = document.root();
  Breakdown breakdown{.calls = read_call_times(root["calls"], "name"),
                      .paths = read_call_times(root["call_paths"], "call"),
                      .sampled = read_sampled(root["functions"])};
  if (const Value messages = root["messages"]) {
    breakdown.messages = messages["matched"].count();
    breakdown.message_bytes = messages["bytes"].count();
  }
  for (const Value& file : root["files"].items()) {
    for (const Value& place : file["places"].items()) {
      breakdown.file_calls[name_of_frame(place["frame"])] += place["total_s"].duration();
    }
  }
  breakdown.hub_at_work = read_hub_at_work(root["ranks"]);
  read_critical_path(root["critical_path"], breakdown);
  for (const Value& cause : root["causes"].items()) {
    const std::vector<std::string> functions = names_of_frames(cause["frames"]);
    if (cause["kind"].text() == "computing" && !functions.empty()) {
      breakdown.most_awaited = functions.back();
      break;
    }
  }
  return breakdown;
}

}  // namespace landfall::runs
