// The JSON values that the summary and the comparison share.
#pragma once

#include <array>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/code/telling_frames.hpp"
#include "analysis/statistics/statistics.hpp"
#include "report/json/stream.hpp"

namespace landfall::report {

using Json = nlohmann::ordered_json;

/// In the order of model::Ending.
inline constexpr std::array<std::string_view, 7> ending_names{
    "unknown", "finalized", "killed", "running", "stopped", "missing", "undetermined"};

/// On one line and in ASCII, so that no name can act on the terminal that shows it.
std::string dump(const Json& value);

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

/// Null for an empty text.
Json text_or_null(const std::string& text);
Json ranks_json(const std::vector<model::Rank>& ranks);
/// Null for an invalid id.
Json name_json(const model::Trace& trace, model::RegionId region);
Json site_json(const model::Trace& trace, analysis::Caller site);
Json frame_json(const model::Site& site);
/// Outermost first.
Json frames_json(const model::Trace& trace, model::PathId path);
/// The call, its short name and its frames.
Json path_json(const model::Trace& trace, const analysis::TellingFrames& frames,
               analysis::CallSite site);
Json split_json(const analysis::Parts& parts);
Json run_json(const analysis::AnalysedRun& run);
Json pop_json(const std::optional<analysis::PopEfficiencies>& pop);
Json efficiency_json(const analysis::Analysis& analysis);
Json finding_json(const analysis::AnalysedRun& run, const std::string& path,
                  const analysis::findings::Finding& finding, Extent extent);

template <class Rows, class ToJson>
void write_array(JsonStream& stream, std::string_view key, const Rows& rows, ToJson to_json) {
  stream.array(key, [&] {
    for (const auto& row : rows) {
      stream.row(dump(to_json(row)));
    }
  });
}

inline void write_texts(JsonStream& stream, std::string_view key,
                        const std::vector<std::string>& texts) {
  write_array(stream, key, texts, [](const std::string& text) { return Json(text); });
}

}  // namespace landfall::report
