#include "runs/breakdown.hpp"

#include <string_view>
#include <utility>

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

/// Leaves out a stretch that ends in another function than it begins in.
void add_stretch(const Value& row, std::uint64_t count, model::Duration time,
                 std::vector<Stretch>& stretches) {
  Stretch stretch{row["from"]["call"].text(), row["to"]["call"].text(),
                  names_of_frames(row["from"]["frames"]), count, time};
  const auto is_ordinary = [](const std::string& call) {
    return !call.empty() && !starts_or_ends_mpi(call);
  };
  if (is_ordinary(stretch.from_call) && is_ordinary(stretch.to_call) &&
      stretch.callers == names_of_frames(row["to"]["frames"])) {
    stretches.push_back(std::move(stretch));
  }
}

std::vector<RankTotals> read_rank_totals(const Value& root) {
  std::map<std::uint64_t, std::string> hosts;
  for (const Value& row : root["placement"].items()) {
    hosts[row["rank"].count()] = row["host"].text();
  }
  std::vector<RankTotals> ranks;
  for (const Value& row : root["ranks"].items()) {
    const auto sum_of = [&row](std::string_view sent, std::string_view received) {
      return static_cast<double>(row[sent].count()) + static_cast<double>(row[received].count());
    };
    const analysis::Parts parts = read_parts(row);
    const Value critical = row["critical_path_s"];
    ranks.push_back({.rank = row["rank"].count(),
                     .host = hosts[row["rank"].count()],
                     .computing = row["computing_s"].duration(),
                     .moving_data = parts.own_work + parts.other_messages,
                     .on_critical_path = critical ? critical.duration() : model::Duration(),
                     .messages = sum_of("messages_sent", "messages_received"),
                     .bytes = sum_of("bytes_sent", "bytes_received")});
  }
  return ranks;
}

std::vector<PairTraffic> read_pair_traffic(const Value& matrix) {
  const std::vector<Value> rows = matrix.items();
  std::vector<PairTraffic> pairs;
  if (rows.size() < most_matrix_rows) {
    for (const Value& row : rows) {
      pairs.push_back({row["sender"].count(), row["receiver"].count(),
                       static_cast<double>(row["bytes"].count())});
    }
  }
  return pairs;
}

void read_critical_path(const Value& path, Breakdown& breakdown) {
  for (const Value& piece : path["steps"].items()) {
    const model::Duration time = piece["seconds"].duration();
    std::string call = piece["from"]["call"].text();
    breakdown.critical_length += time;
    if (!piece["in_mpi"].is_true()) {
      add_stretch(piece, 0, time, breakdown.critical_stretches);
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
  for (const Value& row : root["stretches"].items()) {
    add_stretch(row, row["count"].count(), row["total_s"].duration(), breakdown.stretches);
  }
  breakdown.ranks = read_rank_totals(root);
  breakdown.matrix = read_pair_traffic(root["matrix"]);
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
