#include "report/json/causes.hpp"

#include "report/json/lists.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

/// In the order of Origin::Kind.
constexpr std::array origin_names{"computing",  "in_call",  "stall",      "without_cpu",
                                  "unrecorded", "start_up", "unexplained"};

/// The functions that were running, and inside them the sampled one.
Json frames_of(const AnalysedRun& run, const Cause& cause) {
  const Origin& origin = cause.origin;
  if (origin.kind != Origin::Kind::computing) {
    return frames_json(run.trace, origin.from.path);
  }
  const std::vector<StretchRow>& rows = run.statistics.computing.stretches;
  const auto row = std::ranges::find_if(
      rows, [&](const StretchRow& one) { return one.from == origin.from && one.to == origin.to; });
  Json frames = frames_json(run.trace, row == rows.end() ? PathId() : row->callers);
  if (!frames.empty()) {
    frames.back()["line"] = nullptr;
  }
  if (cause.function.valid()) {
    const Json sampled = frame_json(run.trace.definitions.sites[cause.function]);
    if (!frames.empty() && frames.back()["function"] == sampled["function"]) {
      frames.erase(frames.size() - 1);
    }
    frames.push_back(sampled);
  }
  return frames;
}

}  // namespace

void write_causes(const AnalysedRun& run, JsonStream& stream) {
  const TellingFrames frames(run.trace.definitions);
  const auto end_json = [&](CallSite site) {
    return site.region.valid() ? path_json(run.trace, frames, site) : Json();
  };
  write_list(stream, "causes", listed_causes(run, stream.extent()), [&](const Cause& cause) {
    return Json{{"kind", origin_names.at(static_cast<std::size_t>(cause.origin.kind))},
                {"ranks", ranks_json(cause.ranks)},
                {"frames", frames_of(run, cause)},
                {"waiting_s", in_seconds(cause.waiting)},
                {"from", end_json(cause.origin.from)},
                {"to", end_json(cause.origin.to)}};
  });
}

}  // namespace landfall::report
